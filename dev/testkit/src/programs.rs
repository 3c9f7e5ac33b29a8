//! Generated programs of arith ops as jobs, each with one right answer on every input but for which NaN it gives.

use crate::job::Job;
use crate::{dialects, guards, ops_of_mlir_22, values};
use fastrand::Rng;
use plumb_generator::{Builder, Form, Forms, Odds, Program, modes};
use plumb_ir::{Meaning, OpDef, Scalar, Shape, Type, Word};

/// What programs are made of.
#[derive(Clone, Debug)]
pub struct Programs {
    /// Comparisons give `i1`, whether or not it is here.
    pub elems: Vec<Scalar>,
    /// All the values of one program have one of these shapes.
    pub shapes: Vec<Shape>,
    /// Ops to leave out, such as `"remf"`. Guards may still use them.
    pub excluded: Vec<&'static str>,
    /// The number of ops, not counting constants and guards.
    pub length: usize,
}

impl Programs {
    /// Scalar programs over the types named, such as `"i8 index f32"`.
    pub fn new(elems: &str) -> Programs {
        let elems = values::scalars(elems);
        Programs { elems, shapes: vec![Shape::Scalar], excluded: Vec::new(), length: 10 }
    }

    /// The function `@program{seed}`, with `rows` rows of inputs. It returns every value that it does
    /// not use. Its ops do not depend on its shape.
    pub fn job(&self, seed: u64, rows: usize) -> Job {
        let (mut rng, mut elems) = (Rng::with_seed(seed), self.elems.clone());
        elems.extend(Some(Scalar::BOOL).filter(|it| !self.elems.contains(it)));
        let shape = rng.choice(&self.shapes).expect("there is a shape");
        let mut builder = Builder::new(dialects(), &mut rng, Odds { lane, ..Odds::default() });
        for _ in 0..2 {
            let elem = builder.rng.choice(&self.elems).expect("there is a type");
            builder.argument(Type::scalar(*elem));
        }
        builder.grow(&self.forms(&elems), self.length, |_| 1);
        job(&builder.program, shape, &format!("program{seed}"), rows, builder.rng)
    }

    /// The programs of the first `count` seeds, or of as many as `PLUMB_PROGRAMS` says.
    pub fn jobs(&self, count: u64, rows: usize) -> Vec<Job> {
        let asked = std::env::var("PLUMB_PROGRAMS").map(|count| count.parse().expect("a number"));
        (0..asked.unwrap_or(count)).map(|seed| self.job(seed, rows)).collect()
    }

    /// One function for each op on each type, with each predicate and each result type.
    pub fn single_ops(&self, shape: &Shape, rows: usize) -> Vec<Job> {
        let (mut rng, mut jobs) = (Rng::with_seed(0), Vec::new());
        for form in self.forms(&self.elems).ops.iter().flat_map(|op| &op.forms) {
            for modes in modes::each(form.def, false) {
                let program =
                    Builder::new(dialects(), &mut rng, Odds::default()).alone(form, modes);
                let name = format!("{}_{}_{}", guards::name(form.def), form.types[0], jobs.len());
                jobs.push(job(&program, shape, &name, rows, &mut rng));
            }
        }
        jobs
    }

    fn forms(&self, elems: &[Scalar]) -> Forms<'static> {
        let is_wanted = |def: &&OpDef| {
            matches!(def.meaning, Meaning::Lanewise(_))
                && !self.excluded.contains(&guards::name(def))
        };
        let admits = |form: &Form| {
            let (name, first) = (guards::name(form.def), form.types[0].elem());
            form.types.iter().all(|ty| ty.elem() == Scalar::BOOL || elems.contains(&ty.elem()))
                // No signed division of `i1` has a divisor that is always safe.
                && !(first == Scalar::BOOL && guards::SIGNED_DIVISIONS.contains(&name))
                // MLIR 22 cannot lower these, so there is nothing to compare with.
                && !(first == Scalar::Index && name.ends_with("_extended"))
        };
        let ops = ops_of_mlir_22(&["arith"]).into_iter().filter(is_wanted);
        Forms::new(dialects(), ops, elems, &[Shape::Scalar], admits)
    }
}

/// An `index` constant is small, so that it means the same on every target.
fn lane(elem: Scalar, rng: &mut Rng) -> Word {
    if elem == Scalar::Index { Word::from(rng.u8(..)) } else { values::mixed(elem, rng) }
}

fn job(scalar: &Program, shape: &Shape, name: &str, rows: usize, rng: &mut Rng) -> Job {
    let registry = dialects();
    let program = guards::guarded(scalar).with_shape(registry, shape);
    let program = program.expect("arith ops take every shape");
    let (arguments, returned) = (program.argument_types(), program.unused(registry));
    Job {
        function: program.text(registry, name, &returned),
        results: returned.iter().map(|value| program.type_of(registry, *value)).collect(),
        rows: values::rows(&arguments, rows, rng),
        arguments,
    }
}
