//! A pass with its settings, and what came of running it.

use crate::Diagnostic;
use plumb_engine::Settings;
use std::collections::BTreeMap;

/// A pass by name, with how to run it. [`Module::run`](crate::Module::run) looks the name up.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pass {
    pub(crate) name: String,
    pub(crate) options: Vec<(String, String)>,
    pub(crate) target: Option<String>,
    pub(crate) costs: Vec<(String, u32)>,
    pub(crate) settings: Settings,
}

impl Pass {
    /// The pass that `plumb opt` spells `--NAME`.
    pub fn new(name: &str) -> Pass {
        let settings = Settings { count_firings: true, ..Settings::default() };
        Pass {
            name: name.to_owned(),
            options: Vec::new(),
            target: None,
            costs: Vec::new(),
            settings,
        }
    }

    /// Sets an option of the pass's target, such as `index-bitwidth`.
    pub fn option(mut self, name: &str, value: &str) -> Pass {
        self.options.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Names the target's features, such as `v1.3`, `Shader` and `Int8`.
    /// A `spirv.target_env` in the module overrides them for the ops inside it.
    pub fn features<'a>(mut self, features: impl IntoIterator<Item = &'a str>) -> Pass {
        self.target = Some(features.into_iter().collect::<Vec<_>>().join(", "));
        self
    }

    /// Lets rules that are only close fire on ops that lack the `afn` flag.
    pub fn allow_approximate(mut self, allow: bool) -> Pass {
        self.settings.allow_approximate = allow;
        self
    }

    /// Limits the rewrites that one op may take. Rules that need more stop with a warning.
    pub fn max_rewrites(mut self, limit: u32) -> Pass {
        self.settings.max_rewrites = limit;
        self
    }

    /// Limits the lanes or rows that one op may be unrolled into. An op with more is an error.
    pub fn max_lanes(mut self, limit: u64) -> Pass {
        self.settings.max_lanes = limit;
        self
    }

    /// Sets what an op costs when results are compared. Most cost 10.
    pub fn cost(mut self, op: &str, cost: u32) -> Pass {
        self.costs.push((op.to_owned(), cost));
        let costs = self.costs.clone();
        let find = move |name: &str, _: &[_]| costs.iter().rfind(|it| it.0 == name).map(|it| it.1);
        self.settings.cost = Some(plumb_engine::CostFn(std::sync::Arc::new(find)));
        self
    }
}

/// What a pass did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How often each rule fired, by its name: `PASS/RULE`.
    pub fired: BTreeMap<String, u64>,
    /// Faults that did not stop the pass.
    pub warnings: Vec<Diagnostic>,
}
