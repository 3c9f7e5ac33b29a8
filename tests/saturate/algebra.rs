//! What `--saturate-arith` finds.

use crate::{PLUMB, ops, opt, rewritten_in, saturated, saturated_formula};
use plumb_testkit::Folder;
use plumb_testkit::ring::{self, Expr};

const THREE: &str = "(%a: i32, %b: i32, %c: i32) -> i32";

/// How many of the hidden expressions of these seeds come back no larger.
fn found_again(folder: &Folder, flags: &[&str], seeds: std::ops::Range<u64>) -> usize {
    let pairs = Vec::from_iter(seeds.map(Expr::hidden));
    let functions =
        pairs.iter().enumerate().map(|(at, [_, it])| it.function(&format!("f{at}"), "i4"));
    let output = opt(folder, flags, &String::from_iter(functions)).stdout;
    let sizes = output.split("func.func").skip(1).map(|function| function.matches(" = ").count());
    assert!(
        pairs.iter().filter(|[plain, hidden]| hidden.size() > plain.size()).count()
            > pairs.len() / 2
    );
    sizes.zip(&pairs).filter(|(size, [plain, _])| *size <= plain.size()).count()
}

#[test]
fn hidden_expressions_are_found_again() {
    let folder = Folder::with_rules(&ring::rules("i4"));
    for flags in [&["--saturate-arith"][..], &["--rules=rules", "--ring"]] {
        let found = found_again(&folder, flags, 1000..1100);
        assert!(found >= 95, "{found} by {flags:?}");
    }
}

#[test]
fn a_sum_cancels_across_another() {
    let body = "%0 = arith.addi %a, %b overflow<nsw> : i32\n%1 = arith.addi %0, %c : i32
                %2 = arith.subi %1, %b : i32\n%3 = arith.subi %2, %c : i32\nreturn %3 : i32";
    assert_eq!(saturated(THREE, body), "return %a : i32");
}

#[test]
fn a_polynomial_is_factored() {
    let body = "%0 = arith.muli %a, %a : i32\n%1 = arith.muli %a, %b : i32\n%2 = arith.muli %b, %c : i32
                %3 = arith.muli %c, %a : i32\n%4 = arith.addi %0, %2 : i32\n%5 = arith.addi %1, %3 : i32
                %6 = arith.addi %4, %5 : i32\nreturn %6 : i32";
    assert_eq!(
        ops(&saturated("(%a: i4, %b: i4, %c: i4) -> i4", &body.replace("i32", "i4"))),
        ["addi", "addi", "muli"]
    );
}

#[test]
fn shifts_merge_and_a_quotient_joins_its_remainder() {
    for (formula, wanted) in [
        ("a 1 shrui 2 shrui", &["constant", "shrui"][..]),
        ("a 1 shli 2 shli", &["constant", "shli"]),
        ("a 2 shrsi b 2 shrsi andi", &["constant", "andi", "shrsi"]),
        ("a c shli b c shli xori", &["xori", "shli"]),
        ("a 4 divui 4 muli a 4 remui addi", &[]),
        ("a b remsi b a b divsi muli addi", &[]),
    ] {
        assert_eq!(ops(&saturated_formula("i8", "", formula)), wanted, "{formula}");
    }
}

#[test]
fn constants_and_known_bits_follow_from_unions() {
    let body = "%k = arith.constant 3 : i32\n%low = arith.constant 7 : i32\n%0 = arith.shli %a, %k : i32
                %1 = arith.addi %b, %0 : i32\n%2 = arith.addi %1, %c : i32\n%3 = arith.addi %c, %b : i32
                %4 = arith.subi %2, %3 : i32\n%5 = arith.andi %4, %low : i32\n%6 = arith.addi %5, %k : i32\nreturn %6 : i32";
    let after = saturated(THREE, body);
    assert_eq!((ops(&after), after.contains("constant 3 ")), (vec!["constant"], true), "{after}");
}

