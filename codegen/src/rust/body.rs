//! A body as two functions: one writes down its steps, and the other computes what depends on each match.

use super::names::node_names;
use super::values::{ValuePrinter, elem, enclosed, number, varying};
use super::{Code, Names};
use crate::{Attr, Body, Input, Operand, ShapeOf, Step, StepKind, Ty, Value, ValueId};
use plumb_ir::{Meaning, OpKey, Rule};
use std::collections::BTreeSet;

pub(super) struct BodyPrinter<'a> {
    names: &'a Names<'a>,
    rule: &'a Rule,
    body: &'a Body,
    function: String,
    nodes: Vec<String>,
    /// For each value, whether it may differ between two matches with the same types and modes.
    is_open: Vec<bool>,
    /// The values that the steps left open, in order.
    open: Vec<ValueId>,
    types: Vec<&'a Ty>,
}

impl<'a> BodyPrinter<'a> {
    pub fn new(names: &'a Names<'a>, rule: &'a Rule, body: &'a Body, function: String) -> Self {
        let mut is_open = Vec::<bool>::new();
        for value in &body.values {
            is_open.push(match value {
                Value::Input(Input::Mode(..) | Input::Parameter(..) | Input::Option(..)) => false,
                Value::Input(_) => true,
                _ => value.operands().iter().any(|it| is_open[*it]),
            });
        }
        let (nodes, open, types) = (node_names(rule), Vec::new(), Vec::new());
        BodyPrinter { names, rule, body, function, nodes, is_open, open, types }
    }

    /// Prints the rest of a function whose first line is in `code`, and then its `Compute`, if it needs one.
    pub fn print(mut self, code: &mut Code) {
        let (body, nodes, registry, rule) =
            (self.body, self.nodes.clone(), &self.names.program.registry, self.rule);
        let uses = &body.uses();
        let printer = || ValuePrinter {
            uses,
            registry,
            rule,
            nodes: &nodes,
            body,
            names: vec![None; body.values.len()],
        };
        let (mut values, (open_guards, guards)) =
            (printer(), body.guards.iter().partition::<Vec<ValueId>, _>(|it| self.is_open[**it]));
        guards.into_iter().for_each(|guard| print_guard(code, &mut values, guard));
        if body.names_index {
            code.line("r.names_index();");
        }
        let operands = body.steps.iter().flat_map(|step| &step.operands).chain(&body.results);
        let matched = operands
            .filter_map(|it| if let Operand::Matched(node) = it { Some(node) } else { None });
        for node in BTreeSet::from_iter(matched) {
            code.line(format!("let {} = Matched({node});", nodes[*node]));
        }
        for (at, step) in body.steps.iter().enumerate() {
            let made = self.step(code, &mut values, step);
            code.line(format!("let s{at} = {made};"));
        }
        let facts = body.facts.iter().map(|(fact, mask)| {
            format!("(Fact::{fact:?}, {})", self.term(code, &mut values, *mask, "t.bits(0)"))
        });
        let facts = Vec::from_iter(facts);
        let end = match body.results.is_empty() {
            true => format!("r.state(&[{}])", facts.join(", ")),
            false => format!("r.replace({})", self.operands(&body.results)),
        };
        if open_guards.is_empty() && self.open.is_empty() {
            return [&end, "}"].into_iter().for_each(|line| code.line(line));
        }
        self.print_compute(code, &mut printer(), &open_guards, &end);
    }

