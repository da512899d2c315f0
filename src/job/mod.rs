//! One batch under one rule: checked, cut into tasks and blocks, and run.

mod engine;
mod paired;
mod pool;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::dispatch;

use crate::array::Axes;
use crate::array::Operand;
use crate::count::Counter;
use crate::judge::Block;
use crate::rule::Classes;
use crate::scan::is_planar;
use crate::{Argument, Error, Fault, IGNORED, Isa, NO_CLASS, Predictions, Rule, Tally, View};

pub use engine::Engine;
pub use paired::{PairedHits, pair_hits};

/// Rows in a block: enough to be read as long streams, and few enough for its buffers to stay cached.
const BLOCK_ROWS: usize = 4096;
/// A job aims for this many tasks, so that threads finish together.
const TASKS: usize = 32;
/// A task's bytes are kept in this range. Short tasks also keep a job quick to interrupt.
const TASK_BYTES: Range<usize> = 128 << 10..16 << 20;
/// With the class axis outside, a task may grow to this size.
const PLANAR_TASK_BYTES: usize = 256 << 20;
/// Below this many bytes, waking another thread takes longer than the work that it would do.
const PARALLEL_BYTES: usize = 1 << 20;
/// The work that every row takes, as the bytes that could be read in the same time.
const ROW_OVERHEAD_BYTES: usize = 8;

/// The arguments of one update.
#[derive(Clone, Debug)]
pub struct Batch<'a> {
    /// The labels.
    pub y_true: View<'a>,
    /// The scores or predictions.
    pub y_pred: View<'a>,
    /// Weights that align with the rows' leading axes. A row of weight 0 is ignored.
    pub sample_weight: Option<View<'a>>,
}

impl<'a> Batch<'a> {
    /// A batch without weights.
    pub fn new(y_true: View<'a>, y_pred: View<'a>) -> Self {
        Self { y_true, y_pred, sample_weight: None }
    }
}

/// The order in which a job visits rows that have several axes, and writes their results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// C order: the last axis is the fastest.
    Index,
    /// As `y_pred` lies in memory, which is the quickest. See [`Job::axis_order`].
    Memory,
}

/// A batch whose shapes fit a rule. Its values are checked as it runs.
#[derive(Debug)]
pub struct Job<'a> {
    pub(crate) rule: &'a Rule,
    pub(crate) classes: Cow<'a, Classes>,
    pub(crate) y_true: Operand<'a>,
    pub(crate) y_pred: Operand<'a>,
    pub(crate) weights: Option<Operand<'a>>,
    batch: &'a Batch<'a>,
    rows: Axes<usize>,
    axis_order: Axes<usize>,
}

impl Rule {
    /// Counts a batch on the default [`Engine`].
    pub fn tally(&self, batch: &Batch<'_>) -> Result<Tally, Error> {
        let job = Job::new(self, batch, Order::Memory)?;
        job.tally(&job.default_engine())
    }

    /// One result per row in C order, on the default [`Engine`]. See [`Job::hits`].
    pub fn hits(&self, batch: &Batch<'_>) -> Result<Vec<f32>, Error> {
        let job = Job::new(self, batch, Order::Index)?;
        let mut hits = vec![0.0; job.row_count()];
        job.hits(&job.default_engine(), &mut hits)?;
        Ok(hits)
    }
}

