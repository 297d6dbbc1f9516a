//! Which facts the evidence is fitted on.
//!
//! An embedding has memorised its training facts, so they would teach a weigher to trust it blindly. Validation facts
//! serve instead. Where those are few, stand-ins are trained briefly, each without a part of the training facts, and
//! those parts serve too.

use plonge_data::Seed;
use plonge_data::graph::{Graph, Triple};
use plonge_engine::Result;
use plonge_engine::train::Aside;
use rand::seq::{IndexedRandom, SliceRandom};

use super::features::{Examiner, FEATURES};
use super::lessons::Lessons;
use super::rules::Rules;
use crate::config::EvidenceOptions;
use crate::index::Index;
use crate::scan::Scanner;
use crate::scoring::Embedding;
use crate::sharpness;
use crate::types::Types;

/// Fitting scores at most this many candidates in all, but takes this many facts on any graph.
const MOST_SCORES: usize = 4_000_000_000;
const FEWEST_FACTS: usize = 1000;
const MOST_FACTS: usize = 20_000;
/// With under half as many validation facts, stand-ins make up the difference as far as they can.
const ENOUGH_FACTS: usize = 3000;
/// Each goes without one of this many parts of the facts.
const PARTS: usize = 7;
const MOST_STAND_INS: usize = 4;
/// A larger graph can spare enough validation facts, and training it again would take long.
const MOST_FACTS_FOR_STAND_INS: usize = 5_000_000;

/// Trains an embedding like the run's own on a part of its graph.
pub(crate) type StandIn<'a> = &'a dyn Fn(&Graph) -> Result<Box<dyn Embedding>>;

/// An embedding with all that evidence reads beside it.
pub(crate) struct Setting {
    embedding: Box<dyn Embedding>,
    index: Index,
    types: Types,
    rules: Rules,
    pub sharpness: f64,
    entities: Vec<u32>,
}

impl Setting {
    /// Trains a stand-in on `graph` without the facts at the places that are `left_out`, which it returns too.
    /// `entities` are the candidates.
    pub fn without(
        graph: &Graph,
        left_out: &[bool],
        entities: Vec<u32>,
        stand_in: StandIn<'_>,
        options: &EvidenceOptions,
        seed: Seed,
    ) -> Result<(Self, Vec<Triple>)> {
        let facts: Vec<Triple> =
            graph.train.iter().zip(left_out).filter_map(|(&fact, &is_out)| is_out.then_some(fact)).collect();
        let rest = graph.training_on(|place| !left_out[place]);
        let embedding = stand_in(&rest)?;
        let index = Index::new(&rest);
        let types = Types::new(&rest, &index);
        let rules = Rules::mine(&index, options, seed);
        let sharpness = sharpness::fit(&Scanner::new(&*embedding, &index, &types, &entities), &facts)?.unwrap_or(1.0);
        Ok((Self { embedding, index, types, rules, sharpness, entities }, facts))
    }

    pub fn examiner<'a>(&'a self, options: &'a EvidenceOptions) -> Examiner<'a> {
        let Self { embedding, index, types, rules, sharpness, entities } = self;
        Examiner { scanner: Scanner::new(&**embedding, index, types, entities).by_kinds(*sharpness), rules, options }
    }
}

/// How many facts can be fitted on where each question has this many `candidates`.
fn affordable_facts(candidates: usize) -> usize {
    (MOST_SCORES / (2 * candidates)).clamp(FEWEST_FACTS, MOST_FACTS)
}

/// An estimate of what fitting holds beside the run's own weights, which take `weight_bytes`.
pub(crate) fn bytes(graph: &Graph, options: &EvidenceOptions, weight_bytes: u64) -> u64 {
    const INDEX_OF_A_FACT: usize = 48;
    let entities = graph.summary.trained_entities;
    let has_stand_ins = needs_stand_ins(graph, graph.valid.facts.len());
    let facts = if has_stand_ins { ENOUGH_FACTS.min(graph.train.len()) } else { graph.valid.facts.len() };
    let rows = 2 * facts.min(affordable_facts(entities)) * entities.min(3 * options.candidates / 2);
    let own = (INDEX_OF_A_FACT * graph.train.len() + 2 * FEATURES * rows) as u64;
    // A stand-in has an optimiser, and keeps its last weights and that state in memory.
    if options.enabled { own.saturating_add(weight_bytes.saturating_mul(if has_stand_ins { 5 } else { 0 })) } else { 0 }
}

