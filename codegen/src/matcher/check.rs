//! Reads each path of a matcher back as a pattern, and compares that with its rule's.

use super::{Binding, Leaf, Matcher, Place, Test, Want, swaps_at};
use plumb_ir::{OpPattern, PatternKind, Registry, Rule};
use std::collections::{BTreeMap, BTreeSet};

/// A fault of the generator, which no rule can cause.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the matcher that was generated for `{rule}` is wrong: {fault}")]
pub struct Mismatch {
    rule: String,
    fault: &'static str,
}

type Checked = Result<(), &'static str>;

fn ensure(holds: bool, fault: &'static str) -> Checked {
    holds.then_some(()).ok_or(fault)
}

impl Matcher {
    /// That each path tests exactly its rule's pattern, and each rule has one for each order of its operands.
    pub fn check(&self, registry: &Registry, rules: &[(usize, &Rule)]) -> Result<(), Mismatch> {
        let mut paths = BTreeMap::<usize, Vec<_>>::new();
        self.visit(&mut Vec::new(), &mut |leaf, tests| {
            paths.entry(leaf.rule).or_default().push((leaf, tests.to_vec()))
        });
        for (number, rule) in rules {
            let paths = paths.remove(number).unwrap_or_default();
            let nodes = (0..rule.pattern.len()).filter(|node| swaps_at(registry, rule, *node));
            let commuting = nodes.fold(0u64, |all, node| all | 1 << node);
            let orders = BTreeSet::from_iter(paths.iter().map(|(leaf, _)| leaf.swaps));
            let has_each_order = paths.len() == 1 << commuting.count_ones()
                && orders.len() == paths.len()
                && orders.iter().all(|swaps| swaps & !commuting == 0);
            let checked = ensure(has_each_order, "an order of operands is missing or repeated");
            let each = |(leaf, tests)| Path { registry, rule, leaf, tests }.check();
            (checked.and_then(|()| paths.into_iter().try_for_each(each)))
                .map_err(|fault| Mismatch { rule: rule.name.clone(), fault })?;
        }
        ensure(paths.is_empty(), "it is no rule of this matcher")
            .map_err(|fault| Mismatch { rule: format!("{:?}", paths.keys()), fault })
    }

    fn visit<'a>(
        &'a self,
        tests: &mut Vec<&'a Test>,
        on_leaf: &mut impl FnMut(&'a Leaf, &[&'a Test]),
    ) {
        self.leaves.iter().for_each(|leaf| on_leaf(leaf, tests));
        for (test, below) in &self.branches {
            tests.push(test);
            below.visit(tests, on_leaf);
            tests.pop();
        }
    }
}

struct Path<'a> {
    registry: &'a Registry,
    rule: &'a Rule,
    leaf: &'a Leaf,
    /// Those that no node has accounted for yet.
    tests: Vec<&'a Test>,
}

impl<'a> Path<'a> {
    fn check(mut self) -> Checked {
        ensure(self.leaf.bindings.len() == self.rule.pattern.len(), "a node is not bound")?;
        self.check_order()?;
        self.node(0, &Place::new())?;
        ensure(self.tests.is_empty(), "it tests more than the pattern does")
    }

    /// Each test looks only at what an earlier one has found.
    fn check_order(&self) -> Checked {
        let (mut ops, mut opened) = (Vec::new(), Vec::<&[usize]>::new());
        self.tests.iter().try_for_each(|test| {
            let is_known =
                |place: &Place| place.split_last().is_none_or(|it| opened.contains(&it.1));
            let is_in_order = match test {
                Test::Op(place, _) | Test::Constant(place) => is_known(place),
                Test::Same(one, other) => is_known(one) && is_known(other),
                Test::Modes { place, .. } | Test::Result(place, _) | Test::Operands(place, _) => {
                    ops.contains(&place)
                }
            };
            match test {
                Test::Op(place, op) if self.registry.op(*op).is_chain() => ops.push(place),
                Test::Op(place, _) | Test::Operands(place, _) => {
                    ops.push(place);
                    opened.push(place);
                }
                _ => {}
            }
            ensure(is_in_order, "a test comes before the op that it looks into")
        })
    }

