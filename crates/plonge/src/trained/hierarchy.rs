//! The models of hierarchies and networks.

use plonge_data::rows::Format;
use plonge_data::text::Source;
use plonge_data::{FileOptions, VectorSet};
use plonge_engine::answer::{Answer, Neighbour, Wanted};
use plonge_engine::vectors::Vectors;
use plonge_hierarchy::{HierarchyRun, NodeModel, Picture};
use plonge_words::bilingual::Language;
use rayon::prelude::*;

use super::{EvaluationOptions, Exhibit, Terms, Trained, each, names_of, replies, require_main};
use crate::Result;
use crate::figures::Evaluation;
use crate::kind::Kind;
use crate::query::{Query, Reply};
use crate::questions::{self, Question};

const ONLY_NODES: &str = "a hierarchy has only nodes";

fn without_reasons(answers: Vec<Answer>) -> Reply {
    let converted = |Answer { name, score, known, held_out, probability, about, .. }| Answer {
        name,
        score,
        known,
        held_out,
        probability,
        about,
        reasons: Vec::new(),
    };
    Reply::Answers(answers.into_iter().map(converted).collect())
}

impl<M: NodeModel> Trained for HierarchyRun<M> {
    fn kind(&self) -> Kind {
        Kind::Hierarchy
    }

    fn terms(&self, query: &Query) -> Result<Option<Terms<'_>>> {
        let nodes = self.vocabulary();
        Ok(match query {
            Query::Ancestors { .. } | Query::Descendants { .. } => {
                Some(Terms { asked: vec![nodes], answers: Some(nodes) })
            }
            Query::IsA { .. } => Some(Terms { asked: vec![nodes; 2], answers: None }),
            _ => None,
        })
    }

    fn answer(&self, queries: &[&Query], wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        let list = match queries[0] {
            Query::Ancestors { .. } => Self::ancestors,
            Query::Descendants { .. } => Self::descendants,
            _ => return Ok(replies(self.is_a(&names_of(queries))?, Reply::Link)),
        };
        Ok(each(queries, |query| list(self, query.names()[0], wanted).map(without_reasons)))
    }

    fn known_answers(&self, query: &Query) -> Result<Vec<&str>> {
        let nodes = self.vocabulary();
        let edges = &self.data.train;
        let known = match query {
            Query::Ancestors { child } => edges.of(nodes.id(child)?).to_vec(),
            Query::Descendants { parent } => {
                let parent = nodes.id(parent)?;
                edges.owners().filter(|&child| edges.contains(child, parent)).collect()
            }
            _ => Vec::new(),
        };
        Ok(known.into_iter().map(|node| nodes.names.name(node)).collect())
    }

    fn read_questions(&self, source: &Source, reading: &FileOptions, _: Language) -> Result<Vec<Question>> {
        questions::edges(source, &questions::format(reading, self.data.summary.file.as_ref()))
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        require_main(set, ONLY_NODES).map(|()| self.vectors())
    }

    fn nearest_to_each(&self, set: VectorSet, names: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        require_main(set, ONLY_NODES)?;
        names.par_iter().map(|name| self.nearest_among(name, wanted)).collect()
    }

    fn evaluate(&self, options: &EvaluationOptions) -> Result<Evaluation> {
        options.check(self.kind())?;
        let Some(ratings) = &options.file else {
            return Ok(Evaluation::Hierarchy(options.split, self.evaluate(options.split)?.into()));
        };
        let format =
            options.reading.format().or(Format { encoding: self.config.data.encoding.clone(), ..Format::default() });
        Ok(Evaluation::Entailment(self.entailment(ratings, options.senses.as_ref(), format)?))
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        let disk = self.disk(&Picture::default()).map(|svg| Exhibit::Disk { svg, dim: self.config.dim });
        Ok(disk.into_iter().collect())
    }

    fn draw(&self, picture: &Picture) -> Result<String> {
        self.disk(picture)
    }
}
