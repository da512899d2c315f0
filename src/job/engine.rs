//! Running tasks on several threads, with the result that one thread would give.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::pool::Pool;
use crate::{Error, Isa};

/// How often the interrupt callback is asked. For Python, each time takes the interpreter's lock.
const INTERRUPT_PERIOD: Duration = Duration::from_millis(100);

/// Results that may wait for an earlier task before the threads pause. This bounds memory.
const MAX_WAITING: usize = 256;

/// The instruction set and the threads that a [`Job`](crate::Job) runs on.
///
/// Neither changes a count. A loss may differ in its last digits between instruction sets.
/// Make an engine after a fork, not before.
#[derive(Clone)]
pub struct Engine<'a> {
    pub(crate) isa: Isa,
    helpers: usize,
    pool: Option<Arc<Pool>>,
    interrupt: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl Default for Engine<'_> {
    /// The best instruction set, on every usable core.
    fn default() -> Self {
        Self::new(Isa::best(), Self::usable_cores())
    }
}

impl<'a> Engine<'a> {
    /// An engine that uses at most `threads` threads, the caller's included.
    pub fn new(isa: Isa, threads: usize) -> Self {
        let helpers = threads.saturating_sub(1);
        let pool = if helpers > 0 { Pool::with_at_least(helpers) } else { None };
        Self { isa, helpers, pool, interrupt: None }
    }

    /// Has the calling thread ask `interrupt` ten times a second whether to stop.
    #[must_use]
    pub fn interrupted_by(self, interrupt: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { interrupt: Some(interrupt), ..self }
    }

    /// The cores that this process may use, given its affinity and its CPU quota.
    pub fn usable_cores() -> usize {
        static CORES: OnceLock<usize> = OnceLock::new();
        *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get))
    }

    pub(crate) fn threads(&self) -> usize {
        self.helpers + 1
    }

    /// Does every task, and merges the results in the tasks' order.
    ///
    /// Each thread that takes part has its own state, from `start`, and those are returned in no
    /// order. The error returned is the earliest task's.
    pub(crate) fn run<Task, State: Send, Done: Send>(
        &self,
        tasks: impl ExactSizeIterator<Item = Task> + Send,
        start: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, Task) -> Result<Done, Error> + Sync,
        mut merge: impl FnMut(Done) -> Result<(), Error> + Send,
    ) -> Result<SmallVec<[State; 1]>, Error> {
        if tasks.len() <= 1 {
            let mut state = start();
            tasks.into_iter().try_for_each(|task| merge(work(&mut state, task)?))?;
            return Ok(SmallVec::from_buf([state]));
        }
        let helpers = self.helpers.min(tasks.len() - 1);
        let tasks = Mutex::new(tasks.enumerate());
        let results = Mutex::new(InOrder { next: 0, waiting: BTreeMap::new(), merge, error: None });
        let (stop, states) = (AtomicBool::new(false), Mutex::new(SmallVec::new()));

        let take_tasks = |between_tasks: &mut dyn FnMut()| {
            let _stop_others = StopOnPanic(&stop);
            let mut state = start();
            while !stop.load(Relaxed) {
                let Some((index, task)) = lock(&tasks).next() else { break };
                let result = work(&mut state, task);
                if !lock(&results).put(index, result) {
                    stop.store(true, Relaxed);
                }
                between_tasks();
                while lock(&results).waiting.len() > MAX_WAITING && !stop.load(Relaxed) {
                    thread::yield_now();
                }
            }
            lock(&states).push(state);
        };
        let mut last_asked = Instant::now();
        let mut lead = || {
            take_tasks(&mut || {
                if last_asked.elapsed() >= INTERRUPT_PERIOD {
                    if self.interrupt.is_some_and(|interrupt| interrupt()) {
                        stop.store(true, Relaxed);
                        lock(&results).error = Some(Error::Interrupted);
                    }
                    last_asked = Instant::now();
                }
            });
        };
        match &self.pool {
            Some(pool) => pool.share(helpers, &|| take_tasks(&mut || {}), &mut lead),
            None => lead(),
        }
        lock(&results).error.take().map_or_else(|| Ok(std::mem::take(&mut *lock(&states))), Err)
    }
}

/// Takes results in any order, and merges them in task order.
struct InOrder<Done, Merge> {
    next: usize,
    waiting: BTreeMap<usize, Result<Done, Error>>,
    merge: Merge,
    error: Option<Error>,
}

impl<Done, Merge: FnMut(Done) -> Result<(), Error>> InOrder<Done, Merge> {
    /// Returns whether later tasks are still wanted.
    fn put(&mut self, index: usize, result: Result<Done, Error>) -> bool {
        let succeeded = result.is_ok();
        self.waiting.insert(index, result);
        while self.error.is_none()
            && let Some(result) = self.waiting.remove(&self.next)
        {
            self.error = result.and_then(&mut self.merge).err();
            self.next += 1;
        }
        succeeded && self.error.is_none()
    }
}

/// Keeps the other threads from waiting for the result of a task that panicked.
struct StopOnPanic<'a>(&'a AtomicBool);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Relaxed);
    }
}

/// A poisoned lock means that a panic is already on its way to the caller.
fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
