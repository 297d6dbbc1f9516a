//! Questions by name.

use burn::tensor::Device;
use plonge_data::graph::Triple;
use plonge_engine::Result;
use plonge_engine::answer::{Vocabulary, Wanted};
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::ops::Pairing;
use plonge_engine::rank::Leaders;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::model::{Side, TripleModel};
use crate::reasons::Reason;
use crate::run::GraphRun;
use crate::vocabulary;

/// Queries and candidates that are scored at once.
const BLOCK_QUERIES: usize = 128;
const BLOCK_CANDIDATES: usize = 2048;

/// For this many queries or fewer, gathering the candidates' rows would take longer than scoring them.
const FEW_QUERIES: usize = 8;

/// A name that completes a triple. Its probability is as in [`Verdict`].
pub type Answer = plonge_engine::answer::Answer<Reason>;

/// What the model makes of a whole triple.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub score: f64,
    pub known: bool,
    /// Whether the score passes its relation's threshold. None without validation data.
    pub plausible: Option<bool>,
    /// The share of the validation triples with such a score that are true. None without any.
    pub probability: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
}

/// The part of a triple that is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    Head,
    Relation,
    Tail,
}

impl Gap {
    fn side(self) -> Option<Side> {
        match self {
            Self::Head => Some(Side::Head),
            Self::Relation => None,
            Self::Tail => Some(Side::Tail),
        }
    }

    fn fill(self, triple: Triple, id: u32) -> Triple {
        match self {
            Self::Head => Triple { head: id, ..triple },
            Self::Relation => Triple { relation: id, ..triple },
            Self::Tail => Triple { tail: id, ..triple },
        }
    }
}

impl<M: TripleModel> GraphRun<M> {
    /// The best tails of (`head`, `relation`, ?).
    pub fn tails(&self, head: &str, relation: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        Ok(self.complete(Gap::Tail, &[[head, relation]], wanted)?.remove(0))
    }

    /// The best heads of (?, `relation`, `tail`).
    pub fn heads(&self, relation: &str, tail: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        Ok(self.complete(Gap::Head, &[[relation, tail]], wanted)?.remove(0))
    }

    /// The best relations of (`head`, ?, `tail`).
    pub fn relations(&self, head: &str, tail: &str, wanted: &Wanted) -> Result<Vec<Answer>> {
        Ok(self.complete(Gap::Relation, &[[head, tail]], wanted)?.remove(0))
    }

