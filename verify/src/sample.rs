//! Draws inputs for a query, and makes a solution simple.

use crate::Query;
use fastrand::Rng;
use plumb_ir::{FloatKind, FloatPrim, Prim, Rounding, TermKind, Word, low_mask};

/// Values that are round or ordinary in any float format, simplest first.
const PLAIN_FLOATS: [f64; 14] =
    [0.0, 1.0, -1.0, 2.0, -0.0, 0.5, 3.0, -2.0, 1.5, -0.5, 2.5, 0.25, 10.0, 100.0];

/// The plain values of a float format, then those at its edges.
pub fn float_corners(kind: FloatKind) -> Vec<Word> {
    let round = |value| kind.round_f64(value, Rounding::NearestEven);
    let beyond = kind.overflow();
    let least_normal = Word::ONE << (kind.precision() - 1);
    let edges = [beyond, kind.nan(), kind.largest(), Word::ONE, least_normal, least_normal - 1];
    let sign = Word::ONE << (kind.bits() - 1);
    let signed_edges = edges.into_iter().flat_map(|edge| [edge, edge | sign]);
    PLAIN_FLOATS.into_iter().map(round).chain(signed_edges).chain([beyond + 1]).collect()
}

/// The small values of a width and those at its edges, simplest first.
pub fn integer_corners(width: u32) -> Vec<Word> {
    let (ones, least) = (low_mask(width), Word::ONE << (width - 1));
    let small = |value: u32| Word::from(value);
    [small(0), small(1), small(2), ones, small(3), ones - 1, small(4), least, least - 1, least + 1]
        .into_iter()
        .chain([small(width - 1), small(width)])
        .map(|word| word & ones)
        .collect()
}

/// Draws inputs for a query: corners, its own constants, and random bits of every density.
pub(crate) struct Sampler {
    rng: Rng,
    widths: Vec<u32>,
    /// For each variable, the values worth trying first, simplest first.
    corners: Vec<Vec<Word>>,
    /// For each variable, the float format that it may have.
    formats: Vec<Option<FloatKind>>,
    constants: Vec<Word>,
}

impl Sampler {
    pub fn new(query: &Query) -> Sampler {
        Sampler::seeded(query, 0)
    }

    pub fn seeded(query: &Query, seed: u64) -> Sampler {
        let mut kinds = Vec::new();
        for prim in query.prims() {
            match prim {
                Prim::Float(FloatPrim::FromSigned | FloatPrim::FromUnsigned, _) => {}
                Prim::Float(_, kind) => kinds.push(kind),
                _ => {}
            }
        }
        let widths: Vec<u32> = query.var_widths().collect();
        let format = |width: &u32| kinds.iter().copied().find(|kind| kind.bits() == *width);
        let formats: Vec<_> = widths.iter().map(format).collect();
        let corners = widths
            .iter()
            .zip(&formats)
            .map(|(width, format)| format.map_or_else(|| integer_corners(*width), float_corners));
        let wide = query.order.iter().filter(|term| query.terms.width(**term) > 1);
        Sampler {
            rng: Rng::with_seed(seed),
            corners: corners.collect(),
            constants: wide.filter_map(|term| query.terms.as_const(*term)).collect(),
            widths,
            formats,
        }
    }

    pub fn draw(&mut self) -> Vec<Word> {
        let flags_in_eight = [0, 1, 4, 7][self.rng.usize(..4)];
        let mut values = Vec::with_capacity(self.widths.len());
        for number in 0..self.widths.len() {
            let value = match self.widths[number] {
                1 => Word::from(self.rng.u8(..8) < flags_in_eight),
                _ => self.value(number, &values),
            };
            values.push(value);
        }
        values
    }

