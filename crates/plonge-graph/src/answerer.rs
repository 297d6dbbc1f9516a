//! From ranked ids to replies: names, marks, probabilities, verdicts and reasons.

use plonge_data::graph::Triple;
use plonge_engine::answer::Wanted;
use plonge_engine::{Result, rank};
use serde::{Deserialize, Serialize};

use crate::evaluation::Calibration;
use crate::evidence::verdict::Hit;
use crate::index::Question;
use crate::model::Side;
use crate::reasons::{self, LookAlikes, Reason};
use crate::respondent::Respondent;
use crate::scan::{Listing, Scan, Scored, log_sum_exp};
use crate::types::Fit;
use crate::vocabulary;

/// A name that completes a triple. With evidence, its score is the logarithm of its probability.
pub type Answer = plonge_engine::answer::Answer<Reason>;

/// What the model makes of a whole triple.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub score: f64,
    pub known: bool,
    /// Whether it is a validation or test fact.
    #[serde(default)]
    pub held_out: bool,
    /// Whether its types fit and its score passes its relation's threshold. None if only validation data could tell.
    pub plausible: Option<bool>,
    /// The share of the validation triples with such a score that are true, or 0 for wrong types.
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
    pub(crate) fn side(self) -> Option<Side> {
        match self {
            Self::Head => Some(Side::Head),
            Self::Relation => None,
            Self::Tail => Some(Side::Tail),
        }
    }

    pub(crate) fn fill(self, triple: Triple, id: u32) -> Triple {
        match self {
            Self::Head => Triple { head: id, ..triple },
            Self::Relation => Triple { relation: id, ..triple },
            Self::Tail => Triple { tail: id, ..triple },
        }
    }
}

/// What the probabilities in a list are.
#[derive(Clone, Copy)]
pub(crate) enum Chances<'a> {
    Unknown,
    OfTheMissingAnswer,
    /// A run that has no odds has only the curves of its verdicts.
    OfEachAnswer(&'a Calibration),
}

/// Turns hits into replies.
pub(crate) struct Answerer<'a> {
    pub respondent: Respondent<'a>,
    pub look_alikes: Option<LookAlikes<'a>>,
    pub calibration: Option<&'a Calibration>,
    pub chances: Chances<'a>,
    pub wanted: &'a Wanted,
}

