//! The kernels of the loss: from rows of scores to their loss, confidence, Brier score and divergence.
//!
//! A [`scan`](crate::scan) finds each row's largest score, or [`peak`] does if the row is long. While
//! the scores are still in a cache, one more pass adds up some [`terms`] over the classes, and
//! [`figures`] follow from those sums. The pass is written once for each shape of vector, whatever
//! the terms are:
//!
//! | Kernel     | Layout                                | A vector holds            |
//! |------------|---------------------------------------|---------------------------|
//! | [`along`]  | long rows                             | part of one row           |
//! | [`across`] | short rows, or the class axis outside | one class of several rows |
//!
//! Scores are worked in `f32` if that holds their dtype, and otherwise in `f64`.

mod across;
mod along;
pub(crate) mod binary;
mod distribution;
mod figures;
mod math;
mod model;
mod pair;
mod peak;
mod quad;
mod soft_labels;
mod sweep;
mod terms;
mod tile;

use math::Real;
use model::Model;
pub(crate) use model::{ScanPart, Scores, Sheet, flaw};
pub(crate) use pair::fit_pair;
pub(crate) use soft_labels::keep_soft;
use sweep::{Sweep, Way};
pub(crate) use tile::Tile;

/// Working memory for one model.
#[derive(Default)]
pub(crate) struct Room {
    sweep: sweep::Room,
    model: model::Room,
}

/// Scans a block's scores, and fills in the sheet for its counted rows.
pub(crate) fn fit(scores: Scores<'_>, counted: &[u64], room: &mut Room) {
    fn fit_in<F: Real>(scores: Scores<'_>, counted: &[u64], room: &mut Room) {
        let (stage, operands) = (scores.stage, [&scores.stage.job.y_pred]);
        let mut sweep = Sweep::new(stage, &operands, Way::best(&operands), &mut room.sweep);
        let mut model = Model::<F>::new(scores, counted, &sweep, &mut room.model);
        for part in sweep.parts(counted) {
            model.prepare(&mut sweep, &part);
            model.add_up(&mut sweep, part.clone());
            model.follow_up(&mut sweep, &part);
        }
        model.conclude(&mut sweep);
    }
    let fit_in =
        if scores.stage.job.y_pred.dtype.fits_f32() { fit_in::<f32> } else { fit_in::<f64> };
    fit_in(scores, counted, room);
}
