//! The lane moves whose syntax a dialect file cannot state: those with several positions or results, a
//! position that is a value, or lanes that are split and joined.

use super::tokens;
use crate::execute::{Executor, Layout, Stop, StopKind, Symbolic};
use crate::walk::foreign_uses;
use plumb_ir::{ForeignOp, Lane, Prim, Shape, Type};

/// Stands in a generic `static_position` for an index that is a value.
const DYNAMIC: i64 = i64::MIN;

type Rearrange = fn(&mut Executor, &[&str], &[Vector]) -> Option<Vec<Symbolic>>;

/// An operand of a fixed shape.
struct Vector {
    ty: Type,
    sizes: Vec<usize>,
    lanes: std::rc::Rc<[Lane]>,
}

/// The results of `op`, or `None` if it is not one of these moves.
pub(super) fn results(
    executor: &mut Executor,
    op: &ForeignOp,
) -> Option<Result<Vec<Symbolic>, Stop>> {
    let rearrange: Rearrange = match op.name.as_str() {
        "vector.transpose" => transpose,
        "vector.interleave" => interleave,
        "vector.deinterleave" => deinterleave,
        "vector.to_elements" => to_elements,
        "vector.extract_strided_slice" => extract_slice,
        "vector.insert_strided_slice" => insert_slice,
        "vector.extract" => extract,
        "vector.insert" => insert,
        "vector.bitcast" | "llvm.bitcast" | "spirv.Bitcast" => bitcast,
        _ => return None,
    };
    if executor.workspace.layout == Layout::Representative {
        return Some(Err(Stop::new(StopKind::NeedsLanes, "it tells lanes apart")));
    }
    let unsupported = || Stop::unsupported("this form of it is not modelled");
    let vector = |value| {
        let Symbolic { ty, lanes } = executor.value(value)?;
        let dims = ty.shape().dims().filter(|_| ty.fields().is_none()).ok_or_else(unsupported)?;
        let sizes = dims.iter().map(|dim| Some(dim.fixed()? as usize)).collect::<Option<_>>();
        Ok(Vector { ty, sizes: sizes.ok_or_else(unsupported)?, lanes })
    };
    let operands: Result<Vec<_>, Stop> = foreign_uses(op).into_iter().map(vector).collect();
    let tokens = tokens::of(executor.code.mlir.source, op);
    Some(
        operands
            .and_then(|operands| rearrange(executor, &tokens, &operands).ok_or_else(unsupported)),
    )
}

/// The list after `key`, or else the first in brackets. A value in it is [`DYNAMIC`].
fn list(tokens: &[&str], key: &str) -> Option<Vec<i64>> {
    let start = (tokens.iter().position(|token| *token == key))
        .or_else(|| tokens.iter().position(|token| *token == "["))?;
    let inside = tokens[start..].iter().take_while(|token| !["]", ">"].contains(token));
    Some(
        inside
            .filter_map(|token| if *token == "%" { Some(DYNAMIC) } else { token.parse().ok() })
            .collect(),
    )
}

fn naturals(tokens: &[&str], key: &str) -> Option<Vec<usize>> {
    list(tokens, key)?.into_iter().map(|number| usize::try_from(number).ok()).collect()
}

