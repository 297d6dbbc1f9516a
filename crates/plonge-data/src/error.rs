//! What can go wrong with a user's files.

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub(crate) const NOT_TEXT: &str =
    "this is not UTF-8 text; save the file as UTF-8, or name its encoding, as in --set data.encoding=windows-1252";
pub(crate) const HAS_NUL: &str = "this holds a NUL byte, so it is not text; if it is UTF-16 with no byte order mark, use --set data.encoding=utf-16le";

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file that cannot be used as it is. `problem` gives the cause and the next step.
    #[error("{file}{}: {problem}", line.map(|line| format!(":{line}")).unwrap_or_default())]
    Input { file: String, line: Option<u64>, problem: String },

    /// A row of a frame that cannot be used. The `column` has its heading, or without one its number from 1.
    #[error("{table}, row {row} (from 0){}: {problem}", column.as_ref().map(|column| format!(", column {column:?}")).unwrap_or_default())]
    Row { table: String, row: usize, column: Option<String>, problem: String },

    #[error("unknown {kind} {name:?}{}", suggestion(nearest))]
    UnknownName { kind: &'static str, name: String, nearest: Vec<String> },

    #[error("cannot write {}: {cause}{}", path.display(), remedy(cause))]
    Write { path: PathBuf, cause: std::io::Error },
}

impl Error {
    pub fn in_file(file: impl Display, problem: impl Display) -> Self {
        Self::Input { file: file.to_string(), line: None, problem: problem.to_string() }
    }

    pub fn at_line(file: impl Display, line: u64, problem: impl Display) -> Self {
        Self::Input { file: file.to_string(), line: Some(line), problem: problem.to_string() }
    }

    pub fn unreadable(path: &Path, cause: impl Display) -> Self {
        Self::in_file(path.display(), format!("cannot be read: {cause}"))
    }

    pub fn unwritable(path: &Path, cause: std::io::Error) -> Self {
        Self::Write { path: path.to_owned(), cause }
    }

    /// For a file whose encoding no setting can name, such as the config itself.
    #[must_use]
    pub fn without_encoding_advice(self) -> Self {
        match self {
            Self::Input { file, line, problem } if [NOT_TEXT, HAS_NUL].contains(&problem.as_str()) => {
                let problem =
                    "this is not UTF-8 text; change its encoding, as with `iconv -f windows-1252 -t utf-8 FILE`";
                Self::Input { file, line, problem: problem.into() }
            }
            other => other,
        }
    }

    /// Refuses `name`, offering the closest of `known`.
    pub fn unknown<'a>(kind: &'static str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        Self::UnknownName { kind, name: name.to_owned(), nearest: crate::nearest(name, known) }
    }
}

fn remedy(cause: &std::io::Error) -> &'static str {
    use std::io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "; make room, and then resume or try again",
        PermissionDenied | ReadOnlyFilesystem => "; choose a folder that you may write to",
        NotFound => "; make its folder first",
        _ => "",
    }
}

fn suggestion(nearest: &[String]) -> String {
    if nearest.is_empty() {
        return String::new();
    }
    let quoted: Vec<_> = nearest.iter().map(|name| format!("{name:?}")).collect();
    format!("; nearest spellings: {}", quoted.join(", "))
}
