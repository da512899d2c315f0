//! Some classes of a word's rows, from any dtype and layout, as one word of floats for each class.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::math::Real;
use crate::array::{Operand, Pacer, Run, Strip};
use crate::simd::{Buffer, Groups, Lane, Lanes, WORD, Word, load_bytes, store, unrolled};

/// The most classes in a tile, which then stays in L1.
pub(super) const CLASSES: usize = 32;

pub(crate) struct Tile {
    /// At most a word of the job's rows.
    pub rows: Range<usize>,
    /// They start at a multiple of [`CLASSES`].
    pub classes: Range<usize>,
}

impl Tile {
    /// Entries past the last row mean nothing.
    #[inline(never)]
    pub fn read<'a, F: Real>(
        &self,
        level: Level,
        pacer: &Pacer,
        operand: &Operand<'_>,
        (out, raw): (&'a mut Buffer, &mut Buffer),
    ) -> &'a [Word<F>] {
        let (dtype, len) = (operand.dtype, self.classes.len() * WORD);
        if F::is_stored_as(dtype) {
            self.copy(level, pacer, operand, out);
        } else {
            // Narrow elements are quicker to move about, and a whole tile is quicker to widen.
            self.copy(level, pacer, operand, raw);
            Strip::of(raw.elements(len * dtype.size()), dtype).convert::<F>(
                dtype,
                level,
                pacer,
                out.elements(len),
            );
        }
        out.words(len)
    }

    fn copy(&self, level: Level, pacer: &Pacer, operand: &Operand<'_>, out: &mut Buffer) {
        // A transposition writes whole squares.
        let len = CLASSES * WORD;
        match operand.dtype.size() {
            1 => self.copy_as::<i8>(level, pacer, operand, out.words(len)),
            2 => self.copy_as::<i16>(level, pacer, operand, out.words(len)),
            4 => self.copy_as::<i32>(level, pacer, operand, out.words(len)),
            _ => self.copy_as::<i64>(level, pacer, operand, out.words(len)),
        }
    }

    fn copy_as<L: Lane>(
        &self,
        level: Level,
        pacer: &Pacer,
        operand: &Operand<'_>,
        out: &mut [Word<L>],
    ) {
        dispatch!(level, simd => for run in operand.runs(self.rows.clone()) {
            // Bytes are too rare as scores to earn a transposition.
            let transposes = const { size_of::<L>() > 1 } && operand.has_contiguous_rows();
            let done = if transposes { self.transpose(simd, pacer, operand, run, out) } else { 0 };
            if done < run.len {
                self.gather(operand, run.part(done, run.len), out);
            }
        });
    }

    #[cfg_attr(optimized, inline(always))]
    fn gather<L: Lane>(&self, operand: &Operand<'_>, run: Run, out: &mut [Word<L>]) {
        for (class, out) in self.classes.clone().zip(out) {
            let strip = operand.down(run, class);
            match strip.contiguous(size_of::<L>()).get(..size_of_val(out)) {
                Some(bytes) if run.len == WORD => *out = bytemuck::pod_read_unaligned(bytes),
                _ => strip.gather(&mut out[run.in_block()]),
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
        out: &mut [Word<L>],
    ) -> usize {
        if operand.columns.len == 2 && run.stride as usize == operand.row_bytes() {
            return split_pairs(simd, operand, run, out);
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
            assert!(row <= WORD - lanes);
            for (index, out) in out[..padded].chunks_exact_mut(side).enumerate() {
                let columns = group.transpose(index);
                unrolled!(column < side => store(columns[column], &mut out[column], row));
            }
        }
        done
    }
}

/// Two classes would leave most of a square unused, but come apart in a single step.
#[cfg_attr(optimized, inline(always))]
fn split_pairs<S: Simd, L: Lane>(
    simd: S,
    operand: &Operand<'_>,
    run: Run,
    out: &mut [Word<L>],
) -> usize {
    let (lanes, size) = (Lanes::<S, L>::LEN, size_of::<L>());
    let vectors = operand.bytes[run.offset..][..run.len * 2 * size].chunks_exact(2 * lanes * size);
    for (at, pairs) in vectors.enumerate() {
        let (low, high) =
            (load_bytes::<S, L>(simd, pairs), load_bytes::<S, L>(simd, &pairs[lanes * size..]));
        let (first, second) = low.deinterleave(high);
        store(first, &mut out[0], run.start + at * lanes);
        store(second, &mut out[1], run.start + at * lanes);
    }
    run.len - run.len % lanes
}
