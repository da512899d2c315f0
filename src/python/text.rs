//! Numbering the distinct values of an array of text or of Python objects.

use std::collections::VecDeque;

use numpy::{IntoPyArray, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::arrays::{Array, bytes};
use super::refusal::{Fact, refusal};
use crate::MAX_CLASSES;
use crate::text::{Numbering, hash, mix};

/// Values numbered between two looks for Ctrl-C.
const SIGNAL_PERIOD: usize = 1 << 16;
/// Values that are hashed, and their slots fetched, before their turn.
const LEAD: usize = 16;
/// Elements of a `StringDType` array that are remembered by their bytes.
const RECENT: usize = 4096;

type Numbered<'py> = (Bound<'py, PyArray1<i32>>, Bound<'py, PyArray1<i64>>);

#[pyfunction]
pub(super) fn factorize<'py>(values: &Array<'py>) -> PyResult<Numbered<'py>> {
    if values.ndim() != 1 || !values.is_c_contiguous() {
        return Err(PyValueError::new_err("factorize takes a contiguous 1-D array"));
    }
    let (py, len) = (values.py(), values.len());
    if let Ok(objects) = values.cast::<PyArray1<Py<PyAny>>>() {
        let objects = objects.try_readonly()?;
        let objects = objects.as_slice()?;
        // An object's own `__hash__` could drop it from the array, so hold a reference.
        return number(py, len, |at| hashed(objects[at].bind(py).clone()), is_same_object);
    }
    let size = values.dtype().itemsize();
    let (bytes, _) = bytes(values, size)?;
    let element = |at: usize| &bytes[at * size..][..size];
    if values.dtype().kind() != b'T' {
        return number(py, len, |at| Ok((hash(element(at)), element(at))), |a, b| Ok(a == b));
    }
    // A `StringDType` element only refers to its text, so other bytes may be the same text. But the
    // same bytes always are, and short texts do repeat them, which saves making an object.
    let mut recent = vec![None; RECENT.min(len)];
    let read = |at: usize| {
        let slot = ((hash(element(at)) >> 32) * recent.len() as u64) >> 32;
        match &mut recent[slot as usize] {
            Some((bytes, value)) if *bytes == element(at) => Ok(Clone::clone(value)),
            entry => Ok(entry.insert((element(at), hashed(values.get_item(at)?)?)).1.clone()),
        }
    };
    number(py, len, read, is_same_object)
}

fn hashed(object: Bound<'_, PyAny>) -> PyResult<(u64, Bound<'_, PyAny>)> {
    Ok((mix(object.hash()? as i64), object))
}

/// As the keys of a dict are compared.
fn is_same_object(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(a.is(b) || a.eq(b)?)
}

/// `read` gives the hash and the value at a position.
fn number<'py, Value>(
    py: Python<'py>,
    len: usize,
    mut read: impl FnMut(usize) -> PyResult<(u64, Value)>,
    is_same: impl Fn(&Value, &Value) -> PyResult<bool>,
) -> PyResult<Numbered<'py>> {
    let (mut numbering, mut waiting) = (Numbering::new(), VecDeque::with_capacity(LEAD));
    let (mut codes, mut firsts, mut distinct) = (Vec::with_capacity(len), Vec::new(), Vec::new());
    for at in 0..len {
        if at % SIGNAL_PERIOD == 0 {
            py.check_signals()?;
        }
        for ahead in at + waiting.len()..len.min(at + LEAD) {
            let (hash, value) = read(ahead)?;
            numbering.fetch(hash);
            waiting.push_back((hash, value));
        }
        let (hash, value) = waiting.pop_front().expect("this value has been read");
        let code = numbering.code(hash, |code| is_same(&distinct[code as usize], &value))?;
        if code as usize == MAX_CLASSES {
            return Err(refusal("too_many_words", vec![("limit", Fact::count(MAX_CLASSES))]));
        }
        if code as usize == distinct.len() {
            firsts.push(at as i64);
            distinct.push(value);
        }
        codes.push(code as i32);
    }
    Ok((codes.into_pyarray(py), firsts.into_pyarray(py)))
}
