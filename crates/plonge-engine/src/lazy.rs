//! An index that is built when it is first needed, in a model that threads share.

use std::sync::{Mutex, OnceLock};

/// Like `OnceLock`, for a value whose making uses rayon.
#[derive(Debug)]
pub struct Lazy<T> {
    value: OnceLock<T>,
    making: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), making: Mutex::new(()) }
    }
}

impl<T> Lazy<T> {
    /// A thread of a pool never waits for another's making, which may be waiting for that very thread. So threads of a
    /// pool that ask at the same moment each make a value, and the first is kept.
    pub fn get(&self, make: impl FnOnce() -> T) -> &T {
        let may_wait = self.value.get().is_none() && rayon::current_thread_index().is_none();
        let _alone = may_wait.then(|| self.making.lock());
        self.value.get().unwrap_or_else(|| {
            let value = make();
            self.value.get_or_init(|| value)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use rayon::prelude::*;

    use super::*;

    #[test]
    fn a_pool_that_asks_while_it_makes_gets_the_value() {
        let lazy = Lazy::default();
        let sum = || (0..100_000u64).into_par_iter().sum::<u64>();
        assert!((0..256).into_par_iter().all(|_| *lazy.get(sum) == 4_999_950_000));
    }

    #[test]
    fn other_threads_make_it_once() {
        let lazy = Lazy::default();
        let made = AtomicUsize::new(0);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| lazy.get(|| made.fetch_add(1, Ordering::Relaxed)));
            }
        });
        assert_eq!(made.into_inner(), 1);
    }
}
