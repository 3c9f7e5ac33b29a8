//! The lanes of a constant, each stored at its own width.

use crate::Word;
use bytestring::ByteString;
use rustc_hash::FxBuildHasher;
use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

/// A constant that differs from another in a few lanes shares all its other pages.
const PAGE_LANES: usize = 256;

const WORD_BYTES: usize = size_of::<Word>();

/// One word for a scalar or a splat; otherwise one for each lane, in row-major order. Equal lanes are always
/// stored once, so that equal constants compare equal.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Words(Stored);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Stored {
    Splat(Word),
    Dense(Arc<Dense>),
}

struct Dense {
    lanes: usize,
    lane_bytes: usize,
    /// The sum of its pages' hashes, so that one page can be exchanged for another.
    hash: u64,
    bytes: Bytes,
}

/// Little-endian lanes.
enum Bytes {
    /// The digits in the source. A lane is decoded when it is read.
    Hex(ByteString),
    Pages(Vec<Arc<[u8]>>),
}

fn lane_bytes(width: u32) -> usize {
    (width.div_ceil(8) as usize).clamp(1, WORD_BYTES)
}

fn hash_page(index: usize, page: &[u8]) -> u64 {
    FxBuildHasher.hash_one((index, page))
}

#[inline]
fn unpack(lane: &[u8]) -> Word {
    match *lane {
        [byte] => byte.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => {
            let mut bytes = [0; WORD_BYTES];
            bytes[..lane.len()].copy_from_slice(lane);
            Word::from_le_bytes(bytes)
        }
    }
}

#[inline]
fn pack(word: Word, lane: &mut [u8]) {
    match lane {
        [byte] => *byte = word.as_u8(),
        [_, _] => lane.copy_from_slice(&word.as_u16().to_le_bytes()),
        [_, _, _, _] => lane.copy_from_slice(&word.as_u32().to_le_bytes()),
        _ => lane.copy_from_slice(&word.to_le_bytes()[..lane.len()]),
    }
}

impl Words {
    pub const fn splat(word: Word) -> Words {
        Words(Stored::Splat(word))
    }

    /// So many `lanes` of `width` bits, unless `word_at` has none for one of them.
    pub fn try_from_fn(
        width: u32,
        lanes: usize,
        mut word_at: impl FnMut(usize) -> Option<Word>,
    ) -> Option<Words> {
        if lanes == 1 {
            return word_at(0).map(Words::splat);
        }
        let (lane_bytes, mut pages) = (lane_bytes(width), Vec::new());
        let mut page = vec![0; lanes.min(PAGE_LANES) * lane_bytes];
        for first in (0..lanes).step_by(PAGE_LANES) {
            page.truncate((lanes - first) * lane_bytes);
            for (lane, bytes) in (first..).zip(page.chunks_exact_mut(lane_bytes)) {
                pack(word_at(lane)?, bytes);
            }
            pages.push(page[..].into());
        }
        Some(Dense::of_pages(lanes, lane_bytes, pages).into())
    }

    pub fn from_slice(width: u32, words: &[Word]) -> Words {
        Words::try_from_fn(width, words.len(), |lane| Some(words[lane])).expect("each is there")
    }

    /// Whole lanes of `width` bits, as MLIR writes them after `0x`. `None` if one is no hex digit.
    pub fn from_hex(width: u32, digits: ByteString) -> Option<Words> {
        let (lane_bytes, mut hash) = (lane_bytes(width), 0u64);
        let mut page = vec![0; PAGE_LANES * lane_bytes];
        for (index, digits) in digits.as_bytes().chunks(2 * page.len()).enumerate() {
            page.truncate(digits.len() / 2);
            const_hex::decode_to_slice(digits, &mut page).ok()?;
            hash = hash.wrapping_add(hash_page(index, &page));
        }
        let lanes = digits.len() / 2 / lane_bytes;
        Some(Dense { lanes, lane_bytes, hash, bytes: Bytes::Hex(digits) }.into())
    }

    /// The digits that [`Words::from_hex`] was given, unless they were a splat.
    pub fn as_hex(&self) -> Option<&ByteString> {
        match &self.0 {
            Stored::Dense(dense) if let Bytes::Hex(digits) = &dense.bytes => Some(digits),
            _ => None,
        }
    }

    #[inline]
    pub fn as_splat(&self) -> Option<Word> {
        if let Stored::Splat(word) = self.0 { Some(word) } else { None }
    }

