//! The clean-ups that reach across windows: replaced values and dead ops.

use crate::values::Values;
use plumb_ir::{Op, Piece, Region};

pub(crate) fn replace_uses(region: &mut Region, values: &Values<'_>) {
    for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
        match op {
            Op::Known(op) if values.survey.has_early_uses => {
                op.operands.iter_mut().for_each(|operand| *operand = values.resolve(*operand))
            }
            // Any other known op was given the new values when it was loaded.
            Op::Known(_) => {}
            Op::Foreign(op) => {
                for piece in &mut op.pieces {
                    match piece {
                        Piece::Use(value) => *value = values.resolve(*value),
                        Piece::Region(inner) => replace_uses(inner, values),
                        _ => {}
                    }
                }
            }
        }
    }
}

pub(crate) fn remove_dead_ops(region: &mut Region, values: &Values<'_>, with_foreign: bool) {
    let mut sweep = Sweep { uses: vec![0; values.infos.len()], values, with_foreign };
    sweep.count(region);
    sweep.remove(region);
}

struct Sweep<'a> {
    uses: Vec<u32>,
    values: &'a Values<'a>,
    with_foreign: bool,
}

impl Sweep<'_> {
    fn count(&mut self, region: &Region) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            op.for_each_operand(|value| self.uses[value.0 as usize] += 1);
            if let Op::Foreign(op) = op {
                op.regions().for_each(|inner| self.count(inner));
            }
        }
    }

    /// Goes backwards, so that an op is seen after those that use it.
    fn remove(&mut self, region: &mut Region) {
        for block in region.blocks.iter_mut().rev() {
            let mut is_live: Vec<_> =
                block.ops.iter_mut().rev().map(|op| self.is_live(op)).collect();
            block.ops.retain(|_| is_live.pop().unwrap_or(true));
        }
    }

    fn is_live(&mut self, op: &mut Op) -> bool {
        let results = match op {
            Op::Known(op) => &op.results[..],
            Op::Foreign(op)
                if self.with_foreign
                    && op.structure.pure
                    && op.regions().next().is_none()
                    && !op.results.is_empty() =>
            {
                &op.results
            }
            Op::Foreign(op) => {
                for piece in op.pieces.iter_mut().rev() {
                    if let Piece::Region(inner) = piece {
                        self.remove(inner);
                    }
                }
                return true;
            }
        };
        let is_live = results.iter().any(|result| {
            self.uses[result.0 as usize] > 0
                || self.values.kept.contains(result)
                || self.values.survey.usage(*result).is_pinned
        });
        if !is_live {
            op.for_each_operand(|value| self.uses[value.0 as usize] -= 1);
        }
        is_live
    }
}
