//! Rule sets, and the passes that they define together.

use crate::matches::RuleId;
use crate::native::Native;
use plumb_ir::{
    Claim, Conflict, DEFAULT_TARGET, Library, OptionValue, PassDef, Registry, Rule, Symbol,
    TargetDef, Type,
};
use std::sync::Arc;

/// A library, and what is proved of it.
#[derive(Clone, Debug)]
pub struct RuleSet {
    pub library: Arc<Library>,
    /// One for each rule. A rule that has none never fires.
    pub claims: Vec<Option<Claim>>,
    /// Without it, the rules are run by the interpreter.
    pub native: Option<Native>,
}

/// How to rewrite. The defaults are what `plumb opt` uses.
#[derive(Clone, Debug)]
pub struct Settings {
    pub allow_approximate: bool,
    /// Runs the interpreter, even where the rules are compiled.
    pub interpret: bool,
    /// Extracts the dearest legal term, which brings an unsound union to light.
    pub worst_cost: bool,
    pub explain: bool,
    pub count_firings: bool,
    pub dump_graphs: bool,
    pub track_values: bool,
    /// The most rules that may fire on account of one op, or of one of its lanes.
    pub max_rewrites: u32,
    /// The most lanes or rows that one op may be split into.
    pub max_lanes: u64,
    /// How many bytes of constants are made before the dead ones are freed.
    pub constant_slack: usize,
    /// The most e-nodes that saturation makes for each op, and the most times that it searches for matches.
    pub max_nodes_per_op: usize,
    pub max_iterations: u32,
    pub cost: Option<CostFn>,
}

/// Takes an op's name, and the types of its params and results. A cost that it gives replaces that of the definition.
#[derive(Clone)]
pub struct CostFn(pub Arc<CostOf>);

type CostOf = dyn Fn(&str, &[Type]) -> Option<u32> + Send + Sync;

impl std::fmt::Debug for CostFn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("CostFn")
    }
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            allow_approximate: false,
            interpret: false,
            worst_cost: false,
            explain: false,
            count_firings: false,
            dump_graphs: false,
            track_values: false,
            max_rewrites: 1000,
            max_lanes: 1 << 16,
            constant_slack: 4 << 20,
            max_nodes_per_op: 200,
            max_iterations: 12,
            cost: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Engine {
    registry: Registry,
    pub(crate) sets: Vec<RuleSet>,
    /// How many rules the sets before each one have.
    rules_before: Vec<u32>,
}

/// A pass of an engine, with its options.
#[derive(Clone, Debug)]
pub struct Pass {
    pub(crate) def: PassDef,
    /// Each set that has rules for it, and its position among that set's passes.
    pub(crate) parts: Vec<(usize, usize)>,
    /// Each option of the pass and of its target. A later value overrides an earlier one.
    options: Vec<(String, OptionValue)>,
    index_bits: Option<u32>,
    /// Whether an option could set the width of `index`, and whether one did.
    has_index_option: bool,
    is_index_given: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PassError {
    #[error("unknown pass '{name}'; the passes are {}", known.join(", "))]
    Unknown { name: String, known: Vec<String> },
    #[error("the pass '{pass}' has no option '{option}'; it has {}", if known.is_empty() { "none".into() } else { known.join(", ") })]
    UnknownOption { pass: String, option: String, known: Vec<String> },
    #[error("the option '{option}' takes {expected}, not '{value}'")]
    BadValue { option: String, value: String, expected: String },
    #[error("the pass '{0}' is given two different targets")]
    TwoTargets(String),
}

impl Engine {
    /// Rules for a pass that exists already are tried before its own.
    pub fn add(&mut self, set: RuleSet) -> Result<(), Conflict> {
        self.registry.add(set.library.clone())?;
        self.rules_before.push(self.rule_count() as u32);
        self.sets.push(set);
        Ok(())
    }

