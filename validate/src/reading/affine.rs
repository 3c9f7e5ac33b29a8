//! The affine maps that custom forms write in place. Each is spelled out as an attribute.

use super::attributes;
use super::custom::Matcher;
use plumb_ir::Value;
use plumb_mlir::{AffineMap, Attribute, IntegerSet, Token};

/// The values that expressions name, each once.
#[derive(Default)]
struct Inputs {
    dims: Vec<Value>,
    symbols: Vec<Value>,
}

fn place(values: &mut Vec<Value>, value: Value) -> usize {
    values.iter().position(|it| *it == value).unwrap_or_else(|| {
        values.push(value);
        values.len() - 1
    })
}

fn names(letter: char, count: usize) -> String {
    Vec::from_iter((0..count).map(|at| format!("{letter}{at}"))).join(", ")
}

fn spell(token: &Token) -> Option<String> {
    match token {
        Token::Keyword(word) => Some(word.clone()),
        Token::Mark('-') => Some("->".into()),
        Token::Mark(mark) => Some(mark.to_string()),
        Token::Literal(number) => Some(attributes::integer(number)?.to_string()),
        _ => None,
    }
}

impl Matcher<'_, '_> {
    fn set_map(&mut self, at: usize, map: &str) -> Option<()> {
        let text = self.code.reader.expand(&format!("affine_map<{map}>"))?;
        self.set(at, Attribute::Other(text))
    }

    /// The text up to the next comma or closing bracket that is not in parentheses of its own.
    fn expression(&mut self, inputs: &mut Inputs) -> Option<String> {
        let (mut words, mut depth) = (Vec::new(), 0);
        loop {
            words.push(match self.peek()? {
                Token::Mark(',' | ')' | ']') if depth == 0 => return Some(words.join(" ")),
                Token::Value => format!("d{}", place(&mut inputs.dims, self.operand()?)),
                Token::Keyword(word) if word == "symbol" => {
                    (self.eat("symbol") && self.eat("(")).then_some(())?;
                    let value = self.operand().filter(|_| self.eat(")"))?;
                    format!("s{}", place(&mut inputs.symbols, value))
                }
                Token::Keyword(word)
                    if !["-", "mod", "floordiv", "ceildiv"].contains(&&word[..]) =>
                {
                    return None;
                }
                token => {
                    depth += i32::from(*token == Token::Mark('('))
                        - i32::from(*token == Token::Mark(')'));
                    self.take(spell)?
                }
            });
        }
    }

    /// With `groups`, an entry may be `min(...)` or `max(...)`, and that attribute counts each one's parts.
    pub fn subscripts(&mut self, map: usize, groups: Option<usize>, values: usize) -> Option<()> {
        let starts = |token: &Token| !matches!(token, Token::Mark(']' | ')'));
        let mut inputs = Inputs::default();
        let entries = self.list(starts, |it| {
            if groups.is_some() && (it.eat("min") || it.eat("max")) {
                it.expect("(")?;
                it.list(starts, |it| it.expression(&mut inputs)).filter(|_| it.eat(")"))
            } else {
                Some(vec![it.expression(&mut inputs)?])
            }
        })?;
        if let Some(groups) = groups {
            self.set(groups, attributes::numbers(entries.iter().map(|it| it.len() as i64)))?;
        }
        let (dims, symbols) = (names('d', inputs.dims.len()), names('s', inputs.symbols.len()));
        self.text.fields[values].values.extend([inputs.dims, inputs.symbols].concat());
        self.set_map(map, &format!("({dims})[{symbols}] -> ({})", entries.concat().join(", ")))
    }

    pub fn applied(&mut self, map: usize, values: usize) -> Option<()> {
        let Some(literal) = self.literal() else {
            let value = self.operand()?;
            self.text.fields[values].values.push(value);
            return self.set_map(map, "()[s0] -> (s0)");
        };
        if let Some(number) = attributes::integer(literal) {
            return self.set_map(map, &format!("() -> ({number})"));
        }
        self.expect("(")?;
        let dims = self.operands().filter(|_| self.eat(")"))?;
        let symbols =
            if self.eat("[") { self.operands().filter(|_| self.eat("]"))? } else { Vec::new() };
        let counts = AffineMap::of(literal).map(|it| (it.dims, it.symbols));
        let counts = counts.or_else(|| IntegerSet::of(literal).map(|it| (it.dims, it.symbols)))?;
        (counts == (dims.len(), symbols.len())).then_some(())?;
        self.text.fields[values].values.extend([dims, symbols].concat());
        self.set(map, literal.clone())
    }

    /// `(i, j) -> (j, i)`, up to the colon.
    pub fn bare_map(&mut self, map: usize) -> Option<()> {
        let mut words = Vec::new();
        while self.peek().is_some_and(|token| *token != Token::Mark(':')) {
            words.push(self.take(spell)?);
        }
        self.set_map(map, &words.join(" "))
    }
}
