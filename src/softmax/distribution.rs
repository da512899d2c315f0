//! Which rows of scores could be probabilities.

use fearless_simd::prelude::*;

use super::math::Real;
use super::quad::Quad;
use crate::DType;

/// What the sum of a row of probabilities may be off by. The rule is that of [`Self::allows`].
#[derive(Clone, Copy)]
pub(super) struct Slack {
    /// What the rounding of floats explains.
    pub rounding: f64,
    classes: usize,
}

/// Bounds that every distribution keeps, on what the sums of logits show anyway.
#[derive(Clone, Copy)]
pub(super) struct Suspicion {
    /// The least and the most that the scores add up to.
    totals: [f64; 2],
    /// The classes beside the top one.
    others: f64,
}

impl Suspicion {
    /// Far more than the error of a sum.
    const MARGIN: f64 = 1e-4;

    /// Rows of logits, among which are all whose scores could be probabilities. `sum` is that of the
    /// odds against the `top` score, and `target` is any score.
    #[cfg_attr(optimized, inline(always))]
    pub fn suspects<S: Simd, F: Real>(self, [top, target, sum]: [Quad<S, F>; 3]) -> u64 {
        let in_range = target.at_least(0.0) & top.at_most(self.totals[1] + Self::MARGIN);
        if in_range.bits() == 0 {
            return 0;
        }
        // The other scores add up to some `r`. Their exponentials then add up to least where they
        // are equal, and to most where one has it all. Up to 1.6, exp(r) <= 1 + r + 0.92 r^2.
        // A larger `r` takes so many classes that the margin covers it.
        let [least, most] = [(self.totals[0] - top).max(0.0), self.totals[1] - top];
        let least = least.mul_add(least.mul_add(0.5 / self.others.max(1.0), 1.0), self.others);
        let most = most.mul_add(most.mul_add(0.92, 1.0), self.others);
        let (rest, margin) = ((sum - 1.0) * top.exp(), Self::MARGIN * (self.others + 5.0));
        (in_range & rest.at_least(least - margin) & rest.at_most(most + margin)).bits()
    }
}

impl Slack {
    const DECIMALS: std::ops::RangeInclusive<i32> = 2..=6;

    pub fn new(dtype: DType, classes: usize) -> Self {
        // A softmax in bfloat16 rounds its divisor and its results, by 0.4% each, and a wider dtype
        // may hold what was once that. A 16-bit one may also hold the exponentials of rounded logs.
        let relative = if matches!(dtype, DType::F16 | DType::BF16) { 0.02 } else { 0.01 };
        // float16 flushes whatever is below 2^-25.
        Self { rounding: relative + classes as f64 / f64::from(1 << 25), classes }
    }

    /// No row that is further off is allowed.
    pub fn most(self) -> f64 {
        self.of_text(*Self::DECIMALS.start(), self.classes)
    }

    pub fn suspicion(self) -> Suspicion {
        Suspicion {
            totals: [1.0 - self.most(), 1.0 + self.most()],
            others: self.classes as f64 - 1.0,
        }
    }

    /// Whether scores, none of them negative, are a distribution. They are if their sum is within
    /// `rounding` of 1.
    ///
    /// Scores that all have 2 to 6 decimals were saved as text. Each may then be off by half of
    /// its last place, and all together by 0.5, except that a 0 cannot have been rounded up.
    pub fn allows(self, scores: &[f64]) -> bool {
        let excess = scores.iter().sum::<f64>() - 1.0;
        let rounded = scores.iter().filter(|&&score| excess < 0.0 || score != 0.0).count();
        let have = |decimals| {
            let scale = 10f64.powi(decimals);
            // The text may have been read as float32.
            let is_whole = |x: f64| (x - (x + 0.5) as u32 as f64).abs() <= x / f64::from(1 << 22);
            scores.iter().all(|score| is_whole(score * scale))
        };
        excess.abs() <= self.rounding
            || Self::DECIMALS
                .take_while(|&decimals| excess.abs() <= self.of_text(decimals, rounded))
                .any(have)
    }

    fn of_text(self, decimals: i32, rounded: usize) -> f64 {
        self.rounding + (rounded as f64 * 0.5 / 10f64.powi(decimals)).min(0.5)
    }
}

/// What is wrong with a row that is no distribution, for an error message.
pub(super) fn flaw(scores: &[f64]) -> String {
    let brief = |value: f64| format!("{:?}", format!("{value:.5e}").parse().unwrap_or(value));
    match scores.iter().copied().fold(0.0, f64::min) {
        0.0 => format!("a sum of {}", brief(scores.iter().sum())),
        lowest => brief(lowest),
    }
}
