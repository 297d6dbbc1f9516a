//! RDF in its usual syntaxes, streamed through oxrdfio.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use oxrdf::{Quad, Term};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser, RdfSyntaxError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::xml_guard::XmlGuard;
use super::{Aside, Triple, iri};
use crate::blocks::{self, Cut, Problem};
use crate::text::Source;
use crate::{Error, Names, Result};

/// The parser names a blank node that has no label by a random number of about 32 hexadecimal digits.
const RANDOM_LABEL_DIGITS: usize = 24;
/// A usual file brings a new name no more often than this.
const BYTES_OF_A_NAME: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    /// Rows of delimited fields, which are not RDF.
    Rows,
    /// N-Triples is read as N-Quads, and Turtle as TriG. The names of graphs are left out.
    #[serde(alias = "n-triples")]
    NQuads,
    #[serde(alias = "trig")]
    Turtle,
    RdfXml,
}

impl Syntax {
    pub(super) fn by_extension(source: &Source) -> Option<Self> {
        match source.to_string().to_lowercase().trim_end_matches(".gz").rsplit_once('.')?.1 {
            "nt" | "nq" | "ntriples" | "nquads" => Some(Self::NQuads),
            "ttl" | "trig" | "n3" | "turtle" => Some(Self::Turtle),
            "rdf" | "owl" | "rdfs" => Some(Self::RdfXml),
            _ => None,
        }
    }

    /// By the first statement where that is plain, since `.owl` may be anything, and else by the extension.
    pub fn of(source: &Source, encoding: Option<&str>) -> Result<Self> {
        if source.frame().is_some() {
            return Ok(Self::Rows);
        }
        if source.is_stream() {
            return Ok(Self::by_extension(source).unwrap_or(Self::Rows));
        }
        let mut start = Vec::new();
        source.decoded(encoding)?.take(1 << 16).read_to_end(&mut start).ok();
        let start = String::from_utf8_lossy(&start);
        let first = blocks::lines(&start)
            .map(str::trim)
            .find(|line| !line.is_empty() && !line.starts_with('#'))
            .unwrap_or_default();
        let begins = |starts: &[&str]| starts.iter().any(|start| first.starts_with(start));
        Ok(match Self::by_extension(source) {
            _ if begins(&["<?xml", "<rdf:RDF", "<!DOCTYPE", "<!--"]) => Self::RdfXml,
            _ if begins(&["@prefix ", "@base ", "BASE <"])
                || (begins(&["PREFIX ", "prefix "]) && first.ends_with('>')) =>
            {
                Self::Turtle
            }
            Some(syntax) => syntax,
            None if begins(&["<", "_:"]) && first.contains('>') && first.ends_with('.') => Self::NQuads,
            None => Self::Rows,
        })
    }
}

/// How an RDF file was understood.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RdfReading {
    pub file: String,
    pub syntax: Syntax,
    pub statements: usize,
    pub literals_left_out: usize,
    pub first_rows: Vec<Vec<String>>,
}

pub(super) struct RdfOptions<'a> {
    pub encoding: Option<&'a str>,
    /// Whether literals become entities.
    pub literals: bool,
    /// Follows each blank node's label, to keep it apart from those of other files.
    pub blank_suffix: String,
}

/// Statements as ids of their own names.
#[derive(Default)]
pub(super) struct Statements {
    pub entities: Names,
    pub relations: Names,
    pub triples: Vec<Triple>,
    pub aside: Aside,
    pub prefixes: BTreeMap<String, String>,
    literals: usize,
}

impl Statements {
    /// An error is an IRI that cannot be one.
    fn add(&mut self, Quad { subject, predicate, object, .. }: Quad, options: &RdfOptions<'_>) -> Result<(), String> {
        let head = name(subject.into(), options)?;
        let relation = checked(predicate.into_string())?;
        if let Term::Literal(literal) = &object {
            if iri::LABELS.contains(&relation.as_str()) {
                self.aside.add([&head, &format!("@{}", literal.language().unwrap_or_default()), literal.value()]);
            }
            if !options.literals {
                self.literals += 1;
                return Ok(());
            }
        }
        let tail = name(object, options)?;
        let [head, tail] = [head, tail].map(|name| self.entities.intern(&name));
        self.triples.push(Triple { head, relation: self.relations.intern(&relation), tail });
        Ok(())
    }

