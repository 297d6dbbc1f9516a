//! A corpus from lines of text. Every reader feeds this.

use std::cmp::Reverse;
use std::io::Write;
use std::sync::Arc;

use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::spacing;
use crate::blocks::{self, Cut};
use crate::text::{IN_MEMORY, Source};
use crate::words::{BREAK, Corpus, CorpusSummary, Splitting, TokenFile, Tokeniser, folded};
use crate::{Error, Names, Result};

/// Past this many bytes, tokens wait in a temporary file.
const SPOOLED_BYTES: usize = 16 << 20;

/// Sentences that are cut into words together.
const BLOCK_SENTENCES: usize = 8192;

/// Which words get a vector.
#[derive(Clone, Debug, Default)]
pub struct TextOptions {
    /// Rarer words are left out. Unset, it follows from the length of the text.
    pub min_count: Option<u64>,
    /// Only this many of the commonest words are kept.
    pub max_words: Option<usize>,
    /// Words that are kept however rare they are: those of a run that this one grows from.
    pub kept: Names,
}

/// One block's tokens, as ids of its own words.
struct Block {
    words: Names,
    tokens: Vec<u32>,
    ends_in_a_line: bool,
}

impl Block {
    fn new(text: &str, tokeniser: Tokeniser, is_segmented: bool) -> Self {
        let mut words = Names::default();
        let mut tokens = Vec::with_capacity(text.len() / 4);
        for line in blocks::lines(text) {
            tokeniser.cased_words(line, is_segmented, |word| tokens.push(words.intern(word)));
            tokens.push(BREAK);
        }
        tokens.pop();
        Self { words, tokens, ends_in_a_line: !text.ends_with(['\n', '\r']) }
    }
}

/// Collects sentences as ids, so that memory does not grow with the text.
pub struct CorpusBuilder {
    tokeniser: Tokeniser,
    file: SpooledTempFile,
    words: Names,
    counts: Vec<u64>,
    summary: CorpusSummary,
    in_a_line: bool,
}

/// A whole text, from which vocabularies can be chosen.
#[derive(Clone, Debug)]
pub struct Tokenised {
    pub tokeniser: Tokeniser,
    tokens: Arc<TokenFile>,
    words: Names,
    counts: Vec<u64>,
    summary: CorpusSummary,
}

impl Default for CorpusBuilder {
    fn default() -> Self {
        Self::new(Tokeniser::default())
    }
}

impl CorpusBuilder {
    pub fn new(tokeniser: Tokeniser) -> Self {
        Self {
            tokeniser,
            file: SpooledTempFile::new(SPOOLED_BYTES),
            words: Names::default(),
            counts: Vec::new(),
            summary: CorpusSummary { source: IN_MEMORY.into(), ..CorpusSummary::default() },
            in_a_line: false,
        }
    }

    /// A line is a sentence, and so is each cell of a frame of one column. A folder stands for all its files.
    pub fn read(source: &Source, tokeniser: Tokeniser, encoding: Option<&str>) -> Result<Self> {
        let mut builder = Self::new(tokeniser);
        let files = source.files()?;
        builder.summary.source = source.to_string();
        builder.summary.files = files.len();
        if let Some(frame) = source.frame() {
            let sentences: Vec<&str> = frame.only_column("sentence")?.iter().collect();
            return builder.add_sentences(&sentences).map(|()| builder);
        }
        for file in &files {
            builder.add_source(file, encoding)?;
        }
        Ok(builder)
    }

    /// Adds a sentence, or several on lines of their own, and cuts them into words.
    pub fn add_text(&mut self, text: &str) -> Result<()> {
        let block = tokenise(text, self.tokeniser).map_err(|problem| Error::in_file(IN_MEMORY, problem))?;
        let is_open = block.ends_in_a_line;
        self.add_block(block)?;
        if is_open { self.end_line() } else { Ok(()) }
    }

