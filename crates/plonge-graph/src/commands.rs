//! A triple model as the commands see it.

use std::path::Path;

use plonge_data::graph::ROLES;
use plonge_data::rows::{self, Format, Role};
use plonge_engine::batch::Failures;
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::report::{Drawing, Exhibit, Grid, Report, Section, yes_no};
use plonge_engine::vectors::{Neighbour, Vectors};
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::answer::{Answer, Gap, Query, Verdict};
use crate::classes;
use crate::evaluation::{Evaluation, affordable, link_grid};
use crate::model::TripleModel;
use crate::reasons::Reason;
use crate::run::{GraphRun, Metrics};

const SHOWN_RELATIONS: usize = 40;
const SHOWN_KNOWN_ANSWERS: usize = 10;

impl Metrics {
    pub(crate) fn report(&self) -> Report {
        let mut sections = vec![self.training.section()];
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
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// The cells under `probability` and `reasons`.
fn grounds(probability: Option<f64>, reasons: &[Reason]) -> [String; 2] {
    let reasons: Vec<String> = reasons.iter().map(Reason::to_string).collect();
    [probability.map(|probability| format!("{probability:.3}")).unwrap_or_default(), reasons.join("; ")]
}

/// Without the last column, unless reasons are wanted.
fn records(mut grid: Grid, wanted: &Wanted) -> Section {
    if wanted.reasons == 0 {
        grid.rows.iter_mut().chain([&mut grid.headings]).for_each(|cells| drop(cells.pop()));
    }
    Section::Records(grid)
}

type Parts = [Option<String>; 3];

/// A question by name, and its ids or what is wrong with it.
type Asked = (Parts, Result<Query, String>);

impl<M: TripleModel> GraphRun<M> {
    /// One question on each row, with `?` or nothing for the missing part.
    fn read_questions(&self, path: &Path, format: &Format, failures: &mut Failures) -> Result<Vec<Asked>> {
        let mut questions = Vec::new();
        let roles = ROLES.map(|role| Role { may_be_empty: true, ..role });
        rows::read(&path.into(), format, &roles, |row| {
            if let Some(extra) = row.extra {
                return Err(format!(
                    "a fourth column holds {extra:?}; a question has only a head, a relation and a tail"
                ));
            }
            let names = row.fields.map(|field| Some(field).filter(|&field| !field.is_empty() && field != "?"));
            let unknown = (0..3).find_map(|part| names[part].filter(|name| self.find(part == 1, name).is_none()));
            let query = match unknown.filter(|_| names.iter().flatten().count() >= 2) {
                Some(name) => {
                    Err(failures.record(format!("{}:{}", path.display(), row.line), name, || self.query(names)))
                }
                None => Ok(self.query(names).map_err(|error| error.to_string())?),
            };
            questions.push((names.map(|name| name.map(str::to_owned)), query));
            Ok(())
        })?;
        failures.require_some(questions.len())?;
        Ok(questions)
    }

    /// Calls `answer` with the candidates that can fill one of the gaps of `queries`.
    fn among_known(
        &self,
        queries: &[Query],
        wanted: &Wanted,
        answer: impl FnOnce(&Wanted) -> Result<Report>,
    ) -> Result<Report> {
        let asks = |of_relation| {
            queries.iter().any(|query| query.gap.is_some_and(|gap| (gap == Gap::Relation) == of_relation))
        };
        let (asks_entity, asks_relation) = (asks(false) || !asks(true), asks(true));
        let is_known = |name: &str| {
            (asks_entity && self.find(false, name).is_some()) || (asks_relation && self.find(true, name).is_some())
        };
        wanted.among_known(is_known, |name| self.id(!asks_entity, name), answer)
    }

    fn replies(&self, questions: Vec<Asked>, wanted: &Wanted) -> Result<Report> {
        let queries: Vec<Query> = questions.iter().filter_map(|(_, query)| query.as_ref().ok().copied()).collect();
        self.among_known(&queries, wanted, |wanted| {
            let whole: Vec<_> = queries.iter().filter(|query| query.gap.is_none()).map(|query| query.triple).collect();
            let mut verdicts = self.verdicts(&whole, wanted.reasons)?.into_iter();
            let mut answers = self.complete(&queries, wanted)?.into_iter();
            let reply = |([head, relation, tail], query): Asked| {
                let unanswered = Reply { head, relation, tail, answers: None, verdict: None, error: None };
                match query.map(|query| (query.gap, answers.next())) {
                    Ok((Some(_), answers)) => Reply { answers, ..unanswered },
                    Ok((None, _)) => Reply { verdict: verdicts.next(), ..unanswered },
                    Err(error) => Reply { error: Some(error), ..unanswered },
                }
            };
            let replies: Vec<Reply> = questions.into_iter().map(reply).collect();
            Ok(Report::new(&replies, vec![records(reply_grid(&replies), wanted)]))
        })
    }

    fn answers(&self, query: Query, wanted: &Wanted) -> Result<Report> {
        let answers = self.complete(&[query], wanted)?.concat();
        let mut grid = Grid::new(["name", "score", "known", "probability", "reasons"]);
        for Answer { name, score, known, probability, reasons } in &answers {
            grid.push(name, [format!("{score:.4}"), yes_no(*known)].into_iter().chain(grounds(*probability, reasons)));
        }
        let mut sections = vec![records(grid, wanted)];
        let left_out = if wanted.include_known { Vec::new() } else { self.known_answers(query) };
        if !left_out.is_empty() {
            let (shown, rest) = left_out.split_at(left_out.len().min(SHOWN_KNOWN_ANSWERS));
            let rest = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
            sections.push(Section::Note(format!(
                "already known from training, and left out without --include-known: {}{rest}",
                shown.join(", ")
            )));
        }
        Ok(Report::new(&answers, sections))
    }
}

/// A question that failed keeps a row, with nothing after its names.
fn reply_grid(replies: &[Reply]) -> Grid {
    let mut grid =
        Grid::new(["head", "relation", "tail", "answer", "score", "known", "plausible", "probability", "reasons"]);
    for Reply { head, relation, tail, answers, verdict, error } in replies {
        let asked = [head, relation, tail].map(|part| part.as_deref().unwrap_or("?").to_owned());
        let mut push =
            |judged: [String; 4], grounds: [String; 2]| grid.rows.push([&asked[..], &judged, &grounds].concat());
        for Answer { name, score, known, probability, reasons } in answers.iter().flatten() {
            push([name.clone(), format!("{score:.4}"), yes_no(*known), String::new()], grounds(*probability, reasons));
        }
        if let Some(Verdict { score, known, plausible, probability, reasons }) = verdict {
            let plausible = plausible.map(yes_no).unwrap_or_default();
            push([String::new(), format!("{score:.4}"), yes_no(*known), plausible], grounds(*probability, reasons));
        }
        if error.is_some() {
            push(Default::default(), Default::default());
        }
    }
    grid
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
            Question::File { path, reading } => {
                let mut failures = Failures::default();
                let report = self.replies(self.read_questions(path, &reading.format(), &mut failures)?, wanted)?;
                return Ok(failures.noted(report, "questions"));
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
            return self.replies(vec![(parts, Ok(query))], wanted);
        }
        self.among_known(&[query], wanted, |wanted| self.answers(query, wanted))
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        self.vectors(set)
    }

    fn gives_reasons(&self) -> bool {
        true
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        let (name, split) = if self.graph.test.facts.is_empty() {
            ("validation", &self.graph.valid)
        } else {
            ("test", &self.graph.test)
        };
        let facts = affordable(self.graph.entities.len(), &split.facts, usize::MAX, self.config.seed);
        let by_relation =
            Evaluation::new(&self.scorer(), &self.graph, split, &facts, None)?.map(|Evaluation { links, .. }| {
                let (mut parts, count) = (links.by_relation, SHOWN_RELATIONS);
                parts.sort_by_key(|part| std::cmp::Reverse(part.figures.count));
                let caption = format!(
                    "Filtered {name} MRR of the {} commonest of {} relations, with their numbers of queries.",
                    count.min(parts.len()),
                    parts.len()
                );
                let bars = parts
                    .iter()
                    .take(count)
                    .map(|part| (format!("{} ({})", part.name, part.figures.count), part.figures.mrr));
                Exhibit { title: "Results by relation", caption, drawing: Drawing::Bars(bars.collect()) }
            });
        Ok(by_relation.into_iter().chain(classes::exhibit(&self.graph, self.vectors(VectorSet::Entities)?)).collect())
    }

    fn similar(&self, set: VectorSet, name: &str, top: usize) -> Result<Report> {
        let vectors = self.vectors(set)?;
        Ok(Neighbour::report(&vectors.nearest(self.graph.summary.prefixes.meant(vectors.names, name), top)?, "cosine"))
    }
}
