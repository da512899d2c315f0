//! Two models' batches with a loss, held to float64 arithmetic.

use hitrate::{
    Argument, DType, Detail, Engine, Isa, Job, Labels, Loss, MAX_CONFUSION_CLASSES, NO_CLASS,
    Options, Predictions, Scale, Tally, Ties, Wanted,
};

use super::Choices;
use super::arrays::{Array, DTYPES, is_float};
use super::expected::{Case, Row, Weights};
use super::oracle::{self, Fit};
use super::tallies::is_near;

/// Makes a batch with these rows and classes, or a binary one, and checks every output.
pub fn check_fits(choices: &mut Choices, shape: &[usize], classes: usize) {
    let options = options(choices, shape.len(), classes);
    let (axis, loss) = (options.axis as usize, options.loss.unwrap());
    let (classes, columns) = match options.predictions {
        Predictions::Binary { .. } => (2, 1),
        Predictions::Verdicts => (classes, 7),
        _ => (classes, classes),
    };
    let (one_hot, label_dtype) = (options.labels == Labels::OneHot, choices.pick(&DTYPES));
    let label_dtype = if one_hot || classes < 100 { label_dtype } else { DType::I64 };
    let mut y_true = Array::new(choices, label_dtype, shape, one_hot.then_some(axis), classes);
    let mut models = [0, 1].map(|_| {
        let dtype = match options.predictions {
            Predictions::Verdicts => DType::F64,
            _ if choices.one_in(6) && loss.scale == Scale::Logits => choices.pick(&DTYPES),
            _ => choices.pick(&[DType::F32, DType::F32, DType::F64, DType::F16, DType::BF16]),
        };
        (Array::new(choices, dtype, shape, (columns > 1).then_some(axis), columns), Vec::new())
    });
    let (mut weights, count) = (Weights::new(choices, shape), shape.iter().product());
    let source = Source::new(choices, loss.scale, if columns == 1 { 1 } else { classes }, count);
    for at in 0..count {
        let weight = weights.set(choices, at);
        let is_bad = choices.one_in(source.odds_of_bad) || weight == 0.0 && choices.one_in(2);
        let is_soft = is_bad && one_hot && choices.one_in(2);
        let (label, is_soft) = set_label(choices, &mut y_true, at, (classes, one_hot), is_soft);
        let is_counted = weight > 0.0 && !options.ignore.contains(&(label as i64));
        let mut first_logs = None;
        let both = source.rows(choices, label, is_bad && !is_soft);
        for (model, ((y_pred, rows), mut scores)) in models.iter_mut().zip(both).enumerate() {
            if options.predictions != Predictions::Verdicts {
                y_pred.set_row(choices, at, &mut scores);
            }
            let (mut row, rank) = judge(&options, y_pred.dtype, &scores, label);
            let logs = oracle::log_probabilities(&scores, loss.scale);
            row.fit.divergence =
                first_logs.as_deref().map_or(0.0, |a| oracle::divergence(a, &logs));
            first_logs = Some(logs);
            if options.predictions == Predictions::Verdicts {
                let Fit { confidence, brier, is_distribution, divergence, .. } = row.fit;
                let unclipped = -first_logs.as_ref().unwrap()[label];
                let (prediction, flag) = (row.prediction.into(), is_distribution.into());
                let mut values = [prediction, rank, unclipped, confidence, brier, flag, divergence];
                y_pred.set_row(choices, at, &mut values);
            }
            let fault = if is_soft && model == 0 { Some(Argument::YTrue) } else { row.fault };
            let (fault, id) = (fault.filter(|_| is_counted), is_counted.then_some(label as i64));
            rows.push(Row { fault, id, weight, ..row });
        }
    }
    let [(y_pred, rows), rival] = models;
    Case { options, shape, y_true, y_pred, weights, rows, rival: Some(rival) }.check(choices);
}

