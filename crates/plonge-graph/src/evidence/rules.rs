//! Rules: how often the two ends of a pattern of path are also linked by a relation.

use std::sync::OnceLock;

use foldhash::HashMap;
use plonge_data::files::damaged;
use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::{Seed, Store};
use plonge_engine::Result;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::paths::{self, Bundle, Pattern};
use crate::config::{EvidenceOptions, LONGEST_PATH};
use crate::index::{Directed, Index};

/// Mining follows at most this many paths, from a sample of the entities if need be.
const MOST_PATHS: usize = 400_000_000;
/// In such a sample, each directed relation gets this many starts before any other entity is taken.
const STARTS_FOR_A_RELATION: usize = 200;
/// Those that held most often are kept.
const MOST_RULES: usize = 400_000;
const FEWEST_RULES: usize = 10_000;
const RULES_FOR_AN_EDGE: usize = 10;
const FEWEST_HELD: u32 = 2;

/// A pair is the start and the end of at least one path of the pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Counts {
    /// The pairs that the relation links too.
    pub held: u32,
    /// The pairs whose start has that relation to anything. Of the others nothing is known.
    pub cases: u32,
    pub pairs: u32,
}

type Key = (Directed, Pattern);

pub(crate) struct Rules {
    /// Ascending.
    all: Vec<(Key, Counts)>,
    by_relation: Vec<OnceLock<HashMap<Pattern, Counts>>>,
}

/// What one thread needs to go from start to start.
struct Walker<'a> {
    index: &'a Index,
    options: &'a EvidenceOptions,
    bundles: Vec<Bundle>,
    /// For each entity, the last `mark` that it was given.
    marks: Vec<u64>,
    mark: u64,
}

impl<'a> Walker<'a> {
    fn new(index: &'a Index, options: &'a EvidenceOptions) -> Self {
        Self { index, options, bundles: Vec::new(), marks: vec![0; index.entities()], mark: 0 }
    }

    fn count_held(&mut self, start: u32, held: &mut HashMap<Key, u32>) {
        let index = self.index;
        paths::list(index, start, self.options, &mut self.bundles);
        let edges =
            index.fans(start).flat_map(|fan| index.ends(fan).iter().map(move |&end| (end, index.direction(fan))));
        let mut edges: Vec<(u32, Directed)> = edges.collect();
        edges.sort_unstable();
        self.mark += 1;
        edges.iter().for_each(|&(end, _)| self.marks[end as usize] = self.mark);
        let mut closed = Vec::new();
        for bundle in &self.bundles {
            let is_neighbour = |end: &&u32| self.marks[**end as usize] == self.mark && bundle.may_end_at(**end);
            closed.extend(index.ends(bundle.fan).iter().filter(is_neighbour).map(|&end| (bundle.pattern, end)));
        }
        closed.sort_unstable();
        closed.dedup();
        for (pattern, end) in closed {
            let links =
                edges[edges.partition_point(|&(own, _)| own < end)..].iter().take_while(|&&(own, _)| own == end);
            for &(_, directed) in links.filter(|&&(_, directed)| !pattern.is_just(directed)) {
                *held.entry((directed, pattern)).or_default() += 1;
            }
        }
    }

    /// `rules` has those of each pattern: a directed relation and a place in `counts`.
    fn count_cases(&mut self, start: u32, rules: &HashMap<Pattern, Vec<(Directed, usize)>>, counts: &mut [Counts]) {
        let index = self.index;
        paths::list(index, start, self.options, &mut self.bundles);
        self.bundles.retain(|bundle| rules.contains_key(&bundle.pattern));
        self.bundles.sort_unstable_by_key(|bundle| bundle.pattern);
        for alike in self.bundles.chunk_by(|a, b| a.pattern == b.pattern) {
            self.mark += 1;
            let mut ends = 0;
            for bundle in alike {
                for &end in index.ends(bundle.fan).iter().filter(|&&end| bundle.may_end_at(end)) {
                    ends += u32::from(std::mem::replace(&mut self.marks[end as usize], self.mark) != self.mark);
                }
            }
            for &(directed, place) in &rules[&alike[0].pattern] {
                counts[place].pairs += ends;
                counts[place].cases += if index.fan(start, directed).is_some() { ends } else { 0 };
            }
        }
    }
}

