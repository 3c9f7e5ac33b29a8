//! The well-typed forms of each op.

use crate::program::{Instruction, Node, Program, Use};
use crate::{modes, types};
use fastrand::Rng;
use itertools::Itertools;
use plumb_ir::{Elem, Extent, Meaning, Modes, Op, OpDef, Registry, Scalar, Shape, Type, TypeVar};
use plumb_mlir::{Mlir, ParseOptions};
use plumb_semantics::{complete_types, compute_variables, param_at, uniform_types, verify_op};
use rustc_hash::FxHashMap;

/// How many guesses are made at the types and position of a lane move.
const GUESSES: usize = 1500;

/// An op with its types and position.
#[derive(Clone, Debug)]
pub struct Form<'r> {
    pub def: &'r OpDef,
    /// One for each param, then one for each result.
    pub types: Vec<Type>,
    pub position: Vec<i64>,
}

/// The forms of one op, in the order of the shapes and then of the element types. There is at least one.
pub struct OpForms<'r> {
    pub def: &'r OpDef,
    pub forms: Vec<Form<'r>>,
    /// How many of `forms`, from the first on, have the first shape.
    pub plain: usize,
}

pub struct Forms<'r> {
    pub ops: Vec<OpForms<'r>>,
    /// For each type, the forms that take it, op by op.
    pub(crate) users: FxHashMap<Type, Vec<Vec<Form<'r>>>>,
}

impl<'r> Form<'r> {
    /// The form in `shape` whose type variables are `vars`. It is not verified.
    pub fn uniform(def: &'r OpDef, vars: &[Scalar], shape: &Shape) -> Form<'r> {
        Form { def, types: uniform_types(def, vars, shape), position: Vec::new() }
    }

    /// The types of the operands, without the `attr`s.
    pub fn operands(&self) -> impl Iterator<Item = Type> {
        let count = self.types.len();
        let params = (0..count - self.def.results.len()).zip(self.types.iter().copied());
        params.filter(move |(at, _)| !param_at(self.def, count, *at).is_attr).map(|(_, ty)| ty)
    }

    pub fn result(&self) -> Type {
        self.types[self.types.len() - 1]
    }

    /// The values of its `attr`s are left to the caller.
    pub(crate) fn instruction(&self, modes: Modes, operands: Vec<Use>) -> Instruction {
        let mut instruction = Instruction::new(self.def, modes, self.types.clone(), operands);
        instruction.attributes.position.clone_from(&self.position);
        instruction
    }

    fn is_valid(&self, registry: &Registry) -> bool {
        verify_op(registry, self.def, &self.position, &self.types).is_ok()
    }

    /// Itself, and the forms in which one operand that may be smaller is.
    fn with_smaller_operands(self) -> Vec<Form<'r>> {
        let mut forms = vec![self.clone()];
        for (at, param) in self.def.params.iter().enumerate() {
            let shape = match (param.extent, self.types[at].shape()) {
                (Extent::SameOrScalar, Shape::Vector(_)) => Shape::Scalar,
                (Extent::Broadcast, Shape::Tensor { dims, .. }) => {
                    Shape::tensor(&[1, 2][..dims.len().min(2)])
                }
                _ => continue,
            };
            forms.push_mut(self.clone()).types[at] = self.types[at].with_shape(&shape);
        }
        forms
    }

    /// Itself, and if it is a step of a chain, the chains of one operand and of three.
    fn with_other_lengths(self, registry: &Registry) -> Vec<Form<'r>> {
        let lengths = if self.def.is_chain() { &[1, 3][..] } else { &[] };
        let of_length = |length: &usize| {
            let mut types: Vec<_> =
                (0..*length).map(|at| Some(self.types[at.min(1)])).chain([None]).collect();
            complete_types(registry, self.def, &[], &mut types);
            Some(Form { types: types.into_iter().collect::<Option<_>>()?, ..self.clone() })
        };
        [self.clone()].into_iter().chain(lengths.iter().filter_map(of_length)).collect()
    }

    /// Whether a move's custom syntax, which may leave types out, reads back as that move.
    fn can_be_written(&self, registry: &Registry) -> bool {
        let mut program = Program::default();
        let operands = self.operands().map(|ty| program.push(Node::Argument(ty))).collect();
        let result = program.push(Node::Op(self.instruction(modes::plain(self.def), operands)));
        let text = program.text(registry, "f", &[result]);
        Mlir::new(&text, registry).parse(ParseOptions::default()).is_ok_and(|module| {
            let Op::Foreign(function) = &module.body.region.blocks[0].ops[0] else { return false };
            function.regions().any(|body| matches!(body.blocks[0].ops[0], Op::Known(_)))
        })
    }
}

