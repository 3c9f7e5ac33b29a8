//! The syntax tree.

mod expected;
mod recover;
mod tokens;

use crate::Diagnostic;
use pest::Parser;
use pest::error::InputLocation;
use pest::iterators::Pair;
use plumb_ir::Span;
use tokens::MAX_NESTING;

pub use grammar::Rule as Kind;
pub(crate) use recover::all_errors;
pub use tokens::tokens;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "rules.pest"]
    pub struct Grammar;
}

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

    /// The clauses of an op, a type or a rule that start with `keyword`.
    pub fn clauses(&self, keyword: Kind) -> impl Iterator<Item = &Node<'s>> {
        self.children.iter().filter(move |clause| {
            matches!(clause.kind, Kind::op_clause | Kind::rule_clause | Kind::type_clause)
                && clause.children[0].kind == keyword
        })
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
    if let Some(at) = tokens::too_deep(text) {
        let span = Span { file, start: at as u32, end: at as u32 + 1 };
        return Err(Diagnostic::error(
            span,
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
    Err(expected::error_near(file, text, at))
}

/// Parses the contents of a string as a `kind`. The spans count from its start.
pub(crate) fn parse_inner(kind: Kind, text: &str) -> Option<Node<'_>> {
    tokens::too_deep(text).is_none().then_some(())?;
    Some(Node::from_pair(grammar::Grammar::parse(kind, text).ok()?.next()?, 0))
}

/// The words of the grammar.
pub fn keywords() -> impl Iterator<Item = &'static str> {
    let lines = include_str!("rules.pest").lines();
    lines.filter_map(|line| line.strip_suffix("\" ~ word_end }")?.rsplit('"').next())
}