impl Answerer<'_> {
    fn answer(&self, gap: Gap, triple: Triple, score: f64, probability: Option<f64>, reasons: Vec<Reason>) -> Answer {
        let graph = self.respondent.graph;
        let (names, id) = match gap.side() {
            Some(side) => (vocabulary::entities(graph), side.answer(triple)),
            None => (vocabulary::relations(graph), triple.relation),
        };
        Answer {
            name: names.names.name(id).to_owned(),
            score,
            known: graph.is_training_fact(triple),
            held_out: graph.held_out_in(triple).is_some(),
            probability,
            about: names.about(id),
            reasons,
        }
    }

    pub fn entities(&self, triples: &[Triple], side: Side, listing: Listing<'_>) -> Result<Vec<Vec<Answer>>> {
        let questions: Vec<Question> = triples.iter().map(|&triple| Question::of(triple, side)).collect();
        let lists = self.respondent.hits(&questions, listing, self.wanted.include_known)?;
        let scored = |hits: &[Hit]| hits.iter().map(|hit| (hit.entity, hit.score)).collect();
        let reasons = self.reasons(lists.iter().map(|(scan, hits)| (scan, scored(hits))).collect())?;
        let gap = if side == Side::Tail { Gap::Tail } else { Gap::Head };
        let of_question = |((scan, hits), reasons): ((Scan, Vec<Hit>), Vec<Vec<Reason>>)| {
            let answer = |(hit, reasons): (Hit, Vec<Reason>)| {
                let triple = scan.question.answered(hit.entity);
                let probability = match self.chances {
                    Chances::Unknown => None,
                    Chances::OfTheMissingAnswer => Some(hit.log_probability.exp()),
                    Chances::OfEachAnswer(curves) => Some(curves.of_side(side).probability(triple.relation, hit.score)),
                };
                let score = if self.respondent.evidence.is_some() { hit.log_probability } else { hit.score };
                self.answer(gap, triple, score, probability, reasons)
            };
            hits.into_iter().zip(reasons).map(answer).collect()
        };
        Ok(lists.into_iter().zip(reasons).map(of_question).collect())
    }

    /// A relation's probability is its share of the softmax times that of its verdict, since two entities may have none.
    pub fn relations(&self, pair: Triple, listing: Listing<'_>) -> Result<Vec<Answer>> {
        let Respondent { graph, embedding, sharpness, .. } = &self.respondent;
        let all = (0..graph.summary.trained_relations as u32).map(|relation| Triple { relation, ..pair });
        let is_answer = |&triple: &Triple| {
            self.respondent.types.fit_of(triple) != Fit::WrongType
                && (self.wanted.include_known || !graph.is_training_fact(triple))
        };
        let triples: Vec<Triple> = all.filter(is_answer).collect();
        let scores = embedding.triples(&triples)?;
        let mass = log_sum_exp(scores.iter().map(|score| sharpness * score));
        let scored = triples.iter().map(|triple| triple.relation).zip(scores).filter(|&(id, _)| listing.allows(id));
        let best: Vec<Triple> = rank::best(scored.collect(), listing.top)?
            .into_iter()
            .map(|(relation, _)| Triple { relation, ..pair })
            .collect();
        let answer = |(&triple, Verdict { score, probability, reasons, .. }): (&Triple, Verdict)| {
            let is_shared = matches!(self.chances, Chances::OfTheMissingAnswer);
            let share = if is_shared { (sharpness * score - mass).exp().min(1.0) } else { 1.0 };
            self.answer(Gap::Relation, triple, score, probability.map(|probability| share * probability), reasons)
        };
        Ok(best.iter().zip(self.verdicts(&best)?).map(answer).collect())
    }

    pub fn verdicts(&self, triples: &[Triple]) -> Result<Vec<Verdict>> {
        let Respondent { graph, embedding, types, evidence, .. } = &self.respondent;
        let scale = self.calibration.map(|calibration| &calibration.whole);
        let worst_fit = if evidence.is_some() { Fit::Fits } else { Fit::OtherKind };
        let verdict = |((&triple, score), reasons): ((&Triple, f64), Vec<Reason>)| {
            let (plausible, probability) = match types.fit_of(triple) > worst_fit {
                true => (Some(false), Some(0.0)),
                false => scale
                    .map(|scale| {
                        (scale.margin(triple.relation, score) > 0.0, scale.probability(triple.relation, score))
                    })
                    .unzip(),
            };
            let held_out = graph.held_out_in(triple).is_some();
            Verdict { score, known: graph.is_training_fact(triple), held_out, plausible, probability, reasons }
        };
        Ok(triples
            .iter()
            .zip(embedding.triples(triples)?)
            .zip(self.reasons_of_triples(triples)?)
            .map(verdict)
            .collect())
    }

    /// For a block of triples, each as the answer for its tail.
    pub fn reasons_of_triples(&self, triples: &[Triple]) -> Result<Vec<Vec<Reason>>> {
        if self.respondent.evidence.is_none() || self.wanted.reasons == 0 {
            return triples.iter().map(|&triple| self.look_alikes(triple)).collect();
        }
        let questions: Vec<Question> = triples.iter().map(|&triple| Question::of(triple, Side::Tail)).collect();
        let scans = self.respondent.scanner().scan(&questions, 1, Listing::default())?;
        let scores = self.respondent.embedding.as_answers(triples, &[Side::Tail])?;
        let answers = triples.iter().zip(scores).map(|(triple, score)| vec![(triple.tail, score)]);
        Ok(self.reasons(scans.iter().zip(answers).collect())?.into_iter().flatten().collect())
    }

    fn look_alikes(&self, triple: Triple) -> Result<Vec<Reason>> {
        let Some(look_alikes) = &self.look_alikes else { return Ok(Vec::new()) };
        Ok(look_alikes
            .of(triple, self.wanted.reasons)?
            .into_iter()
            .map(|alike| Reason::LookAlike(alike.into()))
            .collect())
    }

    /// For each answer of each question.
    fn reasons(&self, lists: Vec<(&Scan, Vec<Scored>)>) -> Result<Vec<Vec<Vec<Reason>>>> {
        let Some(evidence) = self.respondent.evidence.filter(|_| self.wanted.reasons > 0) else {
            let of_list = |(scan, answers): (&Scan, Vec<Scored>)| {
                answers.into_iter().map(|(entity, _)| self.look_alikes(scan.question.answered(entity))).collect()
            };
            return lists.into_iter().map(of_list).collect();
        };
        let examiner = self.respondent.examiner(evidence);
        let mut finder = examiner.finder();
        let of_list = |(scan, answers): (&Scan, Vec<Scored>)| {
            let graph = self.respondent.graph;
            let rules = reasons::find_rules(
                graph,
                &examiner,
                &evidence.panel,
                &mut finder,
                scan,
                &answers,
                self.wanted.reasons,
            )?;
            Ok(rules.into_iter().map(|own| own.into_iter().map(Reason::Rule).collect()).collect())
        };
        lists.into_iter().map(of_list).collect()
    }
}
