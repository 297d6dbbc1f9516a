//! A trained hierarchy as the commands see it.

use std::collections::BTreeMap;
use std::path::Path;

use plonge_data::hierarchy::ROLES;
use plonge_data::rows::{self, Format, Role};
use plonge_engine::batch::Failures;
use plonge_engine::family::{Exam, Picture, Question, Split, Trained, VectorSet, Wanted};
use plonge_engine::report::{Drawing, Exhibit, Grid, Report, Section, yes_no};
use plonge_engine::vectors::{Answer, Neighbour, Vectors};
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::Link;
use crate::evaluation::{Entailment, Geometry, Ranking};
use crate::model::NodeModel;
use crate::run::HierarchyRun;

/// A pair of a file, as JSON gives it.
#[derive(Serialize)]
#[serde(untagged)]
enum Reply {
    Link(Link),
    Failure { child: String, parent: String, error: String },
}

/// A pair that failed keeps a row, with nothing after its names.
fn report(replies: &[Reply]) -> Report {
    let mut grid = Grid::new(["child", "parent", "score", "distance", "known"]);
    for reply in replies {
        match reply {
            Reply::Link(Link { child, parent, score, distance, known }) => {
                grid.push(child, [parent.clone(), format!("{score:.4}"), format!("{distance:.4}"), yes_no(*known)]);
            }
            Reply::Failure { child, parent, .. } => {
                grid.push(child, [parent.clone(), String::new(), String::new(), String::new()]);
            }
        }
    }
    Report::new(&replies, vec![Section::Records(grid)])
}

impl<M: NodeModel> HierarchyRun<M> {
    /// Correlates the paper's score with a file of rated pairs of words, such as HyperLex.
    pub fn entailment(&self, ratings: &Path, senses: Option<&Path>, format: Format) -> Result<Entailment> {
        Entailment::new(&self.space, &self.data.nodes, ratings, senses, format)
    }

    fn knows(&self, name: &str) -> bool {
        self.data.nodes.id(name.trim()).is_some()
    }

    fn answer_file(&self, path: &Path, format: &Format) -> Result<Report> {
        let mut pairs: Vec<([String; 2], Option<String>)> = Vec::new();
        let mut failures = Failures::default();
        rows::read(&path.into(), format, &ROLES.map(|role| Role { may_be_empty: false, ..role }), |row| {
            if let Some(extra) = row.extra {
                return Err(format!("a third column holds {extra:?}; a question has only a child and a parent"));
            }
            let unknown = row.fields.into_iter().find(|name| !self.knows(name));
            let error =
                unknown.map(|name| failures.record(format!("{}:{}", path.display(), row.line), name, || self.id(name)));
            pairs.push((row.fields.map(str::to_owned), error));
            Ok(())
        })?;
        failures.require_some(pairs.len())?;
        let known =
            pairs.iter().filter(|(_, error)| error.is_none()).map(|(pair, _)| pair.each_ref().map(String::as_str));
        let mut links = self.is_a(&known.collect::<Vec<_>>())?.into_iter();
        let reply = |([child, parent], error): ([String; 2], Option<String>)| match error {
            Some(error) => Some(Reply::Failure { child, parent, error }),
            None => links.next().map(Reply::Link),
        };
        Ok(failures.noted(report(&pairs.into_iter().filter_map(reply).collect::<Vec<_>>()), "pairs"))
    }

    fn list(&self, wanted: &Wanted, answers: impl FnOnce(&Wanted) -> Result<Vec<Answer>>) -> Result<Report> {
        wanted.among_known(
            |name| self.knows(name),
            |name| self.id(name),
            |wanted| Ok(Answer::report(&answers(wanted)?)),
        )
    }
}

impl<M: NodeModel> Trained for HierarchyRun<M> {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        exam.allow_only(&["--senses"], "a hierarchy")?;
        if let Some(ratings) = &exam.file {
            let encoding = exam.reading.encoding.clone().or(self.config.data.encoding.clone());
            let entailment =
                self.entailment(ratings, exam.senses.as_deref(), Format { encoding, ..exam.reading.format() })?;
            return Ok(Report::new(&BTreeMap::from([("entailment", &entailment)]), vec![entailment.section()]));
        }
        let (space, data, name) = (&self.space, &self.data, exam.split.name());
        let held_out =
            Ranking::of_held_out(space, data, if exam.split == Split::Valid { &data.valid } else { &data.test })?;
        let (reconstruction, geometry) =
            (Ranking::of_training(space, data)?, Geometry::new(space, data, &self.config)?);
        let sections = std::iter::once(Ranking::section([("reconstruction", &reconstruction), (name, &held_out)]))
            .chain(geometry.sections());
        Ok(Report::new(
            &serde_json::json!({ "reconstruction": reconstruction, name: held_out, "geometry": geometry }),
            sections.collect(),
        ))
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        match question {
            Question::Edge { child: Some(child), parent: Some(parent) } => {
                Ok(report(&self.is_a(&[[child, parent]])?.into_iter().map(Reply::Link).collect::<Vec<_>>()))
            }
            Question::Edge { child: Some(child), parent: None } => {
                let mut report = self.list(wanted, |wanted| self.ancestors(child, wanted))?;
                let node = self.id(child)?;
                report
                    .sections
                    .extend(self.data.train.of(node).is_empty().then(|| Section::Note(format!("{child:?} is a root"))));
                Ok(report)
            }
            Question::Edge { child: None, parent: Some(parent) } => {
                self.list(wanted, |wanted| self.descendants(parent, wanted))
            }
            Question::File { path, reading } => self.answer_file(path, &reading.format()),
            _ => Err(Error::usage(
                "give --child for its ancestors, --parent for its descendants, both to grade the pair, or --file",
            )),
        }
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        set.require_main("a hierarchy has only nodes").map(|()| self.vectors())
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        Trained::vectors(self, set)?;
        Ok(Neighbour::report(&self.nearest(name, top)?, "-distance"))
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        let caption = match self.config.dim {
            2 => "General nodes lie near the centre, and a branch keeps to one direction.".into(),
            dim => format!(
                "Each point keeps its distance from the centre, but its direction is flattened from {dim} dimensions, so branches overlap. A run with --dim 2 is drawn as it is."
            ),
        };
        Ok(self
            .disk(&Picture::default())
            .map(|svg| Exhibit { title: "The disk", caption, drawing: Drawing::Svg(svg) })
            .into_iter()
            .collect())
    }

    fn draw(&self, picture: &Picture) -> Result<String> {
        self.disk(picture)
    }
}
