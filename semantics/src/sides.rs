//! Both sides of a rule's instance as terms, and what it would take to break it.

use crate::across_lanes::LaneReader;
use crate::evaluated::{Evaluated, Side, side, violation};
use crate::matched::op_types;
use crate::{
    Behaviour, Immediate, Input, Instance, Lane, Lemma, Licences, Machine, Operand, Plan, Refusal,
    Result, StepKind, Violation, cast, parts,
};
use plumb_ir::{OpKey, PatternKind, Registry, Rule, Scalar, Span, Term, Terms, Type};

#[derive(Clone, Debug)]
pub struct Sides {
    /// The plan's terms, extended.
    pub terms: Terms,
    /// Each pattern node, and each step.
    pub nodes: Vec<Evaluated>,
    pub steps: Vec<Evaluated>,
    /// The guard, and that the known-bits masks are true of their values.
    pub premise: Term,
    /// [`Plan::range`], of the values that the pattern's nodes have here.
    pub range: Term,
    /// What must be proved before `hint` may be assumed, which is then true of these values. It is not in `premise`.
    pub lemmas: Vec<Lemma>,
    pub hint: Term,
    /// [`Behaviour::witnessed`] of every op, which must always hold.
    pub witnessed: Term,
    pub left: Side,
    pub right: Side,
    /// How the right side could fail to refine the left. For a transfer function, `value` says that a mask is wrong.
    pub forward: Violation,
    /// How the left side could fail to refine the right, if the rule could be an equivalence at all.
    pub reverse: Option<Violation>,
    /// That a `narrow` on the right is of a container that holds no value of the narrow type.
    pub broken_container: Term,
    pub licences: Licences,
}

impl Sides {
    /// The lane that a step takes, or that replaces the root.
    pub fn lane(&self, rule: &Rule, operand: Operand) -> Lane {
        let (evaluated, index) = source(rule, &self.nodes, &self.steps, operand);
        evaluated.lanes[index]
    }
}

fn source<'a>(
    rule: &Rule,
    nodes: &'a [Evaluated],
    steps: &'a [Evaluated],
    operand: Operand,
) -> (&'a Evaluated, usize) {
    match operand {
        Operand::Step(step, result) => (&steps[step], result),
        Operand::Matched(node) => match &rule.pattern[node].kind {
            PatternKind::Op(op) => (&nodes[node], op.result.unwrap_or(0)),
            _ => (&nodes[node], 0),
        },
    }
}

struct Builder<'a> {
    machine: Machine<'a>,
    rule: &'a Rule,
    plan: &'a Plan,
    terms: Terms,
    nodes: Vec<Option<Evaluated>>,
    premise: Term,
    /// Whether some contents of a container are left out, as being no worse than poison. That holds only forward.
    has_simplified_container: bool,
}

/// The values of both sides, at one lane of the result.
struct Values {
    terms: Terms,
    nodes: Vec<Evaluated>,
    steps: Vec<Evaluated>,
    /// What gives each operand that replaces the root, and which of its results that is.
    replacements: Vec<(Evaluated, usize)>,
    premise: Term,
    /// Whether the left side's values are all that the right side's could be given, so that it can be asked in reverse.
    is_reversible: bool,
}

fn in_one_lane(machine: Machine<'_>, rule: &Rule, plan: &Plan) -> Result<Values> {
    let (nodes, terms) = (vec![None; rule.pattern.len()], plan.terms.clone());
    let mut builder = Builder {
        machine,
        rule,
        plan,
        terms,
        nodes,
        premise: plan.guard,
        has_simplified_container: false,
    };
    builder.node(0)?;
    for &(input, mask) in &plan.inputs {
        if let Input::Fact(node, fact) = input {
            let lane = builder.node(node)?;
            let holds = cast::facts_hold(&mut builder.terms, lane, fact, mask);
            builder.premise = builder.terms.and(builder.premise, holds);
        }
    }
    let nodes = builder.nodes.iter().map(|node| node.clone().expect("the root reaches every node"));
    let nodes: Vec<_> = nodes.collect();
    let steps = builder.steps(&nodes)?;
    let replacements = plan.results.iter().map(|it| source(rule, &nodes, &steps, *it));
    let replacements = replacements.map(|(op, index)| (op.clone(), index)).collect();
    let Builder { terms, premise, has_simplified_container, .. } = builder;
    Ok(Values {
        terms,
        nodes,
        steps,
        replacements,
        premise,
        is_reversible: !has_simplified_container,
    })
}

