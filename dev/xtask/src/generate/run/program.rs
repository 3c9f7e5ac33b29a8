//! Builds a function: the ops that feed a matched op, and those that use it.

use super::evaluate::is_dynamic;
use crate::generate::dice::Dice;
use plumb_ir::{
    Attributes, Block, Body, Constant, KnownOp, Meaning, Modes, Op, OpDef, OpKey, Param, Registry,
    Scalar, Signedness, Text, Type, Value, Word, low_mask,
};
use plumb_mlir::{Mlir, PrintOptions};
use std::sync::Arc;

pub fn random_word(dice: &Dice, elem: Scalar, index_bits: u32) -> Word {
    let width = elem.bits(index_bits);
    match elem.float() {
        _ if width <= 2 || dice.chance(40) => dice.bits() & low_mask(width),
        Some(kind) => dice.pick(&plumb_verify::float_corners(kind)),
        None => dice.pick(&plumb_verify::integer_corners(width)),
    }
}

/// An operand, or the value of an `attr`.
#[derive(Clone)]
pub enum Argument {
    Value(Value),
    Attr(Constant),
}

/// Each method gives `None` where its random choices turn out ill typed.
pub struct Builder<'a> {
    pub dice: &'a Dice,
    pub registry: &'a Registry,
    /// The case's own dialect.
    dialect: &'a str,
    /// The ops that may use the matched ones, and those that may feed them.
    users: &'a [&'a OpDef],
    feeders: &'a [&'a OpDef],
    /// How often, in percent, a value that could be anything is a constant.
    constancy: usize,
    body: Body,
    arguments: Vec<Value>,
    ops: Vec<KnownOp>,
}

