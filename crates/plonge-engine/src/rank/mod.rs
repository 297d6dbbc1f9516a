//! What a rank is, for every family.
//!
//! An answer's rank is one plus the number of candidates that score higher, plus half of those that
//! score the same, so a constant model is at chance. The query's other true answers are left out.
//! Scores are counted a block at a time, so memory does not grow with the number of candidates.

mod nearest;
mod on_device;
mod sets;
mod task;

use std::ops::Range;

pub use nearest::nearest;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use sets::{SetFigures, nearest_ranks};
pub use task::Ranked;

use crate::host::{Host, HostTensor, is_cpu};
use crate::rank::task::{even_width, half_places, rank_from_halves};
use crate::{Error, Result, vectorised};

/// A block of scores is at most this many queries by this many candidates: 2 MiB a thread.
const BLOCK_QUERIES: usize = 512;
const BLOCK_CANDIDATES: usize = 1024;

/// The rank of each query's answer. A score that is not finite is an error.
pub fn ranks(task: &impl Ranked) -> Result<Vec<f64>> {
    let starts: Vec<usize> = (0..task.queries()).step_by(BLOCK_QUERIES).collect();
    let blocks = starts.par_iter().map(|&start| rank_block(task, start..task.queries().min(start + BLOCK_QUERIES)));
    Ok(blocks.collect::<Result<Vec<_>>>()?.concat())
}

fn rank_block(task: &impl Ranked, queries: Range<usize>) -> Result<Vec<f64>> {
    let scorer = task.scorer(queries.clone());
    if !is_cpu(&scorer(&[0]).device()) {
        return on_device::ranks(task, queries, scorer);
    }
    let count = task.candidates();
    let width = even_width(task.candidates(), BLOCK_CANDIDATES);
    // Every product has the same shape, so equal vectors get equal bits and a tie is seen as one.
    let score = |mut ids: Vec<u32>| {
        ids.resize(width, 0);
        Host::<f32>::of(scorer(&ids))
    };
    let answers: Vec<u32> = queries.clone().map(|query| task.answer(query)).collect();
    let mut to_beat = Vec::with_capacity(answers.len());
    if width < count {
        let scores = score(answers.clone());
        to_beat.extend(scores.rows().enumerate().map(|(i, row)| row[i]));
    }
    let mut filtered: Vec<&[u32]> = queries.map(|query| task.filtered(query)).collect();
    let mut half_ranks = vec![0u64; answers.len()];
    for start in (0..count).step_by(width) {
        let end = count.min(start + width);
        let scores = score((start as u32..end as u32).collect());
        if width == count {
            to_beat.extend(scores.rows().zip(&answers).map(|(row, &answer)| row[answer as usize]));
        }
        let mut finite = true;
        vectorised!(for (i, row) in scores.rows().enumerate() {
            let row = &row[..end - start];
            let to_beat = to_beat[i];
            let mut halves = 0;
            let mut bad = 0;
            for &score in row {
                halves += half_places(score, to_beat);
                bad |= u32::from(!score.is_finite());
            }
            finite &= bad == 0;
            let (here, later) = filtered[i].split_at(filtered[i].partition_point(|&id| (id as usize) < end));
            let own = (start..end).contains(&(answers[i] as usize)).then_some(&answers[i]);
            for &id in here.iter().filter(|&&id| id != answers[i]).chain(own) {
                halves -= half_places(row[id as usize - start], to_beat);
            }
            filtered[i] = later;
            half_ranks[i] += u64::from(halves);
        });
        if !finite {
            return Err(Error::NonFiniteScore);
        }
    }
    Ok(half_ranks.into_iter().map(rank_from_halves).collect())
}

/// The rank of an answer that scores `own` among `others`.
pub fn among(own: f32, others: impl Iterator<Item = f32>) -> f64 {
    rank_from_halves(others.map(|score| u64::from(half_places(score, own))).sum())
}

