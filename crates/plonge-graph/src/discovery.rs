//! The likeliest new facts of one relation, over the whole graph.
//!
//! A question's probabilities assume that it has a missing answer, and most have none. So each head is weighed by how
//! often it is the missing answer of the tails' questions, and each tail likewise.

use foldhash::HashMap;
use plonge_data::graph::Triple;
use plonge_engine::answer::Wanted;
use plonge_engine::{Result, rank};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::answerer::Gap;
use crate::asked::in_blocks;
use crate::evidence::verdict::Hit;
use crate::fact::Fact;
use crate::index::{Directed, Question, spread};
use crate::model::{Side, TripleModel};
use crate::reasons::Reason;
use crate::respondent::Respondent;
use crate::run::GraphRun;
use crate::scan::Listing;

/// Each side's questions score at most this many candidates in all, but are this many on any graph.
const MOST_SCORES: usize = 2_000_000_000;
const FEWEST_QUESTIONS: usize = 1000;
/// Where not all can be asked, the anchors are those that score best with this many of the relation's known answers.
const PROBES: usize = 64;
const ANSWERS_OF_A_QUESTION: std::ops::RangeInclusive<usize> = 64..=256;
/// Added to an entity's facts of the relation, since one that has none yet may be missing one.
const UNSEEN_FACTS: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NewFact {
    #[serde(flatten)]
    pub fact: Fact,
    /// The logarithm of the chance that this is the relation's next fact.
    pub score: f64,
    /// Whether it is a validation or test fact: true, but not trained on.
    pub held_out: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reasons: Vec<Reason>,
}

/// The questions of one direction.
struct Direction {
    directed: Directed,
    answers: Vec<(u32, Vec<Hit>)>,
    /// Each entity's share of the relation's facts as an anchor.
    shares: Vec<f64>,
}

impl Direction {
    fn new(respondent: &Respondent<'_>, directed: Directed, top: usize) -> Result<Self> {
        let anchors = anchors(respondent, directed)?;
        let listing = Listing { top, among: None };
        let of_block = |anchors: &[u32]| -> Result<Vec<(u32, Vec<Hit>)>> {
            let questions: Vec<Question> = anchors.iter().map(|&anchor| Question { directed, anchor }).collect();
            let lists = respondent.hits(&questions, listing, false)?;
            Ok(lists.into_iter().map(|(scan, hits)| (scan.question.anchor, hits)).collect())
        };
        let answers = in_blocks(&anchors, of_block)?;
        let mut shares = vec![0.0; respondent.entities.len()];
        let facts = |anchor| respondent.index.answers(Question { directed, anchor }).len() as f64;
        let holders = anchors.iter().filter(|&&anchor| facts(anchor) > 0.0).count();
        let unseen = UNSEEN_FACTS * (1 + holders) as f64 / anchors.len().max(1) as f64;
        let total: f64 = anchors.iter().map(|&anchor| facts(anchor) + unseen).sum();
        anchors.iter().for_each(|&anchor| shares[anchor as usize] = (facts(anchor) + unseen) / total);
        Ok(Self { directed, answers, shares })
    }

    /// Each entity's chance of being the answer in a missing fact, if the anchors have these `shares`. What no list
    /// accounts for is shared like `otherwise`.
    fn chances_of_answers(&self, shares: &[f64], otherwise: &[f64]) -> Vec<f64> {
        let mut chances = vec![0.0; shares.len()];
        for (anchor, hits) in &self.answers {
            hits.iter()
                .for_each(|hit| chances[hit.entity as usize] += shares[*anchor as usize] * hit.log_probability.exp());
        }
        let left = (1.0 - chances.iter().sum::<f64>()).max(1e-9);
        chances.into_iter().zip(otherwise).map(|(chance, share)| chance + left * share).collect()
    }
}

