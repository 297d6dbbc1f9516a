//! The `eval` command.

use plonge_data::text::Source;

use super::args::Eval;
use super::classes;
use super::failures::advising;
use super::print::Report;
use crate::report::grid::Section;
use crate::report::{graph, hierarchy, tables, words};
use crate::{Error, Evaluation, EvaluationOptions, Kind, Result};

impl Eval {
    pub fn run(self) -> Result<Report> {
        let Self { run, split, file, negatives, senses, labels, test_labels, features, by_relation, reading, device } =
            self;
        let reading = reading.options()?;
        if let Some(labels) = labels {
            let found =
                features.study(&run, reading, 0)?.classify(&labels.into(), test_labels.map(Source::File).as_ref())?;
            return Ok(classes::classification(&found));
        }
        if features.baseline.is_some() {
            return Err(Error::usage("--baseline needs --labels"));
        }
        let model = crate::open(run, device)?;
        if by_relation && model.kind() != Kind::Graph {
            return Err(Error::usage(format!("--by-relation is not for {}; leave it out", model.kind())));
        }
        let [file, negatives, senses] = [file, negatives, senses].map(|path| path.map(Source::File));
        let options = EvaluationOptions { split: split.into(), file, negatives, senses, reading };
        let evaluation = model
            .evaluate(&options)
            .map_err(advising("give --labels to classify entities, or use `plonge separability`"))?;
        let label = options.file.map_or(options.split.name().into(), |file| file.to_string());
        Ok(Report::new(&evaluation, sections(&evaluation, &label, by_relation)))
    }
}

/// `label` names the split, or the file in its place.
fn sections(evaluation: &Evaluation, label: &str, by_relation: bool) -> Vec<Section> {
    match evaluation {
        Evaluation::Graph(_, figures) => graph::evaluation(label, figures, by_relation),
        Evaluation::Hierarchy(_, figures) => hierarchy::evaluation(
            &[("reconstruction", &figures.reconstruction), (label, &figures.held_out)],
            &figures.geometry,
        ),
        Evaluation::Entailment(figures) => vec![hierarchy::entailment(figures)],
        Evaluation::Words(figures) => vec![words::sets(&[("figure", figures)], true)],
        Evaluation::Languages { model, figures, .. } => {
            let comparison = figures.first_language.iter().map(|found| words::comparison(model, found, true));
            words::translations(&[(label, &figures.translation)]).into_iter().chain(comparison).collect()
        }
        Evaluation::Dictionary { name, figures } => {
            let note = format!("{}; {} of those were fitted, and are left out", figures.coverage, figures.fitted);
            [Section::Text(note)].into_iter().chain(words::translations(&[(name, &figures.test)])).collect()
        }
        Evaluation::Database(_, figures) => tables::evaluation(label, figures),
    }
}
