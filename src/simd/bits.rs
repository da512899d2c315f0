//! Sets of rows, with one bit for each row.
//!
//! Bits have no width of their own, so a test on bytes combines with one on doubles for free, and
//! counting 64 rows is one instruction.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::{Lane, Lanes, Mask, load};

/// The rows that one `u64` has the bits of. No vector has more lanes.
pub(crate) const WORD: usize = 64;

/// The elements of those rows.
pub(crate) type Word<T> = [T; WORD];

/// The bits of a word, where `$mask` tests the `$lanes` rows from `$at`.
macro_rules! bits {
    ($at:ident by $lanes:expr => $mask:expr) => {{
        let mut bits = 0u64;
        for vector in 0..$crate::simd::WORD / $lanes {
            let $at = vector * $lanes;
            bits |= $mask.to_bitmask() << $at;
        }
        bits
    }};
}
pub(crate) use bits;

#[cfg_attr(optimized, inline(always))]
pub(crate) fn equal<S: Simd, L: Lane>(simd: S, a: &Word<L>, b: &Word<L>) -> u64 {
    bits!(at by Lanes::<S, L>::LEN => {
        load::<S, Lanes<S, L>>(simd, a, at).simd_eq(load::<S, Lanes<S, L>>(simd, b, at))
    })
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn equal_to<S: Simd, L: Lane>(simd: S, word: &Word<L>, value: L) -> u64 {
    bits!(at by Lanes::<S, L>::LEN => load::<S, Lanes<S, L>>(simd, word, at).simd_eq(value))
}

/// The positions of the bits that are set, lowest first.
#[cfg_attr(optimized, inline(always))]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[cfg_attr(optimized, inline(always))]
pub(crate) fn has_bit(rows: &[u64], row: usize) -> bool {
    rows[row / WORD] >> (row % WORD) & 1 != 0
}

pub(crate) fn count_ones(level: Level, rows: &[u64]) -> u64 {
    dispatch!(level, _ => rows.iter().map(|bits| u64::from(bits.count_ones())).sum())
}

/// A range of values, which one comparison tests for.
///
/// Adding `shift` moves the range's start to the lowest value, and what was below it wraps round
/// to the top.
#[derive(Clone, Copy)]
pub(crate) struct Span<L> {
    shift: L,
    end: L,
}

impl<L: Lane> Span<L> {
    /// Only the values' low bits count, so `values` must be fewer than a lane can tell apart.
    #[inline]
    pub fn new(values: RangeInclusive<i64>) -> Self {
        let len = (i128::from(*values.end()) - i128::from(*values.start()) + 1).max(0);
        debug_assert!(len >> L::BITS == 0, "the range would wrap round");
        let lowest: i64 = L::MIN.into();
        let (shift, end) = (lowest.wrapping_sub(*values.start()), lowest.wrapping_add(len as i64));
        Self { shift: L::of(shift), end: L::of(end) }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn inside<S: Simd>(self, simd: S, word: &Word<L>) -> u64 {
        bits!(at by Lanes::<S, L>::LEN => self.test(simd, word, at))
    }

    /// Those of `rows` that are outside. The usual answer, none of all 64, takes half the work.
    #[cfg_attr(optimized, inline(always))]
    pub fn outside<S: Simd>(self, simd: S, word: &Word<L>, rows: u64) -> u64 {
        if rows == u64::MAX {
            let mut all_inside = self.test(simd, word, 0);
            for vector in 1..WORD / Lanes::<S, L>::LEN {
                all_inside &= self.test(simd, word, vector * Lanes::<S, L>::LEN);
            }
            if all_inside.all_true() {
                return 0;
            }
        }
        // Hidden from the compiler, which would keep every comparison above for this rare use.
        rows & !self.inside(simd, std::hint::black_box(word))
    }

    #[cfg_attr(optimized, inline(always))]
    fn test<S: Simd>(self, simd: S, word: &Word<L>, at: usize) -> Mask<S, L> {
        (load::<S, Lanes<S, L>>(simd, word, at) + self.shift).simd_lt(self.end)
    }
}
