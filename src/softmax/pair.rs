//! Two models' blocks, part by part, so that their divergence needs no read of its own.

use fearless_simd::dispatch;

use super::math::Real;
use super::model::{self, Model, Scores};
use super::sweep::{Part, Pass, Sweep};
use super::terms::{LogRatios, PairedOdds};
use super::{Room, figures};
use crate::Scale;
use crate::simd::{Buffer, WORD, Word, set_bits};

/// As [`fit`](super::fit) for two models on one scale, and writes each counted row's KL(a || b).
pub(crate) fn fit_pair(
    [a, b]: [Scores<'_>; 2],
    counted: &[u64],
    [first, second]: [&mut Room; 2],
    out: &mut [Word<f64>],
) {
    let operands = [&a.stage.job.y_pred, &b.stage.job.y_pred];
    let sweep = Sweep::new(a.stage, &operands, &mut first.sweep);
    let (rooms, spare) = ([&mut first.model, &mut second.model], &mut second.sweep.widened);
    match a.scale {
        // The logarithms of near probabilities cancel, which takes all of `f64`.
        Scale::Probabilities => {
            of_probabilities(models([a, b], counted, &sweep, rooms), sweep, out)
        }
        Scale::Logits if operands.iter().all(|operand| operand.dtype.fits_f32()) => {
            of_logits::<f32>(models([a, b], counted, &sweep, rooms), sweep, spare, out);
        }
        Scale::Logits => {
            of_logits::<f64>(models([a, b], counted, &sweep, rooms), sweep, spare, out)
        }
    }
}

fn models<'a, 'b, F: Real>(
    [a, b]: [Scores<'b>; 2],
    counted: &'a [u64],
    sweep: &Sweep<'_>,
    [first, second]: [&'a mut model::Room; 2],
) -> [Model<'a, 'b, F>; 2] {
    [Model::new(a, counted, sweep, first), Model::new(b, counted, sweep, second)]
}

fn of_probabilities(
    [mut a, mut b]: [Model<'_, '_, f64>; 2],
    mut sweep: Sweep<'_>,
    out: &mut [Word<f64>],
) {
    let (operands, wanted) = ([a.operand, b.operand], a.counted);
    for part in sweep.parts(wanted) {
        for model in [&mut a, &mut b] {
            model.scan(&mut sweep, &part);
            model.add_up(&mut sweep, Part { next: 0..0, ..part.clone() });
        }
        let (tops, sums) = ([&*a.tops, &*b.tops], [out.as_flattened_mut()]);
        sweep.add_up(
            LogRatios,
            Pass { operands, tiles: [a.tile, b.tile], part, wanted, tops, sums },
        );
    }
    let arrays = [&*a.tops, b.tops, a.sums, b.sums].map(|all| all.as_chunks().0);
    dispatch!(sweep.level, simd => for (at, out) in out.iter_mut().enumerate() {
        figures::settle_ratios(simd, arrays.map(|all| &all[at]), out);
    });
    a.conclude(&mut sweep);
    b.conclude(&mut sweep);
}

fn of_logits<F: Real>(
    [mut a, mut b]: [Model<'_, '_, F>; 2],
    mut sweep: Sweep<'_>,
    [own_room, redo_room]: &mut [Buffer; 2],
    out: &mut [Word<f64>],
) {
    let (operands, wanted, len) = ([a.operand, b.operand], a.counted, out.len() * WORD);
    let [linear, curved] = own_room.arrays::<F, 2>(len);
    for part in sweep.parts(wanted) {
        a.scan(&mut sweep, &part);
        b.scan(&mut sweep, &part);
        let sums = [&mut *a.sums, a.squares, b.sums, b.squares, linear, curved];
        let (tiles, tops) = ([&*a.tile, &*b.tile], [&*a.tops, &*b.tops]);
        sweep.add_up(PairedOdds, Pass { operands, tiles, part, wanted, tops, sums });
    }
    let mut unsure = wanted.to_vec();
    divergences(&sweep, [a.tops, b.tops, a.sums, b.sums, linear, curved], &mut unsure, out);

    // A few rows cancel too much for `f32`, or hold logits that are too far apart.
    if size_of::<F>() < size_of::<f64>() && unsure.iter().any(|&rows| rows != 0) {
        let [tops_a, tops_b, sums_a, squares_a, sums_b, squares_b, linear, curved] =
            redo_room.arrays::<f64, 8>(len);
        for (wide, tops) in [(&mut *tops_a, &*a.tops), (&mut *tops_b, &*b.tops)] {
            wide.iter_mut().zip(tops).for_each(|(wide, &top)| *wide = top.into());
        }
        let (tops, sums) =
            ([&*tops_a, &*tops_b], [&mut *sums_a, squares_a, sums_b, squares_b, linear, curved]);
        sweep.add_up(
            PairedOdds,
            Pass { operands, tiles: [&[]; 2], part: sweep.whole(), wanted: &unsure, tops, sums },
        );
        divergences(&sweep, [tops_a, tops_b, sums_a, sums_b, linear, curved], &mut unsure, out);
    }
    a.conclude(&mut sweep);
    b.conclude(&mut sweep);
}

/// Writes those of `rows`, and leaves in it the ones that are not precise.
fn divergences<F: Real>(
    sweep: &Sweep<'_>,
    arrays: [&[F]; 6],
    rows: &mut [u64],
    out: &mut [Word<f64>],
) {
    let arrays = arrays.map(|all| all.as_chunks().0);
    let (mut found, mut room) = ([0.0; WORD], [[0.0; WORD]; 6]);
    let words = sweep.pacer.paced(rows.iter_mut().zip(out).enumerate(), 1000);
    dispatch!(sweep.level, simd => for (at, (rows, out)) in words.filter(|(_, (rows, _))| **rows != 0) {
        let unsure = figures::divergences(simd, arrays.map(|all| &all[at]), &mut room, &mut found);
        set_bits(!*rows).for_each(|row| found[row] = out[row]);
        (*out, *rows) = (found, *rows & unsure);
    });
}
