//! GPU kernels on f32 matrices. They know no model and no autodiff.
//!
//! None uses atomics, subgroups or tuning. So each sum has one order, and a software adapter runs the same code as a card.
#![allow(clippy::too_many_arguments, reason = "a kernel takes each buffer and size as an argument")]
#![allow(clippy::needless_range_loop, reason = "a kernel has no iterators")]

mod attention;
mod ball;
mod complex;
mod formula;
mod function;
mod grouped;
mod launch;
mod listed;
mod normalise;
mod pairs;
mod plan;
mod product;
mod reduce;
mod send;
mod team;
mod term;
mod total;
mod update;

pub use attention::{Attention, Run};
pub use ball::{Ball, update_in_ball};
pub use burn_cubecl::tensor::CubeTensor;
pub use complex::{complex_gradients, complex_product};
pub use formula::Formula;
pub use function::{Dropout, Function, logistic};
pub use grouped::{Groups, Side, column_sums};
pub use listed::most_blocks;
pub use normalise::{normalise, normalise_gradient};
pub use pairs::{Pairs, of_pairs, row_pair_gradients};
pub use plan::{Plan, SentPlan};
pub use product::{of_all_pairs, products_with_bias};
pub use reduce::Reduction;
pub use send::{LARGEST_IN_A_PAGE, send, send_through, uploads};
pub use term::Term;
pub use total::{Addends, total, total_gradients};
pub use update::{Rule, Touched, update};
