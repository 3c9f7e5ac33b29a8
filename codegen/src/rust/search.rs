//! A matcher as loops over e-classes.

use super::{Code, Names};
use crate::{Binding, Leaf, Matcher, Place, Test, Want};

/// The name of a variable for the op at a place.
fn at(prefix: &str, place: &[usize]) -> String {
    place.iter().fold(prefix.to_owned(), |name, operand| format!("{name}_{operand}"))
}

/// `chains` are the places whose operands have been handed out.
fn class(place: &[usize], chains: &[&Place]) -> String {
    match place.split_last() {
        Some((operand, parent)) if chains.iter().any(|it| **it == parent) => {
            format!("{}.operands[{operand}]", at("way", parent))
        }
        Some((operand, parent)) => format!("graph.operand({}, {operand})", at("node", parent)),
        None => "node".into(),
    }
}

pub(super) fn print(code: &mut Code, names: &Names<'_>, tree: &Matcher, chains: &[&Place]) {
    tree.leaves.iter().for_each(|leaf| print_leaf(code, names, leaf, chains));
    let mut scanned = Vec::new();
    for (test, below) in &tree.branches {
        let condition = match test {
            Test::Op(place, _) => {
                if !scanned.contains(&place) {
                    scanned.push(place);
                    scan(code, names, (tree, place), chains);
                }
                continue;
            }
            Test::Operands(place, wants) => {
                let wants =
                    Vec::from_iter(wants.iter().map(|it| want(code, names, (it, place), chains)));
                let (node, way) = (at("node", place), at("way", place));
                let (is_root, wants) = (place.is_empty(), wants.join(", "));
                code.line(format!(
                    "found.hand_out(graph, ({node}, {is_root}), &[{wants}], &mut |found, {way}| {{"
                ));
                print(code, names, below, &[chains, &[place]].concat());
                code.line("});");
                continue;
            }
            Test::Modes { place, mask, value } => {
                format!("graph.head({}).modes & {mask:#b} == {value:#b}", at("node", place))
            }
            Test::Result(place, result) => {
                format!("graph.head({}).result == {result}", at("node", place))
            }
            Test::Constant(place) => format!("graph.is_constant({})", class(place, chains)),
            Test::Same(one, other) => {
                format!("graph.same({}, {})", class(one, chains), class(other, chains))
            }
        };
        code.line(format!("if {condition} {{"));
        print(code, names, below, chains);
        code.line("}");
    }
}

/// One loop over a class's e-nodes, for all the branches that look for an op there.
fn scan(code: &mut Code, names: &Names<'_>, (tree, place): (&Matcher, &Place), chains: &[&Place]) {
    let node = at("node", place);
    code.line(format!("for &{node} in graph.members({}) {{", class(place, chains)));
    for (test, below) in &tree.branches {
        if let Test::Op(own, op) = test
            && own == place
        {
            code.ops.insert(*op);
            code.line(format!("if graph.op({node}) == {} {{", names.ops[op]));
            print(code, names, below, chains);
            code.line("}");
        }
    }
    code.line("}");
}

fn want(
    code: &mut Code,
    names: &Names<'_>,
    (want, chain): (&Want, &Place),
    chains: &[&Place],
) -> String {
    match want {
        Want::Op(op) => {
            code.ops.insert(*op);
            format!("Want::Op({})", names.ops[op])
        }
        Want::Same(place) => match place.split_last() {
            Some((operand, parent)) if parent == chain => format!("Want::SameAs({operand})"),
            _ => format!("Want::Same({})", class(place, chains)),
        },
        Want::Constant | Want::Certain | Want::Any | Want::Rest => format!("Want::{want:?}"),
    }
}

fn print_leaf(code: &mut Code, names: &Names<'_>, leaf: &Leaf, chains: &[&Place]) {
    let bound = leaf.bindings.iter().map(|binding| match binding {
        Binding::Op(place) => at("node", place),
        Binding::Value(place) => class(place, chains),
        // The engine makes its group.
        Binding::Prefix(..) => "node".into(),
    });
    let (rule, bound) = (names.program.rule(leaf.rule), Vec::from_iter(bound).join(", "));
    code.comment(&rule.name);
    code.line(format!("found.push({}, {:#b}, &[{bound}]);", leaf.rule, leaf.swaps));
    for (node, binding) in leaf.bindings.iter().enumerate() {
        if let Binding::Op(place) = binding
            && chains.contains(&place)
        {
            code.line(format!(
                "found.took({node}, {}, &{:?});",
                at("way", place),
                rule.operands_of(node)
            ));
        }
    }
}
