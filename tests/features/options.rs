//! The options of passes and of targets.

use crate::{Project, rejected};

const RULES: &str = r#"
target narrow_words {
  option widest: 8 | 16 | 32 = 32
  type i8 | i16 in i32 if widest == 32
  type any
  shape scalar
}
pass p {
  option keep-sums = false
  option largest: i8 = 4
  option ops: [add, mul]
  cleanup
  rule add { arith.addi(x, x): i8 => arith.muli(x, 2)  if !keep_sums && ops.add }
  rule mul {
    arith.muli(x: i8, const c) => arith.shli(x, log2(c))
    if is_pow2(c) && ule(c, largest) && ops.mul
  }
}
pass q {
  target narrow_words
  rule add { arith.addi(narrow(a), narrow(b)): i8 => narrow(arith.addi(a, b)) }
}
"#;

const BODY: &str = "%c = arith.constant 8 : i8
%0 = arith.addi %a, %a : i8
%1 = arith.muli %a, %c : i8
return %0, %1 : i8, i8";

#[test]
fn options_choose_the_rules_that_fire() {
    let project = Project::proved(RULES);
    let ops = |flag: &str| {
        let output = project.rewritten(flag, "(%a: i8) -> (i8, i8)", BODY);
        ["addi", "muli", "shli"].map(|op| output.matches(op).count())
    };
    assert_eq!(ops("--p"), [0, 1, 1]);
    assert_eq!(ops("--p=largest=8"), [0, 0, 2]);
    assert_eq!(ops("--p=largest=8 keep-sums"), [1, 0, 1]);
    assert_eq!(ops("--p=ops=add"), [0, 2, 0]);
    assert_eq!(ops("--pass-pipeline=builtin.module(p{ops=mul,add largest=0})"), [0, 2, 0]);

    let widened = |flag| project.rewritten(flag, "(%a: i8) -> (i8, i8)", BODY).contains("i32");
    assert!(widened("--q") && !widened("--q=widest=8"));

    for (flag, message) in [
        ("--p=largest=300", "largest"),
        ("--p=ops=sub", "add, mul"),
        ("--p=keep-sums=maybe", "keep-sums"),
        ("--q=widest=12", "8, 16, 32"),
        ("--p=smallest=1", "largest"),
    ] {
        project.run(&[flag], "").exits(1).says(message);
    }
}

#[test]
fn a_rule_is_proved_for_every_setting_and_not_only_the_default() {
    for (option, rule) in [
        ("fast = false", "arith.addi(x, _) => x  if fast"),
        ("step: i32 = 0", "arith.addi(x: i32, const c) => x  if c == step"),
        ("by: 0 | 1 = 0", "arith.addi(x: i32, 0) => arith.xori(x, by)"),
        ("ops: [a, b]", "arith.addi(x, _) => x  if !ops.b"),
    ] {
        rejected(&format!("pass p {{ option {option}  rule r {{ {rule} }} }}"))
            .says("refuted: p/r");
    }
}
