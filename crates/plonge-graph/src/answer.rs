//! Questions by name.

use plonge_data::Names;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::family::Wanted;
use plonge_engine::host::Host;
use plonge_engine::ops::Pairing;
use plonge_engine::vectors::trained_id;
use plonge_engine::{Error, Result, rank};
use rayon::prelude::*;
use serde::Serialize;

use crate::model::{Side, TripleModel};
use crate::reasons::Reason;
use crate::run::GraphRun;

/// Queries and candidates that are scored at once.
const BLOCK_QUERIES: usize = 128;
const BLOCK_CANDIDATES: usize = 2048;

/// A name that completes a triple.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Answer {
    pub name: String,
    /// Higher is better. Scores compare only within one question.
    pub score: f64,
    /// Whether this answer was trained on.
    pub known: bool,
    /// As in [`Verdict`].
    pub probability: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
}

/// What the model makes of a whole triple.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    pub score: f64,
    pub known: bool,
    /// Whether the score passes its relation's threshold. None without validation data.
    pub plausible: Option<bool>,
    /// The share of the validation triples with such a score that are true. None without any.
    pub probability: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
}

/// A triple with ids, and which part of it is missing. That part's id means nothing.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Query {
    pub triple: Triple,
    pub gap: Option<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    Entity(Side),
    Relation,
}

impl Gap {
    pub fn fill(self, triple: Triple, id: u32) -> Triple {
        match self {
            Self::Entity(side) => side.triple(side.anchor(triple), triple.relation, id),
            Self::Relation => Triple { relation: id, ..triple },
        }
    }
}

impl<M: TripleModel> GraphRun<M> {
    /// The best tails of (`head`, `relation`, ?).
    pub fn tails(&self, head: &str, relation: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        self.complete_one([Some(head), Some(relation), None], wanted)
    }

    /// The best heads of (?, `relation`, `tail`).
    pub fn heads(&self, relation: &str, tail: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        self.complete_one([None, Some(relation), Some(tail)], wanted)
    }

    /// The best relations of (`head`, ?, `tail`).
    pub fn relations(&self, head: &str, tail: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        self.complete_one([Some(head), None, Some(tail)], wanted)
    }

    /// Judges `[head, relation, tail]` triples, and gives this many `reasons` for each.
    pub fn judge(&self, triples: &[[&str; 3]], reasons: usize) -> Result<Vec<Verdict>> {
        self.verdicts(
            &triples.iter().map(|names| Ok(self.query(names.map(Some))?.triple)).collect::<Result<Vec<_>>>()?,
            reasons,
        )
    }

    fn complete_one(&self, names: [Option<&str>; 3], wanted: &Wanted) -> Result<Vec<Answer>> {
        let query = self.query(names)?;
        for name in wanted.candidates.iter().flatten() {
            self.id(query.gap == Some(Gap::Relation), name)?;
        }
        Ok(self.complete(&[query], wanted)?.concat())
    }

    /// The relations or the entities, with how many of them were trained.
    fn names(&self, of_relation: bool) -> (&'static str, &Names, usize) {
        let Graph { entities, relations, summary, .. } = &self.graph;
        match of_relation {
            true => ("relation", relations, summary.trained_relations),
            false => ("entity", entities, summary.trained_entities),
        }
    }

    pub(crate) fn find(&self, of_relation: bool, name: &str) -> Option<u32> {
        let (_, names, trained) = self.names(of_relation);
        names.id(self.graph.summary.prefixes.meant(names, name)).filter(|&id| (id as usize) < trained)
    }

    /// Like [`GraphRun::find`], with an error that offers the nearest spellings.
    pub(crate) fn id(&self, of_relation: bool, name: &str) -> Result<u32> {
        let (kind, names, trained) = self.names(of_relation);
        trained_id(kind, names, trained, self.graph.summary.prefixes.meant(names, name))
    }

    pub(crate) fn query(&self, names: [Option<&str>; 3]) -> Result<Query> {
        let gap = match names {
            [Some(_), Some(_), Some(_)] => None,
            [Some(_), Some(_), None] => Some(Gap::Entity(Side::Tail)),
            [None, Some(_), Some(_)] => Some(Gap::Entity(Side::Head)),
            [Some(_), None, Some(_)] => Some(Gap::Relation),
            _ => return Err(Error::usage("a question needs at least two of head, relation and tail")),
        };
        let id = |part: usize| names[part].map_or(Ok(0), |name| self.id(part == 1, name));
        Ok(Query { triple: Triple { head: id(0)?, relation: id(1)?, tail: id(2)? }, gap })
    }

