//! The `plonge` command.

use std::process::ExitCode;

/// A training step allocates and frees many large buffers, which the system allocator maps afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    plonge::cli::run(std::env::args_os()).into()
}
