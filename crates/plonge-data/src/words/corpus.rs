//! A text as a vocabulary and a file of ids.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{BREAK, TokenFile};
use crate::tensor_file::{self, Entry, TensorFile};
use crate::{Names, Result, Store, layout};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CorpusSummary {
    pub source: String,
    pub files: usize,
    pub lines: usize,
    /// Up to the last line that has a word.
    pub filled_lines: usize,
    pub tokens: u64,
    pub distinct_words: usize,
    pub min_count: u64,
    pub first_words: Vec<String>,
}

#[derive(Debug)]
pub struct Corpus {
    /// Commonest first.
    pub words: Names,
    pub counts: Vec<u64>,
    pub summary: CorpusSummary,
    /// Until the corpus is saved: every token, with ids in order of appearance, and the final id of each.
    pub(super) spool: Option<(Arc<TokenFile>, Vec<u32>)>,
}

impl Corpus {
    /// The names that [`Corpus::save`] writes.
    pub const FILES: [&str; 4] = [layout::TOKENS, layout::NAMES, layout::SPLITS, layout::SUMMARY];

    /// The kept words of a corpus that was just read, a piece at a time, with a break after each line.
    fn pieces(&self) -> impl Iterator<Item = Result<Vec<u32>>> {
        self.spool.iter().flat_map(|(file, final_ids)| {
            let renamed = |token: u32| match token {
                BREAK => Some(BREAK),
                _ => Some(final_ids[token as usize]).filter(|&id| id != BREAK),
            };
            file.pieces().map(move |piece| Ok(piece?.into_iter().filter_map(renamed).collect()))
        })
    }

    /// Each line of a corpus that was just read, the empty ones included.
    pub fn lines(&self) -> impl Iterator<Item = Result<Vec<u32>>> {
        let mut open = Vec::new();
        self.pieces().flat_map(move |piece| match piece {
            Ok(piece) => {
                let mut ended = |token| match token {
                    BREAK => Some(Ok(std::mem::take(&mut open))),
                    _ => {
                        open.push(token);
                        None
                    }
                };
                piece.into_iter().filter_map(&mut ended).collect()
            }
            Err(error) => vec![Err(error)],
        })
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        let mut last = BREAK;
        store.write(layout::TOKENS, |out| {
            self.pieces().try_for_each(|piece| {
                let mut piece = piece.map_err(std::io::Error::other)?;
                piece.retain(|&token| (std::mem::replace(&mut last, token), token) != (BREAK, BREAK));
                out.write_all(bytemuck::cast_slice(&piece))
            })
        })?;
        store.write_json(layout::NAMES, &self.words)?;
        tensor_file::write(store, layout::SPLITS, vec![Entry::new("counts", &self.counts, 1)], None)?;
        store.write_json(layout::SUMMARY, &self.summary)
    }

    pub fn load(store: &Store) -> Result<Self> {
        let words = store.read_json::<Names>(layout::NAMES)?;
        let mut counts = vec![0; words.len()];
        TensorFile::open(store, layout::SPLITS)?.read_into("counts", &mut counts, 1)?;
        Ok(Self { words, counts, summary: store.read_json(layout::SUMMARY)?, spool: None })
    }
}
