//! Training a model of triples, and opening it again.

use std::path::Path;

use plonge_data::graph::{Graph, GraphBuilder, GraphSource, HeldOut};
use plonge_data::layout::CALIBRATION;
use plonge_data::text::Source;
use plonge_data::{Seed, Store, files};
use plonge_engine::device::{Compute, DeviceChoice, Requirements, Work};
use plonge_engine::grow::InheritedKeys;
use plonge_engine::idle::Idle;
use plonge_engine::learner::{Learner, RunFiles, SelectionMetric};
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::table::Init;
use plonge_engine::train::{Trainer, TrainingSummary};
use plonge_engine::{Result, weights};
use serde::{Deserialize, Serialize};

use crate::config::{Config, Strategy};
use crate::defaults::Shape;
use crate::describe::Description;
use crate::evaluation::{Calibration, Evaluation, affordable};
use crate::evidence::fitting::StandIn;
use crate::evidence::{EvidenceSummary, ODDS, Odds, RULES, WEIGHERS};
use crate::model::TripleModel;
use crate::run::{GraphRun, build};
use crate::scan::Scanner;
use crate::scoring::{Layout, Scorer};
use crate::training::TripleTask;
use crate::{defaults, describe, evidence, growth};

/// As a share of the run's. More gained nothing on validation data.
const STAND_IN_EPOCHS: f64 = 0.15;

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    #[serde(flatten)]
    pub training: TrainingSummary,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<EvidenceSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<Evaluation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Evaluation>,
}

impl<M: TripleModel> GraphRun<M> {
    fn fit_odds(&self, trainer: Trainer<'_>) -> Result<(Odds, Option<EvidenceSummary>)> {
        let Config { evidence: options, grow, seed, .. } = &self.config;
        let model = if options.enabled { self.model_on_cpu() } else { &self.model };
        let scorer = Scorer::new(model, Layout::new(&self.graph, &self.config));
        let scanner = Scanner::new(&scorer, self.index(), self.types(), self.entities());
        if options.enabled {
            trainer.observer.note("fitting the evidence");
        }
        trainer.aside(|aside| {
            let stand_in = |graph: &Graph| self.stand_in(graph, STAND_IN_EPOCHS, aside);
            // Stand-ins would take longer than growing did.
            let stand_in = grow.from.is_none().then_some::<StandIn<'_>>(&stand_in);
            Odds::fit(scanner, &self.graph, options, stand_in, Seed(*seed).named("evidence"), aside)
        })
    }
}

