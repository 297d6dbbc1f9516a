//! Everything that describes a run of RDF2Vec, and its defaults.

use plonge_data::graph::Graph;
use plonge_engine::device::DeviceChoice;
use plonge_engine::grow::Growth;
use plonge_engine::settings::Settings;
use plonge_engine::train::Training;
use plonge_engine::{Result, common};
use plonge_words::config::{Context, Sampling};
use plonge_words::models::word2vec::{Architecture, Recipe};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::Data;

pub const NAME: &str = "rdf2vec";

/// A default epoch has about this many walks.
const WALKS: usize = 2_000_000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub model: String,
    /// Of word2vec.
    pub architecture: Architecture,
    pub dim: usize,
    pub seed: u64,
    pub device: DeviceChoice,
    pub data: Data,
    pub walks: Walking,
    pub context: Context,
    pub sampling: Sampling,
    pub training: Training,
    pub grow: Growth,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Walking {
    /// Edges in a walk.
    pub depth: usize,
    /// The most walks from an entity in an epoch.
    pub per_entity: usize,
    /// Edges may be followed from tail to head.
    pub backwards: bool,
    /// No walk repeats within an epoch.
    pub distinct: bool,
    /// A file of the entities that walks start from, one on each line. Unset, all.
    pub starts: Option<String>,
}

pub(super) fn resolve(settings: &Settings, graph: Option<&Graph>) -> Result<Config> {
    common::check(settings, NAME, crate::config::DATA)?;
    let entities = graph.map_or(1, |graph| graph.summary.trained_entities);
    let architecture = settings.get("architecture")?.unwrap_or(Architecture::Skipgram);
    let walks = Walking {
        depth: 4,
        per_entity: (WALKS / entities).clamp(10, 100),
        backwards: true,
        distinct: true,
        starts: None,
    };
    let tokens = entities * walks.per_entity * (2 * walks.depth + 1);
    let Recipe { dim, context, sampling, training, .. } = Recipe::new(architecture, entities, tokens as u64);
    // Each epoch has walks of its own, so a few epochs go a long way.
    let training = Training { epochs: Growth::epochs(settings, (10_000_000 / tokens).clamp(3, 30))?, ..training };
    let training = Recipe::suited(training, entities, tokens as u64, settings)?;
    let data = Data { hold_out: Some(0.0), ..Data::default() };
    let defaults = Config {
        model: NAME.into(),
        architecture,
        dim,
        seed: 0,
        device: DeviceChoice::Auto,
        data,
        walks,
        context,
        sampling,
        training,
        grow: Growth::default(),
    };
    let config = settings.resolve(&defaults)?;

    settings.within("walks.depth", config.walks.depth, 1..=1000)?;
    settings.within("walks.per_entity", config.walks.per_entity, 1..=1_000_000)?;
    config.context.check(settings)?;
    config.sampling.check(settings)?;
    config.training.check(settings)?;
    config.grow.check(settings)?;
    Ok(config)
}

impl Config {
    pub(super) fn recipe(&self) -> Recipe {
        let Self { architecture, dim, seed, context, sampling, training, .. } = self.clone();
        Recipe { architecture, dim, seed, context, sampling, training }
    }
}
