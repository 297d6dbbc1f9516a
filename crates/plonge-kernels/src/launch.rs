//! What every launch needs: its grid, its output and its arguments.

use burn_cubecl::kernel::into_contiguous;
use burn_cubecl::ops::numeric::empty_device_contiguous_dtype;
use burn_cubecl::tensor::CubeTensor;
use cubecl::prelude::*;

/// The threads of a cube, which is the most that every adapter allows.
pub const UNITS: usize = 256;

/// Adapters limit each axis of a grid to about twice this.
const WIDEST_GRID: usize = 1 << 15;

pub fn cube() -> CubeDim {
    CubeDim::new_1d(UNITS as u32)
}

/// At least `threads` threads. A kernel ignores those that are left over.
pub fn grid(threads: usize) -> CubeCount {
    let cubes = threads.div_ceil(UNITS).max(1);
    let rows = cubes.div_ceil(WIDEST_GRID);
    CubeCount::Static(cubes.div_ceil(rows) as u32, rows as u32, 1)
}

pub fn dims(matrix: &CubeTensor) -> [usize; 2] {
    matrix.meta.shape().dims()
}

/// A matrix that nothing has written yet, on the device of `like`.
pub fn output(like: &CubeTensor, dims: [usize; 2]) -> CubeTensor {
    empty_device_contiguous_dtype(like.client.clone(), like.device.clone(), dims.into(), like.dtype)
}

/// The values row by row, which costs a copy only if they are laid out otherwise.
pub fn by_row(tensor: &CubeTensor) -> BufferArg {
    into_contiguous(tensor.clone()).into_buffer_arg()
}

/// The values as they are laid out.
pub fn raw(tensor: &CubeTensor) -> BufferArg {
    tensor.clone().into_buffer_arg()
}

/// A kernel has all its arguments even where it reads only some, so `filler` stands for one that is absent.
pub fn optional(tensor: Option<&CubeTensor>, filler: &CubeTensor) -> BufferArg {
    tensor.map_or_else(|| raw(filler), by_row)
}
