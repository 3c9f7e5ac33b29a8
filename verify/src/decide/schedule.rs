//! The ways to decide a query, in the order that they are tried. Each is bounded by a count, never by the clock.

use super::{Attempt, Effort, Solution};
use crate::encode::{Hidden, Script, Split, closed, is_shift};
use crate::lemmas::{Facts, Knowledge};
use crate::solver::Reply;
use crate::{Answer, Method, Proof, Query, Undecided, search};
use plumb_ir::{FloatPrim, Prim};

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    BitVectors(Hidden),
    /// [`EXACT`], of a goal with a product, which Z3 may settle by multiplying it out.
    Polynomials,
    Integers,
    Algebra,
    Positions,
}

#[derive(Clone, Copy)]
enum Row {
    /// Evaluates this many inputs.
    Sample(usize),
    /// Asks Z3, with the budget divided by the last.
    Ask(Encoding, Knowledge, u32),
    /// Decides a case for each amount of a shift, if the goal shifts by at least this many, or has nothing else that is hard.
    EachAmount(usize),
    /// Decides a case for each power of two, or its like, if a factor or a divisor can be nothing else.
    EachPower,
}

const EXACT: Encoding = Encoding::BitVectors(Hidden::Nothing);
const ABSTRACT: Encoding = Encoding::BitVectors(Hidden::Arithmetic);
const OUTLINE: Encoding = Encoding::BitVectors(Hidden::Conversions);

const SCHEDULE: &[Row] = {
    use {
        Encoding::{Algebra, Integers, Polynomials, Positions},
        Knowledge::*,
        Row::*,
    };
    &[
        Sample(32),
        Ask(Polynomials, Nothing, 8192),
        Ask(Integers, Lemmas, 1024),
        Ask(Positions, Nothing, 128),
        Ask(OUTLINE, Nothing, 128),
        Sample(500),
        Ask(Algebra, Nothing, 128),
        EachAmount(2),
        Ask(ABSTRACT, Nothing, 32),
        Ask(ABSTRACT, Lemmas, 32),
        Ask(ABSTRACT, Theorems, 32),
        EachPower,
        Ask(Polynomials, Nothing, 256),
        Ask(EXACT, Nothing, 128),
        Sample(2000),
        Ask(ABSTRACT, Both, 32),
        Ask(Integers, Lemmas, 32),
        Ask(Integers, Both, 32),
        Ask(Positions, Nothing, 8),
        Ask(Algebra, Nothing, 16),
        Ask(ABSTRACT, Lemmas, 1),
        Ask(ABSTRACT, Both, 1),
        Sample(20_000),
        EachAmount(1),
        Ask(EXACT, Nothing, 1),
    ]
};

/// The share of the budget for a question that only guides the search.
const QUICK_SHARE: u32 = 256;

/// How many of the questions that an encoding asks on its way get as much of the budget as its script.
const SIDE_QUESTIONS: u32 = 16;

/// Each of those questions repeats the goal so far, so their cost grows with the square of its size.
const MAX_ALGEBRA_TERMS: usize = 400;

/// The most inputs that an effort evaluates in one row.
fn max_samples(effort: Effort) -> usize {
    match effort {
        Effort::Search | Effort::Glance => 500,
        Effort::Quick => 2000,
        Effort::Full => usize::MAX,
    }
}

fn has_floats(query: &Query) -> bool {
    query.prims().any(|prim| matches!(prim, Prim::Float(..)))
}

