//! The well-typed forms of every op, at the types and shapes where compilers go wrong.

use super::program::{Instruction, Node, Program};
use crate::functions::INDEX_BITS;
use crate::validator::Validator;
use crate::walk::each_op;
use fastrand::Rng;
use plumb_ir::{
    Attributes, Elem, Extent, Meaning, Modes, Op, OpDef, Registry, Scalar, Shape, Type,
};
use plumb_mlir::{Mlir, ParseOptions};
use plumb_semantics::{Setting, complete_types, param_at, uniform_types, verify_op};
use rustc_hash::FxHashMap;

/// The plainest first.
const ELEMS: &str = "i32 f32 i8 i1 index i16 i64 f16 f64 bf16 i4 i13 ui8 f8E5M2 f8E4M3FN f8E8M0FNU";
const SHAPES: [&str; 9] = [
    "i1",
    "vector<2xi1>",
    "tensor<2xi1>",
    "vector<1xi1>",
    "vector<4xi1>",
    "vector<i1>",
    "vector<2x2xi1>",
    "tensor<2x2xi1>",
    "vector<[2]xi1>",
];

/// How many guesses are made at the types and position of a lane move.
const GUESSES: usize = 1500;

/// An op's types and position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Form {
    pub types: Vec<Type>,
    pub position: Vec<i64>,
}

pub(super) struct OpForms<'r> {
    pub def: &'r OpDef,
    /// The plainest first. There is at least one.
    pub forms: Vec<Form>,
    /// How many of `forms`, from the first on, have the plainest shape.
    pub plain: usize,
}

pub(super) struct Forms<'r> {
    pub registry: &'r Registry,
    pub ops: Vec<OpForms<'r>>,
    /// For each type, the ops that take it, each with the forms in which it does.
    pub users: FxHashMap<Type, Vec<(usize, Vec<usize>)>>,
    /// The ops that make constants or poison.
    pub literals: Vec<&'r OpDef>,
}

fn shapes() -> impl Iterator<Item = &'static Shape> {
    SHAPES.into_iter().filter_map(|text| Some(plumb_mlir::parse_type(text).ok()?.shape()))
}

/// How far a type is from those that people use most.
pub(super) fn oddity(ty: Type) -> usize {
    let elem = ELEMS.split(' ').position(|name| Scalar::from_name(name) == Some(ty.elem()));
    elem.unwrap_or(0) + if ty.is_scalar() { 0 } else { ELEMS.split(' ').count() }
}

/// Each enum that must be present, at its first case.
pub(super) fn plain_modes(def: &OpDef) -> Modes {
    let enums = def.fields.iter().filter(|field| !field.is_flag() && !field.optional);
    enums.fold(0, |modes, field| field.set(modes, 1))
}

/// Each choice of an element type for each of the op's variables.
fn assignments(def: &OpDef) -> Vec<Vec<Scalar>> {
    def.type_vars.iter().fold(vec![Vec::new()], |partial, var| {
        let elems =
            ELEMS.split(' ').filter_map(Scalar::from_name).filter(|it| var.set.contains(*it));
        // A user's op may take none of the usual types.
        let mut elems: Vec<_> = elems.collect();
        if elems.is_empty() {
            elems.extend(var.set.members(false).first());
        }
        let extended = |vars: &Vec<Scalar>| {
            elems.iter().map(|it| [&vars[..], &[*it]].concat()).collect::<Vec<_>>()
        };
        partial.iter().flat_map(extended).collect()
    })
}

/// `types`, and those in which one operand that may be smaller is.
fn with_smaller_operands(def: &OpDef, types: Vec<Type>) -> Vec<Vec<Type>> {
    let smaller = def.params.iter().enumerate().filter_map(|(at, param)| {
        let shape = match (param.extent, types[at].shape()) {
            (Extent::SameOrScalar, Shape::Vector(_)) => Shape::Scalar,
            (Extent::Broadcast, Shape::Tensor { dims, .. }) => {
                Shape::tensor(&[1, 2][..dims.len().min(2)])
            }
            _ => return None,
        };
        let mut types = types.clone();
        types[at] = types[at].with_shape(&shape);
        Some(types)
    });
    [types.clone()].into_iter().chain(smaller).collect()
}

