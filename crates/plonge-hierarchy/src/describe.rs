//! What `check` says about a hierarchy. Its short form opens every training.

use plonge_data::hierarchy::{Hierarchy, ROLES, Summary};
use plonge_engine::device::Requirements;
use plonge_engine::survey::Survey;
use serde::Serialize;

/// The figures of a hierarchy.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    pub nodes: usize,
    pub train: usize,
    pub valid: usize,
    pub test: usize,
    pub looks_reversed: bool,
    pub memory_bytes: u64,
    #[serde(flatten)]
    pub summary: Summary,
}

pub(crate) fn survey(data: &Hierarchy, requirements: &Requirements) -> Survey<Description> {
    let summary = &data.summary;
    let nodes = data.nodes.len();
    let [train, valid, test] = [&data.train, &data.valid, &data.test].map(|split| data.count(split));
    let description = Description {
        nodes,
        train,
        valid,
        test,
        looks_reversed: summary.looks_reversed(),
        memory_bytes: requirements.total_bytes,
        summary: summary.clone(),
    };
    let mut survey = Survey::new(description, summary.file.as_slice(), &ROLES);
    let Summary { given_edges, roots, leaves, depth, .. } = summary;
    survey.notes.push(match summary.undirected {
        true => format!("an undirected network of {nodes} nodes"),
        false => format!("{nodes} nodes and {given_edges} edges, closed transitively; roots: {roots}, leaves: {leaves}, depth: {depth}"),
    });
    survey.notes.push(format!("{train} training, {valid} validation and {test} test edges"));
    survey.count([
        (summary.repeated_edges, "repeated edges, counted once"),
        (summary.self_loops, "self loops, left out"),
        (summary.lone_nodes, "nodes with neither a parent nor a child, left out"),
        (summary.hold_out_shortfall, "edges that could not be held out, because a node would have been cut off"),
    ]);
    survey.compare(&data.nodes);
    let all = data.all_edges();
    let edges_of =
        |name: &String| data.nodes.id(name).map_or(0, |node| all.pairs().filter(|edge| edge.contains(&node)).count());
    let is_apart = |row: &&Vec<String>| row.iter().all(|name| edges_of(name) == 1 + usize::from(summary.undirected));
    if let Some(row) = summary
        .file
        .iter()
        .filter(|file| file.header.is_none() && nodes > 10)
        .find_map(|file| file.first_rows.first())
        .filter(is_apart)
    {
        survey.suspect_header(row);
    }
    if summary.looks_reversed() {
        survey.notes.push("the edges look reversed, with far more roots than leaves; if parents come first, use --set 'data.columns=[2,1]'".into());
    }
    let is_root = |name: &&str| data.nodes.id(name).is_some_and(|node| all.of(node).is_empty());
    survey.notes.extend(["NA", "None"].into_iter().find(is_root).map(|name| {
        format!("{name:?} is read as the name of a root; if it means that there is no parent, leave those cells empty")
    }));
    let doubt = |[child, parent]: &[String; 2]| {
        format!(
            "{child:?} -> {parent:?} looks reversed: {parent:?} has no other edge, and {child:?} has another parent"
        )
    };
    survey.notes.extend(summary.doubtful_edges.iter().map(doubt));
    survey
}
