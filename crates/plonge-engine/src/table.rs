//! Tables of vectors, read and written by row.

use burn::module::{Module, Param, ParamId};
use burn::tensor::{Device, IndexingUpdateOp, Tensor};
use plonge_data::Seed;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use crate::host::{Host, Real, indices, is_cpu, matrix, with_real};
use crate::ops::{simd, squared_norms};

/// How many rows ahead a gather or an update asks for memory.
pub(crate) const PREFETCH_ROWS: usize = 8;

/// Some rows of a table, in order and perhaps repeated.
#[derive(Clone, Copy, Debug)]
pub enum Rows<'a> {
    All,
    Listed(&'a [u32]),
}

impl<'a, T: AsRef<[u32]> + ?Sized> From<&'a T> for Rows<'a> {
    fn from(ids: &'a T) -> Self {
        Self::Listed(ids.as_ref())
    }
}

/// The rows that a shard uses, each once, so that it gathers and differentiates each once.
#[derive(Debug, Default)]
pub struct Distinct {
    places: foldhash::HashMap<u32, u32>,
    rows: Vec<u32>,
}

impl Distinct {
    pub fn with_capacity(rows: usize) -> Self {
        Self { places: foldhash::HashMapExt::with_capacity(rows), rows: Vec::with_capacity(rows) }
    }

    /// Where `row` is among [`Distinct::rows`], to which it is added if it is new.
    #[inline]
    pub fn place(&mut self, row: u32) -> u32 {
        *self.places.entry(row).or_insert_with(|| {
            self.rows.push(row);
            self.rows.len() as u32 - 1
        })
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows
    }
}

/// One vector a row. Its weights stay outside autodiff: a [`Tape`](crate::tape::Tape) lends out the
/// rows that a step uses.
#[derive(Module, Debug)]
pub struct Table {
    weight: Param<Tensor<2>>,
}

impl Table {
    pub fn new(values: Tensor<2>) -> Self {
        Self { weight: Param::from_tensor(values) }
    }

    pub fn id(&self) -> ParamId {
        self.weight.id
    }

    /// While this tensor lives, writing to the table copies all of it.
    pub fn all(&self) -> Tensor<2> {
        self.weight.val()
    }

    pub fn rows<'a>(&self, rows: impl Into<Rows<'a>>) -> Tensor<2> {
        match rows.into() {
            Rows::All => self.all(),
            Rows::Listed(ids) => gather(self.all(), ids),
        }
    }

    /// Replaces the rows `ids`, which must be distinct, with `change` of them.
    pub fn change_rows(&mut self, ids: &[u32], change: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        if ids.is_empty() {
            return;
        }
        let changed = change(self.rows(ids));
        let stand_in = Param::initialized(self.id(), Tensor::empty([0, 0], &Device::flex()));
        self.weight = std::mem::replace(&mut self.weight, stand_in).map(|table| put(table, ids, changed));
    }
}

/// Each row scaled to length 1. A row of zeros stays so.
pub fn unit_length(rows: Tensor<2>) -> Tensor<2> {
    rows.clone() / squared_norms(rows).sqrt().clamp_min(1e-12)
}

/// Each row longer than 1 scaled to length 1.
pub fn at_most_unit_length(rows: Tensor<2>) -> Tensor<2> {
    rows.clone() / squared_norms(rows).sqrt().clamp_min(1.0)
}

pub(crate) fn gather(table: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    let device = table.device();
    if !is_cpu(&device) || table.is_autodiff() {
        return table.select(0, indices(ids, &device));
    }
    with_real!(table, T => {
        let table = Host::<T>::of(table);
        let (values, width) = (&*table, table.width());
        let mut rows = Vec::with_capacity(ids.len() * width);
        for (i, &id) in ids.iter().enumerate() {
            if let Some(&ahead) = ids.get(i + PREFETCH_ROWS) {
                simd::prefetch(&values[ahead as usize * width..][..width]);
            }
            rows.extend_from_slice(&values[id as usize * width..][..width]);
        }
        table.sibling(rows, [ids.len(), width]).into_tensor()
    })
}

/// Overwrites the distinct rows `ids`, in place.
pub(crate) fn put(table: Tensor<2>, ids: &[u32], rows: Tensor<2>) -> Tensor<2> {
    let device = table.device();
    if !is_cpu(&device) {
        // `select_assign` would give each column one thread that walks all the rows.
        return table.scatter_nd(indices(ids, &device).reshape([ids.len(), 1]), rows, IndexingUpdateOp::Assign);
    }
    with_real!(table, T => {
        let (mut table, rows) = (Host::<T>::of(table), Host::<T>::of(rows));
        let (values, width) = (&mut *table, rows.width());
        for (&id, row) in ids.iter().zip(rows.rows()) {
            values[id as usize * width..][..width].copy_from_slice(row);
        }
        table.into_tensor()
    })
}

/// Makes the tables of a model: with random values, blank for loading, or only to measure them.
///
/// Burn's own initialisers share one global generator, so threads would change their results.
pub struct Init {
    device: Device,
    fill: Fill,
    sizes: Vec<u64>,
}

enum Fill {
    Random(Seed),
    Blank,
    Measure,
}

/// The memory of a model's weights.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub total_bytes: u64,
    pub largest_table_bytes: u64,
}

impl Init {
    pub fn random(seed: Seed, device: &Device) -> Self {
        Self { device: device.clone(), fill: Fill::Random(seed.named("weights")), sizes: Vec::new() }
    }

    pub fn blank(device: &Device) -> Self {
        Self { device: device.clone(), fill: Fill::Blank, sizes: Vec::new() }
    }

    /// What `build` would allocate, found without allocating it.
    pub fn measure<M>(build: impl FnOnce(&mut Self) -> M) -> Footprint {
        let mut init = Self { device: Device::flex(), fill: Fill::Measure, sizes: Vec::new() };
        build(&mut init);
        let total_bytes = init.sizes.iter().fold(0, |total: u64, &size| total.saturating_add(size));
        Footprint { total_bytes, largest_table_bytes: init.sizes.iter().copied().max().unwrap_or(0) }
    }

    /// An f32 table of normal values with standard deviation `scale`.
    pub fn normal(&mut self, rows: usize, width: usize, scale: f64) -> Table {
        self.table::<f32>(rows, width, |_, row, random| {
            row.fill_with(|| random.sample::<f32, _>(StandardNormal) * scale as f32)
        })
    }

    /// A table whose row `i` is set by `fill(i, row, random)`.
    pub fn table<T: Real>(
        &mut self,
        rows: usize,
        width: usize,
        fill: impl Fn(usize, &mut [T], &mut plonge_data::Random) + Sync,
    ) -> Table {
        self.sizes.push((rows as u64).saturating_mul(width as u64).saturating_mul(size_of::<T>() as u64));
        let dims = if matches!(self.fill, Fill::Measure) { [1, 1] } else { [rows, width] };
        let mut values = vec![T::ZERO; dims[0] * dims[1]];
        if let Fill::Random(seed) = self.fill {
            let seed = seed.at(self.sizes.len());
            values.par_chunks_mut(width).enumerate().for_each(|(i, row)| fill(i, row, &mut seed.at(i).random()));
        }
        Table::new(matrix(values, dims, &self.device))
    }
}
