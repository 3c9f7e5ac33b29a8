//! The roles that give the elements of a tensor, in row-major order, another shape.

use super::{Tensor, check, constant, mixed, require_same};
use crate::execute::{self, Executor, Stop, Symbolic};
use crate::reading::Reading;
use plumb_ir::{Prim, Term, Type};

/// Axes of the source, and axes of the result that hold as many elements. An axis in no group has one.
type Group = [Vec<usize>; 2];

pub(in crate::roles) fn product(executor: &mut Executor, extents: &[Term]) -> Term {
    let one = executor.number(1);
    let product = extents.iter().fold(one, |all, it| execute::product(executor.terms(), all, *it));
    executor.normal(product)
}

/// The product of extents that operands give. It is undefined behaviour if that overflows.
fn checked_product(executor: &mut Executor, extents: &[Term]) -> Term {
    for at in 1..extents.len() {
        let so_far = product(executor, &extents[..at]);
        let operands = [so_far, extents[at]];
        if operands.iter().all(|it| constant(executor, *it) != Some(1)) {
            let fits = executor.terms().build(operands, |[a, b]| !a.with(Prim::UMulOverflows, b));
            executor.require(fits);
        }
    }
    product(executor, extents)
}

fn picked(terms: &[Term], axes: &[usize]) -> Vec<Term> {
    axes.iter().map(|axis| terms[*axis]).collect()
}

fn linearized(executor: &mut Executor, index: &[Term], extents: &[Term]) -> Term {
    let Some((&last, outer)) = index.split_last() else { return executor.number(0) };
    let (rows, extent) = (linearized(executor, outer, extents), extents[outer.len()]);
    let terms = executor.terms();
    // A quotient and its remainder give back the dividend, which the prover is slow to see.
    if [terms.prim(rows), terms.prim(last)] == [Some(Prim::UDiv), Some(Prim::URem)]
        && terms.args(rows) == terms.args(last)
        && terms.args(last)[1] == extent
    {
        return terms.args(last)[0];
    }
    let linear = terms.build([rows, extent, last], |[rows, extent, last]| rows * extent + last);
    executor.normal(linear)
}

fn delinearized(executor: &mut Executor, mut linear: Term, extents: &[Term]) -> Vec<Term> {
    let mut index = vec![linear; extents.len()];
    for axis in (1..extents.len()).rev() {
        index[axis] = executor.terms().apply(Prim::URem, &[linear, extents[axis]]);
        linear = executor.terms().apply(Prim::UDiv, &[linear, extents[axis]]);
        index[axis - 1] = linear;
    }
    index
}

fn regrouped(
    executor: &mut Executor,
    source: Tensor,
    (ty, extents): (Type, &[Term]),
    mut groups: Vec<Group>,
) -> Result<Symbolic, Stop> {
    let shapes = [source.extents.clone(), extents.to_vec()];
    for (axes, shape) in groups.iter_mut().flat_map(|group| group.iter_mut().zip(&shapes)) {
        axes.retain(|axis| constant(executor, shape[*axis]) != Some(1));
    }
    source.moved(executor, (ty, extents), move |executor, index| {
        let mut own = vec![executor.number(0); shapes[0].len()];
        for [from, to] in &groups {
            let linear = linearized(executor, &picked(index, to), &picked(&shapes[1], to));
            let parts = delinearized(executor, linear, &picked(&shapes[0], from));
            from.iter().zip(parts).for_each(|(axis, at)| own[*axis] = at);
        }
        Ok(own)
    })
}

/// The op's groups, which must list the `rank` axes in order, unless there is none.
fn reassociation(reading: &Reading, rank: usize) -> Result<Vec<Vec<usize>>, Stop> {
    let groups = reading.groups("reassociation")?;
    check(groups.is_empty() || groups.concat().into_iter().eq(0..rank as i64))?;
    Ok(groups.iter().map(|group| group.iter().map(|axis| *axis as usize).collect()).collect())
}

/// With no group, one side has rank zero, and the other must have one element too.
fn require_single(executor: &mut Executor, extents: &[Term]) -> Result<(), Stop> {
    let ones = vec![executor.number(1); extents.len()];
    require_same(executor, extents, &ones)
}

pub(super) fn expand(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let source = Tensor::operand(executor, reading, "src")?;
    let extents = mixed(executor, reading, "output_shape")?;
    let groups = reassociation(reading, extents.len())?;
    let counts = groups.iter().map(|group| checked_product(executor, &picked(&extents, group)));
    let counts: Vec<_> = counts.collect();
    require_same(executor, &counts, &source.extents)?;
    if groups.is_empty() {
        require_single(executor, &extents)?;
    }
    let groups = groups.into_iter().enumerate().map(|(axis, group)| [vec![axis], group]);
    regrouped(executor, source, (reading.result()?, &extents), groups.collect())
}

pub(super) fn collapse(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let source = Tensor::operand(executor, reading, "src")?;
    let groups = reassociation(reading, source.rank())?;
    let extents = groups.iter().map(|group| product(executor, &picked(&source.extents, group)));
    let extents: Vec<_> = extents.collect();
    if groups.is_empty() {
        require_single(executor, &source.extents)?;
    }
    let groups = groups.into_iter().enumerate().map(|(axis, group)| [group, vec![axis]]);
    regrouped(executor, source, (reading.result()?, &extents), groups.collect())
}

/// The smallest groups that the terms of two shapes of equal size show.
fn groups_of(executor: &mut Executor, shapes: [&[Term]; 2]) -> Vec<Group> {
    let (mut groups, mut starts) = (Vec::new(), [0, 0]);
    let ends = shapes.map(<[Term]>::len);
    while starts != ends {
        let mut cuts = (starts[0] + 1..=ends[0])
            .flat_map(|one| (starts[1] + 1..=ends[1]).map(move |other| [one, other]));
        let is_cut = |cut: &[usize; 2]| {
            let [one, other] = [0, 1].map(|it| product(executor, &shapes[it][starts[it]..cut[it]]));
            let [left, right] = [0, 1].map(|it| product(executor, &shapes[it][cut[it]..]));
            one == other || left == right
        };
        let cut = cuts.find(is_cut).unwrap_or(ends);
        groups.push([0, 1].map(|it| (starts[it]..cut[it]).collect()));
        starts = cut;
    }
    groups
}

/// `source` with these `extents`. It is undefined behaviour unless they make as many elements.
pub(in crate::roles) fn reshaped(
    executor: &mut Executor,
    source: Tensor,
    (ty, extents): (Type, &[Term]),
) -> Result<Symbolic, Stop> {
    let counts = [product(executor, &source.extents), checked_product(executor, extents)];
    require_same(executor, &counts[..1], &counts[1..])?;
    let groups = groups_of(executor, [&source.extents, extents]);
    regrouped(executor, source, (ty, extents), groups)
}

pub(super) fn reshape(executor: &mut Executor, reading: &Reading) -> Result<Symbolic, Stop> {
    let source = Tensor::operand(executor, reading, "source")?;
    let extents = Tensor::operand(executor, reading, "shape")?.list(executor)?;
    reshaped(executor, source, (reading.result()?, &extents))
}
