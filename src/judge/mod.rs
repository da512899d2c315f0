//! One block of rows, from the arguments to verdicts: weights, then labels, then predictions.
//!
//! The stages meet in these small buffers, so the dtypes of the three arguments never multiply
//! into copies of a kernel. Labels are checked in the buffer and used from it, so another thread
//! that overwrites them cannot cause a read out of bounds.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use crate::array::NOT_AN_ID;
use crate::array::Operand;
use crate::rule::{Classes, position_below};
use crate::scan::{MISS, Memory, OneHot, Ranking, Scan, Verdicts};
use crate::{
    Argument, Error, Fault, IGNORED, IGNORED_PREDICTION, Job, Labels, MAX_WEIGHT, NO_CLASS,
    Predictions, Ties,
};

/// Marks a binary score that is no probability, until its row is known to count.
const LOGIT: i32 = -4;

/// The verdicts on a block of rows, and room to work them out.
#[derive(Default)]
pub(crate) struct Block {
    /// Class positions, or [`IGNORED`].
    pub labels: Vec<i32>,
    /// Class positions, [`NO_CLASS`] for a NaN, or [`IGNORED_PREDICTION`]. Filled if asked for.
    pub predictions: Vec<i32>,
    /// The label's rank, as far as any `k` can tell, or [`MISS`]. Ignored rows are misses.
    pub ranks: Vec<i32>,
    /// Filled if the job has weights.
    pub weights: Vec<f64>,
    true_ids: Vec<i64>,
    pred_ids: Vec<i64>,
    memory: Memory,
}

/// What each stage needs to know.
#[derive(Clone)]
struct Stage<'a> {
    job: &'a Job<'a>,
    level: Level,
    rows: Range<usize>,
}

impl Block {
    /// Fills the buffers for these rows of `job`.
    pub fn judge(
        &mut self,
        job: &Job<'_>,
        level: Level,
        rows: Range<usize>,
        with_predictions: bool,
    ) -> Result<(), Error> {
        for buffer in [&mut self.labels, &mut self.predictions, &mut self.ranks] {
            buffer.resize(rows.len(), 0);
        }
        let stage = &Stage { job, level, rows };
        if let Some(weights) = &job.weights {
            self.read_weights(stage, weights)?;
        }
        self.read_labels(stage)?;
        match job.rule.options.predictions {
            Predictions::Scores => {
                self.scan_scores(stage, with_predictions);
                Ok(())
            }
            Predictions::Binary { threshold } => self.cut_scores(stage, threshold),
            Predictions::Classes => self.read_predicted_classes(stage),
            Predictions::Ids | Predictions::SortedIds => self.find_labels_among_ids(stage),
            Predictions::Verdicts => self.read_verdicts(stage),
        }
    }

    fn read_weights(&mut self, stage: &Stage<'_>, weights: &Operand<'_>) -> Result<(), Error> {
        self.weights.resize(stage.rows.len(), 0.0);
        weights.fold_reals(stage.level, stage.rows.clone(), &mut self.weights, |_, weight| weight);
        let is_bad = |weight: f64, _| !(0.0..=MAX_WEIGHT).contains(&weight);
        match stage.find(&self.weights, &self.labels, is_bad) {
            Some(row) => Err(stage.refuse(Argument::SampleWeight, weights, row, Fault::BadWeight)),
            None => Ok(()),
        }
    }

    fn read_labels(&mut self, stage: &Stage<'_>) -> Result<(), Error> {
        let Stage { job, level, .. } = *stage;
        let one_hot = job.rule.options.labels == Labels::OneHot;
        let Self { labels, ranks, true_ids, weights, memory, .. } = self;
        if one_hot {
            let out = Verdicts { predictions: labels, ranks };
            Scan { level, operand: &job.y_true, rows: stage.rows.clone(), memory, out }.one_hot();
            for &column in &job.rule.ignored_columns {
                dispatch!(level, _ => for label in labels.iter_mut() {
                    *label = if *label == column { IGNORED } else { *label };
                });
            }
        } else {
            stage.read_classes(&job.y_true, true_ids, labels, |_| IGNORED);
        }
        // Without weights that buffer is empty, and nothing changes.
        stage.update(labels, weights, |label, weight| if weight == 0.0 { IGNORED } else { label });

        let Some(row) = stage.find(labels, labels, |label, _| (label < 0) & (label != IGNORED))
        else {
            return Ok(());
        };
        Err(if one_hot {
            let (value, fault) = OneHot::explain(labels[row]);
            job.bad_value(Argument::YTrue, stage.rows.start + row, value.into(), fault)
        } else {
            stage.refuse(Argument::YTrue, &job.y_true, row, stage.class_fault(&job.y_true, row))
        })
    }

