//! Attributes, as values.

use crate::Constant;
use plumb_mlir::{quote_if_needed, strings};
use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// The value of an attribute. It displays as MLIR text, which a builder takes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attribute {
    /// A name that has no value.
    Unit,
    /// A number, `true` or `false`, or `dense<...>`.
    Constant(Constant),
    /// A string, without its quotes and escapes.
    String(String),
    /// `@name`, without the `@`.
    Symbol(String),
    /// `[...]`
    Array(Vec<Attribute>),
    /// `array<T: ...>`, with one element or more.
    DenseArray(Vec<Constant>),
    /// `{...}`
    Dictionary(BTreeMap<String, Attribute>),
    /// Any other, such as a type or a dialect's attribute, as it was written.
    Other(String),
}

/// The text of one string literal.
fn string(text: &str) -> Option<String> {
    strings::unescape(text.strip_prefix('"')?.strip_suffix('"')?)
}

impl Attribute {
    pub(crate) fn of(attribute: plumb_mlir::Attribute) -> Attribute {
        use plumb_mlir::Attribute as Read;
        let constant = |read| if let Read::Constant(it) = read { Some(Constant(it)) } else { None };
        match attribute {
            Read::Unit => Attribute::Unit,
            Read::Constant(constant) => Attribute::Constant(Constant(constant)),
            Read::Array(parts) => Attribute::Array(parts.into_iter().map(Attribute::of).collect()),
            Read::DenseArray(parts) => {
                Attribute::DenseArray(parts.into_iter().filter_map(constant).collect())
            }
            Read::Dictionary(entries) => Attribute::Dictionary(Attribute::entries(entries)),
            Read::Other(text) => {
                let symbol = |name: &str| {
                    string(name).or((quote_if_needed(name) == name).then(|| name.into()))
                };
                let symbol = text.strip_prefix('@').and_then(symbol).map(Attribute::Symbol);
                symbol.or(string(&text).map(Attribute::String)).unwrap_or(Attribute::Other(text))
            }
        }
    }

    pub(crate) fn entries(entries: plumb_mlir::Dictionary) -> BTreeMap<String, Attribute> {
        entries.into_iter().map(|(name, value)| (name, Attribute::of(value))).collect()
    }

    /// The value of an integer, or of `true` or `false`.
    pub fn as_integer(&self) -> Option<i128> {
        if let Attribute::Constant(constant) = self { constant.as_integer() } else { None }
    }

    /// The text of a string, or the name of a symbol.
    pub fn as_str(&self) -> Option<&str> {
        if let Attribute::String(text) | Attribute::Symbol(text) = self { Some(text) } else { None }
    }
}

fn listed<T: Display>(parts: impl IntoIterator<Item = T>) -> String {
    Vec::from_iter(parts.into_iter().map(|part| part.to_string())).join(", ")
}

impl Display for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Attribute::Unit => f.write_str("unit"),
            Attribute::Constant(constant) => constant.fmt(f),
            Attribute::String(text) => f.write_str(&strings::quote(text)),
            Attribute::Symbol(name) => write!(f, "@{}", quote_if_needed(name)),
            Attribute::Array(parts) => write!(f, "[{}]", listed(parts)),
            Attribute::DenseArray(parts) => {
                let Some(ty) = parts.first().map(Constant::ty) else {
                    return f.write_str("array<i64>");
                };
                let suffix = format!(" : {ty}");
                let bare = parts.iter().map(|part| part.to_string().replace(&suffix, ""));
                write!(f, "array<{ty}: {}>", listed(bare))
            }
            Attribute::Dictionary(entries) => {
                let entry =
                    |(name, value): (&String, _)| format!("{} = {value}", quote_if_needed(name));
                write!(f, "{{{}}}", listed(entries.iter().map(entry)))
            }
            Attribute::Other(text) => f.write_str(text),
        }
    }
}
