//! The terms of a plan, and their values on a sketch.

use crate::choice;
use crate::sketch::{Sketch, ops_of, owner_of, written_node};
use crate::subject::Subject;
use plumb_ir::{
    Fact, Meaning, Move, Parameter, Parameters, PatternKind, Prim, Scalar, Term, Values, Word,
    low_mask, post_order, signed,
};
use plumb_semantics::{
    Immediate, Input, Instance, Operand, Plan, StepKind, broadcast_source, flat_position, sides,
    verify_op, written_position,
};

/// What gives a variable its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    Input(Input),
    /// A node, and a field of its op.
    Mode(usize, usize),
    Parameter(Parameter),
    /// One lane of the constant that is reduced.
    Reduced(usize),
}

/// The value of each term in one lane, by [`Term::index`].
pub(crate) type Row = Vec<Word>;

#[derive(Clone)]
pub(crate) struct Reading {
    pub plan: Plan,
    pub sources: Vec<(Term, Source)>,
    /// The plan's, less what is true of every op.
    pub guard: Term,
    /// What the right side is built from, and whether each is an `index`.
    pub outputs: Vec<(Term, bool)>,
    /// That the value parameters pass their verifiers.
    pub premise: Term,
    /// The terms that are evaluated, each after all that it depends on.
    pub order: Vec<Term>,
}

impl Reading {
    pub fn new(subject: &Subject<'_>, mut plan: Plan, index_bits: u32) -> Reading {
        let is_reduced = subject.is_fold() && subject.rule.moves_lanes;
        let mut sources = Vec::from_iter(plan.inputs.iter().map(|&(input, var)| match input {
            Input::Bits(lane) if is_reduced => (var, Source::Reduced(lane)),
            _ => (var, Source::Input(input)),
        }));
        sources.extend(plan.terms.parameters().map(|(it, var)| (var, Source::Parameter(it))));
        let mut tests = conjuncts(&plan, plan.guard);
        for (node, _, def) in ops_of(subject.registry, subject.rule) {
            for (at, &var) in
                plan.modes[node].iter().enumerate().filter(|it| plan.terms.is_var(*it.1))
            {
                sources.push((var, Source::Mode(node, at)));
                tests.retain(|&test| {
                    let mut read = plan.terms.reachable(&[test]).into_iter();
                    let holds = |value: u32| {
                        plan.terms.holds(test, &Values::from_iter([(var, value.into())]))
                    };
                    read.any(|it| plan.terms.is_var(it) && it != var)
                        || !def.fields[at].values().all(holds)
                });
            }
        }
        let mut outputs = Vec::from_iter(plan.facts.iter().map(|(_, mask)| (*mask, false)));
        for step in &plan.steps {
            match &step.kind {
                StepKind::Op { modes, attrs, .. } => {
                    outputs.extend(modes.iter().map(|mode| (*mode, false)));
                    let is_index = step.types.iter().any(|ty| ty.elem() == Scalar::Index);
                    for attr in attrs {
                        if let Immediate::Computed(term) = *attr {
                            outputs.push((term, is_index && plan.terms.width(term) == index_bits));
                        }
                    }
                }
                StepKind::Move { modes, position, .. } => {
                    outputs.extend(modes.iter().chain(position).map(|term| (*term, false)));
                }
                StepKind::Element(place) => outputs.push((*place, false)),
                _ => {}
            }
        }
        let (guard, premise) = (plan.terms.all_of(tests), plan.terms.bool(true));
        let mut reading = Reading { plan, sources, guard, outputs, premise, order: Vec::new() };
        reading.extend_order(&[]);
        reading
    }

    /// The reading of an instance whose value parameters are open. An op that fails its verifier is undefined.
    pub fn of_instance(subject: &Subject<'_>, mut instance: Instance, index_bits: u32) -> Reading {
        let sides = (!subject.is_fold()).then(|| sides(subject.registry, subject.rule, &instance));
        let premise = sides.and_then(Result::ok).map(|mut sides| {
            let premise = sides.terms.not(sides.left.ub);
            instance.plan.terms = sides.terms;
            premise
        });
        let reading = Reading::new(subject, instance.plan, index_bits);
        Reading { premise: premise.unwrap_or(reading.premise), ..reading }
    }

