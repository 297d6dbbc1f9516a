//! Training a model of a hierarchy, and opening it again.

use plonge_data::hierarchy::{Hierarchy, HierarchyBuilder};
use plonge_data::text::Source;
use plonge_data::{Seed, Store};
use plonge_engine::device::{Compute, DeviceChoice, Requirements, check_memory};
use plonge_engine::grow::InheritedKeys;
use plonge_engine::host::Real;
use plonge_engine::idle::Idle;
use plonge_engine::learner::{Learner, RunFiles, SelectionMetric};
use plonge_engine::run::Run;
use plonge_engine::settings::{IN_MEMORY, Settings};
use plonge_engine::survey::Survey;
use plonge_engine::table::Init;
use plonge_engine::train::{Trainer, TrainingSummary};
use plonge_engine::{Result, weights};
use serde::{Deserialize, Serialize};

use crate::config::{self, Config, Precision};
use crate::describe::Description;
use crate::evaluation::{Geometry, Ranking};
use crate::model::NodeModel;
use crate::run::HierarchyRun;
use crate::space::Space;
use crate::training::{EdgeTask, growth, start};
use crate::{defaults, describe};

const PICTURE: &str = "disk.svg";

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: nodes, each with all its ancestors.
    #[serde(flatten)]
    pub training: TrainingSummary,
    /// Of the training edges.
    pub reconstruction: Option<Ranking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<Ranking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Ranking>,
    pub geometry: Geometry,
}

/// A model at `points`, which a blank `init` does not read.
pub(crate) fn build<M: NodeModel>(nodes: usize, config: &Config, points: &[f64], mut init: Init) -> M {
    fn copy<T: Real>(row: &mut [T], points: &[f64], node: usize) {
        let from = &points[node * row.len()..];
        row.iter_mut().zip(from).for_each(|(to, &from)| *to = T::from_f64(from));
    }
    M::new(match config.embedding.precision {
        Precision::F32 => init.table::<f32>(nodes, config.dim, |node, row, _| copy(row, points, node)),
        Precision::F64 => init.table::<f64>(nodes, config.dim, |node, row, _| copy(row, points, node)),
    })
}

fn has_picture<M: NodeModel>(config: &Config) -> bool {
    M::HYPERBOLIC && config.dim == 2
}

impl<M: NodeModel> Learner for HierarchyRun<M> {
    const MODEL: &'static str = M::NAME;
    const SAMPLE: &'static str = "sample:animals";
    const INHERITED_KEYS: InheritedKeys = InheritedKeys {
        fixed: &["embedding.precision", "ball.boundary"],
        carried_over: &["data.undirected", "objective.", "sampling.", "ball.retraction", "ball.max_step"],
        dependents: &[
            ("sampling.related_share", &["sampling.frequency_share"]),
            ("data.undirected", &["ball.max_step"]),
        ],
    };
    type Input = HierarchyBuilder;
    type Data = Hierarchy;
    type Description = Description;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, data: Option<&Hierarchy>) -> Result<Config> {
        config::resolve(settings, &defaults::config::<M>(settings, data)?)
    }

    fn inputs(config: &Config) -> Result<Vec<Source>> {
        Ok(if config.data.path == IN_MEMORY { Vec::new() } else { vec![config.data.source()?] })
    }

    fn files(config: &Config) -> RunFiles {
        let others = if has_picture::<M>(config) { vec![PICTURE] } else { Vec::new() };
        RunFiles { data: Hierarchy::FILES.into(), others, ..RunFiles::default() }
    }

    fn save_data(data: &Hierarchy, store: &Store) -> Result<()> {
        Ok(data.save(store)?)
    }

    fn load_data(store: &Store) -> Result<Hierarchy> {
        Ok(Hierarchy::load(store)?)
    }

    fn idle(config: &Config, data: Option<&Hierarchy>) -> Vec<Idle> {
        config.idle(data)
    }

    fn read(config: &Config, given: Option<HierarchyBuilder>) -> Result<Hierarchy> {
        config.data.read(config.seed, &config.grow, given)
    }

    fn requirements(data: &Hierarchy, config: &Config) -> Requirements {
        let nodes = data.nodes.len() as f64;
        let dim = config.dim as f64;
        let batch = nodes.min(config.training.batch_size as f64);
        let pairs = batch * data.train.items().len() as f64 / nodes;
        let scores = batch * config.sampling.negatives as f64;
        Requirements {
            // The start, the table, its state, and the copy that is evaluated.
            total_bytes: (8.0
                * (4.0 * nodes * dim
                    + 8.0 * (scores + (pairs + config.sampling.negatives as f64) * dim)
                    + 4.0 * data.train.items().len() as f64)) as u64,
            largest_tensor_bytes: (4.0 * dim * scores.max(pairs)) as u64,
            work: None,
            to_lower: Some("dim, training.batch_size or sampling.negatives"),
        }
    }

    fn survey(data: &Hierarchy, requirements: &Requirements) -> Survey<Description> {
        describe::survey(data, requirements)
    }

    fn learn(data: Hierarchy, config: Config, trainer: Trainer<'_>) -> Result<(Self, Metrics)> {
        let below = data.train.reversed();
        let Trainer { run, compute, observer } = trainer;
        let mut points = start::points(&data.train, &below, data.summary.undirected, &config);
        let inheritance = growth::inheritance(&data, &below, &config, &mut points, observer)?;
        let model: M = build(data.nodes.len(), &config, &points, Init::random(Seed(config.seed), &compute.device));
        drop(points);
        let stage = trainer.stage(&config.training, inheritance.as_ref());
        let (model, training) = stage.train(&EdgeTask::new(&data, &below, &config), model)?;

        observer.note("ranking against all nodes");
        let space = Space::new(model);
        let metrics = Metrics {
            training: trainer.summary(Self::MODEL, training),
            reconstruction: Ranking::of_training(&space, &data)?,
            valid: Ranking::of_held_out(&space, &data, &data.valid)?,
            test: Ranking::of_held_out(&space, &data, &data.test)?,
            geometry: Geometry::new(&space, &data, &config)?,
        };
        let trained = Self::new(space, data, config);
        if has_picture::<M>(&trained.config) {
            run.store().write_bytes(PICTURE, trained.disk(&Default::default())?.into())?;
            if !run.store().is_in_memory() {
                observer.note(&format!("drew {}", run.store().path_of(PICTURE).display()));
            }
        }
        Ok((trained, metrics))
    }

    /// Always on the CPU, for its f64.
    fn restore(data: Hierarchy, config: Config, run: &Run, _: DeviceChoice) -> Result<Self> {
        check_memory(16 * data.nodes.len() as u64 * config.dim as u64)?;
        let blank: M = build(data.nodes.len(), &config, &[], Init::blank(&Compute::flex().device));
        Ok(Self::new(Space::new(weights::load(blank, &run.open_weights()?)?), data, config))
    }

    fn selection_metric(metrics: &Metrics) -> Option<SelectionMetric> {
        let named = |name, ranking: &Option<Ranking>| {
            ranking.as_ref().map(|ranking| SelectionMetric { name, figure: ranking.figures.map })
        };
        named("validation MAP", &metrics.valid).or_else(|| named("reconstruction MAP", &metrics.reconstruction))
    }
}
