//! Widths that are left open, so that one term stands for the terms of every width.

use smallvec::SmallVec;
use std::fmt::{self, Display};

/// The widest integer that a rule with no `for` is proved for.
pub const MAX_OPEN_WIDTH: u32 = 128;

/// Only a type variable whose number is below this can have an open width.
pub const MAX_OPEN_VARS: usize = 16;

// A packed width is this bit, then three slots of a variable and its factor, then the offset.
const IS_OPEN: u32 = 1 << 31;
const SLOT_SHIFTS: [u32; 3] = [24, 17, 10];
const FACTOR_BIAS: i64 = 3;
const OFFSET_BIAS: i64 = 512;

/// A sum of multiples of the widths of type variables, and a number.
///
/// In a [`Scalar`](crate::Scalar), a [`Prim`](crate::Prim) or a term it is packed into a `u32` that is above any real width.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpenWidth {
    /// Each variable with its factor, which is not zero, in order.
    pub factors: SmallVec<[(usize, i64); 3]>,
    pub offset: i64,
}

impl OpenWidth {
    /// The packed width of the variable `var`.
    pub fn of_var(var: usize) -> u32 {
        OpenWidth::var(var).pack().expect("only the first variables are opened")
    }

    pub fn var(var: usize) -> OpenWidth {
        OpenWidth { factors: smallvec::smallvec![(var, 1)], offset: 0 }
    }

    pub fn fixed(offset: i64) -> OpenWidth {
        OpenWidth { factors: SmallVec::new(), offset }
    }

    /// A real or a packed width.
    pub fn of(width: u32) -> OpenWidth {
        OpenWidth::unpack(width).unwrap_or_else(|| OpenWidth::fixed(width.into()))
    }

    /// The variable, if it is that of one and no more.
    pub fn as_var(&self) -> Option<usize> {
        if let ([(var, 1)], 0) = (&self.factors[..], self.offset) { Some(*var) } else { None }
    }

    pub fn vars(&self) -> impl Iterator<Item = usize> {
        self.factors.iter().map(|(var, _)| *var)
    }

    pub fn factor(&self, var: usize) -> i64 {
        self.factors.iter().find(|(other, _)| *other == var).map_or(0, |(_, factor)| *factor)
    }

    /// `self + times * other`.
    pub fn plus(mut self, times: i64, other: &OpenWidth) -> OpenWidth {
        self.offset += times * other.offset;
        for &(var, factor) in &other.factors {
            match self.factors.binary_search_by_key(&var, |(var, _)| *var) {
                Ok(at) => self.factors[at].1 += times * factor,
                Err(at) => self.factors.insert(at, (var, times * factor)),
            }
        }
        self.factors.retain(|(_, factor)| *factor != 0);
        self
    }

    /// The same, where each variable has its entry in `widths`, which may be open in turn.
    pub fn at(&self, widths: &[u32]) -> OpenWidth {
        let add = |sum: OpenWidth, &(var, factor)| sum.plus(factor, &OpenWidth::of(widths[var]));
        self.factors.iter().fold(OpenWidth::fixed(self.offset), add)
    }

    /// It as a real or a packed width, if it fits.
    pub fn pack(&self) -> Option<u32> {
        if self.factors.is_empty() {
            return u32::try_from(self.offset).ok().filter(|width| !is_open(*width));
        }
        let field = |value: i64, bits: u32| u32::try_from(value).ok().filter(|it| it >> bits == 0);
        let mut packed = IS_OPEN | field(self.offset + OFFSET_BIAS, 10)?;
        for (slot, shift) in SLOT_SHIFTS.into_iter().enumerate() {
            let (var, factor) = self.factors.get(slot).copied().unwrap_or_default();
            packed |= (field(var as i64, 4)? << 3 | field(factor + FACTOR_BIAS, 3)?) << shift;
        }
        (self.factors.len() <= SLOT_SHIFTS.len()).then_some(packed)
    }

    /// `None` for a real width.
    pub fn unpack(width: u32) -> Option<OpenWidth> {
        let slot = |shift: u32| {
            ((width >> (shift + 3) & 15) as usize, i64::from(width >> shift & 7) - FACTOR_BIAS)
        };
        is_open(width).then(|| OpenWidth {
            factors: SLOT_SHIFTS.into_iter().map(slot).filter(|(_, it)| *it != 0).collect(),
            offset: i64::from(width & 0x3ff) - OFFSET_BIAS,
        })
    }
}

pub fn is_open(width: u32) -> bool {
    width & IS_OPEN != 0
}

/// `width`, where each variable has its entry in `widths`, which may be open in turn; `None` if that cannot be packed.
pub fn try_width_at(width: u32, widths: &[u32]) -> Option<u32> {
    OpenWidth::unpack(width).map_or(Some(width), |open| open.at(widths).pack())
}

/// [`try_width_at`], where `widths` are real or have been tried.
pub fn width_at(width: u32, widths: &[u32]) -> u32 {
    try_width_at(width, widths).expect("the width was checked when it was made")
}

impl Display for OpenWidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("(")?;
        for (at, (var, factor)) in self.factors.iter().enumerate() {
            match (at, factor) {
                (0, 1) => write!(f, "w{var}"),
                _ => write!(f, "{factor:+}*w{var}"),
            }?;
        }
        if self.offset == 0 { f.write_str(")") } else { write!(f, "{:+})", self.offset) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_packed_is_unpacked_and_the_rest_is_refused() {
        for (var, factor, offset) in [(15, 4, 511), (2, -3, -512), (3, 1, 0)] {
            let sum = OpenWidth::fixed(offset).plus(factor, &OpenWidth::var(var));
            let sum = sum.plus(1, &OpenWidth::var(0)).plus(-1, &OpenWidth::var(1));
            assert_eq!(OpenWidth::of(sum.pack().unwrap()), sum);
            assert_eq!(sum.plus(1, &OpenWidth::var(7)).pack(), None);
        }
        for (var, factor, offset) in [(16, 1, 0), (0, 5, 0), (0, -4, 0), (0, 1, 512), (0, 0, -1)] {
            assert_eq!(OpenWidth::fixed(offset).plus(factor, &OpenWidth::var(var)).pack(), None);
        }
    }
}
