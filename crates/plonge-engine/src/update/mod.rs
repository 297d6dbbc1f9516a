//! Optimisers that touch only the rows with a gradient.
//!
//! For SGD and Adagrad this equals a step on the whole table. Adam is the lazy kind: the moments of
//! a row decay only in the steps that use it.

#[cfg(feature = "wgpu")]
mod on_gpu;
mod repeats;
mod rule;

use std::ops::Range;

use burn::module::{Module, ParamId};
use burn::tensor::{DType, Tensor};
use rayon::prelude::*;
pub(crate) use repeats::sum_repeats;
use repeats::{ALL_ROWS, Occurrence, Repeats, even_ranges, sum_within};
pub use rule::Method;
use rule::Step;

use crate::block::{Block, occurrences};
use crate::host::{Host, HostTensor, Real, is_cpu, matrix, with_real};
use crate::ops::simd;
use crate::table::{PREFETCH_ROWS, Table, gather, put};
use crate::tape::Gradients;
use crate::vectorised;
use crate::weights::{self, Piece};

/// A smaller update is not worth waking another thread.
const NUMBERS_PER_THREAD: usize = 1 << 14;
const OCCURRENCES_PER_SHARD: usize = 400;

pub struct Optimiser {
    step: Step,
    states: Vec<State>,
}

/// What the method remembers about one piece of a table: tensors of its shape.
struct State {
    piece: Piece,
    slots: Vec<Tensor<2>>,
}

impl Optimiser {
    pub fn new(method: Method, model: &impl Module) -> Self {
        let state = |(piece, (_, _, weights)): (Piece, (String, ParamId, Tensor<2>))| {
            let zeros = |_| with_real!(weights, T => zeros::<T>(&weights));
            State { piece, slots: (0..method.slots()).map(zeros).collect() }
        };
        let states = weights::pieces(model).into_iter().zip(weights::list(model)).map(state).collect();
        Self { step: Step::new(method, 0.0, 0), states }
    }

    pub fn method(&self) -> Method {
        self.step.method
    }

    /// Sets the rate of the coming step, which `steps_taken` have preceded.
    pub fn prepare(&mut self, rate: f64, steps_taken: usize) {
        self.step = Step::new(self.step.method, rate, steps_taken);
    }

    /// Keeps the coming step of SGD from moving any row further than `length`.
    pub fn bound(&mut self, length: Option<f64>) {
        self.step.longest = length.map(|length| length as f32);
    }

    pub fn rate(&self) -> f64 {
        self.step.rate
    }

    pub fn apply<M: Module>(&mut self, model: M, gradients: &Gradients) -> M {
        weights::map_all(model, |tables| {
            let update = |(state, table): (&mut State, _)| state.update(&self.step, table, gradients);
            if tables.iter().all(|table| is_cpu(&table.device())) {
                self.states.par_iter_mut().zip(tables).map(update).collect()
            } else {
                self.states.iter_mut().zip(tables).map(update).collect()
            }
        })
    }

    /// The state by name, for a checkpoint.
    pub(crate) fn slots(&mut self) -> impl Iterator<Item = (String, &Piece, &mut Tensor<2>)> {
        self.states.iter_mut().flat_map(|State { piece, slots }| {
            let piece = &*piece;
            slots.iter_mut().enumerate().map(move |(i, slot)| (format!("optimiser.{}.{i}", piece.name), piece, slot))
        })
    }
}

impl State {
    fn update(&mut self, step: &Step, table: Tensor<2>, gradients: &Gradients) -> Tensor<2> {
        let Piece { rows, height, .. } = &self.piece;
        let mut blocks = gradients.blocks(self.piece.table);
        let parts: Vec<Block>;
        if rows.len() < *height {
            let own = |block: &&Block| block.part(|row| rows.contains(&row).then(|| row - rows.start));
            parts = blocks.iter().filter_map(own).collect();
            blocks = parts.iter().collect();
        }
        match table.dtype() {
            _ if blocks.is_empty() => table,
            #[cfg(feature = "wgpu")]
            _ if crate::gpu::suits(&table) => on_gpu::update(step, table, &mut self.slots, &blocks),
            DType::F32 => update_slices(step, table, &mut self.slots, &blocks),
            _ => update_tensors(step, table, &mut self.slots, &blocks),
        }
    }
}

