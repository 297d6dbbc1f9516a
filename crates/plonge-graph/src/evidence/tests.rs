//! Paths, rules and clues against counting by brute force.

use std::collections::{BTreeMap, BTreeSet};

use plonge_data::Seed;
use plonge_data::graph::{Graph, GraphBuilder, GraphOptions};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::clues::{Basis, Finder};
use super::paths;
use super::rules::{Counts, Rules};
use crate::config::EvidenceOptions;
use crate::index::{Directed, Index, Question};
use crate::model::Side;
use crate::types::{Fit, Types};

fn graph<S: AsRef<str>>(facts: impl IntoIterator<Item = [S; 3]>) -> Graph {
    let options = GraphOptions { hold_out: Some(0.0), ..GraphOptions::default() };
    GraphBuilder::from_iter(facts).build(&options, Seed(0)).unwrap()
}

fn options(path_length: usize, paths: usize) -> EvidenceOptions {
    EvidenceOptions { enabled: true, candidates: 64, path_length, paths }
}

fn steps(graph: &Graph, from: u32) -> Vec<(Directed, u32)> {
    let edges =
        graph.train.iter().flat_map(|&fact| Side::BOTH.map(|side| (Question::of(fact, side), side.answer(fact))));
    edges.filter(|(question, _)| question.anchor == from).map(|(question, to)| (question.directed, to)).collect()
}

/// The pattern and the entities of each simple path from `start`.
fn all_paths(graph: &Graph, start: u32, length: usize) -> Vec<(Vec<Directed>, Vec<u32>)> {
    let mut all = vec![(Vec::new(), vec![start])];
    let mut next = 0;
    while let Some((pattern, stops)) = all.get(next).cloned() {
        next += 1;
        for (directed, to) in steps(graph, stops[pattern.len()]) {
            if pattern.len() < length && !stops.contains(&to) {
                all.push(([&pattern[..], &[directed]].concat(), [&stops[..], &[to]].concat()));
            }
        }
    }
    all.split_off(1)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 40, ..ProptestConfig::default() })]
    #[test]
    fn rules_and_paths_are_those_of_brute_force(
        facts in prop::collection::vec((0..9u8, 0..3u8, 0..9u8), 1..30),
        length in 1..=4usize,
    ) {
        let graph = graph(facts.iter().map(|(head, relation, tail)| [head, relation, tail].map(u8::to_string)));
        let index = Index::new(&graph);
        let options = options(length, 1_000_000);
        let rules = Rules::mine(&index, &options, Seed(0));
        let entities: Vec<u32> = (0..index.entities() as u32).collect();
        let mut finder = Finder::new(&index, &rules, &options);
        for directed in (0..index.directions() as u32).map(Directed) {
            let mut expected = BTreeMap::<Vec<Directed>, Counts>::new();
            for &anchor in &entities {
                let mut paths = all_paths(&graph, anchor, length);
                paths.retain(|(pattern, _)| *pattern != [directed]);
                let has_relation = steps(&graph, anchor).iter().any(|&(own, _)| own == directed);
                let pairs: BTreeSet<_> = paths.iter().map(|(pattern, stops)| (pattern, stops[pattern.len()])).collect();
                for (pattern, end) in pairs {
                    let counts = expected.entry(pattern.clone()).or_default();
                    counts.held += u32::from(graph.is_training_fact(directed.triple(anchor, end)));
                    counts.cases += u32::from(has_relation);
                    counts.pairs += 1;
                }

                let mut found = Vec::new();
                finder.find(Question { directed, anchor }, &entities, |place, clue| {
                    if let Basis::Path(bundle) = clue.basis {
                        let stops = [&bundle.passed[..bundle.edges], &[place as u32]].concat();
                        found.push((bundle.pattern.steps().collect::<Vec<_>>(), stops));
                    }
                });
                found.sort();
                paths.sort();
                prop_assert_eq!(found, paths);
            }
            expected.retain(|_, counts| counts.held >= 2);
            let found = rules.of(directed).iter().map(|(pattern, &counts)| (pattern.steps().collect(), counts));
            prop_assert_eq!(found.collect::<BTreeMap<Vec<Directed>, _>>(), expected);
        }
    }

    #[test]
    fn no_budget_is_passed(facts in prop::collection::vec((0..12u8, 0..3u8, 0..12u8), 1..120), budget in 1..300usize) {
        let graph = graph(facts.iter().map(|(head, relation, tail)| [head, relation, tail].map(u8::to_string)));
        let index = Index::new(&graph);
        let mut bundles = Vec::new();
        paths::list(&index, 0, &options(4, budget), &mut bundles);
        prop_assert!(bundles.iter().map(|bundle| index.ends(bundle.fan).len()).sum::<usize>() <= budget);
    }
}

