//! Building a function in code.

use crate::{Error, Module, Plumb, Value};
use plumb_ir::{
    Attributes, Block, Body, Constant, KnownOp, Meaning, Modes, Op, OpDef, Rounding, Text, Type,
    WORD_BITS, Word,
};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// Builds one `func.func` with one block. Each op is verified as it is added, and every method that
/// can fail gives [`Error::Build`]. Types are spelled as in MLIR.
#[derive(Debug)]
pub struct FunctionBuilder {
    plumb: Plumb,
    name: String,
    owner: u64,
    body: Body,
    arguments: Vec<plumb_ir::Value>,
    ops: Vec<Op>,
}

fn parse_type(text: &str) -> Result<Type, Error> {
    plumb_mlir::parse_type(text)
        .map_err(|fault| Error::Build(format!("'{text}' is not a type: {fault}")))
}

fn no_constant(value: impl std::fmt::Display, ty: Type) -> Error {
    Error::Build(format!("{value} is not a constant of the type {ty}"))
}

impl Plumb {
    /// Starts a module that holds one `func.func`.
    pub fn function(&self, name: &str) -> FunctionBuilder {
        static BUILDERS: AtomicU64 = AtomicU64::new(1);
        let owner = BUILDERS.fetch_add(1, Ordering::Relaxed);
        FunctionBuilder {
            plumb: self.clone(),
            name: name.to_owned(),
            owner,
            body: Body::default(),
            arguments: Vec::new(),
            ops: Vec::new(),
        }
    }
}

impl FunctionBuilder {
    fn new_value(&mut self, ty: Type) -> Value {
        Value { owner: self.owner, value: self.body.new_value(ty), ty: Some(ty) }
    }

    fn own(&self, values: &[Value]) -> Result<Vec<plumb_ir::Value>, Error> {
        let own = values.iter().map(|value| (value.owner == self.owner).then_some(value.value));
        own.collect::<Option<_>>()
            .ok_or_else(|| Error::Build("a value belongs to another function".into()))
    }

    /// Adds an argument.
    pub fn argument(&mut self, ty: &str) -> Result<Value, Error> {
        let argument = self.new_value(parse_type(ty)?);
        self.arguments.push(argument.value);
        Ok(argument)
    }

    /// Adds an `arith.constant` with `value` in every lane. It must fit the type, as signed or as unsigned.
    pub fn integer(&mut self, value: i128, ty: &str) -> Result<Value, Error> {
        let ty = parse_type(ty)?;
        let (bits, word) = (ty.elem().bits(64), Word::from(value.unsigned_abs()));
        let fits = ty.elem().is_int()
            && (1..=WORD_BITS).contains(&bits)
            && word <= if value < 0 { Word::ONE << (bits - 1) } else { plumb_ir::low_mask(bits) };
        let word = if value < 0 { word.wrapping_neg() & plumb_ir::low_mask(bits) } else { word };
        self.constant(fits.then_some(word), ty).ok_or_else(|| no_constant(value, ty))
    }

    /// Adds an `arith.constant` with `value`, rounded to nearest, in every lane.
    pub fn float(&mut self, value: f64, ty: &str) -> Result<Value, Error> {
        let ty = parse_type(ty)?;
        let word = ty
            .elem()
            .float()
            .filter(|kind| kind.is_modelled())
            .map(|kind| kind.round_f64(value, Rounding::NearestEven));
        self.constant(word, ty).ok_or_else(|| no_constant(value, ty))
    }

    fn constant(&mut self, word: Option<Word>, ty: Type) -> Option<Value> {
        let plumb = self.plumb.clone();
        let def = plumb.engine.registry().find_op("arith.constant")?;
        let constant = Constant::splat(ty, word.filter(|_| ty.shape().has_constants())?);
        self.push(def, 0, vec![constant], Vec::new(), &[ty, ty]).ok()?.pop()
    }

    /// Adds an op that has one result, whose type follows from its operands.
    pub fn op(&mut self, name: &str, operands: &[Value]) -> Result<Value, Error> {
        match self.plumb.engine.registry().find_op(name).map(|def| def.results.len()) {
            Some(count @ 2..) => {
                Err(Error::Build(format!("'{name}' has {count} results: add it with `op_with`")))
            }
            _ => Ok(self.op_with(name, &[], operands, &[])?[0]),
        }
    }

