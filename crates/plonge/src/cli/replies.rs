//! Replies as rows and as JSON.

use plonge_engine::answer::About;
use plonge_graph::{Answer, Fact, NewFact, Reason, Suspect, Verdict};
use plonge_hierarchy::Link;
use plonge_tables::Completion;
use serde::Serialize;

use super::failures::Failures;
use super::print::Report;
use crate::report::grid::{Grid, Section, share};
use crate::{Kind, Neighbour, Query, Reply, Result, Wanted};

const SUSPECTS_ON_A_TERMINAL: usize = 20;

/// Columns that are left out where no row has anything in them.
const OPTIONAL: [&str; 8] =
    ["held out", "label", "type", "head label", "head type", "relation label", "tail label", "tail type"];

fn score(score: f64) -> String {
    format!("{score:.4}")
}

fn yes_no(flag: bool) -> String {
    if flag { "yes" } else { "no" }.into()
}

fn held_out(flag: bool) -> String {
    if flag { "yes" } else { "" }.into()
}

fn about(About { label, type_name }: &About) -> [String; 2] {
    [label, type_name].map(|cell| cell.clone().unwrap_or_default())
}

fn listed(reasons: &[Reason]) -> String {
    reasons.iter().map(Reason::to_string).collect::<Vec<_>>().join(" | ")
}

const GROUNDS: [&str; 5] = ["probability", "held out", "label", "type", "reasons"];

fn grounds(probability: Option<f64>, is_held_out: bool, of_name: &About, reasons: &[Reason]) -> [String; 5] {
    let [label, type_name] = about(of_name);
    [probability.map(share).unwrap_or_default(), held_out(is_held_out), label, type_name, listed(reasons)]
}

/// Without the `unwanted` columns. A row that is too short, as that of a failed question is, gets empty cells.
fn records(mut grid: Grid, unwanted: &[&str]) -> Vec<Section> {
    grid.rows.iter_mut().for_each(|cells| cells.resize(grid.headings.len(), String::new()));
    for column in (0..grid.headings.len()).rev() {
        let heading = grid.headings[column].as_str();
        let is_empty = OPTIONAL.contains(&heading) && grid.rows.iter().all(|cells| cells[column].is_empty());
        if is_empty || unwanted.contains(&heading) {
            grid.rows.iter_mut().chain([&mut grid.headings]).for_each(|cells| drop(cells.remove(column)));
        }
    }
    vec![Section::Records(grid)]
}

fn unwanted(wanted: &Wanted) -> &'static [&'static str] {
    if wanted.reasons == 0 { &["reasons"] } else { &[] }
}

fn neighbours(neighbours: &[Neighbour], measure: &str) -> Report {
    let mut grid = Grid::new(["name", measure, "label", "type"]);
    for neighbour in neighbours {
        grid.push(&neighbour.name, [score(neighbour.score)].into_iter().chain(about(&neighbour.about)));
    }
    Report::new(&neighbours, records(grid, &[]))
}

const OF_A_FACT: [&str; 9] =
    ["head", "relation", "tail", "score", "head label", "head type", "relation label", "tail label", "tail type"];

fn cells_of(fact: &Fact, own_score: f64) -> impl Iterator<Item = String> {
    let names = [&fact.head, &fact.relation, &fact.tail].map(String::clone);
    let labels = [&fact.head_label, &fact.head_type, &fact.relation_label, &fact.tail_label, &fact.tail_type];
    names.into_iter().chain([score(own_score)]).chain(labels.map(|cell| cell.clone().unwrap_or_default()))
}

fn new_facts(facts: &[NewFact], wanted: &Wanted) -> Report {
    let row =
        |new: &NewFact| cells_of(&new.fact, new.score).chain([held_out(new.held_out), listed(&new.reasons)]).collect();
    let grid = Grid {
        rows: facts.iter().map(row).collect(),
        ..Grid::new(OF_A_FACT.into_iter().chain(["held out", "reasons"]))
    };
    Report::new(&facts, records(grid, unwanted(wanted)))
}

/// `is_cut` shows only the first few, and leaves the JSON whole.
pub fn suspects(suspects: &[Suspect], is_cut: bool) -> Report {
    let shown = if is_cut { suspects.len().min(SUSPECTS_ON_A_TERMINAL) } else { suspects.len() };
    let rows = suspects[..shown].iter().map(|suspect| cells_of(&suspect.fact, suspect.score).collect()).collect();
    let mut sections = records(Grid { rows, ..Grid::new(OF_A_FACT) }, &[]);
    let doubted = suspects.iter().filter(|suspect| suspect.score < 0.0).count();
    let rest = format!(
        "{doubted} of {} facts score below 0; to keep them all, send the list to a file with >",
        suspects.len()
    );
    sections.extend((shown < suspects.len()).then_some(Section::Note(rest)));
    Report::new(&suspects, sections)
}

/// The reply to a question that was given as flags. A baseline is of no `kind`.
pub fn alone(kind: Option<Kind>, query: &Query, reply: Reply, wanted: &Wanted) -> Report {
    match reply {
        Reply::Answers(answers) => {
            let mut grid = Grid::new(["name", "score", "known"].into_iter().chain(GROUNDS));
            for Answer { name, score: own, known, held_out, probability, about, reasons } in &answers {
                grid.push(
                    name,
                    [score(*own), yes_no(*known)].into_iter().chain(grounds(*probability, *held_out, about, reasons)),
                );
            }
            Report::new(
                &answers,
                records(grid, if kind == Some(Kind::Graph) { unwanted(wanted) } else { &["probability", "reasons"] }),
            )
        }
        Reply::Facts(facts) => new_facts(&facts, wanted),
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
    Facts { answers: &'a [NewFact] },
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
            Ok(Reply::Facts(answers)) => Self::Facts { answers },
            Ok(Reply::Verdict(verdict)) => Self::Verdict(verdict),
            Ok(Reply::Link(link)) => Self::Link(link),
            Err(error) => Self::Failure { error: error.to_string() },
        }
    }

    /// What follows the question on each of its rows.
    fn cells(&self) -> Vec<Vec<String>> {
        let of_answer = |answer: &Answer| {
            let cells = [answer.name.clone(), score(answer.score), yes_no(answer.known), String::new()];
            [&cells[..], &grounds(answer.probability, answer.held_out, &answer.about, &answer.reasons)].concat()
        };
        match self {
            Self::Answers { answers } => answers.iter().map(of_answer).collect(),
            Self::Neighbours { answers } => answers
                .iter()
                .map(|near| [[near.name.clone(), score(near.score)], about(&near.about)].concat())
                .collect(),
            Self::Verdict(verdict) => {
                let plausible = verdict.plausible.map(yes_no).unwrap_or_default();
                let cells = [String::new(), score(verdict.score), yes_no(verdict.known), plausible];
                vec![
                    [&cells[..], &grounds(verdict.probability, verdict.held_out, &About::default(), &verdict.reasons)]
                        .concat(),
                ]
            }
            Self::Link(link) => vec![vec![score(link.score), score(link.distance), yes_no(link.known)]],
            Self::Completions { .. } | Self::Facts { .. } | Self::Failure { .. } => vec![Vec::new()],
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
            Grid::new(["head", "relation", "tail", "answer", "score", "known", "plausible"].into_iter().chain(GROUNDS))
        }
        Kind::Hierarchy => Grid::new(["child", "parent", "score", "distance", "known"]),
        _ => Grid::new(["question", "name", "score", "label", "type"]),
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
    Report::new(&rows, records(grid, unwanted(wanted)))
}
