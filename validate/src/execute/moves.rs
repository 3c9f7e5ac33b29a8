//! Lane moves on symbolic values.

use super::executor::Executor;
use super::layout::{Layout, needs_lanes};
use super::stop::Stop;
use super::value::Symbolic;
use plumb_ir::{Move, Term, Type, Word, low_mask};
use plumb_semantics::{Lane, LaneSource, lane_sources};

impl Executor<'_, '_> {
    /// The result, and the condition that a lane that an operand gives is poison or out of range.
    pub(super) fn moved(
        &mut self,
        kind: Move,
        position: &[i64],
        operands: &[Symbolic],
        ty: Type,
    ) -> Result<(Symbolic, Term), Stop> {
        let (whole, part, lane) = match (kind, operands) {
            (Move::Extract, [whole, lane @ ..]) => (whole.ty, ty, lane.first()),
            (Move::Insert { part }, [_, _, lane @ ..]) => (ty, operands[part].ty, lane.first()),
            _ => (ty, ty, None),
        };
        let layout = self.workspace.layout;
        if operands.iter().map(|it| it.ty).chain([ty]).any(|ty| layout.is_array(ty)) {
            return Ok((
                self.moved_array((kind, position), operands, ty)?,
                self.terms().bool(false),
            ));
        }
        let mut types = operands.iter().map(|operand| operand.ty).chain([ty]);
        if let Some(merged) = types.find(|ty| layout.merges(*ty)) {
            let keeps_lanes = match layout {
                Layout::Representative => whole.fields().is_some() && position.len() == 1,
                Layout::Listed => layout.merges(part),
                Layout::Indexed => return Err(needs_lanes(merged)),
            };
            match kind {
                Move::Broadcast => self.note_spread(&operands[0], ty),
                Move::Extract | Move::Insert { .. } if keeps_lanes => {}
                _ => return Err(needs_lanes(merged)),
            }
        }
        match lane {
            Some(lane) => {
                let rows = whole.shape().dims().and_then(|dims| dims.first()?.fixed()).unwrap_or(0);
                self.moved_at_lanes(kind, &lane.lanes[..1], &[rows as usize], operands, ty)
            }
            None => Ok((self.moved_at(kind, position, operands, ty)?, self.terms().bool(false))),
        }
    }

    fn moved_at(
        &mut self,
        kind: Move,
        position: &[i64],
        operands: &[Symbolic],
        ty: Type,
    ) -> Result<Symbolic, Stop> {
        let layout = self.workspace.layout;
        let types = operands.iter().map(|operand| operand.ty).chain([ty]);
        let models: Vec<_> = types.map(|ty| layout.model(ty)).collect();
        let poison = self.poison(ty)?;
        let out_of_range = || Stop::unsupported("its position is out of range");
        let sources = lane_sources(kind, position, &models).ok_or_else(out_of_range)?;
        let lane = |(source, poison): (LaneSource, &Lane)| match source {
            Some((at, leaf)) => operands[at].lanes.get(leaf).copied().ok_or_else(out_of_range),
            None if kind == (Move::Shuffle { undef: true }) => self.any_bits(ty.elem(), true),
            None => Ok(*poison),
        };
        let lanes = sources.into_iter().zip(&*poison.lanes).map(lane).collect::<Result<_, _>>()?;
        Ok(Symbolic { ty, lanes, sizes: Vec::new(), array: None })
    }

    /// A move at a `position` of values, in a vector of `sizes`. One that is poison or out of range gives poison.
    pub fn moved_at_lanes(
        &mut self,
        kind: Move,
        position: &[Lane],
        sizes: &[usize],
        operands: &[Symbolic],
        ty: Type,
    ) -> Result<(Symbolic, Term), Stop> {
        let position: Vec<_> =
            position.iter().map(|lane| self.used(*lane, false)).collect::<Result<_, _>>()?;
        let (mut result, mut misses) = (self.poison(ty)?, self.terms().bool(true));
        for index in indices(&sizes[..position.len()]) {
            let terms = self.terms();
            let is_taken = position.iter().zip(&index).fold(terms.bool(true), |all, (lane, at)| {
                let fits = Word::from(*at as u64) <= low_mask(terms.width(lane.bits));
                let parts = [all, terms.bool(fits), terms.not(lane.poison)];
                let is_at = terms.is(lane.bits, *at as u64);
                terms.all_of(parts.into_iter().chain([is_at]))
            });
            if terms.as_bool(is_taken) != Some(false) {
                let index: Vec<_> = index.iter().map(|at| *at as i64).collect();
                let taken = self.moved_at(kind, &index, operands, ty)?;
                result = self.select(is_taken, &taken, &result)?;
                misses = self.terms().and_not(misses, is_taken);
            }
        }
        Ok((result, misses))
    }
}

/// Every index into a vector of `sizes`, in row-major order.
pub(crate) fn indices(sizes: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..sizes.iter().product()).map(move |mut leaf: usize| {
        let mut index = vec![0; sizes.len()];
        for (at, size) in sizes.iter().enumerate().rev() {
            (index[at], leaf) = (leaf % size, leaf / size);
        }
        index
    })
}
