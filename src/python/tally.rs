//! `Tally`: counts that any thread can add to, and their saved form.

use std::ops::AddAssign;
use std::sync::{Mutex, MutexGuard, PoisonError};

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use super::loss::SavedLoss;
use super::output::Output;
use super::run::run;
use crate::{Amount, Error, Pairs, PerClass, Sum, Tally};

/// The lock is only taken under the interpreter's, and never across a call into Python, so it
/// cannot deadlock or be held at a fork.
#[pyclass(name = "Tally", module = "hitrate._core", frozen)]
pub(super) struct PyTally(Mutex<Tally>);

/// Format 1 of saved states. A sum is `[rounded, error]`.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct State {
    counted: SavedAmount,
    top_k: Vec<SavedAmount>,
    correct: SavedAmount,
    ignored: u64,
    nan_rows: u64,
    weighted: bool,
    squared_weight: [f64; 2],
    pair_labels: Vec<i32>,
    pair_predictions: Vec<i32>,
    pair_weights: Vec<f64>,
    pair_weight_errors: Vec<f64>,
}

#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
struct SavedAmount {
    rows: u64,
    weight: [f64; 2],
}

#[derive(IntoPyObject)]
struct Totals {
    counted: (u64, f64),
    top_k: Vec<(u64, f64)>,
    correct: (u64, f64),
    ignored: u64,
    nan_rows: u64,
    weighted: bool,
    squared_weight: f64,
}

type Column<'py, T> = Bound<'py, PyArray1<T>>;

#[pymethods]
impl PyTally {
    #[new]
    fn new(k: Vec<usize>) -> Self {
        Tally::new(&k).into()
    }

    #[staticmethod]
    #[pyo3(signature = (state, k, loss = None))]
    fn from_state(state: State, k: Vec<usize>, loss: Option<SavedLoss>) -> PyResult<Self> {
        let sum = |[rounded, error]: [f64; 2]| Sum { rounded, error };
        let amount = |saved: &SavedAmount| Amount { rows: saved.rows, weight: sum(saved.weight) };
        let State { pair_labels, pair_predictions, pair_weights, pair_weight_errors, .. } = &state;
        let pairs = pair_labels.iter().copied().zip(pair_predictions.iter().copied());
        let weights = pair_weights.iter().zip(pair_weight_errors).map(|(&a, &b)| sum([a, b]));
        let tally = Tally {
            k: k.into(),
            counted: amount(&state.counted),
            top_k: state.top_k.iter().map(amount).collect(),
            correct: amount(&state.correct),
            ignored: state.ignored,
            nan_rows: state.nan_rows,
            weighted: state.weighted,
            squared_weight: sum(state.squared_weight),
            pairs: pairs.zip(weights).collect(),
            loss: loss.map(|saved| Box::new(saved.into())),
        };
        let lens = [
            pair_labels.len(),
            pair_predictions.len(),
            pair_weights.len(),
            pair_weight_errors.len(),
        ];
        if lens != [tally.pairs.iter().count(); 4] {
            return Err(Error::Tally("its pairs are repeated, or differ in length").into());
        }
        tally.check()?;
        Ok(tally.into())
    }

    fn k(&self) -> Vec<usize> {
        self.lock().k().to_vec()
    }

    fn state(&self) -> State {
        let sum = |sum: Sum| [sum.rounded, sum.error];
        let amount =
            |amount: &Amount| SavedAmount { rows: amount.rows, weight: sum(amount.weight) };
        let tally = self.lock();
        let pairs: Vec<_> = tally.pairs.iter().collect();
        State {
            counted: amount(&tally.counted),
            top_k: tally.top_k.iter().map(amount).collect(),
            correct: amount(&tally.correct),
            ignored: tally.ignored,
            nan_rows: tally.nan_rows,
            weighted: tally.weighted,
            squared_weight: sum(tally.squared_weight),
            pair_labels: pairs.iter().map(|(pair, _)| pair.0).collect(),
            pair_predictions: pairs.iter().map(|(pair, _)| pair.1).collect(),
            pair_weights: pairs.iter().map(|(_, sum)| sum.rounded).collect(),
            pair_weight_errors: pairs.iter().map(|(_, sum)| sum.error).collect(),
        }
    }

    fn totals(&self) -> Totals {
        let amount = |amount: &Amount| (amount.rows, amount.weight.value());
        let tally = self.lock();
        Totals {
            counted: amount(&tally.counted),
            top_k: tally.top_k.iter().map(amount).collect(),
            correct: amount(&tally.correct),
            ignored: tally.ignored,
            nan_rows: tally.nan_rows,
            weighted: tally.weighted,
            squared_weight: tally.squared_weight.value(),
        }
    }

    fn loss(&self) -> Option<SavedLoss> {
        self.lock().loss.as_deref().map(SavedLoss::from)
    }

    fn pairs<'py>(
        &self,
        py: Python<'py>,
    ) -> (Column<'py, i32>, Column<'py, i32>, Column<'py, f64>) {
        let (labels, predictions, weights): (Vec<_>, Vec<_>, Vec<_>) =
            self.lock().pairs.iter().map(|(pair, sum)| (pair.0, pair.1, sum.value())).collect();
        (labels.into_pyarray(py), predictions.into_pyarray(py), weights.into_pyarray(py))
    }

    #[pyo3(signature = (classes = None))]
    fn per_class<'py>(
        &self,
        py: Python<'py>,
        classes: Option<usize>,
    ) -> (Column<'py, f64>, Column<'py, f64>, Column<'py, f64>) {
        let mut sums = self.lock().pairs.per_class();
        sums.resize(classes.unwrap_or(sums.support.len()));
        let PerClass { support, predicted, correct } = sums;
        (support.into_pyarray(py), predicted.into_pyarray(py), correct.into_pyarray(py))
    }

    fn confusion<'py>(&self, py: Python<'py>, classes: usize) -> PyResult<Bound<'py, PyAny>> {
        let Tally { pairs, weighted, .. } = self.lock().clone();
        if weighted {
            matrix(py, &pairs, classes, |weight| weight)
        } else {
            matrix(py, &pairs, classes, |rows| rows as i64)
        }
    }

    fn copy(&self) -> Self {
        self.lock().clone().into()
    }

    #[pyo3(signature = (other, renumber = None))]
    pub(super) fn add(&self, other: &Self, renumber: Option<Vec<i32>>) -> PyResult<()> {
        let copy = match renumber {
            Some(positions) => other.lock().renumbered(&positions)?,
            None if std::ptr::eq(self, other) => other.lock().clone(),
            None => return Ok(self.lock().add(&other.lock())?),
        };
        Ok(self.lock().add(&copy)?)
    }
}

impl PyTally {
    fn lock(&self) -> MutexGuard<'_, Tally> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl From<Tally> for PyTally {
    fn from(tally: Tally) -> Self {
        Self(Mutex::new(tally))
    }
}

fn matrix<'py, T: numpy::Element + From<u16> + AddAssign>(
    py: Python<'py>,
    pairs: &Pairs,
    classes: usize,
    convert: fn(f64) -> T,
) -> PyResult<Bound<'py, PyAny>> {
    /// From this size up, the threads share the writing.
    const PARALLEL_BYTES: usize = 4 << 20;
    let mut matrix = Output::zeros(py, vec![classes; 2])?;
    let out = matrix.entries()?;
    let bytes = size_of_val(out);
    run(py, bytes, bytes >= PARALLEL_BYTES, |engine| {
        pairs.write_matrix(engine, out, classes, convert)
    })?;
    Ok(matrix.into_any())
}
