//! Large text read in blocks that threads work on side by side.

use std::io::Read;

use rayon::prelude::*;

use crate::error::{HAS_NUL, NOT_TEXT};
use crate::limits::MAX_LINE_BYTES;
use crate::text::Source;
use crate::{Error, Result};

const BLOCK_BYTES: usize = 1 << 19;

/// Where a block may end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cut {
    Lines,
    /// Between lines that may hold NUL, as the literals of RDF do.
    Statements,
    /// At white space, or anywhere in text that has none.
    Words,
}

/// A line of a block, counted from 0, and what is wrong with it.
pub(crate) type Problem = (usize, String);

/// The lines of `text`, which end in LF, CRLF or CR. The last is what follows the last line end.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = memchr::memchr2(b'\n', b'\r', text.as_bytes());
        rest = end.map(|end| &text[end + 1 + usize::from(text[end..].starts_with("\r\n"))..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

/// Calls `work` on each block with its number, in parallel, and `merge` on the results in order.
pub(crate) fn map<T: Send>(
    source: &Source,
    encoding: Option<&str>,
    cut: Cut,
    work: impl Fn(usize, &str) -> Result<T, Problem> + Sync,
    mut merge: impl FnMut(T) -> Result<()> + Send,
) -> Result<()> {
    let mut blocks = Blocks { reader: source.decoded(encoding)?, rest: Vec::new(), cut, count: 0 };
    let checked = |(number, bytes): (usize, Vec<u8>)| {
        let problem_at =
            |at: usize, problem: &str| (lines(&String::from_utf8_lossy(&bytes[..at])).count() - 1, problem.into());
        let text = std::str::from_utf8(&bytes).map_err(|error| problem_at(error.valid_up_to(), NOT_TEXT))?;
        // In UTF-16 a NUL comes within the first letter.
        if let Some(at) = memchr::memchr(0, &bytes).filter(|&at| cut != Cut::Statements || at < 2) {
            return Err(problem_at(at, HAS_NUL));
        }
        Ok((lines(text).count() - 1, work(number, text)?))
    };
    let mut line = 1;
    let mut ready = Vec::new();
    let mut done = Vec::<Result<(usize, T), Problem>>::new();
    // One group is merged and another read while a third is worked on.
    loop {
        let merge_and_read = || {
            for outcome in done {
                let (ends, result) =
                    outcome.map_err(|(at, problem)| Error::at_line(source, (line + at) as u64, problem))?;
                line += ends;
                merge(result)?;
            }
            let next = blocks.several(2 * rayon::current_num_threads().min(16));
            next.map_err(|cause| Error::in_file(source, format!("cannot be read after line {line}: {cause}")))
        };
        let (next, worked) =
            rayon::join(merge_and_read, || ready.into_par_iter().with_max_len(1).map(checked).collect());
        ready = next?;
        done = worked;
        if ready.is_empty() && done.is_empty() {
            return Ok(());
        }
    }
}

struct Blocks<R> {
    reader: R,
    rest: Vec<u8>,
    cut: Cut,
    count: usize,
}

impl<R: Read> Blocks<R> {
    fn several(&mut self, most: usize) -> std::io::Result<Vec<(usize, Vec<u8>)>> {
        let mut blocks = Vec::new();
        while blocks.len() < most
            && let Some(block) = self.next()?
        {
            blocks.push((self.count, block));
            self.count += 1;
        }
        Ok(blocks)
    }

    fn next(&mut self) -> std::io::Result<Option<Vec<u8>>> {
        let mut block = std::mem::take(&mut self.rest);
        loop {
            let searched = block.len();
            block.reserve(BLOCK_BYTES);
            if (&mut self.reader).take(BLOCK_BYTES as u64).read_to_end(&mut block)? < BLOCK_BYTES {
                return Ok(Some(block).filter(|block| !block.is_empty()));
            }
            let fresh = &block[searched..];
            let end = match self.cut {
                Cut::Lines | Cut::Statements => memchr::memrchr2(b'\n', b'\r', fresh),
                Cut::Words => (fresh.iter().rposition(u8::is_ascii_whitespace))
                    .or_else(|| fresh.iter().rposition(|&byte| !(0x80..0xc0).contains(&byte))),
            };
            if let Some(end) = end.map(|end| searched + end) {
                self.rest = block.split_off(end - usize::from(block[..end].ends_with(b"\r")));
                return Ok(Some(block));
            }
            if block.len() > MAX_LINE_BYTES {
                let limit = MAX_LINE_BYTES >> 20;
                return Err(std::io::Error::other(format!(
                    "a line is longer than the limit of {limit} MiB; check the file's line ends"
                )));
            }
        }
    }
}
