//! Files of triples, alone or as a folder of splits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::iri::Prefixes;
use super::rdf::{RdfOptions, Statements};
use super::split::{Draft, Facts};
use super::{Graph, GraphSource, HeldOut, Summary, Syntax, Triple, openke};
use crate::rows::{self, Format, Reading, Role};
use crate::text::Source;
use crate::{Error, Names, Result, Seed};

pub const ROLES: [Role; 3] = [
    Role {
        name: "head",
        headings: &["head", "subject", "source", "subj", "src", "from", "start", "entity1", "node1", "e1", "h", "s"],
        may_be_empty: false,
    },
    Role {
        name: "relation",
        headings: &[
            "relation",
            "predicate",
            "relationship",
            "rel",
            "pred",
            "property",
            "edge",
            "type",
            "label",
            "r",
            "p",
        ],
        may_be_empty: false,
    },
    Role {
        name: "tail",
        headings: &[
            "tail",
            "object",
            "target",
            "obj",
            "dst",
            "destination",
            "to",
            "end",
            "entity2",
            "node2",
            "e2",
            "t",
            "o",
        ],
        may_be_empty: false,
    },
];

/// What a fourth column means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ExtraColumn {
    /// `1` or `true` for a fact; `0`, `-1` or `false` for a false triple.
    Label,
    /// A positive number that multiplies the fact's loss.
    Weight,
    Ignore,
}

#[derive(Clone, Debug, Default)]
pub struct GraphOptions {
    pub format: Format,
    /// Unset, each file shows its own.
    pub syntax: Option<Syntax>,
    /// Whether RDF literals become entities.
    pub literals: bool,
    /// Relations whose facts are set aside.
    pub exclude: Vec<String>,
    /// Unset, a fourth column is a label in held-out files and is refused in the training file.
    pub extra_column: Option<ExtraColumn>,
    /// The share of the training file that makes the missing splits, half for each. Unset, a tenth,
    /// and at most 20,000 facts a split.
    pub hold_out: Option<f64>,
    /// The graph of a run that this one grows from. What that trained on is never held out.
    pub earlier: Option<Graph>,
}

impl GraphSource {
    pub fn read(&self, options: &GraphOptions, seed: Seed) -> Result<Graph> {
        let mut reader = Reader { options, all: Statements::default(), summary: Summary::default(), openke: None };
        if let Some(folder) = &self.openke {
            let Statements { entities, relations, .. } = &mut reader.all;
            reader.openke = Some(openke::Ids::read(folder, options.format.encoding.as_deref(), entities, relations)?);
        }
        let mut train = Facts::default();
        for source in &self.train {
            let mut facts = reader.read(source, options.extra_column)?;
            facts.triples.append(&mut train.triples);
            train = facts;
        }
        let mut read_held_out = |facts: &Option<Source>, negatives: &Option<Source>| -> Result<Facts> {
            let mut read = |source: &Option<Source>| {
                source.as_ref().map_or(Ok(Facts::default()), |source| {
                    reader.read(source, options.extra_column.or(Some(ExtraColumn::Label)))
                })
            };
            let (mut facts, listed) = (read(facts)?, read(negatives)?);
            facts.negatives.extend(listed.triples.into_iter().chain(listed.negatives));
            Ok(facts)
        };
        let mut valid = read_held_out(&self.valid, &self.valid_negatives)?;
        let mut test = read_held_out(&self.test, &self.test_negatives)?;
        let Reader { all: Statements { entities, relations, aside, prefixes, .. }, summary, .. } = reader;
        let mut draft =
            Draft { entities, relations, aside, summary: Summary { prefixes: Prefixes(prefixes), ..summary } };
        draft.exclude(&options.exclude, [&mut train, &mut valid, &mut test])?;
        if train.triples.is_empty() {
            let problem = match (draft.summary.rdf_files.is_empty(), draft.summary.excluded_facts) {
                (_, 1..) => "holds no facts but those of data.exclude",
                (true, 0) => "holds no facts; each line should have a head, a relation and a tail",
                (false, 0) => "links no two resources; to make its literals entities, set data.literals=true",
            };
            return Err(Error::in_file(&self.train[0], problem));
        }
        let mut graph = draft.finish(train, valid, test, options, seed);
        if graph.train.is_empty() {
            return Err(Error::in_file(
                &self.train[0],
                "every fact is also a validation or test fact, and those are never trained on; give separate splits",
            ));
        }
        if let Some(earlier) = &options.earlier {
            graph.follow(earlier, &options.exclude).map_err(|problem| Error::in_file(&self.train[0], problem))?;
        }
        Ok(graph)
    }
}

