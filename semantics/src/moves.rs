//! Lane moves: their types, and where each lane of the result comes from.
//!
//! A value is a flat list of *leaves*: its lanes in row-major order, or those of each field in turn.

use plumb_ir::{Dim, Move, Scalar, Shape, Type};

/// The most leaves that are listed one by one.
const MAX_LEAVES: u64 = 1 << 20;

/// The element type of each leaf, if their number is known.
pub fn leaf_types(ty: Type) -> Option<Vec<Scalar>> {
    match ty.fields() {
        Some((_, fields)) => Some(
            fields.iter().map(|field| leaf_types(*field)).collect::<Option<Vec<_>>>()?.concat(),
        ),
        None => Some(vec![ty.elem(); leaf_count(ty)?]),
    }
}

fn leaf_count(ty: Type) -> Option<usize> {
    match ty.fields() {
        Some((_, fields)) => fields.iter().map(|field| leaf_count(*field)).sum(),
        None => ty.shape().lanes().filter(|&lanes| lanes <= MAX_LEAVES).map(|lanes| lanes as usize),
    }
}

/// The type of part `index` of a value.
fn child_type(ty: Type, index: u64) -> Option<Type> {
    if let Some((_, fields)) = ty.fields() {
        return fields.get(index as usize).copied();
    }
    let (size, inner) = match ty.shape() {
        Shape::Vector(dims) => match dims[..] {
            [Dim::Fixed(size) | Dim::Scalable(size)] => (size, Shape::Scalar),
            [Dim::Fixed(size), ..] => (size, Shape::Vector(dims[1..].to_vec())),
            _ => return None,
        },
        Shape::LlvmArray(size, inner) => (*size, (**inner).clone()),
        Shape::SpirvArray(size) => (*size, Shape::Scalar),
        _ => return None,
    };
    (index < size).then(|| ty.with_shape(&inner))
}

/// The type of the part of a value at `position`.
pub fn part_type(ty: Type, position: &[i64]) -> Option<Type> {
    if position.is_empty() && *ty.shape() == Shape::vector(&[]) {
        return Some(Type::scalar(ty.elem()));
    }
    position.iter().try_fold(ty, |ty, &index| child_type(ty, u64::try_from(index).ok()?))
}

/// The number of leaves before the part at `position`.
fn part_offset(mut ty: Type, position: &[i64]) -> Option<usize> {
    let mut offset = 0;
    for &index in position {
        let child = child_type(ty, u64::try_from(index).ok()?)?;
        offset += match ty.fields() {
            Some((_, fields)) => fields[..index as usize]
                .iter()
                .map(|field| leaf_count(*field))
                .sum::<Option<usize>>()?,
            None => leaf_count(child)?.checked_mul(index as usize)?,
        };
        ty = child;
    }
    Some(offset)
}

/// The position of a verified move in lanes: the first that an extract or an insert moves, or for a shuffle the
/// lane of its operands that each lane of its result has, with -1 for none.
pub fn flat_position(kind: Move, position: &[i64], types: &[Type]) -> Option<Vec<i64>> {
    match kind {
        Move::Extract => Some(vec![part_offset(types[0], position)? as i64]),
        Move::Insert { part } => Some(vec![part_offset(types[1 - part], position)? as i64]),
        Move::Shuffle { .. } => {
            let first = leaf_count(types[0])?;
            let flat = |(operand, leaf): (usize, usize)| (operand * first + leaf) as i64;
            Some(
                lane_sources(kind, position, types)?
                    .into_iter()
                    .map(|it| it.map_or(-1, flat))
                    .collect(),
            )
        }
        _ => Some(Vec::new()),
    }
}

/// The position whose [`flat_position`] is `flat`, if a move of these types has one.
pub fn written_position(kind: Move, flat: &[i64], types: &[Type]) -> Option<Vec<i64>> {
    let result = *types.last()?;
    let in_rows = |whole: Type, part: Type| {
        let (mut position, mut left, mut ty) = (Vec::new(), flat[0], whole);
        while ty.shape().dims()?.len() > part.shape().dims()?.len() {
            ty = child_type(ty, 0)?;
            let size = leaf_count(ty)? as i64;
            position.push(left.checked_div(size)?);
            left %= size;
        }
        Some(position)
    };
    let position = match kind {
        Move::Extract => in_rows(types[0], result)?,
        Move::Insert { part } => in_rows(result, types[part])?,
        Move::Shuffle { .. } => {
            let row = leaf_count(child_type(result, 0)?).filter(|row| *row > 0)?;
            flat.iter().step_by(row).map(|lane| lane.div_euclid(row as i64)).collect()
        }
        _ => Vec::new(),
    };
    verify(kind, &position, types).ok()?;
    (flat_position(kind, &position, types)? == flat).then_some(position)
}

/// An extract or insert whose last operand gives the lane has the types of one at lane 0.
fn static_position(kind: Move, position: &[i64], count: usize) -> &[i64] {
    if matches!((kind, count), (Move::Extract, 3) | (Move::Insert { .. }, 4)) {
        &[0]
    } else {
        position
    }
}

/// The type of `rows` parts of `source`.
fn shuffled_type(source: Type, rows: usize) -> Option<Type> {
    let Shape::Vector(dims) = source.shape() else {
        return None;
    };
    let mut dims = if dims.is_empty() { vec![Dim::Fixed(1)] } else { dims.clone() };
    dims[0].fixed()?;
    dims[0] = Dim::Fixed(rows as u64);
    Some(source.with_shape(&Shape::Vector(dims)))
}

