//! What the two sides have in common: their terms and their free inputs.

use super::choices::ElementChoice;
use super::layout::Layout;
use super::memref::Memref;
use super::plan::Plan;
use super::sizes;
use super::stop::Stop;
use super::unknowns::{Function, LAST_EPOCH, Unknowns};
use super::value::{Code, Symbolic};
use crate::validator::width_of;
use plumb_ir::{Dim, Prim, Registry, Scalar, Term, Terms, Type, Value, Word};
use plumb_semantics::{Lane, Machine, Setting};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

pub(crate) struct Workspace {
    pub terms: Terms,
    pub setting: Setting,
    pub layout: Layout,
    /// Each free input and its name, in the order first used.
    pub inputs: Vec<(String, Symbolic)>,
    /// The memrefs that are given, likewise.
    pub buffers: Vec<(String, Type, Memref)>,
    /// What block 0 holds at first, for each width that it is read at.
    pub initial_memory: BTreeMap<u32, Function>,
    pub plan: Plan,
    pub unknowns: Unknowns,
    /// Where a size or an address is larger than a counterexample may need it to be.
    pub too_large: BTreeSet<Term>,
    /// That the new side finds poison in what nothing has initialized.
    pub uninitialized: BTreeSet<Term>,
    /// The variables that say where an unknown op passes control. Zero goes on.
    pub ways: Vec<Term>,
    /// The arrays that hold no poison.
    pub defined: FxHashSet<Function>,
    pub(super) spaces: BTreeSet<Option<String>>,
    pub(super) element_choices: FxHashMap<Term, ElementChoice>,
    /// The types that have a region of block 0, in order.
    placed: Vec<Scalar>,
    values: FxHashMap<Value, Symbolic>,
    /// The constants that are not computed with, by their text.
    pub(super) opaque: FxHashMap<(Type, String), Symbolic>,
}

impl Workspace {
    pub fn new(setting: Setting, plan: Plan) -> Workspace {
        let (terms, inputs, buffers, unknowns, too_large, ways, defined) = Default::default();
        let (initial_memory, spaces, element_choices, placed, values, opaque) = Default::default();
        let layout = plan.layout;
        Workspace {
            terms,
            setting,
            layout,
            inputs,
            buffers,
            initial_memory,
            plan,
            unknowns,
            too_large,
            uninitialized: BTreeSet::new(),
            ways,
            defined,
            spaces,
            element_choices,
            placed,
            values,
            opaque,
        }
    }

    pub fn number(&mut self, number: i64) -> Term {
        self.terms.constant(self.setting.index_bits, number as u128)
    }

    fn variable(&mut self, name: String, width: u32, epoch: u32) -> Term {
        let function = self.unknowns.function(name);
        self.unknowns.apply(&mut self.terms, function, &[], (width, epoch)).bits
    }

    /// The index at which all arrays of this rank are compared.
    pub fn any_index(&mut self, rank: usize) -> Vec<Term> {
        self.any_element("index", rank)
    }

    /// An index that may be any, and is the same on both sides.
    pub fn any_element(&mut self, name: &str, rank: usize) -> Vec<Term> {
        let width = self.setting.index_bits;
        (0..rank).map(|axis| self.variable(format!("{name} {axis}"), width, LAST_EPOCH)).collect()
    }

    /// The number of bytes with which the alignments of allocations are compared.
    pub(super) fn any_alignment(&mut self) -> Term {
        self.variable("alignment".into(), self.setting.index_bits, LAST_EPOCH)
    }

    /// The number of the public block, and the cell, at which memory is compared.
    pub(super) fn any_address(&mut self, elem: Scalar) -> (Term, Term) {
        let width = self.setting.index_bits;
        ["block", "cell"].map(|it| self.variable(format!("{it} {elem}"), width, LAST_EPOCH)).into()
    }

    /// A cell of block 0. All are possible, but in a counterexample each type has a region to itself.
    pub(super) fn placed(&mut self, cell: Term, elem: Scalar) -> Term {
        let width = self.setting.index_bits;
        self.placed.extend((!self.placed.contains(&elem)).then_some(elem));
        let number = self.placed.iter().position(|it| *it == elem).unwrap_or(0) as u64;
        let start =
            self.terms.constant(width, Word::from(number * 16 + 1) << width.saturating_sub(12));
        let is_far =
            self.terms.build([cell], |[cell]| !cell.down(width.saturating_sub(14)).is_zero());
        self.too_large.insert(is_far);
        self.terms.apply(Prim::Add, &[cell, start])
    }

