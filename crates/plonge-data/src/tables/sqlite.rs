//! SQLite files. The user's own is only ever opened for reading.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, OpenFlags, params_from_iter};

use super::{Column, Kind, Sheet, Table};
use crate::tables::DatabaseBuilder;
use crate::{Error, Result, files};

/// The table of ranked candidates in a filled copy.
const CANDIDATES: &str = "plonge_candidates";

/// The first bytes of a SQLite file.
fn header(path: &Path) -> Option<[u8; 20]> {
    let mut start = [0; 20];
    let is_read = path.is_file() && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    (is_read && start.starts_with(b"SQLite format 3\0")).then_some(start)
}

pub fn is_sqlite(path: &Path) -> bool {
    header(path).is_some()
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Even to read a database in WAL mode, SQLite makes two files beside it, and then cannot remove them.
/// Where there is no log, no other program has the database open and the file alone is all of it.
fn open(path: &Path) -> rusqlite::Result<Connection> {
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let is_in_wal_mode = header(path).is_some_and(|header| header[18] == 2);
    if !is_in_wal_mode || files::with_suffix(path, "-wal").exists() {
        return Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
    }
    let escaped: String = path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02X}")).collect();
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)
}

pub(super) fn read(path: &Path) -> Result<DatabaseBuilder> {
    let database =
        open(path).and_then(|connection| read_all(&connection)).map_err(|cause| Error::unreadable(path, cause))?;
    if database.is_empty() { Err(Error::in_file(path.display(), "has no tables")) } else { Ok(database) }
}

