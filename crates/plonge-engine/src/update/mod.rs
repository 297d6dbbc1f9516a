//! Optimisers that touch only the rows with a gradient.
//!
//! For SGD and Adagrad this equals a step on the whole table. Adam is the lazy kind: the moments of
//! a row decay only in the steps that use it.

mod ball;
#[cfg(feature = "wgpu")]
mod on_gpu;
mod repeats;
mod rule;

use std::ops::Range;

pub use ball::Ball;
use burn::module::{Module, ParamId};
use burn::tensor::{DType, Tensor};
use rayon::prelude::*;
pub(crate) use repeats::sum_repeats;
use repeats::{Occurrence, Repeats, even_ranges};
pub use rule::Method;
use rule::Step;

use crate::block::{Block, occurrences};
use crate::host::{Host, HostTensor, Real, is_cpu, matrix, with_real};
use crate::ops::simd;
use crate::table::{PREFETCH_ROWS, gather, put};
use crate::tape::Gradients;
use crate::weights::{self, Piece};
use crate::{parallel, vectorised};

/// A smaller update is not worth waking another thread.
const NUMBERS_PER_THREAD: usize = 1 << 14;
/// Finding and fetching a row costs as much as updating this many numbers.
const COST_OF_A_ROW: usize = 32;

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

    /// Makes the coming step one of Riemannian SGD.
    pub fn keep_in(&mut self, ball: Ball) {
        self.step.ball = Some(ball);
    }

    pub fn apply<M: Module>(&mut self, model: M, gradients: &Gradients) -> M {
        let Self { step, states } = self;
        let parts: Vec<Option<Vec<Block>>> = states.iter().map(|state| state.part_of(gradients)).collect();
        let blocks: Vec<Vec<&Block>> = (states.iter().zip(&parts))
            .map(|(state, part)| {
                part.as_ref().map_or_else(|| gradients.blocks(state.piece.table), |part| part.iter().collect())
            })
            .collect();
        weights::map_all(model, |tables| {
            #[cfg(feature = "wgpu")]
            if tables.iter().any(crate::gpu::suits) {
                let plan = |(blocks, table): (&Vec<&Block>, &Tensor<2>)| {
                    (!blocks.is_empty()).then(|| on_gpu::Planned::new(blocks, table.dims()[0]))
                };
                let planned: Vec<_> = blocks.iter().zip(&tables).map(plan).collect();
                let sent = on_gpu::Planned::send(&planned);
                let update = |(number, table): (usize, Tensor<2>)| match &planned[number] {
                    Some(planned) => planned.update(&sent[number], step, table, &mut states[number].slots),
                    None => table,
                };
                return tables.into_iter().enumerate().map(update).collect();
            }
            let jobs = states.iter_mut().zip(tables).zip(&blocks).collect();
            parallel::map(jobs, |((state, table), blocks)| update_on_cpu(step, table, &mut state.slots, blocks))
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
    /// The gradients of this piece in its own row numbers, or None if it is the whole table.
    fn part_of(&self, gradients: &Gradients) -> Option<Vec<Block>> {
        let Piece { table, rows, height, .. } = &self.piece;
        let own = |block: &Block| block.part(|row| rows.contains(&row).then(|| row - rows.start));
        (rows.len() < *height).then(|| gradients.blocks(*table).into_iter().filter_map(own).collect())
    }
}

fn update_on_cpu(step: &Step, table: Tensor<2>, slots: &mut Vec<Tensor<2>>, blocks: &[&Block]) -> Tensor<2> {
    match (step.ball, table.dtype()) {
        _ if blocks.is_empty() => table,
        (Some(ball), _) => with_real!(table, T => {
            update_slices::<T>(table, slots, blocks, #[inline(always)] |gradient, tables, row| {
                ball.step(&mut tables[0][row], gradient, step.rate);
            })
        }),
        (None, DType::F32) => update_slices(
            table,
            slots,
            blocks,
            #[inline(always)]
            |gradient, tables, row| step.on_slices(gradient, tables, row),
        ),
        (None, _) => update_tensors(step, table, slots, blocks),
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
    let (ids, gradient) = sum_repeats(blocks);
    let mut state: Vec<_> = slots.iter().map(|slot| gather(slot.clone(), &ids)).collect();
    let rows = gather(table.clone(), &ids) - step.on_tensors(gradient, &mut state);
    for (slot, rows) in slots.iter_mut().zip(state) {
        slot.inplace(|slot| put(slot, &ids, rows));
    }
    put(table, &ids, rows)
}

/// Given the whole gradient of a row, the weights and then the slots, and the row's place in those, it changes the row.
trait RowRule<T>: Fn(&[T], &mut [&mut [T]], Range<usize>) + Sync {}

impl<T, F: Fn(&[T], &mut [&mut [T]], Range<usize>) + Sync> RowRule<T> for F {}

/// Threads take disjoint ranges of rows, so their number cannot change a sum.
fn update_slices<T: Real>(
    table: Tensor<2>,
    slots: &mut Vec<Tensor<2>>,
    blocks: &[&Block],
    rule: impl RowRule<T>,
) -> Tensor<2> {
    let mut tables: Vec<Host<T>> = std::iter::once(table).chain(slots.drain(..)).map(Host::of).collect();
    let width = tables[0].width();
    let gradients: Vec<Host<T>> = blocks.iter().map(|block| Host::of(block.values.clone())).collect();

    let parts = (occurrences(blocks) * (width + COST_OF_A_ROW) / NUMBERS_PER_THREAD).clamp(1, 2 * parallel::threads());
    let mut rests: Vec<&mut [T]> = tables.iter_mut().map(|table| &mut **table).collect();
    let mut jobs = Vec::with_capacity(parts);
    for rows in even_ranges(blocks, parts).into_iter().rev() {
        let start = rows.start as usize * width;
        let own = rests.iter_mut().map(|rest| rest.split_off_mut(start..).expect("the row is in the table")).collect();
        jobs.push((rows, own));
    }
    parallel::map(jobs, |(rows, tables)| {
        update_part(&rule, &Repeats::new(blocks, &gradients, &rows), rows, tables, width)
    });

    let mut tables = tables.into_iter().map(Host::into_tensor);
    let table = tables.next().expect("the table comes first");
    slots.extend(tables);
    table
}

/// `tables` each start at the first of `rows`.
fn update_part<T: Real>(
    rule: &impl RowRule<T>,
    repeats: &Repeats<'_, T>,
    rows: Range<u32>,
    mut tables: Vec<&mut [T]>,
    width: usize,
) {
    let place = |occurrence: Occurrence| {
        let start = (occurrence.row() - rows.start as usize) * width;
        start..start + width
    };
    let runs: Vec<&[Occurrence]> = repeats.runs().collect();
    let mut sum = vec![T::ZERO; width];
    vectorised!(for (i, run) in runs.iter().enumerate() {
        if let Some(ahead) = runs.get(i + PREFETCH_ROWS) {
            for table in &tables {
                simd::prefetch(&table[place(ahead[0])]);
            }
            simd::prefetch(repeats.gradient(ahead[0]));
        }
        rule(repeats.sum(run, &mut sum), &mut tables, place(run[0]));
    });
}

#[cfg(test)]
mod tests;
