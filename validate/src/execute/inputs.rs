//! Values of which nothing is known: arguments, globals, and what unknown ops give.

use super::arrays::Array;
use super::executor::Executor;
use super::layout::Layout;
use super::memref::{Memref, row_major};
use super::sizes;
use super::stop::Stop;
use super::unknowns::Function;
use super::value::{Code, Symbolic};
use plumb_ir::{Prim, Scalar, Term, Type, Value, Word, symbol};
use plumb_semantics::Lane;

/// The type of a value whose op does not show its type. It is a mere handle until a user does.
pub(crate) fn untyped() -> Type {
    Type::scalar(Scalar::Opaque(symbol("a value of unknown type")))
}

impl Executor<'_, '_> {
    pub(super) fn function(&mut self, name: String) -> Function {
        self.workspace.unknowns.function(name)
    }

    pub(super) fn unknown(&mut self, function: Function, args: &[Term], width: u32) -> Lane {
        let workspace = &mut *self.workspace;
        workspace.unknowns.apply(&mut workspace.terms, function, args, (width, self.epoch))
    }

    /// What one use of `value` gets, where the user says that it is a `ty`.
    pub fn value_as(&mut self, value: Value, ty: Type) -> Result<Symbolic, Stop> {
        let found = self.value(value)?;
        self.typed(found, ty)
    }

    pub fn typed(&mut self, value: Symbolic, ty: Type) -> Result<Symbolic, Stop> {
        if value.ty != untyped() || ty == untyped() {
            return Ok(value);
        }
        Ok(self.pure("typed".into(), vec![value], &[ty])?.remove(0))
    }

    /// The argument that is `value` of the original, which `before` holds.
    pub fn argument(
        &mut self,
        before: Code,
        value: Value,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        let name = before.name(value);
        self.check_sizes(ty)?;
        if self.is_memref(ty) {
            return self.given_buffer(name, ty);
        } else if !self.workspace.layout.is_array(ty) {
            return self.workspace.input(before, value, ty, may_be_poison);
        }
        self.given_array(name, ty, may_be_poison)
    }

    pub(super) fn check_sizes(&mut self, ty: Type) -> Result<(), Stop> {
        let sizes = match self.is_memref(ty) {
            true => self.memref_type(ty)?.dims,
            false => ty.shape().dims().into_iter().flatten().map(|it| it.fixed()).collect(),
        };
        let bits = self.workspace.setting.index_bits;
        match sizes.into_iter().flatten().any(|size| size >> (bits - 1) > 0) {
            true if self.workspace.layout == Layout::Indexed => Err(Stop::unsupported(format!(
                "a size of {ty} does not fit an `index` of {bits} bits"
            ))),
            _ => Ok(()),
        }
    }

    pub(super) fn given_array(
        &mut self,
        name: String,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        let array = self.any_value(&name, None, ty)?;
        if let Some(Array::Free(function, _)) = array.array.filter(|_| !may_be_poison) {
            self.workspace.defined.insert(function);
        }
        if self.workspace.inputs.iter().all(|(_, known)| *known != array) {
            self.workspace.inputs.push((name, array.clone()));
        }
        Ok(array)
    }

    /// A memref in block 0 that a counterexample calls `name`.
    pub fn given_buffer(&mut self, name: String, ty: Type) -> Result<Symbolic, Stop> {
        let known = self.workspace.buffers.iter().position(|(known, ..)| *known == name);
        let mut memref = self.any_memref(&name, &[], ty)?;
        // Any base is still possible, but the simplest values now keep the buffers apart.
        let number = known.unwrap_or(self.workspace.buffers.len()) as u64;
        let width = self.workspace.setting.index_bits;
        let distance = self.terms().constant(width, Word::from(number) << (width / 2));
        memref.base = self.terms().apply(Prim::Add, &[memref.base, distance]);
        memref.block = self.number(0);
        for at in 0..number as usize {
            let (other_name, _, other) = self.workspace.buffers[at].clone();
            let are_globals = name.starts_with('@') && other_name.starts_with('@');
            if other.elem == memref.elem && (are_globals || self.frame.has_distinct_buffers) {
                self.assume_apart(&memref, &other);
            }
        }
        self.workspace.buffers.extend(known.is_none().then(|| (name, ty, memref.clone())));
        Ok(memref.symbolic(self.terms(), ty))
    }

