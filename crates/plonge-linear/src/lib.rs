//! Linear algebra that trains nothing: neighbours, the truncated SVD, and maps between two spaces.
//!
//! faer's decompositions are generic and slow to compile, so they stay behind this crate's plain
//! types. Work is cut into blocks of a fixed size, and threads never change a sum.

mod decompose;
mod maps;
mod matrix;
mod nearest;
mod sparse;

pub use maps::{Cca, Covariances, Paired};
pub use matrix::{Matrix, cosine};
pub use nearest::Hit;
pub use sparse::Sparse;

#[cfg(test)]
mod tests;
