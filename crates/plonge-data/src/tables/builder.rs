//! A database from tables by name. Every reader feeds this.

use super::{keys, kinds};
use crate::tables::{Column, Database, Link, Overrides, Table};
use crate::text::IN_MEMORY;
use crate::{Error, Names, Result};

/// A foreign key by name, as it is declared.
struct ForeignKey {
    child: String,
    columns: Vec<String>,
    parent: String,
    /// Empty for the parent's primary key.
    keys: Vec<String>,
    /// SQLite lets a file declare a key to nothing, and such a file is still worth reading.
    may_dangle: bool,
}

/// Collects tables, and the keys that are declared between them. Other keys are inferred.
#[derive(Default)]
pub struct DatabaseBuilder {
    tables: Vec<Table>,
    foreign_keys: Vec<ForeignKey>,
}

impl DatabaseBuilder {
    /// Adds a table, such as one from [`Table::of_rows`].
    pub fn add(&mut self, table: Table) {
        self.tables.push(table);
    }

    /// Declares that `columns` of `child` name the row of `parent` that has them as `keys`. With no `keys`, they refer
    /// to its primary key.
    pub fn link(&mut self, child: &str, columns: &[&str], parent: &str, keys: &[&str]) {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let key = ForeignKey {
            child: child.into(),
            columns: owned(columns),
            parent: parent.into(),
            keys: owned(keys),
            may_dangle: false,
        };
        self.foreign_keys.push(key);
    }

    /// Makes a note, and no error, of each key so far that names nothing.
    pub(super) fn forgive_links(&mut self) {
        for key in &mut self.foreign_keys {
            key.may_dangle = true;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tables.is_empty()
    }

    /// Settles the keys and the kind of each column.
    pub fn build(self, overrides: &Overrides) -> Result<Database> {
        let Self { mut tables, foreign_keys } = self;
        if tables.is_empty() {
            return Err(Error::in_file(IN_MEMORY, "has no tables; add one"));
        }
        tables.sort_by(|a, b| a.name.cmp(&b.name));
        if let Some([twice, _]) = tables.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(Error::in_file(&twice.name, "two tables have this name; rename one, or leave it out"));
        }
        tables.iter().try_for_each(check)?;
        let mut database = Database { tables, links: Vec::new(), notes: Vec::new() };
        for key in foreign_keys {
            match key.find(&database.tables) {
                Some(link) => database.links.push(link),
                None if !key.may_dangle => {
                    let ForeignKey { child, columns, parent, keys, .. } = key;
                    let problem = format!(
                        "the link from {columns:?} to {keys:?} of {parent:?} cannot be made; name tables and columns that are there, and as many keys as columns"
                    );
                    return Err(Error::in_file(child, problem));
                }
                None => database.notes.push(format!(
                    "{}.{} refers to a table or column that is not there, and links nothing",
                    key.child,
                    key.columns.join(",")
                )),
            }
        }
        keys::settle(&mut database, overrides)?;
        kinds::settle(&mut database, overrides)?;
        Ok(database)
    }
}

/// A program can set a table's fields to anything.
fn check(table: &Table) -> Result<()> {
    let problem = if table.columns.is_empty() {
        "has no columns; leave the table out"
    } else if table.columns.iter().any(|column| column.cells.len() != table.rows() as usize) {
        "its columns differ in length; give each a cell for every row"
    } else if table.primary_key.iter().any(|&column| column >= table.columns.len()) {
        "its primary key names a column that it lacks; count columns from 0"
    } else {
        return Ok(());
    };
    Err(Error::in_file(&table.name, problem))
}

impl ForeignKey {
    /// Names are compared as in SQL.
    fn find(&self, tables: &[Table]) -> Option<Link> {
        let table = |name: &str| {
            let exact = tables.iter().position(|table| table.name == name);
            exact.or_else(|| tables.iter().position(|table| table.name.eq_ignore_ascii_case(name)))
        };
        let columns_of = |table: usize, names: &[String]| -> Option<Vec<usize>> {
            names.iter().map(|name| tables[table].column(name)).collect()
        };
        let child = table(&self.child)?;
        let parent = table(&self.parent)?;
        let columns = columns_of(child, &self.columns)?;
        let keys = match self.keys[..] {
            [] => tables[parent].primary_key.get(..columns.len())?.to_vec(),
            _ => columns_of(parent, &self.keys)?,
        };
        (!keys.is_empty() && keys.len() == columns.len()).then_some(Link { child, columns, parent, keys })
    }
}

impl Table {
    /// Each row has a cell for each of `headings`. An empty cell is blank.
    pub fn of_rows<Row: IntoIterator<Item = impl AsRef<str>>>(
        name: &str,
        headings: &[&str],
        rows: impl IntoIterator<Item = Row>,
    ) -> Result<Self> {
        if headings.is_empty() {
            return Err(Error::in_file(name, "no column is named; give at least one"));
        }
        if headings.iter().copied().collect::<Names>().len() < headings.len() {
            return Err(Error::in_file(name, "two columns have the same heading; rename one"));
        }
        let mut columns: Vec<Column> = headings.iter().copied().map(Column::new).collect();
        for (row, number) in rows.into_iter().zip(1..) {
            let mut cells = row.into_iter();
            let filled =
                columns.iter_mut().zip(&mut cells).map(|(column, cell)| column.push(Some(cell.as_ref()))).count();
            let found = filled + cells.count();
            if found != headings.len() {
                let problem = format!("row {number} has {found} cells for {headings:?}; give it one for each");
                return Err(Error::in_file(name, problem));
            }
        }
        Ok(Self { name: name.into(), columns, primary_key: Vec::new(), reading: None })
    }
}
