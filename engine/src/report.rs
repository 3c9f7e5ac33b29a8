//! What a run of a pass has to say.

use crate::EarlyUse;
use crate::graph::Provenance;
use crate::run::PassRun;
use plumb_ir::{Text, Value};
use std::collections::BTreeMap;

/// Something about the op that was written at `origin`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub origin: Text,
    pub text: String,
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The pass failed if there is one. The body is still valid, and means what it did.
    pub errors: Vec<Message>,
    pub warnings: Vec<Message>,
    /// With [`Settings::count_firings`](crate::Settings): the first chain of rules, each on the last one's result,
    /// that came back to an op in it or reached the limit.
    pub unsettled: Vec<String>,
    /// With [`Settings::explain`](crate::Settings): what made each new op, and why each other one stayed.
    pub explanations: Vec<Message>,
    /// With [`Settings::count_firings`](crate::Settings): how often each rule's result was taken.
    pub fired: BTreeMap<String, u64>,
    /// With [`Settings::dump_graphs`](crate::Settings): each e-graph, as a Graphviz `digraph`.
    pub graphs: Vec<String>,
    /// With [`Settings::track_values`](crate::Settings): values, each with one that stands for it if it is no
    /// longer defined. Of two entries for a value, the later counts.
    pub replaced: Vec<(Value, Value)>,
    /// For the validator, which cuts the same cycles.
    pub early_uses: Vec<EarlyUse>,
}

impl Report {
    pub(crate) fn count(&mut self, run: PassRun<'_>, provenance: Provenance) {
        let name = match provenance {
            Provenance::Rule(rule) => run.engine.rule(rule).name.clone(),
            _ => format!("{}/fold", run.pass.name()),
        };
        *self.fired.entry(name).or_default() += 1;
    }
}
