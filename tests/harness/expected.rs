//! A batch with what the oracle makes of it, and the checks of every output against that.

use std::collections::BTreeMap;

use hitrate::{
    Amount, Argument, Batch, DType, Detail, Engine, Error, IGNORED, Isa, Job, Labels, NO_CLASS,
    Options, Order, PairedHits, PairedJob, Predictions, Rule, Tally,
};

use super::Choices;
use super::arrays::{Array, DTYPES};

pub struct Row {
    /// The argument that must be refused for this row. The fields below then mean nothing.
    pub fault: Option<Argument>,
    /// The label's id, or `None` if the row is ignored. The fields below then mean nothing.
    pub id: Option<i64>,
    pub label: i32,
    pub prediction: i32,
    pub hits: Vec<bool>,
    pub weight: f64,
}

/// Weights of any dtype, now and then.
#[derive(Debug)]
pub struct Weights(Option<Array>);

impl Weights {
    pub fn new(choices: &mut Choices, shape: &[usize]) -> Self {
        let dtype = choices.pick(&DTYPES);
        Self(choices.one_in(3).then(|| Array::new(choices, dtype, shape, None, 1)))
    }

    /// Chooses a row's weight. Any sum of them is exact.
    pub fn set(&mut self, choices: &mut Choices, row: usize) -> f64 {
        self.0.as_mut().map_or(1.0, |array| {
            let zero = if row % 1000 < 500 { choices.pick(&[0.0, -0.0]) } else { 1.0 };
            let weight = choices.pick(&[zero, 0.25, 1.0, 3.0]);
            array.set(choices, row, weight)
        })
    }
}

pub struct Case<'a> {
    pub options: Options,
    pub shape: &'a [usize],
    pub y_true: Array,
    pub y_pred: Array,
    pub weights: Weights,
    pub rows: Vec<Row>,
}