    fn scan_scores(&mut self, stage: &Stage<'_>, with_predictions: bool) {
        let rule = stage.job.rule;
        let ranking = Ranking {
            labels: &self.labels,
            limit: rule.k.iter().copied().max().unwrap_or(1),
            optimistic: rule.options.ties == Ties::Optimistic,
            with_predictions,
        };
        let out = Verdicts { predictions: &mut self.predictions, ranks: &mut self.ranks };
        let Stage { job, level, rows } = stage.clone();
        Scan { level, operand: &job.y_pred, rows, memory: &mut self.memory, out }.scores(ranking);
    }

    fn cut_scores(&mut self, stage: &Stage<'_>, threshold: Option<f64>) -> Result<(), Error> {
        let y_pred = &stage.job.y_pred;
        let cut = y_pred.dtype.round(threshold.unwrap_or(0.5));
        let (lowest, highest) =
            if threshold.is_some() { (f64::NEG_INFINITY, f64::INFINITY) } else { (0.0, 1.0) };
        y_pred.fold_reals(
            stage.level,
            stage.rows.clone(),
            &mut self.predictions,
            move |_, score| {
                let class = if score.is_nan() { NO_CLASS } else { i32::from(score > cut) };
                if (score < lowest) | (score > highest) { LOGIT } else { class }
            },
        );
        let is_logit = |prediction, label| (prediction == LOGIT) & (label != IGNORED);
        if let Some(row) = stage.find(&self.predictions, &self.labels, is_logit) {
            return Err(stage.refuse(Argument::YPred, y_pred, row, Fault::NotAProbability));
        }
        self.rank_by_prediction(stage);
        Ok(())
    }

    fn read_predicted_classes(&mut self, stage: &Stage<'_>) -> Result<(), Error> {
        let job = stage.job;
        let if_ignored =
            |position| if position == NO_CLASS { IGNORED_PREDICTION } else { position };
        stage.read_classes(&job.y_pred, &mut self.pred_ids, &mut self.predictions, if_ignored);
        let is_unknown = |prediction, label| (prediction == NO_CLASS) & (label != IGNORED);
        if let Some(row) = stage.find(&self.predictions, &self.labels, is_unknown) {
            let fault = stage.class_fault(&job.y_pred, row);
            return Err(stage.refuse(Argument::YPred, &job.y_pred, row, fault));
        }
        if matches!(*job.classes, Classes::Growing) {
            self.check_growth(stage)?;
        }
        self.rank_by_prediction(stage);
        Ok(())
    }

    /// The ids decide the number of classes, which may be too many for a confusion matrix.
    fn check_growth(&self, stage: &Stage<'_>) -> Result<(), Error> {
        let rule = stage.job.rule;
        let fits = |class: i32| rule.check_confusion_size((class + 1).max(0) as usize);
        let pairs = || self.labels.iter().zip(&self.predictions);
        let largest =
            dispatch!(stage.level, _ => pairs().fold(0, |top, (&a, &b)| top.max(a).max(b)));
        if fits(largest).is_ok() {
            return Ok(());
        }
        pairs().filter(|&(&label, _)| label != IGNORED).try_for_each(|(&label, &prediction)| {
            let adds_no_class = rule.options.ignore.contains(&prediction.into());
            fits(if adds_no_class { label } else { label.max(prediction) })
        })
    }

    fn find_labels_among_ids(&mut self, stage: &Stage<'_>) -> Result<(), Error> {
        let Stage { job, level, .. } = *stage;
        let limit = job.rule.k.iter().copied().max().unwrap_or(1);
        self.ranks.fill(MISS);
        for (column, rank) in (0..job.y_pred.columns.len).zip(0..limit) {
            let column = job.y_pred.column(column);
            stage.read_ids(&column, &mut self.pred_ids);
            let is_bad = |id, label| (id == NOT_AN_ID) & (label != IGNORED);
            if let Some(row) = stage.find(&self.pred_ids, &self.labels, is_bad) {
                return Err(stage.refuse(Argument::YPred, &column, row, Fault::NotAnId));
            }
            let rows = self.true_ids.iter().zip(&self.pred_ids).zip(&self.labels);
            dispatch!(level, _ => for (best, ((wanted, id), &label)) in self.ranks.iter_mut().zip(rows) {
                *best = (*best).min(if (wanted == id) & (label != IGNORED) { rank } else { MISS });
            });
        }
        Ok(())
    }

