//! Word vectors as word2vec, GloVe and fastText write them, and as we export them.

use std::io::{BufRead, Read};

use crate::blocks::{self, Cut, Problem};
use crate::export::unescape;
use crate::text::Source;
use crate::{Error, MAX_DIM, Names, Result, limits};

/// How many rows decide the number of columns in a file with no header.
const SAMPLE_ROWS: usize = 25;

const FASTTEXT_MODEL: [u8; 4] = 793_712_314u32.to_le_bytes();

#[derive(Clone, Debug)]
pub struct VectorFile {
    pub words: Names,
    pub values: Vec<f32>,
    pub dim: usize,
    /// Rows that were left out because an earlier one has their word.
    pub repeated: usize,
}

/// What the start of a file says.
struct Layout {
    /// The rows that a header promises.
    promised: Option<usize>,
    dim: usize,
    /// None in the binary format.
    separator: Option<u8>,
}

fn header(line: &str) -> Option<(usize, usize)> {
    let mut numbers = line.split_ascii_whitespace().map(str::parse);
    let count = numbers.next()?.ok()?;
    let dim = numbers.next()?.ok()?;
    numbers.next().is_none().then_some((count, dim))
}

fn is_number(field: &str) -> bool {
    field.parse::<f32>().is_ok()
}

impl Layout {
    fn of(source: &Source, encoding: Option<&str>) -> Result<Option<Self>> {
        if source.is_stream() {
            return Err(Error::in_file(
                source,
                "is a pipe, and this input is read twice; save it as a file, gzipped if you like",
            ));
        }
        let mut start = Vec::new();
        let read = source.decoded(encoding)?.take(1 << 21).read_to_end(&mut start);
        read.map_err(|cause| Error::in_file(source, format!("cannot be read: {cause}")))?;
        if start.starts_with(&FASTTEXT_MODEL) {
            return Err(Error::in_file(source, "is a whole fastText model; give the .vec file that comes with it"));
        }
        let text = String::from_utf8_lossy(&start);
        let lines: Vec<&str> = blocks::lines(&text).filter(|line| !line.trim().is_empty()).take(SAMPLE_ROWS).collect();
        let separator = |line: &str| Some(if line.trim_end().contains('\t') { b'\t' } else { b' ' });
        let numbers = |line: &str| {
            let after_word = line.trim_end().split_once('\t').or_else(|| line.split_once(' ')).unwrap_or_default().1;
            let fields: Vec<&str> = after_word.split_ascii_whitespace().collect();
            fields.into_iter().rev().take_while(|field| is_number(field)).count()
        };
        if let Some((count, dim)) = lines.first().and_then(|line| header(line)) {
            let row = lines.get(1).copied().unwrap_or_default();
            // A row of the binary format may end in a digit by chance, but hardly in several numbers.
            let is_text =
                numbers(row) >= dim.min(2) || std::str::from_utf8(&start).is_ok_and(|text| !text.contains('\0'));
            return Ok(Some(Self { promised: Some(count), dim, separator: separator(row).filter(|_| is_text) }));
        }
        let mut counts: Vec<usize> = lines.iter().map(|line| numbers(line)).collect();
        counts.sort_unstable();
        let commonest = counts.chunk_by(|a, b| a == b).map(|run| (run.len(), run[0])).max();
        let dim = commonest.filter(|&(rows, dim)| 2 * rows >= lines.len() && dim > 0).map(|(_, dim)| dim);
        Ok(dim.map(|dim| Self { promised: None, dim, separator: separator(lines[0]) }))
    }
}

impl VectorFile {
    /// Whether `source` is a file of vectors rather than of text.
    pub fn recognises(source: &Source, encoding: Option<&str>) -> Result<bool> {
        let has_fractions = || -> Result<bool> {
            let mut lines = source.lines(encoding)?;
            let mut found = false;
            while let Some((..100, line)) = lines.next_line()? {
                found |=
                    line.split_ascii_whitespace().skip(1).any(|field| is_number(field) && field.contains(['.', '-']));
            }
            Ok(found)
        };
        match Layout::of(source, encoding)? {
            Some(Layout { promised: Some(_), .. }) => Ok(true),
            // Sentences of whole numbers are ids, such as the items of baskets.
            Some(Layout { dim: 2.., .. }) => has_fractions(),
            _ => Ok(false),
        }
    }

