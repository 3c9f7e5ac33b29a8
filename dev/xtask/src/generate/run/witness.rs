//! Modes and constants for a pattern, steered towards those that the rule's guard accepts.

use crate::generate::dice::Dice;
use plumb_ir::{Routine, Stage, Term, TermKind, Word};
use plumb_semantics::{Input, Instance};

/// How many draws are tried before one that the guard refuses is kept.
const TRIES: usize = 60;

/// The plan only steers the search. No verdict on a program rests on it.
pub struct Witness<'a> {
    dice: &'a Dice,
    instance: &'a Instance,
    routine: Routine,
    guard: Stage,
    /// The constants that the guard compares with.
    hints: Vec<Word>,
    tries: usize,
}

impl<'a> Witness<'a> {
    pub fn new(dice: &'a Dice, instance: &'a Instance) -> Witness<'a> {
        let (terms, mut routine) = (&instance.plan.terms, Routine::new(&instance.plan.terms));
        let order = terms.reachable(&[instance.plan.guard]);
        let guard = routine.add_stage(terms, &order);
        let hints = order.iter().filter_map(|term| terms.as_const(*term)).collect();
        // A rule must also leave alone what it was not proved for.
        let tries = if dice.chance(20) { 1 } else { TRIES };
        let mut witness = Witness { dice, instance, routine, guard, hints, tries };
        witness.draw(true);
        witness
    }

    /// Draws the constants afresh, and the modes too if `with_modes`.
    pub fn draw(&mut self, with_modes: bool) {
        let (plan, dice) = (&self.instance.plan, self.dice);
        let is_open = |term: &&Term| matches!(plan.terms.kind(**term), TermKind::Var(_));
        for _ in 0..self.tries {
            for mode in plan.modes.iter().flatten().filter(is_open).filter(|_| with_modes) {
                let width = plan.terms.width(*mode);
                let word = if width == 1 { dice.chance(35).into() } else { dice.bits() };
                self.routine.set(*mode, width, word);
            }
            for &(input, var) in &plan.inputs {
                let word = match input {
                    Input::Fact(..) => Word::MAX,
                    Input::Bits(_) if !self.hints.is_empty() && dice.chance(60) => {
                        dice.pick(&self.hints)
                    }
                    Input::Bits(node) => dice.word(plan.types[node].elem(), 64),
                    _ => dice.bits() % 4,
                };
                self.routine.set(var, plan.terms.width(var), word);
            }
            self.routine.run(&self.guard);
            if self.routine.get(plan.guard) != 0 {
                break;
            }
        }
    }

    /// The value of each field of the op at `node`.
    pub fn fields(&self, node: usize) -> Vec<Word> {
        self.instance.plan.modes[node].iter().map(|term| self.routine.get(*term)).collect()
    }

    /// The value of each constant that the rule reads, by its node.
    pub fn constants(&self) -> Vec<(usize, Word)> {
        let plan = &self.instance.plan;
        let constant = |&(input, var): &(Input, Term)| {
            let Input::Bits(node) = input else { return None };
            let width = plan.terms.width(var);
            Some((node, plumb_ir::signed(self.routine.get(var), width).as_u256()))
        };
        plan.inputs.iter().filter_map(constant).collect()
    }
}
