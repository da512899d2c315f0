//! One-hot labels that are not a single 1 among zeros, which have no loss.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::math::Real;
use super::quad::Vector;
use super::sweep::{Pass, Side, Sweep, Way};
use super::{Room, terms};
use crate::array::Operand;
use crate::judge::Stage;
use crate::simd::{WORD, Word, bits, load};

/// Scans some rows of a block, from an operand that fetches nothing.
type ScanLabels<'a> = &'a mut dyn FnMut(&Operand<'_>, Range<usize>);

/// Has the labels of `rows` scanned part by part, and leaves only the soft ones in `rows`.
pub(crate) fn keep_soft(
    stage: &Stage<'_>,
    scan: ScanLabels<'_>,
    rows: &mut [u64],
    room: &mut Room,
) {
    let keep = if stage.job.y_true.dtype.fits_f32() { keep_in::<f32> } else { keep_in::<f64> };
    keep(stage, scan, rows, room);
}

fn keep_in<F: Real>(stage: &Stage<'_>, scan: ScanLabels<'_>, rows: &mut [u64], room: &mut Room) {
    let (labels, len) = (&stage.job.y_true, rows.len() * WORD);
    // The scan reads the labels where they lie, so a tile would serve only the sums.
    let way = match Way::best(&[labels]) {
        Way::Tiled => Way::Across,
        way => way,
    };
    let (mut sweep, cached) = (Sweep::new(stage, &[labels], way, &mut room.sweep), labels.cached());
    let [sums, unused] = room.model.arrays.arrays::<F, 2>(len);
    for part in sweep.parts(rows) {
        let part_rows = part.rows.clone();
        let sides = [Side { operand: labels, tops: unused, predictions: &mut [], tile: &[] }];
        sweep.add_up(terms::Ones, Pass { sides, part, wanted: rows, sums: [sums] });
        scan(&cached, part_rows);
    }
    dispatch!(stage.level, simd => for (rows, sums) in rows.iter_mut().zip(sums.as_chunks().0) {
        *rows &= !are_one(simd, sums);
    });
}

#[cfg_attr(optimized, inline(always))]
fn are_one<S: Simd, F: Real>(simd: S, sums: &Word<F>) -> u64 {
    bits!(at by Vector::<S, F>::LEN => load::<S, Vector<S, F>>(simd, sums, at).simd_eq(F::of(1.0)))
}
