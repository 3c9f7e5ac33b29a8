//! A position in the source, and MLIR's tokens. Nothing is copied.

mod comments;
pub(crate) mod short;
mod skip;

pub(crate) use comments::{code, code_pieces, comments};
pub(crate) use skip::{Entry, closer_of};

use crate::Diagnostic;
use comments::{line_end, string_end};
use plumb_ir::Text;

/// Why reading stopped.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The text is wrong.
    Invalid(Box<Diagnostic>),
    /// The text may be right, but it says something that a known op cannot hold.
    Unsupported,
}

pub(crate) type Parsed<T> = Result<T, Stop>;

#[cold]
pub(crate) fn invalid<T>(at: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Stop::Invalid(Box::new(Diagnostic::error(at as u32, message))))
}

const WORD: u8 = 1;
const NAME: u8 = 2;
const SPACE: u8 = 4;
const DIGIT: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'0'..=b'9' => WORD | NAME | DIGIT,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'.' => WORD | NAME,
            b'-' => NAME,
            b' ' | b'\t' | b'\n' | b'\r' | 0 => SPACE,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

/// A table that is true at each of `bytes`.
pub(crate) const fn byte_set(mut bytes: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [byte, rest @ ..] = bytes {
        (set[*byte as usize], bytes) = (true, rest);
    }
    set
}

#[inline]
pub(crate) fn is_word_byte(byte: u8) -> bool {
    CLASSES[byte as usize] & WORD != 0
}

#[inline]
pub(crate) fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_'
}

/// A use of a value: `%name` or `%name#1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ValueUse {
    pub name: Text,
    pub member: Option<u32>,
}

/// Always at the start of a token, or at the end.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'s> {
    /// The source, cut off at the end of what is being read.
    pub text: &'s str,
    pub at: usize,
    /// The end of the last token.
    pub last: usize,
}

impl<'s> Cursor<'s> {
    pub fn over(source: &'s str, range: Text) -> Cursor<'s> {
        let mut cursor = Cursor { text: &source[..range.end as usize], at: 0, last: 0 };
        cursor.advance_to(range.start as usize);
        cursor
    }

    pub fn new(text: &'s str) -> Cursor<'s> {
        Cursor::over(text, Text { start: 0, end: text.len() as u32 })
    }

    #[inline]
    pub fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    /// The next token's first byte, or zero at the end.
    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    pub fn rest(&self) -> &'s [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// The text from `start` to the end of the last token.
    #[inline]
    pub fn since(&self, start: usize) -> Text {
        Text { start: start as u32, end: self.last.max(start) as u32 }
    }

    pub fn at_line_start(&self) -> bool {
        self.text.as_bytes()[self.last..self.at].contains(&b'\n')
    }

    /// Whether the next token touches the last.
    pub fn is_glued(&self) -> bool {
        self.last == self.at
    }

    /// Ends a token at `end`, and skips the space and comments after it.
    #[inline]
    pub fn advance_to(&mut self, end: usize) {
        let bytes = self.text.as_bytes();
        self.last = end;
        let mut at = end;
        while let Some(&byte) = bytes.get(at) {
            if CLASSES[byte as usize] & SPACE != 0 {
                at += 1;
            } else if byte == b'/' && bytes.get(at + 1) == Some(&b'/') {
                at = line_end(bytes, at);
            } else {
                break;
            }
        }
        self.at = at;
    }

    #[inline]
    pub fn bump(&mut self) {
        self.advance_to(self.at + 1);
    }

    #[inline]
    fn run_end(&self, from: usize, class: u8) -> usize {
        let bytes = self.text.as_bytes();
        let mut at = from;
        while at < bytes.len() && CLASSES[bytes[at] as usize] & class != 0 {
            at += 1;
        }
        at
    }

    #[inline]
    fn digits_end(&self, from: usize) -> usize {
        self.run_end(from, DIGIT)
    }

    #[inline]
    fn take(&mut self, end: usize) -> &'s str {
        let token = &self.text[self.at..end];
        self.advance_to(end);
        token
    }

    /// Like MLIR, points after the last token, since the next one may be lines away.
    #[cold]
    pub fn expected<T>(&self, what: &str) -> Parsed<T> {
        invalid(self.last, ["expected ", what].concat())
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.bump();
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Parsed<()> {
        if self.eat(byte) { Ok(()) } else { self.expected(&format!("'{}'", byte as char)) }
    }

    /// Takes a word or a run of punctuation.
    #[inline]
    pub fn eat_token(&mut self, token: &str) -> bool {
        let end = self.at + token.len();
        let found = match *token.as_bytes() {
            [only] if !is_word_byte(only) => self.peek() == only,
            [.., last] => {
                self.rest().starts_with(token.as_bytes())
                    && !(is_word_byte(last) && is_word_byte(self.byte(end)))
            }
            [] => false,
        };
        if found {
            self.advance_to(end);
        }
        found
    }

    #[inline]
    pub fn expect_token(&mut self, token: &str) -> Parsed<()> {
        if self.eat_token(token) { Ok(()) } else { self.expected(&["'", token, "'"].concat()) }
    }

    #[inline]
    pub fn word(&mut self) -> Option<&'s str> {
        starts_word(self.peek()).then(|| self.take(self.run_end(self.at, WORD)))
    }

    /// The name whose sigil is at `at`.
    #[inline]
    pub fn name_at(&self, at: usize) -> Option<Text> {
        let numeric = self.byte(at + 1).is_ascii_digit();
        let end = self.run_end(at + 1, if numeric { DIGIT } else { NAME });
        (end > at + 1).then_some(Text { start: at as u32, end: end as u32 })
    }

    /// Takes a name with its sigil: `%x`, `^bb1`, `#map`, `!llvm.ptr`.
    #[inline]
    pub fn name(&mut self, sigil: u8) -> Option<Text> {
        let name = (self.peek() == sigil).then(|| self.name_at(self.at))??;
        self.advance_to(name.end as usize);
        Some(name)
    }

    #[inline]
    pub fn value_use(&mut self) -> Parsed<ValueUse> {
        let start = self.at;
        let Some(name) = self.name(b'%') else { return self.expected("SSA operand") };
        if self.peek() != b'#' || !self.byte(self.at + 1).is_ascii_digit() {
            return Ok(ValueUse { name, member: None });
        }
        match self.take(self.digits_end(self.at + 1))[1..].parse() {
            Ok(member) => Ok(ValueUse { name, member: Some(member) }),
            Err(_) => invalid(start, "invalid SSA value result number"),
        }
    }

    /// Decimal digits, whatever follows them, as in a shape.
    pub fn digits(&mut self) -> Option<&'s str> {
        self.peek().is_ascii_digit().then(|| self.take(self.digits_end(self.at)))
    }

