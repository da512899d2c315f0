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

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane, Lanes};
use super::lanes::{BEST_AND_RANK, Goal, Standing, Standings};
use super::{Ranking, Scan};

use crate::array::{Operand, Run, step};

const BLOCK_BYTES: usize = 16;

#[cfg_attr(optimized, inline(always))]
pub(super) fn scan<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    scan: Scan<'_>,
    ranking: Ranking<'_>,
) {
    let Scan { operand, rows, memory, mut out, .. } = scan;
    let (len, classes) = (rows.len(), operand.columns.len);
    let (lanes, tile) = (Groups::<S, K::Lane>::LANES, Groups::<S, K::Lane>::TILE);
    let padded = classes.next_multiple_of(tile);
    let (mut standings, spare) = Standings::<K>::over(memory, len, lanes * padded);
    if GOAL == BEST_AND_RANK {
        standings.limit_ties(ranking.labels, ranking.optimistic, 0..classes);
    }
    let contiguous = operand.columns.stride == size_of::<K::Lane>() as isize && !operand.swapped;
    let bytes = if contiguous { operand.bytes } else { &[] };
    let in_place = Groups::<S, K::Lane>::new(simd, bytes, operand.inner.stride, padded);

    let group_bytes = operand.inner.stride.unsigned_abs().saturating_mul(lanes);
    let in_pairs = GOAL != BEST_AND_RANK
        && contiguous
        && operand.inner.stride as usize == operand.row_bytes()
        && classes == 2;

    for run in operand.runs(rows) {
        let mut done = 0;
        if in_pairs {
            done = run.len - run.len % lanes;
            see_pairs::<S, K, GOAL>(simd, keys, operand, Run { len: done, ..run }, &mut standings);
        }
        let mut lookahead = operand.lookahead(Run { len: run.len - done, ..run }, Some(lanes));
        // Lanes past a run's end hold whatever follows it. The next run's results replace theirs.
        for turn in 0..(run.len - done).div_ceil(lanes) {
            let (row, passed) =
                (done + lookahead.piece_at(turn) * lanes, turn.wrapping_mul(group_bytes));
            let (offset, at) = (run.offset_of(row), run.start + row);
            let group = in_place.at(offset).unwrap_or_else(
                #[cfg_attr(optimized, inline(always))]
                || copy_group(simd, operand, offset, lanes.min(run.len - row), padded, spare),
            );
            let mut standing = Standing::<S, K, GOAL>::new(simd);
            if GOAL == BEST_AND_RANK {
                standing.mark = keys.of::<S>(group.pick(&ranking.labels[at..]));
                standing.tie_limit =
                    SimdBase::from_slice(simd, &standings.tie_limit[at..at + lanes]);
            }
            for index in 0..classes / tile {
                lookahead.pass(passed.wrapping_add(index * lanes * BLOCK_BYTES));
                let columns = group.transpose(index);
                unrolled!(column < tile => standing.see(keys, keys.of::<S>(columns[column])));
            }
            if classes % tile > 0 {
                let columns = group.transpose(classes / tile);
                unrolled!(column < tile - 1 => if column < classes % tile {
                    standing.see(keys, keys.of::<S>(columns[column]));
                });
            }
            lookahead.pass(passed.wrapping_add(group_bytes));
            standings.store(at, &standing);
        }
    }
    standings.conclude::<GOAL>(keys, &ranking, 0..len, &mut out, |lane, _| lane.to_i32());
}

/// Two classes would leave most of each 16 bytes unused, but come apart in a single step.
#[cfg_attr(optimized, inline(always))]
fn see_pairs<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    operand: &Operand<'_>,
    run: Run,
    standings: &mut Standings<'_, K>,
) {
    let (lanes, size) = (K::Vector::<S>::LEN, size_of::<K::Lane>());
    let pairs = &operand.bytes[run.offset..][..run.len * 2 * size];
    let mut lookahead = operand.lookahead(run, None);
    for (index, group) in pairs.chunks_exact(2 * lanes * size).enumerate() {
        lookahead.pass((index + 1) * group.len());
        let (low, high) = group.split_at(lanes * size);
        let (first, second) = keys.load(simd, low).deinterleave(keys.load(simd, high));
        let mut standing = Standing::<S, K, GOAL>::new(simd);
        standing.see(keys, first);
        standing.see(keys, second);
        standings.store(run.start + index * lanes, &standing);
    }
}

/// A group of rows that are not contiguous, or are too near the end of their buffer.
#[cfg_attr(optimized, inline(always))]
fn copy_group<'a, S: Simd, L: Lane>(
    simd: S,
    operand: &Operand<'_>,
    offset: usize,
    rows: usize,
    padded: usize,
    spare: &'a mut [L],
) -> Group<'a, S, L> {
    for row in 0..rows {
        let copy = &mut spare[row * padded..][..operand.columns.len];
        operand.gather(step(offset, row, operand.inner.stride), operand.columns.stride, copy);
    }
    let stride = (padded * size_of::<L>()) as isize;
    let groups = Groups::new(simd, bytemuck::cast_slice(spare), stride, padded);
    groups.at(0).expect("the spare memory holds a group")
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

/// Where in some bytes a vector's worth of rows can be read.
struct Groups<'a, S, L> {
    /// The group at offset 0, which may not be a valid one.
    origin: Group<'a, S, L>,
    offsets: Range<usize>,
}

