//! Long rows: take the largest key of each stretch of 64, and look closer only where it matters.
//!
//! ```text
//! rank:  for each stretch that reaches the label's key: count what is ahead; stop at the limit
//! best:  remember the first stretch with the largest key, then find the key in it
//! ```

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane};
use super::{MISS, OneHot, Ranking, Task, Vector, load};
use crate::NO_CLASS;
use crate::operand::{Operand, step};

/// Elements in a stretch: one for each bit of a mask. Wide rows have at least this many.
const STRETCH: usize = u64::BITS as usize;

#[inline(always)]
pub(super) fn scores<S: Simd, K: Keys>(simd: S, task: Task<'_, K>) {
    let Task { operand, rows, keys, ranking, out } = task;
    let mut row = Row::new(simd, operand, keys);
    for run in operand.runs(rows) {
        for (in_run, at) in run.in_block().enumerate() {
            row.offset = run.offset_of(in_run);
            let label = ranking.labels[at];
            let (mut prediction, mut rank) = (NO_CLASS, MISS);
            let mut needs_rank = label >= 0;
            if needs_rank && ranking.with_predictions {
                let best = row.best::<false>();
                prediction = if keys.is_nan(best.top) { NO_CLASS } else { best.first };
                rank = if prediction == label { 0 } else { MISS };
                // A second look, at a row that is still in the cache.
                needs_rank = prediction != label && prediction != NO_CLASS && !ranking.is_top_1();
            }
            if needs_rank {
                rank = row.rank(label as usize, &ranking);
            }
            (out.predictions[at], out.ranks[at]) = (prediction, rank);
        }
    }
}

#[inline(always)]
pub(super) fn one_hot<S: Simd, K: Keys>(simd: S, task: Task<'_, K>) {
    let mut row = Row::new(simd, task.operand, task.keys);
    for run in task.operand.runs(task.rows) {
        for (in_run, at) in run.in_block().enumerate() {
            row.offset = run.offset_of(in_run);
            let Best { low, top, first, repeated } = row.best::<true>();
            task.out.predictions[at] = OneHot::label(task.keys, low, top, first, repeated);
        }
    }
}

struct Best<L> {
    top: L,
    first: i32,
    /// These two are only found for one-hot labels.
    low: L,
    repeated: bool,
}

struct Row<'a, S, K: Keys> {
    simd: S,
    operand: &'a Operand<'a>,
    keys: K,
    offset: usize,
    /// Holds a stretch that is not contiguous.
    copy: [K::Lane; STRETCH],
}

impl<'a, S: Simd, K: Keys> Row<'a, S, K> {
    #[inline(always)]
    fn new(simd: S, operand: &'a Operand<'a>, keys: K) -> Self {
        Self { simd, operand, keys, offset: 0, copy: [K::Lane::of(0); STRETCH] }
    }

    #[inline(always)]
    fn rank(&mut self, label: usize, ranking: &Ranking<'_>) -> i32 {
        let (operand, keys) = (self.operand, self.keys);
        let bits = operand.read(step(self.offset, label, operand.columns.stride));
        let target = keys.of(Vector::<S, K>::splat(self.simd, bits));
        let tie_limit = if ranking.optimistic { 0 } else { label };
        let mut rank = 0;
        for start in (0..operand.columns.len).step_by(STRETCH) {
            let stretch = self.stretch(start);
            let (_, top) = stretch.extremes();
            if top.simd_lt(target).all_true() {
                continue;
            }
            let (above, equal) = stretch.compare(target);
            let wins_ties = low_bits(tie_limit.saturating_sub(start));
            rank += (above | (equal & wins_ties)).count_ones() as i32;
            if rank >= ranking.limit || keys.is_nan(top.reduce_max()) {
                return MISS;
            }
        }
        rank
    }