    /// An integer or float literal, without its sign.
    pub fn number(&mut self) -> Option<&'s str> {
        let mut end = self.digits_end(self.at);
        if end == self.at {
            return None;
        }
        if self.rest().starts_with(b"0x") && self.byte(end + 1).is_ascii_hexdigit() {
            end += 1;
            while self.byte(end).is_ascii_hexdigit() {
                end += 1;
            }
        } else if self.byte(end) == b'.' {
            end = self.digits_end(end + 1);
            let sign = usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if matches!(self.byte(end), b'e' | b'E') && self.byte(end + 1 + sign).is_ascii_digit() {
                end = self.digits_end(end + 1 + sign);
            }
        }
        Some(self.take(end))
    }

    /// What stands between the quotes, escapes and all.
    pub fn string(&mut self) -> Parsed<&'s str> {
        if self.peek() != b'"' {
            return self.expected("string");
        }
        match string_end(self.text.as_bytes(), self.at) {
            Some(end) => Ok(self.take(end).strip_prefix('"').map_or("", |s| &s[..s.len() - 1])),
            None => invalid(self.at, "expected '\"' in string literal"),
        }
    }

    /// A word, or a name with this sigil.
    pub fn word_or_name(&mut self, sigil: u8) -> Option<&'s str> {
        self.word().or_else(|| Some(self.name(sigil)?.of(self.text)))
    }

    /// A word or a string, as an attribute or symbol is named.
    pub fn key(&mut self) -> Option<&'s str> {
        self.word().or_else(|| (self.peek() == b'"').then(|| self.string().ok())?)
    }

    /// Skips any one token.
    pub fn skip_token(&mut self) -> Parsed<()> {
        match self.peek() {
            0 => return self.expected("more text before the end of the input"),
            b'"' => return self.string().map(drop),
            b'-' if self.byte(self.at + 1) == b'>' => self.advance_to(self.at + 2),
            sigil @ (b'%' | b'^' | b'#' | b'!') if self.name(sigil).is_some() => {}
            b'@' => self.advance_to(self.run_end(self.at + 1, WORD)),
            byte if is_word_byte(byte) => self.advance_to(self.run_end(self.at, WORD)),
            byte if byte.is_ascii_graphic() => self.bump(),
            _ => return self.unexpected_character(),
        }
        Ok(())
    }

    #[cold]
    pub fn unexpected_character<T>(&self) -> Parsed<T> {
        let found = self.text[self.at..].chars().next().unwrap_or_default();
        invalid(self.at, format!("unexpected character {found:?} (U+{:04X})", found as u32))
    }
}
