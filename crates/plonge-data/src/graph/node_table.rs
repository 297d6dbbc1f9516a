//! The table of `data.nodes`: an id, its label and its type on each row.

use foldhash::HashMap;

use super::{Aside, iri};
use crate::frame::Frame;
use crate::rows::{self, Format, Record, simplify};
use crate::text::Source;
use crate::{Error, Names, Result};

/// The headings of each column, likeliest first. Each may also begin with "node" or "entity".
const IDS: [&str; 8] = ["id", "identifier", "uri", "iri", "curie", "key", "index", ""];
const LABELS: [&str; 7] = ["name", "label", "preflabel", "displayname", "title", "caption", "symbol"];
const TYPES: [&str; 6] = ["type", "kind", "category", "class", "labels", "group"];

/// Rows that are read to find the column of ids.
const PROBED_ROWS: usize = 10_000;

struct Layout {
    id: usize,
    label: Option<usize>,
    type_name: Option<usize>,
}

fn columns_headed(header: &Record, known: &[&str]) -> Vec<usize> {
    let is_headed = |column: usize, wanted: &str| {
        let heading = simplify(header.field(column));
        // Neo4j's labels are types.
        let heading = if header.field(column) == ":LABEL" { "labels" } else { &heading };
        let own = ["node", "entity"].iter().find_map(|start| heading.strip_prefix(start));
        !heading.is_empty() && own.unwrap_or(heading) == wanted
    };
    known.iter().flat_map(|wanted| (0..header.len()).filter(move |&column| is_headed(column, wanted))).collect()
}

impl Layout {
    /// A graph may go by names as well as by ids, so a heading counts only if its column names many entities.
    fn of_header(header: &Record, rows: &[Record], is_entity: impl Fn(&str) -> bool) -> Self {
        let entities_in = |&column: &usize| {
            let spread = rows.iter().step_by(rows.len().div_ceil(PROBED_ROWS).max(1));
            spread.filter(|row| is_entity(row.field(column))).count()
        };
        let types = columns_headed(header, &TYPES);
        let fullest =
            (0..header.len()).filter(|column| !types.contains(column)).rev().max_by_key(entities_in).unwrap_or(0);
        let is_full = |column: &usize| 2 * entities_in(column) >= entities_in(&fullest);
        let id = columns_headed(header, &IDS).into_iter().find(is_full).unwrap_or(fullest);
        let label = columns_headed(header, &LABELS).into_iter().find(|&column| column != id);
        // Graph databases call a type a label. Beside a name, such a column has few values.
        let has_few_values = |&column: &usize| {
            Some(column) != label && 4 * rows.iter().map(|row| row.field(column)).collect::<Names>().len() <= rows.len()
        };
        let type_name =
            types.first().copied().or_else(|| columns_headed(header, &["label"]).into_iter().find(has_few_values));
        Self { id, label, type_name }
    }
}

/// Adds to `aside` what the table says of these `entities` and `relations`. Returns how many of them it lists.
pub(super) fn read(
    source: &Source,
    format: &Format,
    [entities, relations]: [&Names; 2],
    aside: &mut Aside,
) -> Result<usize> {
    let is_entity = |name: &str| entities.id(name).is_some();
    let is_header = |record: &Record| {
        !record.fields().any(is_entity)
            && [&LABELS[..], &TYPES].iter().any(|known| !columns_headed(record, known).is_empty())
    };
    let mut records = Vec::new();
    rows::records(source, format, 2, is_header, |record, _| {
        records.push(record.clone());
        Ok(())
    })?;
    let header = match source.frame() {
        Some(frame) => Frame::header(frame),
        None => records.first().is_some_and(is_header).then(|| records.remove(0)),
    };
    let layout = match &header {
        Some(header) => Layout::of_header(header, &records, is_entity),
        None => Layout { id: 0, label: Some(1), type_name: Some(2) },
    };
    if layout.label.or(layout.type_name).is_none() {
        return Err(Error::in_file(source, "has neither labels nor types; head a column \"label\" or \"type\""));
    }

    let mut listed = HashMap::<String, Option<&str>>::default();
    let mut unlisted = None;
    for row in &records {
        if header.is_none() && !(2..=3).contains(&row.len()) {
            let problem = "expected an id, a label and a type; correct the row, or head the columns id, label and type";
            return Err(source.error_at(row.line, problem));
        }
        let cell = |column: Option<usize>| column.map(|column| row.field(column)).filter(|cell| !cell.is_empty());
        let type_name = cell(layout.type_name);
        let id = row.field(layout.id);
        // Under `data.typed_names` an entity is TYPE:ID.
        let name = type_name.map(|own| format!("{own}:{id}")).filter(|name| is_entity(name)).unwrap_or(id.into());
        if is_entity(&name) || relations.id(&name).is_some() {
            let label = cell(layout.label);
            if *listed.entry(name.clone()).or_insert(label) != label && header.is_none() {
                let problem =
                    format!("{id:?} has a second label; give each id one, or head the columns id, label and type");
                return Err(source.error_at(row.line, problem));
            }
            aside.describe(&name, label, type_name);
        } else {
            unlisted = unlisted.or(Some(row));
        }
    }
    if records.is_empty() {
        return Err(Error::in_file(source, "has no rows; each should have an id, a label and a type"));
    }
    if let Some(row) = unlisted.filter(|_| !listed.keys().any(|name| is_entity(name))) {
        let unknown = Error::unknown("entity", row.field(layout.id), entities.iter());
        let problem = format!(
            "the graph has none of this table's ids ({unknown}); spell them as the facts do, in a column headed id"
        );
        return Err(source.error_at(row.line, problem));
    }
    Ok(listed.len())
}

impl Aside {
    /// The relation of a label that the user gave, in place of a language.
    pub(super) const GIVEN_LABEL: &str = "@@";

    pub(super) fn describe(&mut self, name: &str, label: Option<&str>, type_name: Option<&str>) {
        label.into_iter().for_each(|label| self.add([name, Self::GIVEN_LABEL, label]));
        type_name.into_iter().for_each(|type_name| self.add([name, iri::TYPE, type_name]));
    }

    /// Takes over what [`Aside::describe`] added to `earlier`.
    pub(super) fn describe_like(&mut self, earlier: &Self) {
        let is_given = |[_, relation, _]: &[&str; 3]| [Self::GIVEN_LABEL, iri::TYPE].contains(relation);
        earlier.iter().filter(is_given).for_each(|names| self.add(names));
    }
}
