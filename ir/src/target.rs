//! Targets: which types and shapes are native, and what holds the others.

use crate::{Expr, OpKey, OptionDef, OptionValue, Scalar, Shape, ShapeSet, TypeSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The target of a pass that names none.
pub const DEFAULT_TARGET: &str = "builtin";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TargetDef {
    pub name: String,
    /// The attribute of an enclosing op whose words are the features.
    pub attribute: Option<String>,
    pub default_features: Vec<String>,
    pub implications: Vec<(String, String)>,
    pub options: Vec<OptionDef>,
    /// `None` leaves the width open: rules must then hold at both 32 and 64 bits.
    pub index_bits: Option<u32>,
    pub index_option: Option<String>,
    pub types: Vec<TypeLine>,
    pub shapes: Vec<ShapeLine>,
    pub lanes: Option<MoveOps>,
    pub rows: Option<MoveOps>,
    pub splat: Option<OpKey>,
    pub parts: Option<PartOps>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeLine {
    pub set: TypeSet,
    pub container: Container,
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Container {
    Itself,
    Fixed(Scalar),
    /// The signless integer of the same width.
    Int,
    /// What a declared type is stored in. Several parts are held as [`Container::Parts`] are.
    Storage,
    /// So many of this type, lowest first, along a new last dimension of a vector.
    Parts(Scalar, u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShapeLine {
    pub set: ShapeSet,
    pub form: ShapeForm,
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ShapeForm {
    Native,
    Scalar,
    Vector1d,
    Rows,
    SpirvArray,
}

/// The ops that take a value apart and put one together.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct MoveOps {
    pub extract: OpKey,
    pub insert: OpKey,
    /// Makes the value that the first part is inserted into.
    pub start: OpKey,
}

/// The ops that take the parts out of a container, and put them into one.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PartOps {
    pub extract: OpKey,
    pub construct: OpKey,
    pub shuffle: OpKey,
    pub reshape: OpKey,
}

/// How a rule's result is applied to values of the root's shape. Scalar operands are never split.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The shape that values are cast to first; the root's own, if it is native.
    pub held: Shape,
    /// What the `rows` ops leave of `held`: its innermost vector if it is an LLVM array, or else itself.
    pub row: Shape,
    /// The shape that the result is built in: `row`, or scalar where the `lanes` ops split it further.
    pub piece: Shape,
}

/// What is known of the machine that a pass lowers to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub BTreeSet<String>);

/// The words of `text`, but for those that are turned off, as in `-fma` and `fma = false`.
fn affirmed_words(text: &str) -> impl Iterator<Item = &str> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '.';
    text.split(move |c| !in_word(c)).filter(move |word| {
        let (before, rest) = text.split_at(word.as_ptr().addr() - text.as_ptr().addr());
        let has_minus = before.strip_suffix('-').is_some_and(|before| !before.ends_with(in_word));
        let after = rest[word.len()..].trim_start_matches([' ', '"']);
        let value = after.strip_prefix('=').map(|value| value.trim_start_matches([' ', '"']));
        !word.is_empty()
            && !has_minus
            && value.is_none_or(|value| value.split(|c| !in_word(c)).next() != Some("false"))
    })
}

impl TargetDef {
    /// The features that the text of [`TargetDef::attribute`] names, or the defaults, with those of the
    /// options, whose values `given` may have, and all that they imply.
    pub fn features(
        &self,
        attribute: Option<&str>,
        given: impl Fn(&str) -> Option<OptionValue>,
    ) -> Features {
        let mut features: BTreeSet<String> = match attribute {
            Some(text) => affirmed_words(text).map(|word| word.replace('.', "_")).collect(),
            None => self.default_features.iter().cloned().collect(),
        };
        for option in &self.options {
            if let Some(OptionValue::Features(on)) =
                given(&option.name).or_else(|| option.parse(&option.default).ok())
            {
                features.extend(on);
            }
        }
        self.close(&mut features);
        Features(features)
    }

    /// Adds every feature that `features` imply.
    pub fn close(&self, features: &mut BTreeSet<String>) {
        while let Some((_, implied)) = self
            .implications
            .iter()
            .find(|(from, to)| features.contains(from) && !features.contains(to))
        {
            features.insert(implied.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::affirmed_words;

    #[test]
    fn a_word_that_is_turned_off_is_no_feature() {
        let text = r#"#cpu<"+avx,-fma,x86-64", {sse = false, "mmx" = "false", bmi = true}>"#;
        let words = ["cpu", "avx", "x86", "64", "false", "false", "bmi", "true"];
        assert_eq!(affirmed_words(text).collect::<Vec<_>>(), words);
    }
}
