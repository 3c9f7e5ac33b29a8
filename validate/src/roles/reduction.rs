//! Reductions, contractions and scans of vectors.
//!
//! Lanes are combined in order, from the accumulator. A lane that is masked off counts as the neutral element.

use super::combiner::{Combiner, Exactness};
use super::mask::{is_set, select};
use super::shapes::{dims_of, extent, extents_of, least, misshapen, projection};
use crate::execute::{Executor, Side, Stop, Symbolic, indices};
use crate::reading::Reading;
use plumb_ir::{Dim, Modes, OpDef, Scalar, Shape, Term, Type};
use plumb_semantics::Lane;

/// The most lanes that are combined into one, unless a loop does it.
const MAX_STEPS: u64 = 1 << 12;
/// The `vscale` up to which a float reduction of a scalable vector can be refuted.
const USUAL_VSCALE: u64 = 16;

/// A nest of loops, some of which reduce. Each step combines one operand, or the product of two.
struct Nest<'a> {
    combiner: Combiner<'a>,
    product: Option<Combiner<'a>>,
    /// Each operand, and the loop that indexes each of its dimensions.
    operands: Vec<(Symbolic, Vec<usize>)>,
    dims: Vec<Dim>,
    /// The loop that indexes each dimension of the result.
    kept: Vec<usize>,
    acc: Option<Symbolic>,
    /// It has a lane for each step.
    mask: Option<Symbolic>,
    is_ordered: bool,
}

impl<'a> Nest<'a> {
    fn over(
        combiner: Combiner<'a>,
        source: Symbolic,
        mask: Option<&Symbolic>,
    ) -> Result<Self, Stop> {
        let dims = dims_of(source.ty)?;
        let operands = vec![(source, (0..dims.len()).collect())];
        let (kept, mask) = (Vec::new(), mask.cloned());
        Ok(Nest {
            combiner,
            product: None,
            operands,
            dims,
            kept,
            acc: None,
            mask,
            is_ordered: false,
        })
    }

    fn result(self, executor: &mut Executor<'a, '_>, ty: Type) -> Result<Vec<Symbolic>, Stop> {
        let fits = |ty: Type, loops: &[usize]| {
            let dims: Option<Vec<_>> = loops.iter().map(|at| self.dims.get(*at).copied()).collect();
            dims.is_some() && dims_of(ty).ok() == dims
        };
        let all: Vec<_> = (0..self.dims.len()).collect();
        let is_valid = self.operands.iter().all(|(it, loops)| fits(it.ty, loops))
            && self.mask.iter().all(|it| fits(it.ty, &all))
            && self.acc.iter().all(|it| it.ty == ty)
            && fits(ty, &self.kept);
        executor.needs_indices(ty)?;
        // MLIR lowers a reduction of one dimension in order.
        if self.exactness().is_some() && (self.dims.len() > 1 || self.product.is_some()) {
            executor.take_liberty(super::ANY_ORDER, Vec::new());
        }
        if !is_valid {
            return Err(misshapen());
        } else if ty.is_scalar() {
            let lane = self.lane(executor, &[])?;
            return Ok(vec![executor.scalar(lane, ty.elem())]);
        }
        let extents = extents_of(executor, ty)?;
        Ok(vec![
            executor.tabulate(ty, &extents, move |executor, index| self.lane(executor, index))?,
        ])
    }

    fn reduced(&self) -> Vec<usize> {
        (0..self.dims.len()).filter(|at| !self.kept.contains(at)).collect()
    }

    /// How many steps go into one lane, at `vscale`.
    fn steps(&self, vscale: u64) -> u64 {
        let size = |dim: Dim| dim.fixed().unwrap_or(least(dim).saturating_mul(vscale));
        self.reduced().into_iter().fold(1, |all, at| all.saturating_mul(size(self.dims[at])))
    }

    fn exactness(&self) -> Option<Exactness> {
        let count = self.steps(USUAL_VSCALE).saturating_add(1);
        self.combiner.exactness(count, self.operands.len() as u64).filter(|_| !self.is_ordered)
    }

