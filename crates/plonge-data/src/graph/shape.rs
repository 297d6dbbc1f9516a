//! Whether rows that were read as facts have the shape of facts. Each refusal names the setting that decides.

use super::Triple;
use super::rdf::Statements;
use crate::Names;
use crate::rows::{Record, check_first_row, is_number};

/// With fewer facts, a first row that shares no name with them may be chance.
const FEWEST_OTHERS: usize = 10;

/// A relation column with this many values, and this many times as many as the tails, holds entities.
const MANY_RELATIONS: usize = 20;
const RELATIONS_PER_TAIL: usize = 10;

pub(super) fn check_width(first_rows: &[Record]) -> Result<(), String> {
    if !first_rows.is_empty() && first_rows.iter().all(|row| row.written() == 2) {
        return Err("has two columns, and a fact has a head, a relation and a tail; for a network use --model poincare --set data.undirected=true, and for children and their parents --model poincare. Or add a column with the relation".into());
    }
    Ok(())
}

/// The distinct names of one column.
struct Values<'a> {
    names: &'a Names,
    is_used: Vec<bool>,
    count: usize,
}

impl<'a> Values<'a> {
    fn new(names: &'a Names, ids: impl Iterator<Item = u32>) -> Self {
        let mut is_used = vec![false; names.len()];
        ids.for_each(|id| is_used[id as usize] = true);
        Self { names, count: is_used.iter().filter(|&&is_used| is_used).count(), is_used }
    }

    fn iter(&self) -> impl Iterator<Item = &str> {
        self.names.iter().zip(&self.is_used).filter_map(|(name, &is_used)| is_used.then_some(name))
    }

    fn shared_with(&self, other: &Self) -> usize {
        self.iter().filter(|name| other.names.id(name).is_some_and(|id| other.is_used[id as usize])).count()
    }

    fn are_numbers(&self) -> bool {
        self.iter().all(is_number)
    }

    /// Whether two columns draw on the same names.
    fn overlaps(&self, other: &Self) -> bool {
        let shared = self.shared_with(other);
        shared >= 2 && 2 * shared > self.count.min(other.count)
    }
}

/// `positions` are the columns that were taken for the roles, from 0, and `headings` theirs if that decided it.
pub(super) fn check_roles(
    facts: &[Triple],
    all: &Statements,
    positions: [usize; 3],
    headings: Option<[String; 3]>,
) -> Result<(), String> {
    let heads = Values::new(&all.entities, facts.iter().map(|fact| fact.head));
    let relations = Values::new(&all.relations, facts.iter().map(|fact| fact.relation));
    let tails = Values::new(&all.entities, facts.iter().map(|fact| fact.tail));
    let [head, relation, tail] = positions.map(|position| position + 1);
    let as_read = format!("if the columns are right as they are, use --set 'data.columns=[{head},{relation},{tail}]'");
    let network = |[a, b]: [usize; 2], numbers: usize| {
        Err(format!(
            "columns {a} and {b} hold nodes and column {numbers} only numbers, so this looks like a network of {} weighted edges; for that use --model poincare --set 'data.columns=[{a},{b}]' --set data.undirected=true. If the numbers are relations, use --set 'data.columns=[{a},{numbers},{b}]'",
            facts.len()
        ))
    };
    if let Some([_, heading, _]) = headings {
        let names_relation = super::ROLES[1].headings.iter().any(|known| heading.starts_with(known) && known.len() > 1);
        let is_weight = heading.len() > 1 && !names_relation && relations.are_numbers() && !facts.is_empty();
        return if is_weight { network([head, tail], relation) } else { Ok(()) };
    }

    // Relations that are numbered share their names with entities that are, and that says nothing.
    let is_like = |column: &Values<'_>| relations.overlaps(column) && !relations.are_numbers();
    let is_apart = |column: &Values<'_>, other: &Values<'_>| 10 * column.shared_with(other) < column.count;
    let outnumbers = |column: &Values<'_>| relations.count >= MANY_RELATIONS.max(RELATIONS_PER_TAIL * column.count);
    let has_fractions = || tails.iter().any(|name| name.contains('.'));
    let tails_are_odd = (is_like(&heads) && is_apart(&tails, &heads)) || outnumbers(&tails);
    if tails.are_numbers()
        && (tails_are_odd || (relations.overlaps(&heads) && is_apart(&tails, &heads) && has_fractions()))
    {
        return network([head, relation], tail).map_err(|problem| format!("{problem}; {as_read}"));
    }
    if tails_are_odd && tails.count <= relations.count {
        return Err(format!(
            "{} of the {} relations are also heads, and only {} of the {} tails, so the tail seems to come before the relation; if so use --set 'data.columns=[{head},{tail},{relation}]', and {as_read}",
            relations.shared_with(&heads),
            relations.count,
            tails.shared_with(&heads),
            tails.count
        ));
    }
    let heads_are_odd =
        (is_like(&tails) && is_apart(&heads, &tails)) || (outnumbers(&heads) && relations.overlaps(&tails));
    if heads_are_odd && heads.count <= relations.count {
        return Err(format!(
            "{} of the {} relations are also tails, and only {} of the {} heads, so the relation seems to come first; if so use --set 'data.columns=[{relation},{head},{tail}]', and {as_read}",
            relations.shared_with(&tails),
            relations.count,
            heads.shared_with(&tails),
            heads.count
        ));
    }
    Ok(())
}

/// The first row, if its names occur nowhere else. One that may well be a header is refused.
pub(super) fn lone_first_row(facts: &[Triple], all: &Statements) -> Result<Option<Vec<String>>, String> {
    let Some((first, others)) = facts.split_first().filter(|(_, others)| others.len() >= FEWEST_OTHERS) else {
        return Ok(None);
    };
    let ends = [first.head, first.tail];
    if others
        .iter()
        .any(|fact| fact.relation == first.relation || ends.contains(&fact.head) || ends.contains(&fact.tail))
    {
        return Ok(None);
    }
    let mut relation_uses = vec![0u32; all.relations.len()];
    others.iter().for_each(|fact| relation_uses[fact.relation as usize] += 1);
    let mut entity_uses = vec![0u32; all.entities.len()];
    others.iter().flat_map(|fact| [fact.head, fact.tail]).for_each(|entity| entity_uses[entity as usize] += 1);
    let is_apart = |fact: &&Triple| {
        relation_uses[fact.relation as usize] == 1
            && [fact.head, fact.tail].iter().all(|&end| entity_uses[end as usize] == 1)
    };
    let row: Vec<String> = first.names(&all.entities, &all.relations).map(str::to_owned).into();
    check_first_row(&row, others.iter().filter(is_apart).count(), others.len())?;
    Ok(Some(row))
}
