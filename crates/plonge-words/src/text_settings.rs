//! What a program must know of the settings before it gives text.

use plonge_data::words::Tokeniser;
use plonge_engine::Result;
use plonge_engine::grow;
use plonge_engine::settings::Settings;

/// How a run with these `settings` cuts text into words, in one language or in two.
pub fn tokeniser(settings: &Settings) -> Result<Tokeniser> {
    let earlier = grow::earlier(settings)?.map(|run| run.settings()).transpose()?;
    let mut settings = settings.clone().or(earlier.unwrap_or_default());
    settings.rename("words.text.", "text.");
    let Tokeniser { split, lowercase } = Tokeniser::default();
    Ok(Tokeniser {
        split: settings.get("text.split")?.unwrap_or(split),
        lowercase: settings.get("text.lowercase")?.unwrap_or(lowercase),
    })
}
