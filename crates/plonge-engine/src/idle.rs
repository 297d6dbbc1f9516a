//! Settings that have no effect, given the other settings and the data.

use crate::Result;
use crate::settings::Settings;

/// A key, or with a dot at its end a section, that changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct Idle {
    pub key: &'static str,
    /// Follows "has no effect", as in "with the softmax loss".
    pub reason: &'static str,
}

/// Each group has a condition, the keys that are idle when it holds, and the reason.
pub fn when(groups: &[(bool, &[&'static str], &'static str)]) -> Vec<Idle> {
    let holding = groups.iter().filter(|&&(holds, ..)| holds);
    holding.flat_map(|&(_, keys, reason)| keys.iter().map(move |&key| Idle { key, reason })).collect()
}

impl Idle {
    pub fn covers(&self, key: &str) -> bool {
        crate::settings::is_within(key, self.key)
    }
}

/// Refuses each `idle` key to which the user gave another value than its default. `resolve` gives every key of the
/// config that some settings lead to.
pub fn refuse(settings: &Settings, idle: &[Idle], resolve: impl Fn(&Settings) -> Result<Settings>) -> Result<()> {
    for key in settings.given_keys() {
        let Some(Idle { reason, .. }) = idle.iter().find(|idle| idle.covers(key)) else { continue };
        let default = resolve(&settings.clone().without(|own| own == key))?.get::<toml::Value>(key)?;
        if resolve(settings)?.get::<toml::Value>(key)? != default {
            let or_default =
                default.map(|default| format!(", or set it to its default, {default}")).unwrap_or_default();
            return Err(settings.refuse(key, format!("has no effect {reason}; leave it out{or_default}")));
        }
    }
    Ok(())
}
