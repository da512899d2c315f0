//! Long rows: skim each stretch of a row, and look closer only where it matters.
//!
//! ```text
//! rank:  for each stretch that reaches the label's key: count what is ahead; stop at the limit
//! best:  remember the first stretch with the largest key, then find the key in it
//! ```

use std::hint::select_unpredictable;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::keys::Keys;
use super::{Found, OneHot, Ranking, Scan};
use crate::NO_CLASS;
use crate::array::{Lookahead, Operand, Run, STREAMS, Strip};
use crate::simd::{Lane, Lanes, Mask, has_bit};

/// One bit for each element of a stretch.
type Bits = u128;

/// From this length up, a row is ranked as several streams of its own, and only those are fetched
/// ahead: stopping at a miss then saves most of its reading.
const LONG_ROW_BYTES: usize = 80 << 10;
/// How far ahead those streams are fetched.
const LEAD_BYTES: usize = 2 << 10;

/// The elements in a stretch, which a row must have at least.
pub(super) const fn stretch<K: Keys>() -> usize {
    if size_of::<K::Lane>() <= 2 { 128 } else { 64 }
}

#[inline(never)]
pub(super) fn scores<K: Keys>(keys: K, scan: Scan<'_>, ranking: Ranking<'_>) {
    dispatch!(scan.level, simd => scores_with(simd, keys, scan, ranking));
}

#[inline(never)]
pub(super) fn one_hot<K: Keys>(keys: K, scan: Scan<'_>) {
    dispatch!(scan.level, simd => one_hot_with(simd, keys, scan));
}

#[cfg_attr(optimized, inline(always))]
fn scores_with<S: Simd, K: Keys>(simd: S, keys: K, scan: Scan<'_>, ranking: Ranking<'_>) {
    let Scan { operand, rows, out, .. } = scan;
    let mut copy = [K::Lane::of(0); Bits::BITS as usize];
    let in_streams = operand.row_bytes() >= LONG_ROW_BYTES && !ranking.with_predictions;
    for run in operand.runs(rows) {
        let lookahead = if in_streams { Lookahead::IDLE } else { operand.lookahead(run, Some(1)) };
        let mut row = Row::new(simd, keys, operand, lookahead, &mut copy);
        for turn in 0..run.len {
            let at = row.take_turn(run, turn);
            let label = (ranking.labels[at] as u32).min(row.classes as u32 - 1) as i32;
            let (mut prediction, mut rank) = (NO_CLASS, Found::MISS);
            let mut needs_rank = has_bit(ranking.counted, at);
            if !needs_rank {
                row.lookahead.skip(row.passed + operand.row_bytes());
            } else if ranking.with_predictions {
                let best = row.best::<false>();
                prediction = if keys.is_nan(best.top) { NO_CLASS } else { best.first };
                rank = if prediction == label { 0 } else { Found::MISS };
                // A second look, at a row that is still in the cache.
                needs_rank = prediction != label && prediction != NO_CLASS && !ranking.is_top_1();
            }
            if needs_rank {
                rank = row.rank(label as usize, &ranking, in_streams);
            }
            (out.predictions[at], out.ranks[at]) = (prediction, rank);
        }
    }
}

#[cfg_attr(optimized, inline(always))]
fn one_hot_with<S: Simd, K: Keys>(simd: S, keys: K, scan: Scan<'_>) {
    let Scan { operand, rows, out, .. } = scan;
    let mut copy = [K::Lane::of(0); Bits::BITS as usize];
    for run in operand.runs(rows) {
        let mut row = Row::new(simd, keys, operand, operand.lookahead(run, Some(1)), &mut copy);
        for turn in 0..run.len {
            let at = row.take_turn(run, turn);
            let Best { low, top, first, repeated } = row.best::<true>();
            let [low, top] = [low, top].map(|key| K::Vector::<S>::splat(simd, key));
            let (repeated, zero) =
                (SimdMask::splat(simd, repeated), SimdBase::splat(simd, K::Lane::of(0)));
            // A lane may be too narrow for the column, so the code is found for column 0.
            let code = OneHot::labels::<S, K>(keys, low, top, repeated, keys.nans::<S>(top), zero)
                [0]
            .to_i32();
            out.predictions[at] = if code < 0 { code } else { first };
        }
    }
}

struct Best<Key> {
    top: Key,
    first: i32,
    /// These two are only found for one-hot labels.
    low: Key,
    repeated: bool,
}

