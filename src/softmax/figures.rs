//! From each row's sums to its loss, confidence, Brier score and divergence.

use fearless_simd::prelude::*;

use super::distribution::Suspicion;
use super::math::Real;
use super::quad::{Passed, Quad, four};
use super::terms::odds;
use crate::simd::{WORD, Word};

/// Room for the loss, the confidence and the Brier score of a word's rows.
pub(super) type Figures<'a> = [&'a mut Word<f64>; 3];

/// Of logits, from the sums of their [`Odds`](super::terms::Odds). Returns some rows, among which
/// are all whose scores could be probabilities.
#[cfg_attr(optimized, inline(always))]
pub(super) fn of_logits<S: Simd, F: Real>(
    simd: S,
    [tops, targets, sums, squares]: [&Word<F>; 4],
    classes: usize,
    suspicion: Suspicion,
    [losses, confidences, briers]: Figures<'_>,
) -> u64 {
    let mut suspects = 0;
    for at in (0..WORD).step_by(Quad::<S, F>::LEN) {
        let (top, target) = (Quad::load(simd, tops, at), Quad::load(simd, targets, at));
        // The top's own odds are 1, which a shortcut may have rounded down.
        let (sum, squares) = (Quad::load(simd, sums, at).max(1.0), Quad::load(simd, squares, at));
        // 0, unless the top is NaN or infinite.
        let spoiled = top * 0.0;
        // Whole logits can lie further apart than the largest float.
        let half_loss = sum.ln_of_normal().mul_add(0.5, top * 0.5 - target * 0.5) + spoiled;
        let (share, own) = (1.0 / sum + spoiled, odds(target - top));
        let brier = misfit(sum, own, squares) * share * share * brier_scale(classes);
        half_loss.store_wide(2.0, losses, at);
        (sum + spoiled).store_wide(1.0, confidences, at);
        brier.store_wide(1.0, briers, at);
        suspects |= suspicion.suspects([top, target, sum]) << at;
    }
    // In `f32`, the 1/5 of five tied logits would fall in the bin above that edge.
    confidences.iter_mut().for_each(|sum| *sum = 1.0 / *sum);
    suspects
}

/// Of probabilities, from the sums of their squares.
#[cfg_attr(optimized, inline(always))]
pub(super) fn of_probabilities<S: Simd, F: Real>(
    simd: S,
    [tops, targets, squares]: [&Word<F>; 3],
    classes: usize,
    [losses, confidences, briers]: Figures<'_>,
) {
    for at in (0..WORD).step_by(Quad::<S, F>::LEN) {
        let (top, own) = (Quad::load(simd, tops, at), Quad::load(simd, targets, at));
        let brier = misfit(Quad::splat(simd, F::of(1.0)), own, Quad::load(simd, squares, at));
        // 0, unless the top is NaN.
        let spoiled = top * 0.0;
        (spoiled - own.ln()).store_wide(1.0, losses, at);
        top.store_wide(1.0, confidences, at);
        (brier * brier_scale(classes) + spoiled).store_wide(1.0, briers, at);
    }
}

/// The squared distance from terms to `whole` in the label's class and 0 in the others.
#[cfg_attr(optimized, inline(always))]
fn misfit<S: Simd, F: Real>(whole: Quad<S, F>, own: Quad<S, F>, squares: Quad<S, F>) -> Quad<S, F> {
    (whole - own).mul_add(whole - own, (squares - own * own).max(0.0))
}

fn brier_scale(classes: usize) -> f64 {
    if classes == 2 { 0.5 } else { 1.0 }
}

/// From the sums of [`Shares`](super::terms::Shares): the rows that are surely distributions, and
/// those that may be.
#[cfg_attr(optimized, inline(always))]
pub(super) fn distributions<S: Simd, F: Real>(
    simd: S,
    [sums, negatives]: [&Word<F>; 2],
    [rounding, most]: [f64; 2],
) -> [u64; 2] {
    let mut rows = [0; 2];
    for at in (0..WORD).step_by(Quad::<S, F>::LEN) {
        let off = (Quad::load(simd, sums, at) - 1.0).abs();
        let has_no_negative = Quad::load(simd, negatives, at).equals(0.0);
        // The margin leaves whatever the sum's own rounding could decide to a closer look.
        rows[0] |= (has_no_negative & off.at_most(rounding - 1e-5)).bits() << at;
        rows[1] |= (has_no_negative & off.at_most(most + 1e-5)).bits() << at;
    }
    rows
}

/// Of two models' logits, from the sums of their [`PairedOdds`](super::terms::PairedOdds). Returns
/// the rows for which `F` is not precise enough.
///
/// With means under the first model, KL = ln(mean(exp(v))) - mean(v).
#[cfg_attr(optimized, inline(always))]
pub(super) fn divergences<S: Simd, F: Real>(
    simd: S,
    words: [&Word<F>; 6],
    wide: &mut [Word<f64>; 6],
    out: &mut Word<f64>,
) -> u64 {
    /// The curved term is right to 2e-5 in `f32`, so this much of it is right to 0.1%.
    const LEAST_SHARE: f64 = 0.02;
    for (word, wide) in words.into_iter().zip(&mut *wide) {
        for at in (0..WORD).step_by(Quad::<S, F>::LEN) {
            Quad::load(simd, word, at).store_wide(1.0, wide, at);
        }
    }
    let ([tops_a, tops_b, sums_a, sums_b, linears, curves], mut unsure) = (&*wide, 0);
    for at in (0..WORD).step_by(Quad::<S, f64>::LEN) {
        let share = 1.0 / Quad::load(simd, sums_a, at);
        let linear = Quad::load(simd, linears, at) * share;
        let curved = Quad::load(simd, curves, at) * share;
        // Far apart, the two terms are large and cancel, and the plain ratio of the sums is better.
        let ratio = Quad::load(simd, sums_b, at) * share;
        let kl = curved.below(1.0).select(linear + curved, ratio - 1.0).ln_1p() - linear;
        let is_number =
            Quad::load(simd, tops_a, at).is_finite() & Quad::load(simd, tops_b, at).is_finite();
        // Sums of faint terms alone leave a trace.
        let is_sure = linear.is_finite() & (kl + 1e-15).at_least(curved.min(1.0) * LEAST_SHARE);
        unsure |= (is_number.bits() & !is_sure.bits()) << at;
        settle(kl, linear.is_finite(), is_number).store(out, at);
    }
    unsure
}

/// Of two models' probabilities: turns the sums of their [`LogRatios`](super::terms::LogRatios) into
/// the divergence of the rows as normalized. A sum that rounding left off 1 would drown a small one.
#[cfg_attr(optimized, inline(always))]
pub(super) fn settle_ratios<S: Simd>(simd: S, words: [&Word<f64>; 4], ratios: &mut Word<f64>) {
    for at in (0..WORD).step_by(Quad::<S, f64>::LEN) {
        let [top_a, top_b, sum_a, sum_b] = four!(word => Quad::load(simd, words[word], at));
        let kl = Quad::load(simd, ratios, at) / sum_a + (sum_b / sum_a).ln_of_normal();
        settle(kl, kl.is_finite(), top_a.is_finite() & top_b.is_finite()).store(ratios, at);
    }
}

#[cfg_attr(optimized, inline(always))]
pub(super) fn settle<S: Simd>(
    kl: Quad<S, f64>,
    is_finite: Passed<S, f64>,
    is_number: Passed<S, f64>,
) -> Quad<S, f64> {
    is_number.select(is_finite.select(kl.max(0.0), f64::INFINITY), f64::NAN)
}
