//! Files of questions.

use std::path::Path;

use plonge_data::rows::{self, Format, Role};
use plonge_data::tables::Table;
use plonge_data::{graph, hierarchy};
use plonge_engine::Result;
use plonge_words::bilingual::Language;

use crate::query::Query;

/// A query, and where in its file it begins.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    pub line: u64,
    pub query: Query,
}

/// A triple on each row, with `?` or nothing for any missing part.
pub(crate) fn triples(path: &Path, format: &Format) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    rows::read(&path.into(), format, &graph::ROLES.map(|role| Role { may_be_empty: true, ..role }), |row| {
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

/// A child and a parent on each row.
pub(crate) fn edges(path: &Path, format: &Format) -> Result<Vec<Question>> {
    let mut questions = Vec::new();
    rows::read(&path.into(), format, &hierarchy::ROLES.map(|role| Role { may_be_empty: false, ..role }), |row| {
        if let Some(extra) = row.extra {
            return Err(format!("a third column holds {extra:?}; a question has only a child and a parent"));
        }
        let [child, parent] = row.fields.map(str::to_owned);
        questions.push(Question { line: row.line, query: Query::IsA { child, parent } });
        Ok(())
    })?;
    Ok(questions)
}

/// One word on each row, which `about_word` asks about, or the three words of an analogy.
pub(crate) fn words(
    path: &Path,
    format: &Format,
    language: Language,
    about_word: impl Fn(String) -> Query,
) -> Result<Vec<Question>> {
    const MIXED: &str = "every row must have one word, or every row the three words of an analogy";
    let mut questions: Vec<Question> = Vec::new();
    let has_header = |_: &_| false;
    rows::records(&path.into(), format, 1, has_header, |record, _| {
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
