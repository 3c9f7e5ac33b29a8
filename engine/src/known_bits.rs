//! Known bits, from the proved transfer functions. They are worked out when a guard asks for them.

use crate::builder::Builder;
use crate::instance::{Instance, Instances};
use crate::matches::Matches;
use crate::variant::Variant;
use egg::Id;
use plumb_ir::{Word, low_mask};
use smallvec::SmallVec;
use std::num::NonZeroU32;

/// How far back the analysis looks. What it has found already counts as no step.
const MAX_DEPTH: u32 = 8;

/// A mask for each [`Fact`](plumb_ir::Fact).
type Facts = [Word; 3];

/// The facts that have been found in one graph.
#[derive(Default)]
pub(crate) struct KnownBits {
    found: Vec<Facts>,
    spare_matches: Vec<Matches>,
}

/// A search for known bits at one width of `index`.
pub(crate) struct Analysis<'a, 'e> {
    pub known: &'a mut KnownBits,
    pub instances: &'a mut Instances<'e>,
    pub builder: &'a mut Builder<'e>,
    pub index_bits: u32,
}

impl KnownBits {
    pub fn clear(&mut self) {
        self.found.clear();
    }

    fn add(&mut self, facts: Facts) -> NonZeroU32 {
        self.found.push(facts);
        NonZeroU32::MIN.saturating_add(self.found.len() as u32 - 1)
    }
}

impl Analysis<'_, '_> {
    /// The masks that a plan reads of a match. `depth` is how many transfer functions are waiting for them.
    #[inline]
    pub fn masks(
        &mut self,
        instance: &Instance,
        variant: &Variant,
        bound: &[Id],
        depth: u32,
    ) -> SmallVec<[Word; 6]> {
        let (mut masks, mut last) = (SmallVec::new(), None);
        for read in &variant.facts {
            let place = match last {
                Some((node, place)) if node == read.node => place,
                _ => {
                    let value = instance.matched_value(self.builder, bound, read.node);
                    self.facts(value, depth)
                }
            };
            last = Some((read.node, place));
            masks.push(self.known.found[place.get() as usize - 1][read.what as usize]);
        }
        masks
    }

    /// What is known of every lane of an integer that is not poison, by its place in [`KnownBits`].
    #[inline]
    fn facts(&mut self, class: Id, depth: u32) -> NonZeroU32 {
        let known = self.builder.graph.class(class).facts[usize::from(self.index_bits == 64)];
        known.unwrap_or_else(|| self.find_facts(class, depth))
    }

    fn find_facts(&mut self, class: Id, depth: u32) -> NonZeroU32 {
        let graph = &self.builder.graph;
        let all = low_mask(graph.ty(class).elem().bits(self.index_bits));
        let sign = all ^ all >> 1u32;
        let mut facts = [Word::ZERO, Word::ZERO, sign];
        if let Some(words) = graph.constant(class).and_then(|constant| constant.words()) {
            let (nothing, mut lanes) = (std::mem::replace(&mut facts, [all; 3]), words.iter());
            // A few lanes of a weight show that nothing holds of all.
            while facts != nothing
                && let Some(word) = lanes.next()
            {
                let [zeros, ones, signs] = facts;
                facts = [
                    zeros & !word,
                    ones & word,
                    signs & if word & sign == 0 { !word } else { word },
                ];
            }
        } else if depth >= MAX_DEPTH {
            return self.known.add(facts);
        } else {
            if graph.may_have_cycles {
                self.builder.graph.class_mut(class).facts[usize::from(self.index_bits == 64)] =
                    Some(self.known.add(facts));
            }
            let graph = &self.builder.graph;
            for index in 0..graph.members(class).len() {
                self.transfer(self.builder.graph.members(class)[index], depth, &mut facts);
            }
        }
        let place = self.known.add(facts);
        self.builder.graph.class_mut(class).facts[usize::from(self.index_bits == 64)] = Some(place);
        place
    }

    fn transfer(&mut self, id: Id, depth: u32, facts: &mut Facts) {
        if !self.builder.graph.head(id).has_transfers {
            return;
        }
        let mut found = self.known.spare_matches.pop().unwrap_or_default();
        self.builder.run.find_transfers(&self.builder.graph, id, &mut found);
        self.builder.bind_groups(&mut found);
        for found in &found.list {
            let Ok(instance) = self.instances.of(self.builder, found) else { continue };
            self.builder.graph.has_index |= instance.narrow.is_some();
            let narrow = instance.narrow.as_deref().filter(|_| self.index_bits == 32);
            let variant = narrow.unwrap_or(&instance.main);
            let masks = self.masks(&instance, variant, &found.bound, depth + 1);
            let (stated, mut common) = (&variant.plan.facts, [Word::MAX; 3]);
            let holds = variant.for_each_lane(&self.builder.graph, &found.bound, &masks, |lane| {
                stated.iter().for_each(|(fact, mask)| common[*fact as usize] &= lane.get(*mask));
            });
            if holds.is_some() {
                stated.iter().for_each(|(fact, _)| facts[*fact as usize] |= common[*fact as usize]);
            }
        }
        self.known.spare_matches.push(found);
    }
}
