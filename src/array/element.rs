//! The element types, and how each reads as a class id or a real number.

use std::fmt;
use std::ops::RangeInclusive;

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
    #[inline]
    pub fn size(self) -> usize {
        with_number!(self, T => size_of::<T>())
    }

    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    /// Whether `f32` holds every element exactly.
    pub(crate) fn fits_f32(self) -> bool {
        self == Self::F32 || self.size() < size_of::<f32>()
    }

    /// The ids that an element can stand for.
    #[inline]
    pub(crate) fn ids(self) -> RangeInclusive<i64> {
        const FLOAT: i64 = MAX_FLOAT_ID as i64 - 1;
        let bits = 8 * self.size() as u32;
        match self {
            Self::Bool => 0..=1,
            Self::U8 | Self::U16 | Self::U32 => 0..=(1 << bits) - 1,
            Self::I8 | Self::I16 | Self::I32 => -1 << (bits - 1)..=(1 << (bits - 1)) - 1,
            Self::U64 => 0..=i64::MAX,
            Self::I64 => NOT_AN_ID + 1..=i64::MAX,
            Self::F16 | Self::BF16 | Self::F32 | Self::F64 => -FLOAT..=FLOAT,
        }
    }

    /// The number that stands for `value` when elements of this type are tested for being above it.
    pub(crate) fn round(self, value: f64) -> f64 {
        match self {
            Self::F16 => f16::from_f64_const(value).to_f64(),
            // Through f32, as NumPy and the frameworks do it.
            Self::BF16 => bf16::from_f32(value as f32).to_f64(),
            Self::F32 => f64::from(value as f32),
            Self::F64 => value,
            // An integer is above a number if it is above that number's floor.
            _ => value.floor(),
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
elements!(Flag: Bool, f16: F16, bf16: BF16, f32: F32, f64: F64);

/// A float is an id only if it is below this in size.
pub const MAX_FLOAT_ID: u64 = 1 << 51;

/// What [`Number::id`] gives for a fraction, a NaN, or a number too large to be an id.
pub(crate) const NOT_AN_ID: i64 = i64::MIN;

/// An element as it is stored. The conversions have no branches, so that loops over them vectorize.
pub(crate) trait Number: Element + Pod + fmt::Debug {
    fn id(self) -> i64;
    fn real(self) -> f64;

    /// The id if it fits, and otherwise `i32::MIN`. A `u32` keeps its bits.
    fn short_id(self) -> i32;
    /// Exact for `f32` and for every narrower type.
    fn short_real(self) -> f32;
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
    ($($type:ty),*: |$x:ident| $id:expr, $short_id:expr, $real:expr, $short_real:expr) => {
        $(impl Number for $type {
            numbers!(@methods $x; id: i64 = $id, short_id: i32 = $short_id);
            numbers!(@methods $x; real: f64 = $real, short_real: f32 = $short_real);
        })*
    };
    (@methods $x:ident; $($name:ident: $result:ty = $value:expr),*) => {
        $(#[cfg_attr(optimized, inline(always))]
        fn $name(self) -> $result {
            let $x = self;
            $value
        })*
    };
}
numbers!(Flag: |x| (x.0 != 0).into(), (x.0 != 0).into(), (x.0 != 0).into(), (x.0 != 0).into());
numbers!(u8, u16, i8, i16: |x| x.into(), x.into(), x.into(), x.into());
numbers!(u32, i32: |x| x.into(), x.id() as i32, x.into(), x as f32);
numbers!(i64: |x| x, shorten(x), x as f64, x as f32);
numbers!(u64: |x| i64::try_from(x).unwrap_or(NOT_AN_ID), shorten(x.id()), x as f64, x as f32);
numbers!(f16: |x| whole(x.real()), shorten(x.id()), x.short_real().into(), widen_f16(x));
numbers!(bf16: |x| whole(x.real()), shorten(x.id()), x.short_real().into(), widen_bf16(x));
numbers!(f32: |x| whole(x.real()), shorten(x.id()), x.into(), x);
numbers!(f64: |x| whole(x), shorten(x.id()), x, x as f32);

#[cfg_attr(optimized, inline(always))]
fn shorten(id: i64) -> i32 {
    // Comparing the two halves keeps the loop in 32-bit lanes.
    let (low, high) = (id as i32, (id >> 32) as i32);
    if high == low >> 31 { low } else { i32::MIN }
}

#[cfg_attr(optimized, inline(always))]
fn widen_bf16(x: bf16) -> f32 {
    f32::from_bits(u32::from(x.to_bits()) << 16)
}

/// Moves the fields to their places and corrects the exponent's bias. A subnormal is its fraction
/// times 2^-24, and the largest exponent stays the largest.
#[cfg_attr(optimized, inline(always))]
fn widen_f16(x: f16) -> f32 {
    const BIAS: u32 = (127 - 15) << 23;
    let (sign, size) = (u32::from(x.to_bits() & 0x8000) << 16, i32::from(x.to_bits() & 0x7fff));
    let normal = ((size as u32) << 13) + if size >= 0x7c00 { 2 * BIAS } else { BIAS };
    let subnormal = (size as f32 * (1.0 / (1 << 24) as f32)).to_bits();
    f32::from_bits(sign | if size < 0x0400 { subnormal } else { normal })
}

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
