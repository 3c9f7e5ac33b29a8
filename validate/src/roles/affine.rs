//! Affine expressions, and the ops that compute indices with them.
//!
//! MLIR simplifies them as if on unbounded integers, and lowers them to ops that wrap. So the original is
//! assumed not to overflow, and the new side is right if it wraps to the same value.

use crate::execute::{Executor, Side, Stop, Symbolic};
use crate::reading::{Mixed, Reading};
use plumb_ir::{Bits, Prim, Scalar, Term, Value};
use plumb_mlir::{AffineExpr, AffineMap, AffineOp};
use plumb_semantics::Lane;

const OVERFLOW: &str = "its affine arithmetic may overflow, which MLIR assumes that it does not";

/// The steps of one affine computation.
struct Arithmetic<'e, 'a, 'r> {
    executor: &'e mut Executor<'a, 'r>,
    overflows: Term,
    has_poison: Term,
}

impl<'e, 'a, 'r> Arithmetic<'e, 'a, 'r> {
    fn new(executor: &'e mut Executor<'a, 'r>) -> Self {
        let never = executor.terms().bool(false);
        Arithmetic { executor, overflows: never, has_poison: never }
    }

    fn operand(&mut self, lane: Lane) -> Result<Term, Stop> {
        let lane = self.executor.used(lane, false)?;
        self.has_poison = self.executor.terms().or(self.has_poison, lane.poison);
        Ok(lane.bits)
    }

    fn expression(&mut self, expr: &AffineExpr, lanes: [&[Lane]; 2]) -> Result<Term, Stop> {
        let mut operand = |lane: Option<&Lane>| {
            self.operand(*lane.ok_or_else(|| Stop::invalid("its map has too few operands"))?)
        };
        match expr {
            AffineExpr::Constant(number) => Ok(self.executor.number(*number)),
            AffineExpr::Dim(at) => operand(lanes[0].get(*at)),
            AffineExpr::Symbol(at) => operand(lanes[1].get(*at)),
            AffineExpr::Binary(op, left, right) => {
                let left = self.expression(left, lanes)?;
                let mut inner = Arithmetic::new(self.executor);
                let right = inner.expression(right, lanes)?;
                let Arithmetic { overflows, has_poison, .. } = inner;
                if !matches!(op, AffineOp::Add | AffineOp::Mul) {
                    require_positive(self.executor, Lane { bits: right, poison: has_poison });
                }
                self.overflows = self.executor.terms().or(self.overflows, overflows);
                self.has_poison = self.executor.terms().or(self.has_poison, has_poison);
                Ok(self.step(*op, left, right))
            }
        }
    }

    fn step(&mut self, op: AffineOp, left: Term, right: Term) -> Term {
        let terms = self.executor.terms();
        self.overflows = terms.build([self.overflows, left, right], |[before, a, b]| match op {
            AffineOp::Add => before | (((a + b) ^ a) & ((a + b) ^ b)).is_negative(),
            AffineOp::Mul => before | a.with(Prim::SMulOverflows, b),
            // It is lowered by way of the negated dividend.
            AffineOp::CeilDiv => before | a.equals(a.sign_mask()),
            AffineOp::FloorDiv | AffineOp::Mod => before,
        });
        let result = terms.build([left, right], |[a, b]| match op {
            AffineOp::Add => a + b,
            AffineOp::Mul => a * b,
            AffineOp::FloorDiv => floor_quotient(a, b),
            AffineOp::CeilDiv => ceiling_quotient(a, b),
            AffineOp::Mod => modulus(a, b),
        });
        self.executor.normal(result)
    }

    /// The condition that its results are poison.
    fn finish(self) -> Term {
        let Arithmetic { executor, overflows, has_poison } = self;
        let is_unclear = executor.terms().and_not(overflows, has_poison);
        executor.doubt_if(is_unclear, OVERFLOW);
        match executor.side {
            Side::Before => executor.terms().or(has_poison, overflows),
            Side::After => has_poison,
        }
    }
}