    /// Takes in the statements of a later block.
    fn append(&mut self, later: Self) {
        let entities: Vec<u32> = self.entities.intern_each(&later.entities.iter().collect::<Vec<_>>());
        let relations: Vec<u32> = later.relations.iter().map(|name| self.relations.intern(name)).collect();
        self.triples.extend(later.triples.iter().map(|triple| triple.renumbered(&entities, &relations)));
        later.aside.iter().for_each(|names| self.aside.add(names));
        self.literals += later.literals;
    }

    /// Adds the statements of `source`.
    pub fn read(&mut self, source: &Source, syntax: Syntax, options: &RdfOptions<'_>) -> Result<RdfReading> {
        let triples = self.triples.len();
        let literals = self.literals;
        match syntax {
            Syntax::NQuads => {
                let parse = |_, text: &str| Self::of_lines(text, options);
                blocks::map(source, options.encoding, Cut::Statements, parse, |block| {
                    self.append(block);
                    Ok(())
                })?;
            }
            Syntax::RdfXml => self.read_stream(source, RdfFormat::RdfXml, options)?,
            _ => self.read_stream(source, RdfFormat::TriG, options)?,
        }
        let names = |triple: &Triple| triple.names(&self.entities, &self.relations).map(str::to_owned).into();
        Ok(RdfReading {
            file: source.to_string(),
            syntax,
            statements: self.triples.len() - triples + self.literals - literals,
            literals_left_out: self.literals - literals,
            first_rows: self.triples[triples..].iter().take(3).map(names).collect(),
        })
    }

    fn of_lines(text: &str, options: &RdfOptions<'_>) -> Result<Self, Problem> {
        let mut block = Self { entities: Names::with_capacity(text.len() / BYTES_OF_A_NAME), ..Self::default() };
        for quad in parser(RdfFormat::NQuads).for_slice(text) {
            let quad = quad.map_err(|error| located(&error).unwrap_or((0, error.to_string())))?;
            block.add(quad, options).map_err(|bad| {
                let found = blocks::lines(text).enumerate().find_map(|(at, line)| Some((at, bad_iri(line, &bad)?)));
                found.unwrap_or((0, format!("{bad:?} is not an IRI")))
            })?;
        }
        Ok(block)
    }

    fn read_stream(&mut self, source: &Source, format: RdfFormat, options: &RdfOptions<'_>) -> Result<()> {
        let mut reader = Tracked {
            inner: source.decoded(options.encoding)?,
            by_tags: format == RdfFormat::RdfXml,
            line: 1,
            column: 0,
            guard: XmlGuard::default(),
        };
        reader.skip_declaration().map_err(|cause| Error::in_file(source, format!("cannot be read: {cause}")))?;
        let mut quads = parser(format).for_reader(&mut reader);
        let mut unlabelled = Names::default();
        let failure = loop {
            match quads.next() {
                Some(Ok(quad)) => {
                    let Err(bad) = self.add(numbered(quad, &mut unlabelled), options) else { continue };
                    let mut lines = source.lines(options.encoding)?;
                    while let Some((number, line)) = lines.next_line()? {
                        bad_iri(line, &bad).map_or(Ok(()), |problem| Err(Error::at_line(source, number, problem)))?;
                    }
                    return Err(Error::in_file(source, format!("{bad:?} is not an IRI; correct it")));
                }
                Some(Err(error)) => break error,
                None => {
                    self.prefixes.extend(quads.prefixes().map(|(prefix, iri)| (prefix.into(), iri.into())));
                    return Ok(());
                }
            }
        };
        drop(quads);
        Err(match &failure {
            RdfParseError::Syntax(error) if let Some((line, problem)) = located(error) => {
                Error::at_line(source, line as u64 + 1, problem)
            }
            _ => Error::at_line(source, reader.line, at_column(reader.column, &failure.to_string())),
        })
    }
}

