//! A list of a few small items, such as an op's operands.

use std::ops::{Deref, DerefMut};

/// Holds up to three items in place. A `SmallVec` is half as large again, and calls `memcpy` to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShortList<T>(Items<T>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Items<T> {
    /// The unused places hold the default, so equal lists are equal arrays.
    Few(Count, [T; 3]),
    #[expect(clippy::box_collection, reason = "a thin pointer keeps the list small")]
    Many(Box<Vec<T>>),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u32)]
enum Count {
    Zero,
    One,
    Two,
    Three,
}

impl<T: Copy + Default> ShortList<T> {
    #[inline]
    pub fn one(item: T) -> Self {
        ShortList(Items::Few(Count::One, [item, T::default(), T::default()]))
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        match &mut self.0 {
            Items::Few(count @ Count::Zero, items) => (*count, items[0]) = (Count::One, item),
            Items::Few(count @ Count::One, items) => (*count, items[1]) = (Count::Two, item),
            Items::Few(count @ Count::Two, items) => (*count, items[2]) = (Count::Three, item),
            _ => self.push_to_many(item),
        }
    }

    /// The list of what `convert` makes of each item.
    #[inline(always)]
    pub fn map<U: Copy + Default>(&self, mut convert: impl FnMut(T) -> U) -> ShortList<U> {
        ShortList(match &self.0 {
            Items::Few(count, items) => {
                let mut converted = [U::default(); 3];
                for index in 0..*count as usize {
                    converted[index] = convert(items[index]);
                }
                Items::Few(*count, converted)
            }
            Items::Many(items) => {
                Items::Many(Box::new(items.iter().copied().map(convert).collect()))
            }
        })
    }

    #[cold]
    fn push_to_many(&mut self, item: T) {
        match &mut self.0 {
            Items::Many(items) => items.push(item),
            Items::Few(_, items) => self.0 = Items::Many(Box::new([&items[..], &[item]].concat())),
        }
    }

    #[inline]
    pub fn beyond_three(&self) -> Option<&[T]> {
        if let Items::Many(items) = &self.0 { items.get(3..) } else { None }
    }

    /// The first three items, with the default for any that is missing.
    #[inline]
    pub fn first_three(&self) -> [T; 3] {
        match &self.0 {
            Items::Few(_, items) => *items,
            Items::Many(items) => [items[0], items[1], items[2]],
        }
    }
}

impl<T: Copy + Default> Default for ShortList<T> {
    #[inline]
    fn default() -> Self {
        ShortList(Items::Few(Count::Zero, [T::default(); 3]))
    }
}

impl<T> Deref for ShortList<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Items::Few(count, items) => &items[..*count as usize],
            Items::Many(items) => items,
        }
    }
}

impl<T> DerefMut for ShortList<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Items::Few(count, items) => &mut items[..*count as usize],
            Items::Many(items) => items,
        }
    }
}

impl<T: Copy + Default> FromIterator<T> for ShortList<T> {
    #[inline]
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = ShortList::default();
        items.into_iter().for_each(|item| list.push(item));
        list
    }
}

impl<T: Copy + Default> From<&[T]> for ShortList<T> {
    fn from(items: &[T]) -> Self {
        items.iter().copied().collect()
    }
}

impl<'a, T> IntoIterator for &'a ShortList<T> {
    type Item = &'a T;
    type IntoIter = std::slice::Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: std::fmt::Debug> std::fmt::Debug for ShortList<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self[..].fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::ShortList;

    #[test]
    fn it_holds_what_a_vec_would_at_every_length() {
        for length in 0..8 {
            let list: ShortList<u32> = (1..=length).collect();
            assert_eq!(list[..], (1..=length).collect::<Vec<_>>());
            assert_eq!(list.first_three(), [1, 2, 3].map(|item| item * u32::from(item <= length)));
            assert_eq!(list.map(|item| item + 1), (2..=length + 1).collect());
            assert_eq!(list.beyond_three(), list.get(3..).filter(|_| length > 3));
            assert_ne!(list, (1..=length).chain([0]).collect());
        }
        assert_eq!(size_of::<ShortList<u32>>(), 16);
    }
}
