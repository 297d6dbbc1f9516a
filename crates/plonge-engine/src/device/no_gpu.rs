//! What stands for the graphics adapters in a build without wgpu.

use burn::tensor::Device;

use super::listing::Listed;
use crate::{Advice, Error, Result};

pub(super) const NO_GPU: &str = "this plonge was built without its default feature wgpu";

pub(super) struct Adapter {
    pub device: Device,
    pub listed: Listed,
    pub buffer_limit: u64,
}

impl Adapter {
    pub fn piece_bytes(&self) -> u64 {
        self.buffer_limit
    }

    pub fn has_room_for(&self, _bytes: u64) -> bool {
        false
    }
}

pub(super) fn adapters() -> Vec<Listed> {
    Vec::new()
}

pub(super) fn adapter(_number: usize) -> Result<&'static Adapter> {
    Err(Error::refused(NO_GPU, Advice::Cpu))
}

pub(super) fn adapter_of(_device: &Device) -> Option<&'static Adapter> {
    None
}
