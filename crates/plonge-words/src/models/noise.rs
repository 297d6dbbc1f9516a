//! What is random about a stream of tokens: which of them are skipped, and how much each counts as a negative.

use plonge_data::Random;
use plonge_data::words::BREAK;
use plonge_engine::train::Shard;
use rand::Rng;

use crate::config::Sampling;
use crate::sentences::Batch;

pub(crate) struct Noise {
    /// A token is kept if a random number is at most this.
    keep: Vec<u32>,
    /// The chance that a negative should be this token.
    pub chances: Vec<f32>,
    /// That chance, over the token's share of the text that is kept.
    pub weights: Vec<f32>,
}

fn shares(values: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = f64> + Clone {
    let total: f64 = values.clone().sum();
    values.map(move |value| value / total)
}

impl Noise {
    pub fn new(counts: &[u64], sampling: &Sampling) -> Self {
        let counts = counts.iter().map(|&count| count.max(1) as f64);
        // word2vec's rule: of a token that is f times as common as the threshold, keep 1/√f + 1/f.
        let keep = shares(counts.clone()).map(|share| {
            let rarity = if sampling.subsample > 0.0 { sampling.subsample / share } else { 1.0 };
            (rarity.sqrt() + rarity).min(1.0)
        });
        let chances = shares(counts.clone().map(|count| count.powf(sampling.power)));
        let kept = shares(counts.zip(keep.clone()).map(|(count, keep)| count * keep));
        Self {
            keep: keep.map(|keep| (keep * f64::from(u32::MAX)) as u32).collect(),
            weights: chances.clone().zip(kept).map(|(chance, kept)| (chance / kept) as f32).collect(),
            chances: chances.map(|chance| chance as f32).collect(),
        }
    }

    /// The shard's tokens that are not skipped, with a break after each piece, and its random stream.
    pub fn thin(&self, batch: &Batch, shard: Shard) -> (Vec<u32>, Random) {
        let pieces = &batch.pieces[shard.range(batch.pieces.len())];
        let mut random = batch.seed.at(shard.index).random();
        let mut kept = vec![BREAK; pieces.iter().map(|piece| piece.len() + 1).sum()];
        let mut count = 0;
        for piece in pieces {
            for &token in piece {
                kept[count] = token;
                count += usize::from(random.next_u32() <= self.keep.get(token as usize).copied().unwrap_or(u32::MAX));
            }
            kept[count] = BREAK;
            count += 1;
        }
        kept.truncate(count);
        (kept, random)
    }
}
