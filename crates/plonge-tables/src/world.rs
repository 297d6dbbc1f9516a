//! A problem with all that every model derives from it.

use std::sync::Arc;

use plonge_data::tables::{BLANK, Column, ColumnId, Table, plain_key};
use plonge_engine::{Error, Result};

use crate::Problem;
use crate::config::Context;
use crate::joins::Joins;
use crate::scope::{Scope, Slot};
use crate::tokens::{Cell, ColumnTokens, Tokens};

/// A clone shares all that is large.
#[derive(Clone)]
pub(crate) struct World {
    pub problem: Arc<Problem>,
    pub joins: Joins,
    pub tokens: Arc<Tokens>,
    /// Of a row of the target's table.
    pub scope: Scope,
    /// Of a candidate, if the target is a foreign key, and the row that each candidate is.
    pub candidate_scope: Option<Scope>,
    pub candidate_rows: Arc<[u32]>,
    /// The token of each candidate that has one.
    pub candidate_tokens: Arc<[Option<u32>]>,
    new_rows: Option<Arc<NewRows>>,
}

/// Rows that follow those of the target's table, and have its columns.
struct NewRows {
    table: Table,
    tokens: Vec<ColumnTokens>,
}

/// A row with the rows around it.
pub(crate) struct Surroundings<'a> {
    world: &'a World,
    rows: Vec<Vec<u32>>,
}

impl<'a> Surroundings<'a> {
    pub fn cells(&self, slot: Slot) -> impl Iterator<Item = Cell<'a>> {
        self.rows[slot.path].iter().map(move |&row| self.world.cell(slot.column, row))
    }
}

impl World {
    pub fn new(problem: Problem, context: &Context) -> Self {
        let database = &problem.database;
        let target = problem.target();
        let referred = problem.referred();
        let (joins, tokens) = rayon::join(|| Joins::new(database), || Tokens::new(database, context.split_cells));
        let source = referred.unwrap_or(target);
        let count = problem.candidates.len();
        let mut candidate_rows = vec![BLANK; count];
        let mut candidate_tokens = vec![None; count];
        for row in (0..database.tables[source.table].rows()).rev() {
            if let Some(candidate) = database[source].text(row).and_then(|text| problem.candidates.id(plain_key(text)))
            {
                candidate_rows[candidate as usize] = row;
                candidate_tokens[candidate as usize] =
                    tokens.of(source, database[source].cells[row as usize]).whole.first().copied();
            }
        }
        let scope = Scope::new(&problem, target.table, context.depth, context);
        let candidate_scope = referred.map(|keys| Scope::new(&problem, keys.table, context.depth.min(1), context));
        Self {
            problem: problem.into(),
            joins,
            tokens: tokens.into(),
            scope,
            candidate_scope,
            candidate_rows: candidate_rows.into(),
            candidate_tokens: candidate_tokens.into(),
            new_rows: None,
        }
    }

    pub fn cell(&self, column: ColumnId, row: u32) -> Cell<'_> {
        let cells = &self.problem.database[column].cells;
        match &self.new_rows {
            Some(new) if row as usize >= cells.len() => {
                new.tokens[column.column].of(new.table.columns[column.column].cells[row as usize - cells.len()])
            }
            _ => self.tokens.of(column, cells[row as usize]),
        }
    }

    /// The primary key of a row of the target's table, as far as the run keeps it.
    pub fn key(&self, row: u32) -> String {
        let own = self.problem.table();
        let text = |column: usize| match &self.new_rows {
            Some(new) if row >= own.rows() => new.table.columns[column].text(row - own.rows()),
            _ => own.columns[column].text(row),
        };
        let is_kept = |&column: &usize| !self.problem.masked.contains(&ColumnId { column, ..self.problem.target() });
        own.primary_key.iter().copied().filter(is_kept).filter_map(text).collect::<Vec<_>>().join(",")
    }

    pub fn around(&self, scope: &Scope, row: u32) -> Surroundings<'_> {
        Surroundings { world: self, rows: scope.rows(&self.joins, row) }
    }

    pub fn answer(&self, row: u32) -> u32 {
        self.problem.answers[row as usize]
    }

    /// How many of `rows` have each candidate.
    pub fn counts(&self, rows: &[u32]) -> Vec<f32> {
        let mut counts = vec![0.0; self.problem.candidates.len()];
        rows.iter().for_each(|&row| counts[self.answer(row) as usize] += 1.0);
        counts
    }

    /// The same with the rows of `new` after those of the target's table. Their target is not read.
    pub fn with_rows(&self, new: &Table) -> Result<Self> {
        let target = self.problem.target();
        let table = self.problem.table();
        // pandas and R write their row numbers first, under an empty heading.
        let mut given = new.columns.iter().skip_while(|column| column.name == "column 1");
        if let Some(stray) = given.find(|column| table.column(&column.name).is_none()) {
            let unknown = plonge_data::Error::unknown(
                "column",
                &stray.name,
                table.columns.iter().map(|column| column.name.as_str()),
            );
            return Err(Error::usage(format!(
                "the header of the new rows must name columns of {}: {unknown}",
                table.name
            )));
        }
        let arranged = |(place, own): (usize, &Column)| {
            let given = new.column(&own.name).filter(|_| place != target.column).map(|place| &new.columns[place]);
            let mut column = Column { kind: own.kind, notation: own.notation, ..Column::new(&own.name) };
            for row in 0..new.rows() {
                column.push(given.and_then(|given| given.text(row)));
            }
            column
        };
        let columns = table.columns.iter().enumerate().map(arranged).collect();
        let table = Table { name: table.name.clone(), columns, primary_key: Vec::new(), reading: None };
        let joins = self.joins.with_rows(&self.problem.database, target.table, &table);
        let tokens = self.tokens.of_new_rows(target.table, &table);
        Ok(Self { joins, new_rows: Some(NewRows { table, tokens }.into()), ..self.clone() })
    }
}
