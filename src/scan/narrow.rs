//! Short rows: transpose them in registers, so that each lane has a row of its own.
//!
//! ```text
//! for each group of as many rows as a vector has lanes:
//!     for each 16 bytes of a row:
//!         load those bytes of every row, and transpose them into one vector per class
//!         see each of those classes
//! ```
//!
//! The transposition stays within the 16-byte blocks of a vector, where shuffles are cheapest.

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane};
use super::lanes::{self, BEST_AND_RANK, Goal, Standing};
use super::{Task, Vector};
use crate::operand::{Operand, step};

const BLOCK_BYTES: usize = 16;

#[inline(always)]
pub(super) fn scan<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    mut task: Task<'_, K>,
    memory: &mut Vec<i64>,
) {
    let (operand, keys, len) = (task.operand, task.keys, task.rows.len());
    let (lanes, classes) = (Vector::<S, K>::LEN, operand.columns.len);
    let tile = BLOCK_BYTES / size_of::<K::Lane>();
    let padded = classes.next_multiple_of(tile);
    let (mut block, spare) = Standing::over(memory, len, lanes * padded);
    if GOAL == BEST_AND_RANK {
        for ((column, limit), &label) in
            block.mark.iter_mut().zip(&mut *block.tie_limit).zip(task.ranking.labels)
        {
            *column = K::Lane::of(label.max(0).into());
            *limit = lanes::tie_limit(&task.ranking, label, &(0..classes));
        }
    }

    for run in operand.runs(task.rows.clone()) {
        // Lanes past a run's end hold whatever follows it. The next run's results replace theirs.
        for row in (0..run.len).step_by(lanes) {
            let (offset, at) = (run.offset_of(row), run.start + row);
            let group = match Group::in_place::<K::Lane>(operand, offset, run.stride, lanes, padded)
            {
                Some(group) => group,
                None => Group::copied(
                    operand,
                    offset,
                    run.stride,
                    lanes.min(run.len - row),
                    lanes,
                    padded,
                    spare,
                ),
            };
            let mut standing = lanes::start::<S, K>(simd);
            if GOAL == BEST_AND_RANK {
                let columns = &block.mark[at..at + lanes];
                standing.mark = keys.of(group.pick::<S, K::Lane>(simd, columns));
                standing.tie_limit = SimdBase::from_slice(simd, &block.tie_limit[at..at + lanes]);
            }
            let mut class = Vector::<S, K>::splat(simd, K::Lane::of(0));
            for start in (0..classes).step_by(tile) {
                let columns = group.transpose::<S, K::Lane>(simd, start);
                unrolled!(column < tile => if start + column < classes {
                    lanes::see::<S, K, GOAL>(&mut standing, keys.of(columns[column]), class);
                    class += K::Lane::of(1);
                });
            }
            if GOAL == BEST_AND_RANK {
                // Later rows' label columns are there.
                standing.mark = SimdBase::from_slice(simd, &block.mark[at..at + lanes]);
            }
            block.store::<S, GOAL>(at, &standing);
        }
    }
    task.conclude::<GOAL>(0..len, &block, |lane, _| lane.to_i32());
}

/// Runs `$body` for each `$index` below `$count`, a constant of at most 16, without a loop.
/// Arrays indexed by it then stay in registers.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        unrolled!($index, $count, $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($index:ident, $count:expr, $body:expr; $($value:literal)*) => {
        $(if $value < $count {
            let $index: usize = $value;
            $body
        })*
    };
}
use unrolled;

/// A vector's worth of rows, each contiguous. For every lane, `row_bytes` from
/// `first + lane * stride` are inside `bytes`.
struct Group<'a> {
    bytes: &'a [u8],
    first: usize,
    stride: isize,
    lanes: usize,
    row_bytes: usize,
}

impl<'a> Group<'a> {
    /// `None` unless `padded` elements of `lanes` rows can be read where they are.
    #[inline(always)]
    fn in_place<L>(
        operand: &Operand<'a>,
        first: usize,
        stride: isize,
        lanes: usize,
        padded: usize,
    ) -> Option<Self> {
        if operand.columns.stride != size_of::<L>() as isize || operand.swapped {
            return None;
        }
        Self::new(operand.bytes, first, stride, lanes, padded * size_of::<L>())
    }

    #[inline(always)]
    fn copied<L: Lane>(
        operand: &Operand<'_>,
        first: usize,
        stride: isize,
        rows: usize,
        lanes: usize,
        padded: usize,
        spare: &'a mut [L],
    ) -> Self {
        for (row, copy) in spare.chunks_exact_mut(padded).take(rows).enumerate() {
            let copy = &mut copy[..operand.columns.len];
            operand.gather(step(first, row, stride), operand.columns.stride, copy);
        }
        let row_bytes = padded * size_of::<L>();
        Self::new(bytemuck::cast_slice(spare), 0, row_bytes as isize, lanes, row_bytes)
            .expect("the spare memory holds a group")
    }

