//! Builds a rule's right side in the graph.

use crate::graph::{Children, Maker, Node};
use crate::instance::{Column, FixedStep, Instance, stored};
use crate::interpret::Match;
use crate::{Id, Rewriter};
use plumb_ir::{
    Attributes, Constant, Immediate, Lanes, Operand, Relation, Step, StepKind, Type, Word, low_mask,
};
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// Why a match gave no result.
pub(crate) enum Declined {
    /// The rule does not apply to these types, modes and features, for this reason.
    Instance(Rc<str>),
    Approximate,
    Guard,
    /// Its result cannot be built: it would contain the op itself, or a constant that cannot be made.
    Result,
}

/// One application of a plan to one piece of the matched values.
struct Piece<'a> {
    instance: &'a Instance,
    found: &'a Match,
    columns: &'a [Column],
    /// The pieces of each pattern node's value, once a step has asked for them.
    parts: &'a mut [Option<Rc<[Id]>>],
    index: usize,
    count: usize,
}

impl Rewriter<'_> {
    /// The instance and its outputs, if a match may fire.
    pub(crate) fn admit(&mut self, found: &Match) -> Result<(Rc<Instance>, Vec<Column>), Declined> {
        let instance = self.instance(found).map_err(Declined::Instance)?;
        let columns = self.evaluate(&instance, &found.bound).ok_or(Declined::Guard)?;
        if self.engine.relation(found.rule) == Relation::Approximate
            && !self.settings.allow_approximate
        {
            let root = self.graph.head(found.bound[0]);
            root.def
                .and_then(|def| def.field("afn"))
                .filter(|afn| afn.get(root.modes) == 1)
                .ok_or(Declined::Approximate)?;
        }
        Ok((instance, columns))
    }

    /// The class of the rule's result. New ops are rewritten as they are added.
    pub(crate) fn build(
        &mut self,
        instance: &Instance,
        found: &Match,
        columns: &[Column],
    ) -> Result<Id, Declined> {
        let (layout, root) = (&instance.main.plan.layout, self.graph.ty(found.bound[0]));
        if instance.is_whole {
            return self
                .build_piece(&mut Piece {
                    instance,
                    found,
                    columns,
                    parts: &mut [],
                    index: 0,
                    count: 1,
                })
                .ok_or(Declined::Result);
        }
        let count = self.piece_count(layout, root).ok_or(Declined::Result)?;
        let mut parts = vec![None; found.bound.len()];
        let (mut pieces, fuel) = (Vec::with_capacity(count), self.fuel);
        for index in 0..count {
            self.fuel = fuel;
            pieces.push(
                self.build_piece(&mut Piece {
                    instance,
                    found,
                    columns,
                    parts: &mut parts,
                    index,
                    count,
                })
                .ok_or(Declined::Result)?,
            );
        }
        self.assemble(pieces, layout, root, self.engine.rule(found.rule)).ok_or(Declined::Result)
    }

    fn build_piece(&mut self, piece: &mut Piece<'_>) -> Option<Id> {
        let (instance, maker) = (piece.instance, Maker::Rule(piece.found.rule));
        let plan = &instance.main.plan;
        let mut built = SmallVec::<[SmallVec<[Id; 4]>; 8]>::new();
        let mut columns = piece.columns.iter();
        for (step, fixed) in plan.steps.iter().zip(&instance.fixed) {
            let mut children = Children::new();
            for operand in &step.operands {
                children.push(self.operand(piece, &built, *operand)?);
            }
            let results = match &step.kind {
                StepKind::Narrow => {
                    SmallVec::from_slice(&[self.add_cast(children[0], step.types[1])])
                }
                StepKind::Splat => SmallVec::from_slice(&[self.splat(
                    children[0],
                    step.types[1],
                    self.engine.rule(piece.found.rule),
                )?]),
                StepKind::Op { .. } => {
                    let computed = if fixed.is_none() {
                        Some(self.varying_step(piece, step, &mut columns)?)
                    } else {
                        None
                    };
                    let (heads, attrs) = fixed.as_ref().or(computed.as_ref())?;
                    let attrs = attrs.as_ref().map(|attrs| self.graph.add_attrs(attrs));
                    heads
                        .iter()
                        .map(|head| self.add(Node::new(*head, attrs, &children), maker))
                        .collect::<Option<_>>()?
                }
            };
            built.push(results);
        }
        let result = if plan.results.len() > 1 {
            self.graph.head(piece.found.bound[0]).result as usize
        } else {
            0
        };
        self.operand(piece, &built, plan.results[result])
    }

    fn operand(
        &mut self,
        piece: &mut Piece<'_>,
        built: &[SmallVec<[Id; 4]>],
        operand: Operand,
    ) -> Option<Id> {
        let node = match operand {
            Operand::Step(step, result) => return Some(built[step][result]),
            Operand::Matched(node) => node,
        };
        let value = self.matched_value(piece.instance, &piece.found.bound, node);
        let plan = &piece.instance.main.plan;
        if piece.instance.is_whole || plan.types[node].is_scalar() {
            return Some(self.graph.find(value));
        }
        if piece.parts[node].is_none() {
            piece.parts[node] =
                Some(self.split(value, &plan.layout, self.engine.rule(piece.found.rule))?);
        }
        Some(piece.parts[node].as_ref()?[piece.index])
    }

    /// The heads and attributes of a step that depends on what was matched.
    fn varying_step(
        &mut self,
        piece: &Piece<'_>,
        step: &Step,
        columns: &mut std::slice::Iter<'_, Column>,
    ) -> Option<FixedStep> {
        let StepKind::Op { op, attrs, .. } = &step.kind else { return None };
        let (def, variant) = (self.engine.registry().op(*op), &piece.instance.main);
        let mut modes = 0;
        for field in &def.fields {
            let column = columns.next()?;
            // Each lane was proved with its own modes, and an op has one set for all.
            modes = field.set(modes, (column.len() == 1).then(|| column[0].as_u32())?);
        }
        let types = def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
        let constants = attrs.iter().zip(types).map(|(attr, (_, ty))| match attr {
            Immediate::Computed(_) => piece.constant(columns.next()?, *ty, variant.index_bits),
            Immediate::Matched(node) => match self
                .matched_constant(piece.found.bound[*node], piece.instance.attrs[*node])?
            {
                // A value that Plumb cannot read is handed on only by a rule that holds whatever it is.
                constant
                    if constant.ty == *ty
                        && (constant.words().is_some()
                            || self.engine.rule(piece.found.rule).parametric) =>
                {
                    Some(constant.clone())
                }
                Constant { lanes: Lanes::Words(words), .. }
                    if words.len() == 1
                        || variant.plan.types[*node].shape() == variant.plan.types[0].shape() =>
                {
                    piece.constant(words, *ty, 64)
                }
                _ => None,
            },
        });
        let constants: SmallVec<_> = constants.collect::<Option<_>>()?;
        let attrs = (!constants.is_empty())
            .then(|| Arc::new(Attributes { constants, ..Attributes::default() }));
        Some((self.step_heads(*op, modes, &step.types[def.params.len()..]), attrs))
    }
}

impl Piece<'_> {
    /// This piece's share of `words`, which has one for each lane of the root, or one for all.
    fn constant(&self, words: &[Word], ty: Type, index_bits: u32) -> Option<Constant> {
        let mask = low_mask(ty.elem().bits(64));
        let store = |word: &Word| stored(*word, ty.elem(), index_bits) & mask;
        if let [word] = words {
            return Some(Constant::splat(ty, store(word)));
        }
        let share = words.len() / self.count;
        let is_piece = *ty.shape() == self.instance.main.plan.layout.piece
            && ty.shape().lanes() == Some(share as u64);
        is_piece.then(|| {
            Constant::from_words(
                ty,
                words[self.index * share..][..share].iter().map(store).collect(),
            )
        })
    }
}