#[test]
fn a_shared_value_is_paid_for_once() {
    // The product of sums has fewer ops as a tree, but both products are needed anyway.
    let body = "%0 = arith.muli %a, %b : i32\n%1 = arith.muli %a, %c : i32\n%2 = arith.addi %0, %1 : i32\nreturn %0, %1, %2 : i32, i32, i32";
    assert_eq!(saturated("(%a: i32, %b: i32, %c: i32) -> (i32, i32, i32)", body), body);
}

#[test]
fn what_does_not_change_keeps_its_flags_and_its_name() {
    let body = "%kept = arith.muli %a, %b overflow<nsw> : i32\n%1 = arith.addi %kept, %c : i32\n%2 = arith.addi %1, %kept : i32
                %3 = arith.subi %2, %c : i32\nreturn %3 : i32";
    let after = saturated(THREE, body);
    assert!(
        after.starts_with("%kept = arith.muli %a, %b overflow<nsw> : i32")
            && ops(&after).len() == 2,
        "{after}"
    );
}

#[test]
fn the_reasons_are_a_chain_of_rules_and_change_nothing() {
    let source = format!(
        "func.func @f{THREE} {{\n%0 = arith.addi %a, %b : i32\n%1 = arith.addi %0, %c : i32\n%2 = arith.subi %1, %b : i32\nreturn %2 : i32\n}}"
    );
    let [plain, explained] = [&[][..], &["--explain"]]
        .map(|it| opt(&Folder::empty(), &[&["--saturate-arith"], it].concat(), &source));
    assert_eq!(plain.stdout, explained.stdout);
    let explained = explained.says("in.mlir:4:").says("'arith.subi' is rewritten by saturation");
    let at = |rule| {
        explained.stderr.find(rule).unwrap_or_else(|| panic!("{rule}: {}", explained.stderr))
    };
    assert!(at("saturate-arith/associate") < at("saturate-arith/sub_self"));
}

#[test]
fn at_a_limit_the_output_is_right_and_no_dearer() {
    let mut rng = fastrand::Rng::with_seed(7);
    let mut body = "%0 = arith.addi %a, %b : i2\n%1 = arith.muli %b, %c : i2\n".to_owned();
    for at in 2..150 {
        let op = ["addi", "muli", "subi", "xori"][rng.usize(..4)];
        body += &format!("%{at} = arith.{op} %{}, %{} : i2\n", at - 1, rng.usize(..at - 1));
    }
    let (folder, signature) = (Folder::empty(), "(%a: i2, %b: i2, %c: i2) -> i2");
    let after =
        rewritten_in(&folder, &["--saturate-arith"], signature, &(body + "return %149 : i2"));
    assert!(ops(&after).len() <= 150, "{after}");
    let again =
        folder.run(PLUMB, &["opt", "in.mlir", "--saturate-arith", "--interpret"]).exits(0).stdout;
    assert!(after.lines().all(|line| again.contains(line)), "{again}");
}

#[test]
fn floats_are_factored_under_their_flags_alone() {
    let body = |flags: [&str; 2]| {
        format!(
            "%0 = arith.mulf %x, %x {0} : f32\n%1 = arith.mulf %0, %a {0} : f32\n%2 = arith.mulf %b, %x {1} : f32
             %3 = arith.addf %1, %2 {0} : f32\n%4 = arith.addf %3, %c {0} : f32\nreturn %4 : f32",
            flags[0], flags[1]
        )
    };
    let after = |flags| saturated("(%x: f32, %a: f32, %b: f32, %c: f32) -> f32", &body(flags));
    let horner = after(["fastmath<fast>"; 2]);
    assert_eq!(
        (ops(&horner), horner.matches("<fast>").count()),
        (vec!["mulf", "addf", "mulf", "addf"], 4),
        "{horner}"
    );
    assert_eq!(ops(&after(["fastmath<reassoc>"; 2])).len(), 4);
    for flags in [["", ""], ["fastmath<fast>", ""], ["fastmath<contract>"; 2]] {
        assert_eq!(ops(&after(flags)).len(), 5, "{flags:?}");
    }
}
