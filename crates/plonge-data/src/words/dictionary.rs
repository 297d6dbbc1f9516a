//! Pairs of a word and its translation.

use crate::rows::{self, Delimiter, Format, Record};
use crate::text::Source;
use crate::{Error, Result};

/// What a header calls the two columns.
const HEADINGS: &str = "source target src tgt trg word word1 word2 translation first second en de fr es it pt nl ru zh ja \
    english german french spanish italian portuguese dutch russian chinese japanese foreign";

#[derive(Clone, Debug, Default)]
pub struct Dictionary {
    /// As they are written, phrases included.
    pub pairs: Vec<[String; 2]>,
    /// Rows of three or more words with only spaces between them, which cannot be cut in two.
    pub uncut_phrases: usize,
}

pub(super) fn is_heading(field: &str) -> bool {
    let field = field.to_lowercase().replace([' ', '_'], "");
    HEADINGS.split(' ').any(|heading| heading == field || field.strip_suffix("word") == Some(heading))
}

pub(super) fn is_header(record: &Record) -> bool {
    record.field(0) != record.field(1) && is_heading(record.field(0)) && is_heading(record.field(1))
}

impl Dictionary {
    pub fn read(source: &Source, format: &Format) -> Result<Self> {
        if format.columns.is_some() || source.frame().is_some() {
            let role = |name| rows::Role { name, headings: &[], may_be_empty: false, is_name: true };
            let mut pairs = Vec::new();
            rows::read(source, format, &[role("word"), role("translation")], |row| {
                if let Some(extra) = row.extra.filter(|_| format.columns.is_none()) {
                    return Err(format!("a third column holds {extra:?}; give only a word and its translation"));
                }
                pairs.push(row.fields.map(str::to_owned));
                Ok(())
            })?;
            return Ok(Self { pairs, uncut_phrases: 0 });
        }
        let mut dictionary = Self::default();
        let mut may_be_header = format.header != Some(false);
        rows::records(
            source,
            format,
            2,
            |record| format.header != Some(false) && is_header(record),
            |record, delimiter| {
                let mut fields: Vec<&str> = record.fields().collect();
                // Some dictionaries mix rows that have a tab with rows that have a space.
                let by_spaces =
                    delimiter == Some(Delimiter::Space) || (delimiter == Some(Delimiter::Tab) && fields.len() == 1);
                if by_spaces {
                    fields = fields.iter().flat_map(|field| field.split_ascii_whitespace()).collect();
                }
                match fields[..] {
                    [word, translation] if !word.is_empty() => {
                        let is_known = is_header(record);
                        if !(std::mem::take(&mut may_be_header) && (is_known || format.header == Some(true))) {
                            dictionary.pairs.push([word.into(), translation.into()]);
                        }
                    }
                    [_, _, _, ..] if by_spaces => dictionary.uncut_phrases += 1,
                    [_, _, extra, ..] => {
                        return Err(format!("a third column holds {extra:?}; pick two with data.columns"));
                    }
                    _ => return Err("expected a word and its translation; complete or remove the row".into()),
                }
                Ok(())
            },
        )?;
        if dictionary.pairs.is_empty() {
            return Err(Error::in_file(
                source,
                "has no row of two words; put a tab between a word and its translation, or pick two columns with data.columns",
            ));
        }
        Ok(dictionary)
    }
}