fn needs_stand_ins(graph: &Graph, validation_facts: usize) -> bool {
    graph.train.len() <= MOST_FACTS_FOR_STAND_INS
        && 2 * validation_facts < ENOUGH_FACTS.min(affordable_facts(graph.summary.trained_entities))
}

/// The validation facts whose names training saw, or as many as are affordable.
pub(crate) fn validation_facts(graph: &Graph, seed: Seed) -> Vec<Triple> {
    let seen: Vec<Triple> = graph.valid.facts.iter().copied().filter(|&fact| graph.is_seen(fact)).collect();
    let most = affordable_facts(graph.summary.trained_entities);
    seen.sample(&mut seed.named("validation").random(), most).copied().collect()
}

/// For each stand-in, which training facts it goes without. They are as many as `given` facts lack of enough.
fn parts(graph: &Graph, given: usize, seed: Seed) -> Vec<Vec<bool>> {
    let enough = ENOUGH_FACTS.min(affordable_facts(graph.summary.trained_entities));
    let are_targets: Vec<bool> = (0..graph.relations.len() as u32).map(|relation| graph.is_target(relation)).collect();
    let mut order: Vec<usize> = (0..graph.train.len()).collect();
    order.shuffle(&mut seed.named("parts").random());
    let (targets, others): (Vec<usize>, Vec<usize>) =
        order.into_iter().partition(|&place| are_targets[graph.train[place].relation as usize]);
    let size = (targets.len() / PARTS).min(enough);
    if !needs_stand_ins(graph, given) || size == 0 {
        return Vec::new();
    }
    let mut uses = vec![0u32; graph.summary.trained_entities];
    graph.train.iter().flat_map(|fact| [fact.head, fact.tail]).for_each(|entity| uses[entity as usize] += 1);
    // Facts of other relations teach what all relations have in common.
    let size_of_others = (2 * size).min(others.len() / PARTS);
    let part = |number: usize| {
        let mut uses = uses.clone();
        let mut left_out = vec![false; graph.train.len()];
        for &place in targets
            .iter()
            .skip(number * size)
            .take(size)
            .chain(others.iter().skip(number * size_of_others).take(size_of_others))
        {
            let ends = [graph.train[place].head as usize, graph.train[place].tail as usize];
            // As in a split, no entity loses its last fact.
            if ends.iter().all(|&entity| uses[entity] > 1 + u32::from(ends[0] == ends[1])) {
                ends.iter().for_each(|&entity| uses[entity] -= 1);
                left_out[place] = true;
            }
        }
        left_out
    };
    let count = (enough - given).div_ceil(size).min(MOST_STAND_INS);
    (0..count).map(part).filter(|left_out| left_out.contains(&true)).collect()
}

/// Adds the lessons of stand-ins to those of `given` validation facts. Returns the sharpness of one of them.
pub(super) fn add_stand_ins(
    lessons: &mut Lessons,
    graph: &Graph,
    stand_in: StandIn<'_>,
    options: &EvidenceOptions,
    seed: Seed,
    aside: Aside<'_>,
) -> Result<Option<f64>> {
    let mut sharpness = None;
    for left_out in parts(graph, lessons.all.len() / 2, seed) {
        let entities = (0..graph.summary.trained_entities as u32).collect();
        let (setting, facts) = Setting::without(graph, &left_out, entities, stand_in, options, seed)?;
        lessons.add(&setting.examiner(options), &facts, false, aside)?;
        sharpness = Some(setting.sharpness);
    }
    Ok(sharpness)
}
