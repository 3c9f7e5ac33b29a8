//! An op's type inference, from its signature.
//!
//! A list of types has one for each param (several for one that repeats), then one for each result.
//! A packed op's results are listed one by one.

use crate::value::Val;
use crate::verifier::{TypeError, WidthsOnly};
use crate::{Elaborator, Machine, Number, Refusal, Setting, chain, moves};
use plumb_ir::{Elem, Extent, Meaning, OpDef, Param, Registry, Scalar, Shape, Terms, Type};

/// The param or result that entry `index` of a list of `count` types stands for.
pub fn param_at(def: &OpDef, count: usize, index: usize) -> &Param {
    match index.checked_sub(count - def.results.len()) {
        Some(result) => &def.results[result],
        None => &def.params[index.min(def.params.len() - 1)],
    }
}

/// A value for every lane is a scalar, or a tensor of one element if the op takes tensors and no scalars.
pub(crate) fn single_shape(def: &OpDef, param: &Param) -> Shape {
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
pub fn complete_types(
    registry: &Registry,
    def: &OpDef,
    position: &[i64],
    types: &mut [Option<Type>],
) {
    complete_on(Machine::plain(registry, &Setting::plain(64)), def, position, types);
}

pub(crate) fn complete_on(
    machine: Machine<'_>,
    def: &OpDef,
    position: &[i64],
    types: &mut [Option<Type>],
) {
    if def.is_chain() && types.len() != 3 {
        return chain::complete(machine, def, types);
    }
    let vars = Vec::from_iter((0..def.type_vars.len()).map(|var| {
        let mut users =
            (0..types.len()).filter(|at| param_at(def, types.len(), *at).elem == Elem::Var(var));
        users.find_map(|at| types[at]).map(Type::elem)
    }));
    infer_types(def, position, types, |var| computed(machine, def, var, &vars)?.ok());
}

/// The type of the variable `var`, if it is computed. It is an error if that needs one of `vars` that is not known.
pub(crate) fn computed(
    machine: Machine<'_>,
    def: &OpDef,
    var: usize,
    vars: &[Option<Scalar>],
) -> Option<Result<Scalar, Refusal>> {
    let (expr, unknown) = (def.type_vars[var].computed.as_ref()?, || Val::Tuple([].into()));
    let numbers = def.params.iter().map(|param| match param.elem {
        Elem::Var(var) => vars[var].and_then(Number::of_attr).map_or_else(unknown, Val::Int),
        Elem::Fixed(_) => unknown(),
    });
    let env =
        Vec::from_iter(vars.iter().map(|var| var.map_or_else(unknown, Val::Type)).chain(numbers));
    let (widths, mut terms) = (WidthsOnly(machine.environment), Terms::default());
    let mut elaborator = Elaborator::new(Machine::plain(machine.registry, &widths), &mut terms);
    elaborator.is_deciding = true;
    Some(elaborator.eval(expr, &env, None).and_then(|ty| elaborator.type_in(&ty, expr.span)))
}

/// Gives each computed variable among `vars` the type that follows from the others.
pub fn compute_variables(
    registry: &Registry,
    def: &OpDef,
    vars: &mut [Scalar],
) -> Result<(), Refusal> {
    let (setting, given) = (Setting::plain(64), Vec::from_iter(vars.iter().copied().map(Some)));
    for (var, scalar) in vars.iter_mut().enumerate() {
        *scalar = computed(Machine::plain(registry, &setting), def, var, &given)
            .unwrap_or(Ok(*scalar))?;
    }
    Ok(())
}

/// The types of each step of a chain with these operands: its operands, and its result.
pub fn chain_steps(
    registry: &Registry,
    def: &OpDef,
    operands: &[Type],
) -> Result<Vec<[Type; 3]>, TypeError> {
    chain::steps_on(Machine::plain(registry, &Setting::plain(64)), def, operands)
}

/// [`complete_types`] for one step of a chain or any other op, where `computed` gives the computed variables.
pub fn infer_types(
    def: &OpDef,
    position: &[i64],
    types: &mut [Option<Type>],
    computed: impl Fn(usize) -> Option<Scalar>,
) {
    match (&def.meaning, &mut *types) {
        (Meaning::Move(kind), types) => moves::complete(*kind, position, types),
        (Meaning::Reduce(_), [Some(vector), result @ None]) => {
            *result = Some(Type::scalar(vector.elem()))
        }
        _ => {}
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
                    _ => computed(var),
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
