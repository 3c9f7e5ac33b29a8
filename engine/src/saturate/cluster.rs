//! Divides the total ops of a block into clusters, each of which has a graph of its own.

use super::totals::{Licence, Params};
use super::{Surroundings, reals};
use crate::greedy::Greedy;
use plumb_ir::{KnownOp, Modes, Op, Value};
use rustc_hash::FxHashMap;

/// The most ops in a cluster, which keeps the time linear in their number. A set of them and their operands fits in a word.
const MAX_OPS: usize = 48;

/// Ops that only share an operand are joined up to this many.
const MAX_NEIGHBOURS: usize = 12;

pub(super) struct Member<'a> {
    pub op: &'a KnownOp,
    pub position: usize,
    /// Its modes in the graph.
    pub modes: Modes,
    /// The member that it exists for alone. That of a *root* is itself: something outside uses it, or several roots do.
    pub root: usize,
}

pub(super) struct Cluster<'a> {
    pub licence: Licence,
    /// In the order of the block.
    pub members: Vec<Member<'a>>,
    /// Each member, by its result.
    pub places: FxHashMap<Value, usize>,
}

impl Cluster<'_> {
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(|at| self.members[*at].root == *at)
    }

    fn find_roots(&mut self, around: &Surroundings<'_>) {
        // For each member: how often the others use it, and the root of them all, if they have one.
        let mut users = vec![(0, None); self.members.len()];
        for (at, member) in self.members.iter_mut().enumerate().rev() {
            let (count, root) = users[at];
            let is_inner = count == around.survey.usage(member.op.results[0]).count;
            member.root = root.filter(|_| is_inner).unwrap_or(at);
            for operand in member.op.operands.iter().filter_map(|it| self.places.get(it)) {
                let (count, root) = &mut users[*operand];
                *root = Some(member.root).filter(|it| *count == 0 || *root == Some(*it));
                *count += 1;
            }
        }
    }
}

fn member<'a>(
    driver: &mut Greedy<'_>,
    around: &Surroundings<'_>,
    position: usize,
    op: &'a KnownOp,
) -> Option<(Licence, Member<'a>)> {
    let (def, usage) =
        (driver.builder.run.registry().op(op.op), |value: &Value| around.survey.usage(*value));
    let is_movable = op.results.iter().all(|it| !usage(it).is_pinned)
        && op.operands.iter().chain(&op.results).all(|it| !usage(it).is_early);
    (is_movable && !op.operands.is_empty() && op.operands.len() == def.operands().count())
        .then_some(())?;
    let (mut operands, mut attrs) =
        (op.operands.iter(), op.attributes.iter().flat_map(|it| &it.constants));
    let params = def.params.iter().map(|param| {
        if param.is_attr {
            return attrs.next().map(|attr| (attr.ty, attr.as_splat()));
        }
        let operand = operands.next()?;
        let constant = around
            .constants
            .get(operand)
            .and_then(|it| it.attributes.as_ref()?.constants[0].as_splat());
        Some((around.ty(*operand), constant))
    });
    let (params, totals) =
        (params.collect::<Option<Params>>()?, &mut driver.contexts.current().totals);
    let result = around.ty(op.results[0]);
    let total = totals.total(def, op.modes, result, &params)?;
    let constants =
        op.operands.iter().filter_map(|it| around.constants.get(it)?.attributes.as_ref());
    let is_real = !constants.flat_map(|it| &it.constants).any(reals::is_unreal);
    let licence = totals.licence(def, op.modes, total).filter(|_| is_real);
    let modes = totals.modes_under(&licence, def, op.modes, result, &params)?;
    Some((licence, Member { op, position, modes, root: 0 }))
}

/// Sets of members that grow no larger than they are asked to.
struct Groups {
    /// For each member, an earlier one of its group or itself, and then the size of the group.
    entries: Vec<(usize, usize)>,
}

impl Groups {
    fn first(&self, mut at: usize) -> usize {
        while self.entries[at].0 != at {
            at = self.entries[at].0;
        }
        at
    }

    fn join(&mut self, one: usize, other: usize, limit: usize) {
        let (one, other) = (self.first(one), self.first(other));
        let size = self.entries[one].1 + self.entries[other].1;
        if one != other && size <= limit {
            self.entries[one.max(other)].0 = one.min(other);
            self.entries[one.min(other)].1 = size;
        }
    }
}

pub(super) fn clusters<'a>(
    driver: &mut Greedy<'_>,
    around: &Surroundings<'_>,
    ops: &'a [Op],
) -> Vec<Cluster<'a>> {
    let members = ops.iter().enumerate().filter_map(|(position, op)| match op {
        Op::Known(op) => member(driver, around, position, op),
        Op::Foreign(_) => None,
    });
    let members = Vec::from_iter(members);
    let mut groups = Groups { entries: (0..members.len()).map(|at| (at, 1)).collect() };
    let places =
        FxHashMap::from_iter(members.iter().enumerate().map(|(at, it)| (it.1.op.results[0], at)));
    let (mut last_users, mut neighbours) = (FxHashMap::default(), Vec::new());
    for (at, (licence, member)) in members.iter().enumerate() {
        for operand in member.op.operands.iter().filter(|it| !around.constants.contains_key(it)) {
            let is_alike = |other: &usize| members[*other].0 == *licence;
            match places.get(operand).copied().filter(is_alike) {
                Some(definer) => groups.join(definer, at, MAX_OPS),
                None => neighbours
                    .extend(last_users.insert(*operand, at).filter(is_alike).map(|it| (it, at))),
            }
        }
    }
    neighbours.into_iter().for_each(|(one, other)| groups.join(one, other, MAX_NEIGHBOURS));

    let (mut clusters, mut numbers) = (Vec::new(), vec![0; members.len()]);
    for (at, (licence, member)) in members.into_iter().enumerate() {
        if groups.first(at) == at {
            numbers[at] = clusters.len();
            clusters.push(Cluster { licence, members: Vec::new(), places: FxHashMap::default() });
        }
        let cluster = &mut clusters[numbers[groups.first(at)]];
        cluster.places.insert(member.op.results[0], cluster.members.len());
        cluster.members.push(member);
    }
    clusters.iter_mut().for_each(|cluster| cluster.find_roots(around));
    clusters
}
