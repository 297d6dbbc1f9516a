//! Fused tensor operations that know no model.
//!
//! Burn's CPU backends run `exp`, `log` and chains of element-wise operations far slower than
//! products, and a GPU pays for each launch. Each operation here is defined by Burn's own operations.
//! It has one SIMD kernel that serves both CPU backends, and a GPU builds it from `plonge-kernels`.
//! In f64 the definition runs, except for the few operations that the ball's geometry needs.

mod acosh;
mod activation;
mod attention;
mod complex;
mod conformal;
mod differences;
mod distance;
mod dots;
mod layers;
mod logistic;
#[cfg(feature = "wgpu")]
mod on_gpu;
mod pattern;
mod primitive;
mod reduce;
mod scale;
pub mod simd;
mod sparse;
mod sparse_kernel;
mod total;

pub use acosh::acosh_1p;
pub use activation::{gelu, tanh};
pub use attention::{Attention, Sequences};
pub use complex::complex_product;
pub use conformal::conformal_factors;
pub use differences::squared_distances;
pub use distance::{euclidean_closeness, manhattan_closeness};
pub use dots::{dots, row_dots, squared_norms};
pub use layers::{Dropout, linear, normalise};
pub use logistic::logistic_loss;
pub use pattern::{Pairing, Pattern};
pub use reduce::{Columns, Reduction, reduce_columns, reduce_rows};
pub use scale::scaled;
pub use sparse::{listed_dots, listed_sums, select_rows};
pub use total::Total;

#[cfg(test)]
mod tests;