/// Every index into a vector of `sizes`, in row-major order.
fn indices(sizes: &[usize]) -> impl Iterator<Item = Vec<usize>> {
    (0..sizes.iter().product()).map(move |mut leaf: usize| {
        let mut index = vec![0; sizes.len()];
        for (at, size) in sizes.iter().enumerate().rev() {
            (index[at], leaf) = (leaf % size, leaf / size);
        }
        index
    })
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
        Symbolic { ty: self.ty.with_shape(&Shape::vector(&sizes)), lanes: lanes.into() }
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

fn transpose(_: &mut Executor, tokens: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let (source, order) = (operands.first()?, naturals(tokens, "permutation")?);
    let places = (0..source.sizes.len()).map(|axis| order.iter().position(|it| *it == axis));
    let places: Vec<_> =
        places.collect::<Option<_>>().filter(|it: &Vec<_>| it.len() == order.len())?;
    let sizes: Vec<_> = order.iter().map(|axis| source.sizes[*axis]).collect();
    let lane = |index: &[usize]| source.at(&places.iter().map(|it| index[*it]).collect::<Vec<_>>());
    Some(vec![source.gather(&sizes, lane)?])
}

fn interleave(_: &mut Executor, _: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let [even, odd] = operands else { return None };
    let lanes = even.lanes.iter().zip(odd.lanes.iter()).flat_map(|(even, odd)| [*even, *odd]);
    (even.ty == odd.ty)
        .then(|| vec![even.shaped(&even.with_last(|size| size * 2), lanes.collect())])
}

fn deinterleave(_: &mut Executor, _: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let source = operands.first().filter(|it| it.sizes.last().is_some_and(|size| size % 2 == 0))?;
    let half = |first| source.lanes.iter().skip(first).step_by(2).copied().collect();
    Some([0, 1].map(|first| source.shaped(&source.with_last(|size| size / 2), half(first))).into())
}

fn to_elements(_: &mut Executor, _: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let (source, ty) = operands.first().map(|it| (it, Type::scalar(it.ty.elem())))?;
    Some(source.lanes.iter().map(|lane| Symbolic { ty, lanes: [*lane].into() }).collect())
}

/// The offsets of a slice, whose strides MLIR requires to be one.
fn offsets(tokens: &[&str]) -> Option<Vec<usize>> {
    naturals(tokens, "offsets")
        .filter(|_| naturals(tokens, "strides").is_some_and(|it| it.iter().all(|it| *it == 1)))
}

fn shifted(index: &[usize], offsets: &[usize]) -> Vec<usize> {
    index
        .iter()
        .enumerate()
        .map(|(axis, at)| at.saturating_add(*offsets.get(axis).unwrap_or(&0)))
        .collect()
}

fn extract_slice(_: &mut Executor, tokens: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let (source, offsets, mut sizes) =
        (operands.first()?, offsets(tokens)?, naturals(tokens, "sizes")?);
    sizes.extend(source.sizes.get(sizes.len()..)?);
    sizes.iter().zip(&source.sizes).all(|(size, limit)| size <= limit).then_some(())?;
    Some(vec![source.gather(&sizes, |index| source.at(&shifted(index, &offsets)))?])
}

fn insert_slice(_: &mut Executor, tokens: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let ([part, whole], offsets) = (operands.first_chunk()?, offsets(tokens)?);
    let outer = vec![
        0;
        whole
            .sizes
            .len()
            .checked_sub(part.sizes.len())
            .filter(|_| part.ty.elem() == whole.ty.elem())?
    ];
    let mut lanes = whole.lanes.to_vec();
    for (index, lane) in indices(&part.sizes).zip(part.lanes.iter()) {
        lanes[whole.leaf(&shifted(&[&outer[..], &index].concat(), &offsets))?] = *lane;
    }
    Some(vec![whole.shaped(&whole.sizes, lanes)])
}

/// Chooses among what `at` gives for each row of `whole` that the position could name, or else poison.
fn at_position(
    executor: &mut Executor,
    position: &[i64],
    (whole, values): (&Vector, &[Vector]),
    ty: Type,
    at: impl Fn(usize) -> Vec<Lane>,
) -> Option<Vec<Symbolic>> {
    let mut values =
        values.iter().map(|value| value.lanes.first().filter(|_| value.sizes.is_empty()));
    let lane = |number: &i64| match *number {
        DYNAMIC => values.next()?.copied(),
        _ => {
            let bits = executor.terms().constant(64, number.cast_unsigned());
            Some(Lane::defined(executor.terms(), bits))
        }
    };
    let position: Vec<Lane> = position.iter().map(lane).collect::<Option<_>>()?;
    let mut result = executor.poison(ty).ok()?;
    for (row, index) in indices(whole.sizes.get(..position.len())?).enumerate() {
        let terms = executor.terms();
        let is_row = position.iter().zip(index).fold(terms.bool(true), |all, (lane, at)| {
            let bits = terms.resize(lane.bits, 64);
            let (is_here, is_defined) = (terms.is(bits, at as u64), terms.not(lane.poison));
            crate::graph::all(terms, [all, is_here, is_defined])
        });
        result = executor.select(is_row, &Symbolic { ty, lanes: at(row).into() }, &result);
    }
    Some(vec![result])
}

fn extract(executor: &mut Executor, tokens: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let ((whole, values), position) = (operands.split_first()?, list(tokens, "static_position")?);
    let sizes = whole.sizes.get(position.len()..)?;
    let ty = if sizes.is_empty() {
        Type::scalar(whole.ty.elem())
    } else {
        whole.shaped(sizes, Vec::new()).ty
    };
    let length: usize = sizes.iter().product();
    at_position(executor, &position, (whole, values), ty, |row| {
        whole.lanes[row * length..][..length].to_vec()
    })
}

fn insert(executor: &mut Executor, tokens: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let (([part, whole], values), position) =
        (operands.split_first_chunk()?, list(tokens, "static_position")?);
    (whole.sizes.get(position.len()..)? == part.sizes && whole.ty.elem() == part.ty.elem())
        .then_some(())?;
    at_position(executor, &position, (whole, values), whole.ty, |row| {
        let mut lanes = whole.lanes.to_vec();
        lanes[row * part.lanes.len()..][..part.lanes.len()].copy_from_slice(&part.lanes);
        lanes
    })
}

/// The first lane holds the lowest bits, as on a little-endian machine.
fn bitcast(executor: &mut Executor, tokens: &[&str], operands: &[Vector]) -> Option<Vec<Symbolic>> {
    let (source, last) =
        (operands.first()?, tokens.iter().rposition(|it| ["to", "-"].contains(it))?);
    let written =
        tokens[last + 1..].iter().skip_while(|it| **it == ">").take_while(|it| **it != "loc");
    let ty = plumb_mlir::parse_type(&written.copied().collect::<String>()).ok()?;
    let is_number =
        |ty: Type| ty.elem().float().is_some() || matches!(ty.elem(), plumb_ir::Scalar::Int(..));
    let (from, to, count) = (
        source.ty.elem().bits(0) as usize,
        ty.elem().bits(0) as usize,
        ty.shape().lanes()? as usize,
    );
    (is_number(ty)
        && is_number(source.ty)
        && count.checked_mul(to) == Some(from * source.lanes.len()))
    .then_some(())?;
    let zeros = executor.poison(ty).ok()?;
    let terms = executor.terms();
    let lane = |(leaf, zero): (usize, &Lane)| {
        let (start, mut lane) = (leaf * to, Lane::defined(terms, zero.bits));
        for at in start / from..(start + to).div_ceil(from) {
            let down = terms.constant(from as u32, start.saturating_sub(at * from) as u64);
            let up = terms.constant(to as u32, (at * from).saturating_sub(start) as u64);
            let piece = terms.apply(Prim::LShr, &[source.lanes[at].bits, down]);
            let piece = terms.resize(piece, to as u32);
            let piece = terms.apply(Prim::Shl, &[piece, up]);
            lane = Lane {
                bits: terms.or(lane.bits, piece),
                poison: terms.or(lane.poison, source.lanes[at].poison),
            };
        }
        lane
    };
    Some(vec![Symbolic { ty, lanes: zeros.lanes.iter().enumerate().map(lane).collect() }])
}
