//! A function and its inputs, which the CPU runner and the Vulkan driver both take.

use crate::values;
use itertools::Itertools;
use plumb_ir::{Scalar, Shape, Type, Word};

/// A function and the inputs to run it on.
#[derive(Clone, Debug)]
pub struct Job {
    /// A `func.func`, one op to a line. For Vulkan it is one block of `spirv` ops and boundary casts.
    pub function: String,
    /// The types that hold its arguments on the device.
    pub arguments: Vec<Type>,
    /// The types that hold its results on the device.
    pub results: Vec<Type>,
    /// For each call, the lanes of all its arguments. On Vulkan, neighbours with equal rows run faster.
    pub rows: Vec<Vec<Word>>,
}

impl Job {
    /// A function whose `body` takes `%a0` and so on and defines `%r`, with seeded rows.
    pub fn of(body: &str, arguments: &[Type], results: &[Type]) -> Job {
        let parameters =
            arguments.iter().enumerate().map(|(at, ty)| format!("%a{at}: {ty}")).join(", ");
        let returned = (0..results.len()).map(|at| format!("%r#{at}")).join(", ");
        let types = results.iter().join(", ");
        Job {
            function: format!(
                "func.func @f({parameters}) -> ({types}) {{\n  {body}\n  return {returned} : {types}\n}}\n"
            ),
            rows: values::rows(arguments, 500, &mut fastrand::Rng::with_seed(0)),
            arguments: arguments.to_vec(),
            results: results.to_vec(),
        }
    }

    /// Panics at the first row whose results differ.
    pub fn assert_same_results(&self, expected: &[Vec<Word>], actual: &[Vec<Word>]) {
        if let Some(difference) = self.first_difference(expected, actual) {
            panic!("{difference}");
        }
    }

    /// Describes the first row whose results differ. Any NaN stands for any other.
    pub fn first_difference(&self, expected: &[Vec<Word>], actual: &[Vec<Word>]) -> Option<String> {
        assert_eq!((expected.len(), actual.len()), (self.rows.len(), self.rows.len()));
        let elems = lanes(&self.results);
        self.rows.iter().zip(expected).zip(actual).find_map(|((row, expected), actual)| {
            let same = |lane: usize| {
                let is_nan =
                    |word| elems[lane].float().is_some_and(|kind| kind.to_f64(word).is_nan());
                expected[lane] == actual[lane] || is_nan(expected[lane]) && is_nan(actual[lane])
            };
            (!(0..elems.len()).all(same)).then(|| {
                let function = &self.function;
                format!("on {row:x?}, expected {expected:x?} but got {actual:x?} from\n{function}")
            })
        })
    }
}

/// The element type of each lane of `types`, in order.
pub fn lanes(types: &[Type]) -> Vec<Scalar> {
    types.iter().flat_map(|ty| plumb_semantics::leaf_types(*ty).expect("a fixed shape")).collect()
}

/// Each `func.func` of `module`, as printed by `plumb opt` or `mlir-opt`.
pub fn functions(module: &str) -> Vec<String> {
    let whole = |rest: &str| {
        let (mut text, mut depth) = (String::from("func.func "), 0);
        for line in rest.split_inclusive('\n') {
            text += line;
            depth += line.matches('{').count() as isize - line.matches('}').count() as isize;
            if depth <= 0 {
                break;
            }
        }
        text
    };
    module.split("func.func ").skip(1).map(whole).collect()
}

/// The jobs with the functions of `module` in place of their own. The first also declares what they call.
pub fn with_functions_of(module: &str, jobs: &[Job]) -> Vec<Job> {
    let mut functions = functions(module);
    assert_eq!(functions.len(), jobs.len());
    functions[0].extend(
        module.split_inclusive('\n').filter(|line| line.trim_start().starts_with("llvm.func ")),
    );
    jobs.iter().zip(functions).map(|(job, function)| Job { function, ..job.clone() }).collect()
}

/// Makes each group of rows of scalars one row of values of `shape`.
pub fn as_lanes(rows: &[Vec<Word>], shape: &Shape) -> Vec<Vec<Word>> {
    let of_group = |group: &[Vec<Word>]| {
        (0..group[0].len()).flat_map(|column| group.iter().map(move |row| row[column])).collect()
    };
    rows.chunks(shape.lanes().expect("a fixed shape") as usize).map(of_group).collect()
}

/// `function` under a name that no other number gives.
pub fn numbered(number: usize, function: &str) -> String {
    function.replacen('@', &format!("@f{number}_"), 1)
}

/// The jobs' functions in one file.
pub fn source_of(jobs: &[Job]) -> String {
    jobs.iter().enumerate().map(|(number, job)| numbered(number, &job.function)).collect()
}
