//! Some classes of some rows, from any dtype and layout, as one plane of floats for each class.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::math::Real;
use crate::array::{Operand, Pacer, Run, Strip};
use crate::simd::{
    Buffer, Groups, Lane, Lanes, TILE_BYTES, WORD, Word, level_for_groups, load_bytes, store,
    unrolled,
};

/// The classes in a tile of longer rows, which then stays in L1.
pub(super) const CLASSES: usize = 32;

pub(crate) struct Tile {
    /// Among the job's.
    pub rows: Range<usize>,
    pub classes: Range<usize>,
}

impl Tile {
    /// The entries for each class, in whole words. Those past the last row mean nothing.
    pub fn plane_len(&self) -> usize {
        self.rows.len().next_multiple_of(WORD)
    }

    /// The entries that reading it takes, since a transposition writes whole squares.
    pub fn room(&self) -> usize {
        self.classes.len().next_multiple_of(TILE_BYTES / size_of::<i16>()) * self.plane_len()
    }

    /// Returns the planes, which are the start of `out`.
    #[inline(never)]
    pub fn read<'a, F: Real>(
        &self,
        level: Level,
        pacer: &Pacer,
        operand: &Operand<'_>,
        out: &'a mut [F],
        raw: &mut Buffer,
    ) -> &'a [F] {
        let (dtype, len) = (operand.dtype, self.classes.len() * self.plane_len());
        if F::is_stored_as(dtype) {
            self.copy(level, pacer, operand, bytemuck::cast_slice_mut(out));
        } else {
            // Narrow elements are quicker to move about, and a whole tile is quicker to widen.
            let raw = raw.elements(self.room() * dtype.size());
            self.copy(level, pacer, operand, raw);
            Strip::of(raw, dtype).convert(dtype, level, pacer, &mut out[..len]);
        }
        &out[..len]
    }

    fn copy(&self, level: Level, pacer: &Pacer, operand: &Operand<'_>, out: &mut [u8]) {
        use bytemuck::cast_slice_mut as cast;
        match operand.dtype.size() {
            1 => self.copy_as::<i8>(level, pacer, operand, cast(out)),
            2 => self.copy_as::<i16>(level, pacer, operand, cast(out)),
            4 => self.copy_as::<i32>(level, pacer, operand, cast(out)),
            _ => self.copy_as::<i64>(level, pacer, operand, cast(out)),
        }
    }

    fn copy_as<L: Lane>(&self, level: Level, pacer: &Pacer, operand: &Operand<'_>, out: &mut [L]) {
        dispatch!(level_for_groups::<L>(level, self.classes.len()), simd => for run in operand.runs(self.rows.clone()) {
            // Bytes are too rare as scores to earn a transposition.
            let transposes = const { size_of::<L>() > 1 } && operand.has_contiguous_rows();
            let done = if transposes { self.transpose(simd, pacer, operand, run, out) } else { 0 };
            if done < run.len {
                self.gather(operand, run.part(done, run.len), out);
            }
        });
    }

    #[cfg_attr(optimized, inline(always))]
    fn gather<L: Lane>(&self, operand: &Operand<'_>, run: Run, out: &mut [L]) {
        for (class, plane) in self.classes.clone().zip(out.chunks_exact_mut(self.plane_len())) {
            let (strip, out) = (operand.down(run, class), &mut plane[run.in_block()]);
            match (strip.contiguous(size_of::<L>()).get(..size_of_val(out)), out.as_chunks_mut()) {
                (Some(bytes), ([word], [])) => {
                    *word = bytemuck::pod_read_unaligned::<Word<L>>(bytes)
                }
                _ => strip.gather(out),
            }
        }
    }

    /// Does as many of the run's rows as fill vectors and can be read in place, and returns that.
    #[cfg_attr(optimized, inline(always))]
    fn transpose<S: Simd, L: Lane>(
        &self,
        simd: S,
        pacer: &Pacer,
        operand: &Operand<'_>,
        run: Run,
        out: &mut [L],
    ) -> usize {
        let plane_len = self.plane_len();
        if operand.columns.len == 2 && run.stride as usize == operand.row_bytes() {
            return split_pairs(simd, pacer, operand, run, out.split_at_mut(plane_len));
        }
        let (lanes, side) = (Groups::<S, L>::LANES, Groups::<S, L>::TILE);
        let padded = self.classes.len().next_multiple_of(side);
        let groups = Groups::<S, L>::new(simd, operand.bytes, run.stride, padded);
        let (offset, count) = (run.offset + self.classes.start * size_of::<L>(), run.len / lanes);
        let Some(sequence) =
            groups.at(offset, count).or_else(|| groups.at(offset, count.saturating_sub(1)))
        else {
            return 0;
        };
        let done = sequence.rows();
        for (at, group) in pacer.paced(sequence.groups().enumerate(), 5 * padded) {
            let row = run.start + at * lanes;
            for index in 0..padded / side {
                let (columns, out) =
                    (group.transpose(index), &mut out[index * side * plane_len + row..]);
                unrolled!(column < side => store(columns[column], out, column * plane_len));
            }
        }
        done
    }
}

/// Two classes would leave most of a square unused, but come apart in a single step.
#[cfg_attr(optimized, inline(always))]
fn split_pairs<S: Simd, L: Lane>(
    simd: S,
    pacer: &Pacer,
    operand: &Operand<'_>,
    run: Run,
    out: (&mut [L], &mut [L]),
) -> usize {
    let (lanes, size) = (Lanes::<S, L>::LEN, size_of::<L>());
    let vectors = operand.bytes[run.offset..][..run.len * 2 * size].chunks_exact(2 * lanes * size);
    for (at, pairs) in pacer.paced(vectors.enumerate(), 10) {
        let (low, high) =
            (load_bytes::<S, L>(simd, pairs), load_bytes::<S, L>(simd, &pairs[lanes * size..]));
        let (first, second) = low.deinterleave(high);
        store(first, out.0, run.start + at * lanes);
        store(second, out.1, run.start + at * lanes);
    }
    run.len - run.len % lanes
}
