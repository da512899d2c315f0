//! A block's class ids as lanes, with what it takes to check them there.
//!
//! A lane holds an id's low bits, which is exact when the dtype has no more ids than the lane has
//! values. Wider ids may still be read as `i32`: one that does not fit becomes `i32::MIN`, which is
//! then neither allowed nor ignored.

use std::ops::RangeInclusive;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use smallvec::SmallVec;

use super::stage::{Stage, none_of};
use crate::array::{Converted, Operand};
use crate::rule::Classes;
use crate::simd::{Buffer, Lane, Lanes, Span, Word, bits, equal_to, load};
use crate::{Argument, DType, IGNORED, Job, NO_CLASS};

/// The ids that stay themselves when they are narrowed to `i32`.
const SHORT_IDS: RangeInclusive<i64> = i32::MIN as i64 + 1..=i32::MAX as i64;

/// A lane that ids can be read as.
pub(super) trait IdLane: Lane + Converted {}
impl<L: Lane + Converted> IdLane for L {}

pub(super) struct Ids<'a, L> {
    pub words: &'a [Word<L>],
    /// The ids that name a class, or `None` if the dtype can hold no other.
    allowed: Option<Span<L>>,
    ignored: SmallVec<[L; 4]>,
    /// Every id from 0 up to this one, but not it, is allowed and not ignored.
    plain: u64,
}

/// The bytes in the lanes that are quickest for `job`'s ids of these dtypes.
pub(super) fn lane_bytes(job: &Job<'_>, dtypes: [DType; 2]) -> usize {
    let of_size = |bytes| dtypes.iter().filter(|dtype| dtype.size() == bytes).count();
    match exact_bytes(dtypes) {
        _ if must_look_up(job) => 4,
        // Shorter lanes are quicker to work in, unless more arguments must change width.
        8 if of_size(4) >= of_size(8) && ignores_only_short_ids(job) => 4,
        bytes => bytes,
    }
}

/// The bytes in the narrowest lane that tells apart all that these dtypes can hold.
#[inline]
fn exact_bytes(dtypes: [DType; 2]) -> usize {
    let [a, b] = dtypes.map(DType::ids);
    match (*a.start().min(b.start())).abs_diff(*a.end().max(b.end())) {
        0..=0xff => 1,
        0x100..=0xffff => 2,
        0x1_0000..=0xffff_ffff => 4,
        _ => 8,
    }
}

/// Whether ids must be replaced by positions, one at a time, before lanes can check them.
fn must_look_up(job: &Job<'_>) -> bool {
    !matches!(*job.classes, Classes::Any)
        && (job.classes.bound().is_none() || !ignores_only_short_ids(job))
}

fn ignores_only_short_ids(job: &Job<'_>) -> bool {
    job.rule.options.ignore.iter().all(|id| SHORT_IDS.contains(id))
}

impl<'a, L: IdLane> Ids<'a, L> {
    /// Reads `y_true`, or a column of `y_pred`, in lanes no narrower than [`lane_bytes`] allows.
    #[inline]
    pub fn read(
        stage: &Stage<'_>,
        argument: Argument,
        operand: &'a Operand<'_>,
        buffer: &'a mut Buffer,
        scratch: &mut Buffer,
    ) -> Self {
        let words = if must_look_up(stage.job) {
            assert_eq!(size_of::<L>(), size_of::<i32>(), "positions that are looked up are i32");
            let words = buffer.words::<L>(stage.rows.len());
            look_up(stage, argument, operand, scratch, bytemuck::cast_slice_mut(words));
            words
        } else {
            stage.read(operand, buffer)
        };
        Self::of_job(stage.job, argument, operand.dtype, words)
    }

    /// For `words` as [`Self::read`] finds them.
    #[inline]
    pub fn of_job(job: &Job<'_>, argument: Argument, dtype: DType, words: &'a [Word<L>]) -> Self {
        if must_look_up(job) {
            let allowed = Some(Span::new(0..=i32::MAX.into()));
            let codes = if argument == Argument::YTrue { 1 } else { job.rule.options.ignore.len() };
            let ignored = (0..codes as i64).map(|at| L::of(i64::from(IGNORED) - at)).collect();
            return Self { words, allowed, ignored, plain: 1 << 31 };
        }
        let is_narrowed = || size_of::<L>() < exact_bytes([job.y_true.dtype, job.y_pred.dtype]);
        let allowed = match job.classes.bound() {
            Some(count) => 0..=count as i64 - 1,
            None if size_of::<L>() == size_of::<i32>() && is_narrowed() => SHORT_IDS,
            None => i64::MIN..=i64::MAX,
        };
        Self::new(words, dtype, allowed, job.rule.options.ignore.iter().copied())
    }

    /// For `words` that were read from `dtype`.
    #[inline]
    pub fn new(
        words: &'a [Word<L>],
        dtype: DType,
        allowed: RangeInclusive<i64>,
        ignore: impl Iterator<Item = i64>,
    ) -> Self {
        let held = dtype.ids();
        let allowed = *allowed.start().max(held.start())..=*allowed.end().min(held.end());
        let holds_only_ids = !dtype.is_float() && dtype.size() < size_of::<i64>();
        let mut plain = (*allowed.end() as u64).wrapping_add(1);
        let mut ignored = SmallVec::new();
        for id in ignore.filter(|id| held.contains(id)) {
            plain = plain.min(id as u64);
            ignored.push(L::of(id));
        }
        let allowed = (allowed != held || !holds_only_ids).then(|| Span::new(allowed));
        Self { words, allowed, ignored, plain }
    }

