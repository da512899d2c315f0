//! Rows with a score for each class: scanned here, or already scanned elsewhere.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::ids::Ids;
use super::stage::Stage;
use super::{Buffers, Marks, Positions, Sides, fits, labels};
use crate::array::Operand;
use crate::scan::{Found, Ranking, Tiled};
use crate::simd::{Buffer, Span, WORD, Word, equal_to, set_bits};
use crate::softmax::{self, ScanPart, Scores};
use crate::{Argument, Error, Fault, NO_CLASS, Scale, Ties};

/// The scan of a block, all at once or part by part.
pub(super) struct Scanner<'a, 'b> {
    stage: &'b Stage<'a>,
    labels: &'a [Word<i32>],
    predictions: &'a mut [i32],
    ranks: &'a mut [i32],
    scratch: &'a mut Buffer,
    /// Whether the ranks tell a hit from a miss. Otherwise the predictions do.
    has_ranks: bool,
}

impl<'a, 'b> Scanner<'a, 'b> {
    /// Reads the labels.
    #[inline]
    pub fn new(
        stage: &'b Stage<'a>,
        Buffers { labels, predictions, others: ranks, scratch }: &'a mut Buffers,
        room: &mut softmax::Room,
        marks: &mut Marks,
    ) -> Result<Self, Error> {
        let labels = labels::columns(stage, labels, [ranks, scratch], room, &mut marks.counted)?;
        let len = stage.rows.len();
        let (predictions, ranks) = (Found::room(predictions, len), Found::room(ranks, len));
        Ok(Self { stage, labels, predictions, ranks, scratch, has_ranks: false })
    }

    #[inline]
    pub fn scan_all(&mut self, counted: &[u64]) {
        self.scan(&self.stage.job.y_pred, 0..self.stage.rows.len(), counted);
    }

    /// For the kernels of the loss, which choose the parts.
    pub fn scores<'c>(&'c mut self, scale: Scale, fits: &'c mut fits::Room) -> Scores<'c> {
        let (stage, labels) = (self.stage, self.labels.as_flattened());
        Scores { stage, scale, labels, scan: self, sheet: fits.sheet(stage) }
    }

    /// What to find out about the block's rows from `start`, except for which are counted.
    #[inline]
    fn ranking(&self, start: usize) -> Ranking<'a> {
        let Stage { job, with_predictions, .. } = *self.stage;
        Ranking {
            labels: &self.labels.as_flattened()[start..],
            counted: &[],
            limit: job.rule.largest_k,
            optimistic: job.rule.options.ties == Ties::Optimistic,
            with_predictions,
        }
    }

    /// Marks the hits, once every counted row has been scanned.
    #[inline]
    pub fn conclude(self, marks: &mut Marks) -> Option<Positions<'a>> {
        let Self { stage, labels, has_ranks, .. } = self;
        let [predictions, ranks] =
            [self.predictions, self.ranks].map(|all| &all.as_chunks().0[..labels.len()]);
        if stage.with_predictions || !has_ranks {
            stage.mark_same([labels, predictions], &marks.counted, &mut marks.correct);
        }
        if has_ranks {
            hit_by_rank(stage, ranks, marks);
        } else {
            marks.hit_where_correct();
        }
        positions(stage, labels, predictions, marks)
    }
}

impl ScanPart for Scanner<'_, '_> {
    fn predictions(&mut self) -> &mut [i32] {
        self.predictions
    }

    #[inline]
    fn scan(&mut self, operand: &Operand<'_>, rows: Range<usize>, counted: &[u64]) {
        let start = rows.start;
        debug_assert!(start.is_multiple_of(WORD));
        let ranking = Ranking { counted: &counted[start / WORD..], ..self.ranking(start) };
        let out =
            Found { predictions: &mut self.predictions[start..], ranks: &mut self.ranks[start..] };
        self.has_ranks = self.stage.scan(operand, rows, self.scratch, out).scores(ranking);
    }