    pub fn sets(&self) -> &[RuleSet] {
        &self.sets
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Each pass's name and summary, sorted.
    pub fn passes(&self) -> Vec<(&str, &str)> {
        let all = self.sets.iter().flat_map(|set| &set.library.passes);
        let mut passes: Vec<_> =
            all.map(|pass| (pass.name.as_str(), pass.summary.as_str())).collect();
        passes.sort_by_key(|(name, _)| *name);
        passes.dedup_by_key(|(name, _)| *name);
        passes
    }

    /// The pass `name`. Each option is a name and a value, which for a flag may be empty.
    pub fn pass(&self, name: &str, options: &[(String, String)]) -> Result<Pass, PassError> {
        let mut def = PassDef {
            name: name.to_owned(),
            target: DEFAULT_TARGET.to_owned(),
            ..PassDef::default()
        };
        let mut parts = Vec::new();
        for (set, rules) in self.sets.iter().enumerate().rev() {
            let Some((position, part)) =
                rules.library.passes.iter().enumerate().find(|(_, pass)| pass.name == name)
            else {
                continue;
            };
            if def.target == DEFAULT_TARGET {
                def.target.clone_from(&part.target);
            } else if ![DEFAULT_TARGET, &def.target].contains(&part.target.as_str()) {
                return Err(PassError::TwoTargets(name.to_owned()));
            }
            def.illegal.extend_from_slice(&part.illegal);
            def.legal.extend_from_slice(&part.legal);
            def.fold.extend_from_slice(&part.fold);
            def.legal_types.extend_from_slice(&part.legal_types);
            def.converts_fully |= part.converts_fully;
            def.options.extend_from_slice(&part.options);
            def.cleanup |= part.cleanup;
            def.saturates |= part.saturates;
            def.reconcile |= part.reconcile;
            parts.push((set, position));
        }
        if parts.is_empty() {
            let known = self.passes().into_iter().map(|(name, _)| name.to_owned()).collect();
            return Err(PassError::Unknown { name: name.to_owned(), known });
        }
        let target = self.registry.target(&def.target);
        let declared = def.options.iter().chain(&target.options).rev();
        let defaults =
            declared.filter_map(|it| Some((it.name.clone(), it.parse(&it.default).ok()?)));
        let mut pass = Pass {
            options: defaults.collect(),
            def,
            parts,
            index_bits: target.index_bits,
            has_index_option: target.index_option.is_some(),
            is_index_given: false,
        };
        options.iter().try_for_each(|(option, value)| pass.set_option(target, option, value))?;
        Ok(pass)
    }

    pub(crate) fn rule(&self, id: RuleId) -> &Rule {
        &self.sets[id.set as usize].library.rules[id.index as usize].def
    }

    pub(crate) fn rule_count(&self) -> usize {
        self.sets.iter().map(|set| set.claims.len()).sum()
    }

    /// A number below [`Engine::rule_count`] that no other rule has.
    pub(crate) fn rule_number(&self, id: RuleId) -> u32 {
        self.rules_before[id.set as usize] + id.index
    }

    pub(crate) fn claim(&self, id: RuleId) -> Option<Claim> {
        self.sets[id.set as usize].claims[id.index as usize]
    }
}

impl Pass {
    pub fn name(&self) -> &str {
        &self.def.name
    }

    pub fn converts_fully(&self) -> bool {
        self.def.converts_fully
    }

    /// The width of `index`, unless the pass holds at both.
    pub fn index_bits(&self) -> Option<u32> {
        self.index_bits
    }

    /// That width in ops that have these target attributes, outermost first. The error is a width that
    /// their data layout gives, and that the pass does not have.
    pub fn index_bits_in(&self, attributes: &[(Symbol, Symbol)]) -> Result<Option<u32>, Symbol> {
        let layout = attributes.iter().rfind(|(name, _)| name.as_str() == plumb_ir::INDEX_LAYOUT);
        let Some(&(_, width)) = layout.filter(|_| !self.is_index_given) else {
            return Ok(self.index_bits);
        };
        match (width.parse(), self.index_bits) {
            (Ok(32 | 64), None) => Ok(None),
            (Ok(bits @ (32 | 64)), Some(own)) if bits == own || self.has_index_option => {
                Ok(Some(bits))
            }
            _ => Err(width),
        }
    }

    fn set_option(
        &mut self,
        target: &TargetDef,
        option: &str,
        value: &str,
    ) -> Result<(), PassError> {
        let bad = |expected| PassError::BadValue {
            option: option.to_owned(),
            value: value.to_owned(),
            expected,
        };
        let declared = || self.def.options.iter().chain(&target.options);
        if target.index_option.as_deref() == Some(option) {
            self.is_index_given = value != "0";
            self.index_bits = match value {
                "0" => target.index_bits,
                "32" => Some(32),
                "64" => Some(64),
                _ => return Err(bad("32 or 64".into())),
            };
        } else if let Some(def) = declared().find(|known| known.name == option) {
            self.options.push((option.to_owned(), def.parse(value).map_err(bad)?));
        } else {
            let known =
                declared().map(|it| &it.name).chain(&target.index_option).cloned().collect();
            return Err(PassError::UnknownOption {
                pass: self.def.name.clone(),
                option: option.to_owned(),
                known,
            });
        }
        Ok(())
    }

    /// The value that an option of the pass has.
    pub(crate) fn option(&self, name: &str) -> Option<OptionValue> {
        self.options.iter().rev().find(|(given, _)| given == name).map(|(_, value)| value.clone())
    }

    /// Each of those, by name.
    pub(crate) fn options(&self) -> impl Iterator<Item = (&str, OptionValue)> {
        self.options.iter().filter_map(|(name, _)| Some((name.as_str(), self.option(name)?)))
    }
}
