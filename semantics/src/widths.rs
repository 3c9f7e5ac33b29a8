//! Sets of choices of widths: one width for each type variable that is left open.

mod inequalities;

use crate::Number;
use inequalities::{may_hold, opposite, reduced};
use plumb_ir::{MAX_OPEN_WIDTH, OpenWidth, WORD_BITS, Word, low_mask};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

/// The widths that one variable may have. Bit `w - 1` stands for `w`.
pub type Domain = u128;

/// Bit `GAP_ZERO + b - a` of a set of gaps allows the widths `a` and `b`.
const GAP_ZERO: u32 = MAX_OPEN_WIDTH - 1;

/// The choices in which each variable is in its domain, each pair of variables has one of its gaps, and no
/// inequality is negative. It is never empty. With no variable, it has one member, which is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Widths {
    domains: BTreeMap<usize, Domain>,
    gaps: BTreeMap<(usize, usize), Word>,
    inequalities: BTreeSet<OpenWidth>,
}

pub fn domain_of(widths: impl IntoIterator<Item = u32>) -> Domain {
    widths.into_iter().fold(0, |domain, width| domain | 1 << (width - 1))
}

pub fn widths_in(domain: Domain) -> impl DoubleEndedIterator<Item = u32> + Clone {
    (1..=MAX_OPEN_WIDTH).filter(move |width| domain >> (width - 1) & 1 == 1)
}

/// The narrower half of `domain`, rounded down.
pub fn narrower_half(domain: Domain) -> Domain {
    domain_of(widths_in(domain).take(domain.count_ones() as usize / 2))
}

/// Each run of set bits, where bit 0 stands for `first`.
fn runs(mut bits: Word, first: i32) -> Vec<RangeInclusive<i32>> {
    let mut runs = Vec::new();
    while bits != 0 {
        let start = bits.trailing_zeros();
        let end = start + (bits >> start).trailing_ones();
        runs.push(first + start as i32..=first + end as i32 - 1);
        bits &= !low_mask(end);
    }
    runs
}

impl Widths {
    /// No domain may be empty.
    pub fn new(domains: impl IntoIterator<Item = (usize, Domain)>) -> Widths {
        Widths { domains: domains.into_iter().collect(), ..Widths::default() }
    }

    pub fn is_open(&self) -> bool {
        !self.domains.is_empty()
    }

    pub fn vars(&self) -> impl Iterator<Item = usize> {
        self.domains.keys().copied()
    }

    pub fn domain(&self, var: usize) -> Domain {
        self.domains[&var]
    }

    /// The runs of widths that `var` may have.
    pub fn ranges(&self, var: usize) -> Vec<RangeInclusive<i32>> {
        runs(self.domain(var).into(), 1)
    }

    /// For some pairs of variables, the runs of values that the second's width less the first's may have.
    pub fn gaps(&self) -> impl Iterator<Item = ((usize, usize), Vec<RangeInclusive<i32>>)> {
        self.gaps.iter().map(|(pair, gaps)| (*pair, runs(*gaps, -(GAP_ZERO as i32))))
    }

    /// Sums of widths that are not negative.
    pub fn inequalities(&self) -> impl Iterator<Item = &OpenWidth> {
        self.inequalities.iter()
    }

    /// Bounds on a real width, or on an open one that a term has.
    pub fn bounds(&self, width: u32) -> [u32; 2] {
        let Some(sum) = OpenWidth::unpack(width) else { return [width; 2] };
        let [mut least, mut most] = self.span(&sum);
        for other in &self.inequalities {
            least = least.max(self.span(&sum.clone().plus(-1, other))[0]);
            most = most.min(self.span(&sum.clone().plus(1, other))[1]);
        }
        [least, most].map(|bound| bound.clamp(1, WORD_BITS.into()) as u32)
    }

    /// The least and the greatest value of `sum`, going by each variable's domain alone.
    fn span(&self, sum: &OpenWidth) -> [i64; 2] {
        sum.factors.iter().fold([sum.offset; 2], |[least, most], &(var, factor)| {
            let domain = self.domain(var);
            let ends = [domain.trailing_zeros() + 1, domain.ilog2() + 1];
            let [a, b] = ends.map(|end| factor * i64::from(end));
            [least + a.min(b), most + a.max(b)]
        })
    }