struct Row<'a, S, K: Keys> {
    simd: S,
    keys: K,
    operand: &'a Operand<'a>,
    classes: usize,
    elements: Strip<'a>,
    /// The row, or nothing if it is not contiguous, and then stretches pass through `copy`.
    bytes: &'a [u8],
    copy: &'a mut [K::Lane],
    lookahead: Lookahead,
    /// The bytes of the run that were scanned before this row.
    passed: usize,
}

impl<'a, S: Simd, K: Keys> Row<'a, S, K> {
    const SIZE: usize = size_of::<K::Lane>();
    const STRETCH: usize = stretch::<K>();

    #[cfg_attr(optimized, inline(always))]
    fn new(
        simd: S,
        keys: K,
        operand: &'a Operand<'a>,
        lookahead: Lookahead,
        copy: &'a mut [K::Lane],
    ) -> Self {
        let classes = operand.columns.len;
        assert!(classes >= Self::STRETCH, "the last stretch reaches back into the row");
        let elements = Strip { bytes: &[], offset: 0, stride: 0, swapped: false };
        Self { simd, keys, operand, classes, elements, bytes: &[], copy, lookahead, passed: 0 }
    }

    /// Moves to the row whose turn it is, and returns its position in the block.
    #[cfg_attr(optimized, inline(always))]
    fn take_turn(&mut self, run: Run, turn: usize) -> usize {
        let (operand, row) = (self.operand, self.lookahead.piece_at(turn));
        self.elements = operand.across(run, row);
        self.passed = turn * run.stride.unsigned_abs();
        let bytes = self.elements.contiguous(Self::SIZE);
        self.bytes = bytes.get(..self.classes * Self::SIZE).unwrap_or(&[]);
        run.start + row
    }

    #[cfg_attr(optimized, inline(always))]
    fn rank(&mut self, label: usize, ranking: &Ranking<'_>, in_streams: bool) -> i32 {
        let (keys, classes) = (self.keys, self.classes);
        let bits = self.elements.read(label);
        let target = keys.of::<S>(SimdBase::splat(self.simd, bits));
        if keys.is_nan(target[0]) {
            return Found::MISS;
        }
        let tie_limit = if ranking.optimistic { 0 } else { label };
        // One stream starts at the label, where a closer look is certain, and wraps round. A hit then
        // takes the same branches in every row. Several streams take turns from the start.
        let (mut start, stride, total, skew) = if !in_streams {
            (
                label - label % Self::STRETCH,
                Self::STRETCH,
                classes.next_multiple_of(Self::STRETCH),
                0,
            )
        } else {
            let stride = classes.div_ceil(STREAMS).next_multiple_of(Self::STRETCH);
            if !self.bytes.is_empty() && self.operand.is_stream {
                let (address, stripe_bytes) = (self.elements.address(), stride * Self::SIZE);
                self.lookahead = Lookahead::striped(address, stripe_bytes, LEAD_BYTES);
                self.passed = 0;
            }
            (0, stride, stride * STREAMS, Self::STRETCH)
        };
        let mut rank = 0;
        for seen in (0..total).step_by(Self::STRETCH) {
            self.lookahead.pass(self.passed + seen * Self::SIZE);
            let stretch = self.stretch(start);
            if start < classes
                && !keys.all_below::<S>(
                    target,
                    Stretch::<S, K>::VECTORS,
                    #[cfg_attr(optimized, inline(always))]
                    |index| stretch.lanes(index),
                )
            {
                let own = Bits::from(label.wrapping_sub(start) < Self::STRETCH)
                    << (label % Self::STRETCH);
                let rivals = stretch.bits(
                    #[cfg_attr(optimized, inline(always))]
                    |keys| !keys.simd_lt(target),
                ) & !own;
                if rivals != 0 {
                    let wins_ties = low_bits::<S, K>(tie_limit.saturating_sub(start));
                    let above = stretch.bits(
                        #[cfg_attr(optimized, inline(always))]
                        |keys| keys.simd_gt(target),
                    );
                    rank += (above | (rivals & wins_ties)).count_ones() as i32;
                    if rank >= ranking.limit
                        || stretch.bits(
                            #[cfg_attr(optimized, inline(always))]
                            |next| keys.nans::<S>(next),
                        ) != 0
                    {
                        return Found::MISS;
                    }
                }
            }
            start += stride;
            start = select_unpredictable(start < total, start, (start + skew).wrapping_sub(total));
        }
        rank
    }

