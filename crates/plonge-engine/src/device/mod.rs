//! Choosing where tensors live, and checking beforehand that a job fits there.

mod gpu;

use burn::tensor::Device;
use gpu::{Adapter, adapter, has_discrete_adapter};
use plonge_data::limits::{bytes, memory};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::is_cpu;
use crate::{Error, Result};

/// Below this many operations in a step, launching GPU kernels is expected to cost more than it saves.
const GPU_OPERATIONS_PER_STEP: f64 = 1e9;
/// wgpu does not tell how much memory a card has, and most have this much.
const GPU_BYTES: u64 = 6_000_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A discrete GPU if the job is large enough to gain from it, else flex
    #[default]
    Auto,
    /// The faster CPU backend
    #[serde(alias = "cpu")]
    Flex,
    /// The reference CPU backend
    Ndarray,
    /// The best graphics adapter, a software one included
    #[serde(alias = "gpu")]
    Wgpu,
}

impl From<DeviceChoice> for toml::Value {
    fn from(choice: DeviceChoice) -> Self {
        format!("{choice:?}").to_lowercase().into()
    }
}

/// What a job asks of a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Requirements {
    /// Weights, optimiser state and the tensors of one step.
    pub total_bytes: u64,
    /// Of those that a step makes. A table may be larger, since it can be cut into pieces.
    pub largest_tensor_bytes: u64,
    pub operations_per_step: f64,
    /// The job loses accuracy in f32.
    pub wants_f64: bool,
    /// The settings that make the job smaller, for a message. None where it is too late for that.
    pub to_lower: Option<&'static str>,
}

impl Requirements {
    /// Refuses work that needs more than the memory of the machine, of the container, or under `ulimit`.
    pub fn check_memory(&self) -> Result<()> {
        if self.total_bytes > memory() {
            let next = self.to_lower.map_or("use a larger machine".into(), |settings| format!("lower {settings}"));
            return Err(Error::usage(format!(
                "this needs about {} of memory and there is {}; {next}",
                bytes(self.total_bytes),
                bytes(memory())
            )));
        }
        Ok(())
    }
}

/// A device that is ready for use.
#[derive(Clone, Debug)]
pub struct Compute {
    pub device: Device,
    /// Never `Auto`.
    pub choice: DeviceChoice,
    pub description: String,
}

impl Compute {
    pub fn flex() -> Self {
        Self { device: Device::flex(), choice: DeviceChoice::Flex, description: "flex (CPU)".into() }
    }

    pub fn open(choice: DeviceChoice, requirements: &Requirements) -> Result<Self> {
        match choice {
            DeviceChoice::Auto => {
                let gains = requirements.operations_per_step >= GPU_OPERATIONS_PER_STEP
                    && requirements.total_bytes <= GPU_BYTES
                    && !requirements.wants_f64
                    && has_discrete_adapter();
                let suits = |gpu: &Adapter| gpu.is_discrete && requirements.largest_tensor_bytes <= gpu.buffer_limit;
                Self::open(
                    if gains && adapter().is_ok_and(suits) { DeviceChoice::Wgpu } else { DeviceChoice::Flex },
                    requirements,
                )
            }
            DeviceChoice::Flex => requirements.check_memory().map(|()| Self::flex()),
            DeviceChoice::Ndarray => {
                requirements.check_memory()?;
                #[allow(deprecated, reason = "ndarray is the reference backend")]
                Ok(Self { device: Device::ndarray(), choice, description: "ndarray (CPU)".into() })
            }
            DeviceChoice::Wgpu => {
                let gpu = adapter()?;
                if requirements.largest_tensor_bytes > gpu.buffer_limit {
                    return Err(Error::usage(format!(
                        "a batch of {} is too large for {}, whose buffers hold {}; lower dim or training.batch_size, or set device=cpu",
                        bytes(requirements.largest_tensor_bytes),
                        gpu.name,
                        bytes(gpu.buffer_limit)
                    )));
                }
                let software = if gpu.is_software { ", a software adapter" } else { "" };
                Ok(Self { device: gpu.device.clone(), choice, description: format!("wgpu ({}{software})", gpu.name) })
            }
        }
    }

    pub fn is_gpu(&self) -> bool {
        self.choice == DeviceChoice::Wgpu
    }
}

/// The most bytes in one tensor.
pub(crate) fn buffer_limit(device: &Device) -> u64 {
    if is_cpu(device) { u64::MAX } else { adapter().map_or(u64::MAX, |gpu| gpu.buffer_limit) }
}

/// [`Requirements::check_memory`], for work that no setting makes smaller.
pub fn check_memory(total_bytes: u64) -> Result<()> {
    Requirements { total_bytes, ..Requirements::default() }.check_memory()
}
