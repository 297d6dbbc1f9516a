//! A model together with its graph: training one, and opening it again.

use std::path::Path;
use std::sync::OnceLock;

use plonge_data::graph::{Graph, GraphSource, HeldOut, read_labelled};
use plonge_data::text::Source;
use plonge_data::{Seed, files};
use plonge_engine::device::{Compute, Demand, DeviceChoice};
use plonge_engine::family::Merit;
use plonge_engine::family::{Exam, Split, VectorSet};
use plonge_engine::idle::Idle;
use plonge_engine::pipeline::Pipeline;
use plonge_engine::report::Report;
use plonge_engine::run::{CALIBRATION, Run};
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::table::Init;
use plonge_engine::train::{Effort, Site};
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result, weights};
use serde::{Deserialize, Serialize};

use crate::config::{self, Config, Strategy};
use crate::defaults::Shape;
use crate::evaluation::{Calibration, Classifier, Evaluation, affordable};
use crate::model::TripleModel;
use crate::scoring::{Layout, Scorer};
use crate::training::TripleTask;
use crate::{describe, growth};

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    #[serde(flatten)]
    pub training: Effort,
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
    /// A run that is not finished has yet to fit it.
    calibration: OnceLock<Option<Calibration>>,
}

fn build<M: TripleModel>(graph: &Graph, config: &Config<M::Options>, init: &mut Init) -> M {
    M::new(Layout::new(graph, config).sizes(config), &config.options, init)
}

impl<M: TripleModel> Pipeline for GraphRun<M> {
    const MODEL: &'static str = M::NAME;
    const SAMPLE: &'static str = "sample:world";
    type Data = Graph;
    type Config = Config<M::Options>;
    type Metrics = Metrics;

    fn configure(settings: &Settings, graph: Option<&Graph>) -> Result<Self::Config> {
        config::resolve::<M>(settings, graph.map_or(Shape::UNKNOWN, Shape::of))
    }

    fn inputs(config: &Self::Config) -> Result<Vec<Source>> {
        Ok(config.data.source()?.files())
    }

    fn would_read(file: &Path) -> bool {
        GraphSource::would_read(file)
    }

    fn outputs(_: &Self::Config) -> Vec<&'static str> {
        vec![CALIBRATION]
    }

    fn idle(config: &Self::Config, graph: Option<&Graph>) -> Vec<Idle> {
        config.idle(graph)
    }

    fn read(config: &Self::Config) -> Result<Graph> {
        config.data.read(config.seed, &config.grow)
    }

    fn demand(graph: &Graph, config: &Self::Config) -> Demand {
        let weights = Init::measure(config.training.batch_size, |init| build::<M>(graph, config, init));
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
            largest_tensor_bytes: weights.gathered_bytes.max(scores.max(gathered_at_once) as u64),
            operations_per_step: 6.0 * batch * negatives * dim,
            wants_f64: false,
            to_lower: Some("--dim, training.batch_size or sampling.negatives"),
        }
    }

    fn survey(graph: &Graph, demand: &Demand) -> Survey {
        describe::survey(graph, demand)
    }

    fn fit(graph: Graph, config: Self::Config, site: Site<'_>) -> Result<(Self, Metrics)> {
        let (model, training) = {
            let inheritance = growth::inheritance::<M>(&graph, &config, site.observer)?;
            let task = TripleTask::<M>::new(&graph, &config);
            let model =
                task.constrained(build(&graph, &config, &mut Init::random(Seed(config.seed), &site.compute.device)));
            site.stage(&config.training, inheritance.as_ref()).train(&task, model)?
        };
        let trained = Self { model, graph, config, calibration: OnceLock::new() };
        files::write_json(&site.run.path().join(CALIBRATION), &trained.calibration()?)?;
        let (scorer, graph) = (trained.scorer(), &trained.graph);
        let classifier = trained.classifier(graph)?;
        let evaluate = |name: &str, split: &HeldOut| {
            let (facts, all) =
                (affordable(graph.entities.len(), &split.facts, usize::MAX, trained.config.seed), split.facts.len());
            if facts.len() < all {
                site.observer.note(&format!(
                    "{name} ranks a sample of {} of its {all} facts; `plonge eval` ranks all",
                    facts.len()
                ));
            }
            Evaluation::new(&scorer, graph, split, &facts, classifier.as_ref())
        };
        let metrics = Metrics {
            training: site.effort(Self::MODEL, training),
            valid: evaluate("validation", &graph.valid)?,
            test: evaluate("the test", &graph.test)?,
        };
        drop(classifier);
        Ok((trained, metrics))
    }

    fn restore(graph: Graph, config: Self::Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        let size = Init::measure(512, |init| build::<M>(&graph, &config, init));
        let compute = Compute::open(
            device,
            &Demand { total_bytes: size.total_bytes, largest_tensor_bytes: size.gathered_bytes, ..Demand::default() },
        )?;
        let model = weights::load(build(&graph, &config, &mut Init::blank(&compute.device)), &run.open_weights()?)?;
        let calibration: OnceLock<Option<Calibration>> = OnceLock::new();
        if run.is_finished() {
            let path = run.path().join(CALIBRATION);
            let saved: Option<Calibration> = files::read_json(&path)?;
            if saved.as_ref().is_some_and(|saved| !saved.covers(&graph)) {
                return Err(files::damaged(&path, "it lacks a relation").into());
            }
            calibration.get_or_init(|| saved);
        }
        Ok(Self { model, graph, config, calibration })
    }

    fn merit(metrics: &Metrics) -> Option<Merit> {
        metrics.valid.as_ref().map(|valid| Merit { name: "validation MRR", figure: valid.links.figures.mrr })
    }

    fn report(metrics: &Metrics) -> Report {
        metrics.report()
    }
}

impl<M: TripleModel> GraphRun<M> {
    pub(crate) fn scorer(&self) -> Scorer<'_, M> {
        Scorer { model: &self.model, layout: Layout::new(&self.graph, &self.config) }
    }

    /// None without validation triples of both labels.
    pub(crate) fn calibration(&self) -> Result<Option<&Calibration>> {
        if self.calibration.get().is_none() {
            self.calibration.set(Calibration::fit(&self.scorer(), &self.graph, self.config.seed)?).ok();
        }
        Ok(self.calibration.get().and_then(Option::as_ref))
    }

    fn classifier<'a>(&'a self, graph: &'a Graph) -> Result<Option<Classifier<'a>>> {
        Ok(self.calibration()?.map(|calibration| Classifier::new(calibration, graph, self.config.seed)))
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
        let options = self.config.data.options(&exam.reading);
        let mut read = |path: &Path| {
            let found = read_labelled(path, &options, graph.to_mut())?;
            match found.facts.first() {
                Some(first) if !found.facts.iter().any(|&fact| graph.is_seen(fact)) => {
                    let names = first.names(&graph.entities, &graph.relations);
                    let problem = format!(
                        "each of its triples has a name that training did not see, such as {names:?}; if its columns are in another order, give that, as in --set 'data.columns=[1,2,3]'"
                    );
                    Err(plonge_data::Error::in_file(path.display(), problem))
                }
                _ => Ok(found),
            }
        };
        if let Some(path) = &exam.file {
            split = read(path)?;
            split.facts.sort_unstable();
            split.facts.dedup();
        }
        if let Some(path) = &exam.negatives {
            let HeldOut { facts, negatives } = read(path)?;
            split.negatives = [facts, negatives].concat();
        }
        let classifier = self.classifier(&graph)?;
        Evaluation::new(&self.scorer(), &graph, &split, &split.facts, classifier.as_ref())?.ok_or_else(|| {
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
