//! Takes down the plan of a compiled rule at the types of a match.

use super::lane::NativeCode;
use super::{Compute, Int, Native, Types};
use crate::variant::Planned;
use plumb_ir::{
    Declared, Extent, Fact, Layout, Meaning, Modes, OpDef, OpKey, Parameters, PatternKind, Rule,
    Scalar, Shape, Type,
};
use plumb_semantics::{Immediate, Input, Machine, Operand, Plan, Step, StepKind};

pub use plumb_ir::Term;

/// A value on either side of a rule.
pub type Value = Operand;

#[derive(Clone, Copy)]
pub enum Attr {
    /// The constant at this pattern node.
    Matched(usize, Type),
    Computed(Term, Type),
    /// The static number that this type gives.
    Number(Type),
}

pub struct Recorder<'a> {
    machine: Machine<'a>,
    rule: &'a Rule,
    plan: Plan,
    compute: Option<(Compute, usize)>,
    outputs: Vec<Term>,
    names_index: bool,
    may_swap: bool,
    is_partial: bool,
}

pub(crate) enum Recorded {
    Plan(Box<Planned>),
    Refused,
    /// The compiled code does not cover this match.
    NotCompiled,
}

/// The plan of the rule at `index`. A container's entry in `types` is ignored.
pub(crate) fn record(
    native: Native,
    machine: Machine<'_>,
    (index, rule): (usize, &Rule),
    mut types: Types,
) -> Recorded {
    let Some(layout) = hold(machine, rule, &mut types.nodes) else { return Recorded::Refused };
    if broadcasts(machine, rule, &types.nodes) {
        return Recorded::NotCompiled;
    }
    let plan = Plan::empty(rule, types.nodes.clone(), layout);
    let (compute, outputs, names_index, is_partial) = Default::default();
    let mut recorder =
        Recorder { machine, rule, plan, compute, outputs, names_index, may_swap: true, is_partial };
    let applies = (native.plan)(index, &types, &mut recorder).is_some();
    let Recorder { plan, compute, outputs, names_index, may_swap, is_partial, .. } = recorder;
    if !applies {
        return if is_partial { Recorded::NotCompiled } else { Recorded::Refused };
    }
    if rule.moves_lanes && !plumb_semantics::moves_fit(machine, rule, &plan) {
        // In other shapes than these, a rule may make its constants in another way.
        let has_constants =
            rule.pattern.iter().any(|node| matches!(node.kind, PatternKind::Constant(_)))
                || plan.steps.iter().any(|step| step.operands.is_empty());
        return if has_constants { Recorded::NotCompiled } else { Recorded::Refused };
    }
    let inputs = plan.inputs.iter().map(|(_, var)| *var).collect();
    let (compute, variant) = (compute.map(|it| it.0), compute.map_or(0, |it| it.1));
    let code = NativeCode { types, compute, variant, inputs, outputs };
    let uses_index = names_index || plan.mentions_index();
    Recorded::Plan(Planned { plan, code: Some(code), uses_index, may_swap }.into())
}

/// Puts in the containers, and gives the root's layout, if the target has them.
fn hold(machine: Machine<'_>, rule: &Rule, types: &mut [Type]) -> Option<Layout> {
    for (node, pattern) in rule.pattern.iter().enumerate() {
        if let PatternKind::Narrow(inner) = pattern.kind {
            types[inner] = types[node].with_elem(machine.container(types[node].elem())?);
        }
    }
    let is_constant = matches!(machine.registry.op(rule.root().op).meaning, Meaning::Constant);
    machine.layout(types[0].shape(), rule.lanewise, is_constant)
}

fn broadcasts(machine: Machine<'_>, rule: &Rule, types: &[Type]) -> bool {
    rule.pattern.iter().zip(types).any(|(pattern, ty)| {
        let PatternKind::Op(op) = &pattern.kind else { return false };
        let mut params = op.params.iter().zip(&machine.registry.op(op.op).params);
        params.any(|(at, it)| it.extent == Extent::Broadcast && types[*at].shape() != ty.shape())
    })
}

// These are called once for each instance, from thousands of places.
impl<'a> Recorder<'a> {
    /// Says that the interpreter applies the rule to some types that its code leaves out.
    pub fn is_partial(&mut self) {
        self.is_partial = true;
    }

    /// A condition that the engine tests for each match.
    pub fn is_unswapped(&mut self) -> bool {
        self.may_swap = false;
        true
    }

    /// Whether the values of a node are only passed along, by a rule that names these declared types.
    pub fn is_opaque(&self, node: usize, named: &[&str]) -> bool {
        let elem = self.plan.types[node].elem();
        let is_hidden = elem.declared().is_some_and(|it| !named.contains(&it.def.name.as_str()));
        (is_hidden || matches!(elem, Scalar::Opaque(_))) && self.machine.is_native(elem)
    }

    pub fn names_index(&mut self) {
        self.names_index = true;
    }

    /// A declared type that has no value parameter.
    pub fn declared(&self, name: &str, types: &[Scalar]) -> Option<Scalar> {
        let def = self.machine.registry.types().find(|def| def.name == name)?;
        Some(
            Declared { def, types: types.to_vec(), values: Parameters::Known(Vec::new()) }.scalar(),
        )
    }

    #[inline(never)]
    pub fn piece(&self, elem: Scalar) -> Type {
        self.plan.types[0].with_shape(&self.plan.layout.piece).with_elem(elem)
    }