fn starts(index: &Index, most: usize, seed: Seed) -> Vec<u32> {
    let mut entities: Vec<u32> = (0..index.entities() as u32).collect();
    entities.shuffle(&mut seed.random());
    let mut taken = vec![0; index.directions()];
    let is_needed = |&entity: &u32| {
        let own = || index.fans(entity).map(|fan| index.direction(fan).0 as usize);
        let is_needed = own().any(|directed| taken[directed] < STARTS_FOR_A_RELATION);
        own().for_each(|directed| taken[directed] += usize::from(is_needed));
        is_needed
    };
    let (needed, others): (Vec<u32>, Vec<u32>) = entities.into_iter().partition(is_needed);
    needed.into_iter().chain(others).take(most).collect()
}

impl Rules {
    fn new(all: Vec<(Key, Counts)>, directions: usize) -> Self {
        Self { all, by_relation: (0..directions).map(|_| OnceLock::new()).collect() }
    }

    /// The first pass finds the rules that hold at all, so that the second counts the cases of those alone.
    pub fn mine(index: &Index, options: &EvidenceOptions, seed: Seed) -> Self {
        let starts = starts(index, MOST_PATHS / options.paths, seed.named("starts"));
        let parts = || starts.par_chunks(starts.len().div_ceil(4 * rayon::current_num_threads()));
        let count_held = |starts: &[u32]| {
            let mut walker = Walker::new(index, options);
            let mut held = HashMap::default();
            starts.iter().for_each(|&start| walker.count_held(start, &mut held));
            held
        };
        let merge = |mut all: HashMap<Key, u32>, part: HashMap<Key, u32>| {
            part.into_iter().for_each(|(key, held)| *all.entry(key).or_default() += held);
            all
        };
        let held = parts().map(count_held).reduce_with(merge).unwrap_or_default();
        let mut held: Vec<(Key, u32)> = held.into_iter().filter(|&(_, held)| held >= FEWEST_HELD).collect();
        held.par_sort_unstable_by_key(|&(key, held)| (std::cmp::Reverse(held), key));
        held.truncate((RULES_FOR_AN_EDGE * index.edge_count()).clamp(FEWEST_RULES, MOST_RULES));
        held.par_sort_unstable();

        let mut by_pattern = HashMap::<Pattern, Vec<(Directed, usize)>>::default();
        for (place, &((directed, pattern), _)) in held.iter().enumerate() {
            by_pattern.entry(pattern).or_default().push((directed, place));
        }
        let count_cases = |starts: &[u32]| {
            let mut walker = Walker::new(index, options);
            let mut counts = vec![Counts::default(); held.len()];
            starts.iter().for_each(|&start| walker.count_cases(start, &by_pattern, &mut counts));
            counts
        };
        let add = |mut all: Vec<Counts>, part: Vec<Counts>| {
            for (all, part) in all.iter_mut().zip(part) {
                all.cases += part.cases;
                all.pairs += part.pairs;
            }
            all
        };
        let counts = parts().map(count_cases).reduce_with(add).unwrap_or_default();
        let all = held.into_iter().zip(counts).map(|((key, held), counts)| (key, Counts { held, ..counts }));
        Self::new(all.collect(), index.directions())
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// Those that predict `directed`.
    pub fn of(&self, directed: Directed) -> &HashMap<Pattern, Counts> {
        self.by_relation[directed.0 as usize].get_or_init(|| {
            let from = &self.all[self.all.partition_point(|((own, _), _)| *own < directed)..];
            from.iter()
                .take_while(|((own, _), _)| *own == directed)
                .map(|&((_, pattern), counts)| (pattern, counts))
                .collect()
        })
    }

    /// A row is the directed relation, the three counts and the pattern.
    pub fn save(&self, store: &Store, name: &str) -> Result<()> {
        let row = |&((directed, pattern), Counts { held, cases, pairs }): &(Key, Counts)| {
            [directed.0, held, cases, pairs].into_iter().chain(pattern.0)
        };
        let rows: Vec<u32> = self.all.iter().flat_map(row).collect();
        Ok(tensor_file::write(store, name, vec![Entry::new("rules", &rows, 4 + LONGEST_PATH)], None)?)
    }

    pub fn load(store: &Store, name: &str, directions: usize) -> Result<Self> {
        let file = TensorFile::open(store, name)?;
        let rule = |[directed, held, cases, pairs, pattern @ ..]: [u32; 4 + LONGEST_PATH]| {
            ((Directed(directed), Pattern(pattern)), Counts { held, cases, pairs })
        };
        let all: Vec<(Key, Counts)> = file.read::<u32, _>("rules")?.into_iter().map(rule).collect();
        if !all.is_sorted_by_key(|&(key, _)| key) {
            return Err(damaged(file.path(), "its rules are out of order").into());
        }
        Ok(Self::new(all, directions))
    }
}
