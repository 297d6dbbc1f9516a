//! A trained model together with its hierarchy.

use plonge_data::Split;
use plonge_data::hierarchy::Hierarchy;
use plonge_data::rows::Format;
use plonge_data::text::Source;
use plonge_engine::{Lazy, Result};

use crate::config::Config;
use crate::evaluation::{Entailment, Evaluation, Geometry, Ranking};
use crate::model::NodeModel;
use crate::scoring::Scoring;
use crate::space::Space;

/// A trained model of type `M`, which answers by name.
pub struct HierarchyRun<M> {
    pub(crate) space: Space<M>,
    pub data: Hierarchy,
    pub config: Config,
    pub(crate) scoring: Lazy<Scoring>,
}

impl<M: NodeModel> HierarchyRun<M> {
    pub(crate) fn new(space: Space<M>, data: Hierarchy, config: Config) -> Self {
        Self { space, data, config, scoring: Lazy::default() }
    }

    pub fn evaluate(&self, split: Split) -> Result<Evaluation> {
        let Self { space, data, config, .. } = self;
        let held_out = if split == Split::Valid { &data.valid } else { &data.test };
        Ok(Evaluation {
            reconstruction: Ranking::of_training(space, data)?,
            held_out: Ranking::of_held_out(space, data, held_out)?,
            geometry: Geometry::new(space, data, config)?,
        })
    }

    /// Correlates the paper's score with a file of rated pairs of words, such as HyperLex.
    pub fn entailment(&self, ratings: &Source, senses: Option<&Source>, format: Format) -> Result<Entailment> {
        Entailment::new(&self.space, &self.data.nodes, ratings, senses, format)
    }
}
