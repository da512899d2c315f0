//! Asking for memory before it is needed, so that scanning and reading overlap.
//!
//! A core reads several sequential streams about 40% faster than one, but a scan wants its rows in
//! order. So as the scan passes through one window of addresses, it has the next window fetched
//! into the cache as four streams.

/// Small enough that two windows of each argument fit in L2, and large enough for long streams.
const WINDOW: usize = 128 << 10;
const STREAMS: usize = 4;
const LINE: usize = 64;
/// The bytes passed for each line of every stream.
const STEP: usize = STREAMS * LINE;

/// Follows a scan that moves forward through memory.
pub(crate) struct Lookahead {
    /// The address of the next step.
    next: usize,
    base: usize,
}

impl Lookahead {
    /// Does nothing.
    pub const IDLE: Self = Self { next: usize::MAX, base: 0 };

    /// Starts at `offset` in `bytes`.
    #[inline(always)]
    pub fn new(bytes: &[u8], offset: usize) -> Self {
        let base = bytes.as_ptr().addr();
        Self { next: (base + offset).next_multiple_of(STEP), base }
    }

    /// Tells it that the scan has come as far as `offset`.
    #[inline(always)]
    pub fn pass(&mut self, offset: usize) {
        while self.next < self.base.wrapping_add(offset) {
            let ahead =
                (self.next / WINDOW + 1).wrapping_mul(WINDOW) + self.next % WINDOW / STREAMS;
            for stream in 0..STREAMS {
                prefetch(ahead + stream * (WINDOW / STREAMS));
            }
            self.next += STEP;
        }
    }
}

/// A hint that any address may be given to. Stable Rust has it only for x86.
#[inline(always)]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    let _ = address;
}
