//! Four vectors of floats that go through each operation together.
//!
//! An exponential is a chain of a dozen steps that each wait for the last. A processor does not look
//! far enough ahead to overlap several chains by itself, so they are written out side by side.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Sub};

use fearless_simd::prelude::*;

use super::math::Real;
use crate::array::{Cache, prefetch};
use crate::simd::{LINE, load, store};

/// An array of `$value` for each `$at` below 4, without a loop.
macro_rules! four {
    ($at:ident => $value:expr) => {
        four!($at, $value; 0 1 2 3)
    };
    ($at:ident, $value:expr; $($index:literal)*) => {
        [$({
            let $at: usize = $index;
            $value
        }),*]
    };
}
pub(super) use four;

pub(super) type Vector<S, F> = <F as SimdFloatElement>::Native<S>;

#[derive(Clone, Copy)]
pub(super) struct Quad<S: Simd, F: Real>(pub [Vector<S, F>; 4]);

/// The lanes of a [`Quad`] that passed a comparison.
#[derive(Clone, Copy)]
pub(super) struct Passed<S: Simd, F: Real>([<Vector<S, F> as SimdBase<S>>::Mask; 4]);

/// The other side of an operation: a quad, or one number for all lanes.
pub(super) trait Spread<S: Simd, F: Real>: Copy {
    fn spread(self, simd: S) -> Quad<S, F>;
}

impl<S: Simd, F: Real> Spread<S, F> for Quad<S, F> {
    #[cfg_attr(optimized, inline(always))]
    fn spread(self, _: S) -> Self {
        self
    }
}

impl<S: Simd, F: Real> Spread<S, F> for f64 {
    #[cfg_attr(optimized, inline(always))]
    fn spread(self, simd: S) -> Quad<S, F> {
        Quad::splat(simd, F::of(self))
    }
}

macro_rules! lanewise {
    ($($name:ident -> $Result:ident: $operation:ident),*) => {
        $(#[cfg_attr(optimized, inline(always))]
        pub fn $name(self, other: impl Spread<S, F>) -> $Result<S, F> {
            let other = other.spread(self.simd());
            $Result(four!(at => self.0[at].$operation(other.0[at])))
        })*
    };
}

impl<S: Simd, F: Real> Quad<S, F> {
    /// It divides a word.
    pub const LEN: usize = 4 * Self::LANES;
    pub const LANES: usize = Vector::<S, F>::LEN;

    #[cfg_attr(optimized, inline(always))]
    pub fn splat(simd: S, value: F) -> Self {
        Self([SimdBase::splat(simd, value); 4])
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn load(simd: S, values: &[F], from: usize) -> Self {
        let values = &values[from..from + Self::LEN];
        Self(four!(at => load(simd, values, at * Self::LANES)))
    }

    /// Asks for a quad of scores of `size` bytes. Asking twice for a line of narrow ones is quicker
    /// than a loop.
    #[cfg_attr(optimized, inline(always))]
    pub fn fetch(cache: Cache, address: usize, size: usize) {
        let in_line = LINE / size_of::<F>();
        for line in 0..Self::LEN.div_ceil(in_line) {
            prefetch(cache, address.wrapping_add(line * in_line * size));
        }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn store(self, out: &mut [F], from: usize) {
        let out = &mut out[from..from + Self::LEN];
        let _ = four!(at => store(self.0[at], out, at * Self::LANES));
    }

    /// Stores it as `f64`, times `factor`.
    #[cfg_attr(optimized, inline(always))]
    pub fn store_wide(self, factor: f64, out: &mut [f64], from: usize) {
        let out = &mut out[from..from + Self::LEN];
        let _ = four!(at => F::store_wide::<S>(self.0[at], factor, &mut out[at * Self::LANES..]));
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn simd(self) -> S {
        self.0[0].token()
    }

    // Of a NaN and a number, `max` and `min` may give either.
    lanewise!(max -> Quad: max, min -> Quad: min);
    lanewise!(equals -> Passed: simd_eq, below -> Passed: simd_lt, above -> Passed: simd_gt);
    lanewise!(at_most -> Passed: simd_le, at_least -> Passed: simd_ge);

    #[cfg_attr(optimized, inline(always))]
    pub fn abs(self) -> Self {
        Self(four!(at => self.0[at].abs()))
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn is_finite(self) -> Passed<S, F> {
        self.abs().below(f64::INFINITY)
    }

    /// It is rounded once or twice, whichever is quicker.
    #[cfg_attr(optimized, inline(always))]
    pub fn mul_add(self, factor: impl Spread<S, F>, term: impl Spread<S, F>) -> Self {
        let (factor, term) = (factor.spread(self.simd()), term.spread(self.simd()));
        Self(four!(at => self.0[at].mul_add(factor.0[at], term.0[at])))
    }
}

impl<S: Simd, F: Real> Passed<S, F> {
    #[cfg_attr(optimized, inline(always))]
    pub fn select(self, passed: impl Spread<S, F>, failed: impl Spread<S, F>) -> Quad<S, F> {
        let simd = self.0[0].token();
        let (passed, failed) = (passed.spread(simd), failed.spread(simd));
        Quad(four!(at => self.0[at].select(passed.0[at], failed.0[at])))
    }

    /// `values`, with NaN in the lanes that passed. Its bits are a mask's, so this is a mere OR.
    #[cfg_attr(optimized, inline(always))]
    pub fn or_nan(self, values: Quad<S, F>) -> Quad<S, F> {
        let ones = !Vector::<S, F>::splat(values.simd(), F::of(0.0)).to_bits();
        self.select(Quad([SimdFloat::from_bits(ones); 4]), values)
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn all(self) -> bool {
        let [a, b, c, d] = self.0;
        ((a & b) & (c & d)).all_true()
    }

    /// One for each lane.
    #[cfg_attr(optimized, inline(always))]
    pub fn bits(self) -> u64 {
        let [a, b, c, d] = four!(at => self.0[at].to_bitmask() << (at * Quad::<S, F>::LANES));
        a | b | c | d
    }

    /// The lanes of the lowest bits.
    #[cfg_attr(optimized, inline(always))]
    pub fn of_bits(simd: S, bits: u64) -> Self {
        Self(four!(at => SimdMask::from_bitmask(simd, bits >> (at * Quad::<S, F>::LANES))))
    }
}

macro_rules! operators {
    ($($Trait:ident $name:ident),*; $($MaskTrait:ident $mask_name:ident),*) => {
        $(impl<S: Simd, F: Real, T: Spread<S, F>> $Trait<T> for Quad<S, F> {
            type Output = Self;

            #[cfg_attr(optimized, inline(always))]
            fn $name(self, other: T) -> Self {
                let other = other.spread(self.simd());
                Self(four!(at => self.0[at].$name(other.0[at])))
            }
        }

        impl<S: Simd, F: Real> $Trait<Quad<S, F>> for f64 {
            type Output = Quad<S, F>;

            #[cfg_attr(optimized, inline(always))]
            fn $name(self, other: Quad<S, F>) -> Quad<S, F> {
                Spread::<S, F>::spread(self, other.simd()).$name(other)
            }
        })*

        $(impl<S: Simd, F: Real> $MaskTrait for Passed<S, F> {
            type Output = Self;

            #[cfg_attr(optimized, inline(always))]
            fn $mask_name(self, other: Self) -> Self {
                Self(four!(at => self.0[at].$mask_name(other.0[at])))
            }
        })*
    };
}
operators!(Add add, Sub sub, Mul mul, Div div; BitAnd bitand, BitOr bitor);
