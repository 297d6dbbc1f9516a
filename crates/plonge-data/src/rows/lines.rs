//! Lines cut into fields.

use std::collections::VecDeque;

use csv_core::ReadFieldResult;

use super::{Delimiter, Format, Record};
use crate::limits::{MAX_FIELDS, MAX_LINE_BYTES};
use crate::text::{Lines, Source};
use crate::{Error, Result};

/// How many lines decide the delimiter and are searched for a header.
const SAMPLE_LINES: usize = 200;
const SAMPLE_BYTES: usize = 4 << 20;

fn inside_quotes(field: &str) -> Option<&str> {
    let inside = field.trim().strip_prefix('"')?.strip_suffix('"')?;
    (!inside.replace("\"\"", "").contains('"')).then_some(inside)
}

/// Cuts at white space, except within quotes that stand around a whole field.
fn spaced_fields(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let is_space = |c: char| c.is_ascii_whitespace();
        let inside = rest.strip_prefix('"').filter(|inside| !inside.starts_with(is_space));
        let closed = inside.and_then(|inside| inside.find('"')).map(|quote| quote + 2);
        let closed = closed.filter(|&end| end == rest.len() || rest[end..].starts_with(is_space));
        let field;
        (field, rest) = rest.split_at(closed.or_else(|| rest.find(is_space)).unwrap_or(rest.len()));
        (!field.is_empty()).then_some(field)
    })
}

/// Cuts one line after another, remembering a quoted field that is still open.
struct Splitter {
    delimiter: Delimiter,
    /// Whether the writer of this TSV file quoted whole columns, as R does.
    quoted_columns: bool,
    csv: csv_core::Reader,
    open_field: Option<Vec<u8>>,
}

impl Splitter {
    fn new(delimiter: Delimiter, quoted_columns: bool) -> Self {
        Self {
            delimiter,
            quoted_columns,
            csv: csv_core::ReaderBuilder::new().delimiter(delimiter.byte()).build(),
            open_field: None,
        }
    }

    /// Adds a line to `record`. False means that a quote opened earlier ends in the middle of a field.
    fn feed(&mut self, number: u64, mut line: &str, record: &mut Record) -> bool {
        if self.open_field.is_none() {
            record.start(number);
            // Files that were joined end to end keep their byte order marks.
            line = line.trim_start_matches('\u{feff}');
        }
        let has_quote = line.as_bytes().contains(&b'"');
        if self.delimiter.is_csv() && (self.open_field.is_some() || (has_quote && !line.starts_with("# "))) {
            return self.feed_csv(line, record);
        }
        let is_spaced = self.delimiter == Delimiter::Space;
        let mut push = |field: &str| match has_quote.then(|| inside_quotes(field)).flatten() {
            // Otherwise quotes belong to the name, as in the album "Heroes".
            Some(inside) if self.quoted_columns || inside.contains('"') || (is_spaced && inside.contains(' ')) => {
                record.push(&inside.replace("\"\"", "\""))
            }
            _ => record.push(field),
        };
        match self.delimiter {
            Delimiter::Space if has_quote => spaced_fields(line).take(MAX_FIELDS + 1).for_each(&mut push),
            Delimiter::Space => line.split_ascii_whitespace().take(MAX_FIELDS + 1).for_each(&mut push),
            Delimiter::Bars => line.split("|||").take(MAX_FIELDS + 1).for_each(&mut push),
            other => line.split(char::from(other.byte())).take(MAX_FIELDS + 1).for_each(&mut push),
        }

        true
    }

    fn feed_csv(&mut self, line: &str, record: &mut Record) -> bool {
        let line = format!("{line}\n");
        let mut rest = line.as_bytes();
        let mut output = vec![0; line.len()];
        loop {
            let earlier = self.open_field.take();
            let spaces = rest.iter().take_while(|&&byte| byte == b' ').count();
            if earlier.is_none() && rest.get(spaces) == Some(&b'"') {
                rest = &rest[spaces..];
                record.quoted.push(record.written());
            }
            let (result, read, written) = self.csv.read_field(rest, &mut output);
            let continued = earlier.is_some();
            let mut field = earlier.unwrap_or_default();
            field.extend_from_slice(&output[..written]);
            let ReadFieldResult::Field { record_end } = result else {
                self.open_field = Some(field);
                return true;
            };
            // A stray quote is "closed" by the opening quote of some later field, which text follows.
            if continued && inside_quotes(&format!("\"{}", String::from_utf8_lossy(&rest[..read - 1]))).is_none() {
                return false;
            }
            record.push(&String::from_utf8_lossy(&field));
            rest = &rest[read..];
            if record_end || record.written() > MAX_FIELDS {
                return true;
            }
        }
    }
}

