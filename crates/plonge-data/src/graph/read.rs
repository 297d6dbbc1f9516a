//! Files of triples, alone or as a folder of splits.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::iri::Prefixes;
use super::rdf::{RdfOptions, Statements};
use super::split::{Draft, Facts};
use super::{Graph, GraphSource, HeldOut, Summary, Syntax, Triple, delimited, openke};
use crate::rows::{Format, Role};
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
            "metaedge",
            "interaction",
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
    /// Whether a name is joined to the type in the column beside it. Unset, a name with two types is refused.
    pub typed_names: Option<bool>,
    /// The share of the training file that makes the missing splits, half for each. Unset, a tenth,
    /// and at most 20,000 facts a split.
    pub hold_out: Option<f64>,
    /// The graph of a run that this one grows from. What that trained on is never held out.
    pub earlier: Option<Graph>,
}

impl GraphSource {
    pub fn read(&self, options: &GraphOptions, seed: Seed) -> Result<Graph> {
        let mut reader = Reader::new(options, Statements::default(), self.openke.as_deref())?;
        let mut train = Facts::default();
        for source in &self.train {
            let mut facts = reader.read(source, Purpose::Training)?;
            facts.triples.append(&mut train.triples);
            train = facts;
        }
        let mut read_held_out = |facts: &Option<Source>, negatives: &Option<Source>| -> Result<Facts> {
            let mut read = |source: &Option<Source>| {
                source.as_ref().map_or(Ok(Facts::default()), |source| reader.read(source, Purpose::Evaluation))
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

/// What the facts of a file are for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Training,
    Evaluation,
}

impl<'a> Reader<'a> {
    /// `openke` is the folder of the names, if the files hold OpenKE's ids.
    fn new(options: &'a GraphOptions, mut all: Statements, openke: Option<&Path>) -> Result<Self> {
        let encoding = options.format.encoding.as_deref();
        let ids = |folder| openke::Ids::read(folder, encoding, &mut all.entities, &mut all.relations);
        let openke = openke.map(ids).transpose()?;
        Ok(Self { options, all, summary: Summary::default(), openke })
    }

    fn read(&mut self, source: &Source, purpose: Purpose) -> Result<Facts> {
        let Self { options, all, summary, openke } = self;
        let encoding = options.format.encoding.as_deref();
        match (openke, options.syntax.map_or_else(|| Syntax::of(source, encoding), Ok)?) {
            (Some(ids), _) => {
                let (triples, reading) = ids.triples(source, encoding, [&all.entities, &all.relations])?;
                summary.files.push(reading);
                Ok(Facts { triples, ..Facts::default() })
            }
            (None, Syntax::Rows) => delimited::read(source, options, purpose, all, summary),
            (None, syntax) => {
                let earlier = summary.rdf_files.len();
                let blank_suffix = if earlier == 0 { String::new() } else { format!("/{}", earlier + 1) };
                let rdf_options = RdfOptions { encoding, literals: options.literals, blank_suffix };
                summary.rdf_files.push(all.read(source, syntax, &rdf_options)?);
                Ok(Facts { triples: std::mem::take(&mut all.triples), ..Facts::default() })
            }
        }
    }
}

/// The facts and the false triples of one file, without those of the excluded relations. New names are
/// added to those of `graph`.
pub fn read_labelled(path: &Path, options: &GraphOptions, graph: &mut Graph) -> Result<HeldOut> {
    let mut reader = Reader::new(options, Statements::default(), openke::folder_of(path))?;
    reader.summary.rdf_files.clone_from(&graph.summary.rdf_files);
    let Facts { triples, negatives, .. } = reader.read(&path.into(), Purpose::Evaluation)?;

    // The run's own data may have had a header that this file lacks.
    let is_fact = |row: &Vec<String>| {
        let known = |names: &Names| row.iter().filter(|name| names.id(name).is_some()).count();
        known(&graph.relations) >= 1 && known(&graph.entities) >= 2
    };
    if options.format.header == Some(true)
        && path.is_file()
        && reader.summary.files.iter().flat_map(|file| &file.header).any(is_fact)
    {
        let format = Format { header: Some(false), ..options.format.clone() };
        return read_labelled(path, &GraphOptions { format, ..options.clone() }, graph);
    }

    let Statements { entities, relations, .. } = &reader.all;
    let prefixes = &graph.summary.prefixes;
    let excluded: Vec<&str> = options.exclude.iter().map(|name| prefixes.meant(relations, name)).collect();
    let mut in_graph = |triples: Vec<Triple>| {
        let named = triples.into_iter().map(|triple| triple.names(entities, relations));
        named
            .filter(|[_, relation, _]| !excluded.contains(relation))
            .map(|[head, relation, tail]| Triple {
                head: graph.entities.intern(head),
                relation: graph.relations.intern(relation),
                tail: graph.entities.intern(tail),
            })
            .collect()
    };
    Ok(HeldOut { facts: in_graph(triples), negatives: in_graph(negatives) })
}
