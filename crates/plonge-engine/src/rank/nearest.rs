//! The best few candidates of many queries by inner product, on a GPU where that gains.

use burn::tensor::{Device, Tensor};
use plonge_linear::{Hit, Matrix};
use rayon::prelude::*;

use crate::device::{Compute, DeviceChoice};
use crate::host::{Host, HostTensor, matrix};
use crate::ops::{linear, simd};

/// A GPU sends back only the best score of each group of this many candidates.
const GROUP: usize = 64;
/// With as many numbers in a block of candidates, or in a block of scores, every adapter can hold it.
const BLOCK_NUMBERS: usize = 1 << 24;
/// Room for groups that rounding has put in the wrong order.
const SPARE_GROUPS: usize = 2;

/// As [`Matrix::nearest`].
pub fn nearest(
    queries: &Matrix,
    candidates: &Matrix,
    penalties: Option<&[f32]>,
    top: usize,
    device: DeviceChoice,
) -> Vec<Vec<Hit>> {
    let operations = 2.0 * queries.height() as f64 * candidates.len() as f64;
    let spares_work = top.saturating_mul(8 * GROUP) < candidates.height();
    let bytes = size_of::<f32>() * (candidates.len() + 2 * BLOCK_NUMBERS);
    match spares_work.then(|| Compute::gpu_for_bulk(device, operations, bytes as u64)).flatten() {
        Some(gpu) => by_groups(queries, candidates, penalties, top, &gpu, BLOCK_NUMBERS),
        None => queries.nearest(candidates, penalties, top),
    }
}

/// The best `top` candidates lie in the `top` groups with the best scores. The host scores those groups again.
fn by_groups(
    queries: &Matrix,
    candidates: &Matrix,
    penalties: Option<&[f32]>,
    top: usize,
    device: &Device,
    block_numbers: usize,
) -> Vec<Vec<Hit>> {
    let [count, width] = candidates.dims();
    let penalty = |id: usize| penalties.map_or(0.0, |all| all[id]);
    let block_rows = (block_numbers / width.max(256)).next_multiple_of(GROUP).min(count.next_multiple_of(GROUP));
    let block = |first: usize| {
        let ids = first..count.min(first + block_rows);
        let rows = ids.len().next_multiple_of(GROUP);
        let mut values = candidates[ids.start * width..ids.end * width].to_vec();
        let mut bias: Vec<f32> = ids.map(|id| -penalty(id)).collect();
        values.resize(rows * width, 0.0);
        bias.resize(rows, f32::MIN);
        [matrix(values, [rows, width], device), matrix(bias, [1, rows], device)]
    };
    let blocks: Vec<[Tensor<2>; 2]> = (0..count).step_by(block_rows).map(block).collect();

    let best = |mut hits: Vec<Hit>, most: usize| {
        if hits.len() > most {
            hits.select_nth_unstable_by(most, Hit::order);
            hits.truncate(most);
        }
        hits.sort_unstable_by(Hit::order);
        hits
    };
    let of_query = |(query, maxima): (&[f32], &[f32])| {
        let groups = best((0..).zip(maxima).map(|(id, &score)| Hit { id, score }).collect(), top + SPARE_GROUPS);
        let members = groups.iter().flat_map(|group| (group.id as usize * GROUP..count).take(GROUP));
        let hit = |id: usize| Hit { id: id as u32, score: simd::dot(query, candidates.row(id as u32)) - penalty(id) };
        best(members.map(hit).collect(), top.max(1))
    };
    let of_queries = |values: &[f32]| {
        let rows = values.len() / width;
        let asked = matrix(values.to_vec(), [rows, width], device);
        let maxima = |[candidates, bias]: &[Tensor<2>; 2]| {
            let scores = linear(asked.clone(), candidates.clone(), bias.clone());
            scores.reshape([-1, GROUP as i32]).max_dim(1).reshape([rows as i32, -1])
        };
        let maxima = Host::<f32>::of(Tensor::cat(blocks.iter().map(maxima).collect(), 1));
        values.par_chunks(width).zip(maxima.par_chunks(maxima.width())).map(of_query).collect::<Vec<_>>()
    };
    queries.chunks((block_numbers / block_rows).max(1) * width).flat_map(of_queries).collect()
}

#[cfg(test)]
mod tests {
    use plonge_data::Seed;
    use rand::RngExt;

    use super::*;

    /// Small whole numbers, so that every sum is exact and many scores tie.
    fn finds_what_sorting_all_scores_finds(device: &Device) {
        let mut random = Seed(3).random();
        let mut numbers =
            |count: usize| (0..count).map(|_| f32::from(random.random_range(-4..=4i8))).collect::<Vec<_>>();
        let queries = Matrix::new(numbers(300 * 9), 9);
        let candidates = Matrix::new(numbers(1500 * 9), 9);
        let penalties: Vec<f32> = numbers(1500).iter().map(|penalty| penalty + 90.0).collect();
        for (query, found) in queries.rows().zip(by_groups(&queries, &candidates, Some(&penalties), 5, device, 1 << 17))
        {
            let score = |id: usize| {
                query.iter().zip(candidates.row(id as u32)).map(|(a, b)| a * b).sum::<f32>() - penalties[id]
            };
            let mut all: Vec<Hit> = (0..1500).map(|id| Hit { id: id as u32, score: score(id) }).collect();
            all.sort_by(|a, b| b.score.total_cmp(&a.score));
            assert_eq!(found, all[..5]);
        }
    }

    #[test]
    fn on_a_cpu() {
        finds_what_sorting_all_scores_finds(&Device::flex());
    }

    #[test]
    #[ignore = "needs a graphics adapter"]
    fn on_wgpu() {
        finds_what_sorting_all_scores_finds(&crate::device::test_adapter());
    }
}
