//! The class axis is outside: rows are already side by side, so stream plane by plane.
//!
//! ```text
//! for each run of rows:
//!     for each few classes:
//!         for each vector of rows: load its standing, see those classes, store it
//! ```

use std::array::from_fn;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::keys::Keys;
use super::standing::{Goal, Standing, tie_limit};
use super::standings::Standings;
use super::{Found, Ranking, Scan};
use crate::array::{Cache, Operand, Run, prefetch};
use crate::simd::{LINE, Lane, Lanes, WORD};

/// Planes read side by side. More would evict each other when their stride is a power of two.
const PLANES: usize = 4;
/// How far ahead each plane is fetched: far enough to arrive in time, and near enough not to crowd
/// L1, which some processors fill whatever cache is asked for.
const LEAD_LINES: usize = 40;
/// A run of up to this many bytes stays in a cache while the one before it is scanned.
const MAX_CACHED_RUN: usize = 1 << 20;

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
    let (standings, spare) = Standings::over(scratch, rows.len(), WORD);
    let mut planes = Planes::<S, K, GOAL> { simd, keys, operand, standings, spare };
    let classes = operand.columns.len;
    // A narrow lane cannot number every class, so classes come in parts, each numbered from 0.
    let most = K::Lane::MAX_CLASSES.min(classes);

    for run in operand.runs(rows.clone()) {
        let next_run = operand.run_from(rows.start + run.start + run.len);
        let labels = ranking.labels.get(run.in_block()).unwrap_or(&[]);
        planes.start(run, labels);
        for base in (0..classes).step_by(most) {
            let part = base..classes.min(base + most);
            if Standing::<S, K, GOAL>::FINDS_RANK {
                for (limit, &label) in planes.standings.tie_limit.iter_mut().zip(labels) {
                    *limit = tie_limit(label, ranking.optimistic, base, part.len());
                }
            }
            for start in part.clone().step_by(PLANES) {
                planes.see([run, next_run], start..part.end.min(start + PLANES), base);
            }
            if most < classes {
                planes.carry(run.in_block(), part, &mut out);
            }
        }
        // A negative lane is a code. Any other adds to what was carried, if anything was. Past the
        // run's end, that is whatever the buffer held.
        let carried = if most < classes { -1 } else { 0 };
        let widen = move |lane: i32, before: i32| {
            if lane < 0 { lane } else { lane.wrapping_add(before & carried) }
        };
        let lanes = Planes::<S, K, GOAL>::LANES;
        for (vector, out) in out.vectors(run, lanes).enumerate() {
            planes
                .standings
                .load::<S, GOAL>(simd, keys, vector * lanes, 0)
                .conclude(keys, out, widen);
        }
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
    const FINDS_RANK: bool = Standing::<S, K, GOAL>::FINDS_RANK;

    #[cfg_attr(optimized, inline(always))]
    fn start(&mut self, run: Run, labels: &[i32]) {
        for row in (0..run.len).step_by(Self::LANES) {
            self.standings.store(row, &Standing::<S, K, GOAL>::new(self.simd));
        }
        if Self::FINDS_RANK {
            let targets = &mut self.standings.target[..run.len.next_multiple_of(Self::LANES)];
            self.operand.pick(
                self.simd.level(),
                run,
                labels,
                bytemuck::cast_slice_mut::<_, K::Lane>(targets),
            );
            for targets in targets.chunks_exact_mut(Self::LANES) {
                self.keys.load(self.simd, bytemuck::cast_slice(targets)).store_slice(targets);
            }
        }
    }

    /// Takes in these classes of the first run, which lanes number from `base`.
    #[cfg_attr(optimized, inline(always))]
    fn see(&mut self, runs: [Run; 2], classes: Range<usize>, base: usize) {
        let Self { simd, keys, operand, .. } = *self;
        let run = runs[0];
        // Whole cache lines of contiguous rows, which is nearly everything.
        let lines = match classes.len() {
            1 => self.see_lines::<1>(runs, classes.start, base),
            2 => self.see_lines::<2>(runs, classes.start, base),
            3 => self.see_lines::<3>(runs, classes.start, base),
            _ => self.see_lines::<PLANES>(runs, classes.start, base),
        };
        for row in (lines * LINE / Self::SIZE..run.len).step_by(Self::LANES) {
            let mut standing =
                self.standings.load::<S, GOAL>(simd, keys, row, classes.start - base);
            for class in classes.clone() {
                let rows = operand.down(run, class).skip(row);
                // Lanes past the run's end hold whatever follows it, and are never read back.
                let bytes = match rows.contiguous(Self::SIZE).get(..Self::LANES * Self::SIZE) {
                    Some(bytes) => bytes,
                    None => {
                        rows.gather(&mut self.spare[..Self::LANES.min(run.len - row)]);
                        bytemuck::cast_slice(&self.spare[..Self::LANES])
                    }
                };
                standing.see(keys, keys.load(simd, bytes));
            }
            self.standings.store(row, &standing);
        }
    }

    /// Takes in the whole cache lines of `N` classes from `first`, if they are contiguous. Returns
    /// how many lines of each that is.
    #[cfg_attr(optimized, inline(always))]
    fn see_lines<const N: usize>(&mut self, runs: [Run; 2], first: usize, base: usize) -> usize {
        let Self { simd, keys, operand, .. } = *self;
        let planes: [&[[u8; LINE]]; N] =
            from_fn(|at| operand.down(runs[0], first + at).contiguous(Self::SIZE).as_chunks().0);
        let lines = runs[0].len * Self::SIZE / LINE;
        if lines == 0 || planes.iter().any(|plane| plane.len() < lines) {
            return 0;
        }
        let planes = planes.map(|plane| &plane[..lines]);
        let ahead = Ahead::new(operand, runs, first..first + N, lines, Self::FINDS_RANK);
        let mut all = self.standings.part(0, lines * (LINE / Self::SIZE));
        let mut starts = ahead.near;
        for (line, mut standings) in (0..lines).zip(all.lines()) {
            if line == ahead.turn {
                starts = ahead.far;
            }
            for start in starts {
                prefetch(Cache::L2, start.wrapping_add(line * LINE));
            }
            for row in (0..LINE / Self::SIZE).step_by(Self::LANES) {
                let mut standing = standings.load::<S, GOAL>(simd, keys, row, first - base);
                for plane in planes {
                    let bytes = &plane[line][row * Self::SIZE..][..Self::LANES * Self::SIZE];
                    standing.see(keys, keys.load(simd, bytes));
                }
                standings.store(row, &standing);
            }
        }
        lines
    }

    /// Moves what the lanes found in a part of the classes into the results, and clears them.
    #[cfg_attr(optimized, inline(always))]
    fn carry(&mut self, rows: Range<usize>, part: Range<usize>, out: &mut Found<'_>) {
        // In the next part, -1 shows that the best class has not changed.
        let cleared = K::Lane::of(if part.end < self.operand.columns.len { -1 } else { 0 });
        if Standing::<S, K, GOAL>::FINDS_BEST {
            for (lane, out) in
                self.standings.first.iter_mut().zip(&mut out.predictions[rows.clone()])
            {
                let class = std::mem::replace(lane, cleared).to_i32();
                *out = if class < 0 { *out } else { part.start as i32 + class };
            }
        }
        if Self::FINDS_RANK {
            for (lane, out) in self.standings.ahead.iter_mut().zip(&mut out.ranks[rows]) {
                *out = std::mem::take(lane).to_i32() + if part.start == 0 { 0 } else { *out };
            }
        }
    }
}

