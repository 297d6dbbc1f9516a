//! Training that starts from an earlier run, whose vectors are matched by name.

mod config;
mod rows;

pub use config::{Growth, InheritedKeys, earlier};
pub(crate) use config::{inherit, refuse_own_folder};
pub(crate) use rows::Frozen;
pub use rows::{Inheritance, Pair, kept, matched};
