//! The types that dialects declare.

use crate::{Elem, FnKey, Scalar, Signedness, TypeSet, Word, signed};
use internment::Intern;
use serde::{Deserialize, Serialize};
use std::fmt::{self, Display};

/// A `type` declaration. Each [`Elem::Var`] in it is one of `types`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TypeDef {
    /// `mod_arith.int`, or `complex` for a type of the builtin dialect.
    pub name: String,
    /// The type parameters, each with all the types that it may be.
    pub types: Vec<(String, TypeSet)>,
    pub values: Vec<(String, Elem)>,
    /// One type with no name, or several parts. The first part is in the lowest bits.
    pub storage: Vec<(String, Elem)>,
    /// What follows the name.
    pub syntax: Vec<TypePiece>,
    /// Helpers of the types and then the values, each with the verifier's message.
    pub conditions: Vec<(FnKey, Option<String>)>,
    /// A helper of the same, and then of a value of the type.
    pub invariant: Option<FnKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TypePiece {
    Literal(String),
    Space,
    Type(usize),
    /// An integer type parameter, as its width.
    Width(usize),
    /// A value parameter as an attribute, whose type may be left out where MLIR's default is right.
    Value(usize),
    Bare(usize),
}

/// A declared type with its parameters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Declared {
    pub def: Intern<TypeDef>,
    pub types: Vec<Scalar>,
    pub values: Parameters,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Parameters {
    Known(Vec<Word>),
    /// Any values: those of this type variable.
    Open(usize),
}

impl TypeDef {
    /// The name as MLIR spells it.
    pub fn head(&self) -> String {
        format!("{}{}", if self.name.contains('.') { "!" } else { "" }, self.name)
    }

    /// The type parameter that is the storage, if one is. No other has an open width.
    pub fn storage_param(&self) -> Option<usize> {
        if let [(_, Elem::Var(param))] = self.storage[..] { Some(param) } else { None }
    }

    /// The type at each choice of its type parameters, with its values open.
    pub fn members(def: Intern<TypeDef>) -> Vec<Scalar> {
        let choices = def.types.iter().fold(vec![Vec::new()], |choices, (_, set)| {
            let members = set.members(true);
            let extended = |known: &Vec<Scalar>| {
                Vec::from_iter(members.iter().map(|member| [known, &[*member][..]].concat()))
            };
            choices.iter().flat_map(extended).collect()
        });
        let values = || Parameters::Known(Vec::new());
        let member = |types| Declared { def, types, values: values() }.scalar().with_open_values(0);
        choices.into_iter().map(member).collect()
    }
}

impl Declared {
    #[inline(never)]
    pub(crate) fn bits(&self, index_bits: u32) -> u32 {
        self.parts().map(|part| part.bits(index_bits)).sum()
    }

    pub fn scalar(self) -> Scalar {
        Scalar::Declared(Intern::new(self))
    }

    /// The types of its storage: one, or one for each part.
    pub fn parts(&self) -> impl Iterator<Item = Scalar> {
        self.def.storage.iter().map(|(_, elem)| elem.resolve(&self.types))
    }

    pub fn value_type(&self, index: usize) -> Scalar {
        self.def.values[index].1.resolve(&self.types)
    }

    fn write_value(&self, f: &mut fmt::Formatter<'_>, index: usize) -> fmt::Result {
        let (Parameters::Known(words), ty) = (&self.values, self.value_type(index)) else {
            return f.write_str(&self.def.values[index].0);
        };
        match ty {
            Scalar::BOOL => write!(f, "{}", words[index] != 0),
            Scalar::Int(_, Signedness::Unsigned) => write!(f, "{}", words[index]),
            _ => write!(f, "{}", signed(words[index], ty.bits(64))),
        }
    }
}

impl Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.def.head())?;
        self.def.syntax.iter().try_for_each(|piece| match *piece {
            TypePiece::Literal(ref text) => f.write_str(text),
            TypePiece::Space => f.write_str(" "),
            TypePiece::Type(index) => self.types[index].fmt(f),
            TypePiece::Width(index) => {
                f.write_str(self.types[index].to_string().trim_start_matches(['s', 'u', 'i']))
            }
            TypePiece::Value(index) if self.value_type(index) != Scalar::BOOL => {
                self.write_value(f, index)?;
                write!(f, " : {}", self.value_type(index))
            }
            TypePiece::Value(index) | TypePiece::Bare(index) => self.write_value(f, index),
        })
    }
}
