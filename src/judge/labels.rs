//! Reads and checks a block's labels, and leaves out the rows that they ignore.

use super::ids::{IdLane, Ids};
use super::stage::Stage;
use crate::scan::{Found, OneHot, Scan};
use crate::simd::{Buffer, Word};
use crate::{Argument, DType, Error, Labels};

/// Labels that are class ids, not yet screened.
pub(super) fn read<'a, L: IdLane>(
    stage: &Stage<'a>,
    buffer: &'a mut Buffer,
    scratch: &mut Buffer,
) -> Ids<'a, L> {
    Ids::read(stage, Argument::YTrue, &stage.job.y_true, buffer, scratch)
}

/// Takes the ignored rows out of `counted` and checks the others, unless no label is above
/// `ceiling` and that shows them all to be plain.
pub(super) fn screen<L: IdLane>(
    stage: &Stage<'_>,
    labels: &Ids<'_, L>,
    ceiling: u64,
    counted: &mut [u64],
) -> Result<(), Error> {
    if labels.is_plain(ceiling) {
        return Ok(());
    }
    labels
        .screen(stage, counted)
        .map_err(|row| stage.refuse_id(Argument::YTrue, &stage.job.y_true, row))
}

/// Labels of either kind, as columns of the scores.
pub(super) fn columns<'a>(
    stage: &Stage<'a>,
    buffer: &'a mut Buffer,
    [unused, scratch]: [&mut Buffer; 2],
    counted: &mut [u64],
) -> Result<&'a [Word<i32>], Error> {
    let Stage { job, level, pacer, ref rows, .. } = *stage;
    if job.rule.options.labels == Labels::Ids {
        let labels = read(stage, buffer, scratch);
        return screen(stage, &labels, u64::MAX, counted).map(|()| labels.words);
    }
    let out = Found {
        predictions: Found::room(buffer, rows.len()),
        ranks: Found::room(unused, rows.len()),
    };
    Scan { level, pacer, operand: &job.y_true, rows: rows.clone(), scratch, out }.one_hot();
    let labels = &*buffer.words(rows.len());
    let ignored = job.rule.ignored_columns.iter().copied().map(i64::from);
    Ids::new(labels, DType::I32, 0..=i64::MAX, ignored).screen(stage, counted).map_err(|row| {
        let (value, fault) = OneHot::explain(labels.as_flattened()[row]);
        job.bad_value(Argument::YTrue, rows.start + row, value.into(), fault)
    })?;
    Ok(labels)
}
