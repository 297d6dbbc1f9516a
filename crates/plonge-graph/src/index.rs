//! The training facts by entity and by relation, in both directions.

use std::ops::Range;

use plonge_data::graph::{Graph, Triple};
use rayon::prelude::*;

use crate::model::Side;

/// A relation that is followed towards one of its sides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Directed(pub u32);

impl Directed {
    pub fn new(relation: u32, towards: Side) -> Self {
        Self(2 * relation + u32::from(towards == Side::Head))
    }

    pub fn relation(self) -> u32 {
        self.0 / 2
    }

    pub fn side(self) -> Side {
        Side::BOTH[self.0 as usize % 2]
    }

    pub fn reversed(self) -> Self {
        Self(self.0 ^ 1)
    }

    pub fn triple(self, from: u32, to: u32) -> Triple {
        self.side().triple(from, self.relation(), to)
    }
}

/// Where does `directed` lead from `anchor`?
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Question {
    pub directed: Directed,
    pub anchor: u32,
}

impl Question {
    /// The one that `side` of `fact` answers.
    pub fn of(fact: Triple, side: Side) -> Self {
        Self { directed: Directed::new(fact.relation, side), anchor: side.anchor(fact) }
    }

    pub fn answered(self, answer: u32) -> Triple {
        self.directed.triple(self.anchor, answer)
    }
}

/// The edges that leave one entity by one directed relation, as a number.
pub(crate) type Fan = u32;

/// Each fact is two edges. They are ordered by entity, then by directed relation, and then by their other end.
pub(crate) struct Index {
    /// Of each entity, and then the number of fans.
    first_fans: Vec<Fan>,
    /// Of each fan, and then the number of edges.
    first_edges: Vec<u32>,
    directions: Vec<Directed>,
    ends: Vec<u32>,
    /// For each edge, the fan that holds its reverse.
    returns: Vec<Fan>,
    relations: usize,
}

impl Index {
    pub fn new(graph: &Graph) -> Self {
        let entities = graph.summary.trained_entities;
        let mut starts = vec![0u32; entities + 1];
        for entity in graph.train.iter().flat_map(|fact| [fact.head, fact.tail]) {
            starts[entity as usize + 1] += 1;
        }
        (0..entities).for_each(|entity| starts[entity + 1] += starts[entity]);
        let mut edges = vec![(Directed(0), 0); 2 * graph.train.len()];
        let mut next = starts.clone();
        for (&fact, side) in graph.train.iter().flat_map(|fact| Side::BOTH.map(|side| (fact, side))) {
            let place = &mut next[side.anchor(fact) as usize];
            edges[*place as usize] = (Directed::new(fact.relation, side), side.answer(fact));
            *place += 1;
        }
        let mut rest = &mut edges[..];
        let own_edges = |bounds: &[u32]| rest.split_off_mut(..(bounds[1] - bounds[0]) as usize).unwrap_or_default();
        let mut by_entity: Vec<_> = starts.windows(2).map(own_edges).collect();
        // The facts are sorted, so the ends of a fan already are.
        by_entity.par_iter_mut().for_each(|edges| edges.sort_by_key(|&(directed, _)| directed));

        let mut index = Self {
            first_fans: vec![0],
            first_edges: vec![0],
            directions: Vec::new(),
            ends: Vec::with_capacity(2 * graph.train.len()),
            returns: Vec::new(),
            relations: graph.summary.trained_relations,
        };
        for own in by_entity {
            for fan in own.chunk_by(|a, b| a.0 == b.0) {
                index.directions.push(fan[0].0);
                index.ends.extend(fan.iter().map(|&(_, end)| end));
                index.first_edges.push(index.ends.len() as u32);
            }
            index.first_fans.push(index.directions.len() as Fan);
        }
        let reverse =
            |(directed, end): (Directed, u32)| index.fan(end, directed.reversed()).expect("each fact is two edges");
        let returns = edges.into_par_iter().map(reverse).collect();
        Self { returns, ..index }
    }

    pub fn entities(&self) -> usize {
        self.first_fans.len() - 1
    }

    /// Twice the relations.
    pub fn directions(&self) -> usize {
        2 * self.relations
    }

    pub fn edge_count(&self) -> usize {
        self.ends.len()
    }

    pub fn fan_count(&self) -> usize {
        self.directions.len()
    }

    /// An entity that training did not see has none.
    #[inline]
    pub fn fans(&self, entity: u32) -> Range<Fan> {
        self.first_fans.get(entity as usize..entity as usize + 2).map_or(0..0, |bounds| bounds[0]..bounds[1])
    }

    #[inline]
    pub fn fan(&self, entity: u32, directed: Directed) -> Option<Fan> {
        let fans = self.fans(entity);
        let place = self.directions[fans.start as usize..fans.end as usize].binary_search(&directed).ok()?;
        Some(fans.start + place as Fan)
    }

    #[inline]
    pub fn direction(&self, fan: Fan) -> Directed {
        self.directions[fan as usize]
    }

    #[inline]
    fn edges(&self, fans: Range<Fan>) -> Range<usize> {
        self.first_edges[fans.start as usize] as usize..self.first_edges[fans.end as usize] as usize
    }

    /// Ascending.
    #[inline]
    pub fn ends(&self, fan: Fan) -> &[u32] {
        &self.ends[self.edges(fan..fan + 1)]
    }

    /// The entity that `fan` leaves.
    pub fn owner(&self, fan: Fan) -> u32 {
        self.first_fans.partition_point(|&first| first <= fan) as u32 - 1
    }

    /// Ascending.
    #[inline]
    pub fn answers(&self, question: Question) -> &[u32] {
        self.fan(question.anchor, question.directed).map_or(&[], |fan| self.ends(fan))
    }

    /// For each fact of `entity`, the fan of all who share it: who have that relation to that other entity.
    #[inline]
    pub fn shared_facts(&self, entity: u32) -> &[Fan] {
        &self.returns[self.edges(self.fans(entity))]
    }

    pub fn degree(&self, entity: u32) -> usize {
        self.edges(self.fans(entity)).len()
    }
}

/// At most `most` of `items`, evenly spread.
#[inline]
pub(crate) fn spread<T: Copy>(items: &[T], most: usize) -> impl ExactSizeIterator<Item = T> + Clone {
    let step = if items.len() <= most { 1 } else { items.len().div_ceil(most) };
    items.iter().copied().step_by(step)
}
