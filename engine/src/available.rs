//! Equal ops across windows.

use crate::usage::WINDOW;
use plumb_ir::{Attributes, KnownOp, Modes, OpKey, ShortList, Type, Value};
use rustc_hash::FxHashMap;
use std::sync::Arc;

type Results = ShortList<Value>;
type Key = (OpKey, Modes, Option<Type>, Option<Arc<Attributes>>, ShortList<Value>);

/// Ops by the neighbourhood of their newest operand. The few tables that a window uses stay in cache.
type Shards = FxHashMap<u32, FxHashMap<Key, Results>>;

/// The ops that are known to have run: those of the region's entry block, and earlier ones of this block.
#[derive(Default)]
pub(crate) struct Available {
    entry: Shards,
    current: Shards,
    in_entry: bool,
}

impl Available {
    pub fn enter_block(&mut self, is_entry: bool) {
        self.in_entry = is_entry;
        self.current = Shards::default();
    }

    pub fn is_empty(&self) -> bool {
        self.entry.is_empty() && self.current.is_empty()
    }

    /// The results of an op that equals `op`, whose first result has the type `ty`.
    pub fn find_or_add(
        &mut self,
        op: &KnownOp,
        ty: Option<Type>,
        commutes: bool,
        adds: bool,
    ) -> Option<Results> {
        let mut key = (op.op, op.modes, ty, op.attributes.clone(), op.operands.clone());
        if commutes {
            key.4[..2].sort_unstable();
        }
        let shard = op.operands.iter().max().map_or(0, |newest| newest.0 / WINDOW as u32);
        let find = |shards: &Shards| shards.get(&shard)?.get(&key).cloned();
        let earlier = find(&self.entry).or_else(|| find(&self.current));
        if adds && earlier.is_none() {
            let shards = if self.in_entry { &mut self.entry } else { &mut self.current };
            shards.entry(shard).or_default().insert(key, op.results.clone());
        }
        earlier
    }
}
