//! Tensors and vectors as functions of the index, for shapes that are large or not fixed.
//!
//! An element is computed only when it is read. Two arrays are compared at one index, which is a variable.

use super::executor::Executor;
use super::layout::{Layout, needs_lanes};
use super::moves::indices;
use super::run::Run;
use super::state::State;
use super::stop::{Side, Stop};
use super::unknowns::{Epoch, Function, choose};
use super::value::Symbolic;
use plumb_ir::{Dim, Prim, Scalar, Shape, Term, Text, Type};
use plumb_semantics::Lane;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Through how many arrays one element is followed.
const MAX_DEPTH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Array {
    /// An input, or what the effect of this number gives.
    Free(Function, Option<Term>),
    /// One of [`Executor::arrays`].
    Computed(usize),
}

type Element<'a> = dyn Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Lane, Stop> + 'a;

/// An array, and where it was made.
pub(super) struct Computed<'a> {
    element: Rc<Element<'a>>,
    extents: Vec<Term>,
    state: State,
    epoch: Epoch,
    op: (&'a str, Text),
    source: Option<&'a plumb_ir::Op>,
    read: FxHashMap<Vec<Term>, Lane>,
    /// Whether an element may be undefined behaviour or in doubt, as far as any has been read.
    may_be_undefined: bool,
    is_abandoned: bool,
}

impl Computed<'_> {
    pub fn forget(&mut self, is_abandoned: bool) {
        self.read.retain(|_, _| !self.may_be_undefined);
        self.is_abandoned |= is_abandoned;
    }
}

/// The element that is being computed.
pub(super) struct Place {
    pub array: usize,
    pub index: Vec<Term>,
    pub depth: usize,
    /// How many choices each op has made for it.
    pub choices: FxHashMap<Text, usize>,
}

