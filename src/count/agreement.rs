//! The rows in which two models predict the same class.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::histogram::widen;
use super::weigh::sum_of;
use crate::judge::{Positions, Sides, Stage, Verdicts};
use crate::simd::{Lane, WORD, bits, count_ones, load};

/// Their weight. A row without a prediction agrees with nothing.
pub(crate) fn agreement(stage: &Stage<'_>, a: &Verdicts<'_>, b: &Verdicts<'_>) -> f64 {
    use Positions::{Bytes, Ints};
    let mut rows = a.marks.counted.clone();
    match (a.positions, b.positions) {
        (Some(Bytes(a)), Some(Bytes(b))) => keep_agreeing(stage, a, b, &mut rows),
        (Some(Ints(a)), Some(Ints(b))) => keep_agreeing(stage, a, b, &mut rows),
        (Some(Bytes(a)), Some(Ints(b))) | (Some(Ints(b)), Some(Bytes(a))) => {
            keep_agreeing(stage, a, b, &mut rows);
        }
        _ => unreachable!("a pair asks for predictions"),
    }
    match a.weights {
        Some(weights) => sum_of(stage, &rows, &[weights]),
        None => count_ones(stage.level, &rows) as f64,
    }
}

fn keep_agreeing<A: Lane, B: Lane>(
    stage: &Stage<'_>,
    a: Sides<'_, A>,
    b: Sides<'_, B>,
    rows: &mut [u64],
) {
    #[cfg_attr(optimized, inline(always))]
    fn agreeing<S: Simd>(simd: S, a: &[u32; WORD], b: &[u32; WORD], classes: u32) -> u64 {
        bits!(at by S::u32s::LEN => {
            let ours: S::u32s = load(simd, a, at);
            ours.simd_eq(load::<S, S::u32s>(simd, b, at)) & ours.simd_lt(classes)
        })
    }
    let (classes, mut room_a, mut room_b) = (a.classes.min(b.classes) as u32, [0; WORD], [0; WORD]);
    let words = a.predictions.iter().zip(b.predictions).zip(rows);
    dispatch!(stage.level, simd => for ((a, b), rows) in stage.pacer.paced(words, 50) {
        *rows &= agreeing(simd, widen(simd, a, &mut room_a), widen(simd, b, &mut room_b), classes);
    });
}
