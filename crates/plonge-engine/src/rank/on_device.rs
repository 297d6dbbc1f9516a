//! Ranks counted where the scores are, so that a GPU sends back two numbers for each query.

use std::ops::Range;

use burn::tensor::{IndexingUpdateOp, Tensor};

use super::task::{Ranked, even_width, rank_from_halves};
use crate::host::{Host, HostTensor, indices};
use crate::ops::{Reduction, reduce_rows};
use crate::{Error, Result};

/// With 512 queries, 32 MiB of scores.
const BLOCK_CANDIDATES: usize = 16_384;

pub(super) fn ranks(
    task: &impl Ranked,
    queries: Range<usize>,
    scorer: impl Fn(&[u32]) -> Tensor<2>,
) -> Result<Vec<f64>> {
    let count = task.candidates();
    let width = even_width(task.candidates(), BLOCK_CANDIDATES);
    let rows = queries.len();
    // Every product has the same shape, so equal vectors get equal bits and a tie is seen as one.
    let score = |mut ids: Vec<u32>| {
        ids.resize(width, 0);
        scorer(&ids)
    };
    let column = |scores: &Tensor<2>, places: &[u32]| {
        scores.clone().gather(1, indices(places, &scores.device()).reshape([rows, 1]))
    };
    // Counts are never negative, so their hinge is their sum.
    let sum = |counts| reduce_rows(counts, Reduction::Hinge);
    let answers: Vec<u32> = queries.clone().map(|query| task.answer(query)).collect();
    let mut to_beat = (width < count).then(|| column(&score(answers.clone()), &(0..rows as u32).collect::<Vec<_>>()));

    let mut counts = Vec::new();
    for start in (0..count).step_by(width) {
        let ids = start as u32..count.min(start + width) as u32;
        let scores = score(ids.clone().collect());
        let to_beat = to_beat.get_or_insert_with(|| column(&scores, &answers)).clone().expand([rows, ids.len()]);
        let mut scores = scores.narrow(1, 0, ids.len());
        let faults = sum(scores.clone().is_finite().bool_not().float());
        let mut filtered = Vec::new();
        for (row, (query, answer)) in queries.clone().zip(&answers).enumerate() {
            let all = task.filtered(query).iter().filter(|&id| id != answer).chain([answer]);
            filtered.extend(all.filter(|id| ids.contains(id)).flat_map(|id| [row as u32, id - ids.start]));
        }
        if let pairs @ 1.. = filtered.len() / 2 {
            let places = indices(&filtered, &scores.device());
            let lowest = Tensor::<1>::full([pairs], f32::MIN, &scores.device());
            scores = scores.scatter_nd(places.reshape([pairs, 2]), lowest, IndexingUpdateOp::Assign);
        }
        let halves = scores.clone().greater(to_beat.clone()).float() + scores.greater_equal(to_beat).float();
        counts.extend([sum(halves), faults]);
    }
    let rank = |row: &[f32]| {
        let [halves, faults] = [0, 1].map(|kind| row.iter().skip(kind).step_by(2).map(|&count| count as u64).sum());
        if faults == 0 { Ok(rank_from_halves(halves)) } else { Err(Error::NonFiniteScore) }
    };
    Host::<f32>::of(Tensor::cat(counts, 1)).rows().map(rank).collect()
}
