//! From a file, gzipped or not and in any line-end convention, to numbered lines of text.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use crate::error::{HAS_NUL, NOT_TEXT};
use crate::frame::Frame;
use crate::limits::{MAX_CONFIG_BYTES, MAX_LINE_BYTES, MAX_ROWS, Watched};
use crate::{Error, Result, foreign, layout};

/// What messages call data that a builder was given by a program.
pub const IN_MEMORY: &str = "the data in memory";
const BUFFER_BYTES: usize = 1 << 16;

/// Where text or rows come from.
#[derive(Clone, Debug)]
pub enum Source {
    File(PathBuf),
    /// Text that is already here, and the name that messages give it.
    Memory {
        name: String,
        text: String,
    },
    /// For the readers of rows alone.
    Frame(Arc<Frame>),
}

impl From<Frame> for Source {
    fn from(frame: Frame) -> Self {
        Self::Frame(frame.into())
    }
}

impl From<PathBuf> for Source {
    fn from(path: PathBuf) -> Self {
        Self::File(path)
    }
}

impl From<&Path> for Source {
    fn from(path: &Path) -> Self {
        Self::File(path.to_owned())
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::Memory { name, .. } => name.fmt(f),
            Self::Frame(frame) => frame.name.fmt(f),
        }
    }
}

impl Source {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Memory { .. } | Self::Frame(_) => None,
        }
    }

    pub fn frame(&self) -> Option<&Frame> {
        match self {
            Self::Frame(frame) => Some(frame),
            Self::File(_) | Self::Memory { .. } => None,
        }
    }

    /// A problem with the row that a reader reported as `line`.
    pub fn error_at(&self, line: u64, problem: impl fmt::Display) -> Error {
        self.error_in(line, None, problem)
    }

    /// Like [`Source::error_at`]. Of a frame it also names the `column`, which counts from 0.
    pub(crate) fn error_in(&self, line: u64, column: Option<usize>, problem: impl fmt::Display) -> Error {
        match (self.frame(), Frame::row_at(line)) {
            (Some(frame), Some(row)) => frame.error(row, column, problem),
            (Some(_), None) => Error::in_file(self, problem),
            (None, _) => Error::at_line(self, line, problem),
        }
    }

    /// Such as `line 7`, or `row 5` in a frame.
    pub fn place(&self, line: u64) -> String {
        self.frame().and(Frame::row_at(line)).map_or_else(|| format!("line {line}"), |row| format!("row {row}"))
    }

    /// Whether this is a pipe or the like, which can be read only once.
    pub fn is_stream(&self) -> bool {
        matches!(self, Self::File(path) if path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()))
    }

    /// This source, or if it is a folder, all the files under it that are neither hidden nor in a run, by name.
    pub fn files(&self) -> Result<Vec<Self>> {
        let Self::File(folder) = self else { return Ok(vec![self.clone()]) };
        let mut files = Vec::new();
        let is_shown = |entry: &walkdir::DirEntry| {
            let is_run = entry.file_type().is_dir() && layout::is_run(entry.path());
            entry.depth() == 0 || !(is_run || entry.file_name().as_encoded_bytes().starts_with(b"."))
        };
        for entry in
            walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_shown)
        {
            let entry = entry.map_err(|cause| {
                Error::unreadable(folder, cause.io_error().map_or(cause.to_string(), io::Error::to_string))
            })?;
            files.extend((!entry.file_type().is_dir()).then(|| Self::File(entry.into_path())));
        }
        if files.is_empty() { Err(Error::in_file(self, "is an empty folder")) } else { Ok(files) }
    }

    /// The bytes, unpacked if they are gzipped. Files that are plainly not data are refused.
    pub fn bytes(&self) -> Result<Box<dyn BufRead + Send + '_>> {
        let unreadable = |cause| Error::in_file(self, format!("cannot be read: {cause}"));
        let raw: Box<dyn Read + Send> = match self {
            Self::File(path) => Box::new(File::open(path).map_err(unreadable)?),
            Self::Memory { text, .. } => Box::new(text.as_bytes()),
            Self::Frame(_) => return Err(Error::in_file(self, "is a table, and this needs a file; give its path")),
        };
        let mut file = BufReader::with_capacity(BUFFER_BYTES, Watched::new(raw));
        let mut bytes: Box<dyn BufRead + Send> = if file.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]) {
            Box::new(BufReader::with_capacity(BUFFER_BYTES, Watched::new(MultiGzDecoder::new(file))))
        } else {
            Box::new(file)
        };
        match foreign::of_bytes(bytes.fill_buf().map_err(unreadable)?) {
            Some(problem) => Err(Error::in_file(self, problem)),
            None => Ok(bytes),
        }
    }

    /// The bytes as UTF-8: a byte order mark decides the encoding, or else `encoding`, or else an XML declaration.
    pub fn decoded(&self, encoding: Option<&str>) -> Result<Box<dyn BufRead + Send + '_>> {
        let find = |label: &str| {
            Encoding::for_label(label.as_bytes()).ok_or_else(|| {
                Error::in_file(
                    self,
                    format!("data.encoding {label:?} is unknown; use a label such as \"windows-1252\" or \"utf-16le\""),
                )
            })
        };
        let mut bytes = self.bytes()?;
        let declared = bytes.fill_buf().ok().and_then(declared_encoding);
        // Left undecoded, UTF-8 is checked line by line, which gives a bad byte its line number.
        let encoding = encoding.map(find).transpose()?.or(declared).filter(|&encoding| encoding != encoding_rs::UTF_8);
        let decoder = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes);
        let mut text = BufReader::with_capacity(BUFFER_BYTES, decoder);
        // The decoder's first read may give no more than the bytes that it searched for a mark.
        let mut start = Vec::new();
        let read = (&mut text).take(BUFFER_BYTES as u64).read_to_end(&mut start);
        read.map_err(|cause| Error::in_file(self, format!("cannot be read: {cause}")))?;
        match foreign::of_text(&start) {
            Some(problem) => Err(Error::in_file(self, problem)),
            None => Ok(Box::new(io::Cursor::new(start).chain(text))),
        }
    }

    pub fn lines(&self, encoding: Option<&str>) -> Result<Lines<'_>> {
        Ok(Lines { source: self, reader: self.decoded(encoding)?, line: Vec::new(), number: 0, after_cr: false })
    }

    /// The name on each line that is not blank, or in each cell of a frame of one column.
    pub fn names(&self, encoding: Option<&str>) -> Result<Vec<String>> {
        if let Some(frame) = self.frame() {
            return Ok(frame.only_column("name")?.iter().map(str::to_owned).collect());
        }
        let mut lines = self.lines(encoding)?;
        let mut names = Vec::new();
        while let Some((_, line)) = lines.next_line()? {
            names.extend(Some(line.trim().to_owned()).filter(|name| !name.is_empty()));
        }
        if names.is_empty() { Err(Error::in_file(self, "holds no names; put one on each line")) } else { Ok(names) }
    }

    /// The whole text of a config, with `\n` after each line.
    pub fn read_config(&self) -> Result<String> {
        let mut lines = self.lines(None)?;
        let mut text = String::new();
        while let Some((_, line)) = lines.next_line().map_err(Error::without_encoding_advice)? {
            text.extend([line, "\n"]);
            if text.len() > MAX_CONFIG_BYTES {
                let problem =
                    format!("is over the limit of {} MiB for a config; give data with --data", MAX_CONFIG_BYTES >> 20);
                return Err(Error::in_file(self, problem));
            }
        }
        Ok(text)
    }
}

