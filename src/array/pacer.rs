//! Fetches the next block of short rows at an even pace, all through the work on this one.
//!
//! A block of short rows takes several passes, and some read nothing new. If each pass fetched only
//! what it reads, memory would idle during the others, and their times would add. So every pass
//! does a share of all the fetching, in proportion to its effort, and the times overlap.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use super::lookahead::{Cache, STREAMS, fetch_streams};
use crate::simd::LINE;

/// The fractional bits in a rate.
const SCALE: u32 = 16;

/// A thread keeps one from block to block, since it learns from each what the next will take.
#[derive(Default)]
pub(crate) struct Pacer {
    /// The addresses of each argument's next block, and how many of them have been started.
    spans: SmallVec<[Range<usize>; 4]>,
    started: Cell<usize>,
    cursor: Cell<Cursor>,
    /// The bytes of each stripe to fetch for a unit of effort.
    rate: usize,
    /// The rows in this block, and the effort of its passes so far.
    rows: usize,
    effort: Cell<usize>,
}

/// A place in the first of the four stripes of a span.
#[derive(Clone, Copy, Default)]
struct Cursor {
    next: usize,
    /// Fetching should have come this far by now.
    due: usize,
    end: usize,
    stripe_bytes: usize,
}

impl Pacer {
    /// Starts a block of `rows` rows, during which `spans` are to be fetched.
    #[inline]
    pub fn plan(&mut self, rows: usize, spans: impl Iterator<Item = Range<usize>>) {
        while self.started.get() < self.spans.len()
            || self.cursor.get().next < self.cursor.get().end
        {
            self.cursor.set(self.next_span(self.cursor.get()));
        }
        self.spans.clear();
        for span in spans {
            // Two models share their labels.
            if !self.spans.contains(&span) {
                self.spans.push(span);
            }
        }
        let (rows_before, effort) = (std::mem::replace(&mut self.rows, rows), self.effort.take());
        (self.rate, self.started, self.cursor) = Default::default();
        if !self.spans.is_empty() && effort > 0 {
            let bytes = self.spans.iter().map(Range::len).sum::<usize>() / STREAMS;
            let rate =
                ((bytes as u64) << SCALE) * rows_before as u64 / (effort as u64 * rows as u64);
            self.rate = rate.min(u64::from(u32::MAX)) as usize;
        }
    }

    /// The steps of a pass, each of which takes very roughly `effort` instructions.
    #[cfg_attr(optimized, inline(always))]
    pub fn paced<I: ExactSizeIterator>(&self, steps: I, effort: usize) -> Paced<'_, I> {
        self.effort.set(self.effort.get() + steps.len() * effort);
        let bytes = self.rate.saturating_mul(effort).div_ceil(1 << SCALE);
        Paced { steps, pacer: self, cursor: self.cursor.get(), bytes }
    }

    /// Fetches the rest of a span, and moves to the next.
    #[cold]
    #[inline(never)]
    fn next_span(&self, cursor: Cursor) -> Cursor {
        (cursor.next..cursor.end)
            .step_by(LINE)
            .for_each(|at| fetch_streams(Cache::L2, at, cursor.stripe_bytes));
        let Some(span) = self.spans.get(self.started.get()) else {
            // Nothing is ever due from here.
            return Cursor { next: usize::MAX, due: 0, end: usize::MAX, stripe_bytes: 0 };
        };
        self.started.set(self.started.get() + 1);
        let (next, stripe_bytes) =
            (span.start, span.len().div_ceil(STREAMS).next_multiple_of(LINE));
        let due = next + cursor.due.saturating_sub(cursor.end).min(stripe_bytes);
        Cursor { next, due, end: next + stripe_bytes, stripe_bytes }
    }
}

/// Keeps the cursor in registers during a pass. Only one may exist at a time.
pub(crate) struct Paced<'a, I> {
    steps: I,
    pacer: &'a Pacer,
    cursor: Cursor,
    /// Of each stripe, for each step.
    bytes: usize,
}

impl<I: Iterator> Iterator for Paced<'_, I> {
    type Item = I::Item;

    #[cfg_attr(optimized, inline(always))]
    fn next(&mut self) -> Option<I::Item> {
        let (step, cursor) = (self.steps.next()?, &mut self.cursor);
        cursor.due = cursor.due.wrapping_add(self.bytes);
        if cursor.next < cursor.due {
            if cursor.due > cursor.end {
                *cursor = self.pacer.next_span(*cursor);
            }
            while cursor.next < cursor.due {
                fetch_streams(Cache::L2, cursor.next, cursor.stripe_bytes);
                cursor.next += LINE;
            }
        }
        Some(step)
    }
}

impl<I> Drop for Paced<'_, I> {
    #[cfg_attr(optimized, inline(always))]
    fn drop(&mut self) {
        self.pacer.cursor.set(self.cursor);
    }
}