/// Replaces the rows that have a gradient with `step` of them and their gradients. It must treat each row alone, since
/// a CPU takes it in up to `shards` parts.
pub fn step_rows(
    table: &mut Table,
    gradients: &Gradients,
    shards: usize,
    step: impl Fn(Tensor<2>, Tensor<2>) -> Tensor<2> + Sync,
) {
    let blocks = gradients.blocks(table.id());
    let parts = shards.min(occurrences(&blocks) / OCCURRENCES_PER_SHARD);
    let stepped = |(ids, gradient): (Vec<u32>, _)| (!ids.is_empty()).then(|| (step(table.rows(&ids), gradient), ids));
    let changes: Vec<_> = if parts > 1 && table.is_on_cpu() {
        even_ranges(&blocks, parts).par_iter().filter_map(|rows| stepped(sum_within(&blocks, rows))).collect()
    } else {
        sum_repeats(&blocks).and_then(stepped).into_iter().collect()
    };
    for (rows, ids) in changes {
        table.set_rows(&ids, rows);
    }
}

/// Written rather than left to the allocator, so that the steps do not pay for page faults.
fn zeros<T: Real>(like: &Tensor<2>) -> Tensor<2> {
    if !is_cpu(&like.device()) {
        return like.zeros_like();
    }
    let zeros = rayon::iter::repeat_n(T::ZERO, like.shape().num_elements()).collect();
    matrix(zeros, like.dims(), &like.device())
}

fn update_tensors(step: &Step, table: Tensor<2>, slots: &mut [Tensor<2>], blocks: &[&Block]) -> Tensor<2> {
    let (ids, gradient) = sum_within(blocks, &ALL_ROWS);
    let mut state: Vec<_> = slots.iter().map(|slot| gather(slot.clone(), &ids)).collect();
    let rows = gather(table.clone(), &ids) - step.on_tensors(gradient, &mut state);
    for (slot, rows) in slots.iter_mut().zip(state) {
        slot.inplace(|slot| put(slot, &ids, rows));
    }
    put(table, &ids, rows)
}

/// Threads take disjoint ranges of rows, so their number cannot change a sum.
fn update_slices(step: &Step, table: Tensor<2>, slots: &mut Vec<Tensor<2>>, blocks: &[&Block]) -> Tensor<2> {
    let mut tables: Vec<Host> = std::iter::once(table).chain(slots.drain(..)).map(Host::of).collect();
    let width = tables[0].width();
    let gradients: Vec<Host> = blocks.iter().map(|block| Host::of(block.values.clone())).collect();

    let parts = (occurrences(blocks) * width / NUMBERS_PER_THREAD).clamp(1, 2 * rayon::current_num_threads());
    let mut rests: Vec<&mut [f32]> = tables.iter_mut().map(|table| &mut **table).collect();
    let mut jobs = Vec::with_capacity(parts);
    for rows in even_ranges(blocks, parts).into_iter().rev() {
        let start = rows.start as usize * width;
        let own = rests.iter_mut().map(|rest| rest.split_off_mut(start..).expect("the row is in the table")).collect();
        jobs.push((rows, own));
    }
    jobs.into_par_iter()
        .with_max_len(1)
        .for_each(|(rows, tables)| update_part(step, &Repeats::new(blocks, &gradients, &rows), rows, tables, width));

    let mut tables = tables.into_iter().map(Host::into_tensor);
    let table = tables.next().expect("the table comes first");
    slots.extend(tables);
    table
}

/// `tables` are the weights and then the slots, each starting at the first of `rows`.
fn update_part(step: &Step, repeats: &Repeats<'_, f32>, rows: Range<u32>, mut tables: Vec<&mut [f32]>, width: usize) {
    let place = |occurrence: Occurrence| {
        let start = (occurrence.row() - rows.start as usize) * width;
        start..start + width
    };
    let runs: Vec<&[Occurrence]> = repeats.runs().collect();
    let mut sum = vec![0.0; width];
    vectorised!(for (i, run) in runs.iter().enumerate() {
        if let Some(ahead) = runs.get(i + PREFETCH_ROWS) {
            for table in &tables {
                simd::prefetch(&table[place(ahead[0])]);
            }
            simd::prefetch(repeats.gradient(ahead[0]));
        }
        step.on_slices(repeats.sum(run, &mut sum), &mut tables, place(run[0]));
    });
}

#[cfg(test)]
mod tests;
