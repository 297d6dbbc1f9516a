//! The figures of a hierarchy.

use plonge_engine::rank::SetFigures;
use plonge_hierarchy::Metrics;
use plonge_hierarchy::evaluation::{Entailment, Geometry, Ranking};

use super::grid::{Grid, Section, share, training};

pub fn metrics(metrics: &Metrics) -> Vec<Section> {
    let rankings = [("reconstruction", &metrics.reconstruction), ("valid", &metrics.valid), ("test", &metrics.test)];
    [vec![training(&metrics.training)], evaluation(&rankings, &metrics.geometry)].concat()
}

pub fn evaluation(rankings: &[(&str, &Option<Ranking>)], geometry: &Geometry) -> Vec<Section> {
    let cells =
        |figures: &SetFigures| [share(figures.map), format!("{:.2}", figures.mean_rank), figures.count.to_string()];
    let mut grid = Grid::new(["ranking against all nodes", "MAP", "mean rank", "edges"]);
    for &(label, ranking) in rankings {
        let Some(ranking) = ranking else { continue };
        grid.push(label, cells(&ranking.figures));
        grid.push(format!("  {} baseline", ranking.baseline.name), cells(&ranking.baseline.figures));
        if let Some(figures) = &ranking.not_transitive {
            grid.push("  edges that transitivity misses", cells(figures));
        }
    }
    let lines = [
        geometry.norm_depth_spearman.map(|rho| format!("norm against depth: Spearman {rho:.3}")),
        geometry.share_at_boundary.map(|share| format!("points at the projection radius: {:.1}%", 100.0 * share)),
        geometry
            .edge_probability
            .map(|fit| format!("edge probability: r = {:.3}, t = {:.3}", fit.radius, fit.temperature)),
    ];
    [Section::Figures(grid)].into_iter().chain(lines.into_iter().flatten().map(Section::Text)).collect()
}

pub fn entailment(found: &Entailment) -> Section {
    let mut grid = Grid::new(["graded entailment", "Spearman", "pairs scored", "out of", "verb pairs left out"]);
    let counts = [found.count, found.pairs, found.verb_pairs].map(|count| count.to_string());
    grid.push("the paper's score", [share(found.spearman)].into_iter().chain(counts));
    Section::Figures(grid)
}
