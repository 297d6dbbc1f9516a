//! What a graph's vectors know about classes: node classification, separability, and taxonomy
//! (Martel & Zouaq 2021). These work on any graph run, and on two baselines that need no training.

mod classification;
mod features;
mod members;
mod separability;
mod svm;
mod taxonomy;

use std::path::PathBuf;

use plonge_data::FileOptions;
use plonge_data::graph::Graph;
use plonge_engine::vectors::{Neighbour, Vectors, trained_id};
use plonge_engine::{Error, Result, rank};
use plonge_words::WordSpace;

pub use classification::{Classification, Guess};
pub use members::ClassSource;
pub use separability::Separability;
pub(crate) use separability::exhibit;
pub use taxonomy::{Mapping, Taxonomy, TaxonomyOptions};

use features::Features;

/// What stands for an entity in place of its trained vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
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
    graph: Graph,
    features: Features,
    /// Whether each entity was trained. The others have no features.
    trained: Vec<bool>,
    words: Option<WordSpace>,
    options: StudyOptions,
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

    /// The `top` other entities, by cosine or by Jaccard's index.
    pub fn nearest(&self, name: &str, top: usize) -> Result<Vec<Neighbour>> {
        let Graph { entities, summary, .. } = &self.graph;
        let own = trained_id("entity", entities, summary.trained_entities, summary.prefixes.meant(entities, name))?;
        if self.features.is_blank(own) {
            return Err(Error::usage(format!(
                "{name:?} is the head of no fact, or has no known word, so this baseline cannot compare it"
            )));
        }
        let others = (0..entities.len() as u32).filter(|&id| id != own && self.trained[id as usize]);
        let scored = others.map(|id| (id, self.features.similarity(own, id).into())).collect();
        Ok(rank::best(scored, top)?
            .into_iter()
            .map(|(id, score)| Neighbour { name: entities.name(id).into(), score })
            .collect())
    }

    /// What the figures are of.
    fn subject(&self) -> &'static str {
        match self.options.baseline {
            None => "the run's vectors",
            Some(Baseline::Jaccard) => "the adjacency baseline",
            Some(Baseline::Words) => "the words baseline",
        }
    }
}
