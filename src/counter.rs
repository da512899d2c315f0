//! From the verdicts on a task's blocks to its tally.

use fearless_simd::{Level, dispatch};

use crate::block::Block;
use crate::{Amount, Detail, IGNORED, Job, NO_CLASS, Pair, Sum, Tally};

/// A task keeps at most one dense slot for this many rows, so that clearing them costs little.
const ROWS_PER_SLOT: usize = 8;

/// Counts one task at a time.
///
/// Common pairs are counted in dense slots and reach the tally's map once, when the task ends.
/// The rest go straight to the map.
#[derive(Default)]
pub(crate) struct Counter {
    tally: Tally,
    slots: Slots,
    slot_of_row: Vec<u32>,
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
    #[inline(always)]
    fn of(self, label: u32, prediction: u32) -> u32 {
        let in_square = label.wrapping_mul(self.square).wrapping_add(prediction);
        if (label == prediction) & (label < self.diagonal) {
            label
        } else if label.max(prediction) < self.square {
            self.diagonal.wrapping_add(in_square)
        } else {
            self.other()
        }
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
        self.tally = Tally::new(job.rule.k.len());
        self.tally.weighted = job.weights.is_some();
        if job.rule.needs_predictions() {
            let (classes, room) = (job.classes.count().unwrap_or(usize::MAX), rows / ROWS_PER_SLOT);
            let (diagonal, square) = (classes.min(room) as u32, classes.min(room.isqrt()) as u32);
            self.slots = Slots { diagonal, square };
            let len = self.slots.other() as usize + 1;
            if self.tally.weighted {
                self.slot_weights.resize(len, Sum::default());
            } else {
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
        tally.squared_weight += match weights {
            Some(weights) => dispatch!(level, _ => {
                sum(labels, labels, weights, is_counted, |weight| weight * weight)
            }),
            None => counted.rows as f64,
        };
        for (hits, &k) in tally.top_k.iter_mut().zip(&job.rule.k) {
            hits.add(amount(level, ranks, ranks, weights, |rank, _| rank < k));
        }

        if job.rule.needs_predictions() {
            let is_correct = |label, prediction| (label == prediction) & (label != IGNORED);
            let is_nan = |label, prediction| (prediction == NO_CLASS) & (label != IGNORED);
            tally.correct.add(amount(level, labels, predictions, weights, is_correct));
            tally.nan_rows += amount(level, labels, predictions, None, is_nan).rows;
            self.count_pairs(job, level, block, labels.len() - counted.rows as usize);
        }
    }

    pub fn finish(&mut self, job: &Job<'_>) -> Tally {
        let rows = self.slot_rows.drain(..).map(|rows| Sum::from(f64::from(rows)));
        for (slot, weight) in (0..self.slots.other()).zip(rows.chain(self.slot_weights.drain(..))) {
            if weight.rounded > 0.0 {
                add_pair(&mut self.tally, job, self.slots.pair(slot), weight);
            }
        }
        std::mem::take(&mut self.tally)
    }

    fn count_pairs(&mut self, job: &Job<'_>, level: Level, block: &Block, ignored: usize) {
        let (slots, other) = (self.slots, self.slots.other());
        let pairs = || block.labels.iter().copied().zip(block.predictions.iter().copied());
        self.slot_of_row.resize(block.labels.len(), 0);
        let mut without_slot = 0u32;
        dispatch!(level, _ => for (slot, (label, prediction)) in self.slot_of_row.iter_mut().zip(pairs()) {
            *slot = slots.of(label as u32, prediction as u32);
            without_slot += u32::from(*slot == other);
        });

        if self.tally.weighted {
            for (&slot, &weight) in self.slot_of_row.iter().zip(&block.weights) {
                self.slot_weights[slot as usize] += weight;
            }
        } else {
            for &slot in &self.slot_of_row {
                self.slot_rows[slot as usize] += 1;
            }
        }

        if without_slot as usize > ignored {
            for (row, (pair, &slot)) in pairs().zip(&self.slot_of_row).enumerate() {
                if slot == other && pair.0 != IGNORED {
                    let weight = block.weights.get(row).copied().unwrap_or(1.0);
                    add_pair(&mut self.tally, job, pair, weight.into());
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
#[inline(always)]
fn sum(
    a: &[i32],
    b: &[i32],
    weights: &[f64],
    chosen: impl Fn(i32, i32) -> bool,
    term: impl Fn(f64) -> f64,
) -> f64 {
    const LANES: usize = 32;
    let mut sums = [0.0; LANES];
    let mut add = |a: &[i32], b: &[i32], weights: &[f64]| {
        for (((sum, &a), &b), &weight) in sums.iter_mut().zip(a).zip(b).zip(weights) {
            *sum += if chosen(a, b) { term(weight) } else { 0.0 };
        }
    };
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let (weights, weights_rest) = weights.as_chunks::<LANES>();
    for ((a, b), weights) in a.iter().zip(b).zip(weights) {
        add(a, b, weights);
    }
    add(a_rest, b_rest, weights_rest);
    sums.iter().sum()
}
