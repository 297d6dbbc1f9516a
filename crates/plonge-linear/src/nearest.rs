//! The best few candidates of each query, found a block of scores at a time.

use rayon::prelude::*;

use crate::Matrix;
use crate::matrix::{multiply, view};

const BLOCK_QUERIES: usize = 384;
const BLOCK_CANDIDATES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    pub id: u32,
    pub score: f32,
}

impl Hit {
    /// The higher score comes first, and of equal scores the lower id.
    pub fn order(&self, other: &Self) -> std::cmp::Ordering {
        other.score.total_cmp(&self.score).then(self.id.cmp(&other.id))
    }
}

impl Matrix {
    /// For each row, the `top` rows of `candidates` with the highest inner product less their
    /// `penalty`, best first. Of equal scores the lower id comes first.
    pub fn nearest(&self, candidates: &Self, penalties: Option<&[f32]>, top: usize) -> Vec<Vec<Hit>> {
        let width = self.width();
        let top = top.min(candidates.height()).max(1);
        let of_block = |queries: &[f32]| {
            let queries = view(queries, width);
            let mut leaders = vec![Leaders { hits: Vec::new(), bar: f32::NEG_INFINITY, top }; queries.nrows()];
            let mut scores = vec![0.0; queries.nrows() * BLOCK_CANDIDATES];
            for (block, rows) in candidates.values().chunks(BLOCK_CANDIDATES * width).enumerate() {
                let first = block * BLOCK_CANDIDATES;
                let count = rows.len() / width;
                multiply(&mut scores, queries, view(rows, width).transpose());
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || {
                        for (leaders, scores) in leaders.iter_mut().zip(scores.chunks_exact_mut(count)) {
                            for (score, penalty) in
                                scores.iter_mut().zip(penalties.map_or(&[][..], |all| &all[first..]))
                            {
                                *score -= penalty;
                            }
                            leaders.consider(first, scores);
                        }
                    },
                );
            }
            leaders.into_iter().map(Leaders::finish)
        };
        self.values().par_chunks(BLOCK_QUERIES * width).flat_map_iter(of_block).collect()
    }
}

/// The best hits so far and some more, none of which is below `bar`.
#[derive(Clone)]
struct Leaders {
    hits: Vec<Hit>,
    bar: f32,
    top: usize,
}

impl Leaders {
    #[inline(always)]
    fn consider(&mut self, first: usize, scores: &[f32]) {
        const GROUP: usize = 32;
        let (groups, rest) = scores.as_chunks::<GROUP>();
        for (i, group) in groups.iter().enumerate() {
            let bar = self.bar;
            if group.iter().fold(false, |any, &score| any | (score > bar)) {
                self.admit(first + i * GROUP, group);
            }
        }
        self.admit(first + groups.len() * GROUP, rest);
    }

    fn admit(&mut self, first: usize, scores: &[f32]) {
        let hits = scores.iter().zip(first as u32..).map(|(&score, id)| Hit { id, score });
        self.hits.extend(hits.filter(|hit| hit.score > self.bar));
        if self.hits.len() >= 2 * self.top {
            self.bar = self.hits.select_nth_unstable_by(self.top - 1, Hit::order).1.score;
            self.hits.truncate(self.top);
        }
    }

    fn finish(mut self) -> Vec<Hit> {
        self.hits.sort_unstable_by(Hit::order);
        self.hits[..self.top.min(self.hits.len())].to_vec()
    }
}