pub(crate) fn complete(kind: Move, position: &[i64], types: &mut [Option<Type>]) {
    let position = static_position(kind, position, types.len());
    match (kind, types) {
        (Move::Extract, [Some(whole), .., result @ None]) => *result = part_type(*whole, position),
        (Move::Insert { part }, [first, second, .., result]) => {
            let (part, whole) = if part == 0 { (first, second) } else { (second, first) };
            (*whole, *result) = (whole.or(*result), result.or(*whole));
            *part = part.or_else(|| part_type((*whole)?, position));
        }
        (Move::Shuffle { .. }, [Some(first), second, result]) => {
            *second = second.or(Some(*first));
            *result = result.or_else(|| shuffled_type(*first, position.len()));
        }
        (Move::Construct, [parts @ .., Some(result)]) => {
            parts.iter_mut().for_each(|part| *part = part.or(Some(Type::scalar(result.elem()))));
        }
        _ => {}
    }
}

pub(crate) fn verify(kind: Move, position: &[i64], types: &[Type]) -> Result<(), String> {
    let fixed = static_position(kind, position, types.len());
    let is_lone = |ty: &Type| ty.is_scalar() && ty.fields().is_none();
    let fits = match (kind, types) {
        (Move::Extract | Move::Reshape, [whole, ..]) if is_lone(whole) => false,
        (Move::Insert { .. } | Move::Broadcast | Move::Reshape, [.., whole]) if is_lone(whole) => {
            false
        }
        (Move::Extract, [whole, .., result]) => part_type(*whole, fixed) == Some(*result),
        (Move::Insert { part }, [_, _, .., result]) => {
            types[1 - part] == *result && part_type(*result, fixed) == Some(types[part])
        }
        (Move::Broadcast, [source, result]) => {
            source.elem() == result.elem() && stretches(source.shape(), result.shape())
        }
        (Move::Shuffle { .. }, [first, second, result]) => {
            let rows = |ty: &Type| ty.shape().dims()?.first().map_or(Some(1), |dim| dim.fixed());
            let total =
                rows(first).zip(rows(second)).and_then(|(first, second)| first.checked_add(second));
            [first, second]
                .iter()
                .all(|source| shuffled_type(**source, position.len()) == Some(*result))
                && position.iter().all(|&row| row == -1 || row >= 0 && Some(row as u64) < total)
        }
        (Move::Construct | Move::Reshape, [parts @ .., result]) => {
            let leaves = parts.iter().map(|part| leaf_types(*part)).collect::<Option<Vec<_>>>();
            leaves.is_some_and(|leaves| Some(leaves.concat()) == leaf_types(*result))
        }
        _ => false,
    };
    let listed = || types.iter().map(|ty| format!("'{ty}'")).collect::<Vec<_>>().join(", ");
    if fits {
        Ok(())
    } else {
        Err(format!("the position {position:?} and the types {} do not fit together", listed()))
    }
}

fn stretches(source: &Shape, result: &Shape) -> bool {
    source.dims().zip(result.dims()).is_some_and(|(source, result)| {
        source.len() <= result.len()
            && source
                .iter()
                .rev()
                .zip(result.iter().rev())
                .all(|(from, to)| from == to || *from == Dim::Fixed(1))
    })
}

/// The lane of `from` that each lane of its broadcast to `to` has, if the sizes are known.
pub fn broadcast_source(from: Type, to: Type) -> Option<impl Fn(usize) -> usize> {
    let sizes = |ty: Type| {
        let dims = ty.shape().dims()?;
        dims.iter().rev().map(|dim| Some(dim.fixed()? as usize)).collect::<Option<Vec<_>>>()
    };
    let (from, to) = (sizes(from)?, sizes(to)?);
    Some(move |mut leaf: usize| {
        let (mut source, mut stride) = (0, 1);
        for (from, to) in from.iter().zip(&to) {
            source += leaf % to % from * stride;
            (leaf, stride) = (leaf / to, stride * from);
        }
        source
    })
}

/// One leaf of one operand; `None` is what a shuffle gives at -1.
pub type LaneSource = Option<(usize, usize)>;

/// The source of each leaf of the result of a verified move, if the sizes are known. Where an operand
/// gives the lane, pass its value as the `position`. [`Move::Broadcast`] also serves operands that broadcast.
pub fn lane_sources(kind: Move, position: &[i64], types: &[Type]) -> Option<Vec<LaneSource>> {
    let (result, operands) = types.split_last()?;
    let leaves = 0..leaf_count(*result)?;
    Some(match kind {
        Move::Extract => {
            let offset = part_offset(operands[0], position)?;
            leaves.map(|leaf| Some((0, offset + leaf))).collect()
        }
        Move::Insert { part } => {
            let start = part_offset(*result, position)?;
            let inside = start..start + leaf_count(operands[part])?;
            leaves
                .map(|leaf| {
                    Some(if inside.contains(&leaf) {
                        (part, leaf - start)
                    } else {
                        (1 - part, leaf)
                    })
                })
                .collect()
        }
        Move::Broadcast => {
            let source = broadcast_source(operands[0], *result)?;
            leaves.map(|leaf| Some((0, source(leaf)))).collect()
        }
        Move::Shuffle { .. } => {
            let (row, first) =
                (leaves.len().checked_div(position.len())?, leaf_count(operands[0])?);
            let source = |leaf: usize| {
                let source = usize::try_from(position[leaf / row]).ok()? * row + leaf % row;
                Some(if source < first { (0, source) } else { (1, source - first) })
            };
            leaves.map(source).collect()
        }
        Move::Construct | Move::Reshape => {
            let counts =
                operands.iter().map(|operand| leaf_count(*operand)).collect::<Option<Vec<_>>>()?;
            counts
                .iter()
                .enumerate()
                .flat_map(|(operand, &count)| (0..count).map(move |leaf| Some((operand, leaf))))
                .collect()
        }
    })
}
