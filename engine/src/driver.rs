//! Runs a pass over a body: region by region, block by block, and window by window.

use crate::context::{Context, TargetAttributes, overlaid};
use crate::engine::RuleId;
use crate::facts::KnownFacts;
use crate::graph::Maker;
use crate::instance::Outline;
use crate::node::HeadId;
use crate::sweep;
use crate::usage::{Survey, WINDOW};
use crate::values::{Finished, Values};
use crate::{Engine, Graph, Id, Matches, Message, Pass, Report, Settings};
use plumb_ir::{Body, Modes, Op, OpKey, Piece, Region, Symbol, Text, Type, Word};
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::vec::IntoIter;

const UNSETTLED: &str = "the rules do not settle";

/// Runs one pass, on one thread. It remembers the rules' instances from one body to the next.
pub struct Rewriter<'e> {
    pub(crate) engine: &'e Engine,
    pub(crate) pass: &'e Pass,
    pub(crate) settings: &'e Settings,
    pub(crate) heads: FxHashMap<(OpKey, Modes, u32, Type), HeadId>,
    pub(crate) constant_ops: FxHashMap<(usize, Type), Option<OpKey>>,
    /// One for each choice of target attributes that has been met, and the one in force.
    pub(crate) contexts: Vec<Context>,
    context_numbers: FxHashMap<TargetAttributes, usize>,
    pub(crate) context: usize,
    pub(crate) spare_matches: Vec<Matches>,
    pub(crate) scratch: Vec<Word>,
    /// By rule number.
    pub(crate) outlines: Vec<Option<Outline>>,
    pub(crate) report: Report,

    // These last for one window.
    pub(crate) graph: Graph<'e>,
    pub(crate) known_facts: KnownFacts,
    /// The parts, of a given type, that the engine has joined a class from.
    pub(crate) known_parts: FxHashMap<(Id, Type), Rc<[Id]>>,
    pub(crate) firings: Vec<(u32, Maker)>,

    // These last for one op.
    pub(crate) position: u32,
    pub(crate) origin: Text,
    pub(crate) fuel: u32,
    pub(crate) depth: u32,
}

impl<'e> Rewriter<'e> {
    pub fn new(engine: &'e Engine, pass: &'e Pass, settings: &'e Settings) -> Rewriter<'e> {
        Rewriter {
            engine,
            pass,
            settings,
            heads: FxHashMap::default(),
            constant_ops: FxHashMap::default(),
            contexts: Vec::new(),
            context_numbers: FxHashMap::default(),
            context: 0,
            spare_matches: Vec::new(),
            scratch: Vec::new(),
            outlines: vec![None; engine.rule_count()],
            report: Report::default(),
            graph: Graph::default(),
            known_facts: KnownFacts::default(),
            known_parts: FxHashMap::default(),
            firings: Vec::new(),
            position: 0,
            origin: Text::default(),
            fuel: 0,
            depth: 0,
        }
    }

    /// Rewrites `body`, which stands in ops that have these target attributes, outermost first.
    pub fn run(&mut self, body: &mut Body, enclosing: &[(Symbol, Symbol)]) -> Report {
        let survey = Survey::of(body);
        let mut values = Values::new(&mut body.values, survey);
        let context = self.context_for(overlaid(&[], enclosing));
        self.region(&mut body.region, &mut values, context);

        if !values.replacements.is_empty() {
            sweep::replace_uses(&mut body.region, &values);
        }
        let cleans = self.pass.def.cleanup;
        if values.survey.spans_windows || cleans && values.survey.has_pure_foreign_ops {
            sweep::remove_dead_ops(&mut body.region, &values, cleans);
        }
        if !self.pass.def.illegal.is_empty() {
            self.check_legal(&body.region, &mut values);
        }
        std::mem::take(&mut self.report)
    }

    /// The e-graph of the last stretch of ops that was rewritten.
    pub fn last_graph(&self) -> &Graph<'e> {
        &self.graph
    }

    fn context_for(&mut self, attributes: TargetAttributes) -> usize {
        *self.context_numbers.entry(attributes).or_insert_with_key(|attributes| {
            self.contexts.push(Context::new(self.engine, self.pass, attributes.clone()));
            self.contexts.len() - 1
        })
    }

