//! A rule whose sides differ as the fast-math flags of its left side allow.

use super::case::{Case, faults};
use super::{Held, Judgement, Proving, explain};
use crate::reals::{Arithmetic, Denial, Formula, Node, REWRITING, Rewrite, Source};
use crate::report::Difference;
use crate::widths::SOME;
use crate::{Answer, Effort, Model, Proof, Undecided};
use plumb_ir::{
    Claim, FloatKind, FloatPrim, Meaning, OpKey, PatternKind, Prim, Registry, Relation, Rule, Term,
    Type, Word,
};
use plumb_semantics::{
    Immediate, Instance, Instances, Operand, Plan, StepKind, granting_value, op_types,
};

/// Whether the pattern or a guard may ask for one of [`REWRITING`]. No other rule is tried over the reals.
fn may_demand_licence(registry: &Registry, rule: &Rule, plan: &Plan) -> bool {
    let read = plan.terms.reachable(&[plan.guard]);
    rule.pattern.iter().zip(&plan.modes).any(|(node, modes)| {
        let PatternKind::Op(op) = &node.kind else { return false };
        registry.op(op.op).fields.iter().zip(modes).any(|(field, mode)| {
            let mut granting = REWRITING.iter().filter_map(|it| granting_value(field, it));
            granting.any(|value| match plan.terms.as_bool(*mode) {
                Some(fixed) => fixed == value,
                None => read.binary_search(mode).is_ok(),
            })
        })
    })
}

pub(super) enum Unlicensed {
    Denied(Denial),
    /// What is wrong with the rule, whatever its flags license.
    Fails(Judgement),
}

impl Proving<'_> {
    /// The proof that the rule's flags license it at every instance, and whether its sides were seen to differ.
    pub(super) fn licensed(&self, instances: &Instances) -> Result<(Held, bool), Unlicensed> {
        let demands = |it: &Instance| may_demand_licence(self.registry, self.rule, &it.plan);
        if self.rule.approximate.is_some() || !instances.list.iter().all(demands) {
            return Err(Unlicensed::Denied(Denial::Unflagged));
        }
        let (mut proof, mut differs) = (Proof::default(), false);
        for instance in &instances.list {
            let members = Vec::from_iter(instance.answers.widths.members().take(SOME + 1));
            if members.len() > SOME {
                return Err(Unlicensed::Denied(Denial::Undecided(Undecided::TooManyWidths)));
            }
            for member in members.iter().map(|widths| instance.at_widths(widths)) {
                let mut case = self.case(&member).map_err(Unlicensed::Fails)?;
                let over_reals = case.over_reals().map_err(|denial| match denial {
                    Denial::Undecided(why) if why.is_interruption() => {
                        Unlicensed::Fails(why.into())
                    }
                    _ => Unlicensed::Denied(denial),
                })?;
                // That proof stands for the questions of values, poison and undefined behaviour.
                let names = faults(case.sides.forward).map(|fault| fault.1);
                let (exact, rest): (Vec<_>, Vec<_>) =
                    case.questions().into_iter().partition(|(what, _)| names.contains(&&what[..]));
                let beside = case.answer(&rest, Effort::Full).map_err(Unlicensed::Fails)?;
                proof = proof.and(over_reals).and(beside);
                let is_seen = |goal| self.prover.is_seen_to_hold(&case.sides.terms, goal);
                differs = differs || exact.iter().any(|(_, goal)| is_seen(*goal));
            }
        }
        self.check_vacuity(&instances.list).map_err(Unlicensed::Fails)?;
        let claim = Claim { relation: Relation::Licensed, reach: instances.reach };
        Ok((Held { claim, proof, obstacle: instances.obstacle.clone() }, differs))
    }
}

