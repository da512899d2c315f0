//! Well-formed batches, held to the oracle.

use std::collections::BTreeMap;

use hitrate::{
    Argument, Batch, DType, Detail, Engine, Error, IGNORED, Isa, Job, Labels, NO_CLASS, Options,
    Order, Rule, Ties,
};

use super::arrays::{Array, DTYPES, is_float};
use super::{Choices, oracle};

/// What the oracle makes of one row.
struct Row {
    /// `None` for a label that must be refused.
    label: Option<i32>,
    prediction: i32,
    hits: Vec<bool>,
    weight: f64,
}

/// Makes a batch with these rows and classes, and checks every output on every instruction set.
pub fn check(choices: &mut Choices, shape: &[usize], classes: usize) {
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
    let dtypes = [choices.pick(&DTYPES), choices.pick(&DTYPES), choices.pick(&DTYPES)];
    let mut y_true = Array::new(choices, dtypes[0], shape, one_hot.then_some(axis), classes);
    let mut y_pred = Array::new(choices, dtypes[1], shape, Some(axis), classes);
    let mut weights = choices.one_in(3).then(|| Array::new(choices, dtypes[2], shape, None, 1));

    let count: usize = shape.iter().product();
    let odds_of_bad = if choices.one_in(6) { count } else { usize::MAX };
    let rows: Vec<Row> = (0..count)
        .map(|row| {
            let mut weight =
                [if weights.is_some() { choices.pick(&[0.0, 0.25, 1.0, 3.0]) } else { 1.0 }];
            if let Some(weights) = &mut weights {
                weights.set_row(choices, row, &mut weight);
            }
            let bad = choices.one_in(odds_of_bad) || weight[0] == 0.0 && choices.one_in(2);
            let mut entries = label_entries(choices, &options, classes, bad);
            y_true.set_row(choices, row, &mut entries);
            let id = match options.labels {
                Labels::OneHot => oracle::label(&entries, !is_float(y_true.dtype)),
                Labels::Ids => (entries[0].fract() == 0.0).then_some(entries[0] as i64),
            };
            let position = id.filter(|id| (0..classes as i64).contains(id)).map(|id| id as usize);
            let mut scores = scores(choices, y_pred.dtype, classes, position.unwrap_or(0));
            y_pred.set_row(choices, row, &mut scores);

            let ignored = weight[0] == 0.0 || id.is_some_and(|id| options.ignore.contains(&id));
            let optimistic = options.ties == Ties::Optimistic;
            let is_hit =
                |&k| position.is_some_and(|label| oracle::is_hit(&scores, label, k, optimistic));
            Row {
                label: if ignored { Some(IGNORED) } else { position.map(|label| label as i32) },
                prediction: oracle::argmax(&scores)
                    .filter(|_| !ignored)
                    .map_or(NO_CLASS, |at| at as i32),
                hits: options.k.iter().map(is_hit).collect(),
                weight: weight[0],
            }
        })
        .collect();

    let sample_weight = weights.as_ref().map(Array::view);
    let batch = Batch { y_true: y_true.view(), y_pred: y_pred.view(), sample_weight };
    let rule = Rule::new(options.clone()).unwrap();
    for isa in Isa::available() {
        let threads = choices.pick(&[1, 2, 5]);
        let case =
            format!("{} x{threads}\n{options:?}\n{y_true:?}\n{y_pred:?}\n{weights:?}", isa.name());
        compare(&rule, &batch, &Engine::new(isa, threads), &rows, &case);
    }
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

fn compare(rule: &Rule, batch: &Batch<'_>, engine: &Engine<'_>, rows: &[Row], case: &str) {
    let tally = Job::new(rule, batch, Order::Memory).unwrap().tally(engine);
    let job = Job::new(rule, batch, Order::Index).unwrap();
    if let Some(first_bad) = rows.iter().position(|row| row.label.is_none()) {
        let Err(Error::Value { argument: Argument::YTrue, row, .. }) = tally else {
            panic!("row {first_bad} is bad, but got {tally:?} for {case}");
        };
        let flat = row.iter().zip(job.rows()).fold(0, |flat, (index, len)| flat * len + index);
        return assert_eq!(flat, first_bad, "{case}");
    }

    let (mut hits, mut outcomes) = (vec![0.5; rows.len()], vec![[-9; 2]; rows.len()]);
    job.hits(engine, &mut hits).expect(case);
    job.verdicts(engine, None, Some(&mut outcomes)).expect(case);
    for (at, row) in rows.iter().enumerate() {
        let hit = if row.label == Some(IGNORED) { f32::NAN } else { f32::from(row.hits[0]) };
        assert_eq!(outcomes[at], [row.label.unwrap(), row.prediction], "row {at} of {case}");
        assert_eq!(hits[at].to_bits(), hit.to_bits(), "row {at} of {case}");
    }

    let tally = tally.expect(case);
    tally.check().expect(case);
    let counted = || rows.iter().filter(|row| row.label != Some(IGNORED));
    let expect = |amount: hitrate::Amount, chosen: &dyn Fn(&Row) -> bool| {
        let chosen = counted().filter(|row| chosen(row));
        let expected = chosen.fold((0, 0.0), |(rows, weight), row| (rows + 1, weight + row.weight));
        assert_eq!((amount.rows, amount.weight.value()), expected, "{case}");
    };
    expect(tally.counted, &|_| true);
    for (at, &amount) in tally.top_k.iter().enumerate() {
        expect(amount, &|row| row.hits[at]);
    }
    assert_eq!(tally.ignored as usize, rows.len() - counted().count(), "{case}");

    let detail = rule.options().detail;
    if detail == Detail::Totals {
        return;
    }
    expect(tally.correct, &|row| row.label == Some(row.prediction));
    let squares: f64 = counted().map(|row| row.weight * row.weight).sum();
    assert_eq!(tally.squared_weight.value(), squares, "{case}");
    let nan_rows = counted().filter(|row| row.prediction == NO_CLASS).count();
    assert_eq!(tally.nan_rows as usize, nan_rows, "{case}");
    let mut pairs = BTreeMap::new();
    for &Row { label, prediction, weight, .. } in counted() {
        let label = label.unwrap();
        let split = detail == Detail::Classes && prediction != label && prediction != NO_CLASS;
        let (halves, whole) = ([(label, NO_CLASS), (NO_CLASS, prediction)], [(label, prediction)]);
        for &pair in if split { &halves[..] } else { &whole[..] } {
            *pairs.entry(pair).or_insert(0.0) += weight;
        }
    }
    let found: BTreeMap<_, _> =
        tally.pairs.iter().map(|(&pair, sum)| (pair, sum.value())).collect();
    assert_eq!(found, pairs, "{case}");
}

/// Checks a batch of up to a few hundred rows.
pub fn check_small(choices: &mut Choices) {
    let classes = choices.width();
    let mut shape: Vec<_> =
        (0..choices.below(3)).map(|_| choices.pick(&[1, 2, 3, 3, 2, 9, 0])).collect();
    if !choices.one_in(10) {
        let len = 1 + choices.width() % 70;
        shape.insert(choices.below(shape.len() + 1), len);
    }
    check(choices, &shape, classes);
}
