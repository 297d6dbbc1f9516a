//! Text, read once into a vocabulary and a file of ids.

use std::cmp::Reverse;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{BREAK, Splitting, TokenFile, Tokeniser, folded, spacing};
use crate::blocks::{self, Cut};
use crate::tensor_file::{self, Entry, TensorFile};
use crate::text::Source;
use crate::{Error, Names, Result, files};

#[derive(Clone, Debug)]
pub struct TextOptions {
    pub tokeniser: Tokeniser,
    pub encoding: Option<String>,
    /// Rarer words are left out. Unset, it follows from the length of the text.
    pub min_count: Option<u64>,
    /// Only this many of the commonest words are kept.
    pub max_words: Option<usize>,
    /// Words that are kept however rare they are: those of a run that this one grows from.
    pub kept: Names,
}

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
    spool: Option<(TokenFile, Vec<u32>)>,
}

/// One block's tokens, as ids of its own words.
struct Block {
    words: Names,
    tokens: Vec<u32>,
    ends_in_a_line: bool,
}

impl Block {
    fn new(text: &str, tokeniser: Tokeniser, is_segmented: bool) -> Self {
        let (mut words, mut tokens) = (Names::default(), Vec::with_capacity(text.len() / 4));
        for line in blocks::lines(text) {
            tokeniser.cased_words(line, is_segmented, |word| tokens.push(words.intern(word)));
            tokens.push(BREAK);
        }
        tokens.pop();
        Self { words, tokens, ends_in_a_line: !text.ends_with(['\n', '\r']) }
    }
}

/// The blocks of all files, joined.
struct Spool {
    file: std::fs::File,
    words: Names,
    counts: Vec<u64>,
    summary: CorpusSummary,
    lowercase: bool,
    in_a_line: bool,
}

impl Spool {
    fn add(&mut self, Block { words, mut tokens, ends_in_a_line }: Block) -> Result<()> {
        let needs_folding = |word: &str| word.bytes().any(|byte| !byte.is_ascii() || byte.is_ascii_uppercase());
        let intern = |word: &str| match self.lowercase && needs_folding(word) {
            true => self.words.intern(&folded(word)),
            false => self.words.intern(word),
        };
        let ids: Vec<u32> = words.iter().map(intern).collect();
        self.counts.resize(self.words.len(), 0);
        let summary = &mut self.summary;
        for token in &mut tokens {
            if *token == BREAK {
                summary.lines += 1;
            } else {
                *token = ids[*token as usize];
                self.counts[*token as usize] += 1;
                summary.filled_lines = summary.lines + 1;
            }
        }
        let first_words = tokens.iter().filter(|&&token| token != BREAK).take(12 - summary.first_words.len());
        summary.first_words.extend(first_words.map(|&token| self.words.name(token).to_owned()));
        self.in_a_line = ends_in_a_line;
        self.file
            .write_all(bytemuck::cast_slice(&tokens))
            .map_err(|cause| Error::unwritable(&std::env::temp_dir(), cause))
    }
}

impl Corpus {
    /// The names that [`Corpus::save`] writes.
    pub const FILES: [&str; 4] = [files::TOKENS, files::NAMES, files::SPLITS, files::SUMMARY];

    /// A line is a sentence. A folder stands for all its files.
    pub fn read(source: &Source, options: &TextOptions) -> Result<Self> {
        let (sources, temp) = (source.files()?, std::env::temp_dir());
        let mut spool = Spool {
            file: tempfile::tempfile().map_err(|cause| Error::unwritable(&temp, cause))?,
            words: Names::default(),
            counts: Vec::new(),
            summary: CorpusSummary { source: source.to_string(), files: sources.len(), ..CorpusSummary::default() },
            lowercase: options.tokeniser.lowercase,
            in_a_line: false,
        };
        for source in &sources {
            let tokenise = |_, text: &str| {
                let is_segmented = options.tokeniser.split == Splitting::Unicode
                    && spacing::is_segmented(text).map_err(|problem| (0, problem))?;
                Ok(Block::new(text, options.tokeniser, is_segmented))
            };
            blocks::map(source, options.encoding.as_deref(), Cut::Words, tokenise, |block| spool.add(block))?;
            if spool.in_a_line {
                spool.add(Block::new("\n", options.tokeniser, false))?;
            }
        }
        let Spool { file, words: mut all, mut counts, mut summary, .. } = spool;
        (summary.tokens, summary.distinct_words) = (counts.iter().sum(), all.len());
        summary.min_count = options.min_count.unwrap_or(match summary.tokens {
            ..20_000 => 1,
            20_000..200_000 => 2,
            _ => 5,
        });
        let mut kept: Vec<u32> = (0..all.len() as u32).filter(|&id| counts[id as usize] >= summary.min_count).collect();
        kept.sort_unstable_by_key(|&id| (Reverse(counts[id as usize]), all.name(id)));
        kept.truncate(options.max_words.unwrap_or(usize::MAX));
        if !options.kept.is_empty() && summary.distinct_words > 1 {
            kept.extend(options.kept.iter().map(|word| all.intern(word)));
            counts.resize(all.len(), 0);
            kept.sort_unstable_by_key(|&id| (Reverse(counts[id as usize]), all.name(id)));
            kept.dedup();
        }
        if kept.len() < 2 {
            let problem = match all.len() {
                0 | 1 => "has fewer than two different words; give a file of text".into(),
                _ => format!("has fewer than two words that occur {} times; lower text.min_count", summary.min_count),
            };
            return Err(Error::in_file(source, problem));
        }
        let mut final_ids = vec![BREAK; all.len()];
        kept.iter().zip(0..).for_each(|(&id, final_id)| final_ids[id as usize] = final_id);
        Ok(Self {
            words: kept.iter().map(|&id| all.name(id)).collect(),
            counts: kept.iter().map(|&id| counts[id as usize]).collect(),
            summary,
            spool: Some((TokenFile::new(&temp, file, all.len())?, final_ids)),
        })
    }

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

    pub fn save(&self, folder: &Path) -> Result<()> {
        let mut last = BREAK;
        files::write(&folder.join(files::TOKENS), |out| {
            self.pieces().try_for_each(|piece| {
                let mut piece = piece.map_err(std::io::Error::other)?;
                piece.retain(|&token| (std::mem::replace(&mut last, token), token) != (BREAK, BREAK));
                out.write_all(bytemuck::cast_slice(&piece))
            })
        })?;
        self.words.save(&folder.join(files::NAMES))?;
        tensor_file::write(&folder.join(files::SPLITS), vec![Entry::new("counts", &self.counts, 1)], None)?;
        files::write_json(&folder.join(files::SUMMARY), &self.summary)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let words = Names::load(&folder.join(files::NAMES))?;
        let mut counts = vec![0; words.len()];
        TensorFile::open(&folder.join(files::SPLITS))?.read_into("counts", &mut counts, 1)?;
        Ok(Self { words, counts, summary: files::read_json(&folder.join(files::SUMMARY))?, spool: None })
    }
}
