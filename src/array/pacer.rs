//! Fetches the next block of short rows at an even pace, all through the work on this one.
//!
//! A block of short rows takes several passes, and some read nothing new. If each pass fetched only
//! what it reads, memory would idle during the others, and their times would add. So every pass
//! does a share of all the fetching, in proportion to its effort, and the times overlap.
//!
//! The arguments' spans are laid end to end, and the whole is cut into four stripes. Four stripes
//! of each argument would be too short for the processor to help with, and take a fifth longer.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use super::lookahead::{Cache, STREAMS, prefetch};
use crate::simd::LINE;

/// The fractional bits in a rate.
const SCALE: u32 = 16;

/// A thread keeps one from block to block, since it learns from each what the next will take.
#[derive(Default)]
pub(crate) struct Pacer {
    /// The addresses of each argument's next block.
    spans: SmallVec<[Range<usize>; 4]>,
    streams: [Cell<Stream>; STREAMS],
    stripe_bytes: usize,
    cursor: Cell<Cursor>,
    /// The bytes of each stripe to fetch for a unit of effort.
    rate: usize,
    /// The rows in this block, and the effort of its passes so far.
    rows: usize,
    effort: Cell<usize>,
}

/// Progress through the stripes, in bytes of each.
#[derive(Clone, Copy)]
struct Cursor {
    next: usize,
    /// Fetching should have come this far by now.
    due: usize,
    /// Here a stream leaves its span.
    end: usize,
}

/// Where the fetching of one stripe is.
#[derive(Clone, Copy, Default)]
struct Stream {
    /// Added to the progress, to give the address.
    origin: usize,
    /// The spans that it has entered or skipped, and their bytes.
    spans: usize,
    span_bytes: usize,
}

impl Default for Cursor {
    /// Nothing is ever due from here.
    fn default() -> Self {
        Self { next: usize::MAX, due: 0, end: usize::MAX }
    }
}

impl Pacer {
    /// Starts a block of `rows` rows, during which `spans` are to be fetched.
    #[inline]
    pub fn plan(&mut self, rows: usize, spans: impl Iterator<Item = Range<usize>>) {
        if self.cursor.get().next < self.stripe_bytes {
            self.cursor.set(self.cross_spans(Cursor { due: usize::MAX, ..self.cursor.get() }));
        }
        self.spans.clear();
        for span in spans {
            // Two models share their labels.
            if !self.spans.contains(&span) {
                self.spans.push(span);
            }
        }
        let (rows_before, effort) = (std::mem::replace(&mut self.rows, rows), self.effort.take());
        (self.rate, self.cursor) = Default::default();
        if self.spans.is_empty() {
            return;
        }
        self.stripe_bytes = self.spans.iter().map(in_lines).sum::<usize>().div_ceil(STREAMS);
        self.stripe_bytes = self.stripe_bytes.next_multiple_of(LINE);
        self.streams = Default::default();
        self.cursor.set(Cursor { next: 0, due: 0, end: 0 });
        let scaled = ((self.stripe_bytes as u64) << SCALE) * rows_before as u64;
        let rate = scaled.checked_div(effort as u64 * rows as u64).unwrap_or(0);
        self.rate = rate.min(u64::from(u32::MAX)) as usize;
    }

    /// The steps of a pass, each of which takes very roughly `effort` instructions.
    #[cfg_attr(optimized, inline(always))]
    pub fn paced<I: ExactSizeIterator>(&self, steps: I, effort: usize) -> Paced<'_, I> {
        self.effort.set(self.effort.get() + steps.len() * effort);
        let bytes = self.rate.saturating_mul(effort).div_ceil(1 << SCALE);
        Paced { steps, pacer: self, cursor: self.cursor.get(), bytes }
    }

    /// Fetches and moves the streams on, until none leaves its span before what is due.
    #[cold]
    #[inline(never)]
    fn cross_spans(&self, mut cursor: Cursor) -> Cursor {
        while cursor.due > cursor.end {
            (cursor.next..cursor.end).step_by(LINE).for_each(|at| self.fetch(at));
            if cursor.end == self.stripe_bytes {
                return Cursor::default();
            }
            (cursor.next, cursor.end) = (cursor.end, self.stripe_bytes);
            for (stripe, stream) in self.streams.iter().enumerate() {
                let start = stripe * self.stripe_bytes;
                stream.set(stream.get().moved(&self.spans, start, cursor.next));
                cursor.end = cursor.end.min(stream.get().span_bytes - start);
            }
        }
        cursor
    }

    #[cfg_attr(optimized, inline(always))]
    fn fetch(&self, progress: usize) {
        for stream in &self.streams {
            prefetch(Cache::L2, stream.get().origin.wrapping_add(progress));
        }
    }
}

impl Stream {
    /// For the stripe from `start`. The last stripe may run a few lines past the last span.
    fn moved(mut self, spans: &[Range<usize>], start: usize, progress: usize) -> Self {
        while self.span_bytes <= start + progress {
            let Some(span) = spans.get(self.spans) else {
                return Self { span_bytes: usize::MAX, ..self };
            };
            self.origin = span.start.wrapping_add(start).wrapping_sub(self.span_bytes);
            (self.spans, self.span_bytes) = (self.spans + 1, self.span_bytes + in_lines(span));
        }
        self
    }
}

fn in_lines(span: &Range<usize>) -> usize {
    span.len().next_multiple_of(LINE)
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
                *cursor = self.pacer.cross_spans(*cursor);
            }
            while cursor.next < cursor.due {
                self.pacer.fetch(cursor.next);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_streams_pass_each_line_of_each_span_once() {
        let mut random = fastrand::Rng::with_seed(0);
        for _ in 0..200 {
            let starts = (1..random.usize(2..9)).map(|span| span << 20);
            let spans: Vec<_> = starts.map(|start| start..start + random.usize(1..5000)).collect();
            let mut pacer = Pacer::default();
            pacer.plan(1, spans.iter().cloned());
            let (mut cursor, mut passed) = (pacer.cursor.get(), Vec::new());
            for next in (0..pacer.stripe_bytes).step_by(LINE) {
                cursor = pacer.cross_spans(Cursor { next, due: next + 1, ..cursor });
                passed.extend(pacer.streams.iter().map(|it| it.get().origin.wrapping_add(next)));
            }
            passed.sort_unstable();
            let lines: Vec<_> = spans.into_iter().flat_map(|span| span.step_by(LINE)).collect();
            assert_eq!(passed[..lines.len()], lines);
            assert!(passed.len() < lines.len() + STREAMS);
        }
    }
}
