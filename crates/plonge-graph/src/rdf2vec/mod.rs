//! RDF2Vec (Ristoski & Paulheim 2016): word2vec on random walks, whose words are entities and relations.

pub mod config;
mod walks;

use std::path::Path;

use burn::tensor::Device;
use plonge_data::graph::{Graph, GraphSource};
use plonge_data::text::Source;
use plonge_data::{Names, Seed};
use plonge_engine::device::{Demand, DeviceChoice};
use plonge_engine::family::Merit;
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::grow::Inheritance;
use plonge_engine::host::matrix;
use plonge_engine::idle::Idle;
use plonge_engine::pipeline::{Pipeline, files_at};
use plonge_engine::report::{Exhibit, Report, Section};
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::{Effort, Site};
use plonge_engine::vectors::{Neighbour, Vectors, trained_id};
use plonge_engine::{Error, Result};
use plonge_words::models::word2vec::trained_rows;
use serde::{Deserialize, Serialize};

use crate::{classes, describe, growth};
use config::Config;
use walks::Walks;

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: tokens of walks.
    #[serde(flatten)]
    pub training: Effort,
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

fn inheritance(graph: &Graph, config: &Config, site: Site<'_>) -> Result<Option<Inheritance>> {
    let Some(earlier) = config.grow.earlier()? else { return Ok(None) };
    let before = Graph::load(earlier.path())?;
    let [mut tokens, relations] = growth::shared_names(graph, &before, site.observer);
    for backwards in [0, 1] {
        let [new, old] = [graph, &before]
            .map(|Graph { summary, .. }| (summary.trained_entities + backwards * summary.trained_relations) as u32);
        tokens.extend(relations.iter().map(|[now, was]| [new + now, old + was]));
    }
    Ok(Some(plonge_words::models::inheritance(earlier, &config.grow, tokens)))
}

impl Pipeline for Rdf2VecRun {
    const MODEL: &'static str = config::NAME;
    const SAMPLE: &'static str = "sample:world";
    type Data = Graph;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, graph: Option<&Graph>) -> Result<Config> {
        config::resolve(settings, graph)
    }

    fn inputs(config: &Config) -> Result<Vec<Source>> {
        Ok([config.data.source()?.files(), files_at(&config.walks.starts)?].concat())
    }

    fn would_read(file: &Path) -> bool {
        GraphSource::would_read(file)
    }

    fn idle(config: &Config, graph: Option<&Graph>) -> Vec<Idle> {
        [config.data.idle(graph), config.recipe().idle()].concat()
    }

    fn read(config: &Config) -> Result<Graph> {
        let mut graph = config.data.read(config.seed, &config.grow)?;
        config
            .walks
            .starts
            .iter()
            .try_for_each(|path| read_starts(&mut graph, path, config.data.encoding.as_deref()))?;
        Ok(graph)
    }

    fn demand(graph: &Graph, config: &Config) -> Demand {
        let demand = config.recipe().demand(graph.entities.len() + 2 * graph.relations.len());
        Demand { total_bytes: demand.total_bytes + 16 * graph.train.len() as u64, ..demand }
    }

    fn survey(graph: &Graph, demand: &Demand) -> Survey {
        describe::survey(graph, demand)
    }

    fn fit(graph: Graph, config: Config, site: Site<'_>) -> Result<(Self, Metrics)> {
        let training = {
            let starts = config.walks.starts.is_some().then(|| graph.starts.clone());
            let walks = Walks::new(&graph, starts, &config.walks, Seed(config.seed));
            if walks.len() == 0 {
                return Err(Error::usage(
                    "no edge leaves any entity of walks.starts; set walks.backwards=true, or list others",
                ));
            }
            let inheritance = inheritance(&graph, &config, site)?;
            config.recipe().train(&walks, &site.stage(&config.training, inheritance.as_ref()))?.1
        };
        let trained = Self::restore(graph, config, site.run, site.compute.choice)?;
        let metrics = Metrics {
            training: site.effort(Self::MODEL, training),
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

    fn merit(_: &Metrics) -> Option<Merit> {
        None
    }

    fn report(metrics: &Metrics) -> Report {
        let Metrics { entities, graph_entities, .. } = metrics;
        let next = "`plonge eval RUN --labels FILE` and `plonge separability RUN` score them";
        let reached = Section::Text(format!("{entities} of {graph_entities} entities have a vector; {next}"));
        Report::new(metrics, vec![metrics.training.section(), reached])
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

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        Ok(classes::exhibit(&self.graph, self.vectors(VectorSet::Entities)?).into_iter().collect())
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
