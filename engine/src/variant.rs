//! The terms of an instance, evaluated on the constants and known bits of a match.

use crate::counts::Counts;
use crate::graph::Graph;
use crate::native::NativeCode;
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

pub(crate) struct Planned {
    pub plan: Plan,
    /// What computes its variables, if the rule is compiled.
    pub code: Option<NativeCode>,
    /// Whether it depends on the width of `index`.
    pub uses_index: bool,
    /// Whether each op of the pattern that commutes is proved to at these types.
    pub may_swap: bool,
}

/// A plan at one width of `index`, ready to evaluate.
pub(crate) struct Variant {
    pub plan: Plan,
    pub index_bits: u32,
    /// It holds the value of each term, and computes those that compiled code does not.
    routine: RefCell<Routine>,
    native: Option<NativeCode>,
    guard: Stage,
    /// What `outputs` need beyond the guard's terms.
    rest: Stage,
    pub facts: Vec<Read<Fact>>,
    /// Each with the `attr` that it is, if it is one.
    constants: Vec<Read<Option<usize>>>,
    /// Those that count something, each with what must be computed before it is read.
    counts: Vec<(Input, Term, Stage)>,
    /// The nodes whose positions those need.
    moves: Vec<usize>,
    /// In a rule that moves lanes, the constants, each of which must have one value in all lanes.
    splats: Vec<(usize, Option<usize>)>,
    /// The modes and `attr`s or position of each step that is not fixed, or a transfer function's masks; and for each,
    /// whether it is an `index`.
    pub outputs: Vec<(Term, bool)>,
}

impl Variant {
    pub fn new(
        (plan, native): (Plan, Option<NativeCode>),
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
        let read = native.iter().flat_map(|code| &code.inputs).copied();
        let for_guard = terms.reachable(&Vec::from_iter(places.chain(read).chain([plan.guard])));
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
        let moves = counts.iter().filter_map(|(input, ..)| match input {
            Input::Position(node) | Input::Entry(node, _) => Some(*node),
            _ => None,
        });
        let moves = moves.collect();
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
            native,
            guard,
            rest,
            facts,
            constants,
            counts,
            moves,
            splats,
            outputs,
        })
    }

    /// Whether a constant that it builds may be computed from those that it matches.
    pub fn computes_constants(&self) -> bool {
        let is_computed = |attr: &Immediate| matches!(attr, Immediate::Computed(it) if self.plan.terms.as_const(*it).is_none());
        self.plan.steps.iter().any(|step| matches!(&step.kind, StepKind::Op { attrs, .. } if attrs.iter().any(is_computed)))
    }

    /// Whether it fires on every match, with nothing to compute.
    pub fn is_trivial(&self) -> bool {
        self.outputs.is_empty()
            && self.splats.is_empty()
            && self.native.as_ref().is_none_or(|code| code.compute.is_none())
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
                words if let Some(word) = words.as_splat() => {
                    routine.set(read.var, read.width, word)
                }
                words if !words.is_empty() && types[read.node].shape() == types[0].shape() => {
                    varying.push((read, words));
                }
                _ => return None,
            }
        }
        for &(node, attr) in &self.splats {
            graph.matched_constant(bound[node], attr)?.as_splat()?;
        }
        let mut counts = Counts::new(graph, bound, types, &self.moves)?;
        let lanes = match self.counts.iter().any(|(input, ..)| *input == Input::Lane) {
            true => types[0].shape().lanes()? as usize,
            false => varying.first().map_or(1, |(_, words)| words.len()),
        };
        for lane in 0..lanes {
            counts.lane = lane;
            varying
                .iter()
                .for_each(|(read, words)| routine.set(read.var, read.width, words.at(lane)));
            for (input, var, before) in &self.counts {
                routine.run(before);
                let count = match *input {
                    Input::Entry(node, place) => counts.entry(node, routine.get(place).as_u64())?,
                    input => counts.get(input)?,
                };
                routine.set(*var, self.plan.terms.width(*var), count.cast_unsigned().into());
            }
            if let Some(code) = &self.native {
                code.run(&self.plan.terms, routine, &counts)?;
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
