//! Everything that describes a run of a triple model. The comments on the fields are the reference of keys.

use plonge_data::graph::{ExtraColumn, Graph, GraphBuilder, GraphOptions, GraphSource, Syntax};
use plonge_data::rows::{Column, Delimiter, Format};
use plonge_data::text::Source;
use plonge_data::{FileOptions, Seed};
use plonge_engine::device::DeviceChoice;
use plonge_engine::grow::Growth;
use plonge_engine::idle::{self, Idle};
use plonge_engine::learner::files_at;
use plonge_engine::settings::{IN_MEMORY, Settings};
pub use plonge_engine::train::Negatives;
use plonge_engine::train::Training;
use plonge_engine::{Result, common};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::TripleModel;
use crate::sample;

/// What `data.path` can be.
pub(crate) const DATA: &str = "a file, a folder of splits, or sample:world";

/// In edges.
pub(crate) const LONGEST_PATH: usize = 4;
const MAX_NEGATIVES: usize = 100_000_000;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Config<Options> {
    pub model: String,
    pub dim: usize,
    pub seed: u64,
    pub device: DeviceChoice,
    pub data: Data,
    pub embedding: Embedding,
    pub options: Options,
    pub objective: Objective,
    pub sampling: Sampling,
    pub training: Training,
    pub evidence: EvidenceOptions,
    pub evaluation: EvaluationOptions,
    pub grow: Growth,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Data {
    pub path: String,
    /// The share that is held out, half for validation and half for the test. Unset, a tenth, or with
    /// `data.target` a fifth of its facts, and at most 40,000 facts.
    pub hold_out: Option<f64>,
    /// The relations to predict. Only their facts are held out and evaluated.
    pub target: Vec<String>,
    /// A table with an id, its label and its type on each row.
    pub nodes: Option<String>,
    /// Relations that are not trained on.
    pub exclude: Vec<String>,
    /// RDF literals become entities.
    pub literals: bool,
    /// Unset, each file shows its own.
    pub syntax: Option<Syntax>,
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    pub columns: Option<Vec<Column>>,
    /// What a fourth column holds.
    pub extra_column: Option<ExtraColumn>,
    /// With columns such as `head_type` and `tail_type`: whether an entity is named `TYPE:NAME`. Unset, a name that has
    /// two types is refused.
    pub typed_names: Option<bool>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Embedding {
    /// Whether each relation has a second set of weights for predicting heads.
    pub reciprocal: bool,
    /// The standard deviation of the starting values.
    pub init_scale: f64,
    /// Restored after each step.
    pub entity_length: EntityLength,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum EntityLength {
    Free,
    One,
    AtMostOne,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Objective {
    /// What sets a true answer above its negatives.
    pub loss: Loss,
    /// The margin of that loss. The logistic and squared losses add it to every score, which a distance needs in
    /// order to reach positive values.
    pub margin: f64,
    /// The penalty on each example's rows.
    pub regulariser: Regulariser,
    /// Multiplies that penalty.
    pub regulariser_weight: f64,
    /// The weight of a second softmax, which predicts each example's relation from its two ends. ComplEx, DistMult
    /// and TransE choose among all relations, and the others among `sampling.relation_negatives`.
    pub relation_weight: f64,
    /// The share of each query's numbers that training hides.
    pub dropout: f32,
    /// The relative error at which the whole-tensor loss stops.
    pub tolerance: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    Softmax,
    Margin,
    Logistic,
    Squared,
    WholeTensor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Regulariser {
    None,
    L2,
    N3,
    Dura,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Sampling {
    /// Negatives are shared by the batch, or drawn for each fact.
    pub strategy: Strategy,
    /// A count, or with shared negatives also `"all"`.
    pub negatives: Negatives,
    /// The share of shared negatives that is drawn by frequency rather than uniformly.
    pub frequency_share: f64,
    /// Further negatives for each example, with the relation replaced. They join the others, unless
    /// `objective.relation_weight` gives them a softmax of their own.
    pub relation_negatives: usize,
    /// The entity that an example asks about is one more of its negatives. Models tend to score it high, and a sample
    /// seldom has it.
    pub anchor_negative: bool,
    /// A negative has a type that its end of the relation has in training.
    pub typed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EvidenceOptions {
    /// After the embedding, fit the small model that reorders its best answers by paths and rules.
    pub enabled: bool,
    /// How many of the embedding's best answers are reordered. Rules may add half as many.
    pub candidates: usize,
    /// The most edges in a path, up to 4.
    pub path_length: usize,
    /// The most paths that are followed from one entity.
    pub paths: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EvaluationOptions {
    /// The embedding's figures rank each answer only among entities of a type that the relation has in training.
    pub typed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// One set for the whole batch. Each fact is asked in both directions.
    Shared,
    /// A set for each fact, on a side chosen evenly.
    Unif,
    /// A set for each fact, more often on the side where a replacement is less likely to be true.
    Bern,
}

/// `settings` over the `defaults` of model `M`, checked.
pub(crate) fn resolve<M: TripleModel>(
    settings: &Settings,
    defaults: &Config<M::Options>,
) -> Result<Config<M::Options>> {
    common::check(settings, M::NAME, DATA)?;
    let config = settings.resolve(defaults)?;
    let Config { dim, data, embedding, objective, sampling, .. } = &config;
    M::check(*dim, &config.options).map_err(|(key, problem)| settings.refuse(key, problem))?;
    settings.require("embedding.init_scale", embedding.init_scale > 0.0, "must be above 0")?;
    settings.require("objective.regulariser_weight", objective.regulariser_weight >= 0.0, "must not be negative")?;
    settings.require("objective.relation_weight", objective.relation_weight >= 0.0, "must not be negative")?;
    let has_negatives = M::RELATION_SCORES.is_some() || sampling.relation_negatives > 0;
    let needs = "needs sampling.relation_negatives with this model";
    settings.require("objective.relation_weight", objective.relation_weight == 0.0 || has_negatives, needs)?;
    settings.within("objective.dropout", objective.dropout, 0.0..=0.9)?;
    settings.require("objective.tolerance", objective.tolerance >= 0.0, "must not be negative")?;
    settings.within("sampling.negatives", sampling.negatives.count(1), 1..=MAX_NEGATIVES)?;
    settings.within("sampling.relation_negatives", sampling.relation_negatives, 0..=MAX_NEGATIVES)?;
    settings.within("sampling.frequency_share", sampling.frequency_share, 0.0..=1.0)?;
    let all_is_shared = sampling.negatives != Negatives::All || sampling.strategy == Strategy::Shared;
    settings.require("sampling.negatives", all_is_shared, "can be \"all\" only with sampling.strategy = \"shared\"")?;
    if objective.loss == Loss::WholeTensor {
        settings.require(
            "objective.loss",
            M::SQUARED_SCORES.is_some(),
            "\"whole-tensor\" needs a model such as rescal; use \"squared\"",
        )?;
        settings.require("embedding.reciprocal", !embedding.reciprocal, "must be false with the whole-tensor loss")?;
        for (key, value) in
            [("objective.dropout", objective.dropout.into()), ("objective.relation_weight", objective.relation_weight)]
        {
            settings.require(key, value == 0.0, "must be 0 with the whole-tensor loss")?;
        }
        let is_l2 = matches!(objective.regulariser, Regulariser::None | Regulariser::L2);
        settings.require("objective.regulariser", is_l2, "must be \"l2\" or \"none\" with the whole-tensor loss")?;
        settings.require(
            "data.extra_column",
            data.extra_column != Some(ExtraColumn::Weight),
            "the whole-tensor loss takes no weights",
        )?;
    }
    settings.within("evidence.candidates", config.evidence.candidates, 2..=4096)?;
    settings.within("evidence.path_length", config.evidence.path_length, 1..=LONGEST_PATH)?;
    settings.within("evidence.paths", config.evidence.paths, 1..=1_000_000)?;
    config.training.check(settings)?;
    config.grow.check(settings)?;
    Ok(config)
}

impl<Options> Config<Options> {
    pub(crate) fn idle(&self, graph: Option<&Graph>) -> Vec<Idle> {
        let Self { objective, sampling, .. } = self;
        let is_whole_tensor = objective.loss == Loss::WholeTensor;
        // Without the data, the default number of negatives is not known.
        let takes_all = graph.is_some() && sampling.negatives == Negatives::All;
        let own = idle::when(&[
            (objective.loss == Loss::Softmax, &["objective.margin"], "with the softmax loss"),
            (is_whole_tensor, &["objective.margin", "sampling."], "with the whole-tensor loss"),
            (!is_whole_tensor, &["objective.tolerance"], "without the whole-tensor loss"),
            (
                objective.regulariser == Regulariser::None,
                &["objective.regulariser_weight"],
                "without an objective.regulariser",
            ),
            (sampling.strategy != Strategy::Shared, &["sampling.frequency_share"], "unless negatives are shared"),
            (
                takes_all,
                &["sampling.frequency_share", "sampling.anchor_negative"],
                "where sampling.negatives is \"all\"",
            ),
            (
                !self.evidence.enabled,
                &["evidence.candidates", "evidence.path_length", "evidence.paths"],
                "unless evidence.enabled is true",
            ),
            (
                graph.is_some_and(|graph| !graph.nodes.has_types()),
                &["sampling.typed", "evaluation.typed"],
                "without types, which data.nodes or rdf:type gives",
            ),
        ]);
        let validates = graph.is_none_or(|graph| !graph.valid.facts.is_empty());
        [own, self.data.idle(graph), self.training.idle(validates)].concat()
    }
}

impl Data {
    fn source(&self) -> Result<GraphSource> {
        Ok(match common::sample(&self.path, &[("world", sample::world)])? {
            Some(sample) => sample.into(),
            None => GraphSource::at(self.path.as_ref())?,
        })
    }

    pub(crate) fn files(&self) -> Result<Vec<Source>> {
        let facts = if self.path == IN_MEMORY { Vec::new() } else { self.source()?.files() };
        Ok([facts, files_at(&self.nodes)?].concat())
    }

    /// How the data is read, and so any further file of facts, except where `given` says otherwise.
    pub(crate) fn options(&self, given: &FileOptions) -> GraphOptions {
        let own = self.clone();
        let format = Format {
            encoding: own.encoding,
            delimiter: own.delimiter,
            header: own.header,
            columns: own.columns,
            ..Format::default()
        };
        GraphOptions {
            format: given.format().or(format),
            extra_column: given.extra_column.or(own.extra_column),
            typed_names: given.typed_names.or(own.typed_names),
            syntax: given.syntax.or(own.syntax),
            literals: given.literals.unwrap_or(own.literals),
            hold_out: own.hold_out,
            exclude: own.exclude,
            target: own.target,
            nodes: own.nodes.map(|path| Source::File(path.into())),
            earlier: None,
        }
    }

    /// The keys of this section that have no effect on `graph`.
    pub(crate) fn idle(&self, graph: Option<&Graph>) -> Vec<Idle> {
        let of_rows = ["data.delimiter", "data.header", "data.columns", "data.extra_column", "data.typed_names"];
        if let Some(Graph { summary, .. }) = graph.filter(|_| self.path == IN_MEMORY) {
            let reason = "on facts that a program gives";
            let has_no_text = summary.files.iter().all(|file| file.delimiter.is_none());
            return idle::when(&[
                (summary.files.is_empty(), &of_rows, reason),
                (has_no_text, &["data.delimiter"], reason),
                (summary.rdf_files.is_empty(), &["data.literals"], reason),
                (summary.rdf_files.is_empty() && has_no_text, &["data.syntax"], reason),
            ]);
        }
        let (Some(Graph { summary, .. }), Ok(source)) = (graph, self.source()) else { return Vec::new() };
        // A share of 0 asks that no split be drawn, and none is.
        let draws_nothing = source.has_both_splits() && self.hold_out != Some(0.0);
        idle::when(&[
            (summary.files.is_empty(), &of_rows, "on RDF"),
            (source.is_openke(), &of_rows, "on OpenKE's ids"),
            (summary.rdf_files.is_empty(), &["data.literals"], "on data that is not RDF"),
            (draws_nothing, &["data.hold_out"], "on a folder that has its own validation and test files"),
        ])
    }

    pub(crate) fn read(&self, seed: u64, growth: &Growth, given: Option<GraphBuilder>) -> Result<Graph> {
        let earlier = growth.earlier()?.map(|run| Graph::load(run.store())).transpose()?;
        let options = GraphOptions { earlier, ..self.options(&FileOptions::default()) };
        Ok(match given {
            Some(facts) => facts.build(&options, Seed(seed))?,
            None => self.source()?.read(&options, Seed(seed))?,
        })
    }
}
