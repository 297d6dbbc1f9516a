//! The commands that study what a graph's vectors know about classes.

use std::path::Path;

use plonge_classes::{ClassSource, Classification, Guess, Labelling, Scores, Study, StudyOptions, TaxonomyOptions};
use plonge_data::FileOptions;
use plonge_data::text::Source;
use plonge_engine::survey::look_alike_note;
use serde_json::json;

use super::args::{Classes, Features, Taxonomy};
use super::failures::Failures;
use super::print::Report;
use crate::Result;
use crate::report::graph::{memberships, separability_note};
use crate::report::grid::{Grid, Section};

impl Features {
    pub fn study(self, run: &Path, reading: FileOptions, seed: u64) -> Result<Study> {
        crate::study(run, StudyOptions { baseline: self.baseline.map(Into::into), words: self.words, reading, seed })
    }
}

fn look_alikes(labels: &Option<[String; 2]>) -> Option<Section> {
    labels.as_ref().map(|[a, b]| Section::Note(look_alike_note([a, b])))
}

pub fn classification(found: &Classification) -> Report {
    let mut grid = Grid::new([&*format!("node classification by {}", found.features), "accuracy", "entities"]);
    grid.push_shares(
        format!("cross-validation, C = {}", found.constant),
        &[found.cross_validation],
        found.training_labels,
    );
    grid.push_shares("test", &[found.accuracy], found.count);
    grid.push_shares("  majority baseline", &[found.majority], found.count);
    let mut sections = vec![Section::Figures(grid)];
    if found.training_unknown + found.unknown > 0 {
        sections.push(Section::Text(format!(
            "labelled entities with no vector: {} in training, {} in the test",
            found.training_unknown, found.unknown
        )));
    }
    sections.extend(look_alikes(&found.look_alikes));
    Report::new(&json!({ "classification": found }), sections)
}

/// Labels the entities `names`, or else all that have none. An unknown name fails its own row.
pub fn label(study: &Study, labels: &Source, names: Option<&[String]>) -> Result<Report> {
    let Labelling { guesses, look_alikes: alike } = study.label(labels, names)?;
    let mut failures = Failures::default();
    let mut grid = Grid::new(["name", "label", "score"]);
    let mut rows = Vec::new();
    for (place, guess) in guesses.iter().enumerate() {
        match guess {
            Ok(guess @ Guess { name, label, score }) => {
                grid.push(name, [label.clone(), format!("{score:.4}")]);
                rows.push(json!(guess));
            }
            Err(error) => {
                let name = &names.unwrap_or_default()[place];
                failures.record("among the entities", error);
                grid.push(name, [String::new(), String::new()]);
                rows.push(json!({ "name": name, "error": error.to_string() }));
            }
        }
    }
    failures.require_some(guesses.len())?;
    let sections = [Section::Records(grid)].into_iter().chain(look_alikes(&alike)).chain(failures.notes("entities"));
    Ok(Report::new(&rows, sections.collect()))
}

impl Classes {
    fn open(self) -> Result<(Study, ClassSource)> {
        let [file, taxonomy] = [self.classes, self.reference].map(|path| path.map(Source::File));
        let source = ClassSource { file, relation: self.type_relation, taxonomy };
        Ok((self.features.study(&self.run, self.reading.options()?, self.seed)?, source))
    }

    pub fn separability(self) -> Result<Report> {
        let (study, source) = self.open()?;
        let found = study.separability(&source)?;
        let cells = |Scores { precision, recall, f1, pairs }| {
            [precision, recall, f1].map(|share| format!("{:.1}", 100.0 * share)).into_iter().chain([pairs.to_string()])
        };
        let mut grid =
            Grid::new([&*format!("separability by {}, %", found.features), "precision", "recall", "F1", "pairs"]);
        grid.push(format!("{} classes", found.classes), cells(found.overall));
        grid.push("  majority baseline", cells(found.majority));
        let breakdowns = [
            ("taxonomic distance", &found.by_taxonomic_distance, 2),
            ("lexical distance", &found.by_lexical_distance, 2),
            ("class size", &found.by_size, 0),
        ];
        for (measure, bands, digits) in breakdowns {
            for band in bands {
                grid.push(format!("{measure} from {:.digits$}", band.from), cells(band.scores));
            }
        }
        Ok(Report::new(
            &json!({ "separability": found }),
            vec![Section::Figures(grid), Section::Text(separability_note(&found))],
        ))
    }
}

impl Taxonomy {
    pub fn extract(self) -> Result<Report> {
        let Self { classes, mapping, out, min_instances, per_class } = self;
        let inputs =
            [Some(&classes.run), classes.classes.as_ref(), classes.reference.as_ref(), classes.features.words.as_ref()];
        let out = out.iter().map(|path| crate::output(path, inputs.iter().flatten())).collect::<Result<Vec<_>>>()?;
        out.iter().try_for_each(|out| plonge_classes::Taxonomy::is_turtle(out).map(drop))?;
        let (study, source) = classes.open()?;
        let found = study.taxonomy(&source, TaxonomyOptions::new(Some(min_instances), per_class))?;
        out.iter().try_for_each(|out| found.write(mapping.into(), out))?;

        let mut sections = taxonomy(&found);
        if out.is_empty() {
            let rows = found.edges(mapping.into()).map(|edge| edge.map(str::to_owned).into()).collect();
            sections.push(Section::Figures(Grid { rows, ..Grid::new(["child", "parent"]) }));
        }
        Ok(Report::new(&json!({ "taxonomy": found }), sections))
    }
}

fn taxonomy(found: &plonge_classes::Taxonomy) -> Vec<Section> {
    let plonge_classes::Taxonomy { classes, entities, features, hard, soft, .. } = found;
    let summary = format!(
        "{entities} entities of {classes} classes, by {features}: {} edges by hard mapping, {} by soft",
        hard.edges.len(),
        soft.edges.len()
    );
    let mut grid = Grid::new(["against the reference", "precision", "recall", "F1", "its edges"]);
    let agreements = [
        ("hard, direct edges", hard.direct),
        ("hard, closure", hard.closure),
        ("soft, direct edges", soft.direct),
        ("soft, closure", soft.closure),
    ];
    for (label, agreement) in agreements {
        if let Some(agreement) = agreement {
            grid.push_shares(label, &[agreement.precision, agreement.recall, agreement.f1], agreement.reference_edges);
        }
    }
    [summary, memberships(&found.memberships)].map(Section::Text).into_iter().chain(grid.unless_empty()).collect()
}