    /// A set that has at least what this one's members give to the `wanted` variables. Inequalities are often
    /// chained through other variables, so with any of those it is this one.
    pub fn only(&self, is_wanted: impl Fn(usize) -> bool) -> Widths {
        let mut kept = self.clone();
        if self.inequalities.is_empty() || !self.vars().any(&is_wanted) {
            kept.domains.retain(|var, _| is_wanted(*var));
            kept.gaps.retain(|(a, b), _| is_wanted(*a) && is_wanted(*b));
            kept.inequalities.clear();
        }
        kept
    }

    /// The members in which `var` is in `domain`, if there are any.
    pub fn within(&self, var: usize, domain: Domain) -> Option<Widths> {
        self.clone().cut(var, domain).filter(Widths::has_member)
    }

    /// Each member, in lexicographic order, as widths by variable.
    pub fn members(&self) -> impl Iterator<Item = Vec<u32>> + use<> {
        self.walk(if self.inequalities.is_empty() { Widths::has_member } else { Widths::may_hold })
    }

    fn walk(&self, is_worthwhile: fn(&Widths) -> bool) -> impl Iterator<Item = Vec<u32>> + use<> {
        let mut pending = vec![self.clone()];
        std::iter::from_fn(move || {
            loop {
                let set = pending.pop()?;
                let Some((&var, &domain)) = set.domains.iter().find(|(_, it)| it.count_ones() > 1)
                else {
                    return Some(set.least_of_each());
                };
                let least = domain & domain.wrapping_neg();
                pending.extend(
                    [!least, least]
                        .map(|part| set.clone().cut(var, part))
                        .into_iter()
                        .flatten()
                        .filter(is_worthwhile),
                );
            }
        })
    }

    pub fn narrowest(&self) -> Vec<u32> {
        self.members().next().expect("a set of widths is never empty")
    }

    /// A member, if `choose` does not run into a dead end when it takes a width from each domain in turn.
    pub fn pick(&self, mut choose: impl FnMut(Domain) -> u32) -> Option<Vec<u32>> {
        let chosen = self.vars().try_fold(self.clone(), |set, var| {
            let width = choose(set.domain(var));
            set.cut(var, domain_of([width]))
        });
        Some(chosen?.least_of_each())
    }

    /// A member that is as wide as is easy to find.
    pub fn wide_member(&self) -> Vec<u32> {
        self.pick(|domain| domain.ilog2() + 1).unwrap_or_else(|| self.narrowest())
    }

    /// False only if it has no member.
    fn may_hold(&self) -> bool {
        let within = |sum: OpenWidth, runs: Vec<RangeInclusive<i32>>| {
            let (least, most) = (*runs[0].start(), *runs[runs.len() - 1].end());
            [
                OpenWidth::fixed((-least).into()).plus(1, &sum),
                OpenWidth::fixed(most.into()).plus(-1, &sum),
            ]
        };
        let domains = self.vars().flat_map(|var| within(OpenWidth::var(var), self.ranges(var)));
        let gaps = self.gaps().flat_map(|((a, b), runs)| {
            within(OpenWidth::var(b).plus(-1, &OpenWidth::var(a)), runs)
        });
        may_hold(domains.chain(gaps).chain(self.inequalities.iter().cloned()).collect())
    }

    /// With no inequality, only a cycle of gaps can leave a tightened set empty. Walking anything else too would
    /// take exponential time.
    fn has_member(&self) -> bool {
        if !self.inequalities.is_empty() {
            return self.may_hold() && self.members().next().is_some();
        }
        let mut cycles = self.clone();
        while let Some(leaf) =
            cycles.domains.keys().copied().find(|var| cycles.neighbours(*var).nth(1).is_none())
        {
            cycles = cycles.only(|var| var != leaf);
        }
        while let Some(&first) = cycles.domains.keys().next() {
            let (mut related, mut pending) = (BTreeSet::from([first]), vec![first]);
            while let Some(var) = pending.pop() {
                pending.extend(cycles.neighbours(var).filter(|it| related.insert(*it)));
            }
            if cycles.only(|var| related.contains(&var)).walk(|_| true).next().is_none() {
                return false;
            }
            cycles = cycles.only(|var| !related.contains(&var));
        }
        true
    }