fn uniform_forms(validator: &Validator, def: &OpDef) -> Vec<Form> {
    let setting = Setting::plain(INDEX_BITS);
    let has_meaning = |vars: &Vec<Scalar>| {
        let elems: Vec<_> =
            uniform_types(def, vars, &Shape::Scalar).into_iter().map(Type::elem).collect();
        match def.meaning {
            Meaning::Lanewise(_) => validator.op(&setting, def, &elems, plain_modes(def)).is_ok(),
            // A cast of `index` would say how wide that is.
            Meaning::Cast => elems.iter().all(|elem| matches!(elem, Scalar::Int(8 | 16 | 32, _))),
            _ => true,
        }
    };
    let assignments: Vec<_> = assignments(def).into_iter().filter(has_meaning).collect();
    let mut forms = Vec::new();
    for shape in shapes().filter(|shape| def.shapes.contains(shape)) {
        let types = assignments.iter().map(|vars| uniform_types(def, vars, shape));
        let types = types.flat_map(|types| with_smaller_operands(def, types));
        let verified =
            types.filter(|types| verify_op(&validator.registry, def, &[], types).is_ok());
        forms.extend(verified.map(|types| Form { types, position: Vec::new() }));
    }
    forms
}

/// Whether a move's custom form, which may leave types out, reads back as that move.
fn can_be_written(registry: &Registry, def: &OpDef, form: &Form) -> bool {
    let mut program = Program::default();
    let operands = form.operands(def).map(|ty| program.push(Node::Argument(ty))).collect();
    let attributes = Attributes { position: form.position.clone(), ..Attributes::default() };
    let (op, modes, types) = (def.key(), plain_modes(def), form.types.clone());
    program.push(Node::Op(Instruction { op, modes, types, attributes, operands }));
    let mut is_known = false;
    if let Ok(module) =
        Mlir::new(&program.text(registry, "f"), registry).parse(ParseOptions::default())
    {
        each_op(&module.body.region, &mut |op| is_known |= matches!(op, Op::Known(_)));
    }
    is_known
}

/// A lane move ties its shapes together in its own way, so they are guessed and then verified.
fn move_forms(registry: &Registry, def: &OpDef) -> Vec<Form> {
    let (mut rng, mut forms) = (Rng::with_seed(def.key().0), Vec::new());
    let is_fixed_vector = |shape: &&Shape| {
        matches!(shape, Shape::Scalar | Shape::Vector(_)) && shape.lanes().is_some()
    };
    let shapes: Vec<_> = shapes().filter(is_fixed_vector).collect();
    let mut assignments = assignments(def);
    assignments.retain(|vars| {
        vars.iter().all(|it| matches!(it.bits(0), 8 | 32))
            && vars[1..].iter().all(|it| *it == Scalar::int(32))
    });
    assignments.truncate(3);
    for _ in 0..GUESSES {
        let Some(vars) = rng.choice(&assignments) else { break };
        let count =
            def.params.len() + def.results.len() + if def.variadic { rng.usize(..4) } else { 0 };
        let length = if def.position.is_some() { rng.usize(1..=4) } else { 0 };
        let position: Vec<i64> = (0..length)
            .map(|_| rng.i64(..).rem_euclid(9) % 5 - i64::from(rng.u8(..8) == 0))
            .collect();
        let guess = |at| {
            let (elem, is_lane) = match param_at(def, count, at).elem {
                Elem::Var(var) => (vars[var], var > 0),
                Elem::Fixed(elem) => (elem, true),
            };
            let shape = if is_lane { &Shape::Scalar } else { shapes[rng.usize(..shapes.len())] };
            (is_lane || rng.bool()).then(|| Type::new(shape.clone(), elem))
        };
        let mut types: Vec<_> = (0..count).map(guess).collect();
        complete_types(def, &position, &mut types);
        if let Some(types) = types.into_iter().collect::<Option<Vec<_>>>()
            && verify_op(registry, def, &position, &types).is_ok()
            && let form = (Form { types, position })
            && !forms.contains(&form)
            && can_be_written(registry, def, &form)
        {
            forms.push(form);
        }
    }
    forms
}

