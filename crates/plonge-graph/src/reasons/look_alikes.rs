//! The training facts that most resemble a triple, which is all that an embedding alone can show.

use plonge_data::Lists;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::host::Host;
use plonge_engine::{Result, rank};
use serde::{Deserialize, Serialize};

use crate::fact::Fact;
use crate::index::{Index, Question, spread};
use crate::model::Side;

/// Of the relation's facts, this many are compared, and as many of those that share the head and that share the tail.
const COMPARED: usize = 256;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LookAlike {
    #[serde(flatten)]
    pub fact: Fact,
    /// The mean cosine of the two heads, the two relations and the two tails.
    pub resemblance: f64,
}

pub(crate) struct LookAlikes<'a> {
    pub graph: &'a Graph,
    pub index: &'a Index,
    /// The places of each relation's training facts.
    pub by_relation: &'a Lists,
    /// Of the entities and of the relations.
    pub vectors: [Host; 2],
}

fn cosine(rows: &Host, a: u32, b: u32) -> f64 {
    if a == b { 1.0 } else { plonge_linear::cosine(rows.row(a), rows.row(b)) }
}

impl LookAlikes<'_> {
    /// Each has the same relation, or links the same two entities in either direction, and then both ends count as equal.
    pub fn of(&self, triple: Triple, count: usize) -> Result<Vec<LookAlike>> {
        let Self { graph, index, by_relation, vectors: [entities, relations] } = self;
        let mut facts: Vec<Triple> =
            spread(by_relation.of(triple.relation), COMPARED).map(|place| graph.train[place as usize]).collect();
        for question in Side::BOTH.map(|side| Question::of(triple, side)) {
            facts.extend(spread(index.answers(question), COMPARED).map(|answer| question.answered(answer)));
        }
        let links = index.fans(triple.head).filter(|&fan| index.ends(fan).binary_search(&triple.tail).is_ok());
        facts.extend(links.map(|fan| index.direction(fan).triple(triple.head, triple.tail)));
        facts.retain(|&fact| fact != triple);
        facts.sort_unstable();
        facts.dedup();

        let resemblance = |fact: &Triple| {
            let is_same_pair =
                [[triple.head, triple.tail], [triple.tail, triple.head]].contains(&[fact.head, fact.tail]);
            let sum = match is_same_pair {
                true => 2.0 + cosine(relations, fact.relation, triple.relation),
                false => 1.0 + cosine(entities, fact.head, triple.head) + cosine(entities, fact.tail, triple.tail),
            };
            sum / 3.0
        };
        let named =
            |(place, resemblance): (u32, f64)| LookAlike { fact: Fact::new(graph, facts[place as usize]), resemblance };
        Ok(rank::best((0..).zip(facts.iter().map(resemblance)).collect(), count)?.into_iter().map(named).collect())
    }
}
