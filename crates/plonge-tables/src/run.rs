//! A model together with its database: training one, and opening it again.

use std::marker::PhantomData;
use std::path::Path;

use burn::tensor::Tensor;
use plonge_data::layout::CALIBRATION;
use plonge_data::tables::DatabaseBuilder;
use plonge_data::text::Source;
use plonge_data::{Names, Split, Store, tables};
use plonge_engine::device::{DeviceChoice, Requirements, Work};
use plonge_engine::idle::Idle;
use plonge_engine::learner::{Learner, RunFiles, SelectionMetric, files_at};
use plonge_engine::run::Run;
use plonge_engine::settings::{Settings, is_path};
use plonge_engine::survey::Survey;
use plonge_engine::train::{Trainer, TrainingSummary};
use plonge_engine::{Error, Lazy, Result};
use serde::{Deserialize, Serialize};

use crate::blend::Blend;
use crate::config::{self, Config, Kind};
use crate::describe::Description;
use crate::evaluation::Evaluation;
use crate::model::Model;
use crate::world::World;
use crate::{Problem, baselines, defaults, describe, relbert, width};

const HEAT_MAP: &str = "attention.svg";

plonge_engine::model_names!(TableModel: Kind = RelBertA, RelBertJ, Table2Vec, EmbDi);

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: over all stages: tokens in word2vec, and rows in the others.
    #[serde(flatten)]
    pub training: TrainingSummary,
    pub blend: Blend,
    /// The pairs of columns whose equality counts most, with their summed weights.
    pub evidence: Vec<(String, f32)>,
    pub valid: Option<Evaluation>,
    pub test: Option<Evaluation>,
}

/// A trained model of type `M`, which fills the cells of its target.
pub struct TablesRun<M> {
    pub config: Config,
    pub(crate) world: World,
    pub(crate) model: Model,
    pub(crate) blend: Blend,
    /// The vectors of values and of rows, once they are asked for.
    pub(crate) vectors: [Lazy<(Names, Tensor<2>)>; 2],
    pub(crate) device: DeviceChoice,
    kind: PhantomData<fn() -> M>,
}

