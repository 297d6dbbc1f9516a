//! A trained hierarchy as the commands see it.

use std::collections::BTreeMap;
use std::path::Path;

use plonge_data::hierarchy::ROLES;
use plonge_data::rows::{self, Format, Role};
use plonge_engine::family::{Exam, Picture, Question, Split, Trained, VectorSet, Wanted};
use plonge_engine::report::{Drawing, Exhibit, Grid, Report, Section, yes_no};
use plonge_engine::vectors::{Answer, Neighbour, Vectors};
use plonge_engine::{Error, Result};

use crate::evaluation::{Entailment, Geometry, Ranking};
use crate::model::NodeModel;
use crate::run::HierarchyRun;

impl<M: NodeModel> HierarchyRun<M> {
    /// Correlates the is-a score with a file of rated pairs of words, such as HyperLex.
    pub fn entailment(&self, ratings: &Path, senses: Option<&Path>, encoding: Option<String>) -> Result<Entailment> {
        Entailment::new(&self.space, &self.data.nodes, ratings, senses, encoding)
    }

    fn read_pairs(&self, path: &Path, encoding: Option<String>) -> Result<Vec<[&str; 2]>> {
        let (mut pairs, roles) = (Vec::new(), ROLES.map(|role| Role { may_be_empty: false, ..role }));
        rows::read(&path.into(), &Format { encoding, ..Format::default() }, &roles, |row| {
            let [child, parent] = row
                .fields
                .map(|name| self.id(name).map(|id| self.data.nodes.name(id)).map_err(|error| error.to_string()));
            pairs.push([child?, parent?]);
            row.extra.map_or(Ok(()), |extra| {
                Err(format!("a third column holds {extra:?}; a question has only a child and a parent"))
            })
        })?;
        Ok(pairs)
    }

    fn links(&self, pairs: &[[&str; 2]]) -> Result<Report> {
        let (links, mut grid) = (self.is_a(pairs)?, Grid::new(["child", "parent", "score", "distance", "known"]));
        for link in &links {
            grid.push(
                &link.child,
                [
                    link.parent.clone(),
                    format!("{:.4}", link.score),
                    format!("{:.4}", link.distance),
                    yes_no(link.known),
                ],
            );
        }
        Ok(Report::new(&links, vec![Section::Records(grid)]))
    }
}

impl<M: NodeModel> Trained for HierarchyRun<M> {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        exam.allow_only(&["--senses"], "a hierarchy")?;
        if let Some(ratings) = &exam.file {
            let entailment = self.entailment(ratings, exam.senses.as_deref(), exam.encoding.clone())?;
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
            Question::Edge { child: Some(child), parent: Some(parent) } => self.links(&[[child, parent]]),
            Question::Edge { child: Some(child), parent: None } => {
                let (mut report, node) = (Answer::report(&self.ancestors(child, wanted)?), self.id(child)?);
                report
                    .sections
                    .extend(self.data.train.of(node).is_empty().then(|| Section::Note(format!("{child:?} is a root"))));
                Ok(report)
            }
            Question::Edge { child: None, parent: Some(parent) } => {
                Ok(Answer::report(&self.descendants(parent, wanted)?))
            }
            Question::File { path, encoding } => self.links(&self.read_pairs(path, encoding.clone())?),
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
