//! A graph with more training facts, or with fewer.

use rayon::slice::ParallelSliceMut;

use super::{Graph, HeldOut, Nodes, Summary, Triple};
use crate::Names;

impl Graph {
    /// This graph with the training facts that are `kept`, by their place, and with nothing held out. Every name keeps
    /// its id.
    #[must_use]
    pub fn training_on(&self, kept: impl Fn(usize) -> bool) -> Self {
        fn part<T: Copy>(all: &[T], kept: impl Fn(usize) -> bool) -> Vec<T> {
            all.iter().enumerate().filter(|&(place, _)| kept(place)).map(|(_, &item)| item).collect()
        }
        Self {
            train: part(&self.train, &kept),
            weights: part(&self.weights, &kept),
            valid: HeldOut::default(),
            test: HeldOut::default(),
            ..self.clone()
        }
    }

    /// This graph with `facts` among its training facts. They have the ids of `names`, which begin with this graph's
    /// entities. Those that training saw keep their ids, and those that only `facts` have follow them.
    #[must_use]
    pub fn with_facts(&self, names: &Names, facts: &[Triple]) -> (Self, Vec<Triple>) {
        let old = self.summary.trained_entities as u32;
        let mut is_new = vec![false; names.len()];
        for entity in facts.iter().flat_map(|fact| [fact.head, fact.tail]) {
            is_new[entity as usize] = entity >= old;
        }
        let (entities, ids) = names.sorted_by(|id| (id.min(old), !is_new[id as usize]));
        let relations: Vec<u32> = (0..self.relations.len() as u32).collect();
        let renumbered = |triples: &[Triple]| {
            let mut triples: Vec<Triple> = triples.iter().map(|triple| triple.renumbered(&ids, &relations)).collect();
            triples.par_sort();
            triples.dedup();
            triples
        };
        let added = renumbered(facts);
        let held_out = |split: &HeldOut| {
            let mut facts = renumbered(&split.facts);
            facts.retain(|fact| added.binary_search(fact).is_err());
            HeldOut { facts, negatives: renumbered(&split.negatives) }
        };
        let trained_entities = old as usize + is_new.iter().filter(|&&is_new| is_new).count();
        let mut graph = Self {
            entities,
            train: renumbered(&[&self.train[..], facts].concat()),
            weights: Vec::new(),
            valid: held_out(&self.valid),
            test: held_out(&self.test),
            summary: Summary { trained_entities, ..self.summary.clone() },
            ..self.clone()
        };
        graph.nodes = Nodes::of(&graph).into();
        (graph, added)
    }
}
