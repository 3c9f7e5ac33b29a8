//! What a rule does to one lane, with its ops' modes left open. This is the only elaboration of a rule:
//! it sees no shape and no matched mode, so what is proved of it holds for them all.

use crate::matched::MatchedTypes;
use crate::value::{Val, expected};
use crate::{
    Elaborator, Immediate, Input, Lemma, Machine, Number, Operand, Refusal, RefusalKind, Result,
    StepKind, meaning,
};
use plumb_ir::{
    BinaryOp, Fact, Meaning, Move, Outcome, PatternKind, Rule, Scalar, Span, Term, Terms,
};

pub(crate) const FALSE_GUARD: &str = "its guard is false for these types, flags and features";

/// The fields are those of [`Plan`](crate::Plan).
#[derive(Clone, Debug)]
pub struct LanePlan {
    pub(crate) terms: Terms,
    pub(crate) inputs: Vec<(Input, Term)>,
    pub(crate) modes: Vec<Vec<Term>>,
    pub(crate) guard: Term,
    pub(crate) steps: Vec<LaneStep>,
    pub(crate) results: Vec<Argument>,
    pub(crate) facts: Vec<(Fact, Term)>,
    pub(crate) range: Term,
    pub(crate) lemmas: Vec<Lemma>,
    pub(crate) hint: Term,
    pub(crate) has_narrowed: bool,
}

/// An operand of a step, or a result of the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    Value(Operand),
    /// It becomes a constant of whatever shape its place needs.
    Constant(Immediate, Scalar),
}

#[derive(Clone, Debug)]
pub(crate) struct LaneStep {
    pub kind: StepKind,
    pub operands: Vec<Argument>,
    /// The element types of its params, then of its results.
    pub elems: Vec<Scalar>,
    pub span: Span,
    pub param_spans: Vec<Span>,
    /// Whether the rule had used `narrow` by this step.
    pub has_narrowed: bool,
}

/// The parts of a plan that expressions add to.
pub(crate) struct Draft<'a> {
    pub rule: &'a Rule,
    /// The element type of each pattern node.
    pub elems: Vec<Scalar>,
    pub inputs: Vec<(Input, Term)>,
    pub steps: Vec<LaneStep>,
    pub lemmas: Vec<Lemma>,
    /// Whether values that are not constants may be read.
    pub reads_all: bool,
    pub has_narrowed: bool,
}

impl LanePlan {
    pub(crate) fn new(
        machine: Machine<'_>,
        rule: &Rule,
        matched: &MatchedTypes,
    ) -> Result<LanePlan> {
        let elems: Vec<_> = matched.types.iter().map(|ty| ty.elem()).collect();
        let (root, mut terms) = (elems[0], Terms::default());
        let mut elaborator = Elaborator::new(machine, &mut terms);
        let (inputs, steps, lemmas, reads_all, has_narrowed) = Default::default();
        elaborator.draft =
            Some(Draft { rule, elems, inputs, steps, lemmas, reads_all, has_narrowed });
        let mut env: Vec<_> = matched.vars.iter().copied().map(Val::Type).collect();
        for node in 0..rule.pattern.len() {
            env.push(elaborator.matched_value(rule.original(node))?);
        }
        let (modes, valid) = elaborator.bind_modes(rule, &mut env);
        let guard = elaborator.guard(rule, valid, &mut env)?;

        let (mut results, mut facts) = (Vec::new(), Vec::new());
        match &rule.outcome {
            Outcome::Rewrite(result) => {
                results = elaborator.right_side(result, &env, &matched.vars)?;
            }
            Outcome::Facts(masks) => {
                for (fact, mask) in Fact::ALL.into_iter().zip(masks.iter()) {
                    if let Some(mask) = mask {
                        let value = elaborator.eval(mask, &env, Some(root))?;
                        facts.push((fact, elaborator.bits_as(value, root, mask.span)?));
                    }
                }
                if !root.is_int() {
                    let message =
                        format!("only the bits of integers are tracked, not those of {root}");
                    return Err(Refusal::error(rule.pattern[0].span, message));
                }
            }
        }
        let mut range = elaborator.terms.bool(true);
        elaborator.draft().reads_all = true;
        if let Some(approximation) = &rule.approximate {
            if root.float().is_none() {
                let message = format!("a rule whose result is {root} cannot be approximate");
                return Err(Refusal::error(rule.span, message));
            }
            if let Some(stated) = &approximation.range {
                range = elaborator.condition(stated, &env)?;
            }
        }
        let hint = elaborator.join(plumb_ir::Prim::And, &rule.using, &env)?;
        let Draft { inputs, steps, lemmas, has_narrowed, .. } =
            elaborator.draft.take().expect("it was set above");
        Ok(LanePlan {
            terms,
            inputs,
            modes,
            guard,
            steps,
            results,
            facts,
            range,
            lemmas,
            hint,
            has_narrowed,
        })
    }