    fn take(&mut self, is_wanted: impl Fn(&Test) -> bool) -> Result<&'a Test, &'static str> {
        let at = self.tests.iter().position(|test| is_wanted(test));
        Ok(self.tests.remove(at.ok_or("a test of the pattern is missing")?))
    }

    fn expect(&mut self, wanted: Test) -> Checked {
        self.take(|test| *test == wanted).map(drop)
    }

    fn is_bound(&self, node: usize, wanted: Binding) -> Checked {
        ensure(self.leaf.bindings[node] == wanted, "a node is bound to another value")
    }

    fn place_of(&self, node: usize) -> Place {
        let (Binding::Op(place) | Binding::Value(place) | Binding::Prefix(place, _)) =
            &self.leaf.bindings[node];
        place.clone()
    }

    fn node(&mut self, node: usize, place: &Place) -> Checked {
        match &self.rule.pattern[node].kind {
            PatternKind::Op(op) => return self.op(node, op, place),
            PatternKind::Any => {}
            PatternKind::Constant(_) => self.expect(Test::Constant(place.clone()))?,
            PatternKind::Same(first) => {
                self.expect(Test::Same(self.place_of(*first), place.clone()))?
            }
            PatternKind::Narrow(container) => self.node(*container, place)?,
        }
        self.is_bound(node, Binding::Value(place.clone()))
    }

    fn op(&mut self, node: usize, op: &OpPattern, place: &Place) -> Checked {
        let (def, below) = (self.registry.op(op.op), |at| [place, &[at][..]].concat());
        self.is_bound(node, Binding::Op(place.clone()))?;
        self.expect(Test::Op(place.clone(), op.op))?;
        if op.mask != 0 {
            self.expect(Test::Modes { place: place.clone(), mask: op.mask, value: op.value })?;
        }
        if let (Some(result), [_, _, ..]) = (op.result, &def.results[..]) {
            self.expect(Test::Result(place.clone(), result as u32))?;
        }
        if !def.is_chain() {
            let positions = def.operand_positions(self.leaf.swaps >> node & 1 == 1);
            return op.params.iter().zip(positions).try_for_each(|(param, at)| match at {
                Some(at) => self.node(*param, &below(at)),
                None => self.is_bound(*param, Binding::Op(place.clone())),
            });
        }
        let operands = self.rule.operands_of(node);
        let test = self.take(|test| matches!(test, Test::Operands(at, _) if at == place))?;
        let wants = if let Test::Operands(_, wants) = test { &wants[..] } else { &[] };
        let fits = |(operand, want): (&usize, &Want)| self.may_want(*operand, want);
        let are_right = wants.len() == operands.len() && operands.iter().zip(wants).all(fits);
        ensure(are_right, "a chain's operands are handed out wrongly")?;
        let mut prefix = op.params[0];
        for count in (2..operands.len()).rev() {
            self.is_bound(prefix, Binding::Prefix(place.clone(), count))?;
            if let PatternKind::Op(op) = &self.rule.pattern[prefix].kind {
                prefix = op.params[0];
            }
        }
        (0..).zip(operands).try_for_each(|(at, operand)| self.node(operand, &below(at)))
    }

    fn may_want(&self, node: usize, want: &Want) -> bool {
        let pattern = &self.rule.pattern[node];
        pattern.is_group == (*want == Want::Rest)
            && match (want, &pattern.kind) {
                (Want::Op(wanted), PatternKind::Op(op)) => *wanted == op.op,
                (Want::Same(place), PatternKind::Same(first)) => *place == self.place_of(*first),
                (Want::Constant, PatternKind::Constant(_))
                | (Want::Any, PatternKind::Any)
                | (Want::Certain | Want::Rest, _) => true,
                _ => false,
            }
    }
}
