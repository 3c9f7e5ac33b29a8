//! A pass with its settings, and what came of running it.

use crate::{Diagnostic, Error, Type};
use plumb_engine::{CostFn, Engine, ForeignOps, Report, Rewriter, Settings};
use plumb_ir::{Body, Symbol, symbol};
use std::collections::BTreeMap;
use std::sync::Arc;

/// A pass by name, with how to run it. The name is looked up when it runs.
#[derive(Clone, Debug)]
#[must_use]
pub struct Pass {
    name: String,
    options: Vec<(String, String)>,
    target: Option<String>,
    costs: BTreeMap<String, u32>,
    settings: Settings,
}

impl Pass {
    /// The pass that `plumb opt` spells `--NAME`.
    pub fn new(name: &str) -> Pass {
        let settings = Settings { count_firings: true, track_values: true, ..Settings::default() };
        let (options, target, costs) = Default::default();
        Pass { name: name.to_owned(), options, target, costs, settings }
    }

    /// Sets an option of the pass or of its target, such as `index-bitwidth`.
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

    /// Limits the e-nodes of a saturating pass's graph, for each of its ops, which count as 4 to 12. A ring's laws
    /// seldom run out of matches, so it is this limit that bounds time and memory.
    pub fn max_nodes_per_op(mut self, limit: usize) -> Pass {
        self.settings.max_nodes_per_op = limit;
        self
    }

    /// Limits how often a saturating pass searches one e-graph for matches.
    pub fn max_iterations(mut self, limit: u32) -> Pass {
        self.settings.max_iterations = limit;
        self
    }

    /// Sets what an op costs when results are compared, at every type. Most cost 10.
    pub fn cost(mut self, op: &str, cost: u32) -> Pass {
        self.costs.insert(op.to_owned(), cost);
        self
    }

    /// Sets the costs of the ops that [`Pass::cost`] does not name. `cost` gets an op's name, and the types of
    /// its operands and `attr`s and then of its results. `None` leaves the cost that the op's definition gives.
    /// Its answers are remembered while the pass runs.
    pub fn cost_fn(
        mut self,
        cost: impl Fn(&str, &[Type]) -> Option<u32> + Send + Sync + 'static,
    ) -> Pass {
        self.settings.cost = Some(CostFn(Arc::new(move |op, types| {
            cost(op, &Vec::from_iter(types.iter().copied().map(Type)))
        })));
        self
    }

    /// Looks up all that it names.
    pub(crate) fn find<'e>(&self, engine: &'e Engine) -> Result<Found<'e>, Error> {
        let (registry, mut settings) = (engine.registry(), self.settings.clone());
        let pass =
            engine.pass(&self.name, &self.options).map_err(|it| Error::Pass(it.to_string()))?;
        if let Some(op) = self.costs.keys().find(|op| registry.find_op(op).is_none()) {
            return Err(Error::Pass(format!("a cost is set for '{op}', but there is no such op")));
        }
        if !self.costs.is_empty() {
            let (costs, others) = (self.costs.clone(), settings.cost.take());
            settings.cost = Some(CostFn(Arc::new(move |op, types| {
                costs.get(op).copied().or_else(|| others.as_ref()?.0(op, types))
            })));
        }
        let attributes = self.target.iter().flat_map(|text| {
            registry
                .targets()
                .filter_map(|it| Some((symbol(it.attribute.as_deref()?), symbol(text))))
        });
        Ok(Found { engine, pass, settings, enclosing: attributes.collect() })
    }
}

/// A pass that is ready to run.
pub(crate) struct Found<'e> {
    engine: &'e Engine,
    pub pass: plumb_engine::Pass,
    settings: Settings,
    enclosing: Vec<(Symbol, Symbol)>,
}

impl Found<'_> {
    pub fn run(&self, body: &mut Body, foreign: Option<&mut dyn ForeignOps>) -> Report {
        Rewriter::new(self.engine, &self.pass, &self.settings).run_with(
            body,
            &self.enclosing,
            foreign,
        )
    }
}

/// What a pass did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Outcome {
    /// How often each rule fired, by its name: `PASS/RULE`.
    pub fired: BTreeMap<String, u64>,
    /// Faults that did not stop the pass.
    pub warnings: Vec<Diagnostic>,
}
