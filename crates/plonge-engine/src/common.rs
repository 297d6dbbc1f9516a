//! The keys that every model has, and the samples that `data.path` can name.

use plonge_data::MAX_DIM;

use crate::settings::{IN_MEMORY, SAMPLE_PREFIX, Settings};
use crate::{Error, Result};

/// Checks what the user gave for the common keys. `data` says what `data.path` can be for this `model`.
pub fn check(settings: &Settings, model: &str, data: &str) -> Result<()> {
    if let Some(named) = settings.get::<String>("model")? {
        settings.require("model", named == model, &format!("is {named:?}, not {model:?}"))?;
    }
    if let Some(dim) = settings.get::<usize>("dim")? {
        settings.within("dim", dim, 1..=MAX_DIM)?;
    }
    let path: String = settings.get("data.path")?.unwrap_or_default();
    settings.require("data.path", !path.is_empty(), &format!("is missing; give as the data {data}"))?;
    let hold_out: f64 = settings.get("data.hold_out")?.unwrap_or(0.0);
    settings.require("data.hold_out", (0.0..1.0).contains(&hold_out), "must be a share from 0 to below 1")
}

/// The name of a sample, after its prefix, and what makes it.
pub type Sample<T> = (&'static str, fn() -> T);

/// The one of `samples` that `path` names, or None if it names a file or a folder.
pub fn sample<T>(path: &str, samples: &[Sample<T>]) -> Result<Option<T>> {
    let refuse = |problem: String| Err(plonge_data::Error::in_file(path, problem).into());
    if path == IN_MEMORY {
        return Err(Error::usage(
            "a program gave the data of this config, and no file holds it; set data.path to a file",
        ));
    }
    let Some(name) = path.strip_prefix(SAMPLE_PREFIX) else { return Ok(None) };
    if let Some((_, make)) = samples.iter().find(|&&(own, _)| own == name) {
        return Ok(Some(make()));
    }
    let all: Vec<String> = samples.iter().map(|(name, _)| format!("{SAMPLE_PREFIX}{name}")).collect();
    refuse(format!("there is no sample {name:?} for this model; use {}", all.join(" or ")))
}
