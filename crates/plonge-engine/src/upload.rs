//! The lists of a step, sent to a GPU together.

use std::borrow::Cow;

use burn::tensor::Device;

use crate::table::Table;

/// An operation sends the ids and numbers that it is given unless they were sent just before. So this changes no result,
/// and makes one upload of several. On a CPU it does nothing.
#[must_use]
pub struct Upload<'a> {
    gpu: Option<Device>,
    lists: Vec<Cow<'a, [u32]>>,
}

impl<'a> Upload<'a> {
    /// To the device of `table`.
    pub fn beside(table: &Table) -> Self {
        Self { gpu: (!table.is_on_cpu()).then(|| table.device()), lists: Vec::new() }
    }

    pub fn ids(mut self, lists: impl IntoIterator<Item = &'a [u32]>) -> Self {
        if self.gpu.is_some() {
            self.lists.extend(lists.into_iter().map(Cow::Borrowed));
        }
        self
    }

    pub fn values(self, lists: impl IntoIterator<Item = &'a [f32]>) -> Self {
        self.ids(lists.into_iter().map(bytemuck::cast_slice))
    }
}

#[cfg(feature = "wgpu")]
impl<'a> Upload<'a> {
    /// What [`select_rows`](crate::ops::select_rows) needs to take `ids` from this many `rows`.
    pub fn selection(mut self, ids: &'a [u32], rows: usize) -> Self {
        if self.gpu.is_some() {
            let plan = plonge_kernels::Plan::new(ids, rows);
            self.lists.extend([plan.pairs, plan.parts, plan.rows].map(Cow::Owned));
        }
        self.ids([ids])
    }

    pub fn send(self) {
        let lists: Vec<&[u32]> = self.lists.iter().map(AsRef::as_ref).collect();
        let is_small =
            lists.iter().map(|&list| size_of_val(list) as u64).sum::<u64>() <= plonge_kernels::LARGEST_IN_A_PAGE;
        if let Some(burn::backend::DispatchDevice::Cube(device)) = self.gpu.as_ref().map(Device::as_dispatch)
            && is_small
        {
            plonge_kernels::send(&lists, burn::tensor::DType::U32, device);
        }
    }
}

#[cfg(not(feature = "wgpu"))]
impl<'a> Upload<'a> {
    pub fn selection(self, _ids: &'a [u32], _rows: usize) -> Self {
        self
    }

    pub fn send(self) {}
}
