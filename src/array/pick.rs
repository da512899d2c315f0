//! Reads one element from each row, in a class that differs from row to row.

use fearless_simd::{Level, dispatch};

use super::{Operand, Run, Strip};
use crate::simd::Lane;

/// Rows whose offsets are worked out together.
pub(crate) const PICKED_ROWS: usize = 32;

impl Operand<'_> {
    /// Copies the element of each of a run's rows that is in the row's own class, or in any class
    /// where there is no such one.
    #[inline(never)]
    pub fn pick<T: Lane>(&self, level: Level, run: Run, classes: &[i32], out: &mut [T]) {
        let (classes, out, last) = (&classes[..run.len], &mut out[..run.len], self.columns.len - 1);
        let done = match self.grid(run).filter(|_| run.len >= PICKED_ROWS) {
            Some(grid) => dispatch!(level, _ => grid.pick(0, classes, out)),
            None => 0,
        };
        for row in done..run.len {
            out[row] = self.down(run, (classes[row] as u32 as usize).min(last)).read(row);
        }
    }

    /// For picking from a run again and again, where that can be done in vectors.
    pub fn grid(&self, run: Run) -> Option<Grid<'_>> {
        let Strip { bytes, offset, stride, swapped } = self.down(run, 0);
        let (last, class_stride) = (self.columns.len - 1, self.columns.stride);
        let (row_stride, class_stride) =
            (u32::try_from(stride).ok()?, u32::try_from(class_stride).ok()?);
        let reach = run.len as u64 * u64::from(row_stride) + last as u64 * u64::from(class_stride);
        (!swapped && !self.lies_apart() && reach <= u32::MAX.into()).then(|| Grid {
            bytes: &bytes[offset..],
            row_stride,
            class_stride,
            last: last as u32,
        })
    }
}

/// A run whose offsets fit 32 bits, and so can be worked out in vectors.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'a> {
    bytes: &'a [u8],
    row_stride: u32,
    class_stride: u32,
    last: u32,
}

impl Grid<'_> {
    /// As [`Operand::pick`], for the run's rows from `first_row`. It only does whole batches, and
    /// returns how many rows that is.
    #[cfg_attr(optimized, inline(always))]
    pub fn pick<T: Lane>(self, first_row: usize, classes: &[i32], out: &mut [T]) -> usize {
        let batches = classes.as_chunks::<PICKED_ROWS>().0.iter().zip(out.as_chunks_mut().0);
        let rows = batches.len() * PICKED_ROWS;
        for (at, (classes, out)) in batches.enumerate() {
            self.pick_batch(first_row + at * PICKED_ROWS, classes, out);
        }
        rows
    }

    #[cfg_attr(optimized, inline(always))]
    fn pick_batch<T: Lane>(
        self,
        first_row: usize,
        classes: &[i32; PICKED_ROWS],
        out: &mut [T; PICKED_ROWS],
    ) {
        let size = size_of::<T>();
        let last_offset = u32::try_from(self.bytes[size..].len()).unwrap_or(u32::MAX);
        let mut offsets = [0; PICKED_ROWS];
        for (row, (offset, &class)) in offsets.iter_mut().zip(classes).enumerate() {
            let row = first_row as u32 + row as u32;
            let within = (class as u32).min(self.last) * self.class_stride;
            *offset = (row * self.row_stride + within).min(last_offset);
        }
        // Hidden from the compiler, which would pull each offset out of a vector and not load it.
        for (out, &offset) in out.iter_mut().zip(std::hint::black_box(&offsets)) {
            // SAFETY: a whole element follows `last_offset`. A check here would double the time.
            *out = unsafe { self.bytes.as_ptr().add(offset as usize).cast::<T>().read_unaligned() };
        }
    }
}
