//! Rows of one table, which a step gathers and differentiates together.

use burn::module::ParamId;
use burn::tensor::Tensor;

use crate::table::gather;

/// Some rows of a table, or their gradient.
#[derive(Debug)]
pub(crate) struct Block {
    pub table: ParamId,
    pub ids: Vec<u32>,
    pub values: Tensor<2>,
}

impl Block {
    /// The rows to which `renumber` gives an id, if there are any.
    pub fn part(&self, renumber: impl Fn(u32) -> Option<u32>) -> Option<Self> {
        let (places, ids): (Vec<u32>, Vec<u32>) =
            (0..).zip(&self.ids).filter_map(|(place, &id)| Some((place, renumber(id)?))).unzip();
        (!ids.is_empty()).then(|| Self { table: self.table, ids, values: gather(self.values.clone(), &places) })
    }
}

/// The rows of all the blocks, with their repeats.
pub(crate) fn occurrences(blocks: &[&Block]) -> usize {
    blocks.iter().map(|block| block.ids.len()).sum()
}
