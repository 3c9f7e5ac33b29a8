//! Constants that nothing needs any more are freed, and no other is.

use crate::{Rules, proved};
use plumb_engine::{Rewriter, Settings};
use plumb_mlir::{Mlir, ParseOptions};

const TY: &str = "vector<300xi32>";

fn folding() -> Rules {
    proved(
        "pass p {
           cleanup  fold arith
           rule merge { arith.xori(arith.xori(x, const a), const b): i32 => arith.xori(x, a ^ b) }
           rule sums { arith.addi(arith.addi(x, const a), const b): i32 => arith.addi(x, a + b) }
         }",
    )
}

/// `%v0` is the argument, and `%v1` and `%v2` are constants.
fn function(ops: &str, returned: &[usize]) -> String {
    let lanes = |factor: i32| Vec::from_iter((0..300).map(|lane| lane * factor + 1));
    let values = Vec::from_iter(returned.iter().map(|it| format!("%v{it}"))).join(", ");
    let types = vec![TY; returned.len()].join(", ");
    format!(
        "func.func @f(%v0: {TY}) -> ({types}) {{
           %v1 = arith.constant dense<{:?}> : {TY}
           %v2 = arith.constant dense<{:?}> : {TY}
           {ops}
           return {values} : {types}
         }}",
        lanes(3),
        lanes(7)
    )
}

#[test]
fn a_chain_holds_a_few_constants_at_a_time() {
    let (rules, size) = (folding(), 300 * 4);
    for (op, first) in [("addi", 0), ("addi", 1), ("xori", 0)] {
        let step = |at: usize| {
            let last = if at == 3 { first } else { at - 1 };
            let operand = if at == 3 { "%v2".to_owned() } else { format!("%k{at}") };
            format!(
                "%k{at} = arith.constant dense<{}> : {TY}\n%v{at} = arith.{op} %v{last}, {operand} : {TY}\n",
                at * 7919
            )
        };
        let source = function(&String::from_iter((3..=500).map(step)), &[500]);
        let held = |constant_slack| {
            let (pass, settings) = (
                rules.engine.pass("p", &[]).unwrap(),
                Settings { constant_slack, ..Settings::default() },
            );
            let mut module =
                Mlir::new(&source, rules.engine.registry()).parse(ParseOptions::default()).unwrap();
            let mut rewriter = Rewriter::new(&rules.engine, &pass, &settings);
            rewriter.run(&mut module.body, &[]);
            rewriter.last_graph().held_bytes() / size
        };
        assert!(held(usize::MAX / 2) > 200, "{op} from %v{first}");
        assert!(held(4 * size) < 20, "{} of {op} from %v{first}", held(4 * size));
    }
}

/// Few operands and ops, so that an op often repeats one whose result has been freed.
#[test]
fn freeing_changes_no_result() {
    let (rules, mut rng) = (folding(), fastrand::Rng::with_seed(0));
    for _ in 0..30 {
        let mut ops = String::new();
        for at in 3..60 {
            let [one, other] =
                [(); 2].map(|()| if rng.bool() { rng.usize(..3) } else { rng.usize(at - 3..at) });
            let (results, op) = match rng.usize(..5) {
                3 => (format!("%v{at}, %unused{at}"), "mului_extended"),
                4 => (format!("%unused{at}, %v{at}"), "mului_extended"),
                op => (format!("%v{at}"), ["addi", "xori", "muli"][op]),
            };
            ops += &format!("{results} = arith.{op} %v{one}, %v{other} : {TY}\n");
        }
        let source = function(&ops, &[rng.usize(..60), 57, 58, 59]);
        let eager = rules.run_with(&Settings { constant_slack: 0, ..Settings::default() }, &source);
        assert!(eager.terms() == rules.run(&source).terms(), "{ops}");
    }
}

#[test]
fn an_op_of_two_results_is_made_once_after_a_free() {
    let ops = format!(
        "%a, %b = arith.mului_extended %v0, %v0 : {TY}
         %dead = arith.addi %v1, %v2 : {TY}
         %also_dead = arith.muli %dead, %v2 : {TY}
         %v3, %v4 = arith.mului_extended %v0, %v0 : {TY}"
    );
    let eager = Settings { constant_slack: 0, ..Settings::default() };
    assert_eq!(folding().run_with(&eager, &function(&ops, &[3, 4])).count("mului_extended"), 1);
}

impl crate::Run {
    /// A hash of each returned value's ops and constants, whatever their names and order.
    fn terms(&self) -> Vec<u64> {
        use std::hash::BuildHasher;
        let mut values = std::collections::HashMap::from([("%v0", 0)]);
        for line in self.text.lines().skip(1).map(str::trim) {
            let (name, op) = line.split_once(" = ").unwrap_or(("", line));
            let (names, words): (Vec<_>, Vec<_>) =
                op.split([' ', ',']).partition(|it| it.starts_with('%'));
            let mut operands = Vec::from_iter(names.iter().map(|name| values[name]));
            if name.is_empty() {
                return operands;
            }
            operands.sort_unstable();
            for (result, name) in name.split(", ").enumerate() {
                values
                    .insert(name, rustc_hash::FxBuildHasher.hash_one((result, &words, &operands)));
            }
        }
        unreachable!("a function returns")
    }
}
