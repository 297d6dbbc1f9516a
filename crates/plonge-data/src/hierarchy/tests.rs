use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Seed;
use crate::text::Source;

fn read_with(text: &str, options: &HierarchyOptions) -> Result<Hierarchy, String> {
    Hierarchy::read(&Source::Memory { name: "text".into(), text: text.into() }, options, Seed(1))
        .map_err(|error| error.to_string())
}

fn read(text: &str) -> Result<Hierarchy, String> {
    read_with(text, &HierarchyOptions::default())
}

#[test]
fn direct_edges_their_closure_and_a_spreadsheet_are_one_hierarchy() {
    let direct = read("c b\nb a\nc z\n").unwrap();
    assert_eq!(direct.train.pairs().collect::<Vec<_>>(), [[1, 0], [2, 0], [2, 1], [2, 3]]);
    assert_eq!((direct.summary.roots, direct.summary.leaves, direct.summary.depth), (2, 1, 2));
    for text in ["c z\nc a\nc b\nb a\nb a\na a\n", "Parent,Child\r\n,a\r\na,b\r\nb,c\r\nz,c\r\n"] {
        assert_eq!(read(text).unwrap().train, direct.train, "{text}");
    }
}

#[test]
fn faults_are_named() {
    assert!(read("a b\nb c\nc d\nd b\n").unwrap_err().contains(r#""b" -> "c" -> "d" -> "b""#));
    assert!(read("a,b\nc,\n").unwrap_err().starts_with("text:2: the parent of \"c\" is missing"));
    assert!(read("a,b,1\n").unwrap_err().starts_with("text:1: a third column"));
    assert!(read("a a\n").unwrap_err().contains("holds no edge"));
    assert!(read(&(0..30_000).map(|i| format!("{} {i}\n", i + 1)).collect::<String>()).unwrap_err().contains("limit"));
}

#[test]
fn reversed_edges_are_pointed_out() {
    assert!(read("top a\ntop b\ntop c\n").unwrap_err().contains("look reversed"));
    assert!(read("child parent\ntop a\ntop b\ntop c\n").unwrap().summary.looks_reversed());
    assert_eq!(read("mid top\nb top\na mid\nmid leaf\n").unwrap().summary.doubtful_edges, [["mid", "leaf"]]);
}

#[test]
fn a_file_with_every_edge_both_ways_is_a_network() {
    let ring: String = (0..12).map(|i| format!("{i} {0}\n{0} {i}\n", (i + 1) % 12)).collect();
    let network = read_with(&ring, &HierarchyOptions { hold_out: 0.34, ..Default::default() }).unwrap();
    assert!(network.summary.undirected && network.test == network.test.reversed());
    assert_eq!([&network.train, &network.valid, &network.test].map(|split| network.count(split)), [8, 2, 2]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]
    #[test]
    fn the_splits_partition_the_closure_and_cut_no_node_off(edges in prop::collection::vec((0..20usize, 1..6usize), 1..50), hold_out in 0.0..0.9) {
        let text: String = edges.iter().map(|(child, up)| format!("{child} {}\n", child + up)).collect();
        let found = read_with(&format!("child parent\n{text}"), &HierarchyOptions { hold_out, ..Default::default() }).unwrap();
        let mut reaches = [[false; 26]; 26];
        edges.iter().for_each(|&(child, up)| reaches[child][child + up] = true);
        for (via, from, to) in (0..26 * 26 * 26).map(|i| (i / 676, i / 26 % 26, i % 26)) {
            reaches[from][to] |= reaches[from][via] && reaches[via][to];
        }
        let number = |node: u32| found.nodes.name(node).parse::<usize>().unwrap();
        let all = found.all_edges();
        prop_assert!(all.pairs().all(|[child, ancestor]| reaches[number(child)][number(ancestor)]));
        prop_assert_eq!(all.items().len(), reaches.as_flattened().iter().filter(|&&reached| reached).count());
        prop_assert_eq!(all.items().len(), [&found.train, &found.valid, &found.test].map(|split| found.count(split)).iter().sum::<usize>());
        prop_assert!(all.owners().all(|node| !found.train.of(node).is_empty() || (all.of(node).is_empty() && found.train.items().contains(&node))));

        let is_direct = |&[child, top]: &[u32; 2]| !all.of(child).iter().any(|&between| all.contains(between, top));
        prop_assert!(Closure::of(&all).unwrap().parents.pairs().eq(all.pairs().filter(is_direct)));
    }
}
