//! Warnings of rules that are true, but are never used or never settle.

use super::*;

fn warnings(rules: &str) -> Vec<String> {
    let run = prove(&Folder::with_rules(&format!("pass p {{ {rules} }}")), &[]).exits(0);
    run.stdout
        .lines()
        .filter_map(|line| line.strip_prefix("warning: "))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_rule_that_another_always_beats_is_reported() {
    let general = "rule general { arith.andi(x: T, const c) => x  for T: i8 | i16  if ult(-2, c) }";
    assert_eq!(
        warnings(&format!("{general} rule special {{ arith.andi(x: i8, -1) => x }}")),
        ["`p/special` is never used: `p/general` matches wherever it does, and costs no more"]
    );
    for distinct in
        ["arith.andi(x: i32, -1) => x", "arith.andi(_: i8, 0) => 0", "arith.andi(x: i8, x) => x"]
    {
        assert_eq!(
            warnings(&format!("{general} rule other {{ {distinct} }}")),
            [""; 0],
            "{distinct}"
        );
    }
}

#[test]
fn flags_and_costs_decide_who_is_beaten() {
    let plain = "rule plain { arith.muli(x: i8, 2) => arith.addi(x, x) }";
    let flagged = "rule flagged { arith.muli[nsw](x: i8, 2) => arith.addi[nsw](x, x) }";
    assert_eq!(warnings(&format!("{flagged} {plain}")), [""; 0]);
    assert_eq!(warnings(&format!("{plain} {flagged}")).len(), 1);
}

#[test]
fn rules_that_undo_each_other_are_reported() {
    let to_add = "rule to_add { arith.muli(x: i8, 2) => arith.addi(x, x) }";
    let to_mul = "rule to_mul { arith.addi(x: i8, x) => arith.muli(x, 2) }";
    assert_eq!(
        warnings(&format!("{to_add} {to_mul}")),
        ["rewriting never settles: `p/to_add`, then `p/to_mul`, then `p/to_add`"]
    );
    assert_eq!(warnings(&format!("{to_add} optional {to_mul}")), [""; 0]);
}

#[test]
fn a_rule_that_feeds_itself_is_reported() {
    let grows = "rule grows { arith.subi(x: i8, y) => arith.addi(x, arith.subi(0, y)) }";
    assert_eq!(warnings(grows), ["rewriting never settles: `p/grows`, then `p/grows`"]);
    assert_eq!(
        warnings(
            "rule shrinks { arith.xori(arith.xori(x: i8, const a), const b) => arith.xori(x, a ^ b) }"
        ),
        [""; 0]
    );
}

#[test]
fn a_rule_that_is_refuted_beats_none() {
    let rules =
        "rule wrong { arith.andi(x: i8, const _) => x } rule right { arith.andi(x: i8, -1) => x }";
    let run = prove(&Folder::with_rules(&format!("pass p {{ {rules} }}")), &[]).exits(1);
    assert!(!run.stdout.contains("never used"), "{}", run.stdout);
}

/// Rules for one op that differ in a constant, in a range, and in what is nested.
fn crowd(count: usize) -> String {
    let rules = |n: usize| {
        let (low, high) = (1000 + 4 * n, 1004 + 4 * n);
        let nested = (0..n)
            .fold("arith.andi(_, z)".to_owned(), |inner, _| format!("arith.subi({inner}, z)"));
        format!(
            "rule constant{n} {{ arith.subi(x: i16, {n}) => arith.addi(x, -{n}) }}
             rule range{n} {{ arith.subi(x: i16, const c) => arith.addi(x, -c)  if ule({low}, c) && ult(c, {high}) }}
             rule nested{n} {{ arith.subi(arith.xori(x: i16, t @ {nested}), arith.xori(x, t)) => 0 }}\n"
        )
    };
    (1..=count).map(rules).collect()
}

#[test]
fn a_rule_is_compared_with_each_of_a_crowd_that_could_beat_it() {
    let late = "rule same { arith.subi(x: i16, const c) => arith.addi(x, -c)  if c == 5 }
        rule within { arith.subi(x: i16, 1013) => arith.addi(x, -1013) }
        rule across { arith.subi(x: i16, const c) => arith.addi(x, -c)  if ule(1006, c) && ult(c, 1010) }";
    let found = warnings(&(crowd(6) + late));
    let beats = |loser, winner| {
        format!(
            "`p/{loser}` is never used: `p/{winner}` matches wherever it does, and costs no more"
        )
    };
    assert_eq!(found, [beats("same", "constant5"), beats("within", "range3")]);
}

#[test]
fn rules_that_exclude_each_other_need_no_query_for_each_pair() {
    let folder = Folder::with_rules(&format!("pass p {{ {} }}", crowd(8)));
    prove(&folder, &["--emit-smt", "smt"]).exits(0);
    let names = Vec::from_iter(folder.list("smt/goals").iter().map(|it| it.display().to_string()));
    assert!(names.iter().any(|name| name.contains("range8")), "{names:?}");
    assert!(!names.iter().any(|name| name.contains("shadowing")), "{names:?}");
}
