//! Evidence from equal cells, as features of a row and a candidate.
//!
//! A candidate is described twice: by its own row, if the target is a foreign key, and by the
//! contexts of the training rows that have it. A feature says how far one column of the row equals
//! one column of such a description. Its weight is learned, and holds for candidates never seen.

use foldhash::HashMap;
use rayon::prelude::*;

use crate::scope::{Scope, Slot};
use crate::world::{Surroundings, World};

/// For each pair of columns, and of the candidate's count alone.
const MEASURES: usize = 4;
pub(super) const COUNT_FEATURES: usize = 2;

/// Two columns are compared if this many of the first [`PROBED_ROWS`] training rows match their answer there.
const FEWEST_MATCHES: usize = 2;
const PROBED_ROWS: usize = 5000;

/// The whole cells of a slot, or their parts.
#[derive(Clone, Copy, Debug)]
struct Channel {
    slot: Slot,
    is_parts: bool,
}

fn channels(world: &World, scope: &Scope) -> Vec<Channel> {
    let both = scope.slots.iter().flat_map(|&slot| [false, true].map(|is_parts| Channel { slot, is_parts }));
    both.filter(|channel| !channel.is_parts || world.tokens.has_parts(channel.slot.column)).collect()
}

/// The distinct tokens of each channel.
fn tokens(channels: &[Channel], around: &Surroundings<'_>) -> Vec<Vec<u32>> {
    let of = |channel: &Channel| {
        let mut tokens: Vec<u32> = around
            .cells(channel.slot)
            .flat_map(|cell| if channel.is_parts { cell.parts } else { cell.whole })
            .copied()
            .collect();
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    };
    channels.iter().map(of).collect()
}

/// For each channel and token, the candidates whose descriptions have it.
pub(crate) struct Index {
    /// Where its postings are, and their total count.
    keys: HashMap<[u32; 2], (std::ops::Range<u32>, f32)>,
    postings: Vec<(u32, f32)>,
    /// The descriptions of each candidate, and of all.
    counts: Vec<f32>,
    total: f32,
}

impl Index {
    /// `described` are rows of `scope`, each with the candidate that it describes.
    fn new(world: &World, scope: &Scope, channels: &[Channel], described: &[(u32, u32)]) -> Self {
        let entries = |&(row, candidate): &(u32, u32)| {
            let of_channel = move |(tokens, channel): (Vec<u32>, u32)| {
                tokens.into_iter().map(move |token| [channel, token, candidate])
            };
            tokens(channels, &world.around(scope, row)).into_iter().zip(0..).flat_map(of_channel)
        };
        let mut entries: Vec<[u32; 3]> = described.par_iter().flat_map_iter(entries).collect();
        entries.par_sort_unstable();
        let (mut keys, mut postings, mut counts) =
            (HashMap::default(), Vec::new(), vec![0.0; world.problem.candidates.len()]);
        for run in entries.chunk_by(|a, b| a[..2] == b[..2]) {
            let start = postings.len() as u32;
            postings.extend(run.chunk_by(|a, b| a == b).map(|same| (same[0][2], same.len() as f32)));
            keys.insert([run[0][0], run[0][1]], (start..postings.len() as u32, run.len() as f32));
        }
        described.iter().for_each(|&(_, candidate)| counts[candidate as usize] += 1.0);
        Self { keys, postings, counts, total: described.len() as f32 }
    }

    /// Calls `each` with a place in `candidates` and what one token adds to its measures.
    fn measure(&self, channel: u32, tokens: &[u32], candidates: &[u32], mut each: impl FnMut(usize, [f32; MEASURES])) {
        let found: Vec<_> =
            tokens.iter().map(|&token| self.keys.get(&[channel, token]).cloned().unwrap_or_default()).collect();
        let rarity = |count: f32| ((self.total + 1.0) / (count + 0.5)).ln();
        let (all_rarity, damping) =
            (found.iter().map(|&(_, count)| rarity(count)).sum::<f32>().max(1.0), (tokens.len() as f32).sqrt().recip());
        let is_all = candidates.last().is_some_and(|&last| last as usize + 1 == candidates.len());
        for (range, count) in found {
            let (postings, weight, per_row) = (
                &self.postings[range.start as usize..range.end as usize],
                rarity(count) / all_rarity,
                (count + 1.0).recip(),
            );
            let mut add = |place: usize, (candidate, together): (u32, f32)| {
                let share = together / self.counts[candidate as usize];
                // That the token occurs with the candidate; in what share of its rows; the candidate's share of the token's rows; and the lift.
                each(
                    place,
                    [
                        weight,
                        weight * share,
                        damping * together * per_row,
                        0.25 * damping * plonge_engine::ops::simd::ln_1p(share * self.total * per_row),
                    ],
                );
            };
            if is_all {
                postings
                    .iter()
                    .take_while(|posting| (posting.0 as usize) < candidates.len())
                    .for_each(|&posting| add(posting.0 as usize, posting));
            } else if postings.len() < candidates.len() {
                postings.iter().for_each(|&posting| {
                    candidates.binary_search(&posting.0).into_iter().for_each(|place| add(place, posting))
                });
            } else {
                let posting = |candidate: &u32| {
                    postings.binary_search_by_key(candidate, |posting| posting.0).map(|i| postings[i])
                };
                candidates.iter().enumerate().for_each(|(place, candidate)| {
                    posting(candidate).into_iter().for_each(|posting| add(place, posting))
                });
            }
        }
    }
}

