//! Node classification: one SVM for each label against the rest.

use std::path::Path;

use plonge_data::graph::{Graph, Labelled};
use plonge_data::{Names, Seed};
use plonge_engine::batch::Failures;
use plonge_engine::report::{Grid, Report, Section};
use plonge_engine::survey::look_alike_note;
use plonge_engine::vectors::trained_id;
use plonge_engine::{Error, Result};
use rand::seq::SliceRandom;
use rayon::prelude::*;
use serde::Serialize;

use super::Study;
use super::svm::Svm;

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
    #[serde(skip)]
    look_alikes: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Guess {
    pub name: String,
    pub label: String,
    /// The SVM's margin. Below 0, no label claims the entity.
    pub score: f32,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Guess(Guess),
    Failure { name: String, error: String },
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
    fn labels(&self, path: &Path) -> Result<Vec<Labelled>> {
        let mut rows = self.graph.read_labels(&path.into(), &self.options.reading.format())?;
        let key = |row: &Labelled| row.entity.ok_or_else(|| row.name.clone());
        rows.sort_by_cached_key(key);
        if let Some([first, second]) =
            rows.windows(2).find(|pair| key(&pair[0]) == key(&pair[1]) && pair[0].label != pair[1].label)
        {
            let problem = format!("{:?} has another label on line {}; give each entity one", second.name, first.line);
            return Err(plonge_data::Error::at_line(path.display(), second.line, problem).into());
        }
        rows.dedup_by_key(|row| key(row));
        rows.shuffle(&mut Seed(self.options.seed).named("labels").random());
        rows.sort_by(|a, b| a.label.cmp(&b.label));
        Ok(rows)
    }

    fn with_features(&self, row: &Labelled) -> Option<u32> {
        row.entity.filter(|&entity| self.trained[entity as usize])
    }

    fn examples(&self, rows: &[Labelled], path: &Path) -> Result<(Vec<Example>, Names)> {
        let mut labels = Names::default();
        let examples: Vec<_> =
            rows.iter().filter_map(|row| Some((self.with_features(row)?, labels.intern(&row.label)))).collect();
        if labels.len() < 2 || (examples.len() > 20 && 2 * labels.len() > examples.len()) {
            let found = format!("{} entities with a vector have {} different labels", examples.len(), labels.len());
            return Err(Error::usage(format!(
                "{}: {found}; give at least two labels, each on several entities",
                path.display()
            )));
        }
        Ok((examples, labels))
    }

    /// Fits on the labels of `train` and scores on those of `test`, or else on a fifth of `train`.
    pub fn classify(&self, train: &Path, test: Option<&Path>) -> Result<Classification> {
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
            return Err(plonge_data::Error::at_line(test.display(), row.line, problem).into());
        }
        if asked.is_empty() {
            return Err(Error::usage(format!(
                "{} has too few labels to hold some out; give more, or --test-labels",
                train.display()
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
            look_alikes: look_alike_note(&rows.iter().chain(&asked).map(|row| row.label.as_str()).collect()),
        })
    }

    fn find(&self, name: &str) -> Option<u32> {
        let entities = &self.graph.entities;
        entities.id(self.graph.summary.prefixes.meant(entities, name)).filter(|&id| self.trained[id as usize])
    }

    /// Like [`Study::find`], with an error that says why there is no vector.
    fn id(&self, name: &str) -> Result<u32> {
        let Graph { entities, summary, .. } = &self.graph;
        trained_id("entity", entities, summary.trained_entities, summary.prefixes.meant(entities, name))?;
        self.find(name).ok_or_else(|| Error::usage(format!("no walk reached {name:?}, so it has no vector")))
    }

    /// [`Study::label`] as the command prints it, where an unknown name fails its own row.
    pub fn label_report(&self, train: &Path, names: Option<&[String]>) -> Result<Report> {
        let known =
            names.map(|names| names.iter().filter(|name| self.find(name).is_some()).cloned().collect::<Vec<_>>());
        let mut failures = Failures::default();
        let mut failure = |name: &String| {
            let error =
                self.find(name).is_none().then(|| failures.record("among the entities", name, || self.id(name)))?;
            Some(Reply::Failure { name: name.clone(), error })
        };
        let failed: Vec<Option<Reply>> = names.unwrap_or_default().iter().map(&mut failure).collect();
        failures.require_some(failed.len())?;

        let (guesses, labels) = self.guesses(train, known.as_deref())?;
        let mut guesses = guesses.into_iter().map(Reply::Guess);
        let mut replies: Vec<Reply> =
            failed.into_iter().filter_map(|failure| failure.or_else(|| guesses.next())).collect();
        replies.extend(guesses);
        let mut grid = Grid::new(["name", "label", "score"]);
        for reply in &replies {
            match reply {
                Reply::Guess(Guess { name, label, score }) => grid.push(name, [label.clone(), format!("{score:.4}")]),
                Reply::Failure { name, .. } => grid.push(name, [String::new(), String::new()]),
            }
        }
        let sections = [Section::Records(grid)].into_iter().chain(look_alike_note(&labels).map(Section::Note));
        Ok(failures.noted(Report::new(&replies, sections.collect()), "entities"))
    }

    /// Fits on all the labels of `train`, and labels the entities `names`, or else all the others.
    pub fn label(&self, train: &Path, names: Option<&[String]>) -> Result<Vec<Guess>> {
        Ok(self.guesses(train, names)?.0)
    }

    /// With the labels that there are.
    fn guesses(&self, train: &Path, names: Option<&[String]>) -> Result<(Vec<Guess>, Names)> {
        let (examples, labels) = self.examples(&self.labels(train)?, train)?;
        let graph = &self.graph;
        let mut is_open = self.trained.clone();
        examples.iter().for_each(|&(entity, _)| is_open[entity as usize] = false);
        let others = || Ok((0..is_open.len() as u32).filter(|&entity| is_open[entity as usize]).collect());
        let asked: Vec<u32> = names.map_or_else(others, |names| names.iter().map(|name| self.id(name)).collect())?;
        let (classifier, ..) = Classifier::tuned(self, &examples, labels.len());
        let guess = |entity| {
            let (label, score) = classifier.guess(entity);
            Guess { name: graph.entities.name(entity).into(), label: labels.name(label).into(), score }
        };
        Ok((asked.into_par_iter().map(guess).collect(), labels))
    }
}

impl Classification {
    pub fn report(&self) -> Report {
        let mut grid = Grid::new([&*format!("node classification by {}", self.features), "accuracy", "entities"]);
        let lines = [
            (format!("cross-validation, C = {}", self.constant), self.cross_validation, self.training_labels),
            ("test".into(), self.accuracy, self.count),
            ("  majority baseline".into(), self.majority, self.count),
        ];
        lines
            .into_iter()
            .for_each(|(label, accuracy, count)| grid.push(label, [format!("{accuracy:.3}"), count.to_string()]));
        let unknown = format!(
            "labelled entities with no vector: {} in training, {} in the test",
            self.training_unknown, self.unknown
        );
        let note = (self.training_unknown + self.unknown > 0).then_some(Section::Text(unknown));
        Report::new(
            &serde_json::json!({ "classification": self }),
            [Section::Figures(grid)]
                .into_iter()
                .chain(note)
                .chain(self.look_alikes.clone().map(Section::Note))
                .collect(),
        )
    }
}
