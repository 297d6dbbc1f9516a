//! Facts from the rows of a delimited file.

use foldhash::{HashMap, HashSet};

use super::rdf::Statements;
use super::split::Facts;
use super::{ExtraColumn, GraphOptions, ROLES, Summary, Triple, shape};
use crate::graph::options::Purpose;
use crate::rows::{Reader, Record, Row, simplify};
use crate::text::Source;
use crate::{Error, Names, Result};

/// Adds the file's names to `all`, and how it was read to `summary`.
pub(super) fn read(
    source: &Source,
    options: &GraphOptions,
    purpose: Purpose,
    all: &mut Statements,
    summary: &mut Summary,
) -> Result<Facts> {
    let refuse = |problem: String| Error::in_file(source, problem);
    let format = &options.format;
    let reader = Reader::open(source, format, &ROLES)?;
    let positions = reader.positions();
    let headings = reader.headings();
    let is_neo4j = reader.header().is_some_and(is_neo4j_export);
    if is_neo4j && format.columns.is_none() {
        return Err(refuse(format!(
            "is a Neo4j export, with rows of nodes and rows of relationships; to read the relationships, with nodes named by their ids, use --set 'data.columns={}'",
            reader.columns_setting()
        )));
    }
    if purpose == Purpose::Training {
        shape::check_width(&reader.first_rows()).map_err(refuse)?;
    }
    let mut types = reader.header().and_then(|header| Types::new(header, positions));
    if options.typed_names == Some(true) && types.is_none() && purpose == Purpose::Training {
        return Err(refuse("data.typed_names needs columns such as head_type and tail_type; leave it out".into()));
    }

    let extra_column = options.extra_column.or((purpose == Purpose::Evaluation).then_some(ExtraColumn::Label));
    let needs_weights =
        extra_column == Some(ExtraColumn::Weight) && purpose == Purpose::Training && source.frame().is_some();
    let mut facts = Facts::default();
    let mut is_labelled = None;
    let mut waiting = Waiting::default();
    let is_wanted = |record: &Record| {
        let is_node = is_neo4j && positions.iter().all(|&position| record.field(position).is_empty());
        summary.node_rows += usize::from(is_node);
        !is_node
    };
    let reading = reader.read(is_wanted, |row| {
        if needs_weights && row.extra.is_none() {
            return Err("the weight is missing; fill it in or remove the row".into());
        }
        let [head, relation, tail] = row.fields;
        let [head, tail] = match (&mut types, options.typed_names) {
            (Some(types), Some(true)) => {
                let entities = types.joined(&row).map(|name| all.entities.intern(&name));
                types.noted(&row, entities)
            }
            (Some(types), None) => types.noted(&row, [head, tail].map(|name| all.entities.intern(name))),
            _ => [head, tail].map(|name| waiting.push(name)),
        };
        let triple = Triple { head, relation: all.relations.intern(relation), tail };
        facts.add(triple, extra_column, &row, &mut is_labelled)?;
        if waiting.ends.len() >= Waiting::MOST {
            waiting.number(&mut all.entities, &mut facts);
        }
        Ok(())
    })?;
    waiting.number(&mut all.entities, &mut facts);

    if let Some(types) = types {
        types.check(&all.entities).map_err(refuse)?;
        if purpose == Purpose::Training {
            types.describe(all);
        }
    }
    if purpose == Purpose::Training && format.columns.is_none() {
        shape::check_roles(&facts.triples, all, positions, headings).map_err(refuse)?;
    }
    if purpose == Purpose::Training && format.header.is_none() && reading.header.is_none() {
        summary.suspected_header = shape::lone_first_row(&facts.triples, all).map_err(refuse)?;
    }
    summary.files.push(reading);
    Ok(facts)
}

/// The entities of the latest rows, which are numbered together. Until then their facts hold places in this list.
#[derive(Default)]
struct Waiting {
    text: String,
    ends: Vec<usize>,
    /// How many facts and false triples have their real ids.
    numbered: [usize; 2],
}

impl Waiting {
    const MOST: usize = 512;

    fn push(&mut self, name: &str) -> u32 {
        self.text.push_str(name);
        self.ends.push(self.text.len());
        self.ends.len() as u32 - 1
    }

    fn number(&mut self, entities: &mut Names, facts: &mut Facts) {
        if self.ends.is_empty() {
            return;
        }
        let starts = std::iter::once(&0).chain(&self.ends);
        let names: Vec<&str> = starts.zip(&self.ends).map(|(&start, &end)| &self.text[start..end]).collect();
        let ids = entities.intern_each(&names);
        for (triples, numbered) in [&mut facts.triples, &mut facts.negatives].into_iter().zip(&mut self.numbered) {
            for triple in &mut triples[*numbered..] {
                triple.head = ids[triple.head as usize];
                triple.tail = ids[triple.tail as usize];
            }
            *numbered = triples.len();
        }
        self.text.clear();
        self.ends.clear();
    }
}