    fn rank(&mut self, operand: &Operand<'_>, rows: Range<usize>, counted: &[u64]) {
        let (start, ranking) = (rows.start, self.ranking(rows.start));
        self.has_ranks = !ranking.is_top_1();
        if !self.has_ranks {
            return;
        }
        let pairs = self.predictions[rows.clone()].iter().zip(ranking.labels).enumerate();
        let correct = pairs.fold(0, |bits, (at, (a, b))| bits | u64::from(a == b) << at);
        let missed = [counted[start / WORD] >> (start % WORD) & !correct];
        let out = Found { predictions: &mut [0; 2 * WORD], ranks: &mut self.ranks[start..] };
        let ranking = Ranking { counted: &missed, with_predictions: false, ..ranking };
        self.stage.scan(operand, rows, self.scratch, out).scores(ranking);
        set_bits(correct).for_each(|at| self.ranks[start + at] = 0);
    }

    fn scan_tile(&mut self, tile: Tiled<'_>, start: usize) {
        let (level, pacer, ranking) = (self.stage.level, self.stage.pacer, self.ranking(start));
        let out =
            Found { predictions: &mut self.predictions[start..], ranks: &mut self.ranks[start..] };
        self.has_ranks = tile.scores(level, pacer, ranking, out);
    }
}

/// Takes each row's `[prediction, rank]` from `y_pred`.
pub(super) fn read_verdicts<'a>(
    stage: &Stage<'a>,
    buffers: &'a mut Buffers,
    room: &mut softmax::Room,
    marks: &mut Marks,
) -> Result<Option<Positions<'a>>, Error> {
    let Stage { job, ref rows, .. } = *stage;
    let Buffers { labels, predictions, others: ranks, scratch } = buffers;
    let labels = labels::columns(stage, labels, [ranks, scratch], room, &mut marks.counted)?;
    let (y_pred, classes) = (&job.y_pred, job.classes.count().unwrap_or(0));
    let allowed = i64::from(NO_CLASS)..=classes as i64 - 1;
    let predictions = stage.read::<i32>(y_pred, predictions);
    Ids::new(predictions, y_pred.dtype, allowed, std::iter::empty())
        .check_predictions(stage, &marks.counted)
        .map_err(|row| stage.refuse(Argument::YPred, y_pred, row, Fault::OutOfRange(classes)))?;
    stage.mark_same([labels, predictions], &marks.counted, &mut marks.correct);

    let ranks = ranks.words(rows.len());
    stage.convert(&y_pred.column(1), ranks.as_flattened_mut());
    for (rank, &prediction) in ranks.as_flattened_mut().iter_mut().zip(predictions.as_flattened()) {
        *rank = if prediction == NO_CLASS { Found::MISS } else { *rank };
    }
    hit_by_rank(stage, ranks, marks);
    Ok(positions(stage, labels, predictions, marks))
}

/// A negative rank is a miss.
fn hit_by_rank(stage: &Stage<'_>, ranks: &[Word<i32>], marks: &mut Marks) {
    let (counted, sets) = marks.hits_mut();
    for (hits, &k) in sets.zip(&stage.job.rule.k) {
        let below_k = Span::new(0..=i64::from(k) - 1);
        let words = hits.iter_mut().zip(counted).zip(ranks);
        dispatch!(stage.level, simd => for ((hits, counted), ranks) in stage.pacer.paced(words, 40) {
            *hits = counted & below_k.inside(simd, ranks);
        });
    }
}

fn positions<'a>(
    stage: &Stage<'_>,
    labels: &'a [Word<i32>],
    predictions: &'a [Word<i32>],
    marks: &mut Marks,
) -> Option<Positions<'a>> {
    stage.with_predictions.then(|| {
        marks.nan_rows = count_nans(stage.level, predictions, &marks.counted);
        let classes = stage.job.classes.count().unwrap_or(0);
        Positions::Ints(Sides { labels, predictions, classes, may_grow: false })
    })
}

fn count_nans(level: Level, predictions: &[Word<i32>], counted: &[u64]) -> u64 {
    dispatch!(level, simd => {
        let mut nans = 0;
        // Nearly every block has none, which one operation for each vector shows.
        if predictions.as_flattened().iter().fold(0, |all, prediction| all | prediction) < 0 {
            for (predictions, counted) in predictions.iter().zip(counted) {
                nans += (counted & equal_to(simd, predictions, NO_CLASS)).count_ones();
            }
        }
        nans.into()
    })
}
