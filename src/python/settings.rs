//! The process's choice of instruction set and threads.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pyo3::prelude::*;

use super::refusal::because;
use crate::{Engine, Isa};

/// More threads than any machine has cores would only exhaust the system.
const MAX_THREADS: usize = 4096;

/// 0 until it is set or first needed.
static THREADS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static THIS_THREAD_LIMIT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(super) fn isa() -> PyResult<Isa> {
    static ISA: OnceLock<Result<Isa, String>> = OnceLock::new();
    let chosen = ISA.get_or_init(|| match variable("HITRATE_SIMD") {
        Some(cap) => Isa::at_most(&cap.to_lowercase()).ok_or_else(|| {
            format!("HITRATE_SIMD is {cap:?}, but must be one of {}.", Isa::NAMES.join(", "))
        }),
        None => Ok(Isa::best()),
    });
    chosen.clone().map_err(|cause| because("setting", cause))
}

#[pyfunction]
pub(super) fn simd() -> PyResult<&'static str> {
    isa().map(Isa::name)
}

#[pyfunction]
pub(super) fn get_num_threads() -> PyResult<usize> {
    if THREADS.load(Relaxed) == 0 {
        set_num_threads(match variable("HITRATE_NUM_THREADS") {
            Some(text) => text
                .parse()
                .ok()
                .filter(|n| (1..=MAX_THREADS as i128).contains(n))
                .ok_or_else(|| {
                    because(
                        "setting",
                        format!(
                            "HITRATE_NUM_THREADS is {text:?}, but must be from 1 to {MAX_THREADS}."
                        ),
                    )
                })?,
            None => Engine::usable_cores().min(MAX_THREADS) as i128,
        })?;
    }
    Ok(THREADS.load(Relaxed))
}

/// The threads for a call from this thread.
pub(super) fn threads() -> PyResult<usize> {
    Ok(get_num_threads()?.min(THIS_THREAD_LIMIT.get().unwrap_or(usize::MAX)))
}

#[pyfunction]
pub(super) fn set_num_threads(n: i128) -> PyResult<()> {
    if !(1..=MAX_THREADS as i128).contains(&n) {
        let message = format!("The number of threads must be from 1 to {MAX_THREADS}, not {n}.");
        return Err(because("setting", message));
    }
    THREADS.store(n as usize, Relaxed);
    Ok(())
}

#[pyfunction]
pub(super) fn limit_this_thread(n: Option<usize>) -> Option<usize> {
    THIS_THREAD_LIMIT.replace(n)
}

/// A variable that is empty counts as unset.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
