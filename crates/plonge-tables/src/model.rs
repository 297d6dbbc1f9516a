//! Any of the four models, once it is trained.

use plonge_data::Names;
use plonge_engine::device::DeviceChoice;
use plonge_engine::run::Run;
use plonge_engine::{Error, Result};
use plonge_linear::Matrix;
use rayon::prelude::*;

use crate::baselines::Baseline;
use crate::config::Config;
use crate::relbert;
use crate::signal::Signal;
use crate::world::World;

pub(crate) enum Model {
    RelBert(Box<relbert::Fitted>),
    Baseline(Baseline),
}

impl Model {
    pub fn open(world: &World, config: &Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        Ok(match config.relbert {
            Some(_) => Self::RelBert(relbert::Fitted::open(world, config, run, device)?.into()),
            None => Self::Baseline(Baseline::open(world, config.model, run)?),
        })
    }

    pub fn rows_at_once(&self) -> usize {
        match self {
            Self::RelBert(model) => model.rows_at_once(),
            Self::Baseline(_) => 64,
        }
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

/// For each signal, one row's score of each candidate.
pub(crate) type Signals<'a> = Vec<&'a [f32]>;

/// Calls `each` with every one of `rows` and its signals.
pub(crate) fn map_rows<T: Send>(
    model: &Model,
    world: &World,
    rows: &[u32],
    each: impl Fn(u32, Signals<'_>) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let count = world.problem.candidates.len();
    let of_block = |rows: &[u32]| {
        let scores = model.scores(world, rows)?;
        if !scores.iter().flatten().all(|score| score.is_finite()) {
            return Err(Error::NonFiniteScore);
        }
        rows.iter()
            .enumerate()
            .map(|(i, &row)| each(row, scores.iter().map(|scores| &scores[i * count..][..count]).collect()))
            .collect()
    };
    let blocks: Vec<Vec<T>> =
        rows.par_chunks(((1 << 21) / count).clamp(1, model.rows_at_once())).map(of_block).collect::<Result<_>>()?;
    Ok(blocks.into_iter().flatten().collect())
}
