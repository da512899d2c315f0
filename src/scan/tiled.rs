//! Short rows that have been transposed and widened for their loss. Beside the usual results, this
//! finds each row's largest score and its label's, which would otherwise be picked out one by one.
//!
//! ```text
//! for each few vectors of rows:
//!     for each class: keep its score where it is the label
//!     for each class: see it
//! ```

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::keys::{Floats, Keys};
use super::standing::{BEST, BEST_AND_RANK, Goal, Standing, tie_limit};
use super::{Found, Ranking};
use crate::DType;
use crate::array::{Pacer, Run};
use crate::simd::{Lane, Lanes, load, load_bytes, store, to_lanes, unrolled};

/// The vectors of rows that are scanned side by side, since each class waits for the one before.
/// They divide a word.
const VECTORS: usize = 4;

/// Each slice is the bytes of floats of one dtype, for whole words of rows.
pub(crate) struct Tiled<'a> {
    /// `F32` or `F64`.
    pub dtype: DType,
    /// All rows of one class after another.
    pub planes: &'a [u8],
    /// Room for the largest score, or NaN if there is a NaN.
    pub tops: &'a mut [u8],
    /// Room for the label's score.
    pub targets: &'a mut [u8],
}

impl Tiled<'_> {
    /// As [`Scan::scores`](super::Scan::scores), and always with predictions.
    pub fn scores(self, level: Level, pacer: &Pacer, ranking: Ranking<'_>, out: Found<'_>) -> bool {
        let ranks = !ranking.is_top_1();
        let scan = match (self.dtype, ranks) {
            (DType::F32, false) => scan::<Floats<f32>, BEST>,
            (DType::F32, true) => scan::<Floats<f32>, BEST_AND_RANK>,
            (_, false) => scan::<Floats<f64>, BEST>,
            (_, true) => scan::<Floats<f64>, BEST_AND_RANK>,
        };
        scan(level, pacer, self, ranking, out);
        ranks
    }
}

#[inline(never)]
fn scan<K: Keys + Default, const GOAL: Goal>(
    level: Level,
    pacer: &Pacer,
    tile: Tiled<'_>,
    ranking: Ranking<'_>,
    out: Found<'_>,
) {
    dispatch!(level, simd => scan_with::<_, K, GOAL>(simd, pacer, tile, ranking, out));
}

#[cfg_attr(optimized, inline(always))]
fn scan_with<S: Simd, K: Keys + Default, const GOAL: Goal>(
    simd: S,
    pacer: &Pacer,
    tile: Tiled<'_>,
    ranking: Ranking<'_>,
    mut out: Found<'_>,
) {
    let (keys, lanes) = (K::default(), Lanes::<S, K::Lane>::LEN);
    let planes: &[K::Lane] = bytemuck::cast_slice(tile.planes);
    let tops: &mut [K::Lane] = bytemuck::cast_slice_mut(tile.tops);
    let targets: &mut [K::Lane] = bytemuck::cast_slice_mut(tile.targets);
    let (rows, zero) = (tops.len(), Lanes::<S, K::Lane>::splat(simd, K::Lane::of(0)));
    let classes = planes.len() / rows;
    let step = Run { start: 0, len: VECTORS * lanes, offset: 0, stride: 0 };
    for row in pacer.paced((0..rows).step_by(step.len), VECTORS * (10 * classes + 20)) {
        let (mut labels, mut found, mut class) = ([zero; VECTORS], [zero; VECTORS], zero);
        unrolled!(at < VECTORS => {
            let given = &ranking.labels[row + at * lanes..][..lanes];
            labels[at] = SimdBase::from_fn(
                simd,
                #[cfg_attr(optimized, inline(always))]
                |lane| tie_limit(given[lane], false, 0, classes),
            );
        });
        for plane in planes.chunks_exact(rows).map(|plane| &plane[row..][..step.len]) {
            unrolled!(at < VECTORS => {
                found[at] = class.simd_eq(labels[at]).select(load(simd, plane, at * lanes), found[at]);
            });
            class += K::Lane::of(1);
        }
        let mut standings = [Standing::<S, K, GOAL>::new(simd); VECTORS];
        unrolled!(at < VECTORS => {
            store(found[at], targets, row + at * lanes);
            standings[at].target = keys.of::<S>(found[at]);
            standings[at].tie_limit = if ranking.optimistic { zero } else { labels[at] };
        });
        for plane in planes.chunks_exact(rows).map(|plane| &plane[row..][..step.len]) {
            // With a class counter each, they would not fit the 16 registers of AVX2.
            let class = standings[0].class;
            unrolled!(at < VECTORS => {
                standings[at].class = class;
                standings[at].see(keys, keys.of::<S>(load(simd, plane, at * lanes)));
            });
        }
        let mut outs = out.vectors(Run { start: row, ..step }, lanes);
        unrolled!(at < VECTORS => {
            let standing = &standings[at];
            standing.conclude(keys, outs.next().expect("a step has these vectors"), |lane, _| lane);
            // A float whose bits are all set is a NaN.
            let top = load_bytes::<S, K::Lane>(simd, bytemuck::cast_slice(standing.top.as_slice()));
            store(top | to_lanes::<S, K::Lane>(standing.nans), tops, row + at * lanes);
        });
    }
}
