//! Turns a model into a counterexample in the rule's own terms.

use super::Case;
use crate::Model;
use crate::report::{Counterexample, Difference, Row, Value, written_op};
use plumb_ir::{
    Declared, Fact, OpKey, Parameter, Parameters, PatternKind, Scalar, Term, Terms, Word,
};
use plumb_semantics::{
    Evaluated, Immediate, Input, Instance, Lane, Lemma, Operand, Plan, StepKind,
};

/// The instance's types and features, as in "T is i8, the target lacks Int8".
pub(super) fn setting(case: &Case<'_>) -> String {
    let (instance, plan) = (case.instance, &case.instance.plan);
    let vars = case.rule.type_vars.iter().zip(&plan.vars);
    let mut facts: Vec<_> = (vars.filter(|(var, _)| !var.name.starts_with('_')))
        .map(|(var, scalar)| format!("{} is {scalar}", var.name))
        .collect();
    if facts.len() < plan.vars.len().max(1) {
        let elems = plan.types.iter().skip(1).map(|ty| ty.elem());
        let mut elems = Vec::from_iter(
            elems.filter(|it| !matches!(it, Scalar::Number(_))).map(|it| it.to_string()),
        );
        elems.dedup();
        let result = plan.types[0].elem().to_string();
        facts.push(match elems.iter().all(|elem| *elem == result) {
            true => format!("the type is {result}"),
            false => format!("the result is {result}, from {}", elems.join(" and ")),
        });
    }
    format!("{}{}", facts.join(", "), instance.answers)
}

/// Names the op whose `ensures` is false on `model`.
pub(super) fn false_claim(case: &Case<'_>, model: &Model) -> String {
    let trace = Trace { case, model };
    let matched = case.rule.pattern.iter().map(|node| match &node.kind {
        PatternKind::Op(op) => Some(op.op),
        _ => None,
    });
    let built = case.instance.plan.steps.iter().map(|step| match step.kind {
        StepKind::Op { op, .. } => Some(op),
        _ => None,
    });
    let mut ops = matched.chain(built).zip(case.sides.nodes.iter().chain(&case.sides.steps));
    let op = ops.find_map(|(op, it)| op.filter(|_| trace.word(it.behaviour.witnessed) == 0));
    let name = &case.registry.op(op.expect("only an op has a claim")).name;
    let claim = format!("neither 0 nor 1 meets the `ensures` of `{name}`");
    let inputs =
        trace.inputs().into_iter().map(|row| format!(", {} is {}", row.name, row.lanes[0]));
    format!("{claim}, where {}{}", setting(case), inputs.collect::<String>())
}

/// Gives the arguments of which `lemma` is false, as a call. An argument that is static is left as `_`.
pub(super) fn false_lemma(case: &Case<'_>, lemma: &Lemma, model: &Model) -> String {
    let mut args = Vec::new();
    for &(place, var, elem) in &lemma.params {
        args.resize(place, "_".into());
        args.push(format!("{}: {elem}", Trace { case, model }.bits(var, elem).decimal()));
    }
    let name = &lemma.name;
    format!(
        "the lemma `{name}` is false: `{name}({})` does not hold, where {}",
        args.join(", "),
        setting(case)
    )
}

/// `instance`, in which each declared type has the value parameters that `model` gives it.
pub(super) fn with_parameters(instance: &Instance, terms: &Terms, model: &Model) -> Instance {
    let close = |scalar: Scalar| {
        let Some(declared) = scalar.declared() else { return scalar };
        let Parameters::Open(var) = declared.values else { return scalar };
        let word = |index| {
            let found = terms.parameters().find(|(it, _)| *it == Parameter::OfType(var, index));
            found.map_or(Word::ZERO, |(_, term)| model.eval(terms, &[term])[0])
        };
        let values = Parameters::Known((0..declared.def.values.len()).map(word).collect());
        Declared { def: declared.def, types: declared.types.clone(), values }.scalar()
    };
    let mut instance = instance.clone();
    let Plan { vars, types, steps, .. } = &mut instance.plan;
    vars.iter_mut().for_each(|var| *var = close(*var));
    for ty in types.iter_mut().chain(steps.iter_mut().flat_map(|step| &mut step.types)) {
        *ty = ty.with_elem(close(ty.elem()));
    }
    instance
}

