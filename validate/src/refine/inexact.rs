//! Differences that rest on what no specification fixes: the last bits of a transcendental.
//!
//! The evaluator uses one maths library, and another may round otherwise. So a difference counts only if
//! no library value takes part in it, or if it is too large for rounding to explain.

use super::{Attempt, Check, Solution};
use crate::graph::{self, rounded};
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Scalar, Term, Terms, low_mask};
use plumb_verify::Effort;
use plumb_verify::report::Difference;
use rustc_hash::FxHashMap;

/// A difference must outlast this relative change, up and down, in every library value.
const LIBRARY_ERROR: f64 = 1.0 / 4096.0;

pub(super) const UNINTERPRETED: &str = "the sides differ only in ways that rest on the values of transcendental \
    functions, and real evaluation finds no difference beyond rounding";

fn inexact_format(terms: &Terms, term: Term) -> Option<FloatKind> {
    match graph::prim_of(terms, term)? {
        prim @ Prim::Float(_, kind) if !prim.is_exact() => Some(kind),
        _ => None,
    }
}

fn library_values(terms: &Terms, root: Term) -> Vec<Term> {
    let mut parts = terms.reachable(&[root]);
    parts.retain(|term| inexact_format(terms, *term).is_some());
    parts
}

/// The condition under which the value of `root` is computed from a library value.
fn rests_on_library(terms: &mut Terms, root: Term) -> Term {
    let mut rests = FxHashMap::<Term, Term>::default();
    for term in terms.reachable(&[root]) {
        let parts = graph::operands(terms, term).to_vec();
        let inner: Vec<Term> = parts.iter().map(|part| rests[part]).collect();
        let condition = match graph::prim_of(terms, term) {
            _ if inexact_format(terms, term).is_some() => terms.bool(true),
            Some(Prim::Ite) => {
                let taken = terms.ite(parts[0], inner[1], inner[2]);
                terms.or(inner[0], taken)
            }
            Some(prim @ (Prim::And | Prim::Or)) if terms.width(term) == 1 => {
                // An exact operand may decide the result alone.
                let undecisive = [0, 1].map(|at| {
                    let is_neutral = terms.is(parts[at], prim == Prim::And);
                    terms.or(inner[at], is_neutral)
                });
                let either = terms.or(inner[0], inner[1]);
                graph::all(terms, [either, undecisive[0], undecisive[1]])
            }
            _ => graph::any(terms, inner),
        };
        rests.insert(term, condition);
    }
    rests[&root]
}

fn number(terms: &mut Terms, kind: FloatKind, value: f64) -> Term {
    terms.constant(kind.bits(), kind.round_f64(value, Rounding::NearestEven))
}

/// `goal`, with every library value multiplied by `factor`.
fn perturbed(terms: &mut Terms, goal: Term, factor: f64) -> Term {
    graph::rewrite(terms, goal, |terms, term| match inexact_format(terms, term) {
        Some(kind) => {
            let factor = number(terms, kind, factor);
            rounded(terms, FloatPrim::Mul, kind, &[term, factor])
        }
        None => term,
    })
}

/// That only one of two floats is NaN, or that they differ within the first third of their digits.
/// Numbers below one are held to the error of one, since a formula may cancel there.
fn far_apart(terms: &mut Terms, kind: FloatKind, values: [Term; 2]) -> Term {
    const WIDE: FloatKind = FloatKind::F64;
    let less = |terms: &mut Terms, a, b| terms.apply(Prim::Float(FloatPrim::Lt, WIDE), &[a, b]);
    let magnitude = |terms: &mut Terms, value| {
        let mask = terms.constant(WIDE.bits(), low_mask(WIDE.bits() - 1));
        terms.and(value, mask)
    };
    let largest = kind.to_f64(kind.infinity().unwrap_or(kind.nan()) - 1);
    let [low, high] = [-largest, largest].map(|bound| number(terms, WIDE, bound));
    let clamped = values.map(|value| {
        let value = rounded(terms, FloatPrim::Convert(WIDE), kind, &[value]);
        let (is_low, is_high) = (less(terms, value, low), less(terms, high, value));
        let value = terms.ite(is_low, low, value);
        terms.ite(is_high, high, value)
    });
    let distance = rounded(terms, FloatPrim::Sub, WIDE, &clamped);
    let distance = magnitude(terms, distance);
    let tolerance = number(terms, WIDE, 0.5f64.powi(kind.precision() as i32 / 3));
    let exceeds = [clamped[0], clamped[1], number(terms, WIDE, 1.0)].map(|scale| {
        let scale = magnitude(terms, scale);
        let allowed = rounded(terms, FloatPrim::Mul, WIDE, &[scale, tolerance]);
        less(terms, allowed, distance)
    });
    let nans = values.map(|value| terms.apply(Prim::Float(FloatPrim::IsNan, kind), &[value]));
    let (is_far, one_nan) = (graph::all(terms, exceeds), terms.apply(Prim::Xor, &nans));
    terms.or(is_far, one_nan)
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
        let is_exact = library_values(terms, goal).is_empty();
        let Some(values) = self.oracle.solve(terms, goal, effort)? else { return Ok(None) };
        let mut sides = None;
        if fault.difference == Difference::Value {
            let observed = [&first.run, &self.target].map(|run| &run.observed[fault.index]);
            let [old, new] = observed.map(|it| it.symbolic.lanes[fault.leaf].bits);
            let elems = self.workspace.layout.leaves(observed[0].symbolic.ty).unwrap_or_default();
            sides = Some((elems[fault.leaf], [old, new]));
        }
        if is_exact {
            return Ok(Some(values));
        }
        let rests = rests_on_library(terms, goal);
        let exact = terms.not(rests);
        let outlasts =
            [1.0 - LIBRARY_ERROR, 1.0 + LIBRARY_ERROR].map(|by| perturbed(terms, goal, by));
        let mut robust = graph::all(terms, outlasts);
        // Where both sides call the same functions on the same values, no identity is in play.
        if let Some((Scalar::Float(kind), [old, new])) = sides
            && kind.is_modelled()
            && library_values(terms, old) != library_values(terms, new)
        {
            let is_far = far_apart(terms, kind, [old, new]);
            robust = terms.and(robust, is_far);
        }
        let counts = terms.or(exact, robust);
        if graph::holds(terms, &values, counts) {
            return Ok(Some(values));
        }
        // More budget finds no better value of an uninterpreted function.
        let effort = if effort == Effort::Full { Effort::Quick } else { effort };
        for (condition, effort) in [(counts, Effort::Search), (exact, effort)] {
            let narrowed = terms.and(goal, condition);
            if let Ok(Some(values)) = self.oracle.solve(terms, narrowed, effort) {
                return Ok(Some(values));
            }
        }
        Err(UNINTERPRETED.into())
    }
}
