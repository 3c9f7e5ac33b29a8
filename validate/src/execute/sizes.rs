//! The dynamic sizes of tensors. Equal types need not have equal sizes, and a size may be 0 or 1.
//!
//! Code can only compare a size with those two and with another, so two bits tell all that matters.

use super::{Executor, Stop, Symbolic};
use crate::graph;
use plumb_ir::{
    Dim, Extent, KnownOp, Meaning, OpDef, Scalar, Shape, Signedness, Term, Terms, Type,
};
use plumb_semantics::Lane;

pub(super) const SIZE: Scalar = Scalar::Int(2, Signedness::Unsigned);

/// The axes of `ty` that are dynamic. One size stands for the whole shape of an unranked tensor.
pub(super) fn axes(ty: Type) -> Vec<usize> {
    match ty.shape() {
        Shape::Tensor { dims, .. } => {
            (0..dims.len()).filter(|at| dims[*at] == Dim::Dynamic).collect()
        }
        Shape::UnrankedTensor => vec![0],
        _ => Vec::new(),
    }
}

pub(super) fn count(ty: Type) -> usize {
    axes(ty).len()
}

/// That none of `sizes` is known to be zero.
pub(super) fn has_lanes<'l>(terms: &mut Terms, sizes: impl IntoIterator<Item = &'l Lane>) -> Term {
    sizes.into_iter().fold(terms.bool(true), |all, size| {
        let is_zero = terms.is(size.bits, 0u8);
        let is_positive = terms.not(is_zero);
        let may_be_positive = terms.or(size.poison, is_positive);
        terms.and(all, may_be_positive)
    })
}

/// What the sizes of a lanewise op's operands make of it.
pub(super) struct Sized {
    pub sizes: Vec<Lane>,
    /// That they do not fit together, which is undefined behaviour.
    pub misfit: Term,
    pub has_lanes: Term,
}

impl Executor<'_, '_> {
    pub(super) fn sized(
        &mut self,
        (def, op): (&OpDef, &KnownOp),
        params: &[Symbolic],
        ty: Type,
        path: Term,
    ) -> Result<Sized, Stop> {
        let lazy = if let Meaning::Lanewise(body) = &def.meaning { &body.lazy[..] } else { &[] };
        let never = self.terms().bool(false);
        let is_chosen = |(at, it): (usize, &Symbolic)| match lazy.contains(&at) {
            true => it.ty == ty,
            false => it.ty.is_scalar(),
        };
        if count(ty) > 0 && lazy.len() < params.len() && params.iter().enumerate().all(is_chosen) {
            let sizes = self.chosen_sizes((def, op), params, ty, path)?;
            return Ok(Sized { has_lanes: has_lanes(self.terms(), &sizes), sizes, misfit: never });
        }

        let mut operands: Vec<_> = params.iter().zip(&def.params).collect();
        operands.retain(|(param, _)| !param.sizes.is_empty());
        operands.sort_by_key(|(_, declared)| declared.extent == Extent::Broadcast);
        let stretches = |at: usize| operands[at].1.extent == Extent::Broadcast;
        let is_apart = |at: usize| stretches(at) && operands[at].0.sizes != operands[0].0.sizes;
        if *ty.shape() == Shape::UnrankedTensor && (0..operands.len()).any(is_apart) {
            return Err(Stop::unsupported("a broadcast of unranked tensors is not modelled"));
        }
        let (terms, mut sizes, mut misfit) = (self.terms(), Vec::new(), never);
        for axis in axes(ty) {
            let mut given = operands.iter().enumerate().filter_map(|(at, (param, _))| {
                Some((at, param.sizes[axes(param.ty).iter().position(|it| *it == axis)?]))
            });
            let unknown = || Stop::unsupported("the size of its result is not known");
            let (first, mut size) = given.next().ok_or_else(unknown)?;
            let mut has_poison = size.poison;
            for (at, other) in given {
                let [yields, other_yields] = [(first, size), (at, other)].map(|(at, size)| {
                    let is_one = if stretches(at) { terms.is(size.bits, 1u8) } else { never };
                    terms.or(size.poison, is_one)
                });
                let is_equal = terms.eq(size.bits, other.bits);
                let fits = graph::any(terms, [is_equal, yields, other_yields]);
                let fails = terms.not(fits);
                misfit = terms.or(misfit, fails);
                let is_value = terms.not(other.poison);
                let takes_other = terms.and(yields, is_value);
                size.bits = terms.ite(takes_other, other.bits, size.bits);
                size.poison = terms.and(size.poison, other.poison);
                has_poison = terms.or(has_poison, other.poison);
            }
            sizes.push(if lazy.is_empty() { Lane { poison: has_poison, ..size } } else { size });
        }
        let has_lanes = has_lanes(terms, operands.iter().flat_map(|(param, _)| &param.sizes));
        Ok(Sized { sizes, misfit, has_lanes })
    }

    /// An op that chooses a whole tensor by scalars chooses its sizes likewise.
    fn chosen_sizes(
        &mut self,
        (def, op): (&OpDef, &KnownOp),
        params: &[Symbolic],
        ty: Type,
        path: Term,
    ) -> Result<Vec<Lane>, Stop> {
        let elem = |it: &Symbolic| if it.ty == ty { Scalar::int(2) } else { it.ty.elem() };
        let elems: Vec<_> = params.iter().map(elem).chain([Scalar::int(2)]).collect();
        let template = self.validator.op(&self.workspace.setting, def, &elems, op.modes);
        let template = template.map_err(Stop::unsupported)?;
        let size = |axis: usize| {
            let lane = |it: &Symbolic| if it.ty == ty { it.sizes[axis] } else { it.lanes[0] };
            Ok(self.apply(&template, params.iter().map(lane).collect(), path)?.lanes[0])
        };
        (0..count(ty)).map(size).collect()
    }

    /// Notes what `results` read of an operand whose one lane may be stretched at run time.
    pub(super) fn note_stretched(&mut self, operand: Lane, results: &[Term]) {
        let terms = &self.workspace.terms;
        // A float op looks past the choice of a NaN's payload.
        let is_read =
            graph::walk(terms, results, |term| term <= operand.bits).contains(&operand.bits);
        let inner = graph::operands(terms, operand.bits).first().copied();
        self.run.spread.extend(if is_read { Some(operand.bits) } else { inner });
        self.run.spread.push(operand.poison);
    }
}
