//! Shows how far proving has come: as a bar on a terminal, and elsewhere as a line now and then.

use super::Voice;
use crate::terminal;
use indicatif::ProgressBar;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long a run that is not on a terminal stays silent.
const QUIET: Duration = Duration::from_secs(5);

/// Runs `work`, which moves the bar on once for each of `count` rules.
pub(super) fn with_progress<T>(
    count: usize,
    voice: Voice,
    work: impl FnOnce(&ProgressBar) -> T,
) -> T {
    let bar = &match voice {
        Voice::Silent => ProgressBar::hidden(),
        _ => terminal::progress_bar("proving", "{pos}/{len}"),
    };
    bar.set_length(count as u64);
    let log = || {
        if voice == Voice::Logging && bar.is_hidden() {
            let done = bar.position();
            terminal::note(&format!(
                "proving {}: {done} of {count} done; `plumb verify` would record them",
                bar.message()
            ));
        }
    };
    let result = now_and_then(QUIET, log, || work(bar));
    bar.finish_and_clear();
    result
}

/// Runs `work`, and meanwhile calls `tick` once in each `period`.
pub(super) fn now_and_then<T>(
    period: Duration,
    tick: impl Fn() + Send,
    work: impl FnOnce() -> T,
) -> T {
    let (done, wait) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while wait.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
        let _done = done;
        work()
    })
}