    /// The same, where an approximate rule's range is part of its guard.
    pub fn with_range(mut self) -> Reading {
        self.guard = self.plan.terms.and(self.guard, self.plan.range);
        self.extend_order(&[]);
        self
    }

    pub fn roots(&self) -> Vec<Term> {
        self.outputs.iter().map(|(term, _)| *term).chain([self.guard]).collect()
    }

    /// Evaluates `more` too, after the guard and the outputs.
    pub fn extend_order(&mut self, more: &[Term]) {
        let roots = [&self.roots(), more].concat();
        self.order = post_order(roots.into_iter(), |term| self.depends_on(term).iter().copied());
    }

    pub fn depends_on(&self, term: Term) -> &[Term] {
        let source =
            self.plan.terms.is_var(term).then(|| self.sources.iter().find(|it| it.0 == term));
        match source.flatten() {
            Some((_, Source::Input(Input::Entry(_, place)))) => std::slice::from_ref(place),
            _ => self.plan.terms.args(term),
        }
    }

    pub fn source(&self, var: Term) -> Option<Source> {
        self.sources.iter().find(|it| it.0 == var).map(|it| it.1)
    }

    /// The variables that the guard or an output depends on.
    pub fn read_sources(&self) -> impl Iterator<Item = (Term, Source)> {
        self.sources.iter().copied().filter(|(var, _)| self.order.contains(var))
    }

    /// Whether a sketch decides the known bits of `node`. It gives a container's, and not those of what that holds.
    pub fn can_feed(&self, subject: &Subject<'_>, node: usize) -> bool {
        let written = written_node(subject.rule, node);
        matches!(subject.rule.pattern[written].kind, PatternKind::Any)
            && self.plan.types[node].elem() == self.plan.types[written].elem()
    }

    /// Whether the inputs are here what the engine will find them to be.
    pub fn is_sure(&self, subject: &Subject<'_>, sketch: &Sketch) -> bool {
        let rule = subject.rule;
        let is_sure = |(_, source): (Term, Source)| match source {
            Source::Input(Input::Fact(node, _)) => {
                let is_free =
                    matches!(rule.pattern[written_node(rule, node)].kind, PatternKind::Any);
                is_free && !sketch.has_long_rests
            }
            _ => true,
        };
        let has_range =
            rule.approximate.is_some() && self.plan.terms.as_bool(self.plan.range) != Some(true);
        let has_constants = sketch.slots.iter().any(|slot| slot.either.is_some())
            || rule.pattern.iter().any(|node| matches!(node.kind, PatternKind::Constant(_)));
        !(has_range && has_constants) && self.read_sources().all(is_sure)
    }

    /// How often the pattern itself uses the value at `node`.
    pub fn own_uses(subject: &Subject<'_>, node: usize) -> u32 {
        let is_repeat = |it: &&plumb_ir::PatternNode| matches!(it.kind, PatternKind::Same(first) if first == node);
        1 + subject.rule.pattern.iter().filter(is_repeat).count() as u32
    }

