//! A rest, `..NAME`, stands for any number of operands. A proof has one value for a rest that has some, so
//! a rule is repeated for each choice of rests that have none.

use crate::Diagnostic;
use crate::syntax::{Kind, Node};

const MAX_RESTS: usize = 4;

/// The rule without each set of its rests that it can do without, and a label for that set.
pub(super) fn without_rests<'s>(rule: &Node<'s>) -> Result<Vec<(String, Node<'s>)>, Diagnostic> {
    let mut rests = Vec::new();
    find_rests(rule.get(Kind::pattern), &mut rests);
    if let Some(extra) = rests.get(MAX_RESTS) {
        return Err(Diagnostic::error(
            extra.span,
            format!("a pattern may have at most {MAX_RESTS} rests"),
        ));
    }
    let variant = |choice: usize| {
        let absent = Vec::from_iter((0..rests.len()).filter(|at| choice >> at & 1 == 1));
        let label = |at: &usize| match rests[*at].get(Kind::name).text {
            "_" => format!("no-rest{}", at + 1),
            name => format!("no-{name}"),
        };
        let label = Vec::from_iter(absent.iter().map(label)).join(",");
        let (mut rule, absent) = (rule.clone(), Vec::from_iter(absent.iter().map(|at| rests[*at])));
        remove(&mut rule, &absent).then_some((label, rule))
    };
    Ok((1..1 << rests.len()).filter_map(variant).collect())
}

fn find_rests<'n, 's>(node: &'n Node<'s>, rests: &mut Vec<&'n Node<'s>>) {
    rests.extend((node.kind == Kind::spread).then_some(node));
    node.children.iter().for_each(|child| find_rests(child, rests));
}

/// Takes `rests` out of `node`. False if that leaves an op too few operands, or a name no value.
fn remove(node: &mut Node<'_>, rests: &[&Node<'_>]) -> bool {
    let is_named = |name: &Node<'_>| {
        name.text != "_" && rests.iter().any(|it| it.get(Kind::name).text == name.text)
    };
    let is_absent = |it: &Node<'_>| {
        it.kind == Kind::spread
            && (rests.iter().any(|rest| rest.span == it.span) || is_named(&it.children[0]))
    };
    let before = node.children.len();
    node.children.retain(|child| !is_absent(child));
    let operands = node
        .children
        .iter()
        .filter(|it| matches!(it.kind, Kind::pattern | Kind::expr | Kind::spread));
    let least = if node.kind == Kind::op_pattern { 2 } else { 1 };
    let is_own_name = matches!(node.kind, Kind::rule | Kind::transfer);
    (node.children.len() == before || operands.count() >= least)
        && node.children.iter_mut().all(|child| match child.kind {
            Kind::name => is_own_name || !is_named(child),
            _ => remove(child, rests),
        })
}
