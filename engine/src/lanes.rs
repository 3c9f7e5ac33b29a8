//! Takes values apart into rows, lanes and parts and puts them together again, with a target's ops.

use crate::builder::Driver;
use crate::graph::Provenance;
use crate::node::{Ids, Node};
use egg::Id;
use plumb_ir::{
    Attributes, Layout, Meaning, Move, MoveOps, OpKey, Scalar, Shape, TargetDef, Type, Word, Words,
};
use std::rc::Rc;
use std::sync::LazyLock;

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

pub(crate) struct Mover<'a, D> {
    pub driver: &'a mut D,
    pub target: &'a TargetDef,
}

impl<'e, D: Driver<'e>> Mover<'_, D> {
    fn ty(&mut self, class: Id) -> Type {
        self.driver.builder().graph.ty(class)
    }

    /// Adds a lane move, if its op takes these types. One that takes its lane as an operand gets a constant.
    fn add(&mut self, op: OpKey, operands: &[Id], position: &[i64], ty: Type) -> Option<Id> {
        let builder = self.driver.builder();
        let (def, mut children, mut attrs) =
            (builder.run.registry().op(op), Ids::from(operands), None);
        if def.params.len() > operands.len() {
            let lane = Word::from(position.first().copied().unwrap_or(0) as u64);
            static LANE_TYPE: LazyLock<Type> = LazyLock::new(|| Type::scalar(Scalar::int(64)));
            let lane = builder.constant(def, *LANE_TYPE, Words::splat(lane))?;
            children.push(self.driver.add(lane, Provenance::Engine)?);
        } else if def.position.is_some() {
            attrs = Some(
                builder.attrs(Attributes { position: position.to_vec(), ..Attributes::default() }),
            );
        }
        let builder = self.driver.builder();
        let node = Node::new(builder.head(op, 0, 0, ty), attrs, children);
        builder.is_well_typed_move(&node, position).then_some(())?;
        self.driver.add(node, Provenance::Engine)
    }

    pub fn splat(&mut self, scalar: Id, ty: Type) -> Option<Id> {
        let (op, run) = (self.target.splat?, self.driver.builder().run);
        let copies = match run.registry().op(op).variadic {
            true => ty.shape().lanes().filter(|lanes| *lanes <= run.settings.max_lanes)?,
            false => 1,
        };
        self.add(op, &vec![scalar; copies as usize], &[], ty)
    }

    /// The shape of a container in `count` parts of `shape`, that of its lanes in one row, and that of a part's.
    fn part_shapes(&mut self, shape: &Shape, count: u64) -> Option<[Shape; 3]> {
        let lanes = shape
            .lanes()
            .filter(|it| it * count <= self.driver.builder().run.settings.max_lanes)?;
        Some([
            shape.with_parts(count as u32)?,
            Shape::vector(&[lanes * count]),
            Shape::vector(&[lanes]),
        ])
    }

    fn reshaped(&mut self, value: Id, shape: &Shape) -> Option<Id> {
        let ty = self.ty(value);
        if ty.shape() == shape {
            Some(value)
        } else {
            self.add(self.target.parts?.reshape, &[value], &[], ty.with_shape(shape))
        }
    }

    /// One part, of the type `part`, of the container that holds `value`.
    pub fn part(&mut self, value: Id, part: Type, index: u32) -> Option<Id> {
        let (ops, count) =
            (self.target.parts?, self.ty(value).elem().bits(0) / part.elem().bits(0));
        let [held, all, one] = self.part_shapes(part.shape(), count.into())?;
        let builder = self.driver.builder();
        let container = builder.cast_to(value, part.with_shape(&held));
        if let Some(known) = builder.parts.get(&(container, part)) {
            return Some(builder.graph.find(known[index as usize]));
        }
        if part.is_scalar() {
            return self.add(ops.extract, &[container], &[index.into()], part);
        }
        let row = self.reshaped(container, &all)?;
        let mask = Vec::from_iter((index.into()..all.lanes()? as i64).step_by(count as usize));
        let lanes = self.add(ops.shuffle, &[row, row], &mask, part.with_shape(&one))?;
        self.reshaped(lanes, part.shape())
    }

    /// The value of the type `ty` whose container has these parts.
    pub fn join_parts(&mut self, parts: &[Id], ty: Type) -> Option<Id> {
        let (ops, part) = (self.target.parts?, self.ty(parts[0]));
        let [held, _, one] = self.part_shapes(part.shape(), parts.len() as u64)?;
        let refinements = self.driver.builder().refinements;
        let container = if part.is_scalar() {
            self.add(ops.construct, parts, &[], part.with_shape(&held))?
        } else {
            let (lanes, mut row) = (one.lanes()? as i64, self.reshaped(parts[0], &one)?);
            for (count, next) in (1..).zip(&parts[1..]) {
                let (next, shape) =
                    (self.reshaped(*next, &one)?, Shape::vector(&[(lanes * (count + 1)) as u64]));
                let sources =
                    |lane| (lane * count..(lane + 1) * count).chain([lanes * count + lane]);
                row = self.add(
                    ops.shuffle,
                    &[row, next],
                    &Vec::from_iter((0..lanes).flat_map(sources)),
                    part.with_shape(&shape),
                )?;
            }
            self.reshaped(row, &held)?
        };
        self.remember(container, parts, refinements);
        Some(self.driver.builder().add_cast(container, ty))
    }

    /// Lets `parts` stand for those of `whole`, unless a rule has made it more defined since there were so many `refinements`.
    fn remember(&mut self, whole: Id, parts: &[Id], refinements: usize) {
        let (part, builder) = (self.ty(parts[0]), self.driver.builder());
        if builder.refinements == refinements {
            builder.parts.insert((whole, part), parts.into());
        }
    }

    /// How many pieces a value of the type `root` is split into, unless that is too many.
    pub fn piece_count(&mut self, layout: &Layout, root: Type) -> Option<usize> {
        let (dims, inner) = (layout.held.dims()?, layout.piece.dims()?.len());
        let count = dims[..dims.len() - inner]
            .iter()
            .try_fold(1u64, |count, dim| Some(count.saturating_mul(dim.fixed()?)))?;
        let limit = self.driver.builder().run.settings.max_lanes;
        if count > limit {
            self.driver.refuse(format!(
                "cannot unroll {root}: it has {count} lanes or rows, and the limit is {limit}"
            ));
            return None;
        }
        Some(count as usize).filter(|count| *count > 0)
    }

    fn parts(&mut self, whole: Id, shape: &Shape, ops: Option<MoveOps>) -> Option<Rc<[Id]>> {
        let ty = self.ty(whole);
        let part = ty.with_shape(shape);
        if part == ty {
            return Some([whole].into());
        }
        let builder = self.driver.builder();
        if let Some(known) = builder.parts.get(&(builder.graph.find(whole), part)) {
            return Some(known.clone());
        }
        positions(ty.shape(), shape)?
            .iter()
            .map(|position| self.add(ops?.extract, &[whole], position, part))
            .collect()
    }

    fn join(&mut self, parts: &[Id], shape: &Shape, ops: Option<MoveOps>) -> Option<Id> {
        let part = self.ty(parts[0]);
        let ty = part.with_shape(shape);
        if part == ty {
            return Some(parts[0]);
        }
        let ops = ops?;
        let is_part_first = matches!(
            self.driver.builder().run.registry().op(ops.insert).meaning,
            Meaning::Move(Move::Insert { part: 0 })
        );
        let refinements = self.driver.builder().refinements;
        let mut whole = self.add(ops.start, &[], &[], ty)?;
        for (position, part) in positions(shape, part.shape())?.iter().zip(parts) {
            whole = self.add(
                ops.insert,
                &if is_part_first { [*part, whole] } else { [whole, *part] },
                position,
                ty,
            )?;
        }
        self.remember(whole, parts, refinements);
        Some(whole)
    }

    /// The pieces of a value of the root's shape, or of the shape that holds it.
    pub fn split(&mut self, value: Id, layout: &Layout) -> Option<Rc<[Id]>> {
        let target = self.target;
        let held = self.ty(value).with_shape(&layout.held);
        let held = self.driver.builder().cast_to(value, held);
        let mut pieces = Vec::new();
        for row in self.parts(held, &layout.row, target.rows)?.iter() {
            pieces.extend_from_slice(&self.parts(*row, &layout.piece, target.lanes)?);
        }
        Some(pieces.into())
    }

    /// The value of the type `root` that is made of `pieces`. Containers are joined, and then cast once.
    pub fn assemble(
        &mut self,
        mut pieces: Vec<Id>,
        layout: &Layout,
        (root, container): (Type, Scalar),
    ) -> Option<Id> {
        let target = self.target;
        let held = Type::new(layout.piece.clone(), container);
        pieces.iter_mut().for_each(|piece| *piece = self.driver.builder().cast_to(*piece, held));
        let in_row = if layout.row == layout.piece { 1 } else { layout.row.lanes()? as usize };
        let rows: Vec<_> = pieces
            .chunks(in_row)
            .map(|lanes| self.join(lanes, &layout.row, target.lanes))
            .collect::<Option<_>>()?;
        let whole = self.join(&rows, &layout.held, target.rows)?;
        Some(self.driver.builder().cast_to(whole, root))
    }
}
