//! Reads and checks a block's labels, and leaves out the rows that they ignore.

use std::ops::Range;

use super::Positions::{self, Bytes, Ints};
use super::Verdicts;
use super::ids::{IdLane, Ids};
use super::stage::{Stage, none_of};
use crate::array::Operand;
use crate::scan::{Found, OneHot};
use crate::simd::{Buffer, Word};
use crate::{Argument, DType, Error, Labels, softmax};

/// What judging one model found out about the labels and weights, for others that have the same.
#[derive(Clone, Copy)]
pub(crate) struct KnownLabels<'a> {
    pub(super) counted: &'a [u64],
    pub(super) weights: Option<&'a [Word<f64>]>,
    positions: Option<Positions<'a>>,
}

impl<'a> KnownLabels<'a> {
    pub fn of(&Verdicts { marks, weights, positions, .. }: &Verdicts<'a>) -> Self {
        Self { counted: &marks.counted, weights, positions }
    }
}

/// The labels as class positions, if another model left them in such lanes.
#[inline]
pub(super) fn known<'a, L: IdLane>(stage: &Stage<'a>) -> Option<&'a [Word<L>]> {
    match (stage.known.as_ref()?.positions?, size_of::<L>()) {
        (Bytes(sides), 1) => Some(bytemuck::cast_slice(sides.labels)),
        (Ints(sides), 4) => Some(bytemuck::cast_slice(sides.labels)),
        _ => None,
    }
}

/// Labels that are class ids, not yet screened.
pub(super) fn read<'a, L: IdLane>(
    stage: &Stage<'a>,
    buffer: &'a mut Buffer,
    scratch: &mut Buffer,
) -> Ids<'a, L> {
    match known(stage) {
        Some(words) => Ids::of_job(stage.job, Argument::YTrue, stage.job.y_true.dtype, words),
        None => Ids::read(stage, Argument::YTrue, &stage.job.y_true, buffer, scratch),
    }
}

/// Takes the ignored rows out of `counted` and checks the others, unless that is done already, or
/// no label is above `ceiling` and that shows them all to be plain.
pub(super) fn screen<L: IdLane>(
    stage: &Stage<'_>,
    labels: &Ids<'_, L>,
    ceiling: u64,
    counted: &mut [u64],
) -> Result<(), Error> {
    if stage.known.is_some() || labels.is_plain(ceiling) {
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
    room: &mut softmax::Room,
    counted: &mut [u64],
) -> Result<&'a [Word<i32>], Error> {
    let Stage { job, ref rows, .. } = *stage;
    if let Some(labels) = known(stage) {
        return Ok(labels);
    }
    if job.rule.options.labels == Labels::Ids {
        let labels = read(stage, buffer, scratch);
        return screen(stage, &labels, u64::MAX, counted).map(|()| labels.words);
    }
    let (found, ranks) = (Found::room(buffer, rows.len()), Found::room(unused, rows.len()));
    let mut scan = |operand: &Operand<'_>, part: Range<usize>| {
        let out = Found { predictions: &mut found[part.start..], ranks };
        stage.scan(operand, part, scratch, out).one_hot();
    };
    // The scan itself refuses any integer but 0 and 1.
    let mut soft = Vec::new();
    if job.rule.options.loss.is_some() && job.y_true.dtype.is_float() {
        soft.extend_from_slice(counted);
        softmax::keep_soft(stage, &mut scan, &mut soft, room);
    } else {
        scan(&job.y_true, 0..rows.len());
    }
    let labels = &*buffer.words(rows.len());
    let ignored = job.rule.ignored_columns.iter().copied().map(i64::from);
    let bad = Ids::new(labels, DType::I32, 0..=i64::MAX, ignored).screen(stage, counted).err();
    let mut soft = soft.iter().zip(&*counted).enumerate();
    let soft = soft.find_map(|(at, (soft, counted))| none_of(soft & counted, at).err());
    let Some(row) = bad.into_iter().chain(soft).min() else { return Ok(labels) };
    let (value, fault) = OneHot::explain(labels.as_flattened()[row]);
    Err(job.bad_value(Argument::YTrue, rows.start + row, value.into(), fault))
}
