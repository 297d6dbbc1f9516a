//! The readers of triples, RDF, OpenKE's ids, edges, labels and tables. The first byte chooses one.
#![no_main]

use std::sync::LazyLock;

use plonge_data::Seed;
use plonge_data::graph::{ExtraColumn, Graph, GraphOptions, GraphSource, Syntax};
use plonge_data::hierarchy::{Hierarchy, HierarchyOptions};
use plonge_data::tables::Database;
use plonge_data::text::Source;

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());
static GRAPH: LazyLock<Graph> = LazyLock::new(|| {
    let source = Source::Memory { name: "graph".into(), text: "a r b\nb r c\n".into() };
    GraphSource::from(source).read(&GraphOptions::default(), Seed(0)).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, bytes)) = input.split_first() else { return };
    let file = |name: &str, bytes: &[u8]| {
        std::fs::write(FOLDER.path().join(name), bytes).unwrap();
        Source::File(FOLDER.path().join(name))
    };
    // For the readers of several files.
    let mut parts = bytes.split(|&byte| byte == b'~');
    let graph = |source: GraphSource, syntax, extra_column| {
        let options = GraphOptions { syntax, extra_column, hold_out: Some(0.4), literals: true, ..Default::default() };
        drop(source.read(&options, Seed(0)).map(|graph| (graph.inverse_relations(), graph.labels().len())));
    };
    match choice % 10 {
        0 => graph(file("input", bytes).into(), None, None),
        1 => graph(file("input", bytes).into(), None, Some(ExtraColumn::Label)),
        2 => graph(file("input", bytes).into(), None, Some(ExtraColumn::Weight)),
        3 => graph(file("input", bytes).into(), Some(Syntax::NQuads), None),
        4 => graph(file("input", bytes).into(), Some(Syntax::Turtle), None),
        5 => graph(file("input", bytes).into(), Some(Syntax::RdfXml), None),
        6 => {
            for name in ["entity2id.txt", "relation2id.txt", "train2id.txt"] {
                file(name, parts.next().unwrap_or_default());
            }
            graph(GraphSource::at(FOLDER.path()).unwrap(), None, None);
        }
        7 => drop(Hierarchy::read(
            &file("input", bytes),
            &HierarchyOptions { hold_out: 0.4, ..Default::default() },
            Seed(0),
        )),
        8 => drop(GRAPH.read_labels(&file("input", bytes), &Default::default())),
        _ => {
            let tables: Vec<Source> =
                ["a.csv", "b.csv"].into_iter().zip(parts).map(|(name, part)| file(name, part)).collect();
            drop(Database::of_csv(&tables, &Default::default(), &Default::default()));
        }
    }
});
