//! The values that an op may take, and what is known of each.

use super::Composer;
use super::memory::Memory;
use crate::arithmetic::{Basic, word_of};
use crate::program::{Node, Use};
use crate::{modes, values};
use plumb_ir::{Constant, Scalar, Shape, Type};

/// The least and the greatest that an integer may be, as signed.
pub(super) type Range = (i64, i64);

/// What an affine op that checks its operands takes a value for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Affine {
    Invalid,
    Dimension,
    Symbol,
}

#[derive(Clone)]
pub(super) struct Value {
    pub at: Use,
    pub ty: Type,
    pub range: Option<Range>,
    pub affine: Affine,
    /// What its sizes are, even where its type does not say.
    pub sizes: Vec<i64>,
    pub memory: Option<Memory>,
}

impl Value {
    pub fn new(at: Use, ty: Type) -> Value {
        let dims = ty.shape().dims().unwrap_or_default();
        let sizes = dims.iter().filter_map(|dim| dim.fixed()).map(u64::cast_signed).collect();
        Value { at, ty, range: None, affine: Affine::Invalid, sizes, memory: None }
    }

    pub fn elem(&self) -> Scalar {
        self.memory.as_ref().map_or(self.ty.elem(), |memory| memory.elem)
    }

    pub fn is_tensor(&self) -> bool {
        matches!(self.ty.shape(), Shape::Tensor { .. })
    }
}

pub(super) fn index() -> Type {
    Type::scalar(Scalar::Index)
}

fn unsigned(sizes: &[i64]) -> Vec<u64> {
    sizes.iter().map(|size| size.cast_unsigned()).collect()
}

/// With no sizes it is a scalar.
pub(super) fn vector(sizes: &[i64], elem: Scalar) -> Type {
    Type::new(if sizes.is_empty() { Shape::Scalar } else { Shape::vector(&unsigned(sizes)) }, elem)
}

pub(super) fn tensor(sizes: &[i64], elem: Scalar) -> Type {
    Type::new(Shape::tensor(&unsigned(sizes)), elem)
}

