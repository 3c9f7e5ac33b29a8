//! Sets of definitions, and the registry that joins them at run time.

use crate::{
    Expr, FnDef, FnKey, Intern, OpDef, OpKey, PassDef, RoleDef, Rule, Structure, TargetDef, TypeDef,
};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// Start-up decodes thousands of hashes, which are slow to read as numbers of variable length.
/// In JSON, which fingerprints are made of, a hash is a number.
pub(crate) mod hash {
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(hash: &u64, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => serializer.serialize_u64(*hash),
            false => serializer.serialize_bytes(&hash.to_le_bytes()),
        }
    }

    #[inline]
    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
        let bytes = <&[u8]>::deserialize(deserializer)?;
        bytes.try_into().map(u64::from_le_bytes).map_err(de::Error::custom)
    }
}

/// A definition that is decoded when it is first used, so that start-up pays only for what it needs.
#[derive(Debug)]
pub struct Lazy<T> {
    bytes: &'static [u8],
    value: OnceLock<Box<T>>,
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Lazy { bytes: &[], value: OnceLock::from(Box::new(value)) }
    }
}

impl<T: DeserializeOwned> std::ops::Deref for Lazy<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value
            .get_or_init(|| postcard::from_bytes(self.bytes).expect("the macro encoded this table"))
    }
}

#[derive(Debug)]
pub struct Entry<K, T> {
    pub key: K,
    /// A hash of the definition and all that it uses.
    pub digest: u64,
    pub def: Lazy<T>,
}

/// Entries are encoded as an index and then the definitions, so that start-up touches no page of those.
mod table {
    use super::{Entry, Lazy};
    use serde::de::{self, DeserializeOwned};
    use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};
    use std::sync::OnceLock;

    /// A key, a digest, and the length of the definition.
    #[derive(Serialize, Deserialize)]
    struct Row<K>(K, #[serde(with = "super::hash")] u64, usize);

    pub fn serialize<K: Serialize, T: Serialize + DeserializeOwned, S: Serializer>(
        entries: &[Entry<K, T>],
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let (mut index, mut defs) = (Vec::new(), Vec::new());
        for Entry { key, digest, def } in entries {
            let def = postcard::to_stdvec::<T>(def).map_err(ser::Error::custom)?;
            let row = Row(key, *digest, def.len());
            index = postcard::to_extend(&row, index).map_err(ser::Error::custom)?;
            defs.extend(def);
        }
        (entries.len(), index, defs).serialize(serializer)
    }

    pub fn deserialize<'de: 'static, K: DeserializeOwned, T, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Vec<Entry<K, T>>, D::Error> {
        let (count, index, mut defs) = <(usize, &[u8], &[u8])>::deserialize(deserializer)?;
        let (mut index, mut entries) =
            (postcard::Deserializer::from_bytes(index), Vec::with_capacity(count));
        for _ in 0..count {
            let Row(key, digest, length) =
                Row::deserialize(&mut index).map_err(de::Error::custom)?;
            let bytes;
            (bytes, defs) = defs.split_at(length);
            let def = Lazy { bytes, value: OnceLock::new() };
            entries.push(Entry { key, digest, def });
        }
        Ok(entries)
    }
}

/// Everything that one set of `.rules` files defines or imports.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'static"))]
pub struct Library {
    #[serde(with = "table")]
    pub ops: Vec<Entry<OpKey, OpDef>>,
    #[serde(with = "table")]
    pub functions: Vec<Entry<FnKey, FnDef>>,
    #[serde(with = "table")]
    pub targets: Vec<Entry<String, TargetDef>>,
    /// Rules and transfer functions, each keyed by the op at its root.
    #[serde(with = "table")]
    pub rules: Vec<Entry<OpKey, Rule>>,
    /// Which of `rules` are transfer functions.
    pub transfers: Vec<usize>,
    pub types: Vec<Intern<TypeDef>>,
    pub passes: Vec<PassDef>,
    pub structures: Vec<(OpKey, Structure)>,
    /// No proof depends on a role, so these have no digest.
    #[serde(with = "table")]
    pub roles: Vec<Entry<OpKey, RoleDef>>,
    /// The op that joins a converted value to the code around it.
    pub cast: Option<OpKey>,
}

impl Library {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("every definition can be encoded")
    }

    /// Opens the output of [`Library::to_bytes`].
    pub fn from_static(bytes: &'static [u8]) -> Library {
        postcard::from_bytes(bytes).expect("the macro encoded this table")
    }
}

/// Two libraries define one name differently.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is defined twice, with different meanings")]
pub struct Conflict(pub String);

/// The definitions of several libraries, by key.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    libraries: Vec<Arc<Library>>,
    ops: FxHashMap<OpKey, (usize, usize)>,
    functions: FxHashMap<FnKey, (usize, usize)>,
    structures: FxHashMap<OpKey, Structure>,
}

