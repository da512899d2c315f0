//! One argument as a sequence of rows, with its axes folded into as few runs as possible.

use std::ops::Range;

use smallvec::SmallVec;

use super::element::{Number, with_number};
use super::strip::step;
use super::{DType, Pieces, Strip, View};

/// Smaller arguments are likely to be in a cache already.
const LOOKAHEAD_BYTES: usize = 8 << 20;

/// Rows of up to this many bytes are fetched a block ahead. Two such blocks fit in L2.
const MAX_PACED_BYTES: usize = 40;

/// Shorter runs leave too many of a vector's lanes empty to be read plane by plane.
const MIN_PLANAR_RUN: usize = 8;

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
    /// At most `len` rows from `row`.
    #[cfg_attr(optimized, inline(always))]
    pub fn part(&self, row: usize, len: usize) -> Self {
        let (start, offset) = (self.start + row, self.offset_of(row));
        Self { start, len: len.min(self.len - row), offset, stride: self.stride }
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn offset_of(&self, row: usize) -> usize {
        step(self.offset, row, self.stride)
    }

    #[cfg_attr(optimized, inline(always))]
    pub fn in_block(&self) -> Range<usize> {
        self.start..self.start + self.len
    }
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
    outer: SmallVec<[Axis; 2]>,
    origin: usize,
    /// Each class's own array, if they lie apart. `bytes` is then empty, and an offset is a row.
    apart: &'a [Strip<'a>],
    /// Whether it is large, and its runs move forward through memory with few gaps.
    is_stream: bool,
}

impl<'a> Operand<'a> {
    /// `rows` is the shape of the rows, and `order` lists its axes from slowest to fastest.
    ///
    /// The view's other axes align with the leading axes of `rows`, and broadcast over the rest.
    #[inline]
    pub fn new(
        view: &'a View<'a>,
        class_axis: Option<usize>,
        rows: &[usize],
        order: &[usize],
    ) -> Self {
        let axis_at = |at: usize| match view.shape.get(at) {
            Some(&len) if len != 1 => Axis { len, stride: view.strides[at] },
            _ => Axis::SINGLE,
        };
        let mut inner = Axis::SINGLE;
        let mut outer = SmallVec::new();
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
        let apart = view.columns.as_slice();
        Self { bytes, dtype, swapped, columns, inner, outer, origin, apart, is_stream }
    }

    /// One column, as an operand of its own.
    pub fn column(&self, column: usize) -> Self {
        let Strip { bytes, offset: origin, stride, swapped } = self.down(self.run_from(0), column);
        let (columns, inner) = (Axis::SINGLE, Axis { stride, ..self.inner });
        Self { bytes, swapped, columns, inner, origin, apart: &[], ..self.clone() }
    }

    /// The same operand, for a scan whose rows someone else has fetched.
    pub fn cached(&self) -> Self {
        Self { is_stream: self.is_paced(), ..self.clone() }
    }

    /// Whether rows lie closer together than the classes of one row.
    pub fn is_planar(&self) -> bool {
        let between_classes = self.columns.stride.unsigned_abs();
        self.lies_apart()
            || self.inner.len >= MIN_PLANAR_RUN
                && self.inner.stride.unsigned_abs() < between_classes
                && between_classes > self.dtype.size()
    }

    /// One class of a run's rows.
    #[cfg_attr(optimized, inline(always))]
    pub fn down(&self, run: Run, class: usize) -> Strip<'a> {
        match self.apart.get(class) {
            Some(column) => column.skip(run.offset),
            None => Strip { stride: run.stride, ..self.across(run, 0).skip(class) },
        }
    }

    /// The classes of one of a run's rows. It is not for classes that lie apart.
    #[cfg_attr(optimized, inline(always))]
    pub fn across(&self, run: Run, row: usize) -> Strip<'a> {
        let Self { bytes, swapped, .. } = *self;
        Strip { bytes, offset: run.offset_of(row), stride: self.columns.stride, swapped }
    }

    /// Whether each class is an array of its own.
    pub fn lies_apart(&self) -> bool {
        !self.apart.is_empty()
    }

    pub fn row_bytes(&self) -> usize {
        self.columns.len.saturating_mul(self.dtype.size())
    }

    /// Whether each row's classes can be loaded as they lie.
    pub fn has_contiguous_rows(&self) -> bool {
        self.columns.stride == self.dtype.size() as isize && !self.swapped
    }

    /// Whether its rows are short, so that a [`Pacer`](super::Pacer) does their fetching.
    pub fn is_paced(&self) -> bool {
        self.is_stream && self.row_bytes() <= MAX_PACED_BYTES
    }

    /// Whether a scan does its own fetching.
    pub fn looks_ahead(&self) -> bool {
        self.is_stream && !self.is_paced()
    }

    /// The addresses of these rows, if a pacer is to fetch them and they lie close together.
    #[inline]
    pub fn paced_span(&self, rows: &Range<usize>) -> Option<Range<usize>> {
        if rows.is_empty() || !self.is_paced() {
            return None;
        }
        let [first, last] =
            [rows.start, rows.end - 1].map(|row| self.across(self.run_from(row), 0).address());
        let span = first..last + self.row_bytes();
        (1..=2 * rows.len() * self.row_bytes()).contains(&span.len()).then_some(span)
    }

    /// Plans the scan of a run in pieces of a multiple of `unit` rows.
    #[cfg_attr(optimized, inline(always))]
    pub fn pieces(&self, run: Run, unit: usize) -> Pieces {
        Pieces::new(run, unit, self.looks_ahead().then(|| self.across(run, 0).address()))
    }

    /// Splits a block of rows into runs.
    #[cfg_attr(optimized, inline(always))]
    pub fn runs(&self, rows: Range<usize>) -> impl Iterator<Item = Run> {
        let (mut line, mut skipped) = self.place_of(rows.start);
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

    /// Which line along the fastest axis a row is in, and where in it.
    #[cfg_attr(optimized, inline(always))]
    fn place_of(&self, row: usize) -> (usize, usize) {
        // Most operands are one line, and a small call would notice the division.
        if row < self.inner.len { (0, row) } else { (row / self.inner.len, row % self.inner.len) }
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

    /// A run of just this row. Past the last row, it is only good for fetching ahead.
    #[inline]
    pub fn run_from(&self, row: usize) -> Run {
        let (line, skipped) = self.place_of(row);
        let offset = step(self.offset_of_line(line), skipped, self.inner.stride);
        Run { start: 0, len: 1, offset, stride: self.inner.stride }
    }

    /// The first element of a row, as an id.
    pub fn id_at(&self, row: usize) -> i64 {
        with_number!(self.dtype, T => self.down(self.run_from(row), 0).read::<T>(0).id())
    }

    /// The first element of a row, for an error message.
    pub fn describe(&self, row: usize) -> String {
        with_number!(self.dtype, T => format!("{:?}", self.down(self.run_from(row), 0).read::<T>(0)))
    }
}
