//! The scan with one row in each lane, which the narrow and planar kernels feed class by class.
//!
//! ```text
//! for each class c, with keys s:
//!     first  = c where s > top
//!     top    = max(top, s)
//!     ahead += s > target, or s == target and c < label
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane, Lanes, Mask};
use super::{MISS, Memory, OneHot, Ranking, Verdicts};
use crate::NO_CLASS;

/// What a scan keeps track of. It is a constant of each compiled kernel.
pub(super) type Goal = u8;
/// The first largest key.
pub(super) const BEST: Goal = 0;
/// Also the label's rank.
pub(super) const BEST_AND_RANK: Goal = 1;
/// Also the last largest key, and the smallest.
pub(super) const ONE_HOT: Goal = 2;

/// The most lanes in a vector. Arrays have this many spare, for a last vector that is not full.
pub(super) const MAX_LANES: usize = 64;

/// How a vector of rows stands after some of their classes.
pub(super) struct Standing<S: Simd, K: Keys, const GOAL: Goal> {
    top: K::Vector<S>,
    /// The first class with the top key.
    first: Lanes<S, K::Lane>,
    /// The classes ahead of the label; for [`ONE_HOT`], the last class with the top key.
    count: Lanes<S, K::Lane>,
    /// The label's key; for [`ONE_HOT`], the smallest key.
    pub mark: K::Vector<S>,
    /// Classes below this one win a tie with the label.
    pub tie_limit: Lanes<S, K::Lane>,
    /// The next class.
    class: Lanes<S, K::Lane>,
    nans: Mask<S, K::Lane>,
}

impl<S: Simd, K: Keys, const GOAL: Goal> Standing<S, K, GOAL> {
    /// Before any class. For a rank, `mark` and `tie_limit` are still to be set.
    #[cfg_attr(optimized, inline(always))]
    pub fn new(simd: S) -> Self {
        let zero = SimdBase::splat(simd, K::Lane::of(0));
        let (top, mark) = (SimdBase::splat(simd, K::LOWEST), SimdBase::splat(simd, K::HIGHEST));
        let nans = SimdMask::splat(simd, false);
        Self { top, first: zero, count: zero, mark, tie_limit: zero, class: zero, nans }
    }

    /// Takes in the next class.
    #[cfg_attr(optimized, inline(always))]
    pub fn see(&mut self, keys: K, next: K::Vector<S>) {
        let zero = Lanes::<S, K::Lane>::splat(next.token(), K::Lane::of(0));
        let one = zero + K::Lane::of(1);
        if GOAL == BEST_AND_RANK {
            let wins_tie = next.simd_eq(self.mark) & self.class.simd_lt(self.tie_limit);
            let ahead = next.simd_gt(self.mark) | wins_tie;
            self.count += ahead.select(one, zero);
        }
        if GOAL == ONE_HOT {
            self.count = next.simd_lt(self.top).select(self.count, self.class);
            if K::IS_FLOAT {
                self.mark = self.mark.min(next);
            }
        }
        let is_new_top = next.simd_gt(self.top);
        self.first = is_new_top.select(self.class, self.first);
        self.top = self.top.max(next);
        if K::UNORDERED.is_some() {
            self.nans |= keys.nans::<S>(next);
        }
        self.class += one;
    }
}

/// The standing of a block's rows, in arrays.
pub(super) struct Standings<'a, K: Keys> {
    top: &'a mut [K::Key],
    pub first: &'a mut [K::Lane],
    pub count: &'a mut [K::Lane],
    pub mark: &'a mut [K::Key],
    pub tie_limit: &'a mut [K::Lane],
}

impl<'a, K: Keys> Standings<'a, K> {
    /// Lays arrays for `rows` rows over `memory`, followed by `extra` lanes for the kernel's use.
    #[cfg_attr(optimized, inline(always))]
    pub fn over(memory: &'a mut Memory, rows: usize, extra: usize) -> (Self, &'a mut [K::Lane]) {
        let len = (rows + MAX_LANES).next_multiple_of(MAX_LANES);
        let words = ((5 * len + extra) * size_of::<K::Lane>()).div_ceil(size_of::<i64>());
        if memory.len() < words {
            memory.resize(words, 0);
        }
        let (top, rest) = bytemuck::cast_slice_mut::<_, K::Lane>(memory).split_at_mut(len);
        let (first, rest) = rest.split_at_mut(len);
        let (count, rest) = rest.split_at_mut(len);
        let (mark, rest) = rest.split_at_mut(len);
        let (tie_limit, rest) = rest.split_at_mut(len);
        // Lengths that are visibly equal share one bounds check.
        let (top, mark) =
            (&mut bytemuck::cast_slice_mut(top)[..len], &mut bytemuck::cast_slice_mut(mark)[..len]);
        (Self { top, first, count, mark, tie_limit }, rest)
    }

