//! Random programs with flags, poison and lane moves, against MLIR's verifier.

use fastrand::Rng;
use plumb_generator::{Builder, Forms, Odds, Program};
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
        program.text(dialects(), &format!("f{at}"), &program.unused(dialects()))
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
