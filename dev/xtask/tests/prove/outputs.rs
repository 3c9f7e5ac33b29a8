//! The formats, the list of what is trusted, and counterexamples as MLIR.

use super::*;
use plumb_testkit::tool::output_of;
use serde_json::{Value, json};
use std::path::PathBuf;

/// A name that each format must escape.
const FILE: &str = "rules/a<b>&\"c\",d%:e.rules";

fn mixed() -> Folder {
    let folder = Folder::with_rules("pass p { rule right { arith.addi(x, 0) => x } }");
    folder.write(FILE, "pass p {\n  rule wrong { arith.subi(x: i8, 1) => x }\n}");
    folder
}

#[test]
fn json_has_every_verdict_and_value() {
    let report: Value =
        serde_json::from_str(&prove(&mixed(), &["--format", "json"]).exits(1).stdout).unwrap();
    assert_eq!(
        (&report["version"], &report["counts"]["proved"], &report["counts"]["refuted"]),
        (&json!(1), &json!(1), &json!(1))
    );
    let wrong = &report["results"][0];
    assert_eq!((&wrong["name"], &wrong["verdict"]), (&json!("p/wrong"), &json!("refuted")));
    assert_eq!((&wrong["place"]["file"], &wrong["place"]["line"]), (&json!(FILE), &json!(2)));
    assert_eq!(wrong["counterexample"]["difference"], "value");
    assert_eq!(
        wrong["counterexample"]["before"],
        json!([{ "name": "%0", "definition": "arith.subi(x, 1)", "type": "i8", "lanes": [{ "value": "-1", "hex": "0xFF" }] }])
    );
}

#[test]
fn junit_is_read_by_an_xml_parser() {
    let xml = prove(&mixed(), &["--format", "junit"]).exits(1).stdout;
    let program = "import sys, xml.etree.ElementTree as E
for case in E.parse(sys.stdin).iter('testcase'): print(case.get('name'), case.get('file'), *[x.tag for x in case])";
    assert_eq!(
        output_of("python3", &["-c", program], xml),
        format!("wrong {FILE} failure\nright rules/main.rules\n")
    );
}

#[test]
fn an_annotation_is_one_line() {
    let text = prove(&mixed(), &["--format", "github"]).exits(1).stdout;
    assert!(
        text.starts_with("::error file=rules/a<b>&\"c\"%2Cd%25%3Ae.rules,line=2,col="),
        "{text}"
    );
    assert!(text.contains("title=refuted%3A p/wrong::") && text.lines().count() == 2, "{text}");
}

#[test]
fn trusted_lists_what_rests_on_what() {
    let folder = Folder::with_rules(
        "import math import llvm import libdevice
         pass p {
           rule half { math.sqrt(x: f16) => arith.truncf(math.sqrt(arith.extf(x): f32)) }
           rule exp { math.exp(x: f32) => lanewise call __nv_expf(x) }
           rule close { math.log1p(x: f32) => math.log(arith.addf(x, 1.0)) approximate within 4 ulp when flt(1.0, x) }
           rule plain { arith.addi(x, 0) => x }
         }",
    );
    prove(&folder, &[]).exits(0).says("3 proved, 1 tested");
    assert!(folder.read("rules.lock").contains(" double_rounding"));
    let report: Value =
        serde_json::from_str(&prove(&folder, &["--trusted", "--format", "json"]).exits(0).stdout)
            .unwrap();
    let rules = |kind: &str, name: &str| {
        report["trusted"][kind].as_array().unwrap().iter().find(|x| x["name"] == name).unwrap()["rules"].clone()
    };
    assert_eq!(rules("theorems", "double_rounding"), json!(["p/half"]));
    assert_eq!(rules("assumptions", "transcendentals"), json!(["p/exp", "p/close"]));
    assert_eq!(rules("externs", "__nv_expf"), json!(["p/exp"]));
    let text = prove(&folder, &["--trusted"])
        .says("approximate p/close\n  Tested, not proved: within 4 ulp when flt(1.0, x).");
    assert!(!text.says("Figueroa").says("theorem double_rounding").stdout.contains("p/plain"));
}

#[test]
fn mlir_opt_accepts_each_emitted_pair() {
    let folder = Folder::with_rules(
        "import math import libdevice import spirv import tosa import ub
         pass a {
           rule flags { arith.addi[nsw](arith.addi[nsw](x: i8, const a), const b) => arith.addi[nsw](x, a + b) }
           rule several { arith.addui_extended(x: index, -1) => (x, false) }
           rule tensor { tosa.cast(const c: i8): i1 => tosa.const(trunc(c, i1)) }
           rule called { math.isnan(x: f32) => lanewise llvm.icmp[ne](call __nv_isinff(x), 0) }
         }
         pass b {
           target spirv
           rule narrow { arith.uitofp(narrow(c): i8): f32 => spirv.ConvertUToF(c) }
           rule packed { arith.muli(x: i32, y) => spirv.UMulExtended(x, y).1 }
         }
         known c { arith.ori(a, b) => zeros known_zeros(a) }"
    );
    prove(&folder, &["--emit-mlir", "out"]).exits(1).says("7 refuted");
    let pairs = folder.list("out");
    assert_eq!(pairs.len(), 7);
    let read = |pair: &PathBuf| {
        ["before.mlir", "after.mlir"].map(|name| std::fs::read_to_string(pair.join(name)).unwrap())
    };
    let texts: Vec<String> = pairs.iter().flat_map(read).collect();
    output_of("mlir-opt-22", &["--split-input-file"], texts.join("\n// -----\n"));
    let flags = pairs.iter().position(|pair| pair.to_str().unwrap().contains("a-flags")).unwrap();
    assert_eq!([0, 1].map(|side| texts[2 * flags + side].matches("overflow<nsw>").count()), [2, 1]);
}

