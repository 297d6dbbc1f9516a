//! The figure to beat: rank entities by how often they answer the relation in training.

use foldhash::HashMap;
use plonge_data::graph::Graph;
use plonge_engine::rank::rank_by_count;

use super::links::Questions;

pub(super) fn ranks(graph: &Graph, questions: &Questions) -> Vec<f64> {
    let mut counts = HashMap::<(u32, u32), u32>::default();
    for &fact in &graph.train {
        *counts.entry((fact.relation, questions.side.answer(fact))).or_default() += 1;
    }
    let mut ascending = vec![Vec::new(); graph.relations.len()];
    counts.iter().for_each(|(&(relation, _), &count)| ascending[relation as usize].push(count));
    ascending.iter_mut().for_each(|counts| counts.sort_unstable());

    let rank = |(i, &fact): (usize, &plonge_data::graph::Triple)| {
        let count = |entity: u32| counts.get(&(fact.relation, entity)).copied().unwrap_or(0);
        let mut excused: Vec<u32> = questions.true_answers(i).iter().map(|&entity| count(entity)).collect();
        excused.sort_unstable();
        rank_by_count(
            count(questions.side.answer(fact)),
            questions.candidates,
            &ascending[fact.relation as usize],
            &excused,
        )
    };
    questions.facts.iter().enumerate().map(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Side;

    #[test]
    fn matches_counting_every_candidate() {
        let graph = crate::config::Data { path: "sample:world".into(), ..Default::default() }.read(0).unwrap();
        for side in Side::BOTH {
            for (&fact, found) in
                graph.test.facts.iter().zip(ranks(&graph, &Questions::new(&graph, &graph.test.facts, side)))
            {
                let count = |entity| {
                    graph
                        .train
                        .iter()
                        .filter(|&&other| other.relation == fact.relation && side.answer(other) == entity)
                        .count()
                };
                let own = count(side.answer(fact));
                let rivals = (0..graph.entities.len() as u32)
                    .filter(|&entity| !graph.is_fact(side.triple(side.anchor(fact), fact.relation, entity)));
                let places: f64 =
                    rivals.map(count).map(|count| if count == own { 0.5 } else { f64::from(count > own) }).sum();
                assert_eq!(found, 1.0 + places);
            }
        }
    }
}