    fn neighbours(&self, var: usize) -> impl Iterator<Item = usize> {
        self.gaps.keys().filter(move |(a, b)| var == *a || var == *b).map(move |(a, b)| a + b - var)
    }

    fn least_of_each(&self) -> Vec<u32> {
        let mut widths = vec![0; self.vars().last().map_or(0, |last| last + 1)];
        for (var, domain) in &self.domains {
            widths[*var] = domain.trailing_zeros() + 1;
        }
        widths
    }

    fn cut(mut self, var: usize, domain: Domain) -> Option<Widths> {
        *self.domains.get_mut(&var).expect("the variable is open") &= domain;
        self.tightened()
    }

    /// Drops each width that has no partner in a related variable; `None` if that leaves a variable none.
    fn tightened(mut self) -> Option<Widths> {
        loop {
            let mut has_changed = false;
            for (&(a, b), gaps) in &self.gaps {
                let (mut firsts, mut seconds) = (0, 0);
                let (old_firsts, old_seconds) = (self.domains[&a], self.domains[&b]);
                for width in widths_in(old_firsts) {
                    let partners = partners(*gaps, width) & old_seconds;
                    firsts |= Domain::from(partners != 0) << (width - 1);
                    seconds |= partners;
                }
                has_changed |= (firsts, seconds) != (old_firsts, old_seconds);
                self.domains.extend([(a, firsts), (b, seconds)]);
            }
            if self.domains.values().any(|domain| *domain == 0) {
                return None;
            }
            for sum in &self.inequalities {
                let slack = Some(self.span(sum)[1]).filter(|most| *most >= 0)?;
                for &(var, factor) in &sum.factors {
                    // How far it may be from the end of its domain that is best for the sum.
                    let (old, reach) = (self.domains[&var], (slack / factor.abs()).min(128) as u32);
                    let new = match factor > 0 {
                        true => old & Domain::MAX << old.ilog2().saturating_sub(reach),
                        false => old & low_mask(old.trailing_zeros() + reach + 1).as_u128(),
                    };
                    has_changed |= new != old;
                    self.domains.insert(var, new);
                }
            }
            if !has_changed {
                return Some(self);
            }
        }
    }

    /// The members at which `sum` is not negative, if there are any.
    fn with(&self, sum: OpenWidth) -> Option<Widths> {
        let mut part = self.clone();
        match self.span(&sum) {
            [least, _] if least >= 0 => return Some(part),
            [_, most] if most < 0 => return None,
            _ => part.inequalities.insert(reduced(sum)),
        };
        part.tightened().filter(Widths::has_member)
    }

    /// Splits on the first comparison of a linear `question` that goes both ways, or else answers it.
    fn split_by_inequality(&self, question: &Number) -> Option<Vec<(Widths, Option<bool>)>> {
        if let Some(enough) = question.sufficient_inequalities() {
            let holds = enough.iter().all(|sum| self.with(opposite(sum)).is_none());
            return holds.then(|| vec![(self.clone(), Some(true))]);
        }
        for sum in question.deciding_inequalities()? {
            if let (Some(no), Some(yes)) = (self.with(opposite(&sum)), self.with(sum)) {
                return Some(vec![(no, None), (yes, None)]);
            }
        }
        Some(vec![(self.clone(), Some(question.holds(&self.narrowest())))])
    }

    /// One or two sets that make up this one, narrowest first. Each comes with the answer that all of its
    /// members give to `question`, or with none if it has to be split again.
    pub(crate) fn split(&self, question: &Number) -> Vec<(Widths, Option<bool>)> {
        let mut free = Vec::from_iter(question.vars());
        free.retain(|var| self.domain(*var).count_ones() > 1);
        let mut widths = self.least_of_each();
        let sides = match free[..] {
            [] => return vec![(self.clone(), Some(question.holds(&widths)))],
            [var] => {
                let yes = domain_of(widths_in(self.domain(var)).filter(|width| {
                    widths[var] = *width;
                    question.holds(&widths)
                }));
                Some([!yes, yes].map(|domain| self.clone().cut(var, domain)))
            }
            [a, b] => self.split_by_gap(question, a, b),
            _ => None,
        };
        let (sides, answers) = match sides {
            Some(sides) => (sides, [Some(false), Some(true)]),
            None if let Some(parts) = self.split_by_inequality(question) => return parts,
            None => {
                let half = narrower_half(self.domain(free[0]));
                ([half, !half].map(|domain| self.clone().cut(free[0], domain)), [None; 2])
            }
        };
        let parts = sides.into_iter().zip(answers).filter_map(|(set, answer)| Some((set?, answer)));
        let mut parts: Vec<_> = parts.filter(|(set, _)| set.has_member()).collect();
        parts.sort_by_cached_key(|(set, _)| set.narrowest().iter().sum::<u32>());
        parts
    }

