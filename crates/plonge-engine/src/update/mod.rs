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
pub use rule::Method;

use crate::host::{Host, Real, is_cpu, matrix, with_real};
use crate::ops::simd;
use crate::table::{PREFETCH_ROWS, gather, put};
use crate::tape::{Block, Gradients};
use crate::{vectorised, weights};
use repeats::{Occurrence, Repeats};
use rule::Step;

/// A smaller update is not worth waking another thread.
const NUMBERS_PER_THREAD: usize = 1 << 15;

pub struct Optimiser {
    step: Step,
    states: Vec<State>,
}

/// What the method remembers about one table: tensors of the table's shape.
struct State {
    table: ParamId,
    name: String,
    slots: Vec<Tensor<2>>,
}

impl Optimiser {
    pub fn new(method: Method, model: &impl Module) -> Self {
        let state = |(name, table, weights): (String, ParamId, Tensor<2>)| {
            let zeros = |_| with_real!(weights, T => zeros::<T>(&weights));
            State { table, name, slots: (0..method.slots()).map(zeros).collect() }
        };
        Self { step: Step::new(method, 0.0, 0), states: weights::list(model).into_iter().map(state).collect() }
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
        weights::map(model, |_, id, table| {
            let blocks = gradients.blocks(id);
            let state =
                self.states.iter_mut().find(|state| state.table == id).expect("the optimiser was made for this model");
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
    pub(crate) fn slots(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        self.states.iter_mut().flat_map(|State { name, slots, .. }| {
            slots.iter_mut().enumerate().map(move |(i, slot)| (format!("optimiser.{name}.{i}"), slot))
        })
    }
}

/// Written rather than left to the allocator, so that the steps do not pay for page faults.
fn zeros<T: Real>(like: &Tensor<2>) -> Tensor<2> {
    let zeros = rayon::iter::repeat_n(T::ZERO, like.shape().num_elements()).collect();
    matrix(zeros, like.dims(), &like.device())
}

fn update_tensors(step: &Step, table: Tensor<2>, slots: &mut [Tensor<2>], blocks: &[&Block]) -> Tensor<2> {
    let Some((ids, gradient)) = sum_repeats(blocks) else { return table };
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
