//! Batches of predicted ids and of binary scores, held to the oracle.

use hitrate::{
    Argument, DType, Detail, IGNORED_PREDICTION, MAX_CLASS_ID, MAX_CONFUSION_CLASSES, MAX_FLOAT_ID,
    NO_CLASS, Options, Predictions,
};

use super::Choices;
use super::arrays::{Array, DTYPES, is_float, rounded};
use super::expected::{Case, Row, Weights};

/// Ids whose low bits are those of another, and ids at the ends of a dtype.
const EDGES: [f64; 12] = [
    -1.0,
    255.0,
    256.0,
    -128.0,
    128.0,
    65_535.0,
    65_536.0,
    -2147483648.0,
    4294967295.0,
    4294967296.0,
    1e19,
    -1e19,
];

/// Makes a batch with these rows and about this many classes, and checks every output.
pub fn check_predicted(choices: &mut Choices, shape: &[usize], classes: usize) {
    let options = options(choices, shape.len(), classes);
    let has_columns = matches!(options.predictions, Predictions::Ranked | Predictions::SortedIds);
    let columns = if has_columns { choices.pick(&[1, 2, 4]) } else { 1 };
    let true_dtype = choices.pick(&DTYPES);
    let pred_dtype = if choices.one_in(2) { true_dtype } else { choices.pick(&DTYPES) };
    let mut y_true = Array::new(choices, true_dtype, shape, None, 1);
    let class_axis = has_columns.then_some(options.axis as usize);
    let mut y_pred = Array::new(choices, pred_dtype, shape, class_axis, columns);
    let mut weights = Weights::new(choices, shape);

    let count: usize = shape.iter().product();
    let odds_of_bad = if choices.one_in(6) { count } else { usize::MAX };
    let (run, rising) = (choices.pick(&[1, 1, 12, 200]), choices.one_in(4));
    let (mut label, mut predicted) = (0.0, vec![0.0; columns]);
    let mut rows = Vec::new();
    for at in 0..count {
        let weight = weights.set(choices, at);
        let classes = if rising { 1 + at * classes / count } else { classes };
        let draw = |choices: &mut Choices, dtype| {
            let id = some_id(choices, &options, classes);
            let is_good = |id| judge(&options, [dtype; 2], id, &[id], 1.0).fault.is_none();
            if is_good(rounded(dtype, id)) { id } else { 0.0 }
        };
        if choices.one_in(run) {
            label = draw(choices, true_dtype);
        }
        if choices.one_in(run) {
            predicted.fill_with(|| match options.predictions {
                Predictions::Binary { threshold } => some_score(choices, threshold),
                _ if choices.one_in(2) && rounded(pred_dtype, label) == label => label,
                _ => draw(choices, pred_dtype),
            });
        }
        let mut values = [&[label][..], &predicted].concat();
        if choices.one_in(odds_of_bad) || weight == 0.0 && choices.one_in(2) {
            let bad = [0.5, f64::NAN, classes as f64, choices.pick(&EDGES)];
            values[choices.below(1 + columns)] = choices.pick(&bad);
        }
        let stored = y_true.set(choices, at, values[0]);
        y_pred.set_row(choices, at, &mut values[1..]);
        rows.push(judge(&options, [true_dtype, pred_dtype], stored, &values[1..], weight));
    }
    let grows = options.detail == Detail::Confusion && options.class_ids.is_none();
    let is_large = |row: &Row| {
        row.id.is_some() && row.label.max(row.prediction) >= MAX_CONFUSION_CLASSES as i32
    };
    let detail = if grows && rows.iter().any(is_large) { Detail::Classes } else { options.detail };
    Case {
        options: Options { detail, ..options },
        shape,
        y_true,
        y_pred,
        weights,
        rows,
        rival: None,
    }
    .check(choices);
}

fn options(choices: &mut Choices, row_axes: usize, classes: usize) -> Options {
    use Predictions::{Binary, Classes, Ids, Ranked, SortedIds};
    let binary = Binary { threshold: choices.pick(&[None, Some(0.0), Some(0.3), Some(-1.5)]) };
    let predictions = choices.pick(&[Classes, Classes, Classes, Ranked, Ids, SortedIds, binary]);
    let classes = if predictions == binary { 2 } else { classes };
    let ignore = [&[][..], &[], &[255], &[-1], &[1, -100], &[65_535, 1 << 32]];
    let mut options = Options {
        predictions,
        axis: choices.below(row_axes + 1) as isize,
        ignore: choices.pick(&ignore).to_vec(),
        ..Options::default()
    };
    if matches!(predictions, Ranked | SortedIds) {
        options.k = choices.pick(&[&[1][..], &[2], &[3, 1], &[usize::MAX]]).to_vec();
    }
    if !matches!(predictions, Ids | SortedIds) {
        let details = [Detail::Totals, Detail::Classes, Detail::Confusion, Detail::Confusion];
        options.detail =
            choices.pick(&details[..if classes > MAX_CONFUSION_CLASSES { 2 } else { 4 }]);
        options.class_count = choices.one_in(3).then_some(classes);
        let spacing = choices.pick(&[1, -1, 3, 1 << 33]);
        let ids = (0..classes as i64).map(|at| at * spacing);
        options.class_ids = (classes <= 300 && choices.one_in(4)).then(|| ids.collect());
    }
    options
}

