//! Filtered link prediction in the order that the evidence gives, which is that of the answers to a question.

use std::time::Instant;

use plonge_data::Split;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::Result;
use plonge_engine::rank::{self, RankFigures};
use plonge_engine::statistics::calibration_error;
use serde::{Deserialize, Serialize};

use super::links::{self, Part};
use super::questions::Questions;
use crate::asked::{Asked, Asking};
use crate::evidence::Evidence;
use crate::evidence::verdict::Verdict;
use crate::respondent::Respondent;
use crate::scan::Listing;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WithEvidence {
    #[serde(flatten)]
    pub figures: RankFigures,
    /// The mean gap, in ten bands, between the first answer's probability and how often it is the fact's own.
    pub calibration_error: f64,
    pub seconds: f64,
    pub by_relation: Vec<Part>,
}

#[derive(Clone, Copy)]
enum Standing {
    Ahead {
        rank: f64,
    },
    /// It has the embedding's rank, and this many of those that are ahead have passed it.
    Outside {
        passed_by: usize,
    },
    /// The anchor is of a wrong type, so all entities tie.
    Unanswered,
}

#[derive(Clone, Copy)]
struct Outcome {
    standing: Standing,
    /// The probability of the first answer, and whether that is the fact's.
    first: Option<(f64, bool)>,
}

/// `score` is the embedding's for `answer`, and None if the answer does not compete with the shortlist.
fn outcome(verdict: &Verdict, answer: u32, score: Option<f64>, true_answers: &[u32]) -> Outcome {
    let false_ones = || verdict.ahead.iter().filter(|hit| true_answers.binary_search(&hit.entity).is_err());
    let standing = match verdict.of(answer) {
        Some(own) => {
            let leads = false_ones().map(|other| (other.log_probability - own.log_probability) as f32);
            Standing::Ahead { rank: rank::among(0.0, leads) }
        }
        None => Standing::Outside {
            passed_by: false_ones().filter(|other| score.is_some_and(|own| other.score < own)).count(),
        },
    };
    let first = verdict.ahead.iter().max_by(|a, b| a.log_probability.total_cmp(&b.log_probability));
    Outcome { standing, first: first.map(|hit| (hit.log_probability.exp(), hit.entity == answer)) }
}

fn outcomes(respondent: &Respondent<'_>, evidence: &Evidence, questions: &Questions) -> Result<Vec<Outcome>> {
    let Questions { facts, side, .. } = questions;
    let graph = respondent.graph;
    let examiner = respondent.examiner(evidence);
    let scores = respondent.embedding.as_answers(facts, &[*side])?;
    let is_weighed = |(_, fact): &(usize, Triple)| (fact.relation as usize) < graph.summary.trained_relations;
    let outcomes =
        Asked::new(facts.iter().copied().enumerate().filter(is_weighed), &[*side]).in_blocks(|asked, groups| {
            let mut outcomes = Vec::new();
            for (case, group) in examiner.cases(asked, Listing::default())?.iter().zip(groups) {
                if !respondent.types.can_ask(case.scan.question) {
                    let unanswered = Outcome { standing: Standing::Unanswered, first: None };
                    outcomes.extend(group.iter().map(|asking| (asking.place, unanswered)));
                    continue;
                }
                let corrections = evidence.panel.corrections(&case.rows, case.scan.question.directed);
                for &Asking { question, answer, place } in *group {
                    let fact = facts[place];
                    let fitted = (graph.held_out_in(fact) == Some(Split::Valid)).then_some(fact);
                    let verdict = evidence.panel.verdict(case, &corrections, fitted);
                    let competes = examiner.scanner.fits(question, answer) && !graph.is_training_fact(fact);
                    let score = competes.then_some(scores[place]);
                    outcomes.push((place, outcome(&verdict, answer, score, questions.true_answers(place))));
                }
            }
            Ok(outcomes)
        })?;
    let mut all = vec![Outcome { standing: Standing::Outside { passed_by: 0 }, first: None }; facts.len()];
    outcomes.into_iter().for_each(|(place, outcome)| all[place] = outcome);
    Ok(all)
}

impl WithEvidence {
    /// `graph` is the respondent's, with any further names that `facts` have.
    pub(super) fn new(
        respondent: &Respondent<'_>,
        evidence: &Evidence,
        graph: &Graph,
        facts: &[Triple],
    ) -> Result<Self> {
        let clock = Instant::now();
        let questions = Questions::both_sides(graph, facts);
        let outcomes = [outcomes(respondent, evidence, &questions[0])?, outcomes(respondent, evidence, &questions[1])?];
        let outside = [0, 1].map(|side| {
            questions[side].only(|place| matches!(outcomes[side][place].standing, Standing::Outside { .. }))
        });
        let mut embedding_ranks =
            links::ranks(&*respondent.embedding, &outside, Some(respondent.scanner().screen))?.into_iter();
        let rank = |outcome: &Outcome| match outcome.standing {
            Standing::Ahead { rank } => rank,
            Standing::Outside { passed_by } => {
                passed_by as f64 + embedding_ranks.next().expect("each of these is ranked")
            }
            Standing::Unanswered => (graph.entities.len() + 1) as f64 / 2.0,
        };
        let ranks: Vec<f64> = outcomes.iter().flatten().map(rank).collect();
        Ok(Self {
            figures: RankFigures::of(ranks.iter().copied()).unwrap_or_default(),
            calibration_error: calibration_error(outcomes.iter().flatten().filter_map(|outcome| outcome.first)),
            seconds: clock.elapsed().as_secs_f64(),
            by_relation: links::parts(facts, &ranks, &|_, fact| graph.relations.name(fact.relation).into()),
        })
    }
}
