//! The parallel parts of a step, and a trace that tells how well it would use more cores than there are.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rayon::prelude::*;

/// The work of a traced step is cut as for this many threads.
const TRACED_THREADS: usize = 32;

thread_local! {
    /// Some while this thread traces.
    static SPARED: Cell<Option<Duration>> = const { Cell::new(None) };
}

/// Has this thread take all the parts of its steps itself from now on, and time them.
pub fn start_tracing() {
    SPARED.set(Some(Duration::ZERO));
}

/// The time that a thread for each part would have saved since [`start_tracing`]. What remains is the longest chain.
pub fn spared() -> Duration {
    SPARED.get().unwrap_or_default()
}

pub(crate) fn threads() -> usize {
    if SPARED.get().is_some() { TRACED_THREADS } else { rayon::current_num_threads() }
}

/// With the longest chain within it.
fn traced<R>(part: impl FnOnce() -> R) -> (R, Duration) {
    let before = spared();
    let clock = Instant::now();
    (part(), clock.elapsed().saturating_sub(spared() - before))
}

fn spare_all_but_longest(chains: &[Duration]) {
    let longest = chains.iter().copied().max().unwrap_or_default();
    SPARED.set(Some(spared() + chains.iter().sum::<Duration>() - longest));
}

/// Any thread may take any of the `parts`.
pub(crate) fn map<T: Send, R: Send>(parts: Vec<T>, work: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    if SPARED.get().is_none() {
        return parts.into_par_iter().with_max_len(1).map(work).collect();
    }
    let (results, chains): (Vec<R>, Vec<Duration>) = parts.into_iter().map(|part| traced(|| work(part))).unzip();
    spare_all_but_longest(&chains);
    results
}

pub(crate) fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    if SPARED.get().is_none() {
        return rayon::join(first, second);
    }
    let (a, of_first) = traced(first);
    let (b, of_second) = traced(second);
    spare_all_but_longest(&[of_first, of_second]);
    (a, b)
}