impl Encoding {
    /// Whether Z3 has a chance with `query` in this form.
    fn suits(self, query: &Query) -> bool {
        match self {
            Encoding::Integers => {
                let has = |is_wanted: fn(Prim) -> bool| query.prims().any(is_wanted);
                match has_floats(query) {
                    true => has(|prim| {
                        matches!(
                            prim,
                            Prim::Float(FloatPrim::FromSigned | FloatPrim::FromUnsigned, _)
                        )
                    }),
                    false => has(|prim| {
                        matches!(prim, Prim::Add | Prim::Sub | Prim::Ult | Prim::Slt)
                            || Hidden::Arithmetic.hides(prim)
                    }),
                }
            }
            Encoding::Algebra => {
                let divides =
                    |prim| matches!(prim, Prim::UDiv | Prim::URem | Prim::SDiv | Prim::SRem);
                let scales = |prim| matches!(prim, Prim::Mul | Prim::Add | Prim::Sub);
                !has_floats(query)
                    && query.order.len() <= MAX_ALGEBRA_TERMS
                    && (query.prims().any(divides)
                        || query.prims().any(scales) && query.prims().any(is_shift))
            }
            Encoding::Positions => {
                !has_floats(query)
                    && query.widths.is_open()
                    && query.prims().any(|prim| is_shift(prim) || prim == Prim::ReverseBits)
            }
            Encoding::Polynomials => {
                !query.widths.is_open()
                    && !has_floats(query)
                    && query.prims().any(|prim| prim == Prim::Mul)
            }
            EXACT => {
                !query.widths.is_open() || !query.prims().any(|prim| Hidden::Arithmetic.hides(prim))
            }
            Encoding::BitVectors(_) => true,
        }
    }

    /// Whether it hides nothing of `query` but library functions.
    fn is_exact_for(self, query: &Query) -> bool {
        let is_exact =
            |hidden: Hidden| query.prims().all(|it| hidden.hides(it) == Hidden::Nothing.hides(it));
        matches!(self, Encoding::BitVectors(hidden) if is_exact(hidden))
    }

    /// What the encoding asks Z3 on its way gets a small part of `share`.
    fn encode(
        self,
        attempt: Attempt<'_>,
        query: &Query,
        share: u32,
    ) -> Result<(Script, Method), Undecided> {
        Ok(match self {
            Encoding::Algebra => {
                let mut failure = None;
                let script = Script::algebra(query, &mut |question| {
                    failure.is_none() && {
                        let reply = attempt.solve(question, share * SIDE_QUESTIONS);
                        matches!(reply.map_err(|reason| failure = Some(reason)), Ok(Reply::Unsat))
                    }
                });
                failure.map_or(Ok((script, Method::Algebra)), Err)?
            }
            Encoding::Positions => (Script::positions(query), Method::Positions),
            Encoding::Integers => (Script::integers(query), Method::Integers),
            Encoding::Polynomials => (Script::polynomials(query), Method::BitVectors),
            Encoding::BitVectors(hidden) => {
                let hides = query.prims().any(|prim| hidden.hides(prim));
                (
                    Script::bit_vectors(query, hidden),
                    if hides { Method::Abstraction } else { Method::BitVectors },
                )
            }
        })
    }
}

pub(super) fn run(attempt: Attempt<'_>, query: &Query) -> Answer<Solution> {
    let mut run = Run { attempt, query, tried: Vec::new(), failure: Undecided::Budget };
    let may_split = attempt.effort == Effort::Full && !query.widths.is_open() && !has_floats(query);
    for (seed, row) in SCHEDULE.iter().enumerate() {
        let answer = match *row {
            Row::Sample(count) if count <= max_samples(attempt.effort) => {
                search::sample(query, count, seed as u64).map(Answer::Possible)
            }
            Row::Ask(encoding, knowledge, share)
                if attempt.effort != Effort::Search && encoding.suits(query) =>
            {
                run.ask(encoding, knowledge, share)
            }
            Row::EachAmount(count) if may_split => {
                let splits = Split::by_amounts(&query.terms, query.goal);
                splits
                    .first()
                    .filter(|_| {
                        splits.len() >= count
                            || !query.prims().any(|it| Hidden::Arithmetic.hides(it))
                    })
                    .and_then(|split| run.each_case(split))
            }
            Row::EachPower if may_split => {
                let splits = Split::by_powers(&query.terms, query.goal);
                splits
                    .iter()
                    .find(|split| run.has_no_other_case(split))
                    .and_then(|split| run.each_case(split))
            }
            _ => None,
        };
        if let Some(answer) = answer {
            return answer;
        }
    }
    Answer::Undecided(run.failure)
}

