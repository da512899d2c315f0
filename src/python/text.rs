//! Numbering the distinct values of an array of text or of Python objects.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use numpy::{IntoPyArray, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::arrays::{Array, bytes};
use super::refusal::{Fact, refusal};
use crate::MAX_CLASSES;

/// Values numbered between two looks for Ctrl-C.
const SIGNAL_PERIOD: usize = 1 << 16;

/// Objects remembered by address.
const RECENT: usize = 512;

#[pyfunction]
pub(super) fn factorize<'py>(
    values: &Array<'py>,
) -> PyResult<(Bound<'py, PyArray1<i32>>, Vec<usize>)> {
    if values.ndim() != 1 || !values.is_c_contiguous() {
        return Err(PyValueError::new_err("factorize takes a contiguous 1-D array"));
    }
    let py = values.py();
    if let Ok(objects) = values.cast::<PyArray1<Py<PyAny>>>() {
        let (objects, known) = (objects.try_readonly()?, PyDict::new(py));
        // A column mostly repeats a few objects, which their addresses tell apart quickest.
        let mut recent: Vec<Option<(Py<PyAny>, i32)>> = (0..RECENT).map(|_| None).collect();
        let (objects, hasher) = (objects.as_slice()?, FixedState::default());
        return number(py, values.len(), |at, next| {
            let entry = &mut recent[hasher.hash_one(objects[at].as_ptr()) as usize % RECENT];
            if let Some((object, code)) = entry
                && object.is(&objects[at])
            {
                return Ok(*code);
            }
            // An object's own `__hash__` could drop it from the array, so hold a reference.
            let object = objects[at].clone_ref(py);
            let code = match known.get_item(&object)? {
                Some(code) => code.extract()?,
                None => known.set_item(&object, next).map(|()| next)?,
            };
            *entry = Some((object, code));
            Ok(code)
        });
    }
    let size = values.dtype().itemsize();
    let (bytes, _) = bytes(values, size)?;
    let mut known = HashMap::default();
    number(py, values.len(), |at, next| {
        Ok(*known.entry(&bytes[at * size..][..size]).or_insert(next))
    })
}

/// `code_of(at, next)` gives the code of the value at `at`, which is `next` if the value is new.
fn number<'py>(
    py: Python<'py>,
    len: usize,
    mut code_of: impl FnMut(usize, i32) -> PyResult<i32>,
) -> PyResult<(Bound<'py, PyArray1<i32>>, Vec<usize>)> {
    let (mut codes, mut firsts) = (Vec::with_capacity(len), Vec::new());
    for at in 0..len {
        if at % SIGNAL_PERIOD == 0 {
            py.check_signals()?;
        }
        let code = code_of(at, firsts.len() as i32)?;
        if code as usize == firsts.len() {
            firsts.push(at);
        }
        if firsts.len() > MAX_CLASSES {
            return Err(refusal("too_many_words", vec![("limit", Fact::count(MAX_CLASSES))]));
        }
        codes.push(code);
    }
    Ok((codes.into_pyarray(py), firsts))
}
