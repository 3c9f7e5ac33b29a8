//! The text of a foreign op as tokens, in which each attribute and each type is one.

use crate::attribute::{Attribute, Dictionary, Reader};
use crate::cursor::{Cursor, Parsed, Stop, starts_word};
use crate::parse::is_type_word;
use plumb_ir::{ForeignOp, Piece, Type, Word};
use std::sync::{Arc, PoisonError};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Token {
    /// An operand, or an argument that the op defines.
    Value,
    Region,
    /// A block's label, with its `^`.
    Successor(String),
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

    /// The attribute `key`, or else the op's first list in brackets.
    pub fn indices(&self, key: &str) -> Option<Vec<i64>> {
        let small = |word: Word| i64::try_from(word.as_i256()).ok();
        let start = self.tokens.iter().position(|token| *token == Token::Mark('['));
        match (self.attributes.get(key), start) {
            (Some(list), None) => list.integers(0)?.into_iter().map(small).collect(),
            (None, Some(start)) => {
                let inside =
                    self.tokens[start + 1..].iter().take_while(|it| **it != Token::Mark(']'));
                let entries =
                    inside.filter(|it| **it != Token::Mark(',')).map(|token| match token {
                        Token::Value => Some(Parts::DYNAMIC),
                        Token::Literal(number) => small(number.integer()?),
                        _ => None,
                    });
                entries.collect()
            }
            _ => None,
        }
    }

    /// The values that a switch with `count` ways, on `width` bits, tells apart: the attribute `key`, or in
    /// custom form each `case 1` or `1:`.
    pub fn cases(&self, key: &str, count: usize, width: u32) -> Option<Vec<Word>> {
        if let Some(list) = self.attributes.get(key) {
            return list.integers(count).filter(|_| self.is_generic);
        }
        let cases = self.tokens.windows(2).filter_map(|pair| match pair {
            [Token::Keyword(word), Token::Literal(case)] if word == "case" => Some(case),
            [Token::Literal(case), Token::Mark(':')] => Some(case),
            _ => None,
        });
        // A literal has 64 bits, and the ops differ in how they extend it.
        let fits = |case: &Word| width <= 64 || case.leading_zeros() > Word::BITS - 64;
        cases.map(|case| case.integer().filter(fits)).collect()
    }

    /// Which of a switch's successors or regions is the default: the one after that word, or else the first.
    pub fn default_case(&self) -> usize {
        let word =
            self.tokens.iter().position(|it| matches!(it, Token::Keyword(it) if it == "default"));
        let before = self.tokens[..word.unwrap_or(0)].iter();
        before.filter(|it| matches!(it, Token::Successor(_) | Token::Region)).count()
    }
}

impl Reader<'_> {
    /// `None` if some of the op's text cannot be read. An op of the source is read only once.
    pub fn parts(&self, op: &ForeignOp) -> Option<Arc<Parts>> {
        let read = || self.read_parts(op).map(Arc::new);
        if op.origin.is_empty() {
            return read();
        }
        let mut known = self.parts.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(op.origin).or_insert_with(read).clone()
    }

    fn read_parts(&self, op: &ForeignOp) -> Option<Parts> {
        let (mut parts, mut tokens) = (Parts::default(), Vec::new());
        for (at, piece) in op.pieces.iter().enumerate() {
            let mut cursor = match piece {
                Piece::Text(text) => Cursor::over(self.source, *text),
                Piece::Made(text) => Cursor::new(text),
                Piece::Use(_) | Piece::Argument(_) => {
                    tokens.push(Token::Value);
                    continue;
                }
                Piece::Region(_) => {
                    tokens.push(Token::Region);
                    continue;
                }
            };
            if at == 0 {
                cursor.skip_results();
                parts.is_generic = cursor.peek() == b'"';
                cursor.key()?;
            }
            while cursor.peek() != 0 {
                if cursor.location().ok()?.is_empty() {
                    tokens.push(self.token(&mut cursor).ok()?);
                }
            }
        }
        let mut depth = 0;
        for token in tokens {
            depth += i32::from(token == Token::Mark('(')) - i32::from(token == Token::Mark(')'));
            match token {
                Token::Dictionary(entries) if depth == 0 => {
                    for (name, value) in entries {
                        parts.attributes.insert(name, value).is_none().then_some(())?;
                    }
                    parts
                        .tokens
                        .pop_if(|it| matches!(it, Token::Keyword(it) if it == "attributes"));
                }
                token => parts.tokens.push(token),
            }
        }
        Some(parts)
    }

    fn token(&self, cursor: &mut Cursor) -> Parsed<Token> {
        let (start, mut ahead) = (*cursor, *cursor);
        let word = ahead.word();
        let is_literal = match word {
            Some(word) => {
                ahead.peek() == b'<' && ahead.is_glued() || ["true", "false"].contains(&word)
            }
            None => b"{\"@#-0123456789".contains(&start.peek()),
        };
        if start.peek() == b'!' || word.is_some_and(is_type_word) {
            if let Ok(ty) = self.read_type(cursor) {
                return Ok(Token::Type(ty));
            }
            *cursor = start;
        } else if cursor.eat_token("->") {
            return Ok(Token::Mark('-'));
        } else if !is_literal {
            cursor.skip_token()?;
            let text = &cursor.text[start.at..cursor.last];
            return match start.peek() {
                b'^' => Ok(Token::Successor(text.to_owned())),
                first if starts_word(first) => Ok(Token::Keyword(text.to_owned())),
                mark if text.len() == 1 => Ok(Token::Mark(mark.into())),
                _ => Err(Stop::Unsupported),
            };
        }
        Ok(match self.attribute(cursor)? {
            Attribute::Dictionary(entries) => Token::Dictionary(entries),
            attribute => Token::Literal(attribute),
        })
    }

    /// The label of a block, from its header.
    pub fn label(&self, block: &plumb_ir::Block) -> Option<&str> {
        Some(Cursor::over(self.source, block.header).name(b'^')?.of(self.source))
    }
}
