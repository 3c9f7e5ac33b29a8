//! The blocks of memory: what each is, how long it lives, and who knows of it.

use super::{Address, is_addressable};
use crate::execute::sharing::Use;
use crate::execute::{Executor, Memref, Stop, Symbolic};
use plumb_ir::{Prim, Scalar, Term, Terms};

#[derive(Default)]
pub(super) struct Block {
    on_stack: bool,
    /// How many elements it holds.
    size: Option<Term>,
    /// In how many regions it is made that were run once to stand for many times.
    repeats: u32,
    /// In bytes, where its allocation asks for one.
    alignment: u64,
    /// All that it holds, if that is constant.
    pub contents: Option<(Memref, Symbolic)>,
}

/// The blocks that `block` chooses among.
pub(super) fn blocks_in(terms: &Terms, block: Term) -> Vec<usize> {
    let (mut pending, mut seen, mut found) = (vec![block], Vec::new(), Vec::new());
    while let Some(term) = pending.pop() {
        if terms.prim(term) == Some(Prim::Ite) && !seen.contains(&term) {
            seen.push(term);
            pending.extend(terms.args(term)[1..].iter().rev());
        }
        found.extend(terms.as_const(term).map(|word| word.as_usize()));
    }
    found
}

impl Executor<'_, '_> {
    pub(in crate::execute) fn new_block(
        &mut self,
        (elem, size): (Scalar, Option<Term>),
        on_stack: bool,
    ) -> Result<Term, Stop> {
        self.compare(elem)?;
        self.memory.blocks.push(Block {
            on_stack,
            size,
            repeats: self.repeats,
            ..Block::default()
        });
        Ok(self.number(self.memory.blocks.len() as i64))
    }

    pub fn align_last_block(&mut self, bytes: u64) {
        self.memory.blocks.last_mut().into_iter().for_each(|block| block.alignment = bytes);
    }

    /// That the address of the element at `index` is a multiple of `bytes`, which is a power of two.
    pub fn is_aligned(
        &mut self,
        memref: &Memref,
        index: &[Term],
        bytes: u64,
    ) -> Result<Term, Stop> {
        let width = self.width(memref.elem)?;
        let size = if is_addressable(width) { u64::from(width / 8) } else { 1 };
        if bytes <= size {
            return Ok(self.terms().bool(true));
        }
        let mut blocks = blocks_in(&self.workspace.terms, memref.block).into_iter();
        if !is_addressable(width)
            || blocks.any(|it| it > 0 && self.memory.blocks[it - 1].alignment < bytes)
        {
            return Err(Stop::unsupported("whether its buffer has that alignment is not known"));
        }
        let cell = memref.cell(self.terms(), index);
        let cell = self.normal(cell);
        Ok(self.terms().build([cell], |[cell]| (cell & cell.like(bytes / size - 1)).is_zero()))
    }

    /// Makes the latest allocation, which is `memref`, hold `tensor`. To store to it is undefined behaviour.
    pub(in crate::execute) fn make_constant(&mut self, memref: Memref, tensor: Symbolic) {
        if let Some(block) = self.memory.blocks.last_mut() {
            block.contents = Some((memref, tensor));
        }
    }

    /// Runs `scope`, and then frees what it has allocated on the stack.
    pub fn with_stack<T>(&mut self, scope: impl FnOnce(&mut Self) -> T) -> T {
        let (first, path) = (self.memory.blocks.len(), self.state.path);
        let result = scope(self);
        for at in first..self.memory.blocks.len() {
            if self.memory.blocks[at].on_stack {
                let buffer = [at as i64 + 1, 0].map(|it| self.number(it));
                self.memory.freed.push((path, buffer));
            }
        }
        result
    }

    /// That `block` is an allocation of which `holds` is true.
    pub(super) fn is_block(&mut self, block: Term, holds: impl Fn(&Block) -> bool) -> Term {
        let mut found = blocks_in(&self.workspace.terms, block);
        found.retain(|it| *it > 0 && holds(&self.memory.blocks[it - 1]));
        let tests: Vec<_> = found.into_iter().map(|it| self.terms().is(block, it as u64)).collect();
        self.terms().any_of(tests)
    }

    /// The number by which the other side knows `block`, which becomes public.
    pub(in crate::execute) fn publish(&mut self, block: Term) -> Term {
        self.note_use(block, Use::Publish);
        for block in blocks_in(&self.workspace.terms, block) {
            if block > 0 && !self.memory.public.contains(&block) {
                self.memory.public.push(block);
            }
        }
        self.public_number(block, self.memory.public.len())
    }

    /// Zero for block 0, and -1 for one that is not among the first `count` public ones.
    pub(super) fn public_number(&mut self, block: Term, count: usize) -> Term {
        let mut number = None;
        for own in blocks_in(&self.workspace.terms, block) {
            let found = self.memory.public[..count].iter().position(|it| *it == own);
            let taken =
                self.number(if own == 0 { 0 } else { found.map_or(-1, |at| at as i64 + 1) });
            let is_own = self.terms().is(block, own as u64);
            number = Some(number.map_or(taken, |other| self.terms().ite(is_own, taken, other)));
        }
        number.unwrap_or(block)
    }

    /// The public block of this `number`, or else block 0.
    pub(in crate::execute) fn public_block(&mut self, number: Term) -> Term {
        let mut block = self.number(0);
        for (at, own) in self.memory.public.clone().into_iter().enumerate() {
            let (is_it, own) = (self.terms().is(number, at as u64 + 1), self.number(own as i64));
            block = self.terms().ite(is_it, own, block);
        }
        block
    }

