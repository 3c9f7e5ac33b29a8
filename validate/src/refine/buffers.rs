//! Memory and arrays in a counterexample: which elements were given, and which buffers overlap.

use super::explain::Replay;
use crate::execute::{Address, Array, Memref, Symbolic};
use plumb_ir::{Scalar, Term, Word, signed};
use plumb_semantics::Lane;
use plumb_verify::report::{Row, Value};
use std::collections::BTreeMap;

/// How many elements of one buffer or array are shown.
const MAX_SHOWN: usize = 32;

/// How many indices are tried in search of the element at an address.
const MAX_TRIED: usize = 1 << 16;

pub(super) fn spell(name: &str, index: &[i128]) -> String {
    format!("{name}[{}]", Vec::from_iter(index.iter().map(i128::to_string)).join(", "))
}

impl Replay<'_> {
    pub fn number(&self, term: Term) -> i128 {
        signed(self.word(term), self.workspace.terms.width(term)).as_i128()
    }

    pub fn numbers(&self, terms: &[Term]) -> Vec<i128> {
        terms.iter().map(|term| self.number(*term)).collect()
    }

    pub fn value(&self, lane: Lane, elem: Scalar) -> Value {
        match self.holds(lane.poison) {
            true => Value::Poison,
            false => Value::Bits(elem, self.workspace.terms.width(lane.bits), self.word(lane.bits)),
        }
    }

    /// The index of the element of `memref` at `cell`.
    fn index_of(&self, memref: &Memref, cell: i128) -> Option<Vec<i128>> {
        fn search(left: i128, axes: &[(i128, i128)], tried: &mut usize) -> Option<Vec<i128>> {
            let Some((&(size, stride), inner)) = axes.split_first() else {
                return (left == 0).then(Vec::new);
            };
            let likeliest = left.checked_div(stride).filter(|at| (0..size).contains(at));
            likeliest.into_iter().chain((0..size).take(MAX_TRIED)).find_map(|at| {
                *tried += 1;
                let rest =
                    (*tried < MAX_TRIED).then(|| search(left - at * stride, inner, tried))??;
                Some([vec![at], rest].concat())
            })
        }
        let axes = Vec::from_iter(
            self.numbers(&memref.sizes).into_iter().zip(self.numbers(&memref.strides)),
        );
        search(cell - self.number(memref.base) - self.number(memref.offset), &axes, &mut 0)
    }

    /// Each name that the given buffers have for the element at `cell`.
    fn names(&self, cell: i128, elem: Scalar) -> impl Iterator<Item = String> {
        let buffers = self.workspace.buffers.iter().filter(move |(.., it)| it.elem == elem);
        buffers
            .filter_map(move |(name, _, memref)| Some(spell(name, &self.index_of(memref, cell)?)))
    }

    pub fn place(&self, Address { block, cell, elem }: Address) -> String {
        match self.number(block) {
            0 => self
                .names(self.number(cell), elem)
                .next()
                .unwrap_or_else(|| format!("an {elem} in memory")),
            _ => format!("element {} of an allocation", self.number(cell)),
        }
    }

    /// What a row shows of a value that has no list of lanes: its sizes.
    pub fn sizes(&self, value: &Symbolic) -> Option<Vec<Value>> {
        let is_memref = value.ty.text().starts_with("memref") && value.lanes.len() > 1;
        let sizes = match value.array {
            Some(_) => &value.sizes[..],
            None if is_memref => &value.lanes[3..3 + (value.lanes.len() - 3) / 2],
            None => return None,
        };
        Some(sizes.iter().map(|size| self.value(*size, Scalar::Index)).collect())
    }

    /// The elements of an array that is given, as far as any is read.
    pub fn elements(&self, name: &str, array: &Symbolic) -> Vec<Row> {
        let Some(Array::Free(function, None)) = array.array else { return Vec::new() };
        let mut sizes = array.sizes.iter().map(|size| self.number(size.bits));
        let dims = array.ty.shape().dims().unwrap_or_default().into_iter();
        let extents =
            Vec::from_iter(dims.map(|dim| dim.fixed().map(i128::from).or_else(|| sizes.next())));
        let read = self.workspace.unknowns.applications(function);
        let mut read = BTreeMap::from_iter(read.map(|(index, lane)| (self.numbers(index), lane)));
        read.retain(|index, _| {
            index.iter().zip(&extents).all(|(at, size)| (0..size.unwrap_or(i128::MAX)).contains(at))
        });
        let is_defined = self.workspace.defined.contains(&function);
        let row = |(index, lane): (Vec<_>, Lane)| {
            self.element(spell(name, &index), lane, array.ty.elem(), is_defined)
        };
        read.into_iter().take(MAX_SHOWN).map(row).collect()
    }

    fn element(&self, name: String, lane: Lane, elem: Scalar, is_defined: bool) -> Row {
        let bits = Value::Bits(elem, self.workspace.terms.width(lane.bits), self.word(lane.bits));
        let lanes = vec![if is_defined { bits } else { self.value(lane, elem) }];
        Row { name, definition: String::new(), ty: elem.to_string(), lanes }
    }

    /// The layout of each buffer that is given, and what it holds at first wherever that is read.
    pub fn buffers(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for (name, ty, memref) in &self.workspace.buffers {
            let open = |what: String, term: &Term| {
                let bits =
                    Value::Bits(Scalar::Index, self.workspace.terms.width(*term), self.word(*term));
                let (name, ty) = (format!("{name} ({what})"), "index".into());
                let is_open = self.workspace.terms.as_const(*term).is_none();
                is_open.then(|| Row { name, definition: String::new(), ty, lanes: vec![bits] })
            };
            rows.extend(
                memref
                    .sizes
                    .iter()
                    .enumerate()
                    .filter_map(|(axis, it)| open(format!("size {axis}"), it)),
            );
            if ty.text().contains(',') {
                let strides = memref.strides.iter().enumerate();
                rows.extend(strides.filter_map(|(axis, it)| open(format!("stride {axis}"), it)));
                rows.extend(open("offset".into(), &memref.offset));
            }
            let width = memref.elem.bits(self.workspace.setting.index_bits);
            let Some(&function) = self.workspace.initial_memory.get(&width) else { continue };
            let read = self.workspace.unknowns.applications(function);
            let read = BTreeMap::from_iter(read.map(|(cell, lane)| (self.number(cell[0]), lane)));
            let read = read
                .into_iter()
                .filter_map(|(cell, lane)| Some((self.index_of(memref, cell)?, lane)));
            let is_defined = self.workspace.defined.contains(&function);
            let row = |(index, lane): (Vec<_>, Lane)| {
                self.element(spell(name, &index), lane, memref.elem, is_defined)
            };
            rows.extend(read.take(MAX_SHOWN).map(row));
        }
        rows
    }

    /// For each two buffers that overlap, an element that they share.
    pub fn overlaps(&self) -> Vec<String> {
        let (buffers, mut found) = (&self.workspace.buffers, Vec::new());
        for (at, (name, _, memref)) in buffers.iter().enumerate() {
            for (other_name, _, other) in
                buffers[..at].iter().filter(|(.., it)| it.elem == memref.elem)
            {
                let read = self.workspace.initial_memory.values();
                let read = read.flat_map(|it| self.workspace.unknowns.applications(*it));
                let starts =
                    [memref, other].map(|it| self.number(it.base) + self.number(it.offset));
                let mut cells =
                    starts.into_iter().chain(read.map(|(cell, _)| self.number(cell[0])));
                found.extend(cells.find_map(|cell| {
                    let [own, theirs] = [memref, other].map(|it| self.index_of(it, cell));
                    Some(format!("{} is {}", spell(name, &own?), spell(other_name, &theirs?)))
                }));
            }
        }
        found
    }

    pub fn word(&self, term: Term) -> Word {
        let known = self.words.get(&term).copied();
        known.unwrap_or_else(|| self.workspace.terms.values_under(&[term], self.values)[&term])
    }
}
