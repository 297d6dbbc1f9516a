//! Filtered link prediction.

use std::collections::BTreeMap;
use std::ops::Range;
use std::time::Instant;

use burn::tensor::Tensor;
use foldhash::HashMap;
use plonge_data::Seed;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::Result;
use plonge_engine::host::{Host, HostTensor};
use plonge_engine::rank::{self, RankFigures, Ranked};
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::baseline;
use super::questions::Questions;
use crate::index::Directed;
use crate::model::Side;
use crate::scan::Screen;
use crate::scoring::Embedding;

const PROTOCOL: &str = "Each fact is asked in both directions against every entity, filtered by the facts of all splits. \
    A tie takes the middle rank. Facts with a name unseen in training count. \
    The baseline ranks entities by how often they answer the relation in training.";

const TYPED: &str = " The model's candidates are only those of a type that the relation has in training.";

/// Validation during training ranks at most this many facts, the same ones each time.
const VALIDATION_FACTS: usize = 5000;
/// `train` samples a split whose facts times the entities are more than this, but keeps this many facts.
const MOST_SCORES: usize = 2_000_000_000;
const FEWEST_FACTS: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LinkPrediction {
    #[serde(flatten)]
    pub figures: RankFigures,
    /// Building the filter and ranking, without the baseline.
    pub seconds: f64,
    pub protocol: String,
    pub baseline: RankFigures,
    pub unseen: Unseen,
    pub by_side: Vec<Part>,
    pub by_kind: Vec<Part>,
    pub by_relation: Vec<Part>,
}

/// Facts with a name that training did not see, and the figures on the others.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Unseen {
    pub facts: usize,
    pub without: Option<RankFigures>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub name: String,
    #[serde(flatten)]
    pub figures: RankFigures,
}

struct Asked<'a> {
    scorer: &'a dyn Embedding,
    questions: &'a Questions,
    screen: Option<Screen<'a>>,
}

impl Ranked for Asked<'_> {
    fn queries(&self) -> usize {
        self.questions.facts.len()
    }

    fn candidates(&self) -> usize {
        self.questions.candidates
    }

    fn answer(&self, query: usize) -> u32 {
        self.questions.side.answer(self.questions.facts[query])
    }

    fn filtered(&self, query: usize) -> &[u32] {
        self.questions.true_answers(query)
    }

    fn scorer(&self, queries: Range<usize>) -> impl Fn(&[u32]) -> Tensor<2> {
        let facts = &self.questions.facts[queries];
        let side = self.questions.side;
        let asking = self.scorer.asking(facts, side);
        let screens: Option<Vec<_>> =
            self.screen.map(|screen| facts.iter().map(|fact| screen.of(Directed::new(fact.relation, side))).collect());
        move |ids| {
            let Some(screens) = &screens else { return asking(ids) };
            let mut scores = Host::<f32>::of(asking(ids));
            scores.chunks_mut(ids.len()).zip(screens).for_each(|(row, screen)| screen(ids, row));
            scores.into_tensor()
        }
    }
}

/// The ranks of the tails, then of the heads.
pub(super) fn ranks(
    scorer: &dyn Embedding,
    [tails, heads]: &[Questions; 2],
    screen: Option<Screen<'_>>,
) -> Result<Vec<f64>> {
    let (tails, heads) = rayon::join(
        || rank::ranks(&Asked { scorer, questions: tails, screen }),
        || rank::ranks(&Asked { scorer, questions: heads, screen }),
    );
    Ok([tails?, heads?].concat())
}

/// The figures of each group of `ranks`, which are those of `facts` from both sides. `name` gets a rank's place.
pub(super) fn parts(facts: &[Triple], ranks: &[f64], name: &dyn Fn(usize, Triple) -> String) -> Vec<Part> {
    let mut groups = BTreeMap::<String, Vec<f64>>::new();
    for (place, (&fact, &rank)) in facts.iter().cycle().zip(ranks).enumerate() {
        groups.entry(name(place, fact)).or_default().push(rank);
    }
    groups.into_iter().filter_map(|(name, ranks)| Some(Part { name, figures: RankFigures::of(ranks)? })).collect()
}