fn across_lanes(machine: Machine<'_>, rule: &Rule, plan: &Plan) -> Result<Values> {
    let mut reader = LaneReader::new(machine, rule, plan);
    reader.result(Operand::Matched(0))?;
    let replacements =
        plan.results.iter().map(|it| reader.replacement(*it)).collect::<Result<_>>()?;
    let nodes = (0..rule.pattern.len()).map(|node| reader.first_read(Operand::Matched(node)));
    let nodes = nodes.collect::<Result<_>>()?;
    let steps = (0..plan.steps.len()).map(|step| reader.first_read(Operand::Step(step, 0)));
    let steps = steps.collect::<Result<_>>()?;
    let premise = reader.terms.all_of(reader.facts.into_iter().chain([plan.guard]));
    Ok(Values { terms: reader.terms, nodes, steps, replacements, premise, is_reversible: false })
}

/// Builds both sides of one instance.
pub fn sides(registry: &Registry, rule: &Rule, instance: &Instance) -> Result<Sides> {
    let (machine, plan) = (instance.machine(registry, rule), &instance.plan);
    let Values { mut terms, nodes, steps, mut replacements, premise, is_reversible } =
        if rule.moves_lanes { across_lanes } else { in_one_lane }(machine, rule, plan)?;

    let root_results = rule.root().result.map_or(0..nodes[0].lanes.len(), |index| index..index + 1);
    let left =
        side(&mut terms, &nodes, root_results.map(|index| (nodes[0].clone(), index)).collect());
    for (operand, (op, index)) in plan.results.iter().zip(&mut replacements) {
        // A matched value has been computed already, so it is free no longer.
        if let Operand::Matched(_) = operand {
            (*op, *index) = (exactly(&mut terms, op.lanes[*index]), 0);
        }
    }
    let right = side(&mut terms, &steps, replacements);

    let mut forward = violation(&mut terms, premise, &left, &right);
    for &(fact, mask) in &plan.facts {
        let (root, index) = &left.results[0];
        let holds = cast::facts_hold(&mut terms, root.lanes[*index], fact, mask);
        let excused = terms.or(holds, left.ub);
        let wrong = terms.not(excused);
        let wrong = terms.and(premise, wrong);
        forward.value = terms.or(forward.value, wrong);
    }
    let reverse = (is_reversible && !plan.results.is_empty())
        .then(|| violation(&mut terms, premise, &right, &left));
    let witnessed = terms.all_of(nodes.iter().chain(&steps).map(|op| op.behaviour.witnessed));
    let value_read = |&(input, read): &(Input, Term)| match input {
        Input::Bits(node) => {
            let (evaluated, index) = source(rule, &nodes, &steps, Operand::Matched(node));
            Some((read, evaluated.lanes[index].bits))
        }
        _ => None,
    };
    let values: Vec<_> = plan.inputs.iter().filter_map(value_read).collect();
    let [range, hint] = [plan.range, plan.hint].map(|term| terms.substitute(term, &values));
    let mut broken_container = terms.bool(false);
    for (step, narrowed) in plan.steps.iter().zip(&steps) {
        if step.kind == StepKind::Narrow && step.operands.len() == 1 {
            let (container, index) = source(rule, &nodes, &steps, step.operands[0]);
            let is_defined = terms.not(container.lanes[index].poison);
            let is_broken = terms.and(is_defined, narrowed.behaviour.poison);
            broken_container = terms.or(broken_container, is_broken);
        }
    }
    let licences =
        Licences::new(&mut terms, registry, rule, plan, [&nodes, &steps], [&left, &right]);
    Ok(Sides {
        terms,
        nodes,
        steps,
        premise,
        range,
        lemmas: plan.lemmas.clone(),
        hint,
        witnessed,
        left,
        right,
        forward,
        reverse,
        broken_container,
        licences,
    })
}

