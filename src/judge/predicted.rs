//! Rows with predicted ids: one, or several from best to worst.

use super::ids::{IdLane, Ids, keep_counted, lane_bytes, mark_equal};
use super::stage::Stage;
use super::{Buffers, Marks, Positions, Sides, labels};
use crate::array::Operand;
use crate::rule::Classes;
use crate::simd::{Buffer, Lane, WORD, Word, has_bit};
use crate::{Argument, DType, Error};

pub(super) fn compare<'a>(
    stage: &Stage<'a>,
    buffers: &'a mut Buffers,
    marks: &mut Marks,
) -> Result<Option<Positions<'a>>, Error> {
    let dtypes = [stage.job.y_true.dtype, stage.job.y_pred.dtype];
    let bytes = lane_bytes(stage.job, dtypes);
    if stage.with_predictions {
        // A signed byte would not show, read unsigned, whether it is a position.
        return Ok(Some(if bytes == 1 && !dtypes.contains(&DType::I8) {
            Positions::Bytes(sides(stage, compare_in(stage, buffers, marks)?, marks)?)
        } else {
            Positions::Ints(sides(stage, compare_in(stage, buffers, marks)?, marks)?)
        }));
    }
    match bytes {
        1 => compare_in::<i8>(stage, buffers, marks).map(|_| None),
        2 => compare_in::<i16>(stage, buffers, marks).map(|_| None),
        4 => match compare_in::<i32>(stage, buffers, marks) {
            // Where any id will do, it may only be that one is too long for these lanes.
            Err(_) if matches!(*stage.job.classes, Classes::Any) => {
                compare_in::<i64>(stage, buffers, marks).map(|_| None)
            }
            compared => compared.map(|_| None),
        },
        _ => compare_in::<i64>(stage, buffers, marks).map(|_| None),
    }
}

/// The labels and the first column of predictions.
struct Compared<'a, L> {
    words: [&'a [Word<L>]; 2],
    /// Their largest id, if every row is counted and has plain ones.
    largest: Option<u64>,
}

/// Marks the hits.
fn compare_in<'a, L: IdLane>(
    stage: &Stage<'a>,
    buffers: &'a mut Buffers,
    marks: &mut Marks,
) -> Result<Compared<'a, L>, Error> {
    let Buffers { labels, predictions, others, scratch } = buffers;
    let y_pred = &stage.job.y_pred;
    let labels = labels::read::<L>(stage, labels, scratch);
    let first = Ids::<L>::read(stage, Argument::YPred, y_pred, predictions, scratch);
    let ceiling = mark_equal(stage, labels.words, first.words.iter(), &mut marks.correct);
    labels::screen(stage, &labels, ceiling, &mut marks.counted)?;
    check(stage, y_pred, &first, ceiling, &marks.counted)?;
    keep_counted(&mut marks.correct, &marks.counted);
    marks.hit_where_correct();
    for rank in 1..y_pred.columns.len.min(stage.job.rule.largest_k as usize) {
        add_hits_at(stage, rank, labels.words, others, scratch, marks)?;
    }
    let is_exact = stage.job.weights.is_none() && stage.rows.len().is_multiple_of(WORD);
    let largest =
        (is_exact && labels.is_plain(ceiling) && first.is_plain(ceiling)).then_some(ceiling);
    Ok(Compared { words: [labels.words, first.words], largest })
}

fn check<L: IdLane>(
    stage: &Stage<'_>,
    column: &Operand<'_>,
    ids: &Ids<'_, L>,
    ceiling: u64,
    counted: &[u64],
) -> Result<(), Error> {
    if ids.is_plain(ceiling) {
        return Ok(());
    }
    ids.check_predictions(stage, counted)
        .map_err(|row| stage.refuse_id(Argument::YPred, column, row))
}

/// Rows whose label is in the column `rank` are hits at each larger `k`.
fn add_hits_at<L: IdLane>(
    stage: &Stage<'_>,
    rank: usize,
    labels: &[Word<L>],
    buffer: &mut Buffer,
    scratch: &mut Buffer,
    marks: &mut Marks,
) -> Result<(), Error> {
    let (column, (counted, sets)) = (stage.job.y_pred.column(rank), marks.hits_mut());
    let ids = Ids::<L>::read(stage, Argument::YPred, &column, buffer, scratch);
    let same = scratch.elements(counted.len());
    let ceiling = mark_equal(stage, labels, ids.words.iter(), same);
    check(stage, &column, &ids, ceiling, counted)?;
    keep_counted(same, counted);
    for (hits, _) in sets.zip(&stage.job.rule.k).filter(|&(_, &k)| rank < k as usize) {
        hits.iter_mut().zip(&*same).for_each(|(hits, same)| *hits |= same);
    }
    Ok(())
}

/// Where the ids decide the number of classes, finds it, which may be too many for a confusion
/// matrix.
fn sides<'a, L: Lane>(
    stage: &Stage<'_>,
    Compared { words: [labels, predictions], largest }: Compared<'a, L>,
    marks: &Marks,
) -> Result<Sides<'a, L>, Error> {
    let (job, counted) = (stage.job, marks.counted.as_slice());
    let classes = job.classes.count().unwrap_or(0);
    let sides = Sides { labels, predictions, classes, may_grow: false };
    let (Classes::Growing, Some(bound)) = (&*job.classes, job.classes.bound()) else {
        return Ok(sides);
    };
    let sides = Sides { classes: bound, may_grow: true, ..sides };
    let sides = match largest {
        Some(largest) => Sides { classes: largest as usize + 1, ..sides },
        // Any byte will do, so the pass is left to whoever gains by it.
        None if size_of::<L>() == 1 => Sides { classes: 1 << u8::BITS, ..sides },
        None => sides.tightened(stage, counted),
    };
    if job.rule.check_confusion_size(sides.classes).is_err() {
        for row in (0..stage.rows.len()).filter(|&row| has_bit(counted, row)) {
            let (label, prediction) = sides.at(row);
            let adds_no_class = prediction as usize >= bound
                || job.rule.options.ignore.contains(&prediction.into());
            let class = if adds_no_class { label } else { label.max(prediction) };
            job.rule.check_confusion_size(class as usize + 1)?;
        }
    }
    Ok(sides)
}
