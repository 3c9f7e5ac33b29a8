//! Finds what a rule does in each situation that it can tell apart.

use crate::body::{BodyMaker, StepShapes, is_shape, over_nodes, step_shapes};
use crate::form::{Body, Condition, Width};
use crate::shapes::{ShapeGroup, shape_groups};
use crate::{types, wide};
use plumb_ir::{Extent, OpenWidth, PatternKind, Reach, Registry, Rule, Scalar, Shape, Type};
use plumb_semantics::{Answers, Fit, Input, Plan, Source, Walk, widths_in};

/// The most plans that are compiled for one rule, and the most operands that may each be a scalar or not.
const MAX_PLANS: usize = 20_000;
const MAX_OPTIONAL_SCALARS: usize = 6;

/// Some situations, and what the rule does in all of them.
#[derive(Clone, PartialEq)]
pub(crate) struct Finding {
    /// For each variable, the types that it may be.
    pub types: Vec<Vec<Scalar>>,
    pub relations: Vec<Condition>,
    pub features: Vec<(String, bool)>,
    pub index_bits: Option<u32>,
    /// For each of [`Survey::optional_scalars`], whether it is one. Empty if that does not matter.
    pub scalars: Vec<bool>,
    /// Places in [`Survey::shapes`]. Empty if the shape does not matter.
    pub shapes: Vec<usize>,
    pub may_swap: bool,
    /// A place in [`Survey::bodies`].
    pub body: Option<usize>,
    /// Whether one type or shape stands for others here, of which the rule may say something else.
    pub is_sampled: bool,
}

pub(crate) struct Survey<'a> {
    pub registry: &'a Registry,
    pub rule: &'a Rule,
    pub var_nodes: Vec<usize>,
    pub shapes: Vec<ShapeGroup>,
    /// The nodes that may have their op's shape or be scalars.
    pub optional_scalars: Vec<usize>,
    pub findings: Vec<Finding>,
    pub bodies: Vec<Body>,
    pub is_partial: bool,
}

/// A plan of the current walk, with what it became.
type Seen = (Box<Plan>, StepShapes, Option<usize>);

