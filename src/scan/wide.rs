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
use super::{Found, OneHot, Ranking, Scan, ahead};
use crate::NO_CLASS;
use crate::array::{Cache, Lookahead, Operand, Pieces, Run, STREAMS, Strip};
use crate::simd::{Buffer, Lane, Mask, has_bit, load_bytes};

/// One bit for each element of a stretch.
type Bits = u128;

/// From this length up, a row is ranked as several streams of its own, and only those are fetched
/// ahead: stopping at a miss then saves most of its reading.
const LONG_ROW_BYTES: usize = 32 << 10;
/// How far ahead those streams are fetched.
const LEAD_BYTES: usize = 2 << 10;

/// The bytes that are skimmed for rivals between two branches.
const SKIM_BYTES: usize = 512;

/// Shorter rows are not skimmed for their best.
const MIN_SKIMMED_STRETCHES: usize = 12;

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
    let Scan { operand, rows, scratch, out, .. } = scan;
    let in_streams = operand.row_bytes() >= LONG_ROW_BYTES && !ranking.with_predictions;
    for run in operand.runs(rows) {
        let mut row = Row::new(simd, keys, operand, run, scratch);
        while let Some(at) = row.advance() {
            let label = (ranking.labels[at] as u32).min(row.classes as u32 - 1) as i32;
            let (mut prediction, mut rank) = (NO_CLASS, Found::MISS);
            let mut needs_rank = has_bit(ranking.counted, at);
            if !needs_rank {
                row.pieces.leave_out(row.passed + operand.row_bytes());
            } else if ranking.with_predictions {
                let best = row.best::<false>(label as usize);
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
    let Scan { operand, rows, scratch, out, .. } = scan;
    for run in operand.runs(rows) {
        let mut row = Row::new(simd, keys, operand, run, scratch);
        while let Some(at) = row.advance() {
            let Best { low, top, first, repeated } = row.best::<true>(0);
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
    pieces: Pieces,
    /// The current piece, and how many of its rows have been started.
    piece: Run,
    started: usize,
    /// The bytes of the piece that were scanned before this row.
    passed: usize,
}

impl<'a, S: Simd, K: Keys> Row<'a, S, K> {
    const SIZE: usize = size_of::<K::Lane>();
    const STRETCH: usize = stretch::<K>();

    #[cfg_attr(optimized, inline(always))]
    fn new(simd: S, keys: K, operand: &'a Operand<'a>, run: Run, scratch: &'a mut Buffer) -> Self {
        let (classes, copy) =
            (operand.columns.len, scratch.elements(ahead::MAX_BYTES / Self::SIZE));
        assert!(classes >= Self::STRETCH, "the last stretch reaches back into the row");
        let (elements, pieces, piece) =
            (operand.across(run, 0), operand.pieces(run, 1), run.part(0, 0));
        Self {
            simd,
            keys,
            operand,
            classes,
            elements,
            bytes: &[],
            copy,
            pieces,
            piece,
            started: 0,
            passed: 0,
        }
    }

    /// Moves to the row whose turn it is, and returns its position in the block.
    #[cfg_attr(optimized, inline(always))]
    fn advance(&mut self) -> Option<usize> {
        if self.started == self.piece.len {
            (self.piece, self.started) = (self.pieces.next()?, 0);
        }
        let row = self.started;
        (self.started, self.passed) = (row + 1, row * self.piece.stride.unsigned_abs());
        self.elements = self.operand.across(self.piece, row);
        let bytes = self.elements.contiguous(Self::SIZE);
        self.bytes = bytes.get(..self.classes * Self::SIZE).unwrap_or(&[]);
        Some(self.piece.start + row)
    }

    #[cfg_attr(optimized, inline(always))]
    fn rank(&mut self, label: usize, ranking: &Ranking<'_>, in_streams: bool) -> i32 {
        let (simd, keys, classes) = (self.simd, self.keys, self.classes);
        let (bits, skim) = (self.elements.read(label), SKIM_BYTES / Self::SIZE);
        let tie_limit = if ranking.optimistic { 0 } else { label };
        if classes * Self::SIZE <= ahead::MAX_BYTES {
            self.pieces.pass(self.passed + classes * Self::SIZE);
            return ahead::count(simd, keys, self.part(0, classes), bits, [tie_limit, 0]);
        }
        const { assert!(SKIM_BYTES <= ahead::MAX_BYTES, "a longer row has a whole skim") };
        let target = keys.of::<S>(SimdBase::splat(simd, bits));
        if keys.is_nan(target[0]) {
            return Found::MISS;
        }
        // One stream starts at the label, where a closer look is certain, and wraps round. A hit then
        // takes the same branches in every row. Several streams take turns from the start.
        let (mut start, stride, total, skew) = if !in_streams {
            (label - label % skim, skim, classes.next_multiple_of(skim), 0)
        } else {
            let stride = classes.div_ceil(STREAMS).next_multiple_of(skim);
            (0, stride, stride * STREAMS, skim)
        };
        let (mut streams, stripe_bytes) = (Lookahead::IDLE, stride * Self::SIZE);
        if in_streams && self.operand.looks_ahead() {
            let address = self.elements.address();
            streams = Lookahead::striped(address, stripe_bytes, LEAD_BYTES, Cache::L2);
        }
        let mut rank = 0;
        for seen in (0..total / skim).map(|skims| skims * SKIM_BYTES) {
            if in_streams {
                // Past the ends of their stripes, the streams start on the next row's.
                if seen + STREAMS * LEAD_BYTES == STREAMS * stripe_bytes {
                    streams.skip(self.piece.stride.wrapping_sub_unsigned(stripe_bytes));
                }
                streams.pass(seen + SKIM_BYTES);
            } else {
                self.pieces.pass(self.passed + seen + SKIM_BYTES);
            }
            // Near the row's end, a skim also holds some elements that came before.
            let from = start.min(classes - skim);
            let (scores, width) = (self.part(from, skim), K::Vector::<S>::LEN * Self::SIZE);
            let has_label = !in_streams && seen == 0;
            let all_below = !has_label
                && keys.all_below::<S>(
                    target,
                    SKIM_BYTES / width,
                    #[cfg_attr(optimized, inline(always))]
                    |index| load_bytes::<S, K::Lane>(simd, &scores[index * width..]),
                );
            if !all_below && start < classes {
                let limits = [tie_limit.saturating_sub(from), start - from];
                let more = ahead::count(simd, keys, scores, bits, limits);
                rank += more;
                if more == Found::MISS || rank >= ranking.limit {
                    return Found::MISS;
                }
            }
            start += stride;
            start = select_unpredictable(start < total, start, (start + skew).wrapping_sub(total));
        }
        rank
    }

    /// `guess` is a class that is likely to be among the best.
    #[cfg_attr(optimized, inline(always))]
    fn best<const ONE_HOT: bool>(&mut self, guess: usize) -> Best<K::Key> {
        let (simd, keys) = (self.simd, self.keys);
        let (mut top, mut first_stretch, mut last_stretch) = (K::LOWEST, 0, 0);
        let mut low = K::Vector::<S>::splat(simd, K::HIGHEST);
        let mut nans = Mask::<S, K::Lane>::splat(simd, false);
        // The largest key is at least `bar`. Skimming for stretches that reach it is half the work
        // of finding each one's own largest. Its wrong guesses cost a short row more than that, and
        // interrupt a scan that does its own fetching.
        let is_long = self.classes >= MIN_SKIMMED_STRETCHES * Self::STRETCH;
        let mut skims = !ONE_HOT && is_long && !self.operand.looks_ahead();
        let mut bar = K::Vector::<S>::splat(simd, top);
        if skims {
            bar = keys.of::<S>(SimdBase::splat(simd, self.elements.read(guess)));
            skims = !keys.is_nan(bar[0]);
        }
        let mut start = 0;
        loop {
            if skims {
                start = self.skim(start, bar);
            }
            if start >= self.classes {
                break;
            }
            self.pieces.pass(self.passed + start * Self::SIZE);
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
            bar = bar.max(largest);
            first_stretch = select_unpredictable(largest > top, start, first_stretch);
            if ONE_HOT {
                last_stretch = select_unpredictable(largest >= top, start, last_stretch);
                low = if K::IS_FLOAT { low.min(lows) } else { low };
            }
            top = select_unpredictable(largest > top, largest, top);
            start += Self::STRETCH;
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

    /// Moves `start` past the whole stretches that are all below `bar`. A NaN is not.
    #[cfg_attr(optimized, inline(always))]
    fn skim(&self, mut start: usize, bar: K::Vector<S>) -> usize {
        let (simd, width) = (self.simd, K::Vector::<S>::LEN * Self::SIZE);
        let rest = self.bytes.get(start * Self::SIZE..).unwrap_or(&[]);
        for scores in rest.chunks_exact(Self::STRETCH * Self::SIZE) {
            if !self.keys.all_below::<S>(
                bar,
                Stretch::<S, K>::VECTORS,
                #[cfg_attr(optimized, inline(always))]
                |index| load_bytes::<S, K::Lane>(simd, &scores[index * width..]),
            ) {
                break;
            }
            start += Self::STRETCH;
        }
        start
    }

    /// The elements from `start`. Near the row's end, it also holds some that came before.
    #[cfg_attr(optimized, inline(always))]
    fn stretch(&mut self, start: usize) -> Stretch<'_, S, K> {
        let from = start.min(self.classes - Self::STRETCH);
        let (simd, keys) = (self.simd, self.keys);
        Stretch { simd, keys, bytes: self.part(from, Self::STRETCH), overlap: start - from }
    }

    /// The bytes of `len` elements from `from`.
    #[cfg_attr(optimized, inline(always))]
    fn part(&mut self, from: usize, len: usize) -> &[u8] {
        match self.bytes.get(from * Self::SIZE..(from + len) * Self::SIZE) {
            Some(bytes) => &bytes[..len * Self::SIZE],
            None => {
                let copy = &mut self.copy[..len];
                self.elements.skip(from).gather(copy);
                &bytemuck::cast_slice(copy)[..len * Self::SIZE]
            }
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
    const LANES: usize = K::Vector::<S>::LEN;
    const VECTORS: usize = Row::<S, K>::STRETCH / Self::LANES;

    #[cfg_attr(optimized, inline(always))]
    fn vector(&self, index: usize) -> K::Vector<S> {
        let size = Self::LANES * size_of::<K::Lane>();
        self.keys.load(self.simd, &self.bytes[index * size..][..size])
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
