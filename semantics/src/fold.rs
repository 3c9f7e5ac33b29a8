//! What an op comes to on constants.

use crate::lane_plan::Argument;
use crate::matched::op_types;
use crate::{
    Immediate, Input, Lane, LanePlan, Machine, MatchedTypes, Refusal, Result, behaviour, invariant,
    symbolic_modes,
};
use plumb_ir::{
    DEFAULT_TARGET, Elem, Expr, ExprKind, FloatKind, Meaning, OpDef, OpPattern, Outcome,
    PatternKind, PatternNode, Prim, Rule, RuleVar, Scalar, Term, Terms, Type, TypeClass, TypeSet,
    TypeVar,
};
use rustc_hash::FxHashMap;

/// One result of an op on constants.
#[derive(Clone, Copy)]
pub struct Folded {
    /// Undefined behaviour is not folded, and a host may reject a constant that breaks its type's invariant.
    pub is_refused: Term,
    pub poison: Term,
    /// Where it is poison, this is what the op gives with no flags, which refines that.
    pub value: Term,
}

impl Folded {
    /// Each result of an op of these types, whose params are the bits `params`.
    pub fn all(
        machine: Machine<'_>,
        terms: &mut Terms,
        (def, types): (&OpDef, &[Type]),
        modes: &[Term],
        params: &[Term],
    ) -> Result<Vec<Folded>> {
        let mut args = Vec::new();
        for (bits, ty) in params.iter().zip(types) {
            args.push(Lane::defined(terms, *bits).of_type(machine, terms, ty.elem())?);
        }
        let behaviour = behaviour(machine, terms, def, types, modes, &args)?;
        let results = behaviour.values.iter().zip(&types[params.len()..]).map(|(&value, ty)| {
            let is_valid = invariant(machine, terms, ty.elem(), value)?;
            let is_usable = terms.and(is_valid, behaviour.witnessed);
            let is_refused = terms.implies(is_usable, behaviour.ub);
            Ok(Folded { is_refused, poison: behaviour.poison, value })
        });
        results.collect()
    }
}

/// The left side of an op's fold, which matches the op on constants. [`Source::Fold`](crate::Source) gives its plans.
pub fn fold_rule(def: &OpDef) -> Option<Rule> {
    let is_bound =
        |var| def.signature().take(def.params.len() + 1).any(|it| it.elem == Elem::Var(var));
    let is_computed = matches!(def.meaning, Meaning::Lanewise(_) | Meaning::Reduce(_));
    (is_computed && (0..def.type_vars.len()).all(is_bound)).then_some(())?;
    let var = |var: &TypeVar| {
        let classes = var.set.up_to_open_widths().0.into_iter().flat_map(|class| match class {
            TypeClass::Floats => (FloatKind::ALL.iter().filter(|kind| kind.is_modelled()))
                .map(|kind| TypeClass::One(Scalar::Float(*kind)))
                .collect(),
            TypeClass::Opaque => Vec::new(),
            class => vec![class],
        });
        let (name, set) = (var.name.clone(), TypeSet(classes.collect()));
        RuleVar {
            name,
            admitted: set.clone(),
            proved: set.clone(),
            default: set,
            is_container: false,
        }
    };
    let root = OpPattern {
        op: def.key(),
        params: (1..=def.params.len()).collect(),
        result: (def.results.len() == 1).then_some(0),
        result_elems: def.results.iter().map(|result| result.elem).collect(),
        mask: 0,
        value: 0,
        commutes: false,
    };
    let node = |kind, name, elem| PatternNode { kind, name, elem, is_group: false, span: def.span };
    let params = def
        .params
        .iter()
        .map(|it| node(PatternKind::Constant(None), Some(it.name.clone()), it.elem));
    Some(Rule {
        name: format!("fold[{}]", def.name),
        span: def.span,
        target: DEFAULT_TARGET.into(),
        type_vars: def.type_vars.iter().map(var).collect(),
        pattern: [node(PatternKind::Op(root), None, def.results[0].elem)]
            .into_iter()
            .chain(params)
            .collect(),
        shapes: None,
        lets: Vec::new(),
        guards: Vec::new(),
        using: Vec::new(),
        moves_lanes: def.moves_lanes(),
        outcome: Outcome::Rewrite(Expr { kind: ExprKind::Tuple(Vec::new()), span: def.span }),
        lanewise: false,
        optional: false,
        approximate: None,
        assumes: Vec::new(),
    })
}

