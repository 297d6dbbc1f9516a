//! Users' files of triples.

use std::io::Write;

use crate::harness::{Folder, figure, names};

const TRAIN: &str = "train --model complex --dim 4 --epochs 2 --device ndarray --set evidence.enabled=false";

#[test]
fn the_same_facts_give_the_same_bytes_in_any_form() {
    let folder = Folder::new();
    let facts: Vec<[String; 3]> =
        (0..60).map(|i| [format!("00{}", i % 13), format!("is, {}", i % 4), format!("#{} é", i % 7)]).collect();
    let tsv: String = facts.iter().map(|fact| fact.join("\t") + "\n").collect();
    let csv: String = facts.iter().rev().map(|[h, r, t]| format!("{h},{t},\"{r}\"\r\n")).collect();
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(format!("\u{feff}source,target,type\r\n{csv}").as_bytes()).unwrap();
    folder.write("clean.tsv", &tsv);
    folder.write("other.csv.gz", gzip.finish().unwrap());
    folder.write("twice.txt", tsv.repeat(2));
    let weights = |file: &str| {
        folder.run(&format!("{TRAIN} --data {file} --out run-{file}"));
        folder.bytes(&format!("run-{file}/weights.safetensors"))
    };
    let clean = weights("clean.tsv");
    assert!(clean == weights("other.csv.gz") && clean == weights("twice.txt"));
}

#[test]
fn test_facts_change_no_trained_byte() {
    let folder = Folder::new();
    for (name, test) in [("one", "e1 r e9\n"), ("two", "e2 r e5\nA s B\n")] {
        folder.write(&format!("{name}/train.txt"), (0..20).map(|i| format!("e{i} r e{}\n", i / 2)).collect::<String>());
        folder.write(&format!("{name}/valid.txt"), "e3 r e4\n");
        folder.write(&format!("{name}/test.txt"), test);
        folder.run(&format!("{TRAIN} --data {name} --out run-{name}"));
    }
    assert!(folder.bytes("run-one/weights.safetensors") == folder.bytes("run-two/weights.safetensors"));
    folder.fails("similar run-two A", 2, "only in held-out data");
}

#[test]
fn a_name_cannot_turn_the_line_around() {
    let folder = Folder::new();
    folder.write("facts.tsv", "a\u{202e}z\tr\tb\nb\tr\tc\u{2067}\n");
    folder.run(&format!("{TRAIN} --data facts.tsv --out run"));
    let text = folder.run("similar run b");
    let json = folder.run("similar run b --json");
    assert!(
        text.is_ascii() && text.contains("a\\u{202e}z") && json.is_ascii() && json.contains("a\\u202ez"),
        "{text}{json}"
    );
}

#[test]
fn check_counts_what_it_finds() {
    let folder = Folder::new();
    folder.write("kg/train.csv", "subject;predicate;object\na;r;b\na;r;b\nb;r;c\nc;r;a\n");
    folder.write("kg/test.tsv", "c\tr\ta\nz\tr\ta\n");
    let found = folder.json("check --model transe --data kg");
    for (key, expected) in [
        ("train", 2.0),
        ("test", 2.0),
        ("repeated_facts", 1.0),
        ("train_overlap", 1.0),
        ("unseen_facts", 1.0),
        ("entities", 4.0),
    ] {
        assert_eq!(figure(&found, key), expected, "{key}");
    }
    assert_eq!(found["files"][0]["delimiter"], "semicolon");
}

#[test]
fn bad_files_are_refused_with_their_place() {
    let folder = Folder::new();
    for (contents, message) in [
        (&b"a\tr\tb\nc\tr\n"[..], "facts.txt:2: the tail is missing"),
        (b"a\tr\tb\t0.5\n", "facts.txt:1: a fourth column"),
        (b"a\tr\tb\ncaf\xe9\tr\tb\n", "facts.txt:2: this is not UTF-8"),
        (b"", "holds no facts"),
    ] {
        folder.write("facts.txt", contents);
        folder.fails(&format!("{TRAIN} --data facts.txt"), 2, message);
    }
    folder.fails(&format!("{TRAIN} --data ."), 2, "has no train file");
    folder.fails(&format!("{TRAIN} --data sample:moon"), 2, "sample:world");
}

#[test]
fn a_graph_too_sparse_to_split_trains_and_keeps_its_names_out_of_the_terminal() {
    let folder = Folder::new();
    folder.write("facts.txt", "NA\tr\t\u{1b}[2J\n");
    assert!(folder.json(&format!("{TRAIN} --data facts.txt --out run")).get("test").is_none());
    assert_eq!(names(&folder.json("similar run NA")), ["\u{1b}[2J"]);
    assert!(!folder.run("similar run NA").contains('\u{1b}'));
    folder.fails("eval run", 2, "no facts to evaluate");
}
