//! Keeps a lock up to date while proofs come in, so that an interrupted run loses little.

use plumb_dsl::{Fingerprint, Lock, LockError, Proof};
use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

const SAVE_EVERY: Duration = Duration::from_secs(1);

pub(super) struct Ledger<'a> {
    path: &'a Path,
    /// Each rule's proof, or `None` where one with this fingerprint has turned out false.
    changes: Vec<(&'a str, Fingerprint, Option<Proof>)>,
    saved: Instant,
}

impl<'a> Ledger<'a> {
    pub fn new(path: &'a Path) -> Self {
        Ledger { path, changes: Vec::new(), saved: Instant::now() }
    }

    pub fn record(&mut self, rule: &'a str, fingerprint: Fingerprint, proof: Option<Proof>) {
        self.changes.push((rule, fingerprint, proof));
        if self.saved.elapsed() >= SAVE_EVERY {
            // The last save has all of these changes too, and reports its failure.
            let _ = self.save(None);
            self.saved = Instant::now();
        }
    }

    /// Applies the changes to the file as it is now, which another run may have written.
    /// Given the names of all rules, it also drops the proofs of any other.
    pub fn save(&self, names: Option<&BTreeSet<&str>>) -> Result<(), LockError> {
        let mut lock = Lock::read(self.path)?;
        for (rule, fingerprint, proof) in &self.changes {
            match proof {
                Some(proof) => lock.record(rule, *fingerprint, proof.clone()),
                None => drop(lock.0.remove(&((*rule).to_owned(), *fingerprint))),
            }
        }
        lock.0.retain(|(name, _), _| names.is_none_or(|names| names.contains(&name[..])));
        if lock.0.is_empty() && !self.path.exists() { Ok(()) } else { lock.write(self.path) }
    }

    /// Notes a proof that the lock has already, so that the rule's older lines go.
    pub fn keep(&mut self, rule: &'a str, fingerprint: Fingerprint, proof: Proof) {
        self.changes.push((rule, fingerprint, Some(proof)));
    }
}
