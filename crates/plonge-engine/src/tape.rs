//! Differentiating the rows that a batch uses, and not the tables that they come from.
//!
//! `select` on a parameter would give a gradient as large as the table. Here each gathered block of
//! rows is an autodiff leaf of its own, which also keeps the graphs of parallel shards apart.

use burn::module::{Module, ParamId};
use burn::tensor::Tensor;

use crate::block::Block;
use crate::table::{Rows, Table};
use crate::weights;

/// Lends a model the rows of its tables, and in training remembers which.
#[derive(Debug)]
pub struct Tape {
    leaves: Option<Vec<Block>>,
}

impl Tape {
    pub fn recording() -> Self {
        Self { leaves: Some(Vec::new()) }
    }

    /// For scoring without gradients.
    pub fn off() -> Self {
        Self { leaves: None }
    }

    /// `[rows, width]`.
    pub fn rows<'a>(&mut self, table: &Table, rows: impl Into<Rows<'a>>) -> Tensor<2> {
        let rows = rows.into();
        let values = table.rows(rows);
        if self.leaves.is_none() {
            return values;
        }
        let ids = match rows {
            Rows::All => (0..values.dims()[0] as u32).collect(),
            Rows::Listed(ids) => ids.to_vec(),
        };
        self.leaf(table.id(), ids, values)
    }

    /// `model` with each parameter outside a table, such as those of a `burn::nn` layer, made a leaf of this tape.
    pub fn lend<M: Module>(&mut self, model: &M) -> M {
        weights::lend_dense(model.clone(), |id, values| self.leaf(id, (0..values.dims()[0] as u32).collect(), values))
    }

    fn leaf(&mut self, table: ParamId, ids: Vec<u32>, values: Tensor<2>) -> Tensor<2> {
        let Some(leaves) = &mut self.leaves else { return values };
        let leaf = values.autodiff().require_grad();
        leaves.push(Block { table, ids, values: leaf.clone() });
        leaf
    }

    /// The gradient of `loss` for every row that was lent.
    pub fn backward(self, loss: &Tensor<1>) -> Gradients {
        let mut gradients = loss.backward();
        let with_gradient = |leaf: Block| Some(Block { values: leaf.values.grad_remove(&mut gradients)?, ..leaf });
        Gradients(self.leaves.into_iter().flatten().filter_map(with_gradient).collect())
    }
}

/// Gradients of rows. A row that occurs several times gets their sum, taken in this order.
#[derive(Debug, Default)]
pub struct Gradients(Vec<Block>);

impl Gradients {
    pub fn append(&mut self, mut later: Self) {
        self.0.append(&mut later.0);
    }

    /// Those of the rows that `keep` accepts, given the table and the row.
    pub fn only(&self, keep: impl Fn(ParamId, u32) -> bool) -> Self {
        Self(self.0.iter().filter_map(|block| block.part(|row| keep(block.table, row).then_some(row))).collect())
    }

    pub(crate) fn blocks(&self, table: ParamId) -> Vec<&Block> {
        self.0.iter().filter(|block| block.table == table).collect()
    }

    /// The distinct rows of `table` that have a gradient, ascending.
    pub fn touched(&self, table: &Table) -> Vec<u32> {
        let mut ids: Vec<u32> = self.blocks(table.id()).iter().flat_map(|block| &block.ids).copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Those rows, and the whole gradient of each.
    pub fn summed(&self, table: &Table) -> Option<(Vec<u32>, Tensor<2>)> {
        let blocks = self.blocks(table.id());
        (!blocks.is_empty()).then(|| crate::update::sum_repeats(&blocks))
    }
}
