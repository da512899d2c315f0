//! What is known about a block of rows once it is judged.

use super::{Fits, Positions};
use crate::simd::{WORD, Word};

pub(crate) struct Verdicts<'a> {
    pub rows: usize,
    pub marks: &'a Marks,
    pub weights: Option<&'a [Word<f64>]>,
    /// If predictions were asked for.
    pub positions: Option<Positions<'a>>,
    /// If the rule has a loss.
    pub fits: Option<Fits<'a>>,
}

/// Sets of a block's rows. Each is a part of `counted`.
#[derive(Default)]
pub(crate) struct Marks {
    /// The rows that are not ignored.
    pub counted: Vec<u64>,
    /// The rows whose prediction is their label, if predictions were asked for.
    pub correct: Vec<u64>,
    /// The number of rows with a NaN score, if predictions were asked for.
    pub nan_rows: u64,
    /// The hits at each `k`, one set after another, unless they are all just the correct rows.
    hits: Vec<u64>,
    hits_are_correct: bool,
}

impl Marks {
    /// Counts every row. The other sets are left for the stages to overwrite.
    pub(super) fn start(&mut self, rows: usize, k_count: usize) {
        self.counted.clear();
        self.counted.resize(rows / WORD, u64::MAX);
        if !rows.is_multiple_of(WORD) {
            self.counted.push((1 << (rows % WORD)) - 1);
        }
        self.correct.resize(self.counted.len(), 0);
        self.hits.resize(self.counted.len() * k_count, 0);
        (self.nan_rows, self.hits_are_correct) = (0, false);
    }

    /// The hits at each `k`.
    pub fn hits(&self) -> impl Iterator<Item = &[u64]> {
        let sets = self.hits.chunks_exact(self.counted.len());
        sets.map(|hits| if self.hits_are_correct { &self.correct } else { hits })
    }

    /// The counted rows, and the hits at each `k` to be written or added to.
    pub(super) fn hits_mut(&mut self) -> (&[u64], impl Iterator<Item = &mut [u64]>) {
        let len = self.counted.len();
        if std::mem::take(&mut self.hits_are_correct) {
            self.hits.chunks_exact_mut(len).for_each(|hits| hits.copy_from_slice(&self.correct));
        }
        (&self.counted, self.hits.chunks_exact_mut(len))
    }

    /// Makes the correct rows the hits at every `k`.
    pub(super) fn hit_where_correct(&mut self) {
        self.hits_are_correct = true;
    }
}
