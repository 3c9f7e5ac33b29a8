//! Loops whose iterations may run in any order, or at once. They are executed in order, which is right where
//! no two iterations race. A race is undefined behaviour.

use super::executor::Executor;
use super::memory::Address;
use super::stop::Stop;
use super::value::Symbolic;
use plumb_ir::{Scalar, Term};
use plumb_semantics::Lane;

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub address: Address,
    pub path: Term,
    pub is_store: bool,
}

impl Executor<'_, '_> {
    /// Runs one iteration of a parallel loop. `earlier` has the accesses of the others, and gains its own.
    pub fn in_parallel<T>(
        &mut self,
        earlier: &mut Accesses,
        iteration: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let (outer, events) = (self.accesses.replace(Vec::new()), self.run.events.len());
        let result = iteration(self);
        let own = std::mem::replace(&mut self.accesses, outer).unwrap_or_default();
        if self.run.events.len() > events {
            self.depends_on_order("the order of its effects is open");
        }
        let mut races = self.terms().bool(false);
        for (access, other) in
            own.iter().flat_map(|it| earlier.0.iter().map(move |other| (it, other)))
        {
            if access.is_store || other.is_store {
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
        let may_race = is_parallel || self.accesses.is_some();
        let outer = std::mem::replace(&mut self.accesses, may_race.then(Vec::new));
        let result = iteration(self);
        let own = std::mem::replace(&mut self.accesses, outer).unwrap_or_default();
        self.accesses.iter_mut().for_each(|all| all.extend(&own));
        let mut facts = vec![self.terms().bool(is_parallel)];
        for address in self.any_addresses(true) {
            let [mut touches, mut stores] = [self.terms().bool(false); 2];
            for access in &own {
                let overlaps = self.overlap(access.address, address)?;
                let terms = self.terms();
                let happens = terms.and(access.path, overlaps);
                touches = terms.or(touches, happens);
                stores = if access.is_store { terms.or(stores, happens) } else { stores };
            }
            facts.extend([touches, stores]);
        }
        // As with poison, each may hold on the new side only where it does in the original.
        let bits = self.terms().bool(false);
        let value = |poison| self.scalar(Lane { bits, poison }, Scalar::BOOL);
        Ok((result?, facts.into_iter().map(value).collect()))
    }

    /// Runs accesses that race with no others.
    pub fn atomically<T>(&mut self, accesses: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.accesses.take();
        if outer.is_some() {
            self.depends_on_order("the order of its updates is open");
        }
        let result = accesses(self);
        self.accesses = outer;
        result
    }

    /// Notes that the current op may give another result than it does in order, so that a difference proves nothing.
    pub fn depends_on_order(&mut self, why: &str) {
        let stop = self.has_any_order(why);
        self.add_doubt(self.state.path, stop);
    }

    /// Notes that the current op may run in any order. The new side may have such an op only if the original has.
    pub fn has_any_order(&mut self, why: &str) -> Stop {
        let (name, origin) = self.current;
        let stop = Stop::undecided(format!("{why}, and only one order is compared"));
        let stop = stop.at(self.side, name, origin);
        self.run.unordered.entry(origin).or_insert(stop).clone()
    }
}

#[derive(Default)]
pub(crate) struct Accesses(Vec<Access>);
