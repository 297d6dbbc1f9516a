//! Tables and the foreign keys between them, held column by column.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::files::damaged;
use crate::tables::{Conventions, Kind, Notation};
use crate::tensor_file::{Entry, TensorFile};
use crate::{Error, Names, Result, layout};

/// An empty cell, or a row that is not there.
pub const BLANK: u32 = u32::MAX;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// How its numbers or dates are written.
    pub notation: Notation,
    /// In order of appearance.
    pub values: Names,
    #[serde(skip)]
    pub cells: Vec<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Table {
    pub name: String,
    pub columns: Vec<Column>,
    pub primary_key: Vec<usize>,
    /// How its file was understood, if it has one of its own.
    pub reading: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ColumnId {
    pub table: usize,
    pub column: usize,
}

/// A foreign key: `columns` of the table `child` name the row of `parent` that has them as `keys`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Link {
    pub child: usize,
    pub columns: Vec<usize>,
    pub parent: usize,
    pub keys: Vec<usize>,
}

/// Tables are in the order of their names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Database {
    pub tables: Vec<Table>,
    pub links: Vec<Link>,
    /// What reading could not settle, or left out.
    pub notes: Vec<String>,
}

impl Column {
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            kind: Kind::Category,
            notation: Notation::default(),
            values: Names::default(),
            cells: Vec::new(),
        }
    }

    pub fn push(&mut self, text: Option<&str>) {
        self.cells
            .push(text.map(str::trim).filter(|text| !text.is_empty()).map_or(BLANK, |text| self.values.intern(text)));
    }

    pub(super) fn push_as_written(&mut self, text: &str) {
        self.cells.push(if text.is_empty() { BLANK } else { self.values.intern(text) });
    }

    pub fn text(&self, row: u32) -> Option<&str> {
        Some(self.cells[row as usize]).filter(|&value| value != BLANK).map(|value| self.values.name(value))
    }

    /// How many cells hold each value.
    pub fn counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.values.len()];
        self.cells.iter().filter(|&&value| value != BLANK).for_each(|&value| counts[value as usize] += 1);
        counts
    }

    /// The same column with only the cells that `keep` accepts, and no trace of the others.
    #[must_use]
    pub fn filtered(&self, keep: impl Fn(u32, &str) -> bool) -> Self {
        let mut kept = Self { kind: self.kind, notation: self.notation, ..Self::new(&self.name) };
        (0..self.cells.len() as u32).for_each(|row| kept.push(self.text(row).filter(|text| keep(row, text))));
        kept
    }

    pub(super) fn is_unique(&self) -> bool {
        !self.cells.is_empty() && self.values.len() == self.cells.len()
    }
}

impl Table {
    pub fn rows(&self) -> u32 {
        self.columns.first().map_or(0, |column| column.cells.len() as u32)
    }

    /// By its name as it is, or else in another case, as in SQL.
    pub fn column(&self, name: &str) -> Option<usize> {
        let position = |same: fn(&str, &str) -> bool| self.columns.iter().position(|column| same(&column.name, name));
        position(|a, b| a == b).or_else(|| position(str::eq_ignore_ascii_case))
    }

    /// The first row with each [`Table::key`] of `columns`, counted from `first`.
    pub fn holders(&self, columns: &[usize], first: u32) -> foldhash::HashMap<String, u32> {
        (0..self.rows()).rev().filter_map(|row| Some((self.key(columns, row)?, first + row))).collect()
    }

    /// The cells of `columns` as one text, unless one of them is blank. pandas writes the key 7 as `7.0`.
    pub fn key(&self, columns: &[usize], row: u32) -> Option<String> {
        let part = |&column: &usize| self.columns[column].text(row).map(plain_key);
        Some(columns.iter().map(part).collect::<Option<Vec<_>>>()?.join("\u{1f}"))
    }
}

pub fn plain_key(text: &str) -> &str {
    text.strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok()).unwrap_or(text)
}

impl std::ops::Index<ColumnId> for Database {
    type Output = Column;

    fn index(&self, id: ColumnId) -> &Column {
        &self.tables[id.table].columns[id.column]
    }
}