fn read_all(connection: &Connection) -> rusqlite::Result<DatabaseBuilder> {
    let ordinary = "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT GLOB 'sqlite_*' AND name != ? ORDER BY name";
    let names: Vec<String> =
        connection.prepare(ordinary)?.query_map([CANDIDATES], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let mut database = DatabaseBuilder::default();
    let mut declared = connection
        .prepare(r#"SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq"#)?;
    for name in &names {
        database.add(read_table(connection, name, |_, _| {})?);
        let parts = declared
            .query_map([name], |row| row.try_into())?
            .collect::<Result<Vec<(i64, String, String, Option<String>)>, _>>()?;
        for parts in parts.chunk_by(|a, b| a.0 == b.0) {
            let columns: Vec<&str> = parts.iter().map(|(_, _, column, _)| column.as_str()).collect();
            let keys: Vec<&str> = parts.iter().filter_map(|(.., key)| key.as_deref()).collect();
            database.link(name, &columns, &parts[0].1, &keys);
        }
    }
    database.forgive_links();
    Ok(database)
}

/// The table `name` of the SQLite file at `path`, and its cells as SQLite would print them.
pub fn read_sqlite_sheet(path: &Path, name: &str) -> Result<Sheet> {
    let mut written: Vec<Column> = Vec::new();
    let keep = |column: usize, cell: ValueRef<'_>| {
        written.resize_with(written.len().max(column + 1), || Column::new(""));
        let text = text_of(cell);
        let is_whole_real = matches!(cell, ValueRef::Real(_)) && text.parse::<i64>().is_ok();
        written[column].push_as_written(&if is_whole_real { text + ".0" } else { text });
    };
    let table = open(path).and_then(|connection| read_table(&connection, name, keep));
    let table = table.map_err(|cause| Error::unreadable(path, cause))?;
    written.resize_with(table.columns.len(), || Column::new(""));
    written.iter_mut().zip(&table.columns).for_each(|(column, read)| column.name.clone_from(&read.name));
    Ok(Sheet { table, written })
}

fn text_of(cell: ValueRef<'_>) -> Cow<'_, str> {
    match cell {
        ValueRef::Integer(number) => number.to_string().into(),
        ValueRef::Real(number) => number.to_string().into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text),
        // Short ones may be keys, such as UUIDs.
        ValueRef::Blob(bytes) if bytes.len() <= 32 => {
            bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into()
        }
        ValueRef::Null | ValueRef::Blob(_) => "".into(),
    }
}

/// Calls `each` on every cell, with its column.
fn read_table(
    connection: &Connection,
    name: &str,
    mut each: impl FnMut(usize, ValueRef<'_>),
) -> rusqlite::Result<Table> {
    let mut statement = connection.prepare(&format!("SELECT * FROM {} NOT INDEXED", quoted(name)))?;
    let columns = statement.column_names().map(Column::new).collect();
    let mut table = Table { name: name.into(), columns, primary_key: Vec::new(), reading: None };
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        for (i, column) in table.columns.iter_mut().enumerate() {
            let cell = row.get_ref(i)?;
            if matches!(cell, ValueRef::Blob(_)) {
                column.kind = Kind::Ignored;
            }
            column.push(Some(&text_of(cell)));
            each(i, cell);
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

/// Copies the file `source` to `out`, with the best candidates in the column `target` of `table`, and all of them
/// in a table of their own. `table` is as the file has it now.
pub fn copy_filled(source: &Path, table: &Table, target: usize, filled: &[Filled<'_>], out: &Path) -> Result<()> {
    let original = open(source).map_err(|cause| Error::unreadable(source, cause))?;
    let fill = || {
        original.backup("main", out, None::<fn(rusqlite::backup::Progress)>)?;
        let mut copy = Connection::open(out)?;
        // Triggers and cascades would change other cells.
        copy.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
        copy.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_FKEY, false)?;
        let copy = copy.transaction()?;
        let name = quoted(&table.name);
        let has_rowid = copy.prepare(&format!("SELECT _rowid_ FROM {name}")).is_ok();
        let keys = if has_rowid {
            vec!["_rowid_".into()]
        } else {
            table.primary_key.iter().map(|&key| quoted(&table.columns[key].name)).collect()
        };
        let list = keys.join(", ");
        let ids: Vec<Vec<Value>> = (copy.prepare(&format!("SELECT {list} FROM {name} NOT INDEXED"))?)
            .query_map([], |row| (0..keys.len()).map(|i| row.get(i)).collect())?
            .collect::<Result<_, _>>()?;
        copy.execute(
            &format!(
                "CREATE TABLE IF NOT EXISTS {CANDIDATES} (target TEXT, row, rank INTEGER, value, confidence REAL)"
            ),
            [],
        )?;
        let column = &table.columns[target].name;
        let marks = vec!["?"; keys.len()].join(", ");
        // OR ABORT overrides a table's own ON CONFLICT REPLACE, which would delete a row.
        let update = format!("UPDATE OR ABORT {name} SET {} = ? WHERE ({list}) = ({marks})", quoted(column));
        let insert = format!("INSERT INTO {CANDIDATES} VALUES (?, ?, ?, ?, ?)");
        let target = format!("{}.{column}", table.name);
        for Filled { row, candidates } in filled {
            let id = &ids[*row as usize];
            copy.prepare_cached(&update)?.execute(params_from_iter([typed(candidates[0].0)].iter().chain(id)))?;
            let label = table.key(&table.primary_key, *row).unwrap_or_default().replace('\u{1f}', ",");
            let row = if has_rowid { id[0].clone() } else { typed(&label) };
            for (&(value, confidence), rank) in candidates.iter().zip(1..) {
                copy.prepare_cached(&insert)?.execute((&target, &row, rank, typed(value), confidence))?;
            }
        }
        copy.commit()
    };
    fill().map_err(|cause| match cause.sqlite_error_code() {
        Some(rusqlite::ErrorCode::ConstraintViolation) => {
            Error::in_file(source.display(), format!("cannot take the best candidates ({cause}); end --out in .csv"))
        }
        _ => Error::unwritable(out, std::io::Error::other(cause)),
    })
}

/// A column of text turns a whole number back into the same text.
fn typed(text: &str) -> Value {
    text.parse()
        .ok()
        .filter(|number: &i64| number.to_string() == text)
        .map_or_else(|| text.to_owned().into(), Value::Integer)
}