impl Composer<'_> {
    /// Lets the rest of the region use `value`.
    pub(super) fn define(&mut self, mut value: Value) -> Value {
        let depth = self.scopes.len() - 1;
        if depth == 0 {
            value.affine = Affine::Symbol;
        }
        self.scopes[depth].values.push(value.clone());
        value
    }

    /// A value in scope that `fits`. Each is twice as likely as the one before it.
    pub(super) fn recent(&mut self, fits: impl Fn(&Value) -> bool) -> Option<Value> {
        let all = self.scopes.iter().flat_map(|scope| &scope.values);
        let found: Vec<_> = all.filter(|value| fits(value)).cloned().collect();
        let back = self.rng().u32(..).trailing_zeros() as usize;
        found.iter().rev().cycle().nth(back).cloned()
    }

    /// A new argument of the function, which `describe` may say more of.
    pub(super) fn argument_with(&mut self, ty: Type, describe: impl FnOnce(&mut Value)) -> Value {
        let at = self.builder.program.push(Node::Argument(ty));
        let mut value = Value { affine: Affine::Symbol, ..Value::new(at, ty) };
        describe(&mut value);
        self.scopes[0].values.push(value.clone());
        value
    }

    pub(super) fn argument(&mut self, ty: Type) -> Value {
        self.argument_with(ty, |_| {})
    }

    fn literal(&mut self, constant: Constant) -> Value {
        let ty = constant.ty;
        let at = self.builder.literal(self.roles.arithmetic.home, ty, Some(constant));
        Value { affine: Affine::Symbol, ..Value::new(at, ty) }
    }

    pub(super) fn number(&mut self, ty: Type, number: i64) -> Value {
        let constant = Constant::splat(ty, word_of(ty.elem(), number));
        Value { range: Some((number, number)), ..self.literal(constant) }
    }

    pub(super) fn numbers(&mut self, ty: Type, numbers: &[i64]) -> Value {
        let words = numbers.iter().map(|number| word_of(ty.elem(), *number));
        self.literal(Constant::from_words(ty, words.collect()))
    }

    pub(super) fn constant(&mut self, ty: Type) -> Value {
        let lanes = ty.shape().lanes().filter(|_| self.rng().bool()).unwrap_or(1);
        let lane = |_| match self.one_in(3) && ty.elem() != Scalar::Index {
            true => values::mixed(ty.elem(), self.rng()),
            false => word_of(ty.elem(), self.rng().i64(-3..=9)),
        };
        let words = (0..lanes).map(lane).collect();
        self.literal(Constant::from_words(ty, words))
    }

    /// Any value of a type that is no memref.
    pub(super) fn value(&mut self, ty: Type) -> Value {
        if self.one_in(6) {
            return self.constant(ty);
        }
        let earlier = self.recent(|it| it.ty == ty).filter(|_| !self.one_in(5));
        earlier.unwrap_or_else(|| self.argument(ty))
    }

    pub(super) fn scalar(&mut self) -> Value {
        self.value(Type::scalar(self.elem))
    }

    /// The op whose result has the element type `result`, and the shape of the last operand.
    fn basic_to(&mut self, basic: Basic, operands: &[&Value], result: Scalar) -> Option<Value> {
        let ty = operands.last()?.ty;
        let (form, modes) = self.roles.arithmetic.find((basic, ty.elem(), result), ty.shape())?;
        let at = self.builder.add(&form, modes, operands.iter().map(|it| it.at).collect());
        Some(Value::new(at, form.result()))
    }

    /// Its result is not in scope until it is defined.
    pub(super) fn basic(&mut self, basic: Basic, operands: &[&Value]) -> Option<Value> {
        let compares = matches!(basic, Basic::Less | Basic::Equal);
        let result = if compares { Scalar::BOOL } else { operands.last()?.ty.elem() };
        self.basic_to(basic, operands, result)
    }

    pub(super) fn plus(&mut self, value: &Value, number: i64) -> Option<Value> {
        if number == 0 {
            return Some(value.clone());
        }
        let addend = self.number(value.ty, number);
        let range = value.range.map(|(least, most)| (least + number, most + number));
        let sum = self.basic(Basic::Add, &[value, &addend])?;
        Some(self.define(Value { range, ..sum }))
    }

    /// An integer from 0 to at most `most` that is not known until the program runs.
    pub(super) fn bounded(&mut self, ty: Type, most: i64) -> Option<Value> {
        let mask = (1 << (most + 1).ilog2()) - 1;
        let any = self.recent(|it| it.ty == ty && it.range.is_none()).filter(|_| self.rng().bool());
        let (any, bits) = (any.unwrap_or_else(|| self.argument(ty)), self.number(ty, mask));
        let masked = self.basic(Basic::And, &[&any, &bits])?;
        Some(self.define(Value { range: Some((0, mask)), ..masked }))
    }

    /// An index from 0 to `most`, such as a loop's counter.
    pub(super) fn index_up_to(&mut self, most: i64) -> Option<Value> {
        let fits = |it: &Value| it.ty == index() && it.range.is_some_and(|(a, b)| b - a <= most);
        if let Some(value) = self.recent(fits).filter(|_| !self.one_in(4)) {
            let (least, greatest) = value.range?;
            let shift = self.rng().i64(-least..=most - greatest);
            let stays = least >= 0 && greatest <= most && !self.one_in(4);
            return self.plus(&value, if stays { 0 } else { shift });
        }
        if most > 0 && self.one_in(3) {
            return self.bounded(index(), most);
        }
        let number = if self.rng().bool() { 0 } else { self.rng().i64(0..=most) };
        Some(self.number(index(), number))
    }

    pub(super) fn condition(&mut self) -> Option<Value> {
        let ty = Type::scalar(Scalar::BOOL);
        if let Some(earlier) = self.recent(|it| it.ty == ty).filter(|_| !self.one_in(4)) {
            return Some(earlier);
        }
        let left = self.recent(|it| it.ty.is_scalar() && it.memory.is_none() && it.ty != ty);
        let Some(left) = left.filter(|_| !self.one_in(4)) else { return Some(self.argument(ty)) };
        let (basic, right) =
            (self.pick(&[Basic::Less, Basic::Less, Basic::Equal])?, self.value(left.ty));
        let compared = self.basic(basic, &[&left, &right]);
        Some(match compared {
            Some(it) => self.define(it),
            None => self.argument(ty),
        })
    }

    /// A value of type `ty` that follows from the latest values, even if those are of another integer type.
    pub(super) fn latest(&mut self, ty: Type) -> Value {
        let is_integer = |ty: Type| {
            ty.is_scalar() && ty.elem() != Scalar::BOOL && (ty.elem().is_int() || ty == index())
        };
        let found = self.recent(|it| it.ty == ty || is_integer(ty) && is_integer(it.ty));
        let converted = found.and_then(|value| match value.ty == ty {
            true => Some(value),
            false => self.basic_to(Basic::Convert, &[&value], ty.elem()),
        });
        converted.unwrap_or_else(|| self.value(ty))
    }

    /// A value that is computed from `value`, and has its type.
    pub(super) fn combined(&mut self, value: &Value) -> Value {
        use Basic::*;
        if value.is_tensor() {
            return value.clone();
        }
        let basic = self.pick(&[Add, Add, Add, Subtract, Xor, Least, Greatest, Multiply, Select]);
        // A product of unknowns is dear to prove.
        let other = match basic == Some(Multiply) || self.one_in(5) {
            true => self.constant(value.ty),
            false => self.latest(value.ty),
        };
        let other = if other.at == value.at { self.value(value.ty) } else { other };
        let result = match basic {
            Some(Select) if value.ty.is_scalar() => {
                self.condition().and_then(|it| self.basic(Select, &[&it, value, &other]))
            }
            Some(Select) | None => None,
            Some(basic) => self.basic(basic, &[value, &other]),
        };
        let result = result.or_else(|| self.basic(Add, &[value, &other]));
        result.map_or(value.clone(), |it| self.define(it))
    }

    /// One defined op, on a value that is in scope.
    pub(super) fn computation(&mut self) {
        let input = self.recent(|it| it.memory.is_none() && !it.is_tensor());
        let input = input.unwrap_or_else(|| self.scalar());
        if self.mixed_op(&input).is_none() {
            self.combined(&input);
        }
    }

    /// One of the ops to mix in, on integers: floats in a loop are dear to prove.
    fn mixed_op(&mut self, input: &Value) -> Option<()> {
        let (forms, may_mix) = self.mixed?;
        let all = forms.users.get(&input.ty)?.iter().filter(|forms| may_mix(forms[0].def));
        let forms = self.pick(&Vec::from_iter(all))?;
        let is_plain = |ty: &Type| {
            ty.shape().lanes().is_some()
                && [self.elem, Scalar::Index, Scalar::BOOL].contains(&ty.elem())
        };
        let fits = |ty: &Type| is_plain(ty) && ty.elem().float().is_none();
        let forms: Vec<_> = forms.iter().filter(|form| form.types.iter().all(fits)).collect();
        let form = self.pick(&forms).filter(|form| form.def.packed.is_none())?;
        let place = form.operands().position(|ty| ty == input.ty)?;
        let operand = |(at, ty)| if at == place { input.at } else { self.value(ty).at };
        let operands = form.operands().enumerate().map(operand).collect();
        let modes = modes::random(form.def, false, self.rng());
        let at = self.builder.add(form, modes, operands);
        self.define(Value::new(at, self.builder.program.type_of(self.roles.registry, at)));
        Some(())
    }
}
