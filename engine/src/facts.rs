//! Known bits, from the proved transfer functions. They are worked out when a guard asks for them.

use crate::{Id, Rewriter};
use plumb_ir::{Word, low_mask};

/// How far back the analysis looks. What it has found already counts as no step.
const MAX_DEPTH: u32 = 8;

/// A mask for each [`Fact`](plumb_ir::Fact).
pub(crate) type Facts = [Word; 3];

impl Rewriter<'_> {
    /// What is known of every lane of an integer that is not poison.
    pub(crate) fn facts(&mut self, class: Id, index_bits: u32, depth: u32) -> Facts {
        let class = self.graph.find(class);
        if let Some(known) = self.known_facts.get(&(class, index_bits)) {
            return *known;
        }
        let width = self.graph.ty(class).elem().bits(index_bits);
        let (all, sign) = (low_mask(width), Word::ONE << (width - 1));
        let mut facts = [Word::ZERO, Word::ZERO, sign];
        if let Some(words) = self.graph.constant(class).and_then(|constant| constant.words()) {
            facts = words.iter().fold([all; 3], |[zeros, ones, signs], word| {
                [zeros & !word, ones & word, signs & if word & sign == 0 { !word } else { *word }]
            });
        } else if depth >= MAX_DEPTH {
            return facts;
        } else {
            for index in 0..self.graph.members(class).len() {
                self.transfer(self.graph.members(class)[index], index_bits, depth, &mut facts);
            }
        }
        self.known_facts.insert((class, index_bits), facts);
        facts
    }

    fn transfer(&mut self, id: Id, index_bits: u32, depth: u32, facts: &mut Facts) {
        if !self.graph.head(id).has_transfers {
            return;
        }
        let mut found = self.spare_matches.pop().unwrap_or_default();
        found.list.clear();
        self.engine
            .sets
            .iter()
            .enumerate()
            .for_each(|(set, rules)| self.find(set, rules.library.passes.len(), id, &mut found));
        found.sort();
        for found in &found.list {
            let Ok(instance) = self.instance(found) else { continue };
            let variant =
                instance.narrow.as_ref().filter(|_| index_bits == 32).unwrap_or(&instance.main);
            let columns = self
                .evaluate_variant(&instance, variant, &found.bound, index_bits, depth + 1)
                .unwrap_or_default();
            for ((fact, _), lanes) in variant.plan.facts.iter().zip(columns) {
                facts[*fact as usize] |= lanes.iter().fold(Word::MAX, |common, mask| common & mask);
            }
        }
        self.spare_matches.push(found);
    }
}
