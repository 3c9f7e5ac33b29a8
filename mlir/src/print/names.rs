//! The names that values are printed under.

use super::Printer;
use plumb_ir::{Op, Piece, Region, Value};

/// Invents names. They are numbers above every number that the source uses as a name.
#[derive(Default)]
pub(super) struct Invented {
    /// By value: [`WRITTEN`], [`DUE`], or one more than its place among the invented names.
    states: Vec<u32>,
    first: Option<u64>,
    count: u32,
}

/// It keeps its name, if it has one.
const WRITTEN: u32 = 0;
/// It gives up its name.
const DUE: u32 = u32::MAX;

impl Invented {
    pub fn new(values: usize, renamed: &[Value]) -> Invented {
        let mut states = vec![WRITTEN; values];
        renamed.iter().for_each(|value| states[value.0 as usize] = DUE);
        Invented { states, ..Invented::default() }
    }
}

/// Whether a rewrite has made or moved an op in `region`.
pub(super) fn is_rewritten(region: &Region) -> bool {
    let mut last = 0;
    region.blocks.iter().flat_map(|block| &block.ops).any(|op| {
        let (origin, is_changed) = match op {
            Op::Known(op) => (op.origin, op.is_new),
            Op::Foreign(op) => {
                let holds = |piece: &Piece| matches!(piece, Piece::Region(it) if is_rewritten(it));
                (op.origin, op.pieces.iter().any(holds))
            }
        };
        is_changed || std::mem::replace(&mut last, origin.start) > origin.start
    })
}

impl Printer<'_> {
    #[inline]
    pub(super) fn is_renamed(&self, value: Value) -> bool {
        let index = value.0 as usize;
        self.invented.states[index] != WRITTEN || self.values[index].name.is_empty()
    }

    #[inline]
    pub(super) fn is_named(&self, value: Value, name: &str, member: Option<u32>) -> bool {
        let info = &self.values[value.0 as usize];
        !self.is_renamed(value)
            && info.name.of(self.mlir.source) == name
            && info.member.unwrap_or(0) == member.unwrap_or(0)
    }

    #[inline]
    pub(super) fn value(&mut self, value: Value) {
        if self.is_renamed(value) {
            return self.invented_name(value);
        }
        let info = self.values[value.0 as usize];
        self.out.push_str(info.name.of(self.mlir.source));
        if let Some(member) = info.member {
            self.out.push('#');
            self.number(member.into());
        }
    }

    /// `%a, %b = ` or `%r:2 = `.
    pub(super) fn results(&mut self, results: &[Value]) {
        let mut rest = results;
        while let [first, ..] = *rest {
            let info = self.values[first.0 as usize];
            let mut count = 1;
            if info.member.is_some() && !self.is_renamed(first) {
                count = rest
                    .iter()
                    .take_while(|it| self.values[it.0 as usize].name == info.name)
                    .count();
                self.out.extend([info.name.of(self.mlir.source), ":"]);
                self.number(count as u64);
            } else {
                self.value(first);
            }
            rest = &rest[count..];
            self.out.push_str(if rest.is_empty() { " = " } else { ", " });
        }
    }

    fn invented_name(&mut self, value: Value) {
        let Invented { states, first, count } = &mut self.invented;
        let first = *first.get_or_insert_with(|| {
            let number =
                |name: &str| name.get(1..).filter(|digits| digits.len() < 19)?.parse::<u64>().ok();
            let numbers =
                self.values.iter().filter_map(|info| number(info.name.of(self.mlir.source)));
            numbers.max().map_or(0, |largest| largest + 1)
        });
        let state = &mut states[value.0 as usize];
        if matches!(*state, WRITTEN | DUE) {
            *count += 1;
            *state = *count;
        }
        let number = first + u64::from(*state - 1);
        self.out.push('%');
        self.number(number);
    }

    #[inline]
    pub(super) fn number(&mut self, mut number: u64) {
        let mut digits = [0; 20];
        let mut length = 0;
        while length == 0 || number > 0 {
            digits[length] = b'0' + (number % 10) as u8;
            (number, length) = (number / 10, length + 1);
        }
        digits[..length].iter().rev().for_each(|&digit| self.out.push(char::from(digit & 0x7F)));
    }
}
