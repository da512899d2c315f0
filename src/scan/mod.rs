//! The kernels: from rows of scores, or of one-hot labels, to one verdict per row.
//!
//! Each is written once, for every element width and instruction set. The layout picks one:
//!
//! | Kernel     | Layout                              | A vector holds             |
//! |------------|-------------------------------------|----------------------------|
//! | [`wide`]   | long rows                           | part of one row            |
//! | [`narrow`] | short rows                          | one class of several rows  |
//! | [`planar`] | class axis outside (NCHW, Fortran)  | one class of several rows  |

mod keys;
mod lanes;
mod narrow;
mod one_hot;
mod planar;
mod wide;

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use crate::operand::Operand;
use keys::{Keys, Lane, with_keys};
use lanes::{BEST, BEST_AND_RANK, Goal, ONE_HOT};
pub(crate) use one_hot::OneHot;

/// The rank of a row that is a hit at no `k`.
pub(crate) const MISS: i32 = i32::MAX;

/// Rows of up to this many classes are quicker several to a vector.
const MAX_NARROW_CLASSES: usize = 192;
/// Shorter runs leave too many of a vector's lanes empty to be read plane by plane.
const MIN_PLANAR_RUN: usize = 8;

/// What to find out about a block of scores.
#[derive(Clone, Copy)]
pub(crate) struct Ranking<'a> {
    /// Each row's label: a column, or negative for a row whose verdict is not needed.
    pub labels: &'a [i32],
    /// Ranks from this one up need not be told apart.
    pub limit: i32,
    /// Whether the label wins ties.
    pub optimistic: bool,
    pub with_predictions: bool,
}

impl Ranking<'_> {
    /// Whether the prediction alone tells a hit from a miss.
    fn is_top_1(&self) -> bool {
        self.limit == 1 && !self.optimistic
    }
}

/// One entry per row of a block.
pub(crate) struct Verdicts<'a> {
    pub predictions: &'a mut [i32],
    pub ranks: &'a mut [i32],
}

/// Whether rows lie closer together than the classes of one row.
pub(crate) fn is_planar(operand: &Operand<'_>) -> bool {
    let Operand { inner, columns, .. } = operand;
    let apart = columns.stride.unsigned_abs();
    inner.len >= MIN_PLANAR_RUN
        && inner.stride.unsigned_abs() < apart
        && apart > operand.dtype.size()
}

/// Runs the kernels, and owns their working memory.
#[derive(Default)]
pub(crate) struct Scanner {
    /// Words that any lane type can be laid over.
    memory: Vec<i64>,
    /// For one-hot labels, where each row's largest entry last occurs.
    lasts: Vec<i32>,
}

impl Scanner {
    /// Ranks each row's label among its scores, and finds the predictions if they are asked for.
    pub fn scores(
        &mut self,
        level: Level,
        scores: &Operand<'_>,
        rows: Range<usize>,
        ranking: Ranking<'_>,
        out: Verdicts<'_>,
    ) {
        with_keys!(scores.dtype, keys => {
            let task = Task { operand: scores, rows, keys, ranking, out };
            if task.is_wide() {
                dispatch!(level, simd => wide::scores(simd, task));
            } else if ranking.is_top_1() {
                self.by_lanes::<_, BEST>(level, task);
            } else {
                self.by_lanes::<_, BEST_AND_RANK>(level, task);
            }
        });
    }

    /// Finds each row's label, or the negative code that [`OneHot::explain`] explains.
    pub fn one_hot(
        &mut self,
        level: Level,
        labels: &Operand<'_>,
        rows: Range<usize>,
        out: &mut [i32],
    ) {
        let mut lasts = std::mem::take(&mut self.lasts);
        lasts.resize(out.len(), 0);
        with_keys!(OneHot::dtype(labels.dtype), keys => {
            let ranking = Ranking { labels: &[], limit: 1, optimistic: false, with_predictions: true };
            let out = Verdicts { predictions: out, ranks: &mut lasts };
            let task = Task { operand: labels, rows, keys, ranking, out };
            if task.is_wide() {
                dispatch!(level, simd => wide::one_hot(simd, task));
            } else {
                self.by_lanes::<_, ONE_HOT>(level, task);
            }
        });
        self.lasts = lasts;
    }

    fn by_lanes<K: Keys, const GOAL: Goal>(&mut self, level: Level, task: Task<'_, K>) {
        if is_planar(task.operand) {
            dispatch!(level, simd => planar::scan::<_, K, GOAL>(simd, task, &mut self.memory));
        } else {
            dispatch!(level, simd => narrow::scan::<_, K, GOAL>(simd, task, &mut self.memory));
        }
    }
}

/// What a kernel is given.
struct Task<'a, K> {
    operand: &'a Operand<'a>,
    rows: Range<usize>,
    keys: K,
    ranking: Ranking<'a>,
    out: Verdicts<'a>,
}

impl<K: Keys> Task<'_, K> {
    fn is_wide(&self) -> bool {
        // The narrow kernel keeps a class number in each lane.
        let most = MAX_NARROW_CLASSES.min(K::Lane::MAX_CLASSES);
        self.operand.columns.len > most && !is_planar(self.operand)
    }
}

/// The widest vector of `K`'s lanes that `S` has.
type Vector<S, K> = <<K as Keys>::Lane as fearless_simd::SimdIntElement>::Native<S>;

#[inline(always)]
fn load<S: Simd, K: Keys>(simd: S, bytes: &[u8]) -> Vector<S, K> {
    use fearless_simd::prelude::*;
    Bytes::from_bytes(SimdBase::from_slice(simd, bytes))
}
