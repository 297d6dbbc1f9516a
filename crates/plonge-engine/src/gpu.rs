//! Between Burn's tensors and the kernels of `plonge-kernels`.

use std::fmt;
use std::sync::Arc;

use burn::backend::Wgpu;
use burn::tensor::{DType, Tensor};
use burn_autodiff::Autodiff;
use burn_autodiff::checkpoint::base::Checkpointer;
use burn_autodiff::checkpoint::strategy::NoCheckpointing;
use burn_autodiff::grads::Gradients;
use burn_autodiff::ops::{Backward, Ops, OpsKind};
use plonge_kernels::CubeTensor;

use crate::host::is_cpu;

/// Whether the kernels can take this tensor.
pub fn suits(tensor: &Tensor<2>) -> bool {
    tensor.dtype() == DType::F32 && !is_cpu(&tensor.device())
}

pub fn raw(tensor: Tensor<2>) -> CubeTensor {
    tensor.without_autodiff().try_into_primitive::<Wgpu>().expect("the tensor is on a GPU")
}

pub fn tensor(raw: CubeTensor) -> Tensor<2> {
    Tensor::from_primitive::<Wgpu>(raw)
}

/// Lists of ids, or of the bits of f32 values, on the device of `like`.
pub fn send<const N: usize>(like: &CubeTensor, lists: [&[u32]; N]) -> [CubeTensor; N] {
    let mut sent = plonge_kernels::send(&lists, like.dtype, &like.device).into_iter();
    lists.map(|_| sent.next().expect("each list is sent"))
}

/// One node of Burn's autodiff graph. `forward` gives the result, and the function from its gradient to those of the inputs.
pub fn differentiable<const N: usize, F>(
    inputs: [Tensor<2>; N],
    forward: impl FnOnce([CubeTensor; N]) -> (CubeTensor, F),
) -> Tensor<2>
where
    F: Fn(CubeTensor) -> [CubeTensor; N] + Send + Sync + 'static,
{
    let (output, backward) = forward(inputs.clone().map(raw));
    if inputs.iter().any(Tensor::is_autodiff) {
        record(inputs, output, Pullback(Arc::new(backward)))
    } else {
        tensor(output)
    }
}

fn record<const N: usize>(inputs: [Tensor<2>; N], output: CubeTensor, pullback: Pullback<N>) -> Tensor<2> {
    let node =
        |input: Tensor<2>| input.autodiff().try_into_primitive::<Autodiff<Wgpu>>().expect("it is on a GPU").node();
    let output = match Node.prepare::<NoCheckpointing>(inputs.map(node)).compute_bound().stateful() {
        OpsKind::Tracked(node) => node.finish(pullback, output),
        OpsKind::UnTracked(node) => node.finish(output),
    };
    Tensor::from_primitive::<Autodiff<Wgpu>>(output)
}

#[derive(Clone)]
struct Pullback<const N: usize>(Arc<dyn Fn(CubeTensor) -> [CubeTensor; N] + Send + Sync>);

impl<const N: usize> fmt::Debug for Pullback<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Pullback")
    }
}

#[derive(Debug)]
struct Node;

impl<const N: usize> Backward<Wgpu, N> for Node {
    type State = Pullback<N>;

    fn backward(self, ops: Ops<Pullback<N>, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_inputs = ops.state.0(gradients.consume::<Wgpu>(&ops.node));
        for (parent, gradient) in ops.parents.into_iter().zip(of_inputs) {
            if let Some(parent) = parent {
                gradients.register::<Wgpu>(parent.id, gradient);
            }
        }
    }
}