struct Run<'a> {
    attempt: Attempt<'a>,
    query: &'a Query,
    /// Each script so far, and the least share with which it is not worth asking again.
    tried: Vec<(Script, u32)>,
    failure: Undecided,
}

impl Run<'_> {
    fn has_no_other_case(&self, split: &Split) -> bool {
        let others = split
            .cases(self.query)
            .next()
            .map(|case| Script::bit_vectors(&case, Hidden::Arithmetic));
        others.is_some_and(|script| {
            matches!(self.attempt.solve(&script, QUICK_SHARE), Ok(Reply::Unsat))
        })
    }

    fn each_case(&self, split: &Split) -> Option<Answer<Solution>> {
        let mut proof = Proof { methods: [Method::Cases].into(), ..Proof::default() };
        for case in split.cases(self.query) {
            match run(Attempt { effort: Effort::Quick, ..self.attempt }, &case) {
                Answer::Impossible(part) => proof = proof.and(part),
                Answer::Undecided(reason) if !reason.is_interruption() => return None,
                answer => return Some(answer),
            }
        }
        Some(Answer::Impossible(proof))
    }

    /// Drops each lemma and theorem that Z3 quickly does without, so that it need not be proved or trusted.
    fn keep_needed(&self, encoding: Encoding, facts: &mut Facts<'_>) -> Result<(), Undecided> {
        for ground in facts.grounds().into_iter().rev() {
            let fewer = facts.without(ground);
            let (script, _) = encoding.encode(self.attempt, &fewer.goal(), QUICK_SHARE)?;
            if let Reply::Unsat = self.attempt.solve(&script, QUICK_SHARE)? {
                *facts = fewer;
            }
        }
        Ok(())
    }

    fn ask(
        &mut self,
        encoding: Encoding,
        knowledge: Knowledge,
        share: u32,
    ) -> Option<Answer<Solution>> {
        let in_integers =
            matches!(encoding, Encoding::Integers | Encoding::Algebra | Encoding::Positions);
        let query = if in_integers { self.query } else { &closed(self.query) };
        let mut facts = Facts::about(query, knowledge, in_integers, self.attempt.lemmas);
        loop {
            let (script, method) = match encoding.encode(self.attempt, &facts.goal(), share) {
                Ok(encoded) => encoded,
                Err(reason) => return self.fail(reason),
            };
            if self.tried.iter().any(|(old, least)| *old == script && share >= *least) {
                return None;
            }
            let reply = self.attempt.solve(&script, share);
            self.tried.push((script, if matches!(reply, Ok(Reply::Unknown)) { share } else { 0 }));
            match reply {
                // Lemmas are proved only once they have been of use. Without any that fail, it is asked again.
                Ok(Reply::Unsat) => match self.keep_needed(encoding, &mut facts).and_then(|()| {
                    facts.justify(|at, denial| self.attempt.decide_lemma(at, denial))
                }) {
                    Ok(Some(mut proof)) => {
                        proof.methods.insert(method);
                        proof
                            .methods
                            .extend(self.query.widths.is_open().then_some(Method::OpenWidths));
                        return Some(Answer::Impossible(proof));
                    }
                    Ok(None) => continue,
                    Err(reason) => return Some(Answer::Undecided(reason)),
                },
                Ok(Reply::Sat(model)) => {
                    let solution = search::near(self.query, &model).map(Answer::Possible);
                    if encoding.is_exact_for(self.query) {
                        self.failure = why_false(self.query);
                    }
                    return solution;
                }
                Ok(Reply::Unknown) => return None,
                Err(reason) => return self.fail(reason),
            }
        }
    }

    /// Only an interruption ends the run.
    fn fail(&mut self, reason: Undecided) -> Option<Answer<Solution>> {
        self.failure = reason.clone();
        reason.is_interruption().then_some(Answer::Undecided(reason))
    }
}

/// Why a solution of the exact encoding is not one of the goal.
fn why_false(query: &Query) -> Undecided {
    match query.prims().any(|prim| matches!(prim, Prim::Float(FloatPrim::Libm(_), _))) {
        true => Undecided::Uninterpreted,
        false => Undecided::Solver("its counterexample does not hold on the evaluator".into()),
    }
}