impl Case<'_> {
    /// Checks every output on every instruction set.
    pub fn check(&self, choices: &mut Choices) {
        let Self { options, y_true, y_pred, weights, .. } = self;
        let sample_weight = weights.0.as_ref().map(Array::view);
        let batch = Batch { y_true: y_true.view(), y_pred: y_pred.view(), sample_weight };
        let rule = Rule::new(options.clone()).unwrap();
        for isa in Isa::available() {
            let threads = choices.pick(&[1, 2, 5]);
            let engine = &Engine::new(isa, threads);
            let case =
                &format!("{isa:?} x{threads}\n{options:?}\n{y_true:?}\n{y_pred:?}\n{weights:?}");
            let job = Job::new(&rule, &batch, Order::Memory).expect(case);
            let tally = job.tally(engine);
            if self.rows.iter().any(|row| row.fault.is_some()) {
                self.check_refusal(&job, tally.expect_err(case), case);
                continue;
            }
            let tally = tally.expect(case);
            self.check_per_row(
                &Job::new(&rule, &batch, Order::Index).unwrap(),
                engine,
                &tally,
                case,
            );
            self.check_totals(&tally, case);
            if options.detail != Detail::Totals {
                self.check_classes(&tally, case);
            }
            if choices.one_in(3) {
                self.check_pair(choices, &rule, &batch, engine, case);
            }
        }
    }

    /// The row must be its argument's first bad one. Among several columns, any bad one will do.
    fn check_refusal(&self, job: &Job<'_>, error: Error, case: &str) {
        let Error::Value { argument, row, .. } = error else { panic!("{error} for {case}") };
        let flat = row.iter().zip(job.rows()).fold(0, |flat, (index, len)| flat * len + index);
        assert_eq!(self.rows[flat].fault, Some(argument), "row {flat} of {case}");
        let in_order = argument == Argument::YTrue
            || !matches!(self.options.predictions, Predictions::Ranked | Predictions::SortedIds);
        let is_first = self.rows[..flat].iter().all(|row| row.fault != Some(argument));
        assert!(is_first || !in_order, "row {flat} of {case}");
    }

    fn check_per_row(&self, job: &Job<'_>, engine: &Engine<'_>, tally: &Tally, case: &str) {
        let (mut hits, mut outcomes) = (vec![0.5; self.rows.len()], vec![[-9; 2]; self.rows.len()]);
        job.hits(engine, &mut hits).expect(case);
        let has_classes =
            !matches!(self.options.predictions, Predictions::Ids | Predictions::SortedIds);
        let again = job.verdicts(engine, None, has_classes.then_some(&mut outcomes));
        assert_eq!(again.as_ref(), Ok(tally), "{case}");
        for (at, row) in self.rows.iter().enumerate() {
            let (hit, outcome) = match row.id {
                Some(_) => (f32::from(row.hits[0]), [row.label, row.prediction]),
                None => (f32::NAN, [IGNORED, NO_CLASS]),
            };
            assert_eq!(hits[at].to_bits(), hit.to_bits(), "row {at} of {case}");
            assert!(
                !has_classes || outcomes[at] == outcome,
                "{:?} in row {at} of {case}",
                outcomes[at]
            );
        }
    }

    fn check_totals(&self, tally: &Tally, case: &str) {
        tally.check().expect(case);
        self.check_amount(tally.counted, |_| true, case);
        for (at, &amount) in tally.top_k.iter().enumerate() {
            self.check_amount(amount, |row| row.hits[at], case);
        }
        assert_eq!(tally.ignored as usize, self.rows.len() - self.counted().count(), "{case}");
    }

    fn check_classes(&self, tally: &Tally, case: &str) {
        self.check_amount(tally.correct, |row| row.label == row.prediction, case);
        let squares: f64 = self.counted().map(|row| row.weight * row.weight).sum();
        assert_eq!(tally.squared_weight.value(), squares, "{case}");
        let nan_rows = self.counted().filter(|row| row.prediction == NO_CLASS).count();
        assert_eq!(tally.nan_rows as usize, nan_rows, "{case}");

        let classes = self.counted().map(|row| row.label.max(row.prediction) as usize + 1).max();
        let (mut pairs, mut sums) =
            (BTreeMap::new(), [0; 3].map(|_| vec![0.0; classes.unwrap_or(0)]));
        for &Row { label, prediction, weight, .. } in self.counted() {
            let prediction = prediction.max(NO_CLASS);
            let split =
                self.options.detail == Detail::Classes && ![label, NO_CLASS].contains(&prediction);
            let (halves, whole) =
                ([(label, NO_CLASS), (NO_CLASS, prediction)], [(label, prediction)]);
            for &pair in if split { &halves[..] } else { &whole[..] } {
                *pairs.entry(pair).or_insert(0.0) += weight;
            }
            let correct = if label == prediction { label } else { NO_CLASS };
            for (sums, class) in sums.iter_mut().zip([label, prediction, correct]) {
                sums.get_mut(class as usize).into_iter().for_each(|sum| *sum += weight);
            }
        }
        let found = tally.pairs.iter().map(|(pair, sum)| (pair, sum.value()));
        assert!(found.eq(pairs.clone()), "{case}");
        let found = tally.pairs.per_class();
        assert!([found.support, found.predicted, found.correct] == sums, "{case}");

        const SIDE: usize = 140;
        let mut matrix = vec![0.0; SIDE * SIDE];
        tally.pairs.write_matrix(&Engine::default(), &mut matrix, SIDE, |weight| weight).unwrap();
        let cell = |at: usize| pairs.get(&((at / SIDE) as i32, (at % SIDE) as i32));
        assert!((0..SIDE * SIDE).all(|at| matrix[at] == *cell(at).unwrap_or(&0.0)), "{case}");
    }

    /// Pairs the model with one that predicts ids, or with one-hot labels as their own scores.
    fn check_pair(
        &self,
        choices: &mut Choices,
        rule: &Rule,
        batch: &Batch<'_>,
        engine: &Engine<'_>,
        case: &str,
    ) {
        let one_hot = self.options.labels == Labels::OneHot;
        let mut ids = Array::new(choices, DType::I64, self.shape, None, 1);
        let mut expected = PairedHits::default();
        for (at, row) in self.rows.iter().enumerate() {
            let (id, hit) = (row.id.unwrap_or(0), one_hot || choices.one_in(2));
            ids.set(choices, at, if hit { id as f64 } else { f64::from(id == 0) });
            *match (row.id.map(|_| row.hits[0]), hit) {
                (None, _) => &mut expected.ignored,
                (Some(true), true) => &mut expected.both,
                (Some(true), false) => &mut expected.only_a,
                (Some(false), true) => &mut expected.only_b,
                (Some(false), false) => &mut expected.neither,
            } += 1;
        }
        let Options { labels, axis, ignore, .. } = self.options.clone();
        let (predictions, y_pred) = if one_hot {
            (Predictions::Scores, batch.y_true.clone())
        } else {
            (Predictions::Ids, ids.view())
        };
        let other =
            Rule::new(Options { labels, predictions, axis, ignore, ..Options::default() }).unwrap();
        let other_batch = Batch { y_pred, ..batch.clone() };
        match PairedJob::new([rule, &other], [batch, &other_batch]) {
            // Ids drop a last axis of length 1, which scores keep.
            Err(Error::Model { model: 1, .. }) if self.shape.last() == Some(&1) => {}
            job => assert_eq!(job.and_then(|job| job.count(engine)), Ok(expected), "{case}"),
        }
    }

    fn check_amount(&self, amount: Amount, chosen: impl Fn(&Row) -> bool, case: &str) {
        let chosen = self.counted().filter(|row| chosen(row));
        let expected = chosen.fold((0, 0.0), |(rows, weight), row| (rows + 1, weight + row.weight));
        assert_eq!((amount.rows, amount.weight.value()), expected, "{case}");
    }

    fn counted(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.id.is_some())
    }
}
