//! Choosing where tensors live, and checking beforehand that a job fits there.

use std::sync::OnceLock;

use burn::tensor::Device;
use burn::tensor::wgpu::wgpu::DeviceType;
use serde::{Deserialize, Serialize};

use crate::report::bytes;
use crate::{Error, Result};

/// Below this many operations in a step, launching GPU kernels is expected to cost more than it saves.
const GPU_OPERATIONS_PER_STEP: f64 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A discrete GPU if the job is large enough to gain from it, else flex
    #[default]
    Auto,
    /// The faster CPU backend
    #[serde(alias = "cpu")]
    #[value(alias = "cpu")]
    Flex,
    /// The reference CPU backend
    Ndarray,
    /// The best graphics adapter, a software one included
    #[serde(alias = "gpu")]
    #[value(alias = "gpu")]
    Wgpu,
}

/// What a job asks of a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Demand {
    /// Weights, optimiser state and the tensors of one step.
    pub total_bytes: u64,
    pub largest_tensor_bytes: u64,
    pub operations_per_step: f64,
    /// The job loses accuracy in f32.
    pub wants_f64: bool,
}

/// A device that is ready for use.
#[derive(Clone, Debug)]
pub struct Compute {
    pub device: Device,
    /// Never `Auto`.
    pub choice: DeviceChoice,
    pub description: String,
}

struct Adapter {
    device: Device,
    name: String,
    kind: DeviceType,
    buffer_limit: u64,
}

/// wgpu can be started only once in a process.
fn adapter() -> Result<&'static Adapter> {
    static ADAPTER: OnceLock<Result<Adapter, String>> = OnceLock::new();
    let start = || {
        let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|error| error.to_string())?;
        let (info, limits) = (setup.adapter.get_info(), setup.device.limits());
        let buffer_limit = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size);
        Ok(Adapter { device, name: info.name, kind: info.device_type, buffer_limit })
    };
    ADAPTER.get_or_init(start).as_ref().map_err(|cause| {
        Error::usage(format!(
            "wgpu found no usable adapter ({cause}); install a Vulkan, Metal or DirectX 12 driver, or use --device cpu"
        ))
    })
}

impl Compute {
    pub fn flex() -> Self {
        Self { device: Device::flex(), choice: DeviceChoice::Flex, description: "flex (CPU)".into() }
    }

    pub fn open(choice: DeviceChoice, demand: &Demand) -> Result<Self> {
        match choice {
            DeviceChoice::Auto => {
                let gains = demand.operations_per_step >= GPU_OPERATIONS_PER_STEP && !demand.wants_f64;
                let suits = |gpu: &Adapter| {
                    gpu.kind == DeviceType::DiscreteGpu && demand.largest_tensor_bytes <= gpu.buffer_limit
                };
                Self::open(
                    if gains && adapter().is_ok_and(suits) { DeviceChoice::Wgpu } else { DeviceChoice::Flex },
                    demand,
                )
            }
            DeviceChoice::Flex => check_memory(demand.total_bytes).map(|()| Self::flex()),
            DeviceChoice::Ndarray => {
                check_memory(demand.total_bytes)?;
                #[allow(deprecated, reason = "ndarray is the reference backend")]
                Ok(Self { device: Device::ndarray(), choice, description: "ndarray (CPU)".into() })
            }
            DeviceChoice::Wgpu => {
                let gpu = adapter()?;
                if demand.largest_tensor_bytes > gpu.buffer_limit {
                    return Err(Error::usage(format!(
                        "a table or batch of {} is too large for {}, whose buffers hold {}; lower --dim or training.batch_size, or use --device cpu",
                        bytes(demand.largest_tensor_bytes),
                        gpu.name,
                        bytes(gpu.buffer_limit)
                    )));
                }
                let software = if gpu.kind == DeviceType::Cpu { ", a software adapter" } else { "" };
                Ok(Self { device: gpu.device.clone(), choice, description: format!("wgpu ({}{software})", gpu.name) })
            }
        }
    }

    pub fn is_gpu(&self) -> bool {
        self.choice == DeviceChoice::Wgpu
    }
}

/// Refuses work that needs more than the memory of the machine, or of the container.
pub fn check_memory(needed: u64) -> Result<()> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let available = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if available > 0 && needed > available {
        return Err(Error::usage(format!(
            "this needs about {} of memory and the machine has {}; lower --dim, training.batch_size or sampling.negatives",
            bytes(needed),
            bytes(available)
        )));
    }
    Ok(())
}