/// The rank of an answer with the count `own`, for baselines that score by counting. `above_zero`
/// holds those counts of the `candidates`, and `filtered` the counts of the answer and the other true
/// answers. Both are ascending.
pub fn rank_by_count(own: u32, candidates: usize, above_zero: &[u32], filtered: &[u32]) -> f64 {
    let halves = |counts: &[u32]| {
        2 * counts.len() - counts.partition_point(|&count| count <= own) - counts.partition_point(|&count| count < own)
    };
    let zeros = if own == 0 { candidates - above_zero.len() } else { 0 };
    rank_from_halves((halves(above_zero) + zeros - halves(filtered)) as u64)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RankFigures {
    pub mrr: f64,
    pub mean_rank: f64,
    pub hits_at_1: f64,
    pub hits_at_3: f64,
    pub hits_at_10: f64,
    /// The number of ranks.
    pub count: usize,
}

impl RankFigures {
    /// None if there is no rank.
    pub fn of(ranks: impl IntoIterator<Item = f64>) -> Option<Self> {
        let ranks: Vec<f64> = ranks.into_iter().collect();
        let mean = |term: &dyn Fn(f64) -> f64| ranks.iter().map(|&rank| term(rank)).sum::<f64>() / ranks.len() as f64;
        let hits = |k: f64| mean(&|rank| f64::from(rank <= k));
        (!ranks.is_empty()).then(|| Self {
            mrr: mean(&f64::recip),
            mean_rank: mean(&|rank| rank),
            hits_at_1: hits(1.0),
            hits_at_3: hits(3.0),
            hits_at_10: hits(10.0),
            count: ranks.len(),
        })
    }

    /// Like [`RankFigures::of`], where an answer that is none of the `candidates` has an infinite rank. It is a miss
    /// at any depth, and in the mean rank it comes after them all.
    pub fn with_misses(ranks: impl IntoIterator<Item = f64> + Clone, candidates: usize) -> Option<Self> {
        let bounded = Self::of(ranks.clone().into_iter().map(|rank| rank.min(candidates as f64 + 1.0)))?;
        Some(Self { mean_rank: bounded.mean_rank, ..Self::of(ranks)? })
    }
}

/// The `top` highest of `scored`, best first. Of equal scores the lower id comes first.
pub fn best(mut scored: Vec<(u32, f64)>, top: usize) -> Result<Vec<(u32, f64)>> {
    if scored.iter().any(|(_, score)| !score.is_finite()) {
        return Err(Error::NonFiniteScore);
    }
    let order = |a: &(u32, f64), b: &(u32, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if top < scored.len() {
        scored.select_nth_unstable_by(top, order);
        scored.truncate(top);
    }
    scored.sort_unstable_by(order);
    Ok(scored)
}

/// The same as [`best`] for scores that come one at a time, of which few are ever stored.
pub struct Leaders {
    top: usize,
    scored: Vec<(u32, f64)>,
    /// At least `top` of `scored` reach it.
    floor: f64,
}

impl Leaders {
    pub fn new(top: usize) -> Self {
        Self { top, scored: Vec::new(), floor: f64::NEG_INFINITY }
    }

    /// `is_allowed` is asked only about a score that could lead.
    #[inline]
    pub fn offer(&mut self, id: u32, score: f64, is_allowed: impl FnOnce() -> bool) -> Result<()> {
        if score < self.floor || !is_allowed() {
            return Ok(());
        }
        self.scored.push((id, score));
        if self.scored.len() / 2 > self.top {
            self.scored = best(std::mem::take(&mut self.scored), self.top)?;
            self.floor = self.scored.last().map_or(f64::INFINITY, |&(_, score)| score);
        }
        Ok(())
    }

    /// [`Leaders::offer`] for each of `ids`, passing over whole groups in which no score could lead.
    pub fn offer_all(&mut self, ids: &[u32], scores: &[f32], is_allowed: impl Fn(u32) -> bool) -> Result<()> {
        const GROUP: usize = 64;
        for (ids, scores) in ids.chunks(GROUP).zip(scores.chunks(GROUP)) {
            // It is one of the scores or infinite, so nothing is rounded.
            let floor = self.floor as f32;
            if !scores.iter().fold(true, |all, &score| all & (score < floor)) {
                ids.iter().zip(scores).try_for_each(|(&id, &score)| self.offer(id, score.into(), || is_allowed(id)))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<(u32, f64)>> {
        best(self.scored, self.top)
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Device, Tensor};
    use plonge_data::Seed;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::host::matrix;

    struct Fixed<F> {
        candidates: usize,
        answers: Vec<u32>,
        filtered: Vec<Vec<u32>>,
        score: F,
    }

    impl<F: Fn(usize, u32) -> f32 + Sync> Ranked for Fixed<F> {
        fn queries(&self) -> usize {
            self.answers.len()
        }

        fn candidates(&self) -> usize {
            self.candidates
        }

        fn answer(&self, query: usize) -> u32 {
            self.answers[query]
        }

        fn filtered(&self, query: usize) -> &[u32] {
            &self.filtered[query]
        }

        fn scorer(&self, queries: Range<usize>) -> impl Fn(&[u32]) -> Tensor<2> {
            move |ids| {
                let scores =
                    queries.clone().flat_map(|query| ids.iter().map(move |&id| (self.score)(query, id))).collect();
                matrix(scores, [queries.len(), ids.len()], &Device::flex())
            }
        }
    }

    proptest! {
            #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..ProptestConfig::default() })]
            #[test]
            fn ranks_match_brute_force_with_ties(candidates in 1..3000usize, queries in 1..700usize, levels in 1..40u64) {
                let draw = |a: usize, b: u32| Seed(levels).at(a).at(b as usize).0;
                let task = Fixed {
                    candidates,
                    answers: (0..queries).map(|query| (draw(query, u32::MAX) % candidates as u64) as u32).collect(),
                    filtered: (0..queries).map(|query| (0..candidates as u32).filter(|&id| draw(query + 1000, id) % 5 == 0).collect()).collect(),
                    score: |query, id| (draw(query, id) % levels) as f32,
                };
                prop_assert_eq!(on_device::ranks(&task, 0..queries.min(512), task.scorer(0..queries.min(512))).unwrap(), &ranks(&task).unwrap()[..queries.min(512)]);
                for (query, rank) in ranks(&task).unwrap().into_iter().enumerate() {
                    let answer = task.answers[query];
                    let mut kept: Vec<f32> = (0..candidates as u32)
                        .filter(|id| *id == answer || task.filtered[query].binary_search(id).is_err())
                        .map(|id| (task.score)(query, id))
                        .collect();
                    kept.sort_by(|a, b| b.total_cmp(a));
                    let is_tied = |score: &f32| *score == (task.score)(query, answer);
    let first = kept.iter().position(is_tied).unwrap();
    let last = kept.iter().rposition(is_tied).unwrap();
                    prop_assert_eq!(rank, 1.0 + (first + last) as f64 / 2.0);
                }
            }
        }

    #[test]
    fn a_non_finite_score_is_never_a_rank() {
        let task = Fixed {
            candidates: 3,
            answers: vec![0],
            filtered: vec![vec![]],
            score: |_, id| if id == 2 { f32::NAN } else { 0.0 },
        };
        assert!(matches!(ranks(&task), Err(Error::NonFiniteScore)));
        assert!(matches!(on_device::ranks(&task, 0..1, task.scorer(0..1)), Err(Error::NonFiniteScore)));
    }

    #[test]
    fn a_device_counts_across_blocks_as_the_host_does() {
        let score = |query: usize, id: u32| (Seed(1).at(query).at(id as usize).0 % 999) as f32;
        let task =
            Fixed { candidates: 40_000, answers: vec![5, 39_999], filtered: vec![vec![5, 20_000], vec![7]], score };
        assert_eq!(on_device::ranks(&task, 0..2, task.scorer(0..2)).unwrap(), ranks(&task).unwrap());
    }

    #[test]
    fn leaders_are_the_best_of_those_allowed() {
        for top in [0, 1, 7, 5000] {
            let scored = (0..3000).map(|id| (id, (Seed(2).at(id as usize).0 % 50) as f64));
            let mut leaders = Leaders::new(top);
            scored.clone().try_for_each(|(id, score)| leaders.offer(id, score, || id % 3 > 0)).unwrap();
            let mut expected: Vec<_> = scored.filter(|(id, _)| id % 3 > 0).collect();
            expected.sort_by(|a, b| b.1.total_cmp(&a.1));
            expected.truncate(top);
            assert_eq!(leaders.finish().unwrap(), expected);
        }
    }

    #[test]
    fn figures_of_a_worked_example() {
        let expected = RankFigures {
            mrr: (1.0 + 0.4 + 0.1 + 0.05) / 4.0,
            mean_rank: 8.375,
            hits_at_1: 0.25,
            hits_at_3: 0.5,
            hits_at_10: 0.75,
            count: 4,
        };
        assert_eq!(RankFigures::of([1.0, 2.5, 10.0, 20.0]), Some(expected));
    }
}
