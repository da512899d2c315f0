//! The rows in which two models predict the same class.

use fearless_simd::dispatch;

use super::weigh::sum_of;
use crate::NO_CLASS;
use crate::judge::{Positions, Stage, Verdicts};
use crate::simd::{Lane, Word, count_ones, equal, equal_to};

/// Their weight. An ignored id agrees with itself, and a row with a NaN score with nothing.
pub(crate) fn agreement(stage: &Stage<'_>, a: &Verdicts<'_>, b: &Verdicts<'_>) -> f64 {
    use Positions::{Bytes, Ints};
    let mut rows = a.marks.counted.clone();
    match (a.positions, b.positions) {
        (Some(Bytes(a)), Some(Bytes(b))) => {
            keep_equal(stage, a.predictions, b.predictions, &mut rows)
        }
        (Some(Ints(a)), Some(Ints(b))) => {
            keep_equal(stage, a.predictions, b.predictions, &mut rows)
        }
        (Some(Bytes(a)), Some(Ints(b))) | (Some(Ints(b)), Some(Bytes(a))) => {
            let wide = a.predictions.iter().map(|word| word.map(|byte| byte.to_u32() as i32));
            keep_equal(stage, &wide.collect::<Vec<_>>(), b.predictions, &mut rows);
        }
        _ => unreachable!("a pair asks for predictions"),
    }
    for verdicts in [a, b].into_iter().filter(|verdicts| verdicts.marks.nan_rows > 0) {
        match verdicts.positions {
            Some(Bytes(sides)) => leave_out_nans(stage, sides.predictions, &mut rows),
            Some(Ints(sides)) => leave_out_nans(stage, sides.predictions, &mut rows),
            None => {}
        }
    }
    match a.weights {
        Some(weights) => sum_of(stage, &rows, &[weights]),
        None => count_ones(stage.level, &rows) as f64,
    }
}

fn keep_equal<L: Lane>(stage: &Stage<'_>, a: &[Word<L>], b: &[Word<L>], rows: &mut [u64]) {
    let words = a.iter().zip(b).zip(rows);
    dispatch!(stage.level, simd => for ((a, b), rows) in stage.pacer.paced(words, 10 * size_of::<L>()) {
        *rows &= equal(simd, a, b);
    });
}

fn leave_out_nans<L: Lane>(stage: &Stage<'_>, predictions: &[Word<L>], rows: &mut [u64]) {
    dispatch!(stage.level, simd => for (predictions, rows) in predictions.iter().zip(rows) {
        *rows &= !equal_to(simd, predictions, L::of(NO_CLASS.into()));
    });
}
