//! RDF input, RDF2Vec, and what vectors know about classes.

use crate::harness::{Folder, exported, figure, names, public_data};

const EX: &str = "http://example.org/";

/// Each class with its parent.
const CLASSES: [(&str, &str); 12] = [
    ("Swimmer", ""),
    ("Fish", "Swimmer"),
    ("Frog", "Swimmer"),
    ("Seal", "Swimmer"),
    ("Bird", ""),
    ("Owl", "Bird"),
    ("Duck", "Bird"),
    ("Crow", "Bird"),
    ("Machine", ""),
    ("Boat", "Machine"),
    ("Van", "Machine"),
    ("Taxi", "Machine"),
];

/// 200 instances of each leaf class, typed with all their classes, and with two traits of each.
fn planted() -> Vec<[String; 3]> {
    let parent = |class: &&str| {
        CLASSES.iter().find(|(own, _)| own == class).map(|&(_, parent)| parent).filter(|parent| !parent.is_empty())
    };
    let mut facts = Vec::new();
    for (leaf, i) in ["Owl", "Duck", "Crow", "Fish", "Frog", "Seal", "Boat", "Van", "Taxi"]
        .into_iter()
        .flat_map(|leaf| (0..200).map(move |i| (leaf, i)))
    {
        let entity = format!("{EX}{}{i}", leaf.to_lowercase());
        for class in std::iter::successors(Some(leaf), parent) {
            facts.push([
                entity.clone(),
                "http://www.w3.org/1999/02/22-rdf-syntax-ns#type".into(),
                format!("{EX}{class}"),
            ]);
            facts.extend([0, 1].map(|k| [entity.clone(), format!("{EX}has"), format!("{EX}trait{class}{k}")]));
        }
    }
    facts
}

fn with_planted_graph() -> Folder {
    let folder = Folder::new();
    folder.write("graph.nt", planted().iter().map(|[s, p, o]| format!("<{s}> <{p}> <{o}> .\n")).collect::<String>());
    let edges = CLASSES.iter().filter(|(_, parent)| !parent.is_empty());
    folder.write("classes.txt", edges.map(|(class, parent)| format!("{class} {parent}\n")).collect::<String>());
    folder
}

const RDF2VEC: &str = "train --model rdf2vec --data graph.nt --device ndarray --dim 32 --epochs 3 --set walks.per_entity=20 --out run --overwrite";

#[test]
fn every_syntax_gives_the_same_vectors() {
    let folder = with_planted_graph();
    let facts = planted();
    let each = |line: &dyn Fn(&[String; 3]) -> String| facts.iter().rev().map(line).collect::<String>();
    folder.write("graph.tsv", each(&|fact| fact.join("\t") + "\n"));
    folder.write("graph.nq", each(&|[s, p, o]| format!("<{s}> <{p}> <{o}> <{EX}g> .\r\n<{s}> <{EX}age> \"3\" .\r\n")));
    let short = |iri: &str| iri.strip_prefix(EX).map_or("a".into(), |local| format!("ex:{local}"));
    folder.write(
        "turtle.owl",
        format!("@prefix ex: <{EX}> .\n") + &each(&|fact| fact.each_ref().map(|iri| short(iri)).join(" ") + " .\n"),
    );
    let element = |[s, p, o]: &[String; 3]| {
        let tag = if p.starts_with(EX) { "ex:has" } else { "rdf:type" };
        format!("<rdf:Description rdf:about=\"{s}\"><{tag} rdf:resource=\"{o}\"/></rdf:Description>\n")
    };
    let opening = format!(
        "<?xml version=\"1.0\"?>\n<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\" xmlns:ex=\"{EX}\">\n"
    );
    folder.write("graph.xml", opening + &each(&element) + "</rdf:RDF>\n");
    let mut all: Vec<&String> = facts.iter().flatten().collect();
    all.sort();
    all.dedup();
    let ids = format!("{}\n", all.len())
        + &all.iter().enumerate().map(|(id, name)| format!("{name}\t{id}\n")).collect::<String>();
    ["entity2id.txt", "relation2id.txt"].iter().for_each(|name| folder.write(&format!("openke/{name}"), &ids));
    let id = |name: &String| all.binary_search(&name).unwrap();
    folder.write(
        "openke/train2id.txt",
        format!("{}\n", facts.len()) + &each(&|[s, p, o]| format!("{} {} {}\n", id(s), id(o), id(p))),
    );

    for model in ["rdf2vec", "transe --set evidence.enabled=false"] {
        let vectors = |data: &str| {
            folder.run(&format!(
                "train --model {model} --data {data} --device ndarray --dim 8 --epochs 1 --out run --overwrite"
            ));
            folder.run("export run --out vectors.tsv");
            folder.text("vectors.tsv")
        };
        let expected = vectors("graph.tsv");
        for data in ["graph.nt", "graph.nq", "graph.xml", "openke", "turtle.owl"] {
            assert!(vectors(data) == expected, "{model} on {data}");
        }
    }
    let answers = folder.json(&format!("predict run --head <{EX}owl1> --relation {EX}has"));
    assert_eq!(folder.json("predict run --head ex:owl1 --relation ex:has"), answers);
    assert_eq!(folder.json("similar run owl1"), folder.json("similar run ex:owl1"));
}

