//! Short rows: transpose them in registers, so that each lane has a row of its own.
//!
//! ```text
//! for each group of as many rows as a vector has lanes:
//!     for each 16 bytes of a row:
//!         load those bytes of every row, and transpose them into one vector per class
//!         see each of those classes
//! ```

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::group::{Group, Groups, TILE_BYTES, unrolled};
use super::keys::Keys;
use super::standing::{Goal, Standing, tie_limit};
use super::{Found, Ranking, Scan};
use crate::array::{Operand, Run};
use crate::simd::{Lane, WORD, load};

#[inline(never)]
pub(super) fn scan<K: Keys, const GOAL: Goal>(keys: K, scan: Scan<'_>, ranking: Ranking<'_>) {
    dispatch!(scan.level, simd => scan_with::<_, K, GOAL>(simd, keys, scan, ranking));
}

#[cfg_attr(optimized, inline(always))]
fn scan_with<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    scan: Scan<'_>,
    ranking: Ranking<'_>,
) {
    let Scan { operand, rows, scratch, mut out, .. } = scan;
    let (len, classes) = (rows.len(), operand.columns.len);
    assert!(classes <= K::Lane::MAX_CLASSES, "a lane numbers the classes");
    let (lanes, tile) = (Groups::<S, K::Lane>::LANES, Groups::<S, K::Lane>::TILE);
    let (padded, ranks) = (classes.next_multiple_of(tile), Standing::<S, K, GOAL>::FINDS_RANK);
    let (spare, tie_limits) =
        scratch.elements::<K::Lane>(lanes * padded + len + WORD).split_at_mut(lanes * padded);
    if ranks {
        for (limit, &label) in tie_limits.iter_mut().zip(ranking.labels) {
            *limit = tie_limit(label, ranking.optimistic, 0, classes);
        }
    }
    let contiguous = operand.columns.stride == size_of::<K::Lane>() as isize && !operand.swapped;
    let bytes = if contiguous { operand.bytes } else { &[] };
    let in_place = Groups::<S, K::Lane>::new(simd, bytes, operand.inner.stride, padded);

    let group_bytes = operand.inner.stride.unsigned_abs().saturating_mul(lanes);
    let in_pairs = !ranks
        && contiguous
        && classes == 2
        && operand.inner.stride as usize == operand.row_bytes();

    for run in operand.runs(rows) {
        let mut done = 0;
        if in_pairs {
            done = run.len - run.len % lanes;
            see_pairs::<S, K, GOAL>(simd, keys, operand, Run { len: done, ..run }, &mut out);
        }
        let mut lookahead = operand.lookahead(Run { len: run.len - done, ..run }, Some(lanes));
        // Lanes past a run's end hold whatever follows it. The next run's results replace theirs.
        for turn in 0..(run.len - done).div_ceil(lanes) {
            let row = done + lookahead.piece_at(turn) * lanes;
            let (at, passed) = (run.start + row, turn.wrapping_mul(group_bytes));
            let group = match in_place.at(run.offset_of(row)) {
                Some(group) => group,
                None => copy_group(simd, operand, run, row, padded, spare),
            };
            let mut standing = Standing::<S, K, GOAL>::new(simd);
            if ranks {
                standing.target = keys.of::<S>(group.pick(&ranking.labels[at..]));
                standing.tie_limit = load(simd, tie_limits, at);
            }
            for index in 0..classes / tile {
                lookahead.pass(passed.wrapping_add(index * lanes * TILE_BYTES));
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
            standing.conclude(keys, &mut out, at, |lane, _| lane);
        }
    }
}

/// Two classes would leave most of each 16 bytes unused, but come apart in a single step.
#[cfg_attr(optimized, inline(always))]
fn see_pairs<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    operand: &Operand<'_>,
    run: Run,
    out: &mut Found<'_>,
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
        standing.conclude(keys, out, run.start + index * lanes, |lane, _| lane);
    }
}

/// A group of rows that are not contiguous, or are too near the end of their buffer.
#[cfg_attr(optimized, inline(always))]
fn copy_group<'a, S: Simd, L: Lane>(
    simd: S,
    operand: &Operand<'_>,
    run: Run,
    first_row: usize,
    padded: usize,
    spare: &'a mut [L],
) -> Group<'a, S, L> {
    for (row, copy) in (first_row..run.len).zip(spare.chunks_exact_mut(padded)) {
        operand.across(run, row).gather(&mut copy[..operand.columns.len]);
    }
    let stride = (padded * size_of::<L>()) as isize;
    let groups = Groups::new(simd, bytemuck::cast_slice(spare), stride, padded);
    groups.at(0).expect("the spare memory holds a group")
}
