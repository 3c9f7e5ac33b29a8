//! The lane moves whose syntax a dialect file cannot state: those with several positions or results, a
//! position that is a value, or lanes that are split and joined.

use super::syntax;
use crate::execute::{Executor, Layout, Stop, StopKind, Symbolic, indices};
use crate::walk::foreign_uses;
use plumb_ir::{ForeignOp, Move, Role, RoleDef, Scalar, Shape, Type};
use plumb_mlir::Parts;
use plumb_semantics::Lane;

/// An operand of a fixed shape.
struct Vector {
    ty: Type,
    sizes: Vec<usize>,
    lanes: std::rc::Rc<[Lane]>,
}

/// The results of an op whose role is a lane move.
pub(super) fn results(
    executor: &mut Executor,
    op: &ForeignOp,
    def: &RoleDef,
) -> Result<Vec<Symbolic>, Stop> {
    if executor.workspace.layout == Layout::Representative {
        return Err(Stop::new(StopKind::NeedsLanes, "it tells lanes apart"));
    }
    let parts = syntax::read(executor.code, op, def)?;
    let vector = |value| {
        let Symbolic { ty, lanes, array, .. } = executor.value(value)?;
        if array.is_some() || executor.workspace.layout.merges(ty) || executor.is_memref(ty) {
            return Err(Stop::new(StopKind::NeedsLanes, "this form of it is not modelled"));
        } else if ty == crate::execute::untyped() {
            return Err(syntax::unreadable());
        }
        let dims = ty.shape().dims().filter(|_| ty.fields().is_none());
        let sizes =
            dims.and_then(|dims| dims.iter().map(|dim| Some(dim.fixed()? as usize)).collect());
        Ok(Vector { ty, sizes: sizes.ok_or_else(syntax::unreadable)?, lanes })
    };
    let operands: Vec<_> = foreign_uses(op).into_iter().map(vector).collect::<Result<_, Stop>>()?;
    rearranged(executor, &parts, def, &operands).ok_or_else(syntax::unreadable)
}

fn rearranged(
    executor: &mut Executor,
    parts: &Parts,
    def: &RoleDef,
    operands: &[Vector],
) -> Option<Vec<Symbolic>> {
    let lists = parts.indices(&def.attrs)?;
    let naturals = |at: usize| -> Option<Vec<usize>> {
        lists[at].iter().map(|it| usize::try_from(*it).ok()).collect()
    };
    // MLIR requires the strides of a slice, which come last, to be one.
    let offsets =
        || naturals(def.attrs.len() - 1)?.iter().all(|it| *it == 1).then(|| naturals(0))?;
    match (def.role, operands) {
        (Role::Transpose, [source]) => transpose(source, &naturals(0)?),
        (Role::Interleave, [even, odd]) if even.ty == odd.ty => {
            let lanes = even.lanes.iter().zip(&*odd.lanes).flat_map(|(even, odd)| [*even, *odd]);
            Some(vec![even.shaped(&even.with_last(|size| size * 2), lanes.collect())])
        }
        (Role::Deinterleave, [source]) if source.sizes.last()? % 2 == 0 => {
            let sizes = source.with_last(|size| size / 2);
            let half = |first| source.lanes.iter().skip(first).step_by(2).copied().collect();
            Some([0, 1].map(|first| source.shaped(&sizes, half(first))).into())
        }
        (Role::Elements, [source]) => {
            let ty = Type::scalar(source.ty.elem());
            Some(source.lanes.iter().map(|lane| Symbolic::new(ty, [*lane])).collect())
        }
        (Role::ExtractSlice, [source]) => extract_slice(source, &offsets()?, naturals(1)?),
        (Role::InsertSlice, [part, whole]) => insert_slice(part, whole, &offsets()?),
        (Role::Extract | Role::Insert, _) => {
            let kind =
                if def.role == Role::Extract { Move::Extract } else { Move::Insert { part: 0 } };
            at_position(executor, kind, &lists[0], operands)
        }
        (Role::Bitcast, [source]) => bitcast(executor, source, parts.types().last()?),
        _ => None,
    }
}

impl Vector {
    fn leaf(&self, index: &[usize]) -> Option<usize> {
        let mut pairs = index.iter().zip(&self.sizes);
        pairs.try_fold(0, |leaf, (at, size)| (at < size).then(|| leaf * size + at))
    }

    fn at(&self, index: &[usize]) -> Option<Lane> {
        self.lanes.get(self.leaf(index)?).copied()
    }

    fn shaped(&self, sizes: &[usize], lanes: Vec<Lane>) -> Symbolic {
        let sizes: Vec<_> = sizes.iter().map(|size| *size as u64).collect();
        Symbolic::new(self.ty.with_shape(&Shape::vector(&sizes)), lanes)
    }

    /// A vector of `sizes` whose lane at each index `source` gives.
    fn gather(
        &self,
        sizes: &[usize],
        source: impl Fn(&[usize]) -> Option<Lane>,
    ) -> Option<Symbolic> {
        Some(self.shaped(sizes, indices(sizes).map(|index| source(&index)).collect::<Option<_>>()?))
    }

    /// Its sizes, with the last one changed. A 0-d vector counts as one of one lane.
    fn with_last(&self, change: impl Fn(usize) -> usize) -> Vec<usize> {
        let (last, outer) = self.sizes.split_last().unwrap_or((&1, &[]));
        [outer, &[change(*last)]].concat()
    }
}