    fn print_compute(
        &self,
        code: &mut Code,
        values: &mut ValuePrinter<'_>,
        guards: &[ValueId],
        end: &str,
    ) {
        let (all, roots) = (&self.body.values, guards.iter().chain(&self.open).copied());
        let (mut inputs, mut names, mut moves) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut needed = plumb_ir::post_order(roots, |id| all[id].operands().iter().copied());
        // The engine looks up the known bits of a node once for all those in a row.
        needed.sort_by_key(|id| {
            if let Value::Input(Input::Fact(node, _)) = all[*id] { Some(node) } else { None }
        });
        for id in needed {
            let Value::Input(input) = &all[id] else { continue };
            inputs.push(match input {
                Input::Mode(..) | Input::Parameter(..) | Input::Option(..) => continue,
                Input::Entry(node, _) => {
                    moves.insert(node);
                    continue;
                }
                Input::Fact(node, fact) => format!("Input::Fact({node}, Fact::{fact:?})"),
                _ => format!("Input::{input:?}"),
            });
            names.push(values.input_name(input));
            values.names[id] = names.last().cloned();
        }
        let mut compute = Code::default();
        for guard in guards {
            print_guard(&mut compute, values, *guard);
        }
        let given = Vec::from_iter(self.open.iter().map(|it| values.print(&mut compute, *it)));
        compute.line(format!("l.give(&[{}])", given.join(", ")));

        let (name, varies) =
            (format!("{}__lane", self.function), compute.text.contains("match variant"));
        let (inputs, moves) = (inputs.join(", "), Vec::from_iter(moves));
        code.line(format!(
            "r.reads(&[{inputs}], &{moves:?}, {name}, {});",
            if varies { "variant" } else { "0" }
        ));
        [end, "}", ""].into_iter().for_each(|line| code.line(line));
        code.line(format!("fn {name}(t: &Types, l: &mut Lane<'_>) -> Option<()> {{"));
        if varies {
            code.line("let variant = l.variant();");
        }
        code.line(format!("let [{}] = l.inputs();", names.join(", ")));
        code.append(compute);
        code.line("}");
    }

    fn operands(&self, operands: &[Operand]) -> String {
        let each = operands.iter().map(|operand| match operand {
            Operand::Matched(node) => self.nodes[*node].clone(),
            Operand::Step(step, 0) => format!("s{step}"),
            Operand::Step(step, result) => format!("s{step}.result({result})"),
        });
        format!("&[{}]", Vec::from_iter(each).join(", "))
    }

    fn ty(&mut self, code: &mut Code, ty: &'a Ty) -> String {
        let at = self.types.iter().position(|known| *known == ty).unwrap_or_else(|| {
            let shaped = match ty.shape {
                ShapeOf::Piece => "piece(".into(),
                ShapeOf::Scalar => "scalar(".into(),
                ShapeOf::SingleTensor => "single_tensor(".into(),
                ShapeOf::Node(node) => format!("like({node}, "),
            };
            code.line(format!(
                "let ty{} = r.{shaped}{});",
                self.types.len(),
                varying(&ty.elem, elem)
            ));
            self.types.push(ty);
            self.types.len() - 1
        });
        format!("ty{at}")
    }

    /// The name of a term of the plan that has this value, whose width is `bits`.
    fn term(
        &mut self,
        code: &mut Code,
        values: &mut ValuePrinter<'_>,
        id: ValueId,
        bits: &str,
    ) -> String {
        let name = format!("k{id}");
        if !self.is_open[id] {
            let value = values.print(code, id);
            code.line(format!("let {name} = r.known({value});"));
        } else if !self.open.contains(&id) {
            self.open.push(id);
            code.line(format!("let {name} = r.open({bits});"));
        }
        name
    }

    fn modes(
        &mut self,
        code: &mut Code,
        values: &mut ValuePrinter<'_>,
        op: OpKey,
        modes: &[ValueId],
    ) -> String {
        let fields = self.names.program.registry.op(op).fields.iter().zip(modes);
        let terms =
            fields.map(|(field, id)| self.term(code, values, *id, &field.width().to_string()));
        format!("&[{}]", Vec::from_iter(terms).join(", "))
    }

