//! Loops whose iterations may run in any order, or at once. They are executed in order, which is right where
//! no two iterations race. A race is undefined behaviour.

use super::executor::Executor;
use super::memory::Address;
use super::memref::{Memref, product, row_major};
use super::run::Liberty;
use super::stop::Stop;
use super::value::Symbolic;
use plumb_ir::{Prim, Scalar, Term, Value};
use plumb_semantics::Lane;

/// The block that stands for the tensors which a parallel loop builds. Each has one cell.
const SHARED_OUTPUTS: i64 = -1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessKind {
    Load,
    Store,
    /// It races only with the other kinds.
    Atomic,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub address: Address,
    pub path: Term,
    pub kind: AccessKind,
}

impl Executor<'_, '_> {
    pub fn is_in_parallel(&self) -> bool {
        self.accesses.is_some()
    }

    /// How many effects there have been that are not steps of an induction.
    fn own_effects(&self) -> usize {
        self.run.events.len() - self.induction_steps
    }

    /// Runs one iteration of a parallel loop. `earlier` has the accesses of the others, and gains its own.
    pub fn in_parallel<T>(
        &mut self,
        earlier: &mut Accesses,
        iteration: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (outer, events) = (self.accesses.replace(Vec::new()), self.own_effects());
        let (number, result) = (self.state.effects, iteration(self));
        let own = std::mem::replace(&mut self.accesses, outer).unwrap_or_default();
        if self.own_effects() > events {
            self.depends_on_order("the order of its effects is open", vec![number]);
        }
        let mut races = self.terms().bool(false);
        for (access, other) in
            own.iter().flat_map(|it| earlier.0.iter().map(move |other| (it, other)))
        {
            if access.kind != other.kind || access.kind == AccessKind::Store {
                self.step()?;
                let parts = [self.overlap(access.address, other.address)?, access.path, other.path];
                let race = self.terms().all_of(parts);
                races = self.terms().or(races, race);
            }
        }
        let is_safe = self.terms().not(races);
        self.require(is_safe);
        self.accesses.iter_mut().for_each(|all| all.extend(&own));
        earlier.0.extend(own);
        result
    }

