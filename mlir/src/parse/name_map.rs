//! A table keyed by the names of values.

use plumb_ir::Text;
use rustc_hash::FxBuildHasher;
use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, Hash, Hasher};

/// A name without its `%`. Most fit in a number, which is quicker to hash and to compare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Key<'s> {
    /// Up to eight digits, with no zero in front.
    Number(u32),
    Short(u64),
    Long(&'s [u8]),
}

impl<'s> Key<'s> {
    #[inline(always)]
    pub fn of(source: &'s str, name: Text) -> Key<'s> {
        let rest = &source.as_bytes()[name.start as usize + 1..];
        match ((name.end - name.start - 1) as usize, rest.first_chunk()) {
            (length @ 1..=8, Some(bytes)) => {
                Key::packed(u64::from_be_bytes(*bytes) >> (64 - 8 * length), length)
            }
            (length @ 1..=8, None) => Key::packed(
                rest[..length].iter().fold(0, |key, byte| key << 8 | u64::from(*byte)),
                length,
            ),
            (length, _) => Key::Long(&rest[..length]),
        }
    }

    /// The name whose `length` bytes are the low ones of `bytes`. One that starts with a digit has only digits.
    #[inline(always)]
    fn packed(bytes: u64, length: usize) -> Key<'s> {
        if !matches!((bytes >> (8 * length - 8)) as u8, b'1'..=b'9') && bytes != b'0'.into() {
            return Key::Short(bytes);
        }
        // Neighbouring digits are joined into pairs, those into fours, and those into the number.
        let pairs = (bytes & 0x000F_000F_000F_000F) + 10 * (bytes >> 8 & 0x000F_000F_000F_000F);
        let fours = (pairs & 0x0000_FFFF_0000_FFFF) + 100 * (pairs >> 16 & 0x0000_FFFF_0000_FFFF);
        Key::Number(fours as u32 + 10_000 * (fours >> 32) as u32)
    }
}

impl Hash for Key<'_> {
    /// Names that differ only in their last byte, as `%v120` to `%v129` do, get neighbouring places in the table.
    /// In a long function that spares most cache misses.
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let (stem, last) = match self {
            Key::Number(number) => (FxBuildHasher.hash_one(number >> 4), u64::from(number & 0xF)),
            Key::Short(bytes) => (FxBuildHasher.hash_one(bytes >> 8), bytes & 0xFF),
            Key::Long([stem @ .., last]) => (FxBuildHasher.hash_one(stem), u64::from(*last)),
            Key::Long([]) => (0, 0),
        };
        // The table finds a place by the low bits, and tells neighbours apart by the top seven.
        state.write_u64(stem.wrapping_add(last << 57 | last));
    }
}

/// Takes the hash that a [`Key`] has made of itself.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.0 = FxBuildHasher.hash_one((self.0, bytes));
    }

    fn write_u64(&mut self, hash: u64) {
        self.0 = hash;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(super) struct NameMap<'s, T> {
    /// By number, for those below `limit`. That is how MLIR names most values.
    numbered: Vec<Option<T>>,
    limit: u32,
    others: HashMap<Key<'s>, T, BuildHasherDefault<KeyHasher>>,
}

impl<T> Default for NameMap<'_, T> {
    fn default() -> Self {
        NameMap { numbered: Vec::new(), limit: 0, others: HashMap::default() }
    }
}

impl<'s, T: Copy> NameMap<'s, T> {
    /// Forgets every name, to take about so many `values`.
    pub fn reset(&mut self, values: usize) {
        // Clearing costs as much as the capacity, which one huge function may have blown up.
        if self.others.capacity() > 8 * self.others.len() + 1024 {
            self.others = HashMap::default();
        }
        self.others.clear();
        self.numbered.clear();
        self.numbered.reserve(values);
        self.limit = values as u32;
    }

    #[inline(always)]
    pub fn get(&self, key: Key<'s>) -> Option<T> {
        match key {
            Key::Number(number) if number < self.limit => *self.numbered.get(number as usize)?,
            _ => self.others.get(&key).copied(),
        }
    }

    /// Returns what the name had before.
    #[inline(always)]
    pub fn insert(&mut self, key: Key<'s>, item: T) -> Option<T> {
        match key {
            Key::Number(number) if number < self.limit => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize((number + 64).min(self.limit) as usize, None);
                }
                self.numbered[number as usize].replace(item)
            }
            _ => self.others.insert(key, item),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_has_a_place_of_its_own() {
        let numbers = (0..9)
            .flat_map(|digits| [1, 7, 1234, 9999].map(|it| (it * 10u64.pow(digits)).to_string()));
        let others = ["0", "00", "01", "007", "12345678", "87654321", "a", "a1", "x_long_name"];
        let mut names =
            Vec::from_iter(numbers.chain(others.map(String::from)).map(|it| format!("%{it}")));
        names.sort();
        names.dedup();
        let padded = Vec::from_iter(names.iter().map(|name| format!("{name} = 12345678")));
        let key = |text, name: &str| Key::of(text, Text { start: 0, end: name.len() as u32 });
        let mut map = NameMap::default();
        map.reset(2000);
        for (index, name) in names.iter().enumerate() {
            assert_eq!(map.insert(key(name, name), index), None, "{name}");
        }
        for (index, name) in names.iter().enumerate() {
            assert_eq!(map.get(key(&padded[index], name)), Some(index), "{name}");
        }
        assert!(key("%87654321", "%87654321") == Key::Number(87_654_321));
    }
}
