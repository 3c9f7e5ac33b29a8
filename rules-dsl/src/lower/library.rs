//! Puts what has been lowered into a library, with the fingerprint of each part.

use crate::Fingerprint;
use plumb_ir::{
    Entry, FnDef, FnKey, Intern, Library, Meaning, OpDef, OpKey, Outcome, PassDef, Registry,
    RoleDef, Rule, Structure, TargetDef, TypeDef,
};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Defined {
    pub functions: BTreeMap<FnKey, FnDef>,
    pub ops: BTreeMap<String, OpDef>,
    pub types: Vec<Intern<TypeDef>>,
    pub structures: Vec<(OpKey, Structure)>,
    pub roles: Vec<RoleDef>,
    pub targets: Vec<TargetDef>,
    pub passes: Vec<PassDef>,
    pub rules: Vec<Rule>,
}

impl Defined {
    /// The library, and the fingerprint of each of its rules.
    pub fn into_library(self) -> (Arc<Library>, Vec<Fingerprint>) {
        let mut ops: Vec<_> = self.ops.into_values().collect();
        ops.sort_by_key(|def| def.span);
        let of_ops: FxHashMap<_, _> =
            ops.iter().map(|def| (def.key(), Fingerprint::of_op(def))).collect();
        let op = |def: OpDef| Entry {
            key: def.key(),
            digest: of_ops[&def.key()].short(),
            def: def.into(),
        };
        let function = |(key, def): (FnKey, FnDef)| Entry { key, digest: key.0, def: def.into() };
        let target = |def: TargetDef| Entry {
            key: def.name.clone(),
            digest: Fingerprint::of(&def).short(),
            def: def.into(),
        };
        let is_cast =
            |def: &&OpDef| matches!(def.meaning, Meaning::Cast) && def.dialect() == "builtin";
        let without_rules = Arc::new(Library {
            cast: ops.iter().find(is_cast).map(OpDef::key),
            ops: ops.into_iter().map(op).collect(),
            functions: self.functions.into_iter().map(function).collect(),
            targets: self.targets.into_iter().map(target).collect(),
            structures: self.structures,
            roles: self
                .roles
                .into_iter()
                .map(|def| Entry { key: OpKey::of(&def.op), digest: 0, def: def.into() })
                .collect(),
            types: self.types,
            passes: self.passes,
            ..Library::default()
        });

        let (registry, rules) = (Registry::of(without_rules.clone()), self.rules);
        let fingerprint = |rule: &Rule| {
            let target = without_rules.targets.iter().find(|target| target.key == rule.target);
            Fingerprint::of_rule(&registry, &of_ops, target.map_or(0, |target| target.digest), rule)
        };
        let fingerprints: Vec<_> = rules.iter().map(fingerprint).collect();
        drop(registry);

        let mut library = Arc::into_inner(without_rules).expect("the registry is gone");
        let is_transfer = |index: &usize| matches!(rules[*index].outcome, Outcome::Facts(_));
        library.transfers = (0..rules.len()).filter(is_transfer).collect();
        let entry = |(rule, fingerprint): (Rule, &Fingerprint)| Entry {
            key: rule.root().op,
            digest: fingerprint.short(),
            def: rule.into(),
        };
        library.rules = rules.into_iter().zip(&fingerprints).map(entry).collect();
        (Arc::new(library), fingerprints)
    }
}