impl<'a> Executor<'a, '_> {
    pub fn number(&mut self, number: i64) -> Term {
        self.workspace.number(number)
    }

    pub fn scalar(&self, lane: Lane, elem: Scalar) -> Symbolic {
        Symbolic::new(Type::scalar(elem), [lane])
    }

    pub fn choose(&mut self, condition: Term, taken: Lane, other: Lane) -> Lane {
        choose(self.terms(), condition, taken, other)
    }

    /// That two indices are equal.
    pub fn same(&mut self, one: Term, other: Term) -> Term {
        self.workspace.unknowns.same(&mut self.workspace.terms, one, other)
    }

    /// An integer as an index, in a form that does not depend on how a sum was grouped.
    pub fn normal(&mut self, index: Term) -> Term {
        self.workspace.unknowns.normal(&mut self.workspace.terms, index)
    }

    /// An integer operand as an index. To index by poison is undefined behaviour.
    pub fn index(&mut self, value: plumb_ir::Value) -> Result<Term, Stop> {
        let lane = self.integer(value, Scalar::Index)?;
        let lane = self.branched_on(lane)?;
        let is_defined = self.terms().not(lane.poison);
        self.require(is_defined);
        let width = self.workspace.setting.index_bits;
        Ok(self.terms().build([lane.bits], |[bits]| match bits.width() < width {
            true => bits.sext(width),
            false => bits.resize(width),
        }))
    }

    /// An operand that is one integer. If the text does not say its type, it is an `elem`.
    pub fn integer(&mut self, value: plumb_ir::Value, elem: Scalar) -> Result<Lane, Stop> {
        let operand = self.value_as(value, Type::scalar(elem))?;
        match operand.ty.is_scalar() && operand.ty.elem().is_int() {
            true => Ok(operand.lanes[0]),
            false => Err(Stop::unsupported(format!("it takes a {} for an integer", operand.ty))),
        }
    }

    /// By what the scalable dimensions of vectors are multiplied.
    pub fn vscale(&mut self) -> Term {
        self.workspace.vscale()
    }

    /// Ops that address elements work in one layout only.
    pub fn needs_indices(&self, ty: Type) -> Result<(), Stop> {
        if self.workspace.layout == Layout::Indexed { Ok(()) } else { Err(needs_lanes(ty)) }
    }

    /// The size of each dimension of a tensor, a vector or a memref. It is undefined behaviour if one is poison.
    pub fn extents(&mut self, value: &Symbolic) -> Result<Vec<Term>, Stop> {
        self.needs_indices(value.ty)?;
        if self.is_memref(value.ty) {
            return Ok(self.memref(value)?.sizes);
        }
        let is_poison = self.workspace.terms.any_of(value.sizes.iter().map(|size| size.poison));
        let is_defined = self.terms().not(is_poison);
        self.require(is_defined);
        self.workspace.extents(value.ty, &value.sizes)
    }

    /// That `index` is in bounds.
    pub fn within(&mut self, index: &[Term], extents: &[Term]) -> Term {
        let terms = self.terms();
        let inside = index.iter().zip(extents).map(|(at, it)| terms.apply(Prim::Ult, &[*at, *it]));
        let inside: Vec<_> = inside.collect();
        terms.all_of(inside)
    }

    /// The element at `index`, or any value if that is out of bounds.
    pub fn element(&mut self, value: &Symbolic, index: &[Term]) -> Result<Lane, Stop> {
        let dims = value.ty.shape().dims().filter(|dims| dims.len() == index.len());
        let dims = dims.filter(|_| value.ty.fields().is_none()).ok_or_else(|| {
            Stop::unsupported(format!("it cannot take {} indices of a {}", index.len(), value.ty))
        })?;
        let index: Vec<_> = index.iter().map(|at| self.normal(*at)).collect();
        match value.array {
            Some(Array::Computed(array)) => self.computed(array, index),
            Some(Array::Free(function, effect)) => {
                let (args, elem) = ([effect.as_slice(), &index].concat(), value.ty.elem());
                let lane = self.unknown(function, &args, self.width(elem)?);
                let is_defined = self.workspace.defined.contains(&function);
                let lane = if is_defined { Lane::defined(self.terms(), lane.bits) } else { lane };
                self.of_type(lane, elem)
            }
            None if self.workspace.layout.merges(value.ty) => Err(needs_lanes(value.ty)),
            None if value.lanes.is_empty() => self.poison_lane(value.ty.elem()),
            None => {
                let sizes: Vec<_> = dims.iter().map(|it| it.fixed().unwrap_or(1)).collect();
                Ok(self.listed(&value.lanes, &sizes, &index))
            }
        }
    }

    /// The element at `index` of some `lanes` in row-major order.
    pub fn listed(&mut self, lanes: &[Lane], sizes: &[u64], index: &[Term]) -> Lane {
        let Some((&at, inner)) = index.split_first() else { return lanes[0] };
        let mut rows = lanes.chunks(lanes.len() / sizes[0] as usize);
        if let Some(row) = self.terms().as_const(at) {
            let row = rows.nth(row.min((sizes[0] - 1).into()).as_usize()).unwrap_or(lanes);
            return self.listed(row, &sizes[1..], inner);
        }
        let mut lane = self.listed(rows.next_back().unwrap_or(lanes), &sizes[1..], inner);
        for (number, row) in rows.enumerate().rev() {
            let (is_at, taken) =
                (self.terms().is(at, number as u64), self.listed(row, &sizes[1..], inner));
            lane = self.choose(is_at, taken, lane);
        }
        lane
    }

    fn computed(&mut self, array: usize, index: Vec<Term>) -> Result<Lane, Stop> {
        let made = &self.arrays[array];
        if let Some(known) = made.read.get(&index) {
            return Ok(*known);
        }
        let depth = self.place.as_ref().map_or(0, |place| place.depth + 1);
        if depth > MAX_DEPTH {
            let message = format!("an element passes through more than {MAX_DEPTH} tensors");
            return Err(Stop::undecided(message));
        }
        let (element, extents) = (made.element.clone(), made.extents.clone());
        let outer = (self.state, self.epoch, self.current, self.mask.take(), self.source);
        (self.state, self.epoch, self.current, self.source) =
            (made.state, made.epoch, made.op, made.source);
        let place = Place { array, index: index.clone(), depth, choices: FxHashMap::default() };
        let (outer_place, lines) = (self.place.replace(place), self.run.trace.len());
        let noted = |run: &Run| run.ubs.len() + run.doubts.len();
        let (is_inside, so_far) = (self.within(&index, &extents), noted(&self.run));
        self.state = self.narrowed(is_inside);
        let lane = self.step().and_then(|()| element(self, &index));
        let lane = lane.map_err(|stop| stop.at(self.side, self.current.0, self.current.1));
        ((self.state, self.epoch, self.current, self.mask, self.source), self.place) =
            (outer, outer_place);
        // A counterexample lists whole values, and the element that is undefined.
        let inner = self.run.trace.split_off(lines).into_iter();
        let terms = &self.workspace.terms;
        let is_ub = |ub: &Term| terms.as_bool(*ub) != Some(false);
        self.run.trace.extend(inner.filter(|line| line.ub.iter().any(is_ub)));
        self.arrays[array].may_be_undefined |= noted(&self.run) > so_far;
        self.arrays[array].read.insert(index, lane.clone()?);
        lane
    }

    /// The value of type `ty` that has these `extents` and elements. `element` may be called at any later time,
    /// and at indices that are out of bounds, where what it requires does not count.
    pub fn tabulate(
        &mut self,
        ty: Type,
        extents: &[Term],
        element: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Lane, Stop> + 'a,
    ) -> Result<Symbolic, Stop> {
        self.needs_indices(ty)?;
        self.width(ty.elem())?;
        self.check_sizes(ty)?;
        let dims =
            ty.shape().dims().filter(|it| it.len() == extents.len() && ty.fields().is_none());
        let dims = dims.ok_or_else(|| Stop::unsupported(format!("it cannot make a {ty}")))?;
        let mut sizes = Vec::new();
        for (dim, &extent) in dims.iter().zip(extents) {
            let fits = match self.workspace.extent(*dim) {
                Some(stated) => self.same(extent, stated),
                None => {
                    sizes.push(Lane::defined(self.terms(), extent));
                    self.terms().build([extent], |[extent]| !extent.is_negative())
                }
            };
            self.require(fits);
        }
        if self.workspace.layout.is_array(ty) {
            return self.array(ty, sizes, element);
        }
        self.workspace.layout.leaves(ty)?;
        let fixed: Vec<_> = dims.iter().filter_map(|it| Some(it.fixed()? as usize)).collect();
        let lane = |index: Vec<usize>| {
            let index: Vec<_> = index.into_iter().map(|at| self.number(at as i64)).collect();
            element(self, &index)
        };
        Ok(Symbolic::new(ty, indices(&fixed).map(lane).collect::<Result<Rc<_>, _>>()?))
    }

    /// Calls `visit` at every index, for what it requires and doubts.
    pub fn for_all(
        &mut self,
        extents: &[Term],
        visit: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<(), Stop> + 'a,
    ) -> Result<(), Stop> {
        let terms = &self.workspace.terms;
        let dim =
            |it: &Term| terms.as_const(*it).map_or(Dim::Dynamic, |size| Dim::Fixed(size.as_u64()));
        let shape = Shape::Tensor { dims: extents.iter().map(dim).collect(), encoding: None };
        let element = move |executor: &mut Executor<'a, '_>, index: &[Term]| {
            visit(executor, index).and_then(|()| executor.poison_lane(Scalar::BOOL))
        };
        self.tabulate(Type::new(shape, Scalar::BOOL), extents, element).map(drop)
    }

    /// A value of a type that the layout holds as an array.
    pub(super) fn array(
        &mut self,
        ty: Type,
        sizes: Vec<Lane>,
        element: impl Fn(&mut Executor<'a, '_>, &[Term]) -> Result<Lane, Stop> + 'a,
    ) -> Result<Symbolic, Stop> {
        self.arrays.push(Computed {
            element: Rc::new(element),
            extents: self.workspace.extents(ty, &sizes)?,
            state: self.state,
            epoch: self.epoch,
            op: self.current,
            source: self.source,
            read: FxHashMap::default(),
            may_be_undefined: false,
            is_abandoned: false,
        });
        let array = Some(Array::Computed(self.arrays.len() - 1));
        Ok(Symbolic { ty, lanes: Rc::default(), sizes, array })
    }

    /// The element of an array at the index where all are compared, and that this is in bounds.
    pub(super) fn compared(&mut self, value: &Symbolic) -> Result<(Lane, Vec<Term>, Term), Stop> {
        let extents = self.workspace.extents(value.ty, &value.sizes)?;
        let index = self.workspace.any_index(extents.len());
        let is_inside = self.within(&index, &extents);
        Ok((self.element(value, &index)?, index, is_inside))
    }

    /// Computes an element of every array, since one that is never read may be undefined behaviour.
    pub fn probe_arrays(&mut self) -> Result<(), Stop> {
        for array in 0..self.arrays.len() {
            if self.arrays[array].is_abandoned {
                continue;
            }
            let extents = self.arrays[array].extents.clone();
            let index = self.workspace.any_index(extents.len());
            self.computed(array, index)?;
            if self.arrays[array].may_be_undefined {
                self.probe_corner(array, &extents)?;
            }
        }
        Ok(())
    }

    /// A counterexample needs every element of the original to be defined, so it must be of a small array.
    fn probe_corner(&mut self, array: usize, extents: &[Term]) -> Result<(), Stop> {
        if self.side == Side::After && self.run.doubts.is_empty() {
            return Ok(());
        }
        let side = [1, 8, 3, 2, 2].get(extents.len()).copied().unwrap_or(1);
        let (last, Computed { state, op, .. }) = (self.number(side as i64), &self.arrays[array]);
        let (path, (name, origin)) = (state.path, *op);
        let terms = &mut self.workspace.terms;
        let beyond: Vec<_> =
            extents.iter().map(|it| terms.apply(Prim::Ult, &[last, *it])).collect();
        let is_large = terms.any_of(beyond);
        if terms.as_bool(is_large) != Some(true) {
            for index in indices(&vec![side; extents.len()]) {
                let index = index.into_iter().map(|at| self.number(at as i64)).collect();
                self.computed(array, index)?;
            }
        }
        let why = "the sides differ, but perhaps only where another of its elements is undefined";
        let condition = self.terms().and(path, is_large);
        self.add_doubt(condition, Stop::undecided(why).at(self.side, name, origin));
        Ok(())
    }

    /// The index into an operand of `extents` that is broadcast to the rank of `index`.
    pub fn broadcast_index(&mut self, ty: Type, extents: &[Term], index: &[Term]) -> Vec<Term> {
        let (zero, dims) = (self.number(0), ty.shape().dims().unwrap_or_default());
        let own = &index[index.len().saturating_sub(extents.len())..];
        let stretched = |((at, extent), dim): ((&Term, &Term), Dim)| {
            let is_one = self.terms().is(*extent, 1u8);
            if matches!(dim, Dim::Scalable(_)) { *at } else { self.terms().ite(is_one, zero, *at) }
        };
        own.iter().zip(extents).zip(dims).map(stretched).collect()
    }
}
