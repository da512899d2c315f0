//! The kernels: from rows of scores, or of one-hot labels, to a prediction or a rank for each row.
//!
//! Each is written once, for every element width and instruction set. The layout picks one:
//!
//! | Kernel     | Layout                                     | A vector holds            |
//! |------------|--------------------------------------------|---------------------------|
//! | [`wide`]   | long rows                                  | part of one row           |
//! | [`medium`] | rows of a few vectors, for a rank alone    | part of one row           |
//! | [`narrow`] | short rows                                 | one class of several rows |
//! | [`planar`] | class axis outside (NCHW, Fortran, frames) | one class of several rows |
//! | [`tiled`]  | short rows, transposed for their loss      | one class of several rows |

mod ahead;
mod keys;
mod medium;
mod narrow;
mod one_hot;
mod planar;
mod standing;
mod standings;
mod tiled;
mod wide;

use std::ops::Range;

use fearless_simd::Level;

use crate::array::{Operand, Pacer, Run};
use crate::simd::{Buffer, LINE, Lane, WORD};
use keys::{Keys, WithKeys, with_keys};
pub(crate) use one_hot::OneHot;
use standing::{BEST, BEST_AND_RANK, Goal, ONE_HOT, RANK};
pub(crate) use tiled::Tiled;

/// Rows of up to this many bytes are quicker several to a vector.
const MAX_NARROW_BYTES: usize = 800;
/// The same for a rank, which is twice the narrow kernel's work and no more of the wide one's.
const MAX_NARROW_RANK_BYTES: usize = 512;

/// Without predictions, rows of this many bytes are quicker one at a time.
const MIN_MEDIUM_BYTES: usize = 192;
/// The same for a rank.
const MIN_MEDIUM_RANK_BYTES: usize = 128;

/// What to find out about a block of scores.
#[derive(Clone, Copy, Default)]
pub(crate) struct Ranking<'a> {
    /// Each counted row's label, as a column. Kernels clamp them, and so take any value.
    pub labels: &'a [i32],
    /// One bit for each row whose result is needed.
    pub counted: &'a [u64],
    /// Ranks from this one up need not be told apart.
    pub limit: i32,
    /// Whether the label wins ties.
    pub optimistic: bool,
    pub with_predictions: bool,
}

impl Ranking<'_> {
    /// Whether the prediction alone tells a hit from a miss.
    pub fn is_top_1(&self) -> bool {
        self.limit == 1 && !self.optimistic
    }
}

/// The results, with one entry for each row of a block.
pub(crate) struct Found<'a> {
    /// The first column with the largest score, or [`NO_CLASS`](crate::NO_CLASS) for a NaN.
    pub predictions: &'a mut [i32],
    /// The label's rank, as far as any `k` can tell, or [`Self::MISS`].
    pub ranks: &'a mut [i32],
}

impl Found<'_> {
    /// The rank of a row that is a hit at no `k`.
    pub const MISS: i32 = -1;

    /// Entries for `rows` rows, and for a last vector that starts at any of them.
    pub fn room(buffer: &mut Buffer, rows: usize) -> &mut [i32] {
        buffer.elements(rows + WORD)
    }

    /// The entries of each vector of a run's rows. The last may reach past the run.
    #[cfg_attr(optimized, inline(always))]
    fn vectors(&mut self, run: Run, lanes: usize) -> impl ExactSizeIterator<Item = Found<'_>> {
        let rows = run.start..run.start + run.len.next_multiple_of(lanes);
        let predictions = self.predictions[rows.clone()].chunks_exact_mut(lanes);
        let vectors = predictions.zip(self.ranks[rows].chunks_exact_mut(lanes));
        vectors.map(|(predictions, ranks)| Found { predictions, ranks })
    }
}

/// A block of rows to scan, and where the results go.
pub(crate) struct Scan<'a> {
    pub level: Level,
    pub pacer: &'a Pacer,
    pub operand: &'a Operand<'a>,
    pub rows: Range<usize>,
    pub scratch: &'a mut Buffer,
    pub out: Found<'a>,
}

impl Scan<'_> {
    /// Finds the predictions if they are asked for, and what tells a hit from a miss. Returns
    /// whether that is the ranks; otherwise it is the predictions.
    pub fn scores(self, ranking: Ranking<'_>) -> bool {
        with_keys(self.operand.dtype, (self, ranking))
    }

    /// Writes each row's label as its prediction, or the code that [`OneHot::explain`] explains.
    pub fn one_hot(self) {
        with_keys(OneHot::dtype(self.operand.dtype), self);
    }

    /// Whether each lane is to take a row of its own.
    fn is_by_lanes<K: Keys>(&self, most_bytes: usize) -> bool {
        const { assert!(MAX_NARROW_RANK_BYTES <= MAX_NARROW_BYTES) };
        // Whatever is left to the wide kernel has a whole stretch.
        const { assert!(MAX_NARROW_RANK_BYTES / size_of::<K::Lane>() + 1 >= wide::stretch::<K>()) };
        const { assert!(K::Lane::MAX_CLASSES >= wide::stretch::<K>() - 1) };
        // The narrow kernel keeps a class number in each lane.
        self.operand.is_planar()
            || self.operand.row_bytes() <= most_bytes
                && self.operand.columns.len <= K::Lane::MAX_CLASSES
    }

    fn by_lanes<K: Keys, const GOAL: Goal>(self, keys: K, ranking: Ranking<'_>) {
        if self.operand.is_planar() {
            planar::scan::<K, GOAL>(keys, self, ranking);
        } else {
            narrow::scan::<K, GOAL>(keys, self, ranking);
        }
    }
}

impl WithKeys for (Scan<'_>, Ranking<'_>) {
    type Output = bool;

    fn run<K: Keys>(self, keys: K) -> bool {
        let (scan, ranking) = self;
        let ranks = !ranking.is_top_1();
        let fewest = if ranks { MIN_MEDIUM_RANK_BYTES } else { MIN_MEDIUM_BYTES };
        const { assert!(MIN_MEDIUM_RANK_BYTES >= LINE, "a row fills the widest vector") };
        if !ranking.with_predictions
            && scan.operand.has_contiguous_rows()
            && (fewest..=ahead::MAX_BYTES).contains(&scan.operand.row_bytes())
        {
            medium::ranks(keys, scan, ranking);
            return true;
        }
        if !scan.is_by_lanes::<K>(if ranks { MAX_NARROW_RANK_BYTES } else { MAX_NARROW_BYTES }) {
            wide::scores(keys, scan, ranking);
            return true;
        }
        if !ranks {
            scan.by_lanes::<K, BEST>(keys, ranking);
        } else if const { K::IS_FLOAT } && !ranking.with_predictions {
            // Integer scores are too rare to earn copies of this one.
            scan.by_lanes::<K, RANK>(keys, ranking);
        } else {
            scan.by_lanes::<K, BEST_AND_RANK>(keys, ranking);
        }
        ranks
    }
}

impl WithKeys for Scan<'_> {
    type Output = ();

    fn run<K: Keys>(self, keys: K) {
        if self.is_by_lanes::<K>(MAX_NARROW_BYTES) {
            self.by_lanes::<K, ONE_HOT>(keys, Ranking::default());
        } else {
            wide::one_hot(keys, self);
        }
    }
}
