//! Equal ops across windows.

use crate::values::Finished;
use hashbrown::HashTable;
use plumb_ir::{KnownOp, Op, ShortList, Value, ValueInfo};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// An op's hash, and its index in its block. Entries this small keep the table of a long block in cache.
type Table = HashTable<(u32, u32)>;

/// The ops that are known to have run: those of the region's entry block, and earlier ones of this block.
#[derive(Default)]
pub(crate) struct Available {
    entry: Table,
    current: Table,
}

impl Available {
    pub fn enter_block(&mut self) {
        self.current = Table::new();
    }

    pub fn is_empty(&self) -> bool {
        self.entry.is_empty() && self.current.is_empty()
    }
}

/// The table takes bits from both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Finished {
    /// The results of an op that equals `op`. If there is none, `op` must be the next that is added to the block.
    pub fn find_or_add(
        &mut self,
        op: &KnownOp,
        values: &[ValueInfo],
        commutes: bool,
    ) -> Option<ShortList<Value>> {
        let ty = |op: &KnownOp| values[op.results[0].0 as usize].ty;
        let operands = |op: &KnownOp| {
            let mut operands = op.operands.clone();
            if commutes && let [one, other, ..] = &mut operands[..] {
                (*one, *other) = ((*one).min(*other), (*one).max(*other));
            }
            operands
        };
        let key = (op.op, op.modes, ty(op), &op.attributes, operands(op));
        let hash = FxBuildHasher.hash_one(&key) as u32;
        let find = |table: &Table, block: usize| {
            let mut same_hash = table.iter_hash(spread(hash)).filter(|(known, _)| *known == hash);
            same_hash.find_map(|(_, index)| match &self.blocks[block].ops[*index as usize] {
                Op::Known(it) if (it.op, it.modes, ty(it), &it.attributes, operands(it)) == key => {
                    Some(it.results.clone())
                }
                _ => None,
            })
        };
        let (last, Available { entry, current }) = (self.blocks.len() - 1, &self.available);
        let earlier = find(entry, 0).or_else(|| find(current, last));
        if self.has_more_windows && earlier.is_none() {
            let index = self.ops().len() as u32;
            let table =
                if last == 0 { &mut self.available.entry } else { &mut self.available.current };
            table.insert_unique(spread(hash), (hash, index), |(hash, _)| spread(*hash));
        }
        earlier
    }
}
