//! The built-in models, one to a file.

mod complex;
mod distmult;
mod rescal;
mod transd;
mod transe;
mod transh;

pub use complex::ComplEx;
pub use distmult::DistMult;
pub use rescal::Rescal;
pub use transd::{TransD, TransDOptions};
pub use transe::{Norm, TransE, TransEOptions};
pub use transh::TransH;
