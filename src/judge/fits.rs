//! How well each row's probabilities fit its label, in plain float64 arithmetic.

use super::{Positions, Stage};
use crate::simd::{Buffer, WORD, Word, has_bit};
use crate::{Argument, DType, Error, Fault, Loss, Predictions, Scale};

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

pub(super) fn find<'a>(
    stage: &Stage<'_>,
    rule: Loss,
    positions: Positions<'_>,
    counted: &[u64],
    buffer: &'a mut Buffer,
) -> Result<Fits<'a>, Error> {
    let (len, y_pred) = (counted.len() * WORD, &stage.job.y_pred);
    let (values, distributions) =
        buffer.elements::<f64>(3 * len + counted.len()).split_at_mut(3 * len);
    let distributions: &mut [u64] = bytemuck::cast_slice_mut(distributions);
    distributions.fill(0);
    for row in (0..stage.rows.len()).filter(|&row| has_bit(counted, row)) {
        let (label, prediction) = match positions {
            Positions::Bytes(sides) => sides.at(row),
            Positions::Ints(sides) => sides.at(row),
        };
        let scores = scores_of(stage, row);
        let ([loss, confidence, brier], is_distribution) = if stage.job.rule.options.predictions
            == Predictions::Verdicts
        {
            ([scores[2], scores[3], scores[4]], scores[5] == 1.0)
        } else {
            let logs = log_probabilities(&scores, rule.scale);
            let misfit =
                |(at, log): (usize, &f64)| (log.exp() - f64::from(at == label as usize)).powi(2);
            let brier = logs.iter().enumerate().map(misfit).sum::<f64>();
            let confidence = match (rule.scale, &scores[..]) {
                (Scale::Probabilities, &[one]) => {
                    if prediction == 1 {
                        one
                    } else {
                        1.0 - one
                    }
                }
                (Scale::Probabilities, _) => *scores.get(prediction as usize).unwrap_or(&f64::NAN),
                _ => logs.get(prediction as usize).map_or(f64::NAN, |log| log.exp()),
            };
            let slack = match y_pred.dtype {
                DType::BF16 | DType::F16 => 0.02,
                _ => 1e-3,
            };
            let adds_up = scores.len() == 1 || (scores.iter().sum::<f64>() - 1.0).abs() <= slack;
            let fits = [
                -logs[label as usize],
                confidence,
                if logs.len() == 2 { brier / 2.0 } else { brier },
            ];
            (
                if brier.is_nan() { [f64::NAN; 3] } else { fits },
                adds_up && scores.iter().all(|score| (0.0..=1.0).contains(score)),
            )
        };
        if rule.scale == Scale::Probabilities
            && !is_distribution
            && !scores.iter().any(|score| score.is_nan())
        {
            return Err(stage.refuse(Argument::YPred, y_pred, row, Fault::NotADistribution));
        }
        let most = rule.clip.map_or(f64::INFINITY, |clip| -clip.ln());
        (values[row], values[len + row], values[2 * len + row]) =
            (if loss > most { most } else { loss }, confidence, brier);
        distributions[row / WORD] |= u64::from(is_distribution) << (row % WORD);
    }
    let [loss, confidence, brier] = [0, 1, 2].map(|at| values[at * len..][..len].as_chunks().0);
    Ok(Fits { loss, confidence, brier, distributions })
}

pub(super) fn divergences<'a>(stages: [&Stage<'_>; 2], buffer: &'a mut Buffer) -> &'a [Word<f64>] {
    let (out, options) = (buffer.words(stages[0].rows.len()), &stages[0].job.rule.options);
    let scale = options.loss.map_or(Scale::Logits, |loss| loss.scale);
    for (row, out) in out.as_flattened_mut()[..stages[0].rows.len()].iter_mut().enumerate() {
        if options.predictions == Predictions::Verdicts {
            *out = scores_of(stages[1], row)[6];
            continue;
        }
        let [a, b] = stages.map(|stage| log_probabilities(&scores_of(stage, row), scale));
        let term =
            |(&a, b): (&f64, &f64)| if a == f64::NEG_INFINITY { 0.0 } else { a.exp() * (a - b) };
        let sum: f64 = a.iter().zip(&b).map(term).sum();
        *out = if sum < 0.0 { 0.0 } else { sum };
    }
    out
}

fn scores_of(stage: &Stage<'_>, row: usize) -> Vec<f64> {
    let (y_pred, row) = (&stage.job.y_pred, stage.rows.start + row);
    let mut scores = vec![0.0; y_pred.columns.len];
    for (column, score) in scores.chunks_mut(1).enumerate() {
        y_pred.column(column).convert(stage.level, stage.pacer, row..row + 1, score);
    }
    scores
}

fn log_probabilities(scores: &[f64], scale: Scale) -> Vec<f64> {
    match (scale, scores) {
        (Scale::Probabilities, &[one]) => vec![(-one).ln_1p(), one.ln()],
        (Scale::Probabilities, _) => scores.iter().map(|score| score.ln()).collect(),
        (Scale::Logits, &[one]) => log_probabilities(&[0.0, one], scale),
        (Scale::Logits, _) => {
            let largest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let log_sum = scores.iter().map(|score| (score - largest).exp()).sum::<f64>().ln();
            scores.iter().map(|score| score - largest - log_sum).collect()
        }
    }
}
