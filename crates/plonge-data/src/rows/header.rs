//! Whether a file has a header, and whether the rows below bear that out.

use super::record::Record;
use super::{Format, Role};

/// How far down a header may be, below titles and comments.
pub(super) const HEADER_DEPTH: usize = 30;

/// In a longer file, an ordinary word may be both a heading and a name by chance.
const FEW_ROWS: usize = 2000;

/// A row of headings, and the column of each role if they say so.
pub(super) struct Header<'a, const N: usize> {
    pub record: &'a Record,
    pub positions: Option<[usize; N]>,
}

/// In lower case and without punctuation.
pub fn simplify(heading: &str) -> String {
    heading.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn is_number(field: &str) -> bool {
    field.parse::<f64>().is_ok_and(f64::is_finite)
}

/// Such as `node1` and `e2`, which is also how made-up names look.
fn is_numbered(heading: &str) -> bool {
    heading.ends_with(|c: char| c.is_ascii_digit())
}

fn is_letter(heading: &str) -> bool {
    heading.len() == 1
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

/// The column of each role whose heading `record` has. None if two roles claim one column.
pub(super) fn claims<const N: usize>(record: &Record, roles: &[Role; N]) -> Option<[Option<usize>; N]> {
    let headings: Vec<String> = record.fields().map(simplify).collect();
    let claims = roles.map(|role| role.position_in(&headings));
    (0..N).all(|i| claims[i].is_none() || !claims[..i].contains(&claims[i])).then_some(claims)
}

/// Whether the first fields are row numbers, as pandas and R write them.
fn are_numbered<'a>(rows: impl Iterator<Item = &'a Record>) -> bool {
    let numbers: Option<Vec<u64>> = rows.map(|row| row.field(0).parse().ok()).collect();
    numbers.is_some_and(|numbers| !numbers.is_empty() && numbers.is_sorted_by(|a, b| a < b))
}

/// R's `write.table` gives its row numbers no heading at all. This gives them an empty one.
/// `is_quoted` says that the file begins with a quote, as R's does by default.
pub(super) fn head_row_numbers(preview: &mut [Record], is_quoted: bool) {
    let [first, rows @ ..] = preview else { return };
    let is_name = |number: &str| rows.iter().any(|row| row.fields().skip(1).any(|field| field == number));
    if rows.iter().all(|row| row.written() == first.written() + 1)
        && first.written() > 1
        && !first.fields().any(is_number)
        && are_numbered(rows.iter())
        && (is_quoted || (rows.len() > 2 && !rows.iter().any(|row| is_name(row.field(0)))))
    {
        *first = first.shifted();
    }
}

/// `preview` holds the first rows of a file.
pub(super) fn find<'a, const N: usize>(
    preview: &'a [Record],
    format: &Format,
    roles: &[Role; N],
) -> Option<Header<'a, N>> {
    if format.header == Some(false) {
        return None;
    }
    let top = &preview[..preview.len().min(HEADER_DEPTH)];
    let is_declared = format.header == Some(true);
    let is_full = |record: &Record| record.len() >= N && !record.is_comment(N, true);
    let below = |header: &'a Record| {
        preview.iter().filter(move |row| row.line > header.line && is_full(row) && row.fields().ne(header.fields()))
    };
    let recurring = |header: &'a Record| {
        header.fields().filter(move |&heading| below(header).any(|row| row.fields().any(|field| field == heading)))
    };

    let known = top.iter().find_map(|record| {
        let positions: Vec<usize> = claims(record, roles)?.into_iter().collect::<Option<_>>()?;
        Some(Header { record, positions: positions.try_into().ok() })
    });
    if let Some(header) = known {
        let record = header.record;
        // Below a row as wide as itself, a row of known words is data: `source type target` can be a fact.
        let is_below_data = top.iter().any(|row| row.line < record.line && row.len() == record.len() && is_full(row));
        let has_names =
            recurring(record).any(is_numbered) || recurring(record).filter(|heading| is_letter(heading)).count() > 1;
        if !is_below_data && (is_declared || !has_names) {
            return Some(header);
        }
    }

    let record = top.iter().find(|record| is_full(record))?;
    let positions = all_but_one_known(record, roles);
    let is_above_numbers =
        |&column: &usize| !is_number(record.field(column)) && below(record).all(|row| is_number(row.field(column)));
    if record.field(0).is_empty() && are_numbered(below(record)) {
        return Some(Header { record, positions });
    }
    let stands_out = positions.is_some() || (0..record.len()).filter(is_above_numbers).count() >= 2;
    let is_evident = stands_out && below(record).count() >= 3 && recurring(record).next().is_none();
    (is_declared || is_evident).then(|| Header { record, positions: positions.or_else(|| around_named(record, roles)) })
}

