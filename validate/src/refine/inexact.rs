//! Differences that rest on what no specification fixes: the last bits of a transcendental.
//!
//! The evaluator uses one maths library, and another may round otherwise. So a difference counts only if
//! no library value takes part in it, or if it is too large for rounding to explain.

use super::check::Check;
use super::fault::Attempt;
use super::solver::Solution;
use plumb_ir::{
    Arena, Bits, FloatKind, FloatPrim, LibmFn, Prim, Rounding, Scalar, Term, Terms, Values, Word,
};
use plumb_semantics::split_parts;
use plumb_verify::Effort;
use plumb_verify::report::Difference;

/// A difference must outlast this relative change, up and down, in every library value.
const LIBRARY_ERROR: f64 = 1.0 / 4096.0;

/// And this change in every estimate, relative to one more than its size, since a formula for it may cancel.
const ESTIMATE_ERROR: f64 = 1.0 / 1024.0;

pub(super) const UNINTERPRETED: &str = "the sides differ only in ways that rest on the values of transcendental \
    functions, and real evaluation finds no difference beyond rounding";

fn library_values(terms: &Terms, root: Term) -> Vec<Term> {
    let mut parts = terms.reachable(&[root]);
    parts.retain(|term| !terms.are_exact(&[*term]));
    parts
}

/// The condition under which the value of `root` is computed from a library function that `counts`.
fn rests_on(root: Bits, counts: impl Fn(LibmFn) -> bool) -> Bits {
    let arena = root.arena;
    arena.rebuild(&[root], |term, rests| match term.prim() {
        Some(Prim::Float(FloatPrim::Libm(function), _)) if counts(function) => arena.bool(true),
        // The second operand only tells one estimate from another.
        Some(Prim::Float(FloatPrim::Libm(LibmFn::Estimate), _)) => rests[0],
        Some(Prim::Ite) => rests[0] | term.arg(0).select(rests[1], rests[2]),
        Some(prim @ (Prim::And | Prim::Or)) if term.width() == 1 => {
            // An exact operand may decide the result alone.
            let undecisive = |at: usize| rests[at] | term.arg(at).is(prim == Prim::And);
            (rests[0] | rests[1]) & undecisive(0) & undecisive(1)
        }
        _ => arena.any(rests.iter().copied()),
    })[0]
}

fn number(arena: &Arena, kind: FloatKind, value: f64) -> Bits<'_> {
    arena.constant(kind.bits(), kind.round_f64(value, Rounding::NearestEven))
}

fn rounded<'a>(prim: FloatPrim, kind: FloatKind, a: Bits<'a>, b: Bits<'a>) -> Bits<'a> {
    a.arena.apply(Prim::Float(prim, kind), &[a, b, a.nearest_even()])
}

/// `goal`, with the greatest error of this `sign` in every library value.
fn perturbed(goal: Bits, sign: f64) -> Bits {
    let arena = goal.arena;
    arena.rebuild(&[goal], |term, args| match term.prim() {
        Some(Prim::Float(FloatPrim::Libm(LibmFn::Estimate), kind)) => {
            let size = args[0] & !args[0].sign_mask();
            let scale = rounded(FloatPrim::Add, kind, size, number(arena, kind, 1.0));
            let error = number(arena, kind, sign * ESTIMATE_ERROR);
            let error = rounded(FloatPrim::Mul, kind, scale, error);
            rounded(FloatPrim::Add, kind, term.with_args(args), error)
        }
        Some(prim @ Prim::Float(_, kind)) if !prim.is_exact() => {
            let factor = number(arena, kind, 1.0 + sign * LIBRARY_ERROR);
            rounded(FloatPrim::Mul, kind, term.with_args(args), factor)
        }
        _ => term.with_args(args),
    })[0]
}

/// That only one of two floats is NaN, or that they differ within the first third of their digits.
/// Numbers below one are held to the error of one, since a formula may cancel there.
fn far_apart<'a>(kind: FloatKind, values: [Bits<'a>; 2]) -> Bits<'a> {
    const WIDE: FloatKind = FloatKind::F64;
    let arena = values[0].arena;
    let less = |a: Bits<'a>, b| a.with(Prim::Float(FloatPrim::Lt, WIDE), b);
    let magnitude = |value: Bits<'a>| value & !value.sign_mask();
    let largest = kind.to_f64(kind.largest());
    let [low, high] = [-largest, largest].map(|bound| number(arena, WIDE, bound));
    let [old, new] = values.map(|value| {
        let value = value.convert(kind, WIDE);
        less(high, value).select(high, less(value, low).select(low, value))
    });
    let distance = magnitude(rounded(FloatPrim::Sub, WIDE, old, new));
    let tolerance = number(arena, WIDE, 0.5f64.powi(kind.precision() as i32 / 3));
    let exceeds = [old, new, number(arena, WIDE, 1.0)]
        .map(|scale| less(rounded(FloatPrim::Mul, WIDE, magnitude(scale), tolerance), distance));
    arena.all(exceeds) | (values[0].is_nan(kind) ^ values[1].is_nan(kind))
}

