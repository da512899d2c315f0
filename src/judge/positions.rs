//! The label and the prediction of each of a block's rows.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::Stage;
use crate::array::Pacer;
use crate::simd::{Lane, Lanes, Mask, WORD, Word, load};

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

impl<'a, L: Lane> Sides<'a, L> {
    /// Each word's labels and predictions, and its part of a set of rows.
    #[cfg_attr(optimized, inline(always))]
    pub fn words(
        self,
        rows: &'a [u64],
    ) -> impl ExactSizeIterator<Item = ((&'a Word<L>, &'a Word<L>), &'a u64)> {
        self.labels.iter().zip(self.predictions).zip(rows)
    }

    /// Whether `classes` may be only the number of values that a byte has.
    pub fn is_loose(&self) -> bool {
        size_of::<L>() == 1 && self.may_grow && self.classes == 1 << u8::BITS
    }

    /// With no more classes than its counted rows need.
    pub fn tightened(self, stage: &Stage<'_>, counted: &[u64]) -> Self {
        let largest = dispatch!(stage.level, simd => largest(simd, stage.pacer, self, counted));
        Self { classes: self.classes.min(largest as usize + 1), ..self }
    }

    /// A row's label and prediction.
    #[cfg_attr(optimized, inline(always))]
    pub fn at(&self, row: usize) -> (u32, u32) {
        (self.labels.as_flattened()[row].to_u32(), self.predictions.as_flattened()[row].to_u32())
    }
}

/// The largest label or prediction of the counted rows, or 0.
#[cfg_attr(optimized, inline(always))]
fn largest<S: Simd, L: Lane>(simd: S, pacer: &Pacer, sides: Sides<'_, L>, counted: &[u64]) -> u32 {
    // Bytes are unsigned, and compare as signed ones with their top bit flipped. Wider lanes are
    // signed, so that a negative id that is ignored does not count.
    let flip = if size_of::<L>() == 1 { L::MIN } else { L::of(0) };
    let zero = Lanes::<S, L>::splat(simd, flip);
    let mut largest = zero;
    for ((labels, predictions), &counted) in pacer.paced(sides.words(counted), 8 * size_of::<L>()) {
        let mut in_word = zero;
        for vector in 0..WORD / Lanes::<S, L>::LEN {
            let at = vector * Lanes::<S, L>::LEN;
            let mut larger = (load::<S, Lanes<S, L>>(simd, labels, at) ^ flip)
                .max(load::<S, Lanes<S, L>>(simd, predictions, at) ^ flip);
            if counted != u64::MAX {
                larger = Mask::<S, L>::from_bitmask(simd, counted >> at).select(larger, zero);
            }
            in_word = in_word.max(larger);
        }
        largest = largest.max(in_word);
    }
    (largest.reduce_max() ^ flip).to_u32()
}
