//! The rows in which two models predict the same class.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::weigh::sum_of;
use crate::judge::{Positions, Sides, Stage, Verdicts};
use crate::simd::{Lane, Lanes, Word, bits, count_ones, load};

/// Their weight. A row without a prediction agrees with nothing.
pub(crate) fn agreement(stage: &Stage<'_>, a: &Verdicts<'_>, b: &Verdicts<'_>) -> f64 {
    use Positions::{Bytes, Ints};
    let mut rows = a.marks.counted.clone();
    match (a.positions, b.positions) {
        (Some(Bytes(a)), Some(Bytes(b))) => {
            keep_agreeing(stage, a, b.predictions, b.classes, &mut rows)
        }
        (Some(Ints(a)), Some(Ints(b))) => {
            keep_agreeing(stage, a, b.predictions, b.classes, &mut rows)
        }
        (Some(Bytes(a)), Some(Ints(b))) | (Some(Ints(b)), Some(Bytes(a))) => {
            let wide = a.predictions.iter().map(|word| word.map(|byte| byte.to_u32() as i32));
            keep_agreeing(stage, b, &wide.collect::<Vec<_>>(), a.classes, &mut rows);
        }
        _ => unreachable!("a pair asks for predictions"),
    }
    match a.weights {
        Some(weights) => sum_of(stage, &rows, &[weights]),
        None => count_ones(stage.level, &rows) as f64,
    }
}

/// The other model has these `predictions` among this many `classes`.
fn keep_agreeing<L: Lane>(
    stage: &Stage<'_>,
    own: Sides<'_, L>,
    predictions: &[Word<L>],
    classes: usize,
    rows: &mut [u64],
) {
    #[cfg_attr(optimized, inline(always))]
    fn agreeing<S: Simd, L: Lane>(simd: S, a: &Word<L>, b: &Word<L>, last: L) -> u64 {
        // Positions are unsigned, and compare as signed ones with their top bit flipped.
        bits!(at by Lanes::<S, L>::LEN => {
            let ours: Lanes<S, L> = load(simd, a, at);
            ours.simd_eq(load::<S, Lanes<S, L>>(simd, b, at)) & (ours ^ L::MIN).simd_le(last ^ L::MIN)
        })
    }
    let last = own.classes.min(classes).saturating_sub(1) as i64;
    let last = L::of(last.min(L::of(-1).to_u32().into()));
    let words = own.predictions.iter().zip(predictions).zip(rows);
    dispatch!(stage.level, simd => for ((a, b), rows) in stage.pacer.paced(words, 14 * size_of::<L>()) {
        *rows &= agreeing(simd, a, b, last);
    });
}
