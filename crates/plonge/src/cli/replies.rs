//! Replies as rows and as JSON.

use plonge_graph::{Answer, Reason, Verdict};
use plonge_hierarchy::Link;
use plonge_tables::Completion;
use serde::Serialize;

use super::failures::Failures;
use super::print::Report;
use crate::report::grid::{Grid, Section, share};
use crate::{Kind, Neighbour, Query, Reply, Result, Wanted};

fn score(score: f64) -> String {
    format!("{score:.4}")
}

fn yes_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.into()
}

/// The cells under `probability` and `reasons`.
fn grounds(probability: Option<f64>, reasons: &[Reason]) -> [String; 2] {
    let reasons: Vec<String> = reasons.iter().map(Reason::to_string).collect();
    [probability.map(share).unwrap_or_default(), reasons.join("; ")]
}

/// With only the first `columns`. A row that is too short, as that of a failed question is, gets empty cells.
fn records(mut grid: Grid, columns: usize) -> Vec<Section> {
    for cells in grid.rows.iter_mut().chain([&mut grid.headings]) {
        cells.resize(columns, String::new());
    }
    vec![Section::Records(grid)]
}

fn neighbours(neighbours: &[Neighbour], measure: &str) -> Report {
    let mut grid = Grid::new(["name", measure]);
    for neighbour in neighbours {
        grid.push(&neighbour.name, [score(neighbour.score)]);
    }
    Report::new(&neighbours, vec![Section::Records(grid)])
}

/// The reply to a question that was given as flags. A baseline is of no `kind`.
pub fn alone(kind: Option<Kind>, query: &Query, reply: Reply, wanted: &Wanted) -> Report {
    match reply {
        Reply::Answers(answers) => {
            let mut grid = Grid::new(["name", "score", "known", "probability", "reasons"]);
            for answer in &answers {
                let cells = [score(answer.score), yes_no(answer.known)];
                grid.push(&answer.name, cells.into_iter().chain(grounds(answer.probability, &answer.reasons)));
            }
            Report::new(
                &answers,
                records(grid, if kind == Some(Kind::Graph) { 4 + usize::from(wanted.reasons > 0) } else { 3 }),
            )
        }
        Reply::Neighbours(found) => neighbours(
            &found,
            match query {
                Query::Translate { .. } => "CSLS",
                _ if kind == Some(Kind::Hierarchy) => "-distance",
                _ if kind.is_none() => "similarity",
                _ => "cosine",
            },
        ),
        Reply::Completions(completions) => {
            let mut grid = Grid::new(["row", "key", "answer", "confidence"]);
            for Completion { row, key, answers } in &completions {
                for answer in answers {
                    grid.push(row.to_string(), [key.clone(), answer.name.clone(), score(answer.confidence)]);
                }
            }
            let none = Section::Text("the target has no blank; give --file new rows".into());
            Report::new(&completions, vec![if completions.is_empty() { none } else { Section::Records(grid) }])
        }
        Reply::Verdict(_) => rows(Kind::Graph, std::slice::from_ref(query), &[Ok(reply)], wanted),
        Reply::Link(_) => rows(Kind::Hierarchy, std::slice::from_ref(query), &[Ok(reply)], wanted),
    }
}

