//! The rows in which two models predict the same class.

use fearless_simd::dispatch;

use super::weigh::sum_of;
use crate::NO_CLASS;
use crate::judge::{Positions, Stage, Verdicts};
use crate::simd::{Buffer, Lane, Word, count_ones, equal_to};

/// Their weight. An ignored id agrees with itself, and a row with a NaN score with nothing.
pub(crate) fn agreement(stage: &Stage<'_>, [a, b]: [&Verdicts<'_>; 2], room: &mut Buffer) -> f64 {
    use Positions::{Bytes, Ints};
    let counted = a.marks.counted.as_slice();
    let rows = room.elements(counted.len());
    match (a.positions, b.positions) {
        (Some(Bytes(a)), Some(Bytes(b))) => {
            stage.mark_same([a.predictions, b.predictions], counted, rows)
        }
        (Some(Ints(a)), Some(Ints(b))) => {
            stage.mark_same([a.predictions, b.predictions], counted, rows)
        }
        (Some(Bytes(a)), Some(Ints(b))) | (Some(Ints(b)), Some(Bytes(a))) => {
            let wide = a.predictions.iter().map(|word| word.map(|byte| byte.to_u32() as i32));
            stage.mark_same([&wide.collect::<Vec<_>>(), b.predictions], counted, rows);
        }
        _ => unreachable!("a pair asks for predictions"),
    }
    for verdicts in [a, b].into_iter().filter(|verdicts| verdicts.marks.nan_rows > 0) {
        match verdicts.positions {
            Some(Bytes(sides)) => leave_out_nans(stage, sides.predictions, rows),
            Some(Ints(sides)) => leave_out_nans(stage, sides.predictions, rows),
            None => {}
        }
    }
    match a.weights {
        Some(weights) => sum_of(stage, rows, &[weights]),
        None => count_ones(stage.level, rows) as f64,
    }
}

fn leave_out_nans<L: Lane>(stage: &Stage<'_>, predictions: &[Word<L>], rows: &mut [u64]) {
    dispatch!(stage.level, simd => for (predictions, rows) in predictions.iter().zip(rows) {
        *rows &= !equal_to(simd, predictions, L::of(NO_CLASS.into()));
    });
}
