//! How a kernel on slices becomes one node of Burn's autodiff graph.
#![allow(deprecated, reason = "ndarray is the reference backend")]

use std::fmt::Debug;

use burn::backend::{Backend, DispatchDevice, DispatchKindConversion, DispatchTensor, Flex, NdArray};
use burn::tensor::Tensor;
use burn_autodiff::Autodiff;
use burn_autodiff::checkpoint::base::Checkpointer;
use burn_autodiff::checkpoint::strategy::NoCheckpointing;
use burn_autodiff::grads::Gradients;
use burn_autodiff::ops::{Backward, Ops, OpsKind};

use crate::host::{Host, HostTensor, Real, is_cpu};

/// An operation on `N` matrices, with a kernel for elements of type `T`.
pub(super) trait Primitive<const N: usize, T: Real = f32>: Debug + Send + Sized + 'static {
    /// What the backward pass needs from the forward one.
    type Saved: Clone + Debug + Send + 'static;

    /// The definition.
    fn composed(&self, inputs: [Tensor<2>; N]) -> Tensor<2>;

    fn forward(&self, inputs: [Host<T>; N]) -> (Host<T>, Self::Saved);

    fn backward(&self, saved: Self::Saved, gradient: Host<T>) -> [Host<T>; N];

    /// For f32 on a GPU.
    #[cfg(feature = "wgpu")]
    fn on_gpu(&self, inputs: [Tensor<2>; N]) -> Tensor<2> {
        self.composed(inputs)
    }

    fn apply(self, inputs: [Tensor<2>; N]) -> Tensor<2> {
        #[cfg(feature = "wgpu")]
        if crate::gpu::suits(&inputs[0]) {
            return self.on_gpu(inputs);
        }
        let device = inputs[0].device().inner();
        if inputs[0].dtype() != T::dtype() || !is_cpu(&device) {
            self.composed(inputs)
        } else if !inputs.iter().any(Tensor::is_autodiff) {
            self.forward(inputs.map(Host::of)).0.into_tensor()
        } else if matches!(device.as_dispatch(), DispatchDevice::Flex(_)) {
            record::<Flex, Self, N, T>(self, inputs)
        } else {
            record::<NdArray, Self, N, T>(self, inputs)
        }
    }
}

#[derive(Debug)]
struct Node<P, T>(P, std::marker::PhantomData<T>);

fn to_host<B: Backend, T: Real>(primitive: B::FloatTensorPrimitive) -> Host<T>
where
    DispatchTensor: DispatchKindConversion<B>,
{
    Host::of(Tensor::from_primitive::<B>(primitive))
}

fn from_host<B: Backend, T: Real>(host: Host<T>) -> B::FloatTensorPrimitive
where
    DispatchTensor: DispatchKindConversion<B>,
{
    host.into_tensor().try_into_primitive::<B>().expect("a kernel keeps its inputs' backend")
}

impl<B: Backend, P: Primitive<N, T>, const N: usize, T: Real> Backward<B, N> for Node<P, T>
where
    DispatchTensor: DispatchKindConversion<B>,
{
    type State = P::Saved;

    fn backward(self, ops: Ops<P::Saved, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_inputs = self.0.backward(ops.state, to_host::<B, T>(gradients.consume::<B>(&ops.node)));
        for (parent, gradient) in ops.parents.into_iter().zip(of_inputs) {
            if let Some(parent) = parent {
                gradients.register::<B>(parent.id, from_host::<B, T>(gradient));
            }
        }
    }
}

fn record<B: Backend, P: Primitive<N, T>, const N: usize, T: Real>(operation: P, inputs: [Tensor<2>; N]) -> Tensor<2>
where
    DispatchTensor: DispatchKindConversion<B> + DispatchKindConversion<Autodiff<B>>,
{
    let inputs =
        inputs.map(|input| input.autodiff().try_into_primitive::<Autodiff<B>>().expect("the inputs share a backend"));
    let parents = inputs.each_ref().map(|input| input.node());
    let (output, saved) = operation.forward(inputs.map(|input| to_host::<B, T>(input.into_primitive())));
    let output = from_host::<B, T>(output);
    let output =
        match Backward::<B, N>::prepare::<NoCheckpointing>(Node(operation, std::marker::PhantomData::<T>), parents)
            .compute_bound()
            .stateful()
        {
            OpsKind::Tracked(node) => node.finish(saved, output),
            OpsKind::UnTracked(node) => node.finish(output),
        };
    Tensor::from_primitive::<Autodiff<B>>(output)
}
