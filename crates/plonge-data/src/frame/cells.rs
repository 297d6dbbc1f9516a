//! One column of a frame.

use std::borrow::Cow;
use std::fmt::Write;

/// Past this, a floating-point number no longer tells two neighbouring whole numbers apart.
const EXACT_WHOLE_NUMBERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Blank,
    Text(Cow<'a, str>),
    Truth(bool),
    Integer(i128),
    /// NaN is blank, and 7.0 is the 7 that it was before a blank made its column one of floats.
    Number(f64),
    /// A value that no model reads, such as a list, by the name of its type. It is refused if its column is used.
    Unfit(String),
}

/// Each cell as a file would have it.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    text: String,
    ends: Vec<usize>,
    /// The first row with no value at all. An empty text is a value.
    pub(super) first_blank: Option<usize>,
    /// The first row with a fraction, or with a whole number that has lost digits.
    pub(super) first_inexact: Option<usize>,
    /// The first row with a [`Cell::Unfit`], and its type.
    pub(super) first_unfit: Option<(usize, String)>,
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: Cell<'_>) {
        let row = self.len();
        match cell {
            Cell::Blank => _ = self.first_blank.get_or_insert(row),
            Cell::Text(text) => self.text.push_str(&text),
            Cell::Truth(truth) => self.text.push_str(if truth { "True" } else { "False" }),
            Cell::Integer(number) => self.text.push_str(itoa::Buffer::new().format(number)),
            Cell::Number(number) if number.is_nan() => _ = self.first_blank.get_or_insert(row),
            Cell::Number(number) if number.fract() == 0.0 && number.abs() < EXACT_WHOLE_NUMBERS => {
                self.text.push_str(itoa::Buffer::new().format(number as i64));
            }
            Cell::Number(number) => {
                self.first_inexact.get_or_insert(row);
                write!(self.text, "{number}").expect("memory takes any text");
            }
            Cell::Unfit(kind) => _ = self.first_unfit.get_or_insert((row, kind)),
        }
        self.ends.push(self.text.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Empty for a blank.
    #[inline]
    pub fn text(&self, row: usize) -> &str {
        &self.text[row.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[row]]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|row| self.text(row))
    }
}

impl<'a> FromIterator<Cell<'a>> for Cells {
    fn from_iter<I: IntoIterator<Item = Cell<'a>>>(cells: I) -> Self {
        let mut all = Self::default();
        for cell in cells {
            all.push(cell);
        }
        all
    }
}