impl<M: TripleModel> Learner for GraphRun<M> {
    const MODEL: &'static str = M::NAME;
    const SAMPLE: &'static str = "sample:world";
    const PATH_KEYS: &'static [&'static str] = &["data.nodes"];
    const INHERITED_KEYS: InheritedKeys = InheritedKeys {
        fixed: &["options.", "embedding.reciprocal", "embedding.entity_length"],
        carried_over: &[
            "data.exclude",
            "data.literals",
            "data.target",
            "data.typed_names",
            "evidence.enabled",
            "objective.",
            "sampling.",
        ],
        dependents: &[
            ("objective.loss", &["objective.margin", "objective.regulariser_weight"]),
            ("objective.regulariser", &["objective.regulariser_weight"]),
            ("objective.relation_weight", &["sampling.relation_negatives"]),
            ("sampling.strategy", &["sampling.negatives"]),
        ],
    };
    type Input = GraphBuilder;
    type Data = Graph;
    type Description = Description;
    type Config = Config<M::Options>;
    type Metrics = Metrics;

    fn configure(settings: &Settings, graph: Option<&Graph>) -> Result<Self::Config> {
        defaults::resolve::<M>(settings, graph.map_or(Shape::UNKNOWN, Shape::of))
    }

    fn inputs(config: &Self::Config) -> Result<Vec<Source>> {
        config.data.files()
    }

    fn would_read(file: &Path) -> bool {
        GraphSource::would_read(file)
    }

    fn files(_: &Self::Config) -> RunFiles {
        RunFiles { data: Graph::FILES.into(), results: vec![CALIBRATION, ODDS, RULES, WEIGHERS], ..RunFiles::default() }
    }

    fn save_data(data: &Graph, store: &Store) -> Result<()> {
        Ok(data.save(store)?)
    }

    fn load_data(store: &Store) -> Result<Graph> {
        Ok(Graph::load(store)?)
    }

    fn idle(config: &Self::Config, graph: Option<&Graph>) -> Vec<Idle> {
        config.idle(graph)
    }

    fn read(config: &Self::Config, given: Option<GraphBuilder>) -> Result<Graph> {
        config.data.read(config.seed, &config.grow, given)
    }

    fn requirements(graph: &Graph, config: &Self::Config) -> Requirements {
        let weights = Init::measure(config.training.batch_size, |init| build::<M>(graph, config, init));
        let training = &config.training;
        let sampling = &config.sampling;
        let dim = config.dim as f64;
        let batch = training.batch_size.min(2 * graph.train.len()) as f64;
        let negatives = sampling.negatives.count(graph.summary.trained_entities) as f64;
        let copies = if sampling.strategy == Strategy::Shared { training.shards as f64 } else { batch };
        let scores = 4.0 * batch * negatives;
        let rows = 4.0 * dim * (3.0 * batch * (1.0 + sampling.relation_negatives as f64) + copies * negatives);
        let gathered_at_once =
            if sampling.strategy == Strategy::Shared { 4.0 * dim * negatives.max(batch) } else { rows };
        Requirements {
            total_bytes: weights
                .total_bytes
                .saturating_mul(1 + training.optimiser.slots() as u64)
                .saturating_add((2.0 * (scores + rows)) as u64)
                .max(weights.total_bytes.saturating_add(evidence::fitting::bytes(
                    graph,
                    &config.evidence,
                    weights.total_bytes,
                ))),
            largest_tensor_bytes: weights.gathered_bytes.max(scores.max(gathered_at_once) as u64),
            work: Some(Work {
                operations_per_step: 6.0 * batch * negatives * dim,
                steps: (2 * graph.train.len()) as f64 / batch * training.epochs as f64,
            }),
            to_lower: Some("dim, training.batch_size or sampling.negatives"),
        }
    }

    fn survey(graph: &Graph, requirements: &Requirements) -> Survey<Description> {
        describe::survey(graph, requirements)
    }

    fn learn(graph: Graph, config: Self::Config, trainer: Trainer<'_>) -> Result<(Self, Metrics)> {
        let (model, training) = {
            let inheritance = growth::inheritance::<M>(&graph, &config, trainer.observer)?;
            let task = TripleTask::<M>::new(&graph, &config);
            let model =
                task.constrained(build(&graph, &config, &mut Init::random(Seed(config.seed), &trainer.compute.device)));
            trainer.stage(&config.training, inheritance.as_ref()).train(&task, model)?
        };
        let mut trained = Self::new(model, graph, config, trainer.compute.clone());
        trainer.run.store().write_json(CALIBRATION, &trained.calibration()?)?;
        let mut evidence = None;
        if trainer.run.lists(ODDS) {
            let odds;
            (odds, evidence) = trained.fit_odds(trainer)?;
            odds.save(trainer.run.store())?;
            trained.odds = Some(odds.into());
        }
        let graph = &trained.graph;
        let evaluate = |name: &str, split: &HeldOut| {
            let facts = affordable(graph.entities.len(), &split.facts, usize::MAX, trained.config.seed);
            let all = split.facts.len();
            if facts.len() < all {
                trainer.observer.note(&format!(
                    "{name} ranks a sample of {} of its {all} facts; evaluating the run ranks all",
                    facts.len()
                ));
            }
            trained.evaluate_on(graph, split, &facts)
        };
        let metrics = Metrics {
            training: trainer.summary(Self::MODEL, training),
            evidence,
            valid: evaluate("validation", &graph.valid)?,
            test: evaluate("the test", &graph.test)?,
        };
        Ok((trained, metrics))
    }

    fn restore(graph: Graph, config: Self::Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        let size = Init::measure(512, |init| build::<M>(&graph, &config, init));
        let compute = Compute::open(
            device,
            &Requirements {
                total_bytes: size.total_bytes,
                largest_tensor_bytes: size.gathered_bytes,
                ..Requirements::default()
            },
        )?;
        let model = weights::load(build(&graph, &config, &mut Init::blank(&compute.device)), &run.open_weights()?)?;
        let mut restored = Self::new(model, graph, config, compute);
        if run.is_finished() {
            let saved: Option<Calibration> = run.store().read_json(CALIBRATION)?;
            if saved.as_ref().is_some_and(|saved| !saved.covers(&restored.graph)) {
                return Err(files::damaged(&run.store().path_of(CALIBRATION), "it lacks a relation").into());
            }
            restored.calibration.get_or_init(|| saved);
            if run.lists(ODDS) {
                restored.odds =
                    Some(Odds::load(run.store(), &restored.graph, &restored.compute.on_cpu().device)?.into());
            }
        }
        Ok(restored)
    }

    fn selection_metric(metrics: &Metrics) -> Option<SelectionMetric> {
        metrics.valid.as_ref().map(|valid| SelectionMetric { name: "validation MRR", figure: valid.links.figures.mrr })
    }
}
