//! The ops that combine the lanes of vectors, in each kind that their structure names ops for.

use super::Composer;
use super::draft::{Draft, dialect};
use super::operands::{Value, vector};
use super::transfers::{VECTOR_SIZES, projection};
use itertools::Itertools;
use plumb_ir::{RoleDef, Scalar, Shape, Type};

/// The words of a structure's `using` that are no combining kind.
const NOT_KINDS: [&str; 3] = ["product", "promotion", "fused_add"];

/// The loops that index each operand of a contraction, and then its result.
const CONTRACTIONS: [[&[usize]; 3]; 6] = [
    [&[0], &[0], &[]],
    [&[0, 1], &[1], &[0]],
    [&[1, 0], &[1], &[0]],
    [&[0, 2], &[2, 1], &[0, 1]],
    [&[0, 2], &[1, 2], &[0, 1]],
    [&[2, 0], &[2, 1], &[1, 0]],
];

/// The attribute that says of each loop whether it is a reduction.
pub(super) fn iterator_types(def: &RoleDef, reduces: impl Iterator<Item = bool>) -> String {
    let word = |reduces| if reduces { "reduction" } else { "parallel" };
    let mut types = reduces.map(|it| format!("#{}.iterator_type<{}>", dialect(def), word(it)));
    format!("[{}]", types.join(", "))
}

impl<'a> Composer<'a> {
    /// The op with a kind, and an element type that this kind combines: the program's if it can be.
    fn with_kind(
        &mut self,
        def: &'a RoleDef,
        favoured: Option<&str>,
    ) -> Option<(Draft<'a>, Scalar)> {
        let registry = self.roles.registry;
        let kinds = def.ops.iter().filter(|(word, _)| !NOT_KINDS.contains(&&word[..]));
        let favoured =
            kinds.clone().find(|(word, _)| Some(&word[..]) == favoured && !self.one_in(3));
        let (kind, ops) = favoured.or_else(|| self.pick(&Vec::from_iter(kinds)))?;
        let combines = |elem: &Scalar| {
            let mut ops = ops.iter().filter_map(|name| registry.find_op(name)?.type_vars.first());
            ops.any(|var| var.set.contains(*elem))
        };
        let elem = [self.elem].iter().chain(&self.roles.elems).copied().find(combines)?;
        Some((Draft::new(def).case("kind", kind), elem))
    }

    /// A vector of `elem` whose rank is at most `rank`.
    fn any_vector(&mut self, elem: Scalar, rank: usize) -> Option<Value> {
        let is_vector = |it: &Value| matches!(it.ty.shape(), Shape::Vector(_)) && it.elem() == elem;
        let earlier = self.recent(|it| is_vector(it) && (1..=rank).contains(&it.sizes.len()));
        let sizes =
            self.pick(&Vec::from_iter(VECTOR_SIZES.into_iter().filter(|it| it.len() <= rank)))?;
        Some(earlier.filter(|_| !self.one_in(3)).unwrap_or_else(|| self.value(vector(sizes, elem))))
    }

    fn with_optional_accumulator(&mut self, draft: Draft<'a>, ty: Type) -> Draft<'a> {
        let given = self.rng().bool().then(|| (self.value(ty), self.thread()));
        draft.threaded("acc", given.as_slice()).result(ty)
    }
}

pub(super) fn masked<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let maskable = ["reduction", "multi_reduction", "contract", "transfer_read", "transfer_write"];
    let inner = this
        .op_for(&maskable[..1])
        .filter(|_| this.one_in(3))
        .or_else(|| this.op_for(&maskable))?;
    this.masking = Some(def);
    this.make(inner)
}

pub(super) fn reduction<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (draft, elem) = this.with_kind(def, None)?;
    let source = this.any_vector(elem, 1)?;
    let draft =
        this.with_optional_accumulator(draft.operand("vector", &source), Type::scalar(elem));
    this.emit_maskable(draft, &source.sizes)
}

pub(super) fn multi_reduction<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (draft, elem) = this.with_kind(def, None)?;
    let source = this.any_vector(elem, 2)?;
    let first = this.rng().usize(..source.sizes.len());
    let (axes, kept): (Vec<_>, Vec<_>) =
        (0..source.sizes.len()).partition(|at| *at == first || this.one_in(3));
    let start = this.value(vector(&Vec::from_iter(kept.iter().map(|at| source.sizes[*at])), elem));
    let draft =
        draft.operand("source", &source).operand("acc", &start).integers("reduction_dims", axes);
    this.emit_maskable(draft.result(start.ty), &source.sizes)
}

pub(super) fn scan<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (draft, elem) = this.with_kind(def, None)?;
    let (sizes, axis) = (this.pick(&VECTOR_SIZES[3..])?, this.rng().usize(..2));
    let (source, start) =
        (this.value(vector(sizes, elem)), this.value(vector(&[sizes[1 - axis]], elem)));
    let draft = (draft.operand("source", &source).operand("initial_value", &start))
        .attribute("reduction_dim", format!("{axis} : i64"))
        .attribute("inclusive", this.rng().bool());
    this.emit(draft.result(source.ty).result(start.ty))
}

pub(super) fn contraction<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (draft, elem) = this.with_kind(def, Some("add"))?;
    let loops = this.pick(&CONTRACTIONS)?;
    let rank = loops.concat().into_iter().max()? + 1;
    let extents: Vec<_> = (0..rank).map(|_| this.pick(&[1, 2, 2, 3]).unwrap_or(1)).collect();
    let operands = loops
        .map(|axes| this.value(vector(&Vec::from_iter(axes.iter().map(|at| extents[*at])), elem)));
    let maps = loops.map(|axes| projection(rank, axes.iter().copied().map(Some)));
    let draft = (draft.operand("lhs", &operands[0]).operand("rhs", &operands[1]))
        .operand("acc", &operands[2])
        .attribute("indexing_maps", format!("[{}]", maps.join(", ")))
        .attribute(
            "iterator_types",
            iterator_types(def, (0..rank).map(|at| !loops[2].contains(&at))),
        );
    this.emit_maskable(draft.result(operands[2].ty), &extents)
}

pub(super) fn outer_product<'a>(this: &mut Composer<'a>, def: &'a RoleDef) -> Option<()> {
    let (draft, elem) = this.with_kind(def, Some("add"))?;
    let left = this.any_vector(elem, 1)?;
    let right = if this.one_in(3) {
        this.value(Type::scalar(elem))
    } else {
        this.value(vector(&[2], elem))
    };
    let ty = vector(&[&left.sizes[..], &right.sizes].concat(), elem);
    let draft =
        this.with_optional_accumulator(draft.operand("lhs", &left).operand("rhs", &right), ty);
    this.emit(draft)
}