    fn read(
        &self,
        subject: &Subject<'_>,
        sketch: &Sketch,
        var: Term,
        (lane, row): (usize, &[Word]),
    ) -> Option<Word> {
        let (rule, slots, width) = (subject.rule, &sketch.slots, self.plan.terms.width(var));
        let op_at = |node: usize| ops_of(subject.registry, rule).find(|it| it.0 == node);
        let moved = |node: usize| {
            let (_, op, def) = op_at(node)?;
            let Meaning::Move(kind) = def.meaning else { return None };
            Some((kind, Vec::from_iter(op.params.iter().chain([&node]).map(|it| slots[*it].ty))))
        };
        let count = |count: i64| Word::from(count.cast_unsigned());
        Some(match self.source(var)? {
            Source::Mode(node, field) => {
                op_at(node)?.2.fields[field].get(slots[owner_of(rule, node)].modes).into()
            }
            Source::Reduced(lane) => slots[1].lanes[lane % slots[1].lanes.len()],
            Source::Parameter(Parameter::Option(name)) => {
                subject.platform(&sketch.setup).value(&name)?
            }
            Source::Parameter(Parameter::OfType(var, index)) => {
                let node =
                    rule.pattern.iter().position(|it| it.elem == plumb_ir::Elem::Var(var))?;
                let Parameters::Known(words) = &slots[node].ty.elem().declared()?.values else {
                    return None;
                };
                words[index]
            }
            Source::Input(Input::Bits(node)) => {
                let slot = &slots[written_node(rule, node)];
                slot.either.map_or(slot.lanes[lane % slot.lanes.len()], |[word, _]| word)
            }
            Source::Input(Input::Fact(node, fact)) => {
                let slot = &slots[written_node(rule, node)];
                match slot.either.filter(|_| self.can_feed(subject, node)) {
                    Some(either) => choice::known(
                        subject.choice(self.plan.types[node].elem()),
                        fact,
                        (either, slot.is_veiled),
                        width,
                    ),
                    None => Word::from(fact == Fact::SignCopies) << (width - 1),
                }
            }
            Source::Input(Input::Uses(node)) => {
                (Reading::own_uses(subject, node) + slots[node].extra_uses).into()
            }
            Source::Input(Input::Lane) => count(lane as i64),
            Source::Input(Input::Lanes(node)) => slots[node].ty.shape().lanes()?.into(),
            Source::Input(Input::Position(node)) => {
                let (kind, types) = moved(node)?;
                count(*flat_position(kind, &slots[node].position, &types)?.first()?)
            }
            Source::Input(Input::Entry(node, place)) => {
                let ((kind, types), place) = (moved(node)?, row[place.index()].as_usize());
                count(match kind {
                    _ if place as u64 >= slots[node].ty.shape().lanes()? => -1,
                    Move::Broadcast => broadcast_source(types[0], types[1])?(place) as i64,
                    _ => flat_position(kind, &slots[node].position, &types)?[place],
                })
            }
        })
    }

    /// The value of `term`, where `row` has those that it depends on.
    pub fn compute(
        &self,
        subject: &Subject<'_>,
        sketch: &Sketch,
        term: Term,
        at: (usize, &[Word]),
    ) -> Word {
        let terms = &self.plan.terms;
        match terms.is_var(term) {
            true => {
                self.read(subject, sketch, term, at).unwrap_or_default()
                    & low_mask(terms.width(term))
            }
            false => terms.compute(term, |known| at.1[known.index()]),
        }
    }

    /// A row for each lane, or one for all.
    pub fn rows(&self, subject: &Subject<'_>, sketch: &Sketch) -> Vec<Row> {
        let lanes = match self.read_sources().any(|it| it.1 == Source::Input(Input::Lane)) {
            true => sketch.shape().lanes().unwrap_or(1) as usize,
            false if subject.rule.moves_lanes => 1,
            false => sketch.slots.iter().map(|slot| slot.lanes.len()).max().unwrap_or(1),
        };
        let row = |lane| {
            let mut row = vec![Word::ZERO; self.plan.terms.len()];
            for term in &self.order {
                row[term.index()] = self.compute(subject, sketch, *term, (lane, &row));
            }
            row
        };
        (0..lanes).map(row).collect()
    }

    pub fn passes(&self, rows: &[Row]) -> bool {
        rows.iter().all(|row| row[self.guard.index()] != 0)
    }