fn transpose(source: &Vector, order: &[usize]) -> Option<Vec<Symbolic>> {
    let places = (0..source.sizes.len()).map(|axis| order.iter().position(|it| *it == axis));
    let places: Vec<_> =
        places.collect::<Option<_>>().filter(|it: &Vec<_>| it.len() == order.len())?;
    let sizes: Vec<_> = order.iter().map(|axis| source.sizes[*axis]).collect();
    let lane = |index: &[usize]| source.at(&places.iter().map(|it| index[*it]).collect::<Vec<_>>());
    Some(vec![source.gather(&sizes, lane)?])
}

fn shifted(index: &[usize], offsets: &[usize]) -> Vec<usize> {
    let offsets = offsets.iter().chain(std::iter::repeat(&0));
    index.iter().zip(offsets).map(|(at, offset)| at.saturating_add(*offset)).collect()
}

fn extract_slice(
    source: &Vector,
    offsets: &[usize],
    mut sizes: Vec<usize>,
) -> Option<Vec<Symbolic>> {
    sizes.extend(source.sizes.get(sizes.len()..)?);
    sizes.iter().zip(&source.sizes).all(|(size, limit)| size <= limit).then_some(())?;
    Some(vec![source.gather(&sizes, |index| source.at(&shifted(index, offsets)))?])
}

fn insert_slice(part: &Vector, whole: &Vector, offsets: &[usize]) -> Option<Vec<Symbolic>> {
    (part.ty.elem() == whole.ty.elem()).then_some(())?;
    let outer = vec![0; whole.sizes.len().checked_sub(part.sizes.len())?];
    let mut lanes = whole.lanes.to_vec();
    for (index, lane) in indices(&part.sizes).zip(part.lanes.iter()) {
        lanes[whole.leaf(&shifted(&[&outer[..], &index].concat(), offsets))?] = *lane;
    }
    Some(vec![whole.shaped(&whole.sizes, lanes)])
}

/// An extract or insert at `position`, whose dynamic indices are the scalars after the vectors in `operands`.
fn at_position(
    executor: &mut Executor,
    kind: Move,
    position: &[i64],
    operands: &[Vector],
) -> Option<Vec<Symbolic>> {
    let (vectors, values) = operands.split_at_checked(if kind == Move::Extract { 1 } else { 2 })?;
    let (first, whole) = (&vectors[0], vectors.last()?);
    let sizes = whole.sizes.get(position.len()..)?;
    let ty = match kind {
        Move::Extract if sizes.is_empty() => Type::scalar(whole.ty.elem()),
        Move::Extract => whole.shaped(sizes, Vec::new()).ty,
        _ => (first.sizes == sizes && first.ty.elem() == whole.ty.elem()).then_some(whole.ty)?,
    };
    let mut values = values.iter().map(|it| it.lanes.first().filter(|_| it.sizes.is_empty()));
    let lane = |number: &i64| match *number {
        Parts::DYNAMIC => values.next()?.copied(),
        _ => {
            let bits = executor.terms().constant(64, number.cast_unsigned());
            Some(Lane::defined(executor.terms(), bits))
        }
    };
    let position: Vec<Lane> = position.iter().map(lane).collect::<Option<_>>()?;
    values.next().is_none().then_some(())?;
    let vectors: Vec<_> = vectors.iter().map(|it| Symbolic::new(it.ty, it.lanes.clone())).collect();
    Some(vec![executor.moved_at_lanes(kind, &position, &whole.sizes, &vectors, ty).ok()?.0])
}

/// The first lane holds the lowest bits, as on a little-endian machine.
fn bitcast(executor: &mut Executor, source: &Vector, ty: Type) -> Option<Vec<Symbolic>> {
    let is_number = |elem: Scalar| matches!(elem, Scalar::Float(_) | Scalar::Int(..));
    let elems = [source.ty.elem(), ty.elem()];
    let [from, to] = elems.map(|elem| elem.bits(0) as usize);
    let fits = (ty.shape().lanes()? as usize).checked_mul(to) == Some(from * source.lanes.len());
    (fits && elems.into_iter().all(is_number)).then_some(())?;
    let zeros = executor.poison(ty).ok()?;
    let sources: Vec<_> =
        source.lanes.iter().map(|lane| executor.used(*lane, false).ok()).collect::<Option<_>>()?;
    let terms = executor.terms();
    let lane = |(leaf, zero): (usize, &Lane)| {
        let (start, mut lane) = (leaf * to, Lane::defined(terms, zero.bits));
        let up_to_end = sources.iter().enumerate().take((start + to).div_ceil(from));
        for (at, source) in up_to_end.skip(start / from) {
            let down = start.saturating_sub(at * from) as u32;
            let up = (at * from).saturating_sub(start) as u32;
            lane.bits = terms.build([lane.bits, source.bits], |[bits, source]| {
                bits | source.down(down).resize(to as u32).up(up)
            });
            lane.poison = terms.or(lane.poison, source.poison);
        }
        lane
    };
    Some(vec![Symbolic::new(ty, zeros.lanes.iter().enumerate().map(lane).collect::<Vec<_>>())])
}
