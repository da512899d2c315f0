//! Rows with a score for each class: scanned here, or already scanned elsewhere.

use fearless_simd::{Level, dispatch};

use super::ids::Ids;
use super::stage::Stage;
use super::{Buffers, Marks, Positions, Sides, labels};
use crate::scan::{Found, Ranking, Scan};
use crate::simd::{Span, Word, equal, equal_to};
use crate::{Argument, Error, Fault, NO_CLASS, Ties};

pub(super) fn scan<'a>(
    stage: &Stage<'a>,
    buffers: &'a mut Buffers,
    marks: &mut Marks,
) -> Result<Option<Positions<'a>>, Error> {
    let Stage { job, level, pacer, ref rows, with_predictions } = *stage;
    let Buffers { labels, predictions, others: ranks, scratch } = buffers;
    let labels = labels::columns(stage, labels, [ranks, scratch], &mut marks.counted)?;
    let ranking = Ranking {
        labels: labels.as_flattened(),
        counted: &marks.counted,
        limit: job.rule.largest_k,
        optimistic: job.rule.options.ties == Ties::Optimistic,
        with_predictions,
    };
    let len = rows.len();
    let out = Found { predictions: Found::room(predictions, len), ranks: Found::room(ranks, len) };
    let has_ranks = Scan { level, pacer, operand: &job.y_pred, rows: rows.clone(), scratch, out }
        .scores(ranking);

    let predictions = &*predictions.words(len);
    if with_predictions || !has_ranks {
        mark_correct(stage, labels, predictions, marks);
    }
    if has_ranks {
        hit_by_rank(stage, ranks.words(len), marks);
    } else {
        marks.hit_where_correct();
    }
    Ok(positions(stage, labels, predictions, marks))
}

/// Takes each row's `[prediction, rank]` from `y_pred`.
pub(super) fn read_verdicts<'a>(
    stage: &Stage<'a>,
    buffers: &'a mut Buffers,
    marks: &mut Marks,
) -> Result<Option<Positions<'a>>, Error> {
    let Stage { job, ref rows, .. } = *stage;
    let Buffers { labels, predictions, others: ranks, scratch } = buffers;
    let labels = labels::columns(stage, labels, [ranks, scratch], &mut marks.counted)?;
    let (y_pred, classes) = (&job.y_pred, job.classes.count().unwrap_or(0));
    let allowed = i64::from(NO_CLASS)..=classes as i64 - 1;
    let predictions = stage.read::<i32>(y_pred, predictions);
    Ids::new(predictions, y_pred.dtype, allowed, std::iter::empty())
        .check_predictions(stage, &marks.counted)
        .map_err(|row| stage.refuse(Argument::YPred, y_pred, row, Fault::OutOfRange(classes)))?;
    mark_correct(stage, labels, predictions, marks);

    let ranks = ranks.words(rows.len());
    stage.convert(&y_pred.column(1), ranks.as_flattened_mut());
    for (rank, &prediction) in ranks.as_flattened_mut().iter_mut().zip(predictions.as_flattened()) {
        *rank = if prediction == NO_CLASS { Found::MISS } else { *rank };
    }
    hit_by_rank(stage, ranks, marks);
    Ok(positions(stage, labels, predictions, marks))
}

fn mark_correct(
    stage: &Stage<'_>,
    labels: &[Word<i32>],
    predictions: &[Word<i32>],
    marks: &mut Marks,
) {
    let words = labels.iter().zip(predictions).zip(&marks.counted).zip(&mut marks.correct);
    dispatch!(stage.level, simd => for (((labels, predictions), counted), correct) in stage.pacer.paced(words, 40) {
        *correct = counted & equal(simd, labels, predictions);
    });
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
