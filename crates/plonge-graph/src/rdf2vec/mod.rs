//! RDF2Vec (Ristoski & Paulheim 2016): word2vec on random walks, whose words are entities and relations.

pub mod config;
mod walks;

use std::path::Path;

use burn::tensor::{Device, Tensor};
use config::Config;
use plonge_data::graph::{Graph, GraphBuilder, GraphSource};
use plonge_data::text::Source;
use plonge_data::{Names, Seed, Store, VectorSet};
use plonge_engine::answer::Vocabulary;
use plonge_engine::device::{DeviceChoice, Requirements};
use plonge_engine::grow::{Inheritance, InheritedKeys};
use plonge_engine::host::matrix;
use plonge_engine::idle::Idle;
use plonge_engine::learner::{Learner, RunFiles, SelectionMetric, files_at};
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::{Trainer, TrainingSummary};
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result};
use plonge_words::models::word2vec::trained_rows;
use serde::{Deserialize, Serialize};
use walks::Walks;

use crate::describe::Description;
use crate::{describe, growth, vocabulary};

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: tokens of walks.
    #[serde(flatten)]
    pub training: TrainingSummary,
    /// Those that a walk reached, which alone have a vector, out of `graph_entities`.
    pub entities: usize,
    pub graph_entities: usize,
}

pub struct Rdf2VecRun {
    pub graph: Graph,
    pub config: Config,
    /// Entities, and relations.
    reached: [Reached; 2],
    device: DeviceChoice,
}

/// Names, of which those that a walk reached come first and have a vector.
struct Reached {
    kind: &'static str,
    names: Names,
    values: Tensor<2>,
}

/// Moves the list of start entities into the graph, so that the run folder has it.
fn read_starts(graph: &mut Graph, path: &str, encoding: Option<&str>) -> Result<()> {
    for name in Source::File(path.into()).names(encoding)? {
        let id = vocabulary::entities(graph).id(&name);
        graph.starts.push(id.map_err(|error| plonge_data::Error::in_file(path, error))?);
    }
    graph.starts.sort_unstable();
    graph.starts.dedup();
    Ok(())
}

fn inheritance(graph: &Graph, config: &Config, trainer: Trainer<'_>) -> Result<Option<Inheritance>> {
    let Some(earlier) = config.grow.earlier()? else { return Ok(None) };
    let before = Graph::load(earlier.store())?;
    let [mut tokens, relations] = growth::shared_names(graph, &before, trainer.observer);
    for backwards in [0, 1] {
        let [new, old] = [graph, &before]
            .map(|Graph { summary, .. }| (summary.trained_entities + backwards * summary.trained_relations) as u32);
        tokens.extend(relations.iter().map(|[now, was]| [new + now, old + was]));
    }
    Ok(Some(plonge_words::models::inheritance(earlier, &config.grow, tokens)))
}

impl Learner for Rdf2VecRun {
    const MODEL: &'static str = config::NAME;
    const SAMPLE: &'static str = "sample:world";
    const PATH_KEYS: &'static [&'static str] = &["walks.starts", "data.nodes"];
    const INHERITED_KEYS: InheritedKeys = InheritedKeys {
        fixed: &["architecture"],
        carried_over: &[
            "data.exclude",
            "data.literals",
            "data.typed_names",
            "walks.backwards",
            "walks.depth",
            "walks.distinct",
            "context.window",
            "sampling.",
        ],
        dependents: &[],
    };
    type Input = GraphBuilder;
    type Data = Graph;
    type Description = Description;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, graph: Option<&Graph>) -> Result<Config> {
        config::resolve(settings, graph)
    }

    fn inputs(config: &Config) -> Result<Vec<Source>> {
        Ok([config.data.files()?, files_at(&config.walks.starts)?].concat())
    }

    fn would_read(file: &Path) -> bool {
        GraphSource::would_read(file)
    }

    fn idle(config: &Config, graph: Option<&Graph>) -> Vec<Idle> {
        [config.data.idle(graph), config.recipe().idle()].concat()
    }

    fn files(_: &Config) -> RunFiles {
        RunFiles { data: Graph::FILES.into(), ..RunFiles::default() }
    }

    fn save_data(data: &Graph, store: &Store) -> Result<()> {
        Ok(data.save(store)?)
    }

    fn load_data(store: &Store) -> Result<Graph> {
        Ok(Graph::load(store)?)
    }

    fn read(config: &Config, given: Option<GraphBuilder>) -> Result<Graph> {
        let mut graph = config.data.read(config.seed, &config.grow, given)?;
        if let Some(path) = &config.walks.starts {
            read_starts(&mut graph, path, config.data.encoding.as_deref())?;
        }
        Ok(graph)
    }

    fn requirements(graph: &Graph, config: &Config) -> Requirements {
        let requirements = config.recipe().requirements(graph.entities.len() + 2 * graph.relations.len());
        Requirements { total_bytes: requirements.total_bytes + 16 * graph.train.len() as u64, ..requirements }
    }

    fn survey(graph: &Graph, requirements: &Requirements) -> Survey<Description> {
        describe::survey(graph, requirements)
    }

    fn learn(graph: Graph, config: Config, trainer: Trainer<'_>) -> Result<(Self, Metrics)> {
        let training = {
            let starts = config.walks.starts.is_some().then(|| graph.starts.clone());
            let walks = Walks::new(&graph, starts, &config.walks, Seed(config.seed));
            if walks.len() == 0 {
                return Err(Error::usage(
                    "no edge leaves any entity of walks.starts; set walks.backwards=true, or list others",
                ));
            }
            let inheritance = inheritance(&graph, &config, trainer)?;
            config.recipe().train(&walks, &trainer.stage(&config.training, inheritance.as_ref()))?.1
        };
        let trained = Self::restore(graph, config, trainer.run, trainer.compute.choice)?;
        let metrics = Metrics {
            training: trainer.summary(Self::MODEL, training),
            entities: trained.reached[0].values.dims()[0],
            graph_entities: trained.graph.entities.len(),
        };
        Ok((trained, metrics))
    }

    fn restore(graph: Graph, config: Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        let entities = graph.summary.trained_entities;
        let relations = graph.summary.trained_relations;
        let (tokens, mut values, dim) = trained_rows(&run.open_weights()?, entities + relations)?;
        let (of_entities, of_relations) = tokens.split_at(tokens.partition_point(|&token| (token as usize) < entities));
        let reached = |kind, all: &Names, tokens: &[u32], first: usize, values| Reached {
            kind,
            names: tokens.iter().map(|&token| all.name(token - first as u32)).chain(all.iter()).collect(),
            values: matrix(values, [tokens.len(), dim], &Device::flex()),
        };
        let relations =
            reached("relation", &graph.relations, of_relations, entities, values.split_off(of_entities.len() * dim));
        Ok(Self {
            reached: [reached("entity", &graph.entities, of_entities, 0, values), relations],
            graph,
            config,
            device,
        })
    }

    fn selection_metric(_: &Metrics) -> Option<SelectionMetric> {
        None
    }
}

impl Rdf2VecRun {
    pub fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        let Reached { kind, names, values } = &self.reached[vocabulary::place(set)?];
        let vocabulary = Vocabulary {
            count: values.dims()[0],
            spelling: &self.graph.summary.prefixes,
            nodes: Some(&self.graph.nodes),
            absence: "has no vector, because no walk reached it",
            ..Vocabulary::new(kind, names)
        };
        Ok(Vectors { vocabulary, values: values.clone(), device: self.device })
    }
}
