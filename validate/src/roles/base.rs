//! The memref or tensor that a vector is read from or written to.

use super::mask::is_set;
use super::memory::{contents_type, require_aligned, subscripts};
use super::shapes::{dims_of, misshapen};
use crate::execute::{Executor, Memref, Side, Stop, Symbolic, indices};
use crate::reading::Reading;
use plumb_ir::{Prim, Term, Type};
use plumb_semantics::Lane;

/// The most lanes that are stored one by one.
const MAX_STORES: u64 = 1 << 10;

/// A memref or a tensor, and the index where an access starts.
pub(super) struct Base {
    /// The tensor, or what the memref holds.
    pub contents: Symbolic,
    pub memref: Option<Memref>,
    pub limits: Vec<Term>,
    pub start: Vec<Term>,
    /// Whether it may run on from one row into the next, as its lowering does.
    pub is_linear: bool,
}

impl Base {
    pub fn of(
        executor: &mut Executor,
        op: &Reading,
        start: &str,
        vector: Type,
    ) -> Result<Base, Stop> {
        let value = executor.value(op.optional("memref").map_or_else(|| op.value("base"), Ok)?)?;
        let (limits, start) = (executor.extents(&value)?, subscripts(executor, op, start)?);
        let memref = value.ty.is_scalar().then(|| executor.memref(&value)).transpose()?;
        let contents =
            memref.as_ref().map_or(Ok(value), |it| executor.peek(it, contents_type(it)))?;
        if limits.len() != start.len() {
            return Err(misshapen());
        } else if contents.ty.elem() != vector.elem() {
            return Err(Stop::unsupported("its lanes are not the elements of its base"));
        } else if let Some(memref) = &memref {
            require_aligned(executor, op, memref, &start)?;
            if executor.is_in_parallel() && lane_indices(executor, vector).is_err() {
                return Err(Stop::unsupported("whether so long a vector races is not modelled"));
            }
        }
        Ok(Base { contents, memref, limits, start, is_linear: true })
    }

    /// It is undefined behaviour for an active lane to be out of bounds.
    pub fn require_within(&self, executor: &mut Executor, position: &[Term], is_active: Term) {
        let is_within = executor.within(position, &self.limits);
        let holds = executor.terms().implies(is_active, is_within);
        if self.is_linear && executor.side == Side::After && position.len() > 1 {
            let has_row = executor.within(&position[..1], &self.limits[..1]);
            let runs_on = executor.terms().and_not(has_row, holds);
            executor.doubt_if(runs_on, "it runs past the end of a row, which a target may allow");
        }
        executor.require(holds);
        self.memref.iter().for_each(|it| executor.note_read(it, position, is_active));
    }

    /// The start, moved along the last dimension.
    pub fn shifted(&self, executor: &mut Executor, distance: Term) -> Result<Vec<Term>, Stop> {
        let (last, outer) = self.start.split_last().ok_or_else(misshapen)?;
        Ok([outer, &[executor.terms().apply(Prim::Add, &[*last, distance])]].concat())
    }
}

/// Whether a lane of a mask is set. To access memory under one that is poison is undefined behaviour.
pub(super) fn decided(
    executor: &mut Executor,
    mask: Option<&Symbolic>,
    index: &[Term],
) -> Result<Term, Stop> {
    let lane = is_set(executor, mask, index)?;
    let lane = executor.branched_on(lane)?;
    if executor.side == Side::After {
        executor.doubt_if(lane.poison, "it does not say what it does under a mask that is poison");
    }
    let is_defined = executor.terms().not(lane.poison);
    executor.require(is_defined);
    Ok(lane.bits)
}

pub(super) fn store_if(
    executor: &mut Executor,
    is_active: Term,
    memref: &Memref,
    position: &[Term],
    lane: Lane,
) -> Result<(), Stop> {
    match executor.terms().as_bool(is_active) {
        Some(false) => Ok(()),
        _ => executor.under(is_active, |executor| executor.store(memref, position, lane)),
    }
}

/// The index of each lane of a small vector.
pub(super) fn lane_indices(executor: &mut Executor, ty: Type) -> Result<Vec<Vec<Term>>, Stop> {
    if ty.shape().lanes().is_none_or(|count| count > MAX_STORES) {
        return Err(Stop::unsupported(format!("{ty} may have more than {MAX_STORES} lanes")));
    }
    let sizes: Vec<_> = dims_of(ty)?.iter().filter_map(|dim| Some(dim.fixed()? as usize)).collect();
    let numbers =
        |index: Vec<usize>| index.into_iter().map(|at| executor.number(at as i64)).collect();
    Ok(indices(&sizes).map(numbers).collect())
}

pub(super) fn operand(executor: &mut Executor, op: &Reading, name: &str) -> Result<Symbolic, Stop> {
    executor.value(op.value(name)?)
}
