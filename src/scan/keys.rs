//! Every dtype as signed integers of its own width that compare as its values do.
//!
//! So the kernels know only integer comparisons, and 16-bit floats need no conversion.

use bytemuck::Pod;
use fearless_simd::prelude::*;

/// A signed integer that keys are held in.
pub(super) trait Lane: SimdIntElement + Pod + Into<i64> {
    const MIN: Self;
    const MAX: Self;
    /// The most classes that a lane can number, and count.
    const MAX_CLASSES: usize;

    /// The low bits of `value`.
    fn of(value: i64) -> Self;
    fn to_i32(self) -> i32;
}

macro_rules! lanes {
    ($($type:ty),*) => {
        $(impl Lane for $type {
            const MIN: Self = Self::MIN;
            const MAX: Self = Self::MAX;
            const MAX_CLASSES: usize = Self::MAX as usize;

            #[inline(always)]
            fn of(value: i64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_i32(self) -> i32 {
                self as i32
            }
        })*
    };
}
lanes!(i8, i16, i32, i64);

/// Turns the bits of one dtype into keys.
pub(super) trait Keys: Copy {
    type Lane: Lane;
    const IS_FLOAT: bool;

    fn of<S: Simd, V: SimdInt<S, Element = Self::Lane>>(self, bits: V) -> V;
    fn is_nan(self, key: Self::Lane) -> bool;
    fn zero(self) -> Self::Lane;
    fn one(self) -> Self::Lane;
}

/// A float's key is its magnitude, negated if the float is negative.
///
/// That makes -0.0 equal to 0.0. NaNs of either sign keep their magnitude, which is above
/// infinity's, so a row's largest key shows whether it has one.
#[derive(Clone, Copy)]
pub(super) struct Floats<L> {
    pub infinity: L,
    pub one: L,
}

impl<L: Lane> Keys for Floats<L> {
    type Lane = L;
    const IS_FLOAT: bool = true;

    #[inline(always)]
    fn of<S: Simd, V: SimdInt<S, Element = L>>(self, bits: V) -> V {
        let first_negative_nan = (self.infinity | L::MIN) + L::of(1);
        let (zeros, ones) = (V::splat(bits.token(), L::of(0)), V::splat(bits.token(), L::of(-1)));
        let negate = bits.simd_lt(V::splat(bits.token(), first_negative_nan)).select(ones, zeros);
        ((bits & L::MAX) ^ negate) - negate
    }

    #[inline(always)]
    fn is_nan(self, key: L) -> bool {
        key > self.infinity
    }

    #[inline(always)]
    fn zero(self) -> L {
        L::of(0)
    }

    #[inline(always)]
    fn one(self) -> L {
        self.one
    }
}

/// An integer's key is itself, with the top bit flipped if it is unsigned.
#[derive(Clone, Copy)]
pub(super) struct Integers<L> {
    flip: L,
    /// The key of 1 for bools, where every other byte means the same.
    ceiling: L,
}

impl<L: Lane> Integers<L> {
    pub fn signed() -> Self {
        Self { flip: L::of(0), ceiling: L::MAX }
    }

    pub fn unsigned() -> Self {
        Self { flip: L::MIN, ceiling: L::MAX }
    }

    pub fn bools() -> Self {
        Self { flip: L::MIN, ceiling: L::MIN + L::of(1) }
    }
}

impl<L: Lane> Keys for Integers<L> {
    type Lane = L;
    const IS_FLOAT: bool = false;

    #[inline(always)]
    fn of<S: Simd, V: SimdInt<S, Element = L>>(self, bits: V) -> V {
        let keys = bits ^ self.flip;
        if size_of::<L>() == 1 { keys.min(V::splat(bits.token(), self.ceiling)) } else { keys }
    }

    #[inline(always)]
    fn is_nan(self, _: L) -> bool {
        false
    }

    #[inline(always)]
    fn zero(self) -> L {
        self.flip
    }

    #[inline(always)]
    fn one(self) -> L {
        self.flip + L::of(1)
    }
}

/// Evaluates `$body` with `$keys` bound to a dtype's [`Keys`]. Dtypes of one width and kind share
/// a type, and so share compiled kernels.
macro_rules! with_keys {
    ($dtype:expr, $keys:ident => $body:expr) => {{
        use $crate::DType::*;
        use $crate::scan::keys::{Floats, Integers};
        let dtype = $dtype;
        macro_rules! with {
            ($value:expr) => {{
                let $keys = $value;
                $body
            }};
        }
        macro_rules! integers {
            ($lane:ty) => {
                with!(match dtype {
                    Bool => Integers::<$lane>::bools(),
                    U8 | U16 | U32 | U64 => Integers::unsigned(),
                    _ => Integers::signed(),
                })
            };
        }
        macro_rules! floats {
            ($float:ty, $one:expr, $lane:ty) => {
                Floats {
                    infinity: <$float>::INFINITY.to_bits() as $lane,
                    one: $one.to_bits() as $lane,
                }
            };
        }
        match dtype {
            Bool | U8 | I8 => integers!(i8),
            U16 | I16 => integers!(i16),
            U32 | I32 => integers!(i32),
            U64 | I64 => integers!(i64),
            F16 | BF16 => with!(match dtype {
                F16 => floats!(half::f16, half::f16::ONE, i16),
                _ => floats!(half::bf16, half::bf16::ONE, i16),
            }),
            F32 => with!(floats!(f32, 1f32, i32)),
            F64 => with!(floats!(f64, 1f64, i64)),
        }
    }};
}
pub(super) use with_keys;
