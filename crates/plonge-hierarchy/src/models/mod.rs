//! The built-in models.

mod flat;
pub(crate) mod poincare;

pub use flat::{Euclidean, Translational};
pub use poincare::Poincare;