    fn lane(&self, executor: &mut Executor<'a, '_>, index: &[Term]) -> Result<Lane, Stop> {
        let mut point = vec![executor.number(0); self.dims.len()];
        self.kept.iter().zip(index).for_each(|(at, position)| point[*at] = *position);
        let acc = self.acc.as_ref().map(|acc| executor.element(acc, index)).transpose()?;
        let (always, reduced) = (executor.terms().bool(true), self.reduced());
        let sizes: Option<Vec<_>> =
            reduced.iter().map(|at| Some(self.dims[*at].fixed()? as usize)).collect();
        let result = match sizes.filter(|_| self.steps(1) <= MAX_STEPS) {
            Some(sizes) => {
                let mut so_far = acc;
                for step in indices(&sizes) {
                    reduced
                        .iter()
                        .zip(step)
                        .for_each(|(at, it)| point[*at] = executor.number(it as i64));
                    so_far = Some(self.step(executor, so_far, &point)?);
                }
                so_far.ok_or_else(misshapen)?
            }
            None => {
                let start = acc.map_or_else(|| self.combiner.neutral(executor), Ok)?;
                self.looped(executor, start, &reduced, &point)?
            }
        };
        if let Some(exactness) = self.exactness() {
            acc.into_iter().for_each(|acc| exactness.doubt_beyond(executor, acc, always));
            exactness.doubt_negative_zero(executor, result);
            if self.steps(1) != self.steps(2) {
                let (vscale, usual) = (executor.vscale(), executor.number(USUAL_VSCALE as i64));
                let is_long = executor.terms().build([vscale, usual], |[it, usual]| usual.ult(it));
                executor.doubt_if(is_long, "it does not say in which order it rounds");
            }
        }
        // A lone lane may or may not be combined with the neutral element, and so may one that is masked off.
        let is_open = match executor.side {
            Side::Before => {
                acc.is_none() && self.steps(1) == 1
                    || self.mask.is_some() && self.combiner.has_flags()
            }
            Side::After => self.mask.is_some() || acc.is_none() && self.steps(1) != self.steps(2),
        };
        if let Some(kind) = self.combiner.elem.float().filter(|_| is_open) {
            let is_nan = executor.terms().build([result.bits], |[it]| it.is_nan(kind));
            executor.doubt_if(is_nan, "it does not say whether it keeps the payload of a NaN");
        }
        Ok(result)
    }

    fn looped(
        &self,
        executor: &mut Executor<'a, '_>,
        start: Lane,
        loops: &[usize],
        point: &[Term],
    ) -> Result<Lane, Stop> {
        let Some((at, inner)) = loops.split_first() else {
            return self.step(executor, Some(start), point);
        };
        let (count, elem) = (extent(executor, self.dims[*at]), self.combiner.elem);
        let inits = vec![executor.scalar(start, elem)];
        let results =
            executor.repeat(*at, (count, false), inits, |executor, counter, carried| {
                let (mut point, start) = (point.to_vec(), executor.element(&carried[0], &[])?);
                point[*at] = counter;
                let lane = self.looped(executor, start, inner, &point)?;
                Ok(vec![executor.scalar(lane, elem)])
            })?;
        executor.element(&results[0], &[])
    }

    fn step(
        &self,
        executor: &mut Executor,
        so_far: Option<Lane>,
        point: &[Term],
    ) -> Result<Lane, Stop> {
        let is_active = is_set(executor, self.mask.as_ref(), point)?;
        let mut lanes = Vec::new();
        for (operand, loops) in &self.operands {
            let index: Vec<_> = loops.iter().map(|at| point[*at]).collect();
            lanes.push(executor.element(operand, &index)?);
        }
        if let Some(exactness) = self.exactness() {
            lanes.iter().for_each(|lane| exactness.doubt_beyond(executor, *lane, is_active.bits));
        }
        let mut lane =
            self.product.as_ref().map_or(Ok(lanes[0]), |it| it.apply(executor, &lanes))?;
        if self.mask.is_none() {
            return so_far
                .map_or(Ok(lane), |so_far| self.combiner.apply(executor, &[so_far, lane]));
        }
        let neutral = self.combiner.neutral(executor)?;
        if !self.combiner.has_flags() {
            lane = select(executor, is_active, lane, neutral);
            return so_far
                .map_or(Ok(lane), |so_far| self.combiner.apply(executor, &[so_far, lane]));
        }
        // A flag may rule out the neutral element, so this starts from the first lane that is not masked off.
        let so_far = so_far.unwrap_or(neutral);
        let combined = self.combiner.apply(executor, &[so_far, lane])?;
        let is_first = executor.terms().eq(so_far.bits, neutral.bits);
        let is_first = executor.terms().and_not(is_first, so_far.poison);
        let combined = executor.choose(is_first, lane, combined);
        Ok(select(executor, is_active, combined, so_far))
    }
}