impl<'a> Job<'a> {
    /// Checks the batch's shapes.
    pub fn new(rule: &'a Rule, batch: &'a Batch<'a>, order: Order) -> Result<Self, Error> {
        let Batch { y_true, y_pred, sample_weight } = batch;
        let weight_shape = sample_weight.as_ref().map(View::shape);
        let shapes = rule.shapes(y_true.shape(), y_pred.shape(), weight_shape)?;
        let rows = shapes.rows;

        let mut axis_order: Axes<usize> = (0..rows.len()).collect();
        if order == Order::Memory {
            let class_axis = shapes.pred_class_axis.unwrap_or(usize::MAX);
            axis_order.sort_by_key(|&axis| {
                let stride = y_pred.strides[axis + usize::from(class_axis <= axis)];
                // A broadcast axis, of stride 0, wraps round to the outside.
                Reverse(stride.unsigned_abs().wrapping_sub(1))
            });
        }
        let operand = |view, class_axis| Operand::new(view, class_axis, &rows, &axis_order);
        let y_true = operand(y_true, shapes.true_class_axis);
        let y_pred = operand(y_pred, shapes.pred_class_axis);
        let weights = sample_weight.as_ref().map(|view| operand(view, None));

        let classes = match (&rule.classes, rule.options.predictions) {
            (Some(classes), _) => Cow::Borrowed(classes),
            (None, Predictions::Scores) => Cow::Owned(Classes::Count(y_pred.columns.len)),
            (None, Predictions::Binary { .. }) => Cow::Owned(Classes::Count(2)),
            (None, Predictions::Classes) => Cow::Owned(Classes::Growing),
            (None, _) => Cow::Owned(Classes::Any),
        };
        Ok(Self { rule, classes, y_true, y_pred, weights, batch, rows, axis_order })
    }

