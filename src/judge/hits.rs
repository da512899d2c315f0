//! Rows that were judged before, and hold only 1 for a hit, 0 for a miss or NaN if ignored.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::stage::{Stage, none_of};
use super::{Buffers, Marks};
use crate::array::{Converted, Operand};
use crate::simd::{Buffer, Word, bits, load};
use crate::{Argument, Error, Fault};

/// The rows of a word that hold each result.
#[derive(Clone, Copy)]
struct Results {
    hits: u64,
    misses: u64,
    ignored: u64,
}

pub(super) fn read(
    stage: &Stage<'_>,
    buffers: &mut Buffers,
    marks: &mut Marks,
) -> Result<(), Error> {
    let (job, buffer) = (stage.job, &mut buffers.predictions);
    let (labels, given) = (sorted(stage, &job.y_true, buffer), sorted(stage, &job.y_pred, buffer));
    let words = labels.iter().zip(given).zip(&mut marks.counted).zip(&mut marks.correct);
    for (word, (((labels, given), counted), correct)) in words.enumerate() {
        let refuse = |fault| move |row| stage.refuse(Argument::YPred, &job.y_pred, row, fault);
        none_of(*counted & !(given.hits | given.misses | given.ignored), word)
            .map_err(refuse(Fault::NotAHit))?;
        none_of(*counted & (given.ignored ^ labels.ignored), word)
            .map_err(refuse(Fault::IgnoredByOne))?;
        *counted &= !given.ignored;
        *correct = *counted & given.hits;
    }
    marks.hit_where_correct();
    Ok(())
}

fn sorted(stage: &Stage<'_>, operand: &Operand<'_>, buffer: &mut Buffer) -> Vec<Results> {
    if operand.dtype.fits_f32() {
        let words = stage.read::<f32>(operand, buffer);
        dispatch!(stage.level, simd => sort_words(simd, words))
    } else {
        let words = stage.read::<f64>(operand, buffer);
        dispatch!(stage.level, simd => sort_words(simd, words))
    }
}

#[cfg_attr(optimized, inline(always))]
fn sort_words<S: Simd, F: Converted + SimdFloatElement>(
    simd: S,
    words: &[Word<F>],
) -> Vec<Results> {
    let (lanes, [zero, one]) = (F::Native::<S>::LEN, [0.0, 1.0].map(F::convert::<f64>));
    let mut results = Vec::with_capacity(words.len());
    for word in words {
        results.push(Results {
            hits: bits!(at by lanes => load::<S, F::Native<S>>(simd, word, at).simd_eq(one)),
            misses: bits!(at by lanes => load::<S, F::Native<S>>(simd, word, at).simd_eq(zero)),
            ignored: bits!(at by lanes => load::<S, F::Native<S>>(simd, word, at).is_nan()),
        });
    }
    results
}
