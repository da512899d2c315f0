//! Cuts a block into parts that stay in a cache between their scan and their sums.
//!
//! The sums take far longer than the scan, so it is they that fetch what comes next.

use std::ops::Range;

use fearless_simd::Level;

use super::math::Real;
use super::terms::Terms;
use super::tile::{self, Tile};
use super::{across, along};
use crate::DType;
use crate::array::{Operand, Pacer, STREAMS, Strip};
use crate::judge::Stage;
use crate::simd::{Buffer, LINE, WORD, has_bit};

/// Rows of up to this many classes are quicker one to a lane.
const MAX_ACROSS_CLASSES: usize = 128;
/// A part and the next fit within L2.
const PART_BYTES: usize = 128 << 10;
/// The scores in a part that is one tile, which then stays in L1.
const TILE_SCORES: usize = 4096;
/// With the class axis outside, longer pieces of each plane matter more than that.
const PLANAR_TILE_SCORES: usize = 48 << 10;
/// With the class axis outside, fewer rows would leave each plane's piece too short to stream.
const MIN_PLANAR_ROWS: usize = 256;

#[derive(Default)]
pub(super) struct Room {
    /// For each model.
    pub widened: [Buffer; 2],
    pub raw: Buffer,
}

/// How the sums come by a part's scores, and by each row's largest one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    /// Long rows need no scan, since [`along`] finds their tops and predictions.
    Along,
    /// The part is scanned, and then [`across`] reads it again.
    Across,
    /// The same, but short rows are transposed only once, into one [`Tile`].
    Tiled,
}

impl Way {
    /// The quickest for operands with the same number of classes.
    pub fn best(operands: &[&Operand<'_>]) -> Self {
        // The other ways compare scores as floats, which would tie some integers of 64 bits.
        if operands.iter().any(|operand| matches!(operand.dtype, DType::I64 | DType::U64)) {
            Self::Across
        } else if operands[0].columns.len <= MAX_ACROSS_CLASSES {
            Self::Tiled
        } else if operands.iter().any(|operand| operand.is_planar()) {
            Self::Across
        } else {
            Self::Along
        }
    }
}

/// Rows of a block.
#[derive(Clone)]
pub(super) struct Part {
    /// They start a word, or else lie within one.
    pub rows: Range<usize>,
    /// The rows to fetch meanwhile, which may lie beyond the block.
    pub next: Range<usize>,
    /// Whether its scores are in each [`Side`]'s tile.
    pub is_tiled: bool,
}

/// One model's side of a pass. [`along`] writes the tops and predictions, which [`across`] leaves to
/// a scan.
pub(super) struct Side<'a, F> {
    pub operand: &'a Operand<'a>,
    /// The largest score of each of the block's rows.
    pub tops: &'a mut [F],
    pub predictions: &'a mut [i32],
    pub tile: &'a [F],
}

impl<'a, F> Side<'a, F> {
    /// For a second look in another type of float.
    pub fn with_tops<G>(self, tops: &'a mut [G]) -> Side<'a, G> {
        Side { operand: self.operand, tops, predictions: self.predictions, tile: &[] }
    }
}

/// The sums over the classes of a part's rows. Slices have an entry for each of the block's rows.
pub(super) struct Pass<'a, F, const N: usize, const K: usize> {
    pub sides: [Side<'a, F>; N],
    pub part: Part,
    /// The sums of other rows may be overwritten too.
    pub wanted: &'a [u64],
    pub sums: [&'a mut [F]; K],
}

pub(super) struct Sweep<'a> {
    pub level: Level,
    pub pacer: &'a Pacer,
    /// The block's rows among the job's.
    pub rows: Range<usize>,
    pub room: &'a mut Room,
    pub way: Way,
    part_rows: usize,
}

impl<'a> Sweep<'a> {
    /// For operands with the same number of classes.
    pub fn new(stage: &Stage<'a>, operands: &[&Operand<'_>], way: Way, room: &'a mut Room) -> Self {
        let (level, pacer, rows) = (stage.level, stage.pacer, stage.rows.clone());
        let is_planar = operands.iter().any(|operand| operand.is_planar());
        let classes = operands[0].columns.len;
        let fitting = if way == Way::Tiled {
            (if is_planar { PLANAR_TILE_SCORES } else { TILE_SCORES }) / (classes * operands.len())
        } else {
            PART_BYTES / operands.iter().map(|each| each.row_bytes()).sum::<usize>()
        };
        let part_rows = if way == Way::Along {
            fitting.max(1)
        } else {
            fitting.next_multiple_of(WORD).max(if is_planar { MIN_PLANAR_ROWS } else { WORD })
        };
        Self { level, pacer, rows, room, way, part_rows }
    }

    /// The room that a part takes as one tile, or 0 if it is not to be one.
    pub fn tile_room(&self, classes: usize) -> usize {
        let longest = self.tile(&(0..self.part_rows.min(self.rows.len())), classes);
        if self.way == Way::Tiled { longest.room() } else { 0 }
    }

