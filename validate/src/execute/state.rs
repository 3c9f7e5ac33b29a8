//! Where execution stands, and how paths part and meet.

use super::executor::Executor;
use super::memory::Version;
use super::stop::Stop;
use super::value::Symbolic;
use plumb_ir::{Term, Terms};
use rustc_hash::FxHashMap;

/// The width of [`State::effects`].
pub(super) const COUNT_BITS: u32 = 24;

#[derive(Clone, Copy)]
pub(crate) struct State {
    /// When this point is reached.
    pub path: Term,
    /// How many effects have happened on the way.
    pub effects: Term,
    pub memory: Version,
}

impl State {
    pub fn start(terms: &mut Terms) -> State {
        let (path, effects) = (terms.bool(true), terms.constant(COUNT_BITS, 0u8));
        State { path, effects, memory: Version::default() }
    }
}

/// Control passes on, with some values.
#[derive(Clone)]
pub(crate) struct Exit {
    pub state: State,
    pub results: Vec<Symbolic>,
}

/// For each path, the one that it narrows and the condition that it adds. Paths that meet are then told
/// apart by the branch between them alone, so an `if` gives the same terms as a `select`.
#[derive(Default)]
pub(super) struct Paths(FxHashMap<Term, (Term, Term)>);

impl Paths {
    fn narrow(&mut self, terms: &mut Terms, path: Term, condition: Term) -> Term {
        let narrowed = terms.and(path, condition);
        if terms.as_bool(narrowed).is_none() && narrowed > path.max(condition) {
            self.0.entry(narrowed).or_insert((path, condition));
        }
        narrowed
    }

    /// The path that two share, and what each adds to it, first to last.
    fn parting(&self, terms: &mut Terms, mut paths: [Term; 2]) -> (Term, [Vec<Term>; 2]) {
        let (always, mut added) = (terms.bool(true), [Vec::new(), Vec::new()]);
        while paths[0] != paths[1] {
            let later =
                usize::from(paths[0] == always || paths[1] != always && paths[1] > paths[0]);
            let (parent, condition) = *self.0.get(&paths[later]).unwrap_or(&(always, paths[later]));
            added[later].push(condition);
            paths[later] = parent;
        }
        added.iter_mut().for_each(|conditions| conditions.reverse());
        (paths[0], added)
    }
}

impl Executor<'_, '_> {
    /// The current state, where `condition` holds too.
    pub fn narrowed(&mut self, condition: Term) -> State {
        let path = self.paths.narrow(&mut self.workspace.terms, self.state.path, condition);
        State { path, ..self.state }
    }

    pub fn is_dead(&self, state: State) -> bool {
        self.workspace.terms.as_bool(state.path) == Some(false)
    }

    /// One exit that stands for several, whose paths exclude each other. `None` if none is reached.
    pub fn merge(&mut self, mut exits: Vec<Exit>) -> Result<Option<Exit>, Stop> {
        exits.retain(|exit| !self.is_dead(exit.state));
        let Some(mut merged) = exits.pop() else { return Ok(None) };
        for exit in exits.iter().rev() {
            if exit.results.len() != merged.results.len() {
                return Err(Stop::invalid("two paths that meet give different numbers of values"));
            }
            let (state, is_taken) = self.join(exit.state, merged.state);
            for (other, taken) in merged.results.iter_mut().zip(&exit.results) {
                *other = self.select(is_taken, taken, other)?;
            }
            merged.state = state;
        }
        Ok(Some(merged))
    }

    /// Where two paths meet, and the condition there that the first was taken.
    fn join(&mut self, one: State, other: State) -> (State, Term) {
        let terms = &mut self.workspace.terms;
        let (shared, added) = self.paths.parting(terms, [one.path, other.path]);
        let firsts = added[0].first().copied().zip(added[1].first().copied());
        let [own, theirs] = added.map(|conditions| terms.all_of(conditions));
        let is_taken = match firsts {
            Some((first, second)) if terms.not(first) == second => first,
            _ => own,
        };
        let either = terms.or(own, theirs);
        let path = self.paths.narrow(terms, shared, either);
        let effects = terms.ite(is_taken, one.effects, other.effects);
        let memory = self.memory.merged(is_taken, one.memory, other.memory);
        (State { path, effects, memory }, is_taken)
    }

    /// Does `action` only where `condition` holds.
    pub fn under<T>(
        &mut self,
        condition: Term,
        action: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let otherwise = self.terms().not(condition);
        let (before, skipped) = (self.state, self.narrowed(otherwise));
        self.state = self.narrowed(condition);
        let entered = self.state.path;
        let result = action(self)?;
        let done = self.state;
        self.state = if done.path == entered && done.effects == before.effects {
            let memory = match self.terms().as_bool(condition) {
                Some(true) => done.memory,
                Some(false) => before.memory,
                None => self.memory.merged(condition, done.memory, before.memory),
            };
            State { memory, ..before }
        } else {
            let exits = [done, skipped].map(|state| Exit { state, results: Vec::new() });
            self.merge(exits.into())?.map_or(done, |exit| exit.state)
        };
        Ok(result)
    }
}
