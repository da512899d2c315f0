//! One batch under one rule: checked, cut into tasks and blocks, and run.

mod cut;
mod engine;
mod joint;
mod pair;
mod per_row;
mod pool;
mod run;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::Level;

use crate::array::{Axes, Operand, Pacer};
use crate::count::Sampling;
use crate::judge::Stage;
use crate::rule::{Classes, Shapes};
use crate::{Argument, Error, Fault, Isa, Predictions, Rule, Tally, View};
use cut::Cut;
pub use engine::Engine;
pub use joint::{Joint, JointJob};
pub use pair::{PairedHits, PairedJob};
pub use run::{Found, Wanted};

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

    #[inline]
    fn shapes(&self, rule: &Rule) -> Result<Shapes, Error> {
        let weights = self.sample_weight.as_ref();
        let shapes =
            rule.shapes(self.y_true.shape(), self.y_pred.shape(), weights.map(View::shape))?;
        let is_misread = |view: &View<'_>, axis| !view.columns.is_empty() && axis != Some(1);
        if is_misread(&self.y_true, shapes.true_class_axis)
            || is_misread(&self.y_pred, shapes.pred_class_axis)
            || weights.is_some_and(|weights| is_misread(weights, None))
        {
            return Err(Error::Options("the columns of a table must be its classes"));
        }
        Ok(shapes)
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
    cut: Cut,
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
    #[inline]
    pub fn new(rule: &'a Rule, batch: &'a Batch<'a>, order: Order) -> Result<Self, Error> {
        let shapes = batch.shapes(rule)?;
        let mut axis_order: Axes<usize> = (0..shapes.rows.len()).collect();
        if order == Order::Memory {
            let class_axis = shapes.pred_class_axis.unwrap_or(usize::MAX);
            axis_order.sort_by_key(|&axis| {
                let stride = batch.y_pred.strides[axis + usize::from(class_axis <= axis)];
                // A broadcast axis, of stride 0, wraps round to the outside.
                Reverse(stride.unsigned_abs().wrapping_sub(1))
            });
        }
        Ok(Self::in_order(rule, batch, shapes, axis_order))
    }

    /// A job on the same rows as this one, which visits them in the same order.
    fn beside(&self, rule: &'a Rule, batch: &'a Batch<'a>) -> Result<Self, Error> {
        let shapes = batch.shapes(rule)?;
        if shapes.rows != self.rows {
            let [y_true, y_pred] = [&batch.y_true, &batch.y_pred].map(|view| view.shape().to_vec());
            return Err(Error::Shapes { y_true, y_pred });
        }
        Ok(Self::in_order(rule, batch, shapes, self.axis_order.clone()))
    }

    /// Whether a job [beside](Self::beside) this one has its labels and weights, and reads them alike.
    fn shares_labels_with(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.batch, other.batch);
        let same_weights = match (&ours.sample_weight, &theirs.sample_weight) {
            (Some(ours), Some(theirs)) => ours.is_same_as(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        same_weights
            && ours.y_true.is_same_as(&theirs.y_true)
            && self.rule.options == other.rule.options
            && self.classes.count() == other.classes.count()
            // Hits and plain ids are checked against each model's own predictions.
            && !matches!(*self.classes, Classes::Any)
    }

    #[inline]
    fn in_order(
        rule: &'a Rule,
        batch: &'a Batch<'a>,
        shapes: Shapes,
        axis_order: Axes<usize>,
    ) -> Self {
        let (Batch { y_true, y_pred, sample_weight }, rows) = (batch, shapes.rows);
        let operand = |view, class_axis| Operand::new(view, class_axis, &rows, &axis_order);
        let y_true = operand(y_true, shapes.true_class_axis);
        let y_pred = operand(y_pred, shapes.pred_class_axis);
        let weights = sample_weight.as_ref().map(|view| operand(view, None));

        let classes = match (&rule.classes, rule.options.predictions) {
            (Some(classes), _) => Cow::Borrowed(classes),
            (None, Predictions::Scores) => Cow::Owned(Classes::Count(y_pred.columns.len)),
            (None, Predictions::Binary { .. }) => Cow::Owned(Classes::Count(2)),
            (None, Predictions::Classes | Predictions::Ranked) => Cow::Owned(Classes::Growing),
            (None, _) => Cow::Owned(Classes::Any),
        };
        let cut = Cut::new(rule, rows.iter().product(), &y_true, &y_pred, weights.as_ref());
        Self { rule, classes, y_true, y_pred, weights, batch, rows, axis_order, cut }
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
        self.cut.is_parallel()
    }

    /// A measure of the work: the bytes to read, and a few for each row.
    pub fn bytes(&self) -> usize {
        self.cut.work()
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
        hits: Option<&mut [f32]>,
        outcomes: Option<&mut [[i32; 2]]>,
    ) -> Result<Tally, Error> {
        Ok(self.run(engine, Wanted { hits, outcomes, ..Wanted::default() })?.tally)
    }

    /// Which rows make up each sample, which is an entry of the rows' first axis.
    fn sampling(&self) -> Sampling {
        let faster = self.axis_order.iter().rev().take_while(|&&axis| axis != 0);
        let run = faster.map(|&axis| self.rows[axis]).product();
        Sampling { samples: self.rows.first().copied().unwrap_or(1), run }
    }

    /// The addresses of these rows that a pacer is to fetch, in the order that they are needed.
    fn paced_spans(&self, rows: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let operands = self.weights.iter().chain([&self.y_true, &self.y_pred]);
        operands.filter_map(|operand| operand.paced_span(rows))
    }

    fn stage<'b>(
        &'b self,
        level: Level,
        pacer: &'b Pacer,
        rows: Range<usize>,
        with_predictions: bool,
    ) -> Stage<'b> {
        Stage { job: self, level, pacer, rows, with_predictions, known: None }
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
}
