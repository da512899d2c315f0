//! The results that a job can write for each row.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::judge::{Positions, Sides, Stage, Verdicts};
use crate::simd::{Lane, WORD, Word, has_bit, set_bits, store};
use crate::{IGNORED, IGNORED_PREDICTION, NO_CLASS, Predictions};

/// The part of each output that is still to be written.
pub(super) struct PerRow<'a> {
    pub hits: Option<&'a mut [f32]>,
    pub outcomes: Option<&'a mut [[i32; 2]]>,
    pub losses: Option<&'a mut [f64]>,
    pub confidences: Option<&'a mut [f64]>,
}

impl PerRow<'_> {
    /// Splits off the first `rows` rows.
    pub fn take(&mut self, rows: usize) -> Self {
        Self {
            hits: self.hits.as_mut().and_then(|out| out.split_off_mut(..rows)),
            outcomes: self.outcomes.as_mut().and_then(|out| out.split_off_mut(..rows)),
            losses: self.losses.as_mut().and_then(|out| out.split_off_mut(..rows)),
            confidences: self.confidences.as_mut().and_then(|out| out.split_off_mut(..rows)),
        }
    }

    /// Writes the next block's rows.
    pub fn write(&mut self, stage: &Stage<'_>, verdicts: &Verdicts<'_>) {
        let (Self { hits, outcomes, losses, confidences }, counted) =
            (self.take(verdicts.rows), &verdicts.marks.counted);
        if let (Some(out), Some(hits)) = (hits, verdicts.marks.hits().next()) {
            write_hits(stage, counted, hits, out);
        }
        if let Some(fits) = &verdicts.fits {
            losses.into_iter().for_each(|out| write_values(fits.loss, counted, out));
            confidences.into_iter().for_each(|out| write_values(fits.confidence, counted, out));
        }
        let no_class = match stage.job.rule.options.predictions {
            Predictions::Classes | Predictions::Ranked => IGNORED_PREDICTION,
            _ => NO_CLASS,
        };
        match (outcomes, verdicts.positions) {
            (Some(out), Some(Positions::Bytes(sides))) => {
                write_outcomes(sides, counted, no_class, out)
            }
            (Some(out), Some(Positions::Ints(sides))) => {
                write_outcomes(sides, counted, no_class, out)
            }
            _ => {}
        }
    }
}

fn write_hits(stage: &Stage<'_>, counted: &[u64], hits: &[u64], out: &mut [f32]) {
    #[cfg_attr(optimized, inline(always))]
    fn write_word<S: Simd>(simd: S, counted: u64, hits: u64, out: &mut Word<f32>) {
        let [miss, hit, ignored] = [0.0, 1.0, f32::NAN];
        for at in (0..WORD).step_by(S::f32s::LEN) {
            let is_hit = S::mask32s::from_bitmask(simd, hits >> at);
            let mut results = is_hit.select(S::f32s::splat(simd, hit), S::f32s::splat(simd, miss));
            if counted != u64::MAX {
                let is_counted = S::mask32s::from_bitmask(simd, counted >> at);
                results = is_counted.select(results, S::f32s::splat(simd, ignored));
            }
            store(results, out, at);
        }
    }
    let (words, rest) = out.as_chunks_mut();
    dispatch!(stage.level, simd => {
        for ((out, &counted), &hits) in stage.pacer.paced(words.iter_mut().zip(counted).zip(hits), 100) {
            write_word(simd, counted, hits, out);
        }
        if let Some((&counted, &hits)) = counted.get(words.len()).zip(hits.get(words.len())) {
            let mut last = [0.0; WORD];
            write_word(simd, counted, hits, &mut last);
            rest.copy_from_slice(&last[..rest.len()]);
        }
    });
}

fn write_values(values: &[Word<f64>], counted: &[u64], out: &mut [f64]) {
    out.copy_from_slice(&values.as_flattened()[..out.len()]);
    for (out, &counted) in out.chunks_mut(WORD).zip(counted) {
        let ignored = !counted & (u64::MAX >> (WORD - out.len()));
        set_bits(ignored).for_each(|row| out[row] = f64::NAN);
    }
}

fn write_outcomes<L: Lane>(
    sides: Sides<'_, L>,
    counted: &[u64],
    no_class: i32,
    out: &mut [[i32; 2]],
) {
    for (row, out) in out.iter_mut().enumerate() {
        let (label, prediction) = sides.at(row);
        let prediction =
            if (prediction as usize) < sides.classes { prediction as i32 } else { no_class };
        *out = if has_bit(counted, row) { [label as i32, prediction] } else { [IGNORED, NO_CLASS] };
    }
}
