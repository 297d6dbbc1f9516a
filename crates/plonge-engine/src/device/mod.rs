//! Choosing where tensors live, and checking beforehand that a job fits there.

mod choice;
#[cfg_attr(not(feature = "wgpu"), path = "no_gpu.rs")]
mod gpu;
mod listing;

use burn::tensor::Device;
pub use choice::DeviceChoice;
use gpu::Adapter;
pub use listing::{Devices, Hardware, Listed};
use plonge_data::limits::{bytes, memory};

use crate::host::is_cpu;
use crate::{Advice, Error, Result};

/// A few CPU cores take as long for this many operations as a GPU takes to start and to compile its kernels,
const LONG_JOB: f64 = 2e12;
/// and for this many as it takes to launch the kernels of a step.
const LARGE_STEP: f64 = 5e8;
/// A GPU that is started already gains on a batch of questions of this many.
const BULK: f64 = 1e10;

/// The two CPU backends, and then the graphics adapters, best first. It starts none of them.
pub fn devices() -> Devices {
    let cpu = |device, driver: &str| Listed {
        device,
        name: plonge_data::limits::processor(),
        kind: Hardware::Cpu,
        driver: driver.into(),
        auto: device == DeviceChoice::Flex,
    };
    let mut devices = vec![cpu(DeviceChoice::Flex, "burn-flex"), cpu(DeviceChoice::Ndarray, "burn-ndarray")];
    devices.extend(gpu::adapters());
    let has_gpu = devices.iter().any(|listed| ![Hardware::Cpu, Hardware::Software].contains(&listed.kind));
    Devices { devices, reason: (!has_gpu).then(|| gpu::NO_GPU.into()) }
}

/// What a job asks of a device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Requirements {
    /// Weights, optimiser state and the tensors of one step.
    pub total_bytes: u64,
    /// Of those that a step makes. A table may be larger, since it can be cut into pieces.
    pub largest_tensor_bytes: u64,
    /// None for a model that a GPU does not speed up.
    pub work: Option<Work>,
    /// The settings that make the job smaller, for a message. None where it is too late for that.
    pub to_lower: Option<&'static str>,
}

/// The arithmetic of a training.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    pub operations_per_step: f64,
    pub steps: f64,
}

impl Requirements {
    pub(crate) fn is_long(&self) -> bool {
        self.work.is_some_and(|work| work.operations_per_step * work.steps >= LONG_JOB)
    }

    fn gains_from_a_gpu(&self) -> bool {
        self.is_long() && self.work.is_some_and(|work| work.operations_per_step >= LARGE_STEP)
    }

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
                Self::gainful_gpu(requirements).map_or_else(|| Self::open(DeviceChoice::Flex, requirements), Ok)
            }
            DeviceChoice::Flex => requirements.check_memory().map(|()| Self::flex()),
            DeviceChoice::Ndarray => {
                requirements.check_memory()?;
                #[allow(deprecated, reason = "ndarray is the reference backend")]
                Ok(Self { device: Device::ndarray(), choice, description: "ndarray (CPU)".into() })
            }
            DeviceChoice::Wgpu | DeviceChoice::Adapter(_) => {
                let gpu = gpu::adapter(choice.adapter().unwrap_or_default())?;
                let name = &gpu.listed.name;
                if requirements.largest_tensor_bytes > gpu.buffer_limit {
                    return Err(Error::usage(format!(
                        "a batch of {} is too large for {name}, whose buffers hold {}; lower dim or training.batch_size, or set device=cpu",
                        bytes(requirements.largest_tensor_bytes),
                        bytes(gpu.buffer_limit)
                    )));
                }
                // A checkpoint copies everything to the host.
                requirements.check_memory()?;
                // The card's memory comes in pages as large as the largest tensor, and a step fills one only in part.
                let needed = requirements.total_bytes + requirements.total_bytes.min(gpu.piece_bytes());
                if !gpu.has_room_for(needed) {
                    let problem = format!("this needs about {} on {name}, and less is free", bytes(needed));
                    return Err(Error::refused(problem, Advice::Cpu));
                }
                let software = if gpu.listed.kind == Hardware::Software { ", a software adapter" } else { "" };
                Ok(Self { device: gpu.device.clone(), choice, description: format!("{choice} ({name}{software})") })
            }
        }
    }

    /// The first fast GPU that has room for the job, if that gains from one.
    pub(crate) fn gainful_gpu(requirements: &Requirements) -> Option<Self> {
        let adapters = if requirements.gains_from_a_gpu() { gpu::adapters() } else { Vec::new() };
        adapters.into_iter().filter(|listed| listed.auto).find_map(|listed| {
            let choice = if listed.device.adapter() == Some(0) { DeviceChoice::Wgpu } else { listed.device };
            Self::open(choice, requirements).ok()
        })
    }

    /// The GPU that `choice` allows, if a batch of questions gains from it. They take these many `operations`.
    pub fn gpu_for_bulk(choice: DeviceChoice, operations: f64, total_bytes: u64) -> Option<Device> {
        let work = Some(Work { operations_per_step: operations, steps: 1.0 });
        let requirements = Requirements { total_bytes, work, ..Requirements::default() };
        let compute = match choice {
            DeviceChoice::Auto => Self::gainful_gpu(&requirements),
            _ if choice.is_gpu() && operations >= BULK => Self::open(choice, &requirements).ok(),
            _ => None,
        };
        compute.map(|compute| compute.device)
    }

    /// This device if it is a CPU, for work that is too small for a GPU.
    #[must_use]
    pub fn on_cpu(&self) -> Self {
        if self.is_gpu() { Self::flex() } else { self.clone() }
    }

    pub fn is_gpu(&self) -> bool {
        self.choice.is_gpu()
    }
}

/// The most bytes in one piece of a table.
pub(crate) fn piece_bytes(device: &Device) -> u64 {
    if is_cpu(device) { u64::MAX } else { gpu::adapter_of(device).map_or(u64::MAX, Adapter::piece_bytes) }
}

#[cfg(test)]
pub(crate) fn test_adapter() -> Device {
    gpu::adapter(0).unwrap().device.clone()
}

/// [`Requirements::check_memory`], for work that no setting makes smaller.
pub fn check_memory(total_bytes: u64) -> Result<()> {
    Requirements { total_bytes, ..Requirements::default() }.check_memory()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_job_of_large_steps_gains_from_a_gpu() {
        let gains = |operations_per_step, steps| {
            Requirements { work: Some(Work { operations_per_step, steps }), ..Requirements::default() }
                .gains_from_a_gpu()
        };
        assert_eq!([gains(6e9, 5e3), gains(6e9, 20.0), gains(1e7, 1e7)], [true, false, false]);
        assert!(!Requirements::default().gains_from_a_gpu());
    }
}
