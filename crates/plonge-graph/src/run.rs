//! A trained model together with its graph.

use std::sync::OnceLock;

use plonge_data::graph::{Graph, HeldOut, read_labelled};
use plonge_data::text::Source;
use plonge_data::{FileOptions, Split, VectorSet};
use plonge_engine::answer::Vocabulary;
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result};

use crate::config::Config;
use crate::evaluation::{Calibration, Classifier, Evaluation, LinkPrediction, affordable};
use crate::model::TripleModel;
use crate::scoring::{Layout, Scorer};
use crate::vocabulary;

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
}

impl<M: TripleModel> GraphRun<M> {
    pub(crate) fn scorer(&self) -> Scorer<'_, M> {
        Scorer { model: &self.model, layout: Layout::new(&self.graph, &self.config) }
    }

    /// None without validation triples of both labels.
    pub(crate) fn calibration(&self) -> Result<Option<&Calibration>> {
        if self.calibration.get().is_none() {
            self.calibration.set(Calibration::fit(&self.scorer(), &self.graph, self.config.seed)?).ok();
        }
        Ok(self.calibration.get().and_then(Option::as_ref))
    }

    pub(crate) fn classifier<'a>(&'a self, graph: &'a Graph) -> Result<Option<Classifier<'a>>> {
        Ok(self.calibration()?.map(|calibration| Classifier::new(calibration, graph, self.config.seed)))
    }

    pub fn vocabulary(&self, set: VectorSet) -> Result<Vocabulary<'_>> {
        Ok([vocabulary::entities, vocabulary::relations][vocabulary::place(set)?](&self.graph))
    }

    pub fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        Ok(Vectors { vocabulary: self.vocabulary(set)?, values: self.model.vectors()[vocabulary::place(set)?].all() })
    }

    /// Link prediction on as many facts of `split` as can be ranked in a few seconds. None if it has none.
    pub fn sample_links(&self, split: Split) -> Result<Option<LinkPrediction>> {
        let held_out = self.graph.held_out(split);
        let facts = affordable(self.graph.entities.len(), &held_out.facts, usize::MAX, self.config.seed);
        Ok(Evaluation::new(&self.scorer(), &self.graph, held_out, &facts, None)?.map(|evaluation| evaluation.links))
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
        let classifier = self.classifier(&graph)?;
        Evaluation::new(&self.scorer(), &graph, &split, &split.facts, classifier.as_ref())?.ok_or_else(|| {
            let place = files.facts.as_ref().map_or(format!("the {} split", part.name()), Source::to_string);
            Error::usage(format!(
                "{place} has no facts to evaluate; give a file of them with --file, or train with data.hold_out above 0"
            ))
        })
    }
}
