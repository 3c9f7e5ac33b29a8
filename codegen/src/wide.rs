//! Integers that are too wide for an open width. Two samples stand for them all, where nothing can tell them apart.

use plumb_ir::{
    BinaryOp, Builtin, Elem, Expr, ExprKind, MAX_OPEN_WIDTH, OpDef, OpKey, Outcome, Registry, Rule,
    RuleVar, Scalar, TargetDef, TypeClass, TypeDef, TypeSet,
};

/// Two, so that two variables meet in every order of their widths.
pub(crate) const SAMPLES: [u32; 2] = [MAX_OPEN_WIDTH + 1, 1000];

/// Whether `scalar` is one of [`SAMPLES`], and `var` does not name it.
pub(crate) fn is_sample(var: &RuleVar, scalar: Scalar) -> bool {
    matches!(scalar, Scalar::Int(width, _) if SAMPLES.contains(&width))
        && (var.is_container || !var.proved.contains(scalar))
}

/// The type that stands for every wide one of the signedness of `scalar`.
pub(crate) fn all(scalar: Scalar) -> Scalar {
    scalar.with_width(Scalar::MAX_WIDTH + 1)
}

/// Whether a rule that holds at all types may do something at a wide integer that it does at no sample.
///
/// It cannot if wide widths are only compared with each other and with narrow ones, in the rule, in the signatures of
/// the ops that it matches or may build, and in its target.
pub(crate) fn may_differ_from_samples(registry: &Registry, rule: &Rule) -> bool {
    let target = registry.target(&rule.target);
    let vars = rule.type_vars.iter().filter(|var| !var.is_container && has_all(&var.admitted));
    let lines = || target.types.iter().map(|line| &line.set);
    let count = vars.count();
    if count == 0 || !lines().any(|set| has_all(set) || names_wide(set)) {
        return false;
    }
    let mut exprs = Vec::from_iter(rule.guards.iter().chain(rule.lets.iter().map(|it| &it.value)));
    if let Outcome::Rewrite(result) = &rule.outcome {
        exprs.push(result);
    }
    let ops = ops(registry, rule, target, &exprs);
    for def in &ops {
        exprs.extend(def.conditions.iter().map(|(condition, _)| condition).chain(&def.requires));
        exprs.extend(def.type_vars.iter().flat_map(|var| &var.computed));
    }
    let of_ops = ops.iter().flat_map(|def| &def.type_vars).map(|var| &var.set);
    let mut sets = lines().chain(rule.type_vars.iter().map(|var| &var.admitted)).chain(of_ops);
    let params = ops.iter().flat_map(|def| def.signature()).map(|param| param.elem);
    let mut elems = params.chain(rule.pattern.iter().map(|node| node.elem));
    count > SAMPLES.len()
        || sets.any(names_wide)
        || elems.any(|elem| matches!(elem, Elem::Fixed(scalar) if is_wide(scalar)))
        || !exprs.iter().all(|expr| only_orders_widths(registry, expr))
}

fn is_wide(scalar: Scalar) -> bool {
    scalar.bits(0) > MAX_OPEN_WIDTH
}

fn has_all(set: &TypeSet) -> bool {
    set.0.iter().any(|class| matches!(class, TypeClass::Ints(_)))
}

fn names_wide(set: &TypeSet) -> bool {
    set.0.iter().any(|class| match *class {
        TypeClass::One(scalar) => is_wide(scalar),
        TypeClass::Widths(_, high, _) => high > MAX_OPEN_WIDTH,
        TypeClass::Declared(def) => TypeDef::members(def).into_iter().any(is_wide),
        _ => false,
    })
}

/// The root, the ops in `exprs`, and those that make their constants or that the target splits a value with.
fn ops<'a>(
    registry: &'a Registry,
    rule: &Rule,
    target: &TargetDef,
    exprs: &[&'a Expr],
) -> Vec<&'a OpDef> {
    let mut keys: Vec<OpKey> = vec![rule.root().op];
    for expr in exprs {
        registry.walk(expr, &mut |part| {
            if let ExprKind::Op(op, ..) = part.kind {
                keys.push(op);
            }
        });
    }
    keys.extend(Vec::from_iter(keys.iter().flat_map(|op| &registry.op(*op).constants).copied()));
    let moves = target.lanes.iter().chain(&target.rows);
    keys.extend(moves.flat_map(|it| [it.extract, it.insert, it.start]).chain(target.splat));
    keys.into_iter().map(|op| registry.op(op)).collect()
}

/// Whether a width is read only as one side of a comparison, whose other side is a width or a narrow number.
fn only_orders_widths(registry: &Registry, expr: &Expr) -> bool {
    use {BinaryOp::*, Builtin::*};
    let is_width = |it: &&Expr| matches!(it.kind, ExprKind::Builtin(Bits, _));
    let is_narrow = |it: &Expr| matches!(it.kind, ExprKind::Int(number) if number <= i128::from(MAX_OPEN_WIDTH));
    let (mut read, mut compared, mut is_blind) = (0, 0, true);
    registry.walk(expr, &mut |part| match &part.kind {
        ExprKind::Binary(Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual, sides)
            if sides.iter().all(|it| is_width(&it) || is_narrow(it)) =>
        {
            compared += sides.iter().filter(is_width).count();
        }
        ExprKind::Builtin(Bits, _) => read += 1,
        ExprKind::Builtin(
            TypeOf | IsInt | IsFloat | IsIndex | IsUnsigned | IsSigned | Precision | MaxExponent
            | Container | IsNative | IsScalar | SameShape | Narrow | Splat | Uses,
            _,
        ) => {}
        ExprKind::Type(scalar) => is_blind &= !is_wide(*scalar),
        // Arithmetic in a type shows its width too.
        ExprKind::Ascribe(pair) => is_blind &= matches!(pair[0].kind, ExprKind::Op(..)),
        ExprKind::Builtin(..) | ExprKind::Construct(..) => is_blind = false,
        _ => {}
    });
    is_blind && read == compared
}
