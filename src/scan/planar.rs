//! The class axis is outside: rows are already side by side, so stream plane by plane.
//!
//! ```text
//! for each run of rows:
//!     for each few classes:
//!         for each vector of rows: load its standing, see those classes, store it
//! ```

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::keys::{Keys, Lane, Lanes};
use super::lanes::{BEST_AND_RANK, Goal, MAX_LANES, ONE_HOT, Standing, Standings};
use super::{Ranking, Scan, Verdicts};
use crate::array::{LINE, prefetch};
use crate::array::{Operand, Run, step};

/// Planes read side by side. More would evict each other when their stride is a power of two.
const PLANES: usize = 4;
/// How far ahead each plane is fetched: far enough to arrive in time, and near enough to stay in L1.
const LEAD_LINES: usize = 24;

#[cfg_attr(optimized, inline(always))]
pub(super) fn scan<S: Simd, K: Keys, const GOAL: Goal>(
    simd: S,
    keys: K,
    scan: Scan<'_>,
    ranking: Ranking<'_>,
) {
    let Scan { operand, rows, memory, mut out, .. } = scan;
    let (standings, spare) = Standings::over(memory, rows.len(), MAX_LANES);
    let mut planes = Planes::<S, K, GOAL> { simd, keys, operand, standings, spare };
    let classes = operand.columns.len;

    for run in operand.runs(rows) {
        let labels = ranking.labels.get(run.in_block()).unwrap_or(&[]);
        planes.start(run, labels);
        // A narrow lane cannot number every class, so classes come in parts, each numbered from 0.
        let most = K::Lane::MAX_CLASSES.min(classes);
        for base in (0..classes).step_by(most) {
            let part = base..classes.min(base + most);
            if GOAL == BEST_AND_RANK {
                planes.standings.limit_ties(labels, ranking.optimistic, part.clone());
            }
            for start in part.clone().step_by(PLANES) {
                planes.see(run, start..part.end.min(start + PLANES), base);
            }
            if most < classes {
                planes.carry(run.in_block(), base, &mut out);
            }
        }
        let widen = |lane: K::Lane, carried| if most < classes { carried } else { lane.to_i32() };
        planes.standings.conclude::<GOAL>(keys, &ranking, run.in_block(), &mut out, widen);
    }
}

/// The scan of one run at a time.
struct Planes<'a, S, K: Keys, const GOAL: Goal> {
    simd: S,
    keys: K,
    operand: &'a Operand<'a>,
    standings: Standings<'a, K>,
    spare: &'a mut [K::Lane],
}

