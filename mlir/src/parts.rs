//! The text of a foreign op as tokens, in which each attribute and each type is one.

use crate::attribute::{Attribute, Dictionary, Reader};
use crate::cursor::{Cursor, Parsed, Stop, starts_word};
use crate::parse::is_type_word;
use plumb_ir::{ForeignOp, Piece, Type};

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

/// All that an op says after its name, but for its regions' contents and its locations.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Parts {
    pub is_generic: bool,
    /// Its properties, and the entries of each dictionary that is outside all parentheses.
    pub attributes: Dictionary,
    /// The rest.
    pub tokens: Vec<Token>,
}

impl Reader<'_> {
    /// `None` if some of the op's text cannot be read.
    pub fn parts(&self, op: &ForeignOp) -> Option<Parts> {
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
