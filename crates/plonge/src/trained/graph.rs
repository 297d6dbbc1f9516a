//! The models of knowledge graphs.

use plonge_classes::{Study, StudyOptions};
use plonge_data::graph::Graph;
use plonge_data::text::Source;
use plonge_data::{FileOptions, Split, VectorSet};
use plonge_engine::Error;
use plonge_engine::answer::{Vocabulary, Wanted};
use plonge_engine::train::Observer;
use plonge_engine::vectors::Vectors;
use plonge_graph::rdf2vec::Rdf2VecRun;
use plonge_graph::{EvaluationFiles, Gap, GraphRun, Suspect, TripleModel};
use plonge_words::bilingual::Language;

use super::{EvaluationOptions, Exhibit, Terms, Trained, names_of, replies};
use crate::Result;
use crate::figures::Evaluation;
use crate::kind::Kind;
use crate::query::{Query, Reply};
use crate::questions::{self, Question};

/// A report fits at most this many pairs of classes.
const REPORTED_PAIRS: usize = 2000;

fn gap(query: &Query) -> Option<Gap> {
    match query {
        Query::Tails { .. } => Some(Gap::Tail),
        Query::Heads { .. } => Some(Gap::Head),
        Query::Relations { .. } => Some(Gap::Relation),
        _ => None,
    }
}

/// None unless the graph's own type facts give two classes to tell apart.
fn separability(model: &impl Trained, graph: &Graph) -> Option<Exhibit> {
    graph.pairs_of("rdf:type").first()?;
    let found = model.study(StudyOptions::default()).ok()?.separability_of(&Default::default(), REPORTED_PAIRS).ok()?;
    Some(Exhibit::Separability(found.into()))
}

impl<M: TripleModel> Trained for GraphRun<M> {
    fn kind(&self) -> Kind {
        Kind::Graph
    }

    fn terms(&self, query: &Query) -> Result<Option<Terms<'_>>> {
        if let Query::Facts { .. } = query {
            return Ok(Some(Terms {
                asked: vec![self.names_for(Gap::Relation)],
                answers: Some(self.names_for(Gap::Tail)),
            }));
        }
        let gap = gap(query);
        let given = [Gap::Head, Gap::Relation, Gap::Tail].into_iter().filter(|&part| Some(part) != gap);
        let terms = Terms {
            asked: given.map(|part| self.names_for(part)).collect(),
            answers: gap.map(|gap| self.names_for(gap)),
        };
        Ok((gap.is_some() || matches!(query, Query::Judge { .. })).then_some(terms))
    }

    fn answer(&self, queries: &[&Query], wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        Ok(match gap(queries[0]) {
            Some(gap) => replies(self.complete(gap, &names_of(queries), wanted)?, Reply::Answers),
            None if matches!(queries[0], Query::Facts { .. }) => names_of(queries)
                .into_iter()
                .map(|[relation]| self.new_facts(relation, wanted).map(Reply::Facts))
                .collect(),
            None => replies(self.judge_as(&names_of(queries), wanted)?, Reply::Verdict),
        })
    }

    fn audit(&self, relation: Option<&str>, top: usize, observer: &dyn Observer) -> Result<Vec<Suspect>> {
        self.audit(relation, top, observer)
    }

    fn with_facts(&self, facts: &Source, reading: &FileOptions) -> Result<(Box<dyn Trained>, Vec<String>)> {
        let (model, placed) = self.with_facts(facts, reading)?;
        Ok((Box::new(model), placed))
    }

    fn known_answers(&self, query: &Query) -> Result<Vec<&str>> {
        gap(query).map_or(Ok(Vec::new()), |gap| self.known_answers(gap, names_of(&[query])[0]))
    }

    fn read_questions(&self, source: &Source, reading: &FileOptions, _: Language) -> Result<Vec<Question>> {
        questions::triples(source, &questions::format(reading, self.graph.summary.files.first()))
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        self.vectors(set)
    }

    fn vocabulary(&self, set: VectorSet) -> Result<Vocabulary<'_>> {
        self.vocabulary(set)
    }

    fn evaluate(&self, options: &EvaluationOptions) -> Result<Evaluation> {
        options.check(self.kind())?;
        let EvaluationOptions { split, file, negatives, reading, .. } = options.clone();
        Ok(Evaluation::Graph(split, self.evaluate(split, &EvaluationFiles { facts: file, negatives, reading })?.into()))
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        let split = if self.graph.test.facts.is_empty() { Split::Valid } else { Split::Test };
        let relations = self.sample_links(split)?.map(|links| Exhibit::Relations { split, parts: links.by_relation });
        Ok(relations.into_iter().chain(separability(self, &self.graph)).collect())
    }

    fn study(&self, options: StudyOptions) -> Result<Study> {
        Study::new(self.graph.clone(), self.vectors(VectorSet::Entities)?, options)
    }
}

impl Trained for Rdf2VecRun {
    fn kind(&self) -> Kind {
        Kind::Walks
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        self.vectors(set)
    }

    fn evaluate(&self, _: &EvaluationOptions) -> Result<Evaluation> {
        Err(Error::Unsupported("rdf2vec scores no triples".into()))
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        Ok(separability(self, &self.graph).into_iter().collect())
    }

    fn study(&self, options: StudyOptions) -> Result<Study> {
        Study::new(self.graph.clone(), self.vectors(VectorSet::Entities)?, options)
    }
}
