//! New NumPy arrays for a job's per-row results.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::Job;

/// An array with one entry per row, laid out in the job's order, that Python has not seen yet.
pub(super) struct PerRow<'py, T>(Bound<'py, PyArrayDyn<T>>);

impl<'py, T: Element> PerRow<'py, T> {
    /// With `entry_len`, each row has that many elements along a last axis.
    pub fn new(py: Python<'py>, job: &Job<'_>, entry_len: Option<usize>) -> PyResult<Self> {
        // Unlike the constructors of rust-numpy, this one raises MemoryError and does not panic.
        static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let lens = job.axis_order().iter().map(|&axis| job.rows()[axis]);
        let shape: Vec<_> = lens.chain(entry_len).collect();
        let array = ZEROS.import(py, "numpy", "zeros")?.call1((shape, T::get_dtype(py)))?;
        Ok(Self(array.cast_into()?))
    }

    pub fn entries(&mut self) -> PyResult<&mut [T]> {
        // SAFETY: nothing but `self`, which is borrowed uniquely, refers to the array yet.
        Ok(unsafe { self.0.as_slice_mut()? })
    }

    /// The array, with its axes in the order of the job's rows.
    pub fn in_row_order(self, job: &Job<'_>) -> PyResult<Bound<'py, PyAny>> {
        let order = job.axis_order();
        if order.is_sorted() {
            return Ok(self.0.into_any());
        }
        let mut axes: Vec<_> = (0..self.0.ndim()).collect();
        axes[..order.len()].sort_by_key(|&at| order[at]);
        self.0.call_method1("transpose", (axes,))
    }
}
