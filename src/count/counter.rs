//! From the verdicts on a task's blocks to its tally.

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use crate::judge::Block;
use crate::{Amount, Detail, IGNORED, Job, NO_CLASS, Pair, Sum, Tally};

/// A task keeps at most one dense slot for this many rows, so that clearing them costs little.
const ROWS_PER_SLOT: usize = 16;

/// Neighbouring rows add to different copies of a slot, so that they need not wait for each other.
const COPIES: u32 = 4;

/// Counts one task at a time.
///
/// Common pairs are counted in dense slots and reach the tally's map once, when the task ends.
/// The rest go straight to the map.
#[derive(Default)]
pub(crate) struct Counter {
    tally: Tally,
    slots: Slots,
    copy_of_row: Vec<u32>,
    slot_rows: Vec<u32>,
    slot_weights: Vec<Sum>,
}

/// Numbers the pairs that have a slot: hits on the first `diagonal` classes, then every pair among
/// the first `square`, then one slot for all others.
#[derive(Clone, Copy, Default)]
struct Slots {
    diagonal: u32,
    square: u32,
}

impl Slots {
    fn other(self) -> u32 {
        self.diagonal + self.square * self.square
    }

    /// Negative classes become large, and so have no slot.
    #[cfg_attr(optimized, inline(always))]
    fn of(self, label: u32, prediction: u32) -> u32 {
        let cell =
            label.wrapping_mul(self.square).wrapping_add(prediction).wrapping_add(self.diagonal);
        let slot = select_unpredictable(label.max(prediction) < self.square, cell, self.other());
        select_unpredictable((label == prediction) & (label < self.diagonal), label, slot)
    }

    /// Writes the copy of a slot that each row adds to, and returns how many rows have no slot.
    #[cfg_attr(optimized, inline(always))]
    fn assign(self, labels: &[i32], predictions: &[i32], copies: &mut [u32]) -> u32 {
        let mut without_slot = 0;
        for (row, (copy, (&label, &prediction))) in
            copies.iter_mut().zip(labels.iter().zip(predictions)).enumerate()
        {
            let slot = self.of(label as u32, prediction as u32);
            without_slot += u32::from(slot == self.other());
            *copy = slot * COPIES + row as u32 % COPIES;
        }
        without_slot
    }

    fn pair(self, slot: u32) -> Pair {
        match slot.checked_sub(self.diagonal) {
            None => (slot as i32, slot as i32),
            Some(cell) => ((cell / self.square) as i32, (cell % self.square) as i32),
        }
    }
}

impl Counter {
    pub fn start(&mut self, job: &Job<'_>, rows: usize) {
        self.tally = Tally::new(&job.rule.options.k);
        self.tally.weighted = job.weights.is_some();
        if job.rule.needs_predictions() {
            let (classes, room) = (job.classes.count().unwrap_or(usize::MAX), rows / ROWS_PER_SLOT);
            let (diagonal, square) = (classes.min(room) as u32, classes.min(room.isqrt()) as u32);
            self.slots = Slots { diagonal, square };
            let len = ((self.slots.other() + 1) * COPIES) as usize;
            if self.tally.weighted {
                self.slot_weights.clear();
                self.slot_weights.resize(len, Sum::default());
            } else {
                self.slot_rows.clear();
                self.slot_rows.resize(len, 0);
            }
        }
    }

    pub fn count(&mut self, job: &Job<'_>, level: Level, block: &Block) {
        let Block { labels, predictions, ranks, .. } = block;
        let weights = self.tally.weighted.then_some(block.weights.as_slice());
        let tally = &mut self.tally;

        let is_counted = |label, _| label != IGNORED;
        let counted = amount(level, labels, labels, weights, is_counted);
        tally.counted.add(counted);
        tally.ignored += labels.len() as u64 - counted.rows;
        for (hits, &k) in tally.top_k.iter_mut().zip(&job.rule.k) {
            hits.add(amount(level, ranks, ranks, weights, move |rank, _| rank < k));
        }

        if job.rule.needs_predictions() {
            let is_correct = |label, prediction| (label == prediction) & (label != IGNORED);
            let is_nan = |label, prediction| (prediction == NO_CLASS) & (label != IGNORED);
            tally.squared_weight += match weights {
                Some(weights) => dispatch!(level, _ => {
                    sum(labels, labels, weights, is_counted, |weight| weight * weight)
                }),
                None => counted.rows as f64,
            };
            tally.correct.add(amount(level, labels, predictions, weights, is_correct));
            tally.nan_rows += amount(level, labels, predictions, None, is_nan).rows;
            self.count_pairs(job, level, block, labels.len() - counted.rows as usize);
        }
    }

