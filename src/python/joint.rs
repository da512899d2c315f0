//! Runs several models' rules on the same rows.

use pyo3::prelude::*;

use super::arrays::{Array, Table};
use super::refusal::of_model;
use super::rule::{PyRule, batch};
use super::run::run;
use super::samples::{Quantities, sampled_array, with_per_sample};
use super::tally::PyTally;
use crate::{JointJob, PairedJob};

/// A rule, and its labels, predictions and weights.
type Model<'py> = (PyRef<'py, PyRule>, Table<'py>, Table<'py>, Option<Array<'py>>);
/// The fields of a [`Joint`](crate::Joint), in order.
type Found<'py> = (Vec<PyTally>, Vec<u64>, Option<Bound<'py, PyAny>>, [f64; 3]);

#[pyfunction]
pub(super) fn run_jointly<'py>(
    py: Python<'py>,
    models: Vec<Model<'py>>,
    pair: bool,
    sums: bool,
    spreads: Option<Quantities>,
) -> PyResult<Found<'py>> {
    let batches = models.iter().enumerate().map(|(model, (_, y_true, y_pred, weights))| {
        batch(y_true, y_pred, weights.as_ref()).map_err(|error| of_model(model, error))
    });
    let batches = batches.collect::<PyResult<Vec<_>>>()?;
    let jobs: Vec<_> = models.iter().map(|(rule, ..)| &rule.0).zip(&batches).collect();
    let joint = with_per_sample(sums, spreads, |per_sample| match jobs[..] {
        [a, b] if pair => {
            let job = PairedJob::new([a.0, b.0], [a.1, b.1])?;
            run(py, job.bytes(), job.is_parallel(), |engine| job.run(engine, per_sample))
        }
        _ => {
            let job = JointJob::new(&jobs)?;
            run(py, job.bytes(), job.is_parallel(), |engine| job.run(engine, per_sample))
        }
    })?;
    Ok((
        joint.tallies.into_iter().map(PyTally::from).collect(),
        joint.hit_by_both,
        sampled_array(py, joint.samples)?,
        [joint.squared_weight, joint.agreement, joint.divergence],
    ))
}
