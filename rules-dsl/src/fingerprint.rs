//! Hashes of definitions. Comments, layout and an op's spelling in MLIR do not enter them.

use crate::Uses;
use plumb_ir::{OpDef, OpKey, Registry, Rule};
use rustc_hash::FxHashMap;
use serde::Serialize;
use sha2::{Digest, Sha256};
use std::fmt;

/// A hash of the prover's source, which the build script makes. A change to it makes every proof stale.
const PROVER: &str = env!("PLUMB_PROVER");

/// A hash of a rule and of everything that its meaning depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Fingerprint(u128);

impl Fingerprint {
    /// The least and the greatest.
    pub(crate) const BOUNDS: [Fingerprint; 2] = [Fingerprint(0), Fingerprint(u128::MAX)];

    pub(crate) fn of(value: &impl Serialize) -> Fingerprint {
        let digest =
            Sha256::digest(serde_json::to_vec(value).expect("every definition can be encoded"));
        Fingerprint(digest[..16].iter().fold(0, |hash, byte| hash << 8 | u128::from(*byte)))
    }

    pub(crate) fn of_op(def: &OpDef) -> Fingerprint {
        let vars: Vec<_> = def.type_vars.iter().map(|var| (&var.set, &var.computed)).collect();
        let conditions: Vec<_> = def.conditions.iter().map(|(condition, _)| condition).collect();
        let signature =
            (&def.name, vars, &def.params, &def.results, &def.shapes, &def.fields, conditions);
        Fingerprint::of(&(
            signature,
            &def.requires,
            &def.meaning,
            (def.commutative, def.associative, def.variadic),
            def.in_bounds,
            &def.constants,
            &def.assumes,
        ))
    }

    pub(crate) fn of_obligations(def: &OpDef) -> Fingerprint {
        Fingerprint::of(&(PROVER, Fingerprint::of_op(def)))
    }

    /// A helper's key is the hash of its definition, so helpers are covered by whatever calls them.
    pub(crate) fn of_rule(
        registry: &Registry,
        ops: &FxHashMap<OpKey, Fingerprint>,
        target: u64,
        rule: &Rule,
    ) -> Fingerprint {
        let used: Vec<_> = Uses::of(registry, rule).ops.iter().map(|op| ops[op]).collect();
        Fingerprint::of(&(PROVER, rule, used, target))
    }

    pub(crate) fn short(self) -> u64 {
        self.0 as u64
    }

    pub(crate) fn parse(text: &str) -> Option<Fingerprint> {
        let is_hex = text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        u128::from_str_radix(text, 16).ok().filter(|_| is_hex).map(Fingerprint)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}
