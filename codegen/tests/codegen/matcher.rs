//! The check of a matcher must accept the right one, and no other.

use crate::load;
use plumb_codegen::{Binding, Matcher, Test, Want};

const RULES: &str = "
dialect d {
  op all(a: T, b: T...) -> T  for T: int { value a & b  associative  commutative }
}
pass p {
  rule cancel { arith.addi(arith.subi(x, y), y) => x }
  rule merge { arith.addi[nsw](arith.addi(x, const a), const b) => arith.addi(x, a + b) }
  rule high { arith.addi(arith.mului_extended(x, 1).1, y) => y }
  rule held { arith.subi(narrow(a), narrow(a)) => 0 }
  rule chain { d.all(x, d.all(x, 0), y, ..rest) => 0 }
}";

/// Each tree that differs from `tree` in one place.
fn mutants(tree: &Matcher) -> Vec<Matcher> {
    let mut found = Vec::new();
    let mut change = |edit: &dyn Fn(&mut Matcher)| {
        found.push(tree.clone());
        edit(found.last_mut().unwrap());
    };
    for (at, leaf) in tree.leaves.iter().enumerate() {
        change(&|tree| drop(tree.leaves.remove(at)));
        change(&|tree| tree.leaves.push(leaf.clone()));
        change(&|tree| tree.leaves[at].swaps ^= 1);
        for node in 0..leaf.bindings.len() {
            change(&|tree| tree.leaves[at].bindings[node] = Binding::Value(vec![0, 0, 7]));
        }
    }
    for (at, (test, below)) in tree.branches.iter().enumerate() {
        change(&|tree| {
            tree.branches.remove(at);
            tree.leaves.extend(below.leaves.clone());
            tree.branches.extend(below.branches.clone());
        });
        change(&|tree| {
            let extra = (Test::Constant(vec![0]), below.clone());
            tree.branches[at].1 = Matcher { leaves: Vec::new(), branches: vec![extra] };
        });
        change(&|tree| match &mut tree.branches[at].0 {
            Test::Op(_, op) => *op = plumb_ir::OpKey::of("arith.ori"),
            Test::Modes { value, .. } => *value ^= 1,
            Test::Result(_, result) => *result ^= 1,
            Test::Operands(_, wants) => wants[0] = Want::Constant,
            Test::Constant(place) | Test::Same(_, place) => *place.last_mut().unwrap() ^= 1,
        });
        for mutant in mutants(below) {
            change(&|tree| tree.branches[at] = (test.clone(), mutant.clone()));
        }
    }
    found
}

#[test]
fn a_matcher_with_any_one_fault_is_refused() {
    let program = load(RULES);
    let rules = Vec::from_iter(program.rules().enumerate());
    let matcher = Matcher::new(&program.registry, &rules).unwrap();
    let mutants = mutants(&matcher);
    assert!(mutants.len() > 200, "{}", mutants.len());
    for mutant in mutants {
        assert!(mutant.check(&program.registry, &rules).is_err(), "{mutant:#?}");
    }
}

#[test]
fn a_test_may_not_come_before_the_op_that_it_looks_into() {
    let program = load("pass p { rule r { arith.subi(arith.subi(x, const c), y) => x } }");
    let rules = [(0, program.rule(0))];
    let mut matcher = Matcher::new(&program.registry, &rules).unwrap();
    let (inner, below) = &mut matcher.branches[0].1.branches[0];
    std::mem::swap(inner, &mut below.branches[0].0);
    let error = matcher.check(&program.registry, &rules).unwrap_err().to_string();
    assert!(error.contains("`p/r`") && error.contains("comes before"), "{error}");
}
