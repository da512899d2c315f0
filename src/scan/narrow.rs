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

use super::keys::Keys;
use super::standing::{Goal, Standing, tie_limit};
use super::{Found, Ranking, Scan};
use crate::array::{Operand, PICKED_ROWS, Pacer, Run};
use crate::simd::{Groups, Lane, Sequence, TILE_BYTES, WORD, level_for_groups, load, unrolled};

/// Longer rows ask for memory on the way, since a long burst of requests would stall the scan.
const TILES_BETWEEN_FETCHES: usize = 4;

#[inline(never)]
pub(super) fn scan<K: Keys, const GOAL: Goal>(keys: K, scan: Scan<'_>, ranking: Ranking<'_>) {
    let level = level_for_groups::<K::Lane>(scan.level, scan.operand.columns.len);
    dispatch!(level, simd => scan_with::<_, K, GOAL>(simd, keys, scan, ranking));
}

#[cfg_attr(optimized, inline(always))]
fn scan_with<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    scan: Scan<'_>,
    ranking: Ranking<'_>,
) {
    let Scan { pacer, operand, rows, scratch, mut out, .. } = scan;
    let (len, classes) = (rows.len(), operand.columns.len);
    assert!(classes <= K::Lane::MAX_CLASSES, "a lane numbers the classes");
    let (lanes, tile) = (Groups::<S, K::Lane>::LANES, Groups::<S, K::Lane>::TILE);
    let (padded, ranks) = (classes.next_multiple_of(tile), Standing::<S, K, GOAL>::FINDS_RANK);
    let (spare, rest) =
        scratch.elements::<K::Lane>(lanes * padded + 2 * (len + WORD)).split_at_mut(lanes * padded);
    let (tie_limits, targets) = rest.split_at_mut(len + WORD);
    if ranks {
        for (limit, &label) in tie_limits.iter_mut().zip(ranking.labels) {
            *limit = tie_limit(label, ranking.optimistic, 0, classes);
        }
    }
    let contiguous = operand.has_contiguous_rows();
    let bytes = if contiguous { operand.bytes } else { &[] };
    let in_place = Groups::<S, K::Lane>::new(simd, bytes, operand.inner.stride, padded);
    let in_pairs = !ranks
        && contiguous
        && classes == 2
        && operand.inner.stride as usize == operand.row_bytes();
    // A scan that fetches its own rows keeps memory busy enough.
    let row_effort = (operand.row_bytes() / 3 + 3) * if ranks { 2 } else { 1 };
    let row_effort = if operand.looks_ahead() { 0 } else { row_effort };

    for mut run in operand.runs(rows) {
        if in_pairs {
            let done = see_pairs::<S, K, GOAL>(simd, keys, pacer, operand, run, &mut out);
            if done == run.len {
                continue;
            }
            run = run.part(done, run.len);
        }
        let grid = if ranks { operand.grid(run) } else { None };
        let mut pieces = operand.pieces(run, if ranks { lanes.max(PICKED_ROWS) } else { lanes });
        let mut pace = pacer.paced(0..run.len.div_ceil(lanes), lanes.min(run.len) * row_effort);
        while let Some(whole) = pieces.next() {
            if ranks {
                let (labels, targets) =
                    (&ranking.labels[whole.in_block()], &mut targets[whole.start..]);
                // A piece is too short to pay for a call.
                let picked = match grid {
                    Some(grid) => grid.pick(whole.start - run.start, labels, targets),
                    None => 0,
                };
                if picked < whole.len {
                    operand.pick(simd.level(), whole, labels, targets);
                }
            }
            let mut piece = whole;
            while piece.len > 0 {
                // As many groups as can be read in place, which is nearly always all, or one copy.
                let count = piece.len.div_ceil(lanes);
                let sequence =
                    match in_place.at(piece.offset, count).or_else(|| in_place.at(piece.offset, 1))
                    {
                        Some(sequence) => sequence,
                        None => copy_group(simd, operand, piece, padded, spare),
                    };
                // Lanes past a run's end hold whatever follows it. The next run's results replace theirs.
                let done = piece.part(0, sequence.rows());
                let labels = targets[done.start..]
                    .chunks_exact(lanes)
                    .zip(tie_limits[done.start..].chunks_exact(lanes));
                for (at, ((group, out), (targets, tie_limits))) in
                    sequence.groups().zip(out.vectors(done, lanes)).zip(labels).enumerate()
                {
                    pace.next();
                    let mut standing = Standing::<S, K, GOAL>::new(simd);
                    if ranks {
                        standing.target = keys.of::<S>(load(simd, targets, 0));
                        standing.tie_limit = load(simd, tie_limits, 0);
                    }
                    for index in 0..classes / tile {
                        if index % TILES_BETWEEN_FETCHES == TILES_BETWEEN_FETCHES - 1 {
                            pieces.pass(
                                lanes * (at * classes * size_of::<K::Lane>() + index * TILE_BYTES),
                            );
                        }
                        let columns = group.transpose(index);
                        unrolled!(column < tile => standing.see(keys, keys.of::<S>(columns[column])));
                    }
                    if classes % tile > 0 {
                        let columns = group.transpose(classes / tile);
                        unrolled!(column < tile - 1 => if column < classes % tile {
                            standing.see(keys, keys.of::<S>(columns[column]));
                        });
                    }
                    standing.conclude(keys, out, |lane, _| lane);
                }
                piece = piece.part(done.len, piece.len);
            }
            pieces.fetch_rest();
        }
    }
}

