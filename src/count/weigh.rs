//! Sums over a set of rows, added in an order that no instruction set changes.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};
use smallvec::SmallVec;

use crate::array::Pacer;
use crate::judge::{Stage, Verdicts};
use crate::simd::{WORD, Word, load, store};

/// Row `r` adds to the running sum `r % SUMS`, whatever the width of the machine's vectors.
const SUMS: usize = 16;
const LANES: usize = 8;

/// A number for each row of a block.
pub(crate) type Values<'a> = &'a [Word<f64>];

/// The sum over the counted rows of their weight times these factors.
pub(crate) fn weighted_sum(
    stage: &Stage<'_>,
    verdicts: &Verdicts<'_>,
    factors: &[Values<'_>],
) -> f64 {
    let factors: SmallVec<[_; 4]> = factors.iter().copied().chain(verdicts.weights).collect();
    sum_of(stage, &verdicts.marks.counted, &factors)
}

/// The sum over `rows` of the product of one to four factors.
pub(super) fn sum_of(stage: &Stage<'_>, rows: &[u64], factors: &[Values<'_>]) -> f64 {
    let (level, pacer) = (stage.level, stage.pacer);
    match *factors {
        [a] => dispatch!(level, simd => sum(simd, pacer, rows, [a])),
        [a, b] => dispatch!(level, simd => sum(simd, pacer, rows, [a, b])),
        [a, b, c] => dispatch!(level, simd => sum(simd, pacer, rows, [a, b, c])),
        [a, b, c, d] => dispatch!(level, simd => sum(simd, pacer, rows, [a, b, c, d])),
        _ => unreachable!("no sum has more factors"),
    }
}

/// Writes the product of the factors for each of `rows`, and 0 for every other row.
#[cfg_attr(optimized, inline(always))]
pub(super) fn write_products<S: Simd>(
    simd: S,
    rows: u64,
    factors: [Option<&Word<f64>>; 2],
    out: &mut Word<f64>,
) {
    let [a, b] = factors.map(|factor| factor.unwrap_or(&[1.0; WORD]));
    for at in (0..WORD).step_by(LANES) {
        store(only(simd, rows, at, product(simd, [a, b], at)), out, at);
    }
}

#[cfg_attr(optimized, inline(always))]
fn sum<S: Simd, const N: usize>(
    simd: S,
    pacer: &Pacer,
    rows: &[u64],
    factors: [Values<'_>; N],
) -> f64 {
    let mut sums = [f64x8::splat(simd, 0.0); SUMS / LANES];
    for (word, &rows) in pacer.paced(rows.iter().enumerate(), 60) {
        let mut words = [&factors[0][word]; N];
        for (each, factor) in words.iter_mut().zip(factors) {
            *each = &factor[word];
        }
        if rows == u64::MAX {
            for vector in 0..WORD / LANES {
                sums[vector % 2] += product(simd, words, vector * LANES);
            }
        } else {
            for vector in 0..WORD / LANES {
                let at = vector * LANES;
                sums[vector % 2] += only(simd, rows, at, product(simd, words, at));
            }
        }
    }
    sums.iter().flat_map(|sums| sums.as_slice()).sum()
}

#[cfg_attr(optimized, inline(always))]
fn product<S: Simd, const N: usize>(simd: S, factors: [&Word<f64>; N], at: usize) -> f64x8<S> {
    let mut product: f64x8<S> = load(simd, factors[0], at);
    for factor in &factors[1..] {
        product *= load::<S, f64x8<S>>(simd, *factor, at);
    }
    product
}

/// The values of a word's rows from `at`, with 0 for those that are not among `rows`.
#[cfg_attr(optimized, inline(always))]
fn only<S: Simd>(simd: S, rows: u64, at: usize, values: f64x8<S>) -> f64x8<S> {
    let own_bits = u64x8::from_fn(simd, |lane| 1 << (at + lane));
    (u64x8::splat(simd, rows) & own_bits).simd_eq(0).select(f64x8::splat(simd, 0.0), values)
}
