//! A memref as terms, and the accesses through one.

use super::executor::Executor;
use super::layout::Layout;
use super::memory::Address;
use super::moves::indices;
use super::races::{Access, AccessKind};
use super::stop::Stop;
use super::value::Symbolic;
use crate::validator::width_of;
use plumb_ir::{Prim, Scalar, Term, Terms, Type};
use plumb_mlir::MemrefType;
use plumb_semantics::Lane;

/// A memref of up to this many elements is filled one by one.
const MAX_STORES: usize = 256;

/// All its terms have the width of `index`, and count elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Memref {
    /// Zero for all the memory that the function did not allocate, or else the number of an allocation.
    pub block: Term,
    /// Where in the block its buffer starts.
    pub base: Term,
    pub offset: Term,
    pub sizes: Vec<Term>,
    pub strides: Vec<Term>,
    pub elem: Scalar,
}

impl Memref {
    pub fn of(elem: Scalar, terms: &[Term]) -> Memref {
        let (sizes, strides) = terms[3..].split_at((terms.len() - 3) / 2);
        let (sizes, strides) = (sizes.to_vec(), strides.to_vec());
        Memref { block: terms[0], base: terms[1], offset: terms[2], sizes, strides, elem }
    }

    pub(super) fn symbolic(&self, terms: &mut Terms, ty: Type) -> Symbolic {
        let parts =
            [&[self.block, self.base, self.offset][..], &self.sizes, &self.strides].concat();
        Symbolic::new(ty, Vec::from_iter(parts.into_iter().map(|it| Lane::defined(terms, it))))
    }

    pub fn cell(&self, terms: &mut Terms, index: &[Term]) -> Term {
        let start = terms.apply(Prim::Add, &[self.base, self.offset]);
        index.iter().zip(&self.strides).fold(start, |cell, (at, stride)| {
            let distance = product(terms, *at, *stride);
            terms.apply(Prim::Add, &[cell, distance])
        })
    }
}

pub(crate) fn product(terms: &mut Terms, one: Term, other: Term) -> Term {
    match [one, other].map(|it| terms.as_const(it).is_some_and(|word| word == 1)) {
        [true, _] => other,
        [_, true] => one,
        _ => terms.apply(Prim::Mul, &[one, other]),
    }
}

/// The strides of a buffer of `sizes` with no gaps.
pub(crate) fn row_major(terms: &mut Terms, one: Term, sizes: &[Term]) -> Vec<Term> {
    let mut strides = vec![one; sizes.len()];
    for axis in (1..sizes.len()).rev() {
        strides[axis - 1] = product(terms, strides[axis], sizes[axis]);
    }
    strides
}

