//! What may be written. Every write passes through here: a run or a sweep claims its names in a folder before it
//! begins, and any other file is an [`Output`].

mod output;
mod protected;

pub use output::Output;
pub use protected::{Protected, WouldRead, is_shown};
