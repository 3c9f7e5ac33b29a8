//! Gives each step of a lane's plan its shape, and checks that the target has it. Nothing here changes what
//! a lane computes: it only adds constants, and leaves out a `splat` that has nothing to repeat.

use crate::lane_plan::{Argument, LanePlan, LaneStep};
use crate::matched::{MatchedTypes, excuse_emulation, replaced_elems};
use crate::{
    Immediate, Machine, Operand, Plan, Refusal, Result, Step, StepKind, across_lanes, mode_terms,
    sizes, typing, verifier,
};
use plumb_ir::{
    Extent, Meaning, Move, OpDef, Outcome, PatternKind, Rule, Shape, Span, Terms, Type,
};

struct Shaper<'a> {
    machine: Machine<'a>,
    rule: &'a Rule,
    matched: &'a MatchedTypes,
    terms: Terms,
    steps: Vec<Step>,
    /// What stands for the first result of each of the lane's steps.
    placed: Vec<Operand>,
}

impl LanePlan {
    pub(crate) fn in_shape(
        &self,
        machine: Machine<'_>,
        rule: &Rule,
        matched: MatchedTypes,
    ) -> Result<Plan> {
        let (terms, steps, placed) = (self.terms.clone(), Vec::new(), Vec::new());
        let mut shaper = Shaper { machine, rule, matched: &matched, terms, steps, placed };
        let results = match &rule.outcome {
            Outcome::Rewrite(result) => shaper.right_side(self, result.span)?,
            Outcome::Facts(_) => Vec::new(),
        };
        let Shaper { terms, steps, .. } = shaper;
        let MatchedTypes { vars, types, layout } = matched;
        let plan = Plan {
            terms,
            vars,
            types,
            layout,
            inputs: self.inputs.clone(),
            modes: self.modes.clone(),
            guard: self.guard,
            steps,
            results,
            facts: self.facts.clone(),
            range: self.range,
            lemmas: self.lemmas.clone(),
            hint: self.hint,
        };
        match rule.moves_lanes {
            true => across_lanes::check(machine.registry, rule, &plan)?,
            false => sizes::check(machine.registry, rule, &plan)?,
        }
        Ok(plan)
    }
}

/// Whether the plan of a rule that moves lanes, whose steps have been given their shapes elsewhere, passes all that is
/// checked of those here.
pub fn moves_fit(machine: Machine<'_>, rule: &Rule, plan: &Plan) -> bool {
    let registry = machine.registry;
    let has_root_shape = |result: &Operand| {
        let ty = match *result {
            Operand::Matched(node) => plan.types[node],
            Operand::Step(step, result) => plan.steps[step].result(registry, result),
        };
        ty.shape() == plan.types[0].shape()
    };
    let is_legal = |step: &Step| {
        let Some(def) = step.kind.op().map(|op| registry.op(op)) else { return true };
        (def.moves_lanes() || verifier::verify_on(machine, def, &[], &step.types).is_ok())
            && verifier::requirements_hold(machine, def, &step.types) == Ok(true)
    };
    plan.results.iter().all(has_root_shape)
        && plan.steps.iter().all(is_legal)
        && across_lanes::check(registry, rule, plan).is_ok()
}

fn no_constant(ty: Type, span: Span) -> Refusal {
    Refusal::wrong_shape(span, format!("there is no constant of the type {ty}"))
}

