//! Two models' blocks, part by part, so that their divergence needs no read of its own.

use fearless_simd::dispatch;

use super::math::Real;
use super::model::{Model, Scores};
use super::sweep::{Part, Pass, Sweep, Way};
use super::terms::{LogRatios, PairedOdds};
use super::{Room, figures};
use crate::Scale;
use crate::simd::{Buffer, WORD, Word, set_bits};

/// As [`fit`](super::fit) for two models on one scale, and writes each counted row's KL(a || b).
pub(crate) fn fit_pair(
    scores: [Scores<'_>; 2],
    counted: &[u64],
    rooms: [&mut Room; 2],
    out: &mut [Word<f64>],
) {
    let fits_f32 = scores.iter().all(|scores| scores.stage.job.y_pred.dtype.fits_f32());
    match scores[0].scale {
        // The logarithms of near probabilities cancel, which takes all of `f64`.
        Scale::Probabilities => of_probabilities(Pair::new(scores, counted, rooms), out),
        Scale::Logits if fits_f32 => of_logits::<f32>(Pair::new(scores, counted, rooms), out),
        Scale::Logits => of_logits::<f64>(Pair::new(scores, counted, rooms), out),
    }
}

struct Pair<'a, 'b, F> {
    a: Model<'a, 'b, F>,
    b: Model<'a, 'b, F>,
    sweep: Sweep<'a>,
    spare: &'a mut [Buffer; 2],
}

impl<'a, 'b: 'a, F: Real> Pair<'a, 'b, F> {
    fn new([a, b]: [Scores<'b>; 2], counted: &'a [u64], rooms: [&'a mut Room; 2]) -> Self {
        let (operands, [first, second]) = ([&a.stage.job.y_pred, &b.stage.job.y_pred], rooms);
        let sweep = Sweep::new(a.stage, &operands, Way::best(&operands), &mut first.sweep);
        Self {
            a: Model::new(a, counted, &sweep, &mut first.model),
            b: Model::new(b, counted, &sweep, &mut second.model),
            sweep,
            spare: &mut second.sweep.widened,
        }
    }
}

fn of_probabilities(
    Pair { mut a, mut b, mut sweep, .. }: Pair<'_, '_, f64>,
    out: &mut [Word<f64>],
) {
    let wanted = a.counted;
    for part in sweep.parts(wanted) {
        for model in [&mut a, &mut b] {
            model.prepare(&mut sweep, &part);
            model.add_up(&mut sweep, part.clone());
            model.follow_up(&mut sweep, &part);
        }
        let (sides, sums) = ([a.side().0, b.side().0], [out.as_flattened_mut()]);
        // Each model's own sums have fetched the next part.
        let part = Part { next: 0..0, ..part };
        sweep.add_up(LogRatios, Pass { sides, part, wanted, sums });
    }
    let arrays = [&*a.tops, b.tops, a.sums, b.sums].map(|all| all.as_chunks().0);
    dispatch!(sweep.level, simd => for (at, out) in out.iter_mut().enumerate() {
        figures::settle_ratios(simd, arrays.map(|all| &all[at]), out);
    });
    a.conclude(&mut sweep);
    b.conclude(&mut sweep);
}

fn of_logits<F: Real>(
    Pair { mut a, mut b, mut sweep, spare: [own_room, redo_room] }: Pair<'_, '_, F>,
    out: &mut [Word<f64>],
) {
    let (wanted, len) = (a.counted, out.len() * WORD);
    let [linear, curved] = own_room.arrays::<F, 2>(len);
    for part in sweep.parts(wanted) {
        a.prepare(&mut sweep, &part);
        b.prepare(&mut sweep, &part);
        let (side_a, [sums_a, squares_a, _]) = a.side();
        let (side_b, [sums_b, squares_b, _]) = b.side();
        let (sides, sums) =
            ([side_a, side_b], [sums_a, squares_a, sums_b, squares_b, linear, curved]);
        sweep.add_up(PairedOdds, Pass { sides, part: part.clone(), wanted, sums });
        a.follow_up(&mut sweep, &part);
        b.follow_up(&mut sweep, &part);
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
        let sides = [a.side().0.with_tops(tops_a), b.side().0.with_tops(tops_b)];
        let sums = [&mut *sums_a, squares_a, sums_b, squares_b, linear, curved];
        sweep.add_up(PairedOdds, Pass { sides, part: sweep.whole(), wanted: &unsure, sums });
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
