//! The syntax tree, and syntax errors in the user's terms.

mod recover;

use crate::Diagnostic;
use pest::Parser;
use pest::error::InputLocation;
use pest::iterators::Pair;
use plumb_ir::Span;

pub use grammar::Rule as Kind;
pub(crate) use recover::all_errors;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "rules.pest"]
    pub struct Grammar;
}

/// How deep brackets and conditions may nest.
const MAX_NESTING: usize = 48;

/// A piece of a file. Punctuation and comments are left out; keywords are nodes.
#[derive(Clone, Debug)]
pub struct Node<'s> {
    pub kind: Kind,
    pub span: Span,
    pub text: &'s str,
    pub children: Vec<Node<'s>>,
}

impl<'s> Node<'s> {
    fn from_pair(pair: Pair<'s, Kind>, file: u32) -> Node<'s> {
        let (kind, start, whole) = (pair.as_rule(), pair.as_span().start(), pair.as_str());
        let children: Vec<_> =
            pair.into_inner().map(|inner| Node::from_pair(inner, file)).collect();
        // A rule that ends in something optional takes the white space and comments after it too.
        let settled = children.last().map_or(whole.len(), |last| last.span.end as usize - start);
        let mut end = settled;
        let mut at = settled;
        for line in whole[settled..].split_inclusive('\n') {
            let code = line.split("//").next().unwrap_or_default().trim_end();
            if !code.is_empty() {
                end = at + code.len();
            }
            at += line.len();
        }
        Node {
            kind,
            span: Span { file, start: start as u32, end: (start + end) as u32 },
            text: &whole[..end],
            children,
        }
    }

    pub fn all(&self, kind: Kind) -> impl Iterator<Item = &Node<'s>> {
        self.children.iter().filter(move |child| child.kind == kind)
    }

    pub fn find(&self, kind: Kind) -> Option<&Node<'s>> {
        self.all(kind).next()
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.find(kind).is_some()
    }

    /// A child that the grammar requires.
    pub fn get(&self, kind: Kind) -> &Node<'s> {
        self.find(kind)
            .unwrap_or_else(|| panic!("the grammar puts a {kind:?} in every {:?}", self.kind))
    }

    /// The child that follows a keyword.
    pub fn after(&self, keyword: Kind) -> Option<&Node<'s>> {
        self.children.iter().skip_while(|child| child.kind != keyword).nth(1)
    }

    /// The entries of this node's list of names, if it has one.
    pub fn names(&self) -> &[Node<'s>] {
        self.find(Kind::names).map_or(&[], |names| &names.children)
    }

    /// What is left without the nodes that only wrap one other.
    pub fn innermost(&self) -> &Node<'s> {
        match (self.kind, &self.children[..]) {
            (Kind::expr | Kind::unary | Kind::application, [only]) => only.innermost(),
            _ => self,
        }
    }

    /// A string's contents, or any other node's text.
    pub fn unquoted(&self) -> String {
        let node = self.innermost();
        if node.kind != Kind::string {
            return node.text.to_owned();
        }
        if let Some(lines) =
            node.text.strip_prefix("\"\"\"").and_then(|rest| rest.strip_suffix("\"\"\""))
        {
            return lines.replace("\r\n", "\n");
        }
        let mut letters = node.text[1..node.text.len() - 1].chars();
        std::iter::from_fn(|| {
            letters
                .next()
                .and_then(|letter| if letter == '\\' { letters.next() } else { Some(letter) })
        })
        .collect()
    }
}

/// Parses the file numbered `file`.
pub fn parse(file: u32, text: &str) -> Result<Node<'_>, Diagnostic> {
    let span = |start: usize, end: usize| Span { file, start: start as u32, end: end as u32 };
    if let Some(at) = too_deep(text) {
        return Err(Diagnostic::error(
            span(at, at + 1),
            format!("this is nested more than {MAX_NESTING} deep"),
        ));
    }
    let error = match grammar::Grammar::parse(Kind::file, text) {
        Ok(mut pairs) => {
            return Ok(Node::from_pair(pairs.next().expect("a file is one node"), file));
        }
        Err(error) => error,
    };
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let (at, expected) = expectations(text, at);
    let found = token_at(text, at);
    let message = match found {
        "" => format!("expected {}, but the file ends", listed(&expected)),
        "\"" => {
            "this string does not end on its line, or has an escape other than `\\\"` and `\\\\`"
                .to_owned()
        }
        _ => format!("expected {}, but found `{found}`", listed(&expected)),
    };
    let keywords = expected.iter().filter_map(|option| option.strip_prefix('`')?.strip_suffix('`'));
    let help = found
        .starts_with(char::is_alphabetic)
        .then(|| crate::did_you_mean(found, keywords))
        .flatten();
    let help = recover::advice(&text[..at], found).map(str::to_owned).or(help);
    let mut error = Diagnostic::error(span(at, at + found.len()), message).with_help(help);
    if let Some(open) = recover::unclosed(text).filter(|_| found.is_empty()) {
        error = error.with_note(span(open, open + 1), "this is not closed");
    }
    Err(error)
}

/// The token that starts at `at`: a word, a number, a string, an operator, or one character.
fn token_at(text: &str, at: usize) -> &str {
    let rest = &text[at..];
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let operator = ["...", "=>", "->", "==", "!=", "<=", ">=", "&&", "||", ".."]
        .into_iter()
        .find(|operator| rest.starts_with(operator));
    let length = match rest.chars().next() {
        Some(first) if is_word(first) => rest.find(|letter| !is_word(letter)).unwrap_or(rest.len()),
        Some('"') => string_length(rest).unwrap_or(1),
        first => operator.map_or(first.map_or(0, char::len_utf8), str::len),
    };
    &rest[..length]
}

