//! The edges of a delimited file or a frame, as they are written.

use super::{HierarchyOptions, ROLES};
use crate::graph::Syntax;
use crate::hierarchy::builder::EdgeFile;
use crate::hierarchy::{Hierarchy, HierarchyBuilder};
use crate::rows::{Reader, Record, is_number};
use crate::tables::plain_key;
use crate::text::Source;
use crate::{Error, Names, Result, Seed};

/// What programs write for a parent that is not there.
const NO_PARENT: [&str; 9] = ["NULL", "null", "\\N", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>"];
/// These are names too, as NA is of North America. They mean the same only as the one root, above numbered nodes
/// or above a single node.
const NO_PARENT_OR_NAME: [&str; 6] = ["NA", "None", "none", "nil", "-", "-1"];

/// Headings that say which end an edge starts from, and not which end is the parent.
const ENDS: [&str; 6] = ["source", "src", "from", "id1", "node1", "node2"];

impl Hierarchy {
    pub fn read(source: &Source, options: &HierarchyOptions, seed: Seed) -> Result<Self> {
        HierarchyBuilder::from(source.clone()).build(options, seed)
    }
}

impl HierarchyBuilder {
    /// Reads its source if it has one, closes the edges transitively unless they are a network, and draws the splits.
    pub fn build(mut self, options: &HierarchyOptions, seed: Seed) -> Result<Hierarchy> {
        if let Some(source) = self.unread.take() {
            self.read(&source, options)?;
        }
        self.finish(options, seed)
    }

    fn read(&mut self, source: &Source, options: &HierarchyOptions) -> Result<()> {
        let format = &options.format;
        if Syntax::of(source, format.encoding.as_deref())? != Syntax::Rows {
            return Err(Error::in_file(
                source,
                "is RDF, such as an OWL or SKOS ontology; save its edges as CSV, as with the SPARQL query `SELECT ?child ?parent WHERE { ?child rdfs:subClassOf|skos:broader ?parent FILTER isIRI(?parent) }`. To embed all its facts, use --model complex",
            ));
        }
        let reader = Reader::open(source, format, &ROLES)?;
        if format.columns.is_none() && are_paths(reader.first_lines(), &reader.first_rows()) {
            return Err(Error::in_file(
                source,
                r#"lists paths such as A > B > C; save each path with its parent, as with `awk -F ' > ' '{gsub(/^[0-9]+( - |,|\t)|["\r]/, ""); p = $1; for (i = 2; i <= NF; i++) {print p " > " $i "\t" p; p = p " > " $i}}' FILE > edges.tsv`"#,
            ));
        }
        if format.columns.is_none() && reader.first_lines().next().is_some_and(|line| line.contains("\t|\t")) {
            return Err(Error::in_file(
                source,
                "has a bar between tabs, as NCBI's nodes.dmp does; use --set 'data.columns=[1,3]'",
            ));
        }
        let header = reader.header().cloned();
        let is_end = |heading: &String| ENDS.iter().any(|end| heading.starts_with(end));
        let names_parents = reader.headings().is_some_and(|headings| !headings.iter().any(is_end));
        let positions = reader.positions();
        let or_quote = if source.frame().is_some() { "" } else { "; or quote a name that holds the delimiter" };

        let mut without_parent = Vec::new();
        let reading = reader.read(|_| true, |row| {
            if let Some(extra) = row.extra {
                let [child, parent] = row.positions.map(|position| position + 1);
                return Err(format!(
                    "a third column holds {extra:?}; a row has one child and its parent. If columns {child} and {parent} are those, use --set 'data.columns=[{child},{parent}]'{or_quote}"
                ));
            }
            let is_missing = header.as_ref().is_some_and(|header| row.record.is_missing_in_r(row.positions[1], header));
            match row.fields {
                [root, _] if is_missing => self.add(root, "<NA>"),
                [root, ""] => without_parent.push((row.line, root.to_owned())),
                [child, parent] => self.add(child, parent),
            }
            Ok(())
        })?;
        let mut file =
            EdgeFile { source: source.clone(), reading, without_parent, lone_nodes: 0, positions, names_parents };
        if options.undirected != Some(true) {
            self.mend_roots(&mut file);
        }
        self.file = Some(file);
        Ok(())
    }

    /// A parent column with gaps gives roots that are none: `NULL`, and from pandas `7.0` for the node 7.
    fn mend_roots(&mut self, file: &mut EdgeFile) {
        let names = &self.names;
        let mut is_child = vec![false; names.len()];
        self.pairs.iter().for_each(|&[child, _]| is_child[child as usize] = true);
        let mut meant: Vec<u32> = (0..names.len() as u32).collect();
        let mut roots = Vec::new();
        for root in (0..names.len() as u32).filter(|&node| !is_child[node as usize]) {
            let plain = plain_key(names.name(root));
            let has_own_row = |node: &u32| is_child[*node as usize];
            match names.id(plain).filter(has_own_row) {
                Some(node) => meant[root as usize] = node,
                None => roots.push(root),
            }
        }
        let is_mark = |&root: &u32| {
            let name = names.name(root);
            let is_out_of_place = || {
                names.iter().all(|other| other == name || is_number(other))
                    || self.pairs.iter().filter(|&&[_, parent]| parent == root).count() == 1
            };
            let has_own_row = || file.without_parent.iter().any(|(_, own)| own == name);
            let is_like_one = NO_PARENT.contains(&name)
                || (roots.len() == 1 && NO_PARENT_OR_NAME.contains(&name) && is_out_of_place());
            is_like_one && !has_own_row()
        };
        let mut marks: Vec<u32> = roots.iter().copied().filter(is_mark).collect();
        if self.pairs.iter().all(|[_, parent]| marks.contains(parent)) {
            marks.clear();
        }
        let has_floats = meant.iter().zip(0..).any(|(&meant, node)| meant != node);
        if marks.is_empty() && !has_floats {
            return;
        }

        let mut kept = Names::default();
        let mut tops = Vec::new();
        let mut pairs = Vec::new();
        for &[child, parent] in &self.pairs {
            if marks.contains(&parent) {
                tops.push(names.name(child));
            } else {
                let parent = names.name(meant[parent as usize]);
                let parent = if has_floats { plain_key(parent) } else { parent };
                pairs.push([kept.intern(names.name(child)), kept.intern(parent)]);
            }
        }
        file.reading.first_rows.retain(|row| names.id(&row[1]).is_some_and(|parent| !marks.contains(&parent)));
        file.lone_nodes = tops.iter().filter(|name| kept.id(name).is_none()).count();
        self.names = kept;
        self.pairs = pairs;
    }
}

/// Whether most lines hold a path of categories. Edges between two such paths are edges like any others.
fn are_paths<'a>(lines: impl Iterator<Item = &'a str>, rows: &[Record]) -> bool {
    let lines: Vec<&str> = lines.collect();
    let is_edge = |row: &&Record| {
        let [a, b] = [row.field(0), row.field(1)];
        row.len() == 2 && (a.starts_with(&format!("{b} > ")) || b.starts_with(&format!("{a} > ")))
    };
    let paths = lines.iter().filter(|line| line.contains(" > ")).count();
    2 * paths >= lines.len() && 2 * rows.iter().filter(is_edge).count() < paths
}