    /// Adds an op with flags and cases, such as `nsw` or `slt`, and returns its results. Their `types`
    /// may be left out where they follow from the operands. An `attr` is given as a constant in its place.
    pub fn op_with(
        &mut self,
        name: &str,
        modes: &[&str],
        operands: &[Value],
        types: &[&str],
    ) -> Result<Vec<Value>, Error> {
        let plumb = self.plumb.clone();
        let refuse = |why: String| Error::Build(format!("'{name}' {why}"));
        let def = plumb
            .engine
            .registry()
            .find_op(name)
            .ok_or_else(|| refuse("is not an op that the rules define".into()))?;
        if def.position.is_some() || def.packed.is_some() || def.callee().is_some() {
            return Err(refuse("cannot be built in code: write it as text".into()));
        }
        if operands.len() < def.params.len() || operands.len() > def.params.len() && !def.variadic {
            return Err(refuse(format!(
                "takes {} operands, not {}",
                def.params.len(),
                operands.len()
            )));
        }
        if !types.is_empty() && types.len() != def.results.len() {
            return Err(refuse(format!("has {} results, not {}", def.results.len(), types.len())));
        }
        let stated = types.iter().map(|ty| parse_type(ty)).collect::<Result<Vec<_>, _>>()?;
        let results = (0..def.results.len()).map(|index| stated.get(index).copied());
        let mut types: Vec<_> = operands.iter().map(|operand| operand.ty).chain(results).collect();
        let values = self.own(operands)?;
        plumb_semantics::complete_types(self.plumb.engine.registry(), def, &[], &mut types);
        let types: Vec<_> = types
            .into_iter()
            .collect::<Option<_>>()
            .ok_or_else(|| refuse("needs the type of its result: add it with `op_with`".into()))?;

        let is_attr = |(index, _): &(usize, plumb_ir::Value)| {
            def.params.get(*index).is_some_and(|param| param.is_attr)
        };
        let (attrs, values): (Vec<_>, Vec<_>) = values.into_iter().enumerate().partition(is_attr);
        let constants =
            attrs.iter().map(|(_, value)| self.constant_of(*value)).collect::<Option<_>>();
        let constants =
            constants.ok_or_else(|| refuse("takes a constant for each `attr`".into()))?;
        self.push(
            def,
            encode_modes(def, modes).map_err(refuse)?,
            constants,
            values.into_iter().map(|(_, value)| value).collect(),
            &types,
        )
    }

    fn constant_of(&self, value: plumb_ir::Value) -> Option<Constant> {
        self.ops.iter().rev().find_map(|op| match op {
            Op::Known(op)
                if op.results[0] == value
                    && matches!(
                        self.plumb.engine.registry().op(op.op).meaning,
                        Meaning::Constant
                    ) =>
            {
                op.attributes.as_ref()?.constants.first().cloned()
            }
            _ => None,
        })
    }

    fn push(
        &mut self,
        def: &OpDef,
        modes: Modes,
        constants: Vec<Constant>,
        operands: Vec<plumb_ir::Value>,
        types: &[Type],
    ) -> Result<Vec<Value>, Error> {
        plumb_semantics::verify_op(self.plumb.engine.registry(), def, &[], types)
            .map_err(|fault| Error::Build(format!("'{}' op {fault}", def.name)))?;
        let results: Vec<_> =
            types[types.len() - def.results.len()..].iter().map(|ty| self.new_value(*ty)).collect();
        self.ops.push(Op::Known(KnownOp {
            op: def.key(),
            modes,
            attributes: (!constants.is_empty()).then(|| {
                Arc::new(Attributes { constants: constants.into(), ..Attributes::default() })
            }),
            operands: operands.into_iter().collect(),
            results: results.iter().map(|result| result.value).collect(),
            origin: Text::default(),
            location: Text::default(),
            is_new: true,
        }));
        Ok(results)
    }

    /// Ends the function by returning `results`.
    pub fn finish(mut self, results: &[Value]) -> Result<Module, Error> {
        let returned = self.own(results)?;
        let function =
            plumb_mlir::function(&self.body, &self.name, &self.arguments, self.ops, &returned);
        self.body.region.blocks.push(Block { ops: vec![function], ..Block::default() });
        Ok(Module::built(self.plumb, self.body))
    }
}

fn encode_modes(def: &OpDef, names: &[&str]) -> Result<Modes, String> {
    let mut modes = 0;
    for name in names {
        let mut values = def.fields.iter().filter_map(|field| match field.is_flag() {
            true => (field.name == *name).then_some((field, 1)),
            false => Some((field, field.case(name)?)),
        });
        let (field, value) =
            values.next().ok_or_else(|| format!("has no flag or case '{name}'"))?;
        modes = field.set(modes, value);
    }
    match def.fields.iter().find(|field| !field.optional && field.get(modes) == 0) {
        Some(field) => Err(format!("needs a {}, such as '{}'", field.name, field.cases[0])),
        None => Ok(modes),
    }
}