impl Case<'_> {
    /// Proves that wherever the rule matches, the flags license its right side. No width may be open.
    fn over_reals(&mut self) -> Result<Proof, Denial> {
        let (plan, count) = (&self.instance.plan, self.rule.pattern.len());
        let kind = plan.types[0].elem().float().filter(|kind| kind.has_arithmetic());
        let (Some(kind), &[result], false) = (kind, &plan.results[..], self.rule.moves_lanes)
        else {
            return Err(Denial::NotArithmetic);
        };
        let mut sources: Vec<_> = (0..count).map(|node| self.matched(node)).collect();
        let constants = self.constants(kind);
        self.learn_from_guards(kind, &constants, &mut sources)?;
        for step in 0..plan.steps.len() {
            sources.push(self.built(step, kind, &constants).ok_or(Denial::NotArithmetic)?);
        }
        let node = |(identity, source)| Node { identity, source };
        let nodes: Vec<_> = sources.into_iter().enumerate().map(node).collect();
        let used = plan.steps.iter().flat_map(|step| &step.operands).chain([&result]);
        let shared: Vec<_> = used.map(|operand| self.node_of(*operand)).collect();
        let (new, label) = (self.node_of(result), format!("{} {}", self.rule.name, kind.name()));
        let mut rewrite = Rewrite {
            prover: self.prover,
            nodes: &nodes,
            terms: &mut self.sides.terms,
            premise: self.sides.premise,
            is_shared: &|node| shared.contains(&node),
            label: &label,
        };
        Ok(rewrite.prove(0, new)?.proof)
    }

    /// The pattern's nodes come first, and then the steps.
    fn node_of(&self, operand: Operand) -> usize {
        match operand {
            Operand::Matched(node) => node,
            Operand::Step(step, _) => self.rule.pattern.len() + step,
        }
    }

    fn matched(&mut self, node: usize) -> Source {
        let (rule, plan) = (self.rule, &self.instance.plan);
        let PatternKind::Op(op) = &rule.pattern[node].kind else { return Source::OPAQUE };
        let types = op_types(op, node, &plan.types, &plan.vars);
        let operands = op.params.iter().map(|param| rule.original(*param)).collect();
        self.arithmetic(op.op, &types, &plan.modes[node], operands).unwrap_or(Source::OPAQUE)
    }

    fn built(&mut self, at: usize, kind: FloatKind, constants: &[(usize, Term)]) -> Option<Source> {
        let step = &self.instance.plan.steps[at];
        let operands: Vec<_> = step.operands.iter().map(|it| self.node_of(*it)).collect();
        step.types.iter().all(|ty| ty.elem().float() == Some(kind)).then_some(())?;
        let (op, modes, attrs) = match &step.kind {
            StepKind::Splat => return Some(Source::constant(Formula::Operand(0), operands)),
            StepKind::Op { op, modes, attrs } => (*op, modes, &attrs[..]),
            _ => return None,
        };
        match (attrs, &self.registry.op(op).meaning) {
            ([], _) => self.arithmetic(op, &step.types, modes, operands),
            ([Immediate::Matched(node)], Meaning::Constant) => {
                Some(Source::constant(Formula::Operand(0), vec![*node]))
            }
            ([Immediate::Computed(bits)], Meaning::Constant) => {
                let (nodes, values): (Vec<_>, Vec<_>) = constants.iter().copied().unzip();
                let (formula, _) = Formula::read(&self.sides.terms, *bits, kind, &values)?;
                Some(Source::constant(formula, nodes))
            }
            _ => None,
        }
    }

    fn arithmetic(
        &mut self,
        op: OpKey,
        types: &[Type],
        modes: &[Term],
        operands: Vec<usize>,
    ) -> Option<Source> {
        let machine = self.instance.machine(self.registry, self.rule);
        let Arithmetic { formula, flags, oddity } =
            Arithmetic::of(machine, &mut self.sides.terms, self.registry.op(op), types, modes)?;
        let is_plain = self.is_ruled_out(oddity, "odd arithmetic");
        is_plain.then_some(Source::Computed { formula, operands, flags: Some(flags) })
    }

    fn is_ruled_out(&mut self, condition: Term, what: &str) -> bool {
        let goal = self.sides.terms.and(self.sides.premise, condition);
        matches!(self.decide(goal, Effort::Quick, what), Answer::Impossible(_))
    }

    /// Each pattern node that is a constant of the format `kind`, with its bits.
    fn constants(&self, kind: FloatKind) -> Vec<(usize, Term)> {
        let nodes = (0..self.rule.pattern.len()).filter(|node| {
            matches!(self.rule.pattern[*node].kind, PatternKind::Constant(_))
                && self.instance.plan.types[*node].elem().float() == Some(kind)
        });
        nodes.map(|node| (node, self.sides.nodes[node].lanes[0].bits)).collect()
    }

    /// Gives each constant what the guards say of it. They read floats, not reals, so each fact is guessed from one
    /// match, and then proved bit by bit: that it has one value, or another constant's, or is not zero.
    fn learn_from_guards(
        &mut self,
        kind: FloatKind,
        constants: &[(usize, Term)],
        sources: &mut [Source],
    ) -> Result<(), Denial> {
        let (terms, premise) = (&mut self.sides.terms, self.sides.premise);
        let read = terms.reachable(&[premise]);
        let mut constants = constants.to_vec();
        constants.retain(|(_, bits)| terms.as_const(*bits).is_some() || read.contains(bits));
        let is_finite = constants.iter().fold(premise, |all, (_, bits)| {
            terms.build([all, *bits], |[all, bits]| {
                all & !bits.is_nan(kind) & !bits.float(FloatPrim::IsInf, kind)
            })
        });
        let model = match self.decide(is_finite, Effort::Quick, "finite") {
            Answer::Possible(model) => model,
            Answer::Impossible(_) => return Err(Denial::NotFinite),
            Answer::Undecided(reason) => return Err(Denial::Undecided(reason)),
        };
        let sign = Word::ONE << (kind.bits() - 1);
        for (at, &(node, bits)) in constants.iter().enumerate() {
            let terms = &mut self.sides.terms;
            let value = model.eval(terms, &[bits])[0];
            let literal = Source::constant(Formula::Literal(kind.to_f64(value)), Vec::new());
            let mut guesses = vec![(terms.constant(kind.bits(), value), literal)];
            for &(other, same) in &constants[..at] {
                let opposite = terms.build([same], |[same]| same ^ same.like(sign));
                let negation = Formula::Negation(Box::new(Formula::Operand(0)));
                guesses.push((same, Source::constant(Formula::Operand(0), vec![other])));
                guesses.push((opposite, Source::constant(negation, vec![other])));
            }
            let equals = Prim::Float(FloatPrim::Eq, kind);
            let zero = terms.constant(kind.bits(), 0u8);
            let is_zero = terms.apply(equals, &[bits, zero]);
            let known = guesses.into_iter().find(|(guess, _)| {
                let differs = self.sides.terms.build([bits, *guess], |[bits, guess]| {
                    !(bits.with(equals, guess) | bits.equals(guess))
                });
                self.is_ruled_out(differs, "constant")
            });
            sources[node] = match known {
                Some((_, source)) => source,
                None => Source::Opaque { is_nonzero: self.is_ruled_out(is_zero, "zero") },
            };
        }
        Ok(())
    }

    /// What `model`, on which `goal` holds, shows of a rule that is not licensed as a whole. It refutes nothing if the
    /// left side's flags may allow the difference.
    pub(super) fn judge(&mut self, goal: Term, model: Model, difference: Difference) -> Judgement {
        let sides = &mut self.sides;
        let may_differ = sides.licences.may_differ;
        if difference == Difference::Ub || model.eval(&sides.terms, &[may_differ])[0] == 0 {
            return self.refute(model, difference, None);
        }
        let is_strict = sides.terms.not(may_differ);
        let is_wrong_anyway =
            sides.licences.explain_nothing(&mut sides.terms, [&sides.left, &sides.right]);
        for (condition, effort) in [(is_strict, Effort::Quick), (is_wrong_anyway, Effort::Search)] {
            let goal = self.sides.terms.and(goal, condition);
            if let Answer::Possible(model) = self.decide(goal, effort, "unlicensed") {
                return self.refute(model, difference, None);
            }
        }
        Judgement::Undecided(format!(
            "its sides differ where {}, and its fast-math flags are not shown to license that: {}",
            explain::setting(self),
            self.denial
        ))
    }
}
