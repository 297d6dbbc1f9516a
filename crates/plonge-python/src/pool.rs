//! The threads that answer questions.

use std::sync::{Arc, Mutex};

use plonge::Error;
use pyo3::prelude::*;
use rayon::ThreadPool;

use crate::failure::Result;

/// Does `work` on threads that all models share, and lets other Python threads run meanwhile.
pub fn work<T: Send>(py: Python<'_>, work: impl FnOnce() -> plonge::Result<T> + Send) -> Result<T> {
    let pool = pool()?;
    Ok(py.detach(|| pool.install(|| plonge::engine::failure::guarded(work)))?)
}

fn pool() -> plonge::Result<Arc<ThreadPool>> {
    /// With the process that started it, since a forked one has none of its parent's threads.
    static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);
    let mut shared = POOL.lock().expect("nothing panics under this lock");
    if let Some((process, pool)) = &*shared
        && *process == std::process::id()
    {
        return Ok(pool.clone());
    }
    let pool = plonge::thread_pool(None).build();
    let pool = Arc::new(pool.map_err(|cause| Error::usage(format!("cannot start the threads: {cause}")))?);
    // Dropping the parent's pool would wake threads that are not there.
    std::mem::forget(shared.replace((std::process::id(), pool.clone())));
    Ok(pool)
}
