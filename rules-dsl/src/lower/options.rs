//! The options of a pass or a target: their declarations, and their names in expressions.

use super::expr::at;
use super::{Lowerer, Result};
use crate::syntax::{Kind, Node};
use plumb_ir::{Expr, ExprKind, OptionDef, OptionKind, Scalar, Span, WORD_BITS};

/// A proof tries each case of an option in turn.
const MAX_CASES: usize = 64;

impl<'s> Lowerer<'_, 's> {
    /// Lowers an option, whose name must differ from those of the `others`.
    pub(super) fn option(&mut self, node: &Node<'s>, others: &[OptionDef]) -> Result<OptionDef> {
        let (name, default) = (node.get(Kind::dashed_name), node.find(Kind::option_word));
        let words =
            |list: &Node<'_>| Vec::from_iter(list.children.iter().map(|it| it.text.to_owned()));
        let kind = match (node.find(Kind::option_list), node.find(Kind::option_cases).map(words)) {
            (Some(list), _) => OptionKind::List(words(list)),
            (_, Some(cases)) if cases.len() > 1 => OptionKind::OneOf(cases),
            (_, Some(cases)) => match Scalar::from_name(&cases[0]) {
                Some(ty @ Scalar::Int(1..=WORD_BITS, _)) => OptionKind::Value(ty),
                _ => return self.fail(
                    node.span,
                    "an option has an integer type, cases as in `8 | 16`, or a list as in `[a, b]`",
                ),
            },
            _ => OptionKind::Flag,
        };
        if matches!(&kind, OptionKind::OneOf(cases) | OptionKind::List(cases) if cases.len() > MAX_CASES)
        {
            return self.fail(name.span, format!("an option may have up to {MAX_CASES} cases"));
        }
        if let OptionKind::OneOf(cases) | OptionKind::List(cases) = &kind {
            let read = |case: &String| case.parse::<u128>().map_err(|_| case.replace('-', "_"));
            if let Some(at) = (1..cases.len())
                .find(|at| cases[..*at].iter().any(|it| read(it) == read(&cases[*at])))
            {
                return self
                    .fail(name.span, format!("this option has the case `{}` twice", cases[at]));
            }
        }
        if default.is_none() && !matches!(kind, OptionKind::List(_)) {
            return self.fail(node.span, "this option needs a default, after `=`");
        }
        let written = default.map_or("", |word| word.text).to_owned();
        let option = OptionDef { name: name.text.to_owned(), kind, default: written };
        if others.iter().any(|other| other.identifier() == option.identifier()) {
            return self.fail(name.span, format!("the option `{}` is declared twice", name.text));
        }
        if let (Err(expected), Some(default)) = (option.parse(&option.default), default) {
            return self.fail(default.span, format!("this option takes {expected}"));
        }
        if let OptionKind::OneOf(cases) = &option.kind {
            self.cases.extend(cases.iter().map(|case| case.replace('-', "_")));
        }
        Ok(option)
    }

    /// The value of the option that `node` names, if it names one: `NAME`, or `NAME.CASE` for a list.
    pub(super) fn option_value(&mut self, node: &Node<'s>) -> Option<Result<ExprKind>> {
        let (name, member) = node.text.split_once('.').unwrap_or((node.text, ""));
        let option = self.options.iter().find(|option| option.identifier() == name)?.clone();
        Some(match (&option.kind, member) {
            (OptionKind::Flag, "") => Ok(ExprKind::Has(option.identifier())),
            (OptionKind::Value(ty), "") => Ok(ExprKind::Option(option.name.clone(), *ty)),
            (OptionKind::OneOf(cases), "") => Ok(chosen(&option, cases, node.span).kind),
            (OptionKind::List(cases), _) => {
                match cases.iter().find(|it| it.replace('-', "_") == member) {
                    Some(case) => Ok(ExprKind::Has(option.feature(case))),
                    None => self.fail(
                        node.span,
                        format!(
                            "ask for one of its cases, as in `{name}.{}`",
                            cases[0].replace('-', "_")
                        ),
                    ),
                }
            }
            _ => self.fail(node.span, format!("the option `{}` is no list", option.name)),
        })
    }
}

/// The case that an option has: a static number, or the case of an enum.
fn chosen(option: &OptionDef, cases: &[String], span: Span) -> Expr {
    let value =
        cases[0].parse().map_or_else(|_| ExprKind::Case(cases[0].replace('-', "_")), ExprKind::Int);
    if cases.len() == 1 {
        return at(span, value);
    }
    let is_chosen = at(span, ExprKind::Has(option.feature(&cases[0])));
    at(
        span,
        ExprKind::If(Box::new([is_chosen, at(span, value), chosen(option, &cases[1..], span)])),
    )
}
