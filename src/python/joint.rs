//! Runs several models' rules on the same rows.

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::arrays::{Array, Table};
use super::refusal::of_model;
use super::rule::{PyRule, batch};
use super::run::run;
use super::samples::{Quantities, as_numbers, as_quantities, sums_array};
use super::tally::PyTally;
use crate::{JointJob, PairedJob, PerSample};

/// A rule, and its labels, predictions and weights.
type Model<'py> = (PyRef<'py, PyRule>, Table<'py>, Table<'py>, Option<Array<'py>>);
/// The fields of a [`Joint`](crate::Joint), in order.
type Found<'py> = (
    Vec<PyTally>,
    Vec<u64>,
    Option<Bound<'py, PyAny>>,
    Option<Bound<'py, PyArray1<f64>>>,
    [f64; 3],
);

#[pyfunction]
pub(super) fn run_jointly<'py>(
    py: Python<'py>,
    models: Vec<Model<'py>>,
    pair: bool,
    samples: bool,
    row_spreads: Option<Quantities>,
) -> PyResult<Found<'py>> {
    let batches = models.iter().enumerate().map(|(model, (_, y_true, y_pred, weights))| {
        batch(y_true, y_pred, weights.as_ref()).map_err(|error| of_model(model, error))
    });
    let batches = batches.collect::<PyResult<Vec<_>>>()?;
    let jobs: Vec<_> = models.iter().map(|(rule, ..)| &rule.0).zip(&batches).collect();
    let quantities = row_spreads.map(as_quantities);
    let per_sample = match &quantities {
        _ if samples => PerSample::Sums,
        Some(quantities) => PerSample::RowSpreads(quantities),
        None => PerSample::Nothing,
    };
    let joint = match jobs[..] {
        [a, b] if pair => {
            let job = PairedJob::new([a.0, b.0], [a.1, b.1])?;
            run(py, job.bytes(), job.is_parallel(), |engine| job.run(engine, per_sample))?
        }
        _ => {
            let job = JointJob::new(&jobs)?;
            run(py, job.bytes(), job.is_parallel(), |engine| job.run(engine, per_sample))?
        }
    };
    Ok((
        joint.tallies.into_iter().map(PyTally::from).collect(),
        joint.hit_by_both,
        joint.samples.map(|sums| sums_array(py, sums)).transpose()?,
        joint.row_spreads.map(|each| as_numbers(&each).collect::<Vec<_>>().into_pyarray(py)),
        [joint.squared_weight, joint.agreement, joint.divergence],
    ))
}