impl<'a> Builder<'a> {
    pub fn new(
        dice: &'a Dice,
        registry: &'a Registry,
        dialect: &'a str,
        users: &'a [&'a OpDef],
        feeders: &'a [&'a OpDef],
    ) -> Self {
        let (constancy, body) = (dice.pick(&[0, 0, 0, 20, 100]), Body::default());
        let (arguments, ops) = (Vec::new(), Vec::new());
        Builder { dice, registry, dialect, users, feeders, constancy, body, arguments, ops }
    }

    /// Adds some users of the values to be `returned`. Gives the function's text, and the types of its arguments.
    pub fn finish(mut self, mut returned: Vec<Value>) -> (String, Vec<Type>) {
        for _ in 0..self.dice.below(4) {
            let used = self.dice.pick(&returned);
            let added = if self.dice.chance(35) { self.echo() } else { self.user(used) };
            returned.extend(added.into_iter().flatten());
        }
        if self.dice.chance(20) {
            returned.push(self.dice.pick(&self.ops).results[0]);
        }
        let types = self.arguments.iter().map(|value| self.type_of(*value)).collect();
        let ops = self.ops.into_iter().map(Op::Known).collect();
        let function = plumb_mlir::function(&self.body, "f", &self.arguments, ops, &returned);
        self.body.region.blocks.push(Block { ops: vec![function], ..Block::default() });
        let text = Mlir::new("", self.registry).print(&self.body.into(), PrintOptions::default());
        (text, types)
    }

    fn type_of(&self, value: Value) -> Type {
        self.body.type_of(value).expect("each value is made with a type")
    }

    /// A constant whose lanes are random where `word` has none.
    pub fn constant(&self, ty: Type, word: impl Fn(usize) -> Option<Word>) -> Constant {
        let count = ty.shape().lanes().unwrap_or(1).max(1) as usize;
        let lane = |lane| word(lane).unwrap_or_else(|| random_word(self.dice, ty.elem(), 64));
        let mask = low_mask(ty.elem().bits(64));
        Constant::from_words(ty, (0..count).map(|index| lane(index) & mask).collect())
    }

    /// The op `name` of the case's dialect, or else that of `builtin`.
    fn own_or(&self, builtin: &str, name: &str, own_odds: usize) -> &'a OpDef {
        let dialect = if self.dice.chance(own_odds) { self.dialect } else { builtin };
        self.registry.find_op(&format!("{dialect}.{name}")).expect("both dialects have it")
    }

    pub fn constant_op(&mut self, constant: Constant) -> Option<Value> {
        let ty = constant.ty;
        let is_signless =
            !matches!(ty.elem(), Scalar::Int(_, sign) if sign != Signedness::Signless);
        let def = self.own_or("arith", "constant", if is_signless { 30 } else { 100 });
        ty.shape().has_constants().then_some(())?;
        Some(self.push(def, 0, &[Argument::Attr(constant)], vec![ty])?[0])
    }

    /// A value where any will do.
    pub fn leaf(&mut self, ty: Type) -> Value {
        let made = match self.dice.below(100) {
            roll if roll < self.constancy => self.constant_op(self.constant(ty, |_| None)),
            94 | 95 => {
                let poison = self.own_or("ub", "poison", 30);
                self.push(poison, 0, &[], vec![ty]).map(|results| results[0])
            }
            96.. => self.known_value(ty),
            _ if self.dice.chance(if self.feeders.is_empty() { 10 } else { 60 }) => {
                let ops = if self.feeders.is_empty() { self.users } else { self.feeders };
                let (def, input) = (self.dice.pick(ops), self.argument(ty));
                let results = self.apply(def, input).unwrap_or_default();
                results.into_iter().find(|result| self.type_of(*result) == ty)
            }
            _ => None,
        };
        made.unwrap_or_else(|| self.argument(ty))
    }

    fn argument(&mut self, ty: Type) -> Value {
        self.arguments.push(self.body.new_value(ty));
        self.arguments[self.arguments.len() - 1]
    }

    fn known_value(&self, ty: Type) -> Option<Value> {
        let all = self.ops.iter().flat_map(|op| op.results.iter()).chain(&self.arguments);
        self.dice.choose(all.copied().filter(|value| self.type_of(*value) == ty))
    }

    fn user(&mut self, used: Value) -> Option<Vec<Value>> {
        self.apply(self.dice.pick(self.users), used)
    }

    /// Adds an op with `used` for one operand, and mostly constants for the rest.
    fn apply(&mut self, def: &OpDef, used: Value) -> Option<Vec<Value>> {
        let ty = self.type_of(used);
        (matches!(def.meaning, Meaning::Lanewise(_)) && ty.fields().is_none()).then_some(())?;
        let types =
            plumb_semantics::uniform_types(def, &vec![ty.elem(); def.type_vars.len()], ty.shape());
        plumb_semantics::verify_op(self.registry, def, &[], &types).ok()?;
        let fitting =
            (0..def.params.len()).filter(|at| types[*at] == ty && !def.params[*at].is_attr);
        let place = self.dice.choose(fitting)?;
        let argument = |(at, (param, &ty)): (usize, (&Param, &Type))| {
            let constant = self.constant(ty, |_| None);
            if param.is_attr {
                return Argument::Attr(constant);
            }
            let value = match self.dice.chance(60) {
                _ if at == place => Some(used),
                true => self.constant_op(constant),
                false => self.known_value(ty),
            };
            Argument::Value(value.unwrap_or_else(|| self.argument(ty)))
        };
        let arguments: Vec<_> = def.params.iter().zip(&types).enumerate().map(argument).collect();
        self.push(def, self.random_modes(def), &arguments, types[def.params.len()..].to_vec())
    }

    /// Repeats an op, with its operands swapped or with other modes. Merging the two is seldom right.
    fn echo(&mut self) -> Option<Vec<Value>> {
        let is_lanewise =
            |op: &&KnownOp| matches!(self.registry.op(op.op).meaning, Meaning::Lanewise(_));
        let mut op = self.dice.choose(self.ops.iter().filter(is_lanewise))?.clone();
        match op.operands[..] {
            [one, other, ..]
                if self.type_of(one) == self.type_of(other) && self.dice.chance(70) =>
            {
                let rest = op.operands[2..].to_vec();
                op.operands = [other, one].into_iter().chain(rest).collect();
            }
            _ => op.modes = self.random_modes(self.registry.op(op.op)),
        }
        let types: Vec<_> = op.results.iter().map(|result| self.type_of(*result)).collect();
        op.results = types.into_iter().map(|ty| self.body.new_value(ty)).collect();
        self.ops.push(op);
        Some(self.ops.last()?.results.to_vec())
    }

    fn random_modes(&self, def: &OpDef) -> Modes {
        let value = |field: &plumb_ir::Field| match field.is_flag() {
            true => Word::from(self.dice.chance(30)),
            false => Word::from(self.dice.below(field.largest() as usize + 1) as u32),
        };
        self.valid(def, def.pack_modes(def.fields.iter().map(value)))
    }

    /// `modes`, with a case for each enum that holds none.
    pub fn valid(&self, def: &OpDef, modes: Modes) -> Modes {
        let wrong = def.fields.iter().filter(|field| !field.values().contains(&field.get(modes)));
        wrong.fold(modes, |modes, field| {
            field.set(modes, self.dice.pick(&Vec::from_iter(field.values())))
        })
    }

    /// Adds an op, and gives its results. Those of a packed op are taken out of its struct.
    pub fn push(
        &mut self,
        def: &OpDef,
        modes: Modes,
        arguments: &[Argument],
        results: Vec<Type>,
    ) -> Option<Vec<Value>> {
        let (mut operands, mut constants, mut types) = (Vec::new(), Vec::new(), Vec::new());
        for argument in arguments {
            types.push(match argument {
                Argument::Value(value) => self.type_of(*operands.push_mut(*value)),
                Argument::Attr(constant) => constants.push_mut(constant.clone()).ty,
            });
        }
        plumb_semantics::verify_op(self.registry, def, &[], &[&types[..], &results].concat())
            .ok()?;
        // Only an operand can give an op a dynamic size.
        (!operands.is_empty() || !is_dynamic(results[0])).then_some(())?;
        let attributes = Attributes { constants: constants.into(), ..Attributes::default() };
        let Some((kind, extract)) = def.packed else {
            return Some(self.add(def.key(), modes, attributes, &operands, &results));
        };
        let packed = [Type::aggregate(kind, results.clone())];
        let whole = self.add(def.key(), modes, attributes, &operands, &packed);
        let field = |(at, ty)| {
            let attributes = Attributes { position: vec![at], ..Attributes::default() };
            self.add(extract, 0, attributes, &whole, &[ty])[0]
        };
        Some((0..).zip(results).map(field).collect())
    }

    fn add(
        &mut self,
        op: OpKey,
        modes: Modes,
        attributes: Attributes,
        operands: &[Value],
        results: &[Type],
    ) -> Vec<Value> {
        let results: Vec<_> = results.iter().map(|ty| self.body.new_value(*ty)).collect();
        let has_attributes = !attributes.constants.is_empty() || !attributes.position.is_empty();
        self.ops.push(KnownOp {
            op,
            modes,
            attributes: has_attributes.then(|| Arc::new(attributes)),
            operands: operands.iter().copied().collect(),
            results: results.iter().copied().collect(),
            origin: Text::default(),
            location: Text::default(),
            is_new: true,
        });
        results
    }
}
