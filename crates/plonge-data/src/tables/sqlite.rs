//! SQLite files. The user's own is only ever opened for reading.

use std::io::Read;
use std::path::Path;

use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OpenFlags, params_from_iter};

use super::{Column, ColumnId, Database, Kind, Link, Table};
use crate::{Error, Result, files};

/// The table of ranked candidates in a filled copy.
const CANDIDATES: &str = "plonge_candidates";

pub fn is_sqlite(path: &Path) -> bool {
    let mut start = [0; 16];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && &start == b"SQLite format 3\0"
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

pub(super) fn read(path: &Path) -> Result<Database> {
    let database =
        open(path).and_then(|connection| read_all(&connection)).map_err(|cause| Error::unreadable(path, cause))?;
    if database.tables.is_empty() { Err(Error::in_file(path.display(), "has no tables")) } else { Ok(database) }
}

fn read_all(connection: &Connection) -> rusqlite::Result<Database> {
    let ordinary = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' AND name != ? ORDER BY name";
    let names: Vec<String> =
        connection.prepare(ordinary)?.query_map([CANDIDATES], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let tables = names.iter().map(|name| read_table(connection, name)).collect::<Result<_, _>>()?;
    let mut database = Database { tables, links: Vec::new(), notes: Vec::new() };
    let mut declared = connection
        .prepare(r#"SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq"#)?;
    for (child, name) in names.iter().enumerate() {
        let parts = declared
            .query_map([name], |row| row.try_into())?
            .collect::<Result<Vec<(i64, String, String, Option<String>)>, _>>()?;
        for parts in parts.chunk_by(|a, b| a.0 == b.0) {
            let link = || {
                let parent = names.iter().position(|name| name.eq_ignore_ascii_case(&parts[0].1))?;
                let [own, other] = [child, parent].map(|table| &database.tables[table]);
                let columns = parts.iter().map(|part| own.column(&part.2)).collect::<Option<_>>()?;
                let key = |(i, part): (usize, &(_, _, _, Option<String>))| {
                    part.3.as_ref().map_or(other.primary_key.get(i).copied(), |key| other.column(key))
                };
                Some(Link { child, columns, parent, keys: parts.iter().enumerate().map(key).collect::<Option<_>>()? })
            };
            match link() {
                Some(link) => database.links.push(link),
                None => database.notes.push(format!(
                    "{name}.{} refers to a table or column that is not there, and links nothing",
                    parts[0].2
                )),
            }
        }
    }
    Ok(database)
}

fn read_table(connection: &Connection, name: &str) -> rusqlite::Result<Table> {
    let mut statement = connection.prepare(&format!("SELECT * FROM {} NOT INDEXED", quoted(name)))?;
    let columns = statement.column_names().map(Column::new).collect();
    let (mut table, mut rows) =
        (Table { name: name.into(), columns, primary_key: Vec::new(), reading: None }, statement.query([])?);
    while let Some(row) = rows.next()? {
        for (i, column) in table.columns.iter_mut().enumerate() {
            match row.get_ref(i)? {
                ValueRef::Null => column.push(None),
                ValueRef::Integer(number) => column.push(Some(&number.to_string())),
                ValueRef::Real(number) => column.push(Some(&number.to_string())),
                ValueRef::Text(text) => column.push(Some(&String::from_utf8_lossy(text))),
                // Short ones may be keys, such as UUIDs.
                ValueRef::Blob(bytes) => {
                    column.kind = Kind::Ignored;
                    column.push(Some(
                        &bytes
                            .iter()
                            .take_while(|_| bytes.len() <= 32)
                            .map(|byte| format!("{byte:02x}"))
                            .collect::<String>(),
                    ));
                }
            }
        }
    }
    let mut keys = connection.prepare("SELECT name FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk")?;
    let keys: Vec<String> = keys.query_map([name], |row| row.get(0))?.collect::<Result<_, _>>()?;
    table.primary_key = keys.iter().filter_map(|key| table.column(key)).collect();
    Ok(table)
}

/// A row, and its candidates with their confidences, best first.
pub struct Filled<'a> {
    pub row: u32,
    pub candidates: Vec<(&'a str, f64)>,
}

/// Copies the file `source`, from which `database` was read, with the best candidates in `target`
/// and all of them in a table of their own.
pub fn copy_filled(
    source: &Path,
    database: &Database,
    target: ColumnId,
    filled: &[Filled<'_>],
    out: &Path,
) -> Result<()> {
    let table = &database.tables[target.table];
    let original = open(source).map_err(|cause| Error::unreadable(source, cause))?;
    let now = read_table(&original, &table.name).map_err(|cause| Error::unreadable(source, cause))?;
    let same = |i: usize| {
        now.columns[i]
            .filtered(|row, _| table.columns[i].text(row).is_some())
            .values
            .iter()
            .eq(table.columns[i].values.iter())
    };
    let is_unchanged =
        (now.rows(), now.columns.len()) == (table.rows(), table.columns.len()) && (0..now.columns.len()).all(same);
    if !is_unchanged || filled.iter().any(|filled| now.columns[target.column].text(filled.row).is_some()) {
        return Err(Error::in_file(
            source.display(),
            format!("its table {} has changed since training; train again, or write a CSV file", table.name),
        ));
    }
    let fill = |partial: &Path| {
        std::fs::write(partial, []).ok();
        original.backup("main", partial, None::<fn(rusqlite::backup::Progress)>)?;
        let mut copy = Connection::open(partial)?;
        let (copy, name) = (copy.transaction()?, quoted(&table.name));
        let has_rowid = copy.prepare(&format!("SELECT _rowid_ FROM {name}")).is_ok();
        let keys = if has_rowid {
            vec!["_rowid_".into()]
        } else {
            now.primary_key.iter().map(|&key| quoted(&now.columns[key].name)).collect()
        };
        let (list, marks) = (keys.join(", "), vec!["?"; keys.len()].join(", "));
        let ids: Vec<Vec<Value>> = (copy.prepare(&format!("SELECT {list} FROM {name} NOT INDEXED"))?)
            .query_map([], |row| (0..keys.len()).map(|i| row.get(i)).collect())?
            .collect::<Result<_, _>>()?;
        copy.execute(
            &format!(
                "CREATE TABLE IF NOT EXISTS {CANDIDATES} (target TEXT, row, rank INTEGER, value, confidence REAL)"
            ),
            [],
        )?;
        let update = format!("UPDATE {name} SET {} = ? WHERE ({list}) = ({marks})", quoted(&database[target].name));
        let insert = format!("INSERT INTO {CANDIDATES} VALUES (?, ?, ?, ?, ?)");
        for Filled { row, candidates } in filled {
            let (id, label) =
                (&ids[*row as usize], now.key(&now.primary_key, *row).unwrap_or_default().replace('\u{1f}', ","));
            copy.prepare_cached(&update)?.execute(params_from_iter([typed(candidates[0].0)].iter().chain(id)))?;
            let row = if has_rowid { id[0].clone() } else { typed(&label) };
            for (&(value, confidence), rank) in candidates.iter().zip(1..) {
                copy.prepare_cached(&insert)?.execute((database.name(target), &row, rank, typed(value), confidence))?;
            }
        }
        copy.commit()
    };
    files::replace(out, |partial| fill(partial).map_err(std::io::Error::other))
}

/// A column of text turns a whole number back into the same text.
fn typed(text: &str) -> Value {
    text.parse()
        .ok()
        .filter(|number: &i64| number.to_string() == text)
        .map_or_else(|| text.to_owned().into(), Value::Integer)
}
