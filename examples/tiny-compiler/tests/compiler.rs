use plumb::{Prover, Source, Verdict};
use tiny_compiler::{Compiler, Machine, Opcode, Program};

#[test]
fn every_rule_is_proved() {
    let rules = Source::path(concat!(env!("CARGO_MANIFEST_DIR"), "/rules"));
    let report = Prover::new().prove(&rules).unwrap();
    assert!(report.holds(), "{report}");
    assert_eq!(report.verdict("lower-tiny/avg"), Some(&Verdict::Proved));
}

#[test]
fn halving_the_sum_is_refuted_where_it_overflows() {
    let text = r#"import "tiny.rules"
        pass naive { rule avg { tiny.avg(a, b) => arith.shrui(arith.addi(a, b), 1) } }"#;
    let rules = Source::text(concat!(env!("CARGO_MANIFEST_DIR"), "/rules/naive.rules"), text);
    let report = Prover::new().prove(&rules).unwrap();
    let counterexample = report.verdict("naive/avg").unwrap().counterexample().unwrap();
    let bits = |name| counterexample.input(name).unwrap().scalar().unwrap().bits().unwrap()[0];
    assert!(bits("a") + bits("b") > u128::from(u32::MAX), "{counterexample}");
}

/// The opcodes of the last function, without its constants.
fn compiled(source: &str, multiply_cycles: u32) -> Vec<Opcode> {
    let mut program = Program::parse(source).unwrap();
    Compiler::new(Machine { multiply_cycles }).unwrap().compile(&mut program).unwrap();
    let opcodes = program.functions.last().unwrap().body.iter().map(|it| it.opcode);
    opcodes.filter(|opcode| !matches!(opcode, Opcode::Const(_))).collect()
}

#[test]
fn algebra_and_the_dialects_own_rules_work_together() {
    assert_eq!(compiled("fn f(a, b) = avg(a + b - b, a) + dist(a * b, b * a);", 3), []);
    assert_eq!(compiled("fn f(a, b, c) = a * b + a * c;", 3), [Opcode::Add, Opcode::Mul]);
    assert_eq!(compiled("fn f(a) = print(a) * 0;", 3), [Opcode::Print]);
}

#[test]
fn the_machines_costs_choose_the_instructions() {
    assert_eq!(compiled("fn f(a) = a * 9;", 1), [Opcode::Mul]);
    assert_eq!(compiled("fn f(a) = a * 9;", 3), [Opcode::Shl, Opcode::Add]);
    assert_eq!(compiled("fn f(a, b, c) = a * b + c;", 3), [Opcode::Madd]);
}

fn expression(random: &mut fastrand::Rng, names: &[String], can_call: bool, depth: u32) -> String {
    if depth == 0 {
        let number = random.choice([0, 1, 2, 5, 8, 9, u32::MAX]).unwrap().to_string();
        return if random.u32(..4) == 0 { number } else { random.choice(names).unwrap().clone() };
    }
    let [a, b] =
        [depth - 1, random.u32(..depth)].map(|depth| expression(random, names, can_call, depth));
    match random.usize(..14) {
        0 => format!("avg({a}, {b})"),
        1 => format!("dist({a}, {b})"),
        2 => format!("print({a})"),
        3 if can_call => format!("first({a}, {b})"),
        _ => format!(
            "({a} {} {b})",
            random.choice(["+", "+", "-", "-", "*", "&", "|", "^"]).unwrap()
        ),
    }
}

fn function(random: &mut fastrand::Rng, name: &str) -> String {
    let (mut names, mut text) =
        (vec!["x".to_owned(), "y".to_owned()], format!("fn {name}(x, y) =\n"));
    for variable in ["p", "q", "r"] {
        text +=
            &format!("let {variable} = {} in\n", expression(random, &names, name != "first", 2));
        names.push(variable.to_owned());
    }
    text + &expression(random, &names, name != "first", 3) + ";\n"
}

#[test]
fn compiled_programs_do_what_their_sources_do() {
    let compilers =
        [1, 3].map(|multiply_cycles| Compiler::new(Machine { multiply_cycles }).unwrap());
    let mut moved_variables = 0;
    for seed in 0..50 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let text = function(random, "first") + &function(random, "second");
        let source = Program::parse(&text).unwrap();
        let mut compiled = source.clone();
        compilers[seed as usize % 2].compile(&mut compiled).unwrap();

        for (before, after) in source.functions.iter().zip(&compiled.functions) {
            assert!(!after.body.iter().any(|it| matches!(it.opcode, Opcode::Avg | Opcode::Dist)));
            let variables = before.variables.iter().zip(&after.variables);
            moved_variables += variables.filter(|(old, new)| new.1.is_some() && old != new).count();
            for arguments in [[0, u32::MAX], [random.u32(..), random.u32(..)], [random.u32(..9), 3]]
            {
                let (mut expected, found) =
                    (source.run(before, &arguments), compiled.run(after, &arguments));
                // A variable may be optimised out, but never wrong.
                for (expected, found) in expected.variables.iter_mut().zip(&found.variables) {
                    *expected = found.and(*expected);
                }
                assert_eq!(expected, found, "on {arguments:?}\n{text}\n{compiled}");
            }
        }
    }
    assert!(moved_variables > 10, "only {moved_variables} variables changed their registers");
}

#[test]
fn the_demo_runs() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tiny-compiler"));
    let output =
        command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/demo.tiny"), "10", "4"]).output();
    let text = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(text.ends_with("it prints [6] and gives 123, as the source does\n"), "{text}");
}

#[test]
fn a_fault_in_the_source_names_its_line() {
    assert_eq!(
        Program::parse("fn f(a) =\n  avg(a);").unwrap_err(),
        "line 2: `avg` takes 2 arguments, not 1"
    );
}
