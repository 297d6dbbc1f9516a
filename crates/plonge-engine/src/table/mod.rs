//! Tables of vectors, read and written by row.

mod init;

use std::ops::Range;

use burn::module::{Module, Param, ParamId};
use burn::tensor::{Device, IndexingUpdateOp, Tensor};
pub use init::{Footprint, Init};

use crate::host::{Host, HostTensor, Real, indices, is_cpu, matrix, with_real};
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
    /// The later rows of a table that one buffer of its GPU cannot hold.
    further_pieces: Vec<Param<Tensor<2>>>,
}

impl Table {
    pub fn new(values: Tensor<2>) -> Self {
        Self::in_pieces([values])
    }

    fn in_pieces(pieces: impl IntoIterator<Item = Tensor<2>>) -> Self {
        let mut pieces = pieces.into_iter().map(Param::from_tensor);
        Self { weight: pieces.next().expect("a table has a piece"), further_pieces: pieces.collect() }
    }

    pub fn id(&self) -> ParamId {
        self.weight.id
    }

    /// Each piece with its rows.
    fn pieces(&self) -> impl Iterator<Item = (Range<u32>, Tensor<2>)> {
        [&self.weight].into_iter().chain(&self.further_pieces).map(Param::val).scan(0, |end, values| {
            let start = std::mem::replace(end, *end + values.dims()[0] as u32);
            Some((start..*end, values))
        })
    }

    pub fn device(&self) -> Device {
        self.weight.val().device().inner()
    }

    pub fn is_on_cpu(&self) -> bool {
        is_cpu(&self.device())
    }

    pub fn height(&self) -> usize {
        self.pieces().map(|(rows, _)| rows.len()).sum()
    }

    /// While this tensor lives, writing to the table copies all of it. Pieces are joined on the CPU.
    pub fn all(&self) -> Tensor<2> {
        let first = self.weight.val();
        if self.further_pieces.is_empty() {
            return first;
        }
        with_real!(first, T => {
            let values = self.pieces().flat_map(|(_, piece)| Host::<T>::of(piece).to_vec()).collect();
            matrix::<T>(values, [self.height(), first.dims()[1]], &Device::flex())
        })
    }

    pub fn rows<'a>(&self, rows: impl Into<Rows<'a>>) -> Tensor<2> {
        match (rows.into(), self.further_pieces.is_empty()) {
            (Rows::All, true) => self.all(),
            (Rows::All, false) => Tensor::cat(self.pieces().map(|(_, piece)| piece).collect(), 0),
            (Rows::Listed(ids), true) => gather(self.all(), ids),
            (Rows::Listed(ids), false) => {
                let mut found = Vec::new();
                let mut order = vec![0; ids.len()];
                let mut next = 0..;
                for (rows, piece) in self.pieces() {
                    let (places, own) = within(&rows, ids);
                    places.iter().zip(&mut next).for_each(|(&place, row)| order[place as usize] = row);
                    found.extend((!own.is_empty()).then(|| gather(piece, &own)));
                }
                gather(Tensor::cat(found, 0), &order)
            }
        }
    }

    /// Replaces the rows `ids`, which must be distinct, with `change` of them.
    pub fn change_rows(&mut self, ids: &[u32], change: impl FnOnce(Tensor<2>) -> Tensor<2>) {
        if !ids.is_empty() {
            self.set_rows(ids, change(self.rows(ids)));
        }
    }

    /// Overwrites the rows `ids`, which must be distinct.
    fn set_rows(&mut self, ids: &[u32], changed: Tensor<2>) {
        let ranges = self.pieces().map(|(rows, _)| rows).collect::<Vec<_>>();
        for (piece, rows) in [&mut self.weight].into_iter().chain(&mut self.further_pieces).zip(&ranges) {
            *piece =
                std::mem::replace(piece, Param::initialized(piece.id, stand_in())).map(|values| match ranges.len() {
                    1 => put(values, ids, changed.clone()),
                    _ => change_within(values, rows, ids, |_, places| gather(changed.clone(), places)),
                });
        }
    }
}

/// Keeps the place of a parameter whose values are taken out, so that they can be written in place.
pub(crate) fn stand_in() -> Tensor<2> {
    Tensor::empty([0, 0], &Device::flex())
}

/// The places of those of `ids` that are among `rows`, and those ids counted from the first of `rows`.
fn within(rows: &Range<u32>, ids: &[u32]) -> (Vec<u32>, Vec<u32>) {
    (0..).zip(ids).filter(|(_, id)| rows.contains(id)).map(|(place, id)| (place, id - rows.start)).unzip()
}

/// Changes those of the distinct `ids` that `piece` holds. `change` gets their rows, and their places in `ids`.
pub(crate) fn change_within(
    piece: Tensor<2>,
    rows: &Range<u32>,
    ids: &[u32],
    change: impl FnOnce(Tensor<2>, &[u32]) -> Tensor<2>,
) -> Tensor<2> {
    let (places, own) = within(rows, ids);
    if own.is_empty() {
        return piece;
    }
    let changed = change(gather(piece.clone(), &own), &places);
    put(piece, &own, changed)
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
    with_real!(table, T => gather_slices::<T>(Host::of(table), ids).into_tensor())
}

fn gather_slices<T: Real>(table: Host<T>, ids: &[u32]) -> Host<T> {
    let values = &*table;
    let width = table.width();
    let mut rows = Vec::with_capacity(ids.len() * width);
    for (i, &id) in ids.iter().enumerate() {
        if let Some(&ahead) = ids.get(i + PREFETCH_ROWS) {
            simd::prefetch(&values[ahead as usize * width..][..width]);
        }
        rows.extend_from_slice(&values[id as usize * width..][..width]);
    }
    table.sibling(rows, [ids.len(), width])
}

/// Overwrites the distinct rows `ids`, in place.
pub(crate) fn put(table: Tensor<2>, ids: &[u32], rows: Tensor<2>) -> Tensor<2> {
    let device = table.device();
    if !is_cpu(&device) {
        // `select_assign` would give each column one thread that walks all the rows.
        return table.scatter_nd(indices(ids, &device).unsqueeze_dim::<2>(1), rows, IndexingUpdateOp::Assign);
    }
    with_real!(table, T => put_slices::<T>(Host::of(table), ids, Host::of(rows)).into_tensor())
}

fn put_slices<T: Real>(mut table: Host<T>, ids: &[u32], rows: Host<T>) -> Host<T> {
    let values = &mut *table;
    let width = rows.width();
    for (&id, row) in ids.iter().zip(rows.rows()) {
        values[id as usize * width..][..width].copy_from_slice(row);
    }
    table
}
