//! Keeps a lock up to date while proofs come in, so that an interrupted run loses little.

use plumb_dsl::{Fingerprint, Lock, LockError, Proof};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const SAVE_EVERY: Duration = Duration::from_secs(1);

/// A rule's proof, or `None` where one with this fingerprint has turned out false.
type Change<'a> = (&'a str, Fingerprint, Option<Proof>);

pub(super) struct Ledger<'a> {
    /// `None` where nothing is to be written.
    path: Option<&'a Path>,
    changes: Mutex<Vec<Change<'a>>>,
}

impl<'a> Ledger<'a> {
    pub fn new(path: Option<&'a Path>) -> Self {
        Ledger { path, changes: Mutex::default() }
    }

    fn changes(&self) -> MutexGuard<'_, Vec<Change<'a>>> {
        self.changes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn record(&self, rule: &'a str, fingerprint: Fingerprint, proof: Option<Proof>) {
        self.changes().push((rule, fingerprint, proof));
    }

    /// Runs `work`, and saves now and then meanwhile.
    pub fn saving<T>(&self, work: impl FnOnce() -> T) -> T {
        // The last save has all of these changes too, and reports its failure.
        super::progress::now_and_then(SAVE_EVERY, || drop(self.save(None)), work)
    }

    /// Applies the changes to the file as it is now, which another run may have written.
    /// Given the names of all rules, it also drops the proofs of any other.
    pub fn save(&self, names: Option<&BTreeSet<&str>>) -> Result<(), LockError> {
        let Some(path) = self.path else { return Ok(()) };
        // A folder that cannot be locked may still be written.
        let _turn = plumb_files::take_turn(path);
        let mut lock = Lock::read(path)?;
        for (rule, fingerprint, proof) in self.changes().iter() {
            match proof {
                Some(proof) => lock.record(rule, *fingerprint, proof.clone()),
                None => drop(lock.0.remove(&((*rule).to_owned(), *fingerprint))),
            }
        }
        lock.0.retain(|(name, _), _| names.is_none_or(|names| names.contains(&name[..])));
        if lock.0.is_empty() && !path.exists() { Ok(()) } else { lock.write(path) }
    }
}
