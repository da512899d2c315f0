//! Finds where a block's rows change from one pair to another.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::array::Pacer;
use crate::judge::Sides;
use crate::simd::{Lane, Lanes, Mask, WORD, Word, bits, load};

/// Runs are worth finding if they have this many rows on average.
const MIN_RUN: usize = 8;
/// The words of a block that are looked at to tell.
const SAMPLED_WORDS: usize = 4;
/// Borders that are written whether or not a word has as many, which saves a branch for each.
const BATCH: usize = 3;

/// Room for the borders of some words' runs.
pub(super) struct Runs {
    borders: [u16; Self::WORDS * WORD + BATCH],
}

impl Runs {
    /// The words that are searched at a time.
    pub const WORDS: usize = 32;

    pub fn new() -> Self {
        Self { borders: [0; Self::WORDS * WORD + BATCH] }
    }

    /// The first row of each run in the words from `first`, and then the end of the last run.
    /// Also returns whether all of their rows are counted.
    #[cfg_attr(optimized, inline(always))]
    pub fn find<S: Simd, L: Lane>(
        &mut self,
        simd: S,
        pacer: &Pacer,
        sides: Sides<'_, L>,
        counted: &[u64],
        first: usize,
    ) -> (&[u16], bool) {
        let words = first..counted.len().min(first + Self::WORDS);
        assert!(
            words.end * WORD <= usize::from(u16::MAX),
            "a block's rows are numbered in 16 bits"
        );
        // The block's first word has no row before it. It is compared with a shifted copy.
        let mut changes = [0; Self::WORDS];
        let mut rest = words.clone();
        if first == 0 {
            let [labels, predictions] = [sides.labels, sides.predictions].map(|side| {
                let mut before = side[0];
                before.copy_within(..WORD - 1, 1);
                before
            });
            changes[0] =
                differing(simd, (&labels, &sides.labels[0]), (&predictions, &sides.predictions[0]));
            rest.start = 1;
        }
        let pairs = beside_rows_before(sides.labels, rest.clone())
            .zip(beside_rows_before(sides.predictions, rest.clone()));
        let each = changes[rest.start - first..].iter_mut().zip(pairs);
        for (changes, (labels, predictions)) in pacer.paced(each, 20 * size_of::<L>()) {
            *changes = differing(simd, labels, predictions);
        }

        let changes = &mut changes[..words.len()];
        let all_count =
            counted[words.clone()].iter().fold(u64::MAX, |all, rows| all & rows) == u64::MAX;
        if !all_count {
            // A row that is counted unlike the one before starts a run, and no uncounted one else.
            let mut last_counted = 0;
            for (changes, &counted) in changes.iter_mut().zip(&counted[words.clone()]) {
                *changes = *changes & counted | counted ^ (counted << 1 | last_counted);
                last_counted = counted >> (WORD - 1);
            }
        }
        changes[0] |= 1;

        let (mut len, mut row) = (0, (first * WORD) as u16);
        for &(mut starts) in pacer.paced(changes.iter(), 45) {
            let listed = len + starts.count_ones() as usize;
            loop {
                // The remainder changes nothing, but shows that there is room.
                for border in &mut self.borders[len % (Self::WORDS * WORD)..][..BATCH] {
                    *border = row + starts.trailing_zeros() as u16;
                    starts &= starts.wrapping_sub(1);
                }
                len += BATCH;
                if starts == 0 {
                    break;
                }
            }
            (len, row) = (listed, row + WORD as u16);
        }
        self.borders[len] = (words.end * WORD) as u16;
        (&self.borders[..=len], all_count)
    }
}

/// Whether a sample of the block's words has long runs.
#[cfg_attr(optimized, inline(always))]
pub(super) fn has_long_runs<S: Simd, L: Lane>(
    simd: S,
    sides: Sides<'_, L>,
    counted: &[u64],
) -> bool {
    if counted.len() <= SAMPLED_WORDS {
        return false;
    }
    let mut runs = 0;
    for at in (0..SAMPLED_WORDS).map(|sample| 1 + sample * (counted.len() - 1) / SAMPLED_WORDS) {
        let words = at..at + 1;
        for (labels, predictions) in beside_rows_before(sides.labels, words.clone())
            .zip(beside_rows_before(sides.predictions, words))
        {
            runs += (differing(simd, labels, predictions) | counted[at] ^ counted[at] << 1)
                .count_ones();
        }
    }
    runs as usize * MIN_RUN <= SAMPLED_WORDS * WORD
}

/// Each of these words, none of them the first, and the word that starts one row earlier.
#[cfg_attr(optimized, inline(always))]
fn beside_rows_before<L>(
    side: &[Word<L>],
    words: Range<usize>,
) -> impl ExactSizeIterator<Item = (&Word<L>, &Word<L>)> {
    let before = side.as_flattened()[words.start * WORD - 1..].as_chunks().0;
    side[words].iter().zip(before)
}

#[cfg_attr(optimized, inline(always))]
fn differing<S: Simd, L: Lane>(
    simd: S,
    labels: (&Word<L>, &Word<L>),
    predictions: (&Word<L>, &Word<L>),
) -> u64 {
    !bits!(at by Lanes::<S, L>::LEN => same::<S, L>(simd, labels, at) & same::<S, L>(simd, predictions, at))
}

#[cfg_attr(optimized, inline(always))]
fn same<S: Simd, L: Lane>(simd: S, (a, b): (&Word<L>, &Word<L>), at: usize) -> Mask<S, L> {
    load::<S, Lanes<S, L>>(simd, a, at).simd_eq(load::<S, Lanes<S, L>>(simd, b, at))
}
