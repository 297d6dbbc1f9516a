//! Names, builders, readers, writers and splits. Nothing here knows about tensors or models.

mod blocks;
pub mod checksum;
mod error;
pub mod export;
pub mod files;
mod foreign;
pub mod frame;
pub mod graph;
pub mod hierarchy;
pub mod layout;
pub mod limits;
mod lists;
mod names;
mod options;
mod parts;
pub mod rows;
mod seed;
mod spelling;
pub mod store;
pub mod tables;
pub mod tensor_file;
pub mod text;
pub mod words;

pub use error::{Error, Result};
pub use limits::MAX_DIM;
pub use lists::Lists;
pub use names::{Exact, Names, Spelling};
pub use options::FileOptions;
pub use parts::{Split, VectorSet};
pub use seed::{Random, Seed};
pub use spelling::{name_words, nearest};
pub use store::Store;
