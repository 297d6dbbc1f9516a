//! Giving new entities a vector from a few facts, without training the others again.
//!
//! Each starts as the mean of the entities that share most of its facts, and then takes a few steps on the softmax of
//! its facts. Those steps are taken in a small model, which has only the rows that they read.

use std::marker::PhantomData;

use foldhash::HashMap;
use plonge_data::graph::{Graph, Triple, read_labelled};
use plonge_data::text::Source;
use plonge_data::{FileOptions, Names, Seed};
use plonge_engine::device::Compute;
use plonge_engine::host::{Host, HostTensor, matrix};
use plonge_engine::ops::{Columns, simd};
use plonge_engine::table::{Distinct, Init};
use plonge_engine::train::{Aside, Schedule, Training};
use plonge_engine::update::Method;
use plonge_engine::{Error, Result, rank, weights};
use rand::RngExt;

use crate::config::Config;
use crate::growth::{self, RowsOf};
use crate::index::{Index, Question, spread};
use crate::model::{Side, Sizes, TripleModel};
use crate::run::GraphRun;
use crate::scoring::Layout;
use crate::training::placing::{Example, Placing};
use crate::vocabulary;

const NEGATIVES: usize = 256;
const STEPS: usize = 10;
/// As a share of the length of a typical vector.
const FIRST_STEP: f64 = 0.3;
/// Each rival counts this many times, and so stands for the questions of other facts too.
const RIVALRY: f32 = 10.0;
/// A start is the mean of this many.
const PEERS: usize = 16;
/// Of the entities that share one fact.
const MOST_PEERS: usize = 256;
const FACTS_IN_A_SHARD: usize = 128;

/// Rows of a table, each with its share in a new one.
type Mixture = Vec<(u32, f32)>;

/// The facts of `source` in the ids of the names that come with them, which begin with the graph's entities. An entity
/// or a relation of the graph may be written as a question would have it.
fn read(graph: &Graph, source: &Source, options: &plonge_data::graph::GraphOptions) -> Result<(Names, Vec<Triple>)> {
    let mut read = graph.training_on(|_| false);
    let mut facts = read_labelled(source, options, &mut read)?.facts;
    let refuse = |name: &str, error: Error| plonge_data::graph::error_about(source, options, name, error);
    let entities = vocabulary::entities(graph);
    let relations = vocabulary::relations(graph);
    let mut names = graph.entities.clone();
    let mut id = |name: &str| match entities.meanings(name)[..] {
        [] => Ok(names.intern(name)),
        [id] => Ok(id),
        _ => entities.id(name).map_err(|error| refuse(name, error)),
    };
    let further = read.entities.iter().skip(graph.entities.len()).map(&mut id).collect::<Result<Vec<u32>, _>>()?;
    for fact in &mut facts {
        let relation = read.relations.name(fact.relation);
        fact.relation = relations.id(relation).map_err(|error| refuse(relation, error))?;
        for entity in [&mut fact.head, &mut fact.tail] {
            *entity = (*entity as usize).checked_sub(graph.entities.len()).map_or(*entity, |place| further[place]);
        }
    }
    if facts.is_empty() {
        let problem = "holds no facts; each row should have a head, a relation and a tail";
        return Err(plonge_data::Error::in_file(source, problem).into());
    }
    if !facts.iter().any(|fact| (fact.head.min(fact.tail) as usize) < graph.summary.trained_entities) {
        let problem = "no fact has an entity that training saw; link each new entity to one that it did";
        return Err(plonge_data::Error::in_file(source, problem).into());
    }
    Ok((names, facts))
}

