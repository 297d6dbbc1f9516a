//! A corpus as word ids on disk, so that memory does not grow with its length.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use crate::files::damaged;
use crate::store::Seekable;
use crate::{Error, Result, Store, layout};

/// Stands between two sentences.
pub const BREAK: u32 = u32::MAX;

/// How many tokens a pass over the file reads at a time.
const PASS_TOKENS: usize = 1 << 18;

#[derive(Debug)]
pub struct TokenFile {
    path: PathBuf,
    file: Mutex<Box<dyn Seekable>>,
    len: usize,
    /// How many distinct ids there are.
    words: usize,
}

impl TokenFile {
    pub fn open(store: &Store, words: usize) -> Result<Self> {
        Self::new(&store.path_of(layout::TOKENS), store.open(layout::TOKENS)?, words)
    }

    pub(super) fn new(path: &Path, mut file: Box<dyn Seekable>, words: usize) -> Result<Self> {
        let bytes = file.seek(SeekFrom::End(0)).map_err(|cause| Error::unreadable(path, cause))? as usize;
        Ok(Self { path: path.to_owned(), file: Mutex::new(file), len: bytes / size_of::<u32>(), words })
    }

    /// Tokens and breaks.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn read(&self, range: Range<usize>) -> Result<Vec<u32>> {
        let mut tokens = vec![0u32; range.len()];
        let mut file = self.file.lock().expect("reading does not panic");
        file.seek(SeekFrom::Start((range.start * size_of::<u32>()) as u64))
            .and_then(|_| file.read_exact(bytemuck::cast_slice_mut(&mut tokens)))
            .map_err(|cause| Error::unreadable(&self.path, cause))?;
        drop(file);
        let highest = tokens.iter().fold(0, |highest, token| token.wrapping_add(1).max(highest));
        if highest as usize > self.words { Err(damaged(&self.path, "it has an unknown word")) } else { Ok(tokens) }
    }

    /// The whole file, a piece at a time.
    pub fn pieces(&self) -> impl Iterator<Item = Result<Vec<u32>>> {
        (0..self.len).step_by(PASS_TOKENS).map(|start| self.read(start..self.len.min(start + PASS_TOKENS)))
    }
}