/// The encoding that an XML declaration names. One that could be read as ASCII is not in UTF-16, whatever it says.
fn declared_encoding(start: &[u8]) -> Option<&'static Encoding> {
    let declaration = start.strip_prefix(b"<?xml")?.split(|&byte| byte == b'>').next()?;
    let (_, rest) = std::str::from_utf8(declaration).ok()?.split_once("encoding")?;
    let label = rest.split(['"', '\'']).nth(1)?;
    Encoding::for_label(label.as_bytes()).filter(|encoding| encoding.is_ascii_compatible())
}

/// Lines that end in LF, CRLF or CR.
pub struct Lines<'a> {
    source: &'a Source,
    reader: Box<dyn BufRead + Send + 'a>,
    line: Vec<u8>,
    number: u64,
    after_cr: bool,
}

impl Lines<'_> {
    /// The next line without its end, and its number from 1.
    pub fn next_line(&mut self) -> Result<Option<(u64, &str)>> {
        self.number += 1;
        let source = self.source;
        let number = self.number;
        let found =
            self.fill_line().map_err(|cause| Error::at_line(source, number, format!("cannot be read: {cause}")))?;
        if !found {
            return Ok(None);
        }
        if number > MAX_ROWS as u64 {
            return Err(Error::in_file(
                source,
                format!("has more than the limit of {MAX_ROWS} lines; use a part of it"),
            ));
        }
        match std::str::from_utf8(&self.line) {
            Ok(line) if memchr::memchr(0, &self.line).is_none() => Ok(Some((number, line))),
            Ok(_) => Err(Error::at_line(source, number, HAS_NUL)),
            Err(_) => Err(Error::at_line(source, number, NOT_TEXT)),
        }
    }

    fn fill_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        if std::mem::take(&mut self.after_cr) && self.reader.fill_buf()?.starts_with(b"\n") {
            self.reader.read_exact(&mut [0])?;
        }
        loop {
            let buffer = self.reader.fill_buf()?;
            if buffer.is_empty() {
                return Ok(!self.line.is_empty());
            }
            let end = memchr::memchr2(b'\n', b'\r', buffer);
            let length = end.unwrap_or(buffer.len());
            self.line.extend_from_slice(&buffer[..length]);
            self.after_cr = buffer.get(length) == Some(&b'\r');
            self.reader.consume(length + usize::from(end.is_some()));
            if end.is_some() {
                return Ok(true);
            }
            if self.line.len() > MAX_LINE_BYTES {
                return Err(io::Error::other(format!(
                    "the line is longer than the limit of {} MiB; check the file's line ends",
                    MAX_LINE_BYTES >> 20
                )));
            }
        }
    }
}
