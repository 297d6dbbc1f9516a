use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Seed;
use crate::store::Store;
use crate::text::Source;

fn from_text(text: &str, options: &GraphOptions) -> crate::Result<Graph> {
    GraphSource::from(Source::Memory { name: "text".into(), text: text.into() }).read(options, Seed(3))
}

fn holding_out(share: f64) -> GraphOptions {
    GraphOptions { hold_out: Some(share), ..GraphOptions::default() }
}

fn named(graph: &Graph, triples: &[Triple]) -> Vec<String> {
    let name = |t: &Triple| {
        format!("{} {} {}", graph.entities.name(t.head), graph.relations.name(t.relation), graph.entities.name(t.tail))
    };
    triples.iter().map(name).collect()
}

#[test]
fn a_folder_never_trains_on_a_held_out_fact() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("kb-train.txt", "b r c\nb r c\nc r d\na r b\n"),
        ("dev.tsv", "c\tr\tb\t1\nd\tr\tb\t-1\n"),
        ("test.csv", "a,r,b\n"),
        ("test_negatives.txt", "b r a\n"),
        ("train.py", "print()\n"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let graph = GraphSource::at(folder.path()).unwrap().read(&GraphOptions::default(), Seed(0)).unwrap();
    assert_eq!(named(&graph, &graph.train), ["b r c", "c r d"]);
    assert_eq!(named(&graph, &graph.valid.facts), ["c r b"]);
    assert_eq!(named(&graph, &graph.valid.negatives), ["d r b"]);
    assert_eq!(named(&graph, &graph.test.negatives), ["b r a"]);
    assert_eq!((graph.summary.repeated_facts, graph.summary.train_overlap, graph.summary.trained_entities), (1, 1, 3));
    assert!(!graph.is_seen(graph.test.facts[0]));

    let store = Store::folder(folder.path());
    graph.save(&store).unwrap();
    let loaded = Graph::load(&store).unwrap();
    assert_eq!(
        (&loaded.train, &loaded.valid, &loaded.test, &loaded.summary),
        (&graph.train, &graph.valid, &graph.test, &graph.summary)
    );
}

#[test]
fn a_fourth_column_is_used_as_told_or_refused() {
    let text = "b r c 2\na r b 0.5\n";
    assert!(from_text(text, &holding_out(0.0)).unwrap_err().to_string().starts_with("text:1: a fourth column"));
    let weighted =
        from_text(text, &GraphOptions { extra_column: Some(ExtraColumn::Weight), ..holding_out(0.0) }).unwrap();
    assert_eq!(weighted.weights, [0.5, 2.0]);
}

#[test]
fn relations_are_classed_and_inverses_found() {
    let text: String = (0..6).map(|i| format!("p has c{i}\nc{i} of p\nc{i} is d{i}\n")).collect();
    let graph = from_text(&text, &holding_out(0.0)).unwrap();
    let shapes = graph.relation_shapes();
    assert_eq!(
        shapes.iter().map(|shape| shape.kind()).collect::<Vec<_>>(),
        [RelationKind::OneToMany, RelationKind::OneToOne, RelationKind::ManyToOne]
    );
    assert_eq!(shapes[0].head_corruption_rate(), 6.0 / 7.0);
    assert_eq!(
        graph.inverse_relations(),
        [Inverse { relation: 0, inverse: 2, share: 1.0 }, Inverse { relation: 2, inverse: 0, share: 1.0 }]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]
    #[test]
    fn splits_are_disjoint_complete_seen_and_blind_to_row_order(
        triples in prop::collection::vec((0..15u8, 0..4u8, 0..15u8), 1..120),
        share in 0.0..0.9,
    ) {
        let lines: Vec<String> = triples.iter().map(|(h, r, t)| format!("n{h} k{r} n{t}")).collect();
        let graph = from_text(&lines.join("\n"), &holding_out(share)).unwrap();
        let mut all = named(&graph, &graph.facts().copied().collect::<Vec<_>>());
        all.sort();
        prop_assert_eq!(all, lines.iter().cloned().collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>());
        let trained: BTreeSet<u32> = graph.train.iter().flat_map(|t| [t.head, t.tail]).collect();
        prop_assert_eq!(trained.len(), graph.entities.len());
        prop_assert!(graph.facts().all(|&triple| graph.is_seen(triple) && graph.is_fact(triple)));

        let reversed = from_text(&lines.into_iter().rev().collect::<Vec<_>>().join("\n"), &holding_out(share)).unwrap();
        prop_assert_eq!((reversed.train, reversed.test), (graph.train, graph.test));
    }
}
