//! The true and the false triples of a split. Where it has no false ones, they are made.

use plonge_data::Seed;
use plonge_data::graph::{Graph, HeldOut, Triple};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::model::Side;

/// Draws for one negative: this many among the relation's own entities, then as many among all.
const DRAWS: usize = 20;

pub(super) struct Falsifier<'a> {
    graph: &'a Graph,
    seed: Seed,
    /// The distinct tails, then heads, of each relation in training.
    ends: Vec<[Vec<u32>; 2]>,
}

impl<'a> Falsifier<'a> {
    pub fn new(graph: &'a Graph, seed: u64) -> Self {
        let mut ends = vec![[Vec::new(), Vec::new()]; graph.relations.len()];
        for &fact in &graph.train {
            ends[fact.relation as usize]
                .iter_mut()
                .zip(Side::BOTH)
                .for_each(|(ends, side)| ends.push(side.answer(fact)));
        }
        ends.par_iter_mut().flatten().for_each(|ends| {
            ends.sort_unstable();
            ends.dedup();
        });
        Self { graph, seed: Seed(seed).named("negatives"), ends }
    }

    /// The split's facts, and then its false triples.
    pub fn triples(&self, split: &HeldOut) -> Vec<Triple> {
        let mut triples = [&split.facts[..], &split.negatives].concat();
        if split.negatives.is_empty() {
            triples.par_extend(split.facts.par_iter().filter_map(|&fact| self.corrupt(fact, split)));
        }
        triples
    }

    fn corrupt(&self, fact: Triple, split: &HeldOut) -> Option<Triple> {
        let mut random = self.seed.at(fact.head as usize).at(fact.relation as usize).at(fact.tail as usize).random();
        let draw = |attempt: usize| {
            let end = random.random_range(0..2);
            let typical = self.ends[fact.relation as usize][end].choose(&mut random).filter(|_| attempt < DRAWS);
            let entity =
                typical.copied().unwrap_or_else(|| random.random_range(0..self.graph.summary.trained_entities as u32));
            Side::BOTH[end].triple(Side::BOTH[end].anchor(fact), fact.relation, entity)
        };
        (0..2 * DRAWS)
            .map(draw)
            .find(|&triple| !self.graph.is_fact(triple) && split.facts.binary_search(&triple).is_err())
    }
}
