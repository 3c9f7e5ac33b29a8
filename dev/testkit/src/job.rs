//! A function and its inputs, which the CPU runner and the Vulkan driver both take.

use plumb_ir::{Scalar, Type, Word};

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

/// `function` under a name that no other number gives.
pub fn numbered(number: usize, function: &str) -> String {
    function.replacen('@', &format!("@f{number}_"), 1)
}

/// The jobs' functions in one file.
pub fn source_of(jobs: &[Job]) -> String {
    jobs.iter().enumerate().map(|(number, job)| numbered(number, &job.function)).collect()
}
