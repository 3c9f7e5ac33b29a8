//! Ways to turn one goal into simpler ones.

use super::abstraction::is_costly;
use super::expand::expand;
use super::query::Query;
use super::symbolic::{Order, Solutions};
use plumb_ir::Bits;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, Term, Word};

const STEPS: u64 = 1 << 18;

/// One goal for each way in which `goal` can hold, if it ends in a choice between conjunctions.
pub(super) fn alternatives(goal: Bits<'_>) -> Option<Vec<Term>> {
    let mut parts = goal.conjuncts();
    let last = parts.pop().filter(|last| last.prim() == Some(Prim::Or))?;
    let choices: Vec<_> = (!last).conjuncts().into_iter().map(|choice| !choice).collect();
    let rest = goal.arena.all(parts);
    // Only then does each teach the normaliser something, and leave a smaller diagram.
    let is_worthwhile =
        rest.as_const().is_some() && choices.iter().all(|x| x.conjuncts().len() > 1);
    is_worthwhile.then(|| choices.into_iter().map(|choice| (rest & choice).term).collect())
}

/// Where the goal says `mask & x == 0` of a variable, puts `mask & !x` in its place, so that this always holds.
/// Gives the new goal, and the term for each variable's old value.
pub(super) fn without_masks(goal: Bits<'_>) -> Option<(Bits<'_>, Vec<Bits<'_>>)> {
    let arena = goal.arena;
    let (mut masks, mut read, mut rest) = (Vec::<(Bits, Bits)>::new(), Vec::new(), Vec::new());
    for part in goal.conjuncts() {
        let zero =
            part.operands_of(Prim::Eq).filter(|(_, zero)| zero.as_const() == Some(Word::ZERO));
        let pair = zero.and_then(|(both, _)| both.operands_of(Prim::And));
        let mask = pair.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|(mask, x)| {
            let inside = arena.reachable(&[*x]);
            let is_taken =
                |var: &Bits| *var == *mask || masks.iter().any(|(other, _)| other == var);
            mask.is_var()
                && x.as_const().is_none()
                && !read.contains(mask)
                && !inside.iter().any(is_taken)
                && masks.iter().all(|(other, _)| other != mask)
        });
        match mask {
            Some((mask, x)) => {
                read.extend(arena.reachable(&[x]));
                masks.push((mask, mask & !x));
            }
            None => rest.push(part),
        }
    }
    if masks.is_empty() {
        return None;
    }
    let value = |var| masks.iter().find(|(mask, _)| *mask == var).map(|(_, value)| *value);
    let goal = arena
        .rebuild(&[arena.all(rest)], |old, args| value(old).unwrap_or_else(|| old.with_args(args)));
    let vars: Vec<_> = arena.terms().vars().iter().map(|var| arena.get(*var)).collect();
    Some((goal[0], vars.into_iter().map(|var| value(var).unwrap_or(var)).collect()))
}

/// The goal, with no integer that a float is converted to only to be converted back, if it has any.
pub(super) fn without_round_trips(goal: Bits<'_>) -> Option<Bits<'_>> {
    let trip = |x: Bits| match x.prim()? {
        Prim::Float(FloatPrim::FromSigned, kind) if kind.has_arithmetic() => {
            let there = Prim::Float(FloatPrim::ToSigned(x.arg(0).width()), kind);
            (x.arg(0).prim() == Some(there)).then_some(kind)
        }
        _ => None,
    };
    let all = goal.arena.reachable(&[goal]);
    let is_read = |whole: Bits| all.iter().any(|x| trip(*x).is_none() && x.args().contains(&whole));
    let simpler = goal.arena.rebuild(&[goal], |old, args| {
        let new = old.with_args(args);
        match trip(old).and(trip(new)).filter(|_| !is_read(old.arg(0))) {
            Some(kind) => through_integer(args[0], kind, args[1]),
            None => new,
        }
    });
    Some(simpler[0]).filter(|simpler| *simpler != goal)
}

/// The float that `whole` converts to, where that is itself a signed conversion of such a float.
fn through_integer<'a>(whole: Bits<'a>, kind: FloatKind, rounding: Bits<'a>) -> Bits<'a> {
    let (x, on) = (whole.arg(0), |prim| Prim::Float(prim, kind));
    let number = |value| x.like(kind.round_f64(value, Rounding::NearestEven));
    let is_below = |limit| (x & !x.sign_mask()).with(on(FloatPrim::Lt), number(limit));
    let truncated = x.with(on(FloatPrim::RoundIntegral), rounding.like(Rounding::TowardZero as u8));
    let [least, most] = [whole.sign_mask(), !whole.sign_mask()]
        .map(|limit| limit.with(on(FloatPrim::FromSigned), rounding));
    let fits = is_below(2f64.powi(whole.width() as i32 - 1));
    let value = fits.select(truncated, x.is_negative().select(least, most));
    (x.is_nan(kind) | is_below(1.0)).select(number(0.0), value)
}

/// An operand that the goal allows only a few values, such as a power of two, and those values.
pub(super) fn few_values(query: &Query) -> Option<(Term, Vec<Word>)> {
    let arena = query.arena();
    let goal = arena.get(query.goal);
    let vars_of = |x: Bits<'_>| -> Vec<Term> {
        let all = arena.reachable(&[arena.get(x.term)]);
        all.iter().filter(|x| x.is_var()).map(|x| x.term).collect()
    };
    let steers = |prim| is_costly(prim) || matches!(prim, Prim::Shl | Prim::LShr | Prim::AShr);
    let mut candidates: Vec<Term> = (arena.reachable(&[goal]).into_iter())
        .filter(|term| term.prim().is_some_and(steers))
        .flat_map(Bits::args)
        .filter_map(|arg| <[Term; 1]>::try_from(vars_of(arg)).ok().map(|[var]| var))
        .collect();
    candidates.sort_unstable();
    candidates.dedup();
    // A diagram of a costly primitive would use up its steps and find nothing.
    let is_cheap = |x: &Bits<'_>| {
        !arena.reachable(&[arena.get(x.term)]).iter().filter_map(|x| x.prim()).any(is_costly)
    };
    let cheap = goal.conjuncts().into_iter().filter(is_cheap);
    let conjuncts: Vec<_> = cheap.map(|x| (x, vars_of(x))).collect();
    let options = candidates.into_iter().filter_map(|var| {
        let own = conjuncts.iter().filter(|(_, vars)| *vars == [var]).map(|(x, _)| *x);
        let number = query.terms.vars().iter().position(|other| *other == var)?;
        Some((var, values_of(arena.get(var), number, arena.all(own))?))
    });
    options.min_by_key(|(_, values)| values.len())
}

fn values_of<'a>(var: Bits<'a>, number: usize, condition: Bits<'a>) -> Option<Vec<Word>> {
    let limit = 2 * var.width() as usize + 4;
    if condition.as_const().is_some() && var.width() > 3 {
        return None;
    }
    let condition = expand(&[condition])[0];
    let order = Order::candidates(var.arena, &[condition, var]).pop()?;
    let mut solutions = Solutions::new(var.arena, order, STEPS);
    solutions.require(condition).ok()?;
    if solutions.count() > limit as f64 {
        return None;
    }
    let mut values = Vec::new();
    while let Some(least) = solutions.least() {
        values.push(least[number]);
        solutions.require(!var.is(least[number])).ok()?;
    }
    Some(values)
}
