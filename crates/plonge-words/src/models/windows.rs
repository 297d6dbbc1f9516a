//! The tokens of one shard, each with its neighbours.

use plonge_data::Random;
use plonge_data::words::BREAK;
use plonge_engine::table::Distinct;
use rand::RngExt;

pub(crate) struct Windows {
    /// Places among the shard's distinct tokens.
    pub tokens: Vec<u32>,
    /// For each token, where its window starts and ends.
    spans: Vec<[u32; 2]>,
}

/// A token, and the tokens before and after it.
pub(crate) struct Window<'a> {
    pub centre: &'a u32,
    pub sides: [&'a [u32]; 2],
}

impl Windows {
    /// Each token reaches from 1 to `widest` others on each side, at random, so near ones count most.
    pub fn new(text: &[u32], widest: usize, distinct: &mut Distinct, random: &mut Random) -> Self {
        let mut tokens = Vec::with_capacity(text.len());
        let mut spans = Vec::with_capacity(text.len());
        for sentence in text.split(|&token| token == BREAK).filter(|sentence| sentence.len() > 1) {
            let start = tokens.len() as u32;
            let end = (tokens.len() + sentence.len()) as u32;
            tokens.extend(sentence.iter().map(|&token| distinct.place(token)));
            spans.extend((start..end).map(|at| {
                let reach = random.random_range(1..=widest as u32);
                [at.saturating_sub(reach).max(start), end.min(at + reach + 1)]
            }));
        }
        Self { tokens, spans }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Window<'_>> {
        self.spans.iter().enumerate().map(|(at, &[start, end])| Window {
            centre: &self.tokens[at],
            sides: [&self.tokens[start as usize..at], &self.tokens[at + 1..end as usize]],
        })
    }
}
