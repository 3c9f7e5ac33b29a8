//! Guesses which loops of the two sides stand for each other, and which of the values that they carry are equal.
//!
//! The guesses come from the first iterations, on sample inputs. They prove nothing.

use crate::execute::{Plan, Run, Side, Slot, Summary, Unrolled, Workspace};
use fastrand::Rng;
use plumb_ir::{Term, Type, Values, Word};
use rustc_hash::FxHashSet;

const SAMPLES: u64 = 12;

/// A carried value in each sample and each iteration.
#[derive(Clone, PartialEq)]
struct Signature(Type, Vec<Vec<Word>>);

struct Seen<'r> {
    it: &'r Unrolled,
    slots: Vec<Signature>,
}

fn samples(workspace: &Workspace, roots: &[Term]) -> Vec<Values> {
    let (terms, ways) = (&workspace.terms, FxHashSet::from_iter(&workspace.ways));
    let mut variables = terms.reachable(roots);
    variables.retain(|term| terms.is_var(*term) && !ways.contains(term));
    let sample = |seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let mut draw = |_| match seed % 3 {
            0 => Word::from(rng.u8(1..24)),
            _ => Word::from_words(rng.u128(..), rng.u128(..)),
        };
        terms.values_under(roots, &variables.iter().map(|it| (*it, draw(*it))).collect())
    };
    (0..SAMPLES).map(sample).collect()
}