    #[cfg_attr(optimized, inline(always))]
    fn best<const ONE_HOT: bool>(&mut self) -> Best<K::Key> {
        let (simd, keys) = (self.simd, self.keys);
        let (mut top, mut first_stretch, mut last_stretch) = (K::LOWEST, 0, 0);
        let mut low = K::Vector::<S>::splat(simd, K::HIGHEST);
        let mut nans = Mask::<S, K::Lane>::splat(simd, false);
        for start in (0..self.classes).step_by(Self::STRETCH) {
            self.lookahead.pass(self.passed + start * Self::SIZE);
            let stretch = self.stretch(start);
            let (mut lows, mut tops) = (stretch.vector(0), stretch.vector(0));
            for index in 0..Stretch::<S, K>::VECTORS {
                let next = stretch.vector(index);
                if index > 0 {
                    (lows, tops) = (lows.min(next), tops.max(next));
                }
                if K::UNORDERED.is_some() {
                    nans |= keys.nans::<S>(next);
                }
            }
            let largest = tops.reduce_max();
            first_stretch = select_unpredictable(largest > top, start, first_stretch);
            if ONE_HOT {
                last_stretch = select_unpredictable(largest >= top, start, last_stretch);
                low = if K::IS_FLOAT { low.min(lows) } else { low };
            }
            top = select_unpredictable(largest > top, largest, top);
        }
        let target = K::Vector::<S>::splat(simd, top);
        let equal = self.stretch(first_stretch).bits(
            #[cfg_attr(optimized, inline(always))]
            |keys| keys.simd_eq(target),
        );
        // Nothing is equal in a row of NaNs, or one that another thread has just overwritten.
        let first = (first_stretch + equal.trailing_zeros() as usize % Self::STRETCH) as i32;
        // The last stretch overlaps the one before it, so it may have seen the same entry.
        let repeated = ONE_HOT
            && (equal.count_ones() > 1
                || last_stretch > first_stretch + Self::STRETCH
                || last_stretch > first_stretch
                    && self.stretch(last_stretch).bits(
                        #[cfg_attr(optimized, inline(always))]
                        |keys| keys.simd_eq(target),
                    ) != 0);
        let top = K::UNORDERED.filter(|_| nans.any_true()).unwrap_or(top);
        Best { top, first, low: low.reduce_min(), repeated }
    }

    /// The elements from `start`. Near the row's end, it also holds some that came before.
    #[cfg_attr(optimized, inline(always))]
    fn stretch(&mut self, start: usize) -> Stretch<'_, S, K> {
        let from = start.min(self.classes - Self::STRETCH);
        let size = Self::STRETCH * Self::SIZE;
        let bytes = match self.bytes.get(from * Self::SIZE..).and_then(|rest| rest.get(..size)) {
            Some(bytes) => bytes,
            None => {
                let copy = &mut self.copy[..Self::STRETCH];
                self.elements.skip(from).gather(copy);
                bytemuck::cast_slice(copy)
            }
        };
        Stretch { simd: self.simd, keys: self.keys, bytes, overlap: start - from }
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
    const LANES: usize = K::Vector::<S>::LEN;
    const VECTORS: usize = Row::<S, K>::STRETCH / Self::LANES;

    #[cfg_attr(optimized, inline(always))]
    fn lanes(&self, index: usize) -> Lanes<S, K::Lane> {
        let size = Self::LANES * size_of::<K::Lane>();
        Bytes::from_bytes(SimdBase::from_slice(self.simd, &self.bytes[index * size..][..size]))
    }

    #[cfg_attr(optimized, inline(always))]
    fn vector(&self, index: usize) -> K::Vector<S> {
        self.keys.of::<S>(self.lanes(index))
    }

    /// The elements of its own that pass the test.
    #[cfg_attr(optimized, inline(always))]
    fn bits(&self, test: impl Fn(K::Vector<S>) -> Mask<S, K::Lane>) -> Bits {
        let mut bits = 0;
        for index in 0..Self::VECTORS {
            bits |= Bits::from(test(self.vector(index)).to_bitmask()) << (index * Self::LANES);
        }
        bits >> (self.overlap % Row::<S, K>::STRETCH)
    }
}

/// The first `count` elements of a stretch, or all of them.
#[cfg_attr(optimized, inline(always))]
fn low_bits<S: Simd, K: Keys>(count: usize) -> Bits {
    let stretch = Row::<S, K>::STRETCH;
    if count < stretch { (1 << count) - 1 } else { Bits::MAX >> (Bits::BITS as usize - stretch) }
}
