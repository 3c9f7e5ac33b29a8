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
    let (to_right, to_left) = (as_expression(right)?, as_expression(left)?);
    forward.children.splice(arrow - 1..=arrow + 1, [with_types_of(left, right), to_right]);
    (reverse.children[arrow - 1], reverse.children[arrow + 1]) =
        (with_types_of(right, left), to_left);
    Ok(vec![forward, reverse])
}

/// The variable that a pattern binds, if it is no more than that.
fn variable<'s>(pattern: &Node<'s>) -> Option<&'s str> {
    let core = &pattern.children[0];
    let name = if core.kind == Kind::const_pattern { core.get(Kind::name) } else { core };
    (name.kind == Kind::name && name.text != "_").then_some(name.text)
}

/// The type that `pattern` gives the variable `name`.
fn type_of<'a, 's>(pattern: &'a Node<'s>, name: &str) -> Option<&'a Node<'s>> {
    let operands = pattern.children[0].children.iter().filter(|it| it.kind == Kind::pattern);
    let own = pattern.children.get(1).filter(|_| variable(pattern) == Some(name));
    own.or_else(|| operands.filter_map(|it| type_of(it, name)).next())
}

/// `side`, with the types that only `other` gives to the root and to the variables.
fn with_types_of<'s>(side: &Node<'s>, other: &Node<'s>) -> Node<'s> {
    fn annotate<'s>(pattern: &mut Node<'s>, [side, other]: [&Node<'s>; 2]) {
        let untyped = variable(pattern).filter(|name| type_of(side, name).is_none());
        pattern.children.extend(untyped.and_then(|name| type_of(other, name)).cloned());
        let operands = pattern.children[0].children.iter_mut();
        operands.filter(|it| it.kind == Kind::pattern).for_each(|it| annotate(it, [side, other]));
    }
    let mut typed = side.clone();
    annotate(&mut typed, [side, other]);
    typed.children.extend(other.children.get(1).filter(|_| side.children.len() == 1).cloned());
    typed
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
                    // An op is built with no mode but those that are named, and an enum cannot be negated there.
                    Kind::modes => {
                        let mut modes = child.clone();
                        modes.children.retain(|mode| !mode.has(Kind::absent));
                        head.extend((!modes.children.is_empty()).then_some(modes));
                    }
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
