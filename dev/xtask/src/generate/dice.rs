//! Seeded choices, through a shared reference.

use plumb_ir::{Scalar, Word};
use std::cell::RefCell;

pub struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    /// The dice of one part of a run. They do not depend on what any other part rolled.
    pub fn new(seed: u64, part: usize) -> Dice {
        let base = fastrand::Rng::with_seed(seed).u64(..);
        Dice(RefCell::new(fastrand::Rng::with_seed(base ^ part as u64).fork()))
    }

    pub fn below(&self, limit: usize) -> usize {
        self.0.borrow_mut().u32(..limit as u32) as usize
    }

    pub fn chance(&self, percent: usize) -> bool {
        self.below(100) < percent
    }

    pub fn bits(&self) -> Word {
        self.0.borrow_mut().u128(..).into()
    }

    /// One lane of type `elem`.
    pub fn word(&self, elem: Scalar, index_bits: u32) -> Word {
        let elem = if elem.float().is_some() { elem } else { Scalar::int(elem.bits(index_bits)) };
        plumb_generator::values::for_folds(elem, &mut self.0.borrow_mut())
    }

    pub fn pick<T: Clone>(&self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn choose<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items = Vec::from_iter(items);
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }
}
