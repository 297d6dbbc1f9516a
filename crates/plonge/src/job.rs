//! The keys of a config that are not its model's, and the threads that work runs on.

use std::path::PathBuf;

use plonge_engine::settings::Settings;
use plonge_engine::{Error, Result};
use rayon::ThreadPoolBuilder;

pub const MAX_THREADS: usize = 1024;

/// Burn's backward pass recurses as deep as the model is.
const STACK_BYTES: usize = 8 << 20;

/// What a config asks for.
#[derive(Clone, Debug, Default)]
pub struct Job {
    /// Those of the model, and of a sweep.
    pub settings: Settings,
    /// Unset, all cores.
    pub threads: Option<usize>,
    /// The folder to write.
    pub out: Option<PathBuf>,
}

impl Job {
    pub fn new(settings: Settings) -> Result<Self> {
        let mut settings = settings.with_path_keys(&["out"]);
        if let Some(count) = settings.get("threads")? {
            settings.within("threads", count, 1..=MAX_THREADS)?;
        }
        Ok(Self { threads: settings.take("threads")?, out: settings.take("out")?, settings })
    }

    /// The settings of a single run. Those of a sweep are refused.
    pub fn of_one_run(&self) -> Result<&Settings> {
        if self.settings.iter().any(|(key, _)| key.starts_with("sweep.")) {
            return Err(Error::usage("this config has a [sweep]; run it with `plonge sweep`"));
        }
        Ok(&self.settings)
    }
}

/// A pool of `threads`, or of all cores, that any model can work on.
pub fn thread_pool(threads: Option<usize>) -> ThreadPoolBuilder {
    ThreadPoolBuilder::new().num_threads(threads.unwrap_or(0)).stack_size(STACK_BYTES)
}

/// Does `work` on a pool of its own, whose threads have all ended when this returns. A GPU's driver may crash if one
/// of them is still letting go of the device while the process exits.
pub fn on_threads<T: Send>(threads: Option<usize>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let mut handles = Vec::new();
    let spawn = |thread: rayon::ThreadBuilder| {
        handles.push(std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| thread.run())?);
        Ok(())
    };
    let pool = thread_pool(threads).spawn_handler(spawn).build();
    let pool = pool.map_err(|cause| Error::usage(format!("cannot start the threads: {cause}; lower --threads")))?;
    // Inside the pool, the calling thread takes shards itself and does not sleep between steps.
    let outcome = pool.install(|| plonge_engine::failure::guarded(work));
    drop(pool);
    for handle in handles {
        handle.join().ok();
    }
    outcome
}
