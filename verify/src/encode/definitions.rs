//! The question whether two definitions differ, in which every value is of one unknown sort.

use super::Script;
use plumb_semantics::{Definitions, Form};
use std::collections::BTreeMap;

const PRELUDE: &str = "(set-logic QF_UF)
(declare-sort Value 0)
(declare-const yes Value)
(declare-const no Value)
(declare-fun holds (Value) Bool)
(assert (and (holds yes) (not (holds no))))
";

impl Script {
    pub fn definitions(definitions: &Definitions) -> Script {
        let (mut functions, mut text) = (BTreeMap::new(), String::from(PRELUDE));
        let truth = |condition: String| format!("(ite {condition} yes no)");
        for (id, form) in definitions.forms.iter().enumerate() {
            let value = match form {
                Form::Bool(value) => truth(value.to_string()),
                Form::Not(a) => truth(format!("(not (holds t{a}))")),
                Form::And([a, b]) => truth(format!("(and (holds t{a}) (holds t{b}))")),
                Form::Or([a, b]) => truth(format!("(or (holds t{a}) (holds t{b}))")),
                Form::Equal([a, b]) => truth(format!("(= t{a} t{b})")),
                Form::If([condition, a, b]) => format!("(ite (holds t{condition}) t{a} t{b})"),
                Form::Call(label, parts) => {
                    let function = *functions.entry((label, parts.len())).or_insert_with(|| {
                        text += &format!(
                            "(declare-fun f{id} ({}) Value)\n",
                            "Value ".repeat(parts.len())
                        );
                        id
                    });
                    let parts: String = parts.iter().map(|part| format!(" t{part}")).collect();
                    if parts.is_empty() {
                        format!("f{function}")
                    } else {
                        format!("(f{function}{parts})")
                    }
                }
            };
            text += &format!("(define-fun t{id} () Value {value})\n");
        }
        text += &format!("(assert (holds t{}))\n(check-sat)\n", definitions.differ);
        Script { text, tactic: "smt" }
    }
}
