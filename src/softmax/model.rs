//! One model's block, from its scan to its figures.

use std::ops::Range;

use fearless_simd::dispatch;

use super::distribution::{self, Slack};
use super::figures;
use super::math::Real;
use super::sweep::{Part, Pass, Side, Sweep, Way};
use super::terms::{Odds, Shares};
use crate::array::Operand;
use crate::judge::Stage;
use crate::scan::Tiled;
use crate::simd::{Buffer, WORD, Word, set_bits};
use crate::{Element, NO_CLASS, Scale};

/// A block's scores, and what is to be done with them.
pub(crate) struct Scores<'a> {
    pub stage: &'a Stage<'a>,
    pub scale: Scale,
    /// Each counted row's, as a column.
    pub labels: &'a [i32],
    pub scan: &'a mut dyn ScanPart,
    pub sheet: Sheet<'a>,
}

pub(crate) trait ScanPart {
    /// An entry for each of the block's rows.
    fn predictions(&mut self) -> &mut [i32];
    /// Scans these rows of the block, which start a word, from an operand that fetches nothing.
    fn scan(&mut self, operand: &Operand<'_>, rows: Range<usize>, counted: &[u64]);
    /// Likewise, for rows of one word whose predictions are known. It only finds any ranks.
    fn rank(&mut self, operand: &Operand<'_>, rows: Range<usize>, counted: &[u64]);
    /// Scans the block's rows from `start`, which are in a tile.
    fn scan_tile(&mut self, tile: Tiled<'_>, start: usize);
}

/// Room for what is found about each of a block's rows.
pub(crate) struct Sheet<'a> {
    pub loss: &'a mut [Word<f64>],
    pub confidence: &'a mut [Word<f64>],
    pub brier: &'a mut [Word<f64>],
    /// The rows whose scores could be probabilities.
    pub distributions: &'a mut [u64],
}

impl Sheet<'_> {
    #[cfg_attr(optimized, inline(always))]
    pub fn word(&mut self, at: usize) -> figures::Figures<'_> {
        [&mut self.loss[at], &mut self.confidence[at], &mut self.brier[at]]
    }
}

#[derive(Default)]
pub(super) struct Room {
    pub arrays: Buffer,
    tile: Buffer,
}

/// Each slice but the tile has an entry for each row, in whole words.
pub(super) struct Model<'a, 'b, F> {
    scores: Scores<'b>,
    pub operand: &'b Operand<'b>,
    cached: Operand<'b>,
    pub counted: &'a [u64],
    /// The part that was scanned last, if it is tiled.
    tile: &'a mut [F],
    /// The largest score, or NaN if there is a NaN.
    pub tops: &'a mut [F],
    /// The label's score.
    targets: &'a mut [F],
    /// The sums of the [`Odds`] or of the [`Shares`].
    pub sums: &'a mut [F],
    squares: &'a mut [F],
    negatives: &'a mut [F],
}

impl<'a, 'b, F: Real> Model<'a, 'b, F> {
    pub fn new(
        scores: Scores<'b>,
        counted: &'a [u64],
        sweep: &Sweep<'_>,
        Room { arrays, tile }: &'a mut Room,
    ) -> Self {
        let [tops, targets, sums, squares, negatives] = arrays.arrays(counted.len() * WORD);
        let operand = &scores.stage.job.y_pred;
        let (cached, tile) =
            (operand.cached(), tile.elements(sweep.tile_room(operand.columns.len)));
        Self { scores, operand, cached, counted, tile, tops, targets, sums, squares, negatives }
    }

    /// Finds what a part's sums need.
    pub fn prepare(&mut self, sweep: &mut Sweep<'_>, part: &Part) {
        match sweep.way {
            Way::Along => {}
            Way::Across => self.scan(sweep, part.rows.clone()),
            Way::Tiled => self.scan_tile(sweep, part),
        }
    }

    /// Finds what only a scan would have, for long rows that have just been added up.
    pub fn follow_up(&mut self, sweep: &mut Sweep<'_>, part: &Part) {
        if sweep.way == Way::Along {
            sweep.pick(self.operand, &part.rows, self.scores.labels, self.targets);
            self.scores.scan.rank(&self.cached, part.rows.clone(), self.counted);
        }
    }

    /// Finds the tops and the targets.
    fn scan(&mut self, sweep: &mut Sweep<'_>, rows: Range<usize>) {
        self.scores.scan.scan(&self.cached, rows.clone(), self.counted);
        let predictions = &*self.scores.scan.predictions();
        sweep.pick(self.operand, &rows, predictions, self.tops);
        sweep.pick(self.operand, &rows, self.scores.labels, self.targets);
        let rows = self.tops[rows.clone()].iter_mut().zip(&predictions[rows]);
        dispatch!(sweep.level, _ => for (top, &prediction) in rows {
            // Written as a sum, since a conditional store would become a slow masked one.
            *top += F::of(if prediction == NO_CLASS { f64::NAN } else { 0.0 });
        });
    }

