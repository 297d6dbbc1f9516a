//! Relational databases, from SQLite, from CSV files or from a program.

mod blanks;
mod builder;
mod csv_files;
mod database;
mod headings;
mod key_names;
mod keys;
mod kinds;
mod quantities;
mod read;
mod sheet;
mod sqlite;

pub use blanks::is_blank_mark;
pub use builder::DatabaseBuilder;
pub use csv_files::{is_table_file, read_sheet, read_table, sources, table_name};
pub use database::{BLANK, Column, ColumnId, Database, Link, Overrides, Table, plain_key};
pub use quantities::{Conventions, Kind, Notation};
pub use sheet::{Sheet, write_sheet};
pub use sqlite::{Filled, copy_filled, is_sqlite, read_sqlite_sheet};

#[cfg(test)]
mod tests;
