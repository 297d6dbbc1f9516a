//! Sentences that are written when they are asked for, one for each of a number of items.

use plonge_data::words::BREAK;
use plonge_data::{Random, Seed};
use plonge_engine::Result;
use plonge_engine::train::Shard;
use plonge_words::Sentences;
use rand::seq::SliceRandom;

/// The counts of tokens are estimated from this many sentences.
const SAMPLED: usize = 300_000;

pub(crate) struct Written<T, F> {
    items: Vec<T>,
    write: F,
    seed: Seed,
    counts: Vec<u64>,
}

impl<T: Copy + Sync, F: Fn(T, &mut Random, &mut Vec<u32>) + Sync> Written<T, F> {
    /// `write` appends the sentence of an item, with tokens below `tokens`.
    pub fn new(mut items: Vec<T>, tokens: usize, seed: u64, write: F) -> Self {
        let seed = Seed(seed).named("sentences");
        let mut sentence = Vec::new();
        let mut counts = vec![0; tokens];
        let mut random = seed.random();
        let scale = items.len().div_ceil(SAMPLED).max(1);
        items.shuffle(&mut random);
        for &item in items.iter().step_by(scale) {
            write(item, &mut random, &mut sentence);
            sentence.drain(..).for_each(|token| counts[token as usize] += scale as u64);
        }
        Self { items, write, seed, counts }
    }
}

impl<T: Copy + Sync, F: Fn(T, &mut Random, &mut Vec<u32>) + Sync> Sentences for Written<T, F> {
    fn counts(&self) -> &[u64] {
        &self.counts
    }

    fn part(&self, epoch: usize, part: Shard) -> Result<Vec<u32>> {
        let mut random = self.seed.at(epoch).at(part.index).random();
        let mut tokens = Vec::new();
        for &item in &self.items[part.range(self.items.len())] {
            (self.write)(item, &mut random, &mut tokens);
            tokens.push(BREAK);
        }
        Ok(tokens)
    }
}

/// The table and the number of every row.
pub(crate) fn all_rows(database: &plonge_data::tables::Database) -> Vec<(usize, u32)> {
    database.tables.iter().enumerate().flat_map(|(i, table)| (0..table.rows()).map(move |row| (i, row))).collect()
}