    pub(crate) fn verdicts(&self, triples: &[Triple], reasons: usize) -> Result<Vec<Verdict>> {
        let (scale, reasons) = (self.calibration()?.map(|calibration| &calibration.whole), self.reasons(reasons));
        let verdict = |(&triple, score): (&Triple, f64)| {
            Ok(Verdict {
                score,
                known: self.graph.is_training_fact(triple),
                plausible: scale.map(|scale| scale.margin(triple.relation, score) > 0.0),
                probability: scale.map(|scale| scale.probability(triple.relation, score)),
                reasons: reasons(triple)?,
            })
        };
        triples.par_iter().zip(self.scorer().triples(triples)?).map(verdict).collect()
    }

    /// The answers of each query, in order. A whole triple has none.
    pub(crate) fn complete(&self, queries: &[Query], wanted: &Wanted) -> Result<Vec<Vec<Answer>>> {
        let mut answers = vec![Vec::new(); queries.len()];
        self.calibration()?;
        for gap in [Gap::Entity(Side::Tail), Gap::Entity(Side::Head), Gap::Relation] {
            let asked = queries.iter().enumerate().filter(|(_, query)| query.gap == Some(gap));
            let (places, triples): (Vec<usize>, Vec<Triple>) =
                asked.map(|(place, query)| (place, query.triple)).unzip();
            if triples.is_empty() {
                continue;
            }
            let candidates = self.candidates(gap, wanted);
            let blocks = triples.par_chunks(BLOCK_QUERIES).map(|triples| self.best(triples, gap, &candidates, wanted));
            for (place, best) in places.into_iter().zip(blocks.collect::<Result<Vec<_>>>()?.into_iter().flatten()) {
                answers[place] = best;
            }
        }
        Ok(answers)
    }

    /// The answers to `query` that were trained on.
    pub(crate) fn known_answers(&self, query: Query) -> Vec<&str> {
        let Some(gap) = query.gap else { return Vec::new() };
        let (_, names, trained) = self.names(gap == Gap::Relation);
        let known = (0..trained as u32).filter(|&id| self.graph.is_training_fact(gap.fill(query.triple, id)));
        known.map(|id| names.name(id)).collect()
    }

    /// One list of candidates may serve questions for entities and for relations, and each takes its own.
    fn candidates(&self, gap: Gap, wanted: &Wanted) -> Vec<u32> {
        let of_relation = gap == Gap::Relation;
        let Some(names) = &wanted.candidates else { return (0..self.names(of_relation).2 as u32).collect() };
        let mut ids: Vec<u32> = names.iter().filter_map(|name| self.find(of_relation, name)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    fn best(&self, triples: &[Triple], gap: Gap, candidates: &[u32], wanted: &Wanted) -> Result<Vec<Vec<Answer>>> {
        let scorer = self.scorer();
        let is_known = |triple: Triple, id: u32| self.graph.is_training_fact(gap.fill(triple, id));
        let asking =
            if let Gap::Entity(side) = gap { Some(scorer.asking(triples, side, Pairing::Shared)) } else { None };
        let mut best: Vec<Vec<(u32, f64)>> = vec![Vec::new(); triples.len()];
        for ids in candidates.chunks(BLOCK_CANDIDATES) {
            let scores = match &asking {
                Some(asking) => Host::<f32>::of(asking(ids)).iter().map(|&score| score.into()).collect(),
                None => scorer.triples(
                    &triples
                        .iter()
                        .flat_map(|&triple| ids.iter().map(move |&id| gap.fill(triple, id)))
                        .collect::<Vec<_>>(),
                )?,
            };
            for ((best, &triple), scores) in best.iter_mut().zip(triples).zip(scores.chunks(ids.len())) {
                let floor = best.last().filter(|_| best.len() == wanted.top).map_or(f64::NEG_INFINITY, |last| last.1);
                let mut contenders: Vec<_> = ids
                    .iter()
                    .copied()
                    .zip(scores.iter().copied())
                    .filter(|&(_, score)| score >= floor || score.is_nan())
                    .collect();
                contenders.append(best);
                let allowed = rank::best(contenders, usize::MAX)?
                    .into_iter()
                    .filter(|&(id, _)| wanted.include_known || !is_known(triple, id));
                *best = allowed.take(wanted.top).collect();
            }
        }
        let (_, names, _) = self.names(gap == Gap::Relation);
        let scale =
            self.calibration()?.map(|all| if let Gap::Entity(side) = gap { all.of_side(side) } else { &all.whole });
        let reasons = self.reasons(wanted.reasons);
        let answer = |triple: Triple, (id, score): (u32, f64)| {
            let whole = gap.fill(triple, id);
            let probability = scale.map(|scale| scale.probability(whole.relation, score));
            Ok(Answer {
                name: names.name(id).to_owned(),
                score,
                known: is_known(triple, id),
                probability,
                reasons: reasons(whole)?,
            })
        };
        best.into_iter()
            .zip(triples)
            .map(|(best, &triple)| best.into_iter().map(|hit| answer(triple, hit)).collect())
            .collect()
    }
}
