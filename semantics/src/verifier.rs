//! An op's verifier, from its signature and its `where` and `requires` clauses.

use crate::typing::{computed, param_at, single_shape, variables};
use crate::value::Val;
use crate::{
    Elaborator, Environment, Lane, Machine, Number, Refusal, Setting, chain, declared, moves,
};
use plumb_ir::{
    Builtin, Dim, Elem, Expr, ExprKind, Extent, Meaning, OpDef, OpKey, Param, Registry, Scalar,
    Shape, Term, Terms, Type,
};

/// Why types do not fit an op, in the words of MLIR's verifier.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct TypeError {
    /// The entry of the list of types that is at fault, if one is.
    pub index: Option<usize>,
    pub message: String,
    /// Set if the fault is in a `where` clause itself.
    pub refusal: Option<Refusal>,
}

impl TypeError {
    pub(crate) fn new(index: Option<usize>, message: String) -> TypeError {
        TypeError { index, message, refusal: None }
    }
}

/// What `where` and `requires` see.
fn environment<'a>(def: &OpDef, types: &[Type]) -> Vec<Val<'a>> {
    let (params, results) = types.split_at(types.len() - def.results.len());
    let vars = variables(def, types).into_iter().map(Val::Type);
    let entries = def.signature().zip(params.iter().take(def.params.len()).chain(results));
    vars.chain(entries.map(|(param, ty)| param_value(def, param, *ty, None))).collect()
}

/// Whether `scalar` is a declared type that `param` has only as an opaque one.
pub(crate) fn hides(def: &OpDef, param: &Param, scalar: Scalar) -> bool {
    matches!(param.elem, Elem::Var(var) if def.type_vars[var].set.hides(scalar))
}

/// What the name of a param or a result stands for in its op's clauses.
pub(crate) fn param_value<'a>(def: &OpDef, param: &Param, ty: Type, lane: Option<Lane>) -> Val<'a> {
    match Number::of_attr(ty.elem()) {
        Some(number) => Val::Int(number),
        None if hides(def, param, ty.elem()) => Val::Param(lane, ty),
        None => Val::Param(lane, ty.with_elem(ty.elem().storage())),
    }
}

/// That the open value parameters of these types pass the `where` clauses of their declarations, and of the op.
pub(crate) fn well_formed(
    machine: Machine<'_>,
    terms: &mut Terms,
    def: &OpDef,
    types: &[Type],
) -> Result<Term, Refusal> {
    let mut conditions = Vec::new();
    let open = Vec::from_iter(types.iter().filter(|ty| declared::has_open_values(ty.elem())));
    for ty in &open {
        conditions
            .extend(declared::conditions(machine, terms, ty.elem())?.into_iter().map(|it| it.0));
    }
    let widths = WidthsOnly(machine.environment);
    let on_types =
        def.conditions.iter().filter(|(it, _)| !open.is_empty() && !asks_shape(machine, it));
    for (condition, _) in on_types {
        let mut elaborator = Elaborator::new(Machine::plain(machine.registry, &widths), terms);
        elaborator.is_deciding = true;
        conditions.push(elaborator.condition(condition, &environment(def, types))?);
    }
    Ok(terms.all_of(conditions))
}

/// Checks an op's types against its definition. `index` is taken to be 64 bits wide.
pub fn verify_op(
    registry: &Registry,
    def: &OpDef,
    position: &[i64],
    types: &[Type],
) -> Result<(), TypeError> {
    verify_on(Machine::plain(registry, &Setting::plain(64)), def, position, types)
}

/// The first of `candidates` that makes a constant of the type `ty`.
pub fn constant_op(registry: &Registry, candidates: &[OpKey], ty: Type) -> Option<OpKey> {
    constant_op_on(Machine::plain(registry, &Setting::plain(64)), candidates, ty)
}

pub(crate) fn constant_op_on(
    machine: Machine<'_>,
    candidates: &[OpKey],
    ty: Type,
) -> Option<OpKey> {
    let makes = |op: &OpKey| {
        let def = machine.registry.op(*op);
        !hides(def, &def.results[0], ty.elem()) && verify_on(machine, def, &[], &[ty, ty]).is_ok()
    };
    candidates.iter().copied().find(makes)
}

/// What a `where` clause sees of a machine: its open widths, and no more.
pub(crate) struct WidthsOnly<'a>(pub &'a dyn Environment);

impl Environment for WidthsOnly<'_> {
    fn has(&self, _: &str) -> bool {
        false
    }

    fn index_bits(&self) -> u32 {
        64
    }

    fn holds(&self, question: &Number) -> bool {
        self.0.holds(question)
    }
}

fn where_holds(
    machine: Machine<'_>,
    def: &OpDef,
    clause: &Expr,
    types: &[Type],
) -> Result<bool, Refusal> {
    let (widths, mut terms) = (WidthsOnly(machine.environment), Terms::default());
    Elaborator::new(Machine::plain(machine.registry, &widths), &mut terms)
        .decide(clause, &environment(def, types))
}