    /// Whether `block` is one private allocation of one element, which may be written.
    pub(in crate::execute) fn is_variable(&mut self, block: Term) -> bool {
        let (one, own) =
            (self.number(1), self.workspace.terms.as_const(block).map_or(0, |it| it.as_usize()));
        let made = own.checked_sub(1).map(|at| &self.memory.blocks[at]);
        made.is_some_and(|it| it.size == Some(one) && it.contents.is_none())
            && !self.memory.public.contains(&own)
    }

    pub(in crate::execute) fn may_be(&self, one: Term, other: Term) -> bool {
        let [one, other] = [one, other].map(|it| blocks_in(&self.workspace.terms, it));
        one.iter().any(|it| other.contains(it))
    }

    /// Whether `memref` is in an allocation that only this function knows of.
    pub fn is_private(&self, memref: &Memref) -> bool {
        let blocks = blocks_in(&self.workspace.terms, memref.block);
        blocks.iter().all(|block| *block > 0 && !self.memory.public.contains(block))
    }

    /// Notes that the buffer of `memref` is freed, which is undefined behaviour if it is not on the heap.
    pub(in crate::execute) fn mark_freed(&mut self, memref: &Memref) {
        self.require_live(memref);
        let is_bad = self.is_block(memref.block, |it| it.on_stack || it.contents.is_some());
        let is_on_heap = self.terms().not(is_bad);
        self.require(is_on_heap);
        self.note_use(memref.block, Use::Free);
        self.memory.freed.push((self.state.path, [memref.block, memref.base]));
    }

    /// How many buffers have been allocated, and how many freed.
    pub fn buffers(&self) -> [usize; 2] {
        [self.memory.blocks.len(), self.memory.freed.len()]
    }

    /// Whether a buffer that existed when [`Executor::buffers`] gave these counts may have been freed since.
    pub fn has_freed(&self, [allocated, freed]: [usize; 2]) -> bool {
        let blocks = self.memory.freed[freed..].iter().map(|(_, [block, _])| *block);
        blocks.flat_map(|it| blocks_in(&self.workspace.terms, it)).any(|it| it <= allocated)
    }

    /// That the buffer which starts at `start` in block `own` has been freed.
    pub(in crate::execute) fn is_freed(&mut self, own: Term, start: Term) -> Term {
        let mut is_freed = self.terms().bool(false);
        for (path, [block, base]) in self.memory.freed.clone() {
            let parts = [path, self.same(block, own), self.same(base, start)];
            let is_it = self.terms().all_of(parts);
            is_freed = self.terms().or(is_freed, is_it);
        }
        is_freed
    }

    pub(in crate::execute) fn require_live(&mut self, memref: &Memref) {
        let is_freed = self.is_freed(memref.block, memref.base);
        let is_live = self.terms().not(is_freed);
        self.require(is_live);
    }

    /// The ways in which `block` may be worth less to whoever is handed it, each with when it is.
    pub(in crate::execute) fn shortcomings(&mut self, block: Term) -> Vec<(&'static str, Term)> {
        let wanted = self.workspace.any_alignment();
        let bytes = self.of_block(block, |it| it.alignment.max(1) as i64, i64::MAX);
        vec![
            ("the alignment", self.terms().apply(Prim::Ult, &[bytes, wanted])),
            ("the lifetime", self.is_block(block, |it| it.on_stack)),
            ("the writability", self.is_block(block, |it| it.contents.is_some())),
        ]
    }

    /// A buffer that is made in a loop is another one in each iteration.
    pub(in crate::execute) fn repeats_of(&mut self, block: Term) -> Term {
        self.of_block(block, |it| it.repeats.into(), 0)
    }

    /// A number of the allocation that is `block`, or `given` for block 0.
    fn of_block(&mut self, block: Term, number: fn(&Block) -> i64, given: i64) -> Term {
        let mut found = self.number(given);
        for own in blocks_in(&self.workspace.terms, block).into_iter().filter(|it| *it > 0) {
            let taken = self.number(number(&self.memory.blocks[own - 1]));
            let is_it = self.terms().is(block, own as u64);
            found = self.terms().ite(is_it, taken, found);
        }
        found
    }

    /// Whether a view may reach beyond its buffer. The original then says the same of its accesses, which it may assume.
    pub(in crate::execute) fn may_overreach(&self) -> bool {
        self.run.has_free_view || self.new_side.is_some_and(|it| it.has_free_view)
    }

    /// It is undefined behaviour unless `address` is in its buffer. How far a given one extends is not known.
    pub(in crate::execute) fn require_allocated(&mut self, Address { block, cell, elem }: Address) {
        for own in blocks_in(&self.workspace.terms, block) {
            let is_it = self.terms().is(block, own as u64);
            let is_allocated = match own.checked_sub(1).and_then(|at| self.memory.blocks[at].size) {
                Some(size) => self.terms().apply(Prim::Ult, &[cell, size]),
                None => {
                    let function = self.function(format!("allocated {elem}"));
                    let is_allocated = self.unknown(function, &[cell], 1).bits;
                    let is_outside = self.terms().and_not(is_it, is_allocated);
                    self.doubt_if(
                        is_outside,
                        "only if it reaches beyond its buffer, whose size is not known",
                    );
                    is_allocated
                }
            };
            let holds = self.terms().implies(is_it, is_allocated);
            self.require(holds);
        }
    }
}
