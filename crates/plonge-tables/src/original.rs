//! The user's database, read again for what a run does not keep of it.

use std::path::Path;

use foldhash::HashMap;
use plonge_data::rows::Format;
use plonge_data::tables::{
    ColumnId, Kind, Sheet, Table, is_blank_mark, is_sqlite, plain_key, read_sheet, read_sqlite_sheet, sources,
    table_name,
};
use plonge_engine::settings::IN_MEMORY;
use plonge_engine::{Error, Result};

use crate::config::Config;
use crate::privacy::with_cells;
use crate::source::database;
use crate::{Problem, sample};

/// A run's data, where it was when the run was trained.
pub(crate) struct Original<'a> {
    pub config: &'a Config,
    pub problem: &'a Problem,
}

impl Original<'_> {
    pub fn path(&self) -> &Path {
        self.config.data.path.as_ref()
    }

    /// Training has settled whether the tables have headers.
    fn format(&self) -> Format {
        self.config.data.format().or(Format { header: Some(true), ..Format::default() })
    }

    fn refusal(&self, problem: &str) -> Error {
        plonge_data::Error::in_file(self.path().display(), problem).into()
    }

    fn require(&self, need: &str, otherwise: &str) -> Result<()> {
        if self.config.data.path == sample::NAME || self.path().is_file() || self.path().is_dir() {
            return Ok(());
        }
        if self.config.data.path == IN_MEMORY {
            return Err(Error::usage(format!(
                "a program gave the tables of this run, so there is no file of them, and {need}; {otherwise}"
            )));
        }
        Err(self.refusal(&format!("is no longer there, and {need}; put it back, or {otherwise}")))
    }

    fn changed(&self, table: &Table) -> Error {
        self.refusal(&format!(
            "its table {} has changed since training; train again, or give its new rows as --file",
            table.name
        ))
    }

    /// The target's table, unless a cell that the model saw has changed.
    pub fn sheet(&self) -> Result<Sheet> {
        self.require("a filled table is a copy of it", "leave out --out to list the answers")?;
        let kept = self.problem.table();
        let sheet = if is_sqlite(self.path()) {
            read_sqlite_sheet(self.path(), &kept.name)?
        } else {
            let files =
                if self.config.data.path == sample::NAME { sample::library().into() } else { sources(self.path())? };
            let file = files.iter().find(|file| table_name(file) == kept.name).ok_or_else(|| self.changed(kept))?;
            read_sheet(file, &self.format())?
        };
        if self.is_unchanged(&sheet.table) { Ok(sheet) } else { Err(self.changed(kept)) }
    }

    fn is_unchanged(&self, now: &Table) -> bool {
        let problem = self.problem;
        let kept = self.problem.table();
        let target = self.problem.target();
        let is_same_cell = |column: usize, row: u32| {
            let before =
                if column == target.column { problem.target_text(row) } else { kept.columns[column].text(row) };
            match (before, now.columns[column].text(row)) {
                (None, Some(text)) => is_blank_mark(text),
                (before, text) => before.map(plain_key) == text.map(plain_key),
            }
        };
        let is_kept = |&column: &usize| {
            kept.columns[column].kind != Kind::Ignored && !problem.masked.contains(&ColumnId { column, ..target })
        };
        now.rows() == kept.rows()
            && now.columns.iter().map(|column| &column.name).eq(kept.columns.iter().map(|column| &column.name))
            && (0..kept.columns.len())
                .filter(is_kept)
                .all(|column| (0..kept.rows()).all(|row| is_same_cell(column, row)))
    }

    /// New rows of the target's table, with the run's numbers in place of the keys that it does not keep.
    pub fn masked(&self, new: &Table) -> Result<Table> {
        let problem = self.problem;
        let mut new = new.clone();
        let own = problem.masked.iter().filter(|id| id.table == problem.target().table);
        let given: Vec<(ColumnId, usize)> =
            own.filter_map(|&id| Some((id, new.column(&problem.database[id].name)?))).collect();
        if given.is_empty() {
            return Ok(new);
        }
        self.require("it alone has the ignored keys that new rows refer to", "leave those columns out")?;
        let now = database(self.config, &self.format())?;
        for (id, place) in given {
            let mut numbers = HashMap::default();
            for member in crate::privacy::same_values(&problem.database, id) {
                let kept = &problem.database[member];
                let original = now.find(&problem.database.name(member)).map(|id| &now[id]).ok();
                let original = original.filter(|original| original.cells.len() == kept.cells.len());
                let original = original.ok_or_else(|| self.changed(&problem.database.tables[member.table]))?;
                numbers.extend(
                    (0..kept.cells.len() as u32)
                        .filter_map(|row| Some((plain_key(original.text(row)?), kept.text(row)?))),
                );
            }
            let column = &new.columns[place];
            let number =
                |text| numbers.get(plain_key(text)).map_or_else(|| format!("new {text}"), |&number| number.to_owned());
            new.columns[place] = with_cells(column, (0..new.rows()).map(|row| column.text(row).map(number)));
        }
        Ok(new)
    }
}
