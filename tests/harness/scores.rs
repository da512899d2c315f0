//! Batches of scores, held to the oracle.

use hitrate::{Argument, DType, Detail, Labels, NO_CLASS, Options, Ties};

use super::arrays::{Array, DTYPES, is_float};
use super::expected::{Case, Row, Weights};
use super::{Choices, oracle};

/// Makes a batch with these rows and classes, and checks every output on every instruction set.
pub fn check_scores(choices: &mut Choices, shape: &[usize], classes: usize) {
    let axis = if choices.one_in(2) { shape.len() } else { choices.below(shape.len() + 1) };
    let options = Options {
        labels: choices.pick(&[Labels::Ids, Labels::OneHot]),
        axis: axis as isize,
        k: choices.pick(&[&[1][..], &[1], &[2], &[5, 1], &[130], &[usize::MAX]]).to_vec(),
        ties: choices.pick(&[Ties::First, Ties::First, Ties::Optimistic]),
        ignore: choices.pick(&[&[][..], &[-1], &[1, -1]]).to_vec(),
        detail: choices.pick(&[Detail::Totals, Detail::Classes, Detail::Confusion]),
        ..Options::default()
    };
    let too_large = classes > hitrate::MAX_CONFUSION_CLASSES && options.detail == Detail::Confusion;
    let options =
        Options { detail: if too_large { Detail::Classes } else { options.detail }, ..options };
    let one_hot = options.labels == Labels::OneHot;
    let dtypes = [choices.pick(&DTYPES), choices.pick(&DTYPES)];
    let mut y_true = Array::new(choices, dtypes[0], shape, one_hot.then_some(axis), classes);
    let mut y_pred = Array::new(choices, dtypes[1], shape, Some(axis), classes);
    let mut weights = Weights::new(choices, shape);

    let count: usize = shape.iter().product();
    let odds_of_bad = if choices.one_in(6) { count } else { usize::MAX };
    let rows: Vec<Row> = (0..count)
        .map(|row| {
            let weight = weights.set(choices, row);
            let bad = choices.one_in(odds_of_bad) || weight == 0.0 && choices.one_in(2);
            let mut entries = label_entries(choices, &options, classes, bad);
            y_true.set_row(choices, row, &mut entries);
            let id = match options.labels {
                Labels::OneHot => oracle::label(&entries, !is_float(y_true.dtype)),
                Labels::Ids => (entries[0].fract() == 0.0).then_some(entries[0] as i64),
            };
            let position = id.filter(|id| (0..classes as i64).contains(id)).map(|id| id as usize);
            let mut scores = scores(choices, y_pred.dtype, classes, position.unwrap_or(0));
            y_pred.set_row(choices, row, &mut scores);

            let ignored = weight == 0.0 || id.is_some_and(|id| options.ignore.contains(&id));
            let optimistic = options.ties == Ties::Optimistic;
            let is_hit =
                |&k| position.is_some_and(|label| oracle::is_hit(&scores, label, k, optimistic));
            Row {
                fault: (!ignored && position.is_none()).then_some(Argument::YTrue),
                id: id.filter(|_| !ignored),
                label: position.unwrap_or(0) as i32,
                prediction: oracle::argmax(&scores).map_or(NO_CLASS, |at| at as i32),
                hits: options.k.iter().map(is_hit).collect(),
                weight,
                ..Row::default()
            }
        })
        .collect();

    Case { options, shape, y_true, y_pred, weights, rows, rival: None }.check(choices);
}

fn label_entries(choices: &mut Choices, options: &Options, classes: usize, bad: bool) -> Vec<f64> {
    let label = choices.below(classes);
    let padding = !options.ignore.is_empty() && choices.one_in(8);
    if options.labels == Labels::Ids {
        let wrong = choices.pick(&[classes as f64, -3.0, 0.5, f64::NAN, 4294967296.0]);
        return vec![if bad {
            wrong
        } else if padding {
            -1.0
        } else {
            label as f64
        }];
    }
    let (off, on) = choices.pick(&[(0.0, 1.0), (0.0, 1.0), (-0.0, 1.0), (0.125, 1.5)]);
    let mut entries = vec![if padding { 0.0 } else { off }; classes];
    entries[label] = if padding { 0.0 } else { on };
    if bad {
        entries[label] = choices.pick(&[on, on, 0.0]);
        entries[choices.below(classes)] = choices.pick(&[1.0, 1.0, on, 2.0, -1.0, 0.0, f64::NAN]);
    }
    entries
}

/// Scores with many ties, often at the label, and now and then an extreme value.
fn scores(choices: &mut Choices, dtype: DType, classes: usize, label: usize) -> Vec<f64> {
    const EXTREMES: [f64; 9] =
        [f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1e-7, -1e-40, 5e-324];
    let (spread, lowest) = (choices.pick(&[1, 2, 5, 250]), choices.pick(&[0.0, -3.0, -250.0]));
    let step = if is_float(dtype) { 0.25 } else { 1.0 };
    let mut scores: Vec<f64> =
        (0..classes).map(|_| (lowest + choices.below(spread) as f64) * step).collect();
    if choices.one_in(30) {
        scores.fill(choices.pick(&EXTREMES));
    }
    for _ in 0..choices.below(4) {
        let column = if choices.one_in(2) { label } else { choices.below(classes) };
        let high = (lowest + (spread + choices.below(2)) as f64) * step;
        scores[column] = if choices.one_in(6) { choices.pick(&EXTREMES) } else { high };
    }
    scores
}
