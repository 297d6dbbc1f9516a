//! Queries with several answers each, ranked by distance in f64.

use burn::tensor::Tensor;
use plonge_data::Lists;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::host::{Host, HostTensor};
use crate::ops::Pairing;
use crate::rank::task::{half_places, rank_from_halves};
use crate::{Error, Result, vectorised};

/// A block of distances fits a core's cache.
const BLOCK_QUERIES: usize = 96;
const BLOCK_CANDIDATES: usize = 512;

/// For each id, the rank of each of its `answers` among all ids, nearest first. The id itself and
/// its `filtered` list, which must hold its answers, do not count against them.
///
/// `distances(queries, candidates, pairing)` must give the same bits under both pairings.
pub fn nearest_ranks(
    answers: &Lists,
    filtered: &Lists,
    distances: impl Fn(&[u32], &[u32], Pairing) -> Tensor<2> + Sync,
) -> Result<Vec<Vec<f64>>> {
    let all: Vec<u32> = answers.owners().collect();
    let asked: Vec<u32> = answers.owners().filter(|&id| !answers.of(id).is_empty()).collect();
    let of_block = |queries: &[u32]| {
        let (owners, ids): (Vec<u32>, Vec<u32>) =
            queries.iter().flat_map(|&query| answers.of(query).iter().map(move |&id| (query, id))).unzip();
        let own = Host::<f64>::of(distances(&owners, &ids, Pairing::Own));
        let mut rest = &own[..];
        let mut tallies: Vec<Tally> = queries
            .iter()
            .map(|&query| Tally::new(rest.split_off(..answers.of(query).len()).unwrap_or_default()))
            .collect();
        let mut finite = own.iter().all(|distance| distance.is_finite());
        for candidates in all.chunks(BLOCK_CANDIDATES) {
            let block = Host::<f64>::of(distances(queries, candidates, Pairing::Shared));
            vectorised!(for ((row, tally), &query) in block.rows().zip(&mut tallies).zip(queries) {
                // Hardly any candidate is as near as an answer, and this loop is much the faster.
                if row
                    .iter()
                    .fold(true, |far, &distance| far & (distance > tally.farthest) & (distance < f64::INFINITY))
                {
                    continue;
                }
                for (&distance, &id) in row.iter().zip(candidates) {
                    finite &= distance.is_finite();
                    if distance <= tally.farthest && id != query && !filtered.contains(query, id) {
                        tally.count(distance);
                    }
                }
            });
        }
        if finite { Ok(tallies.iter().map(Tally::ranks).collect::<Vec<_>>()) } else { Err(Error::NonFiniteScore) }
    };
    let blocks = asked.par_chunks(BLOCK_QUERIES).map(of_block).collect::<Result<Vec<_>>>()?;
    let mut ranks = vec![Vec::new(); all.len()];
    asked.iter().zip(blocks.into_iter().flatten()).for_each(|(&query, own)| ranks[query as usize] = own);
    Ok(ranks)
}

/// The answers of one query, and the negatives seen so far.
struct Tally<'a> {
    answers: &'a [f64],
    ascending: Vec<f64>,
    farthest: f64,
    /// Summed up to an answer's place in `ascending`, these are the half places that it has lost.
    steps: Vec<u64>,
}

impl<'a> Tally<'a> {
    fn new(answers: &'a [f64]) -> Self {
        let mut ascending = answers.to_vec();
        ascending.sort_by(f64::total_cmp);
        Self { answers, farthest: ascending[answers.len() - 1], ascending, steps: vec![0; answers.len() + 1] }
    }

    fn count(&mut self, other: f64) {
        for halves in [1, 2] {
            self.steps[self.ascending.partition_point(|&answer| half_places(-other, -answer) < halves)] += 1;
        }
    }

    fn ranks(&self) -> Vec<f64> {
        let mut lost = self.steps.clone();
        (1..lost.len()).for_each(|place| lost[place] += lost[place - 1]);
        self.answers
            .iter()
            .map(|&own| rank_from_halves(lost[self.ascending.partition_point(|&answer| answer < own)]))
            .collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SetFigures {
    /// The mean over queries of the average precision of their answers.
    pub map: f64,
    /// The mean over answers.
    pub mean_rank: f64,
    /// The number of answers.
    pub count: usize,
}

impl SetFigures {
    /// From the ranks of each query's answers. None if there is no rank.
    pub fn of(ranks: &[Vec<f64>]) -> Option<Self> {
        let average_precision = |ranks: &Vec<f64>| {
            let mut ranks = ranks.clone();
            ranks.sort_by(f64::total_cmp);
            // Before the answer stand i other answers and rank - 1 negatives.
            ranks.iter().enumerate().map(|(i, rank)| (i + 1) as f64 / (i as f64 + rank)).sum::<f64>()
                / ranks.len() as f64
        };
        let asked = || ranks.iter().filter(|ranks| !ranks.is_empty());
        let count = ranks.iter().map(Vec::len).sum::<usize>();
        (count > 0).then(|| Self {
            map: asked().map(average_precision).sum::<f64>() / asked().count() as f64,
            mean_rank: ranks.iter().flatten().sum::<f64>() / count as f64,
            count,
        })
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use plonge_data::Seed;

    use super::*;
    use crate::host::matrix;
    use crate::ops::squared_distances;
    use crate::table::Table;

    #[test]
    fn ranks_match_brute_force_with_ties() {
        let draw = |a: u32, b: u32| Seed(a.into()).at(b as usize).0;
        let count = 700;
        let place = |id: u32| (draw(id, 0) % 90) as f64;
        let lists = |one_in: u64| {
            Lists::from_pairs(
                700,
                (0..count * count)
                    .map(|i| [i / count, i % count])
                    .filter(|&[a, b]| a != b && draw(a, b) % one_in == 0)
                    .collect(),
            )
        };
        let answers = lists(300);
        let filtered = lists(100);
        let points = Table::new(matrix((0..count).map(place).collect(), [700, 1], &Device::flex()));
        let ranks = nearest_ranks(&answers, &filtered, |a, b, pairing| {
            squared_distances(points.rows(a), points.rows(b), pairing)
        })
        .unwrap();
        let brute_force = |[query, answer]: [u32; 2]| {
            let negatives = (0..count)
                .filter(|&id| id != query && !filtered.contains(query, id))
                .map(|id| (place(id) - place(query)).abs());
            let own = (place(answer) - place(query)).abs();
            1.0 + negatives.map(|other| if other == own { 0.5 } else { f64::from(other < own) }).sum::<f64>()
        };
        assert_eq!(ranks.concat(), answers.pairs().map(brute_force).collect::<Vec<_>>());
    }

    #[test]
    fn figures_of_a_worked_example() {
        // The first query's order is: answer, other, other, answer.
        let figures = SetFigures::of(&[vec![3.0, 1.0], vec![], vec![2.0]]).unwrap();
        assert_eq!(figures, SetFigures { map: (0.75 + 0.5) / 2.0, mean_rank: 2.0, count: 3 });
    }
}
