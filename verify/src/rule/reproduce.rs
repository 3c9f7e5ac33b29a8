//! A counterexample as two MLIR functions, with the constants and modes that it found.

use super::Refutation;
use super::explain::with_parameters;
use plumb_ir::{
    Attributes, Body, Constant, KnownOp, Meaning, Move, Op, OpDef, OpKey, PatternKind, Registry,
    Rule, Scalar, Term, Type, Value,
};
use plumb_mlir::{Mlir, Module, PrintOptions};
use plumb_semantics::{Immediate, Operand, Step, StepKind};
use std::sync::Arc;

impl Refutation {
    /// The text of the left side and of the right, each under the counterexample as a comment.
    ///
    /// There is none for a rule that moves lanes or takes a value apart, whose proof fixes no shape.
    pub fn to_mlir(&self, registry: &Registry, rule: &Rule) -> Option<[String; 2]> {
        let plan = &self.instance.plan;
        let is_in_parts = |step: &Step| match step.kind {
            StepKind::Narrow => step.operands.len() > 1,
            _ => matches!(step.kind, StepKind::Part(_)),
        };
        if rule.moves_lanes || plan.steps.iter().any(is_in_parts) {
            return None;
        }
        let instance = with_parameters(&self.instance, &self.sides.terms, &self.model);
        let closed = Refutation { instance, ..self.clone() };
        let text = format!("{}\n{}", rule.name, self.counterexample);
        let comment: String = text.lines().map(|line| format!("// {line}\n")).collect();
        let (left, right) = (&self.sides.left.results, &plan.results);
        Some([false, true].map(|is_after| {
            let mut writer = Writer::new(&closed, registry, rule);
            let returned: Vec<Value> = if is_after && !right.is_empty() {
                writer.steps();
                right.iter().map(|operand| writer.operand(*operand, &[])).collect()
            } else {
                let results = writer.node(0, &[]);
                left.iter().map(|(_, index)| results[*index]).collect()
            };
            comment.clone() + &writer.finish(&returned)
        }))
    }
}

struct Writer<'a> {
    refutation: &'a Refutation,
    registry: &'a Registry,
    rule: &'a Rule,
    body: Body,
    ops: Vec<Op>,
    arguments: Vec<Value>,
    /// The results of each node and step that has been written.
    nodes: Vec<Vec<Value>>,
    steps: Vec<Vec<Value>>,
}

impl<'a> Writer<'a> {
    fn new(refutation: &'a Refutation, registry: &'a Registry, rule: &'a Rule) -> Self {
        let mut writer = Writer {
            refutation,
            registry,
            rule,
            body: Body::default(),
            ops: Vec::new(),
            arguments: Vec::new(),
            nodes: Vec::new(),
            steps: Vec::new(),
        };
        for (node, pattern) in rule.pattern.iter().enumerate() {
            let is_free = matches!(pattern.kind, PatternKind::Any);
            let argument = is_free.then(|| writer.body.new_value(writer.type_of(node)));
            writer.arguments.extend(argument);
            writer.nodes.push(argument.into_iter().collect());
        }
        writer
    }

    /// A node's type, in the shape that the right side is built in.
    fn type_of(&self, node: usize) -> Type {
        let plan = &self.refutation.instance.plan;
        let ty = plan.types[node];
        if ty.shape() == plan.types[0].shape() { ty.with_shape(&plan.layout.piece) } else { ty }
    }

    fn constant(&self, bits: Term, ty: Type) -> Constant {
        let terms = &self.refutation.sides.terms;
        let word = self.refutation.model.eval(terms, &[bits])[0];
        let stored = plumb_ir::signed(word, terms.width(bits)).as_u256() & plumb_ir::low_mask(64);
        Constant::splat(ty, if ty.elem() == Scalar::Index { stored } else { word })
    }

    fn matched_constant(&self, node: usize) -> Constant {
        self.constant(self.refutation.sides.nodes[node].lanes[0].bits, self.type_of(node))
    }

    fn push(
        &mut self,
        op: OpKey,
        modes: u32,
        attributes: Attributes,
        operands: &[Value],
        types: &[Type],
    ) -> Vec<Value> {
        let results: Vec<Value> = types.iter().map(|ty| self.body.new_value(*ty)).collect();
        self.ops.push(Op::Known(KnownOp {
            op,
            modes,
            attributes: (attributes != Attributes::default()).then(|| Arc::new(attributes)),
            operands: operands.into(),
            results: results[..].into(),
            origin: Default::default(),
            location: Default::default(),
            is_new: true,
        }));
        results
    }

    /// Writes an op, and takes apart the struct that holds its results if it has one.
    fn op(
        &mut self,
        def: &OpDef,
        fields: &[Term],
        constants: Vec<Constant>,
        operands: &[Value],
        types: &[Type],
    ) -> Vec<Value> {
        let values = self.refutation.model.eval(&self.refutation.sides.terms, fields);
        let modes = def.pack_modes(values);
        let attributes = Attributes { constants: constants.into(), ..Attributes::default() };
        let Some((kind, extract)) = def.packed else {
            return self.push(def.key(), modes, attributes, operands, types);
        };
        let whole = self.push(
            def.key(),
            modes,
            attributes,
            operands,
            &[Type::aggregate(kind, types.into())],
        );
        let parts = types.iter().zip(0..).map(|(ty, at)| {
            let attributes = Attributes { position: vec![at], ..Attributes::default() };
            self.push(extract, 0, attributes, &whole, &[*ty])[0]
        });
        parts.collect()
    }

