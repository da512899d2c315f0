//! One block of rows, from the arguments to verdicts: weights, then labels, then predictions.
//!
//! Each stage works in the narrowest lanes that its argument allows, and the stages meet in sets
//! of rows with one bit for each. So bytes are never widened to be compared or counted.
//!
//! An argument that is read in place may be overwritten by another thread between two passes.
//! That can spoil the counts, but no value from it is trusted as an index.

mod binary;
mod fits;
mod hits;
mod ids;
mod labels;
mod positions;
mod predicted;
mod scores;
mod stage;
mod verdicts;
mod weights;

use std::cell::RefCell;

use crate::simd::{Buffer, Word};
use crate::{Error, Predictions, Scale, softmax};
pub(crate) use fits::Fits;
pub(crate) use labels::KnownLabels;
pub(crate) use positions::{Positions, Sides};
use scores::Scanner;
pub(crate) use stage::Stage;
use verdicts::Marks;
pub(crate) use verdicts::Verdicts;

/// Room to work out the verdicts on a block.
#[derive(Default)]
pub(crate) struct Block {
    marks: Marks,
    weights: Buffer,
    buffers: Buffers,
    fits: fits::Room,
    softmax: softmax::Room,
}

#[derive(Default)]
struct Buffers {
    labels: Buffer,
    predictions: Buffer,
    /// For whatever else a stage reads: ranks, later columns of ids, or binary scores.
    others: Buffer,
    /// For one step's own use: a kernel's state, or ids that are being looked up.
    scratch: Buffer,
}

thread_local! {
    /// Allocating a block's buffers would take a small call longer than its counting does.
    #[expect(clippy::vec_box, reason = "a block is moved in and out for each call")]
    static IDLE_BLOCKS: RefCell<Vec<Box<Block>>> = const { RefCell::new(Vec::new()) };
}

impl Block {
    /// Runs `work` with a block that this thread keeps from call to call.
    pub fn borrowed<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        // While a thread ends, it has no blocks to lend.
        let idle = IDLE_BLOCKS.try_with(|blocks| blocks.borrow_mut().pop());
        let mut block = idle.ok().flatten().unwrap_or_default();
        let result = work(&mut block);
        let _ = IDLE_BLOCKS.try_with(|blocks| blocks.borrow_mut().push(block));
        result
    }

    pub fn judge<'a>(&'a mut self, stage: &Stage<'a>) -> Result<Verdicts<'a>, Error> {
        self.judge_with(stage, None)
    }

    /// Judges two models whose rules have a loss, and finds each counted row's KL(first || second).
    pub fn judge_pair<'a>(
        [a, b]: [&'a mut Self; 2],
        stages: [&Stage<'a>; 2],
        divergences: &'a mut Buffer,
    ) -> Result<([Verdicts<'a>; 2], &'a [Word<f64>]), Error> {
        let (options, out) = (&stages[0].job.rule.options, divergences.words(stages[0].rows.len()));
        let scale = options.loss.expect("the rules have a loss").scale;
        let verdicts = match options.predictions {
            Predictions::Scores => Self::scan_pair([a, b], stages, scale, out)?,
            Predictions::Verdicts => [a.judge(stages[0])?, b.judge_with(stages[1], Some(out))?],
            _ => {
                let buffers = [&mut a.buffers.others, &mut b.buffers.others];
                fits::diverge_binary(stages, scale, buffers, out);
                [a.judge(stages[0])?, b.judge(stages[1])?]
            }
        };
        Ok((verdicts, out))
    }

    /// Verdicts from elsewhere may come with `divergences`.
    #[inline]
    fn judge_with<'a>(
        &'a mut self,
        stage: &Stage<'a>,
        divergences: Option<&mut [Word<f64>]>,
    ) -> Result<Verdicts<'a>, Error> {
        let Self { marks, weights, buffers, fits, softmax } = self;
        let (options, weights) = (&stage.job.rule.options, start(stage, marks, weights)?);
        let scale = options.loss.map(|loss| loss.scale);
        let positions = match options.predictions {
            Predictions::Scores => {
                let mut scanner = Scanner::new(stage, buffers, softmax, marks)?;
                match scale {
                    Some(scale) => {
                        softmax::fit(scanner.scores(scale, fits), &marks.counted, softmax);
                    }
                    None => scanner.scan_all(&marks.counted),
                }
                Ok(scanner.conclude(marks))
            }
            Predictions::Verdicts => {
                let Buffers { others, scratch, .. } = buffers;
                if scale.is_some() {
                    fits::of_verdicts(stage, [others, scratch], fits.sheet(stage), divergences);
                }
                scores::read_verdicts(stage, buffers, softmax, marks)
            }
            Predictions::Hits => hits::read(stage, buffers, marks).map(|()| None),
            Predictions::Binary { threshold } => binary::cut(
                stage,
                threshold,
                buffers,
                marks,
                scale.map(|scale| (scale, fits.sheet(stage))),
            ),
            Predictions::Classes
            | Predictions::Ranked
            | Predictions::Ids
            | Predictions::SortedIds => predicted::compare(stage, buffers, marks),
        }?;
        conclude(stage, marks, weights, positions, fits)
    }

    fn scan_pair<'a>(
        [a, b]: [&'a mut Self; 2],
        [first, second]: [&Stage<'a>; 2],
        scale: Scale,
        divergences: &mut [Word<f64>],
    ) -> Result<[Verdicts<'a>; 2], Error> {
        let weights_a = start(first, &mut a.marks, &mut a.weights)?;
        let weights_b = start(second, &mut b.marks, &mut b.weights)?;
        let mut scan_a = Scanner::new(first, &mut a.buffers, &mut a.softmax, &mut a.marks)?;
        let mut scan_b = Scanner::new(second, &mut b.buffers, &mut b.softmax, &mut b.marks)?;
        if a.marks.counted != b.marks.counted {
            return Err(Error::Options("the models ignore different rows"));
        }
        let scores = [scan_a.scores(scale, &mut a.fits), scan_b.scores(scale, &mut b.fits)];
        softmax::fit_pair(scores, &a.marks.counted, [&mut a.softmax, &mut b.softmax], divergences);
        let positions = [scan_a.conclude(&mut a.marks), scan_b.conclude(&mut b.marks)];
        Ok([
            conclude(first, &a.marks, weights_a, positions[0], &mut a.fits)?,
            conclude(second, &b.marks, weights_b, positions[1], &mut b.fits)?,
        ])
    }
}

/// Counts the rows that have any weight, and returns the weights.
#[inline]
fn start<'a>(
    stage: &Stage<'a>,
    marks: &mut Marks,
    buffer: &'a mut Buffer,
) -> Result<Option<&'a [Word<f64>]>, Error> {
    marks.start(stage.rows.len(), stage.job.rule.k.len());
    if let Some(known) = &stage.known {
        ids::keep_counted(&mut marks.counted, known.counted);
        return Ok(known.weights);
    }
    let weights = stage.job.weights.as_ref();
    weights.map(|operand| weights::read(stage, operand, buffer, &mut marks.counted)).transpose()
}

#[inline]
fn conclude<'a>(
    stage: &Stage<'_>,
    marks: &'a Marks,
    weights: Option<&'a [Word<f64>]>,
    positions: Option<Positions<'a>>,
    fits: &'a mut fits::Room,
) -> Result<Verdicts<'a>, Error> {
    let fits = match stage.job.rule.options.loss.zip(positions) {
        Some((loss, sides)) => Some(fits.conclude(stage, loss, sides, &marks.counted)?),
        None => None,
    };
    Ok(Verdicts { rows: stage.rows.len(), marks, weights, positions, fits })
}
