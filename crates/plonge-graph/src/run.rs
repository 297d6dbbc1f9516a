//! A trained model together with its graph.

use std::sync::{Arc, LazyLock, OnceLock};

use plonge_data::graph::{Graph, HeldOut, Triple, read_labelled};
use plonge_data::text::Source;
use plonge_data::{FileOptions, Lists, Seed, Split, VectorSet};
use plonge_engine::answer::Vocabulary;
use plonge_engine::device::Compute;
use plonge_engine::table::Init;
use plonge_engine::train::{Aside, Training};
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Lazy, Result, weights};

use crate::config::Config;
use crate::defaults::Shape;
use crate::evaluation::{Calibration, Classifier, Evaluation, LinkPrediction, affordable};
use crate::evidence::Odds;
use crate::index::Index;
use crate::model::TripleModel;
use crate::respondent::Respondent;
use crate::scan::Screen;
use crate::scoring::{Embedding, Layout, Scorer};
use crate::training::TripleTask;
use crate::types::Types;
use crate::vocabulary;

static NO_TYPES: LazyLock<Types> = LazyLock::new(Types::default);

/// What to evaluate on besides a split.
#[derive(Clone, Debug, Default)]
pub struct EvaluationFiles {
    /// Takes the place of the split.
    pub facts: Option<Source>,
    /// False triples to classify beside the true ones.
    pub negatives: Option<Source>,
    /// How to read them, where that is not as the run read its data.
    pub reading: FileOptions,
}

/// A trained model of type `M`, which answers by name.
pub struct GraphRun<M: TripleModel> {
    pub model: M,
    pub graph: Graph,
    pub config: Config<M::Options>,
    /// A run that is not finished has yet to fit it.
    pub(crate) calibration: OnceLock<Option<Calibration>>,
    /// None for a run that is not finished, and for one of a release that had none. Those answer from the scores alone.
    pub(crate) odds: Option<Arc<Odds>>,
    pub(crate) compute: Compute,
    /// Evidence scores a few triples at a time, for each of which a GPU would make it wait.
    on_cpu: Lazy<M>,
    lookups: Lookups,
}

/// What follows from the graph, and is built when a question first needs it.
#[derive(Default)]
struct Lookups {
    index: Lazy<Index>,
    types: Lazy<Types>,
    entities: Lazy<Vec<u32>>,
    facts_by_relation: Lazy<Lists>,
}

pub(crate) fn build<M: TripleModel>(graph: &Graph, config: &Config<M::Options>, init: &mut Init) -> M {
    let model = M::new(Layout::new(graph, config).sizes(config), &config.options, init);
    weights::start_layers(model, init.seed(), init.device())
}

impl<M: TripleModel> GraphRun<M> {
    pub(crate) fn new(model: M, graph: Graph, config: Config<M::Options>, compute: Compute) -> Self {
        Self {
            model,
            graph,
            config,
            calibration: OnceLock::new(),
            odds: None,
            compute,
            on_cpu: Lazy::default(),
            lookups: Lookups::default(),
        }
    }

    /// The same run with further entities, on the CPU.
    pub(crate) fn with_entities(&self, model: M, graph: Graph, index: Index) -> Self {
        let run = Self::new(model, graph, self.config.clone(), Compute::flex());
        run.lookups.index.get(|| index);
        Self { calibration: self.calibration.clone(), odds: self.odds.clone(), ..run }
    }

    pub(crate) fn scorer(&self) -> Scorer<M> {
        Scorer::new(&self.model, Layout::new(&self.graph, &self.config))
    }

    pub(crate) fn model_on_cpu(&self) -> &M {
        if self.compute.is_gpu() { self.on_cpu.get(|| weights::on_cpu(&self.model)) } else { &self.model }
    }

    /// Those that training saw.
    pub(crate) fn entities(&self) -> &[u32] {
        self.lookups.entities.get(|| (0..self.graph.summary.trained_entities as u32).collect())
    }

    pub(crate) fn index(&self) -> &Index {
        self.lookups.index.get(|| Index::new(&self.graph))
    }

    pub(crate) fn types(&self) -> &Types {
        self.lookups.types.get(|| Types::new(&self.graph, self.index()))
    }

    pub(crate) fn facts_by_relation(&self) -> &Lists {
        let pairs = || self.graph.train.iter().zip(0..).map(|(fact, place)| [fact.relation, place]).collect();
        self.lookups.facts_by_relation.get(|| Lists::from_pairs(self.graph.relations.len(), pairs()))
    }

