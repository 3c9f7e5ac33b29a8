//! `examples/comb`, against CIRCT's own folder.

use crate::PLUMB;
use fastrand::Rng;
use itertools::Itertools;
use plumb_ir::{Scalar, Type};
use plumb_testkit::tool::{circt_opt, output_of};
use plumb_testkit::{Job, runner, source_of, values, with_functions_of};

const RULES: &str = concat!("--rules=", env!("CARGO_MANIFEST_DIR"), "/examples/comb/rules");
const ARGUMENTS: [u32; 4] = [1, 3, 8, 8];

fn int(width: u32) -> Type {
    Type::scalar(Scalar::int(width))
}

/// The body of a function, and the width of each value.
struct Circuit {
    text: String,
    widths: Vec<u32>,
    rng: Rng,
}

impl Circuit {
    fn push(&mut self, op: String, width: u32) -> usize {
        self.text += &format!("  %{} = {op}\n", self.widths.len());
        self.widths.push(width);
        self.widths.len() - 1
    }

    fn constant(&mut self, width: u32) -> usize {
        let word = values::rows(&[int(width)], 1, &mut self.rng)[0][0];
        self.push(format!("hw.constant {}", values::splat(int(width), word)), width)
    }

    /// A recent value of this width, or a constant.
    fn operand(&mut self, width: u32) -> usize {
        let recent = self.widths.iter().positions(|it| *it == width).rev().take(3).collect_vec();
        let is_constant = self.rng.u8(..5) == 0;
        self.rng.choice(recent).filter(|_| !is_constant).unwrap_or_else(|| self.constant(width))
    }

    fn pick(&mut self, words: &'static str) -> &'static str {
        self.rng.choice(words.split(' ').collect_vec()).unwrap()
    }

    fn grow(&mut self) {
        let a = self.widths.len() - 1 - self.rng.usize(..4);
        let (width, bin) = (self.widths[a], self.pick("bin bin "));
        let (b, ty) = (self.operand(width), int(width));
        let (op, width) = match self.rng.u8(..14) {
            0..=3 => {
                let more = (0..self.rng.u8(..3)).map(|_| format!(", %{}", self.operand(width)));
                let (more, op) = (more.collect::<String>(), self.pick("add mul and or xor"));
                (format!("{op} {bin} %{a}, %{b}{more} : {ty}"), width)
            }
            4 => (format!("{} {bin} %{a}, %{b} : {ty}", self.pick("sub shl shru shrs")), width),
            5 => {
                let one = self.push(format!("hw.constant 1 : {ty}"), width);
                let odd = self.push(format!("comb.or %{b}, %{one} : {ty}"), width);
                (format!("{} {bin} %{a}, %{odd} : {ty}", self.pick("divu divs modu mods")), width)
            }
            6 | 7 => {
                let predicate = self.pick("eq ne slt sle sgt sge ult ule ugt uge ceq cne weq wne");
                (format!("icmp {bin} {predicate} %{a}, %{b} : {ty}"), 1)
            }
            8 => (format!("mux {bin} %{}, %{a}, %{b} : {ty}", self.operand(1)), width),
            9 if self.rng.bool() => (format!("parity {bin} %{a} : {ty}"), 1),
            9 => (format!("reverse %{a} : {ty}"), width),
            10 | 11 if width <= 20 => {
                let types = format!("{ty}, i3, {ty}");
                (format!("concat %{a}, %{}, %{b} : {types}", self.operand(3)), 2 * width + 3)
            }
            12 if width <= 20 => (format!("replicate %{a} : ({ty}) -> i{}", 3 * width), 3 * width),
            _ => {
                let kept = self.rng.choice([1, 3, 8]).unwrap().min(width);
                let low = self.rng.u32(..=width - kept) * self.rng.u32(..2);
                (format!("extract %{a} from {low} : ({ty}) -> i{kept}"), kept)
            }
        };
        self.push(format!("comb.{op}"), width);
    }
}

/// A function, and the same with constants in place of its arguments, on one row.
fn jobs(seed: u64) -> (Job, Job) {
    let mut circuit =
        Circuit { text: String::new(), widths: ARGUMENTS.into(), rng: Rng::with_seed(seed) };
    (0..16).for_each(|_| circuit.grow());
    let Circuit { text, widths, mut rng } = circuit;
    let kept = (ARGUMENTS.len()..widths.len()).rev().step_by(4).collect_vec();
    let (arguments, results) =
        (ARGUMENTS.map(int).to_vec(), kept.iter().map(|at| int(widths[*at])).collect_vec());
    let (types, returned) =
        (results.iter().join(", "), kept.iter().map(|at| format!("%{at}")).join(", "));
    let rows = values::rows(&arguments, 1, &mut rng);
    let job = |name: &str, start: String| {
        let parameters =
            arguments.iter().enumerate().map(|(at, ty)| format!("%{name}{at}: {ty}")).join(", ");
        let body = format!("{start}{text}  return {returned} : {types}\n");
        let function = format!("func.func @f({parameters}) -> ({types}) {{\n{body}}}\n");
        Job { function, arguments: arguments.clone(), results: results.clone(), rows: rows.clone() }
    };
    let constant = |(at, ty): (usize, &Type)| {
        format!("  %{at} = hw.constant {}\n", values::splat(*ty, rows[0][at]))
    };
    (job("", String::new()), job("unused", arguments.iter().enumerate().map(constant).collect()))
}

#[test]
fn both_passes_compute_what_circt_folds_to() {
    let (open, closed): (Vec<_>, Vec<_>) = (0..300).map(jobs).unzip();
    let opt = |pass: &str, text: &str| output_of(PLUMB, &["opt", RULES, pass], text);
    let run = |text: &str| runner::run(&with_functions_of(&opt("--comb-to-arith", text), &open));
    let folded = circt_opt("canonicalize", &source_of(&closed));
    assert!(!folded.contains("comb."), "{folded}");
    let expected = run(&folded);

    let simplified = circt_opt("", &opt("--comb-canonicalize", &source_of(&open)));
    let ours = opt("--comb-canonicalize", &source_of(&closed));
    assert!(!ours.contains("comb."), "{ours}");
    for text in [source_of(&open), simplified, ours] {
        for ((job, expected), actual) in open.iter().zip(&expected).zip(run(&text)) {
            job.assert_same_results(expected, &actual);
        }
    }
}
