//! The small mistakes that a rule's author might make.

use plumb_ir::{Expr, ExprKind, ModeSetting, OpDef, OpKey, Outcome, PatternKind, Registry, Rule};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mistake {
    SwapOp,
    SwapOperands,
    DropGuard,
    ShiftConstant,
    KeepFlags,
}

impl Mistake {
    pub fn name(self) -> &'static str {
        ["swap an op", "swap operands", "drop a guard", "shift a constant", "keep the flags"]
            [self as usize]
    }
}

/// Every mutant of `rule`. Each op is swapped for one other, which `rng` picks.
pub fn mutants(registry: &Registry, rule: &Rule, rng: &mut fastrand::Rng) -> Vec<(Mistake, Rule)> {
    let mut rule = rule.clone();
    let mut found = Vec::new();
    for at in 0..rule.guards.len() {
        let mut mutant = rule.clone();
        mutant.guards.remove(at);
        found.push((Mistake::DropGuard, mutant));
    }
    for (at, node) in rule.pattern.iter().enumerate() {
        if let PatternKind::Op(op) = &node.kind
            && op.mask != 0
        {
            let mut mutant = rule.clone();
            mutant.pattern[at].kind =
                PatternKind::Op(plumb_ir::OpPattern { mask: 0, value: 0, ..op.clone() });
            found.push((Mistake::DropGuard, mutant));
        }
    }

    let root = registry.op(rule.root().op);
    let root_modes = rule.type_vars.len() + rule.pattern.len();
    let mut exprs = Vec::new();
    visit_rule(&mut rule, &mut |expr| exprs.push(expr.clone()));
    for (position, expr) in exprs.iter().enumerate() {
        let modes = Expr { kind: ExprKind::Local(root_modes), span: expr.span };
        for (mistake, kind) in variants(registry, &expr.kind, (root, modes), rng) {
            let (mut mutant, mut visited) = (rule.clone(), 0);
            visit_rule(&mut mutant, &mut |expr| {
                if visited == position {
                    expr.kind = kind.clone();
                }
                visited += 1;
            });
            found.push((mistake, mutant));
        }
    }
    found
}

/// What one expression could have been by mistake.
fn variants(
    registry: &Registry,
    kind: &ExprKind,
    (root, root_modes): (&OpDef, Expr),
    rng: &mut fastrand::Rng,
) -> Vec<(Mistake, ExprKind)> {
    let swapped = |args: &[Expr]| [&[args[1].clone(), args[0].clone()], &args[2..]].concat();
    match kind {
        ExprKind::Int(value) => {
            [-1, 1].map(|step: i128| (Mistake::ShiftConstant, ExprKind::Int(*value + step))).into()
        }
        ExprKind::Call(helper, args) if args.len() > 1 => {
            vec![(Mistake::SwapOperands, ExprKind::Call(*helper, swapped(args)))]
        }
        ExprKind::Op(op, settings, args) => {
            let (def, mut found) = (registry.op(*op), Vec::new());
            if let Some(other) = rng.choice(siblings(registry, def)) {
                found.push((Mistake::SwapOp, ExprKind::Op(other, settings.clone(), args.clone())));
            }
            if args.len() > 1 && !def.commutative {
                // The last two of three operands are the arms of a select.
                let (kept, last) = args.split_at(args.len() - 2);
                found.push((
                    Mistake::SwapOperands,
                    ExprKind::Op(*op, settings.clone(), [kept, &swapped(last)].concat()),
                ));
            }
            let shares_flags =
                def.fields.iter().any(|field| field.is_flag() && root.field(&field.name).is_some());
            let is_kept = |setting: &ModeSetting| matches!(setting, ModeSetting::Copy(sources) if sources.len() == 1);
            if shares_flags && !settings.last().is_some_and(is_kept) {
                let settings = [&settings[..], &[ModeSetting::Copy(vec![root_modes])]].concat();
                found.push((Mistake::KeepFlags, ExprKind::Op(*op, settings, args.clone())));
            }
            found
        }
        _ => Vec::new(),
    }
}

/// The other ops of `def`'s dialect that could be written in its place.
fn siblings(registry: &Registry, def: &OpDef) -> Vec<OpKey> {
    let outline = |def: &OpDef| {
        let signature: Vec<_> = def.signature().map(|param| (param.elem, param.is_attr)).collect();
        let sets: Vec<_> = def.type_vars.iter().map(|var| var.set.clone()).collect();
        (signature, def.params.len(), sets)
    };
    // Modes are set by position, so those that a rule may set must be in the same places.
    let has_modes = |other: &OpDef| {
        let pairs = def.fields.iter().zip(&other.fields);
        other.fields.len() >= def.fields.len() && pairs.into_iter().all(|(a, b)| a.cases == b.cases)
    };
    let others =
        registry.ops().filter(|other| other.dialect() == def.dialect() && other.name != def.name);
    others
        .filter(|other| has_modes(other) && outline(other) == outline(def))
        .map(OpDef::key)
        .collect()
}

fn visit_rule(rule: &mut Rule, visit: &mut dyn FnMut(&mut Expr)) {
    let literals = rule.pattern.iter_mut().filter_map(|node| match &mut node.kind {
        PatternKind::Constant(literal) => literal.as_mut(),
        _ => None,
    });
    let outcome: Vec<&mut Expr> = match &mut rule.outcome {
        Outcome::Rewrite(result) => vec![result],
        Outcome::Facts(masks) => masks.iter_mut().flatten().collect(),
    };
    let lets = rule.lets.iter_mut().map(|binding| &mut binding.value);
    for expr in literals.chain(lets).chain(&mut rule.guards).chain(outcome) {
        visit_expr(expr, visit);
    }
}

/// Visits the parts first, so that a change cannot renumber what is still to come.
fn visit_expr(expr: &mut Expr, visit: &mut dyn FnMut(&mut Expr)) {
    let parts: Vec<&mut Expr> = match &mut expr.kind {
        ExprKind::Unary(_, inner) | ExprKind::Project(inner, _) => vec![inner],
        ExprKind::Binary(_, pair) | ExprKind::Ascribe(pair) => pair.iter_mut().collect(),
        ExprKind::If(parts) => parts.iter_mut().collect(),
        ExprKind::Match(_, arms) => arms.iter_mut().map(|(_, arm)| arm).collect(),
        ExprKind::Let(binding, body) => vec![&mut binding.value, body],
        ExprKind::Tuple(args)
        | ExprKind::Builtin(_, args)
        | ExprKind::Call(_, args)
        | ExprKind::Op(_, _, args) => args.iter_mut().collect(),
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|part| visit_expr(part, visit));
    visit(expr);
}
