//! Which field of a row plays which role, from the config, a header, or plain order.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::records::Record;
use super::{Delimiter, Format, Row};

/// How far down a header may be, below titles and comments.
const HEADER_DEPTH: usize = 30;

/// A column that a reader needs.
#[derive(Clone, Copy, Debug)]
pub struct Role {
    pub name: &'static str,
    /// What headers call it, in lower case and without punctuation, likeliest first.
    pub headings: &'static [&'static str],
    pub may_be_empty: bool,
}

/// A column by its position from 1, or by its heading.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a heading, or a column number from 1")]
pub enum Column {
    Position(std::num::NonZeroUsize),
    Heading(String),
}

fn simplify(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Role {
    fn position_in(&self, headings: &[String]) -> Option<usize> {
        let suffixes = ["", "id", "name", "entity", "node", "type", "label", "uri", "iri", "category", "code", "term"];
        self.headings.iter().find_map(|known| {
            suffixes
                .iter()
                .find_map(|&suffix| headings.iter().position(|heading| heading.strip_prefix(known) == Some(suffix)))
        })
    }
}

pub(super) struct Columns<const N: usize> {
    pub header: Option<Record>,
    /// Lines above this one are titles.
    pub first_line: u64,
    positions: [usize; N],
    extra: Option<usize>,
    /// The most fields that a row may have, unless the config picked the columns.
    widest: Option<usize>,
}

impl<const N: usize> Columns<N> {
    pub fn find(preview: &[Record], format: &Format, roles: &[Role; N]) -> Result<Self, String> {
        let top = &preview[..preview.len().min(HEADER_DEPTH)];
        let known = || top.iter().find_map(|record| Some((record, known_positions(record, roles)?)));
        let first_full = || top.iter().find(|record| record.len() >= N && !record.is_comment(N, true));
        // Below a row as wide as itself, a row of known words is data: `source type target` can be a fact.
        let known = known().filter(|(header, _)| {
            let full_rows_above = top
                .iter()
                .filter(|above| above.line < header.line && above.len() == header.len() && !above.is_comment(N, true));
            format.header != Some(false) && full_rows_above.count() == 0
        });
        let header = known.map(|(header, _)| header).or_else(|| first_full().filter(|_| format.header == Some(true)));
        if let Some(columns) = &format.columns {
            return Self::configured(top, header, columns, roles);
        }
        // pandas and R write their row numbers first, under an empty heading.
        let start = usize::from(header.is_some_and(|header| header.field(0).is_empty()));
        let positions = known.map_or(std::array::from_fn(|i| start + i), |(_, positions)| positions);
        if let (Some(header), Some(wanted)) = (header, format.extra_heading) {
            return Ok(Self::new(
                Some(header),
                positions,
                header.fields().position(|heading| simplify(heading) == wanted),
                None,
            ));
        }
        let extra = (start..).find(|i| !positions.contains(i));
        Ok(Self::new(header, positions, extra, Some(start + N + 1)))
    }

    fn new(header: Option<&Record>, positions: [usize; N], extra: Option<usize>, widest: Option<usize>) -> Self {
        Self { header: header.cloned(), first_line: header.map_or(0, |header| header.line), positions, extra, widest }
    }

    fn configured(
        top: &[Record],
        header: Option<&Record>,
        columns: &[Column],
        roles: &[Role; N],
    ) -> Result<Self, String> {
        if !(N..=N + 1).contains(&columns.len()) {
            return Err(format!("data.columns must list {} in that order, and at most one more", list(roles)));
        }
        let locate = |record: Option<&Record>| -> Option<Vec<usize>> {
            let position = |column: &Column| match column {
                Column::Position(position) => Some(position.get() - 1),
                Column::Heading(heading) => {
                    record?.fields().position(|field| field.to_lowercase() == heading.to_lowercase())
                }
            };
            columns.iter().map(position).collect()
        };
        let found = locate(None).map(|positions| (header, positions));
        let Some((header, positions)) =
            found.or_else(|| top.iter().find_map(|record| Some((Some(record), locate(Some(record))?))))
        else {
            let first: Vec<_> = header.or(top.first()).into_iter().flat_map(Record::fields).collect();
            return Err(format!("no header has the headings in data.columns; the file begins with {first:?}"));
        };
        Ok(Self::new(header, std::array::from_fn(|i| positions[i]), positions.get(N).copied(), None))
    }

    /// True also where files were joined and the header comes again.
    pub fn is_header(&self, record: &Record) -> bool {
        self.header.as_ref().is_some_and(|header| header.fields().eq(record.fields()))
    }

    pub fn pick<'a>(&self, record: &'a Record, roles: &[Role; N], delimiter: Delimiter) -> Result<Row<'a, N>, String> {
        let fields = self.positions.map(|position| record.field(position));
        let found = || {
            format!("found {} {delimiter}-separated field{}", record.len(), if record.len() == 1 { "" } else { "s" })
        };
        if self.widest.is_some_and(|widest| record.len() > widest) {
            return Err(format!(
                "expected {} but {}; quote a name that holds the delimiter, or pick the columns with data.columns",
                list(roles),
                found()
            ));
        }
        if let Some(missing) = (0..N).find(|&i| fields[i].is_empty() && !roles[i].may_be_empty) {
            let role = roles[missing].name;
            return Err(if self.positions[missing] < record.len() {
                format!("the {role} is empty; fill it in or remove the row")
            } else {
                format!(
                    "the {role} is missing: expected {} but {}; complete or remove the row, or set data.delimiter",
                    list(roles),
                    found()
                )
            });
        }
        let extra = self.extra.map(|position| record.field(position)).filter(|extra| !extra.is_empty());
        Ok(Row { line: record.line, fields, positions: self.positions, extra })
    }
}

/// The line of the header, if only titles stand above it, and else 0. A title has one field, or with
/// spaces as the delimiter another number than the header.
pub(super) fn first_below_titles(preview: &[Record], delimiter: Delimiter, is_header: impl Fn(&Record) -> bool) -> u64 {
    let Some(at) = preview.iter().take(HEADER_DEPTH).position(is_header) else { return 0 };
    let is_title = |above: &Record| {
        above.len() == 1
            || above.is_comment(0, true)
            || (delimiter == Delimiter::Space && above.len() != preview[at].len())
    };
    if preview[..at].iter().all(is_title) { preview[at].line } else { 0 }
}

fn known_positions<const N: usize>(record: &Record, roles: &[Role; N]) -> Option<[usize; N]> {
    let headings: Vec<String> = record.fields().map(simplify).collect();
    let positions: Vec<usize> = roles.iter().map(|role| role.position_in(&headings)).collect::<Option<_>>()?;
    let distinct = (0..N).all(|i| !positions[..i].contains(&positions[i]));
    distinct.then(|| std::array::from_fn(|i| positions[i]))
}

fn list(roles: &[Role]) -> String {
    roles.iter().map(|role| role.name).collect::<Vec<_>>().join(", ")
}
