//! The sums behind the loss, the Brier score and the calibration.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x2};

use super::weigh::{weighted_sum, write_products};
use crate::judge::{Fits, Stage, Verdicts};
use crate::simd::{WORD, Word, count_ones, set_bits};
use crate::{Amount, Error, Rule, Tally};

/// Neighbouring rows add to different copies of the bins, so that they need not wait for each other.
const COPIES: usize = 8;

/// Weighted sums over the counted rows. A NaN or an infinite loss carries through them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LossSums {
    /// Of each row's cross-entropy, in nats.
    pub loss: f64,
    /// Of the loss and of its square, each times the squared weight. They give its variance.
    pub moments: [f64; 2],
    /// Of each row's Brier score, which is halved where there are two classes.
    pub brier: f64,
    /// The number of rows whose loss is infinite.
    pub infinite_rows: u64,
    /// The number of rows whose scores could be probabilities. Logits should have next to none.
    pub distributions: u64,
    /// Equal bins (low, high] of the predicted class's probability. A NaN is in none.
    pub bins: Vec<Bin>,
}

/// The rows whose confidence is in one range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bin {
    /// Their weight.
    pub weight: f64,
    /// The weighted sum of their confidences.
    pub confidence: f64,
    /// The weight of those whose prediction is their label.
    pub correct: f64,
}

impl LossSums {
    /// Those of a tally that is being counted under `rule`.
    pub(super) fn of<'a>(tally: &'a mut Tally, rule: &Rule) -> &'a mut Self {
        tally.loss.get_or_insert_with(|| {
            let bins = rule.options.loss.map_or(0, |loss| loss.bins);
            Box::new(Self { bins: vec![Bin::default(); bins], ..Self::default() })
        })
    }

    pub(super) fn add(&mut self, other: &Self) -> Result<(), Error> {
        if self.bins.len() != other.bins.len() {
            return Err(Error::Tally("the tallies have different numbers of bins"));
        }
        self.loss += other.loss;
        self.moments = [0, 1].map(|at| self.moments[at] + other.moments[at]);
        self.brier += other.brier;
        self.infinite_rows += other.infinite_rows;
        self.distributions += other.distributions;
        for (bin, more) in self.bins.iter_mut().zip(&other.bins) {
            bin.weight += more.weight;
            bin.confidence += more.confidence;
            bin.correct += more.correct;
        }
        Ok(())
    }

    /// Adds a block's rows.
    pub(super) fn count(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>, fits: &Fits<'_>) {
        let sum = |factors: &[&[Word<f64>]]| weighted_sum(stage, verdicts, factors);
        let loss = sum(&[fits.loss]);
        let [first, second] = match verdicts.weights {
            Some(weights) => [sum(&[fits.loss, weights]), sum(&[fits.loss, fits.loss, weights])],
            None => [loss, sum(&[fits.loss, fits.loss])],
        };
        self.loss += loss;
        self.moments = [self.moments[0] + first, self.moments[1] + second];
        self.brier += sum(&[fits.brier]);
        self.distributions += count_ones(stage.level, fits.distributions);
        if !loss.is_finite() {
            for (losses, &counted) in fits.loss.iter().zip(&verdicts.marks.counted) {
                let infinite = set_bits(counted).filter(|&row| losses[row] == f64::INFINITY);
                self.infinite_rows += infinite.count() as u64;
            }
        }
        self.count_bins(stage, verdicts, fits);
    }

    /// Adds one row of a block.
    #[inline]
    pub(super) fn add_row(&mut self, fits: &Fits<'_>, row: usize, weight: f64, is_correct: bool) {
        let [loss, confidence, brier] =
            [fits.loss, fits.confidence, fits.brier].map(|values| values.as_flattened()[row]);
        self.loss += weight * loss;
        self.moments[0] += weight * weight * loss;
        self.moments[1] += weight * weight * loss * loss;
        self.brier += weight * brier;
        self.infinite_rows += u64::from(loss == f64::INFINITY);
        self.distributions += fits.distributions[row / WORD] >> (row % WORD) & 1;
        let at = bin_of(confidence, self.bins.len() as f64);
        if let Some(bin) = self.bins.get_mut(at as usize) {
            bin.weight += weight;
            bin.confidence += weight * confidence;
            bin.correct += if is_correct { weight } else { 0.0 };
        }
    }

    /// Works out a word's cells in vectors, and then adds to them one by one.
    fn count_bins(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>, fits: &Fits<'_>) {
        let (marks, bins) = (verdicts.marks, self.bins.len());
        // Copies must be cleared and added up, which only many rows pay for.
        let copies = if verdicts.rows >= 4 * COPIES * bins { COPIES } else { 1 };
        // The weight and the confidence in each copy of each bin's misses and hits, and of NaN's.
        let mut table = vec![[0.0; 2]; ((bins + 1) * 2 * copies).next_power_of_two()];
        let (mut cells, mut products) = ([0; WORD], [[0.0; WORD]; 2]);
        let words = fits.confidence.iter().zip(&marks.counted).zip(&marks.correct).enumerate();
        dispatch!(stage.level, simd => {
            for (word, ((given, &counted), &correct)) in stage.pacer.paced(words, 700) {
                let mut terms = [&[1.0; WORD], given];
                if counted != u64::MAX || verdicts.weights.is_some() {
                    let weight = verdicts.weights.map(|all| &all[word]);
                    write_products(simd, counted, [weight, None], &mut products[0]);
                    write_products(simd, counted, [weight, Some(given)], &mut products[1]);
                    terms = products.each_ref();
                }
                find_cells(given, correct, bins, copies, &mut cells);
                add_to_cells(simd, &cells, terms, &mut table);
            }
        });
        for (bin, cells) in self.bins.iter_mut().zip(table.chunks_exact(2 * copies)) {
            let correct: f64 = cells[copies..].iter().map(|cell| cell[0]).sum();
            bin.correct += correct;
            bin.weight += correct + cells[..copies].iter().map(|cell| cell[0]).sum::<f64>();
            bin.confidence += cells.iter().map(|cell| cell[1]).sum::<f64>();
        }
    }

    /// Checks that counting these rows could have given these sums.
    pub(super) fn check(&self, counted: Amount) -> Result<(), Error> {
        let binned: f64 = self.bins.iter().map(|bin| bin.weight).sum();
        let is_possible = self.infinite_rows.max(self.distributions) <= counted.rows
            && binned <= counted.weight.value() * (1.0 + 1e-9)
            && !(self.brier < 0.0 || self.moments[1] < 0.0)
            && self.bins.iter().all(|bin| {
                bin.confidence >= 0.0 && (0.0..=bin.weight * (1.0 + 1e-9)).contains(&bin.correct)
            });
        is_possible.then_some(()).ok_or(Error::Tally("its losses do not fit its rows"))
    }
}

