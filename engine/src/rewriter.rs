//! Runs a pass over a body: region by region, block by block, and window by window.

use crate::emit::emit;
use crate::engine::{Engine, Pass, Settings};
use crate::explain::explain;
use crate::graph::{Graph, Provenance};
use crate::greedy::Greedy;
use crate::load::load;
use crate::report::{Message, Report};
use crate::run::PassRun;
use crate::usage::{Survey, WINDOW};
use crate::values::{Finished, Values};
use crate::{dot, sweep};
use plumb_ir::{Body, Op, Piece, Region, Symbol};
use std::vec::IntoIter;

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
    pub fn run(&mut self, body: &mut Body, enclosing: &[(Symbol, Symbol)]) -> Report {
        let survey = Survey::of(body);
        let mut values = Values::new(&mut body.values, survey);
        let context = self.driver.contexts.inside(self.run, None, enclosing);
        self.region(&mut body.region, &mut values, context);

        if !values.replacements.is_empty() {
            sweep::replace_uses(&mut body.region, &values);
        }
        let cleans = self.run.pass.def.cleanup;
        if values.survey.spans_windows || cleans && values.survey.has_pure_foreign_ops {
            sweep::remove_dead_ops(&mut body.region, &values, cleans);
        }
        if !self.run.pass.def.illegal.is_empty() {
            self.check_legal(&body.region, &mut values);
        }
        self.driver.take_report()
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
        let is_emitted = self.driver.extractor().extract(&loaded.roots, &mut loaded.kept);
        if self.run.settings.dump_graphs {
            self.driver.report.graphs.push(dot::render(&self.driver.builder.graph, &is_emitted));
        }
        if self.run.settings.explain {
            explain(&mut self.driver, ops, &is_emitted);
        }
        for (_, provenance) in std::mem::take(&mut self.driver.firings)
            .into_iter()
            .filter(|_| self.run.settings.count_firings)
        {
            let name = match provenance {
                Provenance::Rule(rule) => self.run.engine.rule(rule).name.clone(),
                _ => format!("{}/fold", self.run.pass.name()),
            };
            *self.driver.report.fired.entry(name).or_default() += 1;
        }
        emit(&mut self.driver, rest.take(WINDOW), &loaded, &is_emitted, values, finished);
        values.classes.end_window();
    }

    fn check_legal(&mut self, region: &Region, values: &mut Values<'_>) {
        for op in region.blocks.iter().flat_map(|block| &block.ops) {
            let (name, origin, notes) = match op {
                Op::Known(_) if values.reasons.is_empty() => continue,
                Op::Known(op) => match values.reasons.remove(&op.results[0]) {
                    Some(reasons) => {
                        (self.run.engine.registry().op(op.op).name.as_str(), op.origin, reasons)
                    }
                    None => continue,
                },
                Op::Foreign(op) => {
                    op.regions().for_each(|inner| self.check_legal(inner, values));
                    if !self.run.pass.def.is_illegal(&op.name) {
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
            self.driver.report.errors.push(Message { origin, text, notes });
        }
    }
}
