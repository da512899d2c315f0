//! How well each row's probabilities fit its label.

use fearless_simd::dispatch;

use super::ids::keep_counted;
use super::stage::{Stage, none_of};
use super::{Positions, Sides};
use crate::simd::{Buffer, Lane, WORD, Word, equal_to};
use crate::softmax::{self, Sheet, Tile, binary};
use crate::{Argument, Error, Fault, Loss, NO_CLASS, Predictions, Scale};

/// Values mean nothing in rows that are not counted.
pub(crate) struct Fits<'a> {
    /// The cross-entropy in nats, after any clipping.
    pub loss: &'a [Word<f64>],
    /// The probability of the predicted class.
    pub confidence: &'a [Word<f64>],
    /// Summed over the classes, and halved where there are two.
    pub brier: &'a [Word<f64>],
    /// The counted rows whose scores could be probabilities.
    pub distributions: &'a [u64],
}

/// Room for a block's fits, which keeps them until they are concluded.
#[derive(Default)]
pub(super) struct Room {
    values: Buffer,
    distributions: Vec<u64>,
}

impl Room {
    pub fn sheet(&mut self, stage: &Stage<'_>) -> Sheet<'_> {
        let words = stage.rows.len().div_ceil(WORD);
        self.distributions.resize(words, 0);
        let [loss, confidence, brier] =
            self.values.arrays(words * WORD).map(|values| values.as_chunks_mut().0);
        Sheet { loss, confidence, brier, distributions: &mut self.distributions }
    }

    /// Refuses "probabilities" that are none, and clips the losses.
    pub fn conclude(
        &mut self,
        stage: &Stage<'_>,
        Loss { scale, clip, .. }: Loss,
        positions: Positions<'_>,
        counted: &[u64],
    ) -> Result<Fits<'_>, Error> {
        let Sheet { loss, confidence, brier, distributions } = self.sheet(stage);
        keep_counted(distributions, counted);
        if scale == Scale::Probabilities {
            match positions {
                Positions::Bytes(sides) => check(stage, sides, counted, distributions),
                Positions::Ints(sides) => check(stage, sides, counted, distributions),
            }
            .map_err(|row| refuse(stage, row))?;
        }
        if let Some(most) = clip.map(|clip| -clip.ln()) {
            dispatch!(stage.level, _ => for loss in loss.as_flattened_mut() {
                // A minimum is stored whatever it is, and so needs no slow masked store.
                *loss = if most < *loss { most } else { *loss };
            });
        }
        Ok(Fits { loss, confidence, brier, distributions })
    }
}

/// Fails with the first counted row that is neither a distribution nor has a NaN.
fn check<L: Lane>(
    stage: &Stage<'_>,
    sides: Sides<'_, L>,
    counted: &[u64],
    distributions: &[u64],
) -> Result<(), usize> {
    for (at, (counted, distributions)) in counted.iter().zip(distributions).enumerate() {
        if counted != distributions {
            let (predictions, none) = (&sides.predictions[at], L::of(NO_CLASS.into()));
            let nans = dispatch!(stage.level, simd => equal_to(simd, predictions, none));
            none_of(counted & !distributions & !nans, at)?;
        }
    }
    Ok(())
}

fn refuse(stage: &Stage<'_>, row: usize) -> Error {
    let value = match stage.job.rule.options.predictions {
        Predictions::Scores => softmax::flaw(stage, row),
        Predictions::Verdicts => "a row".into(),
        _ => stage.job.y_pred.describe(stage.rows.start + row),
    };
    stage.job.bad_value(Argument::YPred, stage.rows.start + row, value, Fault::NotADistribution)
}

/// Of one score for each row.
pub(super) fn of_binary(
    stage: &Stage<'_>,
    scale: Scale,
    sides: Sides<'_, i8>,
    buffer: &mut Buffer,
    mut sheet: Sheet<'_>,
) {
    let words = sides
        .labels
        .iter()
        .zip(sides.predictions)
        .zip(stage.read::<f64>(&stage.job.y_pred, buffer))
        .enumerate();
    dispatch!(stage.level, simd => {
        for (at, ((labels, predictions), scores)) in stage.pacer.paced(words, 1200) {
            let ones = [equal_to(simd, labels, 1), equal_to(simd, predictions, 1)];
            sheet.distributions[at] = binary::fit(simd, scale, scores, ones, sheet.word(at));
        }
    });
}

pub(super) fn diverge_binary(
    stages: [&Stage<'_>; 2],
    scale: Scale,
    [first, second]: [&mut Buffer; 2],
    out: &mut [Word<f64>],
) {
    let [a, b] = [(stages[0], first), (stages[1], second)]
        .map(|(stage, buffer)| stage.read::<f64>(&stage.job.y_pred, buffer));
    let words = stages[0].pacer.paced(a.iter().zip(b).zip(out), 2400);
    dispatch!(stages[0].level, simd => for ((a, b), out) in words {
        binary::diverge(simd, scale, [a, b], out);
    });
}

/// Takes them from the columns of [`Predictions::Verdicts`], and any divergences too.
pub(super) fn of_verdicts(
    stage: &Stage<'_>,
    [others, scratch]: [&mut Buffer; 2],
    mut sheet: Sheet<'_>,
    mut divergences: Option<&mut [Word<f64>]>,
) {
    let Stage { job, level, pacer, ref rows, .. } = *stage;
    for (at, start) in rows.clone().step_by(WORD).enumerate() {
        let tile =
            Tile { rows: start..rows.end.min(start + WORD), classes: 0..job.y_pred.columns.len };
        let planes =
            tile.read::<f64>(level, pacer, &job.y_pred, others.elements(tile.room()), scratch);
        let [_, _, loss, confidence, brier, is_distribution, divergence] = planes.as_chunks().0
        else {
            unreachable!("the shapes were checked");
        };
        sheet
            .word(at)
            .into_iter()
            .zip([loss, confidence, brier])
            .for_each(|(out, word)| *out = *word);
        let (flags, one): (&Word<i64>, _) =
            (bytemuck::cast_ref(is_distribution), 1f64.to_bits() as i64);
        sheet.distributions[at] = dispatch!(level, simd => equal_to(simd, flags, one));
        if let Some(out) = &mut divergences {
            out[at] = *divergence;
        }
    }
}
