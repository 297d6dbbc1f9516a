//! A triple model as the commands see it.

use std::path::Path;

use plonge_data::graph::{ROLES, Triple};
use plonge_data::rows::{self, Format, Role};
use plonge_engine::family::{Exam, Question, Trained, VectorSet, Wanted};
use plonge_engine::report::{Drawing, Exhibit, Grid, Report, Section, yes_no};
use plonge_engine::vectors::{Neighbour, Vectors};
use plonge_engine::{Error, Result};
use serde::Serialize;

use crate::answer::{Answer, Query, Verdict};
use crate::classes;
use crate::evaluation::{Evaluation, affordable, link_grid};
use crate::model::TripleModel;
use crate::reasons::Reason;
use crate::run::{GraphRun, Metrics};

const SHOWN_RELATIONS: usize = 40;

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
        let mut verdicts = self.verdicts(&whole, wanted.reasons)?.into_iter();
        let mut grid =
            Grid::new(["head", "relation", "tail", "answer", "score", "known", "plausible", "probability", "reasons"]);
        let mut replies = Vec::new();
        for ((parts, query), answers) in parts.into_iter().zip(&queries).zip(self.complete(&queries, wanted)?) {
            let verdict = query.gap.is_none().then(|| verdicts.next()).flatten();
            let mut push = |answer: &str, score: f64, known, plausible: Option<bool>, grounds: [String; 2]| {
                let asked = parts.iter().map(|part| part.as_deref().unwrap_or("?").to_owned());
                let judged =
                    [answer.into(), format!("{score:.4}"), yes_no(known), plausible.map(yes_no).unwrap_or_default()];
                grid.rows.push(asked.chain(judged).chain(grounds).collect());
            };
            for Answer { name, score, known, probability, reasons } in &answers {
                push(name, *score, *known, None, grounds(*probability, reasons));
            }
            if let Some(Verdict { score, known, plausible, probability, reasons }) = &verdict {
                push("", *score, *known, *plausible, grounds(*probability, reasons));
            }
            let [head, relation, tail] = parts;
            replies.push(Reply { head, relation, tail, answers: query.gap.map(|_| answers), verdict });
        }
        Ok(Report::new(&replies, vec![records(grid, wanted)]))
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
        let (answers, mut grid) = (
            self.complete(&[query], wanted)?.concat(),
            Grid::new(["name", "score", "known", "probability", "reasons"]),
        );
        for Answer { name, score, known, probability, reasons } in &answers {
            grid.push(name, [format!("{score:.4}"), yes_no(*known)].into_iter().chain(grounds(*probability, reasons)));
        }
        let is_answer = |fact: &&Triple| query.gap.is_some_and(|gap| gap.fill(**fact, 0) == gap.fill(query.triple, 0));
        let known = self.graph.train.iter().filter(is_answer).count();
        let note =
            Section::Note(format!("answers that were trained on, and are left out without --include-known: {known}"));
        Ok(Report::new(
            &answers,
            [records(grid, wanted)].into_iter().chain((known > 0 && !wanted.include_known).then_some(note)).collect(),
        ))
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
        let facts = affordable(&self.graph, &split.facts, usize::MAX, self.config.seed);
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
