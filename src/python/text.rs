//! Numbering the distinct values of an array of text or of Python objects, and sorting them.

use std::collections::VecDeque;

use numpy::{IntoPyArray, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyString};

use super::arrays::{Array, bytes};
use super::output::Output;
use super::refusal::{Fact, refusal};
use super::run::run;
use crate::MAX_CLASSES;
use crate::text::{self, Numbering, UNKNOWN, hash, mix};

/// Values numbered between two looks for Ctrl-C.
const SIGNAL_PERIOD: usize = 1 << 16;
/// Values that are hashed, and their slots fetched, before their turn.
const LEAD: usize = 16;
/// Elements of a `StringDType` array that are remembered by their bytes.
const RECENT: usize = 4096;
/// If at most a quarter of this many first values are distinct, the rest are likely among them.
const FIRST: usize = 1 << 14;

type Numbered<'py> = (Bound<'py, PyAny>, Bound<'py, PyArray1<i64>>);

#[pyfunction]
pub(super) fn factorize<'py>(values: &Array<'py>) -> PyResult<Numbered<'py>> {
    if values.ndim() != 1 || !values.is_c_contiguous() {
        return Err(PyValueError::new_err("factorize takes a contiguous 1-D array"));
    }
    let py = values.py();
    if let Ok(objects) = values.cast::<PyArray1<Py<PyAny>>>() {
        let objects = objects.try_readonly()?;
        let objects = objects.as_slice()?;
        // An object's own `__hash__` could drop it from the array, so hold a reference.
        return number(values, |at| hashed(objects[at].bind(py).clone()), is_same_object);
    }
    let size = values.dtype().itemsize();
    let (bytes, _) = bytes(values, size)?;
    let element = |at: usize| &bytes[at * size..][..size];
    if values.dtype().kind() != b'T' {
        return number(values, |at| Ok((hash(element(at)), element(at))), |a, b| Ok(a == b));
    }
    // A `StringDType` element only refers to its text, so other bytes may be the same text. But the
    // same bytes always are, and short texts do repeat them, which saves making an object.
    let mut recent = vec![None; RECENT.min(values.len())];
    let read = |at: usize| {
        let slot = ((hash(element(at)) >> 32) * recent.len() as u64) >> 32;
        match &mut recent[slot as usize] {
            Some((bytes, value)) if *bytes == element(at) => Ok(Clone::clone(value)),
            entry => Ok(entry.insert((element(at), hashed(values.get_item(at)?)?)).1.clone()),
        }
    };
    number(values, read, is_same_object)
}

#[pyfunction]
pub(super) fn sorted_words<'py>(
    words: &Bound<'py, PyList>,
) -> PyResult<(Bound<'py, PyList>, Bound<'py, PyArray1<u32>>)> {
    let (py, mut held) = (words.py(), Vec::with_capacity(words.len()));
    let (mut bytes, mut ends) = (Vec::new(), Vec::with_capacity(words.len()));
    for word in words {
        // UTF-8 has the order of the code points, lone surrogates included.
        if let Ok(text) = word.cast::<PyString>()?.to_str() {
            bytes.extend_from_slice(text.as_bytes());
        } else {
            let encoded = word.call_method1("encode", ("utf-8", "surrogatepass"))?;
            bytes.extend_from_slice(encoded.cast::<PyBytes>()?.as_bytes());
        }
        ends.push(bytes.len());
        held.push(Some(word));
    }
    // Moving the references touches no object, which would miss the cache for each.
    let order = text::sorted_order(&bytes, &ends);
    let sorted: Vec<_> = order.iter().filter_map(|&at| held[at as usize].take()).collect();
    Ok((PyList::new(py, sorted)?, order.into_pyarray(py)))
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
    values: &Array<'py>,
    read: impl FnMut(usize) -> PyResult<(u64, Value)>,
    is_same: impl Fn(&Value, &Value) -> PyResult<bool>,
) -> PyResult<Numbered<'py>> {
    let (py, len, size) = (values.py(), values.len(), values.dtype().itemsize());
    let mut output = Output::zeros(py, vec![len])?;
    let (codes, first) = (output.entries()?, len.min(FIRST));
    let (numbering, firsts, values_so_far) = (Numbering::new(), Vec::new(), Vec::new());
    let mut distinct = Distinct { numbering, firsts, values: values_so_far, read, is_same };
    distinct.number(py, 0..first, codes)?;
    if len < 2 * FIRST || size == 0 || distinct.firsts.len() > FIRST / 4 {
        distinct.number(py, first..len, codes)?;
    } else {
        // Equal bytes are equal values in every dtype: the objects that they point to are held.
        let (bytes, _) = bytes(values, size)?;
        let known = distinct.firsts.iter().flat_map(|&at| &bytes[at as usize * size..][..size]);
        let (known, rest): (Vec<u8>, _) = (known.copied().collect(), &mut codes[first..]);
        let unknown = run(py, bytes.len(), true, |engine| {
            text::look_up(engine, &known, size, &bytes[first * size..], rest)
        })?;
        let left = (first..len).filter(|&at| codes[at] == UNKNOWN).take(unknown);
        distinct.number(py, left.collect::<Vec<_>>().into_iter(), codes)?;
    }
    Ok((output.into_any(), distinct.firsts.into_pyarray(py)))
}

/// The distinct values so far, and where each first occurred.
struct Distinct<Value, Read, IsSame> {
    numbering: Numbering,
    firsts: Vec<i64>,
    values: Vec<Value>,
    read: Read,
    is_same: IsSame,
}

impl<Value, Read, IsSame> Distinct<Value, Read, IsSame>
where
    Read: FnMut(usize) -> PyResult<(u64, Value)>,
    IsSame: Fn(&Value, &Value) -> PyResult<bool>,
{
    fn number(
        &mut self,
        py: Python<'_>,
        mut positions: impl Iterator<Item = usize>,
        codes: &mut [i32],
    ) -> PyResult<()> {
        let mut waiting = VecDeque::with_capacity(LEAD);
        for turn in 0.. {
            if turn % SIGNAL_PERIOD == 0 {
                py.check_signals()?;
            }
            for ahead in positions.by_ref().take(LEAD - waiting.len()) {
                let (hash, value) = (self.read)(ahead)?;
                self.numbering.fetch(hash);
                waiting.push_back((ahead, hash, value));
            }
            let Some((at, hash, value)) = waiting.pop_front() else { break };
            let is_its_code = |code| (self.is_same)(&self.values[code as usize], &value);
            let code = self.numbering.code(hash, is_its_code)?;
            if code as usize == MAX_CLASSES {
                return Err(refusal("too_many_words", vec![("limit", Fact::count(MAX_CLASSES))]));
            }
            if code as usize == self.values.len() {
                self.firsts.push(at as i64);
                self.values.push(value);
            }
            codes[at] = code as i32;
        }
        Ok(())
    }
}