    fn step(&mut self, code: &mut Code, values: &mut ValuePrinter<'_>, step: &'a Step) -> String {
        let results = Vec::from_iter(step.results.iter().map(|ty| self.ty(code, ty)));
        let (operands, ty) = (self.operands(&step.operands), &results[0]);
        let kind = match &step.kind {
            StepKind::Op { op, modes, attrs } => {
                return self.op(code, values, (*op, modes, attrs), (&operands, &results));
            }
            StepKind::Move { op, modes, position } => {
                code.ops.insert(*op);
                let modes = self.modes(code, values, *op, modes);
                let position = position.map_or("None".into(), |it| {
                    format!("Some({})", self.term(code, values, it, "32"))
                });
                return format!(
                    "r.moved({}, {modes}, {operands}, {position}, {ty})",
                    self.names.ops[op]
                );
            }
            StepKind::Narrow => return format!("r.narrow({operands}, {ty})"),
            StepKind::Element(place) => {
                format!("Element({})", self.term(code, values, *place, "32"))
            }
            StepKind::Spread | StepKind::Part(_) | StepKind::Splat => format!("{:?}", step.kind),
        };
        format!("r.step(StepKind::{kind}, {operands}, {ty})")
    }

    fn op(
        &mut self,
        code: &mut Code,
        values: &mut ValuePrinter<'_>,
        (op, modes, attrs): (OpKey, &[ValueId], &'a [(Attr, Ty)]),
        (operands, results): (&str, &[String]),
    ) -> String {
        code.ops.insert(op);
        let (def, name) = (self.names.program.registry.op(op), &self.names.ops[&op]);
        let words = |id: &ValueId| {
            if let Value::Literal(words, _) = &self.body.values[*id] {
                Some(&words[..])
            } else {
                None
            }
        };
        let literals =
            modes.iter().map(|id| if let [word] = words(id)? { Some(*word) } else { None });
        let packed = literals.collect::<Option<Vec<_>>>().map(|words| {
            def.pack_modes(
                words
                    .into_iter()
                    .zip(&def.fields)
                    .map(|(word, it)| word & plumb_ir::low_mask(it.width())),
            )
        });
        match (packed, attrs, results) {
            (Some(0), [], [ty]) => return format!("r.op({name}, 0, {operands}, {ty})"),
            (Some(modes), [], [ty]) => {
                let spelled = Vec::from_iter(
                    def.spell_modes(modes, &[]).split(", ").map(super::names::snake),
                );
                return format!(
                    "r.op({name}, /* {} */ {modes:#b}, {operands}, {ty})",
                    spelled.join(" ")
                );
            }
            (Some(0), [(Attr::Computed(id), _)], [ty])
                if matches!(def.meaning, Meaning::Constant) =>
            {
                return match words(id).filter(|words| words.iter().all(|it| number(*it).is_some()))
                {
                    Some(words) => format!(
                        "r.constant({name}, {}, {ty})",
                        varying(words, |it| number(*it).unwrap_or_default())
                    ),
                    None => format!(
                        "r.computed({name}, {}, {ty})",
                        self.term(code, values, *id, &format!("t.width({ty})"))
                    ),
                };
            }
            _ => {}
        }
        let modes = self.modes(code, values, op, modes);
        let attrs = attrs.iter().map(|(attr, ty)| {
            let ty = self.ty(code, ty);
            match attr {
                Attr::Matched(node) => format!("Attr::Matched({node}, {ty})"),
                Attr::Computed(id) => format!(
                    "Attr::Computed({}, {ty})",
                    self.term(code, values, *id, &format!("t.width({ty})"))
                ),
                Attr::Number => format!("Attr::Number({ty})"),
            }
        });
        let attrs = Vec::from_iter(attrs).join(", ");
        format!("r.any_op({name}, {modes}, {operands}, &[{attrs}], &[{}])", results.join(", "))
    }
}

fn print_guard(code: &mut Code, values: &mut ValuePrinter<'_>, guard: ValueId) {
    let holds = values.print(code, guard);
    code.line(format!("require({}.is_true())?;", enclosed(&holds)));
}
