//! Finding the end of a construct without understanding it.

use super::{Cursor, Parsed, WORD, byte_set, invalid, line_end, string_end};
use crate::{Diagnostic, Severity};
use memchr::{memchr, memchr3};
use plumb_ir::Text;
use smallvec::SmallVec;

/// The bytes that [`Cursor::skip_brackets`] must look at.
static IS_MARK: [bool; 256] = byte_set(b"()[]{}<>\"/");

impl<'s> Cursor<'s> {
    /// Skips from an opening bracket to its partner. A `<` need not have one unless it is the first.
    pub fn skip_brackets(&mut self) -> Parsed<()> {
        let (start, bytes) = (self.at, self.text.as_bytes());
        let mut closers = SmallVec::<[u8; 16]>::new();
        let mut at = start;
        while let Some(offset) = bytes[at..].iter().position(|byte| IS_MARK[usize::from(*byte)]) {
            at += offset;
            let byte = bytes[at];
            match byte {
                b'(' | b'[' | b'{' | b'<' => closers.push(closer_of(byte)),
                b'>' if closers.last() == Some(&b'>') && bytes[at - 1] != b'-' => {
                    closers.pop();
                }
                b')' | b']' | b'}' => {
                    while closers.len() > 1 && closers.last() == Some(&b'>') {
                        closers.pop();
                    }
                    if closers.pop() != Some(byte) {
                        return invalid(at, format!("unbalanced '{}'", byte as char));
                    }
                }
                b'"' => match string_end(bytes, at) {
                    Some(end) => at = end - 1,
                    None => return invalid(at, "expected '\"' in string literal"),
                },
                b'/' if self.byte(at + 1) == b'/' => at = line_end(bytes, at) - 1,
                _ => {}
            }
            at += 1;
            if closers.is_empty() {
                self.advance_to(at);
                return Ok(());
            }
        }
        invalid(start, format!("unbalanced '{}'", self.byte(start) as char))
    }

    /// Skips from a `{` to its `}`, looking at nothing else, and so at the speed of `memchr`.
    pub fn skip_braces(&mut self) -> Parsed<()> {
        let bytes = self.text.as_bytes();
        let (mut at, mut depth) = (self.at, 0usize);
        while let Some(offset) = memchr3(b'{', b'}', b'"', &bytes[at..]) {
            let found = at + offset;
            if let Some(slash) = memchr(b'/', &bytes[at..found]).map(|offset| at + offset) {
                at = if self.byte(slash + 1) == b'/' { line_end(bytes, slash) } else { slash + 1 };
                continue;
            }
            at = found + 1;
            match bytes[found] {
                b'{' => depth += 1,
                b'}' => depth -= 1,
                _ => at = string_end(bytes, found).unwrap_or(bytes.len()),
            }
            if depth == 0 {
                self.advance_to(at);
                return Ok(());
            }
        }
        invalid(self.at, "unbalanced '{'")
    }

    /// Skips `%a, %b:2 =`, if that is what stands here.
    pub fn skip_results(&mut self) -> bool {
        let mut ahead = *self;
        while ahead.name(b'%').is_some() && (!ahead.eat(b':') || ahead.digits().is_some()) {
            if ahead.eat(b'=') {
                *self = ahead;
                return true;
            }
            if !ahead.eat(b',') {
                break;
            }
        }
        false
    }

    /// Skips a comma, with the word or the type like `vector<4xi8>` that it follows, if that is what stands here.
    #[inline]
    pub fn skip_listed_type(&mut self) -> bool {
        let mut end = self.run_end(self.at, WORD);
        if end > self.at && self.byte(end) == b'<' {
            let inside = self.run_end(end + 1, WORD);
            end = if self.byte(inside) == b'>' { inside + 1 } else { end };
        }
        let is_listed = self.byte(end) == b',';
        if is_listed {
            self.advance_to(end + 1);
        }
        is_listed
    }

    pub fn skip_type(&mut self) -> Parsed<()> {
        if self.peek() == b'(' {
            self.skip_brackets()?;
            self.expect_token("->")?;
            if self.peek() == b'(' {
                return self.skip_brackets();
            }
        }
        if self.word_or_name(b'!').is_none() {
            return self.expected("non-function type");
        }
        if self.peek() == b'<' { self.skip_brackets() } else { Ok(()) }
    }

    /// Skips an attribute's value, but not the type after it.
    pub fn skip_literal(&mut self) -> Parsed<()> {
        match self.peek() {
            b'[' | b'{' => return self.skip_brackets(),
            b'(' | b'!' => return self.skip_type(),
            b'"' => return self.string().map(drop),
            b'@' => {
                while self.eat(b'@') && self.key().is_some() && self.eat_token("::") {}
                return Ok(());
            }
            b'-' | b'0'..=b'9' => {
                self.eat(b'-');
                return self.number().map_or_else(|| self.expected("a number"), |_| Ok(()));
            }
            _ => {}
        }
        match self.word_or_name(b'#') {
            None => return self.expected("attribute value"),
            Some("loc") if self.peek() == b'(' => return self.skip_brackets(),
            Some("distinct") if self.peek() == b'[' => self.skip_brackets()?,
            Some(_) => {}
        }
        if self.peek() == b'<' { self.skip_brackets() } else { Ok(()) }
    }

    pub fn skip_attribute(&mut self) -> Parsed<Text> {
        let start = self.at;
        self.skip_literal()?;
        if self.eat(b':') {
            self.skip_type()?;
        }
        Ok(self.since(start))
    }

    /// A trailing `loc(...)`, or empty text.
    #[inline]
    pub fn location(&mut self) -> Parsed<Text> {
        let start = self.at;
        if self.peek() != b'l' || !self.eat_token("loc") {
            return Ok(Text::default());
        }
        if self.peek() != b'(' {
            return self.expected("'(' in location");
        }
        self.skip_brackets()?;
        Ok(self.since(start))
    }

    /// The next entry of a dictionary whose `{` is behind: its name and its value, which is empty for
    /// a unit attribute. Takes the `}` after the last.
    pub fn dictionary_entry(&mut self) -> Parsed<Option<Entry<'s>>> {
        if self.eat(b'}') {
            return Ok(None);
        }
        let start = self.at;
        let Some(key) = self.key() else { return self.expected("attribute name") };
        let value = if self.eat(b'=') { self.skip_attribute()? } else { Text::default() };
        let whole = self.since(start);
        if self.peek() != b'}' && !self.eat(b',') {
            return self.expected("',' or '}' in attribute dictionary");
        }
        Ok(Some(Entry { key, value, whole }))
    }
}

pub(crate) struct Entry<'s> {
    pub key: &'s str,
    pub value: Text,
    pub whole: Text,
}

pub(crate) fn closer_of(opener: u8) -> u8 {
    match opener {
        b'(' => b')',
        b'[' => b']',
        b'{' => b'}',
        _ => b'>',
    }
}

impl Diagnostic {
    /// A message about the op written at `origin`. As in MLIR, it points at the op's name.
    pub fn on_op(severity: Severity, source: &str, origin: Text, message: String) -> Diagnostic {
        let mut cursor = Cursor::over(source, origin);
        cursor.skip_results();
        Diagnostic { severity, at: cursor.at as u32, message, notes: Vec::new() }
    }
}