pub(crate) fn exactly(terms: &mut Terms, lane: Lane) -> Evaluated {
    Evaluated { lanes: vec![lane], behaviour: Behaviour::exactly(terms, lane), args: Vec::new() }
}

impl Builder<'_> {
    fn bits(&mut self, node: usize) -> Term {
        let read = self.plan.input(Input::Bits(node));
        read.unwrap_or_else(|| self.terms.var(self.machine.bits(self.plan.types[node].elem())))
    }

    /// Any value of the type of `node`, which may be poison if `may_be_poison`.
    fn free(&mut self, node: usize, may_be_poison: bool) -> Result<Evaluated> {
        let poison = if may_be_poison { self.terms.var(1) } else { self.terms.bool(false) };
        let lane = Lane { bits: self.bits(node), poison };
        let lane = lane.of_type(self.machine, &mut self.terms, self.plan.types[node].elem())?;
        Ok(exactly(&mut self.terms, lane))
    }

    fn part(&mut self, whole: Lane, part: Scalar, index: u32) -> Evaluated {
        let widths = vec![self.machine.bits(part); index as usize + 1];
        let bits = parts::split(&mut self.terms, whole.bits, &widths)[index as usize];
        exactly(&mut self.terms, Lane { bits, ..whole })
    }

    fn op(
        &mut self,
        op: OpKey,
        types: &[Type],
        modes: &[Term],
        args: &[Lane],
        span: Span,
    ) -> Result<Evaluated> {
        let def = self.machine.registry.op(op);
        Evaluated::op(self.machine, &mut self.terms, def, types, modes, args)
            .map_err(|refusal| refusal.called_from(span))
    }

    fn narrow(
        &mut self,
        lane: Lane,
        container: Scalar,
        held: Scalar,
        span: Span,
    ) -> Result<Evaluated> {
        let narrowed = cast::cast_lane(self.machine, &mut self.terms, lane, container, held)
            .ok_or_else(|| {
                Refusal::error(span, format!("{container} cannot be the container of {held}"))
            })?;
        Ok(exactly(&mut self.terms, narrowed))
    }

    fn node(&mut self, node: usize) -> Result<Lane> {
        let (pattern, plan) = (&self.rule.pattern[node], self.plan);
        if self.nodes[node].is_none() {
            let evaluated = match &pattern.kind {
                PatternKind::Op(op) => {
                    let args = op
                        .params
                        .iter()
                        .map(|param| self.node(*param))
                        .collect::<Result<Vec<_>>>()?;
                    let types = op_types(op, node, &plan.types, &plan.vars);
                    self.op(op.op, &types, &plan.modes[node], &args, pattern.span)?
                }
                PatternKind::Narrow(inner) => self.held(node, *inner)?,
                PatternKind::Same(first) => {
                    let lane = self.node(*first)?;
                    exactly(&mut self.terms, lane)
                }
                PatternKind::Any => self.free(node, true)?,
                PatternKind::Constant(_) => self.free(node, false)?,
            };
            self.nodes[node] = Some(evaluated);
        }
        let result =
            if let PatternKind::Op(op) = &pattern.kind { op.result.unwrap_or(0) } else { 0 };
        Ok(self.nodes[node].as_ref().expect("it was set above").lanes[result])
    }

    /// The value at a `narrow` node.
    fn held(&mut self, node: usize, inner: usize) -> Result<Evaluated> {
        let (held, container) = (self.plan.types[node].elem(), self.plan.types[inner].elem());
        if let Some((_, 2..)) = self.machine.holder(held) {
            // A container with only some parts poison is no worse than one that is all poison.
            self.has_simplified_container = true;
            let whole = match self.rule.pattern[inner].kind {
                PatternKind::Same(first) => self.node(first - 1)?,
                _ => self.free(node, true)?.lanes[0],
            };
            self.nodes[inner] = Some(self.part(whole, container, 0));
            return Ok(exactly(&mut self.terms, whole));
        }
        let floats = container
            .float()
            .zip(held.float())
            .filter(|(wide, narrow)| cast::holds(*wide, *narrow));
        let Some((wide, narrow)) = floats else {
            let lane = self.node(inner)?;
            return self.narrow(lane, container, held, self.rule.pattern[node].span);
        };
        if let PatternKind::Same(first) = self.rule.pattern[inner].kind {
            self.node(inner)?;
            let twin = self
                .rule
                .pattern
                .iter()
                .position(|other| matches!(other.kind, PatternKind::Narrow(at) if at == first));
            let lane =
                self.node(twin.expect("the checker repeats a container only under `narrow`"))?;
            return Ok(exactly(&mut self.terms, lane));
        }
        // Starting from the narrow value shows the solver that the container is its exact extension. A container
        // that is no such thing holds poison, and is no worse than a container that is poison itself.
        self.has_simplified_container = true;
        let bits = self.bits(node);
        let terms = &mut self.terms;
        let lane = Lane { bits, poison: terms.var(1) };
        let contents = cast::any_container(terms, bits, narrow, wide);
        self.nodes[inner] = Some(exactly(terms, Lane { bits: contents, ..lane }));
        Ok(exactly(terms, lane))
    }

    fn steps(&mut self, nodes: &[Evaluated]) -> Result<Vec<Evaluated>> {
        let mut steps = Vec::new();
        for step in &self.plan.steps {
            let lane = |operand: Operand| {
                let (evaluated, index) = source(self.rule, nodes, &steps, operand);
                evaluated.lanes[index]
            };
            let mut operands = step.operands.iter().map(|operand| lane(*operand));
            let evaluated = match &step.kind {
                StepKind::Splat | StepKind::Spread => {
                    exactly(&mut self.terms, lane(step.operands[0]))
                }
                StepKind::Move { .. } | StepKind::Element(_) => {
                    unreachable!("this rule moves no lane")
                }
                StepKind::Part(index) => {
                    self.part(lane(step.operands[0]), step.types[1].elem(), *index)
                }
                StepKind::Narrow if step.operands.len() > 1 => {
                    let (bits, poison): (Vec<_>, Vec<_>) =
                        operands.map(|it| (it.bits, it.poison)).unzip();
                    let (terms, held) = (&mut self.terms, step.types[bits.len()].elem());
                    let whole =
                        Lane { bits: parts::join(terms, &bits), poison: terms.any_of(poison) };
                    let whole = whole.of_type(self.machine, terms, held)?;
                    exactly(terms, whole)
                }
                StepKind::Narrow => self.narrow(
                    lane(step.operands[0]),
                    step.types[0].elem(),
                    step.types[1].elem(),
                    step.span,
                )?,
                StepKind::Op { op, modes, attrs } => {
                    let mut attrs = attrs.iter().map(|attr| match attr {
                        Immediate::Matched(node) => lane(Operand::Matched(*node)),
                        Immediate::Computed(bits) => Lane::defined(&mut self.terms, *bits),
                    });
                    let params = self.machine.registry.op(*op).params.iter();
                    let args: Vec<_> = params
                        .filter_map(
                            |param| if param.is_attr { attrs.next() } else { operands.next() },
                        )
                        .collect();
                    self.op(*op, &step.types, modes, &args, step.span)?
                }
            };
            steps.push(evaluated);
        }
        Ok(steps)
    }
}
