//! Node classification: one SVM for each label against the rest.

use plonge_data::graph::Labelled;
use plonge_data::text::Source;
use plonge_data::{Names, Seed};
use plonge_engine::answer::Lookups;
use plonge_engine::{Error, Result};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use crate::study::Study;
use crate::svm::Svm;

const CONSTANTS: [f32; 7] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0];
const FOLDS: usize = 10;

/// With no test file, every fifth labelled entity is one.
const TEST_EVERY: usize = 5;

const PROTOCOL: &str = "A linear SVM for each label, on vectors of length 1, with its constant chosen by stratified 10-fold \
    cross-validation on the training labels. A test entity with no vector is given the commonest training label.";

/// An entity that has features, and its label.
type Example = (u32, u32);

#[derive(Clone, Debug, Serialize)]
pub struct Classification {
    pub features: &'static str,
    pub accuracy: f64,
    /// Of always giving the commonest training label.
    pub majority: f64,
    pub count: usize,
    /// Test entities with no vector. They stay in the count.
    pub unknown: usize,
    pub training_labels: usize,
    pub training_unknown: usize,
    pub constant: f32,
    /// At that constant.
    pub cross_validation: f64,
    pub protocol: &'static str,
    /// Two labels that may be meant as one.
    #[serde(skip)]
    pub look_alikes: Option<[String; 2]>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Guess {
    pub name: String,
    pub label: String,
    /// The SVM's margin. Below 0, no label claims the entity.
    pub score: f32,
}

#[derive(Debug)]
pub struct Labelling {
    /// For each entity that was asked about. One without a vector has an error.
    pub guesses: Vec<Result<Guess>>,
    /// Two labels that may be meant as one.
    pub look_alikes: Option<[String; 2]>,
}

fn look_alikes(labels: &Names) -> Option<[String; 2]> {
    labels.look_alikes().map(|pair| pair.map(str::to_owned))
}

struct Classifier<'a> {
    study: &'a Study,
    machines: Vec<Svm>,
}

impl<'a> Classifier<'a> {
    fn fit(study: &'a Study, examples: &[Example], labels: usize, constant: f32) -> Self {
        let one = |wanted: u32| {
            let examples: Vec<_> = examples.iter().map(|&(entity, label)| (entity, label == wanted)).collect();
            Svm::fit(&study.features, &examples, constant)
        };
        Self { study, machines: (0..labels as u32).into_par_iter().map(one).collect() }
    }

    /// The classifier at the best constant, that constant, and its accuracy. `examples` are grouped by label.
    fn tuned(study: &'a Study, examples: &[Example], labels: usize) -> (Self, f32, f64) {
        let right = |constant: f32, fold: usize| {
            let part = |held_out: bool| {
                examples
                    .iter()
                    .enumerate()
                    .filter(move |(i, _)| (i % FOLDS == fold) == held_out)
                    .map(|(_, &example)| example)
            };
            let classifier = Self::fit(study, &part(false).collect::<Vec<_>>(), labels, constant);
            part(true).filter(|&(entity, label)| classifier.guess(entity).0 == label).count()
        };
        let scored = CONSTANTS
            .map(|constant| (constant, (0..FOLDS).into_par_iter().map(|fold| right(constant, fold)).sum::<usize>()));
        let (constant, right) = scored.into_iter().rev().max_by_key(|&(_, right)| right).expect("there are constants");
        (Self::fit(study, examples, labels, constant), constant, right as f64 / examples.len() as f64)
    }

    fn guess(&self, entity: u32) -> (u32, f32) {
        let scores = (0..).zip(&self.machines).map(|(label, svm)| (label, svm.score(&self.study.features, entity)));
        scores.max_by(|a, b| a.1.total_cmp(&b.1)).expect("there are labels")
    }
}

impl Study {
    /// Each entity once, grouped by label and otherwise in a random order.
    fn labels(&self, source: &Source) -> Result<Vec<Labelled>> {
        let mut rows = self.graph.read_labels(source, &self.options.reading.format())?;
        let key = |row: &Labelled| row.entity.ok_or_else(|| row.name.clone());
        rows.sort_by_cached_key(key);
        if let Some([first, second]) =
            rows.windows(2).find(|pair| key(&pair[0]) == key(&pair[1]) && pair[0].label != pair[1].label)
        {
            let problem =
                format!("{:?} has another label on {}; give each entity one", second.name, source.place(first.line));
            return Err(source.error_at(second.line, problem).into());
        }
        rows.dedup_by_key(|row| key(row));
        rows.shuffle(&mut Seed(self.options.seed).named("labels").random());
        rows.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(rows)
    }

