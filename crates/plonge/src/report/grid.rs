//! Lines and tables, and the cells that several families share.

use plonge_engine::rank::RankFigures;
use plonge_engine::train::{Outcome, TrainingSummary};

#[derive(Clone, Debug)]
pub enum Section {
    Text(String),
    /// Said beside the results, and never among them.
    Note(String),
    /// Figures, to be read.
    Figures(Grid),
    /// Answers, which may be piped into another program.
    Records(Grid),
}

#[derive(Clone, Debug)]
pub struct Grid {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Grid {
    pub fn new<'a>(headings: impl IntoIterator<Item = &'a str>) -> Self {
        Self { headings: headings.into_iter().map(str::to_owned).collect(), rows: Vec::new() }
    }

    /// For [`Grid::push_ranks`].
    pub fn of_ranks(title: &str) -> Self {
        Self::new([title, "MRR", "mean rank", "hits@1", "hits@3", "hits@10", "queries"])
    }

    /// Whether the column holds only numbers and blanks, and is not that of the labels.
    pub fn is_numeric(&self, column: usize) -> bool {
        column > 0 && self.rows.iter().all(|cells| cells[column].is_empty() || cells[column].parse::<f64>().is_ok())
    }

    pub fn push(&mut self, label: impl Into<String>, cells: impl IntoIterator<Item = String>) {
        self.rows.push(std::iter::once(label.into()).chain(cells).collect());
    }

    /// Some shares, and how many things they are of.
    pub fn push_shares(&mut self, label: impl Into<String>, shares: &[f64], count: usize) {
        self.push(label, shares.iter().copied().map(share).chain([count.to_string()]));
    }

    pub fn push_ranks(&mut self, label: impl Into<String>, figures: &RankFigures) {
        let hits = [figures.hits_at_1, figures.hits_at_3, figures.hits_at_10].map(share);
        let means = [share(figures.mrr), format!("{:.1}", figures.mean_rank)];
        self.push(label, means.into_iter().chain(hits).chain([figures.count.to_string()]));
    }

    pub fn unless_empty(self) -> Option<Section> {
        (!self.rows.is_empty()).then_some(Section::Figures(self))
    }
}

pub fn share(share: f64) -> String {
    format!("{share:.3}")
}

pub fn training(summary: &TrainingSummary) -> Section {
    let TrainingSummary { model, examples_per_second: rate, .. } = summary;
    let Outcome { train_seconds, epochs, best_epoch, .. } = summary.outcome;
    Section::Text(format!(
        "{model}: kept epoch {best_epoch} of {epochs}, trained in {train_seconds:.1} s at {rate:.0} examples/s"
    ))
}
