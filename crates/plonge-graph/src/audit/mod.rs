//! The training facts that are most likely wrong.
//!
//! A model vouches for whatever it trained on. So the facts are cut into folds, and each is described by an embedding
//! and by rules that never saw it. A [`judge`] then tells such facts from mistakes that are made up for it.

mod judge;

use judge::Described;
use plonge_data::graph::{Graph, Triple};
use plonge_data::{Random, Seed};
use plonge_engine::train::{Aside, Observer};
use plonge_engine::{Error, Result};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::answerer::Gap;
use crate::asked::{Asked, Asking};
use crate::config::EvidenceOptions;
use crate::evidence::features::Examiner;
use crate::evidence::fitting::{Setting, StandIn};
use crate::fact::Fact;
use crate::index::{Directed, Question};
use crate::model::{Side, TripleModel};
use crate::run::GraphRun;
use crate::scan::{Listing, Scored};

const FOLDS: usize = 5;
/// Each fold's embedding trains for this share of the run's epochs.
const SHARE_OF_EPOCHS: f64 = 0.5;
/// In a larger graph a probability is among a sample of this many entities.
const MOST_CANDIDATES: usize = 20_000;
/// Mistakes are made up for about this many facts, and this many for each end of one.
const TEACHING_FACTS: usize = 30_000;
const MISTAKES: usize = 2;
const DRAWS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    #[serde(flatten)]
    pub fact: Fact,
    /// The logarithm of how much more it looks like a fact than like a mistake. Below 0, the rest of the graph speaks
    /// against it.
    pub score: f64,
}

/// Makes up wrong answers.
struct Mistakes<'a> {
    graph: &'a Graph,
    /// The answers of each directed relation: one for each fact, and each once.
    by_fact: Vec<Vec<u32>>,
    distinct: Vec<Vec<u32>>,
    seed: Seed,
}

impl<'a> Mistakes<'a> {
    fn new(graph: &'a Graph, seed: Seed) -> Self {
        let mut by_fact = vec![Vec::new(); 2 * graph.summary.trained_relations];
        for (&fact, side) in graph.train.iter().flat_map(|fact| Side::BOTH.map(|side| (fact, side))) {
            by_fact[Directed::new(fact.relation, side).0 as usize].push(side.answer(fact));
        }
        let mut distinct = by_fact.clone();
        distinct.par_iter_mut().for_each(|answers| {
            answers.sort_unstable();
            answers.dedup();
        });
        Self { graph, by_fact, distinct, seed }
    }

    /// Mostly another answer of the same relation, common or not, and now and then any entity.
    fn draw(&self, question: Question, random: &mut Random) -> u32 {
        let own = question.directed.0 as usize;
        let typical = match random.random_range(0..9) {
            0..4 => self.by_fact[own].choose(random),
            4..8 => self.distinct[own].choose(random),
            _ => None,
        };
        typical.copied().unwrap_or_else(|| random.random_range(0..self.graph.summary.trained_entities as u32))
    }

    /// For the training fact at `place`. Most facts of a large graph get none.
    fn of(&self, place: usize, question: Question) -> Vec<u32> {
        let mut random = self.seed.at(place).at(question.directed.0 as usize).random();
        if random.random_range(0..self.graph.train.len()) >= TEACHING_FACTS {
            return Vec::new();
        }
        let drawn = (0..DRAWS).map(|_| self.draw(question, &mut random));
        drawn.filter(|&answer| !self.graph.is_training_fact(question.answered(answer))).take(MISTAKES).collect()
    }
}

