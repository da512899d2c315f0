//! One score for each row, which is that of class 1. It has no sums, and is worked in `f64`.

use fearless_simd::prelude::*;

use super::figures::{Figures, settle};
use super::quad::{Passed, Quad};
use crate::Scale;
use crate::simd::{WORD, Word};

type Floats<S> = Quad<S, f64>;

/// Writes a word's figures, from its rows of label 1 and those that predict 1. Returns the rows
/// whose score is from 0 to 1.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn fit<S: Simd>(
    simd: S,
    scale: Scale,
    scores: &Word<f64>,
    [labels, predictions]: [u64; 2],
    [losses, confidences, briers]: Figures<'_>,
) -> u64 {
    let mut probabilities = 0;
    for at in (0..WORD).step_by(Floats::<S>::LEN) {
        let scores = Quad::load(simd, scores, at);
        let (coin, is_one) = (Coin::new(scale, scores), Passed::of_bits(simd, labels >> at));
        let wrong = is_one.select(coin.sides[0], coin.sides[1]);
        let confidence =
            Passed::of_bits(simd, predictions >> at).select(coin.sides[1], coin.sides[0]);
        coin.is_number.select(0.0 - coin.ln(is_one), f64::NAN).store(losses, at);
        coin.is_number.select(confidence, f64::NAN).store(confidences, at);
        coin.is_number.select(wrong * wrong, f64::NAN).store(briers, at);
        probabilities |= (scores.at_least(0.0) & scores.at_most(1.0)).bits() << at;
    }
    probabilities
}

/// Writes each row's KL(a || b).
#[cfg_attr(optimized, inline(always))]
pub(crate) fn diverge<S: Simd>(
    simd: S,
    scale: Scale,
    [a, b]: [&Word<f64>; 2],
    out: &mut Word<f64>,
) {
    for at in (0..WORD).step_by(Floats::<S>::LEN) {
        let (a, b) = (Quad::load(simd, a, at), Quad::load(simd, b, at));
        let (a, b) = (Coin::new(scale, a), Coin::new(scale, b));
        let mut kl = Quad::splat(simd, 0.0);
        for (side, bits) in [0, u64::MAX].into_iter().enumerate() {
            let is_one = Passed::of_bits(simd, bits);
            let (ours, theirs) = (a.ln(is_one), b.ln(is_one));
            kl = kl + ours.is_finite().select(a.sides[side] * (ours - theirs), 0.0);
        }
        settle(kl, kl.is_finite(), a.is_number & b.is_number).store(out, at);
    }
}

/// The probabilities of both classes, each to its own full precision.
struct Coin<S: Simd> {
    scale: Scale,
    scores: Floats<S>,
    sides: [Floats<S>; 2],
    /// For a logit, the odds of the less likely class.
    odds: Floats<S>,
    is_number: Passed<S, f64>,
}

impl<S: Simd> Coin<S> {
    #[cfg_attr(optimized, inline(always))]
    fn new(scale: Scale, scores: Floats<S>) -> Self {
        /// The exponential of this is near the smallest normal number.
        const LEAST: f64 = -708.0;
        let is_number = scores.below(f64::INFINITY);
        if scale == Scale::Probabilities {
            return Self { scale, scores, sides: [1.0 - scores, scores], odds: scores, is_number };
        }
        let gap = 0.0 - scores.abs();
        let odds = gap.above(LEAST).select(gap.max(LEAST).exp(), 0.0);
        let likely = 1.0 / (odds + 1.0);
        let (unlikely, is_one) = (odds * likely, scores.above(0.0));
        let sides = [is_one.select(unlikely, likely), is_one.select(likely, unlikely)];
        Self { scale, scores, sides, odds, is_number }
    }

    /// The logarithm of one side.
    #[cfg_attr(optimized, inline(always))]
    fn ln(&self, is_one: Passed<S, f64>) -> Floats<S> {
        if self.scale == Scale::Logits {
            return is_one.select(self.scores, 0.0 - self.scores).min(0.0) - self.odds.ln_1p();
        }
        // What 1 - p rounded away is put back. It is 0 unless that side is above a half.
        let lost = is_one.select(0.0, (1.0 - self.sides[0]) - self.scores);
        is_one.select(self.scores, self.sides[0]).ln() + lost / self.sides[0].max(0.5)
    }
}
