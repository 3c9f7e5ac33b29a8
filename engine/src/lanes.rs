//! Boundary casts, and taking values apart into rows and lanes and putting them together again.

use crate::graph::Maker;
use crate::node::{Ids, Node};
use crate::{Id, Rewriter};
use plumb_ir::{
    Attributes, Constant, Layout, Meaning, Move, MoveOps, OpDef, OpKey, Rule, Scalar, Shape, Type,
    Word,
};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

const CAST: OpKey = OpKey::of("builtin.unrealized_conversion_cast");

/// How many casts in a row are looked through.
const MAX_CASTS: usize = 16;

/// The position of each `part` of `whole`, in row-major order.
fn positions(whole: &Shape, part: &Shape) -> Option<Vec<Vec<i64>>> {
    let (dims, inner) = (whole.dims()?, part.dims()?.len());
    dims[..dims.len() - inner].iter().try_fold(vec![Vec::new()], |outer, dim| {
        let size = dim.fixed()? as i64;
        Some(
            outer
                .iter()
                .flat_map(|outer| (0..size).map(move |index| [outer, &[index][..]].concat()))
                .collect(),
        )
    })
}

impl Rewriter<'_> {
    /// The value that `class` is a cast of.
    pub(crate) fn cast_source(&self, class: Id) -> Option<Id> {
        self.graph
            .members(class)
            .iter()
            .find(|member| self.graph.head(**member).is_cast())
            .map(|cast| self.graph.operand(*cast, 0))
    }

    /// The value of type `ty` that `class` was cast from, through any number of casts.
    /// What a narrower type loses is unknown on the way back, so the original is one thing that it could be.
    pub(crate) fn before_casts(&self, class: Id, ty: Type) -> Option<Id> {
        let chain = std::iter::successors(Some(class), |class| self.cast_source(*class));
        chain
            .take(MAX_CASTS)
            .find(|class| self.graph.ty(*class) == ty)
            .map(|class| self.graph.find(class))
    }

    pub(crate) fn cast_to(&mut self, class: Id, ty: Type) -> Id {
        if self.graph.ty(class) == ty {
            return self.graph.find(class);
        }
        let source = self.cast_source(class).filter(|source| self.graph.ty(*source) == ty);
        source.map(|source| self.graph.find(source)).unwrap_or_else(|| self.add_cast(class, ty))
    }

    pub(crate) fn add_cast(&mut self, class: Id, ty: Type) -> Id {
        let node = Node::new(self.head(CAST, 0, 0, ty), None, Ids::one(class));
        let (cast, _) = self.graph.insert(node, self.position, Maker::Engine);
        self.graph.resolve(cast)
    }

    /// A constant made by the first of `user`'s constant ops that takes its type.
    pub(crate) fn add_constant(
        &mut self,
        user: &OpDef,
        ty: Type,
        words: Vec<Word>,
        maker: Maker,
    ) -> Option<Id> {
        let (registry, constant) = (self.engine.registry(), Constant::from_words(ty, words));
        let makes = |op: &&OpKey| {
            ty.shape().has_constants()
                && plumb_ir::verify_op(registry, registry.op(**op), &[], &[ty, ty]).is_ok()
        };
        let key = (std::ptr::from_ref(user).addr(), ty);
        let op = (*self
            .constant_ops
            .entry(key)
            .or_insert_with(|| user.constants.iter().find(makes).copied()))?;
        let attrs = self.graph.add_attrs(&Arc::new(Attributes {
            constants: [constant].into(),
            ..Attributes::default()
        }));
        let head = self.head(op, 0, 0, ty);
        self.add(Node::new(head, Some(attrs), Ids::default()), maker)
    }

    /// Adds a lane move. An op that takes its lane as an operand gets a constant for it.
    fn add_move(&mut self, op: OpKey, operands: &[Id], position: &[i64], ty: Type) -> Option<Id> {
        let (def, mut children, mut attrs) =
            (self.engine.registry().op(op), Ids::from(operands), None);
        if def.params.len() > operands.len() {
            let lane = Word::from(position.first().copied().unwrap_or(0) as u64);
            static LANE_TYPE: LazyLock<Type> = LazyLock::new(|| Type::scalar(Scalar::int(64)));
            children.push(self.add_constant(def, *LANE_TYPE, vec![lane], Maker::Engine)?);
        } else if def.position.is_some() {
            attrs = Some(self.graph.add_attrs(&Arc::new(Attributes {
                position: position.to_vec(),
                ..Attributes::default()
            })));
        }
        let head = self.head(op, 0, 0, ty);
        self.add(Node::new(head, attrs, children), Maker::Engine)
    }

    pub(crate) fn splat(&mut self, scalar: Id, ty: Type, rule: &Rule) -> Option<Id> {
        let op = self.engine.registry().target(&rule.target).splat?;
        let copies = if self.engine.registry().op(op).variadic {
            ty.shape().lanes().filter(|lanes| *lanes <= self.settings.max_lanes)?
        } else {
            1
        };
        self.add_move(op, &vec![scalar; copies as usize], &[], ty)
    }

    /// How many pieces a value of the type `root` is split into, unless that is too many.
    pub(crate) fn piece_count(&mut self, layout: &Layout, root: Type) -> Option<usize> {
        let (dims, inner) = (layout.held.dims()?, layout.piece.dims()?.len());
        let count = dims[..dims.len() - inner]
            .iter()
            .try_fold(1u64, |count, dim| Some(count.saturating_mul(dim.fixed()?)))?;
        if count > self.settings.max_lanes {
            let limit = self.settings.max_lanes;
            self.refuse(format!(
                "cannot unroll {root}: it has {count} lanes or rows, and the limit is {limit}"
            ));
            return None;
        }
        Some(count as usize).filter(|count| *count > 0)
    }

    fn parts(&mut self, whole: Id, shape: &Shape, ops: Option<MoveOps>) -> Option<Rc<[Id]>> {
        let ty = self.graph.ty(whole);
        let part = ty.with_shape(shape);
        if part == ty {
            return Some([whole].into());
        }
        if let Some(known) = self.known_parts.get(&(self.graph.find(whole), part)) {
            return Some(known.clone());
        }
        positions(ty.shape(), shape)?
            .iter()
            .map(|position| self.add_move(ops?.extract, &[whole], position, part))
            .collect()
    }

    fn join(&mut self, parts: &[Id], shape: &Shape, ops: Option<MoveOps>) -> Option<Id> {
        let part = self.graph.ty(parts[0]);
        let ty = part.with_shape(shape);
        if part == ty {
            return Some(parts[0]);
        }
        let ops = ops?;
        let is_part_first = matches!(
            self.engine.registry().op(ops.insert).meaning,
            Meaning::Move(Move::Insert { part: 0 })
        );
        let mut whole = self.add_move(ops.start, &[], &[], ty)?;
        for (position, part) in positions(shape, part.shape())?.iter().zip(parts) {
            whole = self.add_move(
                ops.insert,
                &if is_part_first { [*part, whole] } else { [whole, *part] },
                position,
                ty,
            )?;
        }
        self.known_parts.insert((whole, part), parts.into());
        Some(whole)
    }

    /// The pieces of a value of the root's shape, or of the shape that holds it.
    pub(crate) fn split(&mut self, value: Id, layout: &Layout, rule: &Rule) -> Option<Rc<[Id]>> {
        let target = self.engine.registry().target(&rule.target);
        let held = self.cast_to(value, self.graph.ty(value).with_shape(&layout.held));
        let mut pieces = Vec::new();
        for row in self.parts(held, &layout.row, target.rows)?.iter() {
            pieces.extend_from_slice(&self.parts(*row, &layout.piece, target.lanes)?);
        }
        Some(pieces.into())
    }

    /// The value of the type `root` that is made of `pieces`. Containers are joined, and then cast once.
    pub(crate) fn assemble(
        &mut self,
        mut pieces: Vec<Id>,
        layout: &Layout,
        (root, container): (Type, Scalar),
        rule: &Rule,
    ) -> Option<Id> {
        let target = self.engine.registry().target(&rule.target);
        let held = Type::new(layout.piece.clone(), container);
        pieces.iter_mut().for_each(|piece| *piece = self.cast_to(*piece, held));
        let in_row = if layout.row == layout.piece { 1 } else { layout.row.lanes()? as usize };
        let rows: Vec<_> = pieces
            .chunks(in_row)
            .map(|lanes| self.join(lanes, &layout.row, target.lanes))
            .collect::<Option<_>>()?;
        let whole = self.join(&rows, &layout.held, target.rows)?;
        Some(self.cast_to(whole, root))
    }
}
