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

use fearless_simd::{Level, dispatch};

use crate::array::Operand;
use keys::{Keys, Lane, WithKeys, with_keys};
use lanes::{BEST, BEST_AND_RANK, Goal, ONE_HOT};
pub(crate) use one_hot::OneHot;

/// The rank of a row that is a hit at no `k`.
pub(crate) const MISS: i32 = i32::MAX;

/// Rows of up to this many bytes are quicker several to a vector.
const MAX_NARROW_BYTES: usize = 800;
/// The same for a rank, which is twice the narrow kernel's work and no more of the wide one's.
const MAX_NARROW_RANK_BYTES: usize = 512;
/// Shorter runs leave too many of a vector's lanes empty to be read plane by plane.
const MIN_PLANAR_RUN: usize = 8;

/// What to find out about a block of scores.
#[derive(Clone, Copy, Default)]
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

/// The kernels' working memory: words that any lane type can be laid over.
pub(crate) type Memory = Vec<i64>;

/// A block of rows to scan, and where the verdicts go.
pub(crate) struct Scan<'a> {
    pub level: Level,
    pub operand: &'a Operand<'a>,
    pub rows: Range<usize>,
    pub memory: &'a mut Memory,
    pub out: Verdicts<'a>,
}

impl Scan<'_> {
    /// Ranks each row's label among its scores, and finds the predictions if they are asked for.
    pub fn scores(self, ranking: Ranking<'_>) {
        with_keys(self.operand.dtype, (self, Some(ranking)));
    }

    /// Writes each row's label as its prediction, or the code that [`OneHot::explain`] explains.
    pub fn one_hot(self) {
        with_keys(OneHot::dtype(self.operand.dtype), (self, None));
    }

    fn by_lanes<K: Keys, const GOAL: Goal>(self, keys: K, ranking: Ranking<'_>) {
        if is_planar(self.operand) {
            dispatch!(self.level, simd => planar::scan::<_, K, GOAL>(simd, keys, self, ranking));
        } else {
            dispatch!(self.level, simd => narrow::scan::<_, K, GOAL>(simd, keys, self, ranking));
        }
    }
}

impl WithKeys for (Scan<'_>, Option<Ranking<'_>>) {
    fn run<K: Keys>(self, keys: K) {
        let (scan, ranking) = self;
        let ranks = ranking.is_some_and(|ranking| !ranking.is_top_1());
        let most_bytes = if ranks { MAX_NARROW_RANK_BYTES } else { MAX_NARROW_BYTES };
        // The narrow kernel keeps a class number in each lane.
        let narrow = scan.operand.row_bytes() <= most_bytes
            && scan.operand.columns.len <= K::Lane::MAX_CLASSES;
        match (ranking, narrow || is_planar(scan.operand)) {
            (None, true) => scan.by_lanes::<K, ONE_HOT>(keys, Ranking::default()),
            (Some(ranking), true) if ranks => scan.by_lanes::<K, BEST_AND_RANK>(keys, ranking),
            (Some(ranking), true) => scan.by_lanes::<K, BEST>(keys, ranking),
            (None, false) => dispatch!(scan.level, simd => wide::one_hot(simd, keys, scan)),
            (Some(ranking), false) => {
                dispatch!(scan.level, simd => wide::scores(simd, keys, scan, ranking))
            }
        }
    }
}
