//! The user's database.

use plonge_data::rows::Format;
use plonge_data::tables::Database;
use plonge_engine::{Result, common};

use crate::config::Config;
use crate::sample;

pub(crate) fn database(config: &Config, format: &Format) -> Result<Database> {
    Ok(match common::sample(&config.data.path, &[("library", sample::library)])? {
        Some(sample) => Database::of_csv(&sample, format, &config.schema)?,
        None => Database::read(config.data.path.as_ref(), format, &config.schema)?,
    })
}