/// [`verify_op`], for types whose widths may be open on `machine`.
pub(crate) fn verify_on(
    machine: Machine<'_>,
    def: &OpDef,
    position: &[i64],
    types: &[Type],
) -> Result<(), TypeError> {
    let count = types.len();
    let declared = def.params.len() + def.results.len();
    if def.is_chain() && count != declared && count > 1 {
        return chain::verify(machine, def, types);
    }
    if count < declared || count > declared && !def.variadic {
        return Err(TypeError::new(
            None,
            format!("expected {declared} operands, attributes and results, but found {count}"),
        ));
    }
    let entries =
        || types.iter().enumerate().map(|(index, ty)| (index, param_at(def, count, index), *ty));
    for (index, param, ty) in entries() {
        check_member(machine, def, param, ty)
            .map_err(|message| TypeError::new(Some(index), message))?;
    }
    // A struct's fields each have a type of their own, which the move's own check compares.
    let moves_fields =
        matches!(def.meaning, Meaning::Move(_)) && types.iter().any(|ty| ty.fields().is_some());
    for (index, param, ty) in
        entries().filter(|(_, param, _)| matches!(param.elem, Elem::Var(_)) && !moves_fields)
    {
        let group = || entries().filter(|(_, other, _)| other.elem == param.elem);
        let whole = group().all(|(_, other, _)| other.extent == Extent::Same);
        if group()
            .take_while(|(earlier, ..)| *earlier < index)
            .any(|(.., other)| if whole { other != ty } else { other.elem() != ty.elem() })
        {
            let names: Vec<_> = def
                .signature()
                .filter(|other| other.elem == param.elem)
                .map(|other| &other.name[..])
                .collect();
            let what = if whole { "type" } else { "element type" };
            let message =
                format!("failed to verify that all of {{{}}} have same {what}", names.join(", "));
            return Err(TypeError::new(Some(index), message));
        }
    }
    check_derived(machine, def, types)?;
    for (condition, message) in &def.conditions {
        match where_holds(machine, def, condition, types) {
            Ok(true) => {}
            Ok(false) => {
                let listed: Vec<_> = types.iter().map(|ty| format!("'{ty}'")).collect();
                let fallback = || format!("does not accept the types {}", listed.join(", "));
                return Err(TypeError::new(None, message.clone().unwrap_or_else(fallback)));
            }
            Err(refusal) => {
                return Err(TypeError {
                    index: None,
                    message: refusal.message.clone(),
                    refusal: Some(refusal),
                });
            }
        }
    }
    if let Meaning::Move(kind) = def.meaning {
        return moves::verify(kind, position, types)
            .map_err(|message| TypeError::new(None, message));
    }
    if let (Meaning::Reduce(_), [vector, result]) = (&def.meaning, types) {
        let is_row = matches!(vector.shape(), Shape::Vector(dims) if dims.len() == 1);
        let message = format!("cannot reduce '{vector}' to '{result}'");
        return (is_row && result.is_scalar()).then_some(()).ok_or(TypeError::new(None, message));
    }
    check_shapes(def, types)
}

/// Checks the parameters of each declared type, and that each computed type is what it must be.
fn check_derived(machine: Machine<'_>, def: &OpDef, types: &[Type]) -> Result<(), TypeError> {
    let at_fault = |refusal: Refusal| TypeError {
        index: None,
        message: refusal.message.clone(),
        refusal: Some(refusal),
    };
    let vars = variables(def, types);
    let known = Vec::from_iter(vars.iter().copied().map(Some));
    for (var, scalar) in vars.into_iter().enumerate() {
        if let Some(message) = declared::type_fault(machine, scalar).map_err(at_fault)? {
            return Err(TypeError::new(None, message));
        }
        let name = &def.type_vars[var].name;
        match computed(machine, def, var, &known) {
            Some(Ok(wanted)) if !machine.same(wanted, scalar) => {
                let message = format!(
                    "the element type must be '{wanted}', which is {name}, but got '{scalar}'"
                );
                return Err(TypeError::new(None, message));
            }
            Some(Err(refusal)) if refusal.needed_var.is_some() => return Err(at_fault(refusal)),
            Some(Err(refusal)) => {
                return Err(TypeError::new(None, format!("there is no type {name}: {refusal}")));
            }
            _ => {}
        }
    }
    Ok(())
}

fn asks_shape(machine: Machine<'_>, condition: &Expr) -> bool {
    let mut asks = false;
    machine.registry.walk(condition, &mut |part| {
        asks |= matches!(part.kind, ExprKind::Builtin(Builtin::IsScalar | Builtin::SameShape, _));
    });
    asks
}

/// Whether a `where` clause is false of these element types in every shape.
pub(crate) fn rules_out(machine: Machine<'_>, def: &OpDef, types: &[Type]) -> bool {
    let is_open = types.iter().any(|ty| ty.elem().is_open());
    // A clause that is at fault for an open width may hold at a real one.
    check_derived(machine, def, types).is_err_and(|error| error.refusal.is_none() || !is_open)
        || def.conditions.iter().any(|(condition, _)| {
            !asks_shape(machine, condition)
                && !where_holds(machine, def, condition, types).unwrap_or(is_open)
        })
}

