//! The saturating driver.
//!
//! A union is symmetric, and a rule is only proved to refine. So the graph has nothing but
//! [total](plumb_semantics::total) ops, without their flags, of which a rule that refines is an equation wherever no
//! input is poison. Every other value is a leaf, and its op is left to the greedy driver. A value is then extracted
//! only from leaves whose poison would have reached it.

mod cluster;
mod extract;
pub(crate) mod reals;
mod schedule;
mod search;
mod totals;
mod trail;

pub(crate) use totals::Totals;

use crate::greedy::Greedy;
use crate::usage::Survey;
use cluster::Cluster;
use plumb_ir::{
    Body, KnownOp, Meaning, Modes, Op, OpKey, Piece, Region, ShortList, Value, ValueInfo,
};
use rustc_hash::{FxHashMap, FxHashSet};
use search::Saturator;

/// The clusters that were saturated and did not change, each as its ops.
pub(crate) type Settled = FxHashSet<Vec<(OpKey, Modes, ShortList<Value>, Value)>>;

/// What is known of the values of a body.
struct Surroundings<'b> {
    infos: &'b mut Vec<ValueInfo>,
    survey: Survey,
    /// The op of each constant that has been passed, if its value can be read.
    constants: FxHashMap<Value, KnownOp>,
}

impl Surroundings<'_> {
    fn ty(&self, value: Value) -> plumb_ir::Type {
        self.infos[value.0 as usize].ty.expect("a known op gives the types of its values")
    }
}

struct Walk<'a, 'e, 'b> {
    driver: &'a mut Greedy<'e>,
    around: Surroundings<'b>,
    settled: &'a mut Settled,
    has_changed: bool,
}

/// Replaces ops by cheaper ones, and says whether it did. It leaves the ops that this makes dead, and a cast to the
/// same type where one value is to stand for another.
pub(crate) fn saturate(
    driver: &mut Greedy<'_>,
    body: &mut Body,
    context: usize,
    settled: &mut Settled,
) -> bool {
    let survey = Survey::of(body);
    let around = Surroundings { infos: &mut body.values, survey, constants: FxHashMap::default() };
    let mut walk = Walk { driver, around, settled, has_changed: false };
    walk.region(&mut body.region, context);
    walk.has_changed
}

impl Walk<'_, '_, '_> {
    fn region(&mut self, region: &mut Region, context: usize) {
        self.driver.contexts.number = context;
        region.blocks.iter_mut().for_each(|block| self.block(&mut block.ops));
        for op in region.blocks.iter_mut().flat_map(|block| &mut block.ops) {
            let Op::Foreign(op) = op else { continue };
            let context = match &op.target_attributes[..] {
                [] => context,
                own => self.driver.contexts.inside(self.driver.builder.run, Some(context), own),
            };
            for piece in &mut op.pieces {
                if let Piece::Region(inner) = piece {
                    self.region(inner, context);
                }
            }
        }
    }

    fn block(&mut self, ops: &mut Vec<Op>) {
        let registry = self.driver.builder.run.registry();
        for op in ops.iter() {
            if let Op::Known(op) = op
                && matches!(registry.op(op.op).meaning, Meaning::Constant)
                && op.attributes.as_ref().is_some_and(|it| it.constants[0].words().is_some())
                && !self.around.survey.usage(op.results[0]).is_early
            {
                self.around.constants.insert(op.results[0], op.clone());
            }
        }
        let mut replacements = FxHashMap::default();
        for cluster in cluster::clusters(self.driver, &self.around, ops) {
            let ops = cluster
                .members
                .iter()
                .map(|it| (it.op.op, it.op.modes, it.op.operands.clone(), it.op.results[0]));
            let key = Vec::from_iter(ops);
            if self.settled.contains(&key) {
                continue;
            }
            let count = replacements.len();
            replacements.extend(self.cluster(&cluster));
            if replacements.len() == count {
                self.settled.insert(key);
            }
        }
        if !replacements.is_empty() {
            self.has_changed = true;
            for (position, op) in std::mem::take(ops).into_iter().enumerate() {
                match replacements.remove(&position) {
                    Some(new) => ops.extend(Vec::into_iter(new).map(Op::Known)),
                    None => ops.push(op),
                }
            }
        }
    }

    /// The ops that take the place of each that changes, by its position.
    fn cluster(&mut self, cluster: &Cluster<'_>) -> Vec<(usize, Vec<KnownOp>)> {
        self.driver.clear();
        let mut saturator = Saturator::new(self.driver, cluster.licence.clone());
        let loaded = saturator.load(cluster, &self.around);
        saturator.run(cluster, &loaded);
        extract::replacements(saturator, cluster, &loaded, &mut self.around)
    }
}
