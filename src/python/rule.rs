//! `Rule`: runs a job on NumPy arrays.

use pyo3::prelude::*;

use super::arrays::{Array, Table, view};
use super::output::Output;
use super::refusal::{Refusal, because};
use super::run::run;
use super::samples::{Quantities, sampled_array, with_per_sample};
use super::tally::PyTally;
use crate::{
    Argument, Batch, Detail, Job, Labels, Loss, Options, Order, PerSample, Predictions, Rule,
    Scale, Ties, Wanted,
};

type IfAsked<'py> = Option<Bound<'py, PyAny>>;
/// The tally; each row's hit, outcome, loss and confidence; the samples' sums; the groups' tallies.
type Found<'py> = (PyTally, [IfAsked<'py>; 4], IfAsked<'py>, Vec<(usize, PyTally)>);

#[pyclass(name = "Rule", module = "hitrate._core", frozen)]
pub(super) struct PyRule(pub Rule);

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
        loss: Option<(String, usize, Option<f64>)>,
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
                ("hits", Predictions::Hits),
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
        let loss = loss.map(|(scale, bins, clip)| {
            let scales = [("logits", Scale::Logits), ("probabilities", Scale::Probabilities)];
            choose(&scale, scales).map(|scale| Loss { scale, bins, clip })
        });
        let loss = loss.transpose()?;
        let options = Options {
            labels,
            predictions,
            axis,
            k,
            ties,
            ignore,
            class_ids,
            class_count,
            detail,
            loss,
        };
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

    fn add_if_plain(
        &self,
        total: &PyTally,
        y_true: &Bound<'_, PyAny>,
        y_pred: &Bound<'_, PyAny>,
    ) -> PyResult<bool> {
        let (py, Ok(y_true), Ok(y_pred)) = (y_true.py(), y_true.cast_exact(), y_pred.cast_exact())
        else {
            return Ok(false);
        };
        let [y_true, y_pred] = [y_true, y_pred].map(|array| Table::Whole(array.clone()));
        match self.tally(py, y_true, y_pred, None).and_then(|part| total.add(&part, None)) {
            Err(error) if error.is_instance_of::<Refusal>(py) => Ok(false),
            added => added.map(|()| true),
        }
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

    #[pyo3(signature = (y_true, y_pred, sample_weight, groups=None, hits=false, outcomes=false, fits=false, sums=false, spreads=None))]
    #[expect(clippy::too_many_arguments, reason = "one for each result")]
    fn run<'py>(
        &self,
        py: Python<'py>,
        y_true: Table<'py>,
        y_pred: Table<'py>,
        sample_weight: Option<&Array<'py>>,
        groups: Option<&Array<'py>>,
        hits: bool,
        outcomes: bool,
        fits: bool,
        sums: bool,
        spreads: Option<Quantities>,
    ) -> PyResult<Found<'py>> {
        let batch = batch(&y_true, &y_pred, sample_weight)?;
        let job = Job::new(&self.0, &batch, Order::Memory)?;
        let mut hits = hits.then(|| Output::per_row(py, &job, None)).transpose()?;
        let mut outcomes = outcomes.then(|| Output::per_row(py, &job, Some(2))).transpose()?;
        let mut losses = fits.then(|| Output::per_row(py, &job, None)).transpose()?;
        let mut confidences = fits.then(|| Output::per_row(py, &job, None)).transpose()?;
        let pairs = outcomes.as_mut().map(Output::entries).transpose()?;
        let wanted = Wanted {
            hits: hits.as_mut().map(Output::entries).transpose()?,
            outcomes: pairs.map(|entries| entries.as_chunks_mut().0),
            losses: losses.as_mut().map(Output::entries).transpose()?,
            confidences: confidences.as_mut().map(Output::entries).transpose()?,
            samples: PerSample::Nothing,
            groups: groups.map(|array| view(array, Argument::Groups)).transpose()?,
        };
        let found = with_per_sample(sums, spreads, |samples| {
            let wanted = Wanted { samples, ..wanted };
            run(py, job.bytes(), job.is_parallel(), |engine| job.run(engine, wanted))
        })?;
        let per_row = [
            hits.map(|each| each.in_row_order(&job)).transpose()?,
            outcomes.map(|each| each.in_row_order(&job)).transpose()?,
            losses.map(|each| each.in_row_order(&job)).transpose()?,
            confidences.map(|each| each.in_row_order(&job)).transpose()?,
        ];
        Ok((
            found.tally.into(),
            per_row,
            sampled_array(py, found.samples)?,
            found.groups.into_iter().map(|(group, tally)| (group, tally.into())).collect(),
        ))
    }
}

fn choose<T, const N: usize>(name: &str, choices: [(&str, T); N]) -> PyResult<T> {
    let chosen = choices.into_iter().find_map(|(known, choice)| (known == name).then_some(choice));
    chosen.ok_or_else(|| because("options", format!("unknown option {name:?}")))
}

#[inline]
pub(super) fn batch<'a>(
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