    /// Where `question` is false, and where it is true, if the gap between `a` and `b` decides it.
    fn split_by_gap(&self, question: &Number, a: usize, b: usize) -> Option<[Option<Widths>; 2]> {
        let allowed = self.gaps.get(&(a, b)).copied().unwrap_or(Word::MAX);
        let (mut widths, mut gaps) = (self.least_of_each(), [Word::ZERO; 2]);
        for first in widths_in(self.domain(a)) {
            for second in widths_in(partners(allowed, first) & self.domain(b)) {
                (widths[a], widths[b]) = (first, second);
                gaps[usize::from(question.holds(&widths))] |=
                    Word::ONE << (GAP_ZERO + second - first);
            }
        }
        let part = |side: usize| match (gaps[side] != 0, gaps[1 - side] != 0) {
            (false, _) => None,
            (true, false) => Some(self.clone()),
            (true, true) => {
                let mut part = self.clone();
                part.gaps.insert((a, b), gaps[side]);
                part.tightened()
            }
        };
        (gaps[0] & gaps[1] == 0).then(|| [0, 1].map(part))
    }
}

/// The widths that `gaps` allow the second variable, where the first has `width`.
fn partners(gaps: Word, width: u32) -> Domain {
    (gaps >> (MAX_OPEN_WIDTH - width)).as_u128()
}

#[cfg(test)]
mod tests {
    use super::*;
    use plumb_ir::BinaryOp::{Add, Equal, Less, Multiply, Remainder};

    #[test]
    fn a_cycle_that_nothing_meets_is_seen_past_other_variables() {
        let mut widths = Widths::new((0..8).map(|var| (var, Domain::MAX)));
        let gaps = |gaps: &[u32]| gaps.iter().map(|gap| Word::ONE << (GAP_ZERO + gap - 1)).sum();
        // Each differs from the others by one, and only the parity of the three rules that out.
        widths.gaps.extend([(5, 6), (6, 7), (5, 7)].map(|pair| (pair, gaps(&[0, 2]))));
        assert!(!widths.clone().tightened().unwrap().has_member());
        widths.gaps.insert((5, 7), gaps(&[1]));
        assert_eq!(widths.narrowest(), [1, 1, 1, 1, 1, 1, 2, 1]);
    }

    /// A choice that is lost here would be fired at, and never proved.
    #[test]
    fn splitting_keeps_every_choice_once_and_answers_it_rightly() {
        let [a, b, c] = [0, 1, 2].map(|var| move || Number::Width(var));
        let questions = [
            a().with(Less, b()),
            c().with(Equal, b()),
            a().with(Multiply, 2.into()).with(Less, c()),
            b().with(Remainder, a().with(Add, (-2).into())),
            a().with(Add, b()).with(Less, c()),
            b().fits(OpenWidth::of_var(0)),
            a().with(Add, c()).with(Equal, b().with(Multiply, 2.into())),
            a().with(Add, b()).fits(OpenWidth::of_var(2)),
            c().with(Add, b()).within(5, 130),
        ];
        let domain = domain_of([1, 2, 3, 5, 8, 64, 127, 128]);
        let whole = Widths::new([0, 1, 2].map(|var| (var, domain)));
        let mut sets = vec![whole.clone()];
        for question in &questions {
            let mut pending = std::mem::take(&mut sets);
            while let Some(set) = pending.pop() {
                for (part, answer) in set.split(question) {
                    assert!(part.members().all(|it| answer != Some(!question.holds(&it))));
                    if answer.is_some() { &mut sets } else { &mut pending }.push(part);
                }
            }
            let mut all: Vec<_> = sets.iter().flat_map(Widths::members).collect();
            all.sort();
            assert_eq!(all.len(), 8 * 8 * 8);
            assert_eq!(all, Vec::from_iter(whole.members()));
        }
    }
}
