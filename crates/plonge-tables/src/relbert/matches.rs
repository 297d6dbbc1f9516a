//! Evidence from equal cells, as features of a row and a candidate.
//!
//! A candidate is described twice: by its own row, if the target is a foreign key, and by the
//! contexts of the training rows that have it. A feature says how far one column of the row equals
//! one column of such a description. Its weight is learned, and holds for candidates never seen.

use foldhash::HashMap;
use plonge_data::{Lists, Names};
use rayon::prelude::*;

use crate::Problem;
use crate::scope::{Scope, Slot};
use crate::tokens::are_codes;
use crate::world::{Surroundings, World};

/// For each pair of columns, and of the candidate's count alone.
const MEASURES: usize = 4;
const COUNT_FEATURES: usize = 2;

/// Two columns are compared if this many of the first [`PROBED_ROWS`] training rows match their answer there.
const FEWEST_MATCHES: usize = 2;
const PROBED_ROWS: usize = 5000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Aspect {
    Wholes,
    Parts,
    /// Of several rows the first is often the main one, like a principal diagnosis.
    FirstWhole,
    FirstParts,
}

#[derive(Clone, Copy, Debug)]
struct Channel {
    slot: Slot,
    aspect: Aspect,
}

fn channels(world: &World, scope: &Scope) -> Vec<Channel> {
    let of_slot = |&slot: &Slot| {
        let has_parts = world.tokens.has_parts(slot.column);
        let fans_out = scope.fans_out(slot);
        let aspects = [
            (Aspect::Wholes, true),
            (Aspect::Parts, has_parts),
            (Aspect::FirstWhole, fans_out),
            (Aspect::FirstParts, fans_out && has_parts),
        ];
        aspects.into_iter().filter_map(move |(aspect, applies)| applies.then_some(Channel { slot, aspect }))
    };
    scope.slots.iter().flat_map(of_slot).collect()
}

/// The distinct tokens of each channel.
fn tokens(channels: &[Channel], around: &Surroundings<'_>) -> Vec<Vec<u32>> {
    let of = |&Channel { slot, aspect }: &Channel| {
        let cells =
            around.cells(slot).take(if matches!(aspect, Aspect::Wholes | Aspect::Parts) { usize::MAX } else { 1 });
        let mut tokens: Vec<u32> = cells
            .flat_map(|cell| if matches!(aspect, Aspect::Parts | Aspect::FirstParts) { cell.parts } else { cell.whole })
            .copied()
            .collect();
        tokens.sort_unstable();
        tokens.dedup();
        tokens
    };
    channels.iter().map(of).collect()
}

/// Ways to group the candidates, each with the group of every one: alone, and for codes also with
/// those that differ only in the last character, and with those of the same length.
fn groupings(world: &World) -> Vec<(&'static str, Vec<u32>)> {
    let Problem { candidates, link, .. } = &*world.problem;
    let by = |name, key: fn(&str) -> String| {
        let mut keys = Names::default();
        let groups: Vec<u32> = candidates.iter().map(|candidate| keys.intern(&key(candidate))).collect();
        (link.is_none() && are_codes(candidates.iter()) && (2..candidates.len()).contains(&keys.len()))
            .then_some((name, groups))
    };
    let stem = by("codes that begin like the candidate", |code| {
        code.char_indices().next_back().map_or("", |(last, _)| &code[..last]).into()
    });
    let length = by("codes as long as the candidate", |code| code.len().to_string());
    [("the candidate", (0..candidates.len() as u32).collect())].into_iter().chain(stem).chain(length).collect()
}

/// For each channel and token, the candidates, or the groups of them, whose descriptions have it.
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
        let mut keys = HashMap::default();
        let mut postings = Vec::new();
        let mut counts = vec![0.0; world.problem.candidates.len()];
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
        let all_rarity = found.iter().map(|&(_, count)| rarity(count)).sum::<f32>().max(1.0);
        let damping = (tokens.len() as f32).sqrt().recip();
        let is_all = candidates.last().is_some_and(|&last| last as usize + 1 == candidates.len());
        for (range, count) in found {
            let postings = &self.postings[range.start as usize..range.end as usize];
            let weight = rarity(count) / all_rarity;
            let per_row = (count + 1.0).recip();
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
                for &posting in postings {
                    if let Ok(place) = candidates.binary_search(&posting.0) {
                        add(place, posting);
                    }
                }
            } else {
                for (place, candidate) in candidates.iter().enumerate() {
                    if let Ok(found) = postings.binary_search_by_key(candidate, |posting| posting.0) {
                        add(place, postings[found]);
                    }
                }
            }
        }
    }
}