fn string_length(text: &str) -> Option<usize> {
    if let Some(rest) = text.strip_prefix("\"\"\"") {
        return rest.find("\"\"\"").map(|end| end + 6);
    }
    let mut letters = text.char_indices().skip(1);
    loop {
        match letters.next()? {
            (at, '"') => return Some(at + 1),
            (_, '\\') => drop(letters.next().filter(|(_, escaped)| matches!(escaped, '"' | '\\'))?),
            (_, '\n') => return None,
            _ => {}
        }
    }
}

/// The tokens of a file with their offsets, comments included. It accepts any text.
pub fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let rest = text[at..].trim_start_matches([' ', '\t', '\r', '\n', '\u{FEFF}']);
        let start = text.len() - rest.len();
        let token =
            if rest.starts_with("//") { rest.lines().next()? } else { token_at(text, start) };
        at = start + token.len();
        (!token.is_empty()).then_some((start, token))
    })
}

/// Where the text nests so deep that parsing it could exhaust the stack.
fn too_deep(text: &str) -> Option<usize> {
    let (mut outer, mut depth, mut previous) = (Vec::new(), 0, "");
    for (at, token) in tokens(text).filter(|(_, token)| !token.starts_with("//")) {
        // After a finished expression `if` starts a guard, and after `else` it goes on a chain.
        let is_operand = matches!(previous, "if" | "match")
            || previous
                .ends_with(['=', '>', '<', '|', '&', '^', '+', '-', '*', '/', '%', '!', '~']);
        match token {
            "(" | "[" | "{" => {
                outer.push(depth);
                depth += 1;
            }
            ")" | "]" | "}" => depth = outer.pop().unwrap_or(0),
            "if" | "match" if is_operand => depth += 1,
            "," | "let" | "fn" | "value" | "poison" | "ub" | "allow" if !is_operand => {
                depth = outer.last().map_or(0, |outer| outer + 1)
            }
            _ => {}
        }
        if depth > MAX_NESTING {
            return Some(at);
        }
        previous = token;
    }
    None
}

/// The words of the grammar.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    let lines = include_str!("rules.pest").lines();
    lines.filter_map(|line| line.strip_suffix("\" ~ word_end }")?.rsplit('"').next())
}

/// The first token that cannot stand where it does, and what could. The parser only says how far its
/// rules got, which may be some punctuation short, so this asks it about each candidate in turn.
fn expectations(text: &str, reached: usize) -> (usize, Vec<String>) {
    const KINDS: [(&str, &str); 3] = [("zz", "a name"), ("1", "a number"), ("\"\"", "a string")];
    const MARKS: [&str; 13] = ["=>", "->", "=", ":", ",", "(", ")", "[", "]", "{", "}", "..", "+"];
    let item = item_start(text, reached);
    let continues = |at: usize, token: &str| is_prefix(&format!("{} {token}", &text[item..at]));
    let rest = tokens(text)
        .filter(|(at, token)| *at >= reached.min(text.len()) && !token.starts_with("//"));
    let fault = rest.take(8).find(|(at, token)| {
        *token == "\"" || !is_prefix(&text[item..at + token.len()]) && !token.starts_with('.')
    });
    let at = fault.map_or(text.len(), |(at, _)| at);
    // An unfinished definition takes the next one's first word for a name, and that word is the fault.
    let at = match tokens(&text[..at]).last() {
        Some((before, word))
            if recover::starts_definition(text, before, word) && continues(before, "zz") =>
        {
            before
        }
        _ => at,
    };

    let takes_name = continues(at, "zz");
    let mut expected: Vec<String> = match KINDS.map(|(sample, _)| continues(at, sample)) {
        [true, true, _] => {
            return (
                at,
                vec![if continues(at, "zz @") { "a pattern" } else { "an expression" }.to_owned()],
            );
        }
        found => KINDS
            .iter()
            .zip(found)
            .filter(|(_, found)| *found)
            .map(|((_, kind), _)| (*kind).to_owned())
            .collect(),
    };
    let is_operand = continues(at, "+");
    let is_suffix = |mark: &str| is_operand && matches!(mark, ":" | "(" | "[");
    let marks = MARKS.into_iter().filter(|mark| !is_suffix(mark) && continues(at, mark));
    expected.extend(
        marks.map(|mark| if mark == "+" { "an operator".to_owned() } else { format!("`{mark}`") }),
    );
    expected.extend(
        keywords()
            .filter(|word| !takes_name && continues(at, word))
            .map(|word| format!("`{word}`")),
    );
    (at, expected)
}

/// Where to parse from, to reach `at`: the last top-level item but one, as it may run on into the last.
fn item_start(text: &str, at: usize) -> usize {
    let (mut depth, mut starts) = (0usize, [0, 0]);
    for (offset, token) in tokens(text).take_while(|(offset, _)| *offset < at) {
        match token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "fn" | "dialect" | "pass" | "target" | "known"
                if depth == 0 && text[..offset].ends_with('\n') =>
            {
                starts = [starts[1], offset]
            }
            _ => {}
        }
    }
    starts[0]
}

/// Whether some valid file starts with all the tokens of `text`.
fn is_prefix(text: &str) -> bool {
    // No token starts with this, so a parser that gets as far as trying it has taken all the rest.
    let probe = format!("{text} \u{1}");
    pest::set_error_detail(true);
    let reached =
        grammar::Grammar::parse(Kind::file, &probe).err().and_then(|error| error.parse_attempts());
    reached.is_none_or(|attempts| attempts.max_position > text.len())
}

fn listed(options: &[String]) -> String {
    match options {
        [] => "something else".to_owned(),
        [only] => only.clone(),
        [most @ .., last] => format!("{} or {last}", most.join(", ")),
    }
}
