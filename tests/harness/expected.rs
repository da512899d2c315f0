//! A batch with what the oracle makes of it, and the checks of every output against that.

use hitrate::{
    Argument, Batch, DType, Detail, Engine, Error, IGNORED, Isa, Job, Labels, NO_CLASS, Options,
    Order, PairedHits, PairedJob, Predictions, Rule, Tally,
};

use super::arrays::{Array, DTYPES};
use super::oracle::Fit;
use super::tallies::check_tally;
use super::{Choices, fits, models, samples};

#[derive(Clone, Default)]
pub struct Row {
    /// The argument that must be refused for this row. The fields below then mean nothing.
    pub fault: Option<Argument>,
    /// The label's id, or `None` if the row is ignored. The fields below then mean nothing.
    pub id: Option<i64>,
    pub label: i32,
    pub prediction: i32,
    pub hits: Vec<bool>,
    pub weight: f64,
    /// If the rule has a loss.
    pub fit: Fit,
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
    /// Another model under the same options, and its rows.
    pub rival: Option<(Array, Vec<Row>)>,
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
            let rows = &match options.loss {
                Some(_) => fits::check_rows(&job, isa, &self.rows, &tally, case),
                None => self.rows.clone(),
            };
            check_tally(options, rows, &tally, case);
            if choices.one_in(3) && options.loss.is_none() {
                self.check_pair(choices, &rule, &batch, engine, case);
            }
            if choices.one_in(3) && options.detail != Detail::Totals {
                samples::check_run(choices, options, &job, engine, rows, case);
            }
            if choices.one_in(3) || self.rival.is_some() {
                models::check_models(choices, self, &batch, engine, case);
            }
            if choices.one_in(8) {
                models::check_hits(choices, self, &batch, engine, case);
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
        // Losses are added up in the order of the visit.
        let counts = |tally: &Tally| {
            let mut counts = tally.clone();
            counts.loss = None;
            counts
        };
        assert_eq!(counts(&again.expect(case)), counts(tally), "{case}");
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
}
