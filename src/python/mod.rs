//! The extension module `hitrate._core`, the only part of the crate that knows Python.
//!
//! Its interface is documented in `python/hitrate/_core.pyi`.

mod arrays;
mod ids;
mod output;
mod refusal;
mod rule;
mod run;
mod settings;
mod tally;
mod text;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

#[pyfunction]
fn pair_hits(
    hits_a: PyReadonlyArray1<'_, f32>,
    hits_b: PyReadonlyArray1<'_, f32>,
) -> PyResult<(u64, u64, u64, u64)> {
    let (isa, a, b) = (settings::isa()?, hits_a.as_slice()?, hits_b.as_slice()?);
    let paired = hits_a.py().detach(|| crate::pair_hits(isa, a, b))?;
    Ok((paired.both, paired.only_a, paired.only_b, paired.neither))
}

#[pymodule(gil_used = true)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        ids::{digest, id_keys, match_keys},
        pair_hits,
        refusal::Refusal,
        rule::PyRule,
        settings::{get_num_threads, limit_this_thread, set_num_threads, simd},
        tally::PyTally,
        text::factorize,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "Python's name")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const IGNORED: i32 = crate::IGNORED;
    #[pymodule_export]
    const NO_CLASS: i32 = crate::NO_CLASS;
    #[pymodule_export]
    const IGNORED_PREDICTION: i32 = crate::IGNORED_PREDICTION;
    #[pymodule_export]
    const MAX_CLASSES: usize = crate::MAX_CLASSES;
    #[pymodule_export]
    const MAX_CLASS_ID: usize = crate::MAX_CLASS_ID;
    #[pymodule_export]
    const MAX_CONFUSION_CLASSES: usize = crate::MAX_CONFUSION_CLASSES;
    #[pymodule_export]
    const MAX_FLOAT_ID: u64 = crate::MAX_FLOAT_ID;
    #[pymodule_export]
    const MAX_WEIGHT: f64 = crate::MAX_WEIGHT;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("FAULTS", super::refusal::faults(module.py())?)
    }
}