pub(super) struct TextRecords<'a> {
    source: &'a Source,
    sample: VecDeque<(u64, String)>,
    lines: Lines<'a>,
    splitter: Splitter,
    record: Record,
}

impl<'a> TextRecords<'a> {
    pub fn open(source: &'a Source, format: &Format, wanted: usize) -> Result<Self> {
        let mut lines = source.lines(format.encoding.as_deref())?;
        let mut sample = VecDeque::new();
        let mut filled = 0;
        let mut bytes = 0;
        while filled < SAMPLE_LINES
            && bytes < SAMPLE_BYTES
            && let Some((number, line)) = lines.next_line()?
        {
            if filled > 0 || !line.trim().is_empty() {
                bytes += line.len() + 1;
                filled += usize::from(!line.trim().is_empty());
                sample.push_back((number, line.to_owned()));
            }
        }
        let texts: Vec<&str> =
            sample.iter().map(|(_, line)| line.as_str()).filter(|line| !line.trim().is_empty()).collect();
        let delimiter = match format.delimiter {
            Some(delimiter) => delimiter,
            None => Delimiter::detect(&texts, wanted).map_err(|problem| Error::in_file(source, problem))?,
        };
        let rows: Vec<Vec<&str>> = texts
            .iter()
            .map(|line| match delimiter {
                Delimiter::Space => spaced_fields(line).take(wanted).collect(),
                other => line.split(char::from(other.byte())).take(wanted).collect(),
            })
            .collect();
        let full_rows = || rows.iter().filter(|row| row.len() >= wanted);
        let quoted_columns =
            full_rows().all(|row| row[..wanted].iter().filter(|field| inside_quotes(field).is_some()).count() > 1);
        Ok(Self {
            source,
            sample,
            lines,
            splitter: Splitter::new(delimiter, quoted_columns),
            record: Record::default(),
        })
    }

    /// Takes `delimiter` in place of the one that was found, before any record is read.
    pub fn cut_at(&mut self, delimiter: Delimiter) {
        self.splitter = Splitter::new(delimiter, self.splitter.quoted_columns);
    }

    pub fn delimiter(&self) -> Delimiter {
        self.splitter.delimiter
    }

    /// The first lines as they are written, without blank ones and comments.
    pub fn first_lines(&self) -> impl Iterator<Item = &str> {
        self.sample.iter().map(|(_, line)| line.trim()).filter(|line| !line.is_empty() && !line.starts_with('#'))
    }

    /// The first lines that are not empty, each cut alone so that a quote in a title hides nothing.
    pub fn preview(&self) -> Vec<Record> {
        let mut splitter = Splitter::new(self.splitter.delimiter, self.splitter.quoted_columns);
        let cut = |(number, line): &(u64, String)| {
            let mut record = Record::default();
            splitter.csv.reset();
            splitter.open_field = None;
            splitter.feed(*number, line, &mut record);
            record
        };
        self.sample.iter().map(cut).filter(|record| !record.is_empty()).collect()
    }

    /// Drops the lines above `first_line`, and counts those that held something.
    pub fn skip_to(&mut self, first_line: u64) -> usize {
        let above = self.sample.iter().take_while(|(number, _)| *number < first_line).count();
        self.sample.drain(..above).filter(|(_, line)| !line.trim().is_empty()).count()
    }

    pub fn next_record(&mut self) -> Result<Option<&Record>> {
        loop {
            let sampled = self.sample.pop_front();
            let line = match &sampled {
                Some((number, line)) => Some((*number, line.as_str())),
                None => self.lines.next_line()?,
            };
            let well_formed = match line {
                Some((number, line)) => self.splitter.feed(number, line, &mut self.record),
                None if self.splitter.open_field.is_none() => return Ok(None),
                None => false,
            };
            if self.record.written() > MAX_FIELDS {
                let problem = format!(
                    "the row has more than the limit of {MAX_FIELDS} fields; check the file's line ends, or set data.delimiter"
                );
                return Err(Error::at_line(self.source, self.record.line, problem));
            }
            match &self.splitter.open_field {
                None if well_formed => return Ok(Some(&self.record)),
                Some(field) if well_formed && field.len() <= MAX_LINE_BYTES => {}
                _ => {
                    let problem = "a quote opens here and is never closed; close it, or write a quote inside a quoted field as \"\"";
                    return Err(Error::at_line(self.source, self.record.line, problem));
                }
            }
        }
    }
}
