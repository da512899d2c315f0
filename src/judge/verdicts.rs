//! What is known about a block of rows once it is judged.

use crate::simd::{Lane, WORD, Word};

pub(crate) struct Verdicts<'a> {
    pub rows: usize,
    pub marks: &'a Marks,
    pub weights: Option<&'a [Word<f64>]>,
    /// If predictions were asked for.
    pub positions: Option<Positions<'a>>,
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
    /// The hits at each `k`, one set after another.
    hits: Vec<u64>,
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
        self.nan_rows = 0;
    }

    /// The hits at each `k`.
    pub fn hits(&self) -> impl Iterator<Item = &[u64]> {
        self.hits.chunks_exact(self.counted.len())
    }

    /// The counted rows, and the hits at each `k` to be written.
    pub(super) fn hits_mut(&mut self) -> (&[u64], impl Iterator<Item = &mut [u64]>) {
        (&self.counted, self.hits.chunks_exact_mut(self.counted.len()))
    }

    /// Makes the correct rows the hits at every `k`.
    pub(super) fn hit_where_correct(&mut self) {
        let sets = self.hits.chunks_exact_mut(self.correct.len());
        sets.for_each(|hits| hits.copy_from_slice(&self.correct));
    }
}

/// Each row's label and prediction as class positions, which stay bytes if they came as bytes.
#[derive(Clone, Copy)]
pub(crate) enum Positions<'a> {
    Bytes(Sides<'a, i8>),
    Ints(Sides<'a, i32>),
}

/// Positions are read unsigned, and mean nothing in rows that are not counted.
#[derive(Clone, Copy)]
pub(crate) struct Sides<'a, L> {
    pub labels: &'a [Word<L>],
    pub predictions: &'a [Word<L>],
    /// Every label is below this. A prediction that is not names no class.
    pub classes: usize,
    /// Whether the ids decide the classes, so that a later block may have more.
    pub may_grow: bool,
}

impl<L: Lane> Sides<'_, L> {
    /// A row's label and prediction.
    #[cfg_attr(optimized, inline(always))]
    pub fn at(&self, row: usize) -> (u32, u32) {
        (self.labels.as_flattened()[row].to_u32(), self.predictions.as_flattened()[row].to_u32())
    }
}