/// The plan of a [`fold_rule`]. That of a reduction is one step, in which the root's bits are the result so far.
pub(crate) fn fold_plan(
    machine: Machine<'_>,
    rule: &Rule,
    matched: &MatchedTypes,
) -> Result<LanePlan> {
    let (root, mut arena) = (rule.root(), Terms::default());
    let (terms, def) = (&mut arena, machine.registry.op(root.op));
    let (def, nodes, types) = match &def.meaning {
        Meaning::Reduce(step) => (&**step, vec![0, 1], vec![matched.types[0]; 3]),
        _ => (def, root.params.clone(), op_types(root, 0, &matched.types, &matched.vars)),
    };
    let params =
        Vec::from_iter(types[..nodes.len()].iter().map(|ty| terms.var(machine.bits(ty.elem()))));
    let (fields, mut guard) = symbolic_modes(terms, def, 0, 0);
    let (mut results, folded) =
        (Vec::new(), Folded::all(machine, terms, (def, &types), &fields, &params)?);
    for (folded, ty) in folded.into_iter().zip(&types[nodes.len()..]) {
        let [(is_refused, is_decided), (value, is_known)] =
            [folded.is_refused, folded.value].map(|term| where_exact(terms, term));
        let is_allowed = terms.and_not(is_decided, is_refused);
        guard = terms.all_of([guard, is_allowed, is_known]);
        results.push(Argument::Constant(Immediate::Computed(value), ty.elem()));
    }
    if terms.as_bool(guard) == Some(false) {
        return Err(Refusal::inapplicable(
            def.span,
            "its value differs from one library to another",
        ));
    }
    let mut modes = vec![Vec::new(); rule.pattern.len()];
    modes[0] = fields;
    let (always, inputs) =
        (terms.bool(true), nodes.into_iter().map(Input::Bits).zip(params).collect());
    let (steps, facts, lemmas) = Default::default();
    Ok(LanePlan {
        terms: arena,
        inputs,
        modes,
        guard,
        steps,
        results,
        facts,
        range: always,
        lemmas,
        hint: always,
        has_narrowed: false,
    })
}

/// `root` with zero for each function that libraries differ on, and the condition under which that does not matter.
fn where_exact(terms: &mut Terms, root: Term) -> (Term, Term) {
    let mut found = FxHashMap::<Term, (Term, Term)>::default();
    for term in terms.reachable(&[root]) {
        let (args, known): (Vec<_>, Vec<_>) = terms.args(term).iter().map(|arg| found[arg]).unzip();
        let (width, all_known) = (terms.width(term), terms.all_of(known.iter().copied()));
        let entry = match terms.prim(term) {
            Some(prim) if !prim.is_exact() => (terms.constant(width, 0u8), terms.bool(false)),
            Some(prim) if terms.as_bool(all_known) != Some(true) => {
                let is_known = match prim {
                    Prim::Ite => {
                        let is_chosen_known = terms.ite(args[0], known[1], known[2]);
                        terms.and(known[0], is_chosen_known)
                    }
                    Prim::And | Prim::Or if width == 1 => {
                        let [first, second] = [0, 1].map(|at| {
                            let decides = terms.is(args[at], prim == Prim::Or);
                            terms.and(known[at], decides)
                        });
                        terms.any_of([all_known, first, second])
                    }
                    _ => all_known,
                };
                (terms.apply(prim, &args), is_known)
            }
            Some(prim) => (terms.apply(prim, &args), all_known),
            None => (term, all_known),
        };
        found.insert(term, entry);
    }
    found[&root]
}
