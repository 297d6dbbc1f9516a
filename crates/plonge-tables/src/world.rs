//! A problem with all that every model derives from it.

use plonge_data::tables::{BLANK, ColumnId, Table, plain_key};
use plonge_engine::{Error, Result};

use crate::Problem;
use crate::config::Context;
use crate::scope::{Joins, Scope, Slot};
use crate::tokens::{Cell, Tokens};

#[derive(Clone)]
pub(crate) struct World {
    pub problem: Problem,
    pub joins: Joins,
    pub tokens: Tokens,
    /// Of a row of the target's table.
    pub scope: Scope,
    /// Of a candidate, if the target is a foreign key, and the row that each candidate is.
    pub candidate_scope: Option<Scope>,
    pub candidate_rows: Vec<u32>,
    /// The token of each candidate that has one.
    pub candidate_tokens: Vec<Option<u32>>,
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
        let (database, target, referred) = (&problem.database, problem.target(), problem.referred());
        let (joins, tokens) = rayon::join(|| Joins::new(database), || Tokens::new(database, context.split_cells));
        let (source, count) = (referred.unwrap_or(target), problem.candidates.len());
        let (mut candidate_rows, mut candidate_tokens) = (vec![BLANK; count], vec![None; count]);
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
        Self { problem, joins, tokens, scope, candidate_scope, candidate_rows, candidate_tokens }
    }

    pub fn cell(&self, column: ColumnId, row: u32) -> Cell<'_> {
        self.tokens.of(column, self.problem.database[column].cells[row as usize])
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
        let (mut world, target) = (self.clone(), self.problem.target());
        let table = &mut world.problem.database.tables[target.table];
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
        for (i, column) in table.columns.iter_mut().enumerate() {
            let given = new.column(&column.name).filter(|_| i != target.column).map(|i| &new.columns[i]);
            (0..new.rows()).for_each(|row| column.push(given.and_then(|given| given.text(row))));
        }
        world.joins = Joins::new(&world.problem.database);
        world.joins.share_children(&world.problem.database, target.table, self.problem.table().rows());
        world.tokens.catch_up(&world.problem.database);
        Ok(world)
    }
}
