//! The class axis is outside: rows are already side by side, so stream plane by plane.
//!
//! ```text
//! for each run of rows:
//!     for each few classes:
//!         for each vector of rows: load its standing, see those classes, store it
//! ```

use std::ops::Range;

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane};
use super::lanes::{self, BEST_AND_RANK, Goal, MAX_LANES, ONE_HOT, Standing};
use super::{Task, Vector, load};
use crate::operand::{Operand, Run, step};

/// Planes read side by side. More would evict each other when their stride is a power of two.
const PLANES: usize = 4;

#[inline(always)]
pub(super) fn scan<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    mut task: Task<'_, K>,
    memory: &mut Vec<i64>,
) {
    let (operand, keys) = (task.operand, task.keys);
    let (lanes, all_classes) = (Vector::<S, K>::LEN, operand.columns.len);
    let (mut block, spare) = Standing::over(memory, task.rows.len(), MAX_LANES);

    for run in operand.runs(task.rows.clone()) {
        let rows = run.in_block();
        let labels = task.ranking.labels.get(rows.clone()).unwrap_or(&[]);
        for row in (0..run.len).step_by(lanes) {
            block.store::<S, GOAL>(row, &lanes::start::<S, K>(simd));
        }
        if GOAL == BEST_AND_RANK {
            for (row, (mark, &label)) in block.mark.iter_mut().zip(labels).enumerate() {
                *mark = operand.read(step(
                    run.offset_of(row),
                    label.max(0) as usize,
                    operand.columns.stride,
                ));
            }
            for marks in block.mark[..run.len.next_multiple_of(lanes)].chunks_exact_mut(lanes) {
                keys.of(Vector::<S, K>::from_slice(simd, marks)).store_slice(marks);
            }
        }

        // A narrow lane cannot number every class, so classes come in parts, each numbered from 0.
        let mut part = 0..0;
        while part.end < all_classes {
            if !part.is_empty() {
                carry::<K, GOAL>(&mut task, &mut block, rows.clone(), part.start);
            }
            part = part.end..all_classes.min(part.end.saturating_add(K::Lane::MAX_CLASSES));
            if GOAL == BEST_AND_RANK {
                for (limit, &label) in block.tie_limit.iter_mut().zip(labels) {
                    *limit = lanes::tie_limit(&task.ranking, label, &part);
                }
            }
            for start in part.clone().step_by(PLANES) {
                let planes = start..part.end.min(start + PLANES);
                see_planes::<S, K, GOAL>(
                    simd, operand, keys, run, planes, part.start, &mut block, spare,
                );
            }
        }
        if part.start == 0 {
            task.conclude::<GOAL>(rows, &block, |lane, _| lane.to_i32());
        } else {
            carry::<K, GOAL>(&mut task, &mut block, rows.clone(), part.start);
            task.conclude::<GOAL>(rows, &block, |_, carried| carried);
        }
    }
}

#[inline(always)]
#[expect(clippy::too_many_arguments)]
fn see_planes<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    operand: &Operand<'_>,
    keys: K,
    run: Run,
    planes: Range<usize>,
    numbered_from: usize,
    block: &mut Standing<&mut [K::Lane]>,
    spare: &mut [K::Lane],
) {
    let (lanes, size) = (Vector::<S, K>::LEN, size_of::<K::Lane>());
    let first_class =
        Vector::<S, K>::splat(simd, K::Lane::of((planes.start - numbered_from) as i64));
    let contiguous = run.stride == size as isize && !operand.swapped;
    let offset_of = |class| step(run.offset, class, operand.columns.stride);

    // Whole vectors of a full set of planes, which is nearly everything.
    let mut done = 0;
    if contiguous && planes.len() == PLANES {
        done = run.len / lanes * lanes;
        let planes: [&[u8]; PLANES] =
            std::array::from_fn(|at| &operand.bytes[offset_of(planes.start + at)..][..done * size]);
        for row in (0..done).step_by(lanes) {
            let (mut standing, mut class) = (block.load::<S, GOAL>(simd, row), first_class);
            for plane in planes {
                let bits = load::<S, K>(simd, &plane[row * size..][..lanes * size]);
                lanes::see::<S, K, GOAL>(&mut standing, keys.of(bits), class);
                class += K::Lane::of(1);
            }
            block.store::<S, GOAL>(row, &standing);
        }
    }
    for row in (done..run.len).step_by(lanes) {
        let (mut standing, mut class) = (block.load::<S, GOAL>(simd, row), first_class);
        for plane in planes.clone() {
            let offset = step(offset_of(plane), row, run.stride);
            // Lanes past the run's end hold whatever follows it, and are never read back.
            let bits = match operand.bytes.get(offset..offset + lanes * size) {
                Some(bytes) if contiguous => load::<S, K>(simd, bytes),
                _ => {
                    operand.gather(offset, run.stride, &mut spare[..lanes.min(run.len - row)]);
                    SimdBase::from_slice(simd, &spare[..lanes])
                }
            };
            lanes::see::<S, K, GOAL>(&mut standing, keys.of(bits), class);
            class += K::Lane::of(1);
        }
        block.store::<S, GOAL>(row, &standing);
    }
}

/// Moves what the lanes found in the part that starts at class `base` into the verdicts, and
/// clears them for the next part.
#[inline(always)]
fn carry<K: Keys, const GOAL: Goal>(
    task: &mut Task<'_, K>,
    block: &mut Standing<&mut [K::Lane]>,
    rows: Range<usize>,
    base: usize,
) {
    let carry_class = |lanes: &mut [K::Lane], out: &mut [i32]| {
        for (lane, out) in lanes.iter_mut().zip(out) {
            let class = std::mem::replace(lane, K::Lane::of(-1)).to_i32();
            *out = if class < 0 { *out } else { base as i32 + class };
        }
    };
    carry_class(block.first, &mut task.out.predictions[rows.clone()]);
    if GOAL == ONE_HOT {
        carry_class(block.count, &mut task.out.ranks[rows]);
    } else if GOAL == BEST_AND_RANK {
        for (lane, out) in block.count.iter_mut().zip(&mut task.out.ranks[rows]) {
            *out = std::mem::take(lane).to_i32() + if base == 0 { 0 } else { *out };
        }
    }
}
