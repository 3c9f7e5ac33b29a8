//! The formatter. It keeps the author's line breaks, and settles indentation, spaces and blank lines.

use crate::Diagnostic;
use crate::syntax::{self, Kind, Node};
use rustc_hash::FxHashMap;

const INDENT: usize = 2;

/// What the syntax tree says of the token at some offset.
#[derive(Clone, Copy, Default)]
struct Role {
    /// The kind and end of the name, literal, keyword or operator that starts here.
    leaf: Option<(Kind, usize)>,
    /// It starts an item, a clause, or a line of a block.
    starts_statement: bool,
    /// It starts a clause, which two spaces set off from what is before it on its line.
    starts_clause: bool,
    /// It is a bracket that joins the name before it.
    is_attached: bool,
    /// The offset of the token that it lines up under, if it starts a line.
    under: Option<usize>,
    /// For an `else`, the offset of its `if`. For the `{` of an item, that of the item.
    owner: Option<usize>,
}

struct Token<'s> {
    at: usize,
    text: &'s str,
    /// The white space before it.
    gap: &'s str,
    role: Role,
}

impl Token<'_> {
    fn is_comment(&self) -> bool {
        self.text.starts_with("//")
    }

    fn opens(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    fn closes(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }

    fn is(&self, kind: Kind) -> bool {
        self.role.leaf.is_some_and(|(own, _)| own == kind)
    }
}

/// Formats one file, which is numbered 0 in the error. Its line endings and byte-order mark are kept.
pub fn format(text: &str) -> Result<String, Diagnostic> {
    let tree = crate::with_deep_stack(|| syntax::parse(0, text))?;
    let mut roles = FxHashMap::default();
    assign_roles(&tree, text, &mut roles);
    let is_crlf = text.find('\n').is_some_and(|at| text[..at].ends_with('\r'));
    let mut writer = Writer { newline: if is_crlf { "\r\n" } else { "\n" }, ..Writer::default() };
    writer.write(&tokens(text, &roles));
    Ok(if text.starts_with('\u{FEFF}') { format!("\u{FEFF}{}", writer.out) } else { writer.out })
}

fn assign_roles(node: &Node<'_>, text: &str, roles: &mut FxHashMap<usize, Role>) {
    use Kind::*;
    let (start, end) = (node.span.start as usize, node.span.end as usize);
    if node.children.is_empty() && !matches!(node.kind, params | arguments | file | EOI) {
        roles.entry(start).or_default().leaf = Some((node.kind, end));
    }
    let is_item =
        matches!(node.kind, dialect | pass | target | op | extern_op | rule | transfer | mode)
            || matches!(
                node.kind,
                structure | type_def | lemma | top_table | dialect_table | pass_table
            );
    // The marks between the children are no nodes, so they are found in the text.
    let ends = [start].into_iter().chain(node.children.iter().map(|it| it.span.end as usize));
    let starts = node.children.iter().map(|it| it.span.start as usize).chain([end]);
    let mut body = (node.kind == file).then_some(0);
    for (from, to) in ends.zip(starts).filter(|(from, to)| from < to && !node.children.is_empty()) {
        for (at, mark) in syntax::tokens(&text[from..to]).map(|(at, mark)| (from + at, mark)) {
            let role = roles.entry(at).or_default();
            match mark {
                "{" => (body, role.owner) = (Some(at), is_item.then_some(start)),
                "(" if node.kind == op_clause => role.is_attached = true,
                "(" => {
                    role.is_attached |= matches!(
                        node.kind,
                        function | lemma | structure | shape_class | op_pattern | role_attr
                    )
                }
                _ => {}
            }
        }
    }
    let first_mask = node.find(mask).map(|first| first.span.start as usize);
    for (index, child) in node.children.iter().enumerate() {
        let at = child.span.start as usize;
        let role = roles.entry(at).or_default();
        let is_right_side = matches!(node.kind, rule | transfer)
            && child.kind != rule_clause
            && node.find(pattern).is_some_and(|left| left.span != child.span);
        role.starts_statement |= body.is_some_and(|body| at >= body) && !is_right_side;
        role.starts_clause |= match child.kind {
            mask => first_mask != Some(at),
            bounds => node.kind != rule_clause,
            _ => {
                node.kind != file && role.starts_statement && !matches!(child.kind, arm) && is_item
            }
        };
        role.starts_clause |= node.kind == block && index > 0;
        role.is_attached |= matches!(child.kind, arguments | modes | cases | may_lack)
            || child.kind == params && index == 2;
        match child.kind {
            mask if first_mask != Some(at) => role.under = first_mask,
            ELSE if node.kind == if_else => role.owner = Some(start),
            _ => {}
        }
        assign_roles(child, text, roles);
    }
}

