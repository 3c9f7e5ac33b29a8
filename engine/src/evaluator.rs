//! One result of an op, computed lane by lane.

use crate::variant::stored;
use plumb_ir::{Routine, Scalar, Stage, Term, Terms, Word, low_mask};
use std::cell::RefCell;

/// One result of an op, as terms of its params, at one width of `index`.
pub(crate) struct Evaluator {
    terms: Terms,
    /// Each with its width.
    params: Vec<(Term, u32)>,
    /// Whether it is undefined, whether it is poison, and its value.
    outputs: [Term; 3],
    /// `None` if it calls a library's function.
    exact: Option<(RefCell<Routine>, Stage)>,
    index_bits: u32,
    pub asks_index: bool,
}

/// An evaluator, and where the width of `index` is open, one at 32 bits that must agree with it.
pub(crate) struct Evaluators(pub Evaluator, pub Option<Evaluator>);

impl Evaluator {
    pub fn new(
        terms: Terms,
        params: Vec<Term>,
        outputs: [Term; 3],
        (index_bits, asks_index): (u32, bool),
    ) -> Evaluator {
        let order = terms.reachable(&outputs);
        let exact = terms.are_exact(&order).then(|| {
            let mut routine = Routine::new(&terms);
            let stage = routine.add_stage(&terms, &order);
            (routine.into(), stage)
        });
        let params = params.into_iter().map(|param| (param, terms.width(param))).collect();
        Evaluator { terms, params, outputs, exact, index_bits, asks_index }
    }

    /// Whether the op is undefined, whether it is poison, and its value.
    #[inline]
    fn run(&self, arg: &impl Fn(usize) -> Word) -> Option<[Word; 3]> {
        let Some((routine, stage)) = &self.exact else { return self.special_value(arg) };
        let routine = &mut *routine.borrow_mut();
        for (index, (param, width)) in self.params.iter().enumerate() {
            routine.set(*param, *width, arg(index));
        }
        routine.run(stage);
        Some(self.outputs.map(|output| routine.get(output)))
    }

    /// Special values are exact, and do not reach the library's function.
    #[cold]
    fn special_value(&self, arg: &dyn Fn(usize) -> Word) -> Option<[Word; 3]> {
        let mut terms = self.terms.clone();
        let known = |(index, &(param, width))| (param, terms.constant(width, arg(index)));
        let pairs = Vec::from_iter(self.params.iter().enumerate().map(known));
        let [ub, poison, value] = self.outputs.map(|output| {
            let folded = terms.substitute(output, &pairs);
            terms.as_const(folded)
        });
        Some([ub?, poison?, value?])
    }
}

impl Evaluators {
    /// Undefined behaviour is not folded. Poison becomes the value that the op gives with no flags, which refines it.
    #[inline]
    pub fn lane(&self, arg: impl Fn(usize) -> Word, elem: Scalar) -> Option<Word> {
        let [_, poison, value] = self.0.run(&arg).filter(|[ub, ..]| *ub == 0)?;
        let mask = if elem == Scalar::Index { low_mask(32) } else { Word::MAX };
        match self.1.as_ref().map(|narrow| narrow.run(&arg)) {
            Some(None) => None,
            Some(Some([narrow_ub, narrow_poison, narrow]))
                if narrow_ub | narrow_poison == 0 && value & mask != narrow =>
            {
                (poison != 0).then(|| stored(narrow, elem, 32))
            }
            _ => Some(stored(value, elem, self.0.index_bits)),
        }
    }
}