    /// What block 0 holds at first at `cell`.
    pub(super) fn given_at(&mut self, cell: Term, width: u32, may_be_poison: bool) -> Lane {
        let function = self.unknowns.function(format!("memory {width}"));
        self.initial_memory.insert(width, function);
        self.defined.extend((!may_be_poison).then_some(function));
        let lane = self.unknowns.apply(&mut self.terms, function, &[cell], (width, 0));
        if may_be_poison { lane } else { Lane::defined(&mut self.terms, lane.bits) }
    }

    /// That a size is beyond what a counterexample can be run with.
    pub(super) fn is_large(&mut self, size: Term) -> Term {
        self.terms.build([size], |[size]| match size.as_const() {
            Some(_) => size.arena.bool(false),
            None => !size.down(size.width() / 4).is_zero(),
        })
    }

    pub(super) fn keep_small(&mut self, size: Term) {
        let is_large = self.is_large(size);
        self.too_large.insert(is_large);
    }

    pub(super) fn vscale(&mut self) -> Term {
        let width = self.setting.index_bits;
        let less = self.variable("vscale".into(), width / 2, 0);
        let vscale =
            self.terms.build([less], |[less]| less.resize(width) + less.resize(width).like(1u8));
        // Machines have small powers of two.
        let is_odd = self.terms.build([less, vscale], |[less, vscale]| {
            !(less.resize(width) & vscale | vscale.down(5)).is_zero()
        });
        if self.too_large.insert(is_odd) {
            let lane = Lane::defined(&mut self.terms, vscale);
            self.inputs.push(("vscale".into(), Symbolic::new(Type::scalar(Scalar::Index), [lane])));
        }
        vscale
    }

    /// `None` for a dynamic one.
    pub(super) fn extent(&mut self, dim: Dim) -> Option<Term> {
        match dim {
            Dim::Fixed(size) => Some(self.number(size as i64)),
            Dim::Scalable(size) => {
                let [vscale, size] = [self.vscale(), self.number(size as i64)];
                Some(super::memref::product(&mut self.terms, vscale, size))
            }
            Dim::Dynamic => None,
        }
    }

    /// The size of each dimension of a `ty` that has these dynamic `sizes`.
    pub(super) fn extents(&mut self, ty: Type, sizes: &[Lane]) -> Result<Vec<Term>, Stop> {
        let mut sizes = sizes.iter().map(|size| size.bits);
        let dims = ty.shape().dims().filter(|_| ty.fields().is_none());
        let extents = dims.and_then(|dims| {
            dims.into_iter().map(|dim| self.extent(dim).or_else(|| sizes.next())).collect()
        });
        extents.ok_or_else(|| Stop::unsupported(format!("the shape of a {ty} is not known")))
    }

    /// The free input that stands for `value` of the code before the rewrite.
    pub fn input(
        &mut self,
        before: Code,
        value: Value,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        if let Some(known) = self.values.get(&value) {
            return Ok(known.clone());
        }
        let input = self.new_input(before.mlir.registry, before.name(value), ty, may_be_poison)?;
        Ok(self.values.entry(value).or_insert(input).clone())
    }

    pub(super) fn new_input(
        &mut self,
        registry: &Registry,
        name: String,
        ty: Type,
        may_be_poison: bool,
    ) -> Result<Symbolic, Stop> {
        let leaves = self.layout.leaves(ty)?.into_iter();
        let count = if self.layout == Layout::Indexed { 0 } else { sizes::count(ty) };
        let mut free = |elem, may_be_poison: bool| {
            let width = width_of(elem, self.setting.index_bits).map_err(Stop::unsupported)?;
            let lane = Lane::free(&mut self.terms, width);
            let lane = if may_be_poison { lane } else { Lane::defined(&mut self.terms, lane.bits) };
            self.of_type(registry, lane, elem)
        };
        let lanes = leaves.map(|elem| free(elem, may_be_poison)).collect::<Result<_, Stop>>()?;
        let sizes = (0..count).map(|_| free(sizes::SIZE, false)).collect::<Result<_, Stop>>()?;
        let input = Symbolic { ty, lanes, sizes, array: None };
        self.inputs.push((name.clone(), input.clone()));
        for (axis, size) in sizes::axes(ty).into_iter().zip(&input.sizes) {
            let size = Symbolic::new(Type::scalar(sizes::SIZE), [*size]);
            self.inputs.push((format!("{name} (size {axis})"), size));
        }
        Ok(input)
    }

    pub(super) fn of_type(
        &mut self,
        registry: &Registry,
        lane: Lane,
        elem: Scalar,
    ) -> Result<Lane, Stop> {
        if elem.declared().is_none() {
            return Ok(lane);
        }
        let lane = lane.of_type(Machine::plain(registry, &self.setting), &mut self.terms, elem);
        lane.map_err(|refusal| Stop::unsupported(refusal.message))
    }
}
