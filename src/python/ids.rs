//! Keys for the ids that pair the rows of two files.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::output::Output;
use super::run::run;
use crate::{Engine, Error, text};

/// From this many keys up, the threads share the work.
const PARALLEL_KEYS: usize = 1 << 17;

#[derive(FromPyObject)]
pub(super) enum Offsets<'py> {
    Short(PyReadonlyArray1<'py, i32>),
    Long(PyReadonlyArray1<'py, i64>),
}

#[pyfunction]
pub(super) fn id_keys<'py>(
    offsets: Offsets<'py>,
    data: PyReadonlyArray1<'py, u8>,
) -> PyResult<Bound<'py, PyAny>> {
    match offsets {
        Offsets::Short(offsets) => keys_of(data.py(), offsets.as_slice()?, data.as_slice()?),
        Offsets::Long(offsets) => keys_of(data.py(), offsets.as_slice()?, data.as_slice()?),
    }
}

#[pyfunction]
pub(super) fn digest(keys: PyReadonlyArray1<'_, i64>) -> PyResult<u64> {
    let (py, keys) = (keys.py(), keys.as_slice()?);
    run_on_keys(py, keys.len(), |engine| text::digest(engine, keys))
}

#[pyfunction]
pub(super) fn match_keys<'py>(
    ours: PyReadonlyArray1<'py, i64>,
    theirs: PyReadonlyArray1<'py, i64>,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let (py, ours, theirs) = (ours.py(), ours.as_slice()?, theirs.as_slice()?);
    let mut positions = Output::zeros(py, vec![ours.len()])?;
    let out = positions.entries()?;
    let matched =
        run_on_keys(py, ours.len(), |engine| text::match_keys(engine, ours, theirs, out))?;
    Ok(matched.then(|| positions.into_any()))
}

fn keys_of<'py, Offset: Copy + Sync + TryInto<usize>>(
    py: Python<'py>,
    offsets: &[Offset],
    data: &[u8],
) -> PyResult<Bound<'py, PyAny>> {
    let len = offsets.len().checked_sub(1).ok_or(Error::View("there are no offsets"))?;
    let mut keys = Output::zeros(py, vec![len])?;
    let out = keys.entries()?;
    run_on_keys(py, len, |engine| text::write_keys(engine, offsets, data, out))?;
    Ok(keys.into_any())
}

fn run_on_keys<T: Send>(
    py: Python<'_>,
    keys: usize,
    work: impl FnOnce(&Engine<'_>) -> Result<T, Error> + Send,
) -> PyResult<T> {
    run(py, keys * size_of::<i64>(), keys >= PARALLEL_KEYS, work)
}
