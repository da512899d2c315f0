//! NumPy arrays as views: the one place where foreign memory becomes a Rust slice.

use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::refusal::{Fact, refusal};
use crate::array::reach;
use crate::{Argument, DType, Error, View};

pub(super) type Array<'py> = Bound<'py, PyUntypedArray>;

/// An argument with a class axis: one array, or a tuple of one array for each class.
pub(super) enum Table<'py> {
    Whole(Array<'py>),
    Columns(Vec<Array<'py>>),
}

impl<'py> FromPyObject<'_, 'py> for Table<'py> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        Ok(match object.cast::<PyTuple>() {
            Ok(columns) => Self::Columns(columns.extract()?),
            Err(_) => Self::Whole(object.extract()?),
        })
    }
}

impl Table<'_> {
    #[inline]
    pub fn view(&self, argument: Argument) -> PyResult<View<'_>> {
        match self {
            Self::Whole(array) => view(array, argument),
            Self::Columns(columns) => {
                let views = columns.iter().map(|column| view(column, argument));
                Ok(View::from_columns(&views.collect::<PyResult<Vec<_>>>()?)?)
            }
        }
    }
}

pub(super) fn view<'a>(array: &'a Array<'_>, argument: Argument) -> PyResult<View<'a>> {
    let descr = array.dtype();
    let Some(dtype) = dtype_of(&descr)? else {
        let facts = vec![("argument", Fact::text(argument)), ("dtype", Fact::text(descr))];
        return Err(refusal("dtype", facts));
    };
    let (bytes, origin) = bytes(array, dtype.size())?;
    let view = View::strided(bytes, dtype, origin, array.shape(), array.strides())?;
    Ok(if descr.is_native_byteorder() == Some(false) { view.byte_swapped() } else { view })
}

/// The memory that the elements of `array` span, and the position of its first element there.
pub(super) fn bytes<'a>(array: &'a Array<'_>, item_size: usize) -> PyResult<(&'a [u8], usize)> {
    let reach = reach(item_size, array.shape(), array.strides())
        .ok_or(Error::View("the array's strides overflow"))?;
    if reach.is_empty() {
        return Ok((&[], 0));
    }
    // SAFETY: NumPy keeps an array's elements in one allocation, which `reach` spans from the
    // lowest to the highest, and which lives as long as the borrow of `array`.
    //
    // As for NumPy's own functions, nothing stops another thread from writing there meanwhile. The
    // crate reads it only as plain numbers, and checks a copy of any that it uses as an index.
    let bytes = unsafe {
        let first =
            (*numpy::npyffi::_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast::<u8>();
        std::slice::from_raw_parts(first.offset(reach.start), reach.end.abs_diff(reach.start))
    };
    Ok((bytes, reach.start.unsigned_abs()))
}

fn dtype_of(descr: &Bound<'_, PyArrayDescr>) -> PyResult<Option<DType>> {
    Ok(Some(match (descr.kind(), descr.itemsize()) {
        (b'b', 1) => DType::Bool,
        (b'u', 1) => DType::U8,
        (b'u', 2) => DType::U16,
        (b'u', 4) => DType::U32,
        (b'u', 8) => DType::U64,
        (b'i', 1) => DType::I8,
        (b'i', 2) => DType::I16,
        (b'i', 4) => DType::I32,
        (b'i', 8) => DType::I64,
        (b'f', 2) if descr.char() == b'e' => DType::F16,
        (b'f', 4) => DType::F32,
        (b'f', 8) => DType::F64,
        (_, 2) if is_bfloat16(descr)? => DType::BF16,
        _ => return Ok(None),
    }))
}

/// ml_dtypes' type, or the one-field record that stands in for it where that is not installed.
fn is_bfloat16(descr: &Bound<'_, PyArrayDescr>) -> PyResult<bool> {
    Ok(match descr.names() {
        Some(fields) => fields == ["bfloat16"],
        None => descr.typeobj().name()? == "bfloat16",
    })
}
