//! Batches of examples, and their negatives.
//!
//! With shared negatives an example is a fact asked in one direction, and an epoch has two for each
//! fact. Otherwise it is a fact, whose side is drawn together with its negatives.

use std::sync::Arc;

use plonge_data::graph::{Graph, Triple};
use plonge_data::{Random, Seed};
use plonge_engine::ops::Columns;
use plonge_engine::train::Shard;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::config::{Config, Loss, Negatives, Sampling, Strategy};
use crate::index::Directed;
use crate::model::Side;
use crate::scoring::Layout;
use crate::types::{Fit, Types};

/// In a larger batch each shard draws negatives of its own. The same for all would push a few entities hard and the
/// others too seldom.
const MOST_SHARING: usize = 1024;
/// Draws for a negative of a fitting type, after which any will do.
const TYPED_DRAWS: usize = 200;

pub(crate) struct Batch {
    examples: Vec<Example>,
    seed: Seed,
}

#[derive(Clone, Copy)]
struct Example {
    fact: Triple,
    side: Side,
    weight: f32,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.examples.len()
    }
}

/// The examples of a shard that ask the model for the same side, as rows of its tables.
pub(crate) struct Group<'a> {
    pub side: Side,
    pub anchors: Vec<u32>,
    pub relations: Vec<u32>,
    pub answers: Vec<u32>,
    pub weights: Option<Vec<f32>>,
    pub negatives: Candidates<'a>,
    /// With shared negatives that keep to types: for each example and negative, 1 if it counts and else 0.
    pub fitting: Option<Vec<f32>>,
    /// Where anchors are negatives: for each example, 1 unless its anchor is a true answer, and else 0.
    pub wrong_anchors: Option<Vec<f32>>,
    /// The same number of wrong relations for each example, or none.
    pub wrong_relations: Vec<u32>,
    /// The rows of all relations.
    pub all_relations: &'a Columns,
    pub seed: Seed,
}

pub(crate) enum Candidates<'a> {
    All(&'a Columns),
    Shared(Columns),
    /// The same number for each example.
    Own(Vec<u32>),
}

/// Where negatives come from.
enum Pool {
    None,
    All(Columns),
    /// For the softmax, each entity's -ln(count × its probability). That bias makes the sum over
    /// the sample estimate the sum over all entities.
    Shared {
        count: usize,
        bias: Option<Vec<f32>>,
    },
    /// Each relation's probability of having its head replaced.
    Own {
        count: usize,
        head_rates: Vec<f64>,
    },
}

pub(super) struct Sampler<'a> {
    graph: &'a Graph,
    sampling: &'a Sampling,
    layout: Layout,
    pool: Pool,
    all_relations: Columns,
    batch_size: usize,
    by_relation: bool,
    seed: Seed,
    types: Option<Arc<Types>>,
}

impl<'a> Sampler<'a> {
    pub fn new<O>(graph: &'a Graph, config: &'a Config<O>, layout: Layout, by_relation: bool) -> Self {
        let sampling = &config.sampling;
        let pool = match (config.objective.loss, sampling.negatives, sampling.strategy) {
            (Loss::WholeTensor, ..) => Pool::None,
            (_, Negatives::All, _) => Pool::All(Columns { ids: (0..layout.entity_rows()).collect(), bias: None }),
            (loss, Negatives::Count(count), Strategy::Shared) => Pool::Shared {
                count,
                bias: (loss == Loss::Softmax).then(|| sampling_bias(graph, layout, sampling.frequency_share, count)),
            },
            (_, Negatives::Count(count), Strategy::Unif) => {
                Pool::Own { count, head_rates: vec![0.5; graph.relations.len()] }
            }
            (_, Negatives::Count(count), Strategy::Bern) => Pool::Own {
                count,
                head_rates: graph.relation_shapes().iter().map(|shape| shape.head_corruption_rate()).collect(),
            },
        };
        Self {
            graph,
            sampling,
            layout,
            pool,
            all_relations: Columns { ids: (0..layout.sizes(config).relations as u32).collect(), bias: None },
            batch_size: config.training.batch_size,
            by_relation,
            seed: Seed(config.seed).named("batches"),
            types: None,
        }
    }

    pub fn keeping_to(self, types: Option<Arc<Types>>) -> Self {
        Self { types, ..self }
    }

    fn fits(&self, example: &Example, entity: u32) -> bool {
        let directed = Directed::new(example.fact.relation, example.side);
        self.types.as_ref().is_none_or(|types| types.fit(directed, entity) != Fit::WrongType)
    }

    fn own_negative(&self, example: &Example, random: &mut Random) -> u32 {
        let mut draw = || other_than(example.side.answer(example.fact), self.layout.entity_rows(), random);
        (0..TYPED_DRAWS).map(|_| draw()).find(|&entity| self.fits(example, entity)).unwrap_or_else(draw)
    }

    fn examples_per_fact(&self) -> usize {
        if matches!(self.pool, Pool::All(_) | Pool::Shared { .. }) { 2 } else { 1 }
    }

    pub fn steps_per_epoch(&self) -> usize {
        (self.graph.train.len() * self.examples_per_fact()).div_ceil(self.batch_size)
    }

    pub fn batches(&self, epoch: usize, first: usize) -> impl Iterator<Item = Batch> {
        let seed = self.seed.at(epoch);
        let mut order: Vec<u32> = (0..(self.graph.train.len() * self.examples_per_fact()) as u32).collect();
        order.shuffle(&mut seed.random());
        let steps = self.steps_per_epoch();
        // Equal batches: a last one of a few examples would take a full step on their noise.
        (first..steps)
            .map(move |step| self.batch(&order[Shard { index: step, count: steps }.range(order.len())], seed.at(step)))
    }