    fn read_verdicts(&mut self, stage: &Stage<'_>) -> Result<(), Error> {
        let y_pred = &stage.job.y_pred;
        let classes = stage.job.classes.count().unwrap_or(0);
        stage.read_ids(y_pred, &mut self.pred_ids);
        let is_bad = |id, label| !(-1..classes as i64).contains(&id) & (label != IGNORED);
        if let Some(row) = stage.find(&self.pred_ids, &self.labels, is_bad) {
            return Err(stage.refuse(Argument::YPred, y_pred, row, Fault::OutOfRange(classes)));
        }
        stage.update(&mut self.predictions, &self.pred_ids, |_, id| id as i32);
        stage.read_ids(&y_pred.column(1), &mut self.pred_ids);
        stage.update(&mut self.ranks, &self.pred_ids, |_, rank| {
            (rank as u64).min(MISS as u64) as i32
        });
        for marks in [&self.labels, &self.predictions] {
            stage.update(&mut self.ranks, marks, |rank, mark| if mark < 0 { MISS } else { rank });
        }
        Ok(())
    }

    fn rank_by_prediction(&mut self, stage: &Stage<'_>) {
        let rows = self.labels.iter().zip(&self.predictions);
        dispatch!(stage.level, _ => for (rank, (&label, &prediction)) in self.ranks.iter_mut().zip(rows) {
            *rank = if (label == prediction) & (label != IGNORED) { 0 } else { MISS };
        });
    }
}

/// Loops over a block, in forms that compile to vector code.
impl Stage<'_> {
    fn read_ids(&self, operand: &Operand<'_>, out: &mut Vec<i64>) {
        out.resize(self.rows.len(), 0);
        operand.fold_ids(self.level, self.rows.clone(), out, |_, id| id);
    }

    /// Writes each row's class position, or [`NO_CLASS`]; for an ignored id, `if_ignored` of that.
    ///
    /// The ids are left in `ids`, unless they are positions.
    fn read_classes(
        &self,
        operand: &Operand<'_>,
        ids: &mut Vec<i64>,
        out: &mut [i32],
        if_ignored: impl Fn(i32) -> i32 + Copy,
    ) {
        let (classes, ignore) = (&*self.job.classes, self.job.rule.options.ignore.as_slice());
        let mark = move |ignored, position, id| {
            if id == ignored { if_ignored(position) } else { position }
        };
        // The usual cases take one pass, straight from the argument.
        match (classes.bound(), ignore) {
            (Some(bound), []) => {
                operand.fold_ids(self.level, self.rows.clone(), out, move |_, id| {
                    position_below(bound, id)
                });
            }
            (Some(bound), &[ignored]) => {
                operand.fold_ids(self.level, self.rows.clone(), out, move |_, id| {
                    mark(ignored, position_below(bound, id), id)
                })
            }
            _ => {
                self.read_ids(operand, ids);
                dispatch!(self.level, _ => classes.look_up(ids, out));
                for &ignored in ignore {
                    self.update(out, ids, move |position, id| mark(ignored, position, id));
                }
            }
        }
    }

    /// Why a row's id has no class position.
    fn class_fault(&self, operand: &Operand<'_>, row: usize) -> Fault {
        let mut ids = Vec::new();
        self.read_ids(operand, &mut ids);
        self.job.classes.fault(ids[row])
    }

    fn update<T: Copy>(&self, out: &mut [i32], with: &[T], update: impl Fn(i32, T) -> i32 + Copy) {
        /// As an argument, `update` is known not to change while `out` is written.
        #[cfg_attr(optimized, inline(always))]
        fn each<T: Copy>(out: &mut [i32], with: &[T], update: impl Fn(i32, T) -> i32) {
            for (out, &value) in out.iter_mut().zip(with) {
                *out = update(*out, value);
            }
        }
        dispatch!(self.level, _ => each(out, with, update));
    }

    /// The first row whose value and label are bad. The usual pass, which finds none, never exits
    /// early, so it vectorizes.
    fn find<T: Copy>(
        &self,
        values: &[T],
        labels: &[i32],
        is_bad: impl Fn(T, i32) -> bool,
    ) -> Option<usize> {
        let rows = || values.iter().zip(labels).map(|(&value, &label)| is_bad(value, label));
        let bad =
            dispatch!(self.level, _ => rows().fold(0u32, |count, bad| count + u32::from(bad)));
        if bad == 0 { None } else { rows().position(|bad| bad) }
    }

    fn refuse(&self, argument: Argument, operand: &Operand<'_>, row: usize, fault: Fault) -> Error {
        let row = self.rows.start + row;
        self.job.bad_value(argument, row, operand.describe(row), fault)
    }
}
