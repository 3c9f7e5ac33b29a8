//! An op's type inference and verifier, from its signature.
//!
//! A list of types has one for each param (several for one that repeats), then one for each result.
//! A packed op's results are listed one by one.

use crate::value::Val;
use crate::{Elaborator, Environment, Machine, Number, Refusal, Setting, moves};
use plumb_ir::{
    Builtin, Dim, Elem, Expr, ExprKind, Extent, Meaning, OpDef, OpKey, Param, Registry, Scalar,
    Shape, Terms, Type,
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

/// The param or result that entry `index` of a list of `count` types stands for.
pub fn param_at(def: &OpDef, count: usize, index: usize) -> &Param {
    match index.checked_sub(count - def.results.len()) {
        Some(result) => &def.results[result],
        None => &def.params[index.min(def.params.len() - 1)],
    }
}

/// A value for every lane is a scalar, or a tensor of one element if the op takes tensors and no scalars.
fn single_shape(def: &OpDef, param: &Param) -> Shape {
    if param.is_attr || def.shapes.contains(&Shape::Scalar) {
        return Shape::Scalar;
    }
    Some(Shape::tensor(&[1])).filter(|one| def.shapes.contains(one)).unwrap_or(Shape::Scalar)
}

/// The shape of `param` in an op of `shape`, where it may be the same.
pub(crate) fn shape_of(def: &OpDef, param: &Param, shape: &Shape) -> Shape {
    if param.extent == Extent::Scalar { single_shape(def, param) } else { shape.clone() }
}

/// The types of an op of `shape` whose variables are `vars`, with no scalar or broadcast that it could do without.
pub fn uniform_types(def: &OpDef, vars: &[Scalar], shape: &Shape) -> Vec<Type> {
    def.signature()
        .map(|param| Type::new(shape_of(def, param, shape), param.elem.resolve(vars)))
        .collect()
}

/// Fills in the types that follow from the others. An operand that may be a scalar is taken to be one.
pub fn complete_types(def: &OpDef, position: &[i64], types: &mut [Option<Type>]) {
    if let Meaning::Move(kind) = def.meaning {
        moves::complete(kind, position, types);
    }
    let count = types.len();
    let known = |types: &[Option<Type>], wanted: &dyn Fn(&Param) -> bool| {
        (0..count).find_map(|index| types[index].filter(|_| wanted(param_at(def, count, index))))
    };
    for index in 0..count {
        let param = param_at(def, count, index);
        if types[index].is_some() {
            continue;
        }
        let twin = known(types, &|other| other.elem == param.elem && other.extent == param.extent);
        let elem = match param.elem {
            Elem::Fixed(scalar) => Some(scalar),
            Elem::Var(var) => known(types, &|other| other.elem == param.elem).map(Type::elem).or(
                match def.type_vars[var].set.0[..] {
                    [plumb_ir::TypeClass::One(only)] => Some(only),
                    _ => None,
                },
            ),
        };
        let shape = match param.extent {
            Extent::Scalar | Extent::SameOrScalar => Some(single_shape(def, param)),
            Extent::Free => None,
            Extent::Same | Extent::Broadcast => known(types, &|other| other.extent == Extent::Same)
                .map(|ty| ty.shape().clone())
                .or_else(|| {
                    (def.shapes.0 == [plumb_ir::ShapeClass::Scalar]).then_some(Shape::Scalar)
                }),
        };
        types[index] = match twin {
            Some(twin) if param.extent == Extent::Same => Some(twin),
            _ => shape.zip(elem).map(|(shape, elem)| Type::new(shape, elem)),
        };
    }
}

/// The element type of each variable.
pub(crate) fn variables(def: &OpDef, types: &[Type]) -> Vec<Scalar> {
    let user = |var| {
        (0..types.len()).find(|&index| param_at(def, types.len(), index).elem == Elem::Var(var))
    };
    (0..def.type_vars.len())
        .map(|var| user(var).map_or(Scalar::BOOL, |index| types[index].elem()))
        .collect()
}

/// What `where` and `requires` see.
fn environment<'a>(def: &OpDef, types: &[Type]) -> Vec<Val<'a>> {
    let (params, results) = types.split_at(types.len() - def.results.len());
    let vars = variables(def, types).into_iter().map(Val::Type);
    vars.chain(params.iter().take(def.params.len()).chain(results).map(|ty| Val::Param(None, *ty)))
        .collect()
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
    let makes = |op: &OpKey| verify_on(machine, machine.registry.op(*op), &[], &[ty, ty]).is_ok();
    candidates.iter().copied().find(makes)
}

/// What a `where` clause sees of a machine: its open widths, and no more.
struct WidthsOnly<'a>(&'a dyn Environment);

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
    check_shapes(def, types)
}

/// Whether a `where` clause is false of these element types in every shape.
pub(crate) fn rules_out(machine: Machine<'_>, def: &OpDef, types: &[Type]) -> bool {
    let is_open = types.iter().any(|ty| ty.elem().is_open());
    def.conditions.iter().any(|(condition, _)| {
        let mut asks_shape = false;
        machine.registry.walk(condition, &mut |part| {
            asks_shape |=
                matches!(part.kind, ExprKind::Builtin(Builtin::IsScalar | Builtin::SameShape, _));
        });
        // A clause that is at fault for an open width may hold at a real one.
        !asks_shape && !where_holds(machine, def, condition, types).unwrap_or(is_open)
    })
}

fn check_member(machine: Machine<'_>, def: &OpDef, param: &Param, ty: Type) -> Result<(), String> {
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
