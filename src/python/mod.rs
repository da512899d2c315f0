//! The extension module `hitrate._core`, the only part of the crate that knows Python.
//!
//! Its interface is documented in `python/hitrate/_core.pyi`.

mod arrays;
mod ids;
mod joint;
mod loss;
mod output;
mod refusal;
mod rule;
mod run;
mod samples;
mod settings;
mod student;
mod tally;
mod text;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        ids::{digest, id_keys, match_keys},
        joint::run_jointly,
        refusal::Refusal,
        rule::PyRule,
        samples::{spreads, sum_by_cluster},
        settings::{get_num_threads, limit_this_thread, set_num_threads, simd},
        student::{student_quantile, student_tail},
        tally::PyTally,
        text::{factorize, sorted_words},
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
    const MAX_BINS: usize = crate::MAX_BINS;
    #[pymodule_export]
    const MAX_GROUPS: usize = crate::MAX_GROUPS;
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
