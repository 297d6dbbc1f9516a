//! What the training facts say about each relation.

use foldhash::HashMap;
use serde::Serialize;

use super::Graph;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum RelationKind {
    #[serde(rename = "1-1")]
    OneToOne,
    #[serde(rename = "1-n")]
    OneToMany,
    #[serde(rename = "n-1")]
    ManyToOne,
    #[serde(rename = "n-n")]
    ManyToMany,
}

impl std::fmt::Display for RelationKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(["1-1", "1-n", "n-1", "n-n"][*self as usize])
    }
}

/// A relation's number of facts, and of distinct heads and tails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RelationShape {
    pub facts: usize,
    pub heads: usize,
    pub tails: usize,
}

impl RelationShape {
    /// A side is "many" from 1.5 entities on average (Bordes et al. 2013).
    pub fn kind(self) -> RelationKind {
        let many = |others: usize| self.facts > 0 && 2 * self.facts >= 3 * others;
        match (many(self.tails), many(self.heads)) {
            (false, false) => RelationKind::OneToOne,
            (false, true) => RelationKind::OneToMany,
            (true, false) => RelationKind::ManyToOne,
            (true, true) => RelationKind::ManyToMany,
        }
    }

    /// How often `bern` corrupts the head: tph / (tph + hpt) (Wang et al. 2014).
    pub fn head_corruption_rate(self) -> f64 {
        self.tails as f64 / (self.heads + self.tails).max(1) as f64
    }
}

/// `share` of the facts of `relation` are facts of `inverse` read backwards. The two may be one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inverse {
    pub relation: u32,
    pub inverse: u32,
    pub share: f64,
}

impl Graph {
    pub fn relation_shapes(&self) -> Vec<RelationShape> {
        let mut shapes = vec![RelationShape::default(); self.relations.len()];
        for run in self.train.chunk_by(|a, b| (a.head, a.relation) == (b.head, b.relation)) {
            let shape = &mut shapes[run[0].relation as usize];
            shape.facts += run.len();
            shape.heads += 1;
        }
        let mut tails: Vec<(u32, u32)> = self.train.iter().map(|triple| (triple.relation, triple.tail)).collect();
        rayon::slice::ParallelSliceMut::par_sort_unstable(&mut tails[..]);
        for run in tails.chunk_by(|a, b| a == b) {
            shapes[run[0].0 as usize].tails += 1;
        }
        shapes
    }

    /// Relations that mirror another or themselves in nine facts out of ten, which makes their
    /// held-out facts easy to guess. Judged on an even sample of at most 20,000 facts.
    pub fn inverse_relations(&self) -> Vec<Inverse> {
        let mut sampled = vec![0usize; self.relations.len()];
        let mut by_reversed_pair = HashMap::<(u32, u32), Vec<u32>>::default();
        for triple in self
            .train
            .iter()
            .step_by(self.train.len().div_ceil(20_000).max(1))
            .filter(|triple| triple.head != triple.tail)
        {
            sampled[triple.relation as usize] += 1;
            by_reversed_pair.entry((triple.tail, triple.head)).or_default().push(triple.relation);
        }
        let mut mirrored = HashMap::<(u32, u32), usize>::default();
        for triple in self.facts() {
            for &relation in by_reversed_pair.get(&(triple.head, triple.tail)).into_iter().flatten() {
                *mirrored.entry((relation, triple.relation)).or_default() += 1;
            }
        }
        let mut inverses: Vec<Inverse> = mirrored
            .into_iter()
            .filter(|&(_, count)| count >= 5)
            .map(|((relation, inverse), count)| Inverse {
                relation,
                inverse,
                share: count as f64 / sampled[relation as usize] as f64,
            })
            .filter(|found| found.share >= 0.9)
            .collect();
        inverses.sort_by_key(|found| (found.relation, found.inverse));
        inverses
    }
}
