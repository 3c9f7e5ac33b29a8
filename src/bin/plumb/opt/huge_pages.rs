//! Huge pages spare a run on many ops a fifth of its time. Any other run would only take more memory.

/// The ops of so many lines fill the pages that they are given.
const MANY_LINES: usize = 20_000;

pub fn forgo() {
    set(false);
}

pub fn use_if_worthwhile(source: &str) {
    if memchr::memchr_iter(b'\n', source.as_bytes()).count() >= MANY_LINES {
        set(true);
    }
}

#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn set(are_used: bool) {
    // A system that refuses keeps its own choice, which is no error.
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::disable_transparent_huge_pages(!are_used);
}
