//! Small uploads that do not interrupt the launches.
//!
//! CubeCL submits all waiting launches before it writes a buffer, since they may still use that memory. Here lists are
//! appended to a page that nothing has used since it was taken, so they can go straight to wgpu's queue. A list that was
//! sent a short while ago is not sent again.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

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
/// Enough for all the lists of a step, so that those which every step has are sent once.
const REMEMBERED_LISTS: usize = 64;

static SENDERS: Mutex<Vec<Sender>> = Mutex::new(Vec::new());
static UPLOADS: AtomicU64 = AtomicU64::new(0);

struct Sender {
    client: Client,
    device: CubeDevice,
    queue: wgpu::Queue,
    page: Option<Page>,
    /// The one that was last used comes last.
    recent: VecDeque<Sent>,
}

struct Page {
    handle: Handle,
    resource: WgpuResource,
    /// Keeps CubeCL from moving the page.
    _pin: Box<dyn Send>,
    used: u64,
}

/// A list on the device. Nothing writes there while this holds the handle too.
struct Sent {
    upload: Arc<Vec<u32>>,
    place: Range<usize>,
    handle: Handle,
}

/// Lists one after another, each where the adapter lets a buffer begin.
struct Packed {
    words: Vec<u32>,
    places: Vec<Range<usize>>,
}

/// Lets [`send`] use the `queue` of `device`. Other devices take CubeCL's own way.
pub fn send_through(queue: wgpu::Queue, device: CubeDevice) {
    let sender = Sender { client: device.client(), device, queue, page: None, recent: VecDeque::new() };
    SENDERS.lock().unwrap_or_else(PoisonError::into_inner).push(sender);
}

/// How often [`send`] has written to a device.
pub fn uploads() -> u64 {
    UPLOADS.load(Ordering::Relaxed)
}

/// Lists of 32-bit values, in at most one upload.
pub fn send(lists: &[&[u32]], dtype: DType, device: &CubeDevice) -> Vec<CubeTensor> {
    let through_page = SENDERS.lock().ok().and_then(|mut senders| {
        let sender = senders.iter_mut().find(|sender| sender.device == *device)?;
        Some((sender.client.clone(), sender.send(lists)?))
    });
    let (client, handles) = through_page.unwrap_or_else(|| {
        let client = device.client();
        let packed = Packed::new(lists, &client);
        UPLOADS.fetch_add(1, Ordering::Relaxed);
        let handles = packed.handles(&client.create(Bytes::from_elems(packed.words.clone())));
        (client, handles)
    });
    let tensor = |(list, handle): (&&[u32], Handle)| {
        CubeTensor::new_contiguous(client.clone(), device.clone(), [list.len()].into(), handle, dtype)
    };
    lists.iter().zip(handles).map(tensor).collect()
}

impl Packed {
    fn new(lists: &[&[u32]], client: &Client) -> Self {
        let alignment = client.properties().memory.alignment as usize / size_of::<u32>();
        // An adapter refuses an empty buffer.
        let room = |list: &&[u32]| list.len().max(1).next_multiple_of(alignment);
        let mut words = Vec::with_capacity(lists.iter().map(room).sum());
        let place = |list: &&[u32]| {
            let start = words.len();
            words.extend_from_slice(list);
            words.resize(start + room(list), 0);
            start..start + list.len()
        };
        Self { places: lists.iter().map(place).collect(), words }
    }

    /// Those of the lists, given that of all the words.
    fn handles(&self, all: &Handle) -> Vec<Handle> {
        let ends = self.places.iter().skip(1).map(|next| next.start).chain([self.words.len()]);
        let handle = |(place, end): (&Range<usize>, usize)| {
            all.clone().offset_start(bytes(place.start)).offset_end(bytes(self.words.len() - end))
        };
        self.places.iter().zip(ends).map(handle).collect()
    }
}

impl Sender {
    /// None if the lists do not fit a page.
    fn send(&mut self, lists: &[&[u32]]) -> Option<Vec<Handle>> {
        let known: Vec<Option<Handle>> = lists.iter().map(|list| self.recall(list)).collect();
        let new: Vec<&[u32]> =
            lists.iter().zip(&known).filter(|(_, known)| known.is_none()).map(|(&list, _)| list).collect();
        let mut sent = if new.is_empty() { Vec::new() } else { self.append(&new)? }.into_iter();
        known.into_iter().map(|known| known.or_else(|| sent.next())).collect()
    }

    fn recall(&mut self, list: &[u32]) -> Option<Handle> {
        let place = self.recent.iter().rposition(|sent| sent.upload[sent.place.clone()] == *list)?;
        let sent = self.recent.remove(place)?;
        let handle = sent.handle.clone();
        self.recent.push_back(sent);
        Some(handle)
    }

    fn append(&mut self, lists: &[&[u32]]) -> Option<Vec<Handle>> {
        if lists.iter().map(|list| bytes(list.len())).sum::<u64>() > LARGEST_IN_A_PAGE {
            return None;
        }
        let packed = Packed::new(lists, &self.client);
        let size = bytes(packed.words.len());
        if self.page.as_ref().is_none_or(|page| page.used + size > PAGE_BYTES) {
            self.page = self.new_page();
        }
        let page = self.page.as_mut()?;
        let start = page.used;
        page.used += size;
        UPLOADS.fetch_add(1, Ordering::Relaxed);
        self.queue.write_buffer(
            &page.resource.buffer,
            page.resource.offset + start,
            bytemuck::cast_slice(&packed.words),
        );
        let handles = packed.handles(&page.handle.clone().offset_start(start).offset_end(PAGE_BYTES - page.used));

        let upload = Arc::new(packed.words);
        let sent = |(place, handle): (_, &Handle)| Sent { upload: upload.clone(), place, handle: handle.clone() };
        self.recent.extend(packed.places.into_iter().zip(&handles).map(sent));
        self.recent.drain(..self.recent.len().saturating_sub(REMEMBERED_LISTS));
        Some(handles)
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