    pub fn read(source: &Source, encoding: Option<&str>) -> Result<Self> {
        let expected = "is not a file of vectors: expected a word and then its numbers on each line";
        let Layout { promised, dim, separator } =
            Layout::of(source, encoding)?.ok_or_else(|| Error::in_file(source, expected))?;
        if !(1..=MAX_DIM).contains(&dim) {
            return Err(Error::at_line(
                source,
                1,
                format!("a vector must have from 1 to {MAX_DIM} numbers, not {dim}"),
            ));
        }
        let mut file = Self { words: Names::default(), values: Vec::new(), dim, repeated: 0 };
        let numbers = promised.unwrap_or(0).saturating_mul(dim);
        if numbers as u64 > limits::memory() / 4 {
            let problem = format!(
                "the header promises {} vectors of {dim} numbers, more than {} of memory holds; correct it, or keep the first rows",
                promised.unwrap_or(0),
                limits::bytes(limits::memory())
            );
            return Err(Error::at_line(source, 1, problem));
        }
        // Memory that is only reserved costs nothing, and a header that promises too much is caught below.
        file.values.try_reserve_exact(numbers.min(1 << 26)).ok();
        match separator {
            None => file.read_binary(source)?,
            Some(separator) => {
                let parse = |block, text: &str| parse_rows(text, dim, separator, promised.is_some() && block == 0);
                blocks::map(source, encoding, Cut::Lines, parse, |(words, values)| {
                    words.iter().zip(values.chunks_exact(dim)).for_each(|(word, row)| file.add(word, row));
                    Ok(())
                })?;
            }
        }
        match (promised, file.words.len() + file.repeated) {
            (Some(promised), found) if promised != found => Err(Error::at_line(
                source,
                1,
                format!(
                    "the header promises {promised} vectors and the file has {found}; fetch it again, or correct the header"
                ),
            )),
            (_, 0) => Err(Error::in_file(source, expected)),
            _ => Ok(file),
        }
    }

    fn add(&mut self, word: &str, row: &[f32]) {
        let known = self.words.len();
        if (self.words.intern(word) as usize) < known {
            self.repeated += 1;
        } else {
            self.values.extend_from_slice(row);
        }
    }

    fn read_binary(&mut self, source: &Source) -> Result<()> {
        let mut bytes = source.bytes()?;
        let mut word = Vec::new();
        let mut row = vec![0f32; self.dim];
        let unreadable = |cause| Error::in_file(source, format!("cannot be read: {cause}"));
        bytes.skip_until(b'\n').map_err(unreadable)?;
        loop {
            word.clear();
            (&mut bytes).take(1 << 16).read_until(b' ', &mut word).map_err(unreadable)?;
            if word.trim_ascii().is_empty() && bytes.fill_buf().map_err(unreadable)?.is_empty() {
                return Ok(());
            }
            let whole = word.ends_with(b" ") && bytes.read_exact(bytemuck::cast_slice_mut(&mut row)).is_ok();
            if !whole || !row.iter().all(|x| x.is_finite()) {
                let number = self.words.len() + self.repeated + 1;
                return Err(Error::in_file(
                    source,
                    format!("vector {number} is cut short or damaged; fetch the file again"),
                ));
            }
            // word2vec cuts long words in the middle of a character.
            self.add(&unescape(&String::from_utf8_lossy(word.trim_ascii()), b' '), &row);
        }
    }
}

fn parse_rows(text: &str, dim: usize, separator: u8, has_header: bool) -> Result<(Vec<String>, Vec<f32>), Problem> {
    let mut words = Vec::new();
    let mut values = Vec::with_capacity(text.len() / 6);
    let rows = blocks::lines(text).enumerate().filter(|(_, line)| !line.trim_ascii().is_empty());
    for (at, line) in rows.skip(has_header.into()) {
        let word = parse_row(line.trim_ascii_end(), dim, separator, &mut values).map_err(|problem| (at, problem))?;
        words.push(unescape(word, separator));
    }
    Ok((words, values))
}

/// Appends the numbers and returns the word, which is all that comes before the last `dim` fields.
fn parse_row<'a>(line: &'a str, dim: usize, separator: u8, values: &mut Vec<f32>) -> Result<&'a str, String> {
    let start = values.len();
    let bytes = line.as_bytes();
    let mut word_end = memchr::memchr(separator, bytes).unwrap_or(bytes.len());
    loop {
        let mut rest = &bytes[word_end..];
        while rest.first().is_some_and(u8::is_ascii_whitespace)
            && let Ok((number, length)) = fast_float2::parse_partial::<f32, _>(rest.trim_ascii_start())
            && number.is_finite()
        {
            values.push(number);
            rest = &rest.trim_ascii_start()[length..];
        }
        let found = values.len() - start;
        if found == dim && rest.is_empty() {
            return Ok(if word_end == 0 { " " } else { line[..word_end].trim_ascii() });
        }
        values.truncate(start);
        // The word may go on, as in "New York" or "Windows 95", but not with a fraction.
        let after_word = line[word_end..].trim_ascii_start();
        let next = after_word.split_ascii_whitespace().next().unwrap_or_default();
        let fields = after_word.split_ascii_whitespace().count();
        if fields <= dim || fields > dim + 100 || separator != b' ' || (is_number(next) && next.contains('.')) {
            let bad = after_word.split_ascii_whitespace().find(|field| !field.parse().is_ok_and(f32::is_finite));
            return Err(match bad {
                Some(bad) if fields == dim => format!("{bad:?} is not a finite number; correct or remove the row"),
                _ => format!("expected a word and {dim} numbers but found {fields}; correct or remove the row"),
            });
        }
        word_end = line.len() - after_word.len() + next.len();
    }
}
