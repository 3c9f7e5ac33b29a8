//! The left side at the types that were matched: whether the rule admits them, and how they are split.

use crate::{Machine, Refusal, RefusalKind, Result, verifier};
use plumb_ir::{Elem, Layout, Meaning, OpPattern, PatternKind, Reach, Rule, Scalar, Span, Type};

/// Types that a rule admits.
#[derive(Clone, Debug)]
pub struct MatchedTypes {
    /// The value of each of the rule's type variables.
    pub vars: Vec<Scalar>,
    /// The type of each pattern node.
    pub(crate) types: Vec<Type>,
    pub(crate) layout: Layout,
}

impl MatchedTypes {
    /// `types` has one for each pattern node. A container's entry is ignored.
    pub fn new(
        machine: Machine<'_>,
        rule: &Rule,
        types: &[Type],
        reach: Reach,
    ) -> Result<MatchedTypes> {
        let mut types = types.to_vec();
        let vars = bind_types(machine, rule, &mut types, reach)?;
        let (root, span) = (types[0], rule.pattern[0].span);
        let is_constant = matches!(machine.registry.op(rule.root().op).meaning, Meaning::Constant);
        let layout = Some(root.shape())
            .filter(|shape| rule.shapes.as_ref().is_none_or(|shapes| shapes.contains(shape)))
            .and_then(|shape| machine.layout(shape, rule.lanewise, is_constant))
            .ok_or_else(|| {
                let message = format!("it does not cover the shape of {root} on this target");
                Refusal::wrong_shape(span, message)
            })?;
        let splits = layout.piece != *root.shape();
        if splits && types.iter().any(|ty| !ty.is_scalar() && ty.shape() != root.shape()) {
            return Err(Refusal::inapplicable(span, "operands that broadcast cannot be split"));
        }
        Ok(MatchedTypes { vars, types, layout })
    }

    /// The type in which the right side sees the value at a pattern node.
    pub(crate) fn piece(&self, node: usize) -> Type {
        piece(&self.types, &self.layout, node)
    }
}

pub(crate) fn piece(types: &[Type], layout: &Layout, node: usize) -> Type {
    let (ty, splits) = (types[node], layout.piece != *types[0].shape());
    if splits && !ty.is_scalar() { ty.with_shape(&layout.piece) } else { ty }
}

/// The element types of the root's results that a rule replaces.
pub(crate) fn replaced_elems(rule: &Rule, vars: &[Scalar]) -> Vec<Scalar> {
    let root = rule.root();
    let elems = root.result.map_or(&root.result_elems[..], |at| &root.result_elems[at..=at]);
    elems.iter().map(|elem| elem.resolve(vars)).collect()
}

/// A right side with no `narrow` is meant for native types, so its being ill typed at another is no fault.
pub(crate) fn excuse_emulation(
    machine: Machine<'_>,
    results: &[Scalar],
    span: Span,
    refusal: Refusal,
) -> Refusal {
    match results.iter().find(|elem| !machine.is_native(**elem)) {
        Some(elem) if refusal.kind == RefusalKind::Error => Refusal::inapplicable(
            span,
            format!("its result is not under `narrow`, and {elem} is not native"),
        ),
        _ => refusal,
    }
}

/// The types of the params and results of the op at `node`.
pub fn op_types(pattern: &OpPattern, node: usize, types: &[Type], vars: &[Scalar]) -> Vec<Type> {
    let results = pattern.result_elems.iter().map(|elem| types[node].with_elem(elem.resolve(vars)));
    pattern.params.iter().map(|&param| types[param]).chain(results).collect()
}

/// Whether each matched op that commutes is proved to, where the nodes have these types.
pub fn may_swap(
    registry: &plumb_ir::Registry,
    rule: &Rule,
    types: &[Type],
    vars: &[Scalar],
) -> bool {
    rule.pattern.iter().enumerate().all(|(node, pattern)| match &pattern.kind {
        PatternKind::Op(op) if op.commutes => {
            crate::is_proved_at(registry.op(op.op), &op_types(op, node, types, vars))
        }
        _ => true,
    })
}

/// Works out the containers in `types`, and returns the variables if the rule admits these types.
fn bind_types(
    machine: Machine<'_>,
    rule: &Rule,
    types: &mut [Type],
    reach: Reach,
) -> Result<Vec<Scalar>> {
    let mut vars = vec![None; rule.type_vars.len()];
    let mut emulates = false;
    for (node, pattern) in rule.pattern.iter().enumerate() {
        let (ty, elem) = (types[node], types[node].elem());
        let refuse = |message: String| Err(Refusal::inapplicable(pattern.span, message));
        let wanted = match pattern.elem {
            Elem::Fixed(scalar) => scalar,
            Elem::Var(var) => *vars[var].get_or_insert(elem),
        };
        if wanted != elem {
            return refuse(format!("it needs {wanted} here, not {elem}"));
        }
        match pattern.kind {
            PatternKind::Narrow(inner) => match machine.container(elem) {
                Some(container) => {
                    emulates |= container != elem;
                    types[inner] = ty.with_elem(container);
                }
                None => return refuse(format!("the target has no type that holds {elem}")),
            },
            PatternKind::Same(first) if types[first] != ty => {
                return refuse("a repeated value has one type".into());
            }
            _ => {}
        }
    }
    let vars: Vec<Scalar> =
        vars.into_iter().map(|var| var.expect("the checker binds every variable")).collect();
    let is_for_all_types = || {
        let results = rule.root().result_elems.iter().map(|elem| elem.resolve(&vars));
        reach == Reach::AllTypes
            && !emulates
            && vars.iter().copied().chain(results).all(|scalar| machine.is_native(scalar))
    };
    for (var, scalar) in rule.type_vars.iter().zip(&vars) {
        let proved = if reach == Reach::DefaultWidths { &var.default } else { &var.proved };
        if !(machine.contains(proved, *scalar)
            || var.admitted.contains(*scalar) && is_for_all_types())
        {
            let others =
                if reach == Reach::AllTypes { " and where every type is native" } else { "" };
            let message = format!("it is proved for {proved}{others}, not for {scalar}");
            return Err(Refusal::inapplicable(rule.span, message));
        }
    }
    for (node, pattern) in rule.pattern.iter().enumerate() {
        // A lane move was verified when it was made, and a proof leaves its shapes open.
        if let PatternKind::Op(op) = &pattern.kind
            && !machine.registry.op(op.op).moves_lanes()
        {
            let def = machine.registry.op(op.op);
            verifier::verify_on(machine, def, &[], &op_types(op, node, types, &vars)).map_err(
                |error| {
                    error.refusal.unwrap_or_else(|| {
                        Refusal::wrong_shape(
                            pattern.span,
                            format!("`{}`: {}", def.name, error.message),
                        )
                    })
                },
            )?;
        }
    }
    Ok(vars)
}