    /// Every term that the engine reads.
    pub(crate) fn roots(&mut self) -> Vec<&mut Term> {
        self.lemmas.clear();
        let mut roots = vec![&mut self.guard, &mut self.range, &mut self.hint];
        roots.extend(self.inputs.iter_mut().flat_map(Input::terms));
        roots.extend(self.modes.iter_mut().flatten());
        roots.extend(self.facts.iter_mut().map(|(_, mask)| mask));
        let mut arguments = Vec::from_iter(&mut self.results);
        for step in &mut self.steps {
            arguments.extend(&mut step.operands);
            roots.extend(step.kind.terms());
        }
        for argument in arguments {
            if let Argument::Constant(immediate, _) = argument {
                roots.extend(immediate.term());
            }
        }
        roots
    }

    /// Every element type of the right side.
    pub(crate) fn elems(&mut self) -> Vec<&mut Scalar> {
        let (mut elems, mut arguments) = (Vec::new(), Vec::from_iter(&mut self.results));
        for step in &mut self.steps {
            elems.extend(&mut step.elems);
            arguments.extend(&mut step.operands);
        }
        for argument in arguments {
            if let Argument::Constant(_, elem) = argument {
                elems.push(elem);
            }
        }
        elems
    }
}

impl<'a> Elaborator<'a, '_> {
    pub(crate) fn draft(&mut self) -> &mut Draft<'a> {
        self.draft.as_mut().expect("only a rule has matched values")
    }

    /// What the name of a pattern node stands for. A container in parts is a tuple of them.
    fn matched_value(&mut self, node: usize) -> Result<Val<'a>> {
        let (rule, elem) = (self.draft().rule, self.draft().elems[node]);
        // A container follows its `narrow` node.
        let held = node
            .checked_sub(1)
            .filter(|it| matches!(rule.pattern[*it].kind, PatternKind::Narrow(_)));
        if let Some(held) = held
            && let Some(parts) = self.parts_of(held, rule.pattern[node].span)?
        {
            return Ok(parts);
        }
        Ok(Number::of_attr(elem).map_or(Val::Value(Operand::Matched(node), elem), Val::Int))
    }

    fn bind_modes(&mut self, rule: &'a Rule, env: &mut Vec<Val<'a>>) -> (Vec<Vec<Term>>, Term) {
        let (mut all, mut valid) = (Vec::new(), self.terms.bool(true));
        for (node, pattern) in rule.pattern.iter().enumerate() {
            let PatternKind::Op(op) = &pattern.kind else {
                env.push(Val::Tuple([].into()));
                all.push(Vec::new());
                continue;
            };
            let def = self.machine.registry.op(op.op);
            let (fields, in_range) = meaning::symbolic_modes(self.terms, def, op.mask, op.value);
            valid = self.terms.and(valid, in_range);
            env.push(match def.meaning {
                Meaning::Move(Move::Shuffle { .. }) => Val::Mask(node),
                Meaning::Move(Move::Extract | Move::Insert { .. }) => {
                    self.index(Input::Position(node))
                }
                _ => Val::Modes(def, fields[..].into()),
            });
            all.push(fields);
        }
        (all, valid)
    }

    /// Adds the guards and literals to `guard`, and the `let`s to `env`.
    fn guard(&mut self, rule: &'a Rule, mut guard: Term, env: &mut Vec<Val<'a>>) -> Result<Term> {
        // A guard that is false may be what keeps a `let` well typed, so a fault in one waits for them.
        let fixed = env.len();
        self.match_numbers(rule, env)?;
        let mut fault = rule.lets.iter().try_for_each(|binding| self.bind(binding, env)).err();
        for condition in &rule.guards {
            let mut needs_lets = false;
            condition.walk(&mut |expr| {
                needs_lets |= matches!(expr.kind, plumb_ir::ExprKind::Local(slot) if slot >= fixed)
            });
            if needs_lets && fault.is_some() {
                continue;
            }
            let holds = self.condition(condition, env)?;
            guard = self.terms.and(guard, holds);
            if self.terms.as_bool(guard) == Some(false) {
                fault = Some(Refusal::inapplicable(condition.span, FALSE_GUARD));
                break;
            }
        }
        fault.map_or(Ok(()), Err)?;
        for (node, pattern) in rule.pattern.iter().enumerate() {
            let elem = self.draft().elems[node].storage();
            if let PatternKind::Constant(Some(literal)) = &pattern.kind
                && !matches!(elem, Scalar::Number(_))
            {
                let value = self.eval(literal, &env[..fixed], Some(elem))?;
                let is_too_wide = matches!(&value, Val::Int(number)
                    if elem.is_int() && self.width(elem, literal.span).map_or(true, |width| !self.machine.ask(&number.clone().fits(width))));
                let wanted =
                    self.bits_as(value, elem, literal.span).map_err(
                        |refusal| match is_too_wide {
                            true => Refusal { kind: RefusalKind::Inapplicable, ..refusal },
                            false => refusal,
                        },
                    )?;
                let found = self.input(Input::Bits(node));
                let equal = self.terms.eq(found, wanted);
                guard = self.terms.and(guard, equal);
            }
        }
        Ok(guard)
    }

    /// Refuses the types at which an `attr` is another static number than its literal.
    fn match_numbers(&mut self, rule: &'a Rule, env: &[Val<'a>]) -> Result<()> {
        for (node, pattern) in rule.pattern.iter().enumerate() {
            if let PatternKind::Constant(Some(literal)) = &pattern.kind
                && let Some(found) = Number::of_attr(self.draft().elems[node])
            {
                match self.eval(literal, env, None)? {
                    Val::Int(wanted)
                        if self.machine.ask(&found.with(BinaryOp::Equal, wanted.clone())) => {}
                    Val::Int(_) => {
                        return Err(Refusal::inapplicable(
                            literal.span,
                            "an attribute has another value",
                        ));
                    }
                    other => return Err(expected(literal.span, "a static number", &other)),
                }
            }
        }
        Ok(())
    }

    /// Whether the bits of a matched value are known while rewriting.
    pub(crate) fn can_read(&self, node: usize) -> bool {
        self.draft.as_ref().is_some_and(|draft| {
            draft.reads_all || matches!(draft.rule.pattern[node].kind, PatternKind::Constant(_))
        })
    }

    /// Whether `value` is known only when the program runs.
    pub(crate) fn is_dynamic(&self, value: &Val<'a>) -> bool {
        match value {
            Val::Value(Operand::Matched(node), _) => !self.can_read(*node),
            Val::Value(Operand::Step(..), _) => true,
            _ => false,
        }
    }

    pub(crate) fn input(&mut self, input: Input) -> Term {
        if let Some((_, term)) = self.draft().inputs.iter().find(|(known, _)| *known == input) {
            return *term;
        }
        let elem = match input {
            Input::Bits(node) | Input::Fact(node, _) => self.draft().elems[node],
            _ => Scalar::int(crate::across_lanes::INDEX_BITS),
        };
        let term = self.terms.var(self.machine.bits(elem));
        self.draft().inputs.push((input, term));
        term
    }

    /// An input that counts something.
    pub(crate) fn index(&mut self, input: Input) -> Val<'a> {
        Val::Bits(self.input(input), Scalar::int(crate::across_lanes::INDEX_BITS))
    }

    pub(crate) fn fact(&mut self, value: &Val<'a>, fact: Fact, span: Span) -> Result<Val<'a>> {
        let elem = value
            .elem()
            .filter(|elem| elem.is_int())
            .ok_or_else(|| expected(span, "an integer", value))?;
        self.width(elem, span)?;
        let mask = match value {
            _ if self.is_dynamic(value) && self.draft().rule.moves_lanes => {
                return Err(Refusal::error(span, "a rule that moves lanes cannot use known bits"));
            }
            Val::Value(Operand::Matched(node), _) if self.is_dynamic(value) => {
                self.input(Input::Fact(*node, fact))
            }
            Val::Value(Operand::Step(..), _) => {
                return Err(Refusal::error(
                    span,
                    "nothing is known yet of an op that the rule builds",
                ));
            }
            _ => {
                let (bits, _) = self.bits_of(value.clone(), span)?;
                crate::cast::exact_fact(self.terms, bits, fact)
            }
        };
        Ok(Val::Bits(mask, elem))
    }
}
