//! Finds the values whose names a region would capture.

use plumb_ir::{Body, Op, Region, Text, Value};
use rustc_hash::FxHashMap;

/// Goes by names, since a conversion hands a name from one value to another, and a group shares one.
struct Search<'a> {
    body: &'a Body,
    /// Each reused name, and whether a use of it has been met.
    is_used: FxHashMap<Text, bool>,
    found: Vec<Value>,
}

/// The values that are used above their definitions, and have one of the [`reused`](crate::Module::reused) names.
pub(super) fn capturable(body: &Body, reused: &[Text]) -> Vec<Value> {
    let is_used = reused.iter().map(|name| (*name, false)).collect();
    let mut search = Search { body, is_used, found: Vec::new() };
    // No rewrite gives a pinned value a use.
    body.pinned.iter().for_each(|value| _ = search.is_used.remove(&search.name(*value)));
    search.region(&body.region);
    search.found
}

impl Search<'_> {
    fn name(&self, value: Value) -> Text {
        self.body.values[value.0 as usize].name
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            if self.is_used.get(&self.name(value)) == Some(&true) {
                self.found.push(value);
            }
        }
    }

    fn region(&mut self, region: &Region) {
        for block in &region.blocks {
            self.define(&block.args);
            for op in &block.ops {
                op.for_each_operand(|value| {
                    self.is_used.entry(self.name(value)).and_modify(|is_used| *is_used = true);
                });
                match op {
                    Op::Known(op) => self.define(&op.results),
                    Op::Foreign(op) => {
                        op.regions().for_each(|inner| self.region(inner));
                        self.define(&op.results);
                    }
                }
            }
        }
    }
}
