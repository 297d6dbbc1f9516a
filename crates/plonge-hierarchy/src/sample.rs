//! `sample:animals`: a model-written, everyday taxonomy, for trying plonge out and not for reference.

use plonge_data::text::Source;

/// Each line is `parent: child, child, ...`.
const ANIMALS: &str = include_str!("../samples/animals.txt");

pub(crate) fn animals() -> Source {
    let families = ANIMALS.lines().filter_map(|line| line.split_once(": "));
    let edges =
        families.flat_map(|(parent, children)| children.split(", ").map(move |child| format!("{child}\t{parent}\n")));
    Source::Memory { name: "sample:animals".into(), text: edges.collect() }
}