impl<S: Simd, K: Keys, const GOAL: Goal> Planes<'_, S, K, GOAL> {
    const LANES: usize = Lanes::<S, K::Lane>::LEN;
    const SIZE: usize = size_of::<K::Lane>();

    #[cfg_attr(optimized, inline(always))]
    fn start(&mut self, run: Run, labels: &[i32]) {
        for row in (0..run.len).step_by(Self::LANES) {
            self.standings.store(row, &Standing::<S, K, GOAL>::new(self.simd));
        }
        if GOAL == BEST_AND_RANK {
            let (operand, marks) = (self.operand, &mut *self.standings.mark);
            for (row, (mark, &label)) in marks.iter_mut().zip(labels).enumerate() {
                *mark = operand.read(step(
                    run.offset_of(row),
                    label.max(0) as usize,
                    operand.columns.stride,
                ));
            }
            for marks in
                marks[..run.len.next_multiple_of(Self::LANES)].chunks_exact_mut(Self::LANES)
            {
                self.keys.load(self.simd, bytemuck::cast_slice(marks)).store_slice(marks);
            }
        }
    }

    /// Takes in these classes, which lanes number from `base`.
    #[cfg_attr(optimized, inline(always))]
    fn see(&mut self, run: Run, classes: Range<usize>, base: usize) {
        let Self { simd, keys, operand, .. } = *self;
        let contiguous = run.stride == Self::SIZE as isize && !operand.swapped;
        let offset_of = |class| step(run.offset, class, operand.columns.stride);
        let vector_bytes = Self::LANES * Self::SIZE;

        // Whole cache lines of contiguous rows, which is nearly everything.
        let lines = if contiguous { run.len * Self::SIZE / LINE } else { 0 };
        let line_rows = LINE / Self::SIZE;
        match classes.len() {
            1 => self.see_lines::<1>(run, lines, classes.start, base),
            2 => self.see_lines::<2>(run, lines, classes.start, base),
            3 => self.see_lines::<3>(run, lines, classes.start, base),
            _ => self.see_lines::<PLANES>(run, lines, classes.start, base),
        }

        for row in (lines * line_rows..run.len).step_by(Self::LANES) {
            let mut standing =
                self.standings.load::<S, GOAL>(simd, keys, row, classes.start - base);
            for class in classes.clone() {
                let offset = step(offset_of(class), row, run.stride);
                // Lanes past the run's end hold whatever follows it, and are never read back.
                let bytes = match operand.bytes.get(offset..offset + vector_bytes) {
                    Some(bytes) if contiguous => bytes,
                    _ => {
                        operand.gather(
                            offset,
                            run.stride,
                            &mut self.spare[..Self::LANES.min(run.len - row)],
                        );
                        bytemuck::cast_slice(&self.spare[..Self::LANES])
                    }
                };
                standing.see(keys, keys.load(simd, bytes));
            }
            self.standings.store(row, &standing);
        }
    }

    /// Takes in the first `lines` cache lines of `N` classes from `first`.
    #[cfg_attr(optimized, inline(always))]
    fn see_lines<const N: usize>(&mut self, run: Run, lines: usize, first: usize, base: usize) {
        let Self { simd, keys, operand, .. } = *self;
        if lines == 0 {
            return;
        }
        let offset_of = |class| step(run.offset, class, operand.columns.stride);
        let planes: [&[[u8; LINE]]; N] =
            from_fn(|at| &operand.bytes[offset_of(first + at)..].as_chunks().0[..lines]);
        // What is read next: the following classes, or else the first ones of the following rows.
        let following: [usize; PLANES] = from_fn(|at| {
            let last_classes = first + N == operand.columns.len;
            let (class, row) = if last_classes { (at, run.len) } else { (first + N + at, 0) };
            let offset = step(offset_of(class.min(operand.columns.len - 1)), row, run.stride);
            operand.bytes.as_ptr().addr().wrapping_add(offset)
        });
        let lead = LEAD_LINES.min(lines);
        let within: [usize; PLANES] = from_fn(|at| planes[at % N].as_ptr().addr() + lead * LINE);
        let beyond = following.map(|start| start.wrapping_sub((lines - lead) * LINE));
        for line in 0..lines {
            let ahead = if line + lead < lines { &within } else { &beyond };
            ahead.iter().for_each(|start| prefetch(start.wrapping_add(line * LINE)));
            let mut standings = self.standings.part(line * (LINE / Self::SIZE), LINE / Self::SIZE);
            for row in (0..LINE / Self::SIZE).step_by(Self::LANES) {
                let mut standing = standings.load::<S, GOAL>(simd, keys, row, first - base);
                for plane in planes {
                    let bytes = &plane[line][row * Self::SIZE..][..Self::LANES * Self::SIZE];
                    standing.see(keys, keys.load(simd, bytes));
                }
                standings.store(row, &standing);
            }
        }
    }

    /// Moves what the lanes found in the part that starts at class `base` into the verdicts, and
    /// clears them for the next part.
    #[cfg_attr(optimized, inline(always))]
    fn carry(&mut self, rows: Range<usize>, base: usize, out: &mut Verdicts<'_>) {
        let carry_class = |lanes: &mut [K::Lane], out: &mut [i32]| {
            for (lane, out) in lanes.iter_mut().zip(out) {
                let class = std::mem::replace(lane, K::Lane::of(-1)).to_i32();
                *out = if class < 0 { *out } else { base as i32 + class };
            }
        };
        carry_class(self.standings.first, &mut out.predictions[rows.clone()]);
        if GOAL == ONE_HOT {
            carry_class(self.standings.count, &mut out.ranks[rows]);
        } else if GOAL == BEST_AND_RANK {
            for (lane, out) in self.standings.count.iter_mut().zip(&mut out.ranks[rows]) {
                *out = std::mem::take(lane).to_i32() + if base == 0 { 0 } else { *out };
            }
        }
    }
}
