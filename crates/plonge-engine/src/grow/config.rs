//! The settings of a run that grows from an earlier one.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::run::Run;
use crate::settings::{Settings, is_within};
use crate::update::Method;
use crate::{Error, Result};

/// What a run takes from the config of the run that it grows from. A key with a dot at its end is a section.
#[derive(Clone, Copy, Debug)]
pub struct InheritedKeys {
    /// They decide what a row of weights means, and so cannot change.
    pub fixed: &'static [&'static str],
    /// They keep their earlier values unless they are given.
    pub carried_over: &'static [&'static str],
    /// A key, and those whose earlier values suit only its earlier value. If it is changed, they take their defaults.
    pub dependents: &'static [(&'static str, &'static [&'static str])],
}

impl InheritedKeys {
    /// Only those of every model.
    pub const COMMON: Self = Self { fixed: &[], carried_over: &[], dependents: &[] };
}

const ALWAYS_FIXED: [&str; 2] = ["model", "dim"];
const ALWAYS_CARRIED_OVER: [&str; 2] = ["training.optimiser", "training.max_step"];

/// The `[grow]` section of a config.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Growth {
    /// An earlier run to start from. It gives the model and the size of the vectors.
    pub from: Option<String>,
    /// The earlier run's vectors keep their bytes, and only those of new names are trained.
    pub freeze: bool,
}

impl Growth {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        settings.require("grow.freeze", !self.freeze || self.from.is_some(), "needs an earlier run; set grow.from")
    }

    pub fn earlier(&self) -> Result<Option<Run>> {
        self.from.as_ref().map(|path| open_finished(path.as_ref())).transpose()
    }

    /// Whether there is an earlier run that has the state of this optimiser.
    pub fn brings_state(settings: &Settings, method: Method) -> bool {
        earlier(settings).is_ok_and(|run| run.is_some_and(|run| has_state(&run, method)))
    }

    /// The default number of epochs, where training from nothing has `usual`.
    pub fn epochs(settings: &Settings, usual: usize) -> Result<usize> {
        Ok(if settings.get::<String>("grow.from")?.is_some() { (usual / 6).max(2).min(usual) } else { usual })
    }
}

pub(super) fn has_state(run: &Run, method: Method) -> bool {
    let used = run.settings().and_then(|settings| settings.get("training.optimiser"));
    run.checkpoint_path().is_some() && used.is_ok_and(|used| used == Some(method))
}

fn open_finished(path: &Path) -> Result<Run> {
    Run::open(path).and_then(|run| run.require_finished().map(|()| run))
}

/// The run that `settings` grow from, if there is one.
pub fn earlier(settings: &Settings) -> Result<Option<Run>> {
    settings.get::<PathBuf>("grow.from")?.as_deref().map(open_finished).transpose()
}

/// `settings` with those that the earlier run decides, if there is one.
pub(crate) fn inherit(settings: &Settings, keys: InheritedKeys) -> Result<Settings> {
    let Some(earlier) = earlier(settings)? else { return Ok(settings.clone()) };
    let recorded = earlier.settings()?;
    let is_among = |key: &str, patterns: &[&str]| patterns.iter().any(|pattern| is_within(key, pattern));
    let is_fixed = |key: &str| is_among(key, &ALWAYS_FIXED) || is_among(key, keys.fixed);
    let mut stale: Vec<&str> = Vec::new();
    for (key, value) in recorded.iter() {
        if settings.get::<toml::Value>(key)?.is_none_or(|own| own == *value) {
            continue;
        }
        if is_fixed(key) {
            return Err(settings.refuse(key, format!("is {value} in {}; leave it out", earlier.path().display())));
        }
        stale.extend(keys.dependents.iter().filter(|&&(changed, _)| changed == key).flat_map(|&(_, keys)| keys));
    }
    let is_carried_over = |key: &str| is_among(key, &ALWAYS_CARRIED_OVER) || is_among(key, keys.carried_over);
    let is_kept = |key: &str| (is_fixed(key) || is_carried_over(key)) && !stale.contains(&key);
    Ok(settings.clone().or(recorded.without(|key| !is_kept(key))))
}

pub(crate) fn refuse_own_folder(settings: &Settings, out: &Path) -> Result<()> {
    let from = settings.get::<PathBuf>("grow.from")?.and_then(|from| from.canonicalize().ok());
    if from.is_some() && from == out.canonicalize().ok() {
        return Err(Error::bad_destination(out, "is the run to be written, and also that of grow.from"));
    }
    Ok(())
}
