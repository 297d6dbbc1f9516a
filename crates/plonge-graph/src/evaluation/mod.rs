//! How good a model is on held-out facts.

mod baseline;
mod calibration;
mod classify;
mod false_triples;
mod links;

use plonge_data::graph::{Graph, HeldOut, Triple};
use plonge_engine::Result;
use plonge_engine::rank::RankFigures;
use plonge_engine::report::{Grid, Section};
use serde::{Deserialize, Serialize};

pub(crate) use calibration::Calibration;
pub use classify::Classification;
pub(crate) use classify::Classifier;
pub use links::{LinkPrediction, Part, Unseen};
pub(crate) use links::{Validation, affordable};

use crate::model::TripleModel;
use crate::scoring::Scorer;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    #[serde(flatten)]
    pub links: LinkPrediction,
    /// Facts that were also trained on, which only a file given afterwards can hold.
    pub training_facts: usize,
    /// None if there were no validation facts to choose thresholds on.
    pub classification: Option<Classification>,
}

impl Evaluation {
    /// `ranked` are some or all of the split's facts. None if there are none.
    pub(crate) fn new<M: TripleModel>(
        scorer: &Scorer<'_, M>,
        graph: &Graph,
        split: &HeldOut,
        ranked: &[Triple],
        classifier: Option<&Classifier<'_>>,
    ) -> Result<Option<Self>> {
        let Some(mut links) = LinkPrediction::new(scorer, graph, ranked)? else { return Ok(None) };
        if ranked.len() < split.facts.len() {
            links.protocol +=
                &format!(" These are a random {} of the split's {} facts.", ranked.len(), split.facts.len());
        }
        let classification = classifier.map(|classifier| classifier.evaluate(scorer, split)).transpose()?.flatten();
        let training_facts = split.facts.iter().filter(|&&fact| graph.is_training_fact(fact)).count();
        Ok(Some(Self { links, training_facts, classification }))
    }

    /// The model's row and the baseline's, under [`RankFigures::HEADINGS`].
    pub(crate) fn push_headline(&self, split: &str, grid: &mut Grid) {
        grid.push(split, self.links.figures.cells());
        grid.push("  frequency baseline", self.links.baseline.cells());
        if let Some(figures) = self.links.unseen.without {
            grid.push(format!("  without {} facts with unseen names", self.links.unseen.facts), figures.cells());
        }
    }

    pub(crate) fn sections(&self, split: &str, by_relation: bool) -> Vec<Section> {
        let mut grid = link_grid();
        self.push_headline(split, &mut grid);
        let links = &self.links;
        let parts = |parts: &[Part], prefix: &str| {
            parts.iter().map(|part| (format!("{prefix}{}", part.name), part.figures.cells())).collect::<Vec<_>>()
        };
        let relations = if by_relation { &links.by_relation[..] } else { &[] };
        for (label, cells) in
            [parts(&links.by_side, "asking for the "), parts(&links.by_kind, "relations "), parts(relations, "")]
                .concat()
        {
            grid.push(label, cells);
        }
        let mut sections = vec![Section::Figures(grid)];
        sections.extend(self.classification.iter().map(|found| found.section(split)));
        if self.training_facts > 0 {
            sections.push(Section::Text(format!(
                "{} of these facts were trained on, so the figures flatter the model",
                self.training_facts
            )));
        }
        sections
    }
}

pub(crate) fn link_grid() -> Grid {
    Grid::new(std::iter::once("filtered link prediction").chain(RankFigures::HEADINGS))
}