/// Checks each row's loss and confidence, and that one thread gives the same bits. Returns the rows
/// with the confidences that were found, since those decide their bins.
pub fn check_rows(job: &Job<'_>, isa: Isa, rows: &[Row], tally: &Tally, case: &str) -> Vec<Row> {
    let (mut losses, mut confidences) = (vec![-9.0; rows.len()], vec![-9.0; rows.len()]);
    let wanted = Wanted {
        losses: Some(&mut losses),
        confidences: Some(&mut confidences),
        ..Wanted::default()
    };
    let again = job.run(&Engine::new(isa, 1), wanted).expect(case).tally;
    assert_eq!(format!("{:?}", again.loss), format!("{:?}", tally.loss), "{case}");
    let mut rows = rows.to_vec();
    for (visit, (loss, confidence)) in losses.into_iter().zip(confidences).enumerate() {
        let at = index_of(job, visit);
        let Row { id, fit, .. } = &mut rows[at];
        let are_near = match id {
            Some(_) => {
                is_near(loss, fit.loss, fit.tolerance * fit.loss.max(1.0))
                    && is_near(
                        confidence,
                        fit.confidence,
                        2.0 * fit.tolerance * fit.confidence + 1e-300,
                    )
            }
            None => loss.is_nan() && confidence.is_nan(),
        };
        assert!(are_near, "{loss} and {confidence} for {fit:?} in row {at} of {case}");
        fit.confidence = confidence;
    }
    rows
}

/// The position in C order of the row that is visited in this turn.
fn index_of(job: &Job<'_>, mut visit: usize) -> usize {
    let (shape, mut index) = (job.rows(), 0);
    for &axis in job.axis_order().iter().rev() {
        index += visit % shape[axis] * shape[axis + 1..].iter().product::<usize>();
        visit /= shape[axis];
    }
    index
}

fn options(choices: &mut Choices, row_axes: usize, classes: usize) -> Options {
    let scale = choices.pick(&[Scale::Logits, Scale::Logits, Scale::Probabilities]);
    let (bins, clip) =
        (choices.pick(&[15, 15, 1, 4, 1000]), choices.pick(&[None, None, Some(1e-15)]));
    let details = [Detail::Totals, Detail::Classes, Detail::Confusion];
    let options = Options {
        ignore: choices.pick(&[&[][..], &[1]]).to_vec(),
        detail: choices.pick(&details[..if classes > MAX_CONFUSION_CLASSES { 2 } else { 3 }]),
        loss: Some(Loss { scale, bins, clip }),
        ..Options::default()
    };
    if classes < 5 && choices.one_in(2) {
        let threshold = Some(choices.pick(&[0.0, 0.5, 0.875, -20.0]));
        return Options { predictions: Predictions::Binary { threshold }, ..options };
    }
    let was_scanned = classes < 50 && choices.one_in(8);
    Options {
        labels: choices.pick(&[Labels::Ids, Labels::Ids, Labels::OneHot]),
        predictions: if was_scanned { Predictions::Verdicts } else { Predictions::Scores },
        class_count: was_scanned.then_some(classes),
        axis: if choices.one_in(2) { row_axes } else { choices.below(row_axes + 1) } as isize,
        k: choices.pick(&[&[1][..], &[1], &[5, 1], &[1, 2]]).to_vec(),
        ties: choices.pick(&[Ties::First, Ties::First, Ties::Optimistic]),
        ..options
    }
}

/// Returns the label that the dtype kept, and whether it is soft.
fn set_label(
    choices: &mut Choices,
    y_true: &mut Array,
    row: usize,
    (classes, one_hot): (usize, bool),
    soft: bool,
) -> (usize, bool) {
    let label = choices.below(classes);
    if !one_hot {
        return (y_true.set(choices, row, label as f64) as usize, false);
    }
    let mut entries = vec![choices.pick(&[0.0, -0.0]); classes];
    entries[label] = 1.0;
    if soft && is_float(y_true.dtype) {
        entries[choices.below(classes)] += choices.pick(&[0.5, -0.125, 1e-7]);
    }
    y_true.set_row(choices, row, &mut entries);
    (label, entries.iter().any(|&entry| entry != 0.0 && entry != 1.0))
}