/// `facts`, or as many of them as can be ranked in a few seconds, and no more than `most`.
pub(crate) fn affordable(candidates: usize, facts: &[Triple], most: usize, seed: u64) -> Vec<Triple> {
    let count = (MOST_SCORES / candidates).max(FEWEST_FACTS).min(most);
    let mut drawn: Vec<Triple> = facts.sample(&mut Seed(seed).named("validation").random(), count).copied().collect();
    drawn.sort_unstable();
    drawn
}

/// What early stopping goes by. Test facts neither filter it nor bring it candidates.
pub(crate) struct Validation([Questions; 2]);

impl Validation {
    pub fn new(graph: &Graph, seed: u64) -> Self {
        // The names that only the test has lie among the other unseen ones, so those are numbered again.
        let trained = graph.summary.trained_entities as u32;
        let mut unseen = HashMap::<u32, u32>::default();
        let mut renumbered = |entity: u32| {
            let next = trained + unseen.len() as u32;
            if entity < trained { entity } else { *unseen.entry(entity).or_insert(next) }
        };
        let in_own_ids = |fact: &Triple| Triple { head: renumbered(fact.head), tail: renumbered(fact.tail), ..*fact };
        let valid: Vec<Triple> = graph.valid.facts.iter().map(in_own_ids).collect();
        let candidates = trained as usize + unseen.len();
        let asked = affordable(candidates, &valid, VALIDATION_FACTS, seed);
        let of_side = |side| Questions::filtered_by(graph.train.iter().chain(&valid), &asked, side, candidates);
        Self(rayon::join(|| of_side(Side::Tail), || of_side(Side::Head)).into())
    }

    /// About the standard error of the gap between the figures of two epochs.
    pub fn noise(&self) -> f64 {
        0.2 / (2.0 * self.0[0].facts.len().max(1) as f64).sqrt()
    }

    pub fn mrr(&self, scorer: &dyn Embedding, screen: Option<Screen<'_>>) -> Result<Option<f64>> {
        Ok(RankFigures::of(ranks(scorer, &self.0, screen)?).map(|figures| figures.mrr))
    }
}

impl LinkPrediction {
    /// With a `screen`, an answer is ranked only among the entities of a fitting type.
    pub(crate) fn new(
        scorer: &dyn Embedding,
        graph: &Graph,
        facts: &[Triple],
        screen: Option<Screen<'_>>,
    ) -> Result<Option<Self>> {
        if facts.is_empty() {
            return Ok(None);
        }
        let clock = Instant::now();
        let questions = Questions::both_sides(graph, facts);
        let ranks = ranks(scorer, &questions, screen)?;
        let seconds = clock.elapsed().as_secs_f64();

        let ranked = || facts.iter().cycle().zip(&ranks).map(|(&fact, &rank)| (fact, rank));
        let parts = |name: &dyn Fn(usize, Triple) -> String| parts(facts, &ranks, name);
        let shapes = graph.relation_shapes();
        let unseen = facts.iter().filter(|&&fact| !graph.is_seen(fact)).count();
        let seen_ranks = ranked().filter(|&(fact, _)| graph.is_seen(fact)).map(|(_, rank)| rank);
        let (tails, heads) =
            rayon::join(|| baseline::ranks(graph, &questions[0]), || baseline::ranks(graph, &questions[1]));
        Ok(Some(Self {
            figures: RankFigures::of(ranks.iter().copied()).unwrap_or_default(),
            seconds,
            protocol: [PROTOCOL, if screen.is_some() { TYPED } else { "" }].concat(),
            baseline: RankFigures::of([tails, heads].concat()).unwrap_or_default(),
            unseen: Unseen { facts: unseen, without: RankFigures::of(seen_ranks).filter(|_| unseen > 0) },
            by_side: parts(&|i, _| if i < facts.len() { "tail" } else { "head" }.into()),
            by_kind: parts(&|_, fact| shapes[fact.relation as usize].kind().to_string()),
            by_relation: parts(&|_, fact| graph.relations.name(fact.relation).into()),
        }))
    }
}