/// Both directions of the training facts at `places`, which the examiner's embedding did not train on.
fn describe(
    examiner: &Examiner<'_>,
    mistakes: &Mistakes<'_>,
    places: &[usize],
    aside: Aside<'_>,
) -> Result<Vec<Described>> {
    let asked = Asked::both_sides(places.iter().map(|&place| (place, mistakes.graph.train[place])));
    asked.in_blocks(|questions, groups| {
        aside.check_stop()?;
        let mut finder = examiner.finder();
        let mut described = Vec::new();
        for (scan, group) in examiner.scanner.scan(questions, 1, Listing::default())?.iter().zip(groups) {
            let question = scan.question;
            let side = question.directed.side();
            let with_mistakes = |asking: &Asking| [vec![asking.answer], mistakes.of(asking.place, question)].concat();
            let answers: Vec<Vec<u32>> = group.iter().map(with_mistakes).collect();
            let mut entities = answers.concat();
            entities.sort_unstable();
            entities.dedup();
            let scores = examiner.scores(question, entities.iter().copied(), side)?;
            let scored: Vec<Scored> = entities.iter().copied().zip(scores).collect();
            let rows = examiner.rows(scan, &scored, &mut finder)?;
            for (&Asking { place, .. }, answers) in group.iter().zip(answers) {
                let row = |answer: &u32| rows[entities.partition_point(|entity| entity < answer)];
                let mistakes = answers[1..].iter().map(row).collect();
                described.push(Described { place, directed: question.directed, row: row(&answers[0]), mistakes });
            }
        }
        Ok(described)
    })
}

/// The score of each training fact.
fn audit(
    graph: &Graph,
    stand_in: StandIn<'_>,
    options: &EvidenceOptions,
    seed: Seed,
    aside: Aside<'_>,
) -> Result<Vec<f64>> {
    let mut folds: Vec<usize> = (0..graph.train.len()).map(|place| place % FOLDS).collect();
    folds.shuffle(&mut seed.random());
    let all: Vec<u32> = (0..graph.summary.trained_entities as u32).collect();
    let mut entities: Vec<u32> = all.sample(&mut seed.named("candidates").random(), MOST_CANDIDATES).copied().collect();
    entities.sort_unstable();
    let mistakes = Mistakes::new(graph, seed.named("mistakes"));
    let mut described = Vec::new();
    for fold in 0..FOLDS {
        aside.observer.note(&format!("training without fold {} of {FOLDS}", fold + 1));
        let left_out: Vec<bool> = folds.iter().map(|&own| own == fold).collect();
        let (setting, _) = Setting::without(graph, &left_out, entities.clone(), stand_in, options, seed)?;
        let examiner = setting.examiner(options);
        // Nothing speaks for or against the only fact of an entity, so its score stays 0.
        let has_grounds =
            |fact: Triple| [fact.head, fact.tail].iter().all(|&end| examiner.scanner.index.degree(end) > 0);
        let places: Vec<usize> =
            (0..left_out.len()).filter(|&place| left_out[place] && has_grounds(graph.train[place])).collect();
        described.extend(describe(&examiner, &mistakes, &places, aside)?);
    }
    let aside = Aside { compute: &aside.compute.on_cpu(), ..aside };
    let mut scores = vec![0.0; graph.train.len()];
    for (place, score) in judge::scores(described, 2 * graph.summary.trained_relations, seed.named("judges"), aside)? {
        scores[place] += score / Side::BOTH.len() as f64;
    }
    Ok(scores)
}

impl<M: TripleModel> GraphRun<M> {
    /// The `top` training facts that are most likely wrong, worst first: of this `relation`, or of all. It trains five
    /// further models, each for half of the run's epochs.
    pub fn audit(&self, relation: Option<&str>, top: usize, observer: &dyn Observer) -> Result<Vec<Suspect>> {
        let relation = relation.map(|name| self.names_for(Gap::Relation).id(name)).transpose()?;
        if self.graph.train.len() < FOLDS {
            return Err(Error::usage(format!("an audit needs at least {FOLDS} training facts")));
        }
        let aside = Aside { compute: &self.compute, observer };
        let stand_in = |graph: &Graph| self.stand_in(graph, SHARE_OF_EPOCHS, aside);
        let scores =
            audit(&self.graph, &stand_in, &self.config.evidence, Seed(self.config.seed).named("audit"), aside)?;
        let mut scored: Vec<(Triple, f64)> = self.graph.train.iter().copied().zip(scores).collect();
        scored.retain(|(fact, _)| relation.is_none_or(|relation| fact.relation == relation));
        scored.par_sort_by(|a, b| a.1.total_cmp(&b.1));
        Ok(scored
            .into_iter()
            .take(top)
            .map(|(triple, score)| Suspect { fact: Fact::new(&self.graph, triple), score })
            .collect())
    }
}