fn logarithm(divisor: Bits) -> Option<u32> {
    divisor.as_const().filter(|it| it.is_power_of_two()).map(|it| it.trailing_zeros())
}

/// This and the next two are for a positive divisor.
fn floor_quotient<'t>(a: Bits<'t>, b: Bits<'t>) -> Bits<'t> {
    if let Some(places) = logarithm(b) {
        return a.with(Prim::AShr, a.like(places));
    }
    let flip = |it: Bits<'t>| a.is_negative().select(it.ones() - it, it);
    flip(flip(a).with(Prim::SDiv, b))
}

fn ceiling_quotient<'t>(a: Bits<'t>, b: Bits<'t>) -> Bits<'t> {
    if logarithm(b).is_some() {
        return floor_quotient(a, b) + (!modulus(a, b).is_zero()).resize(a.width());
    }
    let (is_positive, one) = (a.like(0u8).slt(a), a.like(1u8));
    let quotient = is_positive.select(a - one, -a).with(Prim::SDiv, b);
    is_positive.select(quotient + one, -quotient)
}

fn modulus<'t>(a: Bits<'t>, b: Bits<'t>) -> Bits<'t> {
    if logarithm(b).is_some() {
        return a & (b - b.like(1u8));
    }
    let remainder = a.with(Prim::SRem, b);
    remainder.is_negative().select(remainder + b, remainder)
}

fn require_positive(executor: &mut Executor, lane: Lane) {
    let holds = executor
        .terms()
        .build([lane.bits, lane.poison], |[it, poison]| it.like(0u8).slt(it) & !poison);
    executor.require(holds);
}

pub(crate) fn evaluate(
    executor: &mut Executor,
    expr: &AffineExpr,
    dims: &[Lane],
    symbols: &[Lane],
) -> Result<Lane, Stop> {
    let mut arithmetic = Arithmetic::new(executor);
    let bits = arithmetic.expression(expr, [dims, symbols])?;
    Ok(Lane { bits, poison: arithmetic.finish() })
}

/// Each result of `map`, whose dimensions and then symbols are `operands`.
pub(super) fn results(
    executor: &mut Executor,
    map: &AffineMap,
    operands: &[Value],
) -> Result<Vec<Lane>, Stop> {
    if operands.len() != map.dims + map.symbols {
        return Err(Stop::invalid("its operands are not those of its map"));
    }
    let lanes = operands.iter().map(|it| executor.integer(*it, Scalar::Index));
    let lanes = lanes.collect::<Result<Vec<_>, _>>()?;
    let (dims, symbols) = lanes.split_at(map.dims);
    map.results.iter().map(|expr| evaluate(executor, expr, dims, symbols)).collect()
}

pub(super) fn apply(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    match results(executor, &op.map("map")?, op.values("map_operands"))?[..] {
        [lane] => Ok(vec![executor.scalar(lane, Scalar::Index)]),
        _ => Err(Stop::invalid("its map must have one result")),
    }
}

/// The least result of a map, or the greatest.
pub(super) fn extreme(
    executor: &mut Executor,
    op: &Reading,
    is_least: bool,
) -> Result<Vec<Symbolic>, Stop> {
    let mut lanes = results(executor, &op.map("map")?, op.values("operands"))?;
    lanes.sort_by_key(|lane| lane.bits);
    let terms = executor.terms();
    let lane = lanes.into_iter().reduce(|one, other| Lane {
        bits: terms.build([one.bits, other.bits], |[a, b]| match is_least {
            true => a.slt(b).select(a, b),
            false => a.slt(b).select(b, a),
        }),
        poison: terms.or(one.poison, other.poison),
    });
    let lane = lane.ok_or_else(|| Stop::invalid("its map has no result"))?;
    Ok(vec![executor.scalar(lane, Scalar::Index)])
}