    /// Adds each text as one sentence, whatever its line ends. This is faster than adding them one by one.
    pub fn add_sentences(&mut self, sentences: &[impl AsRef<str> + Sync]) -> Result<()> {
        let tokeniser = self.tokeniser;
        let cut = |sentences: &[_]| {
            let mut text = String::new();
            for sentence in sentences {
                text.extend(AsRef::<str>::as_ref(sentence).split(['\n', '\r']).flat_map(|line| [line, " "]));
                text.push('\n');
            }
            tokenise(&text, tokeniser)
        };
        for some in sentences.chunks(BLOCK_SENTENCES * rayon::current_num_threads()) {
            for block in some.par_chunks(BLOCK_SENTENCES).map(cut).collect::<Vec<_>>() {
                self.add_block(block.map_err(|problem| Error::in_file(&self.summary.source, problem))?)?;
            }
        }
        Ok(())
    }

    /// Adds a sentence that is already cut into words. They are still put in lower case if the tokeniser says so.
    pub fn add_words(&mut self, sentence: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
        let mut block = Block { words: Names::default(), tokens: Vec::new(), ends_in_a_line: false };
        for word in sentence {
            let word = word.as_ref().trim();
            if !word.is_empty() {
                block.tokens.push(block.words.intern(word));
            }
        }
        block.tokens.push(BREAK);
        self.add_block(block)
    }

    fn add_source(&mut self, source: &Source, encoding: Option<&str>) -> Result<()> {
        let tokeniser = self.tokeniser;
        let cut = |_, text: &str| tokenise(text, tokeniser).map_err(|problem| (0, problem));
        blocks::map(source, encoding, Cut::Words, cut, |block| self.add_block(block))?;
        if self.in_a_line { self.end_line() } else { Ok(()) }
    }

    fn end_line(&mut self) -> Result<()> {
        self.add_block(Block { words: Names::default(), tokens: vec![BREAK], ends_in_a_line: false })
    }

    fn add_block(&mut self, Block { words, mut tokens, ends_in_a_line }: Block) -> Result<()> {
        let needs_folding = |word: &str| word.bytes().any(|byte| !byte.is_ascii() || byte.is_ascii_uppercase());
        let intern = |word: &str| match self.tokeniser.lowercase && needs_folding(word) {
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

    pub fn finish(self) -> Result<Tokenised> {
        let Self { tokeniser, file, words, counts, summary, .. } = self;
        let tokens = TokenFile::new(&std::env::temp_dir(), Box::new(file), words.len())?.into();
        Ok(Tokenised { tokeniser, tokens, words, counts, summary })
    }

    pub fn build(self, options: &TextOptions) -> Result<Corpus> {
        self.finish()?.into_corpus(options)
    }
}

fn tokenise(text: &str, tokeniser: Tokeniser) -> Result<Block, String> {
    let is_segmented = tokeniser.split == Splitting::Unicode && spacing::is_segmented(text)?;
    Ok(Block::new(text, tokeniser, is_segmented))
}

impl Tokenised {
    /// Chooses the vocabulary.
    pub fn into_corpus(self, options: &TextOptions) -> Result<Corpus> {
        let Self { tokens, words: mut all, mut counts, mut summary, .. } = self;
        summary.tokens = counts.iter().sum();
        summary.distinct_words = all.len();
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
                0 | 1 => "has fewer than two different words; give a longer text".into(),
                _ => format!("has fewer than two words that occur {} times; lower text.min_count", summary.min_count),
            };
            return Err(Error::in_file(&summary.source, problem));
        }
        let mut final_ids = vec![BREAK; all.len()];
        kept.iter().zip(0..).for_each(|(&id, final_id)| final_ids[id as usize] = final_id);
        Ok(Corpus {
            words: kept.iter().map(|&id| all.name(id)).collect(),
            counts: kept.iter().map(|&id| counts[id as usize]).collect(),
            summary,
            spool: Some((tokens, final_ids)),
        })
    }
}
