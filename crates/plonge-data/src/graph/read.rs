//! Files and frames of triples, alone or as a folder of splits.

use std::path::Path;

use super::rdf::{RdfOptions, Statements};
use super::split::Facts;
use super::{Graph, GraphSource, HeldOut, ROLES, Syntax, Triple, delimited, openke};
use crate::graph::options::Purpose;
use crate::graph::{GraphBuilder, GraphOptions};
use crate::rows::{self, Format};
use crate::text::Source;
use crate::{Error, Names, Result, Seed, Split};

impl GraphSource {
    pub fn read(&self, options: &GraphOptions, seed: Seed) -> Result<Graph> {
        GraphBuilder::from(self.clone()).build(options, seed)
    }

    fn read_into(&self, builder: GraphBuilder, options: &GraphOptions) -> Result<GraphBuilder> {
        let mut reader = Reader::new(builder, options, self.openke.as_deref())?;
        reader.builder.source = Some(self.train[0].to_string());
        for source in &self.train {
            let facts = reader.read(source, Purpose::Training)?;
            reader.builder.train.append(facts);
        }
        let held_out =
            [(Split::Valid, &self.valid, &self.valid_negatives), (Split::Test, &self.test, &self.test_negatives)];
        for (split, facts, negatives) in held_out {
            if let Some(source) = facts {
                let facts = reader.read(source, Purpose::Evaluation)?;
                reader.builder.held_out(split).append(facts);
            }
            if let Some(source) = negatives {
                let listed = reader.read(source, Purpose::Evaluation)?;
                reader.builder.held_out(split).negatives.extend(listed.triples.into_iter().chain(listed.negatives));
            }
        }
        Ok(reader.builder)
    }
}

impl GraphBuilder {
    /// Reads its source if it has one, numbers the names and draws the missing splits.
    pub fn build(mut self, options: &GraphOptions, seed: Seed) -> Result<Graph> {
        match self.unread.take() {
            Some(source) => source.read_into(self, options)?.finish(options, seed),
            None => self.finish(options, seed),
        }
    }
}

/// Reads one file after another into one set of names.
struct Reader<'a> {
    options: &'a GraphOptions,
    builder: GraphBuilder,
    openke: Option<openke::Ids>,
}

impl<'a> Reader<'a> {
    /// `openke` is the folder of the names, if the files hold OpenKE's ids.
    fn new(mut builder: GraphBuilder, options: &'a GraphOptions, openke: Option<&Path>) -> Result<Self> {
        let all = &mut builder.all;
        let encoding = options.format.encoding.as_deref();
        let ids = |folder| openke::Ids::read(folder, encoding, &mut all.entities, &mut all.relations);
        let openke = openke.map(ids).transpose()?;
        Ok(Self { options, builder, openke })
    }

    fn read(&mut self, source: &Source, purpose: Purpose) -> Result<Facts> {
        let Self { options, builder: GraphBuilder { all, summary, .. }, openke } = self;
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
pub fn read_labelled(source: &Source, options: &GraphOptions, graph: &mut Graph) -> Result<HeldOut> {
    let mut reader = Reader::new(GraphBuilder::default(), options, source.path().and_then(openke::folder_of))?;
    reader.builder.summary.rdf_files.clone_from(&graph.summary.rdf_files);
    let Facts { triples, negatives, .. } = reader.read(source, Purpose::Evaluation)?;

    // The run's own data may have had a header that this file lacks.
    let is_fact = |row: &Vec<String>| {
        let known = |names: &Names| row.iter().filter(|name| names.id(name).is_some()).count();
        known(&graph.relations) >= 1 && known(&graph.entities) >= 2
    };
    if options.format.header == Some(true)
        && !source.is_stream()
        && reader.builder.summary.files.iter().flat_map(|file| &file.header).any(is_fact)
    {
        let format = Format { header: Some(false), ..options.format.clone() };
        return read_labelled(source, &GraphOptions { format, ..options.clone() }, graph);
    }

    let Statements { entities, relations, .. } = &reader.builder.all;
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

/// An error about a `name` in a file of facts, with the first line that has it if the file is one of rows.
pub fn error_about(source: &Source, options: &GraphOptions, name: &str, problem: impl ToString) -> Error {
    let mut line = None;
    if !source.is_stream() && Syntax::by_extension(source).is_none() {
        let find = |row: rows::Row<'_, 3>| {
            line = line.or(row.fields.contains(&name).then_some(row.line));
            Ok(())
        };
        rows::read(source, &options.format, &ROLES, find).ok();
    }
    let problem = problem.to_string();
    line.map_or_else(|| Error::in_file(source, &problem), |line| source.error_at(line, &problem))
}
