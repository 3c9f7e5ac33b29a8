//! Masks, and the ops that move a vector to or from a memref or a tensor under one.

use super::Composer;
use super::affine::names;
use super::draft::Draft;
use super::memory::{has_rows, is_static};
use super::operands::{Value, index, vector};
use itertools::Itertools;
use plumb_ir::{RoleDef, Scalar};

pub(super) const VECTOR_SIZES: [&[i64]; 6] = [&[4], &[2], &[3], &[2, 2], &[2, 3], &[1, 2]];

/// The map from `rank` dimensions to those of them that `axes` lists. `None` is the constant 0.
pub(super) fn projection(rank: usize, axes: impl IntoIterator<Item = Option<usize>>) -> String {
    let results =
        axes.into_iter().map(|axis| axis.map_or("0".into(), |at| format!("d{at}"))).join(", ");
    format!("affine_map<({}) -> ({results})>", names('d', rank))
}

impl<'a> Composer<'a> {
    fn make_mask(&mut self, def: &RoleDef, sizes: &[i64]) -> Option<Value> {
        let draft = if def.name == "constant_mask" {
            let is_empty = self.one_in(6);
            let bounds =
                sizes.iter().map(|size| if is_empty { 0 } else { self.rng().i64(1..=*size) });
            Draft::new(def).integers("mask_dim_sizes", bounds)
        } else {
            let bound = |size: &i64| match self.rng().i64(-1..=size + 1) {
                number if self.rng().bool() => self.number(index(), number),
                _ => self.value(index()),
            };
            Draft::new(def).operands("operands", &Vec::from_iter(sizes.iter().map(bound)))
        };
        self.emit_with(draft.result(vector(sizes, Scalar::BOOL)), |_| {})?.pop()
    }

    fn mask(&mut self, sizes: &[i64]) -> Option<Value> {
        let ty = vector(sizes, Scalar::BOOL);
        let earlier = self.recent(|it| it.ty == ty).filter(|_| !self.one_in(3));
        match (
            earlier,
            self.op_for(&["create_mask", "constant_mask"]).filter(|_| self.rng().bool()),
        ) {
            (Some(earlier), _) => Some(earlier),
            (_, Some(def)) => self.make_mask(def, sizes),
            _ => Some(self.value(ty)),
        }
    }

    /// Adds the op, inside one that masks it if that was asked for. The mask has `sizes`.
    pub(super) fn emit_maskable(&mut self, draft: Draft<'a>, sizes: &[i64]) -> Option<()> {
        let Some(def) = self.masking.take() else { return self.emit(draft) };
        let (mask, terminator) = (self.mask(sizes)?, self.companion(def, "yield")?);
        let outer = draft.result_types().into_iter().fold(Draft::new(def), Draft::result);
        let outer = self.region(outer.operand("mask", &mask), &[], |this, _| {
            Some(terminator.operands("", &this.emit_with(draft, |_| {})?))
        })?;
        self.emit(outer)
    }
}

pub(super) fn new_mask<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let sizes = this.pick(&VECTOR_SIZES)?;
    this.make_mask(def, sizes).map(drop)
}

/// A read or a write, which may be transposed, masked, or partly out of bounds. A read may broadcast.
pub(super) fn transfer<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let on_tensors = this.chosen.iter().any(|def| def.name.starts_with("tensor")) || this.one_in(6);
    let base = this.container(!on_tensors, |it| has_rows(it) && (!on_tensors || is_static(it)))?;
    let (rank, reads) = (base.sizes.len(), def.name == "transfer_read");
    let mut axes: Vec<_> = (0..rank).collect();
    if this.one_in(4) {
        this.rng().shuffle(&mut axes);
    }
    axes.drain(..rank - this.rng().usize(1..=rank.min(2)));
    let (mut room, mut extents, mut in_bounds) = (vec![1; rank], vec![None; rank], Vec::new());
    for &axis in &axes {
        let (extent, is_in_bounds) =
            (this.rng().i64(1..=4).max(axes.len() as i64 % 2 + 1), this.rng().bool());
        let extent = if is_in_bounds { extent.min(base.sizes[axis]) } else { extent };
        room[axis] = if is_in_bounds { extent } else { 1 };
        extents[axis] = Some(extent);
        in_bounds.push(is_in_bounds);
    }
    let mut results: Vec<_> = axes.iter().copied().map(Some).collect();
    if reads && results.len() == 1 && this.one_in(6) {
        let at = this.rng().usize(..2);
        results.insert(at, None);
        in_bounds.insert(at, true);
    }
    let sizes: Vec<_> =
        results.iter().map(|axis| axis.and_then(|at| extents[at]).unwrap_or(2)).collect();
    // A mask has the dimensions of the base, in their order there.
    let mask_sizes: Vec<_> = extents.into_iter().flatten().collect();
    let (access, ty) = (this.access(&base, &room, false)?, vector(&sizes, base.elem()));
    let mut draft = (Draft::new(def).operand("base", &base).operands("indices", &access.indices))
        .attribute("permutation_map", projection(rank, results))
        .attribute("in_bounds", format!("{in_bounds:?}"));
    if this.masking.is_none() && this.one_in(3) {
        draft = draft.threaded("mask", &[(this.mask(&mask_sizes)?, this.thread())]);
    }
    let draft = if reads {
        draft.operand("padding", &this.value(vector(&[], base.elem()))).result(ty)
    } else {
        let draft = draft.operand("value_to_store", &this.value(ty));
        if on_tensors { draft.result(base.ty) } else { draft.writing() }
    };
    this.emit_maskable(draft, &mask_sizes)
}

/// An op that moves the lanes that a mask picks to or from one row, all of which is in bounds.
pub(super) fn masked_access<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let base = this.container(true, has_rows)?;
    let (mut room, lanes) =
        (vec![1; base.sizes.len()], this.rng().i64(2..=4).min(*base.sizes.last()?));
    *room.last_mut()? = lanes;
    let (access, mask) = (this.access(&base, &room, false)?, this.mask(&[lanes])?);
    let draft = Draft::new(def).operand("base", &base).operand("mask", &mask);
    let draft = if draft.has("offsets") {
        let mut order: Vec<_> = (0..lanes).collect();
        if this.rng().bool() {
            this.rng().shuffle(&mut order);
        }
        let order = this.numbers(vector(&[lanes], Scalar::int(32)), &order);
        draft.operands("offsets", &access.indices).operand("indices", &order)
    } else {
        draft.operands("indices", &access.indices)
    };
    let value = this.value(vector(&[lanes], base.elem()));
    this.emit(match draft.has("pass_thru") {
        true => draft.operand("pass_thru", &value).result(value.ty),
        false => draft.operand("value_to_store", &value).writing(),
    })
}