    /// Whether no id up to `ceiling` needs a check.
    pub fn is_plain(&self, ceiling: u64) -> bool {
        ceiling < self.plain
    }

    /// As labels: takes the ignored rows out of `counted`, and fails with the first row left whose
    /// id is not allowed.
    pub fn screen(&self, stage: &Stage<'_>, counted: &mut [u64]) -> Result<(), usize> {
        for &id in &self.ignored {
            let words = self.words.iter().zip(&mut *counted);
            dispatch!(stage.level, simd => for (word, counted) in stage.pacer.paced(words, 8 * size_of::<L>()) {
                *counted &= !equal_to(simd, word, id);
            });
        }
        self.check(stage, counted, &[])
    }

    /// As predictions: fails with the first counted row whose id is neither allowed nor ignored.
    pub fn check_predictions(&self, stage: &Stage<'_>, counted: &[u64]) -> Result<(), usize> {
        self.check(stage, counted, &self.ignored)
    }

    fn check(&self, stage: &Stage<'_>, counted: &[u64], excused: &[L]) -> Result<(), usize> {
        let Some(allowed) = self.allowed else { return Ok(()) };
        dispatch!(stage.level, simd => {
            let words = self.words.iter().zip(counted).enumerate();
            for (at, (word, &counted)) in stage.pacer.paced(words, 8 * size_of::<L>()) {
                let strays = allowed.outside(simd, word, counted);
                if strays != 0 {
                    none_of(strays & !among(simd, word, excused), at)?;
                }
            }
            Ok(())
        })
    }
}

/// Writes the rows where `a` and `b` are equal to `same`, and returns a ceiling: read unsigned, no
/// lane of either is above it.
///
/// The ceiling costs two operations for each vector, and usually shows that nothing needs a check.
/// It is the largest lane, except that lanes of 64 bits have no quick maximum and are ORed.
pub(super) fn mark_equal<'a, L: Lane>(
    stage: &Stage<'_>,
    a: &[Word<L>],
    b: impl ExactSizeIterator<Item = &'a Word<L>>,
    same: &mut [u64],
) -> u64 {
    let words = a.iter().zip(b).zip(same);
    dispatch!(stage.level, simd => mark_equal_with(simd, stage.pacer.paced(words, 12 * size_of::<L>())))
}

#[cfg_attr(optimized, inline(always))]
fn mark_equal_with<'a, 'b, S: Simd, L: Lane>(
    simd: S,
    words: impl Iterator<Item = ((&'a Word<L>, &'b Word<L>), &'a mut u64)>,
) -> u64 {
    let is_wide = size_of::<L>() == size_of::<u64>();
    let mut ceiling = Lanes::<S, L>::splat(simd, L::of(0)).cast_unsigned();
    for ((a, b), same) in words {
        *same = bits!(at by Lanes::<S, L>::LEN => {
            let (a, b): (Lanes<S, L>, Lanes<S, L>) = (load(simd, a, at), load(simd, b, at));
            let (first, second) = (a.cast_unsigned(), b.cast_unsigned());
            ceiling = if is_wide { ceiling | (first | second) } else { ceiling.max(first.max(second)) };
            a.simd_eq(b)
        });
    }
    let ceiling = ceiling.cast_signed();
    let lanes = ceiling.as_slice().iter();
    if is_wide {
        lanes.fold(0, |all, &lane| all | lane.into()) as u64
    } else {
        lanes.map(|lane| lane.to_u32()).fold(0, u32::max).into()
    }
}

/// Leaves only counted rows in a set.
pub(super) fn keep_counted(rows: &mut [u64], counted: &[u64]) {
    rows.iter_mut().zip(counted).for_each(|(rows, counted)| *rows &= counted);
}

#[cfg_attr(optimized, inline(always))]
fn among<S: Simd, L: Lane>(simd: S, word: &Word<L>, ids: &[L]) -> u64 {
    let mut rows = 0;
    for &id in ids {
        rows |= equal_to(simd, word, id);
    }
    rows
}

/// Writes each id's position, [`IGNORED`] or [`NO_CLASS`]. An ignored id that is a class keeps its
/// position where it is predicted. Any other gets a code of its own there, from [`IGNORED`] down,
/// so that two models' predictions can be compared.
fn look_up(
    stage: &Stage<'_>,
    argument: Argument,
    operand: &Operand<'_>,
    scratch: &mut Buffer,
    out: &mut [i32],
) {
    let (job, is_label) = (stage.job, argument == Argument::YTrue);
    let ids = scratch.elements::<i64>(stage.rows.len());
    stage.convert(operand, ids);
    dispatch!(stage.level, _ => {
        job.classes.look_up(ids, out);
        let ignore = &job.rule.options.ignore;
        for &ignored in ignore {
            let smaller = if is_label { 0 } else { ignore.iter().filter(|&&id| id < ignored).count() };
            for (out, &id) in out.iter_mut().zip(&*ids) {
                let is_marked = (id == ignored) & (is_label | (*out == NO_CLASS));
                *out = if is_marked { IGNORED - smaller as i32 } else { *out };
            }
        }
    });
}