fn name(term: Term, options: &RdfOptions<'_>) -> Result<String, String> {
    match term {
        Term::NamedNode(node) => checked(node.into_string()),
        Term::BlankNode(node) => Ok(format!("{node}{}", options.blank_suffix)),
        Term::Literal(literal) => Ok(match literal.language() {
            Some(language) => format!("\"{}\"@{language}", literal.value()),
            None => format!("\"{}\"", literal.value()),
        }),
    }
}

/// Lenient, since published dumps hold relative IRIs and odd language tags that harm nothing here.
fn parser(format: RdfFormat) -> RdfParser {
    RdfParser::from_format(format).lenient()
}

/// A lenient parser reads on to the next `>`, wherever that is.
fn checked(iri: String) -> Result<String, String> {
    if iri.bytes().fold(false, |bad, byte| bad | (byte <= b' ') | (byte == b'<')) { Err(iri) } else { Ok(iri) }
}

/// The message, if `iri` begins in `line`.
fn bad_iri(line: &str, iri: &str) -> Option<String> {
    let at = line.find(blocks::lines(iri).next()?)?;
    Some(at_column(line[..at].chars().count(), "this IRI holds a space or lacks its closing >"))
}

fn at_column(column: usize, problem: &str) -> String {
    format!("column {column}: {problem}; correct it, or set data.syntax if the file is in another syntax")
}

fn located(error: &RdfSyntaxError) -> Option<Problem> {
    let start = error.location()?.start;
    let message = error.to_string();
    let problem = message.split_once(": ").map_or(&*message, |(_, problem)| problem);
    Some((start.line as usize, at_column(start.column as usize + 1, problem)))
}

/// Replaces random labels by their order of appearance, so that a file always gives the same names.
fn numbered(mut quad: Quad, seen: &mut Names) -> Quad {
    let mut number = |node: &mut oxrdf::BlankNode| {
        if node.as_str().len() >= RANDOM_LABEL_DIGITS && node.as_str().bytes().all(|byte| byte.is_ascii_hexdigit()) {
            *node = oxrdf::BlankNode::new_unchecked(format!("[{}]", seen.intern(node.as_str())));
        }
    };
    if let oxrdf::NamedOrBlankNode::BlankNode(node) = &mut quad.subject {
        number(node);
    }
    if let Term::BlankNode(node) = &mut quad.object {
        number(node);
    }
    quad
}

/// The XML parser's errors have no position. Fed one tag at a time, it fails where this reader stands.
struct Tracked<R> {
    inner: R,
    by_tags: bool,
    line: u64,
    column: usize,
    guard: XmlGuard,
}

impl<R: BufRead> Tracked<R> {
    /// The text is UTF-8 by now, and the parser would refuse an XML declaration that names another encoding.
    fn skip_declaration(&mut self) -> io::Result<()> {
        let start = self.inner.fill_buf()?;
        match memchr::memmem::find(start, b"?>") {
            Some(end) if self.by_tags && start.starts_with(b"<?xml ") => self.read_exact(&mut vec![0; end + 2]),
            _ => Ok(()),
        }
    }
}

impl<R: BufRead> Read for Tracked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let ready = self.inner.fill_buf()?;
        let ready = &ready[..ready.len().min(buffer.len())];
        let length = self.by_tags.then(|| memchr::memchr(b'>', ready)).flatten().map_or(ready.len(), |end| end + 1);
        buffer[..length].copy_from_slice(&ready[..length]);
        if self.by_tags {
            self.guard.see(&ready[..length]).map_err(io::Error::other)?;
        }
        self.line += memchr::memchr_iter(b'\n', &ready[..length]).count() as u64;
        self.column = memchr::memrchr(b'\n', &ready[..length]).map_or(self.column + length, |end| length - end - 1);
        self.inner.consume(length);
        Ok(length)
    }
}
