//! The questions that some facts ask, each with all its true answers.

use foldhash::HashMap;
use plonge_data::graph::{Graph, Triple};

use crate::model::Side;

/// One side of some facts, with every true answer of each.
pub(super) struct Questions {
    pub facts: Vec<Triple>,
    pub side: Side,
    pub candidates: usize,
    list_of_fact: Vec<usize>,
    lists: Vec<Vec<u32>>,
}

impl Questions {
    /// Filtered by the facts of all splits.
    pub fn new(graph: &Graph, facts: &[Triple], side: Side) -> Self {
        Self::filtered_by(graph.facts(), facts, side, graph.entities.len())
    }

    pub fn filtered_by<'a>(
        known: impl Iterator<Item = &'a Triple>,
        facts: &'a [Triple],
        side: Side,
        candidates: usize,
    ) -> Self {
        let key = |fact: Triple| (side.anchor(fact), fact.relation);
        let mut list_of_key = HashMap::default();
        let list_of = |&fact: &Triple| {
            let next = list_of_key.len();
            *list_of_key.entry(key(fact)).or_insert(next)
        };
        let list_of_fact = facts.iter().map(list_of).collect();
        let mut lists = vec![Vec::new(); list_of_key.len()];
        for &fact in known.chain(facts) {
            if let Some(&list) = list_of_key.get(&key(fact)) {
                lists[list].push(side.answer(fact));
            }
        }
        for list in &mut lists {
            list.sort_unstable();
            list.dedup();
        }
        Self { facts: facts.to_vec(), side, candidates, list_of_fact, lists }
    }

    pub fn both_sides(graph: &Graph, facts: &[Triple]) -> [Self; 2] {
        rayon::join(|| Self::new(graph, facts, Side::Tail), || Self::new(graph, facts, Side::Head)).into()
    }

    /// With the facts that are `kept`, by their place.
    pub fn only(&self, kept: impl Fn(usize) -> bool) -> Self {
        let places = (0..self.facts.len()).filter(|&place| kept(place));
        let (facts, list_of_fact) = places.map(|place| (self.facts[place], self.list_of_fact[place])).unzip();
        Self { facts, list_of_fact, lists: self.lists.clone(), ..*self }
    }

    /// Facts that ask the same question share a list of answers.
    pub fn lists(&self) -> usize {
        self.lists.len()
    }

    pub fn list_of(&self, fact: usize) -> usize {
        self.list_of_fact[fact]
    }

    /// Ascending.
    pub fn true_answers(&self, fact: usize) -> &[u32] {
        &self.lists[self.list_of_fact[fact]]
    }
}
