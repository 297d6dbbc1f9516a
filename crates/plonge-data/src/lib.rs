//! Names, readers, writers and splits. Nothing here knows about tensors or models.

mod blocks;
pub mod checksum;
mod error;
pub mod export;
pub mod files;
mod foreign;
pub mod graph;
pub mod hierarchy;
pub mod limits;
mod lists;
mod names;
mod options;
pub mod rows;
mod seed;
pub mod tables;
pub mod tensor_file;
pub mod text;
pub mod words;

pub use error::{Error, Result};
pub use limits::MAX_DIM;
pub use lists::Lists;
pub use names::{Names, name_words, nearest};
pub use options::FileOptions;
pub use seed::{Random, Seed};