    /// The best names for `gap` in each question, which has the other two parts of a triple in their order.
    pub fn complete(&self, gap: Gap, questions: &[[&str; 2]], wanted: &Wanted) -> Result<Vec<Vec<Answer>>> {
        let triples = questions.iter().map(|&names| self.open_triple(gap, names)).collect::<Result<Vec<_>>>()?;
        let candidates = wanted.candidate_ids(self.names_for(gap))?;
        self.calibration()?;
        let blocks = triples.par_chunks(BLOCK_QUERIES).map(|triples| self.answers(triples, gap, &candidates, wanted));
        Ok(blocks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    /// Judges `[head, relation, tail]` triples, and gives this many `reasons` for each.
    pub fn judge(&self, triples: &[[&str; 3]], reasons: usize) -> Result<Vec<Verdict>> {
        let ids = |&[head, relation, tail]: &[&str; 3]| {
            let open = self.open_triple(Gap::Tail, [head, relation])?;
            Ok(Triple { tail: self.names_for(Gap::Tail).id(tail)?, ..open })
        };
        let triples = triples.iter().map(ids).collect::<Result<Vec<_>>>()?;
        let scale = self.calibration()?.map(|calibration| &calibration.whole);
        let reasons = self.reasons(reasons);
        let verdict = |(&triple, score): (&Triple, f64)| {
            Ok(Verdict {
                score,
                known: self.graph.is_training_fact(triple),
                plausible: scale.map(|scale| scale.margin(triple.relation, score) > 0.0),
                probability: scale.map(|scale| scale.probability(triple.relation, score)),
                reasons: reasons(triple)?,
            })
        };
        triples.par_iter().zip(self.scorer().triples(&triples)?).map(verdict).collect()
    }

    /// The answers to a question of [`GraphRun::complete`] that were trained on.
    pub fn known_answers(&self, gap: Gap, question: [&str; 2]) -> Result<Vec<&str>> {
        let triple = self.open_triple(gap, question)?;
        let Vocabulary { names, count, .. } = self.names_for(gap);
        let known = (0..count as u32).filter(|&id| self.graph.is_training_fact(gap.fill(triple, id)));
        Ok(known.map(|id| names.name(id)).collect())
    }

    /// The names that can stand in `gap`.
    pub fn names_for(&self, gap: Gap) -> Vocabulary<'_> {
        if gap == Gap::Relation { vocabulary::relations(&self.graph) } else { vocabulary::entities(&self.graph) }
    }

    /// The id in the gap means nothing.
    fn open_triple(&self, gap: Gap, names: [&str; 2]) -> Result<Triple> {
        let given = [Gap::Head, Gap::Relation, Gap::Tail].into_iter().filter(|&part| part != gap);
        let blank = Triple { head: 0, relation: 0, tail: 0 };
        given.zip(names).try_fold(blank, |triple, (part, name)| Ok(part.fill(triple, self.names_for(part).id(name)?)))
    }

    /// Calls `each` with some of `candidates` and their `[triples, candidates]` scores, until all are scored.
    fn score_candidates(
        &self,
        triples: &[Triple],
        gap: Gap,
        candidates: &[u32],
        mut each: impl FnMut(&[u32], Host) -> Result<()>,
    ) -> Result<()> {
        let scorer = self.scorer();
        let Some(side) = gap.side() else {
            return candidates.chunks(BLOCK_CANDIDATES).try_for_each(|ids| {
                let whole = triples.iter().flat_map(|&triple| ids.iter().map(move |&id| gap.fill(triple, id)));
                let scores = scorer.triples(&whole.collect::<Vec<_>>())?.into_iter().map(|score| score as f32);
                each(ids, Host::on_device(scores.collect(), [triples.len(), ids.len()], &Device::flex()))
            });
        };
        let asks_all = candidates.len() == self.graph.summary.trained_entities;
        if asks_all && triples.len() <= FEW_QUERIES && self.model.vectors()[0].is_on_cpu() {
            return each(candidates, Host::of(scorer.against_all(triples, side)));
        }
        let asking = scorer.asking(triples, side, Pairing::Shared);
        candidates.chunks(BLOCK_CANDIDATES).try_for_each(|ids| each(ids, Host::of(asking(ids))))
    }

    fn answers(&self, triples: &[Triple], gap: Gap, candidates: &[u32], wanted: &Wanted) -> Result<Vec<Vec<Answer>>> {
        let is_known = |triple: Triple, id: u32| self.graph.is_training_fact(gap.fill(triple, id));
        let mut leaders: Vec<Leaders> = triples.iter().map(|_| Leaders::new(wanted.top)).collect();
        self.score_candidates(triples, gap, candidates, |ids, scores| {
            for ((leaders, &triple), scores) in leaders.iter_mut().zip(triples).zip(scores.rows()) {
                leaders.offer_all(ids, scores, |id| wanted.include_known || !is_known(triple, id))?;
            }
            Ok(())
        })?;
        let names = self.names_for(gap).names;
        let scale = self.calibration()?.map(|all| gap.side().map_or(&all.whole, |side| all.of_side(side)));
        let reasons = self.reasons(wanted.reasons);
        let answer = |triple: Triple, (id, score): (u32, f64)| {
            let whole = gap.fill(triple, id);
            Ok(Answer {
                name: names.name(id).to_owned(),
                score,
                known: is_known(triple, id),
                probability: scale.map(|scale| scale.probability(whole.relation, score)),
                reasons: reasons(whole)?,
            })
        };
        let of_triple = |(leaders, &triple): (Leaders, &Triple)| {
            leaders.finish()?.into_iter().map(|hit| answer(triple, hit)).collect()
        };
        leaders.into_iter().zip(triples).map(of_triple).collect()
    }
}
