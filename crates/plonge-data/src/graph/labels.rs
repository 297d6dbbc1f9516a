//! Files that give entities a label or a class.

use super::Graph;
use crate::frame::Frame;
use crate::rows::{self, Format, Record};
use crate::text::Source;
use crate::{Error, Names, Result};

/// What a heading holds if its column is the label, likeliest first.
const HEADINGS: [&str; 6] = ["label", "class", "category", "type", "group", "target"];
const ENTITY_HEADINGS: [&str; 6] = ["entity", "node", "uri", "iri", "name", "id"];

#[derive(Clone, Debug)]
pub struct Labelled {
    pub line: u64,
    pub name: String,
    /// None if the graph does not have it.
    pub entity: Option<u32>,
    pub label: String,
}

impl Graph {
    /// A row has an entity and its label. With more columns, a header must say which is the label.
    pub fn read_labels(&self, source: &Source, format: &Format) -> Result<Vec<Labelled>> {
        let mut records = Vec::new();
        rows::records(
            source,
            format,
            2,
            |_| false,
            |record, _| {
                records.push(record.clone());
                Ok(())
            },
        )?;
        let locals = std::cell::LazyCell::new(|| Locals::new(&self.entities));
        let find = |name: &str| self.summary.prefixes.find(&self.entities, name).or_else(|| locals.find(name));
        // Titles are shorter than the rows below them.
        let is_below_titles = |record: &Record| record.len() >= 2 || source.frame().is_some();
        let records = &records[records.iter().position(is_below_titles).unwrap_or(0)..];
        let holds = |record: &Record, known: &[&str], other: Option<usize>| {
            let heads = |known: &&str| {
                (0..record.len()).find(|&i| Some(i) != other && record.field(i).to_lowercase().contains(known))
            };
            known.iter().find_map(heads)
        };
        let own_header = source.frame().and_then(Frame::header);
        let first_as_header = records.first().filter(|_| source.frame().is_none()).filter(|first| {
            let label_recurs = records[1..].iter().any(|row| row.field(1) == first.field(1));
            let is_named = holds(first, &HEADINGS, None).is_some() && !first.field(0).contains("://");
            !label_recurs && (find(first.field(0)).is_none() || (is_named && ENTITY_HEADINGS.contains(&first.field(0))))
        });
        let header = own_header.as_ref().or(first_as_header);
        let rows = &records[usize::from(first_as_header.is_some())..];
        let named = header.and_then(|header| holds(header, &HEADINGS, None));
        let known_in = |column: &usize| rows.iter().take(200).filter(|row| find(row.field(*column)).is_some()).count();
        let unnamed = usize::from(header.is_some_and(|header| header.field(0).is_empty()));
        let columns = (unnamed..header.map_or(1, Record::len)).filter(|&column| Some(column) != named);
        let entity = columns.rev().max_by_key(known_in).unwrap_or(0);
        let labelled = |row: &Record| {
            let name = row.field(entity);
            let label_column = named.unwrap_or(2 * unnamed + 1 - entity.min(unnamed + 1));
            let label = row.field(label_column);
            if name.is_empty()
                || label.is_empty()
                || row.len() > header.filter(|_| named.is_some()).map_or(unnamed + 2, Record::len)
            {
                let problem = "expected an entity and its label; correct the row, or with more columns head one of them \"label\"";
                let blank = [entity, label_column].into_iter().find(|&column| row.field(column).is_empty());
                return Err(source.error_in(row.line, blank, problem));
            }
            Ok(Labelled { line: row.line, name: name.into(), entity: find(name), label: label.into() })
        };
        let all = rows.iter().map(labelled).collect::<Result<Vec<_>>>()?;
        match all.first() {
            None => Err(Error::in_file(source, "has no labels; each row should have an entity and its label")),
            Some(first) if all.iter().all(|row| row.entity.is_none()) => {
                let unknown = Error::unknown("entity", &first.name, self.entities.iter());
                Err(source.error_at(first.line, format!("the graph has none of this file's entities: {unknown}")))
            }
            Some(_) => Ok(all),
        }
    }
}

/// Names by what follows their namespace, where only one name has that ending.
pub struct Locals<'a>(foldhash::HashMap<&'a str, Option<u32>>);

impl<'a> Locals<'a> {
    pub fn new(names: &'a Names) -> Self {
        let mut locals = foldhash::HashMap::default();
        for (name, id) in names.iter().zip(0..) {
            locals.entry(super::iri::local_name(name)).and_modify(|only| *only = None).or_insert(Some(id));
        }
        Self(locals)
    }

    pub fn find(&self, local: &str) -> Option<u32> {
        *self.0.get(local)?
    }
}
