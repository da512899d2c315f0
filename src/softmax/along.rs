//! Sums over long rows, where a vector holds part of one row.
//!
//! ```text
//! for each wanted row, and each chunk of it:
//!     widen the chunk, unless it can be read as it lies
//!     for each quad of scores: add their terms, and fetch as much of the next part
//! ```

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::math::Real;
use super::quad::{Passed, Quad, Vector};
use super::sweep::{Pass, Sweep};
use super::terms::{Terms, carry};
use crate::array::{Lookahead, Operand, Run};
use crate::simd::{WORD, has_bit};

/// The scores that are widened at a time, which then stay in L1.
const CHUNK: usize = 2048;
/// The quads that are added up between two carries.
const ROUND: usize = 4;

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
    Pass { operands, part, wanted, tops, mut sums, .. }: Pass<'_, F, N, K>,
) {
    let (classes, step) = (operands[0].columns.len, Quad::<S, F>::LEN);
    assert!(classes >= WORD, "the last quad reaches back into the row");
    let mut ahead = operands.map(|operand| sweep.lookahead(operand, &part.next));
    let mut seen = 0;
    for row in part.rows.filter(|&row| has_bit(wanted, row)) {
        let runs = operands.map(|operand| operand.run_from(sweep.rows.start + row));
        let mut row_sums = RowSums::<S, F, N, K>::new(simd, tops.map(|tops| tops[row]));
        let mut from = 0;
        while from < classes {
            // No chunk is left shorter than a quad.
            let len = if classes - from < CHUNK + WORD { classes - from } else { CHUNK };
            let scores = chunks(sweep, operands, runs, from..from + len);
            let mut rest = scores;
            while rest[0].len() >= step {
                let round = ROUND.min(rest[0].len() / step);
                seen += round * step;
                fetch(&mut ahead, seen);
                for _ in 0..round {
                    let mut quads = row_sums.tops;
                    for (quad, rest) in quads.iter_mut().zip(&mut rest) {
                        (*quad, *rest) = (Quad::load(simd, rest, 0), &rest[step..]);
                    }
                    match T::shortcut(quads, row_sums.tops) {
                        Some(terms) => row_sums.add(terms),
                        None => row_sums.add(T::of(quads, row_sums.tops)),
                    }
                }
                row_sums.carry();
            }
            if !rest[0].is_empty() {
                // The last quad ends with the row, and so overlaps the one before it.
                seen += rest[0].len();
                let repeated = Passed::<S, F>::of_bits(simd, (1 << (step - rest[0].len())) - 1);
                let mut quads = row_sums.tops;
                for (quad, scores) in quads.iter_mut().zip(scores) {
                    *quad = repeated.select(T::PADDING, Quad::load(simd, scores, len - step));
                }
                row_sums.add(T::of(quads, row_sums.tops));
            }
            from += len;
        }
        for (at, sums) in sums.iter_mut().enumerate() {
            sums[row] = (row_sums.total[at] + row_sums.recent[at]).reduce_sum();
        }
    }
}

/// Asks for as many of the next part's scores as have been seen of this one's.
#[cfg_attr(optimized, inline(always))]
fn fetch<const N: usize>(ahead: &mut [(Lookahead, usize); N], seen: usize) {
    for (lookahead, size) in ahead {
        lookahead.pass(seen * *size);
    }
}

/// These classes of a row of each operand: in place if that can be, and otherwise widened.
#[cfg_attr(optimized, inline(always))]
fn chunks<'a, F: Real, const N: usize>(
    sweep: &'a mut Sweep<'_>,
    operands: [&'a Operand<'_>; N],
    runs: [Run; N],
    classes: std::ops::Range<usize>,
) -> [&'a [F]; N] {
    let (mut chunks, len): ([&[F]; N], _) = ([&[]; N], classes.len());
    for (at, room) in sweep.room.widened.iter_mut().enumerate().take(N) {
        let (dtype, strip) =
            (operands[at].dtype, operands[at].across(runs[at], 0).skip(classes.start));
        chunks[at] = &strip.in_place(dtype, len).unwrap_or_else(|| {
            let room = room.elements(len);
            strip.convert(dtype, sweep.level, sweep.pacer, room);
            room
        })[..len];
    }
    chunks
}

struct RowSums<S: Simd, F: Real, const N: usize, const K: usize> {
    tops: [Quad<S, F>; N],
    total: [Vector<S, F>; K],
    recent: [Vector<S, F>; K],
}

impl<S: Simd, F: Real, const N: usize, const K: usize> RowSums<S, F, N, K> {
    #[cfg_attr(optimized, inline(always))]
    fn new(simd: S, tops: [F; N]) -> Self {
        let zero = Quad::splat(simd, F::of(0.0));
        let mut sums = Self { tops: [zero; N], total: [zero.0[0]; K], recent: [zero.0[0]; K] };
        for (quad, top) in sums.tops.iter_mut().zip(tops) {
            *quad = Quad::splat(simd, top);
        }
        sums
    }

    #[cfg_attr(optimized, inline(always))]
    fn add(&mut self, terms: [Quad<S, F>; K]) {
        for (recent, &Quad([a, b, c, d])) in self.recent.iter_mut().zip(&terms) {
            *recent += (a + b) + (c + d);
        }
    }

    #[cfg_attr(optimized, inline(always))]
    fn carry(&mut self) {
        for (total, recent) in self.total.iter_mut().zip(&mut self.recent) {
            carry(total, recent);
        }
    }
}
