//! Names, readers, writers and splits. Nothing here knows about tensors or models.

mod blocks;
mod error;
pub mod export;
pub mod files;
pub mod graph;
pub mod hierarchy;
mod lists;
mod names;
pub mod rows;
mod seed;
pub mod tables;
pub mod tensor_file;
pub mod text;
pub mod words;

pub use error::{Error, Result};
pub use lists::Lists;
pub use names::{Names, name_words, nearest};
pub use seed::{Random, Seed};

/// The most numbers in a vector.
pub const MAX_DIM: usize = 65_536;
