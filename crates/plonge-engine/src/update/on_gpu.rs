//! Summing repeated rows and updating a table on a GPU, in two launches. All tables share one upload.

use burn::tensor::Tensor;
use plonge_kernels::{CubeTensor, Plan, SentPlan, Touched, most_blocks};

use super::rule::Step;
use crate::block::{Block, occurrences};
use crate::gpu::{raw, tensor};
use crate::table::Distinct;

/// The gradient of one table, with the lists that tell its rows.
pub(super) struct Planned {
    values: Vec<CubeTensor>,
    /// The distinct rows, and then their plan. A dense layer has neither, and rows that do not repeat have no plan.
    lists: Vec<Vec<u32>>,
}

impl Planned {
    pub fn new(blocks: &[&Block], height: usize) -> Self {
        let values = blocks.iter().map(|block| block.values.clone());
        if blocks.iter().all(|block| block.ids.iter().copied().eq(0..height as u32)) {
            return Self {
                values: values.reduce(|sum, block| sum + block).map(raw).into_iter().collect(),
                lists: Vec::new(),
            };
        }
        let mut distinct = Distinct::with_capacity(occurrences(blocks));
        let places: Vec<u32> = blocks.iter().flat_map(|block| &block.ids).map(|&id| distinct.place(id)).collect();
        let mut lists = vec![distinct.rows().to_vec()];
        if blocks.len() > 1 || distinct.rows().len() < places.len() {
            let Plan { pairs, parts, rows } = Plan::new(&places, distinct.rows().len());
            lists.extend([pairs, parts, rows]);
        }
        let are_too_many = blocks.len() > most_blocks(&raw(blocks[0].values.clone()));
        Self {
            values: if are_too_many { vec![raw(Tensor::cat(values.collect(), 0))] } else { values.map(raw).collect() },
            lists,
        }
    }

    /// For each of `all`, its lists on the device.
    pub fn send(all: &[Option<Self>]) -> Vec<Vec<CubeTensor>> {
        let lists: Vec<&[u32]> = all.iter().flatten().flat_map(|own| &own.lists).map(Vec::as_slice).collect();
        let like = all.iter().flatten().next().map(|own| &own.values[0]);
        let mut sent = like.into_iter().flat_map(|like| plonge_kernels::send(&lists, like.dtype, &like.device));
        all.iter().map(|own| sent.by_ref().take(own.as_ref().map_or(0, |own| own.lists.len())).collect()).collect()
    }

    pub fn update(&self, sent: &[CubeTensor], step: &Step, table: Tensor<2>, slots: &mut Vec<Tensor<2>>) -> Tensor<2> {
        let gradient = match sent {
            [_, pairs, parts, rows] => SentPlan { pairs: pairs.clone(), parts: parts.clone(), rows: rows.clone() }
                .sum_parts(&self.values, None, None),
            _ => self.values[0].clone(),
        };
        let touched = Touched { rows: sent.first(), starts: sent.get(3), gradient: &gradient };
        if let Some(ball) = step.ball {
            return tensor(plonge_kernels::update_in_ball(raw(table), touched, ball.for_kernel(step.rate)));
        }
        let tables = std::iter::once(table).chain(slots.drain(..)).map(raw).collect();
        let mut updated = plonge_kernels::update(tables, touched, step.rule()).into_iter().map(tensor);
        let table = updated.next().expect("the table comes first");
        slots.extend(updated);
        table
    }
}
