//! Finds an operand of a costly primitive that the goal allows only a few values, such as a power of two.

use super::abstraction::is_costly;
use super::expand::expand;
use super::query::Query;
use super::symbolic::{Order, Solutions};
use crate::bits::Bits;
use plumb_ir::{Prim, Term, Word};

const STEPS: u64 = 1 << 18;

/// A variable, and every value of it that the conjuncts on it alone admit.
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
    let conjuncts: Vec<_> = goal.conjuncts().into_iter().map(|x| (x, vars_of(x))).collect();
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
