//! Builds a rule's right side in the graph.

use crate::context::Asked;
use crate::evaluate::{Column, stored};
use crate::graph::Maker;
use crate::instance::Instance;
use crate::interpret::Match;
use crate::node::{AttrsId, HeadId, Ids, Node};
use crate::{Id, Rewriter};
use plumb_ir::{
    Attributes, Constant, Immediate, Lanes, Machine, Operand, ShortList, Step, StepKind, Type,
    Word, low_mask,
};
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::Arc;

/// Why a match gave no result.
pub(crate) enum Declined {
    /// The rule does not apply to these types, modes and features, for this reason.
    Instance(Rc<str>),
    Approximate,
    OutOfRange,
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
    #[inline]
    pub(crate) fn admit(&mut self, found: &Match) -> Result<(Rc<Instance>, Vec<Column>), Declined> {
        let instance = self.instance(found).map_err(Declined::Instance)?;
        if found.swaps != 0 && !instance.is_in_proved_sets {
            return Err(Declined::Instance(
                "its op is not proved to commute at these types".into(),
            ));
        }
        let columns = match instance.is_trivial {
            true => Vec::new(),
            false => self.evaluate(&instance, &found.bound).ok_or(Declined::Guard)?,
        };
        if instance.is_approximate {
            self.admit_approximate(&instance, found)?;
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
        let (rule, registry) = (self.engine.rule(found.rule), self.engine.registry());
        let features = &self.contexts[self.context].features[found.rule.set as usize];
        let environment = &Asked::new(features, instance.main.index_bits);
        let machine = Machine { registry, target: registry.target(&rule.target), environment };
        let container = machine.container(root.elem()).ok_or(Declined::Result)?;
        self.assemble(pieces, layout, (root, container), rule).ok_or(Declined::Result)
    }

    fn build_piece(&mut self, piece: &mut Piece<'_>) -> Option<Id> {
        let (instance, maker) = (piece.instance, Maker::Rule(piece.found.rule));
        let plan = &instance.main.plan;
        let mut built = SmallVec::<[Ids; 8]>::new();
        let mut columns = piece.columns.iter();
        for (step, fixed) in plan.steps.iter().zip(&instance.fixed) {
            let mut children = Ids::default();
            for operand in &step.operands {
                children.push(self.operand(piece, &built, *operand)?);
            }
            let mut results = Ids::default();
            match &step.kind {
                StepKind::Narrow => results.push(self.add_cast(children[0], step.types[1])),
                StepKind::Splat => {
                    let rule = self.engine.rule(piece.found.rule);
                    results.push(self.splat(children[0], step.types[1], rule)?);
                }
                StepKind::Op { .. } => {
                    let (heads, attrs) = match fixed {
                        Some((heads, attrs)) => {
                            (heads.clone(), attrs.as_ref().map(|attrs| self.graph.add_attrs(attrs)))
                        }
                        None => self.varying_step(piece, step, &mut columns)?,
                    };
                    for head in &heads {
                        results.push(self.add(Node::new(*head, attrs, children.clone()), maker)?);
                    }
                }
            }
            built.push(results);
        }
        let result = if plan.results.len() > 1 {
            self.graph.head(piece.found.bound[0]).result as usize
        } else {
            0
        };
        self.operand(piece, &built, plan.results[result])
    }

    #[inline]
    fn operand(&mut self, piece: &mut Piece<'_>, built: &[Ids], operand: Operand) -> Option<Id> {
        let node = match operand {
            Operand::Step(step, result) => return Some(built[step][result]),
            Operand::Matched(node) => node,
        };
        let value = self.matched_value(piece.instance, &piece.found.bound, node);
        let plan = &piece.instance.main.plan;
        if piece.instance.is_whole || plan.types[node].is_scalar() {
            return Some(self.graph.find(value));
        }
        self.part_of(value, piece, node)
    }

    /// This piece's share of `value`, which is the value at a pattern node.
    fn part_of(&mut self, value: Id, piece: &mut Piece<'_>, node: usize) -> Option<Id> {
        if piece.parts[node].is_none() {
            let layout = &piece.instance.main.plan.layout;
            piece.parts[node] =
                Some(self.split(value, layout, self.engine.rule(piece.found.rule))?);
        }
        Some(piece.parts[node].as_ref()?[piece.index])
    }

    /// The heads and attributes of a step that depends on what was matched.
    fn varying_step(
        &mut self,
        piece: &Piece<'_>,
        step: &Step,
        columns: &mut std::slice::Iter<'_, Column>,
    ) -> Option<(ShortList<HeadId>, Option<AttrsId>)> {
        let StepKind::Op { op, attrs, .. } = &step.kind else { return None };
        let (def, variant) = (self.engine.registry().op(*op), &piece.instance.main);
        let mut modes = 0;
        for field in &def.fields {
            let column = columns.next()?;
            // Each lane was proved with its own modes, and an op has one set for all.
            modes = field.set(modes, (column.len() == 1).then(|| column[0].as_u32())?);
        }
        let heads = self.step_heads(*op, modes, &step.types[def.params.len()..]);
        let types = def.params.iter().zip(&step.types).filter(|(param, _)| param.is_attr);
        if let ([Immediate::Matched(node)], Some((_, ty))) = (&attrs[..], types.clone().next())
            && let Some(attrs) = self.bare_constant(piece, *node, *ty)
        {
            return Some((heads, Some(attrs)));
        }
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
        Some((heads, attrs.map(|attrs| self.graph.add_attrs(&attrs))))
    }

    /// The attributes behind a pattern node, if they are one readable constant of type `ty` and nothing else.
    fn bare_constant(&self, piece: &Piece<'_>, node: usize, ty: Type) -> Option<AttrsId> {
        let id = self.matched_attrs(piece.found.bound[node], piece.instance.attrs[node])?;
        let Attributes { constants, position, discardable } = &**self.graph.attrs(id);
        let is_bare = matches!(&constants[..], [only] if only.ty == ty && only.words().is_some());
        (is_bare && position.is_empty() && discardable.is_none()).then_some(id)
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
