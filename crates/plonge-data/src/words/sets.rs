//! Files that word vectors are judged on. Their kind is read from their rows.

use super::Dictionary;
use super::dictionary::{is_header, is_heading};
use crate::frame::Frame;
use crate::rows::{self, Delimiter, Format, Record};
use crate::text::Source;
use crate::{Error, Result};

/// What headers call the rating, likeliest first.
const RATING_HEADINGS: [&str; 6] = ["simlex", "mean", "average", "score", "sim", "rating"];

const HEADER_DEPTH: usize = 30;

#[derive(Clone, Debug, PartialEq)]
pub struct RatedPair {
    pub words: [String; 2],
    pub rating: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AnalogySection {
    pub name: String,
    /// a is to b as c is to d.
    pub questions: Vec<[String; 4]>,
}

#[derive(Clone, Debug)]
pub enum WordSet {
    Similarity(Vec<RatedPair>),
    Analogies(Vec<AnalogySection>),
    Translations(Dictionary),
}

fn number(field: &str) -> Option<f64> {
    field.replace(',', ".").parse().ok().filter(|number: &f64| number.is_finite())
}

impl WordSet {
    pub fn read(source: &Source, format: &Format) -> Result<Self> {
        let mut records = Vec::new();
        let delimiter = rows::records(source, format, 2, is_header, |record, _| {
            records.push(record.clone());
            Ok(())
        })?;
        let most = |fits: &dyn Fn(&Record) -> bool| 2 * records.iter().filter(|row| fits(row)).count() >= records.len();
        let at_line = |(line, problem): (u64, String)| source.error_at(line, problem);
        if records.is_empty() {
            Err(Error::in_file(source, "is empty; give rated pairs of words, analogies, or a dictionary"))
        } else if format.columns.is_some() {
            Dictionary::read(source, format).map(Self::Translations)
        } else if most(&has_rating)
            || (names_columns(&records[0]) && most(&|record| record.len() > 2 && number(record.field(0)).is_some()))
        {
            records.splice(..0, source.frame().and_then(Frame::header).filter(names_columns));
            rated_pairs(&records).map(Self::Similarity).map_err(at_line)
        } else if most(&|record| record.len() == 4) {
            analogies(&records).map(Self::Analogies).map_err(at_line)
        } else if delimiter != Some(Delimiter::Space) || most(&|record| record.len() == 2) {
            Dictionary::read(source, format).map(Self::Translations)
        } else {
            Err(Error::in_file(
                source,
                "is no evaluation set: a row must have two words and a rating, the four words of an analogy, or a word and its translation",
            ))
        }
    }
}

fn has_rating(record: &Record) -> bool {
    record.fields().skip(2).any(|field| number(field).is_some())
}

fn names_columns(record: &Record) -> bool {
    let is_known =
        |field: &str| is_heading(field) || RATING_HEADINGS.iter().any(|known| field.to_lowercase().contains(known));
    record.len() >= 3 && record.fields().any(is_known) && record.fields().all(|field| number(field).is_none())
}

fn rated_pairs(records: &[Record]) -> Result<Vec<RatedPair>, (u64, String)> {
    let header = records.iter().take_while(|record| !has_rating(record)).take(HEADER_DEPTH).position(names_columns);
    // Without a header, only a line of one field is a title.
    let start = header.map_or(records.iter().take_while(|record| record.len() == 1).count(), |at| at + 1);
    let header = header.map(|at| &records[at]);
    let rows = &records[start..];
    let Some(sample) = rows.iter().find(|row| row.fields().any(|field| number(field).is_some())) else {
        return Ok(Vec::new());
    };
    // pandas and R write their row numbers first, under an empty heading.
    let unnamed = usize::from(header.is_some_and(|header| header.field(0).is_empty()));
    let first = header.and_then(|header| header.fields().position(is_heading)).unwrap_or(unnamed);
    let is_rating = |&column: &usize| number(sample.field(column)).is_some();
    let columns = || (0..sample.len()).filter(|column| !(first..first + 2).contains(column)).filter(is_rating);
    let named =
        |known: &&str| columns().find(|&i| header.is_some_and(|header| header.field(i).to_lowercase().contains(known)));
    let column = RATING_HEADINGS.iter().find_map(named).or_else(|| columns().find(|&i| i > first)).unwrap_or(first + 2);
    let pair = |row: &Record| {
        let words = [first, first + 1].map(|i| row.field(i).to_owned());
        let rating = number(row.field(column)).filter(|_| words.iter().all(|word| !word.is_empty()));
        let problem = "expected two words and a rating such as 4.5; correct or remove the row";
        Ok(RatedPair { words, rating: rating.ok_or((row.line, problem.into()))? })
    };
    rows.iter().map(pair).collect()
}

fn analogies(records: &[Record]) -> Result<Vec<AnalogySection>, (u64, String)> {
    let mut sections = vec![AnalogySection { name: "unnamed".into(), questions: Vec::new() }];
    for record in records {
        let fields: Vec<String> = record.fields().map(str::to_owned).collect();
        if let Some(name) = fields.join(" ").strip_prefix(':') {
            sections.push(AnalogySection { name: name.trim().into(), questions: Vec::new() });
        } else {
            let problem = "expected the four words of an analogy, or `: section`; correct or remove the row";
            let question = fields.try_into().map_err(|_| (record.line, problem.into()))?;
            sections.last_mut().expect("there is a first section").questions.push(question);
        }
    }
    sections.retain(|section| !section.questions.is_empty());
    Ok(sections)
}