/// The row as if it were counted, and its label's rank.
fn judge(options: &Options, dtype: DType, scores: &[f64], label: usize) -> (Row, f64) {
    let (loss, optimistic) = (options.loss.unwrap(), options.ties == Ties::Optimistic);
    let (prediction, hits) = match options.predictions {
        Predictions::Binary { threshold } => {
            let prediction =
                (!scores[0].is_nan()).then(|| usize::from(scores[0] > threshold.unwrap()));
            (prediction, vec![prediction == Some(label)])
        }
        _ => {
            let is_hit = |&k| oracle::is_hit(scores, label, k, optimistic);
            (oracle::argmax(scores), options.k.iter().map(is_hit).collect())
        }
    };
    let missed = options.k.iter().zip(&hits).filter(|&(_, &is_hit)| !is_hit);
    let rank = missed.map(|(&k, _)| k).max().unwrap_or(0) as f64;
    let fit = oracle::fit(scores, dtype, loss, [label, prediction.unwrap_or(0)]);
    let is_refused =
        loss.scale == Scale::Probabilities && !fit.is_distribution && prediction.is_some();
    let (label, prediction) = (label as i32, prediction.map_or(NO_CLASS, |at| at as i32));
    let fault = is_refused.then_some(Argument::YPred);
    (Row { fault, label, prediction, hits, fit, ..Row::default() }, rank)
}

/// What a batch's scores are like. A NaN or an infinity hides the rest of a sum, so few have any.
struct Source {
    scale: Scale,
    columns: usize,
    spread: f64,
    /// How the second model differs from the first.
    noise: f64,
    shift: f64,
    extremes: &'static [f64],
    odds_of_bad: usize,
}

impl Source {
    fn new(choices: &mut Choices, scale: Scale, columns: usize, rows: usize) -> Self {
        const MASKS: [f64; 4] = [f64::NEG_INFINITY, -3e38, -6e4, -100.0];
        const WILD: [f64; 6] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 3e38, -3e38, 1e-40];
        Self {
            scale,
            columns,
            spread: choices.pick(&[0.0, 1e-30, 0.5, 3.0, 3.0, 12.0, 60.0, 1e4]),
            noise: choices.pick(&[0.0, 1e-5, 0.008, 0.008, 0.3, 5.0]),
            shift: choices.pick(&[0.0, 0.0, 7.3, -1000.0]),
            extremes: choices.pick(&[&[][..], &[], &[], &MASKS[..1], &MASKS[1..], &WILD]),
            odds_of_bad: if choices.one_in(6) { rows } else { usize::MAX },
        }
    }

    /// A row of each model. Probabilities that `are_bad` are no distribution.
    fn rows(&self, choices: &mut Choices, label: usize, are_bad: bool) -> [Vec<f64>; 2] {
        let mut a: Vec<_> = (0..self.columns).map(|_| self.spread * choices.real()).collect();
        if choices.one_in(10) {
            // The top of a long row then rises in each of its chunks.
            a.sort_by(f64::total_cmp);
        }
        if choices.one_in(2) {
            // Against ties, this makes one large term and many that rounding could lose.
            a[label % self.columns] = self.spread + choices.pick(&[0.0, 1.0, 9.1, 12.47, 16.7]);
        }
        let mut b: Vec<_> =
            a.iter().map(|a| a + self.shift + self.noise * choices.real()).collect();
        if !self.extremes.is_empty() && choices.one_in(3) {
            let (extreme, at) = (choices.pick(self.extremes), choices.below(self.columns));
            let (start, end) =
                choices.pick(&[(at, at + 1), (at, at + 1), (at, self.columns), (0, at + 1)]);
            let [in_a, in_b] = choices.pick(&[[true; 2], [true; 2], [true, false], [false, true]]);
            for (scores, _) in [(&mut a, in_a), (&mut b, in_b)].into_iter().filter(|each| each.1) {
                scores[start..end].fill(extreme);
            }
        }
        // Now and then, logits are probabilities by mistake.
        if self.scale == Scale::Logits && !choices.one_in(20) {
            return [a, b];
        }
        let decimals =
            choices.pick(&[None, None, None, Some(1e6), Some(1e3)]).filter(|_| self.columns < 500);
        let mut rows = [a, b].map(|logits| {
            let logs = oracle::log_probabilities(&logits, Scale::Logits);
            let each = logs[logs.len() - self.columns..].iter().map(|log| log.exp());
            each.map(|p| decimals.map_or(p, |scale| (p * scale).round() / scale))
                .collect::<Vec<_>>()
        });
        if are_bad {
            let wrong = choices.pick(&[-0.25, 1.75, f64::INFINITY, -1e-4, 0.0]);
            rows[choices.below(2)][choices.below(self.columns)] = wrong;
        }
        rows
    }
}