fn some_id(choices: &mut Choices, options: &Options, classes: usize) -> f64 {
    let is_plain = matches!(options.predictions, Predictions::Ids | Predictions::SortedIds);
    let classes =
        if matches!(options.predictions, Predictions::Binary { .. }) { 2 } else { classes };
    match &options.class_ids {
        _ if !options.ignore.is_empty() && choices.one_in(20) => {
            choices.pick(&options.ignore) as f64
        }
        _ if is_plain && choices.one_in(3) => choices.pick(&EDGES[..10]),
        Some(ids) => choices.pick(ids) as f64,
        None => choices.below(classes) as f64,
    }
}

fn some_score(choices: &mut Choices, threshold: Option<f64>) -> f64 {
    match threshold {
        _ if choices.one_in(200) => f64::NAN,
        Some(cut) => choices.pick(&[cut, cut + 1e-9, cut + 1.0, 1e-7, -0.0, -2.0, f64::INFINITY]),
        None => choices.pick(&[0.0, 0.25, 0.5, 0.5 + 1e-9, 0.75, 1.0]),
    }
}

/// The rule for one row, from the numbers that its arguments hold.
fn judge(options: &Options, dtypes: [DType; 2], label: f64, predicted: &[f64], weight: f64) -> Row {
    let id_of = |value: f64, dtype| {
        let is_id = match dtype {
            // A value of 2^63 is i64::MAX, as a float rounds it.
            DType::I64 => value > i64::MIN as f64,
            _ if is_float(dtype) => value.fract() == 0.0 && value.abs() < MAX_FLOAT_ID as f64,
            _ => value < i64::MAX as f64,
        };
        is_id.then_some(value as i64)
    };
    let position = |id: i64| match (&options.class_ids, options.predictions) {
        (_, Predictions::Ids | Predictions::SortedIds) => Some(0),
        (Some(ids), _) => ids.iter().position(|&listed| listed == id).map(|at| at as i32),
        (None, Predictions::Binary { .. }) => (0..2).contains(&id).then_some(id as i32),
        (None, _) => (0..options.class_count.unwrap_or(MAX_CLASS_ID + 1) as i64)
            .contains(&id)
            .then_some(id as i32),
    };
    let is_ignored = |id: &i64| options.ignore.contains(id);
    let id = id_of(label, dtypes[0]);
    let mut row = Row { weight, ..Row::default() };
    if weight == 0.0 || id.as_ref().is_some_and(is_ignored) {
        return row;
    }
    let Some(label) = id.and_then(position) else {
        return Row { fault: Some(Argument::YTrue), ..row };
    };
    (row.id, row.label) = (id, label);

    if let Predictions::Binary { threshold } = options.predictions {
        let (score, cut) = (predicted[0], threshold.unwrap_or(0.5));
        let cut = if is_float(dtypes[1]) { rounded(dtypes[1], cut) } else { cut };
        row.prediction = if score.is_nan() { NO_CLASS } else { i32::from(score > cut) };
        let is_logit = threshold.is_none() && !score.is_nan() && !(0.0..=1.0).contains(&score);
        return Row {
            fault: is_logit.then_some(Argument::YPred),
            hits: vec![row.prediction == label],
            ..row
        };
    }
    let read = predicted.iter().take(*options.k.iter().max().unwrap());
    let ids: Vec<_> = read.map(|&value| id_of(value, dtypes[1])).collect();
    let place =
        |id: Option<i64>| position(id?).or(id.filter(is_ignored).map(|_| IGNORED_PREDICTION));
    row.fault = ids.iter().any(|&id| place(id).is_none()).then_some(Argument::YPred);
    row.prediction = place(ids[0]).unwrap_or(0);
    row.hits = options.k.iter().map(|&k| ids.iter().take(k).any(|&other| other == id)).collect();
    row
}
