//! Cells as tokens. Equal text is the same token in any column.

use plonge_data::Names;
use plonge_data::tables::{BLANK, Column, ColumnId, Database, Kind, Table, plain_key};
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

/// A quantity falls in one of this many quantiles, and its parts are the bands of neighbouring quantiles
/// that hold it. So the nearer two quantities are, the more parts they share.
const QUANTILES: usize = 16;
const BAND: usize = 5;

/// Of a longer text, only the first words count.
const MOST_WORDS: usize = 64;

#[derive(Clone)]
enum Style {
    /// Equal only to the keys that have this prefix.
    Key(String),
    Category,
    /// A category such as a diagnosis code, whose beginnings are its parts.
    Code,
    Text,
    /// A prefix, and where each quantile but the first begins.
    Quantity(String, Vec<f64>),
    Ignored,
}

pub(crate) struct ColumnTokens {
    style: Style,
    /// Where the tokens of each value end.
    ends: Vec<usize>,
    tokens: Vec<u32>,
}

pub(crate) struct Tokens {
    pub lexicon: Names,
    columns: Vec<Vec<ColumnTokens>>,
}

/// What a cell is made of. Either may be missing in a new row.
#[derive(Clone, Copy)]
pub(crate) struct Cell<'a> {
    pub whole: &'a [u32],
    /// Its words, its beginnings, or its bands.
    pub parts: &'a [u32],
}

/// Whether there are many, and most are short and hold a digit. Such values often share a beginning with related ones.
pub(crate) fn are_codes<'a>(values: impl ExactSizeIterator<Item = &'a str>) -> bool {
    let count = values.len();
    count >= 20
        && 2 * values.filter(|value| value.len() <= 12 && value.contains(|c: char| c.is_ascii_digit())).count() > count
}

pub(crate) fn quantity(column: &Column, text: &str) -> Option<f64> {
    if column.kind == Kind::Date { column.notation.date(text) } else { column.notation.number(text) }
}

/// A run derives its tokens again when it is opened, and they number the rows of its weights. So this rule is a part
/// of the run format, and is apart from that of a corpus.
fn words(text: &str) -> impl Iterator<Item = String> {
    text.split_ascii_whitespace()
        .flat_map(str::unicode_words)
        .map(|word| if word.is_ascii() { word.to_ascii_lowercase() } else { word.to_lowercase().nfc().collect() })
}

fn style(database: &Database, id: ColumnId, split_cells: bool) -> Style {
    let column = &database[id];
    let refers_to = |id: &ColumnId| {
        let key = |link: &plonge_data::tables::Link| {
            Some(link.keys[link.columns.iter().position(|&column| link.child == id.table && column == id.column)?])
        };
        database.links.iter().find_map(|link| Some(ColumnId { table: link.parent, column: key(link)? }))
    };
    match column.kind {
        Kind::Ignored => Style::Ignored,
        Kind::Key => Style::Key(database.name(std::iter::successors(Some(id), refers_to).take(8).last().unwrap_or(id))),
        Kind::Text if split_cells => Style::Text,
        Kind::Number | Kind::Date if split_cells => {
            let of_values: Vec<Option<f64>> = column.values.iter().map(|text| quantity(column, text)).collect();
            let mut all: Vec<f64> = column.cells.iter().filter_map(|&value| *of_values.get(value as usize)?).collect();
            all.sort_by(f64::total_cmp);
            Style::Quantity(
                database.name(id),
                (1..QUANTILES).filter_map(|i| all.get(i * all.len() / QUANTILES).copied()).collect(),
            )
        }
        _ if split_cells && are_codes(column.values.iter()) => Style::Code,
        _ => Style::Category,
    }
}

impl ColumnTokens {
    /// The first token of each value is the whole, or `BLANK`.
    fn new(style: Style, column: &Column, mut id: impl FnMut(&str) -> Option<u32>) -> Self {
        let mut ends = Vec::new();
        let mut tokens = Vec::new();
        for text in column.values.iter() {
            let mut parts = Vec::new();
            let whole = match &style {
                Style::Ignored => None,
                Style::Key(prefix) => id(&format!("{prefix}={}", plain_key(text))),
                Style::Category => id(&plain_key(text).to_lowercase()),
                Style::Code => {
                    parts.extend(
                        [2, 3].into_iter().filter_map(|length| id(&format!("{}…", text.get(..length)?.to_lowercase()))),
                    );
                    id(&plain_key(text).to_lowercase())
                }
                Style::Text => {
                    parts.extend(words(text).filter_map(|word| id(&word)).take(MOST_WORDS));
                    id(&text.to_lowercase())
                }
                Style::Quantity(prefix, starts) => quantity(column, text).and_then(|quantity| {
                    let quantile = starts.partition_point(|&start| start <= quantity);
                    let bands = (quantile..quantile + BAND)
                        .map(|last| [(last + 1).saturating_sub(BAND), last.min(QUANTILES - 1)]);
                    parts.extend(bands.filter_map(|[first, last]| {
                        id(&format!("{prefix} in sixteenths {} to {}", first + 1, last + 1))
                    }));
                    id(&format!("{prefix} in {quantity}"))
                }),
            };
            parts.sort_unstable();
            parts.dedup();
            tokens.extend([whole.unwrap_or(BLANK)].into_iter().chain(parts));
            ends.push(tokens.len());
        }
        Self { style, ends, tokens }
    }

    /// `value` may be `BLANK`.
    pub fn of(&self, value: u32) -> Cell<'_> {
        let Some(&end) = self.ends.get(value as usize) else { return Cell { whole: &[], parts: &[] } };
        let start = value.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        let (whole, parts) = self.tokens[start..end].split_at(1);
        Cell { whole: if whole == [BLANK] { &[] } else { whole }, parts }
    }
}

impl Tokens {
    pub fn new(database: &Database, split_cells: bool) -> Self {
        let mut lexicon = Names::default();
        let mut columns = database.tables.iter().map(|_| Vec::new()).collect::<Vec<_>>();
        for id in database.columns() {
            let style = style(database, id, split_cells);
            columns[id.table].push(ColumnTokens::new(style, &database[id], |token| Some(lexicon.intern(token))));
        }
        Self { lexicon, columns }
    }

    /// Those of `new` rows that have the columns of `table`, as far as their tokens are known.
    pub fn of_new_rows(&self, table: usize, new: &Table) -> Vec<ColumnTokens> {
        let of_column = |(earlier, column): (&ColumnTokens, &Column)| {
            ColumnTokens::new(earlier.style.clone(), column, |token| self.lexicon.id(token))
        };
        self.columns[table].iter().zip(&new.columns).map(of_column).collect()
    }

    /// `value` may be `BLANK`.
    pub fn of(&self, id: ColumnId, value: u32) -> Cell<'_> {
        self.columns[id.table][id.column].of(value)
    }

    pub fn has_parts(&self, id: ColumnId) -> bool {
        matches!(self.columns[id.table][id.column].style, Style::Code | Style::Text | Style::Quantity(..))
    }
}

impl<'a> Cell<'a> {
    pub fn all(self) -> impl Iterator<Item = u32> + 'a {
        self.whole.iter().chain(self.parts).copied()
    }
}
