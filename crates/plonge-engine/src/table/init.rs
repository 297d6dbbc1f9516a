//! Making the tables of a model.

use burn::tensor::Device;
use plonge_data::Seed;
use rand::RngExt;
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Table;
use crate::device::piece_bytes;
use crate::host::{Real, matrix};

/// Makes the tables of a model: with random values, blank for loading, or only to measure them.
///
/// Burn's own initialisers share one global generator, so threads would change their results.
pub struct Init {
    device: Device,
    fill: Fill,
    piece_bytes: u64,
    /// The rows of each table so far, and the bytes of a row.
    sizes: Vec<[u64; 2]>,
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
    /// The most bytes in any one table's rows, up to the count that was asked about.
    pub gathered_bytes: u64,
}

impl Init {
    fn new(fill: Fill, device: &Device) -> Self {
        Self { device: device.clone(), fill, piece_bytes: piece_bytes(device), sizes: Vec::new() }
    }

    pub fn random(seed: Seed, device: &Device) -> Self {
        Self::new(Fill::Random(seed.named("weights")), device)
    }

    pub fn blank(device: &Device) -> Self {
        Self::new(Fill::Blank, device)
    }

    /// Cuts tables into pieces of at most this size, in place of that of the device's buffers.
    #[must_use]
    pub fn in_pieces_of(self, piece_bytes: u64) -> Self {
        Self { piece_bytes, ..self }
    }

    /// Where the model's `burn::nn` layers go.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The seed of a random start.
    pub fn seed(&self) -> Seed {
        if let Fill::Random(seed) = self.fill { seed } else { Seed(0) }
    }

    /// What `build` would allocate, and what a gather of `rows` takes, found without allocating it.
    pub fn measure<M>(rows: usize, build: impl FnOnce(&mut Self) -> M) -> Footprint {
        let mut init = Self::new(Fill::Measure, &Device::flex());
        build(&mut init);
        let sizes = |most: u64| init.sizes.iter().map(move |&[rows, bytes]| rows.min(most).saturating_mul(bytes));
        Footprint {
            total_bytes: sizes(u64::MAX).fold(0, u64::saturating_add),
            gathered_bytes: sizes(rows as u64).max().unwrap_or(0),
        }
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
        let row_bytes = (width as u64).saturating_mul(size_of::<T>() as u64);
        self.sizes.push([rows as u64, row_bytes]);
        let [rows, width] = if matches!(self.fill, Fill::Measure) { [1, 1] } else { [rows, width] };
        let piece_rows = (self.piece_bytes / row_bytes).clamp(1, rows.max(1) as u64) as usize;
        Table::in_pieces((0..rows.max(1)).step_by(piece_rows).map(|first| {
            let dims = [piece_rows.min(rows - first), width];
            let mut values = vec![T::ZERO; dims[0] * dims[1]];
            if let Fill::Random(seed) = self.fill {
                let seed = seed.at(self.sizes.len());
                let fill = |(i, row): (usize, &mut [T])| fill(first + i, row, &mut seed.at(first + i).random());
                values.par_chunks_mut(width).enumerate().for_each(fill);
            }
            matrix(values, dims, &self.device)
        }))
    }
}