fn anchors(respondent: &Respondent<'_>, directed: Directed) -> Result<Vec<u32>> {
    let scanner = respondent.scanner();
    let back = |anchor| Question { directed: directed.reversed(), anchor };
    let anchors: Vec<u32> =
        respondent.entities.iter().copied().filter(|&entity| scanner.fits(back(0), entity)).collect();
    let most = (MOST_SCORES / respondent.entities.len()).max(FEWEST_QUESTIONS);
    if anchors.len() <= most {
        return Ok(anchors);
    }
    let known: Vec<Question> = respondent
        .entities
        .iter()
        .map(|&entity| back(entity))
        .filter(|&probe| !scanner.index.answers(probe).is_empty())
        .collect();
    let probes: Vec<Question> = spread(&known, PROBES).collect();
    let mut best = vec![f32::MIN; respondent.entities.len()];
    scanner.rows(&probes, |place, ids, row| {
        scanner.take_known(probes[place], ids, row, drop);
        ids.iter().zip(row).for_each(|(&id, score)| best[id as usize] = score.max(best[id as usize]));
        Ok(())
    })?;
    let scored = anchors.into_iter().map(|anchor| (anchor, best[anchor as usize].into())).collect();
    Ok(rank::best(scored, most)?.into_iter().map(|(anchor, _)| anchor).collect())
}

/// The best `top` with their scores. If there are `candidates`, one of them is an end of each.
fn discover(respondent: &Respondent<'_>, relation: u32, listing: Listing<'_>) -> Result<Vec<(Triple, f64)>> {
    let top = listing.top.clamp(*ANSWERS_OF_A_QUESTION.start(), *ANSWERS_OF_A_QUESTION.end());
    let [tails, heads] = Side::BOTH.map(|side| Direction::new(respondent, Directed::new(relation, side), top));
    let [tails, heads] = [tails?, heads?];
    let mut estimates = HashMap::<Triple, (f64, f64)>::default();
    for (asked, other) in [(&tails, &heads), (&heads, &tails)] {
        // Two steps of a walk that goes back and forth between heads and tails.
        let chances = other.chances_of_answers(&asked.chances_of_answers(&asked.shares, &other.shares), &asked.shares);
        for (anchor, hits) in &asked.answers {
            for hit in hits.iter().filter(|hit| listing.allows(*anchor) || listing.allows(hit.entity)) {
                let (sum, count) = estimates.entry(asked.directed.triple(*anchor, hit.entity)).or_default();
                *sum += chances[*anchor as usize].ln() + hit.log_probability;
                *count += 1.0;
            }
        }
    }
    let has_loops = respondent.graph.train.iter().any(|fact| fact.relation == relation && fact.head == fact.tail);
    let facts = estimates.into_iter().filter(|(fact, _)| has_loops || fact.head != fact.tail);
    let mut facts: Vec<(Triple, f64)> = facts.map(|(fact, (sum, count))| (fact, sum / count)).collect();
    facts.par_sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    facts.truncate(listing.top);
    Ok(facts)
}

impl<M: TripleModel> GraphRun<M> {
    /// The best facts of `relation` that were not trained on. With candidates, each has one of them at an end.
    pub fn new_facts(&self, relation: &str, wanted: &Wanted) -> Result<Vec<NewFact>> {
        let relation = self.names_for(Gap::Relation).id(relation)?;
        let candidates =
            wanted.candidates.as_ref().map(|_| wanted.candidate_ids(self.names_for(Gap::Tail))).transpose()?;
        let answerer = self.answerer(wanted)?;
        let found =
            discover(&answerer.respondent, relation, Listing { top: wanted.top, among: candidates.as_deref() })?;
        let of_block = |found: &[(Triple, f64)]| -> Result<Vec<NewFact>> {
            let triples: Vec<Triple> = found.iter().map(|&(triple, _)| triple).collect();
            let named = |(&(triple, score), reasons): (&(Triple, f64), Vec<Reason>)| {
                let held_out = self.graph.held_out_in(triple).is_some();
                NewFact { fact: Fact::new(&self.graph, triple), score, held_out, reasons }
            };
            Ok(found.iter().zip(answerer.reasons_of_triples(&triples)?).map(named).collect())
        };
        in_blocks(&found, of_block)
    }
}
