//! The names that values are printed under.

use crate::cursor::{Cursor, ValueUse, short};
use plumb_ir::{Op, Piece, Region, Text, Type, Value, ValueInfo};

/// Keeps the names that were written, and invents the others: numbers above every number that is a name.
pub(super) struct Names<'a> {
    source: &'a str,
    values: &'a [ValueInfo],
    /// By value: [`WRITTEN`], [`DUE`], or one more than its place among the invented names.
    states: Vec<u32>,
    first: Option<u64>,
    count: u32,
}

/// It keeps its name.
const WRITTEN: u32 = 0;
/// It has no name, or gives it up.
const DUE: u32 = u32::MAX;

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

#[inline(never)]
pub(super) fn write_number(out: &mut String, number: u64) {
    out.push_str(itoa::Buffer::new().format(number));
}

impl<'a> Names<'a> {
    pub fn new(source: &'a str, values: &'a [ValueInfo]) -> Names<'a> {
        let state = |info: &ValueInfo| if info.name.is_empty() { DUE } else { WRITTEN };
        Names { source, values, states: values.iter().map(state).collect(), first: None, count: 0 }
    }

    pub fn give_up(&mut self, renamed: &[Value]) {
        renamed.iter().for_each(|value| self.states[value.0 as usize] = DUE);
    }

    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        self.values[value.0 as usize].ty.expect("the values of a known op have types")
    }

    #[inline]
    pub fn is_renamed(&self, value: Value) -> bool {
        self.states[value.0 as usize] != WRITTEN
    }

    /// The name that `value` was defined with, if it is printed under another.
    pub fn given_up(&self, value: Value) -> Option<Text> {
        self.is_renamed(value).then(|| self.values[value.0 as usize].name)
    }

    /// Whether `value` is printed as `written`, which is a part of `text`.
    #[inline]
    pub fn is_written_as(&self, value: Value, text: &str, written: ValueUse) -> bool {
        let info = &self.values[value.0 as usize];
        !self.is_renamed(value)
            && info.name.bytes_of(self.source) == written.name.bytes_of(text)
            && info.member.unwrap_or(0) == written.member.unwrap_or(0)
    }

    #[inline(always)]
    pub fn write(&mut self, out: &mut String, value: Value) {
        if self.is_renamed(value) {
            return self.write_invented(out, value);
        }
        let info = &self.values[value.0 as usize];
        short::push(out, self.source, info.name.range());
        if let Some(member) = info.member {
            out.push('#');
            write_number(out, member.into());
        }
    }

    /// Writes the first of a group without its `#0` if the source has it so at `at`, where it may be an argument.
    #[inline]
    pub fn write_as_at(&mut self, out: &mut String, value: Value, at: u32) {
        let info = &self.values[value.0 as usize];
        if info.member == Some(0) && !self.is_renamed(value) {
            let written = Cursor { text: self.source, at: at as usize, last: 0 }.value_use();
            if written
                .is_ok_and(|it| it.member.is_none() && self.is_written_as(value, self.source, it))
            {
                return out.push_str(info.name.of(self.source));
            }
        }
        self.write(out, value);
    }

    /// `%a, %b = ` or `%r:2 = `.
    #[inline]
    pub fn write_results(&mut self, out: &mut String, results: &[Value]) {
        if let [only] = *results
            && self.values[only.0 as usize].member.is_none()
        {
            self.write(out, only);
            return out.push_str(" = ");
        }
        let mut rest = results;
        while let [first, ..] = *rest {
            let (info, mut count) = (&self.values[first.0 as usize], 1);
            if info.member.is_some() && !self.is_renamed(first) {
                let is_member = |value: &&Value| self.values[value.0 as usize].name == info.name;
                count = rest.iter().take_while(is_member).count();
                out.extend([info.name.of(self.source), ":"]);
                write_number(out, count as u64);
            } else {
                self.write(out, first);
            }
            rest = &rest[count..];
            match rest {
                [] => out.push_str(" = "),
                _ => out.push_str(", "),
            }
        }
    }

    #[inline(never)]
    fn write_invented(&mut self, out: &mut String, value: Value) {
        let first = *self.first.get_or_insert_with(|| {
            let numbers =
                self.values.iter().filter_map(|info| number(info.name.bytes_of(self.source)));
            numbers.max().map_or(0, |largest| largest + 1)
        });
        let state = &mut self.states[value.0 as usize];
        if *state == DUE {
            self.count += 1;
            *state = self.count;
        }
        out.push('%');
        write_number(out, first + u64::from(*state - 1));
    }
}

/// The number that `%123` is. A longer one than this is out of reach of the invented names.
fn number(name: &[u8]) -> Option<u64> {
    let digits = name.get(1..).filter(|digits| (1..19).contains(&digits.len()))?;
    let append =
        |number, digit: &u8| digit.is_ascii_digit().then(|| number * 10 + u64::from(digit - b'0'));
    digits.iter().try_fold(0, append)
}
