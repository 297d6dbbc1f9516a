//! The graphics adapter, in a build that has wgpu.

use burn::tensor::Device;

use crate::{Advice, Error, Result};

pub(super) struct Adapter {
    pub device: Device,
    pub name: String,
    pub is_discrete: bool,
    pub is_software: bool,
    pub buffer_limit: u64,
    #[cfg(feature = "wgpu")]
    allocator: burn::tensor::wgpu::wgpu::Device,
}

#[cfg(feature = "wgpu")]
/// CubeCL rounds a request up and the adapter's limit down, to multiples of less than this.
const GRANULE: u64 = 1 << 20;
const LARGEST_PIECE: u64 = 1 << 30;

impl Adapter {
    pub fn piece_bytes(&self) -> u64 {
        self.buffer_limit.min(LARGEST_PIECE)
    }

    /// wgpu does not tell how much memory is free, so this takes that much and gives it back.
    #[cfg(feature = "wgpu")]
    pub fn has_room_for(&self, bytes: u64) -> bool {
        use burn::tensor::wgpu::wgpu::{BufferDescriptor, BufferUsages, ErrorFilter, PollType};
        self.device.memory_cleanup();
        let count = bytes.div_ceil(self.piece_bytes()).max(1);
        let piece = BufferDescriptor {
            label: None,
            size: bytes / count,
            usage: BufferUsages::STORAGE,
            mapped_at_creation: false,
        };
        let scope = self.allocator.push_error_scope(ErrorFilter::OutOfMemory);
        let buffers: Vec<_> = (0..count).map(|_| self.allocator.create_buffer(&piece)).collect();
        let failure = burn::tensor::read_sync(scope.pop());
        drop(buffers);
        self.allocator.poll(PollType::Poll).is_ok() && failure.is_none()
    }

    #[cfg(not(feature = "wgpu"))]
    pub fn has_room_for(&self, _bytes: u64) -> bool {
        false
    }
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
        if let burn::backend::DispatchDevice::Cube(of_cubecl) = device.as_dispatch() {
            plonge_kernels::send_through(setup.queue, of_cubecl.clone());
        }
        Ok(Adapter {
            device,
            name: info.name,
            is_discrete: info.device_type == DeviceType::DiscreteGpu,
            is_software: info.device_type == DeviceType::Cpu,
            buffer_limit: limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) / GRANULE * GRANULE,
            allocator: setup.device,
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
