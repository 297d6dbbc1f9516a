//! Values as JSON.

use plonge::data::FileOptions;
use plonge::{Error, Result, Settings, Wanted};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn text(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results have only text keys")
}

/// `what` names the argument, for messages.
pub fn value<T: DeserializeOwned>(what: &str, json: &str) -> Result<T> {
    // By way of a value, whose errors name no place in a text that the user never saw.
    let parsed = serde_json::from_str(json).and_then(serde_json::from_value);
    parsed.map_err(|cause| Error::usage(format!("{what}: {}", cause.to_string().replace("usize", "a whole number"))))
}

/// The variant of an enum that `name` names.
pub fn choice<T: DeserializeOwned>(what: &str, name: &str) -> Result<T> {
    value(what, &text(&name))
}

/// `base` with the keys of a JSON object over it.
pub fn settings(base: Settings, json: &str) -> Result<Settings> {
    Ok(base.with("", value::<toml::Table>("settings", json)?))
}

pub fn wanted(json: &str) -> Result<Wanted> {
    value("top, reasons or another option", json)
}

pub fn reading(json: &str) -> Result<FileOptions> {
    settings(Settings::default(), json)?.file_options()
}
