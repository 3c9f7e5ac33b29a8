//! Huge pages spare a run on many ops, or on a large file, up to a fifth of its time. Any other run would only take more memory.

use std::ops::Range;

const HUGE_PAGE: usize = 2 << 20;

/// The ops of so many lines fill the pages that they are given.
const MANY_LINES: usize = 20_000;

pub fn use_if_worthwhile(source: &str) {
    if memchr::memchr_iter(b'\n', source.as_bytes()).count() >= MANY_LINES {
        // The allocator has reserved its first gibibyte by now, and can only be told of huge pages before it starts.
        let in_heap = Box::new(0u8);
        let address = std::ptr::from_ref(&*in_heap).addr();
        let start = address - address % HUGE_PAGE;
        advise(start..start + (1 << 30));
    }
}

/// For a buffer that is about to be filled. Only the pages that lie wholly inside it are asked for.
pub fn use_for_input(buffer: &mut Vec<u8>) {
    let room = buffer.spare_capacity_mut().as_ptr_range();
    let (start, end) = (room.start.addr().next_multiple_of(HUGE_PAGE), room.end.addr());
    if start + HUGE_PAGE <= end {
        advise(start..end - end % HUGE_PAGE);
    }
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code)]
fn advise(addresses: Range<usize>) {
    use rustix::mm::{Advice, madvise};
    let start = std::ptr::without_provenance_mut(addresses.start);
    // SAFETY: this advice changes no byte and no mapping, whatever lies in the range. A refusal only costs time.
    let _ = unsafe { madvise(start, addresses.len(), Advice::LinuxHugepage) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: Range<usize>) {}
