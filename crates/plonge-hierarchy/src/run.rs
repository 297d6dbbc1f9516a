//! A model together with its hierarchy: training one, and opening it again.

use plonge_data::hierarchy::Hierarchy;
use plonge_data::text::Source;
use plonge_data::{Seed, files};
use plonge_engine::device::{Compute, Demand, DeviceChoice, check_memory};
use plonge_engine::family::Merit;
use plonge_engine::host::Real;
use plonge_engine::idle::Idle;
use plonge_engine::pipeline::Pipeline;
use plonge_engine::report::Report;
use plonge_engine::run::{PICTURE, Run};
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::table::Init;
use plonge_engine::train::{Effort, Site};
use plonge_engine::{Result, weights};
use serde::{Deserialize, Serialize};

use crate::config::{self, Config, Precision};
use crate::describe;
use crate::evaluation::{Geometry, Ranking};
use crate::model::NodeModel;
use crate::space::Space;
use crate::training::{EdgeTask, growth, start};

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: nodes, each with all its ancestors.
    #[serde(flatten)]
    pub training: Effort,
    /// Of the training edges.
    pub reconstruction: Option<Ranking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid: Option<Ranking>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<Ranking>,
    pub geometry: Geometry,
}

/// A trained model of type `M`, which answers by name.
pub struct HierarchyRun<M> {
    pub(crate) space: Space<M>,
    pub data: Hierarchy,
    pub config: Config,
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

impl<M: NodeModel> Pipeline for HierarchyRun<M> {
    const MODEL: &'static str = M::NAME;
    const SAMPLE: &'static str = "sample:animals";
    type Data = Hierarchy;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, data: Option<&Hierarchy>) -> Result<Config> {
        config::resolve::<M>(settings, data)
    }

    fn inputs(config: &Config) -> Result<Vec<Source>> {
        Ok(vec![config.data.source()?])
    }

    fn outputs(config: &Config) -> Vec<&'static str> {
        if has_picture::<M>(config) { vec![PICTURE] } else { Vec::new() }
    }

    fn idle(config: &Config, data: Option<&Hierarchy>) -> Vec<Idle> {
        config.idle(data)
    }

    fn read(config: &Config) -> Result<Hierarchy> {
        config.data.read(config.seed, &config.grow)
    }

    fn demand(data: &Hierarchy, config: &Config) -> Demand {
        let (nodes, dim) = (data.nodes.len() as f64, config.dim as f64);
        let batch = nodes.min(config.training.batch_size as f64);
        let (pairs, scores) =
            (batch * data.train.items().len() as f64 / nodes, batch * config.sampling.negatives as f64);
        Demand {
            // The start, the table, its state, and the copy that is evaluated.
            total_bytes: (8.0
                * (4.0 * nodes * dim
                    + 8.0 * (scores + (pairs + config.sampling.negatives as f64) * dim)
                    + 4.0 * data.train.items().len() as f64)) as u64,
            largest_tensor_bytes: (4.0 * dim * scores.max(pairs)) as u64,
            operations_per_step: 6.0 * (scores + pairs) * dim,
            wants_f64: config.embedding.precision == Precision::F64,
            to_lower: Some("--dim, training.batch_size or sampling.negatives"),
        }
    }

    fn survey(data: &Hierarchy, demand: &Demand) -> Survey {
        describe::survey(data, demand)
    }

    fn fit(data: Hierarchy, config: Config, site: Site<'_>) -> Result<(Self, Metrics)> {
        let below = data.train.reversed();
        let Site { run, compute, observer } = site;
        let mut points = start::points(&data.train, &below, data.summary.undirected, &config);
        let inheritance = growth::inheritance(&data, &below, &config, &mut points, observer)?;
        let model: M = build(data.nodes.len(), &config, &points, Init::random(Seed(config.seed), &compute.device));
        drop(points);
        let stage = site.stage(&config.training, inheritance.as_ref());
        let (model, training) = stage.train(&EdgeTask::new(&data, &below, &config), model)?;

        observer.note("ranking against all nodes");
        let space = Space::new(model);
        let metrics = Metrics {
            training: site.effort(Self::MODEL, training),
            reconstruction: Ranking::of_training(&space, &data)?,
            valid: Ranking::of_held_out(&space, &data, &data.valid)?,
            test: Ranking::of_held_out(&space, &data, &data.test)?,
            geometry: Geometry::new(&space, &data, &config)?,
        };
        let trained = Self { space, data, config };
        if has_picture::<M>(&trained.config) {
            let (svg, path) = (trained.disk(&Default::default())?, run.path().join(PICTURE));
            files::write_text(&path, &svg)?;
            observer.note(&format!("drew {}", path.display()));
        }
        Ok((trained, metrics))
    }

    /// Always on the CPU, for its f64.
    fn restore(data: Hierarchy, config: Config, run: &Run, _: DeviceChoice) -> Result<Self> {
        check_memory(16 * data.nodes.len() as u64 * config.dim as u64)?;
        let blank: M = build(data.nodes.len(), &config, &[], Init::blank(&Compute::flex().device));
        Ok(Self { space: Space::new(weights::load(blank, &run.open_weights()?)?), data, config })
    }

    fn merit(metrics: &Metrics) -> Option<Merit> {
        let named = |name, ranking: &Option<Ranking>| {
            ranking.as_ref().map(|ranking| Merit { name, figure: ranking.figures.map })
        };
        named("validation MAP", &metrics.valid).or_else(|| named("reconstruction MAP", &metrics.reconstruction))
    }

    fn report(metrics: &Metrics) -> Report {
        let rankings =
            [("reconstruction", &metrics.reconstruction), ("valid", &metrics.valid), ("test", &metrics.test)];
        let sections = [metrics.training.section(), Ranking::section(rankings)];
        Report::new(metrics, sections.into_iter().chain(metrics.geometry.sections()).collect())
    }
}
