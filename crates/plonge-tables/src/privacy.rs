//! People share runs, so a run keeps no cell that its model does not use.

use plonge_data::Names;
use plonge_data::tables::{BLANK, Column, ColumnId, Database, Kind, plain_key};
use plonge_engine::{Error, Result};

use crate::Problem;

/// For each table, whether some chain of foreign keys joins it to `table`.
pub(crate) fn linked_tables(database: &Database, table: usize) -> Vec<bool> {
    let mut is_linked = vec![false; database.tables.len()];
    is_linked[table] = true;
    while let Some(link) = database.links.iter().find(|link| is_linked[link.child] != is_linked[link.parent]) {
        is_linked[link.child] = true;
        is_linked[link.parent] = true;
    }
    is_linked
}

/// `column`, and all that foreign keys say hold the same values.
pub(crate) fn same_values(database: &Database, column: ColumnId) -> Vec<ColumnId> {
    let mut pairs = Vec::new();
    for link in &database.links {
        let ends =
            |(&column, &key)| [ColumnId { table: link.child, column }, ColumnId { table: link.parent, column: key }];
        pairs.extend(link.columns.iter().zip(&link.keys).map(ends));
    }
    let mut group = vec![column];
    while let Some(&[a, b]) = pairs.iter().find(|[a, b]| group.contains(a) != group.contains(b)) {
        group.push(if group.contains(&a) { b } else { a });
    }
    group
}

/// A note on each column that stays though it has the name and some values of one that is ignored.
fn copies_of_ignored(database: &Database, is_linked: &[bool]) -> Vec<String> {
    let mut notes = Vec::new();
    for ignored in database.columns().filter(|&id| database[id].kind == Kind::Ignored) {
        let masked = same_values(database, ignored);
        let namesake =
            |table: usize| Some(ColumnId { table, column: database.tables[table].column(&database[ignored].name)? });
        let is_copy = |id: &ColumnId| {
            let stays = is_linked[id.table] && database[*id].kind != Kind::Ignored && !masked.contains(id);
            stays && database[*id].values.iter().any(|value| database[ignored].values.id(value).is_some())
        };
        notes.extend((0..database.tables.len()).filter_map(namesake).filter(is_copy).map(|id| {
            format!("{} stays in the run, and has values of the ignored {}", database.name(id), database.name(ignored))
        }));
    }
    notes
}

pub(crate) fn with_cells(column: &Column, cells: impl Iterator<Item = Option<String>>) -> Column {
    let mut new = Column { kind: column.kind, ..Column::new(&column.name) };
    cells.for_each(|text| new.push(text.as_deref()));
    new
}

impl Problem {
    /// Empties the tables that nothing links to the target's, and the ignored columns. An ignored key still joins
    /// its tables, so there and in the columns that refer to it, numbers take the place of its values.
    pub(crate) fn forget_unused(&mut self) -> Result<()> {
        let target = self.target();
        let is_linked = linked_tables(&self.database, target.table);
        let own_link = self.link.map(|link| self.database.links[link].clone());
        let database = &mut self.database;
        database.links.retain(|link| is_linked[link.child]);
        self.link = database.links.iter().position(|link| Some(link) == own_link.as_ref());
        self.database.notes = self.shareable_notes();

        let database = &mut self.database;
        let copies = copies_of_ignored(database, &is_linked);
        database.notes.extend(copies);
        for (table, _) in database.tables.iter_mut().zip(is_linked).filter(|&(_, is_linked)| !is_linked) {
            if table.rows() > 0 {
                database.notes.push(format!(
                    "no foreign key leads from the target's table to {}, so its {} rows are left out; schema.links can add one, from a column that is not in data.ignore",
                    table.name,
                    table.rows()
                ));
            }
            table
                .columns
                .iter_mut()
                .for_each(|column| *column = Column { kind: Kind::Ignored, ..Column::new(&column.name) });
        }
        for id in database.columns() {
            if database[id].kind != Kind::Ignored || self.masked.contains(&id) {
                continue;
            }
            let group = same_values(database, id);
            if group.len() == 1 {
                database[id].values = Names::default();
                database[id].cells.fill(BLANK);
                continue;
            }
            if group.contains(&target) {
                return Err(Error::usage(format!(
                    "data.ignore: the values of {} are the candidates of the target; take it out of data.ignore",
                    database.name(id)
                )));
            }
            let mut values = Names::default();
            for &member in &group {
                let column = &database[member];
                let number = |row| column.text(row).map(|text| format!("#{}", values.intern(plain_key(text))));
                database[member] = with_cells(column, (0..column.cells.len() as u32).map(number));
            }
            self.masked.extend(group);
        }
        Ok(())
    }

    /// Whether a report may show cells of this column. A run of format 1 holds those of all.
    pub(crate) fn may_show(&self) -> impl Fn(ColumnId) -> bool {
        let is_linked = self.target.map(|target| linked_tables(&self.database, target.table));
        move |id| {
            self.database[id].kind != Kind::Ignored && is_linked.as_ref().is_none_or(|is_linked| is_linked[id.table])
        }
    }

    /// What reading noted, without the notes that quote a cell which may not be shown.
    pub(crate) fn shareable_notes(&self) -> Vec<String> {
        let database = &self.database;
        let may_show = self.may_show();
        let hidden: Vec<String> =
            database.columns().filter(|&id| !may_show(id)).map(|id| database.name(id) + " ").collect();
        let is_shareable = |note: &&String| !note.contains('"') || !hidden.iter().any(|name| note.starts_with(name));
        database.notes.iter().filter(is_shareable).cloned().collect()
    }
}
