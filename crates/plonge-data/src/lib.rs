//! Names, readers, writers and splits. Nothing here knows about tensors or models.

mod error;
pub mod export;
pub mod files;
pub mod graph;
pub mod hierarchy;
mod lists;
mod names;
pub mod rows;
mod seed;
pub mod tensor_file;
pub mod text;

pub use error::{Error, Result};
pub use lists::Lists;
pub use names::{Names, nearest};
pub use seed::{Random, Seed};
