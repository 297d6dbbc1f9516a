//! A model together with its database: training one, and opening it again.

use std::marker::PhantomData;
use std::path::Path;
use std::sync::OnceLock;

use plonge_data::text::Source;
use plonge_data::{Names, files, tables};
use plonge_engine::device::{Demand, DeviceChoice};
use plonge_engine::family::Merit;
use plonge_engine::idle::Idle;
use plonge_engine::pipeline::{Pipeline, files_at};
use plonge_engine::report::{Grid, Report, Section};
use plonge_engine::run::{CALIBRATION, HEAT_MAP, Run};
use plonge_engine::settings::{SAMPLE_PREFIX, Settings};
use plonge_engine::survey::Survey;
use plonge_engine::train::{Effort, Site};
use plonge_engine::{Error, Result};
use plonge_linear::Matrix;
use serde::{Deserialize, Serialize};

use crate::baselines::{self, Baseline};
use crate::config::{self, Config, Kind};
use crate::evaluation::{Blend, Evaluation, Signal};
use crate::world::World;
use crate::{Problem, describe, relbert};

plonge_engine::model_names!(TableModel: Kind = RelBertA, RelBertJ, Table2Vec, EmbDi);

pub(crate) enum Model {
    RelBert(Box<relbert::Fitted>),
    Baseline(Baseline),
}

impl Model {
    fn open(world: &World, config: &Config, run: &Run) -> Result<Self> {
        Ok(match config.relbert {
            Some(_) => Self::RelBert(relbert::Fitted::open(world, config, run)?.into()),
            None => Self::Baseline(Baseline::open(world, config.model, run)?),
        })
    }

    pub fn signals(&self) -> Vec<(Signal, f32)> {
        match self {
            Self::RelBert(model) => model.signals(),
            Self::Baseline(_) => Baseline::SIGNALS.into(),
        }
    }

    pub fn scores(&self, world: &World, rows: &[u32]) -> Result<Vec<Vec<f32>>> {
        match self {
            Self::RelBert(model) => model.scores(world, rows),
            Self::Baseline(model) => Ok(model.scores(world, rows)),
        }
    }

    pub fn row_vectors(&self, world: &World, rows: &[u32]) -> Matrix {
        match self {
            Self::RelBert(model) => model.row_vectors(world, rows),
            Self::Baseline(model) => model.row_vectors(world, rows),
        }
    }

    pub fn value_vectors(&self, world: &World) -> (Names, Matrix) {
        match self {
            Self::RelBert(model) => model.value_vectors(world),
            Self::Baseline(model) => model.value_vectors(world),
        }
    }
}

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: over all stages: tokens in word2vec, and rows in the others.
    #[serde(flatten)]
    pub training: Effort,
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
    pub(crate) vectors: [OnceLock<(Names, Matrix)>; 2],
    kind: PhantomData<fn() -> M>,
}

