//! Optimisers that touch only the rows with a gradient.
//!
//! For SGD and Adagrad this equals a step on the whole table. Adam is the lazy kind: the moments of
//! a row decay only in the steps that use it.

mod repeats;
mod rule;

use burn::module::{Module, ParamId};
use burn::tensor::Tensor;
use rayon::prelude::*;
pub(crate) use repeats::sum_repeats;
use repeats::{Occurrence, Repeats};
pub use rule::Method;
use rule::Step;

use crate::block::Block;
use crate::host::{Host, HostTensor, Real, indices, is_cpu, matrix, with_real};
use crate::ops::simd;
use crate::table::{PREFETCH_ROWS, gather, put, scatter};
use crate::tape::Gradients;
use crate::vectorised;
use crate::weights::{self, Piece};

/// A smaller update is not worth waking another thread.
const NUMBERS_PER_THREAD: usize = 1 << 14;
const ROWS_PER_SHARD: usize = 200;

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
        let mut states = self.states.iter_mut();
        weights::map(model, |_, _, table| {
            let state = states.next().expect("the optimiser was made for this model");
            let Piece { rows, height, .. } = &state.piece;
            let mut blocks = gradients.blocks(state.piece.table);
            let parts: Vec<Block>;
            if rows.len() < *height {
                let own = |block: &&Block| block.part(|row| rows.contains(&row).then(|| row - rows.start));
                parts = blocks.iter().filter_map(own).collect();
                blocks = parts.iter().collect();
            }
            if blocks.is_empty() {
                table
            } else if is_cpu(&table.device()) && table.dtype() == burn::tensor::DType::F32 {
                update_slices(&self.step, table, &mut state.slots, &blocks)
            } else {
                update_tensors(&self.step, table, &mut state.slots, &blocks)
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

/// `step` of some rows and their gradients, for a step that treats each row alone. A CPU takes it in `shards` parts.
pub fn in_shards(
    rows: Tensor<2>,
    gradients: Tensor<2>,
    shards: usize,
    step: impl Fn((Tensor<2>, Tensor<2>)) -> Tensor<2> + Sync + Send,
) -> Tensor<2> {
    let count = shards.min(rows.dims()[0] / ROWS_PER_SHARD);
    if count < 2 || !is_cpu(&rows.device()) {
        return step((rows, gradients));
    }
    Tensor::cat(rows.chunk(count, 0).into_par_iter().zip(gradients.chunk(count, 0)).map(step).collect(), 0)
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
    // A dense layer has all its rows in order, and needs no ids.
    if blocks.iter().all(|block| block.ids.iter().copied().eq(0..table.dims()[0] as u32)) {
        let gradient = blocks[1..].iter().fold(blocks[0].values.clone(), |sum, block| sum + block.values.clone());
        return table - step.on_tensors(gradient, slots);
    }
    let Some((ids, gradient)) = sum_repeats(blocks) else { return table };
    let sent = (!is_cpu(&table.device())).then(|| indices(&ids, &table.device()));
    let read =
        |from: &Tensor<2>| sent.clone().map_or_else(|| gather(from.clone(), &ids), |ids| from.clone().select(0, ids));
    let write = |into, rows| match sent.clone() {
        Some(ids) => scatter(into, ids, rows),
        None => put(into, &ids, rows),
    };
    let mut state: Vec<_> = slots.iter().map(read).collect();
    let rows = read(&table) - step.on_tensors(gradient, &mut state);
    for (slot, rows) in slots.iter_mut().zip(state) {
        slot.inplace(|slot| write(slot, rows));
    }
    write(table, rows)
}

/// Threads take disjoint ranges of rows, so their number cannot change a sum.
fn update_slices(step: &Step, table: Tensor<2>, slots: &mut Vec<Tensor<2>>, blocks: &[&Block]) -> Tensor<2> {
    let mut tables: Vec<Host> = std::iter::once(table).chain(slots.drain(..)).map(Host::of).collect();
    let width = tables[0].width();
    let gradients: Vec<Host> = blocks.iter().map(|block| Host::of(block.values.clone())).collect();
    let repeats = Repeats::new(blocks, &gradients);

    let parts = (repeats.len() * width / NUMBERS_PER_THREAD).clamp(1, 2 * rayon::current_num_threads());
    let mut rests: Vec<&mut [f32]> = tables.iter_mut().map(|table| &mut **table).collect();
    let mut jobs = Vec::with_capacity(parts);
    for part in repeats.parts(parts).into_iter().rev() {
        let start = part[0].row() * width;
        jobs.push((
            part,
            rests.iter_mut().map(|rest| rest.split_off_mut(start..).expect("the row is in the table")).collect(),
        ));
    }
    jobs.into_par_iter().for_each(|(part, tables)| update_part(step, &repeats, part, tables, width));

    let mut tables = tables.into_iter().map(Host::into_tensor);
    let table = tables.next().expect("the table comes first");
    slots.extend(tables);
    table
}

/// `tables` are the weights and then the slots, each starting at the part's first row.
fn update_part(
    step: &Step,
    repeats: &Repeats<'_, f32>,
    part: &[Occurrence],
    mut tables: Vec<&mut [f32]>,
    width: usize,
) {
    let place = |occurrence: Occurrence| {
        let start = (occurrence.row() - part[0].row()) * width;
        start..start + width
    };
    let runs: Vec<&[Occurrence]> = Occurrence::runs(part).collect();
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
