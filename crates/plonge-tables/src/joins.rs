//! Which rows each foreign key links, in a database and with new rows beside it.

use std::sync::Arc;

use foldhash::HashMap;
use plonge_data::Lists;
use plonge_data::tables::{BLANK, Database, Link, Table};
use plonge_engine::Lazy;

/// For each link, the parent of each child row and the children of each parent row.
#[derive(Clone)]
pub(crate) struct Joins {
    pub parents: Arc<[Vec<u32>]>,
    children: Arc<[Lists]>,
    /// Only new rows need them.
    keys: Arc<[Lazy<Keys>]>,
    /// What new rows change, by link and row.
    changed_parents: HashMap<(usize, u32), u32>,
    changed_children: HashMap<(usize, u32), Vec<u32>>,
}

/// The keys of one link.
struct Keys {
    /// The first parent row that has each.
    holders: HashMap<String, u32>,
    /// The child rows whose key no parent has.
    orphans: HashMap<String, Vec<u32>>,
}

impl Keys {
    fn new(database: &Database, link: &Link, parents: &[u32]) -> Self {
        let mut orphans = HashMap::<_, Vec<u32>>::default();
        for row in (0..parents.len() as u32).filter(|&row| parents[row as usize] == BLANK) {
            if let Some(key) = database.tables[link.child].key(&link.columns, row) {
                orphans.entry(key).or_default().push(row);
            }
        }
        Self { holders: database.tables[link.parent].holders(&link.keys, 0), orphans }
    }
}

impl Joins {
    pub fn new(database: &Database) -> Self {
        let parents: Arc<[Vec<u32>]> = database.links.iter().map(|link| database.parents(link)).collect();
        let children = database.links.iter().zip(parents.iter()).map(|(link, parents)| {
            let pairs =
                parents.iter().zip(0..).filter(|&(&parent, _)| parent != BLANK).map(|(&parent, row)| [parent, row]);
            Lists::from_pairs(database.tables[link.parent].rows() as usize, pairs.collect())
        });
        Self {
            children: children.collect(),
            keys: database.links.iter().map(|_| Lazy::default()).collect(),
            parents,
            changed_parents: HashMap::default(),
            changed_children: HashMap::default(),
        }
    }

    /// [`BLANK`] for a row without one.
    pub fn parent(&self, link: usize, row: u32) -> u32 {
        *self.changed_parents.get(&(link, row)).or(self.parents[link].get(row as usize)).unwrap_or(&BLANK)
    }

    pub fn children(&self, link: usize, row: u32) -> &[u32] {
        match self.changed_children.get(&(link, row)) {
            Some(children) => children,
            None if self.children[link].owners().contains(&row) => self.children[link].of(row),
            None => &[],
        }
    }

    /// The same with the rows of `new`, which has the columns of `table`, after those of `table`. A new row that has
    /// the key of an earlier one shares its children.
    pub fn with_rows(&self, database: &Database, table: usize, new: &Table) -> Self {
        let mut joins = self.clone();
        let first = database.tables[table].rows();
        for (number, link) in database.links.iter().enumerate() {
            if link.child != table && link.parent != table {
                continue;
            }
            let keys = self.keys[number].get(|| Keys::new(database, link, &self.parents[number]));
            let new_holders = if link.parent == table { new.holders(&link.keys, first) } else { HashMap::default() };
            let holder = |columns: &[usize], row: u32| {
                let key = new.key(columns, row)?;
                keys.holders.get(&key).or(new_holders.get(&key)).copied()
            };
            for (key, &parent) in &new_holders {
                for &child in keys.orphans.get(key).into_iter().flatten() {
                    joins.adopt(number, parent, child);
                }
            }
            for row in (0..new.rows()).filter(|_| link.child == table) {
                if let Some(parent) = holder(&link.columns, row) {
                    joins.adopt(number, parent, first + row);
                }
            }
            for row in (0..new.rows()).filter(|_| link.parent == table) {
                if let Some(earliest) = holder(&link.keys, row) {
                    let shared = joins.children(number, earliest).to_vec();
                    joins.changed_children.insert((number, first + row), shared);
                }
            }
        }
        joins
    }

    fn adopt(&mut self, link: usize, parent: u32, child: u32) {
        self.changed_parents.insert((link, child), parent);
        let earlier = &self.children[link];
        let earlier = || if earlier.owners().contains(&parent) { earlier.of(parent).to_vec() } else { Vec::new() };
        self.changed_children.entry((link, parent)).or_insert_with(earlier).push(child);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::examples::drawn;

    #[test]
    fn new_rows_are_linked_as_if_the_table_had_them() {
        let keys = ["", "a", "b", "c", "d", "e", "f"];
        for seed in 0..50 {
            let table = |name: &str, rows: std::ops::Range<usize>| {
                let row = |row| ["id", "up"].map(|column| drawn(&keys, &format!("{name} {column} {seed}"), row));
                Table::of_rows(name, &["id", "up"], rows.map(row)).unwrap()
            };
            // The first table refers to itself and to the second, which refers back.
            let links =
                [[0, 0], [0, 1], [1, 0]].map(|[child, parent]| Link { child, columns: vec![1], parent, keys: vec![0] });
            let database = |rows| Database {
                tables: vec![table("own", 0..rows), table("other", 0..5)],
                links: links.to_vec(),
                notes: Vec::new(),
            };
            let found = Joins::new(&database(4)).with_rows(&database(4), 0, &table("own", 4..9));

            let tables = database(9).tables;
            for (number, link) in links.iter().enumerate() {
                let key = |table: usize, column: usize, row: u32| tables[table].columns[column].text(row);
                let holder = |text: Option<&str>| {
                    (0..tables[link.parent].rows()).find(|&row| text.is_some() && key(link.parent, 0, row) == text)
                };
                let parent = |row: u32| holder(key(link.child, 1, row));
                for row in 0..tables[link.child].rows() {
                    assert_eq!(found.parent(number, row), parent(row).unwrap_or(BLANK));
                }
                for row in 0..tables[link.parent].rows() {
                    let is_new = link.parent == 0 && row >= 4;
                    let owner = if is_new { holder(key(0, 0, row)) } else { Some(row) };
                    let children =
                        (0..tables[link.child].rows()).filter(|&child| owner.is_some() && parent(child) == owner);
                    assert_eq!(found.children(number, row), children.collect::<Vec<_>>());
                }
            }
        }
    }
}