/// An op that has no `kind` names its op as `combiner`.
fn combiner<'a>(
    executor: &Executor<'a, '_>,
    op: &Reading,
    elem: Scalar,
) -> Result<Combiner<'a>, Stop> {
    let kind = if op.attribute("kind").is_some() { op.case("kind")? } else { "combiner" };
    Combiner::named(executor, op, kind, elem)
}

pub(super) fn reduction<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let source = executor.value(op.value("vector")?)?;
    let acc = op.optional("acc").map(|acc| executor.value(acc)).transpose()?;
    let (ty, flags) = (Type::scalar(source.ty.elem()), op.cases("fastmath").unwrap_or_default());
    let combiner = combiner(executor, op, ty.elem())?.with_flags(&flags);
    let is_ordered = op.def.name == "ordered_reduction" && !combiner.has_flags();
    Nest { acc, is_ordered, ..Nest::over(combiner, source, mask)? }.result(executor, ty)
}

/// What an op that `is reduce` in its definition gives.
pub(crate) fn defined_reduction<'a>(
    executor: &mut Executor<'a, '_>,
    step: &'a OpDef,
    modes: Modes,
    source: Symbolic,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let elem = source.ty.elem();
    Nest::over(Combiner::new(executor, step, modes, elem)?, source, mask)?
        .result(executor, Type::scalar(elem))
}

pub(super) fn multi_reduction<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let (source, acc) = (executor.value(op.value("source")?)?, executor.value(op.value("acc")?)?);
    let (ty, reduced) = (acc.ty, op.integers("reduction_dims")?);
    let nest = Nest::over(combiner(executor, op, ty.elem())?, source, mask)?;
    if reduced.is_empty() {
        let always = executor.terms().bool(true);
        executor.doubt_if(
            always,
            "it does not say whether its accumulator counts where it reduces nothing",
        );
    }
    let kept = (0..nest.dims.len()).filter(|at| !reduced.contains(&(*at as i64))).collect();
    Nest { kept, acc: Some(acc), ..nest }.result(executor, ty)
}

pub(super) fn contract<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let (acc, maps) = (executor.value(op.value("acc")?)?, op.maps("indexing_maps")?);
    let ([_, _, output], ty) = (&maps[..], acc.ty) else { return Err(misshapen()) };
    let (mut operands, mut dims) = (Vec::new(), vec![Dim::Fixed(1); output.dims]);
    for (name, map) in ["lhs", "rhs"].into_iter().zip(&maps) {
        let (mut operand, loops) = (executor.value(op.value(name)?)?, projection(map)?);
        for (at, dim) in loops.iter().zip(dims_of(operand.ty)?) {
            *dims.get_mut(*at).ok_or_else(misshapen)? = dim;
        }
        if operand.ty.elem() != ty.elem() {
            let wide = operand.ty.with_elem(ty.elem());
            let promotion =
                op.op_for(&executor.validator.registry, "promotion", &[operand.ty, wide])?;
            operand = executor.compute(promotion, 0, &[operand], wide)?;
        }
        operands.push((operand, loops));
    }
    let (kept, iterators) = (projection(output)?, op.cases("iterator_types")?);
    let expected =
        (0..dims.len()).map(|at| if kept.contains(&at) { "parallel" } else { "reduction" });
    if !expected.eq(iterators) {
        return Err(Stop::unsupported("its iterator types are not those that its maps imply"));
    }
    let product = Some(Combiner::named(executor, op, "product", ty.elem())?);
    let (combiner, mask) = (combiner(executor, op, ty.elem())?, mask.cloned());
    Nest { combiner, product, operands, dims, kept, acc: Some(acc), mask, is_ordered: false }
        .result(executor, ty)
}

