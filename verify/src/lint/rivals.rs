//! Finds the few rules that could match wherever another does: by their patterns, and by the constants that
//! their guards ask for. Rules that differ only in another guard are all rivals.

use super::Pass;
use super::shadows::Sample;
use plumb_ir::{OpKey, PatternKind, Prim, Rule, Term, Word};
use plumb_semantics::{Input, Plan};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// So many rules of one pattern cost less to compare than to sort by their constants.
const MAX_UNSORTED: usize = 4;

/// A pattern node, without what is below it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    Any,
    Constant,
    Narrow,
    Op(OpKey, Option<usize>, usize),
}

/// The step of a node, and the nodes below it.
fn step(rule: &Rule, node: usize) -> (Step, &[usize]) {
    match &rule.pattern[node].kind {
        PatternKind::Any | PatternKind::Same(_) => (Step::Any, &[]),
        PatternKind::Constant(_) => (Step::Constant, &[]),
        PatternKind::Narrow(inner) => (Step::Narrow, std::slice::from_ref(inner)),
        PatternKind::Op(op) => (Step::Op(op.op, op.result, op.params.len()), &op.params),
    }
}

/// The nodes of a pattern, each before those below it.
fn preorder(rule: &Rule) -> Vec<usize> {
    let (mut order, mut pending) = (Vec::new(), vec![0]);
    while let Some(node) = pending.pop() {
        order.push(node);
        pending.extend(step(rule, node).1);
    }
    order
}

/// A node whose constant must be one value for the guard to hold, and that value.
fn pin(plan: &Plan) -> Option<(usize, Word)> {
    let (terms, node) = (&plan.terms, |term: Term| {
        plan.inputs.iter().find_map(|(input, var)| match input {
            Input::Bits(node) if *var == term => Some(*node),
            _ => None,
        })
    });
    let conjuncts = terms.walk(&[plan.guard], |term| terms.prim(term) != Some(Prim::And));
    conjuncts.into_iter().filter(|term| terms.prim(*term) == Some(Prim::Eq)).find_map(|term| {
        let &[a, b] = terms.args(term) else { return None };
        node(a).zip(terms.as_const(b)).or(node(b).zip(terms.as_const(a)))
    })
}

/// Rules, by a place in their pattern and the constant that they need there, if they need one.
type ByPin = FxHashMap<Option<(usize, Word)>, Vec<usize>>;

/// A trie of patterns.
#[derive(Default)]
pub(super) struct Rivals {
    below: FxHashMap<Step, Rivals>,
    /// Those whose patterns end here, and so differ only in constants, types, modes and guards.
    rules: Vec<usize>,
    has_wanted: bool,
    by_pin: OnceLock<ByPin>,
}

impl Rivals {
    pub fn of(rules: &[&Rule], is_wanted: impl Fn(usize) -> bool) -> Rivals {
        let mut all = Rivals::default();
        for (at, rule) in rules.iter().enumerate() {
            let steps = preorder(rule).into_iter().map(|node| step(rule, node).0);
            let end = steps.fold(&mut all, |trie, step| trie.below.entry(step).or_default());
            end.rules.push(at);
            end.has_wanted |= is_wanted(at);
        }
        all
    }

    /// Each end whose patterns are as general as that of `rule`, with the node of `rule` at each of their places.
    fn ends(&self, rule: &Rule) -> Vec<(&Rivals, Vec<usize>)> {
        let (mut found, mut ways) = (Vec::new(), vec![(self, vec![0], Vec::new())]);
        while let Some((trie, mut pending, mut places)) = ways.pop() {
            let Some(node) = pending.pop().map(|node| rule.original(node)) else {
                found.push((trie, places));
                continue;
            };
            places.push(node);
            let (own, below) = step(rule, node);
            if let Some(next) = trie.below.get(&own).filter(|_| own != Step::Any) {
                ways.push((next, [&pending, below].concat(), places.clone()));
            }
            ways.extend(trie.below.get(&Step::Any).map(|next| (next, pending, places)));
        }
        found
    }

    fn by_pin(&self, pass: &Pass) -> &ByPin {
        self.by_pin.get_or_init(|| {
            let mut by_pin = ByPin::default();
            for &at in &self.rules {
                let order = preorder(pass.rules[at]);
                let place = |(node, word)| Some((order.iter().position(|it| *it == node)?, word));
                for instance in pass.instances(at) {
                    by_pin.entry(pin(&instance.plan).and_then(place)).or_default().push(at);
                }
            }
            by_pin.values_mut().for_each(Vec::dedup);
            by_pin
        })
    }

    /// In order, some rules among which is each that matches wherever the one at `at` does, if one of the two is
    /// wanted. Also gives a sample of what that one matches, if it took one.
    pub fn of_rule(&self, pass: &Pass, at: usize, is_wanted: bool) -> (Vec<usize>, Option<Sample>) {
        let mut ends = self.ends(pass.rules[at]);
        ends.retain(|(end, _)| (is_wanted || end.has_wanted) && end.rules != [at]);
        let is_crowded = |end: &Rivals| end.rules.len() > MAX_UNSORTED;
        let sample = ends.iter().any(|it| is_crowded(it.0)).then(|| pass.sample(at)).flatten();
        let mut found = Vec::new();
        for (end, places) in ends {
            let Some(sample) = sample.as_ref().filter(|_| is_crowded(end)) else {
                found.extend(&end.rules);
                continue;
            };
            let plan = &pass.instances(at)[sample.instance].plan;
            let word = |node: usize| sample.of_input(plan, Input::Bits(node));
            let pins = places.iter().enumerate().map(|(place, node)| Some((place, word(*node))));
            found.extend(pins.chain([None]).filter_map(|it| end.by_pin(pass).get(&it)).flatten());
        }
        found.sort_unstable();
        found.dedup();
        (found, sample)
    }
}
