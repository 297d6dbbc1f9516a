//! The answers to a question in their final order, with their probabilities.

use plonge_data::graph::Graph;
use plonge_engine::Result;

use crate::config::EvidenceOptions;
use crate::evidence::Evidence;
use crate::evidence::features::{Case, Examiner};
use crate::evidence::verdict::{Hit, Verdict};
use crate::index::{Index, Question};
use crate::scan::{Listing, Scan, Scanner, Scored};
use crate::scoring::Embedding;
use crate::types::Types;

/// All of a run that answers are made from, whatever the type of its model.
pub(crate) struct Respondent<'a> {
    pub embedding: Box<dyn Embedding>,
    pub graph: &'a Graph,
    pub index: &'a Index,
    pub types: &'a Types,
    /// Those that training saw.
    pub entities: &'a [u32],
    pub sharpness: f64,
    /// None if it has none, or if that is not wanted.
    pub evidence: Option<&'a Evidence>,
    pub options: &'a EvidenceOptions,
}

impl Respondent<'_> {
    pub fn scanner(&self) -> Scanner<'_> {
        let scanner = Scanner::new(&*self.embedding, self.index, self.types, self.entities);
        match self.evidence {
            Some(_) => scanner.by_kinds(self.sharpness),
            None => Scanner { sharpness: self.sharpness, ..scanner },
        }
    }

    pub fn examiner<'a>(&'a self, evidence: &'a Evidence) -> Examiner<'a> {
        Examiner { scanner: self.scanner(), rules: &evidence.rules, options: self.options }
    }

    /// The best answers to each of a block of questions, with its scan.
    pub fn hits(
        &self,
        questions: &[Question],
        listing: Listing<'_>,
        include_known: bool,
    ) -> Result<Vec<(Scan, Vec<Hit>)>> {
        let mut lists: Vec<(Scan, Vec<Hit>)> = match self.evidence {
            Some(evidence) => {
                let weigh = |case: Case| {
                    let corrections = evidence.panel.corrections(&case.rows, case.scan.question.directed);
                    let hits = weighed(&case.scan, &evidence.panel.verdict(&case, &corrections, None), listing);
                    (case.scan, hits)
                };
                // Whatever of the best is not ahead is among these, or is outranked by those that are.
                self.examiner(evidence).cases(questions, listing)?.into_iter().map(weigh).collect()
            }
            None => {
                let with_hits = |scan: Scan| {
                    let hits = scan.listed.iter().map(|&scored| hit(&scan, scored)).collect();
                    (scan, hits)
                };
                self.scanner().scan(questions, 0, listing)?.into_iter().map(with_hits).collect()
            }
        };
        for (scan, hits) in &mut lists {
            if include_known {
                // The training facts keep the embedding's probabilities, and the others share what is left.
                hits.extend(
                    scan.known.iter().filter(|&&(entity, _)| listing.allows(entity)).map(|&known| hit(scan, known)),
                );
                let unknown_share = scan.log_unknown_share();
                hits.iter_mut().for_each(|hit| hit.log_probability += unknown_share);
            }
            hits.sort_by(|a, b| {
                b.log_probability
                    .total_cmp(&a.log_probability)
                    .then(b.score.total_cmp(&a.score))
                    .then(a.entity.cmp(&b.entity))
            });
            hits.truncate(if self.types.can_ask(scan.question) { listing.top } else { 0 });
        }
        Ok(lists)
    }
}

fn hit(scan: &Scan, (entity, score): Scored) -> Hit {
    Hit { entity, score, log_probability: scan.log_probability(score) }
}

/// The candidates that are ahead, and after them the other listed entities.
fn weighed(scan: &Scan, verdict: &Verdict, listing: Listing<'_>) -> Vec<Hit> {
    let others = scan.listed.iter().filter(|&&(entity, _)| verdict.of(entity).is_none());
    let ahead = verdict.ahead.iter().copied().filter(|hit| listing.allows(hit.entity));
    ahead.chain(others.map(|&scored| verdict.behind(hit(scan, scored)))).collect()
}
