//! One row, as its fields.

/// Trimmed fields, without the empty ones at the end.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub line: u64,
    /// The fields as they are written, end to end.
    text: String,
    ends: Vec<usize>,
    /// How many there are up to the last that is not empty.
    filled: usize,
    /// The fields of a CSV file that are in quotes.
    pub(super) quoted: Vec<usize>,
    /// Whether it is a row of a frame, and so never a comment or a blank line.
    pub(super) is_of_frame: bool,
}

impl Record {
    pub fn len(&self) -> usize {
        self.filled
    }

    /// The number of fields with those at the end that are empty.
    pub fn written(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.filled == 0
    }

    pub(crate) fn is_of_frame(&self) -> bool {
        self.is_of_frame
    }

    pub(super) fn is_blank_line(&self) -> bool {
        self.is_empty() && !self.is_of_frame
    }

    /// Empty past the last field.
    pub fn field(&self, index: usize) -> &str {
        self.untrimmed(index).trim()
    }

    pub fn untrimmed(&self, index: usize) -> &str {
        self.ends
            .get(index)
            .map_or("", |&end| &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..end])
    }

    pub fn fields(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.field(index))
    }

    /// `#1 hit` is a name, so `#` makes a comment only of a row too short to be data, or, at the
    /// top of the file, when a space follows.
    pub(super) fn is_comment(&self, wanted: usize, at_top: bool) -> bool {
        if self.is_of_frame {
            return false;
        }
        let first = self.field(0);
        (first.starts_with('#') && self.len() < wanted)
            || (at_top
                && (["#", "%", "sep="].contains(&first)
                    || ["# ", "% ", "%%"].iter().any(|mark| first.starts_with(mark))))
            || (at_top && self.is_rule())
    }

    /// Such as `----,-----` under a header, as Markdown and the clients of databases write it.
    pub(crate) fn is_rule(&self) -> bool {
        self.fields().any(|field| field.contains("---")) && self.text.chars().all(|c| "-+: ".contains(c))
    }

    /// R quotes every heading and every text, so under such a `header` a bare `NA` is its missing value.
    pub(crate) fn is_missing_in_r(&self, index: usize, header: &Self) -> bool {
        self.field(index) == "NA" && header.quoted.len() == header.written() && !self.quoted.contains(&index)
    }

    /// The same with an empty field before the others.
    pub(super) fn shifted(&self) -> Self {
        let mut shifted = Self { line: self.line, ..Self::default() };
        [""].into_iter().chain(self.fields()).for_each(|field| shifted.push(field));
        shifted
    }

    pub(super) fn start(&mut self, line: u64) {
        self.line = line;
        self.text.clear();
        self.ends.clear();
        self.filled = 0;
        self.quoted.clear();
    }

    pub(super) fn push(&mut self, field: &str) {
        self.text.push_str(field);
        self.ends.push(self.text.len());
        if !field.trim_start().is_empty() {
            self.filled = self.ends.len();
        }
    }
}
