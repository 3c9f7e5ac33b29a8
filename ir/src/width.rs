//! Widths that are left open, so that one term stands for the terms of every width.

use std::fmt::{self, Display};

/// The widest integer that a rule with no `for` is proved for.
pub const MAX_OPEN_WIDTH: u32 = 128;

const IS_OPEN: u32 = 1 << 31;
const OFFSET_BIAS: i32 = 1 << 11;

/// `factor * w + offset`, where `w` is the width of the type variable `var`.
///
/// In a [`Scalar`](crate::Scalar), a [`Prim`](crate::Prim) or a term it is packed into a `u32` that is above any real width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpenWidth {
    pub var: usize,
    pub factor: u32,
    pub offset: i32,
}

impl OpenWidth {
    /// The packed width of the variable `var`.
    pub fn of_var(var: usize) -> u32 {
        OpenWidth { var, factor: 1, offset: 0 }.pack()
    }

    /// `None` past bounds that leave room to put one open width into another.
    pub fn packed(var: usize, factor: i64, offset: i64) -> Option<u32> {
        let is_small = (1..=4).contains(&factor) && (-256..=256).contains(&offset);
        is_small.then(|| OpenWidth { var, factor: factor as u32, offset: offset as i32 }.pack())
    }

    fn pack(self) -> u32 {
        IS_OPEN | (self.var as u32) << 20 | self.factor << 12 | (self.offset + OFFSET_BIAS) as u32
    }

    /// `None` for a real width.
    pub fn unpack(width: u32) -> Option<OpenWidth> {
        is_open(width).then(|| OpenWidth {
            var: (width >> 20 & 0x7ff) as usize,
            factor: width >> 12 & 0xff,
            offset: (width & 0xfff) as i32 - OFFSET_BIAS,
        })
    }
}

pub fn is_open(width: u32) -> bool {
    width & IS_OPEN != 0
}

/// `width`, where each variable has its entry in `widths`, which may be open in turn.
pub fn width_at(width: u32, widths: &[u32]) -> u32 {
    let Some(OpenWidth { var, factor, offset }) = OpenWidth::unpack(width) else { return width };
    match OpenWidth::unpack(widths[var]) {
        None => (factor * widths[var]).wrapping_add_signed(offset),
        Some(inner) => {
            let offset = factor as i32 * inner.offset + offset;
            OpenWidth { var: inner.var, factor: factor * inner.factor, offset }.pack()
        }
    }
}

impl Display for OpenWidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.factor, self.offset) {
            (1, 0) => write!(f, "(w{})", self.var),
            (factor, offset) => write!(f, "({factor}*w{}{offset:+})", self.var),
        }
    }
}