    /// The rows, if the guard holds in each, and every step can be built from them.
    pub fn firing_rows(&self, subject: &Subject<'_>, sketch: &Sketch) -> Option<Vec<Row>> {
        let rows = Some(self.rows(subject, sketch)).filter(|rows| self.passes(rows))?;
        let is_uniform =
            |term: &Term| rows.iter().all(|row| row[term.index()] == rows[0][term.index()]);
        let can_build = |step: &plumb_semantics::Step| match &step.kind {
            StepKind::Op { modes, .. } => modes.iter().all(is_uniform),
            StepKind::Element(place) => {
                let Operand::Matched(node) = step.operands[0] else { return false };
                let lanes = sketch.slots[node].ty.shape().lanes().unwrap_or(0);
                is_uniform(place) && rows[0][place.index()] < Word::from(lanes)
            }
            StepKind::Move { op, position, .. } => {
                let def = subject.registry.op(*op);
                let written = match (position, &def.meaning) {
                    (Some(term), Meaning::Move(kind)) => {
                        let is_mask = matches!(kind, Move::Shuffle { .. });
                        let lanes =
                            step.types[step.types.len() - 1].shape().lanes().filter(|_| is_mask);
                        let flat = rows.iter().cycle().map(|row| row[term.index()].as_i32().into());
                        let flat = Vec::from_iter(flat.take(lanes.unwrap_or(1) as usize));
                        written_position(*kind, &flat, &step.types)
                            .filter(|_| is_mask || is_uniform(term))
                    }
                    _ => Some(Vec::new()),
                };
                !step.types.iter().all(|ty| ty.is_scalar())
                    && written.is_some_and(|it| {
                        verify_op(subject.registry, def, &it, &step.types).is_ok()
                    })
            }
            _ => true,
        };
        let are_splats = sketch.slots.iter().all(|slot| slot.lanes.len() == 1);
        let can_read = are_splats || !subject.rule.moves_lanes || subject.is_fold();
        (can_read && self.plan.steps.iter().all(can_build)).then_some(rows)
    }

    /// Whether this reading, at 32 bits, builds what `wide` does at 64.
    pub fn agrees(&self, rows: &[Row], wide: &Reading, wide_rows: &[Row]) -> bool {
        let outline = |reading: &Reading| {
            let steps = reading.plan.steps.iter();
            Vec::from_iter(steps.map(|it| (it.kind.op(), it.operands.clone(), it.types.clone())))
        };
        let are_equal = |(row, wide_row): (&Row, &Row)| {
            self.outputs.iter().zip(&wide.outputs).all(|((own, is_index), (other, _))| {
                let mask = if *is_index { low_mask(32) } else { Word::MAX };
                row[own.index()] == wide_row[other.index()] & mask
            })
        };
        (outline(self), &self.plan.results) == (outline(wide), &wide.plan.results)
            && rows.iter().zip(wide_rows).all(are_equal)
    }

    /// Makes `sketch` give `word` to the variable `var`, as far as it can. Known bits are set by their constants.
    pub fn assign(&self, subject: &Subject<'_>, sketch: &mut Sketch, var: Term, word: Word) {
        let (rule, stored) = (subject.rule, signed(word, self.plan.terms.width(var)).as_u256());
        match self.source(var) {
            Some(Source::Mode(node, at)) if owner_of(rule, node) == node => {
                let PatternKind::Op(op) = &rule.pattern[node].kind else { return };
                let (field, modes) =
                    (&subject.registry.op(op.op).fields[at], &mut sketch.slots[node].modes);
                *modes = field.set(*modes, word.as_u32());
            }
            Some(Source::Reduced(lane)) => {
                sketch.slots[1].lanes.resize(2, Word::ZERO);
                sketch.slots[1].lanes[lane] = stored;
            }
            Some(Source::Parameter(Parameter::Option(name))) => {
                sketch.setup = subject.setups.with_value(&sketch.setup, &name, word).into();
            }
            Some(Source::Parameter(Parameter::OfType(var, index))) => {
                sketch.set_parameter(rule, (var, index), word)
            }
            Some(Source::Input(Input::Bits(node))) => match rule.pattern[node].kind {
                PatternKind::Constant(_) => sketch.slots[node].lanes = vec![stored],
                _ => sketch.slots[written_node(rule, node)].either = Some([stored; 2]),
            },
            Some(Source::Input(Input::Uses(node))) => {
                let uses = word.min(Word::from(MAX_USES)).as_u32();
                sketch.slots[node].extra_uses =
                    uses.saturating_sub(Reading::own_uses(subject, node));
            }
            _ => {}
        }
    }
}

/// The most uses that a value is given.
pub(crate) const MAX_USES: u32 = 16;

fn conjuncts(plan: &Plan, term: Term) -> Vec<Term> {
    let is_and = |term| plan.terms.prim(term) == Some(Prim::And);
    let mut found = plan.terms.walk(&[term], |it| !is_and(it));
    found.retain(|it| !is_and(*it));
    found
}
