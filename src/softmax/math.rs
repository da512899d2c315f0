//! The exponential and the logarithm, in vectors.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use super::quad::{Quad, Vector, four};
use crate::Element;
use crate::array::Converted;
use crate::simd::{fuses_multiply_add, store};

/// A float that scores are widened to.
pub(crate) trait Real: Converted + Element + SimdFloatElement + Into<f64> {
    const FRACTION_BITS: u32;
    /// The exponent of the smallest normal number, negated, plus one.
    const BIAS: f64;
    /// The square of its exponential is still a normal number. Subnormal ones can be very slow.
    const FAINT: f64;
    /// A difference of logits beyond this can matter even in a class that is fainter than that.
    const FAR: f64;
    /// Below this, four terms of the series of `exp(x) - 1 - x` beat the subtraction.
    const NEAR: f64;
    /// The polynomial `exp(x)` within `ln(2) / 2` of 0, from the highest power down.
    const EXP: &[f64];
    /// The terms of the series of `atanh` that reach full precision.
    const ATANH_TERMS: usize;

    fn of(value: f64) -> Self;
    /// Writes each lane times `factor` to the start of `out`.
    fn store_wide<S: Simd>(vector: Vector<S, Self>, factor: f64, out: &mut [f64]);
}

impl Real for f32 {
    const FRACTION_BITS: u32 = 23;
    const BIAS: f64 = 127.0;
    const FAINT: f64 = -43.0;
    const FAR: f64 = 1e9;
    const NEAR: f64 = 0.25;
    /// The least relative error, 9.5e-8, of any that gives exactly 1 at 0.
    const EXP: &[f64] = &[0.0082903085, 0.041897964, 0.16667637, 0.4999915, 0.9999997, 1.0];
    const ATANH_TERMS: usize = 5;

    #[cfg_attr(optimized, inline(always))]
    fn of(value: f64) -> Self {
        value as f32
    }

    #[cfg_attr(optimized, inline(always))]
    fn store_wide<S: Simd>(vector: S::f32s, factor: f64, out: &mut [f64]) {
        let (low, high) = vector.widen();
        store(low * factor, out, 0);
        store(high * factor, out, S::f64s::LEN);
    }
}

impl Real for f64 {
    const FRACTION_BITS: u32 = 52;
    const BIAS: f64 = 1023.0;
    const FAINT: f64 = -350.0;
    const FAR: f64 = f64::MAX;
    const NEAR: f64 = 1.0 / 128.0;
    /// Taylor's, whose next term is 1.7e-16.
    const EXP: &[f64] = &{
        let (mut terms, mut power) = ([1.0; 13], 1);
        while power < terms.len() {
            terms[12 - power] = terms[13 - power] / power as f64;
            power += 1;
        }
        terms
    };
    const ATANH_TERMS: usize = 10;

    #[cfg_attr(optimized, inline(always))]
    fn of(value: f64) -> Self {
        value
    }

    #[cfg_attr(optimized, inline(always))]
    fn store_wide<S: Simd>(vector: S::f64s, factor: f64, out: &mut [f64]) {
        store(vector * factor, out, 0);
    }
}

impl<S: Simd, F: Real> Quad<S, F> {
    /// From here up, floats are whole numbers, and hold them in their low bits.
    const WHOLE: f64 = (1u64 << F::FRACTION_BITS) as f64;

    /// Where the result is a normal number. Anything else, NaN included, gives some number.
    #[cfg_attr(optimized, inline(always))]
    pub fn exp(self) -> Self {
        // exp(x) = 2^n exp(x - n ln 2), for the nearest whole n.
        let shifted = self.mul_add(LOG2_E, 1.5 * Self::WHOLE);
        let n = shifted - 1.5 * Self::WHOLE;
        let rest = if fuses_multiply_add(self.simd()) {
            n.mul_add(-LN_2, self)
        } else {
            // The head has so few bits that its product is not rounded.
            const HEAD: f64 = 355.0 / 512.0;
            n.mul_add(HEAD - LN_2, n.mul_add(-HEAD, self))
        };
        let mut power = Self::splat(self.simd(), F::of(F::EXP[0]));
        for &coefficient in &F::EXP[1..] {
            power = power.mul_add(rest, coefficient);
        }
        Self(four!(at => SimdFloat::from_bits(
            power.0[at].to_bits() + (shifted.0[at].to_bits() << F::FRACTION_BITS)
        )))
    }

    /// Of positive, normal numbers. Anything else, NaN included, gives some number.
    #[cfg_attr(optimized, inline(always))]
    pub fn ln_of_normal(self) -> Self {
        // x = 2^n m, where m is within a factor of sqrt(2) of 1. The sum carries into the exponent
        // just where the fraction reaches sqrt(2).
        let [one, root, exponents, whole] = four!(at => {
            let value = [1.0, FRAC_1_SQRT_2, f64::INFINITY, Self::WHOLE][at];
            Vector::<S, F>::splat(self.simd(), F::of(value)).to_bits()
        });
        let power = four!(at => (self.0[at].to_bits() + (one - root)) & exponents);
        let m = Self(four!(at => SimdFloat::from_bits(self.0[at].to_bits() + one - power[at])));
        let n = Self(four!(at => SimdFloat::from_bits(power[at] >> F::FRACTION_BITS | whole)))
            - (Self::WHOLE + F::BIAS);
        // ln(m) = 2 atanh(s) = 2 (s + s^3 / 3 + s^5 / 5 + ...)
        let s = (m - 1.0) / (m + 1.0);
        let (square, coefficient) = (s * s, |term: usize| 2.0 / (2 * term + 1) as f64);
        let mut series = Self::splat(self.simd(), F::of(coefficient(F::ATANH_TERMS - 1)));
        for term in (0..F::ATANH_TERMS - 1).rev() {
            series = series.mul_add(square, coefficient(term));
        }
        n.mul_add(LN_2, s * series)
    }

    /// Of finite numbers from 0 up.
    #[cfg_attr(optimized, inline(always))]
    pub fn ln(self) -> Self {
        let is_tiny = self.below(1e-30);
        let scaled = (self * is_tiny.select(Self::WHOLE, 1.0)).ln_of_normal();
        let logs = scaled - is_tiny.select(f64::from(F::FRACTION_BITS) * LN_2, 0.0);
        self.equals(0.0).select(f64::NEG_INFINITY, logs)
    }

    /// `ln(1 + x)` above -1, to the full precision of a small `x`.
    #[cfg_attr(optimized, inline(always))]
    pub fn ln_1p(self) -> Self {
        // What the sum rounded away is put back along the logarithm's slope.
        let sum = self + 1.0;
        sum.ln_of_normal() + (self - (sum - 1.0)) / sum
    }
}
