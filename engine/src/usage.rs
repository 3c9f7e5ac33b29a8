//! How each value of a body is used, found before anything is rewritten.

use plumb_ir::{Body, Op, Piece, Region, Value};

/// The most ops in one e-graph. A longer block is taken in windows, so that each graph stays in cache.
pub(crate) const WINDOW: usize = 1024;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub count: u32,
    /// The window that defines it, counted from one.
    window: u32,
    /// Whether anything uses it but the known ops that follow it in its window.
    pub escapes: bool,
    /// Whether a use is written before its definition, as in a graph region.
    pub is_early: bool,
    /// Whether it must keep its name and its place, as each of [`Body::pinned`] must.
    pub is_pinned: bool,
    /// Whether it is defined directly in a function, where any value is an affine symbol.
    is_top_level: bool,
    has_affine_user: bool,
}

impl Usage {
    /// Whether an affine op takes it as a symbol only because it is a constant.
    pub fn must_stay_constant(self) -> bool {
        self.has_affine_user && !self.is_top_level
    }
}

pub(crate) struct Survey {
    pub values: Vec<Usage>,
    /// Whether an op may lose its last user to a rewrite outside its own window.
    pub spans_windows: bool,
    pub has_pure_foreign_ops: bool,
    pub has_early_uses: bool,
    pub has_pinned: bool,
    windows: u32,
}

impl Survey {
    pub fn of(body: &Body) -> Survey {
        let mut survey = Survey {
            values: vec![Usage::default(); body.values.len()],
            spans_windows: false,
            has_pure_foreign_ops: false,
            has_early_uses: false,
            has_pinned: false,
            windows: 0,
        };
        body.pinned.iter().for_each(|value| survey.pin(*value));
        survey.region(&body.region, true);
        survey
    }

    /// A value that a rewrite made is used outside its window, or it would not be asked about.
    pub fn usage(&self, value: Value) -> Usage {
        self.values.get(value.0 as usize).copied().unwrap_or(Usage {
            count: 2,
            escapes: true,
            ..Usage::default()
        })
    }

    fn pin(&mut self, value: Value) {
        let usage = &mut self.values[value.0 as usize];
        (usage.count, usage.escapes, usage.is_pinned) = (usage.count + 1, true, true);
        self.has_pinned = true;
    }

    /// A block that ends in an op with results may yield them through a terminator that is not written.
    fn pin_implied_yields(&mut self, region: &Region) {
        for last in region.blocks.iter().filter_map(|block| block.ops.last()) {
            let results = match last {
                Op::Known(op) => &op.results[..],
                Op::Foreign(op) => &op.results,
            };
            results.iter().for_each(|result| self.pin(*result));
        }
    }

    fn note_use(&mut self, value: Value) -> &mut Usage {
        let usage = &mut self.values[value.0 as usize];
        usage.count += 1;
        usage.is_early |= usage.window == 0;
        self.has_early_uses |= usage.is_early;
        usage
    }

    fn define(&mut self, values: &[Value], window: u32) {
        values.iter().for_each(|value| self.values[value.0 as usize].window = window);
    }

    fn region(&mut self, region: &Region, is_top_level: bool) {
        for block in &region.blocks {
            self.define(&block.args, OUTSIDE);
            for ops in block.ops.chunks(WINDOW) {
                self.windows += 1;
                let window = self.windows;
                ops.iter().for_each(|op| self.op(op, window, is_top_level));
            }
        }
    }

    fn op(&mut self, op: &Op, window: u32, is_top_level: bool) {
        match op {
            Op::Known(op) => {
                for operand in &op.operands {
                    let usage = self.note_use(*operand);
                    let (is_elsewhere, is_outside) =
                        (usage.window != window, usage.window == OUTSIDE);
                    usage.escapes |= is_elsewhere;
                    self.spans_windows |= is_elsewhere && !is_outside;
                }
                self.define(&op.results, window);
                self.values[op.results[0].0 as usize].is_top_level = is_top_level;
            }
            Op::Foreign(op) => {
                self.has_pure_foreign_ops |= op.structure.pure;
                if !op.results.is_empty() {
                    op.regions().for_each(|region| self.pin_implied_yields(region));
                }
                for piece in &op.pieces {
                    match piece {
                        Piece::Use(value) => {
                            let usage = self.note_use(*value);
                            usage.escapes = true;
                            usage.has_affine_user |= op.structure.affine;
                        }
                        Piece::Argument(value) => self.define(&[*value], OUTSIDE),
                        Piece::Region(region) => self.region(region, op.structure.function),
                        Piece::Text(_) | Piece::Made(_) => {}
                    }
                }
                self.define(&op.results, OUTSIDE);
            }
        }
    }
}

/// The window of a value that no known op defines.
const OUTSIDE: u32 = u32::MAX;
