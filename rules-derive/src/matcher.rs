//! Decision trees as Rust. Only numbers enter the code, never a user's text.

use crate::tree::{Binding, Place, Test, Tree};
use plumb_dsl::Program;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

/// The function `search`, which is a `NativeMatcher`, and a function for each op that a pass has rules for.
pub fn generate(program: &Program) -> TokenStream {
    let library = &program.library;
    let groups = library.passes.iter().map(|pass| &pass.rules).chain([&library.transfers]);
    let (mut arms, mut functions) = (Vec::new(), Vec::new());
    for (group, rules) in groups.enumerate() {
        let mut tree = Tree::default();
        let compiled = rules.iter().filter(|index| !library.chain_rules.contains(index));
        compiled.for_each(|index| tree.add(&program.registry, program.rule(*index), *index));
        for (test, below) in &tree.branches {
            let Test::Op(_, plumb_ir::OpKey(op)) = test else {
                unreachable!("a pattern starts with an op")
            };
            let (name, body) = (format_ident!("search_{group}_{op:x}"), subtree(below));
            arms.push(quote!((#group, #op) => #name(graph, node, found),));
            functions.push(quote!(#[allow(unused_variables)] fn #name(graph: &Graph<'_>, node: Id, found: &mut Matches) { #body }));
        }
    }
    quote! {
        #(#functions)*
        #[allow(unused_variables)]
        fn search(group: usize, graph: &Graph<'_>, node: Id, found: &mut Matches) {
            match (group, graph.op(node).0) { #(#arms)* _ => {} }
        }
    }
}

/// The variable that holds the e-node chosen at a place.
fn node(place: &[usize]) -> Ident {
    format_ident!("node{}", place.iter().map(|operand| format!("_{operand}")).collect::<String>())
}

fn class(place: &Place) -> TokenStream {
    let (operand, parent) = place.split_last().expect("the root is bound as an e-node");
    let parent = node(parent);
    quote!(graph.operand(#parent, #operand))
}

fn subtree(tree: &Tree) -> TokenStream {
    let mut code = TokenStream::new();
    for leaf in &tree.leaves {
        let bound = leaf.bindings.iter().map(|binding| match binding {
            Binding::Node(place) => quote::ToTokens::into_token_stream(node(place)),
            Binding::Class(place) => class(place),
        });
        let (rule, swaps) = (leaf.rule, leaf.swaps);
        code.extend(quote!(found.push(#rule, #swaps, &[#(#bound),*]);));
    }
    let mut scanned = Vec::new();
    for (test, below) in &tree.branches {
        let condition = match test {
            Test::Op(place, _) if scanned.contains(&place) => continue,
            Test::Op(place, _) => {
                scanned.push(place);
                code.extend(scan(tree, place));
                continue;
            }
            Test::Modes { place, mask, value } => {
                let node = node(place);
                quote!(graph.head(#node).modes & #mask == #value)
            }
            Test::Result(place, result) => {
                let node = node(place);
                quote!(graph.head(#node).result == #result)
            }
            Test::Constant(place) => {
                let class = class(place);
                quote!(graph.is_constant(#class))
            }
            Test::Same(one, other) => {
                let (one, other) = (class(one), class(other));
                quote!(graph.same(#one, #other))
            }
        };
        let below = subtree(below);
        code.extend(quote!(if #condition { #below }));
    }
    code
}

/// One loop over a class's e-nodes, for all the branches that look for an op there.
fn scan(tree: &Tree, place: &Place) -> TokenStream {
    let arms = tree.branches.iter().filter_map(|(test, below)| match test {
        Test::Op(at, plumb_ir::OpKey(op)) if at == place => {
            let below = subtree(below);
            Some(quote!(#op => { #below }))
        }
        _ => None,
    });
    let (node, class) = (node(place), class(place));
    quote!(for &#node in graph.members(#class) { match graph.op(#node).0 { #(#arms)* _ => {} } })
}
