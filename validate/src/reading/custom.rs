//! A custom form, which is matched against a structure's patterns.

use super::{Field, ReadRegion, Text, attributes, holes};
use crate::execute::Code;
use crate::walk::EMPTY;
use plumb_dsl::{Directive, RolePattern, RolePiece};
use plumb_ir::{Dim, FieldKind, ForeignOp, Piece, Role, RoleDef, Shape, Type, Value};
use plumb_mlir::{Attribute, Dictionary, MemrefType, Parts, Token, limits};

pub(super) fn read<'a>(
    code: Code<'a>,
    op: &'a ForeignOp,
    def: &'a RoleDef,
    tokens: &[Token],
) -> Option<Text<'a>> {
    let holes: Vec<_> = holes(op).collect();
    let text = Text { fields: vec![Field::default(); def.fields.len()], ..Text::default() };
    let start = Matcher { code, def, tokens, holes: &holes, bound: Vec::new(), text };
    def.syntax.iter().find_map(|syntax| {
        let RolePattern(pieces) = RolePattern::parse(syntax, &def.fields).ok()?;
        start.clone().rest(pieces.iter().rev().collect())
    })
}

#[derive(Clone)]
pub(super) struct Matcher<'a, 't> {
    pub code: Code<'a>,
    def: &'a RoleDef,
    /// Those that are left.
    pub tokens: &'t [Token],
    /// The piece of each value and region among `tokens`.
    holes: &'t [&'a Piece],
    /// The names that are bound for the next region.
    bound: Vec<&'a Piece>,
    pub text: Text<'a>,
}

fn regions_in(pieces: &[RolePiece]) -> usize {
    let count = |piece: &RolePiece| match piece {
        RolePiece::Optional(inner) => regions_in(inner),
        other => usize::from(matches!(other, RolePiece::Directive(Directive::Region, _))),
    };
    pieces.iter().map(count).sum()
}