    #[inline(always)]
    fn new(
        bytes: &'a [u8],
        first: usize,
        stride: isize,
        lanes: usize,
        row_bytes: usize,
    ) -> Option<Self> {
        let last = first.checked_add_signed(stride.checked_mul(lanes as isize - 1)?)?;
        let inside = first.max(last) <= bytes.len().checked_sub(row_bytes)?;
        inside.then_some(Self { bytes, first, stride, lanes, row_bytes })
    }

    /// `len` bytes of a row. The checks are on constants, or the same for every row, so they are
    /// hoisted out of the loads.
    #[inline(always)]
    fn read(&self, row: usize, start: usize, len: usize) -> &[u8] {
        assert!(row < self.lanes && len <= self.row_bytes && start <= self.row_bytes - len);
        let start = step(self.first, row, self.stride) + start;
        // SAFETY: `new` checked the first row and the last, and this part of a row lies between.
        unsafe { self.bytes.get_unchecked(start..start + len) }
    }

    /// The element in each row's own column.
    #[inline(always)]
    fn pick<S: Simd, L: Lane>(&self, simd: S, columns: &[L]) -> L::Native<S> {
        SimdBase::from_fn(
            simd,
            #[inline(always)]
            |row| {
                // Lanes past the block's end have stale columns.
                let start = (columns[row].to_i32() as u32 as usize * size_of::<L>())
                    .min(self.row_bytes - size_of::<L>());
                bytemuck::pod_read_unaligned(self.read(row, start, size_of::<L>()))
            },
        )
    }

    /// One vector for each of the columns in the 16 bytes from column `start`.
    #[inline(always)]
    fn transpose<S: Simd, L: Lane>(&self, simd: S, start: usize) -> [L::Native<S>; 16] {
        let (tile, lanes) = (BLOCK_BYTES / size_of::<L>(), L::Native::<S>::LEN);
        let mut vectors = [SimdBase::splat(simd, L::of(0)); 16];
        // Block b of vector v gets row b * tile + v, so that lanes end up in row order.
        unrolled!(v < tile => for b in 0..lanes / tile {
            let bytes = self.read(b * tile + v, start * size_of::<L>(), BLOCK_BYTES);
            let row = L::Native::<S>::block_splat(Bytes::from_bytes(SimdBase::from_slice(simd, bytes)));
            vectors[v] = if b == 0 { row } else { lanes_where::<S, L>(simd, |lane| lane / tile == b).select(row, vectors[v]) };
        });
        // Zipping the halves of a square, once for each bit of its side, transposes it.
        unrolled!(_round < tile.ilog2() as usize => {
            let before = vectors;
            unrolled!(v < tile => vectors[v] = zip::<S, L>(before[v / 2], before[v / 2 + tile / 2], v % 2));
        });
        vectors
    }
}

/// Interleaves the low (`half` = 0) or high halves of each 16-byte block of `a` and `b`.
///
/// The shuffles and the mask are constants, which the compiler folds into one instruction.
#[inline(always)]
fn zip<S: Simd, L: Lane>(a: L::Native<S>, b: L::Native<S>, half: usize) -> L::Native<S> {
    let (simd, size) = (a.token(), size_of::<L>());
    if L::Native::<S>::LEN * size == BLOCK_BYTES {
        return if half == 0 { a.zip_low(b) } else { a.zip_high(b) };
    }
    let doubled: <L::Native<S> as SimdBase<S>>::ByteVector = SimdBase::from_fn(
        simd,
        #[inline(always)]
        |byte| {
            (half * BLOCK_BYTES / 2 + byte % BLOCK_BYTES / (2 * size) * size + byte % size) as u8
        },
    );
    let odd = lanes_where::<S, L>(simd, |lane| lane % 2 == 1);
    odd.select(b.swizzle_dyn_within_blocks(doubled), a.swizzle_dyn_within_blocks(doubled))
}

#[inline(always)]
fn lanes_where<S: Simd, L: Lane>(
    simd: S,
    chosen: impl Fn(usize) -> bool,
) -> <L::Native<S> as SimdBase<S>>::Mask {
    let flags = L::Native::<S>::from_fn(
        simd,
        #[inline(always)]
        |lane| L::from(chosen(lane)),
    );
    flags.simd_gt(L::Native::<S>::splat(simd, L::of(0)))
}