/// Two classes would leave most of each 16 bytes unused, but come apart in a single step. Returns
/// how many of the run's rows it did.
#[cfg_attr(optimized, inline(always))]
fn see_pairs<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    pacer: &Pacer,
    operand: &Operand<'_>,
    run: Run,
    out: &mut Found<'_>,
) -> usize {
    /// The rows between two requests for memory.
    const STEP: usize = 32;
    let (lanes, size) = (K::Vector::<S>::LEN, size_of::<K::Lane>());
    let rows = STEP.max(lanes);
    let run = run.part(0, run.len - run.len % rows);
    let steps = operand.bytes[run.offset..][..run.len * 2 * size].chunks_exact(rows * 2 * size);
    for (pairs, mut out) in pacer.paced(steps.zip(out.vectors(run, rows)), rows * (size + 4) / 4) {
        let whole = Run { start: 0, len: rows, ..run };
        for (pairs, out) in pairs.chunks_exact(2 * lanes * size).zip(out.vectors(whole, lanes)) {
            let (low, high) = pairs.split_at(lanes * size);
            let (first, second) = keys.load(simd, low).deinterleave(keys.load(simd, high));
            let mut standing = Standing::<S, K, GOAL>::new(simd);
            standing.see(keys, first);
            standing.see(keys, second);
            standing.conclude(keys, out, |lane, _| lane);
        }
    }
    run.len
}

/// A group of rows that are not contiguous, or are too near the end of their buffer.
#[cfg_attr(optimized, inline(always))]
fn copy_group<'a, S: Simd, L: Lane>(
    simd: S,
    operand: &Operand<'_>,
    run: Run,
    padded: usize,
    spare: &'a mut [L],
) -> Sequence<'a, S, L> {
    let (mut stride, rows) =
        ((padded * size_of::<L>()) as isize, run.len.min(Groups::<S, L>::LANES));
    if operand.has_contiguous_rows() && (0..=stride).contains(&run.stride) {
        // The usual end of a small batch is one copy.
        let bytes = &operand.bytes[run.offset..run.offset_of(rows - 1) + operand.row_bytes()];
        bytemuck::cast_slice_mut(spare)[..bytes.len()].copy_from_slice(bytes);
        stride = run.stride;
    } else {
        for (row, copy) in (0..rows).zip(spare.chunks_exact_mut(padded)) {
            operand.across(run, row).gather(&mut copy[..operand.columns.len]);
        }
    }
    let groups = Groups::new(simd, bytemuck::cast_slice(spare), stride, padded);
    groups.at(0, 1).expect("the spare memory holds a group")
}
