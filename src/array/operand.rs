//! One argument as a sequence of rows, with its axes folded into as few runs as possible.

use std::ops::Range;

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};

use super::element::{DType, Number, with_number};
use super::lookahead::Lookahead;
use super::view::Axes;
use crate::View;

/// Smaller arguments are likely to be in a cache already.
const LOOKAHEAD_BYTES: usize = 8 << 20;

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
    #[cfg_attr(optimized, inline(always))]
    pub fn offset_of(&self, row: usize) -> usize {
        step(self.offset, row, self.stride)
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn in_block(&self) -> Range<usize> {
        self.start..self.start + self.len
    }
}

/// `offset + count * stride`. A result outside the buffer is caught where it is read.
#[cfg_attr(optimized, inline(always))]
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
    /// Whether it is large, and its runs move forward through memory with few gaps.
    is_stream: bool,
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
        let (size, row_bytes) = (dtype.size(), columns.len * dtype.size());
        let is_stream = bytes.len() >= LOOKAHEAD_BYTES
            && (columns.len == 1 || columns.stride == size as isize)
            && (inner.len == 1 || (row_bytes..2 * row_bytes).contains(&(inner.stride as usize)));
        Self { bytes, dtype, swapped, columns, inner, outer, origin, is_stream }
    }

    /// One column, as an operand of its own.
    pub fn column(&self, column: usize) -> Self {
        let origin = step(self.origin, column, self.columns.stride);
        Self { origin, columns: Axis::SINGLE, ..self.clone() }
    }

    pub fn row_bytes(&self) -> usize {
        self.columns.len.saturating_mul(self.dtype.size())
    }

    /// Plans the scan of a run in pieces of `rows` rows, or in order if that is `None`.
    #[cfg_attr(optimized, inline(always))]
    pub fn lookahead(&self, run: Run, rows: Option<usize>) -> Lookahead {
        let address = self.bytes.as_ptr().addr() + run.offset;
        match rows {
            _ if !self.is_stream => Lookahead::IDLE,
            Some(rows) => {
                Lookahead::any_order(address, run.len / rows, rows * run.stride.unsigned_abs())
            }
            None => Lookahead::in_order(address),
        }
    }

    /// Splits a block of rows into runs.
    #[cfg_attr(optimized, inline(always))]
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

    #[cfg_attr(optimized, inline(always))]
    fn offset_of_line(&self, mut line: usize) -> usize {
        let Some((slowest, others)) = self.outer.split_last() else { return self.origin };
        let mut offset = self.origin;
        for axis in others {
            offset = step(offset, line % axis.len, axis.stride);
            line /= axis.len;
        }
        step(offset, line, slowest.stride)
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn read<T: Pod>(&self, offset: usize) -> T {
        let value = self.read_as_stored(offset);
        if self.swapped { swap_bytes(value) } else { value }
    }

    #[cfg_attr(optimized, inline(always))]
    fn read_as_stored<T: Pod>(&self, offset: usize) -> T {
        bytemuck::pod_read_unaligned(&self.bytes[offset..][..size_of::<T>()])
    }

    /// Copies elements at one stride into `out`, in this machine's byte order.
    #[inline(never)]
    pub fn gather<T: Pod>(&self, offset: usize, stride: isize, out: &mut [T]) {
        if stride == size_of::<T>() as isize {
            let out = bytemuck::cast_slice_mut(out);
            out.copy_from_slice(&self.bytes[offset..][..out.len()]);
        } else {
            for (at, out) in out.iter_mut().enumerate() {
                *out = self.read_as_stored(step(offset, at, stride));
            }
        }
        if self.swapped {
            out.iter_mut().for_each(|element| bytemuck::bytes_of_mut(element).reverse());
        }
    }

    /// Replaces each row's entry in `out` with `update(entry, the row's first element as an id)`.
    pub fn fold_ids<U: Copy>(
        &self,
        level: Level,
        rows: Range<usize>,
        out: &mut [U],
        update: impl Fn(U, i64) -> U + Copy,
    ) {
        with_number!(self.dtype, T => dispatch!(level, _ => {
            self.fold(rows, out, #[cfg_attr(optimized, inline(always))] move |entry, element: T| update(entry, element.id()));
        }));
    }

    /// Like [`Self::fold_ids`], with the elements as real numbers.
    pub fn fold_reals<U: Copy>(
        &self,
        level: Level,
        rows: Range<usize>,
        out: &mut [U],
        update: impl Fn(U, f64) -> U + Copy,
    ) {
        with_number!(self.dtype, T => dispatch!(level, _ => {
            self.fold(rows, out, #[cfg_attr(optimized, inline(always))] move |entry, element: T| update(entry, element.real()));
        }));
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

    #[cfg_attr(optimized, inline(always))]
    fn fold<T: Pod, U: Copy>(&self, rows: Range<usize>, out: &mut [U], update: impl Fn(U, T) -> U) {
        const PIECE: usize = 256;
        let size = size_of::<T>();
        for run in self.runs(rows) {
            let out = &mut out[run.in_block()];
            if run.stride == 0 {
                let element = self.read(run.offset);
                for out in out {
                    *out = update(*out, element);
                }
            } else if run.stride == size as isize && !self.swapped {
                let mut lookahead = self.lookahead(run, None);
                for (piece, out) in out.chunks_mut(PIECE).enumerate() {
                    let bytes =
                        &self.bytes[run.offset + piece * PIECE * size..][..out.len() * size];
                    lookahead.pass(piece * PIECE * size + bytes.len());
                    for (out, element) in out.iter_mut().zip(bytes.chunks_exact(size)) {
                        *out = update(*out, bytemuck::pod_read_unaligned(element));
                    }
                }
            } else {
                for (row, out) in out.iter_mut().enumerate() {
                    *out = update(*out, self.read(run.offset_of(row)));
                }
            }
        }
    }
}

/// Out of line, or the compiler would swap every element and then choose.
#[cold]
#[inline(never)]
fn swap_bytes<T: Pod>(mut value: T) -> T {
    bytemuck::bytes_of_mut(&mut value).reverse();
    value
}
