//! Turns the extracted e-nodes back into ops. Each stands where the op stood whose rewriting made it,
//! so nothing moves up past an op of unknown effect.

use crate::explain::why_not;
use crate::graph::Provenance;
use crate::greedy::Greedy;
use crate::load::{Held, Loaded};
use crate::node::{Head, Node};
use crate::values::{Finished, Values};
use egg::Id;
use plumb_ir::{Attributes, KnownOp, Meaning, Op, ShortList, Type, Value};
use std::sync::Arc;

type Results = ShortList<Value>;

struct Emitter<'a, 'e, 'b> {
    driver: &'a mut Greedy<'e>,
    values: &'a mut Values<'b>,
    finished: &'a mut Finished,
    /// The value of each class that has been emitted, by its root.
    emitted: Vec<Option<Value>>,
    /// The ops with several results at the current position, each with one of its e-nodes.
    shared: Vec<(Id, Results)>,
}

pub(crate) fn emit(
    driver: &mut Greedy<'_>,
    ops: impl Iterator<Item = Op>,
    loaded: &Loaded,
    is_emitted: &[bool],
    values: &mut Values<'_>,
    finished: &mut Finished,
) {
    let mut ids = (0..is_emitted.len()).filter(|id| is_emitted[*id]).map(Id::from).peekable();
    let emitted = vec![None; is_emitted.len()];
    let mut emitter = Emitter { driver, values, finished, emitted, shared: Vec::new() };
    let (mut escaping, mut tracked) = (Vec::new(), Vec::new());
    for (position, op) in (0..).zip(ops) {
        let Op::Known(op) = op else {
            emitter.finished.ops().push(op);
            continue;
        };
        let held = loaded.held(position);
        let is_held = held.is_some();
        emitter.shared.clear();
        if emitter.driver.builder.run.settings.track_values {
            tracked.extend(&op.results);
        }
        while let Some(id) =
            ids.next_if(|id| emitter.driver.builder.graph.notes(*id).position == position)
        {
            emitter.node(id, &op, is_held);
        }
        for result in &op.results {
            if !emitter.values.survey.usage(*result).escapes {
                continue;
            }
            emitter.note_constant(*result, &op);
            escaping.extend((!is_held).then_some(*result));
        }
        if let Some(Held::CopyOf(class)) = held {
            emitter.copy(*class, &op, is_emitted);
        } else if is_held {
            // An earlier window may have replaced an operand.
            let operands = op.operands.map(|it| emitter.value_of(emitter.values.resolve(it)));
            emitter.finished.ops().push(Op::Known(KnownOp { operands, ..op }));
        }
    }
    for result in escaping {
        let value = emitter.value_of(result);
        if emitter.values.resolve(value) != result {
            emitter.values.replacements.insert(result, value);
        }
    }
    tracked.into_iter().for_each(|result| emitter.track(result));
    let kept: Vec<_> = loaded.kept.iter().filter_map(|id| emitter.class_value(*id)).collect();
    values.kept.extend(kept);
}