/// One block of features: a channel of the asking row, against a channel of what an index describes.
struct Comparison<'a> {
    index: &'a Index,
    row_channel: usize,
    described_channel: usize,
    /// The groups that the candidates are in, ascending.
    groups: &'a [u32],
    /// For each of those, the places of its candidates. None where each candidate is a group of its own.
    members: Option<&'a Lists>,
    /// Whether the index is of the candidates' own rows, and not of training rows that have them.
    is_of_own_rows: bool,
}

pub(crate) struct Matches {
    channels: Vec<Channel>,
    groupings: Vec<(&'static str, Vec<u32>)>,
    own_channels: Vec<Channel>,
    /// Of the candidates' own rows, and the pairs of a channel of the row and one of the candidate.
    own: Option<Index>,
    own_pairs: Vec<[usize; 2]>,
}

impl Matches {
    pub fn new(world: &World) -> Self {
        let mut matches = Self {
            channels: channels(world, &world.scope),
            groupings: groupings(world),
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
        self.groupings.len() * (COUNT_FEATURES + MEASURES * self.channels.len()) + MEASURES * self.own_pairs.len()
    }

    /// The first features, which are of counts alone.
    pub fn count_features(&self) -> usize {
        COUNT_FEATURES * self.groupings.len()
    }

    /// For each grouping, what the training rows `rows` say of their answers.
    pub fn index(&self, world: &World, rows: &[u32]) -> Vec<Index> {
        let described =
            |groups: &[u32]| rows.iter().map(|&row| (row, groups[world.answer(row) as usize])).collect::<Vec<_>>();
        self.groupings
            .iter()
            .map(|(_, groups)| Index::new(world, &world.scope, &self.channels, &described(groups)))
            .collect()
    }

    /// `[features, rows × candidates]`. `candidates` are ascending.
    pub fn features(&self, world: &World, indexes: &[Index], rows: &[u32], candidates: &[u32]) -> Vec<f32> {
        let width = candidates.len();
        let pairs = rows.len() * candidates.len();
        let mut features = Vec::with_capacity(self.len() * pairs);
        let mut grouped = Vec::new();
        for (index, (_, groups)) in indexes.iter().zip(&self.groupings) {
            let groups = || candidates.iter().map(|&candidate| groups[candidate as usize]);
            let counts = || groups().map(|group| index.counts[group as usize]);
            for of_counts in
                [counts().map(f32::ln_1p).collect::<Vec<_>>(), counts().map(|count| f32::from(count == 0.0)).collect()]
            {
                rows.iter().for_each(|_| features.extend_from_slice(&of_counts));
            }
            let mut distinct: Vec<u32> = groups().collect();
            distinct.sort_unstable();
            distinct.dedup();
            let places = groups()
                .zip(0..)
                .map(|(group, place)| [distinct.partition_point(|&other| other < group) as u32, place]);
            let members = (distinct != candidates).then(|| Lists::from_pairs(distinct.len(), places.collect()));
            grouped.push((index, distinct, members));
        }
        features.resize(self.len() * pairs, 0.0);
        let mut comparisons = Vec::new();
        for (index, groups, members) in &grouped {
            comparisons.extend((0..self.channels.len()).map(|channel| Comparison {
                index,
                row_channel: channel,
                described_channel: channel,
                groups,
                members: members.as_ref(),
                is_of_own_rows: false,
            }));
        }
        if let Some(index) = &self.own {
            comparisons.extend(self.own_pairs.iter().map(|&[row_channel, described_channel]| Comparison {
                index,
                row_channel,
                described_channel,
                groups: candidates,
                members: None,
                is_of_own_rows: true,
            }));
        }
        for (i, &row) in rows.iter().enumerate() {
            let tokens = tokens(&self.channels, &world.around(&world.scope, row));
            let blocks = features[self.count_features() * pairs..].chunks_exact_mut(MEASURES * pairs);
            for (comparison, block) in comparisons.iter().zip(blocks) {
                let &Comparison { index, row_channel, described_channel, groups, members, is_of_own_rows } = comparison;
                index.measure(described_channel as u32, &tokens[row_channel], groups, |group, mut measures| {
                    // A candidate has one row of its own, so there the second measure would repeat the first. It is given
                    // only to candidates that no training row has, which lets the model trust their own rows more.
                    if is_of_own_rows && indexes[0].counts[groups[group] as usize] > 0.0 {
                        measures[1] = 0.0;
                    }
                    for &place in members.map_or(&[group as u32][..], |members| members.of(group as u32)) {
                        for (k, measure) in measures.iter().enumerate() {
                            block[k * pairs + i * width + place as usize] += measure;
                        }
                    }
                });
            }
        }
        features
    }

    /// Values that `index` has not seen share one chance of being the answer. The rows of a table each have their own.
    pub fn offsets(world: &World, index: &Index, candidates: &[u32]) -> Vec<f32> {
        let unseen = if world.problem.link.is_some() {
            1
        } else {
            index.counts.iter().filter(|&&count| count == 0.0).count().max(1)
        };
        candidates
            .iter()
            .map(|&candidate| if index.counts[candidate as usize] == 0.0 { -(unseen as f32).ln() } else { 0.0 })
            .collect()
    }

    /// Each pair of columns with the sum of its `weights`, heaviest first.
    pub fn explain(&self, world: &World, weights: &[f32]) -> Vec<(String, f32)> {
        let name = |scope: &Scope, Channel { slot, aspect }| {
            scope.name(&world.problem.database, slot)
                + ["", " (in part)", " (the first)", " (the first, in part)"][aspect as usize]
        };
        let with_rows = self.groupings.iter().flat_map(|(whose, _)| {
            self.channels
                .iter()
                .map(move |&channel| format!("{}, as in the rows of {whose}", name(&world.scope, channel)))
        });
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
            .zip(weights[self.count_features()..].chunks(MEASURES).map(|own| own.iter().sum::<f32>()))
            .collect();
        all.sort_by(|a, b| b.1.total_cmp(&a.1));
        all
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::{assert_near, one_table, sales, things};

    /// Of a value that `count` of `total` descriptions have, `together` of them among the `own` of the candidate.
    fn measures(together: f64, own: f64, count: f64, total: f64) -> [f64; MEASURES] {
        if together == 0.0 {
            return [0.0; MEASURES];
        }
        let weight = ((total + 1.0) / (count + 0.5)).ln().min(1.0);
        let lift = together / own * total / (count + 1.0);
        [weight, weight * together / own, together / (count + 1.0), lift.ln_1p() / 4.0]
    }

    #[test]
    fn features_follow_from_counting_the_rows() {
        let (world, _) = one_table();
        let things = things();
        let matches = Matches::new(&world);
        let described: Vec<u32> = (0..30).collect();
        let asked: Vec<u32> = (30..40).collect();
        let indexes = matches.index(&world, &described);
        for candidates in [&[0, 1, 2][..], &[0, 2], &[1]] {
            let features = matches.features(&world, &indexes, &asked, candidates);
            let pairs = asked.iter().flat_map(|&row| candidates.iter().map(move |&candidate| (row, candidate)));
            for (pair, (row, candidate)) in pairs.enumerate() {
                let count = |fits: &dyn Fn(&[String; 3]) -> bool| {
                    things[..30].iter().filter(|thing| fits(thing)).count() as f64
                };
                let has_candidate = |thing: &[String; 3]| thing[2] == world.problem.candidates.name(candidate);
                let own = count(&has_candidate);
                let mut expected = vec![own.ln_1p(), 0.0];
                for (column, value) in things[row as usize][..2].iter().enumerate() {
                    let has_value = |thing: &[String; 3]| thing[column] == *value;
                    let together = count(&|thing| has_value(thing) && has_candidate(thing));
                    expected.extend(measures(together, own, count(&has_value), 30.0));
                }
                assert_eq!(expected.len(), matches.len());
                for (feature, expected) in expected.into_iter().enumerate() {
                    assert_near(features[feature * asked.len() * candidates.len() + pair], expected, 1e-4);
                }
            }
        }
    }

    #[test]
    fn a_candidate_that_no_row_has_is_matched_by_its_own_row() {
        let (world, _) = sales(&[["3", "Ayr"]]);
        let matches = Matches::new(&world);
        let indexes = matches.index(&world, &world.problem.train);
        // The first sale is in Ayr, where the first and the third shop are.
        let features = matches.features(&world, &indexes, &[0], &[0, 1, 2]);
        for (&found, expected) in features.iter().zip([7f64.ln(), 7f64.ln(), 0.0, 0.0, 0.0, 1.0]) {
            assert_near(found, expected, 1e-6);
        }
        let in_ayr = measures(1.0, 1.0, 2.0, 3.0);
        for (measure, found) in features[features.len() - 3 * MEASURES..].chunks(3).enumerate() {
            assert_near(found[0], if measure == 1 { 0.0 } else { in_ayr[measure] }, 1e-4);
            assert_eq!(found[1], 0.0);
            assert_near(found[2], in_ayr[measure], 1e-4);
        }
    }
}
