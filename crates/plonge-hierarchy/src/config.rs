//! Everything that describes a run on a hierarchy. The comments on the fields are the reference of keys.

use std::path::Path;

use plonge_data::hierarchy::{Hierarchy, HierarchyBuilder, HierarchyOptions};
use plonge_data::rows::{Column, Delimiter, Format};
use plonge_data::text::Source;
use plonge_data::{Error, Seed};
use plonge_engine::device::DeviceChoice;
use plonge_engine::grow::Growth;
use plonge_engine::idle::{self, Idle};
use plonge_engine::settings::Settings;
use plonge_engine::train::Training;
use plonge_engine::update::{self, Method};
use plonge_engine::{Result, common};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::sample;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub model: String,
    pub dim: usize,
    pub seed: u64,
    pub device: DeviceChoice,
    pub data: Data,
    pub embedding: Embedding,
    /// Only `poincare` has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ball: Option<Ball>,
    pub objective: Objective,
    pub sampling: Sampling,
    pub burn_in: BurnIn,
    pub training: Training,
    pub grow: Growth,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Data {
    pub path: String,
    /// The share that is held out, half for validation and half for the test.
    pub hold_out: f64,
    /// The file is a network. Unset, it is one if it gives each of ten or more edges in both directions, and
    /// any other file that has the shape of one is refused.
    pub undirected: Option<bool>,
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    pub columns: Option<Vec<Column>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Embedding {
    /// Where the points begin.
    pub start: Start,
    /// Multiplies the radii of a structured start, or bounds the values of a random one.
    pub init_scale: f64,
    /// How closely a branch starts together: a node pulls with its size to this power.
    pub cohesion: f64,
    /// On wgpu only `f32`.
    pub precision: Precision,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Start {
    /// In the direction of all a node's training ancestors, or in a network of its neighbours.
    Structure,
    /// Beside its most specific training ancestor, which a missing edge hardly moves.
    Parent,
    Random,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    F64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Ball {
    /// How a step is taken: along the geodesic, or by addition as in the paper.
    pub retraction: Retraction,
    /// The longest hyperbolic distance that a point moves in one step; 0 for no bound.
    pub max_step: f64,
    /// No point is nearer to the unit sphere than this.
    pub boundary: f64,
}

impl From<&Ball> for update::Ball {
    fn from(ball: &Ball) -> Self {
        Self {
            follows_geodesic: ball.retraction == Retraction::Exponential,
            longest: if ball.max_step > 0.0 { ball.max_step } else { f64::INFINITY },
            radius: 1.0 - ball.boundary,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Retraction {
    Exponential,
    Addition,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Objective {
    /// What sets an ancestor above the negatives.
    pub loss: Loss,
    /// How many negatives the sample counts for, whatever its size.
    pub negative_weight: f64,
    /// A pair's softmax loss l counts as l + focus l², which mends the worst ranks first.
    pub focus: f64,
    /// r of the Fermi-Dirac loss.
    pub radius: f64,
    /// t of the Fermi-Dirac loss.
    pub temperature: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    Softmax,
    FermiDirac,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    /// Negatives that the nodes of one shard share.
    pub negatives: usize,
    /// The share of them drawn from under the shard's own ancestors.
    pub related_share: f64,
    /// The share drawn by their number of edges. The rest are uniform.
    pub frequency_share: f64,
    /// How far the softmax undoes the bias of drawing by frequency, from 0 to 1.
    pub correction: f64,
    /// How many close relatives enter a batch together.
    pub relatives: usize,
}

/// The first epochs, at a lower rate and with all negatives drawn by frequency.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BurnIn {
    /// First epochs at a lower rate, with all negatives drawn by frequency.
    pub epochs: usize,
    /// Multiplies the rate in those epochs.
    pub rate_factor: f64,
}

/// `settings` over `defaults`, checked.
pub(crate) fn resolve(settings: &Settings, defaults: &Config) -> Result<Config> {
    common::check(settings, &defaults.model, "a file of child and parent pairs, or sample:animals")?;
    let config = settings.resolve(defaults)?;
    let Config { device, embedding, ball, objective, sampling, burn_in, training, .. } = &config;

    settings.require("embedding.init_scale", embedding.init_scale > 0.0, "must be above 0")?;
    let fits_device = embedding.precision == Precision::F32 || !device.is_gpu();
    settings.require("embedding.precision", fits_device, "must be \"f32\" on wgpu")?;
    if let Some(ball) = ball {
        // Any nearer, and rounding could put a point on the sphere.
        settings.within(
            "ball.boundary",
            ball.boundary,
            if embedding.precision == Precision::F32 { 1e-6 } else { 1e-13 }..=0.5,
        )?;
        settings.require("training.max_step", training.max_step.is_none(), "is not for the ball; set ball.max_step")?;
        settings.require("ball.max_step", ball.max_step >= 0.0, "must not be negative")?;
        settings.require(
            "training.optimiser",
            training.optimiser == Method::Sgd,
            "must be \"sgd\": the ball has Riemannian SGD",
        )?;
    }
    settings.require("objective.negative_weight", objective.negative_weight > 0.0, "must be above 0")?;
    settings.require("objective.temperature", objective.temperature > 0.0, "must be above 0")?;
    settings.within("sampling.negatives", sampling.negatives, 1..=1_000_000)?;
    settings.within("sampling.relatives", sampling.relatives, 1..=1_000_000)?;
    settings.within("sampling.related_share", sampling.related_share, 0.0..=1.0)?;
    settings.within("sampling.frequency_share", sampling.frequency_share, 0.0..=1.0 - sampling.related_share)?;
    settings.within("sampling.correction", sampling.correction, 0.0..=1.0)?;
    settings.within("embedding.cohesion", embedding.cohesion, 0.0..=4.0)?;
    settings.require("objective.focus", objective.focus >= 0.0, "must not be negative")?;
    settings.within("burn_in.rate_factor", burn_in.rate_factor, 0.0..=1.0)?;
    training.check(settings)?;
    config.grow.check(settings)?;
    Ok(config)
}

impl Config {
    pub(crate) fn idle(&self, data: Option<&Hierarchy>) -> Vec<Idle> {
        let Self { embedding, objective, sampling, burn_in, .. } = self;
        let is_softmax = objective.loss == Loss::Softmax;
        let is_network = data.is_some_and(|data| data.summary.undirected);
        let has_own_start = embedding.start == Start::Random || self.dim == 2 || is_network;
        let own = idle::when(&[
            (is_softmax, &["objective.radius", "objective.temperature"], "with the softmax loss"),
            (!is_softmax, &["objective.focus", "sampling.correction"], "with the Fermi-Dirac loss"),
            (sampling.frequency_share == 0.0, &["sampling.correction"], "where sampling.frequency_share is 0"),
            (data.is_some() && burn_in.epochs == 0, &["burn_in.rate_factor"], "where burn_in.epochs is 0"),
            (has_own_start, &["embedding.cohesion"], "on a random start, in two dimensions, or in a network"),
        ]);
        let validates = data.map_or(self.data.hold_out > 0.0, |data| !data.valid.items().is_empty());
        [own, self.training.idle(validates)].concat()
    }
}

impl Data {
    pub(crate) fn source(&self) -> Result<Source> {
        if let Some(sample) = common::sample(&self.path, &[("animals", sample::animals)])? {
            return Ok(sample);
        }
        if Path::new(&self.path).is_dir() {
            return Err(Error::in_file(&self.path, "is a folder; give the file of child and parent pairs").into());
        }
        Ok(Source::File(self.path.clone().into()))
    }

    pub(crate) fn read(&self, seed: u64, growth: &Growth, given: Option<HierarchyBuilder>) -> Result<Hierarchy> {
        let earlier = growth.earlier()?.map(|run| Hierarchy::load(run.store())).transpose()?;
        let Self { hold_out, undirected, encoding, delimiter, header, columns, .. } = self.clone();
        let format = Format { encoding, delimiter, header, columns, ..Format::default() };
        let options = HierarchyOptions { format, undirected, hold_out, earlier };
        Ok(match given {
            Some(edges) => edges.build(&options, Seed(seed))?,
            None => Hierarchy::read(&self.source()?, &options, Seed(seed))?,
        })
    }
}