impl<M: TableModel> Learner for TablesRun<M> {
    const MODEL: &'static str = M::KIND.name();
    const SAMPLE: &'static str = "sample:library";
    const PATH_KEYS: &'static [&'static str] = &["data.valid", "data.test"];
    type Input = DatabaseBuilder;
    type Data = Problem;
    type Description = Description;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, problem: Option<&Problem>) -> Result<Config> {
        config::resolve(settings, &defaults::config(M::KIND, settings, problem)?)
    }

    fn inputs(Config { data, .. }: &Config) -> Result<Vec<Source>> {
        let tables = if is_path(&data.path) { tables::sources(data.path.as_ref())? } else { Vec::new() };
        Ok([tables, files_at(data.valid.iter().chain(&data.test))?].concat())
    }

    fn would_read(file: &Path) -> bool {
        tables::is_table_file(file) && file.components().count() == 1 && plonge_engine::guard::is_shown(file)
    }

    fn files(config: &Config) -> RunFiles {
        let others = if config.relbert.is_some() { vec![HEAT_MAP] } else { Vec::new() };
        RunFiles { data: Problem::FILES.into(), results: vec![CALIBRATION], others, ..RunFiles::default() }
    }

    fn save_data(problem: &Problem, store: &Store) -> Result<()> {
        problem.save(store)
    }

    fn load_data(store: &Store) -> Result<Problem> {
        Problem::load(store)
    }

    fn idle(config: &Config, problem: Option<&Problem>) -> Vec<Idle> {
        config.idle(problem)
    }

    fn read(config: &Config, given: Option<DatabaseBuilder>) -> Result<Problem> {
        let mut problem = Problem::read(config, given)?;
        if problem.target.is_some() && config.relbert.is_some() {
            problem.unread = width::unread_columns(&problem, config.context.columns);
        }
        Ok(problem)
    }

    fn ready(problem: &Problem) -> Result<()> {
        let missing = "data.target: is missing; name the column to predict, as in --set data.target=TABLE.COLUMN. `plonge check` lists the columns";
        problem.target.map(drop).ok_or_else(|| Error::usage(missing))
    }

    fn requirements(problem: &Problem, config: &Config) -> Requirements {
        let columns = || problem.database.columns().map(|id| &problem.database[id]);
        let values: usize = columns().map(|column| column.values.len()).sum();
        let cells: usize = columns().map(|column| column.cells.len()).sum();
        if let Some(recipe) = baselines::recipe(config) {
            return recipe.requirements(values);
        }
        let recurring: usize =
            columns().map(|column| column.values.len().min(column.cells.len() - column.values.len())).sum();
        let dim = config.dim as f64;
        let layers = config.relbert.as_ref().map_or(0, |relbert| relbert.layers) as f64;
        let widening = config.relbert.as_ref().map_or(0, |relbert| relbert.widening) as f64;
        let table = 4.0 * dim * recurring as f64;
        let sequence = (config.training.batch_size * columns().count().min(config.context.columns)) as f64;
        Requirements {
            total_bytes: (5.0 * table + 80.0 * cells as f64 + layers * dim * (200.0 * dim + 100.0 * sequence)) as u64,
            largest_tensor_bytes: table.max(16.0 * dim * sequence) as u64,
            work: Some(Work {
                operations_per_step: 6.0 * sequence * layers * (4.0 + 2.0 * widening) * dim * dim,
                steps: (config.training.epochs * problem.train.len().div_ceil(config.training.batch_size)) as f64,
            }),
            to_lower: Some("dim, training.batch_size or context.columns"),
        }
    }

    fn survey(problem: &Problem, requirements: &Requirements) -> Survey<Description> {
        describe::survey(problem, requirements)
    }

    fn learn(problem: Problem, config: Config, trainer: Trainer<'_>) -> Result<(Self, Metrics)> {
        let world = World::new(problem, &config.context);
        let (training, model) = match baselines::recipe(&config) {
            Some(recipe) => {
                let training = baselines::train(&world, M::KIND, &recipe, &trainer.stage(&recipe.training, None))?;
                (training, Model::open(&world, &config, trainer.run, trainer.compute.choice)?)
            }
            None => relbert::train(&world, &config, trainer)
                .map(|(training, model)| (training, Model::RelBert(model.into())))?,
        };
        let run = trainer.run;
        trainer.observer.note("calibrating and ranking");
        let blend = Blend::fit(&model, &world)?;
        let mut evidence = Vec::new();
        run.store().write_json(CALIBRATION, &blend)?;
        if let Model::RelBert(model) = &model {
            run.store().write_bytes(HEAT_MAP, model.heat_map(&world).into())?;
            evidence = model.evidence(&world);
        }
        let metrics = Metrics {
            training: trainer.summary(Self::MODEL, training),
            valid: Evaluation::new(&model, &blend, &world, &world.problem.valid)?,
            test: Evaluation::new(&model, &blend, &world, &world.problem.test)?,
            blend: blend.clone(),
            evidence,
        };
        Ok((
            Self {
                config,
                world,
                model,
                blend,
                vectors: Default::default(),
                device: trainer.compute.choice,
                kind: PhantomData,
            },
            metrics,
        ))
    }

    fn restore(problem: Problem, config: Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        run.require_finished()?;
        let world = World::new(problem, &config.context);
        let blend = run.store().read_json(CALIBRATION)?;
        Ok(Self {
            model: Model::open(&world, &config, run, device)?,
            device,
            config,
            world,
            blend,
            vectors: Default::default(),
            kind: PhantomData,
        })
    }

    fn selection_metric(metrics: &Metrics) -> Option<SelectionMetric> {
        metrics.valid.as_ref().map(|valid| SelectionMetric { name: "validation MRR", figure: valid.figures.mrr })
    }
}

impl<M> TablesRun<M> {
    pub fn evaluate(&self, split: Split) -> Result<Evaluation> {
        let problem = &self.world.problem;
        let rows = if split == Split::Valid { &problem.valid } else { &problem.test };
        let empty =
            || Error::usage(format!("the {} split has no rows; train with data.hold_out above 0", split.name()));
        Evaluation::new(&self.model, &self.blend, &self.world, rows)?.ok_or_else(empty)
    }

    /// How much RelBERT's encoder looks at each column while it reads another, as an SVG document. None for the baselines.
    pub fn attention(&self) -> Option<String> {
        match &self.model {
            Model::RelBert(model) => Some(model.heat_map(&self.world)),
            Model::Baseline(_) => None,
        }
    }
}