impl Emitter<'_, '_, '_> {
    fn class_value(&self, id: Id) -> Option<Value> {
        self.emitted[usize::from(self.driver.builder.graph.find(id))]
    }

    /// What stands for a value of the input.
    fn value_of(&self, value: Value) -> Value {
        self.values.classes.get(value).and_then(|class| self.class_value(class)).unwrap_or(value)
    }

    /// Reports the value that `result` has become, and the one that is cast to it.
    fn track(&mut self, result: Value) {
        let graph = &self.driver.builder.graph;
        let value_in = |class: Id| {
            let leaf = graph.members(class).iter().find(|id| graph.head(**id).def.is_none());
            self.class_value(class).or(leaf.map(|id| Value(graph.node(*id).tag)))
        };
        let Some(class) = self.values.classes.get(result) else { return };
        let own = value_in(class).unwrap_or(result);
        let source = graph.cast_source(class).and_then(value_in).unwrap_or(own);
        let steps = [(result, own), (own, source)];
        self.driver.report.replaced.extend(steps.into_iter().filter(|(old, new)| old != new));
    }

    /// Lets other windows, and inner regions, know that a value is a constant or poison.
    fn note_constant(&mut self, result: Value, op: &KnownOp) {
        let graph = &self.driver.builder.graph;
        let is_source = |id: &&Id| {
            matches!(graph.head(**id).meaning(), Some(Meaning::Constant | Meaning::Poison))
        };
        let meaning = || &self.driver.builder.run.engine.registry().op(op.op).meaning;
        let source = match op.operands.is_empty().then(meaning) {
            Some(Meaning::Constant | Meaning::Poison) => Some(op.clone()),
            _ => self
                .values
                .classes
                .get(result)
                .and_then(|class| graph.members(class).iter().find(is_source))
                .map(|id| self.known_op(*id, op)),
        };
        self.values.constants.extend(source.map(|source| (result, source)));
    }

    /// An e-node as an op in the place of `old`, with no operands or results yet.
    #[inline(always)]
    fn known_op(&self, id: Id, old: &KnownOp) -> KnownOp {
        let graph = &self.driver.builder.graph;
        let (head, is_new) =
            (graph.head(id), graph.notes(id).provenance != Provenance::Input || old.is_new);
        let attributes = graph.node(id).attrs.map(|attrs| graph.attrs(attrs).clone());
        let op = if head.op == Head::UNMATCHED { old.op } else { head.op };
        KnownOp {
            op,
            modes: head.modes,
            attributes,
            operands: Results::default(),
            results: Results::default(),
            is_new,
            ..*old
        }
    }

    fn node(&mut self, id: Id, old: &KnownOp, is_held: bool) {
        let graph = &self.driver.builder.graph;
        let (head, class) = (*graph.head(id), graph.find(id));
        let value = match head.def {
            None => Value(graph.node(id).tag),
            Some(def) if def.results.len() > 1 && head.op != Head::UNMATCHED => {
                self.one_of_several(id, old, is_held)
            }
            Some(_) => {
                let result = self.name_for(
                    class,
                    head.ty,
                    old,
                    is_held,
                    graph.notes(id).provenance == Provenance::Input,
                );
                self.push(id, old, Results::one(result))[0]
            }
        };
        self.emitted[usize::from(class)] = Some(value);
    }

    /// The result of `old` that a class is, so that its name carries over; or else a new value.
    fn name_for(
        &mut self,
        class: Id,
        ty: Type,
        old: &KnownOp,
        is_held: bool,
        is_old: bool,
    ) -> Value {
        let is_it = |result: &&Value| {
            let is_alone = is_old
                || old.results.len() == 1 && self.values.infos[result.0 as usize].member.is_none();
            !is_held
                && is_alone
                && self
                    .values
                    .classes
                    .get(**result)
                    .is_some_and(|own| self.driver.builder.graph.same(own, class))
        };
        old.results.iter().find(is_it).copied().unwrap_or_else(|| self.values.fresh(ty))
    }

    /// Each result of an op is an e-node of its own, and they are emitted as one op.
    fn one_of_several(&mut self, id: Id, old: &KnownOp, is_held: bool) -> Value {
        let graph = &self.driver.builder.graph;
        let (head, node) = (*graph.head(id), graph.node(id));
        let is_twin = |other: Id| {
            let (Node { attrs, tag, children, .. }, twin) = (graph.node(other), graph.head(other));
            (twin.op, twin.modes, attrs, tag, children)
                == (head.op, head.modes, &node.attrs, &node.tag, &node.children)
        };
        let packed = head.def.and_then(|def| def.packed);
        let results = match self.shared.iter().find(|(other, _)| is_twin(*other)) {
            Some((_, results)) => results.clone(),
            None => {
                let results =
                    match (packed, graph.result_types(self.driver.builder.run.registry(), node)) {
                        _ if graph.notes(id).provenance == Provenance::Input && !is_held => {
                            old.results.clone()
                        }
                        (Some((kind, _)), types) => {
                            Results::one(self.values.fresh(Type::aggregate(kind, types)))
                        }
                        (None, types) => {
                            types.into_iter().map(|ty| self.values.fresh(ty)).collect()
                        }
                    };
                let results = self.push(id, old, results);
                self.shared.push((id, results.clone()));
                results
            }
        };
        let Some((_, extract)) = packed else {
            return results[head.result as usize];
        };
        let (attributes, field) = (
            Attributes { position: vec![head.result.into()], ..Attributes::default() },
            self.values.fresh(head.ty),
        );
        let (operands, results) = (results, Results::one(field));
        self.finished.ops().push(Op::Known(KnownOp {
            op: extract,
            modes: 0,
            attributes: Some(Arc::new(attributes)),
            operands,
            results,
            is_new: true,
            ..*old
        }));
        field
    }

    /// Emits the op that stands for `class` a second time, with the results of `old`.
    fn copy(&mut self, class: Id, old: &KnownOp, is_emitted: &[bool]) {
        let mut members = self.driver.builder.graph.members(class).iter();
        let id = *members.find(|id| is_emitted[usize::from(**id)]).expect("the class is a root");
        let op = KnownOp { is_new: true, ..self.with_values(id, old, old.results.clone()) };
        self.explain_if_illegal(id, &op);
        self.finished.ops().push(Op::Known(op));
        // Nothing else may be using the first.
        self.values.survey.spans_windows = true;
    }

    #[inline]
    fn explain_if_illegal(&mut self, id: Id, op: &KnownOp) {
        if self.driver.builder.graph.head(id).is_illegal {
            let reasons = why_not(self.driver, id, true);
            self.values.reasons.insert(op.results[0], reasons);
        }
    }

    #[inline(always)]
    fn with_values(&self, id: Id, old: &KnownOp, results: Results) -> KnownOp {
        let operand =
            |child: Id| self.class_value(child).expect("an operand is emitted before its user");
        let operands = self.driver.builder.graph.node(id).children.map(operand);
        KnownOp { operands, results, ..self.known_op(id, old) }
    }

    /// Emits an e-node and returns its results, which are those of an equal op if an earlier window has one.
    fn push(&mut self, id: Id, old: &KnownOp, results: Results) -> Results {
        let op = self.with_values(id, old, results);
        let may_merge = self.driver.builder.run.pass.def.cleanup
            && (self.finished.has_more_windows || !self.finished.available.is_empty());
        if may_merge && !self.values.survey.usage(op.results[0]).is_pinned {
            let graph = &self.driver.builder.graph;
            let commutes = self.driver.contexts.current().folder.commutes(graph, graph.node(id));
            if let Some(earlier) = self.finished.find_or_add(&op, self.values.infos, commutes) {
                self.values.survey.spans_windows = true;
                return earlier;
            }
        }
        self.explain_if_illegal(id, &op);
        if self.finished.has_more_windows {
            let place = self.finished.next_place();
            op.results.iter().for_each(|result| self.values.places.insert(*result, place));
        }
        let results = op.results.clone();
        self.finished.ops().push(Op::Known(op));
        results
    }
}
