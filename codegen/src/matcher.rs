//! One decision tree for any number of patterns: a test that several make is made once.

mod check;

pub use check::Mismatch;

use plumb_ir::{Modes, OpKey, OpPattern, PatternKind, Registry, Rule};

/// A value, by the operands that lead to it from the root. Below a chain, a number counts its [`Want`]s.
pub type Place = Vec<usize>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Test {
    /// The value is a result of this op. The tests below see that op.
    Op(Place, OpKey),
    Modes {
        place: Place,
        mask: Modes,
        value: Modes,
    },
    Result(Place, u32),
    /// Hands out all the operands of a chain, in each way. It takes one for each `Want`, or one or more for a rest.
    /// They stay in order unless the op is commutative, and is associative or has two operands.
    Operands(Place, Vec<Want>),
    Constant(Place),
    Same(Place, Place),
}

/// What a chain's pattern asks of an operand. It only spares ways that the tests below would refuse, and those that
/// ask most choose first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Want {
    Op(OpKey),
    Constant,
    /// The value at a place that the pattern has earlier.
    Same(Place),
    /// Something else depends on which operand it is.
    Certain,
    /// Any will do, so beside a rest only one need be tried.
    Any,
    Rest,
}

/// What a pattern node is bound to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The op at a place. Its `attr`s are bound so too, and the operands of one that `is construct`.
    Op(Place),
    /// A container is bound to the value that it holds.
    Value(Place),
    /// The chain at a place, on only the operands of so many of its first [`Want`]s.
    Prefix(Place, usize),
}

#[derive(Clone, Debug)]
pub struct Leaf {
    /// The number that the rule was given with.
    pub rule: usize,
    /// A bit for each pattern node whose first two operands are swapped.
    pub swaps: u64,
    pub bindings: Vec<Binding>,
}

#[derive(Clone, Debug, Default)]
pub struct Matcher {
    /// The matches that are complete here.
    pub leaves: Vec<Leaf>,
    pub branches: Vec<(Test, Matcher)>,
}

impl Matcher {
    /// The tree of these numbered rules, once each of its paths has been checked against its rule.
    pub fn new(registry: &Registry, rules: &[(usize, &Rule)]) -> Result<Matcher, Mismatch> {
        let mut matcher = Matcher::default();
        rules.iter().for_each(|(number, rule)| matcher.add(registry, rule, *number));
        matcher.check(registry, rules)?;
        Ok(matcher)
    }

    /// Adds a rule once for each way to swap the operands of its commutative ops.
    fn add(&mut self, registry: &Registry, rule: &Rule, number: usize) {
        let commuting = (0..rule.pattern.len()).filter(|node| swaps_at(registry, rule, *node));
        let all_swaps = commuting.fold(vec![0u64], |all, node| {
            all.iter().flat_map(|swaps| [*swaps, swaps | 1 << node]).collect()
        });
        for swaps in all_swaps {
            let (tests, bindings) = flatten(registry, rule, swaps);
            let end = tests.into_iter().fold(&mut *self, |tree, test| {
                let at = tree.branches.iter().position(|(known, _)| *known == test);
                let at = at.unwrap_or_else(|| {
                    tree.branches.push((test, Matcher::default()));
                    tree.branches.len() - 1
                });
                &mut tree.branches[at].1
            });
            end.leaves.push(Leaf { rule: number, swaps, bindings });
        }
    }
}

fn swaps_at(registry: &Registry, rule: &Rule, node: usize) -> bool {
    matches!(&rule.pattern[node].kind, PatternKind::Op(op) if op.commutes && !registry.op(op.op).is_chain())
}

fn is_prefix(rule: &Rule, node: usize) -> bool {
    rule.pattern[node].is_group && matches!(rule.pattern[node].kind, PatternKind::Op(_))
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

fn want(rule: &Rule, node: usize, places: &[Place]) -> Want {
    match &rule.pattern[node].kind {
        _ if rule.pattern[node].is_group => Want::Rest,
        PatternKind::Op(op) => Want::Op(op.op),
        PatternKind::Constant(_) => Want::Constant,
        // Its place may be below an op that is matched later.
        PatternKind::Same(first) if (1..=places[node].len()).contains(&places[*first].len()) => {
            Want::Same(places[*first].clone())
        }
        _ if rule.takes_any(node) => Want::Any,
        _ => Want::Certain,
    }
}

/// A pattern's tests, in the order of their places so that rules share the most, and its bindings.
fn flatten(registry: &Registry, rule: &Rule, swaps: u64) -> (Vec<Test>, Vec<Binding>) {
    let (mut tests, mut bindings) =
        (Vec::new(), vec![Binding::Value(Place::new()); rule.pattern.len()]);
    let mut places = vec![Place::new(); rule.pattern.len()];
    for (node, pattern) in rule.pattern.iter().enumerate() {
        let place = places[node].clone();
        let below = |operand: Option<usize>| Vec::from_iter(place.iter().copied().chain(operand));
        match &pattern.kind {
            PatternKind::Op(op) if pattern.is_group => {
                if is_prefix(rule, op.params[0]) {
                    places[op.params[0]] = place.clone();
                }
                bindings[node] = Binding::Prefix(place, rule.operands_of(node).len());
            }
            PatternKind::Op(op) if registry.op(op.op).is_chain() => {
                let operands = rule.operands_of(node);
                places[op.params[0]] = place.clone();
                for (at, &operand) in operands.iter().enumerate() {
                    places[operand] = below(Some(at));
                    bindings[operand] = Binding::Value(below(Some(at)));
                }
                let wants = operands.iter().map(|operand| want(rule, *operand, &places));
                tests.extend(op_tests(&place, op));
                tests.push(Test::Operands(place.clone(), wants.collect()));
                bindings[node] = Binding::Op(place);
            }
            PatternKind::Op(op) => {
                tests.extend(op_tests(&place, op));
                let positions = registry.op(op.op).operand_positions(swaps >> node & 1 == 1);
                for (&param, operand) in op.params.iter().zip(positions) {
                    places[param] = below(operand);
                    bindings[param] = match operand {
                        Some(_) => Binding::Value(below(operand)),
                        None => Binding::Op(place.clone()),
                    };
                }
                bindings[node] = Binding::Op(place);
            }
            PatternKind::Constant(_) if matches!(bindings[node], Binding::Value(_)) => {
                tests.push(Test::Constant(place))
            }
            PatternKind::Same(first) => tests.push(Test::Same(places[*first].clone(), place)),
            PatternKind::Narrow(container) => {
                (places[*container], bindings[*container]) = (place.clone(), Binding::Value(place))
            }
            PatternKind::Any | PatternKind::Constant(_) => {}
        }
    }
    tests.sort_by_key(|test| match test {
        Test::Op(place, _)
        | Test::Modes { place, .. }
        | Test::Result(place, _)
        | Test::Operands(place, _)
        | Test::Constant(place) => (place.len(), false, place.clone()),
        Test::Same(one, other) => (one.len().max(other.len()), true, Place::new()),
    });
    (tests, bindings)
}
