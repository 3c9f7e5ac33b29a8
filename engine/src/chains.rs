//! Ops that take any number of operands. A proof sees them two at a time, so some operands of one are matched,
//! and built, as a *group*: an e-node of the same op that nothing uses, and that is never rewritten or emitted.

use crate::builder::{Builder, Driver};
use crate::graph::{Graph, Provenance};
use crate::matches::{Match, Matches};
use crate::node::{HeadId, Ids, Node};
use egg::Id;
use plumb_ir::{Meaning, Modes, OpDef, PatternKind, Type};
use plumb_semantics::{LICENCES, granting_value};

/// A pattern matches no op with more operands than this, and no rule makes one.
pub(crate) const MAX_OPERANDS: usize = 256;

/// The [`Node::tag`] of a group.
const GROUP: u32 = u32::MAX;

impl Graph<'_> {
    pub(crate) fn is_group(&self, id: Id) -> bool {
        self.node(id).tag == GROUP
    }
}

/// The bits of an op's modes that a proof depends on.
fn meaningful_modes(def: &OpDef) -> Modes {
    let read = if let Meaning::Lanewise(body) = &def.meaning { body.read_modes } else { 0 };
    let licences = def
        .fields
        .iter()
        .filter(|field| LICENCES.iter().any(|it| granting_value(field, it).is_some()));
    licences.fold(read, |mask, field| mask | field.mask())
}

impl<'e> Builder<'e> {
    /// The type of a chain of these operands, and whether its op's obligations are proved at each step.
    pub fn chain_type(&mut self, def: &OpDef, operands: &[Id]) -> Option<(Type, bool)> {
        let registry = self.run.registry();
        operands[1..].iter().try_fold((self.graph.ty(operands[0]), true), |(left, all), next| {
            let right = self.graph.ty(*next);
            let step = self.chain_steps.entry((def.key(), left, right)).or_insert_with(|| {
                let types = plumb_semantics::chain_steps(registry, def, &[left, right]).ok()?[0];
                Some((types[2], plumb_semantics::is_proved_at(def, &types)))
            });
            step.map(|(ty, is_proved)| (ty, all && is_proved))
        })
    }

    fn may_regroup(&mut self, def: &OpDef, operands: &[Id]) -> bool {
        self.chain_type(def, operands).is_some_and(|(_, is_proved)| is_proved)
    }

    /// An e-node with the op and the modes of `model`, and these operands.
    pub fn chain_like(&mut self, model: HeadId, operands: Ids) -> Option<Node> {
        let head = *self.graph.head_by_id(model);
        let (ty, _) = self.chain_type(head.def?, &operands)?;
        Some(Node::new(self.head(head.op, head.modes, 0, ty), None, operands))
    }

    fn group(&mut self, model: HeadId, operands: Ids) -> Option<Id> {
        let node = Node { tag: GROUP, ..self.chain_like(model, operands)? };
        Some(self.insert(node, Provenance::Engine).0)
    }

    /// Makes the groups of each match, and drops one that reorders or regroups operands where that is not proved.
    #[inline]
    pub fn bind_groups(&mut self, found: &mut Matches) {
        if std::mem::take(&mut found.has_chains) {
            found.list.retain_mut(|found| self.bind(found).is_some());
        }
    }

    fn bind(&mut self, found: &mut Match) -> Option<()> {
        let rule = self.run.engine.rule(found.rule);
        for (node, pattern) in rule.pattern.iter().enumerate().filter(|(_, it)| !it.is_group) {
            let PatternKind::Op(op) = &pattern.kind else { continue };
            let (def, id) = (self.run.registry().op(op.op), found.bound[node]);
            if !def.is_chain() {
                continue;
            }
            let (model, is_regrouped) = (self.graph.head_id(id), found.swaps >> node & 1 == 1);
            let (mut so_far, mut prefixes) = (Ids::default(), vec![node]);
            while let PatternKind::Op(op) = &rule.pattern[prefixes[prefixes.len() - 1]].kind {
                prefixes.push(op.params[0]);
                if !rule.pattern[op.params[0]].is_group {
                    break;
                }
            }
            // The first operand is the last of `prefixes`, and each further one ends the prefix before that.
            for (operand, prefix) in
                rule.operands_of(node).into_iter().zip(prefixes.into_iter().rev())
            {
                match found.rests.iter().find(|(rest, _)| *rest == operand) {
                    Some((_, rest)) if rest.len() > 1 => {
                        (!is_regrouped || self.may_regroup(def, rest)).then_some(())?;
                        found.bound[operand] = self.group(model, rest.clone())?;
                        rest.iter().for_each(|id| so_far.push(*id));
                    }
                    _ => so_far.push(found.bound[operand]),
                }
                if prefix != node && prefix != operand {
                    found.bound[prefix] = self.group(model, so_far.clone())?;
                }
            }
            (!is_regrouped || self.may_regroup(def, &so_far)).then_some(())?;
        }
        Some(())
    }
}

/// `id` as a value that an op may use: for a group, an op of its own.
pub(crate) fn realise<'e>(
    driver: &mut impl Driver<'e>,
    id: Id,
    provenance: Provenance,
) -> Option<Id> {
    let graph = &driver.builder().graph;
    if !graph.is_group(id) {
        return Some(id);
    }
    let node = Node { tag: 0, ..graph.node(id).clone() };
    driver.add(node, provenance)
}

/// One step of a chain, as a group. An operand that is to be spread hands on its own operands where that is
/// proved to change nothing, and is otherwise an op of its own.
pub(crate) fn step<'e>(
    driver: &mut impl Driver<'e>,
    model: HeadId,
    operands: [(Id, bool); 2],
    provenance: Provenance,
) -> Option<Id> {
    let mut children = Ids::default();
    for (id, is_spread) in operands {
        let builder = driver.builder();
        let (outer, inner) = (*builder.graph.head_by_id(model), *builder.graph.head(id));
        let (def, own) = (outer.def?, builder.graph.node(id).children.clone());
        let all = Ids::from_iter(children.iter().chain(&own).copied());
        let splices = is_spread
            && builder.graph.is_group(id)
            && inner.op == outer.op
            && (inner.modes ^ outer.modes) & meaningful_modes(def) == 0
            && (children.is_empty()
                || def.associative
                    && builder.may_regroup(def, &own)
                    && builder.may_regroup(def, &all));
        match splices {
            true => children = all,
            false => children.push(realise(driver, id, provenance)?),
        }
    }
    (children.len() <= MAX_OPERANDS).then_some(())?;
    driver.builder().group(model, children)
}
