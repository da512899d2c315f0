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

use super::keys::{Keys, Lane};
use super::{MISS, OneHot, Ranking, Task, Vector};
use crate::NO_CLASS;

/// What a scan keeps track of. It is a constant of each compiled kernel.
pub(super) type Goal = u8;
/// The first largest key.
pub(super) const BEST: Goal = 0;
/// Also the label's rank.
pub(super) const BEST_AND_RANK: Goal = 1;
/// Also the last largest key, and the smallest.
pub(super) const ONE_HOT: Goal = 2;

/// The standing of a vector of rows, or of a block in arrays, after some of their classes.
#[derive(Clone, Copy)]
pub(super) struct Standing<T> {
    pub top: T,
    /// The first class with the top key.
    pub first: T,
    /// The classes ahead of the label; for [`ONE_HOT`], the last class with the top key.
    pub count: T,
    /// The label's key; for [`ONE_HOT`], the smallest key.
    pub mark: T,
    /// Classes below this one win a tie with the label.
    pub tie_limit: T,
}

/// Takes in the keys of the next class.
#[inline(always)]
pub(super) fn see<S: Simd, K: Keys, const GOAL: Goal>(
    rows: &mut Standing<Vector<S, K>>,
    keys: Vector<S, K>,
    class: Vector<S, K>,
) {
    if GOAL == BEST_AND_RANK {
        let wins_tie = keys.simd_eq(rows.mark) & class.simd_lt(rows.tie_limit);
        let ahead = keys.simd_gt(rows.mark) | wins_tie;
        rows.count = ahead.select(rows.count + K::Lane::of(1), rows.count);
    }
    if GOAL == ONE_HOT {
        rows.count = keys.simd_lt(rows.top).select(rows.count, class);
        if K::IS_FLOAT {
            rows.mark = rows.mark.min(keys);
        }
    }
    rows.first = keys.simd_gt(rows.top).select(class, rows.first);
    rows.top = rows.top.max(keys);
}

/// The standing before any class. For a rank, `mark` and `tie_limit` are still to be set.
#[inline(always)]
pub(super) fn start<S: Simd, K: Keys>(simd: S) -> Standing<Vector<S, K>> {
    let zero = SimdBase::splat(simd, K::Lane::of(0));
    let (top, mark) = (SimdBase::splat(simd, K::Lane::MIN), SimdBase::splat(simd, K::Lane::MAX));
    Standing { top, first: zero, count: zero, mark, tie_limit: zero }
}

/// The `tie_limit` of a row, where lanes number the `classes` from 0.
#[inline(always)]
pub(super) fn tie_limit<L: Lane>(ranking: &Ranking<'_>, label: i32, classes: &Range<usize>) -> L {
    let limit = (label - classes.start as i32).clamp(0, classes.len() as i32);
    L::of(if ranking.optimistic { 0 } else { limit.into() })
}

/// The most lanes in a vector. Arrays have this many spare, for a last vector that is not full.
pub(super) const MAX_LANES: usize = 64;

impl<'a, L: Lane> Standing<&'a mut [L]> {
    /// Lays arrays for `rows` rows over `memory`, followed by `extra` lanes for the kernel's use.
    #[inline(always)]
    pub fn over(memory: &'a mut Vec<i64>, rows: usize, extra: usize) -> (Self, &'a mut [L]) {
        let len = (rows + MAX_LANES).next_multiple_of(MAX_LANES);
        let words = ((5 * len + extra) * size_of::<L>()).div_ceil(size_of::<i64>());
        if memory.len() < words {
            memory.resize(words, 0);
        }
        let (top, rest) = bytemuck::cast_slice_mut(memory).split_at_mut(len);
        let (first, rest) = rest.split_at_mut(len);
        let (count, rest) = rest.split_at_mut(len);
        let (mark, rest) = rest.split_at_mut(len);
        let (tie_limit, rest) = rest.split_at_mut(len);
        (Self { top, first, count, mark, tie_limit }, rest)
    }

    #[inline(always)]
    pub fn load<S: Simd, const GOAL: Goal>(&self, simd: S, row: usize) -> Standing<L::Native<S>> {
        let rows = row..row + L::Native::<S>::LEN;
        let top = SimdBase::from_slice(simd, &self.top[rows.clone()]);
        let first = SimdBase::from_slice(simd, &self.first[rows.clone()]);
        let mut standing = Standing { top, first, count: top, mark: top, tie_limit: top };
        if GOAL != BEST {
            standing.count = SimdBase::from_slice(simd, &self.count[rows.clone()]);
            standing.mark = SimdBase::from_slice(simd, &self.mark[rows.clone()]);
            standing.tie_limit = SimdBase::from_slice(simd, &self.tie_limit[rows]);
        }
        standing
    }

    #[inline(always)]
    pub fn store<S: Simd, const GOAL: Goal>(
        &mut self,
        row: usize,
        standing: &Standing<L::Native<S>>,
    ) {
        let rows = row..row + L::Native::<S>::LEN;
        standing.top.store_slice(&mut self.top[rows.clone()]);
        standing.first.store_slice(&mut self.first[rows.clone()]);
        if GOAL != BEST {
            standing.count.store_slice(&mut self.count[rows.clone()]);
            standing.mark.store_slice(&mut self.mark[rows]);
        }
    }
}

impl<K: Keys> Task<'_, K> {
    /// Writes the verdicts on `rows` of the block, whose standing is at the start of the arrays.
    ///
    /// `first` and `count` give a row's entries as classes, from its lanes and its verdicts so far.
    #[inline(always)]
    pub fn conclude<const GOAL: Goal>(
        &mut self,
        rows: Range<usize>,
        standing: &Standing<&mut [K::Lane]>,
        widen: impl Fn(K::Lane, i32) -> i32,
    ) {
        let (keys, len) = (self.keys, rows.len());
        let predictions = &mut self.out.predictions[rows.clone()];
        let ranks = &mut self.out.ranks[rows.clone()];
        let labels = if GOAL == ONE_HOT { &[] } else { &self.ranking.labels[rows] };
        let (top, first) = (&standing.top[..len], &standing.first[..len]);
        let (count, mark) = (&standing.count[..len], &standing.mark[..len]);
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
