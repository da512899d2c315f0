//! What a row of one-hot or soft labels means.

use fearless_simd::prelude::*;

use super::keys::Keys;
use super::standing::replace;
use crate::simd::{Lanes, Mask};
use crate::{DType, Fault, NO_CLASS};

/// Labels are columns. A row that names none gets one of these negative codes, which go no
/// further than the check of the labels.
pub(crate) struct OneHot;

impl OneHot {
    const ZEROS: i32 = NO_CLASS;
    const NAN: i32 = NO_CLASS - 1;
    const NOT_ZERO_OR_ONE: i32 = NO_CLASS - 2;
    const SEVERAL_ONES: i32 = NO_CLASS - 3;

    /// The dtype to scan labels as. Read unsigned, a negative integer shows in a row's maximum.
    pub(super) fn dtype(dtype: DType) -> DType {
        match dtype {
            DType::I8 => DType::U8,
            DType::I16 => DType::U16,
            DType::I32 => DType::U32,
            DType::I64 => DType::U64,
            other => other,
        }
    }

    /// The labels of rows whose keys go from `low` to `top`, which is `first` found in that column.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn labels<S: Simd, K: Keys>(
        keys: K,
        low: K::Vector<S>,
        top: K::Vector<S>,
        repeated: Mask<S, K::Lane>,
        nans: Mask<S, K::Lane>,
        first: Lanes<S, K::Lane>,
    ) -> Lanes<S, K::Lane> {
        let mut zeros = top.simd_eq(keys.zero());
        if K::IS_FLOAT {
            zeros &= low.simd_eq(top);
        }
        let labels = replace::<S, K::Lane>(first, zeros, Self::ZEROS);
        let labels =
            replace::<S, K::Lane>(labels, top.simd_eq(keys.one()) & repeated, Self::SEVERAL_ONES);
        if K::IS_FLOAT {
            replace::<S, K::Lane>(labels, nans, Self::NAN)
        } else {
            replace::<S, K::Lane>(labels, top.simd_gt(keys.one()), Self::NOT_ZERO_OR_ONE)
        }
    }

    /// What the row holds, and what is wrong with that. A row that names a class can only be soft.
    pub fn explain(code: i32) -> (&'static str, Fault) {
        match code {
            Self::NAN => ("NaN", Fault::NanLabel),
            Self::NOT_ZERO_OR_ONE => ("an integer other than 0 and 1", Fault::NotZeroOrOne),
            Self::SEVERAL_ONES => ("more than one 1", Fault::MultiLabel),
            0.. => ("a soft label", Fault::SoftLabel),
            _ => ("only zeros", Fault::NoClass),
        }
    }
}
