//! `A <=> B` is two rules. Each side is written as a pattern, and is read as an expression where it is the result.

use crate::Diagnostic;
use crate::syntax::{Kind, Node};

/// The rule from left to right and, if it is stated both ways, the reverse, which alone keeps the arrow.
pub(super) fn directions<'s>(rule: Node<'s>) -> Result<Vec<Node<'s>>, Diagnostic> {
    let Some(arrow) = rule.children.iter().position(|child| child.kind == Kind::both_ways) else {
        return Ok(vec![rule]);
    };
    let (left, right) = (&rule.children[arrow - 1], &rule.children[arrow + 1]);
    if let Some(side) = [left, right].into_iter().find(|side| !side.has(Kind::op_pattern)) {
        let help = "a rule cannot start from any value, so write this one way, with `=>`";
        return Err(Diagnostic::error(side.span, "each side of `<=>` must be an op")
            .with_help(help.to_owned()));
    }
    let (mut forward, mut reverse) = (rule.clone(), rule.clone());
    forward.children.splice(arrow..=arrow + 1, [as_expression(right)?]);
    (reverse.children[arrow - 1], reverse.children[arrow + 1]) =
        (right.clone(), as_expression(left)?);
    Ok(vec![forward, reverse])
}

fn around<'s>(kind: Kind, place: &Node<'s>, children: Vec<Node<'s>>) -> Node<'s> {
    Node { kind, span: place.span, text: place.text, children }
}

fn as_expression<'s>(pattern: &Node<'s>) -> Result<Node<'s>, Diagnostic> {
    let core = &pattern.children[0];
    let named = |name: &Node<'s>| around(Kind::application, name, vec![name.clone()]);
    let mut parts = match core.kind {
        Kind::alias => {
            return Err(Diagnostic::error(
                core.span,
                "a rule that is stated both ways cannot name a value with `@`",
            ));
        }
        Kind::const_pattern => vec![named(core.get(Kind::name))],
        Kind::literal => core.children[0].children.clone(),
        Kind::op_pattern => {
            let (mut head, mut arguments) = (Vec::new(), Vec::new());
            for child in core.children.iter().filter(|child| child.kind != Kind::projection) {
                match child.kind {
                    Kind::pattern => arguments.push(as_expression(child)?),
                    Kind::spread => arguments.push(child.clone()),
                    _ => head.push(child.clone()),
                }
            }
            head.push(around(Kind::arguments, core, arguments));
            [around(Kind::application, core, head)]
                .into_iter()
                .chain(core.find(Kind::projection).cloned())
                .collect()
        }
        _ => vec![named(core)],
    };
    parts.extend(pattern.children.get(1).map(|ty| around(Kind::ascription, ty, vec![named(ty)])));
    Ok(around(Kind::expr, pattern, vec![around(Kind::unary, pattern, parts)]))
}
