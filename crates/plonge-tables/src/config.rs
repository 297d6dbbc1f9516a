//! Everything that describes a run on a database. The comments on the fields are the reference of keys.

use plonge_data::rows::{Delimiter, Format};
use plonge_data::tables::Overrides;
use plonge_engine::device::DeviceChoice;
use plonge_engine::settings::Settings;
use plonge_engine::train::Training;
use plonge_engine::{Result, common};
use plonge_words::config::Sampling;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Kind {
    #[serde(rename = "relbert-a")]
    RelBertA,
    #[serde(rename = "relbert-j")]
    RelBertJ,
    #[serde(rename = "table2vec")]
    Table2Vec,
    #[serde(rename = "embdi")]
    EmbDi,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub model: Kind,
    pub dim: usize,
    pub seed: u64,
    pub device: DeviceChoice,
    pub data: Data,
    pub schema: Overrides,
    pub context: Context,
    /// RelBERT has the first of these, and the baselines the second.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relbert: Option<RelBert>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    /// Of RelBERT's fine-tuning, or of a baseline's word2vec.
    pub training: Training,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Data {
    pub path: String,
    /// The column to predict, as `TABLE.COLUMN`.
    pub target: String,
    /// Columns to leave out.
    pub ignore: Vec<String>,
    /// A column whose equal values stay in one split.
    pub group_by: Option<String>,
    /// The share that is held out, half for validation and half for the test.
    pub hold_out: f64,
    /// A file that lists the validation rows, in place of `data.hold_out`.
    pub valid: Option<String>,
    /// A file that lists the test rows, in place of `data.hold_out`.
    pub test: Option<String>,
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    /// Whether the first row of each table is a header. Unset it is, and one that looks like data is refused.
    pub header: Option<bool>,
}

/// What a model sees of a row.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Context {
    /// How many foreign keys away a row's context may be.
    pub depth: usize,
    /// The most rows that one path of foreign keys brings.
    pub rows: usize,
    /// The most columns in a context, nearest first. Of a table that has more, RelBERT's encoder reads this many.
    pub columns: usize,
    /// Whether text is also its words, and numbers and dates are quantiles. If not, every cell is a category.
    pub split_cells: bool,
    /// The most tokens on each side in word2vec.
    pub window: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RelBert {
    /// Of the encoder.
    pub layers: usize,
    /// Of its attention. They must divide `dim`.
    pub heads: usize,
    /// The feed-forward layer is this many times `dim`.
    pub widening: usize,
    /// The share of the encoder's numbers that training hides.
    pub dropout: f32,
    /// The share of context cells that fine-tuning hides.
    pub cell_dropout: f64,
    /// A rarer token has no vector, except in the target.
    pub min_count: u32,
    /// Of the stage that gives cells their first vectors; 0 leaves it out.
    pub word2vec_epochs: usize,
    /// Of the stage that masks cells of all tables; 0 leaves it out.
    pub pretraining_steps: usize,
    /// Of the stage that weighs equal cells; 0 leaves it out.
    pub matching_steps: usize,
    /// The prior standard deviation of the weight of a match.
    pub matching_scale: f64,
    /// False rows for each true one, in the next-row loss.
    pub negatives: usize,
    /// Whether a candidate's own row adds to its vector.
    pub candidate_rows: bool,
    /// With matches, `relbert-j` reads only this many of the best candidates.
    pub shortlist: usize,
}

impl Kind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::RelBertA => "relbert-a",
            Self::RelBertJ => "relbert-j",
            Self::Table2Vec => "table2vec",
            Self::EmbDi => "embdi",
        }
    }
}

/// `settings` over `defaults`, checked.
pub(crate) fn resolve(settings: &Settings, defaults: &Config) -> Result<Config> {
    let model = defaults.model;
    common::check(settings, model.name(), &format!("a SQLite file, a folder of CSV files, or {}", sample::NAME))?;
    let mut config = settings.resolve(defaults)?;
    let Config { dim, data, context, relbert, .. } = &mut config;
    if data.path == sample::NAME && data.target.is_empty() {
        data.target = if model == Kind::RelBertJ { sample::JOIN_TARGET } else { sample::TARGET }.into();
    }

    settings.within("context.depth", context.depth, 0..=4)?;
    settings.within("context.rows", context.rows, 1..=10_000)?;
    settings.within("context.columns", context.columns, 1..=2000)?;
    settings.within("context.window", context.window, 1..=10_000)?;
    if let Some(relbert) = relbert {
        settings.within("relbert.layers", relbert.layers, 1..=64)?;
        settings.within("relbert.widening", relbert.widening, 1..=16)?;
        if settings.get::<usize>("relbert.heads")?.is_none() {
            relbert.heads = [4, 2, 1].into_iter().find(|&heads| dim.is_multiple_of(heads)).unwrap_or(1);
        }
        settings.require("relbert.heads", relbert.heads > 0 && dim.is_multiple_of(relbert.heads), "must divide dim")?;
        settings.within("relbert.dropout", relbert.dropout, 0.0..=0.9)?;
        settings.within("relbert.cell_dropout", relbert.cell_dropout, 0.0..=0.9)?;
        settings.within("relbert.negatives", relbert.negatives, 1..=1000)?;
        settings.within("relbert.shortlist", relbert.shortlist, 2..=1_000_000_000)?;
        settings.within("relbert.matching_scale", relbert.matching_scale, 0.001..=1000.0)?;
    }

    if let Some(sampling) = &config.sampling {
        sampling.check(settings)?;
    }
    config.training.check(settings)?;
    Ok(config)
}

impl Data {
    pub fn format(&self) -> Format {
        Format { encoding: self.encoding.clone(), delimiter: self.delimiter, header: self.header, ..Format::default() }
    }
}
