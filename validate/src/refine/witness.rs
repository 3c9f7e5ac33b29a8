//! Finds choices of the old side that match the new one on given values, and makes a witness of them.

use super::check::{Check, execute};
use super::components::Components;
use super::fault::{Attempt, faults};
use super::follow::flows;
use crate::execute::Given;
use plumb_ir::{FloatPrim, Prim, Term, Terms, Values, Word, low_mask};
use plumb_verify::Effort;
use rustc_hash::FxHashMap;

/// A term for some of the old side's choices, by their variables.
type Witness = FxHashMap<Term, Term>;

fn negated(terms: &mut Terms, bits: Term) -> Term {
    terms.build([bits], |[bits]| bits ^ bits.sign_mask())
}

impl<'a: 'p, 'p> Check<'a, 'p> {
    /// If some choices of the old side match the new on `values`, the condition that a witness
    /// like them fails too.
    pub(super) fn excuse(
        &mut self,
        first: &Attempt<'a>,
        fault: usize,
        values: &Values,
        effort: Effort,
    ) -> Result<Option<Term>, String> {
        let terms = &mut self.workspace.terms;
        let open: Vec<_> = faults(self.solver, terms, &self.before, &self.after)
            .iter()
            .map(|it| it.term)
            .collect();
        // Faults that share no choice are excused one by one.
        let mut groups = Components::of(terms, &open, |term| self.choices.contains(&term));
        let own = groups.find(open[fault]);
        let in_group = |at: &usize| *at == fault || own.is_some() && groups.find(open[*at]) == own;
        let group: Vec<usize> = (0..open.len()).filter(in_group).collect();

        let fails = terms.any_of(group.iter().map(|at| open[*at]));
        let matches = terms.not(fails);
        let excused = terms.any_of(self.before.ub_terms().chain([matches]));
        let excused = terms.build([excused], |[excused]| {
            excused.arena.rebuild(&[excused], |term, args| {
                let words: Option<Vec<_>> = args.iter().map(|arg| arg.as_const()).collect();
                match (term.prim(), words) {
                    (Some(prim), Some(words)) => term.like(prim.eval(args[0].width(), &words)),
                    _ if term.is_var() && !self.choices.contains(&term.term) => {
                        term.like(values.get(&term.term).copied().unwrap_or_default())
                    }
                    // An op that may give only one value leaves no choice, and what follows it is folded too.
                    (Some(Prim::Ite), _) if args[0] == args[1].equals(args[2]) => args[2],
                    (Some(Prim::Float(FloatPrim::AnyNan, kind)), _)
                        if args[0].is_nan(kind).as_const() == Some(Word::ZERO) =>
                    {
                        args[0]
                    }
                    _ => term.with_args(args),
                }
            })[0]
        });
        let effort = if effort == Effort::Search { Effort::Quick } else { effort };
        let Some(matching) = self.solver.solve(terms, excused, effort)? else { return Ok(None) };

        for witness in self.witnesses(values, &matching) {
            let defeated = self.defeat(first, &witness, &group, values)?;
            if !self.workspace.terms.holds(defeated, values) {
                return Ok(Some(defeated));
            }
        }
        Err("a difference was found that the original's own choices, such as that of a NaN, may account for".into())
    }

    /// Witnesses that may cover more than `values`, most general first. The last gives just `matching`.
    fn witnesses(&mut self, values: &Values, matching: &Values) -> [Witness; 3] {
        let terms = &mut self.workspace.terms;
        let results = flows(terms, &self.before, &self.after);
        let mut sorted: Vec<_> = results.iter().collect();
        sorted.sort();
        let opposite =
            sorted.into_iter().map(|(choice, it)| (*choice, negated(terms, *it))).collect();

        let results_of_ops = self.after.applications.iter().flat_map(|it| &it.applied.lanes);
        let inputs = self.workspace.inputs.iter().flat_map(|(_, input)| input.lanes.iter());
        let lanes = self.after.observed_lanes().chain(results_of_ops).chain(inputs);
        let known: Vec<Term> = lanes.map(|lane| lane.bits).chain(self.after.choices()).collect();
        let found = terms.values_under(&known, values);
        let mut sorted: Vec<_> = matching.iter().collect();
        sorted.sort();
        let like = sorted.into_iter().map(|(choice, word)| {
            let width = terms.width(*choice);
            let with_value = |word: Word| {
                known.iter().copied().find(|it| terms.width(*it) == width && found[it] == word)
            };
            // A zero is more likely one of two zeros than a copy of something.
            let is_zero = *word & low_mask(width - 1) == 0;
            let term = match (with_value(*word), with_value(*word ^ Word::ONE << (width - 1))) {
                (Some(term), _) if !is_zero || width == 1 => term,
                (_, Some(term)) if !is_zero => negated(terms, term),
                _ => terms.constant(width, *word),
            };
            (*choice, term)
        });
        let like = like.collect();
        [results, opposite, like]
    }

    /// That one of `group` holds under `witness`, which takes its other choices from `first`.
    fn defeat(
        &mut self,
        first: &Attempt<'a>,
        witness: &Witness,
        group: &[usize],
        values: &Values,
    ) -> Result<Term, String> {
        let both = self.before.applications.iter().zip(&first.run.applications);
        let choices = both.map(|(free, first)| {
            let pairs = free.choices.iter().zip(&first.choices);
            pairs.map(|(choice, old)| *witness.get(choice).unwrap_or(old)).collect()
        });
        let (mut given, runs) = (Given(choices.collect()), [Some(&self.after), Some(&self.before)]);
        let run = execute(self.validator, self.pair, &mut self.workspace, runs, &mut given);
        let terms = &mut self.workspace.terms;
        let mut attempt =
            Attempt::new(self.solver, terms, run.map_err(|stop| stop.message)?, &self.after);
        let goals: Vec<_> = group.iter().map(|fault| attempt.goal(terms, *fault)).collect();
        let fails = terms.any_of(goals);
        attempt.premises.retain(|premise| !terms.holds(*premise, values));
        Ok(terms.all_of(attempt.premises.into_iter().chain([fails])))
    }
}
