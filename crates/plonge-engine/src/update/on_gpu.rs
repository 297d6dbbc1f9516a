//! Summing repeated rows and updating a table on a GPU, in two launches.

use burn::tensor::Tensor;
use plonge_kernels::{CubeTensor, Plan, SentPlan, Touched};

use super::rule::Step;
use crate::block::{Block, occurrences};
use crate::gpu::{raw, send, tensor};
use crate::table::Distinct;

/// An adapter may allow a kernel as few as eight buffers.
const MOST_BLOCKS: usize = 3;

/// The blocks' values, and their places by distinct row.
fn planned(blocks: &[&Block]) -> (Vec<CubeTensor>, Distinct, Plan) {
    let mut distinct = Distinct::with_capacity(occurrences(blocks));
    let mut places = Vec::with_capacity(occurrences(blocks));
    for block in blocks {
        places.extend(block.ids.iter().map(|&id| distinct.place(id)));
    }
    let plan = Plan::new(&places, distinct.rows().len());
    let values = blocks.iter().map(|block| block.values.clone());
    let values = if blocks.len() > MOST_BLOCKS {
        vec![raw(Tensor::cat(values.collect(), 0))]
    } else {
        values.map(raw).collect()
    };
    (values, distinct, plan)
}

pub(super) fn sum_repeats(blocks: &[&Block]) -> (Vec<u32>, Tensor<2>) {
    let (values, distinct, plan) = planned(blocks);
    let [pairs, parts, rows] = send(&values[0], [&plan.pairs, &plan.parts, &plan.rows]);
    (distinct.rows().to_vec(), tensor(SentPlan { pairs, parts, rows }.sum(&values, None, None)))
}

pub(super) fn update(step: &Step, table: Tensor<2>, slots: &mut Vec<Tensor<2>>, blocks: &[&Block]) -> Tensor<2> {
    let height = table.dims()[0] as u32;
    let tables = std::iter::once(table).chain(slots.drain(..)).map(raw).collect();
    // A dense layer has all its rows in order, and needs no ids.
    let updated = if blocks.iter().all(|block| block.ids.iter().copied().eq(0..height)) {
        let gradient = blocks[1..].iter().fold(blocks[0].values.clone(), |sum, block| sum + block.values.clone());
        plonge_kernels::update(tables, &raw(gradient), None, step.rule())
    } else {
        let (values, distinct, plan) = planned(blocks);
        let [ids, pairs, parts, rows] = send(&values[0], [distinct.rows(), &plan.pairs, &plan.parts, &plan.rows]);
        let sent = SentPlan { pairs, parts, rows };
        let has_repeats = values.len() > 1 || distinct.rows().len() < plan.pairs.len();
        let gradient = if has_repeats { sent.sum_parts(&values, None, None) } else { values[0].clone() };
        plonge_kernels::update(tables, &gradient, Some(Touched { rows: &ids, starts: &sent.rows }), step.rule())
    };
    let mut updated = updated.into_iter().map(tensor);
    let table = updated.next().expect("the table comes first");
    slots.extend(updated);
    table
}