    /// All of the classes of these rows of the block.
    pub fn tile(&self, rows: &Range<usize>, classes: usize) -> Tile {
        Tile { rows: self.in_job(rows), classes: 0..classes }
    }

    /// Parts that hold all of the wanted rows.
    pub fn parts<'b>(&self, wanted: &'b [u64]) -> impl Iterator<Item = Part> + use<'b> {
        let (len, most, way) = (self.rows.len(), self.part_rows, self.way);
        let part_from = move |row: usize| match (row..len).find(|&row| has_bit(wanted, row)) {
            None => len..len + most,
            Some(row) if way == Way::Along => {
                row..(row + most).min((row + 1).next_multiple_of(WORD)).min(len)
            }
            Some(row) => row - row % WORD..len.min(row - row % WORD + most),
        };
        let (mut next, is_tiled) = (part_from(0), way == Way::Tiled);
        std::iter::from_fn(move || {
            (next.start < len).then(|| {
                let following = part_from(next.end);
                Part { rows: std::mem::replace(&mut next, following), next: next.clone(), is_tiled }
            })
        })
    }

    /// The job's rows that these of the block are.
    pub fn in_job(&self, rows: &Range<usize>) -> Range<usize> {
        self.rows.start + rows.start..self.rows.start + rows.end
    }

    /// The classes of one of the block's rows.
    #[cfg_attr(optimized, inline(always))]
    pub fn row<'b>(&self, operand: &Operand<'b>, row: usize) -> Strip<'b> {
        operand.across(operand.run_from(self.rows.start + row), 0)
    }

    /// The whole block as one part, for a second look at a few rows.
    pub fn whole(&self) -> Part {
        Part { rows: 0..self.rows.len(), next: 0..0, is_tiled: false }
    }

    pub fn add_up<F: Real, T: Terms<F, N, K>, const N: usize, const K: usize>(
        &mut self,
        _: T,
        pass: Pass<'_, F, N, K>,
    ) {
        if self.way == Way::Along {
            along::add_up::<F, T, N, K>(self, pass);
        } else {
            across::add_up::<F, T, N, K>(self, pass);
        }
    }

    /// Writes one score of each of these rows: that of the row's entry in `classes`.
    pub fn pick<F: Real>(
        &mut self,
        operand: &Operand<'_>,
        rows: &Range<usize>,
        classes: &[i32],
        out: &mut [F],
    ) {
        let (level, dtype, Range { start, end }) = (self.level, operand.dtype, rows.clone());
        let (classes, out) = (&classes[start..end], &mut out[start..end]);
        let in_job = self.in_job(rows);
        let pick_into = |bytes: &mut [u8]| {
            use bytemuck::cast_slice_mut as cast;
            for run in operand.runs(in_job) {
                let (classes, out) =
                    (&classes[run.start..], &mut bytes[run.start * dtype.size()..]);
                match dtype.size() {
                    1 => operand.pick::<i8>(level, run, classes, cast(out)),
                    2 => operand.pick::<i16>(level, run, classes, cast(out)),
                    4 => operand.pick::<i32>(level, run, classes, cast(out)),
                    _ => operand.pick::<i64>(level, run, classes, cast(out)),
                }
            }
        };
        if F::is_stored_as(dtype) {
            return pick_into(bytemuck::cast_slice_mut(out));
        }
        let raw = self.room.raw.elements(out.len() * dtype.size());
        pick_into(raw);
        Strip::of(raw, dtype).convert(dtype, level, self.pacer, out);
    }

    /// Gives each class of a tile the address of a word's worth of the next part, so that the
    /// part's tiles cover it between them. Returns false if there is nothing to fetch.
    pub fn share_out(
        &self,
        operand: &Operand<'_>,
        part: &Part,
        tile: &Tile,
        addresses: &mut [usize; tile::CLASSES],
    ) -> bool {
        let row = tile.rows.start - self.rows.start - part.rows.start;
        if row >= part.next.len() || operand.is_paced() {
            return false;
        }
        let shares = addresses.iter_mut().zip(tile.classes.clone());
        if operand.is_planar() {
            let run = operand.run_from(self.rows.start + part.next.start + row);
            shares.for_each(|(address, class)| *address = operand.down(run, class).address());
            return true;
        }
        let Some((start, stripe_bytes)) = self.stripes(operand, &part.next) else { return false };
        for (address, class) in shares {
            let share = row / WORD * operand.columns.len + class;
            let within = share / STREAMS * WORD * operand.dtype.size();
            *address = start.wrapping_add(share % STREAMS * stripe_bytes + within);
        }
        true
    }

    /// The address of these rows, and the bytes in each of their stripes, if they are a stream.
    fn stripes(&self, operand: &Operand<'_>, rows: &Range<usize>) -> Option<(usize, usize)> {
        (operand.looks_ahead() && !rows.is_empty()).then(|| {
            let bytes = (rows.len() - 1) * operand.inner.stride as usize + operand.row_bytes();
            let address = self.row(operand, rows.start).address();
            (address, bytes.div_ceil(STREAMS).next_multiple_of(LINE))
        })
    }
}
