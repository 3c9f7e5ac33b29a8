//! The verdicts on random two-bit programs, against an interpreter that tries every input and choice.

use crate::{registry, validator};
use fastrand::Rng;
use plumb_validate::{File, Options};
use plumb_verify::report::Verdict;
use std::collections::BTreeSet;

/// `None` is poison.
type Value = Option<u8>;
const VALUES: [Value; 5] = [Some(0), Some(1), Some(2), Some(3), None];

const KINDS: [&str; 9] = ["freeze", "freeze", "add", "add nuw", "xor", "and", "mul", "udiv", "shl"];

/// Ops on earlier values, of which the first three are two arguments and the constant 1. The last two
/// values are returned.
type Program = Vec<(&'static str, usize, usize)>;

fn text(program: &Program) -> String {
    let mut text =
        "func.func @f(%0: i2, %1: i2) -> (i2, i2) {\n%2 = arith.constant 1 : i2\n".to_owned();
    for (at, (kind, a, b)) in program.iter().enumerate() {
        let op = match *kind {
            "freeze" => format!("freeze %{a}"),
            "add nuw" => format!("add %{a}, %{b} overflow<nuw>"),
            _ => format!("{kind} %{a}, %{b}"),
        };
        text += &format!("%{} = llvm.{op} : i2\n", at + 3);
    }
    text + &format!("return %{}, %{} : i2, i2\n}}\n", program.len() + 1, program.len() + 2)
}

/// Every pair of results; `None` if some run is undefined.
fn behaviours(program: &Program, x: Value, y: Value) -> Option<BTreeSet<[Value; 2]>> {
    let mut runs = vec![vec![x, y, Some(1)]];
    for &(kind, a, b) in program {
        let mut next = Vec::new();
        for run in runs {
            let results = match (kind, run[a], run[b]) {
                ("freeze", None, _) => VALUES[..4].to_vec(),
                ("freeze", a, _) => vec![a],
                ("udiv", _, None | Some(0)) => return None,
                (_, None, _) | (_, _, None) => vec![None],
                ("add nuw", Some(a), Some(b)) => vec![Some(a + b).filter(|sum| *sum < 4)],
                ("shl", Some(a), Some(b)) => vec![(b < 2).then(|| (a << b) % 4)],
                ("add", Some(a), Some(b)) => vec![Some((a + b) % 4)],
                ("mul", Some(a), Some(b)) => vec![Some(a * b % 4)],
                ("xor", Some(a), Some(b)) => vec![Some(a ^ b)],
                ("and", Some(a), Some(b)) => vec![Some(a & b)],
                (_, Some(a), Some(b)) => vec![Some(a / b)],
            };
            next.extend(results.into_iter().map(|result| [&run[..], &[result]].concat()));
        }
        runs = next;
    }
    Some(runs.iter().filter_map(|run| run.last_chunk().copied()).collect())
}

fn refines(before: &Program, after: &Program) -> bool {
    VALUES.into_iter().flat_map(|x| VALUES.map(|y| (x, y))).all(|(x, y)| {
        let Some(allowed) = behaviours(before, x, y) else { return true };
        let is_allowed = |new: &[Value; 2]| {
            allowed
                .iter()
                .any(|old| old.iter().zip(new).all(|(old, new)| old.is_none() || old == new))
        };
        behaviours(after, x, y).is_some_and(|results| results.iter().all(is_allowed))
    })
}

#[test]
fn verdicts_agree_with_trying_everything() {
    let (mut rng, mut counts) = (Rng::with_seed(1), [0; 3]);
    for _ in 0..600 {
        let op = |rng: &mut Rng, at: usize| {
            (KINDS[rng.usize(..KINDS.len())], rng.usize(..at + 3), rng.usize(..at + 3))
        };
        let before: Program = (0..rng.usize(2..6)).map(|at| op(&mut rng, at)).collect();
        let (mut after, at) = (before.clone(), rng.usize(..before.len()));
        let new = op(&mut rng, at);
        after[at] = if rng.bool() { new } else { (new.0, after[at].1, after[at].2) };

        let texts = [&before, &after].map(text);
        let [old, new] = [0, 1].map(|side| File::parse("f", &texts[side], registry()).unwrap());
        let report = validator().files(&old, &new, Options::default());
        let kind = match (&report.entries[0].verdict, refines(&before, &after)) {
            (Verdict::Proved, true) => 0,
            (Verdict::Refuted(_), false) => 1,
            (Verdict::Undecided(_), _) => 2,
            (verdict, _) => panic!("{}\n{verdict:?}", texts.concat()),
        };
        counts[kind] += 1;
    }
    assert!(counts[0] > 100 && counts[1] > 100 && counts[2] < 6, "{counts:?}");
}
