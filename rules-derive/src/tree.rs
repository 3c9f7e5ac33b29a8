//! One decision tree for all the rules of a pass: a test that several rules make is made once.

use plumb_ir::{Modes, OpKey, OpPattern, PatternKind, Registry, Rule};

/// A value, by the operands that lead to it from the root.
pub type Place = Vec<usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    /// Some e-node of the class is this op. The tests below see that e-node.
    Op(Place, OpKey),
    Modes {
        place: Place,
        mask: Modes,
        value: Modes,
    },
    Result(Place, u32),
    Constant(Place),
    Same(Place, Place),
}

/// What a pattern node is bound to.
#[derive(Clone, Debug)]
pub enum Binding {
    Node(Place),
    Class(Place),
}

pub struct Leaf {
    pub rule: u32,
    pub swaps: u64,
    pub bindings: Vec<Binding>,
}

#[derive(Default)]
pub struct Tree {
    /// The matches that are complete here.
    pub leaves: Vec<Leaf>,
    pub branches: Vec<(Test, Tree)>,
}

impl Tree {
    /// Adds a rule once for each way to swap the operands of its commutative ops.
    pub fn add(&mut self, registry: &Registry, rule: &Rule, index: usize) {
        let commuting = (0..rule.pattern.len())
            .filter(|node| matches!(&rule.pattern[*node].kind, PatternKind::Op(op) if op.commutes));
        let all_swaps = commuting.fold(vec![0u64], |all, node| {
            all.iter().flat_map(|swaps| [*swaps, swaps | 1 << node]).collect()
        });
        for swaps in all_swaps {
            let (tests, bindings) = flatten(registry, rule, swaps);
            let end = tests.into_iter().fold(&mut *self, |tree, test| {
                let at = tree
                    .branches
                    .iter()
                    .position(|(known, _)| *known == test)
                    .unwrap_or(tree.branches.len());
                if at == tree.branches.len() {
                    tree.branches.push((test, Tree::default()));
                }
                &mut tree.branches[at].1
            });
            end.leaves.push(Leaf { rule: index as u32, swaps, bindings });
        }
    }
}

fn op_tests(place: &Place, op: &OpPattern) -> impl Iterator<Item = Test> {
    let modes = (op.mask != 0).then(|| Test::Modes {
        place: place.clone(),
        mask: op.mask,
        value: op.value,
    });
    let result = op
        .result
        .filter(|_| op.result_elems.len() > 1)
        .map(|result| Test::Result(place.clone(), result as u32));
    [Test::Op(place.clone(), op.op)].into_iter().chain(modes).chain(result)
}

/// A pattern's tests, shallowest first so that rules share the most, and its bindings.
fn flatten(registry: &Registry, rule: &Rule, swaps: u64) -> (Vec<Test>, Vec<Binding>) {
    let (mut tests, mut bindings) =
        (Vec::new(), vec![Binding::Class(Place::new()); rule.pattern.len()]);
    let mut places = vec![Place::new(); rule.pattern.len()];
    for (node, pattern) in rule.pattern.iter().enumerate() {
        let place = places[node].clone();
        match &pattern.kind {
            PatternKind::Op(op) => {
                tests.extend(op_tests(&place, op));
                bindings[node] = Binding::Node(place.clone());
                for (&param, operand) in op
                    .params
                    .iter()
                    .zip(registry.op(op.op).operand_positions(swaps >> node & 1 == 1))
                {
                    places[param] = place.iter().copied().chain(operand).collect();
                    bindings[param] = if operand.is_some() {
                        Binding::Class(places[param].clone())
                    } else {
                        Binding::Node(place.clone())
                    };
                }
            }
            PatternKind::Constant(_) if matches!(bindings[node], Binding::Class(_)) => {
                tests.push(Test::Constant(place))
            }
            PatternKind::Same(first) => tests.push(Test::Same(places[*first].clone(), place)),
            PatternKind::Narrow(container) => {
                (places[*container], bindings[*container]) = (place.clone(), Binding::Class(place))
            }
            PatternKind::Any | PatternKind::Constant(_) => {}
        }
    }
    tests.sort_by_key(|test| match test {
        Test::Op(place, _)
        | Test::Modes { place, .. }
        | Test::Result(place, _)
        | Test::Constant(place) => (place.len(), false, place.clone()),
        Test::Same(one, other) => (one.len().max(other.len()), true, Place::new()),
    });
    (tests, bindings)
}
