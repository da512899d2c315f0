//! `Rule`: runs a job on NumPy arrays.

use pyo3::prelude::*;

use super::arrays::{Array, Table, view};
use super::output::Output;
use super::refusal::{because, of_model};
use super::run::run;
use super::tally::PyTally;
use crate::{
    Argument, Batch, Detail, Job, Labels, Options, Order, PairedJob, Predictions, Rule, Ties,
};

type IfAsked<'py> = Option<Bound<'py, PyAny>>;

#[pyclass(name = "Rule", module = "hitrate._core", frozen)]
pub(super) struct PyRule(Rule);

#[pymethods]
impl PyRule {
    #[new]
    #[expect(clippy::too_many_arguments, reason = "one for each option")]
    fn new(
        labels: &str,
        predictions: &str,
        axis: isize,
        k: Vec<usize>,
        ties: &str,
        threshold: Option<f64>,
        ignore: Vec<i64>,
        class_ids: Option<Vec<i64>>,
        class_count: Option<usize>,
        detail: &str,
    ) -> PyResult<Self> {
        let labels = choose(labels, [("ids", Labels::Ids), ("one_hot", Labels::OneHot)])?;
        let predictions = choose(
            predictions,
            [
                ("scores", Predictions::Scores),
                ("binary", Predictions::Binary { threshold }),
                ("classes", Predictions::Classes),
                ("ranked", Predictions::Ranked),
                ("ids", Predictions::Ids),
                ("sorted_ids", Predictions::SortedIds),
                ("verdicts", Predictions::Verdicts),
            ],
        )?;
        let ties = choose(ties, [("first", Ties::First), ("optimistic", Ties::Optimistic)])?;
        let detail = choose(
            detail,
            [
                ("totals", Detail::Totals),
                ("classes", Detail::Classes),
                ("confusion", Detail::Confusion),
            ],
        )?;
        let options =
            Options { labels, predictions, axis, k, ties, ignore, class_ids, class_count, detail };
        Ok(Self(Rule::new(options)?))
    }

    fn rows(
        &self,
        y_true: Vec<usize>,
        y_pred: Vec<usize>,
        sample_weight: Option<Vec<usize>>,
    ) -> PyResult<Vec<usize>> {
        Ok(self.0.rows(&y_true, &y_pred, sample_weight.as_deref())?)
    }

    fn tally(
        &self,
        py: Python<'_>,
        y_true: Table<'_>,
        y_pred: Table<'_>,
        sample_weight: Option<&Array<'_>>,
    ) -> PyResult<PyTally> {
        let batch = batch(&y_true, &y_pred, sample_weight)?;
        let job = Job::new(&self.0, &batch, Order::Memory)?;
        run(py, job.bytes(), job.is_parallel(), |engine| job.tally(engine)).map(PyTally::from)
    }

    fn hits<'py>(
        &self,
        py: Python<'py>,
        y_true: Table<'py>,
        y_pred: Table<'py>,
        sample_weight: Option<&Array<'py>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let batch = batch(&y_true, &y_pred, sample_weight)?;
        let job = Job::new(&self.0, &batch, Order::Memory)?;
        let mut hits = Output::per_row(py, &job, None)?;
        let out = hits.entries()?;
        run(py, job.bytes(), job.is_parallel(), |engine| job.hits(engine, out))?;
        hits.in_row_order(&job)
    }

    fn verdicts<'py>(
        &self,
        py: Python<'py>,
        y_true: Table<'py>,
        y_pred: Table<'py>,
        sample_weight: Option<&Array<'py>>,
        hits: bool,
        outcomes: bool,
    ) -> PyResult<(PyTally, IfAsked<'py>, IfAsked<'py>)> {
        let batch = batch(&y_true, &y_pred, sample_weight)?;
        let job = Job::new(&self.0, &batch, Order::Memory)?;
        let mut hits = hits.then(|| Output::per_row(py, &job, None)).transpose()?;
        let mut outcomes = outcomes.then(|| Output::per_row(py, &job, Some(2))).transpose()?;
        let hits_out = hits.as_mut().map(Output::entries).transpose()?;
        let outcomes_out = outcomes.as_mut().map(Output::entries).transpose()?;
        let outcomes_out = outcomes_out.map(|entries| entries.as_chunks_mut().0);
        let tally = run(py, job.bytes(), job.is_parallel(), |engine| {
            job.verdicts(engine, hits_out, outcomes_out)
        })?;
        Ok((
            tally.into(),
            hits.map(|hits| hits.in_row_order(&job)).transpose()?,
            outcomes.map(|outcomes| outcomes.in_row_order(&job)).transpose()?,
        ))
    }

    fn pair(
        &self,
        py: Python<'_>,
        other: &Self,
        y_true: Table<'_>,
        pred_a: Table<'_>,
        pred_b: Table<'_>,
    ) -> PyResult<(u64, u64, u64, u64, u64)> {
        let a = batch(&y_true, &pred_a, None).map_err(|error| of_model(0, error))?;
        let b = batch(&y_true, &pred_b, None).map_err(|error| of_model(1, error))?;
        let job = PairedJob::new([&self.0, &other.0], [&a, &b])?;
        let paired = run(py, job.bytes(), job.is_parallel(), |engine| job.count(engine))?;
        Ok((paired.both, paired.only_a, paired.only_b, paired.neither, paired.ignored))
    }
}

fn choose<T, const N: usize>(name: &str, choices: [(&str, T); N]) -> PyResult<T> {
    let chosen = choices.into_iter().find_map(|(known, choice)| (known == name).then_some(choice));
    chosen.ok_or_else(|| because("options", format!("unknown option {name:?}")))
}

#[inline]
fn batch<'a>(
    y_true: &'a Table<'_>,
    y_pred: &'a Table<'_>,
    sample_weight: Option<&'a Array<'_>>,
) -> PyResult<Batch<'a>> {
    Ok(Batch {
        y_true: y_true.view(Argument::YTrue)?,
        y_pred: y_pred.view(Argument::YPred)?,
        sample_weight: sample_weight
            .map(|array| view(array, Argument::SampleWeight))
            .transpose()?,
    })
}
