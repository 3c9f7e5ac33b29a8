//! Runs a pass over a body: region by region, block by block, and window by window.

use crate::early::StandIns;
use crate::emit::emit;
use crate::engine::{Engine, Pass, Settings};
use crate::explain::explain;
use crate::graph::Graph;
use crate::greedy::Greedy;
use crate::legality::{Casts, Legality};
use crate::load::{Held, load};
use crate::report::{Message, Report};
use crate::run::PassRun;
use crate::saturate::{self, Settled};
use crate::usage::{Survey, WINDOW};
use crate::values::{Finished, Values};
use crate::{dot, sweep};
use plumb_ir::{Body, ForeignOp, Op, Piece, Region, Scalar, Symbol, Type, Value};
use plumb_semantics::Machine;
use rustc_hash::FxHashMap;
use std::vec::IntoIter;

/// How often what saturation has changed is saturated again. A smaller graph gets further within the same limits.
const MAX_ROUNDS: u32 = 3;

/// What only the text of foreign ops can tell, or do.
pub trait ForeignOps {
    /// The types that `op` is written with.
    fn types(&mut self, op: &ForeignOp) -> Vec<Type>;

    /// The names of the attributes in its dictionaries.
    fn attribute_names(&mut self, op: &ForeignOp) -> Vec<String>;

    /// Gives each op that converts the `converted` types, and says why not where it cannot.
    /// `converted` is as [`Rewriter::converted`], inside the ops around `body`.
    fn convert(
        &mut self,
        body: &mut Body,
        converted: &mut dyn FnMut(&Attributes, Type) -> Type,
    ) -> Vec<Message>;
}

/// The target attributes of some ops, outermost first.
pub(crate) type Attributes = [(Symbol, Symbol)];

/// Runs one pass, on one thread. It remembers the rules' instances from one body to the next.
pub struct Rewriter<'e> {
    run: PassRun<'e>,
    driver: Greedy<'e>,
}

