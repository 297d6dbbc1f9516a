//! Random walks as sentences. A walk is a function of its epoch and number, so none is ever stored.

use plonge_data::Seed;
use plonge_data::graph::Graph;
use plonge_data::words::BREAK;
use plonge_engine::Result;
use plonge_engine::train::Shard;
use plonge_words::Sentences;
use rand::seq::SliceRandom;

use super::config::Walking;

/// A prime above any number of edges. Stepping by it visits each of a node's edges once.
const STRIDE: u64 = 4_294_967_311;

/// The counts of tokens are estimated from this many walks, or two for each start if that is more.
const SAMPLED_WALKS: usize = 200_000;

/// The tokens are the entities, then the relations, then the relations read backwards.
pub(super) struct Walks<'a> {
    config: &'a Walking,
    seed: Seed,
    /// Where each entity's edges begin.
    offsets: Vec<usize>,
    /// The token of the relation, and the entity at the other end.
    edges: Vec<[u32; 2]>,
    starts: Vec<u32>,
    counts: Vec<u64>,
}

impl<'a> Walks<'a> {
    pub fn new(graph: &Graph, starts: Option<Vec<u32>>, config: &'a Walking, seed: Seed) -> Self {
        let entities = graph.summary.trained_entities;
        let relations = graph.summary.trained_relations;
        let arcs = || {
            graph.train.iter().flat_map(|triple| {
                let relation = entities as u32 + triple.relation;
                let backwards = (triple.tail, [relation + relations as u32, triple.head]);
                [(triple.head, [relation, triple.tail])].into_iter().chain(config.backwards.then_some(backwards))
            })
        };
        let mut offsets = vec![0; entities + 2];
        arcs().for_each(|(from, _)| offsets[from as usize + 2] += 1);
        (2..offsets.len()).for_each(|i| offsets[i] += offsets[i - 1]);
        let mut edges = vec![[0; 2]; offsets[entities + 1]];
        for (from, edge) in arcs() {
            edges[offsets[from as usize + 1]] = edge;
            offsets[from as usize + 1] += 1;
        }
        let mut starts = starts.unwrap_or_else(|| (0..entities as u32).collect());
        starts.retain(|&start| offsets[start as usize] < offsets[start as usize + 1]);
        starts.shuffle(&mut seed.named("starts").random());
        let mut walks = Self { config, seed: seed.named("walks"), offsets, edges, starts, counts: Vec::new() };
        walks.counts = walks.estimate(entities + 2 * relations);
        walks
    }

    /// In an epoch.
    pub fn len(&self) -> usize {
        self.starts.len() * self.config.per_entity
    }

    fn estimate(&self, tokens: usize) -> Vec<u64> {
        let sampled = SAMPLED_WALKS.max(2 * self.starts.len()).min(self.len());
        let mut counts = vec![0.0; tokens];
        let mut walk = Vec::new();
        for i in 0..sampled {
            let round = (i as u128 * self.config.per_entity as u128 / sampled as u128) as usize;
            walk.clear();
            self.walk(0, round * self.starts.len() + i % self.starts.len(), &mut walk);
            walk.iter().filter(|&&token| token != BREAK).for_each(|&token| counts[token as usize] += 1.0);
        }
        counts.into_iter().map(|count: f64| (count * self.len() as f64 / sampled as f64) as u64).collect()
    }

