//! The ways to decide a query, cheapest first. Each step is bounded by a count, never by the clock.

use super::abstraction::{
    Abstraction, Detail, is_conversion, is_costly, is_float_arithmetic, orders_conversions,
};
use super::expand::{expand, without_arithmetic};
use super::query::Query;
use super::sample::{Sampler, exhaust};
use super::symbolic::{Order, Solutions};
use super::{Effort, Method, Model, Proof, Prover, Undecided, cases, choices};
use crate::solver::{Outcome, Script};
use plumb_ir::{Arena, Bits};
use plumb_ir::{FloatPrim, Prim, Term, Terms, Word};
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Instant;

/// Steps of a diagram, where a better way may follow and where only the solver does.
const FEW_STEPS: u64 = 1 << 17;
const MANY_STEPS: u64 = 1 << 22;

/// How many terms may be evaluated to try every input: at once, before the solver's first try, and
/// before its last.
const FEW_EVALUATIONS: f64 = 8e3;
const SOME_EVALUATIONS: f64 = 5e6;
const MANY_EVALUATIONS: f64 = 3e8;

/// How many variables may be split into cases, one inside another.
const MAX_SPLITS: u32 = 2;

/// How many times a goal may be handed over to simpler ones.
const MAX_DEPTH: u32 = 4;

#[derive(Clone)]
pub(super) enum Finding {
    Impossible(Proof),
    /// Values that the evaluator has confirmed.
    Solution(Vec<Word>),
    Undecided(Undecided),
}

type Step = ControlFlow<Finding>;

fn proved(method: Method, double_rounding: bool) -> Step {
    Break(Finding::Impossible(Proof { method, double_rounding }))
}

fn found(values: Option<Vec<Word>>) -> Step {
    values.map_or(Continue(()), |values| Break(Finding::Solution(values)))
}

#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub prover: &'a Prover,
    pub effort: Effort,
    pub deadline: Option<Instant>,
    pub splits: u32,
    pub depth: u32,
}

impl Attempt<'_> {
    /// Decides whether any of `goals` can be true.
    fn decide_all(mut self, terms: &Terms, goals: impl IntoIterator<Item = Term>) -> Finding {
        let mut result = Finding::Impossible(Proof::default());
        for goal in goals {
            let (query, origin) = Query::normalised(terms, goal);
            match (self.decide(&query), &mut result) {
                (Finding::Solution(values), _) => {
                    return Finding::Solution(origin.restore(&values));
                }
                (Finding::Impossible(part), Finding::Impossible(proof)) => *proof = proof.and(part),
                (open, Finding::Impossible(_)) => (result, self.effort) = (open, Effort::Search),
                _ => {}
            }
        }
        result
    }

    pub fn decide(self, query: &Query) -> Finding {
        match query.terms.as_bool(query.goal) {
            Some(false) => return Finding::Impossible(Proof::default()),
            Some(true) => return Finding::Solution(vec![Word::ZERO; query.terms.vars().len()]),
            None => {}
        }
        let mut ladder = Ladder { attempt: self, query, sampler: Sampler::new(query) };
        match ladder.climb() {
            Break(finding) => finding,
            Continue(()) => Finding::Undecided(Undecided::Budget),
        }
    }
}

struct Ladder<'a> {
    attempt: Attempt<'a>,
    query: &'a Query,
    sampler: Sampler,
}

