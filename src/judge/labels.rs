//! Reads and checks a block's labels, and leaves out the rows that they ignore.

use super::ids::{IdLane, Ids};
use super::stage::Stage;
use crate::array::Column;
use crate::scan::{Found, OneHot, Scan};
use crate::simd::Buffer;
use crate::{Argument, DType, Error, Labels};

/// Labels that are class ids.
pub(super) fn ids<'a, L: IdLane>(
    stage: &Stage<'a>,
    buffer: &'a mut Buffer,
    scratch: &mut Buffer,
    counted: &mut [u64],
) -> Result<Column<'a, L>, Error> {
    let y_true = &stage.job.y_true;
    let mut labels = Ids::read(stage, Argument::YTrue, y_true, buffer, scratch);
    labels
        .screen(stage.level, counted)
        .map_err(|row| stage.refuse_id(Argument::YTrue, y_true, row))?;
    Ok(labels.column)
}

/// Labels of either kind, as columns of the scores.
pub(super) fn columns<'a>(
    stage: &Stage<'a>,
    buffer: &'a mut Buffer,
    scratch: &mut Buffer,
    counted: &mut [u64],
) -> Result<Column<'a, i32>, Error> {
    let Stage { job, level, ref rows, .. } = *stage;
    if job.rule.options.labels == Labels::Ids {
        return ids(stage, buffer, scratch, counted);
    }
    let out = Found { predictions: Found::room(buffer, rows.len()), ranks: &mut [] };
    Scan { level, operand: &job.y_true, rows: rows.clone(), scratch, out }.one_hot();
    let column = Column::cached(buffer.words(rows.len()));
    let ignored = job.rule.ignored_columns.iter().copied().map(i64::from);
    Ids::new(column, DType::I32, 0..=i64::MAX, ignored).screen(level, counted).map_err(|row| {
        let (value, fault) = OneHot::explain(column.words.as_flattened()[row]);
        job.bad_value(Argument::YTrue, rows.start + row, value.into(), fault)
    })?;
    Ok(column)
}