impl std::ops::IndexMut<ColumnId> for Database {
    fn index_mut(&mut self, id: ColumnId) -> &mut Column {
        &mut self.tables[id.table].columns[id.column]
    }
}

impl Database {
    pub fn columns(&self) -> impl Iterator<Item = ColumnId> + use<> {
        let widths: Vec<usize> = self.tables.iter().map(|table| table.columns.len()).collect();
        widths
            .into_iter()
            .enumerate()
            .flat_map(|(table, width)| (0..width).map(move |column| ColumnId { table, column }))
    }

    /// `TABLE.COLUMN`.
    pub fn name(&self, id: ColumnId) -> String {
        format!("{}.{}", self.tables[id.table].name, self[id].name)
    }

    /// By `TABLE.COLUMN`, or by the column's name alone if only one has it.
    pub fn find(&self, name: &str) -> Result<ColumnId> {
        let name = name.trim();
        let names: Vec<String> = self.columns().map(|id| self.name(id)).collect();
        let only = |fits: &dyn Fn(ColumnId, &str) -> bool| {
            let mut fitting = self.columns().zip(&names).filter(|&(id, own)| fits(id, own));
            fitting.next().filter(|_| fitting.next().is_none()).map(|(id, _)| id)
        };
        (only(&|_, own| own == name).or_else(|| only(&|_, own| own.eq_ignore_ascii_case(name))))
            .or_else(|| only(&|id, _| self[id].name.eq_ignore_ascii_case(name)))
            .ok_or_else(|| Error::unknown("column", name, names.iter().map(String::as_str)))
    }

    /// For each row of the link's child table, its row in the parent table, or [`BLANK`].
    pub fn parents(&self, link: &Link) -> Vec<u32> {
        let child = &self.tables[link.child];
        let rows = self.tables[link.parent].holders(&link.keys, 0);
        (0..child.rows())
            .map(|row| child.key(&link.columns, row).and_then(|key| rows.get(&key).copied()).unwrap_or(BLANK))
            .collect()
    }

    /// The cells, for a file of tensors. The rest is saved through serde.
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.columns().map(|id| Entry::new(format!("cells.{}.{}", id.table, id.column), &self[id].cells, 1))
    }

    pub fn load_cells(&mut self, file: &TensorFile) -> Result<()> {
        for id in self.columns() {
            self[id].cells = file.read::<u32, u32>(&format!("cells.{}.{}", id.table, id.column))?;
            let is_named = |&value: &u32| value == BLANK || (value as usize) < self[id].values.len();
            if self[id].cells.len() != self.tables[id.table].rows() as usize || !self[id].cells.iter().all(is_named) {
                return Err(damaged(file.path(), format!("it does not match {}", layout::SUMMARY)));
            }
        }
        let has = |table: usize, columns: &[usize]| columns.iter().all(|&column| self.has(ColumnId { table, column }));
        let is_whole = |Link { child, columns, parent, keys }: &Link| {
            !keys.is_empty() && columns.len() == keys.len() && has(*child, columns) && has(*parent, keys)
        };
        let has_keys = self.tables.iter().enumerate().all(|(i, table)| has(i, &table.primary_key));
        if has_keys && self.links.iter().all(is_whole) {
            Ok(())
        } else {
            Err(damaged(file.path(), "a key names no column"))
        }
    }

    pub fn has(&self, id: ColumnId) -> bool {
        self.tables.get(id.table).is_some_and(|table| id.column < table.columns.len())
    }
}

/// What the config says in place of what is declared or inferred. Columns are `TABLE.COLUMN`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Overrides {
    /// Columns that are keys.
    pub key: Vec<String>,
    /// Columns that are categories.
    pub category: Vec<String>,
    /// Columns that are numbers.
    pub number: Vec<String>,
    /// Columns that are dates.
    pub date: Vec<String>,
    /// Columns that are text.
    pub text: Vec<String>,
    /// Columns that are their table's primary key, or a part of it.
    pub primary_keys: Vec<String>,
    /// Foreign keys, each as `CHILD.COLUMN -> PARENT.COLUMN`, with commas between the columns of a composite one.
    pub links: Vec<String>,
    /// Columns that are no foreign key.
    pub not_links: Vec<String>,
    #[serde(flatten)]
    pub conventions: Conventions,
}
