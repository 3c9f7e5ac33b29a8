//! An e-graph in Graphviz's language: a box for each class, extracted e-nodes in bold, and a dashed arrow
//! from each e-node that was replaced one way.

use crate::graph::Graph;
use egg::Id;
use std::fmt::Write;

fn label(graph: &Graph<'_>, id: Id) -> String {
    let head = graph.head(id);
    let mut label = head.def.map_or_else(|| "input".to_owned(), |def| def.name.clone());
    for field in
        head.def.iter().flat_map(|def| &def.fields).filter(|field| field.get(head.modes) != 0)
    {
        label += " ";
        label += field.cases.get(field.get(head.modes) as usize - 1).unwrap_or(&field.name);
    }
    if let Some(word) =
        graph.node(id).attrs.and_then(|attrs| graph.attrs(attrs).constants.first()?.as_splat())
    {
        label += &format!(" {word:#x}");
    }
    format!("{label} : {}", head.ty).replace('\\', "\\\\").replace('"', "\\\"")
}

pub(crate) fn render(graph: &Graph<'_>, is_emitted: &[bool]) -> String {
    let mut out = String::from("digraph egraph {\n  compound = true\n  node [shape = box]\n");
    for class in graph.ids().filter(|id| graph.find(*id) == *id) {
        let _ = writeln!(out, "  subgraph cluster_{class} {{\n    style = dotted");
        for &id in graph.members(class) {
            let style = if is_emitted[usize::from(id)] { "bold" } else { "solid" };
            let _ = writeln!(out, "    n{id} [label = \"{}\", style = {style}]", label(graph, id));
        }
        out += "  }\n";
    }
    for id in graph.ids() {
        let operands = graph.node(id).children.iter().map(|child| (*child, "solid"));
        for (to, style) in
            operands.chain(graph.notes(id).replacement.map(|class| (class, "dashed")))
        {
            let _ = writeln!(
                out,
                "  n{id} -> n{to} [lhead = cluster_{}, style = {style}]",
                graph.find(to)
            );
        }
    }
    out + "}\n"
}
