//! Random programs with flags, poison, lane moves, loops and memory, against MLIR's verifier.

use fastrand::Rng;
use plumb_generator::{Builder, Forms, Odds, Program, Roles};
use plumb_ir::Shape;
use plumb_testkit::{dialects, ops_of_mlir_22, tool, values};
use std::collections::BTreeSet;

fn forms() -> Forms<'static> {
    // The definitions of the other moves admit some types that MLIR does not, such as a broadcast to a scalar.
    let moves = ["vector.extract", "vector.insert"].map(|name| dialects().find_op(name).unwrap());
    let ops = ops_of_mlir_22(&["math", "index", "ub"]).into_iter().chain(moves);
    let elems = values::scalars("i32 f32 i8 i1 index");
    let shapes = [Shape::Scalar, Shape::vector(&[2]), Shape::vector(&[2, 2])];
    Forms::new(dialects(), ops, &elems, &shapes, |_| true)
}

fn program(forms: &Forms, seed: u64) -> Program {
    let odds = Odds { flags: 0.5, poison: 0.1, repeated: 0.2, duplicated: 0.1, ..Odds::default() };
    let mut rng = Rng::with_seed(seed);
    let mut builder = Builder::new(dialects(), &mut rng, odds);
    builder.grow(forms, 5, |_| 1);
    builder.program
}

fn verified(programs: &[Program]) -> String {
    let text = |(at, program): (usize, &Program)| {
        program.text(
            dialects(),
            &format!("f{at}"),
            program.returned().unwrap_or(&program.unused(dialects())),
        )
    };
    tool::output_of("mlir-opt-22", &[], programs.iter().enumerate().map(text).collect::<String>())
}

#[test]
fn mlir_accepts_the_programs_and_they_reach_every_op() {
    let forms = forms();
    let programs: Vec<_> = (0..1500).map(|seed| program(&forms, seed)).collect();
    let text = verified(&programs);
    assert!(text.contains("fastmath<nnan") && text.contains("dense<["));

    let reached: BTreeSet<_> =
        programs.iter().flat_map(Program::instructions).map(|it| it.op).collect();
    for op in &forms.ops {
        assert!(reached.contains(&op.def.key()), "no program has {}", op.def.name);
    }
    assert_eq!(program(&forms, 7), programs[7]);
}

#[test]
fn reducing_keeps_a_program_valid_and_ends_at_one_op() {
    let (forms, mut met) = (forms(), Vec::new());
    for seed in 0..100 {
        let mut program = program(&forms, seed).pruned();
        for _ in 0..100 {
            let reductions = program.reductions(dialects());
            let Some(least) = reductions.last() else { break };
            program = least.clone();
            met.extend(reductions);
        }
        assert_eq!(program.instructions().count(), 1, "{program:?}");
        assert!(program.reductions(dialects()).is_empty(), "{program:?}");
    }
    verified(&met);
}

fn composed(count: u64) -> (Roles<'static>, Vec<Program>) {
    let roles = Roles::new(dialects(), &values::scalars("i32 i8 f32"), |_| true).unwrap();
    let compose = |seed| roles.compose(&mut Rng::with_seed(seed), &|_| 1, None);
    let programs = (0..count).filter_map(compose).collect();
    (roles, programs)
}

#[test]
fn mlir_accepts_the_programs_with_roles_and_they_reach_every_op() {
    let (roles, programs) = composed(2000);
    assert!(programs.len() > 1600, "only {} were finished", programs.len());
    let text = verified(&programs);
    assert!(text.contains("scf.for unsigned") && text.contains("vector.reduction <maximumf>"));

    let reached =
        BTreeSet::from_iter(programs.iter().flat_map(Program::structured).map(|it| it.op.as_str()));
    assert!(roles.ops.len() > 50);
    for def in &roles.ops {
        assert!(reached.contains(&def.op[..]), "no program has {}", def.op);
    }
}

#[test]
fn reducing_keeps_a_program_with_roles_valid_and_ends_at_none() {
    let (mut rng, mut met) = (Rng::with_seed(0), Vec::new());
    for mut program in composed(150).1 {
        while let Some(smaller) = rng.choice(program.reductions(dialects())) {
            program = met.push_mut(smaller).clone();
        }
        assert_eq!(program.structured().count(), 0, "{program:?}");
    }
    verified(&met);
}
