//! How to read the files that a command is given after training.

use serde::{Deserialize, Serialize};

use crate::graph::{ExtraColumn, Syntax};
use crate::rows::{Column, Delimiter, Format};

/// Each field means what the key of that name in `[data]` does, and is unset unless the user gives it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileOptions {
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    pub columns: Option<Vec<Column>>,
    pub extra_column: Option<ExtraColumn>,
    pub typed_names: Option<bool>,
    pub syntax: Option<Syntax>,
    pub literals: Option<bool>,
}

impl FileOptions {
    pub fn format(&self) -> Format {
        let Self { encoding, delimiter, header, columns, .. } = self.clone();
        Format { encoding, delimiter, header, columns, ..Format::default() }
    }
}
