//! What `check` says about a database. Its short form opens every training.

use foldhash::HashMap;
use plonge_data::tables::{BLANK, ColumnId, Kind, Link};
use plonge_engine::device::Requirements;
use plonge_engine::survey::Survey;
use serde::Serialize;

use crate::Problem;
use crate::config::Context;
use crate::joins::Joins;
use crate::scope::Scope;

/// A column determines the target if, among at least this many training rows whose value there
/// recurs, this share has the value's commonest answer.
const FEWEST_RECURRING: usize = 20;
const AGREEMENT: f64 = 0.98;

#[derive(Clone, Debug, Serialize)]
pub struct ColumnDescription {
    pub name: String,
    pub kind: Kind,
    pub primary_key: bool,
    pub refers_to: Option<String>,
    /// Rows whose foreign key names no row.
    pub dangling: usize,
    pub rows: usize,
    pub values: usize,
    pub first_values: Vec<String>,
}

/// The figures of a database.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub columns: Vec<ColumnDescription>,
    pub train: usize,
    pub valid: usize,
    pub test: usize,
    pub blanks: usize,
    pub candidates: usize,
    /// The columns whose value gives the target away.
    pub determining: Vec<String>,
    pub notes: Vec<String>,
    pub memory_bytes: u64,
}

/// The columns near the target whose value gives its value away.
fn determining(problem: &Problem, joins: &Joins) -> Vec<String> {
    let database = &problem.database;
    let context = Context { depth: 2, rows: 1, columns: 256, split_cells: false, window: 1 };
    let scope = Scope::new(problem, problem.target().table, 2, &context);
    let train = &problem.train[..problem.train.len().min(50_000)];
    let reached: Vec<_> = train.iter().map(|&row| scope.rows(joins, row)).collect();
    // The share of rows, other than the first of each value, that have their value's commonest answer.
    let agreement = |value: &dyn Fn(usize) -> Option<u32>| {
        let mut counts: HashMap<u32, HashMap<u32, usize>> = HashMap::default();
        for (i, value) in (0..train.len()).filter_map(|i| Some((i, value(i)?))) {
            *counts.entry(value).or_default().entry(problem.answers[train[i] as usize]).or_default() += 1;
        }
        let [agreeing, all] = counts.values().fold([0; 2], |[agreeing, all], answers| {
            [agreeing + answers.values().max().unwrap_or(&1) - 1, all + answers.values().sum::<usize>() - 1]
        });
        (all >= FEWEST_RECURRING).then(|| agreeing as f64 / all as f64)
    };
    let is_varied = agreement(&|_| Some(0)).is_some_and(|share| share < 0.9);
    let slots = scope.slots.iter().filter(|&&slot| is_varied && !scope.fans_out(slot)).filter(|slot| {
        let value = |i: usize| {
            Some(database[slot.column].cells[*reached[i][slot.path].first()? as usize]).filter(|&value| value != BLANK)
        };
        agreement(&value).is_some_and(|share| share >= AGREEMENT)
    });
    slots.map(|slot| database.name(slot.column)).collect()
}

pub(crate) fn survey(problem: &Problem, requirements: &Requirements) -> Survey<Description> {
    let database = &problem.database;
    let joins = Joins::new(&problem.database);
    let may_show = problem.may_show();
    let notes = problem.shareable_notes();
    let describe = |id: ColumnId| {
        let table = &database.tables[id.table];
        let column = &database[id];
        let place = |link: &Link| link.columns.iter().position(|&own| link.child == id.table && own == id.column);
        let link = database
            .links
            .iter()
            .zip(joins.parents.iter())
            .find_map(|(link, parents)| Some((link, place(link)?, parents)));
        let dangles = |link: &Link, parents: &[u32]| {
            (0..table.rows())
                .filter(|&row| parents[row as usize] == BLANK && table.key(&link.columns, row).is_some())
                .count()
        };
        ColumnDescription {
            name: database.name(id),
            kind: column.kind,
            primary_key: table.primary_key.contains(&id.column),
            refers_to: link
                .map(|(link, place, _)| database.name(ColumnId { table: link.parent, column: link.keys[place] })),
            dangling: if Some(id) == problem.target {
                problem.dangling.len()
            } else {
                link.map_or(0, |(link, _, parents)| dangles(link, parents))
            },
            rows: column.cells.len(),
            values: column.values.len(),
            first_values: column
                .values
                .iter()
                .take(if may_show(id) { 2 } else { 0 })
                .map(|value| value.chars().take(24).collect())
                .collect(),
        }
    };
    let columns: Vec<ColumnDescription> = database.columns().map(describe).collect();
    let determining = problem.target.map(|_| determining(problem, &joins)).unwrap_or_default();
    let [train, valid, test] = [&problem.train, &problem.valid, &problem.test].map(Vec::len);
    let blanks = problem.answers.iter().filter(|&&answer| answer == BLANK).count() - problem.dangling.len();
    let description = Description {
        columns: columns.clone(),
        train,
        valid,
        test,
        blanks,
        candidates: problem.candidates.len(),
        determining: determining.clone(),
        notes: notes.clone(),
        memory_bytes: requirements.total_bytes,
    };
    let mut survey = Survey::new(description, &[], &[]);
    survey.notes.extend(database.tables.iter().filter_map(|table| table.reading.clone()));
    let rows: u64 = database.tables.iter().map(|table| u64::from(table.rows())).sum();
    survey.notes.push(format!(
        "tables: {}, rows: {rows}, columns: {}, foreign keys: {}",
        database.tables.len(),
        columns.len(),
        database.links.len()
    ));
    survey.notes.extend(notes);
    survey.notes.extend(
        columns
            .iter()
            .filter(|column| column.dangling > 0)
            .map(|column| format!("keys of {} that name no row: {}", column.name, column.dangling)),
    );
    survey.notes.extend(problem.target.map(|target| {
let name = database.name(target);
let candidates = problem.candidates.len();
        format!("{name} has {candidates} candidates; {train} training, {valid} validation and {test} test rows; {blanks} blanks")
    }));
    if problem.link.is_none() {
        survey.compare(&problem.candidates.iter().chain(problem.unseen.iter()).collect());
    }
    let is_miss = |&&row: &&u32| problem.answers[row as usize] as usize >= problem.candidates.len();
    survey.count([(
        problem.valid.iter().chain(&problem.test).filter(is_miss).count(),
        "held-out rows whose value no training row has, which count as misses",
    )]);
    for unread in problem.unread.chunk_by(|a, b| a.table == b.table) {
        let names: Vec<String> = unread.iter().rev().take(3).map(|&id| database.name(id)).collect();
        survey.notes.push(format!(
            "{} is wider than context.columns, so the encoder leaves out {} of its columns, such as {}; the matches read them all. To choose them yourself, use data.ignore",
            database.tables[unread[0].table].name,
            unread.len(),
            names.join(", ")
        ));
    }
    survey.notes.extend(determining.iter().map(|name| {
        format!(
            "{name} determines the target; if it restates it, or is blank where the target is, add it to data.ignore"
        )
    }));

    survey
}
