//! What a named op computes of its operands' elements, with the op that each word stands for at their types.

use crate::execute::{Executor, Stop, Symbolic};
use crate::reading::{Reading, unreadable};
use plumb_ir::{FloatPrim, ModeKind, Modes, OpDef, Payload, Prim, Scalar, Shape, Type};
use plumb_mlir::Dictionary;
use plumb_semantics::{Lane, verify_op};

pub(in crate::roles) struct Formula<'a> {
    elem: Scalar,
    kind: Kind<'a>,
}

enum Kind<'a> {
    Operand(usize),
    Constant(Lane),
    Apply(&'a OpDef, Modes, Vec<Formula<'a>>),
}

/// The small whole `number` as an `elem`.
pub(in crate::roles) fn number(
    executor: &mut Executor,
    number: i64,
    elem: Scalar,
) -> Result<Lane, Stop> {
    let width = executor.width(elem)?;
    let terms = executor.terms();
    let whole = terms.constant(64, number.cast_unsigned());
    let bits = match elem.float().filter(|kind| kind.has_arithmetic()) {
        Some(kind) => terms.build([whole], |[whole]| {
            let prim = Prim::Float(FloatPrim::FromSigned, kind);
            whole.arena.apply(prim, &[whole, whole.nearest_even()])
        }),
        None if elem.is_int() => terms.build([whole], |[it]| it.sext(width.max(64)).resize(width)),
        None => return Err(Stop::unsupported(format!("it is not modelled for {elem}"))),
    };
    Ok(Lane::defined(terms, bits))
}

impl<'a> Formula<'a> {
    pub fn operand(at: usize, elem: Scalar) -> Self {
        Formula { elem, kind: Kind::Operand(at) }
    }

    /// `payload` on operands of the types `elems`. Each number and each call in it is a `result`.
    pub fn of(
        executor: &mut Executor<'a, '_>,
        reading: &Reading,
        payload: &Payload,
        (elems, result): (&[Scalar], Scalar),
    ) -> Result<Self, Stop> {
        match payload {
            Payload::Operand(at) => {
                Ok(Formula::operand(*at, *elems.get(*at).ok_or_else(unreadable)?))
            }
            Payload::Number(it) => {
                Ok(Formula { elem: result, kind: Kind::Constant(number(executor, *it, result)?) })
            }
            Payload::Call(word, operands) => {
                let of = |it| Formula::of(executor, reading, it, (elems, result));
                let operands = operands.iter().map(of).collect::<Result<_, _>>()?;
                // An attribute that has the word's name says which word is meant.
                let word =
                    if reading.attribute(word).is_some() { reading.case(word)? } else { word };
                Formula::call(executor, reading, word, operands, result)
            }
        }
    }

    /// The op for `word`, or for `word_TYPE` if the structure has that. A cast to the same type is no op.
    /// The op's enums are the structure's attributes of their names.
    pub fn call(
        executor: &Executor<'a, '_>,
        reading: &Reading,
        word: &str,
        mut operands: Vec<Self>,
        elem: Scalar,
    ) -> Result<Self, Stop> {
        if word.starts_with("cast") && matches!(&operands[..], [only] if only.elem == elem) {
            return Ok(operands.remove(0));
        }
        let special = format!("{word}_{elem}");
        let word = if reading.def.ops_for(&special).is_empty() { word } else { &special };
        let find = |shape: Shape| {
            let elems = operands.iter().map(|it| it.elem).chain([elem]);
            let types: Vec<_> = elems.map(|elem| Type::new(shape.clone(), elem)).collect();
            reading.op_for(&executor.validator.registry, word, &types)
        };
        let def = find(Shape::Scalar).or_else(|stop| find(Shape::tensor(&[])).map_err(|_| stop))?;
        let mut modes = 0;
        for field in def.fields.iter().filter(|field| reading.attribute(&field.name).is_some()) {
            let case = field.case(reading.case(&field.name)?).ok_or_else(unreadable)?;
            modes = field.set(modes, case);
        }
        Ok(Formula { elem, kind: Kind::Apply(def, modes, operands) })
    }

    /// A region that is written as the name of its one op.
    pub fn shorthand(
        executor: &Executor<'a, '_>,
        (name, attributes): &(String, Dictionary),
        operands: Vec<Self>,
        elem: Scalar,
    ) -> Result<Self, Stop> {
        let registry = &executor.validator.registry;
        let types: Vec<_> =
            operands.iter().map(|it| it.elem).chain([elem]).map(Type::scalar).collect();
        let fits = |def: &&OpDef| {
            def.operands().count() == operands.len()
                && def.signature().count() == types.len()
                && verify_op(registry, def, &[], &types).is_ok()
        };
        let unknown = || Stop::unsupported(format!("this use of `{name}` is not modelled"));
        let def = registry.find_op(name).filter(fits).ok_or_else(unknown)?;
        let modes = modes_of(def, attributes).ok_or_else(unknown)?;
        Ok(Formula { elem, kind: Kind::Apply(def, modes, operands) })
    }

    pub fn reads(&self, operand: usize) -> bool {
        match &self.kind {
            Kind::Operand(at) => *at == operand,
            Kind::Constant(_) => false,
            Kind::Apply(.., operands) => operands.iter().any(|it| it.reads(operand)),
        }
    }

    pub fn compute(
        &self,
        executor: &mut Executor<'a, '_>,
        lanes: &[Lane],
    ) -> Result<Symbolic, Stop> {
        match &self.kind {
            Kind::Operand(at) => Ok(executor.scalar(lanes[*at], self.elem)),
            Kind::Constant(lane) => Ok(executor.scalar(*lane, self.elem)),
            Kind::Apply(def, modes, operands) => {
                let operands = operands.iter().map(|it| it.compute(executor, lanes));
                let operands: Vec<_> = operands.collect::<Result<_, _>>()?;
                executor.compute(def, *modes, &operands, Type::scalar(self.elem))
            }
        }
    }

    pub fn lane(&self, executor: &mut Executor<'a, '_>, lanes: &[Lane]) -> Result<Lane, Stop> {
        Ok(self.compute(executor, lanes)?.lanes[0])
    }
}

/// The modes that `attributes` spell, as the generic form does.
fn modes_of(def: &OpDef, attributes: &Dictionary) -> Option<Modes> {
    let mut modes = 0;
    for (name, attribute) in attributes {
        let mode = def.modes.iter().find(|mode| mode.spelling.property == *name)?;
        let fields = &def.fields[mode.fields.clone()];
        match &mode.kind {
            ModeKind::Flag => modes = fields[0].set(modes, 1),
            ModeKind::Enum { numbers } => {
                let number = attribute.integer()?;
                let at = numbers.iter().position(|it| number == plumb_ir::Word::from(*it))?;
                modes = fields[0].set(modes, at as u32 + 1);
            }
            ModeKind::Flags { all, .. } => {
                let words = attribute.text()?.split_once('<')?.1.strip_suffix('>')?;
                for word in words.split(',').map(str::trim).filter(|word| *word != "none") {
                    let is_all = all.as_deref() == Some(word);
                    let mut named = fields.iter().filter(|it| is_all || it.name == word).peekable();
                    named.peek()?;
                    modes = named.fold(modes, |modes, flag| flag.set(modes, 1));
                }
            }
        }
    }
    def.fields.iter().all(|it| it.values().contains(&it.get(modes))).then_some(modes)
}
