//! Primary and foreign keys: inferred from names and values where none is declared, and then overridden.

use super::key_names::subject;
use super::{BLANK, ColumnId, Database, Link, Overrides, Table};
use crate::{Error, Result, name_words};

/// Whether `subject` is the table's name, or its singular, perhaps after a qualifier.
fn is_about(subject: &str, table: &Table, exactly: bool) -> bool {
    let name = name_words(&table.name).concat();
    let singulars = [
        name.strip_suffix("ies").map(|stem| format!("{stem}y")),
        name.strip_suffix("es").map(Into::into),
        name.strip_suffix('s').map(Into::into),
    ];
    singulars
        .into_iter()
        .flatten()
        .chain([name])
        .any(|name| subject == name || (!exactly && name.len() > 2 && subject.ends_with(&name)))
}

fn primary_key(table: &Table) -> Option<usize> {
    let rank = |i: usize| {
        let subject = subject(&table.columns[i].name).filter(|_| table.columns[i].is_unique())?;
        Some((!subject.is_empty() && !is_about(&subject, table, true), subject == "row", i))
    };
    (0..table.columns.len()).filter_map(rank).min().map(|(.., i)| i)
}

/// The unique column that `id` refers to: its name must point there, and most of its cells must be found there.
fn link_from(database: &Database, id: ColumnId) -> Option<Link> {
    let own = &database[id];
    let table = &database.tables[id.table];
    let name = name_words(&database[id].name).concat();
    let about = subject(&own.name).unwrap_or_else(|| name.clone());
    if ["", "row"].contains(&about.as_str()) || (own.is_unique() && is_about(&about, table, true)) {
        return None;
    }
    let is_key_like = subject(&own.name).is_some();
    let fit = |key: ColumnId| {
        let parent = &database.tables[key.table];
        let is_primary = parent.primary_key == [key.column];
        let names_table = is_primary && is_about(&about, parent, false);
        let names_key = is_key_like
            && name.ends_with(&name_words(&database[key].name).concat())
            && subject(&database[key].name).is_some_and(|of| !of.is_empty());
        let names_own_table = key.table == id.table
            && is_primary
            && ["parent", "manager", "reportsto", "supervisor"].contains(&about.as_str());
        // Of two tables that are one to one, the smaller refers to the larger.
        let is_larger = !own.is_unique() || (parent.rows(), key.table) > (table.rows(), id.table);
        if key == id || !(names_table || names_own_table || (names_key && is_larger)) {
            return None;
        }
        let link = Link { child: id.table, columns: vec![id.column], parent: key.table, keys: vec![key.column] };
        let found = database.parents(&link).iter().filter(|&&row| row != BLANK).count();
        (2 * found > own.cells.iter().filter(|&&value| value != BLANK).count())
            .then_some(((names_table, found, is_primary), link))
    };
    let may_be_key = |key: &ColumnId| {
        database[*key].is_unique() && (is_key_like || database.tables[key.table].primary_key == [key.column])
    };
    database.columns().filter(may_be_key).filter_map(fit).max_by_key(|(fit, _)| *fit).map(|(_, link)| link)
}

fn parse_link(database: &Database, text: &str) -> Result<Link> {
    let malformed =
        || Error::in_file("schema.links", format!("{text:?} is not like \"orders.customer -> customers.id\""));
    let side = |list: &str| -> Result<(usize, Vec<usize>)> {
        let ids = list.split(',').map(|name| database.find(name)).collect::<Result<Vec<_>>>()?;
        let columns = ids.iter().map(|id| (id.table == ids[0].table).then_some(id.column)).collect::<Option<_>>();
        Ok((ids[0].table, columns.ok_or_else(malformed)?))
    };
    let (from, to) = text.split_once("->").ok_or_else(malformed)?;
    let (child, columns) = side(from)?;
    let (parent, keys) = side(to)?;
    if columns.len() == keys.len() { Ok(Link { child, columns, parent, keys }) } else { Err(malformed()) }
}

pub(super) fn settle(database: &mut Database, overrides: &Overrides) -> Result<()> {
    let primary = overrides.primary_keys.iter().map(|name| database.find(name)).collect::<Result<Vec<_>>>()?;
    for (i, table) in database.tables.iter_mut().enumerate() {
        let given: Vec<usize> = primary.iter().filter(|id| id.table == i).map(|id| id.column).collect();
        if !given.is_empty() {
            table.primary_key = given;
        } else if table.primary_key.is_empty() {
            table.primary_key.extend(primary_key(table));
        }
    }
    if database.links.is_empty() {
        database.links = database.columns().filter_map(|id| link_from(database, id)).collect();
    }
    let given = overrides.links.iter().map(|text| parse_link(database, text)).collect::<Result<Vec<_>>>()?;
    let dropped = overrides.not_links.iter().map(|name| database.find(name)).collect::<Result<Vec<_>>>()?;
    database.links.retain(|link| {
        let is_replaced = given.iter().any(|new| (new.child, &new.columns) == (link.child, &link.columns));
        !is_replaced && !dropped.iter().any(|id| id.table == link.child && link.columns.contains(&id.column))
    });
    database.links.extend(given);
    database.links.sort_by(|a, b| (a.child, &a.columns).cmp(&(b.child, &b.columns)));
    database.links.dedup();
    Ok(())
}
