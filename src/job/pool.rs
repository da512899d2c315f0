//! The threads that help a caller.

use std::process;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// A private rayon pool. The global one would hang in a child forked after its first use.
pub(crate) struct Pool {
    process: u32,
    threads: ThreadPool,
    /// Threads that no call has claimed. A call never queues behind another's work.
    free: AtomicUsize,
}

impl Pool {
    /// This process's pool, with at least `helpers` threads, or `None` if they cannot be started.
    pub fn with_at_least(helpers: usize) -> Option<Arc<Self>> {
        static SHARED: Mutex<Option<Arc<Pool>>> = Mutex::new(None);
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let process = process::id();
        // A parent's threads do not exist here, and telling them to stop could block for ever.
        std::mem::forget(shared.take_if(|pool| pool.process != process));
        if shared.as_ref().is_none_or(|pool| pool.threads.current_num_threads() < helpers) {
            let threads = ThreadPoolBuilder::new()
                .num_threads(helpers)
                .thread_name(|index| format!("hitrate-{index}"))
                .build()
                .ok()?;
            let free = AtomicUsize::new(threads.current_num_threads());
            *shared = Some(Arc::new(Self { process, threads, free }));
        }
        shared.clone()
    }

    /// Runs `own` on this thread while up to `helpers` free threads each run `help`.
    pub fn share(&self, helpers: usize, help: &(dyn Fn() + Sync), own: &mut dyn FnMut()) {
        let claim = |free: usize| Some(free.saturating_sub(helpers));
        let claimed = self.free.fetch_update(Relaxed, Relaxed, claim).unwrap_or(0).min(helpers);
        self.threads.in_place_scope(|scope| {
            for _ in 0..claimed {
                scope.spawn(|_| {
                    help();
                    self.free.fetch_add(1, Relaxed);
                });
            }
            own();
        });
    }
}