    /// The standings of `len` rows from `start`, with one bounds check.
    #[cfg_attr(optimized, inline(always))]
    pub fn part(&mut self, start: usize, len: usize) -> Standings<'_, K> {
        Standings {
            top: &mut self.top[start..][..len],
            first: &mut self.first[start..][..len],
            count: &mut self.count[start..][..len],
            mark: &mut self.mark[start..][..len],
            tie_limit: &mut self.tie_limit[start..][..len],
        }
    }

    /// Sets each row's `tie_limit`, where lanes number the `classes` from 0.
    #[cfg_attr(optimized, inline(always))]
    pub fn limit_ties(&mut self, labels: &[i32], optimistic: bool, classes: Range<usize>) {
        let most = if optimistic { 0 } else { classes.len() as i32 };
        for (limit, &label) in self.tie_limit.iter_mut().zip(labels) {
            *limit = K::Lane::of((label - classes.start as i32).min(most).max(0).into());
        }
    }

    /// The vector of rows from `row`, whose next class is `class`.
    #[cfg_attr(optimized, inline(always))]
    pub fn load<S: Simd, const GOAL: Goal>(
        &self,
        simd: S,
        keys: K,
        row: usize,
        class: usize,
    ) -> Standing<S, K, GOAL> {
        let rows = row..row + K::Vector::<S>::LEN;
        let mut standing = Standing::<S, K, GOAL>::new(simd);
        standing.class += K::Lane::of(class as i64);
        standing.top = SimdBase::from_slice(simd, &self.top[rows.clone()]);
        standing.nans = keys.nans::<S>(standing.top);
        standing.first = SimdBase::from_slice(simd, &self.first[rows.clone()]);
        if GOAL != BEST {
            standing.count = SimdBase::from_slice(simd, &self.count[rows.clone()]);
            standing.mark = SimdBase::from_slice(simd, &self.mark[rows.clone()]);
            standing.tie_limit = SimdBase::from_slice(simd, &self.tie_limit[rows]);
        }
        standing
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn store<S: Simd, const GOAL: Goal>(
        &mut self,
        row: usize,
        standing: &Standing<S, K, GOAL>,
    ) {
        let rows = row..row + K::Vector::<S>::LEN;
        let mut top = standing.top;
        if let Some(nan) = K::UNORDERED {
            top = replace_where(standing.nans, top, nan);
        }
        top.store_slice(&mut self.top[rows.clone()]);
        standing.first.store_slice(&mut self.first[rows.clone()]);
        if GOAL != BEST {
            standing.count.store_slice(&mut self.count[rows.clone()]);
        }
        if GOAL == ONE_HOT {
            standing.mark.store_slice(&mut self.mark[rows]);
        }
    }

    /// Writes the verdicts on `rows` of the block, whose standing is at the start of the arrays.
    ///
    /// `widen` gives a row's `first` or `count`, from its lane and from its verdict so far.
    #[cfg_attr(optimized, inline(always))]
    pub fn conclude<const GOAL: Goal>(
        &self,
        keys: K,
        ranking: &Ranking<'_>,
        rows: Range<usize>,
        out: &mut Verdicts<'_>,
        widen: impl Fn(K::Lane, i32) -> i32,
    ) {
        let len = rows.len();
        let (predictions, ranks) =
            (&mut out.predictions[rows.clone()][..len], &mut out.ranks[rows.clone()][..len]);
        let labels = if GOAL == ONE_HOT { &[] } else { &ranking.labels[rows][..len] };
        let (top, first) = (&self.top[..len], &self.first[..len]);
        let (count, mark) = (&self.count[..len], &self.mark[..len]);
        for row in 0..len {
            let (first, count) =
                (widen(first[row], predictions[row]), widen(count[row], ranks[row]));
            if GOAL == ONE_HOT {
                predictions[row] = OneHot::label(keys, mark[row], top[row], first, count != first);
                continue;
            }
            let is_nan = keys.is_nan(top[row]);
            let can_hit = if GOAL == BEST { first == labels[row] } else { labels[row] >= 0 };
            let rank = if GOAL == BEST { 0 } else { count };
            predictions[row] = if is_nan { NO_CLASS } else { first };
            ranks[row] = if can_hit & !is_nan { rank } else { MISS };
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn replace_where<S: Simd, V: SimdBase<S>>(mask: V::Mask, vector: V, with: V::Element) -> V {
    mask.select(V::splat(vector.token(), with), vector)
}