    fn batch(&self, numbers: &[u32], seed: Seed) -> Batch {
        let mut random = seed.random();
        let facts = &self.graph.train;
        let example = |&number: &u32| {
            let (second, index) = if (number as usize) < facts.len() {
                (false, number as usize)
            } else {
                (true, number as usize - facts.len())
            };
            let fact = facts[index];
            let asks_head = match &self.pool {
                Pool::Own { head_rates, .. } => random.random_bool(head_rates[fact.relation as usize]),
                _ => second,
            };
            Example {
                fact,
                side: Side::BOTH[usize::from(asks_head)],
                weight: self.graph.weights.get(index).copied().unwrap_or(1.0),
            }
        };
        let mut examples: Vec<Example> = numbers.iter().map(example).collect();
        if self.by_relation {
            // Shards then share few relations. The scrambling spreads common and rare ones over them.
            examples.sort_by_key(|example| {
                self.layout.relation_row(example.fact.relation, example.side).wrapping_mul(0x9e37_79b9)
            });
        }
        Batch { examples, seed }
    }

    fn shared_negatives(&self, batch: &Batch, shard: Shard) -> Option<Columns> {
        let Pool::Shared { count, bias } = &self.pool else { return None };
        let facts = &self.graph.train;
        let is_own = batch.len() > MOST_SHARING;
        let mut random = if is_own { batch.seed.named("negatives").at(shard.index) } else { batch.seed }.random();
        let mut draw = || match random.random_bool(self.sampling.frequency_share) {
            true => Side::BOTH[random.random_range(0..2)].answer(facts[random.random_range(0..facts.len())]),
            false => random.random_range(0..self.layout.entity_rows()),
        };
        let ids: Arc<[u32]> = (0..*count).map(|_| draw()).collect();
        let bias = bias.as_ref().map(|bias| ids.iter().map(|&id| bias[id as usize]).collect());
        Some(Columns { ids, bias })
    }

    pub fn groups(&self, batch: &Batch, shard: Shard) -> Vec<Group<'_>> {
        let mut random = batch.seed.at(shard.index).random();
        let shared = self.shared_negatives(batch, shard);
        let group = |side: Side| {
            let examples = &batch.examples[shard.range(batch.len())];
            let examples: Vec<Example> =
                examples.iter().copied().filter(|example| self.layout.model_side(example.side) == side).collect();
            (!examples.is_empty()).then(|| self.group(side, &examples, shared.clone(), &mut random))
        };
        Side::BOTH.into_iter().filter_map(group).collect()
    }

    fn group(&self, side: Side, examples: &[Example], shared: Option<Columns>, random: &mut Random) -> Group<'_> {
        let layout = self.layout;
        let answers: Vec<u32> = examples.iter().map(|example| example.side.answer(example.fact)).collect();
        let negatives = match (&self.pool, shared) {
            (_, Some(columns)) => Candidates::Shared(columns),
            (Pool::All(columns), _) => Candidates::All(columns),
            (Pool::Own { count, .. }, _) => Candidates::Own(
                (0..answers.len() * count).map(|i| self.own_negative(&examples[i / count], random)).collect(),
            ),
            _ => Candidates::Own(Vec::new()),
        };
        let fitting = match (&self.types, &negatives) {
            (Some(_), &Candidates::All(columns) | Candidates::Shared(columns)) => {
                let row = |example| columns.ids.iter().map(move |&entity| f32::from(self.fits(example, entity)));
                Some(examples.iter().flat_map(row).collect())
            }
            _ => None,
        };
        let is_wrong_anchor = |&Example { fact, side, .. }: &Example| {
            let anchor = side.anchor(fact);
            f32::from(!self.graph.is_training_fact(side.triple(anchor, fact.relation, anchor)))
        };
        let adds_anchors = self.sampling.anchor_negative && !matches!(negatives, Candidates::All(_));
        let wrong_each = if layout.relations > 1 { self.sampling.relation_negatives } else { 0 };
        let wrong = |example: &Example| {
            layout.relation_row(other_than(example.fact.relation, layout.relations, random), example.side)
        };
        Group {
            side,
            anchors: examples.iter().map(|example| example.side.anchor(example.fact)).collect(),
            relations: examples
                .iter()
                .map(|example| layout.relation_row(example.fact.relation, example.side))
                .collect(),
            answers,
            weights: (!self.graph.weights.is_empty()).then(|| examples.iter().map(|example| example.weight).collect()),
            negatives,
            fitting,
            wrong_anchors: adds_anchors.then(|| examples.iter().map(is_wrong_anchor).collect()),
            wrong_relations: examples
                .iter()
                .flat_map(|example| std::iter::repeat_n(example, wrong_each))
                .map(wrong)
                .collect(),
            all_relations: &self.all_relations,
            seed: Seed(random.clone().random()),
        }
    }
}

/// Uniform below `count`, which is at least 2, and never `own`.
fn other_than(own: u32, count: u32, random: &mut Random) -> u32 {
    let drawn = random.random_range(0..count - 1);
    drawn + u32::from(drawn >= own)
}

fn sampling_bias(graph: &Graph, layout: Layout, frequency_share: f64, count: usize) -> Vec<f32> {
    let mut uses = vec![0u32; layout.entity_rows() as usize];
    for fact in &graph.train {
        uses[fact.head as usize] += 1;
        uses[fact.tail as usize] += 1;
    }
    let probability = |used: u32| {
        (1.0 - frequency_share) / uses.len() as f64 + frequency_share * f64::from(used) / (2 * graph.train.len()) as f64
    };
    uses.iter().map(|&used| -(count as f64 * probability(used)).ln() as f32).collect()
}
