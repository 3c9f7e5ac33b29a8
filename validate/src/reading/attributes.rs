//! The values of a reading's attributes, which each form spells in its own way.

use super::{Mixed, Reading, lacks};
use crate::execute::Stop;
use plumb_ir::{Constant, Scalar, Type, Word};
use plumb_mlir::{AffineMap, Attribute, IntegerSet, Parts, Reader};

/// The most lanes that a dense list of integers may have.
const MAX_LIST: usize = 1 << 16;

pub(super) fn parse(reader: &Reader, text: &str) -> Option<Attribute> {
    reader.entries(&format!("it = {text}")).filter(|it| it.len() == 1)?.remove("it")
}

pub(super) fn numbers(numbers: impl IntoIterator<Item = i64>) -> Attribute {
    let ty = Type::scalar(Scalar::int(64));
    let one = |it: i64| Attribute::Constant(Constant::splat(ty, Word::from(it.cast_unsigned())));
    Attribute::Array(numbers.into_iter().map(one).collect())
}

pub(super) fn integer(attribute: &Attribute) -> Option<i64> {
    attribute.integer()?.as_i256().try_into().ok()
}

pub(super) fn integers(attribute: &Attribute) -> Option<Vec<i64>> {
    attribute.integers(MAX_LIST)?.into_iter().map(|it| it.as_i256().try_into().ok()).collect()
}

/// An enum's words are numbers, a string, a bare word, or `#dialect.name<a, b>` with or without its head.
pub(super) fn add_words<'t>(
    attribute: &'t Attribute,
    cases: &'t [String],
    words: &mut Vec<&'t str>,
) -> Option<()> {
    match attribute {
        Attribute::Array(parts) => parts.iter().try_for_each(|it| add_words(it, cases, words))?,
        Attribute::Other(text) => {
            let inside = text.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
            for word in inside.unwrap_or(text).split([',', '|']) {
                // `#dialect<name word>` is the long spelling.
                words.push(word.split_whitespace().next_back()?.trim_matches('"'));
            }
        }
        number => words.push(cases.get(usize::try_from(integer(number)?).ok()?)?),
    }
    Some(())
}

impl Reading<'_> {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.field(name)?.attribute.as_ref()
    }

    fn read_as<'t, T>(
        &'t self,
        name: &str,
        read: impl FnOnce(&'t Attribute) -> Option<T>,
    ) -> Result<T, Stop> {
        self.attribute(name).and_then(read).ok_or_else(|| lacks(name))
    }

    fn list<T>(&self, name: &str, read: impl Fn(&Attribute) -> Option<T>) -> Result<Vec<T>, Stop> {
        self.read_as(name, |attribute| match attribute {
            Attribute::Array(parts) => parts.iter().map(read).collect(),
            _ => None,
        })
    }

    /// Whether a unit attribute is there, or a boolean one is true.
    pub fn flag(&self, name: &str) -> bool {
        self.attribute(name).is_some_and(|it| integer(it) != Some(0))
    }

    pub fn integer(&self, name: &str) -> Result<i64, Stop> {
        self.read_as(name, integer)
    }

    /// An array, or dense elements. A boolean is zero or one.
    pub fn integers(&self, name: &str) -> Result<Vec<i64>, Stop> {
        self.read_as(name, integers)
    }

    /// A list of lists, such as a reassociation.
    pub fn groups(&self, name: &str) -> Result<Vec<Vec<i64>>, Stop> {
        self.list(name, integers)
    }

    /// The attribute `static_NAME`, with the operands `NAME` or `dynamic_NAME` in their places.
    pub fn mixed(&self, name: &str) -> Result<Vec<Mixed>, Stop> {
        let values = self.field(&format!("dynamic_{name}")).or_else(|| self.field(name));
        let mut values = values.into_iter().flat_map(|field| field.values.iter().copied());
        let entry = |number| match number {
            Parts::DYNAMIC => values.next().map(Mixed::Dynamic),
            _ => Some(Mixed::Static(number)),
        };
        let list: Option<_> =
            self.integers(&format!("static_{name}"))?.into_iter().map(entry).collect();
        list.filter(|_| values.next().is_none()).ok_or_else(|| lacks(name))
    }

    /// The words of a set of flags, or of a list of an enum's cases.
    pub fn cases(&self, name: &str) -> Result<Vec<&str>, Stop> {
        let field = self.def.fields.iter().find(|field| field.name == name);
        let mut words = Vec::new();
        self.read_as(name, |it| add_words(it, &field?.cases, &mut words))?;
        Ok(words)
    }

    pub fn case(&self, name: &str) -> Result<&str, Stop> {
        if let [word] = self.cases(name)?[..] { Ok(word) } else { Err(lacks(name)) }
    }

    /// The name in `@name`, `@"name"` or `"name"`. A nested name is refused, and so is one with an escape.
    pub fn symbol(&self, name: &str) -> Result<&str, Stop> {
        self.read_as(name, |attribute| {
            let text = attribute.text()?.trim_start_matches(['@', ' ']);
            let (word, forbidden) = match text.strip_prefix('"') {
                Some(quoted) => (quoted.strip_suffix('"')?, &['"', '\\'][..]),
                None => (text, &[' '][..]),
            };
            (!word.contains(forbidden)).then_some(word)
        })
    }

    /// An attribute that is a type. A memref's text may differ from that of an equal type.
    pub fn type_attribute(&self, name: &str) -> Result<Type, Stop> {
        self.read_as(name, |it| plumb_mlir::parse_type(it.text()?).ok())
    }

    pub fn map(&self, name: &str) -> Result<AffineMap, Stop> {
        self.read_as(name, AffineMap::of)
    }

    pub fn maps(&self, name: &str) -> Result<Vec<AffineMap>, Stop> {
        self.list(name, AffineMap::of)
    }

    pub fn set(&self, name: &str) -> Result<IntegerSet, Stop> {
        self.read_as(name, IntegerSet::of)
    }
}
