//! Finding an op of a symbol table by its name.

use crate::Mlir;
use plumb_ir::{Op, Region, Symbol, Text};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

/// The ops in one symbol table, each by its op name and its text. Their symbols are read when one is asked for.
#[derive(Debug)]
pub(crate) struct Symbols {
    ops: Vec<(Symbol, Text)>,
    by_name: OnceLock<FxHashMap<Box<str>, (Symbol, Text)>>,
}

impl Symbols {
    pub fn of(region: &Region) -> Arc<Symbols> {
        let ops = region.blocks.iter().flat_map(|block| &block.ops).filter_map(|op| match op {
            Op::Foreign(op) => Some((op.name, op.origin)),
            Op::Known(_) => None,
        });
        Arc::new(Symbols { ops: ops.collect(), by_name: OnceLock::new() })
    }

    pub fn find(&self, mlir: Mlir, name: &str) -> Option<(Symbol, Text)> {
        let named = |&op: &(Symbol, Text)| Some((mlir.symbol_in(op.1)?.into(), op));
        self.by_name.get_or_init(|| self.ops.iter().filter_map(named).collect()).get(name).copied()
    }
}