    pub fn finish(&mut self, job: &Job<'_>) -> Tally {
        let (slots, copies) = (self.slots, COPIES as usize);
        let rows =
            self.slot_rows.chunks(copies).map(|rows| f64::from(rows.iter().sum::<u32>()).into());
        let weights =
            self.slot_weights.chunks(copies).map(|sums| sums.iter().copied().sum::<Sum>());
        for (slot, weight) in (0..slots.other()).zip(rows.chain(weights)) {
            if weight.rounded > 0.0 {
                add_pair(&mut self.tally, job, slots.pair(slot), weight);
            }
        }
        std::mem::take(&mut self.tally)
    }

    fn count_pairs(&mut self, job: &Job<'_>, level: Level, block: &Block, ignored: usize) {
        let Block { labels, predictions, weights, .. } = block;
        let (slots, copies) = (self.slots, &mut self.copy_of_row);
        copies.resize(labels.len(), 0);
        let without_slot = dispatch!(level, _ => slots.assign(labels, predictions, copies));

        if self.tally.weighted {
            let sums = self.slot_weights.as_mut_slice();
            for (&copy, &weight) in copies.iter().zip(weights) {
                sums[copy as usize] += weight;
            }
        } else {
            let counts = self.slot_rows.as_mut_slice();
            let (rounds, rest) = copies.as_chunks::<{ COPIES as usize }>();
            rounds
                .iter()
                .for_each(|round| round.iter().for_each(|&copy| counts[copy as usize] += 1));
            rest.iter().for_each(|&copy| counts[copy as usize] += 1);
        }

        if without_slot as usize > ignored {
            for (row, &copy) in copies.iter().enumerate() {
                if copy / COPIES == slots.other() && labels[row] != IGNORED {
                    let weight = weights.get(row).copied().unwrap_or(1.0);
                    add_pair(&mut self.tally, job, (labels[row], predictions[row]), weight.into());
                }
            }
        }
    }
}

fn add_pair(tally: &mut Tally, job: &Job<'_>, (label, prediction): Pair, weight: Sum) {
    let mut add = |pair| *tally.pairs.entry(pair).or_default() += weight;
    if prediction < 0 {
        add((label, NO_CLASS));
    } else if label == prediction || job.rule.options.detail == Detail::Confusion {
        add((label, prediction));
    } else {
        add((label, NO_CLASS));
        add((NO_CLASS, prediction));
    }
}

/// The rows for which `chosen(a[row], b[row])` holds.
fn amount(
    level: Level,
    a: &[i32],
    b: &[i32],
    weights: Option<&[f64]>,
    chosen: impl Fn(i32, i32) -> bool + Copy,
) -> Amount {
    dispatch!(level, _ => {
        let mut rows = 0u32;
        for (&a, &b) in a.iter().zip(b) {
            rows += u32::from(chosen(a, b));
        }
        let weight = match weights {
            Some(weights) => sum(a, b, weights, chosen, |weight| weight),
            None => f64::from(rows),
        };
        Amount { rows: rows.into(), weight: weight.into() }
    })
}

/// Sums `term(weight)` over the chosen rows, in an order that no instruction set changes.
#[cfg_attr(optimized, inline(always))]
fn sum(
    a: &[i32],
    b: &[i32],
    weights: &[f64],
    chosen: impl Fn(i32, i32) -> bool,
    term: impl Fn(f64) -> f64,
) -> f64 {
    const LANES: usize = 16;
    let masked =
        |a, b, weight| f64::from_bits(term(weight).to_bits() & (-i64::from(chosen(a, b))) as u64);
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let (weights, weights_rest) = weights.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for ((a, b), weights) in a.iter().zip(b).zip(weights) {
        for lane in 0..LANES {
            sums[lane] += masked(a[lane], b[lane], weights[lane]);
        }
    }
    let rest =
        a_rest.iter().zip(b_rest).zip(weights_rest).map(|((&a, &b), &weight)| masked(a, b, weight));
    sums.into_iter().chain(rest).sum()
}
