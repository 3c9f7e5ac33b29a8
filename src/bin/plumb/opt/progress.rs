//! How far into the source `--validate` has come, on the thread that is furthest behind.

use plumb_commands::{ProgressBar, terminal};
use rustc_hash::FxHashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};
use std::time::Duration;

pub struct Progress {
    bar: ProgressBar,
    /// The offset that each thread at work has reached.
    offsets: Mutex<FxHashMap<ThreadId, u32>>,
}

impl Progress {
    pub fn new() -> Progress {
        let bar = terminal::progress_bar("validating", "{percent}% {elapsed}");
        Progress { bar, offsets: Mutex::default() }
    }

    fn offsets(&self) -> MutexGuard<'_, FxHashMap<ThreadId, u32>> {
        self.offsets.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// This thread starts on what `pass` did at `offset`, in a source of this `length`.
    pub fn start(&self, pass: &str, offset: u32, length: usize) {
        let mut offsets = self.offsets();
        if offsets.is_empty() && !self.bar.is_hidden() {
            self.bar.reset();
            // One query may take long, and the run should not look stuck.
            self.bar.enable_steady_tick(Duration::from_secs(1));
        }
        offsets.insert(thread::current().id(), offset);
        self.bar.set_length(length as u64);
        self.bar.set_message(format!("--{pass}"));
        self.show(&offsets);
    }

    pub fn reach(&self, offset: u32) {
        let mut offsets = self.offsets();
        offsets.entry(thread::current().id()).and_modify(|own| *own = offset);
        self.show(&offsets);
    }

    pub fn finish_thread(&self) {
        let mut offsets = self.offsets();
        offsets.remove(&thread::current().id());
        self.show(&offsets);
    }

    fn show(&self, offsets: &FxHashMap<ThreadId, u32>) {
        match offsets.values().min() {
            Some(least) => self.bar.set_position((*least).into()),
            None => {
                self.bar.disable_steady_tick();
                self.bar.finish_and_clear();
            }
        }
    }
}