    #[inline(always)]
    fn best<const ONE_HOT: bool>(&mut self) -> Best<K::Lane> {
        let simd = self.simd;
        let (mut top, mut first_stretch, mut last_stretch) = (K::Lane::MIN, 0, 0);
        let mut low = Vector::<S, K>::splat(simd, K::Lane::MAX);
        for start in (0..self.operand.columns.len).step_by(STRETCH) {
            let (lows, tops) = self.stretch(start).extremes();
            let largest = tops.reduce_max();
            first_stretch = std::hint::select_unpredictable(largest > top, start, first_stretch);
            if ONE_HOT {
                last_stretch = std::hint::select_unpredictable(largest >= top, start, last_stretch);
                low = if K::IS_FLOAT { low.min(lows) } else { low };
            }
            top = top.max(largest);
        }
        let target = Vector::<S, K>::splat(simd, top);
        let (_, equal) = self.stretch(first_stretch).compare(target);
        // Nothing is equal if another thread has just overwritten the row.
        let first = (first_stretch + equal.trailing_zeros() as usize % STRETCH) as i32;
        // The last stretch overlaps the one before it, so it may have seen the same entry.
        let repeated = ONE_HOT
            && (equal.count_ones() > 1
                || last_stretch > first_stretch
                    && (last_stretch > first_stretch + STRETCH
                        || self.stretch(last_stretch).compare(target).1 != 0));
        Best { top, first, low: low.reduce_min(), repeated }
    }

    /// The elements from `start`. Near the row's end, it also holds some that came before.
    #[inline(always)]
    fn stretch(&mut self, start: usize) -> Stretch<'_, S, K> {
        let Operand { bytes, swapped, columns, .. } = *self.operand;
        let size = size_of::<K::Lane>();
        let from = start.min(columns.len - STRETCH);
        let offset = step(self.offset, from, columns.stride);
        let bytes = if columns.stride == size as isize && !swapped {
            &bytes[offset..]
        } else {
            self.operand.gather(offset, columns.stride, &mut self.copy);
            bytemuck::cast_slice(&self.copy)
        };
        Stretch {
            simd: self.simd,
            keys: self.keys,
            bytes: &bytes[..STRETCH * size],
            overlap: start - from,
        }
    }
}

struct Stretch<'a, S, K> {
    simd: S,
    keys: K,
    bytes: &'a [u8],
    /// The leading elements that belong to the stretch before.
    overlap: usize,
}

impl<S: Simd, K: Keys> Stretch<'_, S, K> {
    const LANES: usize = Vector::<S, K>::LEN;

    #[inline(always)]
    fn vector(&self, index: usize) -> Vector<S, K> {
        let size = Self::LANES * size_of::<K::Lane>();
        self.keys.of(load::<S, K>(self.simd, &self.bytes[index * size..][..size]))
    }

    /// The smallest and the largest key in each lane.
    #[inline(always)]
    fn extremes(&self) -> (Vector<S, K>, Vector<S, K>) {
        let (mut low, mut top) = (self.vector(0), self.vector(0));
        for index in 1..STRETCH / Self::LANES {
            let keys = self.vector(index);
            (low, top) = (low.min(keys), top.max(keys));
        }
        (low, top)
    }

    /// One bit for each of its own elements that is above `target`, and for each that equals it.
    #[inline(always)]
    fn compare(&self, target: Vector<S, K>) -> (u64, u64) {
        let (mut above, mut equal) = (0, 0);
        for index in 0..STRETCH / Self::LANES {
            let keys = self.vector(index);
            above |= keys.simd_gt(target).to_bitmask() << (index * Self::LANES);
            equal |= keys.simd_eq(target).to_bitmask() << (index * Self::LANES);
        }
        (above >> self.overlap, equal >> self.overlap)
    }
}

/// A mask of the lowest `count` bits, or of all.
#[inline(always)]
fn low_bits(count: usize) -> u64 {
    if count >= STRETCH { u64::MAX } else { (1 << count) - 1 }
}
