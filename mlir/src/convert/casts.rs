//! Cancels each cast that undoes another, in any block or region, and removes the casts that are then unused.

use plumb_ir::{Body, KnownOp, Op, OpKey, Piece, Region, Value};
use rustc_hash::{FxHashMap, FxHashSet};

struct Casts<'b> {
    key: OpKey,
    body: &'b mut Body,
    /// The results of the casts, in the order written, and the operand of each.
    results: Vec<Value>,
    inputs: FxHashMap<Value, Value>,
    replacements: FxHashMap<Value, Value>,
    uses: Vec<u32>,
    /// The values whose names are valid only where they are.
    fragile: FxHashSet<Value>,
}

/// `body` has the values of `region`. Gives the result of each cast, with the value that holds it.
pub(super) fn cancel(
    key: OpKey,
    region: &mut Region,
    body: &mut Body,
    fragile: &[Value],
) -> Vec<(Value, Value)> {
    let (uses, fragile) = (vec![0; body.values.len()], fragile.iter().copied().collect());
    let (results, inputs, replacements) = Default::default();
    let mut casts = Casts { key, body, results, inputs, replacements, uses, fragile };
    casts.collect(region, false);
    casts.pair();
    casts.replace(region);
    casts.release();
    casts.remove(region);
    let holder = |result| *casts.replacements.get(result).unwrap_or(&casts.inputs[result]);
    casts.results.iter().map(|result| (*result, holder(result))).collect()
}

fn inner_regions(op: &mut Op) -> impl Iterator<Item = &mut Region> {
    let pieces = if let Op::Foreign(op) = op { &mut op.pieces[..] } else { &mut [] };
    pieces
        .iter_mut()
        .filter_map(|piece| if let Piece::Region(it) = piece { Some(it) } else { None })
}

impl Casts<'_> {
    fn as_cast<'o>(&self, op: &'o Op) -> Option<&'o KnownOp> {
        if let Op::Known(op) = op { Some(op).filter(|op| op.op == self.key) } else { None }
    }

    fn is_pinned(&self, value: Value) -> bool {
        self.body.pinned.binary_search(&value).is_ok()
    }

    fn collect(&mut self, region: &Region, may_imply_yield: bool) {
        for block in &region.blocks {
            for op in &block.ops {
                if let Some(cast) = self.as_cast(op) {
                    self.results.push(cast.results[0]);
                    self.inputs.insert(cast.results[0], cast.operands[0]);
                } else if let Op::Foreign(op) = op {
                    op.regions().for_each(|inner| self.collect(inner, !op.results.is_empty()));
                }
            }
            if let Some(last) = block.ops.last().and_then(|op| self.as_cast(op)) {
                self.uses[last.results[0].0 as usize] += u32::from(may_imply_yield);
            }
        }
    }

    fn resolve(&self, mut value: Value) -> Value {
        while let Some(next) = self.replacements.get(&value) {
            value = *next;
        }
        value
    }

    fn pair(&mut self) {
        for result in &self.results {
            let Some(first) = self.inputs.get(&self.resolve(self.inputs[result])) else { continue };
            let first = self.resolve(*first);
            // In a graph region, casts may form a cycle.
            if first != *result
                && self.body.type_of(first) == self.body.type_of(*result)
                && !self.is_pinned(first)
            {
                self.replacements.insert(*result, first);
            }
        }
    }

    /// Replaces the operands, and counts the uses.
    fn replace(&mut self, region: &mut Region) {
        for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            match op {
                Op::Known(op) => op.operands.iter_mut().for_each(|it| *it = self.resolve(*it)),
                Op::Foreign(op) => {
                    for piece in &mut op.pieces {
                        // A pinned value may be named in text that is not understood.
                        if let Piece::Use(value) = piece
                            && !self.is_pinned(*value)
                        {
                            *value = self.resolve(*value);
                        }
                    }
                }
            }
            op.for_each_operand(|value| self.uses[value.0 as usize] += 1);
            inner_regions(op).for_each(|inner| self.replace(inner));
        }
    }

    fn is_unused(&self, value: Value) -> bool {
        self.uses[value.0 as usize] == 0 && !self.is_pinned(value)
    }

    /// Takes back the uses that unused casts make.
    fn release(&mut self) {
        let mut unused: Vec<_> =
            self.results.iter().copied().filter(|it| self.is_unused(*it)).collect();
        while let Some(result) = unused.pop() {
            let input = self.resolve(self.inputs[&result]);
            self.uses[input.0 as usize] -= 1;
            unused.extend(
                (self.inputs.contains_key(&input) && self.is_unused(input)).then_some(input),
            );
        }
    }

    fn remove(&mut self, region: &mut Region) {
        for block in &mut region.blocks {
            let mut previous = None;
            block.ops.retain_mut(|op| {
                inner_regions(op).for_each(|inner| self.remove(inner));
                let Some(cast) = self.as_cast(op).filter(|cast| self.is_unused(cast.results[0]))
                else {
                    previous =
                        if let Op::Known(op) = op { op.results.first().copied() } else { None };
                    return true;
                };
                if previous == Some(cast.operands[0]) {
                    self.hand_name(cast.results[0], cast.operands[0]);
                }
                false
            });
        }
    }

    /// Gives the name of a cast that goes to the op just above it, if that has none.
    fn hand_name(&mut self, result: Value, input: Value) {
        let old = self.body.values[result.0 as usize];
        let new = &mut self.body.values[input.0 as usize];
        if new.name.is_empty() && old.member.is_none() && !self.fragile.contains(&result) {
            new.name = old.name;
        }
    }
}
