//! Random shapes and positions for a pattern that moves lanes.

use crate::sketch::{Sketch, ops_of};
use crate::subject::Subject;
use fastrand::Rng;
use plumb_ir::{Dim, Extent, Meaning, Move, Shape};
use plumb_semantics::{MAX_MOVED_LANES, MAX_REDUCED_LANES};

/// Few and small, so that two values often have one shape.
fn sizes(rng: &mut Rng, rank: usize) -> Vec<u64> {
    (0..rank).map(|_| [1, 2, 2, 3, 4][rng.usize(..5)]).collect()
}

/// The shape of a value with these sizes. With none it is mostly a scalar, if it may be one.
fn shape_of(sizes: &[u64], may_be_scalar: bool) -> Shape {
    if sizes.is_empty() && may_be_scalar { Shape::Scalar } else { Shape::vector(sizes) }
}

fn sizes_of(shape: &Shape) -> Vec<u64> {
    shape.dims().unwrap_or_default().into_iter().filter_map(Dim::fixed).collect()
}

fn position_in(sizes: &[u64], rng: &mut Rng) -> Vec<i64> {
    sizes.iter().map(|size| rng.i64(0..*size as i64)).collect()
}

/// Other sizes with the same product.
fn reshaped(sizes: &[u64], rng: &mut Rng) -> Vec<u64> {
    let (mut left, mut other) = (sizes.iter().product::<u64>(), Vec::new());
    for _ in 0..rng.usize(..3) {
        let size = rng.choice(Vec::from_iter((1..=left).filter(|it| left % it == 0))).unwrap_or(1);
        left /= *other.push_mut(size);
    }
    other.extend((left > 1 || rng.bool()).then_some(left));
    other
}

/// The shapes of the operands, and the position, of a move whose result has the sizes `own`.
fn operands(kind: Move, own: &[u64], rng: &mut Rng) -> (Vec<Shape>, Vec<i64>) {
    match kind {
        Move::Extract => {
            let rank = [0, 1, 1, 1, 1, 2][rng.usize(..6)];
            let outer = sizes(rng, rank);
            (vec![Shape::vector(&[&outer, own].concat())], position_in(&outer, rng))
        }
        Move::Insert { part } => {
            let (outer, inner) = own.split_at(rng.usize(..=own.len()).max(rng.usize(..=own.len())));
            let mut shapes = vec![Shape::vector(own)];
            shapes.insert(part, shape_of(inner, true));
            (shapes, position_in(outer, rng))
        }
        Move::Broadcast => {
            let inner = own[rng.usize(..=own.len())..].iter();
            let inner = Vec::from_iter(inner.map(|size| if rng.u8(..4) == 0 { 1 } else { *size }));
            (vec![shape_of(&inner, rng.u8(..8) > 0)], Vec::new())
        }
        Move::Reshape => (vec![Shape::vector(&reshaped(own, rng))], Vec::new()),
        Move::Construct => (vec![Shape::vector(own)], Vec::new()),
        Move::Shuffle { .. } => {
            let (rows, inner) = own.split_first().unwrap_or((&1, &[]));
            let [first, second] = [(); 2].map(|()| if rng.bool() { *rows } else { rng.u64(1..4) });
            let (low, high) =
                [(0, first), (first, first + second), (0, first + second)][rng.usize(..3)];
            let is_in_order = rng.u8(..3) == 0;
            let entry = |row: u64| match rng.u8(..10) {
                0 => -1,
                1 => rng.i64(0..(first + second) as i64),
                _ if is_in_order => (low + row).min(high - 1) as i64,
                _ => rng.i64(low as i64..high as i64),
            };
            let shapes = [first, second].map(|rows| Shape::vector(&[&[rows], inner].concat()));
            (shapes.into(), (0..*rows).map(entry).collect())
        }
    }
}

/// `sketch` in other shapes, which may not fit together.
pub(crate) fn draw(subject: &Subject<'_>, sketch: &Sketch, rng: &mut Rng) -> Sketch {
    let (mut drawn, rank) = (sketch.clone(), [0, 1, 1, 2][rng.usize(..4)]);
    let root = match subject.root().meaning {
        Meaning::Reduce(_) => Shape::Scalar,
        Meaning::Move(Move::Extract) => shape_of(&sizes(rng, rank), true),
        _ => Shape::vector(&sizes(rng, rank)),
    };
    drawn.slots[0].ty = drawn.slots[0].ty.with_shape(&root);
    for (node, op, def) in ops_of(subject.registry, subject.rule) {
        let own = drawn.slots[node].ty.shape();
        let (shapes, position) = match def.meaning {
            Meaning::Move(kind) => operands(kind, &sizes_of(own), rng),
            Meaning::Reduce(_) => (vec![Shape::vector(&sizes(rng, 1))], Vec::new()),
            _ => {
                let shape = |it: &plumb_ir::Param| {
                    if it.extent == Extent::Scalar { Shape::Scalar } else { own.clone() }
                };
                (def.params.iter().map(shape).collect(), Vec::new())
            }
        };
        drawn.slots[node].position = if def.position.is_some() { position } else { Vec::new() };
        // An operand beyond these gives the lane.
        for (child, shape) in op.params.iter().zip(shapes.iter().chain([&Shape::Scalar])) {
            drawn.slots[*child].ty = drawn.slots[*child].ty.with_shape(shape);
        }
    }
    drawn
}

/// `sketch` with a last dimension that no proof covers, or that one just does, and what that is there to show.
pub(crate) fn at_limits(subject: &Subject<'_>, sketch: &Sketch) -> Vec<(Sketch, &'static str)> {
    let with_last = |change: &dyn Fn(u64) -> Dim| {
        let mut changed = sketch.clone();
        for slot in &mut changed.slots {
            if let Shape::Vector(dims) = slot.ty.shape()
                && let [outer @ .., Dim::Fixed(last)] = &dims[..]
            {
                slot.ty = slot.ty.with_shape(&Shape::Vector([outer, &[change(*last)]].concat()));
            }
        }
        changed
    };
    let mut limits = vec![
        (with_last(&Dim::Scalable), "a scalable vector"),
        (with_last(&|_| Dim::Fixed(MAX_MOVED_LANES + 1)), "too many lanes"),
    ];
    if ops_of(subject.registry, subject.rule).any(|it| matches!(it.2.meaning, Meaning::Reduce(_))) {
        limits.push((with_last(&|_| Dim::Fixed(MAX_REDUCED_LANES)), "the longest reduction"));
        limits.push((with_last(&|_| Dim::Fixed(MAX_REDUCED_LANES + 1)), "too long a reduction"));
    }
    limits
}
