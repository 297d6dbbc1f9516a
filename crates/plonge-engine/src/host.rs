//! A matrix as a slice. On the two CPU backends this is the tensor's own memory, not a copy.
#![allow(deprecated, reason = "ndarray is the reference backend")]

use std::ops::{Add, AddAssign, Deref, DerefMut, Mul, Sub};
use std::sync::atomic::{AtomicU64, Ordering};

use burn::backend::{BackendTensor, DispatchDevice, DispatchTensorKind, Flex, NdArray};
use burn::tensor::{Device, Element, Int, Tensor, TensorData};
use burn_flex::FlexTensor;
use burn_ndarray::{NdArrayTensor, SharedArray};
use plonge_linear::Matrix;

use crate::failure;

/// `f32` or `f64`.
pub trait Real:
    Element + plonge_data::export::Number + Add<Output = Self> + AddAssign + Sub<Output = Self> + Mul<Output = Self>
{
    const ZERO: Self;

    fn from_f64(value: f64) -> Self;
    // A crate that instantiated these two conversions would compile the tensor code of every backend again.
    #[doc(hidden)]
    fn host_of(tensor: Tensor<2>) -> Host<Self>;
    #[doc(hidden)]
    fn tensor_of(host: Host<Self>) -> Tensor<2>;
    #[doc(hidden)]
    fn from_ndarray(tensor: NdArrayTensor) -> SharedArray<Self>;
    #[doc(hidden)]
    fn into_ndarray(array: SharedArray<Self>) -> NdArrayTensor;
}

macro_rules! real {
    ($type:ty, $variant:ident) => {
        impl Real for $type {
            const ZERO: Self = 0.0;

            fn from_f64(value: f64) -> Self {
                value as $type
            }

            #[inline(never)]
            fn host_of(tensor: Tensor<2>) -> Host<Self> {
                host_of(tensor)
            }

            #[inline(never)]
            fn tensor_of(host: Host<Self>) -> Tensor<2> {
                tensor_of(host)
            }

            fn from_ndarray(tensor: NdArrayTensor) -> SharedArray<Self> {
                let NdArrayTensor::$variant(storage) = tensor else { unreachable!("the caller cast the tensor") };
                storage.into_shared()
            }

            fn into_ndarray(array: SharedArray<Self>) -> NdArrayTensor {
                array.into()
            }
        }
    };
}
real!(f32, F32);
real!(f64, F64);

/// Runs `$body` with `$real` standing for the element type of `$tensor`.
macro_rules! with_real {
    ($tensor:expr, $real:ident => $body:expr) => {
        if $tensor.dtype() == burn::tensor::DType::F64 {
            type $real = f64;
            $body
        } else {
            type $real = f32;
            $body
        }
    };
}
pub(crate) use with_real;

pub fn is_cpu(device: &Device) -> bool {
    matches!(device.clone().inner().as_dispatch(), DispatchDevice::Flex(_) | DispatchDevice::NdArray(_))
}

/// How often this process has sent a tensor to a GPU, and how often it has waited for one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    pub uploads: u64,
    pub read_backs: u64,
}

static UPLOADS: AtomicU64 = AtomicU64::new(0);
static READ_BACKS: AtomicU64 = AtomicU64::new(0);

pub fn traffic() -> Traffic {
    let uploads = UPLOADS.load(Ordering::Relaxed);
    #[cfg(feature = "wgpu")]
    let uploads = uploads + plonge_kernels::uploads();
    Traffic { uploads, read_backs: READ_BACKS.load(Ordering::Relaxed) }
}

fn count(counter: &AtomicU64, device: &Device) {
    if !is_cpu(device) {
        counter.fetch_add(1, Ordering::Relaxed);
    }
}

/// None on a CPU, and for a list that is better given to Burn whole than copied.
#[cfg(feature = "wgpu")]
fn send_small(words: &[u32], dtype: burn::tensor::DType, device: &Device) -> Option<plonge_kernels::CubeTensor> {
    let DispatchDevice::Cube(device) = device.clone().inner().as_dispatch().clone() else { return None };
    let is_small = (1..plonge_kernels::LARGEST_IN_A_PAGE).contains(&(size_of_val(words) as u64));
    is_small.then(|| plonge_kernels::send(&[words], dtype, &device))?.pop()
}

/// Row numbers, for Burn's indexing operations.
pub fn indices(ids: &[u32], device: &Device) -> Tensor<1, Int> {
    #[cfg(feature = "wgpu")]
    if let Some(sent) = send_small(ids, burn::tensor::DType::I32, device) {
        return Tensor::from_primitive::<burn::backend::Wgpu>(sent);
    }
    count(&UPLOADS, device);
    Tensor::from_data(TensorData::new(ids.to_vec(), [ids.len()]), device)
}

/// A matrix in a tensor's memory. Writing copies the values first if another tensor shares them.
pub type Host<T = f32> = Matrix<Storage<T>>;

#[derive(Clone, Debug)]
pub enum Storage<T> {
    Flex(FlexTensor),
    NdArray(SharedArray<T>),
    Elsewhere(Vec<T>, Device),
}