impl<'a> Executor<'a, '_> {
    /// Whether the layout holds a `ty` as a [`Memref`]. Any other memref is a mere handle.
    pub fn is_memref(&mut self, ty: Type) -> bool {
        let (reader, index_bits) = (self.code.reader, self.workspace.setting.index_bits);
        let has_numbers = |it: &MemrefType| {
            let elem = it.elem.elem();
            it.elem.is_scalar()
                && !matches!(elem, Scalar::Opaque(_))
                && width_of(elem, index_bits).is_ok()
        };
        let read = || MemrefType::of(reader, ty).filter(has_numbers);
        self.workspace.layout == Layout::Indexed
            && ty.text().starts_with("memref<")
            && self.memref_types.entry(ty).or_insert_with(read).is_some()
    }

    pub fn memref_type(&mut self, ty: Type) -> Result<MemrefType, Stop> {
        self.needs_indices(ty)?;
        let found = self.is_memref(ty).then(|| self.memref_types[&ty].clone()).flatten();
        found.ok_or_else(|| Stop::unsupported(format!("the layout of {ty} is not modelled")))
    }

    /// To use a memref that is poison is undefined behaviour.
    pub fn memref(&mut self, value: &Symbolic) -> Result<Memref, Stop> {
        let elem = self.memref_type(value.ty)?.elem.elem();
        let is_poison = self.workspace.terms.any_of(value.lanes.iter().map(|lane| lane.poison));
        let is_defined = self.terms().not(is_poison);
        self.require(is_defined);
        Ok(Memref::of(elem, &Vec::from_iter(value.lanes.iter().map(|lane| lane.bits))))
    }

    /// `memref` as a value of type `ty`. It is undefined behaviour unless it has what that type states.
    pub fn memref_value(&mut self, memref: &Memref, ty: Type) -> Result<Symbolic, Stop> {
        let (stated, mut memref) = (self.memref_type(ty)?, memref.clone());
        if stated.dims.len() != memref.sizes.len() || stated.elem.elem() != memref.elem {
            return Err(Stop::unsupported(format!("it cannot make a {ty}")));
        }
        let (mut fits, one) = (Vec::new(), self.number(1));
        let mut settle = |executor: &mut Self, own: &mut Term, stated: Option<Term>, unless| {
            let stated = stated.unwrap_or_else(|| executor.normal(*own));
            let is_same = executor.same(std::mem::replace(own, stated), stated);
            fits.push(executor.terms().or(unless, is_same));
        };
        let never = self.terms().bool(false);
        let offset = stated.offset.map(|it| self.number(it));
        settle(self, &mut memref.offset, offset, never);
        for (size, dim) in memref.sizes.iter_mut().zip(&stated.dims) {
            let dim = dim.map(|it| self.number(it as i64));
            settle(self, size, dim, never);
        }
        let dense = row_major(self.terms(), one, &memref.sizes);
        for (axis, stride) in memref.strides.iter_mut().enumerate() {
            let stated = match stated.is_identity {
                true => Some(dense[axis]),
                false => stated.strides[axis].map(|it| self.number(it)),
            };
            // No element depends on the stride of a dimension that has at most one.
            let is_idle =
                self.terms().build([memref.sizes[axis], one], |[size, one]| size.ule(one));
            settle(self, stride, stated, is_idle);
        }
        let fits = self.terms().all_of(fits);
        self.require(fits);
        Ok(memref.symbolic(self.terms(), ty))
    }

    pub(super) fn address(&mut self, memref: &Memref, index: &[Term]) -> Address {
        let cell = memref.cell(self.terms(), index);
        Address { block: memref.block, cell: self.normal(cell), elem: memref.elem }
    }

    /// The address of an element. It is undefined behaviour unless that is in bounds, and has not been freed.
    fn accessed(
        &mut self,
        memref: &Memref,
        index: &[Term],
        kind: AccessKind,
    ) -> Result<Address, Stop> {
        if index.len() != memref.sizes.len() {
            return Err(Stop::unsupported("its indices do not fit the rank of its memref"));
        } else if self.place.is_some() {
            return Err(Stop::unsupported("it touches memory for each element of a tensor"));
        }
        self.step()?;
        let is_inside = self.within(index, &memref.sizes);
        self.require(is_inside);
        self.require_live(memref);
        Ok(self.touch(memref, index, kind))
    }

    /// Notes an access on the current path.
    fn touch(&mut self, memref: &Memref, index: &[Term], kind: AccessKind) -> Address {
        let (address, path) = (self.address(memref, index), self.state.path);
        self.accesses.iter_mut().for_each(|all| all.push(Access { address, path, kind }));
        if self.may_overreach() {
            self.require_allocated(address);
        }
        address
    }

    /// Notes that an element of what [`Executor::peek`] gave is read, where `is_read` holds.
    pub fn note_read(&mut self, memref: &Memref, index: &[Term], is_read: Term) {
        let outer = self.state;
        self.state = self.narrowed(is_read);
        self.touch(memref, index, AccessKind::Load);
        self.state = outer;
    }

    /// Notes an access to all of `memref`, by one element that may be any.
    fn accessed_whole(&mut self, memref: &Memref, kind: AccessKind) {
        if !self.is_in_parallel() && !self.may_overreach() {
            return;
        }
        let name =
            format!("{:?}", [&memref.sizes[..], &memref.strides, &[memref.base, memref.offset]]);
        let index = self.workspace.any_element(&name, memref.sizes.len());
        let (outer, is_inside) = (self.state, self.within(&index, &memref.sizes));
        self.state = self.narrowed(is_inside);
        self.touch(memref, &index, kind);
        self.state = outer;
    }

    pub fn load(&mut self, memref: &Memref, index: &[Term]) -> Result<Lane, Stop> {
        let address = self.accessed(memref, index, AccessKind::Load)?;
        let lane = self.read(self.state.memory, address)?;
        self.of_type(lane, memref.elem)
    }

    pub fn store(&mut self, memref: &Memref, index: &[Term], lane: Lane) -> Result<(), Stop> {
        let address = self.accessed(memref, index, AccessKind::Store)?;
        if self.terms().width(lane.bits) != self.width(memref.elem)? {
            return Err(Stop::unsupported("what it stores is not an element of its memref"));
        }
        self.write(address, lane)
    }

    /// What `memref` holds now, as a tensor of type `ty`.
    pub fn snapshot(&mut self, memref: &Memref, ty: Type) -> Result<Symbolic, Stop> {
        self.accessed_whole(memref, AccessKind::Load);
        self.peek(memref, ty)
    }

    /// The same, for an op that reads only some of it.
    pub fn peek(&mut self, memref: &Memref, ty: Type) -> Result<Symbolic, Stop> {
        self.require_live(memref);
        let (version, source) = (self.state.memory, memref.clone());
        self.tabulate(ty, &memref.sizes, move |executor, index| {
            let address = executor.address(&source, index);
            let lane = executor.read(version, address)?;
            executor.of_type(lane, source.elem)
        })
    }

    /// Stores each element of `tensor`. It is undefined behaviour unless the sizes agree.
    pub fn fill(&mut self, memref: &Memref, tensor: &Symbolic) -> Result<(), Stop> {
        let extents = self.extents(tensor)?;
        if extents.len() != memref.sizes.len() || tensor.ty.elem() != memref.elem {
            return Err(Stop::unsupported(format!("a {} does not fit its memref", tensor.ty)));
        }
        for (size, extent) in memref.sizes.iter().zip(extents) {
            let is_same = self.same(*size, extent);
            self.require(is_same);
        }
        let fixed = |size: &Term| usize::try_from(self.workspace.terms.as_const(*size)?).ok();
        let sizes: Option<Vec<_>> = memref.sizes.iter().map(fixed).collect();
        let count =
            |sizes: &Vec<usize>| sizes.iter().fold(1usize, |all, it| all.saturating_mul(*it));
        let Some(sizes) = sizes.filter(|sizes| count(sizes) <= MAX_STORES) else {
            self.require_live(memref);
            self.accessed_whole(memref, AccessKind::Store);
            return self.write_all(memref, tensor);
        };
        indices(&sizes).try_for_each(|index| {
            let index: Vec<_> = index.into_iter().map(|at| self.number(at as i64)).collect();
            let lane = self.element(tensor, &index)?;
            self.store(memref, &index, lane)
        })
    }

    /// The buffer called `name`, which always holds `tensor`.
    pub fn constant_buffer(
        &mut self,
        name: &str,
        ty: Type,
        tensor: Symbolic,
    ) -> Result<Symbolic, Stop> {
        if let Some(known) = self.memory.constants.get(name) {
            return Ok(known.clone());
        }
        let extents = self.extents(&tensor)?;
        let buffer = self.allocate(ty, &extents, false)?;
        let memref = self.memref(&buffer)?;
        self.make_constant(memref, tensor);
        self.memory.constants.insert(name.into(), buffer.clone());
        Ok(buffer)
    }

    /// That two memrefs of one element type are not known to lie apart.
    pub fn may_overlap(&mut self, one: &Memref, other: &Memref) -> Term {
        let (same_block, meets) = (self.same(one.block, other.block), self.spans_meet(one, other));
        let (descends, terms) = (self.descends([one, other]), self.terms());
        let may_meet = terms.or(descends, meets);
        terms.and(same_block, may_meet)
    }

    fn descends(&mut self, memrefs: [&Memref; 2]) -> Term {
        let (strides, terms) = (memrefs.into_iter().flat_map(|it| &it.strides), self.terms());
        let negative =
            Vec::from_iter(strides.map(|it| terms.build([*it], |[it]| it.is_negative())));
        terms.any_of(negative)
    }

    /// That neither has a negative stride, and the cells from the first to the last of each have one in common.
    pub(super) fn spans_meet(&mut self, one: &Memref, other: &Memref) -> Term {
        let (descends, unit) = (self.descends([one, other]), self.number(1));
        let terms = self.terms();
        let [[first, last], [start, end]] = [one, other].map(|memref| {
            let corner = memref.sizes.iter().map(|size| terms.apply(Prim::Sub, &[*size, unit]));
            let corner = Vec::from_iter(corner);
            [memref.cell(terms, &[]), memref.cell(terms, &corner)]
        });
        terms.build([descends, first, last, start, end], |[descends, first, last, start, end]| {
            !descends & ((start - first).ule(last - first) | (first - start).ule(end - start))
        })
    }

    /// A new buffer, whose elements are not initialized.
    pub fn allocate(
        &mut self,
        ty: Type,
        extents: &[Term],
        on_stack: bool,
    ) -> Result<Symbolic, Stop> {
        let stated = self.memref_type(ty)?;
        let [zero, one] = [0, 1].map(|it| self.number(it));
        let layout =
            stated.strides.iter().chain([&stated.offset]).map(|it| Some(self.number((*it)?)));
        let (strides, offset) = match layout.collect::<Option<Vec<_>>>() {
            _ if stated.is_identity => (row_major(self.terms(), one, extents), zero),
            Some(mut strides) => {
                let offset = strides.pop().unwrap_or(zero);
                (strides, offset)
            }
            None => return Err(Stop::unsupported("the layout of its result is not fixed")),
        };
        for extent in extents {
            let is_size = self.terms().build([*extent], |[extent]| !extent.is_negative());
            self.require(is_size);
            let is_large = self.workspace.is_large(*extent);
            self.doubt_if(is_large, "it may run out of memory");
        }
        let (sizes, elem, terms) = (extents.to_vec(), stated.elem.elem(), self.terms());
        let size =
            stated.is_identity.then(|| sizes.iter().fold(one, |all, it| product(terms, all, *it)));
        let block = self.new_block((elem, size), on_stack)?;
        self.memref_value(&Memref { block, base: zero, offset, sizes, strides, elem }, ty)
    }
}