fn tokens<'s>(text: &'s str, roles: &FxHashMap<usize, Role>) -> Vec<Token<'s>> {
    let (mut tokens, mut done) = (Vec::new(), 0);
    while let Some((skipped, token)) = syntax::tokens(&text[done..]).next() {
        let at = done + skipped;
        let role = roles.get(&at).copied().unwrap_or_default();
        let end = role.leaf.map_or(at + token.trim_end().len(), |(_, end)| end);
        tokens.push(Token { at, text: &text[at..end], gap: &text[done..at], role });
        done = end.max(at + token.len() * usize::from(role.leaf.is_none()));
    }
    tokens
}

/// How many spaces part two tokens of one line.
fn spaces(before: &Token<'_>, token: &Token<'_>, is_second: bool) -> usize {
    let as_written = token.gap.matches(' ').count().max(1);
    let is_keyword = before.role.starts_statement && before.role.starts_clause;
    match (before.text, token.text) {
        _ if token.is_comment() => as_written,
        ("{", "}") | ("(" | "[" | "." | "..", _) => 0,
        (_, ")" | "]" | "," | ";" | ":" | "." | "...") => 0,
        (_, "..") if before.is(Kind::name) => 0,
        _ if token.role.is_attached || before.is(Kind::prefix) || before.is(Kind::absent) => 0,
        ("{" | ";", _) => 1,
        _ if token.role.starts_clause => 2,
        // The values of clauses may be lined up.
        _ if is_second && (is_keyword || before.role.under.is_some()) => as_written,
        _ => 1,
    }
}

#[derive(Default)]
struct Writer {
    out: String,
    newline: &'static str,
    /// For each open bracket, the indentation of its closing one, and whether it is a brace.
    open: Vec<(usize, bool)>,
    /// By offset in the source: each token's column, and the indentation of its line.
    places: FxHashMap<usize, (usize, usize)>,
}

impl Writer {
    fn write(&mut self, tokens: &[Token<'_>]) {
        let (mut indent, mut column, mut on_line, mut last_code) = (0, 0, 0, "");
        for (index, token) in tokens.iter().enumerate() {
            let (before, breaks) = (tokens[..index].last(), token.gap.matches('\n').count());
            let pad = match before {
                None => 0,
                Some(before) if breaks == 0 => spaces(before, token, on_line == 1),
                Some(before) => {
                    let is_blank = breaks > 1 && !before.opens() && !token.closes();
                    self.out += &self.newline.repeat(1 + usize::from(is_blank));
                    let code = tokens[index..].iter().find(|token| !token.is_comment());
                    indent = match code {
                        Some(code) if !(token.is_comment() && code.closes()) => {
                            self.indent_of(code, last_code)
                        }
                        _ => self.inside(),
                    };
                    (column, on_line) = (0, 0);
                    indent
                }
            };
            self.out.extend(std::iter::repeat_n(' ', pad));
            self.out += token.text;
            self.places.insert(token.at, (column + pad, indent));
            column += pad + token.text.chars().count();
            on_line += 1;
            if token.opens() {
                let base = token.role.owner.map_or(indent, |item| self.places[&item].1);
                self.open.push((base, token.text == "{"));
            } else if token.closes() {
                // What follows on this line belongs to the line that opened the bracket.
                indent = self.open.pop().map_or(0, |(base, _)| base).min(indent);
            }
            if !token.is_comment() {
                last_code = token.text;
            }
        }
        if !tokens.is_empty() {
            self.out += self.newline;
        }
    }

    fn inside(&self) -> usize {
        self.open.last().map_or(0, |(base, _)| base + INDENT)
    }

    /// The indentation of a line that starts with `token`.
    fn indent_of(&self, token: &Token<'_>, last_code: &str) -> usize {
        let in_list = self.open.last().is_some_and(|(_, is_brace)| !is_brace);
        let place = |at: usize| self.places[&at];
        match (token.role.under, token.role.owner) {
            _ if token.closes() => self.inside().saturating_sub(INDENT),
            (Some(other), _) => place(other).0,
            (_, Some(owner)) if token.opens() || place(owner).0 == place(owner).1 => place(owner).1,
            (_, Some(owner)) => place(owner).1 + INDENT,
            _ if token.role.starts_statement => self.inside(),
            _ if in_list && matches!(last_code, "(" | "[" | ",") => self.inside(),
            _ => self.inside() + INDENT,
        }
    }
}