    pub(crate) fn respondent(&self, uses_evidence: bool) -> Respondent<'_> {
        let odds = self.odds.as_deref();
        let evidence = odds.and_then(|odds| odds.evidence.as_ref()).filter(|_| uses_evidence);
        let model = if evidence.is_some() { self.model_on_cpu() } else { &self.model };
        Respondent {
            embedding: Box::new(Scorer::new(model, Layout::new(&self.graph, &self.config))),
            graph: &self.graph,
            index: self.index(),
            types: if odds.is_some() { self.types() } else { &NO_TYPES },
            entities: self.entities(),
            sharpness: odds.and_then(|odds| odds.sharpness).unwrap_or(1.0),
            evidence,
            options: &self.config.evidence,
        }
    }

    /// A model like this one, trained from nothing on `graph` for this `share` of the epochs.
    pub(crate) fn stand_in(&self, graph: &Graph, share: f64, aside: Aside<'_>) -> Result<Box<dyn Embedding>> {
        let Config { training, grow, seed, .. } = &self.config;
        // A run that grew trained for few epochs, since it did not start from nothing.
        let epochs =
            if grow.from.is_some() { Shape::of(graph).epochs(M::STYLE, training.batch_size) } else { training.epochs };
        let training = Training { epochs: (share * epochs as f64).ceil() as usize, ..*training };
        let task = TripleTask::<M>::new(graph, &self.config);
        let model = task.constrained(build(graph, &self.config, &mut Init::random(Seed(*seed), &aside.compute.device)));
        Ok(Box::new(Scorer {
            model: weights::on_cpu(&aside.train(&training, &task, model)?),
            layout: Layout::new(graph, &self.config),
        }))
    }

    fn screen(&self) -> Option<Screen<'_>> {
        self.config.evaluation.typed.then(|| Screen::of_types(self.types()))
    }

    /// `graph` is the run's, with any further names that the split has. `ranked` are some or all of its facts.
    pub(crate) fn evaluate_on(&self, graph: &Graph, split: &HeldOut, ranked: &[Triple]) -> Result<Option<Evaluation>> {
        if ranked.is_empty() {
            return Ok(None);
        }
        let classifier = self.calibration()?.map(|calibration| Classifier::new(calibration, graph, self.config.seed));
        let has_evidence = self.odds.as_ref().is_some_and(|odds| odds.evidence.is_some());
        let respondent = has_evidence.then(|| self.respondent(true));
        Evaluation::new(&self.scorer(), respondent.as_ref(), self.screen(), graph, split, ranked, classifier.as_ref())
    }

    /// None without validation triples of both labels.
    pub(crate) fn calibration(&self) -> Result<Option<&Calibration>> {
        if self.calibration.get().is_none() {
            self.calibration.set(Calibration::fit(&self.scorer(), &self.graph, self.config.seed)?).ok();
        }
        Ok(self.calibration.get().and_then(Option::as_ref))
    }

    pub fn vocabulary(&self, set: VectorSet) -> Result<Vocabulary<'_>> {
        Ok([vocabulary::entities, vocabulary::relations][vocabulary::place(set)?](&self.graph))
    }

    pub fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        let values = self.model.vectors()[vocabulary::place(set)?].all();
        Ok(Vectors { vocabulary: self.vocabulary(set)?, values, device: self.compute.choice })
    }

    /// Link prediction on as many facts of `split` as can be ranked in a few seconds. None if it has none.
    pub fn sample_links(&self, split: Split) -> Result<Option<LinkPrediction>> {
        let held_out = self.graph.held_out(split);
        let facts = affordable(self.graph.entities.len(), &held_out.facts, usize::MAX, self.config.seed);
        LinkPrediction::new(&self.scorer(), &self.graph, &facts, self.screen())
    }

    pub fn evaluate(&self, part: Split, files: &EvaluationFiles) -> Result<Evaluation> {
        // A file may bring new names, which join the candidates for this evaluation only.
        let mut graph = std::borrow::Cow::Borrowed(&self.graph);
        let mut split = graph.held_out(part).clone();
        let options = self.config.data.options(&files.reading);
        let mut read = |source: &Source| {
            let found = read_labelled(source, &options, graph.to_mut())?;
            match found.facts.first() {
                Some(first) if !found.facts.iter().any(|&fact| graph.is_seen(fact)) => {
                    let names = first.names(&graph.entities, &graph.relations);
                    let problem = format!(
                        "each of its triples has a name that training did not see, such as {names:?}; if its columns are in another order, give that, as in --set 'data.columns=[1,2,3]'"
                    );
                    Err(plonge_data::Error::in_file(source, problem))
                }
                _ => Ok(found),
            }
        };
        if let Some(source) = &files.facts {
            split = read(source)?;
            split.facts.sort_unstable();
            split.facts.dedup();
        }
        if let Some(source) = &files.negatives {
            let HeldOut { facts, negatives } = read(source)?;
            split.negatives = [facts, negatives].concat();
        }
        self.evaluate_on(&graph, &split, &split.facts)?.ok_or_else(|| {
            let place = files.facts.as_ref().map_or(format!("the {} split", part.name()), Source::to_string);
            Error::usage(format!(
                "{place} has no facts to evaluate; give a file of them with --file, or train with data.hold_out above 0"
            ))
        })
    }
}
