//! An unknown name fails its own row of a file, and no other.

use serde_json::Value;

use crate::harness::{Folder, lines, names};

/// `good` and `bad` are rows of questions. The bad one stands second.
fn assert_fails_alone(folder: &Folder, flags: &str, good: [&str; 2], bad: &str) {
    let predict = format!("predict run --file questions.tsv --top 1 {flags}");
    folder.write("questions.tsv", format!("{}\n{}\n", good[0], good[1]));
    let expected = folder.json(&predict);
    folder.write("questions.tsv", format!("{}\n{bad}\n{}\n", good[0], good[1]));
    let found = folder.json(&predict);
    assert_eq!([&found[0], &found[2]], [&expected[0], &expected[1]]);
    assert!(found[1]["error"].as_str().unwrap().contains("Nowhere"), "{found}");
    let (rows, notes) = folder.with_notes(&predict);
    assert!(rows.lines().count() == 4 && notes.contains("Nowhere"), "{rows}{notes}");
    folder.write("questions.tsv", bad);
    folder.fails(&predict, 2, "Nowhere");
}

fn assert_candidate_is_left_out(folder: &Folder, question: &str, known: &str, answers: fn(&Value) -> &Value) {
    let predict = format!("predict run {question} --candidates names.txt --json");
    folder.write("names.txt", format!("Nowhere\n{known}\n"));
    let (json, notes) = folder.with_notes(&predict);
    assert!(
        names(answers(&serde_json::from_str(&json).unwrap())) == [known] && notes.contains("Nowhere"),
        "{json}{notes}"
    );
    folder.write("names.txt", "Nowhere\n");
    folder.fails(&predict, 2, "Nowhere");
}

fn trained(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.run(&format!("train --model {flags} --epochs 1 --out run"));
    folder
}

#[test]
fn in_a_graph() {
    let folder = trained("distmult --data sample:world --dim 4 --set evidence.enabled=false");
    assert_fails_alone(&folder, "", ["Lyon\tcity_in\t?", "Lyon\tcity_in\tPeru"], "Nowhere\tcity_in\t?");
    assert_candidate_is_left_out(&folder, "--head Lyon --relation city_in", "Peru", |all| all);
    folder.write("labels.tsv", "Lyon\tcity\nParis\tcity\nPeru\tland\nChad\tland\n");
    assert_fails_alone(&folder, "--labels labels.tsv", ["Tokyo", "Japan"], "Nowhere");

    folder.write("questions.tsv", lines(30, |i| format!("No{i}\tcity_in\t?")) + "Lyon\tcity_in\t?\n");
    let (_, notes) = folder.with_notes("predict run --file questions.tsv");
    assert!(
        notes.lines().count() == 11 && notes.starts_with("questions.tsv:1: ") && notes.ends_with(": 30\n"),
        "{notes}"
    );
}

#[test]
fn in_a_hierarchy() {
    let folder = trained("poincare --data sample:animals");
    assert_fails_alone(&folder, "", ["owl\tbird", "bird\towl"], "owl\tNowhere");
    assert_candidate_is_left_out(&folder, "--child owl", "bird", |all| all);
}

#[test]
fn in_words() {
    let folder = trained("cbow --data sample:english --dim 4");
    assert_fails_alone(&folder, "", ["king", "horse"], "Nowhere");
    assert_fails_alone(&folder, "", ["king queen prince", "queen king horse"], "king Nowhere prince");
    assert_candidate_is_left_out(&folder, "--word king", "queen", |all| all);
    let folder = trained("cca --data sample:bilingual");
    assert_fails_alone(&folder, "", ["king", "horse"], "Nowhere");
    assert_candidate_is_left_out(&folder, "--word king", "cheval", |all| all);
}

#[test]
fn in_a_database() {
    assert_candidate_is_left_out(
        &trained("table2vec --data sample:library --dim 4"),
        "",
        "crime",
        |rows| &rows[0]["answers"],
    );
}