    fn assume_apart(&mut self, one: &Memref, other: &Memref) {
        let sizes = one.sizes.iter().chain(&other.sizes);
        let empty = Vec::from_iter(sizes.map(|size| self.workspace.terms.is(*size, 0u8)));
        let (meets, is_empty) = (self.spans_meet(one, other), self.terms().any_of(empty));
        let overlaps = self.terms().and_not(meets, is_empty);
        self.run.excluded.push(overlaps);
    }

    /// Any value of type `ty`. It is the same wherever its `name` and the number of its `effect` are.
    pub(super) fn any_value(
        &mut self,
        name: &str,
        effect: Option<Term>,
        ty: Type,
    ) -> Result<Symbolic, Stop> {
        let (args, name) = (effect.as_slice(), &format!("{name} {ty}"));
        if self.is_memref(ty) {
            return Ok(self.any_memref(name, args, ty)?.symbolic(self.terms(), ty));
        }
        let mut lanes = Vec::new();
        for (leaf, elem) in self.workspace.layout.leaves(ty)?.into_iter().enumerate() {
            let function = self.function(format!("{name} {leaf}"));
            let lane = self.unknown(function, args, self.width(elem)?);
            lanes.push(self.of_type(lane, elem)?);
        }
        let is_array = self.workspace.layout.is_array(ty);
        let count =
            sizes::count(ty) * usize::from(is_array || self.workspace.layout != Layout::Indexed);
        let size = |axis| {
            let function = self.function(format!("{name} size {axis}"));
            let bits = match is_array {
                true => self.any_size(function, args),
                false => self.unknown(function, args, sizes::SIZE.bits(0)).bits,
            };
            Lane::defined(self.terms(), bits)
        };
        let sizes = (0..count).map(size).collect();
        let array = is_array.then(|| Array::Free(self.function(name.clone()), effect));
        Ok(Symbolic { ty, lanes: lanes.into(), sizes, array })
    }

    fn any_size(&mut self, function: Function, args: &[Term]) -> Term {
        let width = self.workspace.setting.index_bits;
        let bits = self.unknown(function, args, width - 1).bits;
        let size = self.terms().resize(bits, width);
        self.workspace.keep_small(size);
        size
    }

    fn any_memref(&mut self, name: &str, args: &[Term], ty: Type) -> Result<Memref, Stop> {
        let (stated, width) = (self.memref_type(ty)?, self.workspace.setting.index_bits);
        let part = |executor: &mut Self, part: &str| {
            let function = executor.function(format!("{name} {part}"));
            executor.unknown(function, args, width).bits
        };
        let number = |executor: &mut Self, stated: Option<i64>, name: &str| match stated {
            Some(number) => executor.number(number),
            None => {
                let any = part(executor, name);
                executor.workspace.keep_small(any);
                any
            }
        };
        let mut sizes = Vec::new();
        for (axis, dim) in stated.dims.iter().enumerate() {
            let function = self.function(format!("{name} size {axis}"));
            sizes.push(match dim {
                Some(size) => self.number(*size as i64),
                None => self.any_size(function, args),
            });
        }
        let (one, elem) = (self.number(1), stated.elem.elem());
        let mut strides = row_major(self.terms(), one, &sizes);
        for (axis, stride) in strides.iter_mut().enumerate().filter(|_| !stated.is_identity) {
            *stride = number(self, stated.strides[axis], &format!("stride {axis}"));
        }
        let (offset, public, base) =
            (number(self, stated.offset, "offset"), part(self, "block"), part(self, "base"));
        if stated.space.is_some() && self.workspace.spaces.len() > 1 {
            let why = "the sides differ, but perhaps only if buffers in two memory spaces overlap";
            let is_moved = self.terms().build([base], |[base]| !base.is_zero());
            self.add_doubt(is_moved, Stop::undecided(why));
        }
        self.workspace.spaces.insert(stated.space);
        let (block, base) = (self.public_block(public), self.workspace.placed(base, elem));
        Ok(Memref { block, base, offset, sizes, strides, elem })
    }
}
