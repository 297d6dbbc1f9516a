//! A model together with its graph: training one, and opening it again.

use std::path::Path;

use plonge_data::Seed;
use plonge_data::graph::{Graph, HeldOut, read_labelled};
use plonge_engine::device::{Compute, Demand, DeviceChoice};
use plonge_engine::family::{Exam, Split, VectorSet};
use plonge_engine::pipeline::{Pipeline, Survey};
use plonge_engine::report::Report;
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::table::Init;
use plonge_engine::train::{Observer, Outcome, Stage};
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result, weights};
use serde::{Deserialize, Serialize};

use crate::config::{self, Config, Strategy};
use crate::defaults::Shape;
use crate::describe;
use crate::evaluation::{Classifier, Evaluation};
use crate::model::TripleModel;
use crate::scoring::{Layout, Scorer};
use crate::training::TripleTask;

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    pub model: String,
    pub device: String,
    #[serde(flatten)]
    pub training: Outcome,
    pub examples_per_second: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<Evaluation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Evaluation>,
}

/// A trained model of type `M`, which answers by name.
pub struct GraphRun<M: TripleModel> {
    pub model: M,
    pub graph: Graph,
    pub config: Config<M::Options>,
}

fn build<M: TripleModel>(graph: &Graph, config: &Config<M::Options>, init: &mut Init) -> M {
    M::new(Layout::new(graph, config).sizes(config), &config.options, init)
}

impl<M: TripleModel> Pipeline for GraphRun<M> {
    const MODEL: &'static str = M::NAME;
    type Data = Graph;
    type Config = Config<M::Options>;
    type Metrics = Metrics;

    fn configure(settings: &Settings, graph: Option<&Graph>) -> Result<Self::Config> {
        config::resolve::<M>(settings, graph.map_or(Shape::UNKNOWN, Shape::of))
    }

    fn placement(config: &mut Self::Config) -> (&mut DeviceChoice, Vec<&mut String>) {
        (&mut config.device, vec![&mut config.data.path])
    }

    fn read(config: &Self::Config) -> Result<Graph> {
        config.data.read(config.seed)
    }

    fn save(graph: &Graph, folder: &Path) -> Result<()> {
        Ok(graph.save(folder)?)
    }

    fn load(folder: &Path) -> Result<Graph> {
        Ok(Graph::load(folder)?)
    }

    fn demand(graph: &Graph, config: &Self::Config) -> Demand {
        let weights = Init::measure(|init| build::<M>(graph, config, init));
        let (training, sampling, dim) = (&config.training, &config.sampling, config.dim as f64);
        let batch = training.batch_size.min(2 * graph.train.len()) as f64;
        let negatives = sampling.negatives.count(graph.summary.trained_entities) as f64;
        let copies = if sampling.strategy == Strategy::Shared { training.shards as f64 } else { batch };
        let (scores, rows) = (
            4.0 * batch * negatives,
            4.0 * dim * (3.0 * batch * (1.0 + sampling.relation_negatives as f64) + copies * negatives),
        );
        let gathered_at_once =
            if sampling.strategy == Strategy::Shared { 4.0 * dim * negatives.max(batch) } else { rows };
        Demand {
            total_bytes: weights
                .total_bytes
                .saturating_mul(1 + training.optimiser.slots() as u64)
                .saturating_add((2.0 * (scores + rows)) as u64),
            largest_tensor_bytes: weights.largest_table_bytes.max(scores.max(gathered_at_once) as u64),
            operations_per_step: 6.0 * batch * negatives * dim,
            wants_f64: false,
        }
    }

    fn survey(graph: &Graph, demand: &Demand) -> Survey {
        describe::survey(graph, demand)
    }

    fn fit(
        graph: Graph,
        config: Self::Config,
        run: &Run,
        compute: &Compute,
        observer: &dyn Observer,
    ) -> Result<(Self, Metrics)> {
        let (model, training) = {
            let task = TripleTask::<M>::new(&graph, &config);
            let model = task.constrained(build(&graph, &config, &mut Init::random(Seed(config.seed), &compute.device)));
            Stage { number: 0, training: &config.training, compute, run, observer }.train(&task, model)?
        };
        let trained = Self { model, graph, config };
        let (scorer, graph) = (trained.scorer(), &trained.graph);
        let classifier = trained.classifier()?;
        let metrics = Metrics {
            model: M::NAME.into(),
            device: compute.description.clone(),
            training,
            examples_per_second: training.examples_per_second(),
            valid: Evaluation::new(&scorer, graph, &graph.valid, classifier.as_ref())?,
            test: Evaluation::new(&scorer, graph, &graph.test, classifier.as_ref())?,
        };
        Ok((trained, metrics))
    }

    fn restore(graph: Graph, config: Self::Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        let size = Init::measure(|init| build::<M>(&graph, &config, init));
        let compute = Compute::open(
            device,
            &Demand {
                total_bytes: size.total_bytes,
                largest_tensor_bytes: size.largest_table_bytes,
                ..Demand::default()
            },
        )?;
        let model = weights::load(build(&graph, &config, &mut Init::blank(&compute.device)), &run.open_weights()?)?;
        Ok(Self { model, graph, config })
    }

    fn report(metrics: &Metrics) -> Report {
        metrics.report()
    }
}

impl<M: TripleModel> GraphRun<M> {
    pub(crate) fn scorer(&self) -> Scorer<'_, M> {
        Scorer { model: &self.model, layout: Layout::new(&self.graph, &self.config) }
    }

    pub(crate) fn classifier(&self) -> Result<Option<Classifier<'_>>> {
        Classifier::fit(&self.scorer(), &self.graph, self.config.seed)
    }

    pub fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        let ([entities, relations], graph) = (self.model.vectors(), &self.graph);
        if set != VectorSet::Relations {
            set.require_main("a graph has entities and relations")?;
        }
        Ok(match set {
            VectorSet::Entities | VectorSet::Second | VectorSet::Rows => Vectors {
                kind: "entity",
                names: &graph.entities,
                count: graph.summary.trained_entities,
                values: entities.all(),
            },
            VectorSet::Relations => Vectors {
                kind: "relation",
                names: &graph.relations,
                count: graph.summary.trained_relations,
                values: relations.all(),
            },
        })
    }

    pub fn evaluate(&self, exam: &Exam) -> Result<Evaluation> {
        // A file may bring new names, which join the candidates for this evaluation only.
        let mut graph = std::borrow::Cow::Borrowed(&self.graph);
        let mut split = if exam.split == Split::Valid { graph.valid.clone() } else { graph.test.clone() };
        let mut read = |path: &Path| read_labelled(&path.into(), exam.encoding.clone(), graph.to_mut());
        if let Some(path) = &exam.file {
            split = read(path)?;
            split.facts.sort_unstable();
            split.facts.dedup();
        }
        if let Some(path) = &exam.negatives {
            let HeldOut { facts, negatives } = read(path)?;
            split.negatives = [facts, negatives].concat();
        }
        let classifier = Classifier::fit(&self.scorer(), &graph, self.config.seed)?;
        Evaluation::new(&self.scorer(), &graph, &split, classifier.as_ref())?.ok_or_else(|| {
            let place = exam
                .file
                .as_ref()
                .map_or(format!("the {} split", exam.split.name()), |path| path.display().to_string());
            Error::usage(format!(
                "{place} has no facts to evaluate; give a file of them with --file, or train with data.hold_out above 0"
            ))
        })
    }
}
