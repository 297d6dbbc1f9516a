//! The graphics adapter, in a build that has wgpu.

use burn::tensor::Device;

use crate::{Advice, Error, Result};

pub(super) struct Adapter {
    pub device: Device,
    pub name: String,
    pub is_discrete: bool,
    pub is_software: bool,
    pub buffer_limit: u64,
}

/// Starts no device: a started one keeps a thread polling, which costs a run on two cores a fifth of its speed.
#[cfg(feature = "wgpu")]
pub(super) fn has_discrete_adapter() -> bool {
    use burn::tensor::wgpu::wgpu::{Backends, DeviceType, Instance};
    static FOUND: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let adapters = burn::tensor::read_sync(Instance::default().enumerate_adapters(Backends::PRIMARY));
        adapters.iter().any(|adapter| adapter.get_info().device_type == DeviceType::DiscreteGpu)
    });
    *FOUND
}

#[cfg(not(feature = "wgpu"))]
pub(super) fn has_discrete_adapter() -> bool {
    false
}

/// wgpu can be started only once in a process.
#[cfg(feature = "wgpu")]
pub(super) fn adapter() -> Result<&'static Adapter> {
    use burn::tensor::wgpu::wgpu::DeviceType;
    use cubecl_environment::stream;
    static ADAPTER: std::sync::OnceLock<Result<Adapter, String>> = std::sync::OnceLock::new();
    let start = || {
        // With a stream for each thread, a table that one thread writes in place can be stale on the next.
        stream::set_policy(stream::StreamPolicy::Single);
        let (device, setup) = Device::wgpu_options().init_with_setup().map_err(|error| error.to_string())?;
        let info = setup.adapter.get_info();
        let limits = setup.device.limits();
        Ok(Adapter {
            device,
            name: info.name,
            is_discrete: info.device_type == DeviceType::DiscreteGpu,
            is_software: info.device_type == DeviceType::Cpu,
            buffer_limit: limits.max_buffer_size.min(limits.max_storage_buffer_binding_size),
        })
    };
    ADAPTER.get_or_init(start).as_ref().map_err(|cause| {
        let problem = format!("wgpu found no usable adapter ({cause}), and needs a Vulkan, Metal or DirectX 12 driver");
        Error::refused(problem, Advice::Cpu)
    })
}

#[cfg(not(feature = "wgpu"))]
pub(super) fn adapter() -> Result<&'static Adapter> {
    Err(Error::refused("this plonge was built without its default feature wgpu", Advice::Cpu))
}