pub(crate) struct Matches {
    channels: Vec<Channel>,
    own_channels: Vec<Channel>,
    /// Of the candidates' own rows, and the pairs of a channel of the row and one of the candidate.
    own: Option<Index>,
    own_pairs: Vec<[usize; 2]>,
}

impl Matches {
    pub fn new(world: &World) -> Self {
        let mut matches = Self {
            channels: channels(world, &world.scope),
            own_channels: Vec::new(),
            own: None,
            own_pairs: Vec::new(),
        };
        let Some(scope) = &world.candidate_scope else { return matches };
        matches.own_channels = channels(world, scope);
        let mut counts = std::collections::BTreeMap::new();
        for &row in world.problem.train.iter().step_by(world.problem.train.len().div_ceil(PROBED_ROWS)) {
            let theirs =
                tokens(&matches.own_channels, &world.around(scope, world.candidate_rows[world.answer(row) as usize]));
            for (i, ours) in tokens(&matches.channels, &world.around(&world.scope, row)).iter().enumerate() {
                let sharing =
                    (0..theirs.len()).filter(|&j| ours.iter().any(|token| theirs[j].binary_search(token).is_ok()));
                sharing.for_each(|j| *counts.entry([i, j]).or_insert(0) += 1);
            }
        }
        matches.own_pairs =
            counts.into_iter().filter(|&(_, count)| count >= FEWEST_MATCHES).map(|(pair, _)| pair).collect();
        let described: Vec<_> = world.candidate_rows.iter().copied().zip(0..).collect();
        Self { own: Some(Index::new(world, scope, &matches.own_channels, &described)), ..matches }
    }

    pub fn len(&self) -> usize {
        COUNT_FEATURES + MEASURES * (self.channels.len() + self.own_pairs.len())
    }

    /// What the training rows `rows` say of their answers.
    pub fn index(&self, world: &World, rows: &[u32]) -> Index {
        Index::new(
            world,
            &world.scope,
            &self.channels,
            &rows.iter().map(|&row| (row, world.answer(row))).collect::<Vec<_>>(),
        )
    }

    /// `[features, rows × candidates]`. `candidates` are ascending.
    pub fn features(&self, world: &World, index: &Index, rows: &[u32], candidates: &[u32]) -> Vec<f32> {
        let (pairs, counts) =
            (rows.len() * candidates.len(), || candidates.iter().map(|&candidate| index.counts[candidate as usize]));
        let mut features = Vec::with_capacity(self.len() * pairs);
        for of_counts in
            [counts().map(f32::ln_1p).collect::<Vec<_>>(), counts().map(|count| f32::from(count == 0.0)).collect()]
        {
            rows.iter().for_each(|_| features.extend_from_slice(&of_counts));
        }
        features.resize(self.len() * pairs, 0.0);
        for (i, &row) in rows.iter().enumerate() {
            let tokens = tokens(&self.channels, &world.around(&world.scope, row));
            let own = self.own.iter().flat_map(|own| self.own_pairs.iter().map(move |&pair| (own, pair)));
            let compared = (0..tokens.len()).map(|channel| (index, [channel; 2])).chain(own);
            for ((index, [ours, theirs]), block) in
                compared.zip(features[COUNT_FEATURES * pairs..].chunks_exact_mut(MEASURES * pairs))
            {
                index.measure(theirs as u32, &tokens[ours], candidates, |place, measures| {
                    (0..MEASURES).for_each(|k| block[k * pairs + i * candidates.len() + place] += measures[k]);
                });
            }
        }
        features
    }

    /// Values that `index` has not seen share one chance of being the answer. The rows of a table each have their own.
    pub fn offsets(world: &World, index: &Index, among: usize, candidates: &[u32]) -> Vec<f32> {
        let unseen = if world.problem.link.is_some() {
            1
        } else {
            index.counts[..among].iter().filter(|&&count| count == 0.0).count().max(1)
        };
        candidates
            .iter()
            .map(|&candidate| if index.counts[candidate as usize] == 0.0 { -(unseen as f32).ln() } else { 0.0 })
            .collect()
    }

    /// Each pair of columns with the sum of its `weights`, heaviest first.
    pub fn explain(&self, world: &World, weights: &[f32]) -> Vec<(String, f32)> {
        let name = |scope: &Scope, Channel { slot, is_parts }| {
            scope.name(&world.problem.database, slot) + if is_parts { " (in part)" } else { "" }
        };
        let with_rows = self
            .channels
            .iter()
            .map(|&channel| format!("{}, as in the candidate's training rows", name(&world.scope, channel)));
        let with_own = world.candidate_scope.iter().flat_map(|scope| {
            self.own_pairs.iter().map(|&[ours, theirs]| {
                format!(
                    "{} = the candidate's {}",
                    name(&world.scope, self.channels[ours]),
                    name(scope, self.own_channels[theirs])
                )
            })
        });
        let mut all: Vec<_> = with_rows
            .chain(with_own)
            .zip(weights[COUNT_FEATURES..].chunks(MEASURES).map(|own| own.iter().sum::<f32>()))
            .collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all
    }
}
