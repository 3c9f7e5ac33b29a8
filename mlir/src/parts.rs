//! The text of a foreign op as tokens, in which each attribute and each type is one.

use crate::attribute::{Attribute, Dictionary};
use plumb_ir::{Type, Word};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Token {
    /// An operand, or an argument that the op defines.
    Value,
    Region,
    /// A block's label, with its `^`.
    Successor(String),
    /// A word, or a minus that is not before a number.
    Keyword(String),
    /// Punctuation. An arrow is `-`.
    Mark(char),
    Type(Type),
    /// An attribute that the op's syntax spells in place. The brackets and commas of a list are marks.
    Literal(Attribute),
    Dictionary(Dictionary),
}

impl Token {
    /// A value that two lists of tokens share only if they are equal.
    pub fn spell(tokens: &[Token]) -> Attribute {
        let value = |token: &Token| match token {
            Token::Value => Attribute::Other("%".into()),
            Token::Region => Attribute::Unit,
            Token::Successor(word) | Token::Keyword(word) => Attribute::Other(word.clone()),
            Token::Mark(mark) => Attribute::Other(mark.to_string()),
            Token::Type(ty) => Attribute::Other(ty.text().into()),
            Token::Literal(literal) => Attribute::Array(vec![literal.clone()]),
            Token::Dictionary(entries) => Attribute::Dictionary(entries.clone()),
        };
        Attribute::Array(tokens.iter().map(value).collect())
    }
}

/// All that an op says after its name, but for its regions' contents and its locations.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parts {
    pub is_generic: bool,
    /// Its properties, and the entries of each dictionary that is outside all parentheses.
    pub attributes: Dictionary,
    /// The rest.
    pub tokens: Vec<Token>,
    /// Where in `tokens` each `{}` of a custom form stood. It is an empty dictionary, or an empty region.
    pub empty_braces: Vec<usize>,
}

impl Parts {
    /// Stands in a list of indices for one that is an operand, as in MLIR's generic form.
    pub const DYNAMIC: i64 = i64::MIN;

    /// The labels of the blocks that the op may branch to, in the order written.
    pub fn successors(&self) -> impl Iterator<Item = &str> {
        (self.tokens.iter())
            .filter_map(|it| if let Token::Successor(label) = it { Some(&label[..]) } else { None })
    }

    pub fn types(&self) -> impl Iterator<Item = Type> {
        self.tokens.iter().filter_map(|it| if let Token::Type(ty) = it { Some(*ty) } else { None })
    }

    /// The attribute `key`, or else the op's only literal.
    pub fn value(&self, key: &str) -> Option<&Attribute> {
        let literals = self.tokens.iter().filter_map(|token| match token {
            Token::Literal(literal) => Some(Some(literal)),
            Token::Mark('[') => Some(None),
            _ => None,
        });
        let mut literals = literals.chain(self.attributes.get(key).map(Some));
        literals.next()?.filter(|_| literals.next().is_none())
    }

    /// The same, with each `{}` taken for a region.
    pub fn with_empty_regions(&self) -> Parts {
        let mut tokens = self.tokens.clone();
        self.empty_braces.iter().rev().for_each(|at| tokens.insert(*at, Token::Region));
        Parts { tokens, empty_braces: Vec::new(), ..self.clone() }
    }

    /// For each of `keys`, that attribute, or else the next list in brackets. `None` if a list or a literal is left.
    pub fn indices(&self, keys: &[String]) -> Option<Vec<Vec<i64>>> {
        let small = |word: Word| i64::try_from(word.as_i256()).ok();
        let (mut lists, mut open) = (Vec::new(), None::<Vec<i64>>);
        for token in &self.tokens {
            match (token, &mut open) {
                (Token::Mark('['), None) => open = Some(Vec::new()),
                (Token::Mark(']'), Some(_)) => lists.extend(open.take()),
                (Token::Mark(','), Some(_)) => {}
                (Token::Value, Some(list)) => list.push(Parts::DYNAMIC),
                (Token::Literal(number), Some(list)) => list.push(small(number.integer()?)?),
                (Token::Literal(_), None) | (_, Some(_)) => return None,
                (_, None) => {}
            }
        }
        let mut lists = lists.into_iter();
        let read = keys.iter().map(|key| match self.attributes.get(key) {
            Some(list) => list.integers(0)?.into_iter().map(small).collect(),
            None => lists.next(),
        });
        let read: Option<_> = read.collect();
        read.filter(|_| lists.next().is_none())
    }

    /// The values that a switch with `count` ways, on `width` bits, tells apart, and which way is the default.
    /// They are the attribute `key`, or in custom form the `case 1`, `1:` or `default` before each way.
    /// A first way with none of these is the default.
    pub fn cases(&self, key: &str, count: usize, width: u32) -> Option<(Vec<Word>, usize)> {
        if let Some(list) = self.attributes.get(key) {
            return Some((list.integers(count).filter(|_| self.is_generic)?, 0));
        }
        let (mut cases, mut default, mut ways) = (Vec::new(), None, 0);
        let mut label = None::<&Token>;
        for token in &self.tokens {
            match token {
                Token::Keyword(word) if word != "default" && word != "else" => {}
                Token::Keyword(_) | Token::Literal(_) => {
                    label.replace(token).is_none().then_some(())?
                }
                Token::Successor(_) | Token::Region => {
                    match label.take() {
                        Some(Token::Literal(case)) => cases.push(case.integer()?),
                        None if ways > 0 => return None,
                        _ => default.replace(ways).is_none().then_some(())?,
                    }
                    ways += 1;
                }
                _ => {}
            }
        }
        // A literal has 64 bits, and the ops differ in how they extend it.
        let fits = |case: &Word| width <= 64 || case.leading_zeros() > Word::BITS - 64;
        (label.is_none() && cases.iter().all(fits)).then_some((cases, default?))
    }
}
