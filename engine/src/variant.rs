//! The terms of an instance, evaluated on the constants and known bits of a match.

use crate::graph::Graph;
use egg::Id;
use plumb_ir::{Fact, PatternKind, Routine, Rule, Scalar, Stage, Term, Word, low_mask, signed};
use plumb_semantics::{Immediate, Input, Plan, Step, StepKind};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

/// A value for each lane, or one for all.
pub(crate) type Column = SmallVec<[Word; 1]>;

/// A variable of a plan, and the pattern node that gives it a value.
pub(crate) struct Read<T> {
    pub node: usize,
    pub what: T,
    var: Term,
    width: u32,
}

/// A plan at one width of `index`, ready to evaluate.
pub(crate) struct Variant {
    pub plan: Plan,
    pub index_bits: u32,
    routine: RefCell<Routine>,
    guard: Stage,
    /// What `outputs` need beyond the guard's terms.
    rest: Stage,
    pub facts: Vec<Read<Fact>>,
    /// Each with the `attr` that it is, if it is one.
    constants: Vec<Read<Option<usize>>>,
    /// Those that count something, each with what must be computed before it is read.
    counts: Vec<(Input, Term, Stage)>,
    /// In a rule that moves lanes, the constants, each of which must have one value in all lanes.
    splats: Vec<(usize, Option<usize>)>,
    /// The modes and `attr`s or position of each step that is not fixed, or a transfer function's masks; and for each,
    /// whether it is an `index`.
    pub outputs: Vec<(Term, bool)>,
}

impl Variant {
    pub fn new(
        plan: Plan,
        index_bits: u32,
        (rule, attrs): (&Rule, &[Option<usize>]),
        fixes_steps: bool,
    ) -> Result<Variant, Rc<str>> {
        let mut outputs: Vec<_> = plan.facts.iter().map(|(_, mask)| (*mask, false)).collect();
        for step in plan.steps.iter().filter(|step| !(fixes_steps && is_fixed(&plan, step))) {
            if let StepKind::Move { modes, position, .. } = &step.kind {
                outputs.extend(modes.iter().chain(position).map(|term| (*term, false)));
            } else if let StepKind::Element(place) = step.kind {
                outputs.push((place, false));
            } else if let StepKind::Op { modes, attrs, .. } = &step.kind {
                outputs.extend(modes.iter().map(|mode| (*mode, false)));
                let is_index = step.types.iter().any(|ty| ty.elem() == Scalar::Index);
                let computed = attrs.iter().filter_map(|attr| {
                    if let Immediate::Computed(term) = attr { Some(*term) } else { None }
                });
                outputs.extend(
                    computed.map(|term| (term, is_index && plan.terms.width(term) == index_bits)),
                );
            }
        }
        let terms = &plan.terms;
        let places = plan.inputs.iter().filter_map(|(it, _)| {
            if let Input::Entry(_, place) = it { Some(*place) } else { None }
        });
        let for_guard = terms.reachable(&Vec::from_iter(places.chain([plan.guard])));
        let mut for_outputs =
            terms.reachable(&outputs.iter().map(|(term, _)| *term).collect::<Vec<_>>());
        for_outputs.retain(|term| for_guard.binary_search(term).is_err());
        if !terms.are_exact(&for_guard) || !terms.are_exact(&for_outputs) {
            return Err(
                "it computes a function whose value differs from one library to another".into()
            );
        }
        let (mut routine, (mut facts, mut constants, mut counts)) =
            (Routine::new(terms), <(Vec<_>, Vec<_>, Vec<_>)>::default());
        for &(input, var) in &plan.inputs {
            let width = terms.width(var);
            match input {
                _ if !for_guard.contains(&var) && !for_outputs.contains(&var) => {}
                Input::Fact(node, what) => facts.push(Read { node, what, var, width }),
                Input::Bits(node) => constants.push(Read { node, what: attrs[node], var, width }),
                Input::Entry(_, place) => {
                    counts.push((input, var, routine.add_stage(terms, &terms.reachable(&[place]))))
                }
                _ => counts.push((input, var, routine.add_stage(terms, &[]))),
            }
        }
        let is_constant = |node: &usize| {
            rule.moves_lanes && matches!(rule.pattern[*node].kind, PatternKind::Constant(_))
        };
        let splats = (0..attrs.len()).filter(is_constant).map(|node| (node, attrs[node])).collect();
        let [guard, rest] = [for_guard, for_outputs].map(|order| routine.add_stage(terms, &order));
        let routine = routine.into();
        Ok(Variant {
            plan,
            index_bits,
            routine,
            guard,
            rest,
            facts,
            constants,
            counts,
            splats,
            outputs,
        })
    }