pub(crate) fn check_member(
    machine: Machine<'_>,
    def: &OpDef,
    param: &Param,
    ty: Type,
) -> Result<(), String> {
    let is_single = || *ty.shape() == single_shape(def, param);
    let shape_fits = match param.extent {
        Extent::Scalar => is_single(),
        Extent::SameOrScalar | Extent::Free => ty.is_scalar() || def.shapes.contains(ty.shape()),
        Extent::Same | Extent::Broadcast => def.shapes.contains(ty.shape()),
    };
    let (elem_fits, description) = match param.elem {
        Elem::Fixed(scalar) => (scalar == ty.elem(), None),
        Elem::Var(var) => (
            machine.contains(&def.type_vars[var].set, ty.elem()),
            def.type_vars[var].description.clone(),
        ),
    };
    if shape_fits && elem_fits {
        return Ok(());
    }
    let description = description.unwrap_or_else(|| {
        let elems = match param.elem {
            Elem::Fixed(scalar) => scalar.to_string(),
            Elem::Var(var) => def.type_vars[var].set.to_string(),
        };
        match param.extent {
            Extent::Scalar if single_shape(def, param) == Shape::Scalar => {
                format!("a scalar {elems}")
            }
            Extent::Scalar => format!("a tensor of one {elems}"),
            _ if shape_fits => elems,
            _ => format!("{elems} in the shape {}", def.shapes),
        }
    });
    Err(format!("'{}' must be {description}, but got '{ty}'", param.name))
}

fn check_shapes(def: &OpDef, types: &[Type]) -> Result<(), TypeError> {
    let with_extent = |extent| {
        def.signature().zip(types).enumerate().filter(move |(_, (param, _))| param.extent == extent)
    };
    let Some((_, (leader, whole))) = with_extent(Extent::Same).next() else {
        return Ok(());
    };
    let shaped = with_extent(Extent::SameOrScalar).filter(|(_, (_, ty))| !ty.is_scalar());
    for (index, (param, ty)) in with_extent(Extent::Same).chain(shaped) {
        if ty.shape() != whole.shape() {
            let message = format!(
                "'{}' must have the shape of '{}' ('{whole}'), but got '{ty}'",
                param.name, leader.name
            );
            return Err(TypeError::new(Some(index), message));
        }
    }
    let parts: Vec<_> = with_extent(Extent::Broadcast).map(|(_, (_, ty))| ty.shape()).collect();
    if parts.is_empty()
        || broadcast_to(
            &parts,
            whole.shape(),
            with_extent(Extent::Same).count() > def.results.len(),
        )
    {
        return Ok(());
    }
    Err(TypeError::new(None, format!("the operands do not broadcast to '{whole}'")))
}

/// Whether `parts` broadcast to `whole`. Unless another operand `anchors` it, each size must come from one of them.
fn broadcast_to(parts: &[&Shape], whole: &Shape, anchors: bool) -> bool {
    if parts.iter().all(|part| *part == whole) {
        return true;
    }
    let ranked = |shape: &Shape| {
        if let Shape::Tensor { dims, .. } = shape { Some(dims.clone()) } else { None }
    };
    let (Some(sizes), Some(parts)) =
        (ranked(whole), parts.iter().map(|part| ranked(part)).collect::<Option<Vec<_>>>())
    else {
        return false;
    };
    parts.iter().all(|part| part.len() == sizes.len())
        && sizes.iter().enumerate().all(|(axis, size)| {
            parts.iter().all(|part| part[axis] == *size || part[axis] == Dim::Fixed(1))
                && (anchors || parts.iter().any(|part| part[axis] == *size))
        })
}

/// What an op of these types costs.
pub fn cost(machine: Machine<'_>, def: &OpDef, types: &[Type]) -> Result<u32, Refusal> {
    let Some(expr) = &def.computed_cost else { return Ok(def.cost) };
    let mut terms = Terms::default();
    let mut elaborator = Elaborator::new(machine, &mut terms);
    elaborator.is_deciding = true;
    match elaborator.eval(expr, &environment(def, types), None)? {
        Val::Int(Number::Fixed(cost)) if cost >= 0 => Ok(cost.min(OpDef::MAX_COST.into()).as_u32()),
        _ => Err(Refusal::error(expr.span, "a cost is a static number that is not negative")),
    }
}

/// Whether the machine has the features that an op of these types `requires`.
pub fn requirements_hold(
    machine: Machine<'_>,
    def: &OpDef,
    types: &[Type],
) -> Result<bool, Refusal> {
    for requirement in &def.requires {
        if !Elaborator::new(machine, &mut Terms::default())
            .decide(requirement, &environment(def, types))?
        {
            return Ok(false);
        }
    }
    Ok(true)
}
