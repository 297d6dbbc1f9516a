//! Pairs sorted by the row that gets their sum, and cut so that no thread walks many.

use burn_cubecl::tensor::CubeTensor;

use crate::listed::{Lists, sum_lists};

/// The most pairs of a row that are never cut into parts.
const SHORT: u32 = 32;

#[derive(Clone, Debug)]
pub struct Plan {
    /// Ordered by their row, and otherwise as they came.
    pub pairs: Vec<u32>,
    /// Where each part starts in `pairs`, and where the last one ends.
    pub parts: Vec<u32>,
    /// The first part of each row, which has at least one, and the number of all.
    pub rows: Vec<u32>,
}

impl Plan {
    /// From the row of each pair, which is below `rows`.
    pub fn new(row_of_pair: &[u32], rows: usize) -> Self {
        let mut next = vec![0u32; rows];
        row_of_pair.iter().for_each(|&row| next[row as usize] += 1);
        let mut plan = Self {
            pairs: vec![0; row_of_pair.len()],
            parts: Vec::with_capacity(rows + 1),
            rows: Vec::with_capacity(rows + 1),
        };
        let mut start = 0;
        for next in &mut next {
            let count = std::mem::replace(next, start);
            plan.rows.push(plan.parts.len() as u32);
            if count <= SHORT {
                plan.parts.push(start);
            } else {
                plan.parts.extend((start..start + count).step_by(count.isqrt().max(SHORT) as usize));
            }
            start += count;
        }
        plan.rows.push(plan.parts.len() as u32);
        plan.parts.push(start);
        for (pair, &row) in (0..).zip(row_of_pair) {
            plan.pairs[next[row as usize] as usize] = pair;
            next[row as usize] += 1;
        }
        plan
    }
}

/// A [`Plan`] on the device.
#[derive(Clone, Debug)]
pub struct SentPlan {
    pub pairs: CubeTensor,
    pub parts: CubeTensor,
    pub rows: CubeTensor,
}

impl SentPlan {
    /// The sum of each part. A pair adds the row of `blocks` that `sources` names, or else that of its own number.
    pub fn sum_parts(
        &self,
        blocks: &[CubeTensor],
        sources: Option<&CubeTensor>,
        weights: Option<&CubeTensor>,
    ) -> CubeTensor {
        sum_lists(blocks, Lists { starts: &self.parts, pairs: Some(&self.pairs), rows: sources, weights })
    }

    /// The sum of each row.
    pub fn sum(&self, blocks: &[CubeTensor], sources: Option<&CubeTensor>, weights: Option<&CubeTensor>) -> CubeTensor {
        let parts = self.sum_parts(blocks, sources, weights);
        if self.parts.meta.num_elements() == self.rows.meta.num_elements() {
            return parts;
        }
        sum_lists(&[parts], Lists { starts: &self.rows, pairs: None, rows: None, weights: None })
    }
}