/// The `old` entities that are most like `entity`. With none, those that have one of its relations.
fn peers(index: &Index, entity: u32, old: u32) -> Result<Mixture> {
    let mut shared = HashMap::<u32, f64>::default();
    for &fact in index.shared_facts(entity) {
        let sharers = index.ends(fact);
        let rarity = (index.entities() as f64 / sharers.len() as f64).ln() + 0.1;
        spread(sharers, MOST_PEERS)
            .filter(|&peer| peer < old)
            .for_each(|peer| *shared.entry(peer).or_default() += rarity);
    }
    if shared.is_empty() {
        let is_alike = |&other: &u32| index.fans(entity).any(|fan| index.fan(other, index.direction(fan)).is_some());
        shared.extend((0..old).filter(is_alike).take(MOST_PEERS).map(|other| (other, 1.0)));
    }
    let likeness = |(peer, shared): (u32, f64)| (peer, shared / (index.degree(peer) as f64).sqrt());
    let best = rank::best(shared.into_iter().map(likeness).collect(), PEERS)?;
    let total: f64 = best.iter().map(|&(_, likeness)| likeness).sum();
    let mixture: Mixture = best.into_iter().map(|(peer, likeness)| (peer, (likeness / total) as f32)).collect();
    // The row after the old entities is the neutral one.
    Ok(if mixture.is_empty() { vec![(old, 1.0)] } else { mixture })
}

/// Half by frequency and half uniformly, as in training, with the bias that makes them stand for all.
fn negatives(graph: &Graph, index: &Index, seed: Seed) -> (Vec<u32>, Vec<f32>) {
    let entities = graph.summary.trained_entities as u32;
    if entities as usize <= NEGATIVES {
        return ((0..entities).collect(), vec![0.0; entities as usize]);
    }
    let mut random = seed.named("placing").random();
    let draw = |number: usize| {
        let fact = graph.train[random.random_range(0..graph.train.len())];
        let entity =
            [fact.head, fact.tail].get(number % 4).copied().unwrap_or_else(|| random.random_range(0..entities));
        let probability = 0.5 / entities as f32 + 0.25 * index.degree(entity) as f32 / graph.train.len() as f32;
        (entity, -(NEGATIVES as f32 * probability).ln())
    };
    (0..NEGATIVES).map(draw).unzip()
}

/// The tables of a model by name, on the host.
struct Tables {
    all: Vec<(String, Host)>,
    /// The names of those that have a row for each entity.
    of_entities: Vec<String>,
}

impl Tables {
    fn of<M: TripleModel>(model: &M, config: &Config<M::Options>) -> Self {
        let whole = |pieces: &[(String, _, burn::tensor::Tensor<2>)]| {
            let values =
                Host::of(burn::tensor::Tensor::cat(pieces.iter().map(|(.., piece)| piece.clone()).collect(), 0));
            (pieces[0].0.clone(), values)
        };
        let of_entities = |(name, rows)| (rows == RowsOf::Entities).then_some(name);
        Self {
            all: weights::list(model).chunk_by(|a, b| a.0 == b.0).map(whole).collect(),
            of_entities: growth::tables::<M>(config).into_iter().filter_map(of_entities).collect(),
        }
    }

    fn get(&self, name: &str) -> &Host {
        &self.all.iter().find(|(own, _)| own == name).expect("the models are of one type").1
    }

    /// A model on the CPU with these tables, except that `entity_rows` makes those that have a row for each entity.
    fn model<M: TripleModel>(
        &self,
        sizes: Sizes,
        config: &Config<M::Options>,
        entity_rows: impl Fn(&str, &Host) -> Vec<f32>,
    ) -> M {
        let device = Compute::flex().device;
        let blank = weights::start_layers(M::new(sizes, &config.options, &mut Init::blank(&device)), Seed(0), &device);
        weights::map(blank, |name, _, blank| {
            let own = self.get(&name);
            let values = if self.of_entities.contains(&name) { entity_rows(&name, own) } else { own.to_vec() };
            let values = matrix(values, blank.dims(), &device);
            if blank.dtype() == values.dtype() { values } else { values.cast(blank.dtype()) }
        })
    }
}

fn mix(table: &Host, mixtures: &[Mixture]) -> Vec<f32> {
    let mut values = vec![0.0; mixtures.len() * table.width()];
    for (row, mixture) in values.chunks_mut(table.width()).zip(mixtures) {
        mixture.iter().for_each(|&(own, share)| simd::add_scaled(row, share, table.row(own)));
    }
    values
}

