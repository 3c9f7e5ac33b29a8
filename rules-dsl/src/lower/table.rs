//! Flattens files into lists of items, with each table repeated for its rows.

use crate::Diagnostic;
use crate::syntax::{Kind, Node, tokens};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

/// The most items that tables may expand to.
const MAX_ITEMS: usize = 100_000;

pub(super) struct Item<'s> {
    /// The dialect or pass that it stands in.
    pub owner: &'s str,
    /// The first cell of its row in each enclosing table, and then which rests a rule is without.
    pub row: Vec<String>,
    /// Each column of those tables, with the text of its cell.
    cells: Vec<(&'s str, &'s str)>,
    pub node: Node<'s>,
}

impl Item<'_> {
    /// A part of the item on one line, with each cell in the place of its column.
    pub fn written(&self, part: &Node<'_>) -> String {
        let (mut text, mut end) = (String::new(), 0);
        for (start, token) in tokens(part.text).filter(|(_, token)| !token.starts_with("//")) {
            let cell = self.cells.iter().find(|(column, _)| *column == token);
            text += if start > end { " " } else { "" };
            text += cell.map_or(token, |(_, cell)| cell);
            end = start + token.len();
        }
        text
    }
}

pub(super) fn collect<'s>(
    nodes: Vec<Node<'s>>,
    items: &mut Vec<Item<'s>>,
    diagnostics: &mut Vec<Diagnostic>,
) {
    for mut node in nodes {
        let (owner, members) = match node.kind {
            Kind::dialect | Kind::pass => (node.children[1].text, node.children.split_off(2)),
            _ => ("", Vec::new()),
        };
        let members = one_way(members, diagnostics);
        for node in [node].into_iter().chain(members) {
            if let Err(diagnostic) =
                expand(Item { owner, row: Vec::new(), cells: Vec::new(), node }, items)
            {
                diagnostics.push(diagnostic);
            }
        }
    }
}

/// `nodes`, with two rules for each that is stated both ways.
fn one_way<'s>(nodes: Vec<Node<'s>>, diagnostics: &mut Vec<Diagnostic>) -> Vec<Node<'s>> {
    let mut found = Vec::new();
    for mut node in nodes {
        if node.kind == Kind::pass_table {
            node.children = one_way(node.children, diagnostics);
        }
        found.extend(
            super::both_ways::directions(node)
                .map_err(|it| diagnostics.push(it))
                .unwrap_or_default(),
        );
    }
    found
}

fn expand<'s>(item: Item<'s>, items: &mut Vec<Item<'s>>) -> Result<(), Diagnostic> {
    let Item { owner, row: outer, cells: outer_cells, node: table } = &item;
    if items.len() >= MAX_ITEMS {
        return Err(Diagnostic::error(
            table.span,
            format!("the tables expand to more than {MAX_ITEMS} items"),
        ));
    }
    if !matches!(table.kind, Kind::top_table | Kind::dialect_table | Kind::pass_table) {
        let is_rule = matches!(table.kind, Kind::rule | Kind::transfer);
        let shorter = if is_rule { super::rests::without_rests(table)? } else { Vec::new() };
        let shorter = shorter.into_iter().map(|(label, node)| Item {
            owner,
            row: [&outer[..], &[label]].concat(),
            cells: outer_cells.clone(),
            node,
        });
        let shorter = Vec::from_iter(shorter);
        items.extend([item].into_iter().chain(shorter));
        return Ok(());
    }
    let columns = table.get(Kind::columns);
    let columns = if columns.has(Kind::names) { columns.names() } else { &columns.children };
    let body = &table.children[4..];
    for row in &table.get(Kind::cells).children {
        let cells = match row.innermost() {
            tuple if tuple.kind == Kind::tuple => &tuple.children[..],
            _ => std::slice::from_ref(row),
        };
        if cells.len() != columns.len() {
            return Err(Diagnostic::error(
                row.span,
                format!(
                    "this row needs one cell for each column: {}, not {}",
                    columns.len(),
                    cells.len()
                ),
            ));
        }
        let label = label_of(&cells[0]);
        let row = [&outer[..], &[label]].concat();
        if body.is_empty() {
            return Err(Diagnostic::error(
                table.children[0].span,
                "this table has nothing to repeat",
            ));
        }
        for mut node in body.iter().cloned() {
            substitute(&mut node, columns, cells)?;
            let own = columns
                .iter()
                .zip(cells)
                .map(|(column, cell)| (column.text, cell.innermost().text));
            let cells = outer_cells.iter().copied().chain(own).collect();
            expand(Item { owner, row: row.clone(), cells, node }, items)?;
        }
    }
    Ok(())
}

/// A cell in printable ASCII with no space, which tells it from any other. The layout of an expression does not count.
fn label_of(cell: &Node<'_>) -> String {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'%');
    match cell.innermost().kind {
        Kind::string => utf8_percent_encode(&cell.unquoted(), ESCAPED).to_string(),
        _ => cell.unquoted().chars().filter(char::is_ascii_graphic).collect(),
    }
}

fn substitute<'s>(
    node: &mut Node<'s>,
    columns: &[Node<'s>],
    cells: &[Node<'s>],
) -> Result<(), Diagnostic> {
    let is_alone = node.children.len() == 1;
    for (index, child) in node.children.iter_mut().enumerate() {
        let column =
            columns.iter().position(|column| child.kind == Kind::name && column.text == child.text);
        let Some(cell) = column.map(|column| cells[column].innermost()) else {
            substitute(child, columns, cells)?;
            continue;
        };
        let takes_any = match node.kind {
            Kind::application => is_alone,
            Kind::pattern => index == 0,
            Kind::op_clause | Kind::role_text => cell.kind == Kind::string,
            Kind::rule_clause => cell.kind == Kind::number,
            _ => false,
        };
        if cell.kind != Kind::name && !takes_any {
            return Err(Diagnostic::error(cell.span, "this cell must be a name")
                .with_note(child.span, "it is used here"));
        }
        *child = cell.clone();
    }
    Ok(())
}
