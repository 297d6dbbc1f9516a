//! The training facts that most resemble a triple.

use plonge_data::graph::Triple;
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::{Result, rank};
use serde::{Deserialize, Serialize};

use crate::model::TripleModel;
use crate::run::GraphRun;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub head: String,
    pub relation: String,
    pub tail: String,
    /// The mean cosine of the two heads, the two relations and the two tails.
    pub resemblance: f64,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} {} ({:.2})", self.head, self.relation, self.tail, self.resemblance)
    }
}

fn cosine(rows: &Host, a: u32, b: u32) -> f64 {
    if a == b { 1.0 } else { plonge_linear::cosine(rows.row(a), rows.row(b)) }
}

impl<M: TripleModel> GraphRun<M> {
    /// A function from a triple to its best `count` reasons. A reason has the same relation, or
    /// links the same two entities in either direction, and then both ends count as equal.
    pub(crate) fn reasons(&self, count: usize) -> impl Fn(Triple) -> Result<Vec<Reason>> + Sync {
        let tables = (count > 0).then(|| self.model.vectors().map(|table| Host::of(table.all())));
        let graph = &self.graph;
        move |triple| {
            let Some([entities, relations]) = &tables else { return Ok(Vec::new()) };
            let resemblance = |fact: &Triple| {
                let is_same_pair =
                    [[triple.head, triple.tail], [triple.tail, triple.head]].contains(&[fact.head, fact.tail]);
                let of_ends = || cosine(entities, fact.head, triple.head) + cosine(entities, fact.tail, triple.tail);
                let sum = match is_same_pair {
                    true => 2.0 + cosine(relations, fact.relation, triple.relation),
                    false if fact.relation == triple.relation => 1.0 + of_ends(),
                    false => return None,
                };
                (*fact != triple).then_some(sum / 3.0)
            };
            let scored = (0..).zip(&graph.train).filter_map(|(i, fact)| Some((i, resemblance(fact)?)));
            let named = |(i, resemblance): (u32, f64)| {
                let [head, relation, tail] =
                    graph.train[i as usize].names(&graph.entities, &graph.relations).map(str::to_owned);
                Reason { head, relation, tail, resemblance }
            };
            Ok(rank::best(scored.collect(), count)?.into_iter().map(named).collect())
        }
    }
}
