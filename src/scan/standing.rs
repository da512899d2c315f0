//! The scan with one row in each lane, which the narrow and planar kernels feed class by class.
//!
//! ```text
//! for each class c, with keys s:
//!     first  = c where s > top
//!     top    = max(top, s)
//!     ahead += s > target, or s == target and c < label
//! ```

use fearless_simd::prelude::*;

use super::keys::Keys;
use super::{Found, OneHot};
use crate::NO_CLASS;
use crate::simd::{Lane, Lanes, Mask, to_lanes};

/// What a scan finds. It is a constant of each compiled kernel, which keeps only the fields of a
/// [`Standing`] that it needs.
pub(super) type Goal = u8;
/// The first class with the largest key.
pub(super) const BEST: Goal = 1;
/// The label's rank.
pub(super) const RANK: Goal = 2;
pub(super) const BEST_AND_RANK: Goal = BEST | RANK;
/// The best class, and whether the row is a label at all.
pub(super) const ONE_HOT: Goal = BEST | 4;

/// How a vector of rows stands after some of their classes.
#[derive(Clone, Copy)]
pub(super) struct Standing<S: Simd, K: Keys, const GOAL: Goal> {
    /// The next class.
    pub class: Lanes<S, K::Lane>,
    /// The rows that had a NaN, where that does not show in `top`.
    pub nans: Mask<S, K::Lane>,
    /// The largest key, and the first class that has it.
    pub top: K::Vector<S>,
    pub first: Lanes<S, K::Lane>,
    /// For a rank: the label's key, the first class that loses a tie with it, and the number of
    /// classes that are ahead of it.
    pub target: K::Vector<S>,
    pub tie_limit: Lanes<S, K::Lane>,
    pub ahead: Lanes<S, K::Lane>,
    /// For one-hot labels: the second largest key, which may equal the largest, and the smallest.
    pub second: K::Vector<S>,
    pub low: K::Vector<S>,
}

impl<S: Simd, K: Keys, const GOAL: Goal> Standing<S, K, GOAL> {
    pub const FINDS_BEST: bool = GOAL & BEST != 0;
    pub const FINDS_RANK: bool = GOAL & RANK != 0;
    pub const KEEPS_TOP: bool = Self::FINDS_BEST || K::UNORDERED.is_none();

    /// Before any class. For a rank, `target` and `tie_limit` are still to be set.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(simd: S) -> Self {
        let zero = SimdBase::splat(simd, K::Lane::of(0));
        let lowest = SimdBase::splat(simd, K::LOWEST);
        Self {
            class: zero,
            nans: SimdMask::splat(simd, false),
            top: lowest,
            first: zero,
            target: lowest,
            tie_limit: zero,
            ahead: zero,
            second: lowest,
            low: SimdBase::splat(simd, K::HIGHEST),
        }
    }

    /// Takes in the next class.
    #[cfg_attr(optimized, inline(always))]
    pub fn see(&mut self, keys: K, next: K::Vector<S>) {
        if Self::FINDS_RANK {
            let wins_ties = to_lanes::<S, K::Lane>(self.class.simd_lt(self.tie_limit));
            self.ahead -= keys.beats::<S>(next, self.target, wins_ties);
        }
        if GOAL == ONE_HOT {
            self.second = self.second.max(self.top.min(next));
            if K::IS_FLOAT {
                self.low = self.low.min(next);
            }
        }
        if Self::FINDS_BEST {
            self.first = next.simd_gt(self.top).select(self.class, self.first);
        }
        if Self::KEEPS_TOP {
            self.top = self.top.max(next);
        }
        if K::UNORDERED.is_some() {
            self.nans |= keys.nans::<S>(next);
        }
        self.class += K::Lane::of(1);
    }

    /// Writes the results to the start of `out`, after their last class.
    ///
    /// `widen` gives a result from its lane, and from the entry that it replaces.
    #[cfg_attr(optimized, inline(always))]
    pub fn conclude(&self, keys: K, out: Found<'_>, widen: impl Fn(i32, i32) -> i32 + Copy) {
        let nans = if K::UNORDERED.is_some() { self.nans } else { keys.nans::<S>(self.top) };
        if GOAL == ONE_HOT {
            let repeated = self.second.simd_eq(self.top);
            let labels =
                OneHot::labels::<S, K>(keys, self.low, self.top, repeated, nans, self.first);
            write::<S, K::Lane>(labels, out.predictions, widen);
        } else if Self::FINDS_BEST {
            let predictions = replace::<S, K::Lane>(self.first, nans, NO_CLASS);
            write::<S, K::Lane>(predictions, out.predictions, widen);
        }
        if Self::FINDS_RANK {
            let ranks = replace::<S, K::Lane>(self.ahead, nans, Found::MISS);
            write::<S, K::Lane>(ranks, out.ranks, widen);
        }
    }
}

/// `lanes`, with `code` in these `rows`.
#[cfg_attr(optimized, inline(always))]
pub(super) fn replace<S: Simd, L: Lane>(
    lanes: Lanes<S, L>,
    rows: Mask<S, L>,
    code: i32,
) -> Lanes<S, L> {
    rows.select(Lanes::<S, L>::splat(lanes.token(), L::of(code.into())), lanes)
}

#[cfg_attr(optimized, inline(always))]
fn write<S: Simd, L: Lane>(lanes: Lanes<S, L>, out: &mut [i32], widen: impl Fn(i32, i32) -> i32) {
    for (out, lane) in out[..Lanes::<S, L>::LEN].iter_mut().zip(lanes.as_slice()) {
        *out = widen(lane.to_i32(), *out);
    }
}

/// The first class of a part that loses a tie with `label`, where the part's `len` classes start
/// at `base` and are numbered from 0.
#[cfg_attr(optimized, inline(always))]
pub(super) fn tie_limit<L: Lane>(label: i32, optimistic: bool, base: usize, len: usize) -> L {
    let most = if optimistic { 0 } else { len as i32 };
    L::of(label.wrapping_sub(base as i32).min(most).max(0).into())
}