/// Varies `start` until `goal` holds, with plain numbers for the variables that could be one or two floats.
/// An estimate says nothing of most values, and the prover's own search knows no pairs.
fn with_plain_floats(terms: &Terms, goal: Term, start: &Values) -> Option<Values> {
    const SIZES: [f64; 6] = [0.25, 0.5, 1.0, 1.5, 2.0, 3.0];
    const TRIES: usize = 256;
    let parts = terms.reachable(&[goal]);
    let kinds = Vec::from_iter(parts.iter().filter_map(|term| match terms.prim(*term)? {
        Prim::Float(FloatPrim::Libm(LibmFn::Estimate), kind) => Some(kind),
        _ => None,
    }));
    let variables = Vec::from_iter(parts.into_iter().filter(|term| terms.is_var(*term)));
    let mut rng = fastrand::Rng::with_seed(0);
    for kind in kinds.iter().cycle().take(TRIES) {
        let mut values = start.clone();
        for &variable in &variables {
            let [low, high] = [(); 2].map(|()| {
                let size = SIZES[rng.usize(..SIZES.len())];
                kind.round_f64(if rng.bool() { size } else { -size }, Rounding::NearestEven)
            });
            let word = match terms.width(variable) {
                1 => continue,
                width if width == 2 * kind.bits() && rng.u8(..4) > 0 => low | high << kind.bits(),
                width if width == kind.bits() && rng.u8(..4) > 0 => low,
                _ => Word::from(rng.u8(..4)),
            };
            values.insert(variable, word);
        }
        if terms.holds(goal, &values) {
            return Some(values);
        }
    }
    None
}

/// The floats that two lanes of type `elem` are stored in, part by part.
fn floats_in(terms: &mut Terms, elem: Scalar, lanes: [Term; 2]) -> Vec<(FloatKind, [Term; 2])> {
    let Some(parts) = elem.parts() else {
        return Vec::from_iter(elem.storage().float().map(|kind| (kind, lanes)));
    };
    let widths: Vec<_> = parts.iter().map(|part| part.bits(0)).collect();
    let [old, new] = lanes.map(|lane| split_parts(terms, lane, &widths));
    let float = |(at, part): (usize, &Scalar)| Some((part.float()?, [old[at], new[at]]));
    parts.iter().enumerate().filter_map(float).collect()
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    /// Solves `goal`, which implies `fault`, with values that show a difference in any library.
    pub(super) fn solve_for_real(
        &mut self,
        first: &Attempt,
        fault: usize,
        goal: Term,
        effort: Effort,
    ) -> Solution {
        let (terms, fault) = (&mut self.workspace.terms, first.faults[fault]);
        let Some(values) = self.solver.solve(terms, goal, effort)? else { return Ok(None) };
        if library_values(terms, goal).is_empty() {
            return Ok(Some(values));
        }
        let exact = terms.build([goal], |[goal]| !rests_on(goal, |it| !it.is_exact()));
        let mut robust = terms.build([goal], |[goal]| {
            let is_specified = !rests_on(goal, |it| it == LibmFn::Unspecified);
            is_specified & perturbed(goal, -1.0) & perturbed(goal, 1.0)
        });
        // Where both sides call the same functions on the same values, no identity is in play.
        if fault.difference == Difference::Value
            && let [old, new] = [&first.run, &self.after].map(|run| fault.lane(run).bits)
            && library_values(terms, old) != library_values(terms, new)
        {
            let elem = fault.elem(&self.after, self.workspace.layout);
            let floats = floats_in(terms, elem, [old, new]).into_iter();
            let floats = floats.filter(|(kind, _)| kind.is_modelled());
            let far =
                Vec::from_iter(floats.map(|(kind, it)| terms.build(it, |it| far_apart(kind, it))));
            let is_far = if far.is_empty() { terms.bool(true) } else { terms.any_of(far) };
            robust = terms.and(robust, is_far);
        }
        let counts = terms.or(exact, robust);
        if terms.holds(counts, &values) {
            return Ok(Some(values));
        }
        let narrowed = terms.and(goal, counts);
        if let Some(values) = with_plain_floats(terms, narrowed, &values) {
            return Ok(Some(values));
        }
        // More budget finds no better value of an uninterpreted function.
        let effort = if effort == Effort::Full { Effort::Quick } else { effort };
        for (condition, effort) in [(counts, Effort::Search), (exact, effort)] {
            let narrowed = terms.and(goal, condition);
            if let Ok(Some(values)) = self.solver.solve(terms, narrowed, effort) {
                return Ok(Some(values));
            }
        }
        Err(UNINTERPRETED.into())
    }
}
