//! For `--explain`: a copy of the graph in which egg keeps the reason for each union. Keeping it apart means that
//! asking for reasons changes no output.

use crate::builder::Builder;
use crate::graph::Graph;
use crate::matches::Match;
use crate::node::Node;
use egg::{EGraph, Id, Language, TreeTerm};
use plumb_ir::PatternKind;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most steps that are shown.
const MAX_STEPS: usize = 64;

/// The reason for a swap of operands, which is not shown.
const SWAP: &str = "swap";

pub(super) struct Trail {
    egraph: EGraph<Node, ()>,
    /// The term that each e-node was first added as, and the one that the current right side means by it.
    terms: FxHashMap<Id, Id>,
    recent: FxHashMap<Id, Id>,
    /// The term of each member of the cluster.
    pub members: Vec<Id>,
}

impl Trail {
    pub fn new() -> Trail {
        let (terms, recent, members) = Default::default();
        Trail { egraph: EGraph::default().with_explanations_enabled(), terms, recent, members }
    }

    pub fn term(&self, id: Id) -> Option<Id> {
        self.recent.get(&id).or(self.terms.get(&id)).copied()
    }

    /// The term of `node`, whose children are terms.
    pub fn apply(&mut self, node: Node) -> Id {
        self.egraph.add_uncanonical(node)
    }

    pub fn add(&mut self, id: Id, node: Node, commutes: bool) {
        let mut node =
            node.map_children(|child| self.term(child).expect("an operand is added first"));
        let term = self.apply(node.clone());
        if commutes {
            node.children.swap(0, 1);
            let swapped = self.apply(node);
            self.egraph.union_trusted(term, swapped, SWAP);
        }
        self.terms.entry(id).or_insert(term);
        self.recent.insert(id, term);
    }

    pub fn note_member(&mut self, id: Id) {
        self.members.extend(self.term(id));
    }

    /// A term of `class`: its constant, if it has one.
    fn of_class(&self, graph: &Graph<'_>, class: Id) -> Option<Id> {
        let constant = graph
            .members(class)
            .iter()
            .find(|it| graph.is_constant(class) && graph.node(**it).is_leaf());
        self.term(constant.copied().unwrap_or(graph.find(class)))
    }

    pub fn on_constants(&mut self, graph: &Graph<'_>, id: Id) -> Id {
        self.recent.clear();
        let node = graph
            .node(id)
            .clone()
            .map_children(|it| self.of_class(graph, it).expect("it was added"));
        self.apply(node)
    }

    /// The term that a rule's pattern matched.
    pub fn left_side(&mut self, builder: &Builder<'_>, found: &Match) -> Id {
        self.recent.clear();
        let (graph, rule) = (&builder.graph, builder.run.engine.rule(found.rule));
        let mut terms = vec![None; rule.pattern.len()];
        for (at, pattern) in rule.pattern.iter().enumerate().rev() {
            let id = found.bound[at];
            terms[at] = match &pattern.kind {
                PatternKind::Op(op)
                    if let Some(def) = graph.head(id).def.filter(|it| !it.is_chain()) =>
                {
                    let mut node = graph.node(id).clone();
                    for (param, operand) in
                        op.params.iter().zip(def.operand_positions(found.swaps >> at & 1 == 1))
                    {
                        if let Some((operand, term)) = operand.zip(terms[*param]) {
                            node.children[operand] = term;
                        }
                    }
                    Some(self.apply(node))
                }
                PatternKind::Op(_) => self.term(id),
                PatternKind::Constant(_) => self.of_class(graph, id),
                _ => self.term(graph.find(id)),
            };
        }
        terms[0].expect("the root was added")
    }

    pub fn union(&mut self, term: Id, result: Id, reason: &str) {
        if let Some(result) = self.term(result) {
            self.egraph.union_trusted(term, result, reason);
        }
    }

    /// Each step from one term to another.
    pub fn steps(&mut self, from: Id, to: Id) -> Vec<String> {
        self.egraph.rebuild();
        let mut steps = Vec::new();
        if self.egraph.find(from) == self.egraph.find(to) {
            let mut fuel = 100 * MAX_STEPS;
            list(
                &self.egraph.explain_id_equivalence(from, to).explanation_trees,
                &mut steps,
                &mut fuel,
            );
        }
        if steps.len() > MAX_STEPS {
            steps.splice(MAX_STEPS.., ["more".to_owned()]);
        }
        steps
    }
}

fn list(terms: &[Rc<TreeTerm<Node>>], steps: &mut Vec<String>, fuel: &mut usize) {
    for term in terms {
        let Some(left) = fuel.checked_sub(1) else { return };
        *fuel = left;
        let forward = term.forward_rule.map(|rule| (rule, ""));
        let step = forward.or(term.backward_rule.map(|rule| (rule, " backwards")));
        steps.extend(
            step.filter(|(rule, _)| rule.as_str() != SWAP)
                .map(|(rule, way)| format!("{rule}{way}")),
        );
        term.child_proofs.iter().for_each(|proof| list(proof, steps, fuel));
    }
}