    fn region(&mut self, region: &mut Region, values: &mut Values<'_>, context: usize) {
        self.context = context;
        let (mut finished, count) = (values.start_region(), region.blocks.len());
        for (index, mut block) in std::mem::take(&mut region.blocks).into_iter().enumerate() {
            let mut ops = std::mem::take(&mut block.ops).into_iter();
            block.ops.reserve(ops.len() + ops.len() / 4);
            finished.blocks.push(block);
            finished.available.enter_block(index == 0);
            while ops.len() > 0 {
                finished.has_more_windows = ops.len() > WINDOW || index + 1 < count;
                self.window(&mut ops, values, &mut finished);
            }
        }
        region.blocks = finished.blocks;

        // Inner regions come last, so that they see the constants that were folded outside them.
        for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            let Op::Foreign(op) = op else { continue };
            let context = match &op.target_attributes[..] {
                [] => context,
                own => self.context_for(overlaid(&self.contexts[context].attributes, own)),
            };
            for piece in &mut op.pieces {
                if let Piece::Region(inner) = piece {
                    self.region(inner, values, context);
                }
            }
        }
    }

    /// Takes one window of ops from `rest`, and adds what they become to `finished`.
    fn window(
        &mut self,
        rest: &mut IntoIter<Op>,
        values: &mut Values<'_>,
        finished: &mut Finished,
    ) {
        let ops = &rest.as_slice()[..rest.len().min(WINDOW)];
        if ops.iter().all(|op| matches!(op, Op::Foreign(_))) {
            return finished.ops().extend(rest.take(WINDOW));
        }
        self.graph.clear();
        self.known_facts.clear();
        self.known_parts.clear();
        let mut loaded = self.load(ops, values, finished);
        let is_emitted = self.extract(&loaded.roots, &mut loaded.kept);
        if self.settings.dump_graphs {
            self.report.graphs.push(crate::dot::render(&self.graph, &is_emitted));
        }
        if self.settings.explain {
            self.explain(ops, &is_emitted);
        }
        for (_, maker) in
            std::mem::take(&mut self.firings).into_iter().filter(|_| self.settings.count_firings)
        {
            let name = match maker {
                Maker::Rule(rule) => self.engine.rule(rule).name.clone(),
                _ => format!("{}/fold", self.pass.name()),
            };
            *self.report.fired.entry(name).or_default() += 1;
        }
        self.emit(rest.take(WINDOW), &loaded, &is_emitted, values, finished);
        values.classes.end_window();
    }

    /// Reports an error at the op that is being rewritten.
    pub(crate) fn refuse(&mut self, text: String) {
        let message = Message { origin: self.origin, text, notes: Vec::new() };
        if self.report.errors.last() != Some(&message) {
            self.report.errors.push(message);
        }
    }

    /// Stops rewriting the current op. Every step so far was sound, so what there is can be used.
    pub(crate) fn give_up(&mut self, rule: RuleId) {
        self.fuel = 0;
        if !self.report.warnings.iter().any(|warning| warning.text.starts_with(UNSETTLED)) {
            let (name, limit) = (&self.engine.rule(rule).name, self.settings.max_rewrites);
            let text =
                format!("{UNSETTLED}: rewriting stopped at its limit, with `{name}` still to fire");
            let note = format!(
                "one op may take {limit} rewrites, {} deep; the output is still correct",
                crate::rewrite::MAX_DEPTH
            );
            self.report.warnings.push(Message { origin: self.origin, text, notes: vec![note] });
        }
    }

    fn check_legal(&mut self, region: &Region, values: &mut Values<'_>) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            let (name, origin, notes) = match op {
                Op::Known(_) if values.reasons.is_empty() => continue,
                Op::Known(op) => match values.reasons.remove(&op.results[0]) {
                    Some(reasons) => {
                        (self.engine.registry().op(op.op).name.as_str(), op.origin, reasons)
                    }
                    None => continue,
                },
                Op::Foreign(op) => {
                    op.regions().for_each(|inner| self.check_legal(inner, values));
                    if !self.pass.def.is_illegal(&op.name) {
                        continue;
                    }
                    (
                        op.name.as_str(),
                        op.origin,
                        vec!["no rule file defines this op, or this form of it".to_owned()],
                    )
                }
            };
            let text =
                format!("failed to legalize operation '{name}' that was explicitly marked illegal");
            self.report.errors.push(Message { origin, text, notes });
        }
    }
}