impl<'r> Forms<'r> {
    /// The forms of `ops` on these element types and shapes, each list with its plainest first.
    /// `admits` is asked about the scalar form of each op that is not a lane move.
    pub fn new(
        registry: &'r Registry,
        ops: impl Iterator<Item = &'r OpDef>,
        elems: &[Scalar],
        shapes: &[Shape],
        admits: impl Fn(&Form) -> bool,
    ) -> Forms<'r> {
        let of_op = |def: &'r OpDef| {
            let mut choices = choices_of_vars(registry, def, elems);
            if let Meaning::Move(_) = def.meaning {
                let forms = move_forms(registry, def, choices, shapes);
                return OpForms { def, plain: forms.len(), forms };
            }
            if let Meaning::Reduce(_) = def.meaning {
                let forms = reductions(registry, def, &choices, shapes);
                return OpForms { def, plain: forms.len(), forms };
            }
            choices.retain(|vars| admits(&Form::uniform(def, vars, &Shape::Scalar)));
            let forms: Vec<_> = (shapes.iter().filter(|shape| def.shapes.contains(shape)))
                .flat_map(|shape| choices.iter().map(|vars| Form::uniform(def, vars, shape)))
                .flat_map(Form::with_smaller_operands)
                .flat_map(|form| form.with_other_lengths(registry))
                .filter(|form| form.is_valid(registry))
                .collect();
            let is_plain = |form: &&Form| form.result().shape() == forms[0].result().shape();
            OpForms { def, plain: forms.iter().take_while(is_plain).count(), forms }
        };
        let ops: Vec<_> = ops.map(of_op).filter(|op| !op.forms.is_empty()).collect();

        let mut users = FxHashMap::<Type, Vec<Vec<Form>>>::default();
        for form in ops.iter().flat_map(|op| &op.forms) {
            for ty in form.operands() {
                let users = users.entry(ty).or_default();
                match users.last_mut().filter(|forms| std::ptr::eq(forms[0].def, form.def)) {
                    Some(forms) => forms.push(form.clone()),
                    None => users.push(vec![form.clone()]),
                }
            }
        }
        Forms { ops, users }
    }
}

/// Each choice of one of `elems` for each of the op's type variables, but for those that follow from the others.
fn choices_of_vars(registry: &Registry, def: &OpDef, elems: &[Scalar]) -> Vec<Vec<Scalar>> {
    let of_var = |var: &TypeVar| match var.computed {
        Some(_) => vec![Scalar::BOOL],
        None => types::members(registry, &var.set, elems),
    };
    let choices = def.type_vars.iter().map(of_var).multi_cartesian_product();
    choices
        .filter_map(|mut vars| compute_variables(registry, def, &mut vars).is_ok().then_some(vars))
        .collect()
}

fn reductions<'r>(
    registry: &Registry,
    def: &'r OpDef,
    choices: &[Vec<Scalar>],
    shapes: &[Shape],
) -> Vec<Form<'r>> {
    let forms = shapes.iter().cartesian_product(choices).map(|(shape, vars)| {
        let mut form = Form::uniform(def, vars, &Shape::Scalar);
        form.types[0] = form.types[0].with_shape(shape);
        form
    });
    forms
        .filter(|form| form.types[0].shape().lanes().is_some() && form.is_valid(registry))
        .collect()
}

/// A lane move ties its shapes together in its own way, so they are guessed and then verified.
fn move_forms<'r>(
    registry: &Registry,
    def: &'r OpDef,
    mut choices: Vec<Vec<Scalar>>,
    shapes: &[Shape],
) -> Vec<Form<'r>> {
    let (mut rng, mut forms) = (Rng::with_seed(def.key().0), Vec::<Form>::new());
    let is_fixed_vector = |shape: &&Shape| {
        matches!(shape, Shape::Scalar | Shape::Vector(_)) && shape.lanes().is_some()
    };
    let shapes: Vec<_> = shapes.iter().filter(is_fixed_vector).collect();
    choices.retain(|vars| {
        vars.iter().all(|it| matches!(it.bits(0), 8 | 32))
            && vars[1..].iter().all(|it| *it == Scalar::int(32))
    });
    choices.truncate(3);
    for _ in 0..GUESSES {
        let Some(vars) = rng.choice(&choices) else { break };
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
        complete_types(registry, def, &position, &mut types);
        if let Some(types) = types.into_iter().collect::<Option<Vec<_>>>()
            && !forms.iter().any(|known| known.types == types && known.position == position)
            && let form = (Form { def, types, position })
            && form.is_valid(registry)
            && form.can_be_written(registry)
        {
            forms.push(form);
        }
    }
    forms
}