/// What to fetch while some planes are scanned: lines from `near` at first, and from `far` after
/// `turn` lines. Each address is that of line 0, which may lie before its plane.
struct Ahead {
    near: [usize; PLANES],
    far: [usize; PLANES],
    turn: usize,
}

impl Ahead {
    fn new(
        operand: &Operand<'_>,
        [run, next_run]: [Run; 2],
        classes: Range<usize>,
        lines: usize,
        for_rank: bool,
    ) -> Self {
        let all = operand.columns.len;
        let starts = |run, classes: Range<usize>| -> [usize; PLANES] {
            from_fn(|at| operand.down(run, (classes.start + at).min(classes.end - 1)).address())
        };
        if for_rank && run.len * operand.row_bytes() <= MAX_CACHED_RUN {
            // A rank starts by picking each label's score from its own plane, which no prefetcher
            // foresees. So fetch a whole run ahead, and let the picking find it in a cache.
            let next = starts(next_run, classes);
            return Self { near: next, far: next, turn: 0 };
        }
        // The following classes come next, or else the first ones of the following rows.
        let next = if classes.end < all {
            starts(run, classes.end..all)
        } else {
            starts(next_run, 0..all)
        };
        let lead = LEAD_LINES.min(lines);
        Self {
            near: starts(run, classes).map(|start| start.wrapping_add(lead * LINE)),
            far: next.map(|start| start.wrapping_sub((lines - lead) * LINE)),
            turn: lines - lead,
        }
    }
}
