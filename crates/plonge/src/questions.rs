//! Files and frames of questions.

use plonge_data::rows::{self, Format, Reading, Role};
use plonge_data::tables::Table;
use plonge_data::text::Source;
use plonge_data::{FileOptions, graph, hierarchy};
use plonge_engine::Result;
use plonge_words::bilingual::Language;

use crate::query::Query;

/// A query, and where in its file it begins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub line: u64,
    pub query: Query,
}

/// How to read questions to a model whose data was read as `trained`.
pub(crate) fn format(options: &FileOptions, trained: Option<&Reading>) -> Format {
    Format { role_headings: trained.map(|file| file.role_headings.clone()).unwrap_or_default(), ..options.format() }
}

/// A triple on each row, with `?` or nothing for any missing part.
pub(crate) fn triples(source: &Source, format: &Format) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    rows::read(source, format, &graph::ROLES.map(|role| Role { may_be_empty: true, ..role }), |row| {
        if let Some(extra) = row.extra {
            return Err(format!("a fourth column holds {extra:?}; a question has only a head, a relation and a tail"));
        }
        let parts = row.fields.map(|field| Some(field).filter(|&field| !field.is_empty() && field != "?"));
        let query = Query::of_triple(parts).ok_or("a question needs at least two of head, relation and tail")?;
        questions.push(Question { line: row.line, query });
        Ok(())
    })?;
    Ok(questions)
}

/// A child and a parent on each row. In a frame one of them may be missing, which asks for it.
pub(crate) fn edges(source: &Source, format: &Format) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    let may_be_empty = source.frame().is_some();
    rows::read(source, format, &hierarchy::ROLES.map(|role| Role { may_be_empty, ..role }), |row| {
        if let Some(extra) = row.extra {
            return Err(format!("a third column holds {extra:?}; a question has only a child and a parent"));
        }
        let [child, parent] = row.fields.map(|field| Some(field).filter(|field| !field.is_empty()));
        let query = Query::of_edge(child, parent).ok_or("a question needs a child or a parent")?;
        questions.push(Question { line: row.line, query });
        Ok(())
    })?;
    Ok(questions)
}

/// One word on each row, which `about_word` asks about, or the three words of an analogy.
pub(crate) fn words(
    source: &Source,
    format: &Format,
    language: Language,
    about_word: impl Fn(String) -> Query,
) -> Result<Vec<Question>> {
    const MIXED: &str = "every row must have one word, or every row the three words of an analogy";
    let mut questions: Vec<Question> = Vec::new();
    let has_header = |_: &_| false;
    rows::records(source, format, 1, has_header, |record, _| {
        let query = match record.fields().filter(|&word| word != "?").collect::<Vec<_>>()[..] {
            [word] => about_word(word.into()),
            [a, b, c] => Query::Analogy { words: [a, b, c].map(str::to_owned), language },
            _ => return Err(MIXED.into()),
        };
        if questions.first().is_some_and(|first| first.query.form() != query.form()) {
            return Err(MIXED.into());
        }
        questions.push(Question { line: record.line, query });
        Ok(())
    })?;
    Ok(questions)
}

/// New rows are one question, since each may be in another's context.
pub(crate) fn new_rows(table: &Table) -> Question {
    let cells = |row| table.columns.iter().map(|column| column.text(row).unwrap_or_default().to_owned()).collect();
    let columns = table.columns.iter().map(|column| column.name.clone()).collect();
    Question { line: 1, query: Query::Rows { columns, rows: (0..table.rows()).map(cells).collect() } }
}