impl Registry {
    pub fn of(library: Arc<Library>) -> Registry {
        let mut registry = Registry::default();
        registry.insert(library);
        registry
    }

    /// Adds a library, unless it disagrees with what is here: its proofs would not hold of these ops.
    pub fn add(&mut self, library: Arc<Library>) -> Result<(), Conflict> {
        for entry in &library.ops {
            if self.op_entry(entry.key).is_some_and(|known| known.digest != entry.digest) {
                return Err(Conflict(entry.def.name.clone()));
            }
        }
        for entry in &library.targets {
            if self.target_entry(&entry.key).is_some_and(|known| known.digest != entry.digest) {
                return Err(Conflict(entry.key.clone()));
            }
        }
        for def in &library.types {
            if self.types().any(|known| known.name == def.name && known != *def) {
                return Err(Conflict(def.name.clone()));
            }
        }
        self.insert(library);
        Ok(())
    }

    fn insert(&mut self, library: Arc<Library>) {
        let at = self.libraries.len();
        self.ops.reserve(library.ops.len());
        for (index, entry) in library.ops.iter().enumerate() {
            self.ops.entry(entry.key).or_insert((at, index));
        }
        let functions = library.functions.iter().enumerate();
        self.functions.extend(functions.map(|(index, entry)| (entry.key, (at, index))));
        self.structures.extend(library.structures.iter().copied());
        self.libraries.push(library);
    }

    #[inline]
    fn op_entry(&self, key: OpKey) -> Option<&Entry<OpKey, OpDef>> {
        self.ops.get(&key).map(|&(library, index)| &self.libraries[library].ops[index])
    }

    fn target_entry(&self, name: &str) -> Option<&Entry<String, TargetDef>> {
        self.libraries.iter().flat_map(|library| &library.targets).find(|entry| entry.key == name)
    }

    pub fn libraries(&self) -> &[Arc<Library>] {
        &self.libraries
    }

    /// The definition behind a key that came from this registry.
    #[inline]
    pub fn op(&self, key: OpKey) -> &OpDef {
        &self.op_entry(key).expect("the op is registered").def
    }

    #[inline]
    pub fn find_op(&self, name: &str) -> Option<&OpDef> {
        self.op_entry(OpKey::of(name)).map(|entry| &*entry.def).filter(|def| def.name == name)
    }

    /// Every op and extern, in the order defined.
    pub fn ops(&self) -> impl Iterator<Item = &OpDef> {
        let mut places: Vec<_> = self.ops.values().copied().collect();
        places.sort_unstable();
        places.into_iter().map(|(library, index)| &*self.libraries[library].ops[index].def)
    }

    pub fn function(&self, key: FnKey) -> &FnDef {
        let (library, index) = self.functions[&key];
        &self.libraries[library].functions[index].def
    }

    /// Visits every part of `expr`, and once each of the helpers that it calls.
    pub fn walk<'a>(&'a self, expr: &'a Expr, visit: &mut impl FnMut(&'a Expr)) {
        expr.walk_with_helpers(|key| self.function(key), visit);
    }

    /// Which of [`Registry::libraries`] defines an op of this registry.
    pub fn library_of(&self, op: OpKey) -> usize {
        self.ops[&op].0
    }

    /// The target that a pass or rule of this registry names.
    pub fn target(&self, name: &str) -> &TargetDef {
        &self.target_entry(name).expect("the target is registered").def
    }

    /// The declared types. One that several libraries have comes once for each.
    pub fn types(&self) -> impl Iterator<Item = Intern<TypeDef>> {
        self.libraries.iter().flat_map(|library| &library.types).copied()
    }

    pub fn targets(&self) -> impl Iterator<Item = &TargetDef> {
        self.libraries.iter().flat_map(|library| &library.targets).map(|entry| &*entry.def)
    }

    /// See [`Library::cast`].
    pub fn cast(&self) -> OpKey {
        self.libraries.iter().find_map(|library| library.cast).expect("every file imports the cast")
    }

    pub fn role(&self, op_name: &str) -> Option<&RoleDef> {
        let mut roles = self.libraries.iter().rev().flat_map(|library| &library.roles);
        let key = OpKey::of(op_name);
        roles.find(|entry| entry.key == key).map(|entry| &*entry.def)
    }

    /// Every role. One that several libraries have comes once for each.
    pub fn roles(&self) -> impl Iterator<Item = &RoleDef> {
        self.libraries.iter().flat_map(|library| &library.roles).map(|entry| &*entry.def)
    }

    pub fn structure(&self, op_name: &str) -> Structure {
        self.structures.get(&OpKey::of(op_name)).copied().unwrap_or_default()
    }
}
