//! A graph from facts by name. Every reader feeds this.

use super::iri::Prefixes;
use super::node_table;
use super::rdf::Statements;
use super::split::{Draft, Facts};
use crate::graph::{Graph, GraphOptions, GraphSource, Nodes, Summary, Triple};
use crate::rows::Format;
use crate::text::{IN_MEMORY, Source};
use crate::{Error, Result, Seed, Split};

/// Collects facts. Their order and their repeats make no difference.
///
/// Any iterator of `[head, relation, tail]` can be collected into one, and a [`GraphSource`] converts into one.
#[derive(Default)]
pub struct GraphBuilder {
    /// The names of all splits.
    pub(super) all: Statements,
    pub(super) train: Facts,
    pub(super) valid: Facts,
    pub(super) test: Facts,
    pub(super) summary: Summary,
    /// What errors call the data, if it comes from a file.
    pub(super) source: Option<String>,
    /// Why the first fact that cannot be used is wrong.
    pub(super) fault: Option<String>,
    /// Files or frames, which are read once the options are known.
    pub(super) unread: Option<GraphSource>,
    /// In place of that of the options.
    nodes: Option<Source>,
}

impl From<GraphSource> for GraphBuilder {
    fn from(source: GraphSource) -> Self {
        Self { unread: Some(source), ..Self::default() }
    }
}

impl GraphBuilder {
    fn triple(&mut self, names: [&str; 3]) -> Triple {
        // Questions are trimmed too, so a name with spaces around it could never be asked about.
        let [head, relation, tail] = names.map(str::trim);
        if [head, relation, tail].contains(&"") {
            self.fault.get_or_insert_with(|| format!("the fact {names:?} has an empty name; leave it out"));
        }
        let [head, tail] = [head, tail].map(|name| self.all.entities.intern(name));
        Triple { head, relation: self.all.relations.intern(relation), tail }
    }

    pub(super) fn held_out(&mut self, split: Split) -> &mut Facts {
        match split {
            Split::Valid => &mut self.valid,
            Split::Test => &mut self.test,
        }
    }

    /// Adds `[head, relation, tail]`. A split that is given no facts of its own is drawn from these.
    pub fn add(&mut self, fact: [&str; 3]) {
        let triple = self.triple(fact);
        self.train.triples.push(triple);
    }

    /// Like [`GraphBuilder::add`], with a positive number that multiplies the fact's loss. Other facts weigh 1.
    pub fn add_weighted(&mut self, fact: [&str; 3], weight: f32) {
        if !(weight.is_normal() && weight > 0.0) {
            self.fault.get_or_insert_with(|| format!("the weight of {fact:?} is {weight}; give a positive number"));
        }
        self.train.weights.resize(self.train.triples.len(), 1.0);
        self.train.weights.push(weight);
        self.add(fact);
    }

    /// Adds a fact that is evaluated and never trained on.
    pub fn hold_out(&mut self, split: Split, fact: [&str; 3]) {
        let triple = self.triple(fact);
        self.held_out(split).triples.push(triple);
    }

    /// Adds a triple that is known to be false, for triple classification.
    pub fn add_false(&mut self, split: Split, triple: [&str; 3]) {
        let triple = self.triple(triple);
        self.held_out(split).negatives.push(triple);
    }

    /// Gives an entity a label, a type or both, or a relation a label. An entity may have several types.
    pub fn describe(&mut self, name: &str, label: Option<&str>, type_name: Option<&str>) {
        self.all.aside.describe(name.trim(), label, type_name);
        self.summary.described += 1;
    }

    /// Takes labels and types from a table, as `data.nodes` does.
    #[must_use]
    pub fn with_nodes(self, nodes: Option<Source>) -> Self {
        Self { nodes, ..self }
    }

    /// Numbers the names and draws the missing splits, once all is read.
    pub(super) fn finish(self, options: &GraphOptions, seed: Seed) -> Result<Graph> {
        let Self { all, mut train, mut valid, mut test, summary, source, fault, nodes, .. } = self;
        let refuse = |problem: &str| Error::in_file(source.as_deref().unwrap_or(IN_MEMORY), problem);
        if let Some(fault) = fault {
            return Err(refuse(&fault));
        }
        if !train.weights.is_empty() {
            train.weights.resize(train.triples.len(), 1.0);
        }
        let Statements { entities, relations, aside, prefixes, .. } = all;
        let mut draft =
            Draft { entities, relations, aside, summary: Summary { prefixes: Prefixes(prefixes), ..summary } };
        if let Some(table) = nodes.as_ref().or(options.nodes.as_ref()) {
            let format = Format { encoding: options.format.encoding.clone(), ..Format::default() };
            let names = [&draft.entities, &draft.relations];
            draft.summary.described += node_table::read(table, &format, names, &mut draft.aside)?;
        } else if let Some(earlier) = options.earlier.as_ref().filter(|earlier| earlier.summary.described > 0) {
            draft.aside.describe_like(&earlier.aside);
            draft.summary.described += earlier.summary.described;
        }
        draft.aim_at(&options.target, [&mut valid, &mut test])?;
        draft.exclude(&options.exclude, [&mut train, &mut valid, &mut test])?;
        let is_trained = |name: &&String| {
            draft.relations.id(name).is_some_and(|id| train.triples.iter().any(|fact| fact.relation == id))
        };
        if let Some(name) = draft.summary.targets.iter().find(|name| !is_trained(name)) {
            return Err(refuse(&format!(
                "data.target names {name:?}, which has no facts to train on; name another, or take it out of data.exclude"
            )));
        }
        if train.triples.is_empty() {
            return Err(refuse(match (draft.summary.rdf_files.is_empty(), draft.summary.excluded_facts) {
                (_, 1..) => "holds no facts but those of data.exclude",
                (true, 0) => "holds no facts; each row should have a head, a relation and a tail",
                (false, 0) => "links no two resources; to make its literals entities, set data.literals=true",
            }));
        }
        let mut graph = draft.finish(train, valid, test, options, seed);
        if graph.train.is_empty() {
            return Err(refuse(
                "every fact is also a validation or test fact, and those are never trained on; give separate splits",
            ));
        }
        if let Some(earlier) = &options.earlier {
            graph.follow(earlier, &options.exclude).map_err(|problem| refuse(&problem))?;
        }
        graph.nodes = Nodes::of(&graph).into();
        Ok(graph)
    }
}

impl<S: AsRef<str>> FromIterator<[S; 3]> for GraphBuilder {
    fn from_iter<I: IntoIterator<Item = [S; 3]>>(facts: I) -> Self {
        let mut builder = Self::default();
        for fact in facts {
            builder.add(fact.each_ref().map(AsRef::as_ref));
        }
        builder
    }
}