    fn cast(&mut self, value: Value, ty: Type) -> Vec<Value> {
        if self.body.type_of(value) == Some(ty) {
            return vec![value];
        }
        self.push(self.registry.cast(), 0, Attributes::default(), &[value], &[ty])
    }

    /// Writes a node. A constant is made by the first of `constant_ops` that takes its type, or by any op that does.
    fn node(&mut self, node: usize, constant_ops: &[OpKey]) -> Vec<Value> {
        if !self.nodes[node].is_empty() {
            return self.nodes[node].clone();
        }
        let (plan, ty) = (&self.refutation.instance.plan, self.type_of(node));
        self.nodes[node] = match &self.rule.pattern[node].kind {
            PatternKind::Any => unreachable!("the arguments are made first"),
            PatternKind::Same(first) => vec![self.operand(Operand::Matched(*first), constant_ops)],
            PatternKind::Narrow(inner) => {
                let container = self.operand(Operand::Matched(*inner), constant_ops);
                self.cast(container, ty)
            }
            PatternKind::Constant(_) => {
                let registry = self.registry;
                let fits = |def: &&OpDef| {
                    plumb_semantics::verify_op(registry, def, &[], &[ty, ty]).is_ok()
                };
                let all = || registry.ops().filter(|def| matches!(def.meaning, Meaning::Constant));
                let own = constant_ops.iter().map(|op| registry.op(*op));
                let def = own.chain(all()).find(fits).or_else(|| all().next());
                let def = def.expect("every file imports an op that makes constants");
                self.op(def, &[], vec![self.matched_constant(node)], &[], &[ty])
            }
            PatternKind::Op(pattern) => {
                let def = self.registry.op(pattern.op);
                let (mut constants, mut operands) = (Vec::new(), Vec::new());
                for (param, child) in def.params.iter().zip(&pattern.params) {
                    match param.is_attr {
                        true => constants.push(self.matched_constant(*child)),
                        false => {
                            operands.push(self.operand(Operand::Matched(*child), &def.constants))
                        }
                    }
                }
                let elems = pattern.result_elems.iter().map(|elem| elem.resolve(&plan.vars));
                let types: Vec<_> = elems.map(|elem| ty.with_elem(elem)).collect();
                self.op(def, &plan.modes[node], constants, &operands, &types)
            }
        };
        self.nodes[node].clone()
    }

    fn operand(&mut self, operand: Operand, constant_ops: &[OpKey]) -> Value {
        match operand {
            Operand::Step(step, result) => self.steps[step][result],
            Operand::Matched(node) => match &self.rule.pattern[node].kind {
                PatternKind::Op(op) => self.node(node, constant_ops)[op.result.unwrap_or(0)],
                _ => self.node(node, constant_ops)[0],
            },
        }
    }

    fn steps(&mut self) {
        for step in &self.refutation.instance.plan.steps {
            let constant_ops = match step.kind {
                StepKind::Op { op, .. } => &self.registry.op(op).constants[..],
                _ => &[],
            };
            let operands: Vec<_> =
                step.operands.iter().map(|operand| self.operand(*operand, constant_ops)).collect();
            let ty = step.types[step.types.len() - 1];
            let results = match (&step.kind, self.registry.target(&self.rule.target).splat) {
                (StepKind::Op { op, modes, attrs }, _) => {
                    let def = self.registry.op(*op);
                    let types =
                        def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
                    let constants = attrs.iter().zip(types).map(|(attr, (_, ty))| match *attr {
                        Immediate::Matched(node) => {
                            Constant { ty: *ty, ..self.matched_constant(node) }
                        }
                        Immediate::Computed(bits) => self.constant(bits, *ty),
                    });
                    self.op(
                        def,
                        modes,
                        constants.collect(),
                        &operands,
                        &step.types[def.params.len()..],
                    )
                }
                (StepKind::Splat, Some(splat)) if !ty.is_scalar() => {
                    let repeats =
                        matches!(self.registry.op(splat).meaning, Meaning::Move(Move::Construct));
                    let count = ty.shape().lanes().filter(|_| repeats).unwrap_or(1);
                    self.push(
                        splat,
                        0,
                        Attributes::default(),
                        &operands.repeat(count as usize),
                        &[ty],
                    )
                }
                _ => self.cast(operands[0], ty),
            };
            self.steps.push(results);
        }
    }

    fn finish(mut self, returned: &[Value]) -> String {
        let function =
            plumb_mlir::function(&self.body, "rule", &self.arguments, self.ops, returned);
        self.body.region.blocks =
            vec![plumb_ir::Block { ops: vec![function], ..Default::default() }];
        let (mlir, mut module) = (Mlir::new("", self.registry), Module::from(self.body));
        // Only an extern named `rule` can clash, and the text is of use without its declaration.
        let _ = mlir.declare_externs(&mut module);
        mlir.print(&module, PrintOptions::default())
    }
}
