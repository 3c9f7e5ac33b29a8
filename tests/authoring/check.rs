use crate::Project;

fn with_examples(rule: &str, examples: &str) -> Project {
    Project::of(&format!(
        "pass p {{\n  rule r {{\n    {rule}\n    {examples}\n  }}\n  rule other {{ arith.ori(x, x) => x }}\n}}\n"
    ))
}

const SWAP: &str = "arith.maxui(x, y) => arith.select(arith.cmpi[ult](x, y), y, x)";
const MAX: &str = r#""%r = arith.maxui %a, %b : i8""#;

#[test]
fn every_file_is_reported_on() {
    let project = Project::of("pass p { rule r { arith.adi(x, 0) => x } }");
    project.write("rules/deep/b.rules", "pass p { rule s { arith.addi(x, 0) => y } }");
    let text = project.run(&["check"], 2);
    assert!(
        text.contains("did you mean `arith.addi`?") && text.contains("rules/deep/b.rules:1:39"),
        "{text}"
    );
    assert!(text.ends_with("2 errors\n"), "{text}");
    assert!(project.run(&["check", "none.rules"], 2).contains("cannot read none.rules"));
    assert!(Project::empty().run(&["check"], 2).contains("there is no rules/ folder"));
}

#[test]
fn examples_hold_up_to_names_and_layout() {
    let examples = format!(
        r#"example {MAX} => """
             %less  =  arith.cmpi ult, %a, %b : i8 // %c
             %0 = "arith.select"(%less, %b, %a) : (i1, i8, i8) -> i8
           """
           example "func.func @f(%a: i8) -> i8 {{ %r = arith.maxui %a, %a : i8  return %r : i8 }}" => """
             func.func @f(%x: i8) -> i8 {{
               %c = arith.cmpi ult, %x, %x : i8
               %s = arith.select %c, %x, %x : i8
               return %s : i8
             }}
           """
           example "%r = arith.ori %a, %a : i8" unchanged"#
    );
    assert_eq!(
        with_examples(SWAP, &examples).run(&["check"], 0),
        "2 rules, 3 examples: no errors\n"
    );
}

#[test]
fn a_false_example_says_what_happened() {
    let swapped = "\"\"\"%c = arith.cmpi ult, %a, %b : i8\n%r = arith.select %c, %a, %b : i8\"\"\"";
    for (example, wanted) in [
        (format!("{MAX} => {swapped}"), "has another result"),
        (format!("{MAX} => \"return %a\""), "arith.cmpi ult, %a, %b : i8"),
        (format!("{MAX} unchanged"), "`p/r` fires on this example, and must not"),
        (r#""%r = arith.ori %a, %a : i8" => "return %a""#.into(), "`p/r` does not fire"),
        (r#""%r = arith.maxui %a : i8" unchanged"#.into(), "input is not valid MLIR"),
        (r#""%r = arith.mxui %a, %b : i8" unchanged"#.into(), "has no op that Plumb knows"),
        (r#""" unchanged"#.into(), "has no op that Plumb knows"),
        (format!("{MAX} => \"%r = arith.ori %a, %z : i8\""), "output is not valid MLIR"),
    ] {
        let text = with_examples(SWAP, &format!("example {example}")).run(&["check"], 2);
        assert!(text.contains(wanted) && text.contains("rules/a.rules:4:5"), "{example}: {text}");
    }
}

#[test]
fn the_rows_of_a_table_share_an_example() {
    let project = Project::of(
        r#"pass p { for OP in [arith.andi, arith.ori] {
             rule r { OP(x, x) => x  example "%r = arith.ori %a, %a : i8" => "return %a" }
           } }"#,
    );
    assert_eq!(project.run(&["check"], 0), "2 rules, 1 example: no errors\n");
}

#[test]
fn the_built_in_examples_hold() {
    match plumb::Rules::builtin().run_examples() {
        Ok(count) => assert!(count > 0),
        Err(failures) => panic!("{failures}"),
    }
}
