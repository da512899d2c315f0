//! New NumPy arrays for results.

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::Job;

/// An array that Python has not seen yet.
pub(super) struct Output<'py, T>(Bound<'py, PyArrayDyn<T>>);

impl<'py, T: Element> Output<'py, T> {
    /// One entry per row, laid out in the job's order. With `entry_len`, an entry is that many
    /// elements along a last axis.
    pub fn per_row(py: Python<'py>, job: &Job<'_>, entry_len: Option<usize>) -> PyResult<Self> {
        let lens = job.axis_order().iter().map(|&axis| job.rows()[axis]);
        Self::zeros(py, lens.chain(entry_len).collect())
    }

    pub fn zeros(py: Python<'py>, shape: Vec<usize>) -> PyResult<Self> {
        // Unlike the constructors of rust-numpy, this one raises MemoryError and does not panic.
        static ZEROS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let array = ZEROS.import(py, "numpy", "zeros")?.call1((shape, T::get_dtype(py)))?;
        Ok(Self(array.cast_into()?))
    }

    pub fn into_any(self) -> Bound<'py, PyAny> {
        self.0.into_any()
    }

    pub fn entries(&mut self) -> PyResult<&mut [T]> {
        // SAFETY: nothing but `self`, which is borrowed uniquely, refers to the array yet.
        Ok(unsafe { self.0.as_slice_mut()? })
    }

    /// The array, with its axes in the order of the job's rows.
    pub fn in_row_order(self, job: &Job<'_>) -> PyResult<Bound<'py, PyAny>> {
        let order = job.axis_order();
        if order.is_sorted() {
            return Ok(self.into_any());
        }
        let mut axes: Vec<_> = (0..self.0.ndim()).collect();
        axes[..order.len()].sort_by_key(|&at| order[at]);
        self.0.call_method1("transpose", (axes,))
    }
}
