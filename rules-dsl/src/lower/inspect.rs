//! Questions about a lowered expression, with the helpers that it calls.

use plumb_ir::{Builtin, Expr, ExprKind, FnDef, FnKey, OpKey};
use std::collections::{BTreeMap, BTreeSet};

/// Every part of `expr`, and of the helpers that it calls.
fn all_parts<'a>(functions: &'a BTreeMap<FnKey, FnDef>, expr: &'a Expr) -> Vec<&'a ExprKind> {
    let mut parts = Vec::new();
    expr.walk_with_helpers(|key| &functions[&key], &mut |part| parts.push(&part.kind));
    parts
}

pub(super) fn builds_any(
    functions: &BTreeMap<FnKey, FnDef>,
    expr: &Expr,
    wanted: &dyn Fn(OpKey) -> bool,
) -> bool {
    has_part(functions, expr, |part| matches!(part, ExprKind::Op(op, ..) if wanted(*op)))
}

pub(super) fn has_part(
    functions: &BTreeMap<FnKey, FnDef>,
    expr: &Expr,
    wanted: impl Fn(&ExprKind) -> bool,
) -> bool {
    all_parts(functions, expr).into_iter().any(wanted)
}

pub(super) fn features_in(functions: &BTreeMap<FnKey, FnDef>, expr: &Expr) -> Vec<String> {
    let feature = |part: &ExprKind| {
        if let ExprKind::Has(feature) = part { Some(feature.clone()) } else { None }
    };
    all_parts(functions, expr).into_iter().filter_map(feature).collect()
}

/// Whether `expr` passes the value in `slot` to `is_poison`, directly or through helpers.
pub(super) fn asks_poison(functions: &BTreeMap<FnKey, FnDef>, expr: &Expr, slot: usize) -> bool {
    let (mut pending, mut seen, mut asks) = (vec![(expr, slot)], BTreeSet::new(), false);
    while let Some((expr, slot)) = pending.pop() {
        let is_it = |arg: &Expr| matches!(arg.kind, ExprKind::Local(other) if other == slot);
        expr.walk(&mut |part| match &part.kind {
            ExprKind::Builtin(Builtin::IsPoison, args) => asks |= is_it(&args[0]),
            ExprKind::Call(key, args) => {
                let passed = (0..args.len())
                    .filter(|index| is_it(&args[*index]) && seen.insert((*key, *index)));
                pending.extend(passed.map(|index| (&functions[key].body, index)));
            }
            _ => {}
        });
    }
    asks
}
