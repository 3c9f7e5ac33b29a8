//! The targets under which the two sides are read: each under its own, or else under any.

use super::file::Function;
use crate::execute::Stop;
use plumb_ir::{Features, Registry, Symbol};
use std::collections::{BTreeMap, BTreeSet};

/// Every combination of the open features is tried.
const MAX_OPEN: usize = 6;

/// The features of all targets. An attribute hides those of its name before it.
pub(crate) fn features(registry: &Registry, attributes: &[(Symbol, Symbol)]) -> Features {
    let of_targets = registry.targets().flat_map(|target| {
        let own = attributes.iter().rfind(|(name, _)| target.attribute.as_ref() == Some(&**name));
        target.features(own.map(|(_, text)| text.as_str()), |_| None).0
    });
    Features(of_targets.collect())
}

pub(super) struct Targets<'a> {
    registry: &'a Registry,
    /// The attributes that name a target on each side.
    named: [Vec<(Symbol, Symbol)>; 2],
}

/// The features of each side, and the words for those that no attribute fixes.
pub(super) type Variant = ([Features; 2], String);

impl<'a> Targets<'a> {
    pub fn of(registry: &'a Registry, functions: [&Function; 2]) -> Targets<'a> {
        let named =
            functions.map(|it| [it.around.targets.clone(), it.file.targets_of(it.op)].concat());
        Targets { registry, named }
    }

    pub fn stated(&self) -> [Features; 2] {
        self.named.each_ref().map(|named| features(self.registry, named))
    }

    /// Whether `side` leaves open the features that the ops of `dialect` read.
    fn is_open(&self, side: usize, dialect: &str) -> bool {
        let own = self.registry.targets().find(|target| target.name == dialect);
        let own = own.and_then(|target| target.attribute.as_deref());
        !self.named[side].iter().any(|(name, _)| own.is_none_or(|own| own == name.as_str()))
    }

    /// Each way to settle the features that were `read` and are left open. If both sides leave one open,
    /// they are for one target, and so agree on it.
    pub fn variants(&self, read: &[BTreeSet<(String, String)>; 2]) -> Result<Vec<Variant>, Stop> {
        let mut open = BTreeMap::new();
        for (side, read) in read.iter().enumerate() {
            for (feature, dialect) in read.iter().filter(|(_, dialect)| self.is_open(side, dialect))
            {
                open.insert(feature, [0, 1].map(|side| self.is_open(side, dialect)));
            }
        }
        if open.len() > MAX_OPEN {
            let message =
                format!("its ops read more than {MAX_OPEN} features of a target that is not named");
            return Err(Stop::unsupported(message));
        }
        let variant = |chosen: usize| {
            let (mut features, mut words) = (self.stated(), Vec::new());
            for (at, (&feature, sides)) in open.iter().enumerate() {
                let has = chosen >> at & 1 == 1;
                for (features, _) in features.iter_mut().zip(sides).filter(|(_, is_open)| **is_open)
                {
                    if has {
                        features.0.insert(feature.clone())
                    } else {
                        features.0.remove(feature)
                    };
                }
                let whose = match sides {
                    [true, false] => "the original's target",
                    [false, true] => "the new target",
                    _ => "the target",
                };
                words.push(format!("{whose} {} {feature}", if has { "has" } else { "lacks" }));
            }
            // No target has a feature without those that it implies.
            let is_closed = |Features(features): &Features| {
                let mut implications = self.registry.targets().flat_map(|it| &it.implications);
                implications.all(|(from, to)| {
                    !open.contains_key(from)
                        || !open.contains_key(to)
                        || features.contains(to)
                        || !features.contains(from)
                })
            };
            features.iter().all(is_closed).then(|| (features, words.join(", and ")))
        };
        Ok((0..1 << open.len()).filter_map(variant).collect())
    }
}
