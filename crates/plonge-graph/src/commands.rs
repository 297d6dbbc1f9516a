//! A triple model as the commands see it.

use std::path::Path;

use plonge_data::graph::ROLES;
use plonge_data::rows::{self, Format, Role};
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::report::{Grid, Report, Section, yes_no};
use plonge_engine::vectors::{Answer, Neighbour, Vectors};
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::answer::{Query, Verdict};
use crate::evaluation::link_grid;
use crate::model::TripleModel;
use crate::run::{GraphRun, Metrics};

impl Metrics {
    pub(crate) fn report(&self) -> Report {
        let mut sections = vec![self.training.section(&self.model)];
        let mut grid = link_grid();
        for (split, evaluation) in [("valid", &self.valid), ("test", &self.test)] {
            evaluation.iter().for_each(|evaluation| evaluation.push_headline(split, &mut grid));
        }
        sections.push(if grid.rows.is_empty() {
            Section::Text("no facts were held out, so there is nothing to evaluate".into())
        } else {
            Section::Figures(grid)
        });
        sections.extend(self.test.iter().filter_map(|test| Some(test.classification.as_ref()?.section("test"))));
        Report::new(self, sections)
    }
}

/// A question and its reply, as JSON gives them. The missing part is null.
#[derive(Serialize)]
struct Reply {
    head: Option<String>,
    relation: Option<String>,
    tail: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answers: Option<Vec<Answer>>,
    #[serde(flatten)]
    verdict: Option<Verdict>,
}

type Parts = [Option<String>; 3];

impl<M: TripleModel> GraphRun<M> {
    /// One question on each row, with `?` or nothing for the missing part.
    fn read_questions(&self, path: &Path, encoding: Option<String>) -> Result<Vec<(Parts, Query)>> {
        let mut questions = Vec::new();
        let roles = ROLES.map(|role| Role { may_be_empty: true, ..role });
        rows::read(&path.into(), &Format { encoding, ..Format::default() }, &roles, |row| {
            if let Some(extra) = row.extra {
                return Err(format!(
                    "a fourth column holds {extra:?}; a question has only a head, a relation and a tail"
                ));
            }
            let names = row.fields.map(|field| Some(field).filter(|&field| !field.is_empty() && field != "?"));
            questions.push((
                names.map(|name| name.map(str::to_owned)),
                self.query(names).map_err(|error| error.to_string())?,
            ));
            Ok(())
        })?;
        Ok(questions)
    }

    fn replies(&self, questions: Vec<(Parts, Query)>, wanted: &Wanted) -> Result<Report> {
        let (parts, queries): (Vec<Parts>, Vec<Query>) = questions.into_iter().unzip();
        let whole: Vec<_> = queries.iter().filter(|query| query.gap.is_none()).map(|query| query.triple).collect();
        let mut verdicts = self.verdicts(&whole)?.into_iter();
        let mut grid = Grid::new(["head", "relation", "tail", "answer", "score", "known", "plausible"]);
        let mut replies = Vec::new();
        for ((parts, query), answers) in parts.into_iter().zip(&queries).zip(self.complete(&queries, wanted)?) {
            let verdict = query.gap.is_none().then(|| verdicts.next()).flatten();
            let mut push = |answer: &str, score: f64, known, plausible: Option<bool>| {
                let asked = parts.iter().map(|part| part.as_deref().unwrap_or("?").to_owned());
                grid.rows.push(
                    asked
                        .chain([
                            answer.into(),
                            format!("{score:.4}"),
                            yes_no(known),
                            plausible.map(yes_no).unwrap_or_default(),
                        ])
                        .collect(),
                );
            };
            answers.iter().for_each(|answer| push(&answer.name, answer.score, answer.known, None));
            verdict.iter().for_each(|verdict| push("", verdict.score, verdict.known, verdict.plausible));
            let [head, relation, tail] = parts;
            replies.push(Reply { head, relation, tail, answers: query.gap.map(|_| answers), verdict });
        }
        Ok(Report::new(&replies, vec![Section::Records(grid)]))
    }
}

impl<M: TripleModel> Trained for GraphRun<M> {
    fn evaluate(&self, exam: &Exam) -> Result<Report> {
        exam.allow_only(&["--negatives", "--by-relation"], "a knowledge graph")?;
        let evaluation = self.evaluate(exam)?;
        let key = exam.split.name();
        let label = exam.file.as_ref().map_or(key.to_owned(), |path| path.display().to_string());
        Ok(Report::new(
            &std::collections::BTreeMap::from([(key, &evaluation)]),
            evaluation.sections(&label, exam.by_relation),
        ))
    }

    fn answer(&self, question: &Question, wanted: &Wanted) -> Result<Report> {
        let parts = match question {
            Question::File { path, encoding } => {
                return self.replies(self.read_questions(path, encoding.clone())?, wanted);
            }
            Question::Triple { head, relation, tail } => [head.clone(), relation.clone(), tail.clone()],
            _ => Parts::default(),
        };
        if parts.iter().flatten().count() < 2 {
            return Err(Error::usage(
                "give two of --head, --relation and --tail to ask for the third, all three to judge a triple, or --file",
            ));
        }
        let query = self.query(parts.each_ref().map(Option::as_deref))?;
        if query.gap.is_none() {
            return self.replies(vec![(parts, query)], wanted);
        }
        Ok(Answer::report(&self.complete(&[query], wanted)?.concat()))
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        self.vectors(set)
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        let vectors = self.vectors(set)?;
        Ok(Neighbour::report(&vectors.nearest(self.graph.summary.prefixes.meant(vectors.names, name), top)?, "cosine"))
    }
}