/// Reads one file after another into one set of names.
struct Reader<'a> {
    options: &'a GraphOptions,
    all: Statements,
    summary: Summary,
    openke: Option<openke::Ids>,
}

impl Reader<'_> {
    fn read(&mut self, source: &Source, extra_column: Option<ExtraColumn>) -> Result<Facts> {
        let Self { options: GraphOptions { format, syntax, literals, .. }, all, summary, openke } = self;
        let encoding = format.encoding.as_deref();
        let (facts, reading) = match (openke, syntax.map_or_else(|| Syntax::of(source, encoding), Ok)?) {
            (Some(ids), _) => {
                let (triples, reading) = ids.triples(source, encoding, [&all.entities, &all.relations])?;
                (Facts { triples, ..Facts::default() }, reading)
            }
            (None, Syntax::Rows) => read_facts(source, format, extra_column, &mut all.entities, &mut all.relations)?,
            (None, syntax) => {
                let earlier = summary.rdf_files.len();
                let blank_suffix = if earlier == 0 { String::new() } else { format!("/{}", earlier + 1) };
                summary.rdf_files.push(all.read(
                    source,
                    syntax,
                    &RdfOptions { encoding, literals: *literals, blank_suffix },
                )?);
                return Ok(Facts { triples: std::mem::take(&mut all.triples), ..Facts::default() });
            }
        };
        summary.files.push(reading);
        Ok(facts)
    }
}

/// The facts and the false triples of one file, with new names added to those of `graph`.
pub fn read_labelled(source: &Source, encoding: Option<String>, graph: &mut Graph) -> Result<HeldOut> {
    let options = GraphOptions { format: Format { encoding, ..Format::default() }, ..GraphOptions::default() };
    let (mut all, summary) =
        (Statements::default(), Summary { rdf_files: graph.summary.rdf_files.clone(), ..Summary::default() });
    (all.entities, all.relations) = (graph.entities.clone(), graph.relations.clone());
    let mut reader = Reader { options: &options, all, summary, openke: None };
    let Facts { triples, negatives, .. } = reader.read(source, Some(ExtraColumn::Label))?;
    (graph.entities, graph.relations) = (reader.all.entities, reader.all.relations);
    Ok(HeldOut { facts: triples, negatives })
}

fn read_facts(
    source: &Source,
    format: &Format,
    extra_column: Option<ExtraColumn>,
    entities: &mut Names,
    relations: &mut Names,
) -> Result<(Facts, Reading)> {
    let mut facts = Facts::default();
    let mut labelled = None;
    let reading = rows::read(source, format, &ROLES, |row| {
        let [head, relation, tail] = row.fields;
        let triple =
            Triple { head: entities.intern(head), relation: relations.intern(relation), tail: entities.intern(tail) };
        let unexplained = |extra| {
            format!(
                "a fourth column holds {extra:?}; set data.extra_column to \"label\", \"weight\" or \"ignore\", or quote a name that holds the delimiter"
            )
        };
        match (extra_column, row.extra) {
            (None, Some(extra)) => return Err(unexplained(extra)),
            (Some(ExtraColumn::Label), label) => {
                if *labelled.get_or_insert(label.is_some()) != label.is_some() {
                    return Err("only some rows have a fourth column; give every row a label, or none".into());
                }
                match label.map(str::to_lowercase).as_deref() {
                    None | Some("1" | "+1" | "1.0" | "true") => {}
                    Some("0" | "-1" | "0.0" | "-1.0" | "false") => {
                        facts.negatives.push(triple);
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
                facts.weights.push(parsed.ok_or_else(|| {
                    format!("the weight {:?} is not a positive number such as 0.5", weight.unwrap_or_default())
                })?);
            }
            (None, None) | (Some(ExtraColumn::Ignore), _) => {}
        }
        facts.triples.push(triple);
        Ok(())
    })?;
    Ok((facts, reading))
}
