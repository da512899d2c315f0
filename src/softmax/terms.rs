//! What is added up over each row's classes.

use fearless_simd::prelude::*;

use super::math::Real;
use super::quad::Quad;

/// `K` terms for each class of `N` models. The terms of a row with a NaN mean nothing.
pub(super) trait Terms<F: Real, const N: usize, const K: usize> {
    /// A score that adds next to nothing.
    const PADDING: f64;
    /// The terms whose squares are added up, which takes no more than adding them does.
    const SQUARED: [bool; K] = [false; K];
    const TOP: Top<K>;
    /// Very roughly, the instructions for each vector.
    const EFFORT: usize;

    /// `tops` are the rows' largest scores.
    fn of<S: Simd>(scores: [Quad<S, F>; N], tops: [Quad<S, F>; N]) -> [Quad<S, F>; K];

    /// The same by a quicker way, if all of these scores allow it. Its last digits differ, so it is
    /// only for scores of one row, which then does not depend on its neighbours.
    #[cfg_attr(optimized, inline(always))]
    fn shortcut<S: Simd>(_: [Quad<S, F>; N], _: [Quad<S, F>; N]) -> Option<[Quad<S, F>; K]> {
        None
    }
}

/// What `K` sums need of a row's largest score.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Top<const K: usize> {
    Unused,
    /// When it rises by `r`, each sum is multiplied by this power of `exp(-r)`.
    SoFar([i32; K]),
    /// It must be known before any term.
    Final,
}

/// Of logits: the odds of each class against the top one, and their squares.
pub(super) struct Odds;

impl<F: Real> Terms<F, 1, 2> for Odds {
    const PADDING: f64 = f64::NEG_INFINITY;
    const SQUARED: [bool; 2] = [false, true];
    const TOP: Top<2> = Top::SoFar([1, 2]);
    const EFFORT: usize = 16;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>([scores]: [Quad<S, F>; 1], [tops]: [Quad<S, F>; 1]) -> [Quad<S, F>; 2] {
        [odds(scores - tops); 2]
    }
}

/// For a logit that is `gap` from the top. Fainter odds, a masked class's too, are raised to ones
/// that no sum can show.
#[cfg_attr(optimized, inline(always))]
pub(super) fn odds<S: Simd, F: Real>(gap: Quad<S, F>) -> Quad<S, F> {
    gap.max(F::FAINT).exp()
}

/// Of what may be probabilities: the scores, their squares, and the negative scores.
pub(super) struct Shares;

impl<F: Real> Terms<F, 1, 3> for Shares {
    const PADDING: f64 = 0.0;
    const SQUARED: [bool; 3] = [false, true, false];
    // The terms do without it, but the confidence and the prediction do not.
    const TOP: Top<3> = Top::SoFar([0; 3]);
    const EFFORT: usize = 8;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>([scores]: [Quad<S, F>; 1], _: [Quad<S, F>; 1]) -> [Quad<S, F>; 3] {
        // A subnormal square can be very slow.
        [scores, scores.max(1e-18), scores.min(0.0)]
    }
}

/// Of two models' logits: the [`Odds`] of each, and then two terms for their divergence.
///
/// With `v` for how much nearer to its top a logit is in the second model, those are `v` and
/// `exp(v) - 1 - v`, each times the first model's odds. The last is never negative and is of the
/// divergence's own size, so it keeps its precision however close the models are.
///
/// The sum of `v` is NaN if the second model masks a class that the first does not, or nearly does.
pub(super) struct PairedOdds;

impl<F: Real> Terms<F, 2, 6> for PairedOdds {
    const PADDING: f64 = f64::NEG_INFINITY;
    const SQUARED: [bool; 6] = [false, true, false, true, false, false];
    const TOP: Top<6> = Top::Final;
    const EFFORT: usize = 50;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>(scores: [Quad<S, F>; 2], tops: [Quad<S, F>; 2]) -> [Quad<S, F>; 6] {
        let (gap_a, gap_b) = (scores[0] - tops[0], scores[1] - tops[1]);
        let (a, b) = (odds(gap_a), odds(gap_b));
        // A class that both mask has a NaN here, which fails each comparison.
        let v = gap_b - gap_a;
        let linear = gap_a.above(F::FAINT).select(a * v, 0.0);
        let curved = v.abs().below(F::NEAR).select(linear * v * series(v, 4), b - a - linear);
        [a, a, b, b, v.below(-F::FAR).or_nan(linear), curved]
    }

    /// Where the models are near, the series also gives the second one's odds.
    #[cfg_attr(optimized, inline(always))]
    fn shortcut<S: Simd>(
        scores: [Quad<S, F>; 2],
        tops: [Quad<S, F>; 2],
    ) -> Option<[Quad<S, F>; 6]> {
        let gap_a = scores[0] - tops[0];
        let v = (scores[1] - tops[1]) - gap_a;
        if !v.abs().below(F::NEAR).all() {
            return None;
        }
        let a = odds(gap_a);
        let linear = a * v;
        let curved = linear * v * series(v, 5);
        let b = a + (linear + curved);
        Some([a, a, b, b, linear, curved])
    }
}

/// The first `terms` of `(exp(v) - 1 - v) / v^2`.
#[cfg_attr(optimized, inline(always))]
fn series<S: Simd, F: Real>(v: Quad<S, F>, terms: usize) -> Quad<S, F> {
    const FACTORIALS: [f64; 5] = [2.0, 6.0, 24.0, 120.0, 720.0];
    let mut sum = Quad::splat(v.simd(), F::of(1.0 / FACTORIALS[terms - 1]));
    for factorial in FACTORIALS[..terms - 1].iter().rev() {
        sum = sum.mul_add(v, 1.0 / factorial);
    }
    sum
}

/// Of two models' probabilities: `a ln(a / b)`. The sum is not finite if some `b` alone is 0.
pub(super) struct LogRatios;

impl Terms<f64, 2, 1> for LogRatios {
    const PADDING: f64 = 0.0;
    const TOP: Top<1> = Top::Unused;
    const EFFORT: usize = 60;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>([a, b]: [Quad<S, f64>; 2], _: [Quad<S, f64>; 2]) -> [Quad<S, f64>; 1] {
        [a.above(0.0).select(a * (a.ln() - b.ln()), 0.0)]
    }
}

/// Of one-hot labels: 0 and 1 for themselves, and 2 for any other entry.
pub(super) struct Ones;

impl<F: Real> Terms<F, 1, 1> for Ones {
    const PADDING: f64 = 0.0;
    const TOP: Top<1> = Top::Unused;
    const EFFORT: usize = 6;

    #[cfg_attr(optimized, inline(always))]
    fn of<S: Simd>([entries]: [Quad<S, F>; 1], _: [Quad<S, F>; 1]) -> [Quad<S, F>; 1] {
        [(entries.equals(0.0) | entries.equals(1.0)).select(entries, 2.0)]
    }
}

/// Moves `recent` into `total`, and leaves in it what that rounded away.
///
/// This is Kahan's summation, done once for every few terms. Without it, the error would grow with
/// the classes: many small terms can each be lost against a large sum.
#[cfg_attr(optimized, inline(always))]
pub(super) fn carry<V: Copy + std::ops::Add<Output = V> + std::ops::Sub<Output = V>>(
    total: &mut V,
    recent: &mut V,
) {
    let sum = *total + *recent;
    (*total, *recent) = (sum, *recent - (sum - *total));
}