pub(super) fn counterexample(
    case: &Case<'_>,
    model: &Model,
    difference: Difference,
    summary: Option<String>,
) -> Counterexample {
    let instance = &with_parameters(case.instance, &case.sides.terms, model);
    let case = &Case { instance, sides: case.sides.clone(), settled: Default::default(), ..*case };
    let trace = Trace { case, model };
    Counterexample {
        difference,
        summary: summary.unwrap_or_else(|| trace.summary(difference)),
        setting: setting(case),
        inputs: trace.inputs(),
        before: trace.before(),
        after: trace.after(),
    }
}

struct Trace<'a> {
    case: &'a Case<'a>,
    model: &'a Model,
}

fn fact_name(fact: Fact) -> &'static str {
    match fact {
        Fact::Zeros => "known_zeros",
        Fact::Ones => "known_ones",
        Fact::SignCopies => "sign_copies",
    }
}

fn row(name: String, definition: String, elem: Scalar, value: Value) -> Row {
    let ty = if matches!(elem, Scalar::Number(_)) { "number".into() } else { elem.to_string() };
    Row { name, definition, ty, lanes: vec![value] }
}

impl Trace<'_> {
    fn word(&self, term: Term) -> Word {
        self.model.eval(&self.case.sides.terms, &[term])[0]
    }

    fn bits(&self, term: Term, elem: Scalar) -> Value {
        Value::Bits(elem, self.case.sides.terms.width(term), self.word(term))
    }

    fn lane(&self, lane: Lane, elem: Scalar) -> Value {
        if self.word(lane.poison) != 0 { Value::Poison } else { self.bits(lane.bits, elem) }
    }

    fn result(&self, op: &Evaluated, index: usize, elem: Scalar) -> Value {
        let is_undefined = self.word(op.behaviour.may_be_ub) != 0;
        if is_undefined { Value::Undefined } else { self.lane(op.lanes[index], elem) }
    }

    fn elem(&self, node: usize) -> Scalar {
        self.case.instance.plan.types[node].elem()
    }

    /// The element type of one result of the op at `node`.
    fn result_elem(&self, node: usize, index: usize) -> Scalar {
        match &self.case.rule.pattern[node].kind {
            PatternKind::Op(op) => op.result_elems[index].resolve(&self.case.instance.plan.vars),
            _ => self.elem(node),
        }
    }

    /// The nodes that are computed from others, operands first.
    fn computed(&self) -> Vec<usize> {
        let pattern = &self.case.rule.pattern;
        let is_computed = |node: &usize| match pattern[*node].kind {
            PatternKind::Narrow(inner) => self.elem(inner) != self.elem(*node),
            ref kind => matches!(kind, PatternKind::Op(_)),
        };
        (0..pattern.len()).rev().filter(is_computed).collect()
    }

    /// The name of what a node or step gives, with no result number.
    fn base_name(&self, operand: Operand) -> String {
        let computed = self.computed();
        let node = match operand {
            Operand::Step(step, _) => return format!("%{}", computed.len() + step),
            Operand::Matched(node) => node,
        };
        let pattern = &self.case.rule.pattern[node];
        match (&pattern.kind, &pattern.name, computed.iter().position(|other| *other == node)) {
            (PatternKind::Same(first), ..) => self.name(Operand::Matched(*first)),
            (PatternKind::Narrow(inner), _, None) => self.name(Operand::Matched(*inner)),
            (_, Some(name), _) if name != "_" => name.clone(),
            (_, _, Some(number)) => format!("%{number}"),
            (PatternKind::Constant(_), ..) => {
                self.lane(self.case.sides.nodes[node].lanes[0], self.elem(node)).decimal()
            }
            _ => format!("_{node}"),
        }
    }

    fn name(&self, operand: Operand) -> String {
        let index = match operand {
            Operand::Step(step, index) => {
                (self.case.sides.steps[step].lanes.len() > 1).then_some(index)
            }
            Operand::Matched(node) => match &self.case.rule.pattern[node].kind {
                PatternKind::Op(op) if op.result_elems.len() > 1 => op.result,
                _ => None,
            },
        };
        self.base_name(operand) + &index.map_or(String::new(), |index| format!(".{index}"))
    }

    fn inputs(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (node, pattern) in self.case.rule.pattern.iter().enumerate() {
            let is_named =
                matches!(pattern.kind, PatternKind::Constant(_)) && pattern.name.is_some();
            if is_named || matches!(pattern.kind, PatternKind::Any) {
                let value = self.lane(self.case.sides.nodes[node].lanes[0], self.elem(node));
                rows.push(row(
                    self.name(Operand::Matched(node)),
                    String::new(),
                    self.elem(node),
                    value,
                ));
            }
        }
        for (input, mask) in &self.case.instance.plan.inputs {
            let (of, count) = (|node| self.name(Operand::Matched(node)), Scalar::int(32));
            let (name, elem) = match *input {
                Input::Bits(_) | Input::Position(_) => continue,
                Input::Fact(node, fact) => {
                    (format!("{}({})", fact_name(fact), of(node)), self.elem(node))
                }
                Input::Uses(node) => (format!("uses({})", of(node)), count),
                Input::Lane => ("lane()".into(), count),
                Input::Lanes(node) => (format!("lanes({})", of(node)), count),
                Input::Entry(node, place) => {
                    (format!("element({}, {})", of(node), self.count(place)), count)
                }
            };
            rows.push(row(name, String::new(), elem, self.bits(*mask, elem)));
        }
        for (parameter, var) in self.case.sides.terms.parameters() {
            let (name, elem) = match parameter {
                Parameter::Option(name) => {
                    (name.to_string(), Scalar::int(self.case.sides.terms.width(var)))
                }
                Parameter::OfType(of, index) => {
                    let declared =
                        self.case.instance.plan.vars[of].declared().expect("it has parameters");
                    let (ty, name) =
                        (&self.case.rule.type_vars[of].name, &declared.def.values[index].0);
                    (
                        if ty.starts_with('_') { name.clone() } else { format!("{ty}.{name}") },
                        declared.value_type(index),
                    )
                }
            };
            rows.push(row(name, String::new(), elem, self.bits(var, elem)));
        }
        rows
    }

    /// A position, or a number of lanes or of uses.
    fn count(&self, term: Term) -> String {
        self.word(term).as_i32().to_string()
    }

    /// An op as a rule would write it, with the modes that the model gives it.
    fn call(&self, op: OpKey, modes: &[Term], operands: &[String]) -> String {
        let modes = self.model.eval(&self.case.sides.terms, modes);
        written_op(self.case.registry.op(op), &modes, operands)
    }

    /// A row for each result of `op`.
    fn rows(&self, of: Operand, definition: &str, op: &Evaluated, elems: &[Scalar]) -> Vec<Row> {
        let rows = elems.iter().enumerate().map(|(index, elem)| {
            let suffix = if elems.len() > 1 { format!(".{index}") } else { String::new() };
            let value = self.result(op, index, *elem);
            row(self.base_name(of) + &suffix, format!("{definition}{suffix}"), *elem, value)
        });
        rows.collect()
    }

    fn before(&self) -> Vec<Row> {
        let name = |node: &usize| self.name(Operand::Matched(*node));
        let rows = self.computed().into_iter().flat_map(|node| {
            let definition = match &self.case.rule.pattern[node].kind {
                PatternKind::Op(op) => {
                    let position = self.case.instance.plan.input(Input::Position(node));
                    let position = position.map(|position| self.count(position));
                    let operands: Vec<_> = op.params.iter().map(name).chain(position).collect();
                    self.call(op.op, &self.case.instance.plan.modes[node], &operands)
                }
                PatternKind::Narrow(inner) => format!("narrow({})", name(inner)),
                _ => String::new(),
            };
            let op = &self.case.sides.nodes[node];
            let elems: Vec<_> = (0..op.lanes.len()).map(|at| self.result_elem(node, at)).collect();
            self.rows(Operand::Matched(node), &definition, op, &elems)
        });
        rows.collect()
    }

    fn after(&self) -> Vec<Row> {
        let (plan, sides) = (&self.case.instance.plan, &self.case.sides);
        let mut rows = Vec::new();
        for (number, (step, op)) in plan.steps.iter().zip(&sides.steps).enumerate() {
            let mut operands = step.operands.iter().map(|operand| self.name(*operand));
            let definition = match &step.kind {
                StepKind::Narrow => format!("narrow({})", Vec::from_iter(operands).join(", ")),
                StepKind::Spread => format!("..{}", operands.collect::<String>()),
                StepKind::Part(index) => {
                    format!("part {index} of {}", operands.collect::<String>())
                }
                StepKind::Element(place) => {
                    format!("element({}, {})", operands.collect::<String>(), self.count(*place))
                }
                StepKind::Move { op, modes, position } => {
                    let position = position.map(|position| self.count(position));
                    self.call(*op, modes, &Vec::from_iter(operands.chain(position)))
                }
                StepKind::Splat => format!("splat({})", operands.collect::<String>()),
                StepKind::Op { op, modes, attrs } => {
                    let mut attrs = attrs.iter();
                    let params = self.case.registry.op(*op).params.iter().zip(&step.types);
                    let params = params.filter_map(|(param, ty)| match param.is_attr {
                        false => operands.next(),
                        true => attrs.next().map(|attr| match *attr {
                            Immediate::Matched(node) => self.name(Operand::Matched(node)),
                            Immediate::Computed(bits) => self.bits(bits, ty.elem()).decimal(),
                        }),
                    });
                    self.call(*op, modes, &params.collect::<Vec<_>>())
                }
            };
            let results = &step.types[step.types.len() - op.lanes.len()..];
            let elems: Vec<_> = results.iter().map(|ty| ty.elem()).collect();
            rows.extend(self.rows(Operand::Step(number, 0), &definition, op, &elems));
        }
        for (at, operand) in plan.results.iter().enumerate() {
            let elem = self.result_elem(0, sides.left.results[at].1);
            if plan.results.len() > 1 || *operand != Operand::Step(plan.steps.len().max(1) - 1, 0) {
                let value = self.lane(sides.lane(self.case.rule, *operand), elem);
                let name =
                    if plan.results.len() > 1 { format!("result.{at}") } else { "result".into() };
                rows.push(row(name, self.name(*operand), elem, value));
            }
        }
        for (fact, mask) in &plan.facts {
            let name = format!("{}({})", fact_name(*fact), self.name(Operand::Matched(0)));
            rows.push(row(name, String::new(), self.elem(0), self.bits(*mask, self.elem(0))));
        }
        rows
    }

    fn summary(&self, difference: Difference) -> String {
        let sides = &self.case.sides;
        let mut terms = sides.terms.clone();
        for (fact, mask) in &self.case.instance.plan.facts {
            let (root, index) = &sides.left.results[0];
            let holds = plumb_semantics::facts_hold(&mut terms, root.lanes[*index], *fact, *mask);
            if self.model.eval(&terms, &[holds])[0] == 0 {
                let mask = self.bits(*mask, self.elem(0)).hex().unwrap_or_default();
                let value = self.lane(root.lanes[*index], self.elem(0));
                return format!(
                    "the mask {mask} for {} is false of the value {value}",
                    fact_name(*fact)
                );
            }
        }
        let pairs = sides.left.results.iter().zip(&sides.right.results);
        let mut pairs = pairs.map(|((left, index), (right, other))| {
            let (elem, after) = (self.result_elem(0, *index), right.lanes[*other]);
            let admitted = left.behaviour.admits(&mut terms, *index, after.bits);
            let is_same =
                self.model.eval(&terms, &[admitted])[0] != 0 && self.word(after.poison) == 0;
            (is_same, self.lane(left.lanes[*index], elem), self.lane(after, elem))
        });
        match (difference, pairs.find(|(is_same, ..)| !is_same)) {
            (Difference::Ub, _) => "undefined behaviour differs: only the right side has it".into(),
            (Difference::Poison, Some((_, before, _))) => {
                format!("poison differs: {before} becomes poison")
            }
            (_, Some((_, before, after))) => format!("the value differs: {before} becomes {after}"),
            (_, None) => "the value differs".into(),
        }
    }
}
