//! The graphics adapters.

use std::sync::{Arc, LazyLock, OnceLock};

use burn::tensor::wgpu::wgpu::{
    self, AdapterInfo, BufferDescriptor, BufferUsages, DeviceType, ErrorFilter, Instance, PollType,
};
use burn::tensor::{Device, DeviceKind};
use burn_wgpu::graphics::{AutoGraphicsApi, GraphicsApi};
use cubecl_environment::stream;

use super::choice::DeviceChoice;
use super::listing::{Hardware, Listed};
use crate::{Advice, Error, Result, failure};

pub(super) const NO_GPU: &str = if cfg!(target_os = "linux") {
    "no GPU has a Vulkan driver here. Install the card's driver and libvulkan1, or in an NVIDIA container add graphics to NVIDIA_DRIVER_CAPABILITIES"
} else {
    "no GPU has a Vulkan, Metal or DirectX 12 driver here. Install the card's driver"
};

/// CubeCL rounds a request up and the adapter's limit down, to multiples of less than this.
const GRANULE: u64 = 1 << 20;
const LARGEST_PIECE: u64 = 1 << 30;

/// Finding them starts none: a started one keeps a thread polling, which costs a run on two cores a fifth of its speed.
static FOUND: LazyLock<Vec<Found>> = LazyLock::new(find);

struct Found {
    listed: Listed,
    kind: DeviceKind,
    /// An adapter can be started only once in a process.
    started: OnceLock<Result<Adapter, String>>,
}

pub(super) struct Adapter {
    pub device: Device,
    pub listed: Listed,
    pub buffer_limit: u64,
    allocator: wgpu::Device,
}

impl Adapter {
    pub fn piece_bytes(&self) -> u64 {
        self.buffer_limit.min(LARGEST_PIECE)
    }

    /// wgpu does not tell how much memory is free, so this takes that much and gives it back.
    pub fn has_room_for(&self, bytes: u64) -> bool {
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
}

fn find() -> Vec<Found> {
    let all = burn::tensor::read_sync(Instance::default().enumerate_adapters(AutoGraphicsApi::backend().into()));
    numbered(&all.iter().map(wgpu::Adapter::get_info).collect::<Vec<_>>())
}

/// Best first. CubeCL counts each type on its own, and knows one software adapter.
fn numbered(all: &[AdapterInfo]) -> Vec<Found> {
    let of_type = |wanted| all.iter().filter(move |info| info.device_type == wanted).zip(0..);
    let adapters = (of_type(DeviceType::DiscreteGpu)
        .map(|(info, n)| (info, Hardware::Discrete, DeviceKind::DiscreteGpu(n))))
    .chain(
        of_type(DeviceType::IntegratedGpu).map(|(info, n)| (info, Hardware::Integrated, DeviceKind::IntegratedGpu(n))),
    )
    .chain(of_type(DeviceType::VirtualGpu).map(|(info, n)| (info, Hardware::Virtual, DeviceKind::VirtualGpu(n))))
    .chain(of_type(DeviceType::Cpu).take(1).map(|(info, _)| (info, Hardware::Software, DeviceKind::Cpu)));
    let found = |(number, (info, hardware, kind)): (usize, (&AdapterInfo, Hardware, DeviceKind))| {
        let listed = Listed {
            device: DeviceChoice::Adapter(number),
            name: info.name.clone(),
            kind: hardware,
            driver: format!("{:?} {} {}", info.backend, info.driver, info.driver_info).trim().into(),
            auto: Listed::is_fast(hardware, &info.name),
        };
        Found { listed, kind, started: OnceLock::new() }
    };
    adapters.enumerate().map(found).collect()
}

impl Found {
    fn start(&self) -> Result<Adapter, String> {
        // With a stream for each thread, a table that one thread writes in place can be stale on the next.
        stream::set_policy(stream::StreamPolicy::Single);
        let options = Device::wgpu_options().device_kind(self.kind.clone());
        let (device, setup) = options.init_with_setup().map_err(|error| error.to_string())?;
        if let burn::backend::DispatchDevice::Cube(of_cubecl) = device.as_dispatch() {
            plonge_kernels::send_through(setup.queue, of_cubecl.clone());
        }
        let watched = device.clone();
        let name = self.listed.name.clone();
        setup.device.on_uncaptured_error(Arc::new(move |error| match error {
            wgpu::Error::OutOfMemory { .. } => failure::record(&watched, &name),
            // Every use of a buffer that was not made is a further error.
            _ => assert!(failure::check(&watched).is_err(), "wgpu error: {error}"),
        }));
        let limits = setup.device.limits();
        let buffer_limit = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) / GRANULE * GRANULE;
        Ok(Adapter { device, listed: self.listed.clone(), buffer_limit, allocator: setup.device })
    }
}

pub(super) fn adapters() -> Vec<Listed> {
    FOUND.iter().map(|found| found.listed.clone()).collect()
}

pub(super) fn adapter(number: usize) -> Result<&'static Adapter> {
    let found = FOUND.get(number).ok_or_else(|| {
        let others: Vec<String> = adapters().iter().map(|own| format!("{} ({})", own.device, own.name)).collect();
        let problem = match others.is_empty() {
            true => NO_GPU.into(),
            false => format!("there is no wgpu:{number}, only {}", others.join(" and ")),
        };
        Error::refused(problem, Advice::Cpu)
    })?;
    let adapter = found.started.get_or_init(|| found.start()).as_ref();
    let adapter = adapter
        .map_err(|cause| Error::refused(format!("{} does not start ({cause})", found.listed.name), Advice::Cpu))?;
    failure::check(&adapter.device).map(|()| adapter)
}

pub(super) fn adapter_of(device: &Device) -> Option<&'static Adapter> {
    FOUND.iter().filter_map(|found| found.started.get()?.as_ref().ok()).find(|adapter| adapter.device == *device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_come_first_and_each_is_counted_within_its_type() {
        use DeviceType::*;
        let all = [IntegratedGpu, Cpu, DiscreteGpu, Other, DiscreteGpu]
            .map(|kind| AdapterInfo::new(kind, wgpu::Backend::Vulkan));
        let found: Vec<String> =
            numbered(&all).iter().map(|found| format!("{} {:?}", found.listed.device, found.kind)).collect();
        assert_eq!(found, ["wgpu:0 DiscreteGpu(0)", "wgpu:1 DiscreteGpu(1)", "wgpu:2 IntegratedGpu(0)", "wgpu:3 Cpu"]);
    }
}
