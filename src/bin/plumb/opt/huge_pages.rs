//! Huge pages spare a run on many ops up to a fifth of its time. Any other run would only take more memory.

/// The ops of so many lines fill the pages that they are given.
const MANY_LINES: usize = 20_000;

pub fn use_if_worthwhile(source: &str) {
    if memchr::memchr_iter(b'\n', source.as_bytes()).count() >= MANY_LINES {
        #[cfg(target_os = "linux")]
        advise_heap();
    }
}

/// The allocator has reserved its first gibibyte by now, and can only be told of huge pages before it starts.
#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn advise_heap() {
    const HUGE_PAGE: usize = 2 << 20;
    let in_heap = Box::new(0u8);
    let start = std::ptr::from_ref(&*in_heap).map_addr(|it| it - it % HUGE_PAGE).cast_mut().cast();
    // SAFETY: this advice changes no byte and no mapping, whatever lies in the range. A refusal only costs time.
    let _ = unsafe { rustix::mm::madvise(start, 1 << 30, rustix::mm::Advice::LinuxHugepage) };
}
