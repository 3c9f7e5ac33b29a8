//! A handle on an SSA value, and how one outlives a rewrite.

use crate::Type;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering};

/// An SSA value. One from a [`FunctionBuilder`](crate::FunctionBuilder) is the same value in the finished
/// [`Module`](crate::Module), and in its clones. After a pass, [`Module::replacement`](crate::Module::replacement)
/// says what it has become.
#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub(crate) maker: Maker,
    pub(crate) value: plumb_ir::Value,
    pub(crate) ty: Option<plumb_ir::Type>,
}

impl Value {
    /// Its type as MLIR spells it. That is unknown only if every op that touches the value is in a custom form
    /// that Plumb does not know.
    pub fn ty(self) -> Option<&'static str> {
        self.ty.map(plumb_ir::Type::text)
    }

    /// The same, as a [`Type`].
    pub fn get_type(self) -> Option<Type> {
        self.ty.map(Type)
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        (self.maker, self.value) == (other.maker, other.value)
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.maker, self.value).hash(state);
    }
}

/// One parse, builder or run of a pass. Two clones of a module number their new values alike, and differ in this.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Maker(u64);

/// The makers of a module's values, each after the number of its first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Makers(Vec<(usize, Maker)>);

impl Makers {
    /// Gives the values from the number `first` on a new maker.
    pub fn start(&mut self, first: usize) -> Maker {
        static MADE: AtomicU64 = AtomicU64::new(0);
        let maker = Maker(MADE.fetch_add(1, Ordering::Relaxed));
        self.0.pop_if(|(last, _)| *last == first);
        self.0.push((first, maker));
        maker
    }

    pub fn of(&self, value: plumb_ir::Value) -> Maker {
        self.0[self.0.partition_point(|(first, _)| *first <= value.0 as usize) - 1].1
    }
}

/// For some values, one that stands for it once it is no longer defined.
#[derive(Clone, Debug, Default)]
pub(crate) struct Replacements(FxHashMap<plumb_ir::Value, plumb_ir::Value>);

impl Replacements {
    pub fn note(&mut self, report: &plumb_engine::Report) {
        self.0.extend(report.early_uses.iter().map(|early| (early.stand_in, early.value)));
        self.0.extend(report.replaced.iter().copied());
    }

    /// What each value has become, given which values the program still has.
    pub fn resolve(&self, is_live: &[bool]) -> Vec<Option<plumb_ir::Value>> {
        let values = (0..is_live.len() as u32).map(plumb_ir::Value);
        let mut ends =
            Vec::from_iter(values.clone().zip(is_live).map(|(it, live)| live.then_some(it)));
        let (mut is_seen, mut path) = (is_live.to_vec(), Vec::new());
        for first in values {
            let mut next = Some(first);
            while let Some(value) = next.filter(|value| !is_seen[value.0 as usize]) {
                is_seen[value.0 as usize] = true;
                path.push(value);
                next = self.0.get(&value).copied();
            }
            let end = next.and_then(|value| ends[value.0 as usize]);
            path.drain(..).for_each(|value| ends[value.0 as usize] = end);
        }
        ends
    }
}