    #[inline(never)]
    pub fn scalar(&self, elem: Scalar) -> Type {
        Type::scalar(elem)
    }

    pub fn single_tensor(&self, elem: Scalar) -> Type {
        Type::new(Shape::tensor(&[1]), elem)
    }

    pub fn like(&self, node: usize, elem: Scalar) -> Type {
        self.plan.types[node].with_elem(elem)
    }

    /// Says what `compute` reads of each match. It asks for the entries of the nodes `moves` as it goes.
    pub fn reads(&mut self, inputs: &[Input], moves: &[usize], compute: Compute, variant: usize) {
        let first = self.plan.terms.constant(u32::BITS, 0u8);
        for input in
            inputs.iter().copied().chain(moves.iter().map(|node| Input::Entry(*node, first)))
        {
            let width = match input {
                Input::Bits(node) | Input::Fact(node, _) => {
                    self.machine.bits(self.plan.types[node].elem())
                }
                _ => u32::BITS,
            };
            self.plan.inputs.push((input, self.plan.terms.var(width)));
        }
        self.compute = Some((compute, variant));
    }

    #[inline(never)]
    pub fn known(&mut self, value: Int) -> Term {
        self.plan.terms.constant(value.width, value.word)
    }

    /// The next value that is computed for each match.
    #[inline(never)]
    pub fn open(&mut self, width: u32) -> Term {
        let var = self.plan.terms.var(width);
        self.outputs.push(var);
        var
    }

    fn type_of(&self, value: Value) -> Type {
        match value {
            Operand::Matched(node) => self.plan.piece(node),
            Operand::Step(step, result) => {
                self.plan.steps[step].result(self.machine.registry, result)
            }
        }
    }

    /// Any step but an op.
    #[inline(never)]
    pub fn step(&mut self, kind: StepKind, operands: &[Value], result: Type) -> Value {
        let types = operands.iter().map(|it| self.type_of(*it)).chain([result]).collect();
        self.push(kind, operands, types)
    }

    fn push(&mut self, kind: StepKind, operands: &[Value], types: Vec<Type>) -> Value {
        self.plan.steps.push(Step {
            kind,
            operands: operands.to_vec(),
            types,
            span: self.rule.span,
        });
        Operand::Step(self.plan.steps.len() - 1, 0)
    }

    #[inline(never)]
    pub fn narrow(&mut self, parts: &[Value], result: Type) -> Value {
        self.step(StepKind::Narrow, parts, result)
    }

    pub fn moved(
        &mut self,
        op: OpKey,
        modes: &[Term],
        operands: &[Value],
        position: Option<Term>,
        result: Type,
    ) -> Value {
        self.step(StepKind::Move { op, modes: modes.to_vec(), position }, operands, result)
    }

    /// An op with no `attr` and one result, whose modes are known.
    #[inline(never)]
    pub fn op(&mut self, op: OpKey, modes: Modes, operands: &[Value], result: Type) -> Value {
        let modes = self.modes(op, modes);
        self.any_op(op, &modes, operands, &[], &[result])
    }

    /// A constant whose lanes all have the low bits of `number`.
    #[inline(never)]
    pub fn constant(&mut self, op: OpKey, number: i128, ty: Type) -> Value {
        let value = self.known(super::int(number, self.machine.bits(ty.elem())));
        self.computed(op, value, ty)
    }

    #[inline(never)]
    pub fn computed(&mut self, op: OpKey, value: Term, ty: Type) -> Value {
        let modes = self.modes(op, 0);
        self.any_op(op, &modes, &[], &[Attr::Computed(value, ty)], &[ty])
    }

    fn modes(&mut self, op: OpKey, modes: Modes) -> Vec<Term> {
        plumb_semantics::mode_terms(&mut self.plan.terms, self.machine.registry.op(op), modes)
    }

    /// It gives the first result.
    #[inline(never)]
    pub fn any_op(
        &mut self,
        op: OpKey,
        modes: &[Term],
        operands: &[Value],
        attrs: &[Attr],
        results: &[Type],
    ) -> Value {
        let def: &OpDef = self.machine.registry.op(op);
        let (mut given, mut attrs, mut immediates) = (operands.iter(), attrs.iter(), Vec::new());
        let params = def.params.iter().filter_map(|param| {
            if !param.is_attr {
                return Some(self.type_of(*given.next()?));
            }
            let (immediate, ty) = match *attrs.next()? {
                Attr::Matched(node, ty) => (Immediate::Matched(node), ty),
                Attr::Computed(value, ty) => (Immediate::Computed(value), ty),
                Attr::Number(ty) => {
                    (Immediate::Computed(self.plan.terms.constant(ty.elem().bits(0), 0u8)), ty)
                }
            };
            immediates.push(immediate);
            Some(ty)
        });
        let types = params.chain(results.iter().copied()).collect();
        self.push(StepKind::Op { op, modes: modes.to_vec(), attrs: immediates }, operands, types)
    }

    #[inline(never)]
    pub fn replace(&mut self, results: &[Value]) -> Option<()> {
        self.plan.results = results.to_vec();
        Some(())
    }

    /// Ends a transfer function.
    pub fn state(&mut self, facts: &[(Fact, Term)]) -> Option<()> {
        self.plan.facts = facts.to_vec();
        Some(())
    }
}
