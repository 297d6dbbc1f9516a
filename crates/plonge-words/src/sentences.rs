//! What a model of words reads: text, walks on a graph, rows of a table.

use std::sync::OnceLock;

use plonge_data::words::{BREAK, TokenFile};
use plonge_data::{Seed, Store};
use plonge_engine::Result;
use plonge_engine::train::{Shard, Training};
use rand::seq::SliceRandom;
use rayon::prelude::*;

/// A batch draws on at least this many places in the text, so that it is not all of one topic.
const FEWEST_PIECES: usize = 16;

/// Where the batch allows, a piece has this many tokens, and so loses few neighbours at its two ends.
const PIECE: usize = 256;

pub trait Sentences: Sync {
    /// Whether a part takes long enough to make that each is worth a thread.
    const IS_COMPUTED: bool = true;

    /// How often each token occurs in an epoch. An estimate will do.
    fn counts(&self) -> &[u64];

    /// One of equal parts of the epoch's sentences, with [`BREAK`]
    /// between them. It is the same however often it is asked for.
    fn part(&self, epoch: usize, part: Shard) -> Result<Vec<u32>>;
}

/// The corpus in a run.
pub(crate) struct Text<'a> {
    counts: &'a [u64],
    store: &'a Store,
    /// Opened on first use, because a run that has done its training no longer keeps the file.
    file: OnceLock<TokenFile>,
}

impl<'a> Text<'a> {
    pub fn new(counts: &'a [u64], store: &'a Store) -> Self {
        Self { counts, store, file: OnceLock::new() }
    }

    pub fn file(&self) -> Result<&TokenFile> {
        if let Some(file) = self.file.get() {
            return Ok(file);
        }
        let file = TokenFile::open(self.store, self.counts.len())?;
        Ok(self.file.get_or_init(|| file))
    }
}

impl Sentences for Text<'_> {
    const IS_COMPUTED: bool = false;

    fn counts(&self) -> &[u64] {
        self.counts
    }

    /// The cuts move with the epoch, so that no two neighbours are always apart.
    fn part(&self, epoch: usize, part: Shard) -> Result<Vec<u32>> {
        let file = self.file()?;
        let range = part.range(file.len());
        let shift = epoch * 29 % (file.len() / part.count).max(1);
        let moved = |cut: usize| if cut == 0 { 0 } else { file.len().min(cut + shift) };
        Ok(file.read(moved(range.start)..moved(range.end))?)
    }
}

/// The pieces of text of one step.
pub(crate) struct Batch {
    pub pieces: Vec<Vec<u32>>,
    pub seed: Seed,
}

impl Batch {
    pub fn tokens(&self) -> usize {
        self.pieces.iter().map(|piece| piece.iter().filter(|&&token| token != BREAK).count()).sum()
    }
}

/// Cuts an epoch into pieces, and deals them to its steps at random.
pub(crate) struct Batches<'a, S> {
    sentences: &'a S,
    seed: Seed,
    pieces_in_a_step: usize,
    pub steps: usize,
}

impl<'a, S: Sentences> Batches<'a, S> {
    pub fn new(sentences: &'a S, training: &Training, seed: u64) -> Self {
        let tokens = sentences.counts().iter().sum::<u64>() as usize;
        let pieces = (training.batch_size / PIECE).max(FEWEST_PIECES.min(training.batch_size / 16)).max(1);
        let pieces_in_a_step = pieces.next_multiple_of(training.shards);
        let steps = tokens.div_ceil(training.batch_size).max(1);
        Self { sentences, seed: Seed(seed).named("batches"), pieces_in_a_step, steps }
    }

    pub fn of(&self, epoch: usize, first: usize) -> impl Iterator<Item = Result<Batch>> + Send {
        let seed = self.seed.at(epoch);
        let count = self.pieces_in_a_step * self.steps;
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.shuffle(&mut seed.random());
        (first..self.steps).map(move |step| {
            let piece = |&index: &u32| self.sentences.part(epoch, Shard { index: index as usize, count });
            let dealt = &order[step * self.pieces_in_a_step..][..self.pieces_in_a_step];
            let for_a_thread = if S::IS_COMPUTED { 1 } else { FEWEST_PIECES };
            let pieces: Result<_> = dealt.par_iter().with_min_len(for_a_thread).map(piece).collect();
            Ok(Batch { pieces: pieces?, seed: seed.at(step) })
        })
    }
}
