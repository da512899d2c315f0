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

use crate::simd::{Buffer, WORD, Word};
use crate::{Error, Predictions};
pub(crate) use fits::Fits;
pub(crate) use positions::{Positions, Sides};
pub(crate) use stage::Stage;
use verdicts::Marks;
pub(crate) use verdicts::Verdicts;

/// Room to work out the verdicts on a block.
#[derive(Default)]
pub(crate) struct Block {
    marks: Marks,
    weights: Buffer,
    buffers: Buffers,
    fits: Buffer,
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
        let Self { marks, weights, buffers, fits } = self;
        let (rule, rows) = (stage.job.rule, stage.rows.len());
        marks.start(rows, rule.k.len());
        debug_assert_eq!(marks.counted.len(), rows.div_ceil(WORD));
        let weights = match &stage.job.weights {
            Some(operand) => Some(weights::read(stage, operand, weights, &mut marks.counted)?),
            None => None,
        };
        let positions = match rule.options.predictions {
            Predictions::Scores => scores::scan(stage, buffers, marks),
            Predictions::Verdicts => scores::read_verdicts(stage, buffers, marks),
            Predictions::Hits => hits::read(stage, buffers, marks).map(|()| None),
            Predictions::Binary { threshold } => binary::cut(stage, threshold, buffers, marks),
            Predictions::Classes
            | Predictions::Ranked
            | Predictions::Ids
            | Predictions::SortedIds => predicted::compare(stage, buffers, marks),
        }?;
        let fits = match rule.options.loss.zip(positions) {
            Some((loss, sides)) => Some(fits::find(stage, loss, sides, &marks.counted, fits)?),
            None => None,
        };
        Ok(Verdicts { rows, marks, weights, positions, fits })
    }

    /// Judges two models whose rules have a loss, and finds each counted row's KL(first || second).
    pub fn judge_pair<'a>(
        [a, b]: [&'a mut Self; 2],
        stages: [&Stage<'a>; 2],
        divergences: &'a mut Buffer,
    ) -> Result<([Verdicts<'a>; 2], &'a [Word<f64>]), Error> {
        let verdicts = [a.judge(stages[0])?, b.judge(stages[1])?];
        Ok((verdicts, fits::divergences(stages, divergences)))
    }
}