#[test]
fn a_hub_is_passed_over_and_the_narrow_paths_stay() {
    let spokes = (0..5000).map(|spoke| [format!("n{spoke}"), "in".into(), "hub".into()]);
    let graph = graph(spokes.chain([["n0", "likes", "n1"], ["n1", "likes", "n2"]].map(|fact| fact.map(String::from))));
    let index = Index::new(&graph);
    let mut bundles = Vec::new();
    paths::list(&index, graph.entities.id("n0").unwrap(), &options(2, 100), &mut bundles);
    let ends = bundles.iter().flat_map(|bundle| index.ends(bundle.fan)).map(|&end| graph.entities.name(end));
    assert_eq!(ends.collect::<Vec<_>>(), ["hub", "n1", "hub", "n2"]);
}

#[test]
fn peers_of_a_worked_example() {
    let facts = "ann lives Oslo, bob lives Oslo, cy lives Oslo, di lives Oslo, bob speaks nb, cy speaks nb, cy speaks en, \
        eve speaks nb, ann speaks sv, sv is nordic, nb is nordic, da is nordic";
    let graph =
        graph(facts.split(", ").map(|fact| <[&str; 3]>::try_from(fact.split(' ').collect::<Vec<_>>()).unwrap()));
    let index = Index::new(&graph);
    let options = options(1, 100);
    let rules = Rules::mine(&index, &options, Seed(0));
    let [ann, nb, sv] = ["ann", "nb", "sv"].map(|name| graph.entities.id(name).unwrap());
    let question = Question { directed: Directed::new(graph.relations.id("speaks").unwrap(), Side::Tail), anchor: ann };
    let mut found = Vec::new();
    Finder::new(&index, &rules, &options).find(question, &[nb, sv], |place, clue| {
        if let Basis::AnchorsPeers(fact) | Basis::CandidatesPeers(fact) = clue.basis {
            found.push((place, graph.entities.name(index.owner(fact)), clue.counts.held, clue.counts.cases));
        }
    });
    // Both others in Oslo whose languages are known speak nb, and ann speaks one of the two other nordic languages.
    // That ann speaks sv is no clue to itself.
    assert_eq!(found, [(0, "Oslo", 2, 2), (0, "nordic", 1, 2)]);
}

#[test]
fn given_types_decide_and_kinds_need_enough_facts() {
    let fit = |people: usize, described: &[[&str; 2]], name: &str| {
        let facts = (0..people).flat_map(|i| {
            [["owns", "car"], ["drives", "car"]]
                .map(|[verb, what]| [format!("p{i}"), verb.into(), format!("{what}{i}")])
        });
        let mut builder = GraphBuilder::from_iter(facts);
        described.iter().for_each(|[name, own]| builder.describe(name, None, Some(own)));
        let graph = builder.build(&GraphOptions { hold_out: Some(0.0), ..GraphOptions::default() }, Seed(0)).unwrap();
        let owns = Directed::new(graph.relations.id("owns").unwrap(), Side::Tail);
        Types::new(&graph, &Index::new(&graph)).fit(owns, graph.entities.id(name).unwrap())
    };
    assert_eq!([fit(40, &[], "car1"), fit(40, &[], "p1"), fit(5, &[], "p1")], [Fit::Fits, Fit::OtherKind, Fit::Fits]);
    let described = [["car0", "Car"], ["p1", "Person"], ["p2", "Person"], ["p2", "Car"]];
    assert_eq!(["p1", "p2", "p3"].map(|name| fit(40, &described, name)), [Fit::WrongType, Fit::Fits, Fit::OtherKind]);
}
