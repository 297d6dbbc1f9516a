//! What kind of thing a column holds, from its name and its values.

use rayon::prelude::*;

use super::key_names::ends_in_id;
use super::{Column, Conventions, Database, Kind, Notation, Overrides};
use crate::tables::blanks::NO_QUANTITY;
use crate::{Result, name_words};

/// A column with one of these words in its name holds labels, however much they look like numbers.
const LABEL_WORDS: [&str; 14] = [
    "id",
    "key",
    "code",
    "zip",
    "zipcode",
    "postcode",
    "postal",
    "postalcode",
    "plz",
    "phone",
    "fax",
    "isbn",
    "sku",
    "extension",
];

/// A kind is judged on this many cells.
const SAMPLE: usize = 2000;

/// Returns a doubt that the values leave.
fn infer(column: &mut Column, given: Option<Kind>, conventions: Conventions) -> Option<String> {
    let values = || column.values.iter().filter(|value| !NO_QUANTITY.contains(value));
    let (notation, doubt) = Notation::of(values(), conventions);
    let filled = || {
        (0..column.cells.len() as u32).filter_map(|row| column.text(row)).filter(|value| !NO_QUANTITY.contains(value))
    };
    let sample: Vec<&str> = filled().step_by(filled().count().div_ceil(SAMPLE).max(1)).collect();
    let share = |fits: &dyn Fn(&str) -> bool| {
        sample.iter().filter(|value| fits(value)).count() as f64 / sample.len().max(1) as f64
    };
    let name = name_words(&column.name);
    let is_label = name.iter().any(|word| LABEL_WORDS.contains(&word.as_str()))
        || (ends_in_id(&column.name) && share(&|value| value.parse::<u64>().is_ok()) > 0.95)
        || values()
            .any(|value| value.len() > 1 && value.starts_with('0') && value.bytes().all(|byte| byte.is_ascii_digit()));
    let kind = given.unwrap_or(if column.kind == Kind::Ignored || column.values.is_empty() {
        Kind::Ignored
    } else if share(&|value| notation.date(value).is_some()) > 0.95 {
        Kind::Date
    } else if !is_label && share(&|value| notation.number(value).is_some()) > 0.95 {
        Kind::Number
    } else if column.is_unique() && (is_label || ends_in_id(&column.name)) {
        Kind::Key
    } else if !is_label
        && (column.values.len() > 30 || 2 * column.values.len() > column.cells.len())
        && share(&|value| value.contains(' ')) > 0.2
    {
        Kind::Text
    } else {
        Kind::Category
    });
    let doubt = doubt
        .into_iter()
        .find(|&(of, _)| of == kind)
        .map(|(_, doubt)| format!("is read as categories, because {doubt}"));
    let is_unread = |value: &&str| match kind {
        Kind::Number => notation.number(value).is_none(),
        Kind::Date => notation.date(value).is_none(),
        _ => false,
    };
    let unread = values().find(is_unread).map(|value| {
        format!("has cells such as {value:?} that are not quantities like the others, and count as blank")
    });
    let has_marks = column.values.iter().any(|value| NO_QUANTITY.contains(&value));
    let is_quantity = |value: &str| notation.number(value).or_else(|| notation.date(value)).is_some();
    if has_marks && (matches!(kind, Kind::Number | Kind::Date) || share(&is_quantity) > 0.95) {
        *column = column.filtered(|_, text| !NO_QUANTITY.contains(&text));
    }
    column.kind = if doubt.is_some() { Kind::Category } else { kind };
    column.notation = notation;
    doubt.or(unread)
}

pub(super) fn settle(database: &mut Database, overrides: &Overrides) -> Result<()> {
    let mut given: Vec<Vec<Option<Kind>>> =
        database.tables.iter().map(|table| vec![None; table.columns.len()]).collect();
    let linked = database.links.iter().flat_map(|link| [(link.child, &link.columns), (link.parent, &link.keys)]);
    let primary = database.tables.iter().map(|table| &table.primary_key).enumerate().filter(|(_, key)| key.len() == 1);
    for (table, columns) in linked.chain(primary) {
        columns.iter().for_each(|&column| given[table][column] = Some(Kind::Key));
    }
    let Overrides { key, category, number, date, text, .. } = overrides;
    for (names, kind) in
        [(key, Kind::Key), (category, Kind::Category), (number, Kind::Number), (date, Kind::Date), (text, Kind::Text)]
    {
        names.iter().try_for_each(|name| database.find(name).map(|id| given[id.table][id.column] = Some(kind)))?;
    }
    for (table, given) in database.tables.iter_mut().zip(given) {
        let name = &table.name;
        let doubt = |(column, given): (&mut Column, Option<Kind>)| {
            infer(column, given, overrides.conventions).map(|doubt| format!("{name}.{} {doubt}", column.name))
        };
        database.notes.extend(table.columns.par_iter_mut().zip(given).filter_map(doubt).collect::<Vec<_>>());
    }
    Ok(())
}
