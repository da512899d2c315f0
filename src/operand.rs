//! One argument as a sequence of rows, with its axes folded into as few runs as possible.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use crate::View;
use crate::element::{DType, Number, with_number};
use crate::view::Axes;

/// A length, and the bytes from one element to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    pub len: usize,
    pub stride: isize,
}

impl Axis {
    const SINGLE: Self = Self { len: 1, stride: 0 };
}

/// Rows that follow each other at one stride.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    /// The position of the first row in its block.
    pub start: usize,
    pub len: usize,
    pub offset: usize,
    pub stride: isize,
}

impl Run {
    #[inline(always)]
    pub fn offset_of(&self, row: usize) -> usize {
        step(self.offset, row, self.stride)
    }

    #[inline(always)]
    pub fn in_block(&self) -> Range<usize> {
        self.start..self.start + self.len
    }
}

/// `offset + count * stride`. A result outside the buffer is caught where it is read.
#[inline(always)]
pub(crate) fn step(offset: usize, count: usize, stride: isize) -> usize {
    offset.wrapping_add_signed((count as isize).wrapping_mul(stride))
}

/// An argument whose rows are numbered as the job's are.
#[derive(Clone, Debug)]
pub(crate) struct Operand<'a> {
    pub bytes: &'a [u8],
    pub dtype: DType,
    pub swapped: bool,
    /// The class axis; of length 1 if there is none.
    pub columns: Axis,
    /// The fastest row axis, along which runs lie.
    pub inner: Axis,
    /// The other row axes, fastest first.
    outer: Axes<Axis>,
    origin: usize,
}

impl<'a> Operand<'a> {
    /// `rows` is the shape of the rows, and `order` lists its axes from slowest to fastest.
    ///
    /// The view's other axes align with the leading axes of `rows`, and broadcast over the rest.
    pub fn new(
        view: &View<'a>,
        class_axis: Option<usize>,
        rows: &[usize],
        order: &[usize],
    ) -> Self {
        let axis_at = |at: usize| match view.shape.get(at) {
            Some(&len) if len != 1 => Axis { len, stride: view.strides[at] },
            _ => Axis::SINGLE,
        };
        let mut inner = Axis::SINGLE;
        let mut outer = Axes::new();
        for &axis in order.iter().rev().filter(|&&axis| rows[axis] > 1) {
            let at = axis + usize::from(class_axis.is_some_and(|class_axis| class_axis <= axis));
            let next = Axis { len: rows[axis], stride: axis_at(at).stride };
            let last = outer.last_mut().unwrap_or(&mut inner);
            if last.len == 1 {
                *last = next;
            } else if last.stride.checked_mul(last.len as isize) == Some(next.stride) {
                last.len *= next.len;
            } else {
                outer.push(next);
            }
        }
        let columns = class_axis.map_or(Axis::SINGLE, axis_at);
        let View { bytes, dtype, swapped, origin, .. } = *view;
        Self { bytes, dtype, swapped, columns, inner, outer, origin }
    }

    /// One column, as an operand of its own.
    pub fn column(&self, column: usize) -> Self {
        let origin = step(self.origin, column, self.columns.stride);
        Self { origin, columns: Axis::SINGLE, ..self.clone() }
    }

    pub fn row_bytes(&self) -> usize {
        self.columns.len.saturating_mul(self.dtype.size())
    }

    /// Splits a block of rows into runs.
    #[inline(always)]
    pub fn runs(&self, rows: Range<usize>) -> impl Iterator<Item = Run> {
        let (mut line, mut skipped) = (rows.start / self.inner.len, rows.start % self.inner.len);
        let mut start = 0;
        std::iter::from_fn(move || {
            let len = (self.inner.len - skipped).min(rows.len() - start);
            if len == 0 {
                return None;
            }
            let offset = step(self.offset_of_line(line), skipped, self.inner.stride);
            let run = Run { start, len, offset, stride: self.inner.stride };
            (line, skipped, start) = (line + 1, 0, start + len);
            Some(run)
        })
    }

    #[inline(always)]
    fn offset_of_line(&self, mut line: usize) -> usize {
        let Some((slowest, others)) = self.outer.split_last() else { return self.origin };
        let mut offset = self.origin;
        for axis in others {
            offset = step(offset, line % axis.len, axis.stride);
            line /= axis.len;
        }
        step(offset, line, slowest.stride)
    }

    #[inline(always)]
    pub fn read<T: Pod>(&self, offset: usize) -> T {
        let mut value: T = bytemuck::pod_read_unaligned(&self.bytes[offset..][..size_of::<T>()]);
        if self.swapped {
            bytemuck::bytes_of_mut(&mut value).reverse();
        }
        value
    }

    /// Copies elements at one stride into `out`, in this machine's byte order.
    #[inline(never)]
    pub fn gather<T: Pod>(&self, offset: usize, stride: isize, out: &mut [T]) {
        if stride == size_of::<T>() as isize && !self.swapped {
            let out = bytemuck::cast_slice_mut(out);
            out.copy_from_slice(&self.bytes[offset..][..out.len()]);
        } else {
            for (at, out) in out.iter_mut().enumerate() {
                *out = self.read(step(offset, at, stride));
            }
        }
    }

    /// Reads each row's first element as a class id.
    pub fn read_ids(&self, level: Level, rows: Range<usize>, out: &mut [i64]) {
        with_number!(self.dtype, T => dispatch!(level, _ => self.map(rows, out, T::id)));
    }

    /// Reads each row's first element as a real number.
    pub fn read_reals(&self, level: Level, rows: Range<usize>, out: &mut [f64]) {
        with_number!(self.dtype, T => dispatch!(level, _ => self.map(rows, out, T::real)));
    }

    /// The first element of a row, for an error message.
    pub fn describe(&self, row: usize) -> String {
        let offset = step(
            self.offset_of_line(row / self.inner.len),
            row % self.inner.len,
            self.inner.stride,
        );
        with_number!(self.dtype, T => format!("{:?}", self.read::<T>(offset)))
    }

    #[inline(always)]
    fn map<T: Pod, U: Copy>(&self, rows: Range<usize>, out: &mut [U], convert: impl Fn(T) -> U) {
        for run in self.runs(rows) {
            let out = &mut out[run.in_block()];
            if run.stride == 0 {
                out.fill(convert(self.read(run.offset)));
            } else if run.stride == size_of::<T>() as isize && !self.swapped {
                let bytes = &self.bytes[run.offset..][..run.len * size_of::<T>()];
                for (out, element) in out.iter_mut().zip(bytes.chunks_exact(size_of::<T>())) {
                    *out = convert(bytemuck::pod_read_unaligned(element));
                }
            } else {
                for (row, out) in out.iter_mut().enumerate() {
                    *out = convert(self.read(run.offset_of(row)));
                }
            }
        }
    }
}