/// The outer bound of `count` indices, if there is one, and the rest of their basis.
fn basis(
    executor: &mut Executor,
    op: &Reading,
    count: usize,
) -> Result<(Option<Lane>, Vec<Lane>), Stop> {
    let lane = |element: Mixed| match element {
        Mixed::Dynamic(value) => executor.integer(value, Scalar::Index),
        Mixed::Static(number) => {
            let bits = executor.number(number);
            Ok(Lane::defined(executor.terms(), bits))
        }
    };
    let mut basis = op.mixed("basis")?.into_iter().map(lane).collect::<Result<Vec<_>, _>>()?;
    match count.checked_sub(basis.len()) {
        Some(0) if count > 0 => Ok((Some(basis.remove(0)), basis)),
        Some(1) => Ok((None, basis)),
        _ => Err(Stop::invalid("its basis does not fit its number of indices")),
    }
}

pub(super) fn delinearize(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (bound, basis) = basis(executor, op, op.results.len())?;
    bound.iter().chain(&basis).for_each(|size| require_positive(executor, *size));
    let linear = executor.integer(op.value("linear_index")?, Scalar::Index)?;
    let mut arithmetic = Arithmetic::new(executor);
    let linear = arithmetic.operand(linear)?;
    let (mut stride, mut indices) = (arithmetic.executor.number(1), Vec::new());
    for size in basis.iter().rev() {
        let outer = arithmetic.step(AffineOp::Mul, stride, size.bits);
        let rest = arithmetic.step(AffineOp::Mod, linear, outer);
        indices.push(arithmetic.step(AffineOp::FloorDiv, rest, stride));
        stride = outer;
    }
    let first = arithmetic.step(AffineOp::FloorDiv, linear, stride);
    // A product that wraps may be zero, and the lowering divides by it.
    let fits = arithmetic.executor.terms().not(arithmetic.overflows);
    arithmetic.executor.require(fits);
    let poison = arithmetic.finish();

    let mut first = Lane { bits: first, poison };
    if let Some(bound) = bound {
        let is_outside =
            executor.terms().build([first.bits, bound.bits], |[it, bound]| !it.ult(bound));
        executor.doubt_if(is_outside, "its first result is outside its outer bound");
        let is_above =
            executor.terms().build([first.bits, bound.bits], |[it, bound]| !it.slt(bound));
        first.poison = executor.terms().or(poison, is_above);
    }
    let lanes = indices.into_iter().map(|bits| Lane { bits, poison }).chain([first]).rev();
    Ok(lanes.map(|lane| executor.scalar(lane, Scalar::Index)).collect())
}

pub(super) fn linearize(executor: &mut Executor, op: &Reading) -> Result<Vec<Symbolic>, Stop> {
    let (bound, basis) = basis(executor, op, op.values("multi_index").len())?;
    let mut arithmetic = Arithmetic::new(executor);
    let (mut indices, mut strides) = (Vec::new(), vec![arithmetic.executor.number(1)]);
    for value in op.values("multi_index") {
        let lane = arithmetic.executor.integer(*value, Scalar::Index)?;
        indices.push(arithmetic.operand(lane)?);
    }
    for size in basis.iter().rev() {
        let size = arithmetic.operand(*size)?;
        strides.insert(0, arithmetic.step(AffineOp::Mul, strides[0], size));
    }
    let mut bits = arithmetic.executor.number(0);
    for (index, stride) in indices.iter().zip(strides) {
        let part = arithmetic.step(AffineOp::Mul, *index, stride);
        bits = arithmetic.step(AffineOp::Add, bits, part);
    }
    let mut poison = arithmetic.finish();

    let terms = executor.terms();
    let bound = bound.map(|bound| {
        let parts = [indices[0], bound.bits, bound.poison];
        terms.build(parts, |[it, bound, poison]| poison | bound.is_negative() | !it.slt(bound))
    });
    if op.flag("disjoint") {
        for (index, size) in indices[1..].iter().zip(&basis) {
            poison = terms.build([poison, *index, size.bits], |[poison, it, size]| {
                poison | size.is_negative() | !it.ult(size)
            });
        }
        poison = terms.any_of(bound.into_iter().chain([poison]));
    } else if let Some(is_above) = bound {
        executor.doubt_if(is_above, "its first index is outside its outer bound");
    }
    Ok(vec![executor.scalar(Lane { bits, poison }, Scalar::Index)])
}
