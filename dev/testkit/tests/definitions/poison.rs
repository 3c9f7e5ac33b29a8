//! Execution cannot see poison, so LLVM's simplifier is asked: what it folds to poison must be poison or
//! undefined here.

use crate::case::{self, Case, Oracle};
use fastrand::Rng;
use plumb_ir::{FloatKind, Scalar, Shape, Word};
use plumb_testkit::{lanes, tool, values};
use std::fmt::Write;

const FLAGS: &[&str] = &["nsw", "nuw", "exact", "nneg", "disjoint", "nnan", "ninf"];

/// MLIR 22 has no lowering of these to instructions or intrinsics.
const NOT_LOWERED: &[&str] =
    &["ipowi", "clampf", "cbrt", "erf", "erfc", "asinh", "acosh", "atanh", "isinf", "isnormal"];

const TRIES_OF_A_CASE: usize = 40;

#[derive(Clone, Copy, Debug)]
enum Operand {
    Constant(Word),
    Poison,
    Unknown,
}

impl Operand {
    /// How LLVM writes it, as argument `number`.
    fn text(self, elem: Scalar, number: usize) -> String {
        match (self, elem.float()) {
            (Operand::Unknown, _) => format!("%{number}"),
            (Operand::Poison, _) => "poison".into(),
            (Operand::Constant(word), None) => word.to_string(),
            (Operand::Constant(word), Some(FloatKind::F16)) => format!("0xH{word:04X}"),
            (Operand::Constant(word), Some(kind)) => {
                format!("0x{:016X}", kind.to_f64(word).to_bits())
            }
        }
    }

    fn instances(self, elem: Scalar) -> Vec<Option<Word>> {
        match self {
            Operand::Constant(word) => vec![Some(word)],
            Operand::Poison => vec![None],
            Operand::Unknown => values::corners(elem).into_iter().map(Some).collect(),
        }
    }
}

fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for def in case::ops(&["arith", "index", "llvm", "math"]) {
        let is_lowered =
            def.name.strip_prefix("math.").is_none_or(|name| !NOT_LOWERED.contains(&name));
        if case::is_lanewise(def) && is_lowered && def.operands().next().is_some() {
            let elems = if def.name.contains("index") { "i8 index" } else { "i8 i32 f16 f32" };
            for types in case::typings(def, &values::scalars(elems), &Shape::Scalar) {
                cases.extend(Case::each(
                    def,
                    &types,
                    &case::modes(def, |flag| FLAGS.contains(&flag)),
                ));
            }
        }
    }
    cases
}

/// The text after `define` of each function, and all the rest of the module.
fn definitions(module: &str) -> (Vec<&str>, String) {
    let mut parts = module.split("\ndefine ");
    let mut rest = parts.next().unwrap_or_default().to_owned();
    let functions = parts.map(|part| {
        let (function, after) = part.split_once("\n}").expect("a function ends");
        rest += after;
        function
    });
    (functions.collect(), rest)
}

/// `body` with each use of an argument replaced.
fn substitute(body: &str, arguments: &[String]) -> String {
    let mut parts = body.split('%');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        let (digits, rest) =
            part.split_at(part.find(|c: char| !c.is_ascii_digit()).unwrap_or(part.len()));
        match digits.parse().ok().and_then(|number: usize| arguments.get(number)) {
            Some(argument) => text + argument + rest,
            None => text + "%" + part,
        }
    })
}

#[test]
fn what_llvm_folds_to_poison_is_poison_or_undefined() {
    let cases = cases();
    let source: String =
        cases.iter().enumerate().map(|(at, case)| case.function(&format!("f{at}"))).collect();
    let lowered = tool::output_of(
        "mlir-opt-22",
        &["--convert-to-llvm", "--reconcile-unrealized-casts"],
        source,
    );
    let translated = tool::output_of(
        "mlir-translate-22",
        &["--mlir-to-llvmir", "--allow-unregistered-dialect"],
        lowered,
    );
    let (functions, mut module) = definitions(&translated);
    assert_eq!(functions.len(), cases.len());

    let (mut rng, mut tries) = (Rng::with_seed(0), Vec::new());
    for (case, function) in cases.iter().zip(functions) {
        let (header, body) = function.split_once('\n').expect("a function has a body");
        let elems = lanes(&case.operands());
        let corners: Vec<_> = elems.iter().copied().map(values::corners).collect();
        for attempt in 0..TRIES_OF_A_CASE {
            let pick = |corners: &Vec<Word>| match rng.u8(..12) {
                0 => Operand::Poison,
                1 | 2 => Operand::Unknown,
                _ => Operand::Constant(corners[rng.usize(..corners.len())]),
            };
            let operands: Vec<Operand> = corners.iter().map(pick).collect();
            let texts: Vec<_> = operands
                .iter()
                .enumerate()
                .map(|(at, operand)| operand.text(elems[at], at))
                .collect();
            let header = header.replacen('(', &format!(".{attempt}("), 1);
            let _ = writeln!(module, "\ndefine {header}\n{}\n}}", substitute(body, &texts));
            tries.push((case, operands));
        }
    }
    let simplified = tool::output_of("opt-22", &["-S", "-passes=instsimplify"], module);
    let simplified = definitions(&simplified).0;
    assert_eq!(simplified.len(), tries.len());

    let (mut from_values, mut folded) = (0, 0);
    for ((case, operands), _) in
        tries.iter().zip(simplified).filter(|(_, text)| text.ends_with(" poison"))
    {
        let mut oracle = Oracle::new(case, true);
        let columns = operands
            .iter()
            .zip(lanes(&case.operands()))
            .map(|(operand, elem)| operand.instances(elem));
        for row in values::product(&Vec::from_iter(columns)) {
            assert!(
                oracle.is_unspecified(row.clone()),
                "on {row:x?} LLVM gives poison for\n{}",
                case.function("f")
            );
        }
        folded += 1;
        from_values +=
            usize::from(!operands.iter().any(|operand| matches!(operand, Operand::Poison)));
    }
    println!(
        "{} cases, {} tries, {folded} poison, {from_values} with no poison operand",
        cases.len(),
        tries.len()
    );
    assert!(from_values > 500, "LLVM folded only {from_values} ops on values to poison");
}
