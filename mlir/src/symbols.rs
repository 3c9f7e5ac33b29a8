//! Finding an op of a symbol table by its name.

use crate::header::made_symbol;
use crate::{Enclosing, Mlir, Module, ParseOptions, Parser};
use plumb_ir::{Op, Region, Symbol, Text};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The ops in one symbol table, each by its op name and its text. Their symbols are read when one is asked for.
#[derive(Debug)]
pub(crate) struct Symbols {
    ops: Vec<(Symbol, Text)>,
    /// Those that are not in the source, each with its symbol.
    made: Vec<(Box<str>, (Symbol, Text))>,
    by_name: OnceLock<FxHashMap<Box<str>, (Symbol, Text)>>,
    inner: Mutex<FxHashMap<Text, Option<InnerTable>>>,
}

/// An op that is a symbol table, and its ops.
type InnerTable = (Enclosing, Arc<Symbols>);

impl Symbols {
    pub fn of(region: &Region) -> Arc<Symbols> {
        let (mut ops, mut made) = (Vec::new(), Vec::new());
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            match op {
                Op::Foreign(op) if op.origin.is_empty() => {
                    made.extend(made_symbol(op).map(|name| (name.into(), (op.name, op.origin))))
                }
                Op::Foreign(op) => ops.push((op.name, op.origin)),
                Op::Known(_) => {}
            }
        }
        Arc::new(Symbols { ops, made, by_name: OnceLock::new(), inner: Mutex::default() })
    }

    pub fn find(&self, mlir: Mlir, name: &str) -> Option<(Symbol, Text)> {
        let named = |&op: &(Symbol, Text)| Some((mlir.symbol_in(op.1)?.into(), op));
        self.by_name
            .get_or_init(|| self.ops.iter().filter_map(named).chain(self.made.clone()).collect())
            .get(name)
            .copied()
    }

    /// The symbol table that is called `name` in this one. It may be another thread's, so it is read anew, once.
    pub fn inner(&self, mlir: Mlir, module: &Module, name: &str) -> Option<InnerTable> {
        let (_, origin) = self.find(mlir, name)?;
        let read = || {
            let unit = Parser::new(mlir, ParseOptions::default())
                .parse_unit(origin, &module.aliases)
                .ok()?;
            let Op::Foreign(op) = unit.body.region.blocks.first()?.ops.first()? else {
                return None;
            };
            let around =
                Enclosing { name: op.name, target_attributes: op.target_attributes.clone() };
            Some((around, Symbols::of(op.regions().next()?)))
        };
        let mut inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        inner.entry(origin).or_insert_with(read).clone()
    }
}