impl<'e> Rewriter<'e> {
    pub fn new(engine: &'e Engine, pass: &'e Pass, settings: &'e Settings) -> Rewriter<'e> {
        let run = PassRun { engine, pass, settings };
        Rewriter { run, driver: Greedy::new(run) }
    }

    /// Rewrites `body`, which stands in ops that have these target attributes, outermost first.
    /// Its foreign ops keep their types, even in a full conversion.
    pub fn run(&mut self, body: &mut Body, enclosing: &[(Symbol, Symbol)]) -> Report {
        self.run_with(body, enclosing, None)
    }

    /// The same, with the text of its foreign ops.
    pub fn run_with(
        &mut self,
        body: &mut Body,
        enclosing: &[(Symbol, Symbol)],
        mut foreign: Option<&mut dyn ForeignOps>,
    ) -> Report {
        let (context, def) =
            (self.driver.contexts.inside(self.run, None, enclosing), &self.run.pass.def);
        self.driver.has_deferred = def.saturates.then_some(false);
        let mut reasons = self.rewrite(body, context);
        let mut settled = Settled::default();
        for _ in 0..if def.saturates { MAX_ROUNDS } else { 0 } {
            let has_changed = saturate::saturate(&mut self.driver, body, context, &mut settled);
            if self.driver.has_deferred.take() != Some(true) && !has_changed {
                break;
            }
            reasons = self.rewrite(body, context);
        }
        let mut report = self.driver.take_report();
        let (run, mut is_refused) = (self.run, false);
        let converted = &mut |attributes: &[_], ty| self.converted_in(context, attributes, ty);
        if let Some(foreign) = foreign.as_mut().filter(|_| def.converts_fully) {
            let refusals = foreign.convert(body, converted);
            is_refused = !refusals.is_empty();
            report.errors.extend(refusals);
        }
        // The casts around an op that was refused say nothing more.
        let reports_casts = def.converts_fully && !is_refused;
        if reports_casts || !def.illegal.is_empty() || run.settings.explain {
            let mut casts = Casts::default();
            if reports_casts {
                casts.collect(run.registry().cast(), body, &body.region, &[], converted);
            }
            let (values, report) = (&body.values, &mut report);
            Legality { run, values, reasons, casts, foreign, report }.check(&body.region);
        }
        report
    }

    /// Runs the greedy driver, and says why no rule lowered each illegal op, by its first result.
    fn rewrite(&mut self, body: &mut Body, context: usize) -> FxHashMap<Value, Vec<String>> {
        let survey = Survey::of(body);
        let mut values = Values::new(&mut body.values, survey);
        let mut stand_ins = values.survey.has_early_uses.then(StandIns::default);
        if let Some(stand_ins) = &mut stand_ins {
            stand_ins.insert(&mut body.region, &mut values);
        }
        self.region(&mut body.region, &mut values, context);

        if !values.replacements.is_empty() {
            sweep::replace_uses(&mut body.region, &values);
        }
        if let Some(stand_ins) = stand_ins {
            stand_ins.remove(&mut body.region, &values, &mut self.driver.report.early_uses);
        }
        let def = &self.run.pass.def;
        if values.survey.spans_windows || def.cleanup && values.survey.has_pure_foreign_ops {
            sweep::remove_dead_ops(&mut body.region, &values, def.cleanup);
        }
        values.reasons
    }

    /// The type that holds `ty` inside ops that have these target attributes, outermost first.
    pub fn converted(&mut self, attributes: &Attributes, ty: Type) -> Type {
        let outermost = self.driver.contexts.inside(self.run, None, &[]);
        self.converted_in(outermost, attributes, ty)
    }

    /// The same, for ops that stand in the context `outer`.
    fn converted_in(&mut self, outer: usize, attributes: &Attributes, ty: Type) -> Type {
        let (contexts, PassRun { engine, pass, .. }) = (&mut self.driver.contexts, self.run);
        contexts.number = contexts.inside(self.run, Some(outer), attributes);
        let platform = &contexts.current().platform;
        if platform.unproved_index.is_some() && ty.elem() == Scalar::Index {
            return ty;
        }
        let environment = &platform.seen_by(pass.parts[0].0, platform.index_bits.unwrap_or(64));
        let (registry, target) = (engine.registry(), engine.registry().target(&pass.def.target));
        Machine { registry, target, environment }.converted(ty).unwrap_or(ty)
    }

    /// The e-graph of the last stretch of ops that was rewritten.
    pub fn last_graph(&self) -> &Graph<'e> {
        &self.driver.builder.graph
    }

    fn region(&mut self, region: &mut Region, values: &mut Values<'_>, context: usize) {
        self.driver.contexts.number = context;
        let (mut finished, count) = (values.start_region(), region.blocks.len());
        for (index, mut block) in std::mem::take(&mut region.blocks).into_iter().enumerate() {
            let mut ops = std::mem::take(&mut block.ops).into_iter();
            block.ops.reserve(ops.len() + ops.len() / 4);
            finished.blocks.push(block);
            finished.available.enter_block();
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
                own => self.driver.contexts.inside(self.run, Some(context), own),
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
        self.driver.clear();
        let mut loaded = load(&mut self.driver, ops, values, finished);
        let mut is_emitted = self.driver.extractor().extract(&loaded.roots, &mut loaded.kept);
        if self.driver.builder.graph.restore_twins(&self.driver.optional_results, &is_emitted) {
            is_emitted = self.driver.extractor().extract(&loaded.roots, &mut loaded.kept);
        }
        if self.run.settings.dump_graphs {
            self.driver.report.graphs.push(dot::render(&self.driver.builder.graph, &is_emitted));
        }
        if self.run.settings.explain {
            explain(&mut self.driver, ops, &loaded, &is_emitted);
        }
        for (position, provenance) in std::mem::take(&mut self.driver.firings) {
            if self.run.settings.count_firings
                && !matches!(loaded.held(position), Some(Held::AsWritten(_)))
            {
                self.driver.report.count(self.run, provenance);
            }
        }
        emit(&mut self.driver, rest.take(WINDOW), &loaded, &is_emitted, values, finished);
        values.classes.end_window();
    }
}
