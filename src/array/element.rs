//! The element types, and how each reads as a class id or a real number.

use std::fmt;

use bytemuck::{NoUninit, Pod, Zeroable};
use half::{bf16, f16};

/// The type of an array's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is the Rust type of that name")]
pub enum DType {
    /// One byte, true unless zero.
    Bool,
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    F16,
    BF16,
    F32,
    F64,
}

/// Evaluates `$body` with `$T` naming the [`Number`] that a dtype is stored as.
macro_rules! with_number {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_number!(@match $dtype, $T, $body;
            Bool $crate::array::Flag, U8 u8, U16 u16, U32 u32, U64 u64, I8 i8, I16 i16, I32 i32,
            I64 i64, F16 half::f16, BF16 half::bf16, F32 f32, F64 f64)
    };
    (@match $dtype:expr, $T:ident, $body:expr; $($name:ident $type:ty),*) => {
        match $dtype {
            $($crate::DType::$name => {
                type $T = $type;
                $body
            })*
        }
    };
}
pub(crate) use with_number;

impl DType {
    /// The bytes in one element.
    pub fn size(self) -> usize {
        with_number!(self, T => size_of::<T>())
    }

    /// The number that stands for `value` in a comparison with elements of this type.
    pub(crate) fn round(self, value: f64) -> f64 {
        match self {
            Self::F16 => f16::from_f64_const(value).to_f64(),
            // Through f32, as NumPy and the frameworks do it.
            Self::BF16 => bf16::from_f32(value as f32).to_f64(),
            Self::F32 => f64::from(value as f32),
            _ => value,
        }
    }
}

/// A Rust type that a [`View`](crate::View) can be made from.
pub trait Element: NoUninit {
    /// How its bytes are read.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($type:ty: $name:ident),*) => {
        $(impl Element for $type {
            const DTYPE: DType = DType::$name;
        })*
    };
}
elements!(bool: Bool, u8: U8, u16: U16, u32: U32, u64: U64, i8: I8, i16: I16, i32: I32, i64: I64);
elements!(f16: F16, bf16: BF16, f32: F32, f64: F64);

/// A float is an id only if it is below this in size.
pub const MAX_FLOAT_ID: u64 = 1 << 51;

/// What [`Number::id`] gives for a fraction, a NaN, or a number too large to be an id.
pub(crate) const NOT_AN_ID: i64 = i64::MIN;

/// An element as it is stored. The conversions have no branches, so that loops over them vectorize.
pub(crate) trait Number: Pod + fmt::Debug {
    fn id(self) -> i64;
    fn real(self) -> f64;
}

/// A NumPy bool, which unlike Rust's may hold any byte.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Flag(u8);

impl fmt::Debug for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}

macro_rules! numbers {
    ($($type:ty),*: |$x:ident| $id:expr, $real:expr) => {
        $(impl Number for $type {
            #[cfg_attr(optimized, inline(always))]
            fn id(self) -> i64 {
                let $x = self;
                $id
            }

            #[cfg_attr(optimized, inline(always))]
            fn real(self) -> f64 {
                let $x = self;
                $real
            }
        })*
    };
}
numbers!(Flag: |x| i64::from(x.0 != 0), f64::from(x.0 != 0));
numbers!(u8, u16, u32, i8, i16, i32: |x| i64::from(x), f64::from(x));
numbers!(i64: |x| x, x as f64);
numbers!(u64: |x| i64::try_from(x).unwrap_or(NOT_AN_ID), x as f64);
numbers!(f16, bf16: |x| whole(x.real()), f64::from(x.to_f32_const()));
numbers!(f32: |x| whole(x.real()), f64::from(x));
numbers!(f64: |x| whole(x), x);

/// `x` as an integer, if it is a whole number below 2^51 in size.
///
/// Adding 1.5 * 2^52 rounds `x` and leaves it in the low bits. AVX2 has no instruction for the cast.
#[cfg_attr(optimized, inline(always))]
fn whole(x: f64) -> i64 {
    const SHIFT: f64 = (3u64 << 51) as f64;
    let shifted = x + SHIFT;
    if (shifted - SHIFT == x) & (x.abs() < MAX_FLOAT_ID as f64) {
        shifted.to_bits().wrapping_sub(SHIFT.to_bits()) as i64
    } else {
        NOT_AN_ID
    }
}
