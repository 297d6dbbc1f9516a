//! The models of databases.

use plonge_data::rows::Format;
use plonge_data::tables::{Sheet, Table, read_sheet};
use plonge_data::text::Source;
use plonge_data::{FileOptions, VectorSet};
use plonge_engine::Error;
use plonge_engine::answer::Wanted;
use plonge_engine::guard::Output;
use plonge_engine::vectors::Vectors;
use plonge_hierarchy::Picture;
use plonge_tables::TablesRun;
use plonge_words::bilingual::Language;

use super::{EvaluationOptions, Exhibit, Terms, Trained, each};
use crate::Result;
use crate::figures::Evaluation;
use crate::kind::Kind;
use crate::query::{Query, Reply};
use crate::questions::{self, Question};

fn read_new_rows<M>(model: &TablesRun<M>, source: &Source, reading: &FileOptions) -> Result<Sheet> {
    // The headings must be the table's own, so there is no doubt which row they are in.
    let format = reading.format().or(Format { header: model.config.data.header.or(Some(true)), ..Format::default() });
    Ok(read_sheet(source, &format)?)
}

impl<M> Trained for TablesRun<M> {
    fn kind(&self) -> Kind {
        Kind::Database
    }

    fn terms(&self, query: &Query) -> Result<Option<Terms<'_>>> {
        let terms = Terms { asked: Vec::new(), answers: Some(self.candidates()) };
        Ok(matches!(query, Query::Blanks | Query::Rows { .. }).then_some(terms))
    }

    fn answer(&self, queries: &[&Query], wanted: &Wanted) -> Result<Vec<Result<Reply>>> {
        let fill = |query: &Query| {
            let Query::Rows { columns, rows } = query else { return self.fill_blanks(wanted) };
            let headings: Vec<&str> = columns.iter().map(String::as_str).collect();
            self.fill_rows(&Table::of_rows("the new rows", &headings, rows)?, wanted)
        };
        Ok(each(queries, |query| fill(query).map(Reply::Completions)))
    }

    fn read_questions(&self, source: &Source, reading: &FileOptions, _: Language) -> Result<Vec<Question>> {
        Ok(vec![questions::new_rows(&read_new_rows(self, source, reading)?.table)])
    }

    fn write_filled(
        &self,
        new_rows: Option<&Source>,
        reading: &FileOptions,
        wanted: &Wanted,
        out: &Output,
    ) -> Result<usize> {
        let new = new_rows.map(|source| read_new_rows(self, source, reading)).transpose()?;
        self.check_output(out, new.is_some())?;
        let completions = match &new {
            Some(new) => self.fill_rows(&new.table, wanted)?,
            None => self.fill_blanks(wanted)?,
        };
        self.write_filled(new.as_ref(), &completions, out).map(|()| completions.len())
    }

    fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        self.vectors(set)
    }

    fn evaluate(&self, options: &EvaluationOptions) -> Result<Evaluation> {
        options.check(self.kind())?;
        if options.file.is_some() {
            return Err(Error::usage(
                "a database is evaluated on rows of its own; name them with data.test when you train",
            ));
        }
        Ok(Evaluation::Database(options.split, self.evaluate(options.split)?.into()))
    }

    fn exhibits(&self) -> Result<Vec<Exhibit>> {
        Ok(self.attention().map(|svg| Exhibit::Attention { svg }).into_iter().collect())
    }

    fn draw(&self, picture: &Picture) -> Result<String> {
        let refusal = "of a database only RelBERT's attention is drawn, with no centre or zoom";
        self.attention().filter(|_| *picture == Picture::default()).ok_or_else(|| Error::Unsupported(refusal.into()))
    }
}
