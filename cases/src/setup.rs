//! The options and features that a case runs with.

use plumb_ir::{
    OptionDef, OptionKind, OptionValue, PassDef, Registry, Symbol, TargetDef, Word, symbol,
};
use plumb_semantics::{Answers, Environment};
use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};

/// What a pass is told beside its input.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Setup {
    /// The options that do not have their defaults.
    pub options: BTreeMap<String, String>,
    /// The words of every target's attribute. With none, each target has its default features.
    pub features: Option<BTreeSet<String>>,
    pub allows_approximate: bool,
    /// Whether an optional rule fires even where it does not pay, which alone it seldom does.
    pub forces_optional: bool,
}

/// What a [`Setup`] comes to.
pub(crate) struct Platform {
    pub features: BTreeSet<String>,
    values: Vec<(String, Word)>,
    /// The width of `index`, unless rules must hold at both.
    pub index_bits: Option<u32>,
}

/// A platform at one width of `index`. It notes whether that width was asked for.
pub(crate) struct Asked<'a> {
    platform: &'a Platform,
    index_bits: u32,
    pub is_index_asked: Cell<bool>,
}

/// The setups of one pass.
#[derive(Clone, Copy)]
pub(crate) struct Setups<'a> {
    pub registry: &'a Registry,
    pub pass: &'a PassDef,
}

impl Setup {
    /// The name and text of each attribute of the enclosing module. Only a target attribute's words count, so
    /// none needs its own syntax.
    pub fn attributes(&self, registry: &Registry) -> Vec<(Symbol, Symbol)> {
        let Some(words) = &self.features else { return Vec::new() };
        let text = symbol(&format!("#plumb.on<[{}]>", itertools::join(words, ", ")));
        let names = BTreeSet::from_iter(registry.targets().filter_map(|it| it.attribute.as_ref()));
        names.into_iter().map(|name| (symbol(name), text)).collect()
    }

    fn with_option(&self, name: &str, value: &str, default: &str) -> Setup {
        let mut changed = self.clone();
        match value == default {
            true => changed.options.remove(name),
            false => changed.options.insert(name.to_owned(), value.to_owned()),
        };
        changed
    }
}

impl Platform {
    pub fn at(&self, index_bits: u32) -> Asked<'_> {
        Asked { platform: self, index_bits, is_index_asked: Cell::new(false) }
    }

    pub fn main_index_bits(&self) -> u32 {
        self.index_bits.unwrap_or(64)
    }

    pub fn value(&self, option: &str) -> Option<Word> {
        self.values.iter().find(|(name, _)| name == option).map(|(_, word)| *word)
    }
}

impl Environment for Asked<'_> {
    fn has(&self, feature: &str) -> bool {
        self.platform.features.contains(feature)
    }

    fn index_bits(&self) -> u32 {
        self.is_index_asked.set(true);
        self.index_bits
    }

    fn option(&self, name: &str) -> Option<Word> {
        self.platform.value(name)
    }
}

/// The features that an option can turn on.
fn features_of(option: &OptionDef) -> Vec<String> {
    match &option.kind {
        OptionKind::Flag => vec![option.identifier()],
        OptionKind::OneOf(cases) | OptionKind::List(cases) => {
            cases.iter().map(|case| option.feature(case)).collect()
        }
        OptionKind::Value(_) => Vec::new(),
    }
}

impl<'a> Setups<'a> {
    fn target(self) -> &'a TargetDef {
        self.registry.target(&self.pass.target)
    }

    fn options(self) -> impl Iterator<Item = &'a OptionDef> {
        self.pass.options.iter().chain(&self.target().options)
    }

    pub fn platform(self, setup: &Setup) -> Platform {
        let value = |option: &OptionDef| {
            option.parse(setup.options.get(&option.name).unwrap_or(&option.default)).ok()
        };
        let given = |name: &str| value(self.options().find(|option| option.name == name)?);
        let words = setup.features.as_ref().map(|words| itertools::join(words, " "));
        let (mut features, mut values) = (BTreeSet::new(), Vec::new());
        for target in self.registry.targets() {
            let text = words.as_deref().filter(|_| target.attribute.is_some());
            features.extend(target.features(text, given).0);
        }
        for option in self.options() {
            match value(option) {
                Some(OptionValue::Features(on)) => features.extend(on),
                Some(OptionValue::Value(word)) => values.push((option.name.clone(), word)),
                None => {}
            }
        }
        self.target().close(&mut features);
        let option = self.target().index_option.as_ref().and_then(|it| setup.options.get(it));
        let index_bits = option.and_then(|bits| bits.parse().ok()).or(self.target().index_bits);
        Platform { features, values, index_bits }
    }

    /// A setup that gives these answers, if there is one.
    pub fn answering(self, answers: &Answers) -> Option<Setup> {
        let absent = answers.absent.iter().map(|feature| (feature, false));
        let wanted =
            Vec::from_iter(absent.chain(answers.setting.features.0.iter().map(|it| (it, true))));
        let wrong = |setup: &Setup| {
            let features = self.platform(setup).features;
            wanted.iter().filter(|(name, is_on)| features.contains(*name) != *is_on).count()
        };
        let mut setup = Setup::default();
        for (feature, is_on) in &wanted {
            if self.platform(&setup).features.contains(*feature) != *is_on {
                setup = self.flipped(&setup, feature).into_iter().min_by_key(wrong)?;
            }
        }
        if answers.uses_index {
            setup = self.with_index(&setup, answers.setting.index_bits).unwrap_or(setup);
        }
        (wrong(&setup) == 0).then_some(setup)
    }

    /// The nearest setups in which `feature` may have the other answer.
    pub fn flipped(self, setup: &Setup, feature: &str) -> Vec<Setup> {
        let features = self.platform(setup).features;
        if let Some(option) =
            self.options().find(|it| features_of(it).iter().any(|it| it == feature))
        {
            let values = match &option.kind {
                OptionKind::OneOf(cases) => cases.clone(),
                OptionKind::List(cases) => {
                    let is_on = |case: &&String| {
                        let own = option.feature(case);
                        features.contains(&own) != (own == feature)
                    };
                    vec![itertools::join(cases.iter().filter(is_on), ",")]
                }
                _ => vec![(!features.contains(feature)).to_string()],
            };
            let set = |value: &String| setup.with_option(&option.name, value, &option.default);
            return values.iter().map(set).filter(|it| it != setup).collect();
        }
        let stated = || self.registry.targets().filter(|target| target.attribute.is_some());
        if stated().next().is_none() {
            return Vec::new();
        }
        let defaults = || stated().flat_map(|target| target.default_features.clone()).collect();
        let mut words = setup.features.clone().unwrap_or_else(defaults);
        if features.contains(feature) {
            words.retain(|word| {
                let mut implied = BTreeSet::from([word.clone()]);
                stated().for_each(|target| target.close(&mut implied));
                !implied.contains(feature)
            });
        } else {
            words.insert(feature.to_owned());
        }
        vec![Setup { features: Some(words), ..setup.clone() }]
    }

    /// The same with `index` at this width, if an option sets that.
    pub fn with_index(self, setup: &Setup, bits: u32) -> Option<Setup> {
        let default = self.target().index_bits.map(|it| it.to_string()).unwrap_or_default();
        Some(setup.with_option(self.target().index_option.as_ref()?, &bits.to_string(), &default))
    }

    pub fn with_value(self, setup: &Setup, name: &str, word: Word) -> Setup {
        let default = self.options().find(|it| it.name == name).map_or("", |it| &it.default);
        setup.with_option(name, &word.to_string(), default)
    }
}
