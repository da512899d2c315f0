//! Asking for memory before it is needed, so that scanning and reading overlap.
//!
//! A core reads four sequential streams about 40% faster than one. Where it can, a scan cuts its
//! run into four stripes and takes a piece from each in turn, while the next four pieces are
//! fetched. Otherwise it goes in order, while the next window of addresses is fetched as four
//! stripes. That is about 10% slower, since the window passes through L2.

use crate::simd::LINE;

pub(crate) const STREAMS: usize = 4;
/// The bytes scanned for each line fetched of every stream.
const STEP: usize = STREAMS * LINE;
/// Small enough that two windows of each argument fit in L2, and large enough for long streams.
const WINDOW: usize = 128 << 10;
/// The longest piece of a striped run, so that those in use and those fetched stay near L1.
const MAX_PIECE: usize = 8 << 10;
/// How far ahead in each stripe to fetch, if its pieces are shorter.
const MIN_LEAD: usize = 1 << 10;

/// The order to scan a run's pieces in, and the fetching that goes with it.
#[derive(Clone, Copy)]
pub(crate) struct Lookahead {
    /// The pieces in each stripe, or 0 if the run is scanned in order.
    stripe_pieces: usize,
    stripe_bytes: usize,
    /// Progress is counted from here.
    origin: usize,
    /// The progress at which to fetch next.
    next: usize,
    /// The bits of the progress that lie within a window.
    in_window: usize,
    /// Added to the progress, to give the first stream's address.
    ahead: usize,
}

impl Lookahead {
    /// Goes in order, and fetches nothing.
    pub const IDLE: Self = Self {
        stripe_pieces: 0,
        stripe_bytes: 0,
        origin: 0,
        next: usize::MAX,
        in_window: 0,
        ahead: 0,
    };

    /// For a scan that goes in order from `address`.
    #[cfg_attr(optimized, inline(always))]
    pub fn in_order(address: usize) -> Self {
        let (next, stripe_bytes) = (address.next_multiple_of(STEP), WINDOW / STREAMS);
        Self {
            stripe_pieces: 0,
            stripe_bytes,
            origin: address,
            next,
            in_window: WINDOW - 1,
            ahead: WINDOW,
        }
    }

    /// For a scan of `pieces` pieces from `address` that follows [`Self::piece_at`].
    #[cfg_attr(optimized, inline(always))]
    pub fn any_order(address: usize, pieces: usize, piece_bytes: usize) -> Self {
        let stripe_pieces = pieces / STREAMS;
        let stripe_bytes = stripe_pieces * piece_bytes;
        if piece_bytes > MAX_PIECE || stripe_bytes < WINDOW / STREAMS {
            return Self::in_order(address);
        }
        Self { stripe_pieces, ..Self::striped(address, stripe_bytes, piece_bytes.max(MIN_LEAD)) }
    }

    /// For a scan that takes turns among stripes from `address`, each fetched `lead` bytes ahead.
    #[cfg_attr(optimized, inline(always))]
    pub fn striped(address: usize, stripe_bytes: usize, lead: usize) -> Self {
        let ahead = address + lead;
        Self { stripe_pieces: 0, stripe_bytes, origin: 0, next: 0, in_window: usize::MAX, ahead }
    }

    /// The piece to scan in this turn.
    #[cfg_attr(optimized, inline(always))]
    pub fn piece_at(&self, turn: usize) -> usize {
        let striped = turn % STREAMS * self.stripe_pieces + turn / STREAMS;
        if turn < STREAMS * self.stripe_pieces { striped } else { turn }
    }

    /// Tells it that the scan has been through this many bytes.
    #[cfg_attr(optimized, inline(always))]
    pub fn pass(&mut self, bytes: usize) {
        while self.next < self.origin.wrapping_add(bytes) {
            let progress = (self.next & !self.in_window) + (self.next & self.in_window) / STREAMS;
            for stream in 0..STREAMS {
                prefetch(progress + self.ahead + stream * self.stripe_bytes);
            }
            self.next += STEP;
        }
    }

    /// Like [`Self::pass`], for bytes that were not read, and so earn no fetching.
    #[cfg_attr(optimized, inline(always))]
    pub fn skip(&mut self, bytes: usize) {
        self.next = self.next.max(self.origin.wrapping_add(bytes) / STEP * STEP);
    }
}

/// A hint that any address may be given to. Stable Rust has it only for x86.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address));
    }
    let _ = address;
}
