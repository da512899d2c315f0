//! How a job's rows are cut into tasks for the threads, and those into blocks for the stages.

use std::ops::Range;

use crate::array::Operand;
use crate::simd::WORD;
use crate::{Predictions, Rule};

/// The input and buffers of a block of short rows. A smaller one would spend much of its time between
/// passes, and a larger one would not stay in L2 beside the next block.
const BLOCK_BYTES: usize = 128 << 10;
/// The buffers for a row: its label and its prediction.
const BUFFER_BYTES: usize = 8;
/// The words of rows in a block of longer rows, which are then read as long streams.
///
/// A block is fetched as stripes. If those are whole pages apart, they compete for the same sets of
/// each cache, and take up to a third longer. So a block is an odd number of words.
const BLOCK_WORDS: usize = 73;
/// The fewest where a block is fetched whole, while the one before it is judged.
const MIN_PACED_WORDS: usize = 31;
/// Counting numbers a block's rows in 16 bits.
const MAX_BLOCK_WORDS: usize = u16::MAX as usize / WORD;
/// A job aims for this many tasks, so that threads finish together.
const TASKS: usize = 32;
/// A task's work is kept in this range. Short tasks also keep a job quick to interrupt.
const TASK_WORK: Range<usize> = 128 << 10..16 << 20;
/// With the class axis outside, a task may grow to this much.
const PLANAR_TASK_WORK: usize = 256 << 20;
/// Below this much, waking another thread takes longer than the work that it would do.
const PARALLEL_WORK: usize = 1 << 20;
/// The same for rows that are only compared, which goes several times faster from a cache.
const PARALLEL_COMPARING_WORK: usize = 4 << 20;
/// The work of scanning or counting a row, beyond reading it.
const ROW_WORK: usize = 8;
/// The same for its loss, which also takes about as long again as reading it does.
const LOSS_ROW_WORK: usize = 64;

/// Work is measured as the bytes that could be read in the same time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    rows: usize,
    row_bytes: usize,
    /// Whether a row is only one number against another, and no pairs are counted.
    only_compares: bool,
    has_scores: bool,
    /// Whether the predictions' rows are so short that they are fetched a block ahead.
    is_paced: bool,
    planar: bool,
    weighted: bool,
    has_loss: bool,
}

impl Cut {
    #[inline]
    pub fn new(
        rule: &Rule,
        rows: usize,
        y_true: &Operand<'_>,
        y_pred: &Operand<'_>,
        weights: Option<&Operand<'_>>,
    ) -> Self {
        let weights = weights.map_or(0, Operand::row_bytes);
        let has_scores = rule.options.predictions == Predictions::Scores;
        Self {
            rows,
            row_bytes: y_true.row_bytes() + y_pred.row_bytes() + weights,
            only_compares: y_pred.columns.len == 1 && !rule.needs_predictions() && weights == 0,
            has_scores,
            is_paced: y_pred.is_paced(),
            planar: has_scores && (y_pred.is_planar() || y_true.is_planar()),
            weighted: weights > 0,
            has_loss: rule.options.loss.is_some(),
        }
    }

    /// For jobs on the same rows, which take turns block by block.
    pub fn beside(self, other: Self) -> Self {
        Self {
            rows: self.rows,
            row_bytes: self.row_bytes + other.row_bytes,
            only_compares: self.only_compares && other.only_compares,
            has_scores: self.has_scores || other.has_scores,
            is_paced: self.is_paced && other.is_paced,
            planar: self.planar || other.planar,
            weighted: self.weighted || other.weighted,
            has_loss: self.has_loss || other.has_loss,
        }
    }

    pub fn work(self) -> usize {
        self.rows.saturating_mul(self.row_work())
    }

    pub fn is_parallel(self) -> bool {
        self.work() >= if self.only_compares { PARALLEL_COMPARING_WORK } else { PARALLEL_WORK }
    }

    /// With floats, borders do not depend on the threads, so sums have the same bits on any.
    pub fn tasks(self, threads: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
        let len = self.task_rows(threads);
        (0..self.rows).step_by(len).map(move |start| start..self.rows.min(start + len))
    }

    /// Each block of a task, and the rows that follow it there.
    pub fn blocks(self, mut rows: Range<usize>) -> impl Iterator<Item = [Range<usize>; 2]> {
        let most = self.block_rows();
        std::iter::from_fn(move || {
            let mut len = rows.len().min(most);
            // Only whole words are read in place, which is worth a short block for the rest.
            if len > BLOCK_WORDS * WORD / 4 && !self.has_scores {
                len -= len % WORD;
            }
            rows.start += len;
            (len > 0).then(|| {
                [rows.start - len..rows.start, rows.start..rows.end.min(rows.start + most)]
            })
        })
    }

    fn block_rows(self) -> usize {
        if self.has_loss {
            return BLOCK_WORDS * WORD;
        }
        let fewest = if self.is_paced {
            MIN_PACED_WORDS
        } else if self.only_compares {
            // What is only compared from a cache goes too quickly to pay for more blocks.
            4 * BLOCK_WORDS
        } else {
            BLOCK_WORDS
        };
        let buffers = match self {
            Self { only_compares: true, .. } => 0,
            // Ids are worked in lanes as narrow as their own.
            Self { has_scores: false, weighted: false, .. } => self.row_bytes.min(BUFFER_BYTES),
            _ => BUFFER_BYTES,
        };
        let words = BLOCK_BYTES / WORD / self.row_bytes.saturating_add(buffers).max(1);
        (words.clamp(fewest, MAX_BLOCK_WORDS) | 1) * WORD
    }

    fn row_work(self) -> usize {
        let loss = if self.has_loss { self.row_bytes + LOSS_ROW_WORK } else { 0 };
        self.row_bytes + loss + if self.only_compares { 0 } else { ROW_WORK }
    }

    fn task_rows(self, threads: usize) -> usize {
        if !self.is_parallel() {
            return self.rows.max(1);
        }
        let work = (self.work() / TASKS).clamp(TASK_WORK.start, TASK_WORK.end);
        let rows = work.div_ceil(self.row_work());
        if !self.planar {
            // Whole words of rows, except where rows are so long that a task has few.
            return if rows > WORD { rows.next_multiple_of(WORD) } else { rows };
        }
        // Each plane is read in pieces of a task's rows, so trade some balance for longer pieces.
        let tasks = if self.weighted || self.has_loss { 8 } else { threads };
        let longer = self
            .rows
            .div_ceil(tasks)
            .min(BLOCK_WORDS * WORD)
            .min(PLANAR_TASK_WORK / self.row_work());
        rows.max(longer).next_multiple_of(WORD)
    }
}