impl<M: TripleModel> GraphRun<M> {
    /// This model with the facts of `source` as further training facts, and the names of the entities that are new in
    /// them. Those get a vector, and no other vector changes.
    pub fn with_facts(&self, source: &Source, reading: &FileOptions) -> Result<(Self, Vec<String>)> {
        let (names, facts) = read(&self.graph, source, &self.config.data.options(reading))?;
        let (graph, mut facts) = self.graph.with_facts(&names, &facts);
        let index = Index::new(&graph);
        let old = self.graph.summary.trained_entities as u32;
        let new = old..graph.summary.trained_entities as u32;
        facts.retain(|fact| fact.head.max(fact.tail) >= old);

        let tables = Tables::of(self.model_on_cpu(), &self.config);
        let starts = new.clone().map(|entity| peers(&index, entity, old)).collect::<Result<Vec<_>>>()?;
        let placed = Tables::of(&self.place(&tables, starts, &facts, &index)?, &self.config);
        let sizes = Layout::new(&graph, &self.config).sizes(&self.config);
        let model = tables.model(sizes, &self.config, |name, own| {
            let (trained, neutral) = own.split_at(old as usize * own.width());
            [trained, &placed.get(name)[..new.len() * own.width()], neutral].concat()
        });
        let names = new.map(|entity| graph.entities.name(entity).to_owned()).collect();
        Ok((self.with_entities(model, graph, index), names))
    }

    /// A small model whose first rows are those of the new entities.
    fn place(&self, tables: &Tables, starts: Vec<Mixture>, facts: &[Triple], index: &Index) -> Result<M> {
        let config = &self.config;
        let layout = Layout::new(&self.graph, config);
        let new = starts.len() as u32;
        let mut rows = Distinct::default();
        (0..new).for_each(|number| _ = rows.place(layout.entities + number));
        let mut example = |fact: Triple, side: Side| {
            let question = Question::of(fact, side);
            let answer = side.answer(fact);
            let rivals = if answer < layout.entities { 0 } else { index.answers(question).len() - 1 };
            let question = Question { anchor: rows.place(question.anchor), ..question };
            Example { question, answer: rows.place(answer), rivals: rivals as f32 * RIVALRY }
        };
        let examples: Vec<Example> =
            facts.iter().flat_map(|&fact| Side::BOTH.map(|side| example(fact, side))).collect();
        let (ids, bias) = negatives(&self.graph, index, Seed(config.seed));
        let ids = ids.into_iter().map(|entity| rows.place(entity)).collect();
        let negatives = Columns { ids, bias: Some(bias.into()) };
        let copies = rows.rows()[new as usize..].iter().map(|&entity| vec![(entity, 1.0)]);
        let mixtures: Vec<Mixture> = starts.into_iter().chain(copies).collect();
        let sizes = Sizes { entities: mixtures.len(), ..layout.sizes(config) };
        let model: M = tables.model(sizes, config, |_, own| mix(own, &mixtures));
        if facts.is_empty() {
            return Ok(model);
        }

        let vectors = Host::<f32>::of(model.vectors()[0].rows(&negatives.ids));
        let length = f64::from(simd::dot(&vectors, &vectors) / vectors.height() as f32).sqrt().max(1e-6);
        let training = Training {
            epochs: STEPS,
            shards: facts.len().div_ceil(FACTS_IN_A_SHARD),
            optimiser: Method::Sgd,
            // So high that the bound decides the length of every step that is not tiny.
            learning_rate: 10.0 * length * length,
            max_step: Some(FIRST_STEP * length),
            schedule: Schedule::Linear,
            warmup: 0.0,
            ..config.training
        };
        let task = Placing {
            examples,
            new,
            entity_tables: tables.of_entities.clone(),
            negatives,
            layout,
            sharpness: self.odds.as_ref().and_then(|odds| odds.sharpness).unwrap_or(1.0),
            length: config.embedding.entity_length,
            model: PhantomData,
        };
        Aside { compute: &Compute::flex(), observer: &() }.train(&training, &task, model)
    }
}
