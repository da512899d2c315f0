//! The weight of a set of rows, added in an order that no instruction set changes.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, u64x8};

use crate::array::Pacer;
use crate::judge::Stage;
use crate::simd::{WORD, Word, load};

/// Row `r` adds to the running sum `r % SUMS`, whatever the width of the machine's vectors.
const SUMS: usize = 16;

pub(super) fn weight_of(stage: &Stage<'_>, rows: &[u64], weights: &[Word<f64>]) -> f64 {
    dispatch!(stage.level, simd => sum::<_, false>(simd, stage.pacer, rows, weights))
}

pub(super) fn squared_weight_of(stage: &Stage<'_>, rows: &[u64], weights: &[Word<f64>]) -> f64 {
    dispatch!(stage.level, simd => sum::<_, true>(simd, stage.pacer, rows, weights))
}

#[cfg_attr(optimized, inline(always))]
fn sum<S: Simd, const SQUARED: bool>(
    simd: S,
    pacer: &Pacer,
    rows: &[u64],
    weights: &[Word<f64>],
) -> f64 {
    let (zero, lanes) = (f64x8::splat(simd, 0.0), f64x8::<S>::LEN);
    let own_bits = [0, 8].map(|first| u64x8::from_fn(simd, |lane| 1 << (first + lane)));
    let mut sums = [zero; SUMS / 8];
    for (&rows, weights) in pacer.paced(rows.iter().zip(weights), 60) {
        let terms = |at| {
            let weights: f64x8<S> = load(simd, weights, at);
            if SQUARED { weights * weights } else { weights }
        };
        if rows == u64::MAX {
            for vector in 0..WORD / lanes {
                sums[vector % 2] += terms(vector * lanes);
            }
            continue;
        }
        for round in 0..WORD / SUMS {
            let rows = u64x8::splat(simd, rows) >> (round * SUMS) as u32;
            for (half, (sum, own_bits)) in sums.iter_mut().zip(own_bits).enumerate() {
                let left_out = (rows & own_bits).simd_eq(0);
                *sum += left_out.select(zero, terms(round * SUMS + half * lanes));
            }
        }
    }
    sums.iter().flat_map(|sums| sums.as_slice()).sum()
}