#[test]
fn a_licensed_rule_is_counted_apart_and_one_without_its_flags_is_told_of_them() {
    let fusing = |flags: &str| {
        Folder::with_rules(&format!(
            "import arith import math
             pass p {{ rule fuse {{ arith.addf{flags}(arith.mulf{flags}(a: f32, b), c) => math.fma(a, b, c) }} }}"
        ))
    };
    let folder = fusing("[contract]");
    prove(&folder, &[]).exits(0).says("1 rule: 1 licensed");
    assert!(folder.read("rules.lock").contains(" licensed all-widths "));
    prove(&folder, &["--trusted"]).exits(0).says("1 rule: 1 licensed").says("licensed p/fuse\n");
    prove(&fusing(""), &[]).exits(1).says("match `arith.mulf[contract](a: f32, b)`");
}

#[test]
fn a_tested_rule_reports_its_range() {
    let folder = Folder::with_rules(
        "import math
         pass near { for (OP, LIMIT) in [(math.sin, 0.0001)] {
           rule small { OP(x: f32) => x  approximate within 1 ulp when flt(fabs(x), // So close to zero.
             LIMIT) }
         } }",
    );
    let line = "tested: near/small[math.sin] within 1 ulp when flt(fabs(x), 0.0001)\n";
    prove(&folder, &[]).exits(0).says(line);
    prove(&folder, &[]).exits(0).says(line);
}

#[test]
fn each_proof_names_its_widths_and_methods_whether_new_or_recorded() {
    let folder = Folder::with_rules(
        "pass p {
           rule every { arith.subi(arith.addi(x: T, y), y) => x  for T: int }
           rule some { arith.subi(x: T, x) => if bits(T) == 77 { arith.addf(x, x) } else { 0 }  for T: int }
         }",
    );
    prove(&folder, &["-v"])
        .exits(0)
        .says("p/every: refinement for T: i1..i128, by Z3 (")
        .says("`p/some` is proved only for the default widths, and fires at no other: ");
    assert!(folder.read("rules.lock").contains(" refinement default-widths by="));
    let report: Value =
        serde_json::from_str(&prove(&folder, &["--format", "json"]).exits(0).stdout).unwrap();
    let [every, some] = [0, 1].map(|at| &report["results"][at]["proof"]);
    assert_eq!((&every["widths"], &every["types"]), (&json!("all-widths"), &json!("T: i1..i128")));
    assert!(every["methods"].as_array().unwrap().contains(&json!("open-widths")));
    assert_eq!(
        (&some["widths"], report["warnings"].as_array().unwrap().len()),
        (&json!("default-widths"), 1)
    );

    assert!(!prove(&folder, &["-v"]).exits(0).stderr.contains("p/some: "));
    prove(&folder, &["-v", "--budget", "200000000"]).exits(0).says("p/some: ");

    folder.write("rules.lock", &folder.read("rules.lock").replace("default-widths", "all-widths"));
    prove(&folder, &["--locked"]).exits(2).says("records another result");
}

#[test]
fn z3_is_asked_of_each_rule_even_where_its_sides_are_one_term() {
    let folder = Folder::with_rules(
        "pass p { rule first { arith.addi(x: i8, y) => arith.addi(x, y) }  rule second { arith.addi(x: i8, y) => arith.addi(x, y) } }",
    );
    prove(&folder, &["--emit-smt", "smt"]).exits(0);
    let solved = folder.list("smt/solved");
    for name in ["p-first-value-", "p-second-value-"] {
        let named = solved
            .iter()
            .filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with(name));
        let mut texts = named.map(|path| std::fs::read_to_string(path).unwrap());
        assert!(
            texts
                .any(|text| text.contains("(declare-const v1 ")
                    && text.ends_with("; answer: unsat\n"))
        );
    }
}

#[test]
fn a_library_that_is_not_a_recent_z3_gets_one_line() {
    let folder = Folder::with_rules("pass p { rule zero { arith.addi(x, 0) => x } }");
    folder.write("a b: c/libz3.so", "no library");
    let run = Run::of(command(&folder, &[]).env("PLUMB_Z3", folder.path("a b: c")));
    let run = run.exits(2).says("not Z3 4.13.3 or later; run `pip install z3-solver");
    assert_eq!(run.stderr.lines().count(), 1);
}

#[test]
fn a_static_error_is_printed_once() {
    for (rule, words) in [
        ("arith.addj(x, 0) => x", "arith.addj`"),
        ("arith.addi(x: i8, y) => arith.addf(x, y)", "a.rules:"),
    ] {
        let folder = Folder::empty();
        folder.write("rules/a.rules", &format!("pass p {{ rule r {{ {rule} }} }}"));
        let run = prove(&folder, &[]).exits(2).says("1 invalid");
        assert_eq!([run.stdout, run.stderr].concat().matches(words).count(), 1, "{rule}");
    }
}