impl<M: TableModel> Pipeline for TablesRun<M> {
    const MODEL: &'static str = M::KIND.name();
    const SAMPLE: &'static str = "sample:library";
    type Data = Problem;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, problem: Option<&Problem>) -> Result<Config> {
        config::resolve(M::KIND, settings, problem)
    }

    fn inputs(Config { data, .. }: &Config) -> Result<Vec<Source>> {
        let tables =
            if data.path.starts_with(SAMPLE_PREFIX) { Vec::new() } else { tables::sources(data.path.as_ref())? };
        Ok([tables, files_at(data.valid.iter().chain(&data.test))?].concat())
    }

    fn would_read(file: &Path) -> bool {
        tables::is_table_file(file) && file.components().count() == 1 && plonge_engine::guard::is_shown(file)
    }

    fn outputs(config: &Config) -> Vec<&'static str> {
        [CALIBRATION].into_iter().chain(config.relbert.is_some().then_some(HEAT_MAP)).collect()
    }

    fn idle(config: &Config, problem: Option<&Problem>) -> Vec<Idle> {
        config.idle(problem)
    }

    fn read(config: &Config) -> Result<Problem> {
        Problem::read(config)
    }

    fn ready(problem: &Problem) -> Result<()> {
        let missing = "data.target: is missing; name the column to predict, as in --set data.target=TABLE.COLUMN. `plonge check` lists the columns";
        problem.target.map(drop).ok_or_else(|| Error::usage(missing))
    }

    fn demand(problem: &Problem, config: &Config) -> Demand {
        let columns = || problem.database.columns().map(|id| &problem.database[id]);
        let (values, cells): (usize, usize) =
            (columns().map(|column| column.values.len()).sum(), columns().map(|column| column.cells.len()).sum());
        if let Some(recipe) = baselines::recipe(config) {
            return recipe.demand(values);
        }
        let recurring: usize =
            columns().map(|column| column.values.len().min(column.cells.len() - column.values.len())).sum();
        let (dim, layers) = (config.dim as f64, config.relbert.as_ref().map_or(0, |relbert| relbert.layers) as f64);
        let (table, sequence) = (
            4.0 * dim * recurring as f64,
            (config.training.batch_size * columns().count().min(config.context.columns)) as f64,
        );
        Demand {
            total_bytes: (5.0 * table + 80.0 * cells as f64 + layers * dim * (200.0 * dim + 100.0 * sequence)) as u64,
            largest_tensor_bytes: table.max(16.0 * dim * sequence) as u64,
            operations_per_step: 48.0 * layers * dim * dim * sequence,
            wants_f64: false,
            to_lower: Some("--dim, training.batch_size or context.columns"),
        }
    }

    fn survey(problem: &Problem, demand: &Demand) -> Survey {
        describe::survey(problem, demand)
    }

    fn fit(problem: Problem, config: Config, site: Site<'_>) -> Result<(Self, Metrics)> {
        let world = World::new(problem, &config.context);
        let (training, model) = match baselines::recipe(&config) {
            Some(recipe) => {
                let training = baselines::train(&world, M::KIND, &recipe, &site.stage(&recipe.training, None))?;
                (training, Model::open(&world, &config, site.run)?)
            }
            None => relbert::train(&world, &config, site)
                .map(|(training, model)| (training, Model::RelBert(model.into())))?,
        };
        let run = site.run;
        site.observer.note("calibrating and ranking");
        let (blend, mut evidence) = (Blend::fit(&model, &world)?, Vec::new());
        files::write_json(&run.path().join(CALIBRATION), &blend)?;
        if let Model::RelBert(model) = &model {
            files::write_text(&run.path().join(HEAT_MAP), &model.heat_map(&world))?;
            evidence = model.evidence(&world);
        }
        let metrics = Metrics {
            training: site.effort(Self::MODEL, training),
            valid: Evaluation::new(&model, &blend, &world, &world.problem.valid)?,
            test: Evaluation::new(&model, &blend, &world, &world.problem.test)?,
            blend: blend.clone(),
            evidence,
        };
        Ok((Self { config, world, model, blend, vectors: Default::default(), kind: PhantomData }, metrics))
    }

    /// Always on the CPU.
    fn restore(problem: Problem, config: Config, run: &Run, _: DeviceChoice) -> Result<Self> {
        run.require_finished()?;
        let (world, blend) = (World::new(problem, &config.context), files::read_json(&run.path().join(CALIBRATION))?);
        Ok(Self {
            model: Model::open(&world, &config, run)?,
            config,
            world,
            blend,
            vectors: Default::default(),
            kind: PhantomData,
        })
    }

    fn merit(metrics: &Metrics) -> Option<Merit> {
        metrics.valid.as_ref().map(|valid| Merit { name: "validation MRR", figure: valid.figures.mrr })
    }

    fn report(metrics: &Metrics) -> Report {
        let splits = [("valid", &metrics.valid), ("test", &metrics.test)]
            .into_iter()
            .filter_map(|(name, split)| Some((name, split.as_ref()?)));
        let mut evidence = Grid::new(["equal cells that count most", "weight"]);
        metrics.evidence.iter().for_each(|(columns, weight)| evidence.push(columns, [format!("{weight:.1}")]));
        let grids =
            [Evaluation::grid(splits), evidence].into_iter().filter(|grid| !grid.rows.is_empty()).map(Section::Figures);
        Report::new(metrics, [metrics.training.section()].into_iter().chain(grids).collect())
    }
}