impl Shaper<'_> {
    fn right_side(&mut self, lane: &LanePlan, span: Span) -> Result<Vec<Operand>> {
        let (machine, elems) = (self.machine, replaced_elems(self.rule, &self.matched.vars));
        let excuse = |has_narrowed: bool| {
            let elems = if has_narrowed { &[] } else { &elems[..] };
            move |refusal| excuse_emulation(machine, elems, span, refusal)
        };
        for step in &lane.steps {
            let placed = self.step(step).map_err(excuse(step.has_narrowed))?;
            self.placed.push(placed);
        }
        let results = lane.results.iter().map(|result| self.result(*result, span));
        let results = results.collect::<Result<_>>().and_then(|mut results: Vec<_>| {
            self.drop_unused_steps(&mut results);
            self.check_legal()?;
            Ok(results)
        });
        results.map_err(excuse(lane.has_narrowed))
    }

    fn result(&mut self, result: Argument, span: Span) -> Result<Operand> {
        let (root, piece) =
            (self.machine.registry.op(self.rule.root().op), &self.matched.layout.piece);
        let operand = self.operand(result, root, piece, span)?;
        let ty = self.type_of(operand);
        if ty.shape() == piece {
            return Ok(operand);
        }
        let wanted = ty.with_shape(piece);
        let message = format!("the result is {ty}, but the op that it replaces gives {wanted}");
        Err(Refusal::error(span, message))
    }

    fn type_of(&self, operand: Operand) -> Type {
        match operand {
            Operand::Matched(node) => self.matched.piece(node),
            Operand::Step(step, result) => self.steps[step].result(self.machine.registry, result),
        }
    }

    fn value(&self, operand: Operand) -> Operand {
        match operand {
            Operand::Step(step, result) => match self.placed[step] {
                Operand::Step(step, first) => Operand::Step(step, first + result),
                matched => matched,
            },
            matched => matched,
        }
    }

    fn is_constant(&self, node: usize) -> bool {
        matches!(self.rule.pattern[node].kind, PatternKind::Constant(_))
    }

    fn push(&mut self, step: Step) -> Operand {
        self.steps.push(step);
        Operand::Step(self.steps.len() - 1, 0)
    }

    /// Makes `argument` an operand of `user`. A constant takes `shape`.
    fn operand(
        &mut self,
        argument: Argument,
        user: &OpDef,
        shape: &Shape,
        span: Span,
    ) -> Result<Operand> {
        let (immediate, elem) = match argument {
            Argument::Value(Operand::Matched(node))
                if self.is_constant(node) && self.matched.piece(node).shape() != shape =>
            {
                (Immediate::Matched(node), self.matched.types[node].elem())
            }
            Argument::Value(operand) => return Ok(self.value(operand)),
            Argument::Constant(immediate, elem) => (immediate, elem),
        };
        let (ty, registry) = (Type::new(shape.clone(), elem), self.machine.registry);
        if !shape.has_constants() {
            return Err(no_constant(ty, span));
        }
        let Some(op) = verifier::constant_op_on(self.machine, &user.constants, ty) else {
            let advice = "import a dialect that has one, and name it with `constants`";
            let message = format!("`{}` has no op that makes a constant {ty}: {advice}", user.name);
            return Err(Refusal::error(span, message));
        };
        let modes = mode_terms(&mut self.terms, registry.op(op), 0);
        let (kind, types) = (StepKind::Op { op, modes, attrs: vec![immediate] }, vec![ty, ty]);
        Ok(match self.steps.iter().position(|step| step.kind == kind && step.types == types) {
            Some(same) => Operand::Step(same, 0),
            None => self.push(Step { kind, operands: Vec::new(), types, span }),
        })
    }

    fn step(&mut self, step: &LaneStep) -> Result<Operand> {
        let operand = match (&step.kind, step.operands.first()) {
            (StepKind::Op { op, .. }, _) => return self.op(self.machine.registry.op(*op), step),
            (StepKind::Move { op, .. }, _) => {
                return self.moved(self.machine.registry.op(*op), step);
            }
            (StepKind::Narrow, _) if step.operands.len() > 1 => return self.joined(step),
            (_, Some(Argument::Value(operand))) => self.value(*operand),
            _ => unreachable!("any other step is of a value"),
        };
        let (ty, piece) = (self.type_of(operand), &self.matched.layout.piece);
        let can_repeat = self.machine.target.splat.is_some()
            && ty.is_scalar()
            && matches!(piece, Shape::Vector(_));
        let result = match step.kind {
            StepKind::Narrow | StepKind::Part(_) | StepKind::Spread => ty.with_elem(step.elems[1]),
            StepKind::Element(_) => Type::scalar(ty.elem()),
            _ if ty.shape() == piece => return Ok(operand),
            _ if can_repeat => ty.with_shape(piece),
            _ => {
                let message = format!("the target cannot repeat {ty} to the shape of the result");
                return Err(Refusal::wrong_shape(step.span, message));
            }
        };
        let (kind, types) = (step.kind.clone(), vec![ty, result]);
        Ok(self.push(Step { kind, operands: vec![operand], types, span: step.span }))
    }

    /// A `narrow` of several parts.
    fn joined(&mut self, step: &LaneStep) -> Result<Operand> {
        let (root, piece) =
            (self.machine.registry.op(self.rule.root().op), &self.matched.layout.piece);
        let mut operands = Vec::new();
        for part in &step.operands {
            operands.push(self.operand(*part, root, piece, step.span)?);
        }
        let mut types = Vec::from_iter(operands.iter().map(|part| self.type_of(*part)));
        if types.iter().any(|ty| *ty != types[0]) {
            return Err(Refusal::wrong_shape(step.span, "these parts differ in shape"));
        }
        types.push(types[0].with_elem(step.elems[operands.len()]));
        Ok(self.push(Step { kind: StepKind::Narrow, operands, types, span: step.span }))
    }

    /// An insert has the shape of what it writes into, a reduction is a scalar, and any other move has the root's
    /// shape. The engine verifies it once it has its position.
    fn moved(&mut self, def: &OpDef, step: &LaneStep) -> Result<Operand> {
        let operands = step.operands.iter().map(|argument| match argument {
            Argument::Value(operand) => self.value(*operand),
            Argument::Constant(..) => unreachable!("only a value is moved"),
        });
        let operands = Vec::from_iter(operands);
        let mut types = Vec::from_iter(operands.iter().map(|operand| self.type_of(*operand)));
        if let plumb_ir::Elem::Var(var) = def.results[0].elem
            && !self.machine.contains(&def.type_vars[var].set, types[0].elem())
        {
            return Err(Refusal::error(
                step.span,
                format!("`{}` does not take {}", def.name, types[0].elem()),
            ));
        }
        types.push(match def.meaning {
            Meaning::Move(Move::Insert { part }) => types[1 - part],
            Meaning::Reduce(_) => Type::scalar(types[0].elem()),
            _ => types[0].with_shape(&self.matched.layout.piece),
        });
        Ok(self.push(Step { kind: step.kind.clone(), operands, types, span: step.span }))
    }

    fn op(&mut self, def: &OpDef, step: &LaneStep) -> Result<Operand> {
        let leader =
            def.operands().zip(&step.operands).find_map(|(param, argument)| match argument {
                Argument::Value(Operand::Matched(node)) if self.is_constant(*node) => None,
                Argument::Value(operand) if param.extent == Extent::Same => {
                    Some(self.type_of(self.value(*operand)).shape())
                }
                _ => None,
            });
        let shape = leader.unwrap_or(&self.matched.layout.piece);
        let typed = |(param, elem)| Type::new(typing::shape_of(def, param, shape), elem);
        let mut types: Vec<_> =
            def.signature().zip(step.elems.iter().copied()).map(typed).collect();
        let places = (0..def.params.len()).filter(|at| !def.params[*at].is_attr);
        let mut operands = Vec::new();
        for (at, argument) in places.zip(&step.operands) {
            let operand = self.operand(*argument, def, types[at].shape(), step.param_spans[at])?;
            types[at] = self.type_of(operand);
            operands.push(operand);
        }
        if matches!(def.meaning, Meaning::Constant) && !shape.has_constants() {
            return Err(no_constant(types[0], step.span));
        }
        // A rule need not say that it leaves these alone.
        if *shape == Shape::UnrankedTensor
            && def.shapes.0.contains(&plumb_ir::ShapeClass::RankedTensor)
        {
            let message = format!("`{}` takes no unranked tensor", def.name);
            return Err(Refusal::wrong_shape(step.span, message));
        }
        verifier::verify_on(self.machine, def, &[], &types)
            .map_err(|error| ill_typed(def, step, &types, error))?;
        Ok(self.push(Step { kind: step.kind.clone(), operands, types, span: step.span }))
    }

    fn drop_unused_steps(&mut self, results: &mut [Operand]) {
        let mut used = vec![false; self.steps.len()];
        let mut pending = results.to_vec();
        while let Some(operand) = pending.pop() {
            if let Operand::Step(step, _) = operand
                && !std::mem::replace(&mut used[step], true)
            {
                pending.extend(&self.steps[step].operands);
            }
        }
        let mut is_used = used.iter();
        self.steps.retain(|_| is_used.next() == Some(&true));
        for operand in self.steps.iter_mut().flat_map(|step| &mut step.operands).chain(results) {
            if let Operand::Step(step, _) = operand {
                *step = used[..*step].iter().filter(|used| **used).count();
            }
        }
    }

    fn check_legal(&self) -> Result<()> {
        let machine = self.machine;
        for step in &self.steps {
            let is_in_parts = matches!(step.kind, StepKind::Part(_))
                || step.kind == StepKind::Narrow && step.operands.len() > 1;
            let is_whole = self.matched.layout.piece == *self.matched.types[0].shape();
            if is_in_parts && !(is_whole && step.types[0].shape().with_parts(2).is_some()) {
                let message = "only a scalar or a whole vector of a fixed length is held in parts";
                return Err(Refusal::wrong_shape(step.span, message));
            }
            let Some(op) = step.kind.op() else { continue };
            let (def, target) = (machine.registry.op(op), &machine.target.name);
            let fault = match step.types.iter().find(|ty| {
                !matches!(ty.elem(), plumb_ir::Scalar::Number(_)) && !machine.is_native(ty.elem())
            }) {
                Some(ty) => format!(
                    "`{}` would work on {}, which is not native on the target `{target}`",
                    def.name,
                    ty.elem()
                ),
                None if verifier::requirements_hold(machine, def, &step.types)? => continue,
                None => format!(
                    "`{}` requires a feature that the target may lack: add a guard with `has`",
                    def.name
                ),
            };
            return Err(Refusal::error(step.span, fault));
        }
        Ok(())
    }
}

fn ill_typed(def: &OpDef, step: &LaneStep, types: &[Type], error: verifier::TypeError) -> Refusal {
    let is_shaped = error.index.is_some_and(|index| !types[index].is_scalar());
    let advice = if is_shaped && def.callee().is_some() {
        "; `lanewise` applies a result to each lane".to_owned()
    } else if !error.message.contains("but got") {
        let given: Vec<_> = types[..def.params.len()].iter().map(|ty| ty.text()).collect();
        format!("; it is given {}", given.join(", "))
    } else {
        String::new()
    };
    let culprit = error.index.and_then(|index| step.param_spans.get(index)).unwrap_or(&step.span);
    let message = format!("`{}`: {}{advice}", def.callee().unwrap_or(&def.name), error.message);
    error.refusal.unwrap_or_else(|| Refusal::error(*culprit, message))
}