    fn scan_tile(&mut self, sweep: &mut Sweep<'_>, part: &Part) {
        let tile = sweep.tile(&part.rows, self.operand.columns.len);
        let rows = part.rows.start..part.rows.start + tile.plane_len();
        let planes =
            tile.read(sweep.level, sweep.pacer, self.operand, self.tile, &mut sweep.room.raw);
        let [tops, targets] = [&mut *self.tops, self.targets]
            .map(|all| bytemuck::cast_slice_mut(&mut all[rows.clone()]));
        let tile = Tiled {
            dtype: <F as Element>::DTYPE,
            planes: bytemuck::cast_slice(planes),
            tops,
            targets,
        };
        self.scores.scan.scan_tile(tile, rows.start);
    }

    /// Its side of a pass, and room for the sums, the squares and the negative scores.
    pub fn side(&mut self) -> (Side<'_, F>, [&mut [F]; 3]) {
        let predictions = self.scores.scan.predictions();
        let side = Side { operand: self.operand, tops: self.tops, tile: self.tile, predictions };
        (side, [self.sums, self.squares, self.negatives])
    }

    pub fn add_up(&mut self, sweep: &mut Sweep<'_>, part: Part) {
        let wanted = self.counted;
        if self.scores.scale == Scale::Probabilities {
            return self.add_shares(sweep, part, wanted);
        }
        let (side, [sums, squares, _]) = self.side();
        sweep.add_up(Odds, Pass { sides: [side], part, wanted, sums: [sums, squares] });
    }

    fn add_shares(&mut self, sweep: &mut Sweep<'_>, part: Part, wanted: &[u64]) {
        let (side, sums) = self.side();
        sweep.add_up(Shares, Pass { sides: [side], part, wanted, sums });
    }

    /// Fills in the sheet, once every part has been added up.
    pub fn conclude(mut self, sweep: &mut Sweep<'_>) {
        let classes = self.operand.columns.len;
        let (slack, sheet) = (Slack::new(self.operand.dtype, classes), &mut self.scores.sheet);
        let [tops, targets, sums, squares] =
            [&*self.tops, self.targets, self.sums, self.squares].map(|all| all.as_chunks().0);
        let words = sweep.pacer.paced(self.counted.iter().enumerate(), 110 * size_of::<F>());
        if self.scores.scale == Scale::Probabilities {
            dispatch!(sweep.level, simd => for (at, &counted) in words {
                let words = [&tops[at], &targets[at], &squares[at]];
                figures::of_probabilities(simd, words, classes, sheet.word(at));
                sheet.distributions[at] = counted;
            });
        } else {
            let suspicion = slack.suspicion();
            dispatch!(sweep.level, simd => for (at, &counted) in words {
                let words = [&tops[at], &targets[at], &sums[at], &squares[at]];
                let suspects = figures::of_logits(simd, words, classes, suspicion, sheet.word(at));
                sheet.distributions[at] = counted & suspects;
            });
            // Real logits have so few suspects that reading those again beats more sums for all.
            let suspects = std::mem::take(&mut sheet.distributions);
            self.add_shares(sweep, sweep.whole(), suspects);
            self.scores.sheet.distributions = suspects;
        }
        self.keep_distributions(slack);
    }

    /// Narrows the sheet's rows, whose shares have been added up, to the distributions.
    fn keep_distributions(&mut self, slack: Slack) {
        let (stage, bounds) = (self.scores.stage, [slack.rounding, slack.most()]);
        let sums = self.sums.as_chunks().0.iter().zip(self.negatives.as_chunks().0);
        let words = self.scores.sheet.distributions.iter_mut().zip(sums).enumerate();
        let mut scores = Vec::new();
        dispatch!(stage.level, simd => for (at, (rows, (sums, negatives))) in words {
            if *rows != 0 {
                let [sure, possible] = figures::distributions(simd, [sums, negatives], bounds);
                *rows &= possible;
                for row in set_bits(*rows & !sure) {
                    read_row(stage, at * WORD + row, &mut scores);
                    *rows ^= u64::from(!slack.allows(&scores)) << row;
                }
            }
        });
    }
}

/// What is wrong with a row of the block that is no distribution, for an error message.
pub(crate) fn flaw(stage: &Stage<'_>, row: usize) -> String {
    let mut scores = Vec::new();
    read_row(stage, row, &mut scores);
    distribution::flaw(&scores)
}

#[inline(never)]
fn read_row(stage: &Stage<'_>, row: usize, out: &mut Vec<f64>) {
    let Stage { job, level, pacer, .. } = *stage;
    let (operand, run) = (&job.y_pred, job.y_pred.run_from(stage.rows.start + row));
    out.resize(operand.columns.len, 0.0);
    if operand.lies_apart() {
        for (class, out) in out.chunks_mut(1).enumerate() {
            operand.down(run, class).convert(operand.dtype, level, pacer, out);
        }
    } else {
        operand.across(run, 0).convert(operand.dtype, level, pacer, out);
    }
}