impl<'a, 't> Matcher<'a, 't> {
    /// Matches `pending`, from its last to its first, against all that is left.
    fn rest(mut self, mut pending: Vec<&RolePiece>) -> Option<Text<'a>> {
        while let Some(piece) = pending.pop() {
            match piece {
                RolePiece::Literal(word) => self.expect(word)?,
                RolePiece::Field(at) => self.field(*at)?,
                RolePiece::Directive(directive, fields) => self.directive(*directive, fields)?,
                RolePiece::Optional(inner) => {
                    let with = pending.iter().copied().chain(inner.iter().rev()).collect();
                    if let Some(text) = self.clone().rest(with) {
                        return Some(text);
                    }
                    self.text.regions.extend(vec![ReadRegion::of(EMPTY); regions_in(inner)]);
                }
            }
        }
        self.take_dictionaries();
        let mut fields = self.def.fields.iter().zip(&self.text.fields);
        let is_whole =
            fields.all(|(def, it)| def.kind != FieldKind::Operand || it.values.len() == 1);
        (is_whole && self.tokens.is_empty() && self.bound.is_empty()).then_some(self.text)
    }

    /// How many tokens the dictionaries before the next one take. They are the op's attributes, wherever they stand.
    fn dictionaries(&self) -> usize {
        let mut count = 0;
        loop {
            count += match &self.tokens[count..] {
                [Token::Keyword(word), Token::Dictionary(_), ..] if word == "attributes" => 2,
                [Token::Dictionary(_), ..] => 1,
                _ => return count,
            };
        }
    }

    fn take_dictionaries(&mut self) {
        let (taken, rest) = self.tokens.split_at(self.dictionaries());
        for token in taken {
            if let Token::Dictionary(entries) = token {
                self.text.entries.extend(entries.clone());
            }
        }
        self.tokens = rest;
    }

    pub fn peek(&self) -> Option<&'t Token> {
        self.tokens.get(self.dictionaries())
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'t Token) -> Option<T>) -> Option<T> {
        let taken = read(self.peek()?)?;
        self.take_dictionaries();
        self.tokens = &self.tokens[1..];
        Some(taken)
    }

    pub fn expect(&mut self, word: &str) -> Option<()> {
        self.take(|token| {
            let is_word = match token {
                Token::Keyword(own) => own == word,
                Token::Mark('-') => word == "->",
                Token::Mark(mark) => word.chars().eq([*mark]),
                _ => false,
            };
            is_word.then_some(())
        })
    }

    pub fn eat(&mut self, word: &str) -> bool {
        self.expect(word).is_some()
    }

    fn hole(&mut self, wanted: &Token) -> Option<&'a Piece> {
        self.take(|token| (token == wanted).then_some(()))?;
        self.holes.split_off_first().copied()
    }

    pub fn operand(&mut self) -> Option<Value> {
        match self.hole(&Token::Value)? {
            Piece::Use(value) => Some(*value),
            Piece::Argument(value) => {
                self.text.late.push(*value);
                Some(*value)
            }
            _ => None,
        }
    }

    /// Parts with commas between them, for as long as `starts` holds of the next one's first token.
    pub fn list<T>(
        &mut self,
        starts: impl Fn(&Token) -> bool,
        mut part: impl FnMut(&mut Self) -> Option<T>,
    ) -> Option<Vec<T>> {
        let mut parts = Vec::new();
        let mut goes_on = self.peek().is_some_and(&starts);
        while goes_on {
            parts.push(part(self)?);
            goes_on = matches!(self.tokens, [Token::Mark(','), next, ..] if starts(next));
            self.tokens = &self.tokens[usize::from(goes_on)..];
        }
        Some(parts)
    }

    pub fn operands(&mut self) -> Option<Vec<Value>> {
        self.list(|token| *token == Token::Value, Self::operand)
    }

    fn ty(&mut self) -> Option<Type> {
        self.take(|token| if let Token::Type(ty) = token { Some(*ty) } else { None })
    }

    fn types(&mut self) -> Option<Vec<Type>> {
        self.list(|token| matches!(token, Token::Type(_)), Self::ty)
    }

    pub fn literal(&mut self) -> Option<&'t Attribute> {
        self.take(|token| if let Token::Literal(it) = token { Some(it) } else { None })
    }

    pub fn set(&mut self, at: usize, attribute: Attribute) -> Option<()> {
        self.text.fields[at].attribute.replace(attribute).is_none().then_some(())
    }

    fn field(&mut self, at: usize) -> Option<()> {
        let values = match self.def.fields[at].kind {
            FieldKind::Operand | FieldKind::Optional => vec![self.operand()?],
            FieldKind::Variadic => self.operands()?,
            FieldKind::Attribute | FieldKind::Fixed => {
                let attribute = self.attribute(&self.def.fields[at].cases, 0)?;
                return self.set(at, attribute);
            }
        };
        self.text.fields[at].values.extend(values);
        Some(())
    }

    /// A literal, one of `cases`, an enum's `<words>`, or a list in brackets or parentheses.
    fn attribute(&mut self, cases: &[String], depth: usize) -> Option<Attribute> {
        let keyword =
            |token: &'t Token| if let Token::Keyword(it) = token { Some(&it[..]) } else { None };
        match self.take(Some)? {
            Token::Literal(literal) => Some(literal.clone()),
            Token::Keyword(word) if cases.contains(word) => Some(Attribute::Other(word.clone())),
            Token::Mark('<') => {
                let words = self.list(|_| true, |it| it.take(keyword))?;
                self.eat(">").then(|| Attribute::Other(format!("< {} >", words.join(" , "))))
            }
            Token::Mark(opener @ ('[' | '(')) if depth < limits::NESTING => {
                let starts = |token: &Token| !matches!(token, Token::Mark(']' | ')'));
                let parts = self.list(starts, |it| it.attribute(cases, depth + 1))?;
                self.eat(if *opener == '[' { "]" } else { ")" }).then_some(Attribute::Array(parts))
            }
            _ => None,
        }
    }

    fn directive(&mut self, directive: Directive, fields: &[usize]) -> Option<()> {
        let is_value = |token: &Token| *token == Token::Value;
        match (directive, fields) {
            (Directive::Type, &[at]) if !self.def.fields[at].kind.is_operand() => {
                let ty = self.ty()?;
                self.set(at, Attribute::Other(self.code.reader.expand(ty.text())?))?;
            }
            (Directive::Type, &[at]) => {
                let count = self.text.fields[at].values.len();
                let types = (0..count).map(|at| (at == 0 || self.eat(",")).then(|| self.ty())?);
                self.text.fields[at].types = types.collect::<Option<_>>()?;
            }
            (Directive::Results, _) => {
                let is_list = self.eat("(");
                let types = self.types().filter(|it| is_list || !it.is_empty());
                self.text.results = Some(types.filter(|_| !is_list || self.eat(")"))?);
            }
            (Directive::Types, _) => drop(self.types()?),
            (Directive::Flag, &[at]) => self.set(at, Attribute::Unit)?,
            (Directive::Mixed, &[values, numbers]) => self.mixed(values, numbers)?,
            (Directive::Zeros | Directive::Ones, &[at]) => {
                let all = vec![i64::from(directive == Directive::Ones); self.bound.len()];
                self.text.fields[at].attribute.get_or_insert_with(|| attributes::numbers(all));
            }
            (Directive::Region, _) => self.region()?,
            (Directive::Regions, _) => drop(self.list(|it| *it == Token::Region, Self::region)?),
            (Directive::Arguments, _) => drop(self.list(is_value, Self::argument)?),
            (Directive::Assignments, &[at]) => {
                let one = |it: &mut Self| {
                    it.argument().and_then(|()| it.eat("=").then(|| it.operand())?)
                };
                self.text.fields[at].values = self.list(is_value, one)?;
            }
            (Directive::Subscripts, &[map, values]) => self.subscripts(map, None, values)?,
            (Directive::Bounds, &[map, groups, values]) => {
                self.subscripts(map, Some(groups), values)?
            }
            (Directive::Applied, &[map, values]) => self.applied(map, values)?,
            (Directive::Map, &[map]) => self.bare_map(map)?,
            (Directive::Payload, _) => self.text.payload = Some(self.lone_op()?),
            (Directive::Elements, &[at, ty]) => self.elements(at, ty)?,
            _ => return None,
        }
        Some(())
    }

    fn mixed(&mut self, values: usize, numbers: usize) -> Option<()> {
        let entry = |it: &mut Self| match it.literal() {
            Some(number) => attributes::integer(number),
            None => {
                let value = it.operand()?;
                it.text.fields[values].values.push(value);
                Some(Parts::DYNAMIC)
            }
        };
        let entries = self.list(|it| matches!(it, Token::Value | Token::Literal(_)), entry)?;
        self.set(numbers, attributes::numbers(entries))
    }

    fn argument(&mut self) -> Option<()> {
        let name = self.hole(&Token::Value)?;
        self.bound.push(name);
        if let [Token::Mark(':'), Token::Type(_), rest @ ..] = self.tokens {
            self.tokens = rest;
        }
        Some(())
    }

    /// Braces around an op's name look like a dictionary.
    fn lone_op(&mut self) -> Option<(String, Dictionary)> {
        let Token::Dictionary(entries) = self.tokens.split_off_first()? else { return None };
        match entries
            .first_key_value()
            .filter(|(name, _)| entries.len() == 1 && name.contains('.'))?
        {
            (name, Attribute::Unit) => Some((name.clone(), Dictionary::new())),
            (name, Attribute::Dictionary(attributes)) => Some((name.clone(), attributes.clone())),
            _ => None,
        }
    }

    /// Takes braces that the parser kept as text, if they hold nothing or a bare terminator.
    fn hollow_region(&mut self) -> Option<()> {
        if matches!(self.tokens.first()?, Token::Dictionary(entries) if entries.is_empty()) {
            self.tokens = &self.tokens[1..];
            return Some(());
        }
        let (name, attributes) = self.lone_op()?;
        let role = self.code.mlir.registry.role(&name)?.role;
        (attributes.is_empty() && matches!(role, Role::Yield | Role::Reduce | Role::InParallel))
            .then_some(())
    }

    fn region(&mut self) -> Option<()> {
        let bound = std::mem::take(&mut self.bound);
        if self.peek() != Some(&Token::Region) {
            self.text.regions.push(ReadRegion::of(EMPTY));
            return self.hollow_region();
        }
        let Piece::Region(region) = self.hole(&Token::Region)? else { return None };
        let mut region = ReadRegion::of(region);
        (bound.is_empty() || region.arguments.is_empty()).then_some(())?;
        for name in bound {
            // The parser took any other for a value from outside, and so it did in the region.
            let Piece::Argument(value) = name else { return None };
            region.arguments.push(*value);
        }
        self.text.regions.push(region);
        Some(())
    }

    fn elements(&mut self, at: usize, ty: usize) -> Option<()> {
        let (reader, literal) = (self.code.reader, self.literal()?.text()?);
        let ty = plumb_mlir::parse_type(self.text.fields[ty].attribute.as_ref()?.text()?).ok()?;
        let (dims, elem) = MemrefType::shape_of(reader, ty)?;
        let dims = dims.into_iter().map(|size| size.map(Dim::Fixed)).collect::<Option<_>>()?;
        let tensor = Type::new(Shape::Tensor { dims, encoding: None }, elem.elem());
        let value = attributes::parse(reader, &format!("{literal} : {tensor}"));
        self.set(at, value.filter(|_| elem.is_scalar())?)
    }
}
