//! The rows of a file or of a frame, one after another.

use super::header::HEADER_DEPTH;
use super::lines::TextRecords;
use super::{Delimiter, Format, Record};
use crate::Result;
use crate::frame::{FIRST_LINE, Frame, HEADINGS_LINE};
use crate::text::Source;

pub(super) enum Records<'a> {
    Text(Box<TextRecords<'a>>),
    Frame { frame: &'a Frame, next_line: u64, record: Record },
}

impl Frame {
    /// Its headings, as the first row of a file.
    pub(crate) fn header(&self) -> Option<Record> {
        let mut record = Record::default();
        self.fill(HEADINGS_LINE, &mut record).then_some(record)
    }

    /// False if there is no such line.
    fn fill(&self, line: u64, record: &mut Record) -> bool {
        record.start(line);
        record.is_of_frame = true;
        match (Self::row_at(line), &self.headings) {
            (Some(row), _) if row < self.rows() => self.columns.iter().for_each(|cells| record.push(cells.text(row))),
            (None, Some(headings)) => headings.iter().for_each(|heading| record.push(heading)),
            _ => return false,
        }
        true
    }

    fn first_line(&self) -> u64 {
        if self.headings.is_some() { HEADINGS_LINE } else { FIRST_LINE }
    }
}

impl<'a> Records<'a> {
    /// Most rows have at least the `wanted` number of fields.
    pub fn open(source: &'a Source, format: &Format, wanted: usize) -> Result<Self> {
        Ok(match source.frame() {
            Some(frame) => Self::Frame { frame, next_line: frame.first_line(), record: Record::default() },
            None => Self::Text(TextRecords::open(source, format, wanted)?.into()),
        })
    }

    /// A frame has none.
    pub fn delimiter(&self) -> Option<Delimiter> {
        self.text().map(TextRecords::delimiter)
    }

    /// The first lines of a file as they are written, without blank ones and comments.
    pub fn first_lines(&self) -> impl Iterator<Item = &str> {
        self.text().into_iter().flat_map(TextRecords::first_lines)
    }

    fn text(&self) -> Option<&TextRecords<'a>> {
        match self {
            Self::Text(text) => Some(text),
            Self::Frame { .. } => None,
        }
    }

    /// The first rows, in which a header is sought.
    pub fn preview(&self) -> Vec<Record> {
        match self {
            Self::Text(text) => text.preview(),
            Self::Frame { frame, .. } => {
                let record = |line| {
                    let mut record = Record::default();
                    frame.fill(line, &mut record).then_some(record)
                };
                (frame.first_line()..).map_while(record).take(HEADER_DEPTH).collect()
            }
        }
    }

    /// Drops the lines above `first_line`, and counts those that held something.
    pub fn skip_to(&mut self, first_line: u64) -> usize {
        match self {
            Self::Text(text) => text.skip_to(first_line),
            Self::Frame { next_line, .. } => {
                let above = first_line.saturating_sub(*next_line);
                *next_line += above;
                above as usize
            }
        }
    }

    #[inline]
    pub fn next_record(&mut self) -> Result<Option<&Record>> {
        match self {
            Self::Text(text) => text.next_record(),
            Self::Frame { frame, next_line, record } => {
                let is_there = frame.fill(*next_line, record);
                *next_line += 1;
                Ok(is_there.then_some(record))
            }
        }
    }
}