impl Ladder<'_> {
    fn climb(&mut self) -> Step {
        let (query, effort) = (self.query, self.attempt.effort);
        let costly = query.prims().any(is_costly);
        self.simplify()?;
        self.sample(12)?;
        if effort == Effort::Search {
            return self.sample(500);
        }
        if orders_conversions(&query.prims().collect::<Vec<_>>())
            && self.abstract_diagram(Detail::Conversions)?
        {
            self.abstract_solver(Detail::Conversions)?;
        }
        if query.prims().any(|prim| matches!(prim, Prim::Float(..))) {
            self.choices()?;
        }
        if query.prims().any(is_conversion) {
            self.abstract_diagram(Detail::Outline)?;
        }
        let mut open = Vec::new();
        if costly {
            // What is asked of overflow seldom needs more than the facts on overflow.
            let overflows = |prim| matches!(prim, Prim::UMulOverflows | Prim::SMulOverflows);
            let mut halves = [Detail::Definitions, Detail::Facts];
            if query.prims().filter(|prim| overflows(*prim)).count() > 2 {
                halves.reverse();
            }
            self.abstract_diagram(halves[0])?;
            self.exhaust(FEW_EVALUATIONS)?;
            self.sample(100)?;
            self.split()?;
            self.abstract_diagram(halves[1])?;
            for detail in [Detail::Identities, Detail::Assumptions] {
                if self.abstract_diagram(detail)? {
                    open.push(detail);
                }
            }
        }
        self.diagram(FEW_STEPS)?;
        self.sample(300)?;
        if !costly {
            self.split()?;
        }
        let is_spelled = !query.prims().any(|prim| is_costly(prim) && !is_float_arithmetic(prim));
        if is_spelled {
            self.diagram(4 * FEW_STEPS)?;
        }
        if !costly {
            self.solver(Method::Solver, 256)?;
            if effort == Effort::Full {
                self.diagram(MANY_STEPS)?;
            }
        }
        self.sample(1000)?;
        self.exhaust(SOME_EVALUATIONS)?;
        for detail in open {
            self.abstract_solver(detail)?;
        }
        let is_integer = costly && !query.prims().any(|p| matches!(p, Prim::Float(..)));
        if is_integer {
            self.solver(Method::Integers, 64)?;
        }
        self.solver(Method::Solver, 16)?;
        if effort == Effort::Full {
            if costly && is_spelled {
                self.diagram(MANY_STEPS)?;
            }
            // This step cannot be interrupted.
            if self.attempt.deadline.is_none() {
                self.exhaust(MANY_EVALUATIONS)?;
            }
            self.sample(20_000)?;
            if is_integer {
                self.solver(Method::Integers, 4)?;
            }
            self.solver(Method::Solver, 1)?;
        }
        Continue(())
    }

    fn sample(&mut self, count: usize) -> Step {
        found(self.sampler.search(self.query, count))
    }

    /// Tries on the evaluator what solves an encoding of the goal, and values near it.
    fn replay(&mut self, values: &[Word]) -> Step {
        found(self.sampler.search_near(self.query, values, 8))
    }

    fn exhaust(&mut self, evaluations: f64) -> Step {
        let inputs = f64::from(self.query.var_widths().sum::<u32>()).exp2();
        if inputs * self.query.order.len() as f64 > evaluations {
            return Continue(());
        }
        found(exhaust(self.query))?;
        // One library's answers prove nothing of another's.
        if self.query.prims().all(|prim| prim.is_exact()) {
            return proved(Method::Exhaustive, false);
        }
        Continue(())
    }

    /// Hands the goal over to simpler ones, if it has a form that allows that.
    fn simplify(&mut self) -> Step {
        let attempt = Attempt { depth: self.attempt.depth + 1, ..self.attempt };
        if attempt.depth > MAX_DEPTH {
            return Continue(());
        }
        let arena = self.query.arena();
        let goal = arena.get(self.query.goal);
        if let Some((goal, values)) = cases::without_masks(goal) {
            let values: Vec<_> = values.iter().map(|value| value.term).collect();
            let terms = arena.terms();
            return Break(match attempt.decide_all(&terms, [goal.term]) {
                Finding::Solution(free) => Finding::Solution(Model(free).eval(&terms, &values)),
                finding => finding,
            });
        }
        let simpler = cases::without_round_trips(goal).map(|goal| vec![goal.term]);
        match simpler.or_else(|| cases::alternatives(goal)) {
            Some(goals) => Break(attempt.decide_all(&arena.terms(), goals)),
            None => Continue(()),
        }
    }

    fn split(&mut self) -> Step {
        let attempt = Attempt { splits: self.attempt.splits + 1, ..self.attempt };
        let Some((var, values)) =
            cases::few_values(self.query).filter(|_| attempt.splits <= MAX_SPLITS)
        else {
            return Continue(());
        };
        let arena = self.query.arena();
        let case = |value| (arena.get(var).is(value) & arena.get(self.query.goal)).term;
        let goals: Vec<_> = values.into_iter().map(case).collect();
        Break(match attempt.decide_all(&arena.terms(), goals) {
            Finding::Impossible(proof) => {
                Finding::Impossible(proof.and(Proof { method: Method::Cases, ..proof }))
            }
            finding => finding,
        })
    }

    fn diagram(&mut self, steps: u64) -> Step {
        let arena = self.query.arena();
        let Some(goal) = without_arithmetic(expand(&[arena.get(self.query.goal)])[0]) else {
            return Continue(());
        };
        for order in Order::candidates(&arena, &[goal]) {
            let mut solutions = Solutions::new(&arena, order, steps);
            if solutions.require(goal).is_ok() {
                let Some(values) = solutions.least() else { return proved(Method::Diagram, false) };
                return self.replay(&values);
            }
        }
        Continue(())
    }

    /// A diagram for code that mostly picks among floats.
    fn choices(&mut self) -> Step {
        let arena = self.query.arena();
        let abstraction = Abstraction::of(arena.get(self.query.goal), Detail::Cases);
        let Some(goal) = choices::lifted(abstraction.goal) else { return Continue(()) };
        let goal = expand(&[goal])[0];
        let Some(order) = Order::candidates(&arena, &[goal]).pop() else { return Continue(()) };
        let mut solutions = Solutions::new(&arena, order, 2 * FEW_STEPS);
        if solutions.require(goal).is_err() {
            return Continue(());
        }
        solutions.least().map_or(proved(Method::Abstraction, false), |values| self.replay(&values))
    }

    fn abstraction<'a>(&self, arena: &'a Arena, detail: Detail) -> Option<Abstraction<'a>> {
        if detail == Detail::Assumptions && !self.query.prims().any(is_float_arithmetic) {
            return None;
        }
        let abstraction = Abstraction::of(arena.get(self.query.goal), detail);
        (detail != Detail::Assumptions || abstraction.assumes_double_rounding)
            .then_some(abstraction)
    }

    /// Adds one fact at a time, each of which the last solution broke. Goes on with whether the
    /// abstraction is still open, because the diagram grew too large.
    fn abstract_diagram(&mut self, detail: Detail) -> ControlFlow<Finding, bool> {
        let arena = self.query.arena();
        let Some(abstraction) = self.abstraction(&arena, detail) else { return Continue(false) };
        let roots = expand(&[&[abstraction.goal], &abstraction.facts[..]].concat());
        let Some(order) = Order::candidates(&arena, &roots).pop() else { return Continue(true) };
        let steps = match detail {
            Detail::Conversions => 16 * FEW_STEPS,
            _ if abstraction.facts.is_empty() => FEW_STEPS,
            _ => 4 * FEW_STEPS,
        };
        let mut solutions = Solutions::new(&arena, order, steps);
        let mut next = Some(roots[0]);
        while let Some(condition) = next {
            if solutions.require(condition).is_err() {
                return Continue(true);
            }
            let Some(values) = solutions.least() else {
                proved(Method::Abstraction, abstraction.assumes_double_rounding)?;
                break;
            };
            self.replay(&values)?;
            next = first_false(&abstraction.facts, &values).map(|at| roots[at + 1]);
            next = next.filter(|fact| *fact != condition);
        }
        Continue(false)
    }

    fn abstract_solver(&mut self, detail: Detail) -> Step {
        let arena = self.query.arena();
        let Some(abstraction) = self.abstraction(&arena, detail) else { return Continue(()) };
        let goal = expand(&[abstraction.goal & arena.all(abstraction.facts)])[0];
        let script = Script::bit_vectors(&arena.terms(), goal.term);
        match self.run(&script, 2)? {
            Outcome::Unsat => proved(Method::AbstractSolver, abstraction.assumes_double_rounding),
            Outcome::Sat(values) => self.replay(&values),
            Outcome::Unknown => Continue(()),
        }
    }

    /// Hands the whole goal to the solver, with the budget divided by `share`.
    fn solver(&mut self, method: Method, share: u32) -> Step {
        let arena = self.query.arena();
        let goal = expand(&[arena.get(self.query.goal)])[0].term;
        let encode =
            if method == Method::Integers { Script::integers } else { Script::bit_vectors };
        let script = encode(&arena.terms(), goal);
        match self.run(&script, share)? {
            Outcome::Unsat => proved(method, false),
            Outcome::Unknown => Continue(()),
            Outcome::Sat(values) => {
                self.replay(&values)?;
                if method == Method::Integers {
                    return Continue(());
                }
                self.sample(5000)?;
                let is_uninterpreted = |prim| matches!(prim, Prim::Float(FloatPrim::Libm(_), _));
                Break(Finding::Undecided(if self.query.prims().any(is_uninterpreted) {
                    Undecided::Uninterpreted
                } else {
                    Undecided::Solver("its counterexample does not hold on the evaluator".into())
                }))
            }
        }
    }

    fn run(&self, script: &Script, share: u32) -> ControlFlow<Finding, Outcome> {
        let Attempt { prover, effort, deadline, .. } = self.attempt;
        let share = if effort == Effort::Full { share } else { share.max(16) };
        match prover.solve(script, share, deadline) {
            Ok(outcome) => Continue(outcome),
            Err(reason) => Break(Finding::Undecided(reason)),
        }
    }
}

/// The position of the first of `facts` that is false of `values`.
fn first_false(facts: &[Bits<'_>], values: &[Word]) -> Option<usize> {
    let terms = facts.first()?.arena.terms();
    let mut scratch = vec![Word::ZERO; terms.len()];
    for (var, value) in terms.vars().iter().zip(values) {
        scratch[var.index()] = *value;
    }
    let roots: Vec<_> = facts.iter().map(|fact| fact.term).collect();
    terms.eval(&terms.reachable(&roots), &mut scratch);
    roots.iter().position(|root| scratch[root.index()] == 0)
}