    /// The shape of the rows.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }

    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.rows.iter().product()
    }

    /// The axes of [`Self::rows`] from slowest to fastest, as per-row results are laid out.
    pub fn axis_order(&self) -> &[usize] {
        &self.axis_order
    }

    /// Whether the job is large enough to be shared among threads.
    pub fn is_parallel(&self) -> bool {
        self.bytes() >= PARALLEL_BYTES
    }

    /// A measure of the work: the bytes to read, and a few for each row.
    pub fn bytes(&self) -> usize {
        self.row_count().saturating_mul(self.row_bytes())
    }

    /// Counts the rows.
    pub fn tally(&self, engine: &Engine<'_>) -> Result<Tally, Error> {
        self.verdicts(engine, None, None)
    }

    /// Writes 1 for a hit at the rule's first `k`, 0 for a miss and NaN for an ignored row.
    ///
    /// # Panics
    ///
    /// If `out` does not have one element per row.
    pub fn hits(&self, engine: &Engine<'_>, out: &mut [f32]) -> Result<(), Error> {
        self.verdicts(engine, Some(out), None).map(drop)
    }

    /// Counts the rows and, from the same scan, writes the per-row results that are asked for.
    ///
    /// `hits` is filled as by [`Self::hits`]. `outcomes` gets each row's `[label, prediction]` as
    /// class positions, where an ignored row is `[IGNORED, NO_CLASS]`.
    ///
    /// # Panics
    ///
    /// If an output does not have one element per row.
    pub fn verdicts(
        &self,
        engine: &Engine<'_>,
        mut hits: Option<&mut [f32]>,
        mut outcomes: Option<&mut [[i32; 2]]>,
    ) -> Result<Tally, Error> {
        let lens = [hits.as_deref().map(<[_]>::len), outcomes.as_deref().map(<[_]>::len)];
        assert!(lens.iter().flatten().all(|&len| len == self.row_count()), "one element per row");
        if outcomes.is_some() && matches!(*self.classes, Classes::Any) {
            return Err(Error::Options("plain ids have no class positions"));
        }
        let (level, k) = (engine.isa.level, self.rule.k[0]);
        let with_predictions = self.rule.needs_predictions() || outcomes.is_some();
        let tasks = pieces(0..self.row_count(), self.task_rows(engine))
            .map(|rows| (take(&mut hits, rows.len()), take(&mut outcomes, rows.len()), rows));
        type Task<'a> = (Option<&'a mut [f32]>, Option<&'a mut [[i32; 2]]>, Range<usize>);
        let count_task = |(block, counter): &mut (Block, Counter), task: Task<'_>| {
            let (mut hits, mut outcomes, rows) = task;
            counter.start(self, rows.len());
            for rows in pieces(rows, BLOCK_ROWS) {
                block.judge(self, level, rows.clone(), with_predictions)?;
                counter.count(self, level, block);
                if let Some(out) = take(&mut hits, rows.len()) {
                    let rows = block.labels.iter().zip(&block.ranks);
                    dispatch!(level, _ => for (out, (&label, &rank)) in out.iter_mut().zip(rows) {
                        *out = if label == IGNORED { f32::NAN } else { f32::from(rank < k) };
                    });
                }
                if let Some(out) = take(&mut outcomes, rows.len()) {
                    let pairs = block.labels.iter().zip(&block.predictions);
                    for (out, (&label, &prediction)) in out.iter_mut().zip(pairs) {
                        *out = [label, if label == IGNORED { NO_CLASS } else { prediction }];
                    }
                }
            }
            Ok(counter.finish(self))
        };
        let mut total: Option<Tally> = None;
        let merge = |tally| match &mut total {
            Some(total) => total.add(&tally),
            None => {
                total = Some(tally);
                Ok(())
            }
        };
        engine.run(tasks, count_task, merge).map_err(|error| self.first_error(error, engine))?;
        Ok(total.unwrap_or_else(|| Tally::new(&self.rule.options.k)))
    }

    /// The error for a bad value in the `row`th row visited.
    pub(crate) fn bad_value(
        &self,
        argument: Argument,
        row: usize,
        value: String,
        fault: Fault,
    ) -> Error {
        let mut index = vec![0; self.rows.len()];
        let mut rest = row;
        for &axis in self.axis_order.iter().rev() {
            (index[axis], rest) = (rest % self.rows[axis], rest / self.rows[axis]);
        }
        Error::Value { argument, row: index, value, fault }
    }

    /// The first bad value in memory may not be the first by index, which is the one to report.
    fn first_error(&self, error: Error, engine: &Engine<'_>) -> Error {
        if self.axis_order.is_sorted() || !matches!(error, Error::Value { .. }) {
            return error;
        }
        let by_index = Job::new(self.rule, self.batch, Order::Index);
        by_index.and_then(|job| job.tally(engine)).err().unwrap_or(error)
    }

    fn default_engine(&self) -> Engine<'static> {
        Engine::new(Isa::best(), if self.is_parallel() { Engine::usable_cores() } else { 1 })
    }

    fn row_bytes(&self) -> usize {
        let weights = self.weights.as_ref().map_or(0, Operand::row_bytes);
        self.y_true.row_bytes() + self.y_pred.row_bytes() + weights + ROW_OVERHEAD_BYTES
    }

    /// With weights, borders do not depend on the engine, so sums have the same bits on any.
    fn task_rows(&self, engine: &Engine<'_>) -> usize {
        if !self.is_parallel() {
            return self.row_count().max(1);
        }
        let bytes = (self.bytes() / TASKS).clamp(TASK_BYTES.start, TASK_BYTES.end);
        let rows = bytes.div_ceil(self.row_bytes());
        if !is_planar(&self.y_pred) && !is_planar(&self.y_true) {
            // Whole vectors of rows, except where rows are so long that a task has few.
            return if rows > 64 { rows.next_multiple_of(64) } else { rows };
        }
        // Each plane is read in pieces of a task's rows, so trade some balance for longer pieces.
        let tasks = if self.weights.is_some() { 8 } else { engine.threads() };
        let longer = self
            .row_count()
            .div_ceil(tasks)
            .min(BLOCK_ROWS)
            .min(PLANAR_TASK_BYTES / self.row_bytes());
        rows.max(longer).next_multiple_of(64)
    }
}

/// Cuts `rows` into pieces of `len`, the last of which may be shorter.
fn pieces(rows: Range<usize>, len: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let end = rows.end;
    rows.step_by(len).map(move |start| start..end.min(start + len))
}

/// Takes the first `len` entries from an output, if there is one.
fn take<'a, T>(out: &mut Option<&'a mut [T]>, len: usize) -> Option<&'a mut [T]> {
    out.as_mut()?.split_off_mut(..len)
}
