//! Sums over long rows, where a vector holds part of one row. They find each row's top themselves.
//!
//! ```text
//! for each wanted row, and each chunk of it:
//!     widen the chunk and find its top
//!     if that is the row's top so far, scale the sums down to it
//!     for each quad of scores: add their terms, and fetch as much of the next chunk
//! ```
//!
//! So a chunk is read from memory once, and is in L1 for the rest. Sums that cannot be scaled take
//! a first pass over the whole row for its top, and fetch the next row instead.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::math::Real;
use super::peak::{Chunk, Peak};
use super::quad::{Passed, Quad, Vector};
use super::sweep::{Pass, Sweep};
use super::terms::{Terms, Top, carry};
use crate::array::{Cache, Operand};
use crate::simd::{WORD, has_bit, unrolled};

/// The stored bytes in a chunk. Fetching is at least this far ahead.
const CHUNK_BYTES: usize = 4096;
/// The quads that are added up between two carries.
const ROUND: usize = 8;

#[inline(never)]
pub(super) fn add_up<F: Real, T: Terms<F, N, K>, const N: usize, const K: usize>(
    sweep: &mut Sweep<'_>,
    pass: Pass<'_, F, N, K>,
) {
    dispatch!(sweep.level, simd => add_up_with::<_, F, T, N, K>(simd, sweep, pass));
}

#[cfg_attr(optimized, inline(always))]
fn add_up_with<S: Simd, F: Real, T: Terms<F, N, K>, const N: usize, const K: usize>(
    simd: S,
    sweep: &mut Sweep<'_>,
    Pass { mut sides, part, wanted, mut sums }: Pass<'_, F, N, K>,
) {
    let (operands, pacer) = (sides.each_ref().map(|side| side.operand), sweep.pacer);
    let classes = operands[0].columns.len;
    assert!(classes >= WORD, "the last quad reaches back into the row");
    let most = CHUNK_BYTES / operands[0].dtype.size().max(2);
    let looks_first = T::TOP == Top::Final && chunks(classes, most).nth(1).is_some();
    let mut rows = part.rows.filter(|&row| has_bit(wanted, row)).peekable();
    let Some(&first_row) = rows.peek() else { return };
    let mut next_rows = operands.map(|operand| sweep.row(operand, first_row));
    while let Some(row) = rows.next() {
        let next = rows.peek().copied().unwrap_or(part.next.start);
        let strips = next_rows;
        unrolled!(at < N => next_rows[at] = sweep.row(operands[at], next));
        let chunk = |at: usize, (first, len)| Chunk {
            scores: strips[at].skip(first),
            dtype: operands[at].dtype,
            first,
            len,
        };
        let (mut peaks, mut row_sums) = ([Peak::<F>::new(); N], RowSums::<S, F, K>::new(simd));
        if looks_first {
            for (at, (peak, room)) in peaks.iter_mut().zip(&mut sweep.room.widened).enumerate() {
                for classes in chunks(classes, most) {
                    peak.read(simd, pacer, chunk(at, classes), room);
                }
            }
        }
        for (first, len) in chunks(classes, most) {
            let (mut scores, mut ahead, before) = ([&[][..]; N], [(0, 0); N], peaks[0].top);
            for (at, room) in sweep.room.widened.iter_mut().enumerate().take(N) {
                let chunk = chunk(at, (first, len));
                scores[at] = if looks_first || T::TOP == Top::Unused {
                    chunk.read(simd, pacer, room)
                } else {
                    peaks[at].read(simd, pacer, chunk, room)
                };
                let next = match looks_first {
                    true => next_rows[at].skip(first),
                    false if first + len == classes => next_rows[at],
                    false => chunk.scores.skip(len),
                };
                ahead[at] = fetching(operands[at], chunk.scores.address(), next.address());
            }
            let rise: f64 = peaks[0].top.into() - before.into();
            if let Top::SoFar(powers) = T::TOP
                && first > 0
                && rise > 0.0
            {
                row_sums.scale(powers, (-rise).exp());
            }
            row_sums.add_chunk::<T, N>(scores, peaks.map(|peak| peak.top), ahead);
        }
        if T::TOP != Top::Unused {
            for (side, peak) in sides.iter_mut().zip(peaks) {
                (side.tops[row], side.predictions[row]) = peak.conclude();
            }
        }
        for (at, sums) in sums.iter_mut().enumerate() {
            sums[row] = F::of(row_sums.sum(at));
        }
    }
}