pub(super) fn outer_product<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
    mask: Option<&Symbolic>,
) -> Result<Vec<Symbolic>, Stop> {
    let (lhs, rhs) = (executor.value(op.value("lhs")?)?, executor.value(op.value("rhs")?)?);
    let acc = op.optional("acc").map(|acc| executor.value(acc)).transpose()?;
    let (rows, columns, elem) = (dims_of(lhs.ty)?, dims_of(rhs.ty)?, lhs.ty.elem());
    let ty = lhs.ty.with_shape(&Shape::Vector([&rows[..], &columns].concat()));
    let others = acc.iter().chain(mask).all(|it| it.ty.shape() == ty.shape());
    if rows.len() != 1 || !others || rhs.ty.elem() != elem {
        return Err(misshapen());
    } else if mask.is_some() && acc.is_none() {
        return Err(Stop::unsupported("it has no accumulator to take the masked lanes from"));
    }
    let (product, combiner) =
        (Combiner::named(executor, op, "product", elem)?, combiner(executor, op, elem)?);
    let fused = op.op_for(
        &executor.validator.registry,
        &format!("fused_{}", op.case("kind")?),
        &[Type::scalar(elem); 4],
    );
    let fused = fused.ok().map(|def| Combiner::new(executor, def, 0, elem)).transpose()?;
    let (extents, mask) = (extents_of(executor, ty)?, mask.cloned());
    let result = executor.tabulate(ty, &extents, move |executor, index| {
        let (a, b) = (executor.element(&lhs, &index[..1])?, executor.element(&rhs, &index[1..])?);
        let Some(acc) = &acc else { return product.apply(executor, &[a, b]) };
        let acc = executor.element(acc, index)?;
        let lane = match &fused {
            Some(fused) => fused.apply(executor, &[a, b, acc])?,
            None => {
                let product = product.apply(executor, &[a, b])?;
                combiner.apply(executor, &[product, acc])?
            }
        };
        let is_active = is_set(executor, mask.as_ref(), index)?;
        Ok(select(executor, is_active, lane, acc))
    })?;
    Ok(vec![result])
}

/// An exclusive scan starts from the initial value, and an inclusive one from the first lane.
pub(super) fn scan<'a>(
    executor: &mut Executor<'a, '_>,
    op: &Reading,
) -> Result<Vec<Symbolic>, Stop> {
    let source = executor.value(op.value("source")?)?;
    let initial = executor.value(op.value("initial_value")?)?;
    let (axis, mut dims) = (op.integer("reduction_dim")? as usize, dims_of(source.ty)?);
    let length = (axis < dims.len()).then(|| dims.remove(axis));
    let length = length.filter(|_| dims_of(initial.ty).ok() == Some(dims)).ok_or_else(misshapen)?;
    let length = length.fixed().filter(|it| (1..=MAX_STEPS).contains(it));
    let length = length.ok_or_else(|| Stop::unsupported("it scans too many lanes"))?;
    let (ty, is_inclusive) = (source.ty, op.flag("inclusive"));
    let combiner = combiner(executor, op, ty.elem())?;
    let (extents, last_ty) = (extents_of(executor, ty)?, initial.ty);
    let dest = executor.tabulate(ty, &extents, move |executor, index| {
        let (mut point, always) = (index.to_vec(), executor.terms().bool(true));
        let start = executor.element(&initial, &[&index[..axis], &index[axis + 1..]].concat())?;
        let exactness = combiner.exactness(length + 1, 1);
        exactness.into_iter().for_each(|it| it.doubt_beyond(executor, start, always));
        if is_inclusive {
            let neutral = combiner.neutral(executor)?;
            let matters =
                executor.terms().build([start.bits, neutral.bits], |[a, b]| match exactness {
                    Some(_) => !(a.equals(b) | (a | b).equals(b.sign_mask())),
                    None => !a.equals(b),
                });
            executor.doubt_if(
                matters,
                "it does not say what an inclusive scan does with its initial value",
            );
        }
        let mut so_far = start;
        for step in u64::from(!is_inclusive)..length {
            let place = executor.number(step as i64);
            let is_reached = executor.terms().build([place, index[axis]], |[it, end]| it.ule(end));
            if executor.terms().as_bool(is_reached) == Some(false) {
                break;
            }
            point[axis] = executor.number(step as i64 - i64::from(!is_inclusive));
            let mut lane = executor.element(&source, &point)?;
            exactness.into_iter().for_each(|it| it.doubt_beyond(executor, lane, is_reached));
            if step > 0 {
                lane = combiner.apply(executor, &[so_far, lane])?;
            }
            so_far = executor.choose(is_reached, lane, so_far);
        }
        Ok(so_far)
    })?;
    let (extents, end, scanned) =
        (extents_of(executor, last_ty)?, executor.number(length as i64 - 1), dest.clone());
    let last = executor.tabulate(last_ty, &extents, move |executor, index| {
        executor.element(&scanned, &[&index[..axis], &[end], &index[axis..]].concat())
    })?;
    Ok(vec![dest, last])
}
