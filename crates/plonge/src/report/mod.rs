//! Figures as lines and tables for people, which the command line prints and a page shows.

pub mod graph;
pub mod grid;
pub mod hierarchy;
pub mod tables;
pub mod words;

use grid::{Grid, Section, training};
use plonge_data::rows::Reading;
use plonge_engine::survey::Survey;

use crate::figures::{Description, Metrics};

pub fn metrics(metrics: &Metrics) -> Vec<Section> {
    match metrics {
        Metrics::Graph(metrics) => graph::metrics(metrics),
        Metrics::Walks(metrics) => {
            let next = "`plonge eval RUN --labels FILE` and `plonge separability RUN` score them";
            let reached = format!("{} of {} entities have a vector; {next}", metrics.entities, metrics.graph_entities);
            vec![training(&metrics.training), Section::Text(reached)]
        }
        Metrics::Hierarchy(metrics) => hierarchy::metrics(metrics),
        Metrics::Words(metrics) => words::metrics(metrics),
        Metrics::Languages(metrics) => words::bilingual_metrics(metrics),
        Metrics::Database(metrics) => tables::metrics(metrics),
    }
}

pub fn survey(survey: &Survey<Description>) -> Vec<Section> {
    let grid = match &survey.description {
        Description::Graph(graph) => first_rows(&graph.summary.files, &plonge_data::graph::ROLES),
        Description::Hierarchy(hierarchy) => {
            first_rows(hierarchy.summary.file.as_slice(), &plonge_data::hierarchy::ROLES)
        }
        Description::Database(database) => tables::columns(&database.columns),
        Description::Words(_) | Description::Languages(_) => Grid::new([]),
    };
    survey.notes.iter().chain(&survey.details).cloned().map(Section::Text).chain(grid.unless_empty()).collect()
}

fn first_rows(files: &[Reading], roles: &[plonge_data::rows::Role]) -> Grid {
    let rows = files.first().map(|file| file.first_rows.clone()).unwrap_or_default();
    Grid { rows, ..Grid::new(roles.iter().map(|role| role.name)) }
}
