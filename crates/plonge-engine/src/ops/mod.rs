//! Fused tensor operations that know no model.
//!
//! Burn's CPU backends run `exp`, `log` and chains of element-wise operations far slower than
//! products. Each operation here is defined by Burn's own operations, which is what runs on a GPU
//! and in f64, and has one SIMD kernel that serves both CPU backends in f32.

mod complex;
mod distance;
mod dots;
mod primitive;
mod reduce;
pub mod simd;

pub use complex::complex_product;
pub use distance::{euclidean_closeness, manhattan_closeness};
pub use dots::{Pairing, dots, row_dots, squared_norms};
pub use reduce::{Columns, Reduction, reduce_columns, reduce_rows};

#[cfg(test)]
mod tests;
