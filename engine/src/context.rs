//! The machine in force at a place in the program, and what has been worked out for it.

use crate::engine::{Engine, Pass};
use crate::fold::{Folder, FolderKey};
use crate::instance::Instances;
use plumb_ir::{Environment, Features, Symbol, TargetDef};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::rc::Rc;

/// The name and text of each target attribute in force.
pub(crate) type TargetAttributes = Vec<(Symbol, Symbol)>;

pub(crate) struct Context {
    pub attributes: TargetAttributes,
    /// What `has` answers in each of the engine's rule sets.
    pub features: Vec<Features>,
    /// The width of `index`, unless rewrites must hold at both.
    pub index_bits: Option<u32>,
    /// A width that the data layout gives `index`, and the pass does not have.
    pub foreign_index: Option<Symbol>,
    pub instances: Instances,
    pub folders: FxHashMap<FolderKey, Option<Rc<Folder>>>,
    pub commuting: FxHashMap<FolderKey, bool>,
}

impl Context {
    /// A feature belongs to the program, not to the pass, so every target has its say. Only the defaults of a
    /// target that a rule set does not know are kept from it: its own may use the same words.
    pub fn new(engine: &Engine, pass: &Pass, attributes: TargetAttributes) -> Context {
        let own = engine.registry().target(&pass.def.target);
        let text = |target: &TargetDef| {
            let name = target.attribute.as_ref()?;
            attributes.iter().find(|(found, _)| **found == *name).map(|(_, text)| text.as_str())
        };
        let features = engine.sets.iter().map(|set| {
            let is_known = |name: &str| set.library.targets.iter().any(|it| it.key == name);
            let mut features = own.features(text(own), |option| pass.option(option));
            for other in engine.registry().targets().filter(|other| other.name != own.name) {
                let is_replaced = other.attribute.is_some() && other.attribute == own.attribute;
                if !is_replaced && (text(other).is_some() || is_known(&other.name)) {
                    features.0.extend(other.features(text(other), |name| pass.option(name)).0);
                }
            }
            own.close(&mut features.0);
            features
        });
        let features = features.collect();
        let index_bits = pass.index_bits_in(&attributes);
        Context {
            index_bits: index_bits.unwrap_or(pass.index_bits()),
            foreign_index: index_bits.err(),
            attributes,
            features,
            instances: Instances::default(),
            folders: FxHashMap::default(),
            commuting: FxHashMap::default(),
        }
    }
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
    index_bits: u32,
    pub is_index_asked: Cell<bool>,
}

impl<'a> Asked<'a> {
    pub fn new(features: &'a Features, index_bits: u32) -> Asked<'a> {
        Asked { features, index_bits, is_index_asked: Cell::new(false) }
    }
}

impl Environment for Asked<'_> {
    fn has(&self, feature: &str) -> bool {
        self.features.0.contains(feature)
    }

    fn index_bits(&self) -> u32 {
        self.is_index_asked.set(true);
        self.index_bits
    }
}
