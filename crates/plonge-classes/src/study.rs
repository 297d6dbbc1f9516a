//! A graph's entities, with the features that stand for them.

use std::path::PathBuf;

use plonge_data::FileOptions;
use plonge_data::graph::Graph;
use plonge_engine::answer::{Neighbour, Vocabulary};
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result, rank};
use plonge_words::WordSpace;

use crate::features::Features;

/// What stands for an entity in place of its trained vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Baseline {
    /// The set of its (relation, tail) pairs
    Jaccard,
    /// The mean word vector of its label, or else of the end of its IRI
    Words,
}

#[derive(Clone, Debug, Default)]
pub struct StudyOptions {
    pub baseline: Option<Baseline>,
    /// Word vectors, for [`Baseline::Words`] and for the lexical distance between classes.
    pub words: Option<PathBuf>,
    /// How to read the files that are given.
    pub reading: FileOptions,
    /// Decides samples and folds.
    pub seed: u64,
}

/// A graph's entities, each with the features that stand for it.
pub struct Study {
    pub(crate) graph: Graph,
    pub(crate) features: Features,
    /// Whether each entity was trained. The others have no features.
    pub(crate) trained: Vec<bool>,
    pub(crate) words: Option<WordSpace>,
    pub(crate) options: StudyOptions,
}

impl Study {
    /// `vectors` are those of the graph's entities.
    pub fn new(graph: Graph, vectors: Vectors<'_>, options: StudyOptions) -> Result<Self> {
        let words = options.words.as_ref().map(WordSpace::open_utf8).transpose()?;
        let mut trained: Vec<bool> = (0..graph.entities.len()).map(|id| id < graph.summary.trained_entities).collect();
        let features = match (options.baseline, &words) {
            (None, _) => Features::of_vectors(&graph, vectors, &mut trained),
            (Some(Baseline::Jaccard), _) => Features::of_adjacency(&graph),
            (Some(Baseline::Words), Some(words)) => Features::of_labels(&graph, words),
            (Some(Baseline::Words), None) => {
                return Err(Error::usage("the words baseline needs --words, a run or a file of word vectors"));
            }
        };
        Ok(Self { graph, features, trained, words, options })
    }

    pub(crate) fn entities(&self) -> Vocabulary<'_> {
        let summary = &self.graph.summary;
        Vocabulary {
            count: summary.trained_entities,
            spelling: &summary.prefixes,
            nodes: Some(&self.graph.nodes),
            ..Vocabulary::new("entity", &self.graph.entities)
        }
    }

    /// The `top` other entities, by cosine or by Jaccard's index.
    pub fn nearest(&self, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        let entities = &self.graph.entities;
        let own = self.entities().id(name)?;
        if self.features.is_blank(own) {
            return Err(Error::usage(format!(
                "{name:?} is the head of no fact, or has no known word, so this baseline cannot compare it"
            )));
        }
        let others = (0..entities.len() as u32).filter(|&id| id != own && self.trained[id as usize]);
        let scored = others.map(|id| (id, self.features.similarity(own, id).into())).collect();
        Ok(self.entities().neighbours(rank::best(scored, top)?))
    }

    /// What the figures are of.
    pub(crate) fn subject(&self) -> &'static str {
        match self.options.baseline {
            None => "the run's vectors",
            Some(Baseline::Jaccard) => "the adjacency baseline",
            Some(Baseline::Words) => "the words baseline",
        }
    }
}