/// A question and its reply, as JSON gives them.
#[derive(Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    asked: Option<Asked<'a>>,
    #[serde(flatten)]
    outcome: Outcome<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Asked<'a> {
    /// The missing part is null.
    Triple {
        head: Option<&'a str>,
        relation: Option<&'a str>,
        tail: Option<&'a str>,
    },
    Edge {
        child: &'a str,
        parent: &'a str,
    },
    Words {
        question: Vec<&'a str>,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome<'a> {
    Answers { answers: &'a [Answer] },
    Neighbours { answers: &'a [Neighbour] },
    Completions { answers: &'a [Completion] },
    Verdict(&'a Verdict),
    Link(&'a Link),
    Failure { error: String },
}

impl<'a> Asked<'a> {
    fn of(query: &'a Query) -> Self {
        match query {
            Query::Tails { head, relation } => Self::Triple { head: Some(head), relation: Some(relation), tail: None },
            Query::Heads { relation, tail } => Self::Triple { head: None, relation: Some(relation), tail: Some(tail) },
            Query::Relations { head, tail } => Self::Triple { head: Some(head), relation: None, tail: Some(tail) },
            Query::Judge { head, relation, tail } => {
                Self::Triple { head: Some(head), relation: Some(relation), tail: Some(tail) }
            }
            Query::IsA { child, parent } => Self::Edge { child, parent },
            _ => Self::Words { question: query.names() },
        }
    }

    fn cells(&self) -> Vec<String> {
        match self {
            Self::Triple { head, relation, tail } => {
                [head, relation, tail].map(|part| part.unwrap_or("?").into()).into()
            }
            Self::Edge { child, parent } => vec![(*child).into(), (*parent).into()],
            Self::Words { question } => vec![question.join(" ")],
        }
    }
}

impl<'a> Outcome<'a> {
    fn of(reply: &'a Result<Reply>) -> Self {
        match reply {
            Ok(Reply::Answers(answers)) => Self::Answers { answers },
            Ok(Reply::Neighbours(answers)) => Self::Neighbours { answers },
            Ok(Reply::Completions(answers)) => Self::Completions { answers },
            Ok(Reply::Verdict(verdict)) => Self::Verdict(verdict),
            Ok(Reply::Link(link)) => Self::Link(link),
            Err(error) => Self::Failure { error: error.to_string() },
        }
    }

    /// What follows the question on each of its rows.
    fn cells(&self) -> Vec<Vec<String>> {
        let of_answer = |answer: &Answer| {
            let cells = [answer.name.clone(), score(answer.score), yes_no(answer.known), String::new()];
            [&cells[..], &grounds(answer.probability, &answer.reasons)].concat()
        };
        match self {
            Self::Answers { answers } => answers.iter().map(of_answer).collect(),
            Self::Neighbours { answers } => {
                answers.iter().map(|near| vec![near.name.clone(), score(near.score)]).collect()
            }
            Self::Verdict(verdict) => {
                let plausible = verdict.plausible.map(yes_no).unwrap_or_default();
                let cells = [String::new(), score(verdict.score), yes_no(verdict.known), plausible];
                vec![[&cells[..], &grounds(verdict.probability, &verdict.reasons)].concat()]
            }
            Self::Link(link) => vec![vec![score(link.score), score(link.distance), yes_no(link.known)]],
            Self::Completions { .. } | Self::Failure { .. } => vec![Vec::new()],
        }
    }
}

/// Like [`rows`], with a note on each question that failed. `place` says where the question of a number stands.
pub fn of_several(
    kind: Kind,
    queries: &[Query],
    replies: &[Result<Reply>],
    wanted: &Wanted,
    place: impl Fn(usize) -> String,
) -> Result<Report> {
    let mut failures = Failures::default();
    for (number, reply) in replies.iter().enumerate() {
        if let Err(error) = reply {
            failures.record(place(number), error);
        }
    }
    failures.require_some(queries.len())?;
    let mut report = rows(kind, queries, replies, wanted);
    report.sections.extend(failures.notes(if kind == Kind::Hierarchy { "pairs" } else { "questions" }));
    Ok(report)
}

/// The replies to several questions, each after its question.
fn rows(kind: Kind, queries: &[Query], replies: &[Result<Reply>], wanted: &Wanted) -> Report {
    let mut grid = match kind {
        Kind::Graph => {
            Grid::new(["head", "relation", "tail", "answer", "score", "known", "plausible", "probability", "reasons"])
        }
        Kind::Hierarchy => Grid::new(["child", "parent", "score", "distance", "known"]),
        _ => Grid::new(["question", "name", "score"]),
    };
    let mut rows = Vec::new();
    for (query, reply) in queries.iter().zip(replies) {
        let asked = Asked::of(query);
        let outcome = Outcome::of(reply);
        let question = asked.cells();
        grid.rows.extend(outcome.cells().into_iter().map(|cells| question.iter().cloned().chain(cells).collect()));
        // A link names its own ends.
        rows.push(Row { asked: (!matches!(outcome, Outcome::Link(_))).then_some(asked), outcome });
    }
    let columns = grid.headings.len() - usize::from(kind == Kind::Graph && wanted.reasons == 0);
    Report::new(&rows, records(grid, columns))
}