    #[inline]
    pub fn len(&self) -> usize {
        if let Stored::Dense(dense) = &self.0 { dense.lanes } else { 1 }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A splat has every lane.
    #[inline]
    pub fn at(&self, lane: usize) -> Word {
        match &self.0 {
            Stored::Splat(word) => *word,
            Stored::Dense(dense) => dense.at(lane),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Word> {
        (0..self.len()).map(|lane| self.at(lane))
    }

    /// The memory that they take beside the source, if they share none.
    pub fn bytes_held(&self) -> usize {
        match &self.0 {
            Stored::Dense(dense) if self.as_hex().is_none() => dense.lanes * dense.lane_bytes,
            _ => 0,
        }
    }

    /// These words, as so many `lanes` of `width` bits, with `part` at `place`. The other pages are shared.
    pub fn inserting(
        &self,
        (width, lanes): (u32, usize),
        place: Range<usize>,
        part: &Words,
    ) -> Words {
        let lane_bytes = lane_bytes(width);
        let (mut pages, mut hash) = match &self.0 {
            Stored::Dense(dense) => (dense.shared_pages(), dense.hash),
            Stored::Splat(word) => {
                let mut lane = vec![0; lane_bytes];
                pack(*word, &mut lane);
                let full = Arc::<[u8]>::from(lane.repeat(PAGE_LANES.min(lanes)));
                let mut pages = vec![full; lanes / PAGE_LANES];
                pages.extend(
                    Some(lanes % PAGE_LANES).filter(|it| *it > 0).map(|it| lane.repeat(it).into()),
                );
                let hash = hash_pages(&pages);
                (pages, hash)
            }
        };
        let changed = place.start / PAGE_LANES..place.end.div_ceil(PAGE_LANES);
        for (index, page) in changed.clone().zip(&mut pages[changed]) {
            hash = hash.wrapping_sub(hash_page(index, page));
            let (page, first) = (Arc::make_mut(page), index * PAGE_LANES);
            for lane in place.start.max(first)..place.end.min(first + PAGE_LANES) {
                let bytes = &mut page[(lane - first) * lane_bytes..][..lane_bytes];
                pack(part.at(lane - place.start), bytes);
            }
            hash = hash.wrapping_add(hash_page(index, page));
        }
        let dense = Dense { lanes, lane_bytes, hash, bytes: Bytes::Pages(pages) };
        // Where a constant is filled in order, these show at once that it is no splat.
        let near = [place.start.saturating_sub(1), place.start, place.end.min(lanes - 1)];
        match near.iter().all(|lane| dense.at(*lane) == dense.at(0)) {
            true => dense.into(),
            false => Words(Stored::Dense(Arc::new(dense))),
        }
    }
}

fn hash_pages(pages: &[Arc<[u8]>]) -> u64 {
    let hashes = pages.iter().enumerate().map(|(index, page)| hash_page(index, page));
    hashes.fold(0, u64::wrapping_add)
}

impl From<Dense> for Words {
    fn from(dense: Dense) -> Words {
        let (mut pages, step) =
            ((0..dense.page_count()).map(|it| dense.page(it)), dense.lane_bytes);
        let is_splat = dense.lanes > 0 && {
            let first = dense.page(0);
            first[step..] == first[..first.len() - step]
                && pages.all(|page| first.starts_with(&page))
        };
        Words(if is_splat { Stored::Splat(dense.at(0)) } else { Stored::Dense(Arc::new(dense)) })
    }
}

impl Dense {
    fn of_pages(lanes: usize, lane_bytes: usize, pages: Vec<Arc<[u8]>>) -> Dense {
        Dense { lanes, lane_bytes, hash: hash_pages(&pages), bytes: Bytes::Pages(pages) }
    }

    fn page_count(&self) -> usize {
        self.lanes.div_ceil(PAGE_LANES)
    }

    fn page(&self, index: usize) -> Cow<'_, [u8]> {
        match &self.bytes {
            Bytes::Pages(pages) => Cow::Borrowed(&pages[index]),
            Bytes::Hex(digits) => {
                let mut pages = digits.as_bytes().chunks(2 * PAGE_LANES * self.lane_bytes);
                let page = pages.nth(index).and_then(|digits| const_hex::decode(digits).ok());
                Cow::Owned(page.expect("the digits were checked"))
            }
        }
    }

    fn shared_pages(&self) -> Vec<Arc<[u8]>> {
        match &self.bytes {
            Bytes::Pages(pages) => pages.clone(),
            Bytes::Hex(_) => (0..self.page_count()).map(|index| self.page(index).into()).collect(),
        }
    }

    #[inline]
    fn at(&self, lane: usize) -> Word {
        let size = self.lane_bytes;
        match &self.bytes {
            Bytes::Pages(pages) => {
                unpack(&pages[lane / PAGE_LANES][lane % PAGE_LANES * size..][..size])
            }
            Bytes::Hex(digits) => {
                let nibble = |digit: u8| (digit & 0xF) + 9 * (digit >> 6);
                let (pairs, _) = digits.as_bytes()[2 * lane * size..][..2 * size].as_chunks();
                let bytes = pairs.iter().rev().map(|[high, low]| nibble(*high) << 4 | nibble(*low));
                match size {
                    ..=8 => bytes.fold(0, |bits, byte| bits << 8 | u64::from(byte)).into(),
                    _ => bytes.fold(Word::ZERO, |bits, byte| bits << 8 | Word::from(byte)),
                }
            }
        }
    }
}

impl PartialEq for Dense {
    fn eq(&self, other: &Dense) -> bool {
        (self.hash, self.lanes, self.lane_bytes) == (other.hash, other.lanes, other.lane_bytes)
            && (0..self.page_count()).all(|index| self.page(index) == other.page(index))
    }
}

impl Eq for Dense {}

impl PartialOrd for Dense {
    fn partial_cmp(&self, other: &Dense) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Dense {
    fn cmp(&self, other: &Dense) -> Ordering {
        let [own, others] = [self, other].map(|it| (0..it.lanes).map(|lane| it.at(lane)));
        own.cmp(others).then(self.lane_bytes.cmp(&other.lane_bytes))
    }
}

impl Hash for Words {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Stored::Splat(word) => state.write_u128(word.low() ^ word.high()),
            Stored::Dense(dense) => state.write_u64(dense.hash),
        }
    }
}

/// It shows every lane, and not how they are stored: the validator tells constants apart by this text.
impl fmt::Debug for Words {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::low_mask;
    use fastrand::Rng;