/// As in `drug disease relation`, where a role's own name stands out of its place. The others keep their order.
fn around_named<const N: usize>(record: &Record, roles: &[Role; N]) -> Option<[usize; N]> {
    let named = roles.map(|role| record.fields().position(|heading| simplify(heading) == role.name));
    let mut free = (0..N).filter(|&column| !named.contains(&Some(column)));
    let is_out_of_place = named.iter().enumerate().any(|(role, column)| column.is_some_and(|column| column != role));
    (record.len() == N && is_out_of_place)
        .then(|| named.map(|column| column.or_else(|| free.next()).unwrap_or_default()))
}

/// As in `source metaedge target`, where two known words leave one place for the third role.
fn all_but_one_known<const N: usize>(record: &Record, roles: &[Role; N]) -> Option<[usize; N]> {
    let claims = claims(record, roles)?;
    let is_word = |heading: &str| heading.contains(char::is_alphabetic) && !is_numbered(heading) && !is_letter(heading);
    let unclaimed = (0..N).find(|&column| !claims.contains(&Some(column)))?;
    let fits = N > 2 && record.len() == N && claims.iter().flatten().count() == N - 1 && record.fields().all(is_word);
    fits.then(|| claims.map(|claim| claim.unwrap_or(unclaimed)))
}

/// Notes which headings of a header that nobody declared occur as names further down.
pub(super) struct Recurrence<const N: usize> {
    headings: [String; N],
    recurs: [bool; N],
}

impl<const N: usize> Recurrence<N> {
    pub fn new(headings: [&str; N]) -> Self {
        Self { headings: headings.map(str::to_owned), recurs: [false; N] }
    }

    pub fn see(&mut self, names: &[&str; N]) {
        for (heading, recurs) in self.headings.iter().zip(&mut self.recurs) {
            *recurs |= !heading.is_empty() && names.contains(&heading.as_str());
        }
    }

    /// Refuses a header that may as well be the first of these many `rows` of data.
    pub fn check(&self, rows: usize) -> Result<(), String> {
        let recurring = || self.headings.iter().zip(self.recurs).filter(|&(_, recurs)| recurs).map(|(name, _)| name);
        let is_striking = recurring().count() == N || recurring().any(|name| is_letter(name));
        if recurring().any(|name| is_numbered(name)) || (is_striking && rows < FEW_ROWS) {
            return Err(format!(
                "this row looks like a header, but {:?} also occur as names below it; if it is a header use --set data.header=true, and if it is data --set data.header=false",
                recurring().collect::<Vec<_>>()
            ));
        }
        Ok(())
    }
}

/// Refuses a first row that was read as data, though it shares no name with the others and is made of plain words.
/// `others_apart` of the `others` share none either, and where those are common the first row is nothing special.
pub fn check_first_row(row: &[String], others_apart: usize, others: usize) -> Result<(), String> {
    let is_heading = |field: &String| {
        let word = field.strip_suffix(['1', '2']).unwrap_or(field);
        word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphabetic() || " _-".contains(c))
    };
    if row.iter().all(is_heading) && 50 * others_apart < others {
        return Err(format!(
            "the first row, {row:?}, shares no name with the other rows; if it is a header use --set data.header=true, and if it is data --set data.header=false"
        ));
    }
    Ok(())
}