impl<'r> Seen<'r> {
    fn of(it: &'r Unrolled, samples: &[Values]) -> Seen<'r> {
        let slot = |(at, (first, _)): (usize, &(crate::execute::Symbolic, _))| {
            let words = it.iterations.iter().filter_map(|slots| slots.get(at)).map(|(_, bits)| {
                samples.iter().flat_map(|sample| bits.iter().map(|it| sample[it])).collect()
            });
            Signature(first.ty, words.collect())
        };
        Seen { it, slots: it.iterations.iter().take(1).flatten().enumerate().map(slot).collect() }
    }

    fn is_surely_invariant(&self, at: usize) -> bool {
        let mut values =
            self.it.iterations.iter().map(|slots| slots.get(at).map(|(value, _)| value));
        let first = values.next();
        self.it.iterations.len() > 1 && values.all(|value| Some(value) == first)
    }

    fn is_idle(&self) -> bool {
        self.it.counter.is_some() && !self.it.changes_memory && !self.it.has_effects
    }

    /// How much it has in common with a loop of the new side. `None` if that cannot stand for it.
    fn likeness(&self, new: &Seen) -> Option<usize> {
        let is_parallel = |it: &Seen| it.it.counter.is_some_and(|counter| counter.is_parallel);
        let shared =
            self.slots.iter().filter(|old| new.slots.iter().any(|new| old.is_like(new))).count();
        let acts = usize::from(!self.is_idle() && !new.is_idle());
        (is_parallel(self) || !is_parallel(new)).then_some(1 + shared + 4 * acts)
    }

    /// The first of `classes` that has each of its values, or else what it is within this loop.
    fn slots(&self, classes: &[&Signature]) -> Vec<Slot> {
        let slot =
            |(at, own): (usize, &Signature)| match classes.iter().position(|it| it.is_like(own)) {
                _ if self.is_surely_invariant(at) => Slot::Invariant,
                Some(class) => Slot::Shared(class),
                None if own.1.len() > 1 && own.1.iter().all(|words| *words == own.1[0]) => {
                    Slot::Invariant
                }
                None => Slot::Own(self.slots.iter().position(|it| it == own).unwrap_or(at)),
            };
        self.slots.iter().enumerate().map(slot).collect()
    }

    fn varying(&self) -> impl Iterator<Item = &Signature> {
        self.slots
            .iter()
            .enumerate()
            .filter(|(at, _)| !self.is_surely_invariant(*at))
            .map(|(_, it)| it)
    }
}

impl Signature {
    fn is_like(&self, other: &Signature) -> bool {
        self.0 == other.0 && self.1.iter().zip(&other.1).all(|(own, theirs)| own == theirs)
    }
}

/// The pairs of loops, in order, that are most alike.
fn partners(old: &[Seen], new: &[Seen]) -> Vec<(usize, usize)> {
    if old.len() == new.len() && old.iter().zip(new).all(|(old, new)| old.likeness(new).is_some()) {
        return (0..old.len()).map(|at| (at, at)).collect();
    }
    let mut best = vec![vec![0; new.len() + 1]; old.len() + 1];
    for (at, to) in (0..old.len()).rev().flat_map(|at| (0..new.len()).rev().map(move |to| (at, to)))
    {
        let paired = old[at].likeness(&new[to]).map_or(0, |it| it + best[at + 1][to + 1]);
        best[at][to] = paired.max(best[at + 1][to]).max(best[at][to + 1]);
    }
    let (mut pairs, mut at, mut to) = (Vec::new(), 0, 0);
    while at < old.len() && to < new.len() {
        (at, to) = match best[at][to] {
            score if score == best[at + 1][to] => (at + 1, to),
            score if score == best[at][to + 1] => (at, to + 1),
            _ => {
                pairs.push((at, to));
                (at + 1, to + 1)
            }
        };
    }
    pairs
}

/// The plans in which each loop that was not unrolled to its end has a summary, the likeliest first.
pub(super) fn plans(workspace: &Workspace, runs: [&Run; 2]) -> Vec<Plan> {
    let cut = runs.map(|run| Vec::from_iter(run.loops.iter().filter(|it| it.is_cut)));
    let slots = cut.iter().flatten().flat_map(|it| it.iterations.iter().flatten());
    let samples = samples(workspace, &Vec::from_iter(slots.flat_map(|(_, bits)| bits).copied()));
    let [old, new] =
        cut.map(|loops| Vec::from_iter(loops.into_iter().map(|it| Seen::of(it, &samples))));
    let pairs = partners(&old, &new);

    let plan = |by_position: bool| {
        let mut plan = workspace.plan.clone();
        for (side, loops) in [(Side::Before, &old), (Side::After, &new)] {
            let alone =
                |it: &Seen| Summary { pair: None, slots: it.slots(&[]), changes_memory: false };
            plan.summaries.extend(loops.iter().map(|it| ((side, it.it.id), alone(it))));
        }
        for (number, (old, new)) in pairs.iter().map(|(at, to)| (&old[*at], &new[*to])).enumerate()
        {
            let is_shared = |it: &&Signature| new.varying().any(|new| new.is_like(it));
            let classes = Vec::from_iter(old.varying().filter(is_shared));
            let mut slots = [old, new].map(|it| it.slots(&classes));
            if by_position && old.slots.iter().map(|it| it.0).eq(new.slots.iter().map(|it| it.0)) {
                let is_invariant = |at| old.is_surely_invariant(at) && new.is_surely_invariant(at);
                let slot = |at| if is_invariant(at) { Slot::Invariant } else { Slot::Shared(at) };
                slots = [(); 2].map(|()| (0..old.slots.len()).map(slot).collect());
            }
            let (pair, changes_memory) =
                (Some(number), old.it.changes_memory || new.it.changes_memory);
            for ((side, it), slots) in
                [(Side::Before, old), (Side::After, new)].into_iter().zip(slots)
            {
                plan.summaries.insert((side, it.it.id), Summary { pair, slots, changes_memory });
            }
        }
        plan
    };
    let is_paired = |at: usize, side: usize| pairs.iter().any(|pair| [pair.0, pair.1][side] == at);
    let can_stand = |(side, loops): (usize, &Vec<Seen>)| {
        loops.iter().enumerate().all(|(at, it)| it.is_idle() || is_paired(at, side))
    };
    let mut plans = Vec::from_iter([false, true].map(plan));
    plans.retain(|_| [&old, &new].into_iter().enumerate().all(can_stand));
    plans.dedup_by(|one, other| one.summaries == other.summaries);
    plans
}