    fn with_features(&self, row: &Labelled) -> Option<u32> {
        row.entity.filter(|&entity| self.trained[entity as usize])
    }

    fn examples(&self, rows: &[Labelled], source: &Source) -> Result<(Vec<Example>, Names)> {
        let mut labels = Names::default();
        let examples: Vec<_> =
            rows.iter().filter_map(|row| Some((self.with_features(row)?, labels.intern(&row.label)))).collect();
        if labels.len() < 2 || (examples.len() > 20 && 2 * labels.len() > examples.len()) {
            let found = format!("{} entities with a vector have {} different labels", examples.len(), labels.len());
            return Err(Error::usage(format!("{source}: {found}; give at least two labels, each on several entities")));
        }
        Ok((examples, labels))
    }

    /// Fits on the labels of `train` and scores on those of `test`, or else on a fifth of `train`.
    pub fn classify(&self, train: &Source, test: Option<&Source>) -> Result<Classification> {
        let mut rows = self.labels(train)?;
        let mut turns = (1..).map(|turn: usize| turn.is_multiple_of(TEST_EVERY));
        let asked = test.map_or_else(
            || Ok(rows.extract_if(.., |_| turns.next() == Some(true)).collect()),
            |test| self.labels(test),
        )?;
        let fitted: foldhash::HashSet<u32> = rows.iter().filter_map(|row| row.entity).collect();
        if let (Some(test), Some(row)) =
            (test, asked.iter().find(|row| row.entity.is_some_and(|entity| fitted.contains(&entity))))
        {
            let problem = format!("{:?} also has a training label; remove it from one of the files", row.name);
            return Err(test.error_at(row.line, problem).into());
        }
        if asked.is_empty() {
            return Err(Error::usage(format!(
                "{train} has too few labels to hold some out; give more, or --test-labels"
            )));
        }
        let (examples, labels) = self.examples(&rows, train)?;
        let (classifier, constant, cross_validation) = Classifier::tuned(self, &examples, labels.len());
        let commonest = examples.chunk_by(|a, b| a.1 == b.1).max_by_key(|run| run.len()).map_or(0, |run| run[0].1);
        let share = |guess: &dyn Fn(&Labelled) -> u32| {
            asked.iter().filter(|row| labels.name(guess(row)) == row.label).count() as f64 / asked.len() as f64
        };
        Ok(Classification {
            features: self.subject(),
            accuracy: share(&|row| self.with_features(row).map_or(commonest, |entity| classifier.guess(entity).0)),
            majority: share(&|_| commonest),
            count: asked.len(),
            unknown: asked.iter().filter(|row| self.with_features(row).is_none()).count(),
            training_labels: examples.len(),
            training_unknown: rows.len() - examples.len(),
            constant,
            cross_validation,
            protocol: PROTOCOL,
            look_alikes: look_alikes(&rows.iter().chain(&asked).map(|row| row.label.as_str()).collect()),
        })
    }

    fn id(&self, name: &str, lookups: &mut Lookups) -> Result<u32> {
        let id = lookups.id(self.entities(), name)?;
        if self.trained[id as usize] {
            Ok(id)
        } else {
            Err(Error::usage(format!("no walk reached {name:?}, so it has no vector")))
        }
    }

    /// Fits on all the labels of `train`, and labels the entities `names`, or else all the others.
    pub fn label(&self, train: &Source, names: Option<&[String]>) -> Result<Labelling> {
        let (examples, labels) = self.examples(&self.labels(train)?, train)?;
        let mut is_open = self.trained.clone();
        for &(entity, _) in &examples {
            is_open[entity as usize] = false;
        }
        let mut lookups = Lookups::default();
        let asked: Vec<Result<u32>> = match names {
            Some(names) => names.iter().map(|name| self.id(name, &mut lookups)).collect(),
            None => (0..is_open.len() as u32).filter(|&entity| is_open[entity as usize]).map(Ok).collect(),
        };
        let (classifier, ..) = Classifier::tuned(self, &examples, labels.len());
        let guess = |entity| {
            let (label, score) = classifier.guess(entity);
            Guess { name: self.graph.entities.name(entity).into(), label: labels.name(label).into(), score }
        };
        let guesses = asked.into_par_iter().map(|entity| entity.map(guess)).collect();
        Ok(Labelling { guesses, look_alikes: look_alikes(&labels) })
    }
}