/// The first class and the length of each chunk. None is shorter than a quad.
#[cfg_attr(optimized, inline(always))]
fn chunks(classes: usize, most: usize) -> impl Iterator<Item = (usize, usize)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (first, left) = (end, classes - end);
        end += if left < most + WORD { left } else { most };
        (left > 0).then_some((first, end - first))
    })
}

/// The address to fetch from while a chunk is added up, and the bytes to move on for each score.
#[cfg_attr(optimized, inline(always))]
fn fetching(operand: &Operand<'_>, chunk: usize, next: usize) -> (usize, usize) {
    let size = if operand.has_contiguous_rows() { operand.dtype.size() } else { 0 };
    // What follows directly would be asked for too late.
    (chunk.wrapping_add(next.wrapping_sub(chunk).max(CHUNK_BYTES)), size)
}

/// Each sum is in three parts, from the most recent terms to those from before the top last rose.
struct RowSums<S: Simd, F: Real, const K: usize> {
    recent: [Vector<S, F>; K],
    total: [Vector<S, F>; K],
    scaled: [f64; K],
}

impl<S: Simd, F: Real, const K: usize> RowSums<S, F, K> {
    #[cfg_attr(optimized, inline(always))]
    fn new(simd: S) -> Self {
        let zeros = [SimdBase::splat(simd, F::of(0.0)); K];
        Self { recent: zeros, total: zeros, scaled: [0.0; K] }
    }

    #[cfg_attr(optimized, inline(always))]
    fn sum(&self, at: usize) -> f64 {
        self.scaled[at] + (self.total[at] + self.recent[at]).reduce_sum().into()
    }

    /// It works in `f64`, since the top of a sorted row rises in every chunk.
    #[cfg_attr(optimized, inline(always))]
    fn scale(&mut self, powers: [i32; K], factor: f64) {
        let mut scaled = [0.0; K];
        for (at, scaled) in scaled.iter_mut().enumerate() {
            // Odds against a top of minus infinity are not even numbers.
            let factor = factor.powi(powers[at]);
            *scaled = if factor == 0.0 { 0.0 } else { self.sum(at) * factor };
        }
        *self = Self { scaled, ..Self::new(self.total[0].token()) };
    }

    #[cfg_attr(optimized, inline(always))]
    fn add_chunk<T: Terms<F, N, K>, const N: usize>(
        &mut self,
        scores: [&[F]; N],
        tops: [F; N],
        mut ahead: [(usize, usize); N],
    ) {
        let (simd, step) = (self.total[0].token(), Quad::<S, F>::LEN);
        let mut quads = [Quad::splat(simd, F::of(0.0)); N];
        unrolled!(at < N => quads[at] = Quad::splat(simd, tops[at]));
        let (tops, len, mut rest) = (quads, scores[0].len(), scores);
        let cache = if T::TOP == Top::Final { Cache::L2 } else { Cache::L1 };
        while rest[0].len() >= step {
            for _ in 0..ROUND.min(rest[0].len() / step) {
                unrolled!(at < N => {
                    (quads[at], rest[at]) = (Quad::load(simd, rest[at], 0), &rest[at][step..]);
                    Quad::<S, F>::fetch(cache, ahead[at].0, ahead[at].1);
                    ahead[at].0 = ahead[at].0.wrapping_add(step * ahead[at].1);
                });
                match T::shortcut(quads, tops) {
                    Some(terms) => self.add(terms, T::SQUARED),
                    None => self.add(T::of(quads, tops), T::SQUARED),
                }
            }
            for (total, recent) in self.total.iter_mut().zip(&mut self.recent) {
                carry(total, recent);
            }
        }
        if !rest[0].is_empty() {
            // The last quad ends with the chunk, and so overlaps the one before it.
            let repeated = Passed::<S, F>::of_bits(simd, (1 << (step - rest[0].len())) - 1);
            unrolled!(at < N => {
                quads[at] = repeated.select(T::PADDING, Quad::load(simd, scores[at], len - step));
                Quad::<S, F>::fetch(cache, ahead[at].0, ahead[at].1);
            });
            self.add(T::of(quads, tops), T::SQUARED);
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn add(&mut self, terms: [Quad<S, F>; K], squared: [bool; K]) {
        for (at, (recent, &Quad([a, b, c, d]))) in self.recent.iter_mut().zip(&terms).enumerate() {
            *recent += match squared[at] {
                true => a.mul_add(a, b * b) + c.mul_add(c, d * d),
                false => (a + b) + (c + d),
            };
        }
    }
}
