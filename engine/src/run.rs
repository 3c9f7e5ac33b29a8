//! One pass with its settings, and the matching of its rules.

use crate::engine::{Engine, Pass, Settings};
use crate::graph::Graph;
use crate::interpret::Interpreter;
use crate::matches::{Matches, RuleId};
use crate::native::Native;
use egg::Id;
use plumb_ir::{OpKey, Registry};

#[derive(Clone, Copy)]
pub(crate) struct PassRun<'e> {
    pub engine: &'e Engine,
    pub pass: &'e Pass,
    pub settings: &'e Settings,
}

impl<'e> PassRun<'e> {
    pub fn registry(self) -> &'e Registry {
        self.engine.registry()
    }

    pub fn has_rules(self, op: OpKey) -> bool {
        self.pass.parts.iter().any(|&(set, position)| {
            let library = &self.engine.sets[set].library;
            library.passes[position].rules.iter().any(|rule| library.rules[*rule].key == op)
        })
    }

    pub fn has_transfers(self, op: OpKey) -> bool {
        let mut libraries = self.engine.sets.iter().map(|set| &set.library);
        libraries.any(|library| library.transfers.iter().any(|rule| library.rules[*rule].key == op))
    }

    /// Replaces `found` by the matches of the pass's rules at an e-node.
    pub fn find_rules(self, graph: &Graph<'_>, id: Id, found: &mut Matches) {
        found.list.clear();
        self.pass
            .parts
            .iter()
            .for_each(|&(set, position)| self.find(set, position, graph, id, found));
        found.sort();
    }

    /// The same for the transfer functions, which serve every pass.
    pub fn find_transfers(self, graph: &Graph<'_>, id: Id, found: &mut Matches) {
        found.list.clear();
        for (set, rules) in self.engine.sets.iter().enumerate() {
            self.find(set, rules.library.passes.len(), graph, id, found);
        }
        found.sort();
    }

    /// Adds the matches of one pass of one set; the position after its last pass gives its transfer functions.
    fn find(self, set: usize, position: usize, graph: &Graph<'_>, id: Id, found: &mut Matches) {
        let (rules, registry) = (&self.engine.sets[set], self.registry());
        found.set = set as u32;
        if let Some(native) = self.native(set) {
            return (native.search)(position, graph, id, found);
        }
        let library = &rules.library;
        let indices = library.passes.get(position).map_or(&library.transfers, |pass| &pass.rules);
        for &index in indices.iter().filter(|index| library.rules[**index].key == graph.op(id)) {
            let interpreter = Interpreter { registry, graph, rule: &library.rules[index].def };
            interpreter.search(RuleId { set: set as u32, index: index as u32 }, id, found);
        }
    }

    /// The compiled code of a set, if it has any and is to run it.
    pub fn native(self, set: usize) -> Option<Native> {
        self.engine.sets[set].native.filter(|_| !self.settings.interpret)
    }
}
