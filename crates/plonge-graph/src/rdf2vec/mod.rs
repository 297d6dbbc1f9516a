//! RDF2Vec (Ristoski & Paulheim 2016): word2vec on random walks, whose words are entities and relations.

pub mod config;
mod walks;

use std::path::Path;

use burn::tensor::Device;
use plonge_data::graph::Graph;
use plonge_data::text::Source;
use plonge_data::{Names, Seed};
use plonge_engine::device::{Compute, Demand, DeviceChoice};
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::host::matrix;
use plonge_engine::pipeline::{Pipeline, Survey};
use plonge_engine::report::{Report, Section};
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::train::{Observer, Outcome, Stage};
use plonge_engine::vectors::{Neighbour, Vectors, trained_id};
use plonge_engine::{Error, Result};
use plonge_words::models::word2vec::trained_rows;
use serde::{Deserialize, Serialize};

use crate::describe;
use config::Config;
use walks::Walks;

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    pub model: String,
    pub device: String,
    #[serde(flatten)]
    pub training: Outcome,
    /// Tokens of walks.
    pub examples_per_second: f64,
    /// Those that a walk reached, which alone have a vector, out of `graph_entities`.
    pub entities: usize,
    pub graph_entities: usize,
}

pub struct Rdf2VecRun {
    pub graph: Graph,
    pub config: Config,
    /// The entities and the relations that walks reached, with their vectors.
    reached: [(Names, burn::tensor::Tensor<2>); 2],
}

/// Moves the list of start entities into the graph, so that the run folder has it.
fn read_starts(graph: &mut Graph, path: &str, encoding: Option<&str>) -> Result<()> {
    for name in Source::File(path.into()).names(encoding)? {
        let name = graph.summary.prefixes.meant(&graph.entities, &name);
        let id = trained_id("entity", &graph.entities, graph.summary.trained_entities, name);
        graph.starts.push(id.map_err(|error| plonge_data::Error::in_file(path, error))?);
    }
    graph.starts.sort_unstable();
    graph.starts.dedup();
    Ok(())
}

impl Pipeline for Rdf2VecRun {
    const MODEL: &'static str = config::NAME;
    type Data = Graph;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, graph: Option<&Graph>) -> Result<Config> {
        config::resolve(settings, graph)
    }

    fn placement(config: &mut Config) -> (&mut DeviceChoice, Vec<&mut String>) {
        (&mut config.device, config.walks.starts.iter_mut().chain([&mut config.data.path]).collect())
    }

    fn read(config: &Config) -> Result<Graph> {
        let mut graph = config.data.read(config.seed)?;
        config
            .walks
            .starts
            .iter()
            .try_for_each(|path| read_starts(&mut graph, path, config.data.encoding.as_deref()))?;
        Ok(graph)
    }

    fn save(graph: &Graph, folder: &Path) -> Result<()> {
        Ok(graph.save(folder)?)
    }

    fn load(folder: &Path) -> Result<Graph> {
        Ok(Graph::load(folder)?)
    }

    fn demand(graph: &Graph, config: &Config) -> Demand {
        let demand = config.recipe().demand(graph.entities.len() + 2 * graph.relations.len());
        Demand { total_bytes: demand.total_bytes + 16 * graph.train.len() as u64, ..demand }
    }

    fn survey(graph: &Graph, demand: &Demand) -> Survey {
        describe::survey(graph, demand)
    }

    fn fit(
        graph: Graph,
        config: Config,
        run: &Run,
        compute: &Compute,
        observer: &dyn Observer,
    ) -> Result<(Self, Metrics)> {
        let training = {
            let starts = config.walks.starts.is_some().then(|| graph.starts.clone());
            let walks = Walks::new(&graph, starts, &config.walks, Seed(config.seed));
            if walks.len() == 0 {
                return Err(Error::usage(
                    "no edge leaves any entity of walks.starts; set walks.backwards=true, or list others",
                ));
            }
            config.recipe().train(&walks, &Stage { number: 0, training: &config.training, compute, run, observer })?.1
        };
        let trained = Self::restore(graph, config, run, compute.choice)?;
        let metrics = Metrics {
            model: Self::MODEL.into(),
            device: compute.description.clone(),
            training,
            examples_per_second: training.examples_per_second(),
            entities: trained.reached[0].0.len(),
            graph_entities: trained.graph.entities.len(),
        };
        Ok((trained, metrics))
    }

    fn restore(graph: Graph, config: Config, run: &Run, _: DeviceChoice) -> Result<Self> {
        let (entities, relations) = (graph.summary.trained_entities, graph.summary.trained_relations);
        let (tokens, mut values, dim) = trained_rows(&run.open_weights()?, entities + relations)?;
        let (of_entities, of_relations) = tokens.split_at(tokens.partition_point(|&token| (token as usize) < entities));
        let named = |names: &Names, tokens: &[u32], first: usize, values| {
            (
                tokens.iter().map(|&token| names.name(token - first as u32)).collect(),
                matrix(values, [tokens.len(), dim], &Device::flex()),
            )
        };
        let relations = named(&graph.relations, of_relations, entities, values.split_off(of_entities.len() * dim));
        Ok(Self { reached: [named(&graph.entities, of_entities, 0, values), relations], graph, config })
    }

    fn report(metrics: &Metrics) -> Report {
        let Metrics { entities, graph_entities, .. } = metrics;
        let next = "`plonge eval RUN --labels FILE` and `plonge separability RUN` score them";
        let reached = Section::Text(format!("{entities} of {graph_entities} entities have a vector; {next}"));
        Report::new(metrics, vec![metrics.training.section(Self::MODEL), reached])
    }
}

impl Trained for Rdf2VecRun {
    fn evaluate(&self, _: &Exam) -> Result<Report> {
        Err(Error::usage("rdf2vec scores no triples; give --labels to classify entities, or use `plonge separability`"))
    }

    fn answer(&self, _: &Question, _: &Wanted) -> Result<Report> {
        Err(Error::usage(
            "rdf2vec scores no triples; give --labels to label entities, use `plonge similar`, or train --model complex",
        ))
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        let (kind, (names, values)) = match set {
            VectorSet::Relations => ("relation", &self.reached[1]),
            other => other.require_main("a graph has entities and relations").map(|()| ("entity", &self.reached[0]))?,
        };
        Ok(Vectors { kind, names, count: names.len(), values: values.clone() })
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        let vectors = self.vectors(set)?;
        let all = if set == VectorSet::Relations { &self.graph.relations } else { &self.graph.entities };
        let name = self.graph.summary.prefixes.meant(all, name);
        if vectors.names.id(name).is_none() && all.id(name).is_some() {
            return Err(Error::usage(format!("no walk reached {name:?}, so it has no vector")));
        }
        Ok(Neighbour::report(&vectors.nearest(name, top)?, "cosine"))
    }
}
