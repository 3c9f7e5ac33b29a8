//! An expression as the language computes it: in an op's clause, a guard, or a rule's constant.

use super::expr::{Expr, Test};
use super::operators::{SELECT, Sort};
use crate::generate::dice::Dice;

/// `template` with `$0`, `$1` and so on filled in.
pub fn fill(template: &str, parts: &[String]) -> String {
    let parts = parts.iter().enumerate();
    parts.fold(template.to_owned(), |text, (at, part)| text.replace(&format!("${at}"), part))
}

pub struct Speller<'a> {
    pub dice: &'a Dice,
    /// In a rule, the name of the modes that hold each flag and enum.
    pub owners: &'a [(&'static str, String)],
}

impl Speller<'_> {
    pub fn field(&self, field: &str) -> String {
        match self.owners.iter().find(|(known, _)| *known == field) {
            Some((_, owner)) => format!("{owner}.{field}"),
            None => field.to_owned(),
        }
    }

    pub fn test(&self, test: &Test) -> String {
        match test {
            Test::Static(text) => format!("({text})"),
            Test::Flag(flag) => self.field(flag),
            Test::Case(field, case) => format!("({} == {case})", self.field(field)),
        }
    }

    pub fn typed(&self, expr: &Expr) -> String {
        match self.spell(expr) {
            (text, true) => text,
            (text, false) => format!("({text}: T)"),
        }
    }

    /// The text, and whether it has a type of its own.
    pub fn spell(&self, expr: &Expr) -> (String, bool) {
        let (operator, operands) = match expr {
            Expr::Variable(variable) => return (variable.name.clone(), true),
            Expr::Test(test) => return (self.test(test), true),
            Expr::Literal(spellings) => {
                let text = self.dice.pick(spellings);
                let is_typed = self.dice.chance(20);
                let text = if is_typed { format!("(({text}): T)") } else { format!("({text})") };
                return (text, is_typed);
            }
            Expr::Apply(operator, operands) => (*operator, operands),
        };
        let (mut parts, typed): (Vec<_>, Vec<_>) = operands.iter().map(|it| self.spell(it)).unzip();
        if operator != SELECT {
            if operator.params[0] == Sort::Number && !typed.contains(&true) {
                parts[0] = format!("({}: T)", parts[0]);
            }
            return (fill(operator.value, &parts), true);
        }
        let text = match &operands[0] {
            Expr::Test(Test::Case(field, case)) if self.dice.chance(60) => {
                let subject = self.field(field);
                format!("(match {subject} {{ {case} => {}, _ => {} }})", parts[1], parts[2])
            }
            _ => fill(operator.value, &parts),
        };
        // A choice on a mode takes the type of either arm. Any other may be static, and drop one.
        let is_on_mode = matches!(&operands[0], Expr::Test(test) if test.field().is_some());
        (text, if is_on_mode { typed[1] || typed[2] } else { typed[1] && typed[2] })
    }
}
