//! A use that its definition does not dominate is invalid exactly where MLIR says so.

use crate::validator;
use fastrand::Rng;
use plumb_testkit::tool;
use plumb_validate::Options;
use plumb_verify::report::Verdict;

const BLOCKS: usize = 6;

const PLACES: [&str; 4] = [
    "USE\n",
    "scf.if %d {\nUSE\n}\n",
    "scf.execute_region {\ncf.br ^next\n^next:\nUSE\nscf.yield\n}\n",
    "scf.execute_region {\nscf.yield\n^unreachable:\nUSE\nscf.yield\n}\n",
];

/// Branches go forward, but for one loop around a stretch that only its head enters. One block defines `%v`.
fn function(rng: &mut Rng, name: usize) -> String {
    let (home, user) = (rng.usize(1..BLOCKS), rng.usize(1..BLOCKS));
    let head = rng.usize(1..BLOCKS);
    let latch = rng.usize(head..=BLOCKS);
    let mut text = format!("func.func @f{name}(%x: i8, %c: i1, %d: i1) -> i8 {{\n");
    for at in 0..BLOCKS {
        if at == home {
            text += "  %v = arith.addi %x, %x : i8\n";
        }
        if at == user {
            text += &rng.choice(PLACES).unwrap().replace("USE", "%w = arith.muli %v, %x : i8");
        }
        let [one, other] = [(); 2].map(|()| match rng.usize(at + 1..=BLOCKS.min(at + 3)) {
            next if at < head && (head..=latch).contains(&next) => head,
            next => next,
        });
        let other = if at == latch { head } else { other };
        text += &format!("  cf.cond_br %c, ^b{one}, ^b{other}\n^b{}:\n", at + 1);
    }
    text + "  return %x : i8\n}\n"
}

#[test]
fn a_use_is_refused_where_mlir_refuses_it() {
    let rng = &mut Rng::with_seed(1);
    let functions = Vec::from_iter((0..300).map(|name| function(rng, name)));
    let accepted = tool::run("mlir-opt-22", &["--split-input-file"], functions.join("// -----\n"));
    let (accepted, mut valid) = (String::from_utf8(accepted.stdout).unwrap(), 0);
    for (name, text) in functions.iter().enumerate() {
        let report = validator().texts([("before", text), ("after", text)], Options::default());
        let verdict = &report.unwrap().entries[0].verdict;
        if accepted.contains(&format!("@f{name}(")) {
            valid += 1;
            assert_eq!(*verdict, Verdict::Proved, "{text}");
        } else {
            let is_named = |why: &str| why.contains("the definition of %v does not dominate");
            assert!(
                matches!(verdict, Verdict::Invalid(why) if is_named(why)),
                "{verdict:?}\n{text}"
            );
        }
    }
    assert!((60..240).contains(&valid), "{valid} are valid");
}

#[test]
fn a_use_does_not_find_the_value_of_an_earlier_iteration() {
    let text = "func.func @f(%x: i8) -> i8 {
      %true = arith.constant true
      %false = arith.constant false
      cf.br ^loop(%false : i1)
    ^loop(%again: i1):
      %r = scf.if %again -> i8 { scf.yield %v : i8 } else { scf.yield %x : i8 }
      %v = arith.addi %x, %x : i8
      cf.cond_br %again, ^end, ^loop(%true : i1)
    ^end:
      return %r : i8
    }";
    let report = validator().texts([("before", text), ("after", text)], Options::default());
    let verdict = &report.unwrap().entries[0].verdict;
    assert!(matches!(verdict, Verdict::Invalid(why) if why.contains("%v has no")), "{verdict:?}");
}
