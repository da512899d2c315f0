//! A tally's losses as a dict.

use pyo3::prelude::*;

use crate::{Bin, LossSums};

/// The fields of [`LossSums`], with each bin as `[weight, confidence, correct]`.
#[derive(FromPyObject, IntoPyObject)]
#[pyo3(from_item_all)]
pub(super) struct SavedLoss {
    loss: f64,
    moments: [f64; 2],
    brier: f64,
    infinite_rows: u64,
    distributions: u64,
    bins: Vec<[f64; 3]>,
}

impl From<&LossSums> for SavedLoss {
    fn from(sums: &LossSums) -> Self {
        let LossSums { loss, moments, brier, infinite_rows, distributions, .. } = *sums;
        let bins = sums.bins.iter().map(|bin| [bin.weight, bin.confidence, bin.correct]).collect();
        Self { loss, moments, brier, infinite_rows, distributions, bins }
    }
}

impl From<SavedLoss> for LossSums {
    fn from(saved: SavedLoss) -> Self {
        let SavedLoss { loss, moments, brier, infinite_rows, distributions, bins } = saved;
        let bin = |[weight, confidence, correct]: [f64; 3]| Bin { weight, confidence, correct };
        let bins = bins.into_iter().map(bin).collect();
        Self { loss, moments, brier, infinite_rows, distributions, bins }
    }
}