    /// Appends walk `number`, unless it would repeat an earlier one.
    ///
    /// An entity's walks are dealt out in turn to its edges, those that share an edge to the next
    /// entity's edges, and so on. Walks that are still together at the end are the repeats.
    fn walk(&self, epoch: usize, number: usize, tokens: &mut Vec<u32>) {
        let mut entity = self.starts[number % self.starts.len()];
        let mut turn = (number / self.starts.len()) as u64;
        let begin = tokens.len();
        let mut seed = self.seed.at(epoch).at(entity as usize);
        if !self.config.distinct {
            seed = seed.at(std::mem::take(&mut turn) as usize);
        }
        tokens.push(entity);
        for _ in 0..self.config.depth {
            let edges = &self.edges[self.offsets[entity as usize]..self.offsets[entity as usize + 1]];
            if edges.is_empty() {
                break;
            }
            let choice = (((seed.0 >> 8) + turn * STRIDE) % edges.len() as u64) as usize;
            tokens.extend(edges[choice]);
            entity = edges[choice][1];
            turn /= edges.len() as u64;
            seed = seed.at(choice);
        }
        if turn == 0 { tokens.push(BREAK) } else { tokens.truncate(begin) }
    }
}

impl Sentences for Walks<'_> {
    fn counts(&self) -> &[u64] {
        &self.counts
    }

    fn part(&self, epoch: usize, part: Shard) -> Result<Vec<u32>> {
        let mut tokens = Vec::with_capacity(part.range(self.len()).len() * (2 * self.config.depth + 2));
        part.range(self.len()).for_each(|number| self.walk(epoch, number, &mut tokens));
        Ok(tokens)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use plonge_data::graph::{GraphOptions, GraphSource, Triple};
    use plonge_data::text::Source;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn graph(facts: impl IntoIterator<Item = (u8, u8, u8)>) -> Graph {
        let text = facts.into_iter().map(|(head, relation, tail)| format!("e{head}\tr{relation}\te{tail}\n")).collect();
        let options = GraphOptions { hold_out: Some(0.0), ..GraphOptions::default() };
        GraphSource::from(Source::Memory { name: "graph".into(), text }).read(&options, Seed(0)).unwrap()
    }

    fn sentences(graph: &Graph, config: &Walking) -> Vec<Vec<u32>> {
        let walks = Walks::new(graph, None, config, Seed(1));
        let tokens: Vec<u32> = (0..7).flat_map(|index| walks.part(0, Shard { index, count: 7 }).unwrap()).collect();
        tokens.split(|&token| token == BREAK).filter(|walk| !walk.is_empty()).map(<[u32]>::to_vec).collect()
    }

    #[test]
    fn a_hub_sends_its_walks_along_different_edges() {
        let config = Walking { depth: 3, per_entity: 150, backwards: false, distinct: true, starts: None };
        let walks = sentences(&graph((1..=200).map(|leaf| (0, 0, leaf))), &config);
        assert_eq!(walks.iter().map(|walk| walk[2]).collect::<HashSet<_>>().len(), 150);
        assert_eq!(sentences(&graph([(0, 0, 1)]), &config), [[0, 2, 1]]);
        assert_eq!(sentences(&graph([(0, 0, 1)]), &Walking { distinct: false, ..config }).len(), 150);
    }

    proptest! {
            #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]
            #[test]
            fn walks_follow_facts_and_never_repeat(facts in prop::collection::vec((0..8u8, 0..3u8, 0..8u8), 1..20), backwards: bool) {
                let graph = graph(facts);
                let walks = sentences(&graph, &Walking { depth: 3, per_entity: 20, backwards, distinct: true, starts: None });
                prop_assert_eq!(walks.iter().collect::<HashSet<_>>().len(), walks.len());
    let entities = graph.entities.len() as u32;
    let relations = graph.relations.len() as u32;
                for walk in &walks {
                    let is_dead_end = !backwards && graph.train.iter().all(|fact| Some(&fact.head) != walk.last());
                    prop_assert!(walk.len() == 7 || is_dead_end);
                    for hop in walk.windows(3).step_by(2) {
                        let (head, tail) = if hop[1] < entities + relations { (hop[0], hop[2]) } else { (hop[2], hop[0]) };
                        let fact = Triple { head, relation: (hop[1] - entities) % relations, tail };
                        prop_assert!(graph.is_training_fact(fact));
                    }
                }
            }
        }
}
