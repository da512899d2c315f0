//! Rows with one score, which predicts class 1 when it is above a threshold.
//!
//! Labels and predictions both come down to one bit for each row, and are compared as bits.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::ids::{IdLane, lane_bytes, mark_equal};
use super::stage::{Stage, none_of};
use super::{Buffers, Marks, Positions, Sides, fits, labels};
use crate::array::{Converted, Pacer};
use crate::simd::{WORD, Word, bits, load, store};
use crate::softmax::Sheet;
use crate::{Argument, DType, Error, Fault, NO_CLASS, Scale};

pub(super) fn cut<'a>(
    stage: &Stage<'a>,
    threshold: Option<f64>,
    buffers: &'a mut Buffers,
    marks: &mut Marks,
    loss: Option<(Scale, Sheet<'_>)>,
) -> Result<Option<Positions<'a>>, Error> {
    let (job, len) = (stage.job, stage.rows.len());
    if let Some(labels) = labels::known::<i8>(stage) {
        mark_ones(stage, labels, marks);
    } else {
        match lane_bytes(job, [job.y_true.dtype; 2]) {
            1 => read_labels::<i8>(stage, buffers, marks),
            2 => read_labels::<i16>(stage, buffers, marks),
            4 => read_labels::<i32>(stage, buffers, marks),
            _ => read_labels::<i64>(stage, buffers, marks),
        }?;
    }
    let Buffers { labels, predictions, others: scores, .. } = buffers;
    let mut out = stage.with_predictions.then(|| (labels.words(len), predictions.words(len)));
    let (y_pred, bytes) = (&job.y_pred, out.as_mut().map(|(a, b)| (&mut **a, &mut **b)));
    if y_pred.dtype.fits_f32() {
        let (scores, cut) = (stage.read::<f32>(y_pred, scores), Cut::new(y_pred.dtype, threshold));
        dispatch!(stage.level, simd => cut.compare(simd, stage.pacer, scores, marks, bytes))
    } else {
        let (scores, cut) = (stage.read::<f64>(y_pred, scores), Cut::new(y_pred.dtype, threshold));
        dispatch!(stage.level, simd => cut.compare(simd, stage.pacer, scores, marks, bytes))
    }
    .map_err(|row| stage.refuse(Argument::YPred, y_pred, row, Fault::NotAProbability))?;
    marks.hit_where_correct();
    let Some((labels, predictions)) = out else { return Ok(None) };
    let sides = Sides { labels, predictions, classes: 2, may_grow: false };
    if let Some((scale, sheet)) = loss {
        fits::of_binary(stage, scale, sides, scores, sheet);
    }
    Ok(Some(Positions::Bytes(sides)))
}

fn read_labels<L: IdLane>(
    stage: &Stage<'_>,
    buffers: &mut Buffers,
    marks: &mut Marks,
) -> Result<(), Error> {
    let labels = labels::read::<L>(stage, &mut buffers.labels, &mut buffers.scratch);
    let ceiling = mark_ones(stage, labels.words, marks);
    labels::screen(stage, &labels, ceiling, &mut marks.counted)
}

/// Marks the rows of class 1 as correct, which they would be if every score were above the cut.
/// Returns the ceiling of [`mark_equal`].
fn mark_ones<L: IdLane>(stage: &Stage<'_>, labels: &[Word<L>], marks: &mut Marks) -> u64 {
    let ones = [L::of(1); WORD];
    mark_equal(stage, labels, labels.iter().map(|_| &ones), &mut marks.correct)
}

/// The threshold, and the scores that are allowed, in the type that scores are read as.
#[derive(Clone, Copy)]
struct Cut<F> {
    threshold: F,
    lowest: F,
    highest: F,
    /// Less these bits, a score that is allowed is not above `highest` as an unsigned integer. That
    /// is a quicker test, which only -0.0 fails wrongly.
    untested: F,
}

/// Room for each row's label and prediction.
type Bytes<'a> = (&'a mut [Word<i8>], &'a mut [Word<i8>]);

impl<F: Converted + SimdFloatElement> Cut<F> {
    fn new(dtype: DType, threshold: Option<f64>) -> Self {
        let allowed =
            if threshold.is_some() { [-f64::INFINITY, f64::INFINITY] } else { [0.0, 1.0] };
        let [lowest, highest] = allowed.map(F::convert);
        let untested = F::convert(if threshold.is_some() { -0.0 } else { 0.0 });
        Self {
            threshold: F::convert(dtype.round(threshold.unwrap_or(0.5))),
            lowest,
            highest,
            untested,
        }
    }

    /// Turns the marks of [`mark_ones`] into the correct rows. Fails with the first counted row
    /// whose score is not allowed.
    #[cfg_attr(optimized, inline(always))]
    fn compare<S: Simd>(
        self,
        simd: S,
        pacer: &Pacer,
        scores: &[Word<F>],
        marks: &mut Marks,
        mut out: Option<Bytes<'_>>,
    ) -> Result<(), usize> {
        let lanes = F::Native::<S>::LEN;
        let highest = F::Native::<S>::splat(simd, self.highest).to_bits();
        let tested_bits = !F::Native::<S>::splat(simd, self.untested).to_bits();
        let rows = scores.iter().zip(&marks.counted).zip(&mut marks.correct);
        for (at, ((word, &counted), correct)) in pacer.paced(rows.enumerate(), 20 * size_of::<F>())
        {
            let ones = *correct;
            let mut largest = highest;
            let above = bits!(at by lanes => {
                let scores: F::Native<S> = load(simd, word, at);
                largest = (scores.to_bits() & tested_bits).max(largest);
                scores.simd_gt(self.threshold)
            });
            let mut nans = 0;
            if !largest.simd_le(highest).all_true() {
                let word = std::hint::black_box(word);
                nans = counted
                    & bits!(at by lanes => load::<S, F::Native<S>>(simd, word, at).is_nan());
                let allowed = bits!(at by lanes => self.allows::<S>(load(simd, word, at)));
                none_of(counted & !allowed & !nans, at)?;
                marks.nan_rows += u64::from(nans.count_ones());
            }
            *correct = counted & !nans & !(ones ^ above);
            if let Some((labels, predictions)) = &mut out {
                write_classes(simd, ones, 0, &mut labels[at]);
                write_classes(simd, above, nans, &mut predictions[at]);
            }
        }
        Ok(())
    }

    #[cfg_attr(optimized, inline(always))]
    fn allows<S: Simd>(self, scores: F::Native<S>) -> <F::Native<S> as SimdBase<S>>::Mask {
        scores.simd_ge(self.lowest) & scores.simd_le(self.highest)
    }
}

#[cfg_attr(optimized, inline(always))]
fn write_classes<S: Simd>(simd: S, ones: u64, nans: u64, out: &mut Word<i8>) {
    let [zero, one, none] = [0, 1, NO_CLASS as i8];
    for at in (0..WORD).step_by(S::i8s::LEN) {
        let is_one = S::mask8s::from_bitmask(simd, ones >> at);
        let class = is_one.select(S::i8s::splat(simd, one), S::i8s::splat(simd, zero));
        let is_nan = S::mask8s::from_bitmask(simd, nans >> at);
        store(is_nan.select(S::i8s::splat(simd, none), class), out, at);
    }
}