/// A vector's worth of rows. For each lane, `columns` elements from `first + lane * stride` are
/// inside the borrowed bytes.
#[derive(Clone, Copy)]
struct Group<'a, S, L> {
    simd: S,
    first: *const u8,
    stride: isize,
    columns: usize,
    bytes: PhantomData<&'a [L]>,
}

impl<'a, S: Simd, L: Lane> Groups<'a, S, L> {
    const LANES: usize = Lanes::<S, L>::LEN;
    /// The columns that are transposed at a time.
    const TILE: usize = BLOCK_BYTES / size_of::<L>();

    #[cfg_attr(optimized, inline(always))]
    fn new(simd: S, bytes: &'a [u8], stride: isize, columns: usize) -> Self {
        let spread = stride.unsigned_abs().saturating_mul(Self::LANES - 1);
        let (below, above) = if stride < 0 { (spread, 0) } else { (0, spread) };
        let end = (bytes.len() + 1).saturating_sub(above.saturating_add(columns * size_of::<L>()));
        let origin = Group { simd, first: bytes.as_ptr(), stride, columns, bytes: PhantomData };
        Self { origin, offsets: below..end }
    }

    #[cfg_attr(optimized, inline(always))]
    fn at(&self, offset: usize) -> Option<Group<'a, S, L>> {
        let first = self.origin.first.wrapping_add(offset);
        self.offsets.contains(&offset).then_some(Group { first, ..self.origin })
    }
}

impl<S: Simd, L: Lane> Group<'_, S, L> {
    /// A `T` from a row, starting at a column. The checks are on constants, or are the same for
    /// every row, so they are hoisted out of the loads.
    #[cfg_attr(optimized, inline(always))]
    fn read<T: bytemuck::Pod>(&self, row: usize, column: usize) -> T {
        assert!(
            row < Lanes::<S, L>::LEN && column + size_of::<T>() / size_of::<L>() <= self.columns
        );
        let row = self.first.wrapping_offset(row as isize * self.stride);
        // SAFETY: `Groups` checked the first row and the last, and this part of a row lies between.
        unsafe { row.wrapping_add(column * size_of::<L>()).cast::<T>().read_unaligned() }
    }

    /// The element in each row's own column; any element where there is no such column.
    #[cfg_attr(optimized, inline(always))]
    fn pick(&self, columns: &[i32]) -> Lanes<S, L> {
        let mut picked = [L::of(0); super::lanes::MAX_LANES];
        let lanes = Lanes::<S, L>::LEN;
        let column = |column: i32| (column as u32 as usize).min(self.columns - 1);
        if let Some(columns) = columns.get(..lanes) {
            return SimdBase::from_fn(
                self.simd,
                #[cfg_attr(optimized, inline(always))]
                |row| self.read(row, column(columns[row])),
            );
        }
        for (row, &wanted) in columns.iter().enumerate() {
            picked[row] = self.read(row, column(wanted));
        }
        SimdBase::from_slice(self.simd, &picked[..lanes])
    }

    /// One vector for each column of the `index`th tile.
    #[cfg_attr(optimized, inline(always))]
    fn transpose(&self, index: usize) -> [Lanes<S, L>; 16] {
        let (simd, tile, lanes) = (self.simd, Groups::<S, L>::TILE, Groups::<S, L>::LANES);
        let mut vectors = [SimdBase::splat(simd, L::of(0)); 16];
        // Block b of vector v gets row b * tile + v, so that lanes end up in row order.
        unrolled!(v < tile => for b in 0..lanes / tile {
            let bytes: [u8; BLOCK_BYTES] = self.read(b * tile + v, index * tile);
            let row = Lanes::<S, L>::block_splat(Bytes::from_bytes(SimdBase::from_slice(simd, &bytes)));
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
#[cfg_attr(optimized, inline(always))]
fn zip<S: Simd, L: Lane>(a: L::Native<S>, b: L::Native<S>, half: usize) -> L::Native<S> {
    let (simd, size) = (a.token(), size_of::<L>());
    if L::Native::<S>::LEN * size == BLOCK_BYTES {
        return if half == 0 { a.zip_low(b) } else { a.zip_high(b) };
    }
    let doubled: <L::Native<S> as SimdBase<S>>::ByteVector = SimdBase::from_fn(
        simd,
        #[cfg_attr(optimized, inline(always))]
        |byte| {
            (half * BLOCK_BYTES / 2 + byte % BLOCK_BYTES / (2 * size) * size + byte % size) as u8
        },
    );
    let odd = lanes_where::<S, L>(simd, |lane| lane % 2 == 1);
    odd.select(b.swizzle_dyn_within_blocks(doubled), a.swizzle_dyn_within_blocks(doubled))
}

#[cfg_attr(optimized, inline(always))]
fn lanes_where<S: Simd, L: Lane>(
    simd: S,
    chosen: impl Fn(usize) -> bool,
) -> <L::Native<S> as SimdBase<S>>::Mask {
    let flags = L::Native::<S>::from_fn(
        simd,
        #[cfg_attr(optimized, inline(always))]
        |lane| L::from(chosen(lane)),
    );
    flags.simd_gt(L::Native::<S>::splat(simd, L::of(0)))
}
