//! The `plonge` command.

mod cli;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

/// A training step allocates and frees many large buffers, which the system allocator maps afresh each time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let Err(error) = cli::run(cli::Args::parse()) else { return ExitCode::SUCCESS };
    let (written, bad_input) = match error.downcast_ref::<plonge::Error>() {
        Some(plonge::Error::Data(plonge::data::Error::Write { cause, .. })) => (Some(cause), false),
        Some(error) => (None, error.is_bad_input()),
        None => (error.downcast_ref::<io::Error>(), false),
    };
    if written.is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    writeln!(io::stderr(), "error: {}", cli::printable(&format!("{error:#}"))).ok();
    ExitCode::from(if bad_input { 2 } else { 1 })
}
