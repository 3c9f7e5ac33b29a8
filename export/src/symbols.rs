//! The enumerators by which generated code names ops, targets, features and sets.

use crate::names::Names;
use crate::text::{Code, quoted};
use itertools::Itertools;
use plumb_codegen::ShapeKind;
use plumb_ir::{
    FloatKind, Intern, OpDef, OpKey, Registry, Scalar, Signedness, TargetDef, TypeClass, TypeDef,
    TypeSet,
};
use std::collections::HashMap;
use std::hash::Hash;

/// An enum of C++, which grows as its entries are named.
pub struct Enum<K> {
    name: &'static str,
    /// Each entry, its enumerator, and what that stands for.
    pub entries: Vec<(K, String, String)>,
    places: HashMap<K, usize>,
    names: Names,
}

impl<K: Clone + Eq + Hash> Enum<K> {
    fn new(name: &'static str) -> Self {
        Enum { name, entries: Vec::new(), places: HashMap::new(), names: Names::default() }
    }

    fn add(&mut self, key: &K, describe: impl FnOnce(&mut Names) -> (String, String)) -> String {
        if !self.places.contains_key(key) {
            let (name, meaning) = describe(&mut self.names);
            self.places.insert(key.clone(), self.entries.len());
            self.entries.push((key.clone(), name, meaning));
        }
        self.get(key)
    }

    fn get(&self, key: &K) -> String {
        format!("{}::{}", self.name, self.entries[self.places[key]].1)
    }

    pub fn print(&self, code: &mut Code, value: impl Fn(&K) -> Option<String>) {
        if self.entries.is_empty() {
            return code.line(format!("enum class {} : unsigned {{}};", self.name));
        }
        code.open(format!("enum class {} : unsigned", self.name));
        for (key, name, meaning) in &self.entries {
            code.comment("///", meaning);
            code.line(format!(
                "{name}{},",
                value(key).map(|it| format!(" = {it}")).unwrap_or_default()
            ));
        }
        code.close(";");
    }
}

pub struct Symbols<'a> {
    pub registry: &'a Registry,
    /// Sorted by name.
    pub defs: Vec<&'a OpDef>,
    pub declared: Vec<Intern<TypeDef>>,
    pub ops: Enum<OpKey>,
    pub targets: Enum<String>,
    pub features: Enum<String>,
    pub type_sets: Enum<TypeSet>,
    pub shape_sets: Enum<u32>,
}

pub fn int_kind(sign: Signedness) -> &'static str {
    ["ElemKind::Int", "ElemKind::SignedInt", "ElemKind::UnsignedInt"][sign as usize]
}

impl<'a> Symbols<'a> {
    pub fn new(registry: &'a Registry) -> Symbols<'a> {
        let mut symbols = Symbols {
            registry,
            defs: registry.ops().sorted_by_key(|def| &def.name).collect(),
            declared: registry.types().collect(),
            ops: Enum::new("OpId"),
            targets: Enum::new("TargetId"),
            features: Enum::new("Feature"),
            type_sets: Enum::new("Types"),
            shape_sets: Enum::new("Shapes"),
        };
        for def in &symbols.defs {
            symbols
                .ops
                .add(&def.key(), |names| (names.enumerator(&def.name, 28, "Op"), String::new()));
        }
        for TargetDef { name, .. } in registry.targets() {
            symbols
                .targets
                .add(name, |names| (names.enumerator(name, 28, "Target"), String::new()));
        }
        symbols
    }

    pub fn op(&self, op: OpKey) -> String {
        self.ops.get(&op)
    }

    pub fn target(&self, name: &str) -> String {
        self.targets.get(&name.to_owned())
    }

    pub fn feature(&mut self, name: &str) -> String {
        self.features
            .add(&name.to_owned(), |names| (names.enumerator(name, 28, "Has"), String::new()))
    }

    pub fn declared_index(&self, def: Intern<TypeDef>) -> usize {
        self.declared.iter().position(|it| *it == def).unwrap_or(self.declared.len())
    }

    pub fn types(&mut self, set: &TypeSet) -> String {
        self.type_sets.add(set, |names| {
            let text = set.to_string();
            let stem = crate::names::camel(&text.replace("..", " to "));
            (names.fresh(if stem.is_empty() { "Empty" } else { &stem }, 24, ""), text)
        })
    }

    pub fn shapes(&mut self, kinds: impl IntoIterator<Item = ShapeKind>) -> String {
        let mask = kinds.into_iter().fold(0, |mask, kind| mask | 1 << kind as u32);
        self.shape_sets.add(&mask, |names| {
            let span = |first: ShapeKind, last: ShapeKind| (2 << last as u32) - (1 << first as u32);
            let families = [
                ("Scalar", span(ShapeKind::Scalar, ShapeKind::Scalar)),
                ("Vector", span(ShapeKind::Vector0d, ShapeKind::ScalableNd)),
                ("Tensor", span(ShapeKind::SingleTensor, ShapeKind::UnrankedTensor)),
                ("StaticTensor", span(ShapeKind::SingleTensor, ShapeKind::StaticTensor)),
            ];
            let families = families.map(|(name, bits)| (name.to_owned(), bits));
            let kinds = ShapeKind::ALL.iter().map(|kind| (format!("{kind:?}"), 1 << *kind as u32));
            let (mut left, mut words) = (mask, Vec::new());
            for (name, bits) in families.into_iter().chain(kinds) {
                if left & bits == bits {
                    left &= !bits;
                    words.push(name);
                }
            }
            let stem = if words.is_empty() { "Empty".to_owned() } else { words.concat() };
            (names.fresh(&stem, 28, ""), words.join(" | "))
        })
    }

    /// A `TypeClass` of C++.
    pub fn class(&self, class: TypeClass) -> String {
        let (kind, low, high) = match class {
            TypeClass::One(Scalar::Int(width, sign)) => (int_kind(sign), width, width),
            TypeClass::Widths(low, high, sign) => (int_kind(sign), low, high),
            TypeClass::Ints(sign) => (int_kind(sign), 0, Scalar::MAX_WIDTH),
            TypeClass::One(Scalar::Index) => ("ElemKind::Index", 0, 0),
            TypeClass::One(Scalar::Float(kind)) => ("ElemKind::Float", kind as u32, kind as u32),
            TypeClass::Floats => ("ElemKind::Float", 0, FloatKind::ALL.len() as u32 - 1),
            TypeClass::One(Scalar::Number(width)) => ("ElemKind::Number", width, width),
            TypeClass::Numbers(count) => ("ElemKind::Number", 1, count),
            TypeClass::Opaque => ("ElemKind::Opaque", 0, 0),
            TypeClass::Declared(def) => {
                let index = self.declared_index(def) as u32;
                ("ElemKind::Declared", index, index)
            }
            TypeClass::One(one) => {
                return format!("{{ElemKind::Opaque, 0, 0, {}}}", quoted(&one.to_string()));
            }
        };
        format!("{{{kind}, {low}, {high}}}")
    }
}