/// Adding this rounds to a whole number, and leaves that in the low bits.
const WHOLE: f64 = (1u64 << 52) as f64;

/// The bin (low, high] of a confidence, or `bins` for NaN. The edges are `i / bins`, as rounded.
#[cfg_attr(optimized, inline(always))]
fn bin_of(confidence: f64, bins: f64) -> f64 {
    // Each test leaves a NaN on the way to the last edge, and above it.
    let confidence = if confidence > 1.0 { 1.0 } else { confidence };
    // The product may be rounded across an edge, so it only picks the edge to compare with.
    let edge = (confidence * bins + WHOLE) - WHOLE;
    let edge = if edge < bins { edge } else { bins };
    let edge = if edge > 1.0 { edge } else { 1.0 };
    edge - if confidence <= edge / bins { 1.0 } else { 0.0 }
}

/// Only a cell's low bits count. All of this stays in lanes of 64 bits, and so vectorizes well.
#[cfg_attr(optimized, inline(always))]
fn find_cells(given: &Word<f64>, correct: u64, bins: usize, copies: usize, out: &mut Word<u64>) {
    let (bins, cells_in_bin, copies) = (bins as f64, 2.0 * copies as f64, copies as u64);
    for (row, (cell, &confidence)) in (0..).zip(out.iter_mut().zip(given)) {
        let first = (bin_of(confidence, bins) * cells_in_bin + WHOLE).to_bits();
        *cell = first | (correct >> row & 1u64).wrapping_neg() & copies | row & (copies - 1);
    }
}

#[cfg_attr(optimized, inline(always))]
fn add_to_cells<S: Simd>(
    simd: S,
    cells: &Word<u64>,
    [weights, confidences]: [&Word<f64>; 2],
    table: &mut [[f64; 2]],
) {
    assert!(table.len().is_power_of_two());
    let last = table.len() - 1;
    // Hidden from the compiler, which would pull each cell out of its vector.
    for (row, &cell) in std::hint::black_box(cells).iter().enumerate() {
        let sums = &mut table[cell as usize & last];
        let terms = f64x2::simd_from(simd, [weights[row], confidences[row]]);
        *sums = (f64x2::simd_from(simd, *sums) + terms).into();
    }
}
