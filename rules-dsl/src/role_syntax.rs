//! The `syntax` of a structure: a pattern over the tokens of an op's custom form.

use plumb_ir::{FieldKind, RoleField};
use std::iter::Peekable;

/// Fields are named by their places in [`RoleDef::fields`](plumb_ir::RoleDef::fields).
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RolePiece<'s> {
    /// A keyword, or punctuation.
    Literal(&'s str),
    Field(usize),
    /// `{ ... }`, which may be left out.
    Optional(Vec<RolePiece<'s>>),
    Directive(Directive, Vec<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Directive {
    /// The type of each operand in a group, or a type that is an attribute.
    Type,
    /// The element type of an operand, which only `results` can say.
    Element,
    /// The results' types, in parentheses or not.
    Results,
    /// Any types, which say nothing new.
    Types,
    /// Takes no token, and sets a unit attribute.
    Flag,
    /// A list of values and numbers.
    Mixed,
    /// Takes no token, and gives an attribute one number for each argument so far.
    Zeros,
    Ones,
    Region,
    Regions,
    /// A list of names that the next region has as arguments, each with its type or not.
    Arguments,
    /// A list of `%argument = %operand`.
    Assignments,
    /// Affine expressions of values, which are the results of a map.
    Subscripts,
    /// A map or a set, with `(dimensions)[symbols]`. A number or a value alone is a map too.
    Applied,
    /// Subscripts, of which some are groups in `min(...)` or `max(...)`.
    Bounds,
    /// An affine map without `affine_map<...>` around it.
    Map,
    /// `{ dialect.op }`, which stands for a region of that one op.
    Payload,
    /// The elements of a constant, whose shape is that of a type attribute.
    Elements,
}

/// Each directive, with `o` for each group of operands that it takes, `a` for each attribute, and `x` for either.
const DIRECTIVES: [(&str, Directive, &str); 18] = [
    ("type", Directive::Type, "x"),
    ("element", Directive::Element, "o"),
    ("results", Directive::Results, ""),
    ("types", Directive::Types, ""),
    ("flag", Directive::Flag, "a"),
    ("mixed", Directive::Mixed, "oa"),
    ("zeros", Directive::Zeros, "a"),
    ("ones", Directive::Ones, "a"),
    ("region", Directive::Region, ""),
    ("regions", Directive::Regions, ""),
    ("arguments", Directive::Arguments, ""),
    ("assignments", Directive::Assignments, "o"),
    ("subscripts", Directive::Subscripts, "ao"),
    ("applied", Directive::Applied, "ao"),
    ("bounds", Directive::Bounds, "aao"),
    ("map", Directive::Map, "a"),
    ("payload", Directive::Payload, ""),
    ("elements", Directive::Elements, "aa"),
];

/// Each optional group may double the time that a match takes.
const MAX_GROUPS: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RolePattern<'s>(pub Vec<RolePiece<'s>>);

impl<'s> RolePattern<'s> {
    /// Reads `text`, whose `$names` are among `fields`.
    pub fn parse(text: &'s str, fields: &[RoleField]) -> Result<Self, String> {
        if text.matches('{').count() > MAX_GROUPS {
            return Err(format!("it has more than {MAX_GROUPS} optional groups"));
        }
        group(&mut words(text).peekable(), fields, 0).map(RolePattern)
    }
}

/// Names, arrows and single marks. A name has the `(` that touches it.
fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = text.trim_start();
        let first = text.chars().next()?;
        let is_letter = |it: char| it.is_ascii_alphanumeric() || it == '_';
        let length = match first {
            '-' if text.starts_with("->") => 2,
            _ if first == '$' || is_letter(first) => {
                let end = text[1..].find(|it| !is_letter(it)).map_or(text.len(), |at| at + 1);
                end + usize::from(first != '$' && text[end..].starts_with('('))
            }
            _ => first.len_utf8(),
        };
        let word;
        (word, text) = text.split_at(length);
        Some(word)
    })
}

fn group<'s>(
    words: &mut Peekable<impl Iterator<Item = &'s str>>,
    fields: &[RoleField],
    depth: usize,
) -> Result<Vec<RolePiece<'s>>, String> {
    let mut pieces = Vec::new();
    loop {
        pieces.push(match words.next() {
            None if depth == 0 => return Ok(pieces),
            Some("}") if depth > 0 => return Ok(pieces),
            None | Some("}") => return Err("its braces do not match".into()),
            Some("{") => RolePiece::Optional(group(words, fields, depth + 1)?),
            Some(word) if word.starts_with('$') => RolePiece::Field(field(word, fields)?),
            Some(word) => match word.strip_suffix('(').filter(|name| !name.is_empty()) {
                Some(name) => directive(name, words, fields)?,
                None => RolePiece::Literal(word),
            },
        });
    }
}

fn field(word: &str, fields: &[RoleField]) -> Result<usize, String> {
    let is_named = |it: &RoleField| word.strip_prefix('$') == Some(&it.name);
    fields.iter().position(is_named).ok_or_else(|| format!("`{word}` is no operand or attribute"))
}

fn directive<'s>(
    name: &str,
    words: &mut impl Iterator<Item = &'s str>,
    fields: &[RoleField],
) -> Result<RolePiece<'s>, String> {
    let (_, directive, wanted) =
        DIRECTIVES.iter().find(|(known, ..)| *known == name).ok_or_else(|| {
            format!("`{name}` is no directive; after a keyword, put a space before `(`")
        })?;
    let given = words.take_while(|word| *word != ")").filter(|word| *word != ",");
    let given: Vec<_> = given.map(|word| field(word, fields)).collect::<Result<_, _>>()?;
    let fits = |(at, wanted): (&usize, char)| match (wanted, fields[*at].kind) {
        ('o', kind) => kind.is_operand(),
        ('a', kind) => matches!(kind, FieldKind::Attribute | FieldKind::Fixed),
        _ => true,
    };
    if given.len() == wanted.len() && given.iter().zip(wanted.chars()).all(fits) {
        return Ok(RolePiece::Directive(*directive, given));
    }
    let kinds = wanted.chars().map(|kind| match kind {
        'o' => "$operands",
        'a' => "$attribute",
        _ => "$name",
    });
    Err(format!("expected `{name}({})`", Vec::from_iter(kinds).join(", ")))
}
