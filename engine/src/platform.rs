//! The features, and the width of `index`, at a place in the program.

use crate::run::PassRun;
use plumb_ir::{Features, OptionValue, Symbol, TargetDef, Word};
use plumb_semantics::Environment;
use std::cell::Cell;

/// The name and text of each target attribute in force.
pub(crate) type TargetAttributes = Vec<(Symbol, Symbol)>;

pub(crate) struct Platform {
    /// What `has` answers in each of the engine's rule sets.
    features: Vec<Features>,
    /// The options that are no features.
    options: Vec<(String, Word)>,
    /// The width of `index`, unless rewrites must hold at both.
    pub index_bits: Option<u32>,
    /// A width that the data layout gives `index`, and the pass does not have.
    pub unproved_index: Option<Symbol>,
}

impl Platform {
    pub fn new(run: PassRun<'_>, attributes: &[(Symbol, Symbol)]) -> Platform {
        let stated = run.pass.index_bits_in(attributes);
        let index_bits = stated.unwrap_or(run.pass.index_bits());
        let options = run.pass.options().filter_map(|(name, value)| match value {
            OptionValue::Value(word) => Some((name.to_owned(), word)),
            OptionValue::Features(_) => None,
        });
        Platform {
            features: features(run, attributes),
            options: options.collect(),
            index_bits,
            unproved_index: stated.err(),
        }
    }

    /// What the definitions of one rule set see, with `index` at this width.
    pub fn seen_by(&self, set: usize, index_bits: u32) -> Asked<'_> {
        Asked {
            features: &self.features[set],
            options: &self.options,
            index_bits,
            is_index_asked: Cell::new(false),
        }
    }
}

/// A feature belongs to the program, not to the pass, so every target has its say. Only the defaults of a
/// target that a rule set does not know are kept from it: its own may use the same words.
fn features(run: PassRun<'_>, attributes: &[(Symbol, Symbol)]) -> Vec<Features> {
    let PassRun { engine, pass, .. } = run;
    let own = engine.registry().target(&pass.def.target);
    let text = |target: &TargetDef| {
        let name = target.attribute.as_ref()?;
        attributes.iter().find(|(found, _)| **found == *name).map(|(_, text)| text.as_str())
    };
    let features = engine.sets.iter().map(|set| {
        let is_known = |name: &str| set.library.targets.iter().any(|it| it.key == name);
        let mut features = own.features(text(own), |option| pass.option(option));
        for (_, value) in pass.options() {
            if let OptionValue::Features(on) = value {
                features.0.extend(on);
            }
        }
        for other in engine.registry().targets().filter(|other| other.name != own.name) {
            let is_replaced = other.attribute.is_some() && other.attribute == own.attribute;
            if !is_replaced && (text(other).is_some() || is_known(&other.name)) {
                features.0.extend(other.features(text(other), |name| pass.option(name)).0);
            }
        }
        own.close(&mut features.0);
        features
    });
    features.collect()
}

/// `outer`, with each of `inner` in the place of an attribute of its name.
pub(crate) fn overlaid(outer: &[(Symbol, Symbol)], inner: &[(Symbol, Symbol)]) -> TargetAttributes {
    let mut attributes = TargetAttributes::new();
    for &(name, text) in outer.iter().chain(inner) {
        attributes.retain(|(earlier, _)| *earlier != name);
        attributes.push((name, text));
    }
    attributes
}

/// Features and a width of `index`. It notes whether that width was asked for.
pub(crate) struct Asked<'a> {
    features: &'a Features,
    options: &'a [(String, Word)],
    index_bits: u32,
    pub is_index_asked: Cell<bool>,
}

impl Environment for Asked<'_> {
    fn has(&self, feature: &str) -> bool {
        self.features.0.contains(feature)
    }

    fn option(&self, name: &str) -> Option<Word> {
        self.options.iter().find(|(known, _)| known == name).map(|(_, word)| *word)
    }

    fn index_bits(&self) -> u32 {
        self.is_index_asked.set(true);
        self.index_bits
    }
}
