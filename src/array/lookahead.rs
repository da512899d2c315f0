//! Asking for long rows before they are needed, so that scanning and reading overlap. Short rows
//! are left to the [`Pacer`](super::Pacer).
//!
//! A core reads four sequential streams a good deal faster than one. Where it can, a scan cuts its
//! run into four stripes and takes a piece from each in turn, while the next four pieces are
//! fetched. Otherwise it goes in order, while the next window of addresses is fetched as four
//! stripes. That is about 10% slower, since the window passes through L2.
//!
//! Either way, the streams take turns line by line. Several lines of one in a row are slower.

use super::Run;
use crate::simd::LINE;

pub(crate) const STREAMS: usize = 4;
/// The bytes scanned for each line fetched of every stream.
const STEP: usize = STREAMS * LINE;
/// Large enough for streams of two pages. Larger windows were slower.
const WINDOW: usize = 32 << 10;
/// The longest piece of a striped run, so that those in use and those fetched stay in L2.
const MAX_PIECE: usize = 32 << 10;
/// The bytes in a piece of several rows, so that the steps between pieces cost little.
const PIECE: usize = 2 << 10;
/// The same where it fetches nothing. A second pass over such a piece still finds it in L1.
const CACHED_PIECE: usize = 16 << 10;
/// Shorter stripes would lose more by their starts, which are not fetched, than they gain.
const MIN_STRIPE: usize = 24 << 10;

/// The fetching that goes with a scan.
#[derive(Clone, Copy)]
pub(crate) struct Lookahead {
    stripe_bytes: usize,
    /// Progress is counted from here.
    origin: usize,
    /// The progress at which to fetch next.
    next: usize,
    /// The bits of the progress that lie within a window.
    in_window: usize,
    /// Added to the progress, to give the first stream's address.
    ahead: usize,
    cache: Cache,
}

impl Lookahead {
    pub const IDLE: Self = Self {
        stripe_bytes: 0,
        origin: 0,
        next: usize::MAX,
        in_window: 0,
        ahead: 0,
        cache: Cache::L1,
    };

    /// For a scan that goes in order from `address`.
    #[cfg_attr(optimized, inline(always))]
    pub fn in_order(address: usize) -> Self {
        let (next, stripe_bytes) = (address.next_multiple_of(STEP), WINDOW / STREAMS);
        let (origin, in_window) = (address, WINDOW - 1);
        Self { stripe_bytes, origin, next, in_window, ahead: WINDOW, cache: Cache::L1 }
    }

    /// For a scan that takes turns among stripes from `address`, each fetched `lead` bytes ahead.
    #[cfg_attr(optimized, inline(always))]
    pub fn striped(address: usize, stripe_bytes: usize, lead: usize, cache: Cache) -> Self {
        let ahead = address + lead;
        Self { stripe_bytes, origin: 0, next: 0, in_window: usize::MAX, ahead, cache }
    }

    /// Tells it that the scan has been through this many bytes.
    #[cfg_attr(optimized, inline(always))]
    pub fn pass(&mut self, bytes: usize) {
        while self.next < self.origin.wrapping_add(bytes) {
            // Progress through a window becomes the same share of its first stripe.
            let progress = (self.next & !self.in_window) + (self.next & self.in_window) / STREAMS;
            fetch_streams(self.cache, progress + self.ahead, self.stripe_bytes);
            self.next += STEP;
        }
    }

    /// Moves every stream on by this many bytes.
    #[cfg_attr(optimized, inline(always))]
    pub fn skip(&mut self, bytes: isize) {
        self.ahead = self.ahead.wrapping_add_signed(bytes);
    }

    /// Like [`Self::pass`], for bytes that were not read, and so earn no fetching.
    #[cfg_attr(optimized, inline(always))]
    pub fn leave_out(&mut self, bytes: usize) {
        self.next = self.next.max(self.origin.wrapping_add(bytes) / STEP * STEP);
    }
}

/// A run in pieces, in the order that is quickest to read.
pub(crate) struct Pieces {
    run: Run,
    rows: usize,
    /// The pieces in each stripe, or 0 if they come in order.
    stripe_pieces: usize,
    turn: usize,
    /// The bytes of the pieces before the current one, and of each piece.
    passed: usize,
    bytes: usize,
    lookahead: Lookahead,
}

impl Pieces {
    /// Each but the last has a multiple of `unit` rows. Nothing is fetched without an address.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(run: Run, unit: usize, address: Option<usize>) -> Self {
        let unit_bytes = unit.saturating_mul(run.stride.unsigned_abs().max(1));
        let piece = if address.is_some() { PIECE } else { CACHED_PIECE };
        let rows = unit * (piece / unit_bytes).max(1);
        let idle = Self {
            run,
            rows,
            stripe_pieces: 0,
            turn: 0,
            passed: 0,
            bytes: 0,
            lookahead: Lookahead::IDLE,
        };
        let Some(address) = address else { return idle };
        let (bytes, stripe_pieces) = (rows * run.stride.unsigned_abs(), run.len / rows / STREAMS);
        if bytes > MAX_PIECE || stripe_pieces * bytes < MIN_STRIPE {
            return Self { bytes, lookahead: Lookahead::in_order(address), ..idle };
        }
        let lookahead = Lookahead::striped(address, stripe_pieces * bytes, bytes, Cache::L1);
        Self { bytes, stripe_pieces, lookahead, ..idle }
    }

    /// Tells it that the scan has been through this many bytes of the current piece.
    #[cfg_attr(optimized, inline(always))]
    pub fn pass(&mut self, bytes: usize) {
        self.lookahead.pass(self.passed.wrapping_add(bytes));
    }

    /// Like [`Self::pass`], for bytes that were not read, and so earn no fetching.
    #[cfg_attr(optimized, inline(always))]
    pub fn leave_out(&mut self, bytes: usize) {
        self.lookahead.leave_out(self.passed.wrapping_add(bytes));
    }

    /// Does all the fetching that goes with the current piece.
    #[cfg_attr(optimized, inline(always))]
    pub fn fetch_rest(&mut self) {
        self.pass(self.bytes);
    }
}

impl Iterator for Pieces {
    type Item = Run;

    #[cfg_attr(optimized, inline(always))]
    fn next(&mut self) -> Option<Run> {
        let (turn, run) = (self.turn, self.run);
        let striped = turn % STREAMS * self.stripe_pieces + turn / STREAMS;
        let row = self.rows * if turn < STREAMS * self.stripe_pieces { striped } else { turn };
        (self.turn, self.passed) = (turn + 1, turn * self.bytes);
        (row < run.len).then(|| run.part(row, self.rows))
    }
}

/// The cache that memory is fetched into.
#[derive(Clone, Copy)]
pub(crate) enum Cache {
    /// For what is needed next, by a loop that has no time to wait for L2.
    L1,
    /// For all else. More such requests can be under way at once.
    L2,
}

/// Fetches one line of each stream.
#[cfg_attr(optimized, inline(always))]
fn fetch_streams(cache: Cache, address: usize, stripe_bytes: usize) {
    for stream in 0..STREAMS {
        prefetch(cache, address + stream * stripe_bytes);
    }
}

/// A hint that any address may be given to. Stable Rust has it only for x86.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn prefetch(cache: Cache, address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it neither reads nor faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        match cache {
            Cache::L1 => _mm_prefetch::<_MM_HINT_T0>(std::ptr::without_provenance(address)),
            Cache::L2 => _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)),
        }
    }
    let _ = (cache, address);
}
