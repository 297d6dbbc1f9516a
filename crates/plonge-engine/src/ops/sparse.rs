//! Products in which each row meets only the few rows that are listed for it.

use burn::tensor::{IndexingUpdateOp, Tensor};

use super::primitive::Primitive;
use super::row_dots;
use super::sparse_kernel::Job;
use crate::host::{Host, HostTensor, indices, matrix};
use crate::ops::Pattern;

/// The inner product of each pair of a row of `owners` and a row of `items`, as `[1, pairs]`.
pub fn listed_dots(owners: Tensor<2>, items: Tensor<2>, pattern: Pattern) -> Tensor<2> {
    ListedDots(pattern).apply([owners, items])
}

/// `[owners, k]`: for each owner, the sum of its rows of `items`, each times the weight of its pair.
pub fn listed_sums(items: Tensor<2>, owners: usize, pattern: Pattern, weights: Vec<f32>) -> Tensor<2> {
    ListedSums { owners, pattern, weights }.apply([items])
}

/// The rows `ids` of `x`, which may repeat.
pub fn select_rows(x: Tensor<2>, ids: &[u32]) -> Tensor<2> {
    #[cfg(feature = "wgpu")]
    if x.is_autodiff() && crate::gpu::suits(&x) {
        return super::on_gpu::select_rows(x, ids);
    }
    let ids = indices(ids, &x.device());
    x.select(0, ids)
}

#[derive(Debug)]
struct ListedDots(Pattern);

impl Primitive<2> for ListedDots {
    type Saved = [Host; 2];

    fn composed(&self, [owners, items]: [Tensor<2>; 2]) -> Tensor<2> {
        let device = owners.device();
        let owners = owners.select(0, indices(&self.0.owners(), &device));
        row_dots(owners, items.select(0, indices(self.0.items(), &device))).reshape([1, self.0.len()])
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; 2]) -> Tensor<2> {
        super::on_gpu::listed_dots(inputs, &self.0)
    }

    fn forward(&self, [owners, items]: [Host; 2]) -> (Host, Self::Saved) {
        let mut dots = owners.sibling_of_zeros([1, self.0.len()]);
        Job::Dots { owners: &owners, items: &items, dots: &mut dots }.run(&self.0, owners.width());
        (dots, [owners, items])
    }

    fn backward(&self, [owners, items]: Self::Saved, gradient: Host) -> [Host; 2] {
        let mut of_owners = gradient.sibling_of_zeros(owners.dims());
        Job::Collect { owners: &mut of_owners, items: &items, weights: &gradient }.run(&self.0, owners.width());
        let mut of_items = gradient.sibling_of_zeros(items.dims());
        Job::Spread { owners: &owners, items: &mut of_items, weights: &gradient }.run(&self.0, owners.width());
        [of_owners, of_items]
    }
}

#[derive(Debug)]
struct ListedSums {
    owners: usize,
    pattern: Pattern,
    weights: Vec<f32>,
}

impl Primitive<1> for ListedSums {
    /// The shape of the items.
    type Saved = [usize; 2];

    fn composed(&self, [items]: [Tensor<2>; 1]) -> Tensor<2> {
        let device = items.device();
        let dtype = items.dtype();
        let zeros = Tensor::zeros([self.owners, items.dims()[1]], (&device, dtype));
        let weights = matrix(self.weights.clone(), [self.weights.len(), 1], &device).cast(dtype);
        let terms = items.select(0, indices(self.pattern.items(), &device)) * weights;
        zeros.select_assign(0, indices(&self.pattern.owners(), &device), terms, IndexingUpdateOp::Add)
    }

    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, [items]: [Tensor<2>; 1]) -> Tensor<2> {
        super::on_gpu::listed_sums(items, self.owners, &self.pattern, &self.weights)
    }

    fn forward(&self, [items]: [Host; 1]) -> (Host, Self::Saved) {
        let mut sums = items.sibling_of_zeros([self.owners, items.width()]);
        Job::Collect { owners: &mut sums, items: &items, weights: &self.weights }.run(&self.pattern, items.width());
        (sums, items.dims())
    }

    fn backward(&self, dims: Self::Saved, gradient: Host) -> [Host; 1] {
        let mut of_items = gradient.sibling_of_zeros(dims);
        Job::Spread { owners: &gradient, items: &mut of_items, weights: &self.weights }.run(&self.pattern, dims[1]);
        [of_items]
    }
}