impl<'a> Survey<'a> {
    /// The error says why the rule is too large.
    pub fn of(
        registry: &'a Registry,
        rule: &'a Rule,
        source: Source,
    ) -> Result<Survey<'a>, String> {
        let params = rule.pattern.iter().flat_map(|node| match &node.kind {
            PatternKind::Op(op) => op.params.iter().zip(&registry.op(op.op).params).collect(),
            _ => Vec::new(),
        });
        let params =
            params.filter(|(_, it)| it.extent == Extent::SameOrScalar && !rule.moves_lanes);
        let optional_scalars = Vec::from_iter(params.map(|(node, _)| *node));
        if optional_scalars.len() > MAX_OPTIONAL_SCALARS {
            return Err(format!(
                "it has more than {MAX_OPTIONAL_SCALARS} operands that may be scalars"
            ));
        }
        let reach = if let Source::Rule(reach) = source { reach } else { Reach::AllWidths };
        let is_partial = reach == Reach::AllTypes && wide::may_differ_from_samples(registry, rule);
        let members =
            Vec::from_iter(rule.type_vars.iter().map(|it| types::members(it, reach, !is_partial)));
        let (var_nodes, shapes) = (rule.var_nodes(), shape_groups(registry, rule));
        let (findings, bodies) = Default::default();
        let mut survey = Survey {
            registry,
            rule,
            var_nodes,
            shapes,
            optional_scalars,
            findings,
            bodies,
            is_partial,
        };
        let is_whole = plumb_semantics::walks(registry, (rule, source), &members, |walk| {
            survey.add(&walk);
            (survey.bodies.len() <= MAX_PLANS).then_some(())
        });
        is_whole.map(|()| survey).ok_or_else(|| {
            format!(
                "it has more than {MAX_PLANS} choices of types and features: narrow them with `for`"
            )
        })
    }

    fn add(&mut self, walk: &Walk<'_>) {
        if !walk.has_plan() {
            let finding = self.finding(&walk.vars, &walk.answers);
            // Where samples stand for other widths, they must not speak for ops that cannot exist.
            return self
                .findings
                .extend((!(walk.is_ill_typed && finding.is_sampled)).then_some(finding));
        }
        let samples = match self.rule.moves_lanes {
            true => vec![(None, Shape::Scalar)],
            false => (self.shapes.iter().enumerate())
                .flat_map(|(at, group)| group.samples.iter().map(move |it| (Some(at), it.clone())))
                .collect(),
        };
        let (mut seen, mut found) = (Vec::new(), Vec::<(Answers, Finding)>::new());
        for choice in 0..1 << self.optional_scalars.len() {
            let scalars = self.optional_scalars.iter().enumerate();
            let scalars =
                Vec::from_iter(scalars.filter(|it| choice >> it.0 & 1 == 1).map(|it| *it.1));
            for (group, shape) in samples.iter().filter(|it| choice == 0 || it.1 != Shape::Scalar) {
                walk.in_shape(shape, &scalars, |answers, types, fit| {
                    let body = match fit {
                        Fit::Unreachable => return,
                        Fit::Refused => None,
                        Fit::Plan(plan) => self.body(walk, answers, plan, &mut seen),
                    };
                    let scalars = self.optional_scalars.iter().map(|node| types[*node].is_scalar());
                    let scalars = Vec::from_iter(scalars);
                    let has_samples = group.is_some_and(|at| self.shapes[at].samples.len() > 1);
                    let is_alike = |(known, it): &&mut (Answers, Finding)| {
                        (it.body, &it.scalars) == (body, &scalars) && known.are_alike(answers)
                    };
                    if let Some((_, finding)) = found.iter_mut().find(is_alike) {
                        finding.is_sampled |= has_samples;
                        return finding.shapes.extend(group);
                    }
                    let finding = self.finding(&walk.vars, answers);
                    let (shapes, is_sampled) =
                        (Vec::from_iter(*group), finding.is_sampled || has_samples);
                    let may_swap = self.may_swap(&walk.vars, answers);
                    found.push((
                        answers.clone(),
                        Finding { scalars, shapes, body, may_swap, is_sampled, ..finding },
                    ));
                });
            }
        }
        self.findings.extend(found.into_iter().map(|(_, finding)| finding));
    }

    /// The situations with these types and answers, in which the rule does nothing.
    fn finding(&self, vars: &[Scalar], answers: &Answers) -> Finding {
        let (widths, nodes, mut is_sampled) = (&answers.widths, &self.var_nodes, false);
        let types = vars.iter().zip(&self.rule.type_vars).map(|(scalar, var)| {
            match OpenWidth::unpack(scalar.bits(0)).and_then(|open| open.as_var()) {
                Some(open) => {
                    widths_in(widths.domain(open)).map(|it| scalar.with_width(it)).collect()
                }
                None if wide::is_sample(var, *scalar) => {
                    is_sampled = true;
                    vec![wide::all(*scalar)]
                }
                None => vec![*scalar],
            }
        });
        let types = types.collect();
        let gaps = widths.gaps().map(|((first, second), runs)| {
            let runs = runs.into_iter().map(|run| i64::from(*run.start())..=i64::from(*run.end()));
            Condition::Widths(
                Width::var(nodes[second]).plus(-1, &Width::var(nodes[first])),
                runs.collect(),
            )
        });
        let inequalities = widths
            .inequalities()
            .map(|sum| Condition::Widths(over_nodes(sum, nodes), vec![0..=i64::from(i32::MAX)]));
        // A proof has one opaque type for all.
        let is_opaque = |var: &usize| {
            matches!(vars[*var], Scalar::Opaque(_)) && !self.rule.type_vars[*var].is_container
        };
        let opaque = Vec::from_iter((0..vars.len()).filter(is_opaque));
        let alike =
            opaque.windows(2).map(|pair| Condition::SameElem(nodes[pair[0]], nodes[pair[1]]));
        Finding {
            types,
            relations: gaps.chain(inequalities).chain(alike).collect(),
            features: answers.features(),
            index_bits: answers.uses_index.then_some(answers.setting.index_bits),
            scalars: Vec::new(),
            shapes: Vec::new(),
            may_swap: true,
            body: None,
            is_sampled,
        }
    }

    /// Open widths go no higher than an obligation's proof does, so any one of them stands for all.
    fn may_swap(&self, vars: &[Scalar], answers: &Answers) -> bool {
        if !self
            .rule
            .pattern
            .iter()
            .any(|it| matches!(&it.kind, PatternKind::Op(op) if op.commutes))
        {
            return true;
        }
        let widths = answers.widths.narrowest();
        let vars = Vec::from_iter(vars.iter().map(|scalar| scalar.at_widths(&widths)));
        let types =
            Vec::from_iter(self.rule.pattern.iter().map(|it| Type::scalar(it.elem.resolve(&vars))));
        plumb_semantics::may_swap(self.registry, self.rule, &types, &vars)
    }

    fn body(
        &mut self,
        walk: &Walk<'_>,
        answers: &Answers,
        plan: Box<Plan>,
        seen: &mut Vec<Seen>,
    ) -> Option<usize> {
        let has_same_steps = |(known, shapes, _): &&Seen| {
            known.results == plan.results
                && known.steps.len() == plan.steps.len()
                && known.steps.iter().zip(shapes).zip(&plan.steps).all(|((old, shapes), new)| {
                    (&old.kind, &old.operands) == (&new.kind, &new.operands)
                        && shapes
                            .iter()
                            .zip(&new.types)
                            .all(|(it, ty)| is_shape(*it, &plan, ty.shape()))
                        && old
                            .types
                            .iter()
                            .zip(&new.types)
                            .all(|(old, new)| old.elem() == new.elem())
                })
        };
        if let Some((.., body)) = seen.iter().find(has_same_steps) {
            return *body;
        }
        let (registry, rule, (values, made)) = (self.registry, self.rule, Default::default());
        let (var_nodes, index_bits) = (&self.var_nodes[..], answers.setting.index_bits);
        let maker = BodyMaker { registry, rule, plan: &plan, var_nodes, index_bits, values, made };
        let shapes = step_shapes(registry, rule, &plan);
        let body = shapes.as_ref().filter(|_| !reads_opaque(&plan));
        let body = body.and_then(|shapes| maker.body(shapes, walk.asks_index));
        self.is_partial |= body.is_none();
        let number = body.map(|body| {
            self.bodies.push(body);
            self.bodies.len() - 1
        });
        seen.extend(shapes.map(|shapes| (plan, shapes, number)));
        number
    }
}

/// The bits of an opaque type are no more than a name for its value.
fn reads_opaque(plan: &Plan) -> bool {
    let is_opaque = |node: usize| matches!(plan.types[node].elem(), Scalar::Opaque(_));
    plan.inputs.iter().any(|(input, _)| matches!(input, Input::Bits(node) if is_opaque(*node)))
}
