//! Everything that describes a run on one language. The comments on the fields are the reference of keys.

use plonge_data::words::{Splitting, Tokenised, Tokeniser};
use plonge_engine::device::DeviceChoice;
use plonge_engine::grow::Growth;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Negatives, Training};
use plonge_engine::{Error, Result, common};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::models::Kind;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub model: Kind,
    pub dim: usize,
    pub seed: u64,
    pub device: DeviceChoice,
    pub data: Data,
    pub text: Text,
    pub context: Context,
    /// `lsa` has the last of these three, and the other models the first two.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub training: Option<Training>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lsa: Option<Lsa>,
    pub evaluation: Evaluation,
    /// `lsa` cannot grow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grow: Option<Growth>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Data {
    pub path: String,
    pub encoding: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Text {
    /// At Unicode's word boundaries, which leave punctuation out, or for tokenised text at white space.
    pub split: Splitting,
    /// This also joins accents to their letters (NFC).
    pub lowercase: bool,
    /// Rarer words are left out. Unset, 5, and less under 200,000 tokens.
    pub min_count: Option<u64>,
    /// Only this many of the commonest words are kept.
    pub max_words: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    /// The most tokens on each side, or for `rnn` the tokens that a gradient flows back through.
    pub window: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    /// A count, or `"all"` for the full softmax.
    pub negatives: Negatives,
    /// Negatives are drawn by their count to this power.
    pub power: f64,
    /// A token with a larger share of the text than this is often skipped; 0 skips none.
    pub subsample: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Lsa {
    /// A context word is seen at least this often.
    pub min_context_count: u64,
    /// This many of the commonest words are no context.
    pub skip_commonest: usize,
    /// A context's probability in the PMI follows its count to this power.
    pub smoothing: f64,
    /// The vectors are U Σ to this power.
    pub power: f64,
    /// Rounds of subspace iteration.
    pub rounds: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Evaluation {
    /// Files, or folders of them, on which `train` ends by evaluating.
    pub sets: Vec<String>,
}

/// `settings` over `defaults`, checked.
pub(crate) fn resolve(model: Kind, settings: &Settings, defaults: &Config) -> Result<Config> {
    common::check(settings, model.name(), "a file or a folder of text, or sample:english")?;
    let mut config = settings.resolve(defaults)?;
    settings.within("text.max_words", config.text.max_words.unwrap_or(2), 2..=1_000_000_000)?;
    config.context.check(settings)?;
    if let Some(growth) = &config.grow {
        growth.check(settings)?;
    }
    if let Some(sampling) = &config.sampling {
        sampling.check(settings)?;
    }
    if let Some(training) = &config.training {
        training.check(settings)?;
    }
    if let Some(lsa) = &config.lsa {
        settings.within("lsa.smoothing", lsa.smoothing, 0.0..=1.0)?;
        settings.within("lsa.power", lsa.power, 0.0..=2.0)?;
        settings.within("lsa.rounds", lsa.rounds, 1..=100)?;
        // A closed form has no step for a GPU to take.
        config.device = DeviceChoice::Flex;
    }
    Ok(config)
}

impl Context {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        settings.within("context.window", self.window, 1..=10_000)
    }
}

impl Sampling {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        if let Negatives::Count(count) = self.negatives {
            settings.within("sampling.negatives", count, 1..=100_000)?;
        }
        settings.within("sampling.power", self.power, -1.0..=1.0)?;
        settings.within("sampling.subsample", self.subsample, 0.0..=1.0)
    }
}

impl Text {
    pub(crate) fn tokeniser(&self) -> Tokeniser {
        Tokeniser { split: self.split, lowercase: self.lowercase }
    }

    /// Refuses `text` if it was cut into words in another way than these keys say.
    pub(crate) fn require_of(&self, text: &Tokenised) -> Result<()> {
        let Tokeniser { split, lowercase } = text.tokeniser;
        let differences = [("text.split", split != self.split), ("text.lowercase", lowercase != self.lowercase)];
        match differences.into_iter().find(|&(_, differs)| differs) {
            Some((key, _)) => {
                let problem = "is not how the given text was cut into words; set it as in the text's Tokeniser";
                Err(Error::Setting { key: key.into(), problem: problem.into() })
            }
            None => Ok(()),
        }
    }
}