/// Between a [`Host`] and a tensor.
pub trait HostTensor<T: Real>: Sized {
    fn on_device(values: Vec<T>, dims: [usize; 2], device: &Device) -> Self;

    /// Reads the tensor back if it is on a GPU, and converts it if its elements are not `T`.
    fn of(tensor: Tensor<2>) -> Self;

    /// Like [`HostTensor::of`], where the values do not matter, and so are not fetched from a GPU.
    fn overwritable(tensor: Tensor<2>) -> Self;

    fn into_tensor(self) -> Tensor<2>;

    /// Other values on the same device.
    fn sibling(&self, values: Vec<T>, dims: [usize; 2]) -> Self;

    fn sibling_of_zeros(&self, dims: [usize; 2]) -> Self {
        self.sibling(vec![T::ZERO; dims[0] * dims[1]], dims)
    }
}

impl<T: Real> HostTensor<T> for Host<T> {
    fn on_device(values: Vec<T>, dims: [usize; 2], device: &Device) -> Self {
        let device = device.clone().inner();
        let storage = match device.as_dispatch() {
            DispatchDevice::Flex(_) => Storage::Flex(FlexTensor::from_data(TensorData::new(values, dims))),
            DispatchDevice::NdArray(_) => {
                Storage::NdArray(SharedArray::from_shape_vec(&dims[..], values).expect("the values fill the shape"))
            }
            _ => Storage::Elsewhere(values, device),
        };
        Self::with_dims(storage, dims)
    }

    fn of(tensor: Tensor<2>) -> Self {
        T::host_of(tensor)
    }

    fn overwritable(tensor: Tensor<2>) -> Self {
        let dims = tensor.dims();
        let device = tensor.device();
        if is_cpu(&device) {
            Self::of(tensor)
        } else {
            Self::on_device(vec![T::ZERO; dims[0] * dims[1]], dims, &device)
        }
    }

    fn into_tensor(self) -> Tensor<2> {
        T::tensor_of(self)
    }

    fn sibling(&self, values: Vec<T>, dims: [usize; 2]) -> Self {
        match self.values() {
            Storage::Flex(_) => Self::on_device(values, dims, &Device::flex()),
            Storage::NdArray(_) => Self::on_device(values, dims, &Device::ndarray()),
            Storage::Elsewhere(_, device) => Self::on_device(values, dims, device),
        }
    }
}

fn host_of<T: Real>(tensor: Tensor<2>) -> Host<T> {
    let dims = tensor.dims();
    let device = tensor.device().inner();
    let tensor = tensor.without_autodiff();
    if tensor.dtype() != T::dtype() || !is_cpu(&device) {
        count(&READ_BACKS, &device);
        return Host::on_device(failure::read(tensor).iter().collect(), dims, &device);
    }
    let storage = match tensor.into_dispatch().kind {
        DispatchTensorKind::Flex(BackendTensor::Float(flex)) => {
            let whole = flex.layout().contiguous_offsets() == Some((0, flex.storage::<T>().len()));
            Storage::Flex(if whole { flex } else { FlexTensor::from_data(flex.into_data()) })
        }
        DispatchTensorKind::NdArray(BackendTensor::Float(tensor)) => {
            let array = T::from_ndarray(tensor);
            Storage::NdArray(if array.is_standard_layout() {
                array
            } else {
                array.as_standard_layout().into_owned().into_shared()
            })
        }
        _ => unreachable!("a float tensor on a CPU"),
    };
    Host::with_dims(storage, dims)
}

fn tensor_of<T: Real>(host: Host<T>) -> Tensor<2> {
    let dims = host.dims();
    match host.into_values() {
        Storage::Flex(tensor) => Tensor::from_primitive::<Flex>(tensor),
        Storage::NdArray(array) => Tensor::from_primitive::<NdArray>(T::into_ndarray(array)),
        Storage::Elsewhere(values, device) => {
            #[cfg(feature = "wgpu")]
            if T::dtype() == burn::tensor::DType::F32
                && let Some(sent) = send_small(bytemuck::cast_slice(&values), T::dtype(), &device)
            {
                return Tensor::<1>::from_primitive::<burn::backend::Wgpu>(sent).reshape(dims);
            }
            count(&UPLOADS, &device);
            Tensor::from_data(TensorData::new(values, dims), (&device, T::dtype()))
        }
    }
}

/// A matrix on `device`, with the element type of `values`.
pub fn matrix<T: Real>(values: Vec<T>, dims: [usize; 2], device: &Device) -> Tensor<2> {
    Host::on_device(values, dims, device).into_tensor()
}

impl<T: Real> Deref for Storage<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Storage::Flex(tensor) => tensor.storage(),
            Storage::NdArray(array) => array.as_slice().expect("kept in standard layout"),
            Storage::Elsewhere(values, _) => values,
        }
    }
}

impl<T: Real> DerefMut for Storage<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Storage::Flex(tensor) => tensor.storage_mut(),
            Storage::NdArray(array) => array.as_slice_mut().expect("kept in standard layout"),
            Storage::Elsewhere(values, _) => values,
        }
    }
}
