//! A database from its files.

use std::path::Path;

use super::{csv_files, sqlite};
use crate::Result;
use crate::rows::Format;
use crate::tables::{Database, DatabaseBuilder, Overrides};
use crate::text::Source;

impl Database {
    /// A SQLite file, a folder of CSV files, or one such file.
    pub fn read(path: &Path, format: &Format, overrides: &Overrides) -> Result<Self> {
        if sqlite::is_sqlite(path) {
            sqlite::read(path)?.build(overrides)
        } else {
            Self::of_csv(&csv_files::sources(path)?, format, overrides)
        }
    }

    pub fn of_csv(sources: &[Source], format: &Format, overrides: &Overrides) -> Result<Self> {
        let mut builder = DatabaseBuilder::default();
        for source in sources {
            builder.add(csv_files::read_table(source, format)?);
        }
        builder.build(overrides)
    }
}