#[test]
fn a_syntax_error_has_its_line_and_column() {
    let folder = Folder::new();
    let xml = "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">\n<rdf:Description>\n  </wrong>\n</rdf:RDF>\n";
    for (name, text, place) in [
        ("a.nt", "<a> <b> <c> .\n".repeat(60_000) + "<a> <b> c .\n", "a.nt:60001: column 9"),
        ("b.nt", "<a> <b> <c> .\n<a> <b c> <d> .\n".into(), "b.nt:2: column 5"),
        ("c.ttl", "@prefix x: <http://x/> .\n\nx:a x:b y:c .\n".into(), "c.ttl:3: column 9"),
        ("d.rdf", xml.into(), "d.rdf:3: column 10"),
    ] {
        folder.write(name, text);
        folder.fails(&format!("check --model rdf2vec --data {name}"), 2, place);
    }
}

#[test]
fn literals_and_blank_nodes() {
    let folder = Folder::new();
    folder.write("parts/a.ttl", "<a> <p> _:x , [ <p> <b> ] ; <name> \"A\"@en .");
    folder.write("parts/b.nt", "<b> <p> _:x .");
    let found = folder.json("check --model rdf2vec --data parts");
    assert_eq!((figure(&found, "entities"), figure(&found["rdf_files"][0], "literals_left_out")), (5.0, 1.0));
    folder.run("train --model rdf2vec --data parts --device ndarray --set data.literals=true --out run");
    folder.run("export run --out vectors.tsv");
    assert_eq!(
        exported(&folder.text("vectors.tsv")).into_keys().collect::<Vec<_>>(),
        ["\"A\"@en", "_:[0]", "_:x", "_:x/2", "a", "b"]
    );
}

#[test]
fn only_entities_that_a_walk_reached_have_a_vector() {
    let folder = with_planted_graph();
    folder.write("starts.txt", "owl1\nowl2\n");
    let metrics = folder.json(&format!("{RDF2VEC} --set walks.starts=starts.txt --set walks.backwards=false"));
    assert_eq!(figure(&metrics, "entities"), 8.0);
    folder.fails("similar run van1", 2, "no walk reached");
}

