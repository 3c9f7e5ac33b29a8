//! Known bits, from the proved transfer functions. They are worked out when a guard asks for them.

use crate::{Id, Rewriter};
use plumb_ir::{Fact, Word, low_mask};
use std::num::NonZeroU32;

/// How far back the analysis looks. What it has found already counts as no step.
const MAX_DEPTH: u32 = 8;

/// A mask for each [`Fact`].
type Facts = [Word; 3];

/// The facts that have been found in one graph.
#[derive(Default)]
pub(crate) struct KnownFacts(Vec<Facts>);

impl KnownFacts {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn mask(&self, place: NonZeroU32, fact: Fact) -> Word {
        self.0[place.get() as usize - 1][fact as usize]
    }

    fn add(&mut self, facts: Facts) -> NonZeroU32 {
        self.0.push(facts);
        NonZeroU32::MIN.saturating_add(self.0.len() as u32 - 1)
    }
}

impl Rewriter<'_> {
    /// What is known of every lane of an integer that is not poison, by its place in [`KnownFacts`].
    #[inline]
    pub(crate) fn facts(&mut self, class: Id, index_bits: u32, depth: u32) -> NonZeroU32 {
        let known = self.graph.class(class).facts[usize::from(index_bits == 64)];
        known.unwrap_or_else(|| self.find_facts(class, index_bits, depth))
    }

    fn find_facts(&mut self, class: Id, index_bits: u32, depth: u32) -> NonZeroU32 {
        let all = low_mask(self.graph.ty(class).elem().bits(index_bits));
        let sign = all ^ all >> 1u32;
        let mut facts = [Word::ZERO, Word::ZERO, sign];
        if let Some(words) = self.graph.constant(class).and_then(|constant| constant.words()) {
            facts = words.iter().fold([all; 3], |[zeros, ones, signs], word| {
                [zeros & !word, ones & word, signs & if word & sign == 0 { !word } else { *word }]
            });
        } else if depth >= MAX_DEPTH {
            return self.known_facts.add(facts);
        } else {
            for index in 0..self.graph.members(class).len() {
                self.transfer(self.graph.members(class)[index], index_bits, depth, &mut facts);
            }
        }
        let place = self.known_facts.add(facts);
        self.graph.class_mut(class).facts[usize::from(index_bits == 64)] = Some(place);
        place
    }

    fn transfer(&mut self, id: Id, index_bits: u32, depth: u32, facts: &mut Facts) {
        if !self.graph.head(id).has_transfers {
            return;
        }
        let mut found = self.spare_matches.pop().unwrap_or_default();
        found.list.clear();
        for (set, rules) in self.engine.sets.iter().enumerate() {
            self.find(set, rules.library.passes.len(), id, &mut found);
        }
        found.sort();
        for found in &found.list {
            let Ok(instance) = self.instance(found) else { continue };
            self.graph.has_index |= instance.narrow.is_some();
            let variant =
                instance.narrow.as_ref().filter(|_| index_bits == 32).unwrap_or(&instance.main);
            let (stated, mut common) = (&variant.plan.facts, [Word::MAX; 3]);
            let holds = self.for_each_lane(
                &instance,
                variant,
                &found.bound,
                index_bits,
                depth + 1,
                |lane| {
                    stated
                        .iter()
                        .for_each(|(fact, mask)| common[*fact as usize] &= lane.get(*mask));
                },
            );
            if holds.is_some() {
                stated.iter().for_each(|(fact, _)| facts[*fact as usize] |= common[*fact as usize]);
            }
        }
        self.spare_matches.push(found);
    }
}