impl Form {
    /// The types of the operands, without the `attr`s.
    pub fn operands<'f>(&'f self, def: &'f OpDef) -> impl Iterator<Item = Type> + 'f {
        let params = self.types[..self.types.len() - def.results.len()].iter().enumerate();
        params.filter(|(at, _)| !param_at(def, self.types.len(), *at).is_attr).map(|(_, ty)| *ty)
    }

    pub fn shape(&self) -> &'static Shape {
        self.types[self.types.len() - 1].shape()
    }
}

impl<'r> Forms<'r> {
    /// The forms of the ops and dialects that are `named`, or of all if none is.
    pub fn of(validator: &'r Validator, named: &[String]) -> Result<Forms<'r>, String> {
        let registry = &validator.registry;
        let names = |def: &OpDef, name: &String| def.name == *name || def.dialect() == name;
        if let Some(name) = named.iter().find(|name| !registry.ops().any(|def| names(def, name))) {
            let known = registry.ops().flat_map(|def| [def.dialect(), &def.name]);
            let help =
                plumb_dsl::did_you_mean(name, known).map_or(String::new(), |it| format!("; {it}"));
            return Err(format!("there is no dialect or op `{name}`{help}"));
        }
        let is_wanted =
            |def: &&OpDef| named.is_empty() || named.iter().any(|name| names(def, name));
        let ops = registry.ops().filter(|def| def.callee().is_none()).filter(is_wanted).filter_map(
            |def| {
                let (forms, is_move) = match def.meaning {
                    Meaning::Move(_) => (move_forms(registry, def), true),
                    _ => (uniform_forms(validator, def), false),
                };
                let shape = forms.first()?.shape();
                let plain =
                    forms.iter().take_while(|form| is_move || form.shape() == shape).count();
                Some(OpForms { def, forms, plain })
            },
        );
        let ops: Vec<_> = ops.collect();
        if ops.is_empty() {
            return Err("no program can be made of the ops that `--ops` names".into());
        }
        let mut users = FxHashMap::<Type, Vec<(usize, Vec<usize>)>>::default();
        for (at, op) in ops.iter().enumerate() {
            for (number, form) in op.forms.iter().enumerate() {
                for ty in form.operands(op.def) {
                    match users.entry(ty).or_default() {
                        known if known.last().is_none_or(|(user, _)| *user != at) => {
                            known.push((at, vec![number]))
                        }
                        known => {
                            known.last_mut().into_iter().for_each(|(_, forms)| forms.push(number))
                        }
                    }
                }
            }
        }
        let is_literal = |def: &&OpDef| matches!(def.meaning, Meaning::Constant | Meaning::Poison);
        Ok(Forms { registry, ops, users, literals: registry.ops().filter(is_literal).collect() })
    }

    /// The op that makes a constant, or poison, of type `ty` for `user`: one of its own dialect's if it can.
    pub fn literal(&self, user: &OpDef, ty: Type, is_poison: bool) -> Option<&'r OpDef> {
        let own = user.constants.iter().map(|key| self.registry.op(*key));
        let nearby = self.literals.iter().filter(|def| def.dialect() == user.dialect());
        own.chain(nearby.chain(&self.literals).copied()).find(|def| {
            matches!(def.meaning, Meaning::Poison) == is_poison
                && verify_op(self.registry, def, &[], &vec![ty; def.params.len() + 1]).is_ok()
        })
    }
}
