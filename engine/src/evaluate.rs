//! The terms of an instance, evaluated on the constants and known bits of a match.

use crate::instance::{Instance, is_fixed};
use crate::node::AttrsId;
use crate::{Id, Rewriter};
use plumb_ir::{
    Constant, Fact, Immediate, Input, Plan, Routine, Scalar, Stage, StepKind, Term, Word, low_mask,
    signed,
};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

/// A value for each lane, or one for all.
pub(crate) type Column = SmallVec<[Word; 1]>;

/// A variable of a plan, and the pattern node that gives it a value.
struct Read<T> {
    node: usize,
    what: T,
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
    facts: Vec<Read<Fact>>,
    /// Each with the `attr` that it is, if it is one.
    constants: Vec<Read<Option<usize>>>,
    /// The modes and `attr`s of each step that is not fixed, or a transfer function's masks; and for each,
    /// whether it is an `index`.
    outputs: Vec<(Term, bool)>,
}

impl Variant {
    pub fn new(
        plan: Plan,
        index_bits: u32,
        attrs: &[Option<usize>],
        fixes_steps: bool,
    ) -> Result<Variant, Rc<str>> {
        let mut outputs: Vec<_> = plan.facts.iter().map(|(_, mask)| (*mask, false)).collect();
        for step in plan.steps.iter().filter(|step| !(fixes_steps && is_fixed(&plan, step))) {
            if let StepKind::Op { modes, attrs, .. } = &step.kind {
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
        let for_guard = terms.reachable(&[plan.guard]);
        let mut for_outputs =
            terms.reachable(&outputs.iter().map(|(term, _)| *term).collect::<Vec<_>>());
        for_outputs.retain(|term| for_guard.binary_search(term).is_err());
        if !terms.are_exact(&for_guard) || !terms.are_exact(&for_outputs) {
            return Err(
                "it computes a function whose value differs from one library to another".into()
            );
        }
        let (mut facts, mut constants) = (Vec::new(), Vec::new());
        for &(input, var) in &plan.inputs {
            let width = terms.width(var);
            match input {
                _ if !for_guard.contains(&var) && !for_outputs.contains(&var) => {}
                Input::Fact(node, what) => facts.push(Read { node, what, var, width }),
                Input::Bits(node) => constants.push(Read { node, what: attrs[node], var, width }),
            }
        }
        let mut routine = Routine::new(terms);
        let [guard, rest] = [for_guard, for_outputs].map(|order| routine.add_stage(terms, &order));
        let routine = routine.into();
        Ok(Variant { plan, index_bits, routine, guard, rest, facts, constants, outputs })
    }

    /// Whether it fires on every match, with nothing to compute.
    pub fn is_trivial(&self) -> bool {
        self.outputs.is_empty() && self.plan.terms.as_bool(self.plan.guard) == Some(true)
    }
}

/// An `index` is stored in 64 bits, whatever its width.
pub(crate) fn stored(word: Word, elem: Scalar, index_bits: u32) -> Word {
    if elem == Scalar::Index { signed(word, index_bits).as_u256() & low_mask(64) } else { word }
}

impl Rewriter<'_> {
    /// The attributes that hold the constant at a pattern node: its op's for an `attr`, or else its class's.
    pub(crate) fn matched_attrs(&self, id: Id, attr: Option<usize>) -> Option<AttrsId> {
        match attr {
            Some(_) => self.graph.node(id).attrs,
            None => self.graph.class(id).constant,
        }
    }

    /// The constant at a pattern node.
    pub(crate) fn matched_constant(&self, id: Id, attr: Option<usize>) -> Option<&Constant> {
        self.graph.attrs(self.matched_attrs(id, attr)?).constants.get(attr.unwrap_or(0))
    }

    /// The value at a pattern node: for a container, this is when it is found or made.
    pub(crate) fn matched_value(&mut self, instance: &Instance, bound: &[Id], node: usize) -> Id {
        instance.containers[node].map_or(bound[node], |held| self.cast_to(bound[node], held))
    }

    /// The outputs in each lane, if the guard holds in all of them at every width that `index` may have.
    pub(crate) fn evaluate(&mut self, instance: &Instance, bound: &[Id]) -> Option<Vec<Column>> {
        let main = &instance.main;
        let mut columns = self.columns(instance, main, bound, main.index_bits)?;
        // Even a value that is no `index` may be computed from one, and have other known bits at 32.
        let asks_facts = self.graph.has_index && !main.facts.is_empty();
        let same_plan =
            (asks_facts && self.contexts[self.context].index_bits.is_none()).then_some(main);
        if let Some(narrow) = instance.narrow.as_ref().or(same_plan) {
            let outputs =
                self.columns(instance, narrow, bound, 32)?.into_iter().zip(&narrow.outputs);
            for (wide, (narrow, (_, is_index))) in columns.iter().zip(outputs) {
                let mask = if *is_index { low_mask(32) } else { Word::MAX };
                wide.iter().zip(narrow).all(|(wide, narrow)| wide & mask == narrow).then_some(())?;
            }
        }
        for column in &mut columns {
            if column[1..].iter().all(|word| *word == column[0]) {
                column.truncate(1);
            }
        }
        Some(columns)
    }

    fn columns(
        &mut self,
        instance: &Instance,
        variant: &Variant,
        bound: &[Id],
        index_bits: u32,
    ) -> Option<Vec<Column>> {
        let mut columns = Vec::new();
        self.for_each_lane(instance, variant, bound, index_bits, 0, |routine| {
            columns.resize_with(variant.outputs.len(), Column::new);
            for (column, (term, _)) in columns.iter_mut().zip(&variant.outputs) {
                column.push(routine.get(*term));
            }
        })?;
        Some(columns)
    }

    /// Shows `visit` the values of the terms in each lane, or in one that stands for all, until the guard fails.
    /// `depth` is how many transfer functions are already waiting for this one.
    pub(crate) fn for_each_lane(
        &mut self,
        instance: &Instance,
        variant: &Variant,
        bound: &[Id],
        index_bits: u32,
        depth: u32,
        mut visit: impl FnMut(&Routine),
    ) -> Option<()> {
        // Finding facts may run this very routine, so they are all found first.
        let (mut found, mut last) = (SmallVec::<[_; 8]>::new(), None);
        for read in &variant.facts {
            let facts = match last {
                Some((node, facts)) if node == read.node => facts,
                _ => {
                    let value = self.matched_value(instance, bound, read.node);
                    self.facts(value, index_bits, depth)
                }
            };
            last = Some((read.node, facts));
            found.push(facts);
        }
        let routine = &mut *variant.routine.borrow_mut();
        for (read, facts) in variant.facts.iter().zip(&found) {
            routine.set(read.var, read.width, self.known_facts.mask(*facts, read.what));
        }
        let (types, mut varying) = (&variant.plan.types, Vec::new());
        for read in &variant.constants {
            match self.matched_constant(bound[read.node], read.what)?.words()? {
                [word] => routine.set(read.var, read.width, *word),
                words @ [_, ..] if types[read.node].shape() == types[0].shape() => {
                    varying.push((read, words));
                }
                _ => return None,
            }
        }
        for lane in 0..varying.first().map_or(1, |(_, words)| words.len()) {
            varying.iter().for_each(|(read, words)| routine.set(read.var, read.width, words[lane]));
            routine.run(&variant.guard);
            (routine.get(variant.plan.guard) != 0).then_some(())?;
            routine.run(&variant.rest);
            visit(routine);
        }
        Some(())
    }
}
