//! Sums for each sample as a matrix, with a line for each term, and their spreads as a vector.

use numpy::{
    IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::{PerSample, Quantity, SampleSums, Sampled, Spreads};

pub(super) type Quantities = Vec<(usize, Option<usize>)>;

#[pyfunction]
#[pyo3(signature = (sums, quantities, groups = None, count = 1))]
pub(super) fn spreads<'py>(
    sums: PyReadonlyArray2<'py, f64>,
    quantities: Quantities,
    groups: Option<PyReadonlyArray1<'py, i32>>,
    count: usize,
) -> PyResult<Bound<'py, PyAny>> {
    let (py, sums, quantities) = (sums.py(), sums_of(&sums)?, as_quantities(quantities));
    let each = match groups {
        Some(groups) => sums.spreads_by_group(&quantities, &codes_of(&groups), count)?,
        None => vec![sums.spreads(&quantities)?],
    };
    let numbers: Vec<_> = each.iter().flat_map(as_numbers).collect();
    Ok(numbers.into_pyarray(py).reshape([each.len(), 4 + 3 * quantities.len()])?.into_any())
}

#[pyfunction]
pub(super) fn sum_by_cluster<'py>(
    sums: PyReadonlyArray2<'py, f64>,
    clusters: PyReadonlyArray1<'py, i32>,
    count: usize,
) -> PyResult<Bound<'py, PyAny>> {
    sums_array(sums.py(), sums_of(&sums)?.by_cluster(&codes_of(&clusters), count)?)
}

/// Runs `work` for the sums if `sums`, or else for the spreads of any quantities.
pub(super) fn with_per_sample<T>(
    sums: bool,
    spreads: Option<Quantities>,
    work: impl FnOnce(PerSample<'_>) -> T,
) -> T {
    let quantities = spreads.map(as_quantities);
    work(match &quantities {
        _ if sums => PerSample::Sums,
        Some(quantities) => PerSample::Spreads(quantities),
        None => PerSample::Nothing,
    })
}

pub(super) fn sampled_array(
    py: Python<'_>,
    sampled: Sampled,
) -> PyResult<Option<Bound<'_, PyAny>>> {
    Ok(match sampled {
        Sampled::Nothing => None,
        Sampled::Sums(sums) => Some(sums_array(py, sums)?),
        Sampled::Spreads(each) => {
            Some(Vec::from_iter(as_numbers(&each)).into_pyarray(py).into_any())
        }
    })
}

fn sums_array(py: Python<'_>, sums: SampleSums) -> PyResult<Bound<'_, PyAny>> {
    let shape = sums.shape();
    Ok(sums.into_vec().into_pyarray(py).reshape(shape)?.into_any())
}

fn as_quantities(quantities: Quantities) -> Vec<Quantity> {
    quantities.into_iter().map(|(term, less)| Quantity { term, less }).collect()
}

fn as_numbers(spreads: &Spreads) -> impl Iterator<Item = f64> {
    let counts = [spreads.samples as f64, spreads.exact as f64];
    counts
        .into_iter()
        .chain(spreads.weights)
        .chain(spreads.quantities.as_flattened().iter().copied())
}

fn sums_of(array: &PyReadonlyArray2<'_, f64>) -> PyResult<SampleSums> {
    let view = array.as_array();
    let sums = view.as_slice().map_or_else(|| view.iter().copied().collect(), <[_]>::to_vec);
    Ok(SampleSums::new(array.shape()[0], sums)?)
}

/// A copy, since they are used as indexes.
fn codes_of(array: &PyReadonlyArray1<'_, i32>) -> Vec<u32> {
    array.as_array().iter().map(|&code| code as u32).collect()
}