    /// Runs the one iteration that stands for all in an induction, where no two can be compared. Gives values
    /// that the new side refines only if it is no more parallel than the original, and then accesses nothing that
    /// the original does not. So it has a race only where the original has.
    pub(super) fn with_footprint<T>(
        &mut self,
        is_parallel: bool,
        iteration: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<(T, Vec<Symbolic>), Stop> {
        let may_race = is_parallel || self.is_in_parallel();
        let outer = std::mem::replace(&mut self.accesses, may_race.then(Vec::new));
        let result = iteration(self);
        let own = std::mem::replace(&mut self.accesses, outer).unwrap_or_default();
        self.accesses.iter_mut().for_each(|all| all.extend(&own));
        let mut facts = vec![self.terms().bool(is_parallel)];
        let output = self.workspace.any_element("output", 1)[0];
        for address in [self.any_addresses(), vec![self.shared_output(output)]].concat() {
            let mut happen = [self.terms().bool(false); 3];
            for access in &own {
                let (overlaps, so_far) =
                    (self.overlap(access.address, address)?, &mut happen[access.kind as usize]);
                *so_far =
                    self.terms().build([*so_far, access.path, overlaps], |[or, path, overlaps]| {
                        or | path & overlaps
                    });
            }
            // A store races with all that the others do.
            let stores = happen[AccessKind::Store as usize];
            facts.extend(happen.map(|it| self.terms().or(it, stores)));
        }
        // As with poison, each may hold on the new side only where it does in the original.
        let bits = self.terms().bool(false);
        let value = |poison| self.scalar(Lane { bits, poison }, Scalar::BOOL);
        Ok((result?, facts.into_iter().map(value).collect()))
    }

    /// Runs an update of one element that races with no other such update.
    pub fn atomically<T>(
        &mut self,
        (memref, index): (&Memref, &[Term]),
        update: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (outer, address) = (self.accesses.take(), self.address(memref, index));
        let result = update(self);
        self.accesses = outer;
        if let Some(all) = &mut self.accesses {
            all.push(Access { address, path: self.state.path, kind: AccessKind::Atomic });
            self.depends_on_order("the order of its updates is open", vec![address.cell]);
        }
        result
    }

    /// Notes that the current op may give another result than it does in order, so that a difference proves nothing.
    pub fn depends_on_order(&mut self, why: &'static str, subject: Vec<Term>) {
        let stop = self.take_liberty(why, subject);
        self.add_doubt(self.state.path, stop);
    }

    /// Notes a [`Liberty`] of the current op.
    pub fn take_liberty(&mut self, what: &'static str, subject: Vec<Term>) -> Stop {
        let ((name, origin), kind) = (self.current, (what, subject));
        let why = Stop::undecided(format!("{what}, and only one way is compared"))
            .at(self.side, name, origin);
        if self.run.liberties.iter().rev().take(8).all(|it| it.origin != origin || it.kind != kind)
        {
            self.run.liberties.push(Liberty { kind, origin, why: why.clone() });
        }
        why
    }

    /// Two iterations of a nest with these `bounds`, which may be any, and that they differ in one of `parallel`.
    pub fn any_two_iterations(
        &mut self,
        bounds: &[Term],
        parallel: &[usize],
    ) -> ([Vec<Term>; 2], Term) {
        let both = ["one", "another"].map(|it| self.workspace.any_element(it, bounds.len()));
        let same = Vec::from_iter(parallel.iter().map(|at| self.same(both[0][*at], both[1][*at])));
        let inside = both.each_ref().map(|it| self.within(it, bounds));
        let terms = self.terms();
        let (are_inside, is_same) = (terms.all_of(inside), terms.all_of(same));
        (both, terms.and_not(are_inside, is_same))
    }

    /// It is undefined behaviour if an element that is written is one that another iteration accesses.
    pub fn require_apart(
        &mut self,
        are_two: Term,
        written: (&Memref, &[Term]),
        other: (&Memref, &[Term]),
    ) -> Result<(), Stop> {
        let [one, another] = [written, other].map(|(memref, index)| self.address(memref, index));
        let overlaps = self.overlap(one, another)?;
        let is_safe = self.terms().build([are_two, overlaps], |[a, b]| !(a & b));
        self.require(is_safe);
        if written.0 != other.0 && written.0.elem == other.0.elem {
            // A counterexample tries only one pair of iterations.
            let may_overlap = self.may_overlap(written.0, other.0);
            self.doubt_if(
                may_overlap,
                "perhaps only where its buffers overlap, and it races with itself",
            );
        }
        Ok(())
    }

    /// The same for two buffers that each iteration accesses at one index, which is its own. `false` if the layouts
    /// do not make that plain.
    pub fn require_apart_or_same(&mut self, written: &Memref, other: &Memref) -> bool {
        let one = self.number(1);
        let is_dense = written.strides == row_major(self.terms(), one, &written.sizes);
        if !is_dense
            || (written.elem, &written.sizes, &written.strides)
                != (other.elem, &other.sizes, &other.strides)
        {
            return false;
        }
        let [start, other_start] = [written, other].map(|it| self.address(it, &[]).cell);
        let count = written.sizes.iter().fold(one, |all, it| product(self.terms(), all, *it));
        let distance = self.terms().apply(Prim::Sub, &[start, other_start]);
        let parts = [self.same(written.block, other.block), self.normal(distance), count];
        let is_safe = self.terms().build(parts, |[in_block, distance, count]| {
            !in_block | distance.is_zero() | !(distance.ult(count) | (-distance).ult(count))
        });
        self.require(is_safe);
        true
    }

    /// Notes that this iteration inserts into the shared output `number`, at the element where tensors are compared.
    pub fn insert_in_parallel(&mut self, number: usize, is_inserted: Term) {
        let cell = self.number(number as i64);
        let (address, path) = (self.shared_output(cell), self.narrowed(is_inserted).path);
        self.accesses
            .iter_mut()
            .for_each(|all| all.push(Access { address, path, kind: AccessKind::Store }));
    }

    /// Runs a loop that has the shared `outputs`, which are its own in each iteration of a loop around it.
    pub fn with_outputs<T>(&mut self, outputs: Vec<Value>, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.shared_outputs, outputs);
        let so_far = self.accesses.as_ref().map_or(0, Vec::len);
        let (result, block) = (run(self), self.number(SHARED_OUTPUTS));
        if let Some(all) = &mut self.accesses {
            all.extract_if(so_far.., |it| it.address.block == block).for_each(drop);
        }
        self.shared_outputs = outer;
        result
    }

    fn shared_output(&mut self, cell: Term) -> Address {
        Address { block: self.number(SHARED_OUTPUTS), cell, elem: Scalar::BOOL }
    }
}

#[derive(Default)]
pub(crate) struct Accesses(Vec<Access>);
