//! Runs work on the process's engine, without the interpreter's lock if it is long.

use std::sync::OnceLock;

use pyo3::prelude::*;

use super::settings;
use crate::{Engine, Error};

/// Shorter jobs keep the lock: taking it back from a busy thread can cost milliseconds.
const DETACH_BYTES: usize = 256 << 10;

pub(super) fn run<T: Send>(
    py: Python<'_>,
    bytes: usize,
    is_parallel: bool,
    work: impl FnOnce(&Engine<'_>) -> Result<T, Error> + Send,
) -> PyResult<T> {
    // The engine takes the pool's lock. Doing that under the interpreter's means no fork holds it.
    let threads = settings::threads()?;
    let engine = Engine::new(settings::isa()?, if is_parallel { threads } else { 1 });
    if bytes < DETACH_BYTES {
        return Ok(work(&engine)?);
    }
    let signal = OnceLock::new();
    let interrupt = || {
        let raised = Python::try_attach(|py| py.check_signals().err()).flatten();
        raised.is_some_and(|error| signal.set(error).is_ok())
    };
    let engine = engine.interrupted_by(&interrupt);
    let result = py.detach(move || work(&engine));
    signal.into_inner().map_or_else(|| Ok(result?), Err)
}
