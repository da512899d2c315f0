//! What a row of one-hot or soft labels means.

use super::keys::Keys;
use crate::{DType, Fault, NO_CLASS};

/// Labels are columns. A row that names none gets one of these negative codes.
pub(crate) struct OneHot;

impl OneHot {
    const ZEROS: i32 = NO_CLASS;
    // -2 is `IGNORED`.
    const NAN: i32 = -3;
    const NOT_ZERO_OR_ONE: i32 = -4;
    const SEVERAL_ONES: i32 = -5;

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

    /// The label of a row whose keys go from `low` to `top`, which is `first` found in that column.
    #[cfg_attr(optimized, inline(always))]
    pub(super) fn label<K: Keys>(
        keys: K,
        low: K::Key,
        top: K::Key,
        first: i32,
        repeated: bool,
    ) -> i32 {
        if keys.is_nan(top) {
            Self::NAN
        } else if !K::IS_FLOAT & (top > keys.one()) {
            Self::NOT_ZERO_OR_ONE
        } else if (top == keys.one()) & repeated {
            Self::SEVERAL_ONES
        } else if (top == keys.zero()) & (!K::IS_FLOAT | (low == top)) {
            Self::ZEROS
        } else {
            first
        }
    }

    /// What the row holds, and what is wrong with that.
    pub fn explain(code: i32) -> (&'static str, Fault) {
        match code {
            Self::NAN => ("NaN", Fault::NanLabel),
            Self::NOT_ZERO_OR_ONE => ("an integer other than 0 and 1", Fault::NotZeroOrOne),
            Self::SEVERAL_ONES => ("more than one 1", Fault::MultiLabel),
            _ => ("only zeros", Fault::NoClass),
        }
    }
}
