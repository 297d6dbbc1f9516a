//! What the training facts say for the candidates of a question.

use super::paths::{self, Bundle};
use super::rules::{Counts, Rules};
use crate::config::EvidenceOptions;
use crate::index::{Fan, Index, Question, spread};

/// Added to the cases, so that a few prove little.
const DOUBT: f32 = 5.0;

/// The bounds on a hub: facts of an entity, the entities that share one, and those times the facts.
const MOST_FACTS: usize = 256;
const MOST_PEERS: usize = 128;
const MOST_VISITS: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Basis {
    /// The path of this bundle that ends at the candidate.
    Path(Bundle),
    /// The anchor is among this fan's ends, and others of them have the candidate as their answer.
    AnchorsPeers(Fan),
    /// The candidate is among this fan's ends, and others of them are known answers.
    CandidatesPeers(Fan),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Clue {
    pub basis: Basis,
    /// For peers, `pairs` counts from the other side: all who have that answer, or all the known answers.
    pub counts: Counts,
    /// The weights of a candidate's clues of one sort sum to at most 1 for each pattern.
    pub weight: f32,
}

impl Counts {
    #[inline]
    pub fn confidence(self) -> f32 {
        self.held as f32 / (self.cases as f32 + DOUBT)
    }

    #[inline]
    pub fn confidence_of_all(self) -> f32 {
        self.held as f32 / (self.pairs as f32 + DOUBT)
    }
}

/// Finds clues for one question after another.
pub(crate) struct Finder<'a> {
    index: &'a Index,
    rules: &'a Rules,
    options: &'a EvidenceOptions,
    question: Option<Question>,
    bundles: Vec<Bundle>,
    counts: Vec<Counts>,
    /// These three are all zero between calls. For each entity, one more than its place among the candidates.
    places: Vec<u32>,
    support: Vec<f32>,
    /// For each fan, the known answers among its ends.
    known_ends: Vec<u8>,
}

impl<'a> Finder<'a> {
    pub fn new(index: &'a Index, rules: &'a Rules, options: &'a EvidenceOptions) -> Self {
        Self {
            index,
            rules,
            options,
            question: None,
            bundles: Vec::new(),
            counts: Vec::new(),
            places: vec![0; index.entities()],
            support: vec![0.0; index.entities()],
            known_ends: vec![0; index.fan_count()],
        }
    }

    fn turn_to(&mut self, question: Question) {
        if self.question.replace(question) != Some(question) {
            paths::list(self.index, question.anchor, self.options, &mut self.bundles);
            let rules = self.rules.of(question.directed);
            self.counts.clear();
            self.counts
                .extend(self.bundles.iter().map(|bundle| rules.get(&bundle.pattern).copied().unwrap_or_default()));
        }
    }

    /// The entities that rules lead to, with the sum of their squared confidences.
    pub fn reached(&mut self, question: Question) -> Vec<(u32, f32)> {
        self.turn_to(question);
        let mut reached = Vec::new();
        for (bundle, counts) in self.bundles.iter().zip(&self.counts).filter(|(_, counts)| counts.held > 0) {
            let support = counts.confidence().powi(2);
            for &end in self.index.ends(bundle.fan).iter().filter(|&&end| bundle.may_end_at(end)) {
                let sum = &mut self.support[end as usize];
                reached.extend((*sum == 0.0).then_some(end));
                *sum += support;
            }
        }
        reached.into_iter().map(|end| (end, std::mem::take(&mut self.support[end as usize]))).collect()
    }

    /// Calls `found` with the place of one of the distinct `candidates` and a clue. No clue of a training fact rests
    /// on that fact.
    pub fn find(&mut self, question: Question, candidates: &[u32], mut found: impl FnMut(usize, Clue)) {
        self.turn_to(question);
        candidates.iter().zip(1..).for_each(|(&candidate, place)| self.places[candidate as usize] = place);
        for (bundle, &counts) in self.bundles.iter().zip(&self.counts) {
            for &end in self.index.ends(bundle.fan) {
                let place = self.places[end as usize];
                if place > 0 && bundle.may_end_at(end) && !bundle.pattern.is_just(question.directed) {
                    found(place as usize - 1, Clue { basis: Basis::Path(*bundle), counts, weight: bundle.chance });
                }
            }
        }
        self.find_anchors_peers(question, candidates, &mut found);
        self.find_candidates_peers(question, candidates, &mut found);
        candidates.iter().for_each(|&candidate| self.places[candidate as usize] = 0);
    }

    fn find_anchors_peers(&self, question: Question, candidates: &[u32], found: &mut impl FnMut(usize, Clue)) {
        let index = self.index;
        let reversed = question.directed.reversed();
        let holders: Vec<Option<Fan>> = candidates.iter().map(|&candidate| index.fan(candidate, reversed)).collect();
        let facts = spread(index.shared_facts(question.anchor), MOST_FACTS);
        let weight = (facts.len() as f32).recip();
        let most_peers = (MOST_VISITS / facts.len().max(1)).min(MOST_PEERS);
        // The first counts the answers that are no candidates.
        let mut held = vec![0u32; 1 + candidates.len()];
        for fact in facts {
            let mut cases = 0;
            for anchor in spread(index.ends(fact), most_peers).filter(|&peer| peer != question.anchor) {
                let answers = index.answers(Question { anchor, ..question });
                cases += u32::from(!answers.is_empty());
                if answers.len() <= 4 * candidates.len() {
                    answers.iter().for_each(|&answer| held[self.places[answer as usize] as usize] += 1);
                } else {
                    let are_answers = candidates.iter().map(|candidate| answers.binary_search(candidate).is_ok());
                    held[1..].iter_mut().zip(are_answers).for_each(|(held, is_answer)| *held += u32::from(is_answer));
                }
            }
            for (place, held) in held[1..].iter_mut().enumerate().filter(|(_, held)| **held > 0) {
                let held = std::mem::take(held);
                if let Some(holders) = holders[place].filter(|&holders| holders != fact) {
                    let counts = Counts { held, cases, pairs: index.ends(holders).len() as u32 };
                    found(place, Clue { basis: Basis::AnchorsPeers(fact), counts, weight });
                }
            }
        }
    }

    fn find_candidates_peers(&mut self, question: Question, candidates: &[u32], found: &mut impl FnMut(usize, Clue)) {
        let index = self.index;
        let Some(asked) = index.fan(question.anchor, question.directed) else { return };
        let known: Vec<u32> = spread(index.ends(asked), MOST_PEERS / 2).collect();
        let their_facts = || known.iter().flat_map(|&answer| spread(index.shared_facts(answer), MOST_FACTS));
        their_facts().for_each(|fact| self.known_ends[fact as usize] += 1);
        for (place, &candidate) in candidates.iter().enumerate() {
            let itself = u32::from(known.binary_search(&candidate).is_ok());
            let facts = spread(index.shared_facts(candidate), MOST_FACTS);
            let weight = (facts.len() as f32).recip();
            for fact in facts {
                let held = u32::from(self.known_ends[fact as usize]) - itself;
                if held > 0 && fact != asked {
                    let counts = Counts { held, cases: index.ends(fact).len() as u32 - 1, pairs: known.len() as u32 };
                    found(place, Clue { basis: Basis::CandidatesPeers(fact), counts, weight });
                }
            }
        }
        their_facts().for_each(|fact| self.known_ends[fact as usize] = 0);
    }
}