/// APOC writes nodes and relationships into one file, under these headings.
fn is_neo4j_export(header: &Record) -> bool {
    ["_id", "_start", "_end", "_type"].iter().all(|&heading| header.fields().any(|field| field == heading))
}

impl Facts {
    /// `is_labelled` is whether the rows before this one had a fourth column.
    fn add(
        &mut self,
        triple: Triple,
        meaning: Option<ExtraColumn>,
        row: &Row<'_, 3>,
        is_labelled: &mut Option<bool>,
    ) -> Result<(), String> {
        let extra = row.extra;
        let or_quote = if row.record.is_of_frame() { "" } else { ", or quote a name that holds the delimiter" };
        let unexplained = |extra| {
            format!(
                "a fourth column holds {extra:?}; set data.extra_column to \"label\", \"weight\" or \"ignore\"{or_quote}"
            )
        };
        match (meaning, extra) {
            (None, Some(extra)) => return Err(unexplained(extra)),
            (Some(ExtraColumn::Label), label) => {
                if *is_labelled.get_or_insert(label.is_some()) != label.is_some() {
                    return Err("only some rows have a fourth column; give every row a label, or none".into());
                }
                match label.map(str::to_lowercase).as_deref() {
                    None | Some("1" | "+1" | "1.0" | "true") => {}
                    Some("0" | "-1" | "0.0" | "-1.0" | "false") => {
                        self.negatives.push(triple);
                        return Ok(());
                    }
                    Some(other) => {
                        return Err(format!("not a label (1, 0, -1, true or false): {}", unexplained(other)));
                    }
                }
            }
            (Some(ExtraColumn::Weight), weight) => {
                // Held-out files of a weighted graph may go without.
                let parsed = weight
                    .map_or(Some(1.0), |weight| weight.parse().ok())
                    .filter(|weight: &f32| weight.is_normal() && *weight > 0.0);
                self.weights.push(parsed.ok_or_else(|| {
                    format!("the weight {:?} is not a positive number such as 0.5", weight.unwrap_or_default())
                })?);
            }
            (None, None) | (Some(ExtraColumn::Ignore), _) => {}
        }
        self.triples.push(triple);
        Ok(())
    }
}

/// The columns that give the type of the head and of the tail, as `head_type` does beside `head` or `head_id`.
/// Where each type counts its ids from 0, an id alone names several entities.
struct Types {
    columns: [usize; 2],
    headings: [String; 2],
    names: Names,
    /// The first type of each entity, and the entities that have another.
    first: HashMap<u32, u32>,
    ambiguous: HashSet<u32>,
}

impl Types {
    fn new(header: &Record, [head, relation, tail]: [usize; 3]) -> Option<Self> {
        let type_of = |own: usize| {
            let heading = simplify(header.field(own));
            let stem = ["id", "idx", "index", "name"].iter().find_map(|ending| heading.strip_suffix(ending));
            let is_its_type = |&column: &usize| {
                let other = simplify(header.field(column));
                let rest = other.strip_prefix(stem.unwrap_or(&heading));
                rest.is_some_and(|rest| ["type", "nodetype", "kind", "class", "category"].contains(&rest))
            };
            (0..header.len()).filter(|column| ![head, relation, tail].contains(column)).find(is_its_type)
        };
        let columns = [type_of(head)?, type_of(tail)?];
        Some(Self {
            columns,
            headings: columns.map(|column| header.field(column).to_owned()),
            names: Names::default(),
            first: HashMap::default(),
            ambiguous: HashSet::default(),
        })
    }

    /// The head and the tail as `TYPE:NAME`.
    fn joined(&self, row: &Row<'_, 3>) -> [String; 2] {
        [0, 1].map(|end| format!("{}:{}", row.record.field(self.columns[end]), row.fields[2 * end]))
    }

    /// Notes the types of the row's `entities`, and gives those back.
    fn noted(&mut self, row: &Row<'_, 3>, entities: [u32; 2]) -> [u32; 2] {
        for (entity, column) in entities.into_iter().zip(self.columns) {
            let name = row.record.field(column);
            let id = self.names.intern(name);
            if !name.is_empty() && *self.first.entry(entity).or_insert(id) != id {
                self.ambiguous.insert(entity);
            }
        }
        entities
    }

    fn describe(&self, all: &mut Statements) {
        for (name, entity) in all.entities.iter().zip(0..) {
            all.aside.describe(name, None, self.first.get(&entity).map(|&own| self.names.name(own)));
        }
    }

    fn check(&self, entities: &Names) -> Result<(), String> {
        let Some(&example) = self.ambiguous.iter().min() else { return Ok(()) };
        let [head, tail] = &self.headings;
        Err(format!(
            "{} names occur with two values of {head} and {tail}, such as {:?}; if those are different entities, use --set data.typed_names=true to name each TYPE:NAME, and if they are the same --set data.typed_names=false",
            self.ambiguous.len(),
            entities.name(example)
        ))
    }
}