    /// Whether it fires on every match, with nothing to compute.
    pub fn is_trivial(&self) -> bool {
        self.outputs.is_empty()
            && self.splats.is_empty()
            && self.plan.terms.as_bool(self.plan.guard) == Some(true)
    }

    /// Shows `visit` the values of the terms in each lane, or in one that stands for all, until the guard fails.
    /// `masks` has one for each of [`Variant::facts`].
    pub fn for_each_lane(
        &self,
        graph: &Graph<'_>,
        bound: &[Id],
        masks: &[Word],
        mut visit: impl FnMut(&Routine),
    ) -> Option<()> {
        let routine = &mut *self.routine.borrow_mut();
        self.facts
            .iter()
            .zip(masks)
            .for_each(|(read, mask)| routine.set(read.var, read.width, *mask));
        let (types, mut varying) = (&self.plan.types, Vec::new());
        for read in &self.constants {
            match graph.matched_constant(bound[read.node], read.what)?.words()? {
                [word] => routine.set(read.var, read.width, *word),
                words @ [_, ..] if types[read.node].shape() == types[0].shape() => {
                    varying.push((read, words));
                }
                _ => return None,
            }
        }
        for &(node, attr) in &self.splats {
            graph.matched_constant(bound[node], attr)?.as_splat()?;
        }
        let (mut lanes, mut positions) =
            (varying.first().map_or(1, |(_, words)| words.len()), Vec::new());
        for (input, ..) in &self.counts {
            positions.push(match input {
                Input::Position(node) | Input::Entry(node, _) => {
                    graph.flat_position(bound[*node])?
                }
                _ => Vec::new(),
            });
            if *input == Input::Lane {
                lanes = types[0].shape().lanes()? as usize;
            }
        }
        for lane in 0..lanes {
            varying.iter().for_each(|(read, words)| routine.set(read.var, read.width, words[lane]));
            for ((input, var, before), position) in self.counts.iter().zip(&positions) {
                routine.run(before);
                let count = match *input {
                    Input::Uses(node) => graph.class(bound[node]).uses.max(1).into(),
                    Input::Lanes(node) => types[node].shape().lanes()? as i64,
                    Input::Position(_) => position[0],
                    Input::Entry(node, place) if graph.is_broadcast(bound[node]) => {
                        let (from, place) =
                            (graph.ty(graph.operand(bound[node], 0)), routine.get(place).as_u64());
                        let source = plumb_semantics::broadcast_source(from, types[node])?;
                        if place < types[node].shape().lanes()? {
                            source(place as usize) as i64
                        } else {
                            -1
                        }
                    }
                    Input::Entry(_, place) => {
                        position.get(routine.get(place).as_usize()).copied().unwrap_or(-1)
                    }
                    _ => lane as i64,
                };
                routine.set(*var, self.plan.terms.width(*var), count.cast_unsigned().into());
            }
            routine.run(&self.guard);
            (routine.get(self.plan.guard) != 0).then_some(())?;
            routine.run(&self.rest);
            visit(routine);
        }
        Some(())
    }
}

/// An `index` is stored in 64 bits, whatever its width.
pub(crate) fn stored(word: Word, elem: Scalar, index_bits: u32) -> Word {
    if elem == Scalar::Index { signed(word, index_bits).as_u256() & low_mask(64) } else { word }
}

/// Whether a step's modes and `attr`s are the same for every match.
pub(crate) fn is_fixed(plan: &Plan, step: &Step) -> bool {
    let StepKind::Op { modes, attrs, .. } = &step.kind else { return false };
    let is_const = |term: &Term| plan.terms.as_const(*term).is_some();
    modes.iter().all(is_const)
        && attrs.iter().all(|attr| matches!(attr, Immediate::Computed(term) if is_const(term)))
}
