//! The figure to beat: rank entities by how often they answer the relation in training.

use foldhash::HashMap;
use plonge_data::graph::Graph;
use plonge_engine::rank::rank_by_count;
use rayon::slice::ParallelSliceMut;

use super::questions::Questions;

pub(super) fn ranks(graph: &Graph, questions: &Questions) -> Vec<f64> {
    // Sorted, so that a large graph needs no map of all its pairs.
    let mut pairs: Vec<[u32; 2]> =
        graph.train.iter().map(|&fact| [fact.relation, questions.side.answer(fact)]).collect();
    pairs.par_sort_unstable_by_key(|&[relation, entity]| u64::from(relation) << 32 | u64::from(entity));
    let mut ascending = vec![Vec::new(); graph.relations.len()];
    pairs.chunk_by(|a, b| a == b).for_each(|same| ascending[same[0][0] as usize].push(same.len() as u32));
    ascending.iter_mut().for_each(|counts| counts.sort_unstable());
    let mut counts: HashMap<[u32; 2], u32> = HashMap::default();
    let mut counted = vec![false; questions.lists()];
    for (i, fact) in questions
        .facts
        .iter()
        .enumerate()
        .filter(|&(i, _)| !std::mem::replace(&mut counted[questions.list_of(i)], true))
    {
        counts.extend(questions.true_answers(i).iter().map(|&entity| ([fact.relation, entity], 0)));
    }
    for same in pairs.chunk_by(|a, b| a == b) {
        if let Some(count) = counts.get_mut(&same[0]) {
            *count = same.len() as u32;
        }
    }
    let rank = |(i, &fact): (usize, &plonge_data::graph::Triple)| {
        let count = |entity: u32| counts[&[fact.relation, entity]];
        let mut filtered: Vec<u32> = questions.true_answers(i).iter().map(|&entity| count(entity)).collect();
        filtered.sort_unstable();
        rank_by_count(
            count(questions.side.answer(fact)),
            questions.candidates,
            &ascending[fact.relation as usize],
            &filtered,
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
        let graph = crate::config::Data { path: "sample:world".into(), ..Default::default() }
            .read(0, &Default::default(), None)
            .unwrap();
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
                let others = (0..graph.entities.len() as u32)
                    .filter(|&entity| !graph.is_fact(side.triple(side.anchor(fact), fact.relation, entity)));
                let places: f64 =
                    others.map(count).map(|count| if count == own { 0.5 } else { f64::from(count > own) }).sum();
                assert_eq!(found, 1.0 + places);
            }
        }
    }
}
