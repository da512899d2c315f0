//! Sums for each sample as a matrix, with a line for each term, and their spreads as a vector.

use numpy::{
    IntoPyArray, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::{Quantity, SampleSums, Spreads};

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

pub(super) fn sums_array(py: Python<'_>, sums: SampleSums) -> PyResult<Bound<'_, PyAny>> {
    let shape = sums.shape();
    Ok(sums.into_vec().into_pyarray(py).reshape(shape)?.into_any())
}

pub(super) fn as_quantities(quantities: Quantities) -> Vec<Quantity> {
    quantities.into_iter().map(|(term, less)| Quantity { term, less }).collect()
}

pub(super) fn as_numbers(spreads: &Spreads) -> impl Iterator<Item = f64> {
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
