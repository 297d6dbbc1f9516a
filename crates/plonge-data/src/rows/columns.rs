//! Which field of a row plays which role, from the config, a header, or plain order.

use super::header::{self, HEADER_DEPTH, simplify};
use super::record::Record;
use super::{Delimiter, Format};
use crate::rows::{Column, Role};

pub struct Row<'a, const N: usize> {
    pub line: u64,
    /// With the columns that no role claims.
    pub record: &'a Record,
    pub fields: [&'a str; N],
    /// Where those are in the row, from 0.
    pub positions: [usize; N],
    /// The one column that no role claims, if the row has it. The caller uses it or refuses it.
    pub extra: Option<&'a str>,
}

pub(super) struct Columns<const N: usize> {
    pub header: Option<Record>,
    /// Lines above this one are titles.
    pub first_line: u64,
    pub positions: [usize; N],
    /// Whether the headings say which column has which role.
    pub is_headed: bool,
    pub extra: Option<usize>,
    /// The most fields that a row may have, unless the config picked the columns.
    pub widest: Option<usize>,
}

impl<const N: usize> Columns<N> {
    pub fn find(preview: &[Record], format: &Format, roles: &[Role; N]) -> Result<Self, String> {
        let top = &preview[..preview.len().min(HEADER_DEPTH)];
        let found = header::find(preview, format, roles);
        let header = found.as_ref().map(|header| header.record);
        let headed = found.and_then(|header| header.positions);
        if let Some(columns) = &format.columns {
            return Self::configured(top, header, columns, roles);
        }
        // pandas and R write their row numbers first, under an empty heading.
        let start = usize::from(header.is_some_and(|header| header.field(0).is_empty()));
        let positions = headed.unwrap_or(std::array::from_fn(|i| start + i));
        if let (Some(header), Some(wanted)) = (header, format.extra_heading) {
            return Ok(Self::new(
                Some(header),
                positions,
                header.fields().position(|heading| simplify(heading) == wanted),
                None,
            ));
        }
        let extra = (start..).find(|i| !positions.contains(i));
        Ok(Self { is_headed: headed.is_some(), ..Self::new(header, positions, extra, Some(start + N + 1)) })
    }

    pub fn new(header: Option<&Record>, positions: [usize; N], extra: Option<usize>, widest: Option<usize>) -> Self {
        let first_line = header.map_or(0, |header| header.line);
        Self { header: header.cloned(), first_line, positions, is_headed: false, extra, widest }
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
        self.header.as_ref().is_some_and(|header| header.line == record.line || header.fields().eq(record.fields()))
    }

    /// The value of `data.columns` that picks the present columns.
    pub fn setting(&self) -> String {
        format!("[{}]", self.positions.map(|position| (position + 1).to_string()).join(","))
    }

    /// An error has the column that it is about, if it is about one. A frame has no `delimiter`.
    pub fn pick<'a>(
        &self,
        record: &'a Record,
        roles: &[Role; N],
        delimiter: Option<Delimiter>,
    ) -> Result<Row<'a, N>, (Option<usize>, String)> {
        let fields = self.positions.map(|position| record.field(position));
        let found = |delimiter: Delimiter| {
            let count = record.written();
            format!("found {count} {delimiter}-separated field{}", if count == 1 { "" } else { "s" })
        };
        if let Some(delimiter) = delimiter
            && self.widest.is_some_and(|widest| record.len() > widest)
        {
            let problem = format!(
                "expected {} but {}; quote a name that holds the delimiter, or pick the columns, as in --set 'data.columns={}'",
                list(roles),
                found(delimiter),
                self.setting()
            );
            return Err((None, problem));
        }
        if let Some(missing) = (0..N).find(|&i| fields[i].is_empty() && !roles[i].may_be_empty) {
            let role = roles[missing].name;
            let position = self.positions[missing];
            let problem = match delimiter {
                None => format!("the {role} is missing; fill it in or remove the row"),
                Some(_) if position < record.written() => format!("the {role} is empty; fill it in or remove the row"),
                Some(delimiter) => format!(
                    "the {role} is missing: expected {} but {}; complete or remove the row, or set data.delimiter",
                    list(roles),
                    found(delimiter)
                ),
            };
            return Err((Some(position), problem));
        }
        let extra = self.extra.map(|position| record.field(position)).filter(|extra| !extra.is_empty());
        Ok(Row { line: record.line, record, fields, positions: self.positions, extra })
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

pub(super) fn list(roles: &[Role]) -> String {
    roles.iter().map(|role| role.name).collect::<Vec<_>>().join(", ")
}