    fn value(&mut self, number: usize, others: &[Word]) -> Word {
        let (width, rng) = (self.widths[number], &mut self.rng);
        let random = Word::from_words(rng.u128(..), rng.u128(..));
        let mut pick = |words: &[Word]| rng.choice(words).copied().unwrap_or(random);
        let (corner, constant, other) =
            (pick(&self.corners[number]), pick(&self.constants), pick(others));
        let near = |word: Word, rng: &mut Rng| {
            word.wrapping_add(rng.u8(..3).into()).wrapping_sub(Word::ONE)
        };
        let value = match (rng.u8(..16), self.formats[number]) {
            (0..=5, _) => corner,
            (6, _) => near(constant, rng),
            (7, _) => other,
            (8, _) => near(if rng.bool() { other } else { other.wrapping_neg() }, rng),
            (9..=11, Some(kind)) => {
                let value = (rng.f64() - 0.5) * f64::from(1u32 << rng.u32(..12));
                kind.round_f64(value, Rounding::NearestEven)
            }
            (9, _) => rng.u32(..=width).into(),
            (10, _) => Word::ONE << rng.u32(..width),
            (11, _) => near(Word::ONE << rng.u32(..width), rng),
            (12, _) => random & low_mask(rng.u32(..=width)),
            (13, _) => random << rng.u32(..width),
            _ => random,
        };
        value & low_mask(width)
    }

    /// `start`, with one variable drawn again.
    pub fn vary(&mut self, start: &[Word]) -> Vec<Word> {
        let mut values = start.to_vec();
        if let Some(number) = self.rng.choice(0..start.len()) {
            values[number] = self.value(number, start);
        }
        values
    }

    /// Tries `count` fresh inputs.
    pub fn search(&mut self, query: &Query, count: usize) -> Option<Vec<Word>> {
        let mut scratch = Vec::new();
        (0..count).map(|_| self.draw()).find(|values| query.holds(values, &mut scratch))
    }

    /// Tries `start`, and `count` inputs that differ from it in one variable.
    pub fn search_near(
        &mut self,
        query: &Query,
        start: &[Word],
        count: usize,
    ) -> Option<Vec<Word>> {
        let (start, mut scratch) = (&start[..self.widths.len()], Vec::new());
        let changed = (0..count).map(|_| self.vary(start));
        [start.to_vec()].into_iter().chain(changed).find(|values| query.holds(values, &mut scratch))
    }

    /// Makes each value of a solution as simple as it can be with the others as they are.
    pub fn shrink(&self, query: &Query, values: &mut [Word]) {
        let mut scratch = Vec::new();
        let mut accept = |values: &mut [Word], number: usize, simpler: Word| {
            let old = std::mem::replace(&mut values[number], simpler);
            let holds = query.holds(values, &mut scratch);
            if !holds {
                values[number] = old;
            }
            holds
        };
        // An integer that only has a float's width is clearest as a single bit.
        let (floats, mut all_corners) = (floats_of(query), self.corners.clone());
        for (number, var) in query.terms.vars().iter().enumerate() {
            if self.formats[number].is_some() && !floats[var.index()] {
                let bits = (0..self.widths[number]).map(|bit| Word::ONE << bit);
                all_corners[number] = [Word::ZERO]
                    .into_iter()
                    .chain(bits)
                    .chain(integer_corners(self.widths[number]))
                    .collect();
            }
        }
        // Every step moves a value earlier among its corners or clears a bit, so this ends.
        loop {
            let before = values.to_vec();
            for (number, corners) in all_corners.iter().enumerate() {
                let simple = corners
                    .iter()
                    .any(|corner| *corner == values[number] || accept(values, number, *corner));
                for bit in (0..self.widths[number]).rev().filter(|_| !simple) {
                    let cleared = values[number] & !(Word::ONE << bit);
                    if cleared != values[number] {
                        accept(values, number, cleared);
                    }
                }
            }
            if before == values {
                return;
            }
        }
    }
}

/// For each term, whether its bits reach a primitive that reads them as a float.
fn floats_of(query: &Query) -> Vec<bool> {
    let mut floats = vec![false; query.terms.len()];
    for term in query.order.iter().rev() {
        let TermKind::Apply(prim, args) = query.terms.kind(*term) else { continue };
        let is_read = match prim {
            Prim::Float(FloatPrim::FromSigned | FloatPrim::FromUnsigned, _) => false,
            Prim::Float(..) => true,
            _ => floats[term.index()],
        };
        for arg in args.iter().filter(|arg| query.terms.width(**arg) > 1) {
            floats[arg.index()] |= is_read;
        }
    }
    floats
}
