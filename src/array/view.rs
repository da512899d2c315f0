//! A borrowed array of any shape and strides.

use std::ops::Range;

use smallvec::SmallVec;

use super::Strip;
use crate::{DType, Element, Error};

/// One entry per axis.
pub(crate) type Axes<T> = SmallVec<[T; 4]>;

/// A borrowed array, read in place. Every element is known to lie inside its bytes.
#[derive(Clone, Debug)]
pub struct View<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) dtype: DType,
    pub(crate) swapped: bool,
    pub(crate) origin: usize,
    pub(crate) shape: Axes<usize>,
    pub(crate) strides: Axes<isize>,
    /// For a table whose columns lie apart. `bytes` is then empty, and an offset is a row.
    pub(crate) columns: Vec<Strip<'a>>,
}

impl<'a> View<'a> {
    /// Views `elements` as an array of this shape in C order.
    pub fn new<T: Element>(elements: &'a [T], shape: &[usize]) -> Result<Self, Error> {
        if element_count(shape) != Some(elements.len()) {
            return Err(Error::View("the shape does not have as many elements as the slice"));
        }
        let mut strides = Axes::from_elem(T::DTYPE.size() as isize, shape.len());
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = strides[axis].saturating_mul(shape[axis] as isize);
        }
        Self::strided(bytemuck::cast_slice(elements), T::DTYPE, 0, shape, &strides)
    }

    /// Views `bytes` as NumPy would: the element at `index` starts at byte
    /// `origin + sum(index[axis] * strides[axis])`.
    ///
    /// Strides may be negative or zero, and nothing need be aligned.
    #[inline]
    pub fn strided(
        bytes: &'a [u8],
        dtype: DType,
        origin: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self, Error> {
        if shape.len() != strides.len() {
            return Err(Error::View("the shape and the strides differ in length"));
        }
        element_count(shape).ok_or(Error::View("the shape has too many elements"))?;
        let inside = |reach: Range<isize>| {
            let end = origin.checked_add_signed(reach.end);
            reach.is_empty()
                || origin.checked_add_signed(reach.start).is_some()
                    && end.is_some_and(|end| end <= bytes.len())
        };
        if !reach(dtype.size(), shape, strides).is_some_and(inside) {
            return Err(Error::View("an element lies outside the bytes"));
        }
        let (shape, strides) = (Axes::from_slice(shape), Axes::from_slice(strides));
        Ok(Self { bytes, dtype, swapped: false, origin, shape, strides, columns: Vec::new() })
    }

    /// Views 1-D arrays of one type and length as the columns of a table, as a data frame keeps
    /// them. Its second axis must be the class axis.
    pub fn from_columns(columns: &[Self]) -> Result<Self, Error> {
        let unlike = Error::View("a table needs 1-D columns of one type and length");
        let Some(first) = columns.first() else { return Err(unlike) };
        let is_like_first = |column: &Self| {
            column.shape.len() == 1 && column.shape == first.shape && column.dtype == first.dtype
        };
        if !columns.iter().all(is_like_first) {
            return Err(unlike);
        }
        if columns.len() == 1 {
            let (shape, strides) = ([first.shape[0], 1], [first.strides[0], 0]);
            let (shape, strides) = (Axes::from_slice(&shape), Axes::from_slice(&strides));
            return Ok(Self { shape, strides, ..first.clone() });
        }
        let shape = Axes::from_slice(&[first.shape[0], columns.len()]);
        element_count(&shape).ok_or(Error::View("the shape has too many elements"))?;
        let strip = |column: &Self| {
            let Self { bytes, swapped, origin, .. } = *column;
            Strip { bytes, offset: origin, stride: column.strides[0], swapped }
        };
        let (strides, columns) = (Axes::from_slice(&[1, 0]), columns.iter().map(strip).collect());
        Ok(Self {
            bytes: &[],
            dtype: first.dtype,
            swapped: false,
            origin: 0,
            shape,
            strides,
            columns,
        })
    }

    /// The same view, with each element read in the other byte order.
    #[must_use]
    pub fn byte_swapped(mut self) -> Self {
        self.columns.iter_mut().for_each(|column| column.swapped = !column.swapped);
        Self { swapped: !self.swapped, ..self }
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// Whether both are known to read the same memory in the same way. A table never is.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let Self { bytes, dtype, swapped, origin, shape, strides, columns } = self;
        std::ptr::eq(*bytes, other.bytes)
            && (*dtype, *swapped, *origin) == (other.dtype, other.swapped, other.origin)
            && (shape, strides) == (&other.shape, &other.strides)
            && columns.is_empty()
            && other.columns.is_empty()
    }
}

/// The bytes that an array spans, relative to its origin, or `None` if that overflows.
pub(crate) fn reach(item_size: usize, shape: &[usize], strides: &[isize]) -> Option<Range<isize>> {
    if shape.contains(&0) {
        return Some(0..0);
    }
    let mut reach = 0..item_size as isize;
    for (&len, &stride) in shape.iter().zip(strides) {
        let side = if stride < 0 { &mut reach.start } else { &mut reach.end };
        *side = side.checked_add(isize::try_from(len - 1).ok()?.checked_mul(stride)?)?;
    }
    Some(reach)
}

/// The number of elements, if it and the size of every sub-array fit an `isize`.
fn element_count(shape: &[usize]) -> Option<usize> {
    let bound = shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len.max(1)))?;
    isize::try_from(bound).ok()?;
    Some(shape.iter().product())
}