    fn hex(width: u32, words: &[Word]) -> String {
        let lanes = words.iter().map(|word| word.to_le_bytes()[..lane_bytes(width)].to_vec());
        const_hex::encode(lanes.flatten().collect::<Vec<_>>())
    }

    #[track_caller]
    fn assert_holds(words: &Words, width: u32, model: &[Word]) {
        assert_eq!(Vec::from_iter((0..model.len()).map(|lane| words.at(lane))), model);
        assert_eq!(words.as_splat().is_some(), model.iter().all(|word| *word == model[0]));
        let digits = hex(width, model);
        let written =
            [digits.to_uppercase(), digits].map(|it| Words::from_hex(width, it.into()).unwrap());
        for other in written.iter().chain([&Words::from_slice(width, model)]) {
            assert_eq!((words, words.cmp(other)), (other, Ordering::Equal));
            assert_eq!(FxBuildHasher.hash_one(words), FxBuildHasher.hash_one(other));
        }
    }

    /// Two values in all, so that constants often become splats again.
    #[test]
    fn equal_lanes_are_equal_words_however_they_were_made() {
        let mut rng = Rng::with_seed(0);
        for width in [1, 8, 13, 16, 32, 33, 64, 128, 256] {
            for lanes in [1, 2, 255, 256, 257, 600] {
                let values = [
                    Word::ONE,
                    Word::from_words(rng.u128(..), rng.u128(..) & !1) & low_mask(width),
                ];
                let mut model = Vec::from_iter((0..lanes).map(|_| values[rng.usize(..2)]));
                let mut words = Words::from_hex(width, hex(width, &model).into()).unwrap();
                for _ in 0..12 {
                    let start = if rng.bool() { 0 } else { rng.usize(..lanes) };
                    let end = if rng.bool() { lanes } else { rng.usize(start + 1..=lanes) };
                    let choices = if rng.bool() { 1 } else { 2 };
                    let part = Vec::from_iter((start..end).map(|_| values[rng.usize(..choices)]));
                    let (old_words, old_model) = (words.clone(), model.clone());
                    words = words.inserting(
                        (width, lanes),
                        start..end,
                        &Words::from_slice(width, &part),
                    );
                    model[start..end].copy_from_slice(&part);
                    assert_holds(&words, width, &model);
                    assert_holds(&old_words, width, &old_model);
                    assert_eq!(words == old_words, model == old_model);
                }
            }
        }
    }

    #[test]
    fn a_stray_character_is_no_lane() {
        for at in [0, 1, 512, 513, 1023] {
            for stray in ["g", "x", " "] {
                let mut digits = "0".repeat(1024);
                digits.replace_range(at..=at, stray);
                assert!(Words::from_hex(8, digits.into()).is_none(), "{stray} at {at}");
            }
        }
    }
}
