//! Keeps threads from falling asleep between the parallel parts of a step.
//!
//! A step may take under a millisecond, and waking a thread a tenth of that.

use std::sync::Arc;
use std::time::{Duration, Instant};

/// Idle for longer, a thread goes back to its pool. So nothing can wait on one for good.
const PATIENCE: Duration = Duration::from_millis(1);

/// Each helper holds a handle while it is awake.
#[derive(Default)]
pub(super) struct Helpers(Arc<()>);

impl Helpers {
    /// Has the other threads of `wanted`, as far as the pool has them, look for work without sleeping.
    pub fn rouse(&self, wanted: usize) {
        let own = rayon::current_thread_index();
        for _ in Arc::strong_count(&self.0)..wanted.min(rayon::current_num_threads()) {
            let handle = self.0.clone();
            rayon::spawn(move || {
                let mut worked = Instant::now();
                while rayon::current_thread_index() != own && worked.elapsed() < PATIENCE {
                    match rayon::yield_now() {
                        Some(rayon::Yield::Executed) => worked = Instant::now(),
                        _ => std::thread::yield_now(),
                    }
                }
                drop(handle);
            });
        }
    }
}
