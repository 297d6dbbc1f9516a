//! Small uploads that do not interrupt the launches.
//!
//! CubeCL submits all waiting launches before it writes a buffer, since they may still use that memory. Here lists are
//! appended to a page that nothing has used since it was taken, so they can go straight to wgpu's queue.

use std::sync::{Mutex, OnceLock};

use burn_backend::DType;
use burn_cubecl::CubeDevice;
use burn_cubecl::tensor::CubeTensor;
use cubecl::bytes::Bytes;
use cubecl::client::Client;
use cubecl::server::Handle;
use cubecl::wgpu::{AutoCompiler, WgpuResource, WgpuServer, wgpu};

const PAGE_BYTES: u64 = 16 << 20;
/// A larger upload gets a buffer of its own.
pub const LARGEST_IN_A_PAGE: u64 = PAGE_BYTES / 4;

static SENDER: OnceLock<Sender> = OnceLock::new();

struct Sender {
    client: Client,
    device: CubeDevice,
    queue: wgpu::Queue,
    page: Mutex<Option<Page>>,
}

struct Page {
    handle: Handle,
    resource: WgpuResource,
    /// Keeps CubeCL from moving the page.
    _pin: Box<dyn Send>,
    used: u64,
}

/// Lets [`send`] use the `queue` of `device`. Only the first call counts, and other devices take CubeCL's own way.
pub fn send_through(queue: wgpu::Queue, device: CubeDevice) {
    SENDER.get_or_init(|| Sender { client: device.client(), device, queue, page: Mutex::new(None) });
}

/// Lists of 32-bit values, in one upload.
pub fn send<const N: usize>(lists: [&[u32]; N], dtype: DType, device: &CubeDevice) -> [CubeTensor; N] {
    let sender = SENDER.get().filter(|sender| sender.device == *device);
    let client = sender.map_or_else(|| device.client(), |sender| sender.client.clone());
    let alignment = client.properties().memory.alignment as usize / size_of::<u32>();
    // An adapter refuses an empty buffer.
    let room = |list: &[u32]| list.len().max(1).next_multiple_of(alignment);
    let mut words = Vec::with_capacity(lists.map(room).iter().sum());
    let places = lists.map(|list| {
        let start = words.len();
        words.extend_from_slice(list);
        words.resize(start + room(list), 0);
        (bytes(start)..bytes(words.len()), list.len())
    });
    let total = bytes(words.len());
    let buffer =
        sender.and_then(|sender| sender.append(&words)).unwrap_or_else(|| client.create(Bytes::from_elems(words)));
    places.map(|(place, length)| {
        let handle = buffer.clone().offset_start(place.start).offset_end(total - place.end);
        CubeTensor::new_contiguous(client.clone(), device.clone(), [length].into(), handle, dtype)
    })
}

impl Sender {
    fn append(&self, words: &[u32]) -> Option<Handle> {
        let size = bytes(words.len());
        if size > LARGEST_IN_A_PAGE {
            return None;
        }
        let mut page = self.page.lock().ok()?;
        if page.as_ref().is_none_or(|page| page.used + size > PAGE_BYTES) {
            *page = self.new_page();
        }
        let page = page.as_mut()?;
        let start = page.used;
        page.used += size;
        self.queue.write_buffer(&page.resource.buffer, page.resource.offset + start, bytemuck::cast_slice(words));
        Some(page.handle.clone().offset_start(start).offset_end(PAGE_BYTES - page.used))
    }

    /// None if the device is not served by the usual compiler, or has failed.
    fn new_page(&self) -> Option<Page> {
        let handle = self.client.empty(PAGE_BYTES as usize);
        self.client.flush().ok()?;
        let pin = self.client.get_resource::<WgpuServer<AutoCompiler>>(handle.clone()).ok()?;
        Some(Page { handle, resource: pin.resource().clone(), _pin: Box::new(pin), used: 0 })
    }
}

fn bytes(words: usize) -> u64 {
    (words * size_of::<u32>()) as u64
}