#[test]
fn a_planted_taxonomy_is_recovered_without_the_type_facts() {
    let folder = with_planted_graph();
    folder.run(&format!("{RDF2VEC} --set data.exclude=rdf:type"));
    folder.fails("similar run Owl", 2, "unknown entity");
    for features in ["", "--baseline jaccard"] {
        let found = &folder.json(&format!(
            "taxonomy run --reference classes.txt --min-instances 200 {features} --out found.tsv --out found.ttl"
        ))["taxonomy"];
        for key in ["hard.direct.f1", "hard.closure.f1", "soft.direct.f1", "soft.closure.f1"] {
            assert_eq!(figure(found, key), 1.0, "{features} {key} in {found}");
        }
        assert_eq!((figure(found, "memberships_trained_on"), figure(found, "hard.direct.reference_edges")), (0.0, 9.0));
    }
    assert_eq!(figure(&folder.json("check --model poincare --data found.tsv"), "given_edges"), 9.0);

    let found = &folder.json("separability run --reference found.ttl")["separability"];
    // 66 pairs, less the 9 in which one class holds the other.
    assert_eq!((figure(found, "f1"), figure(found, "pairs")), (1.0, 57.0));
    // Siblings are two edges of depth 1 apart.
    assert_eq!(["from", "pairs"].map(|key| figure(&found["by_taxonomic_distance"][0], key)), [1.0, 9.0]);
    folder.fails(&format!("{RDF2VEC} --set data.exclude=tpye"), 2, "data.exclude");
}

#[test]
fn entities_are_labelled_from_a_few_examples() {
    let folder = with_planted_graph();
    let rows = |range: std::ops::Range<usize>| {
        let of = |(kind, label): (&str, &str)| {
            range.clone().map(|i| format!("{EX}{kind}{i}\t{i}\t{label}\r\n")).collect::<String>()
        };
        "thing\tid\tlabel_home\r\n".to_owned()
            + &[("owl", "air"), ("fish", "sea"), ("boat", "sea"), ("van", "road")].map(of).concat()
    };
    folder.write("train.tsv", rows(0..10));
    folder.write("test.tsv", rows(10..15) + "nobody\t0\tair\n");
    let complex = "train --model complex --data graph.nt --device ndarray --dim 32 --epochs 3 --set data.hold_out=0 --out run --overwrite";
    for flags in [complex, &format!("{RDF2VEC} --set architecture=cbow"), RDF2VEC] {
        folder.run(flags);
        let found = &folder.json("eval run --labels train.tsv --test-labels test.tsv")["classification"];
        assert_eq!(
            ["accuracy", "majority", "unknown"].map(|key| figure(found, key)),
            [20.0 / 21.0, 10.0 / 21.0, 1.0],
            "{flags}"
        );
    }
    assert_eq!(folder.json("predict run --labels train.tsv --node van30")[0]["label"], "road");
    assert_eq!(names(&folder.json("predict run --labels train.tsv")).len(), 1800 + 36 - 40);
    folder.fails("eval run --labels train.tsv --test-labels train.tsv", 2, "also has a training label");
}

#[test]
fn the_baselines_of_a_worked_example() {
    let folder = Folder::new();
    let label = "<http://www.w3.org/2000/01/rdf-schema#label>";
    folder.write(
        "graph.nt",
        format!("<RedFox> <p> <x> .\n<RedFox> <p> <y> .\n<q7> <p> <x> .\n<q7> <r> <y> .\n<q7> {label} \"fox\"@en .\n"),
    );
    folder.write("words.vec", "red 1.0 0.0\nfox 0.0 1.0\n");
    folder.run(RDF2VEC);
    for (flags, expected) in [("jaccard", 1.0 / 3.0), ("words --words words.vec", 0.5f64.sqrt())] {
        let nearest = &folder.json(&format!("similar run RedFox --baseline {flags}"))[0];
        assert!(nearest["name"] == "q7" && (figure(nearest, "score") - expected).abs() < 1e-6, "{nearest}");
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn rdf2vec_finds_the_research_groups() {
    let folder = Folder::new();
    let [graph, train, test] =
        ["", "trainingSet.tsv", "testSet.tsv"].map(|name| public_data(&format!("rdf/aifb/{name}")));
    folder.run(&format!("train --model rdf2vec --data {graph} --out run"));
    assert!(
        figure(&folder.json(&format!("eval run --labels {train} --test-labels {test}")), "classification.accuracy")
            > 0.88
    );
}
