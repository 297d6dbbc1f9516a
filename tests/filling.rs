//! What a run on a database keeps, what its figures mean, and what a filled copy holds.

use std::fs;

use rusqlite::Connection;

use crate::harness::{Folder, counts, figure, lines, names};

const TRAIN: &str = "train --model relbert-a --dim 8 --epochs 1 --set relbert.pretraining_steps=2 --set relbert.matching_steps=60 --out run --overwrite";

fn ids(rows: std::ops::Range<usize>) -> String {
    "id\n".to_owned() + &rows.map(|id| format!("{id}\n")).collect::<String>()
}

fn assert_run_lacks(folder: &Folder, secrets: &[&str]) {
    folder.run("report run");
    for (path, bytes) in folder.snapshot("run") {
        let text = String::from_utf8_lossy(&bytes).to_lowercase();
        assert!(secrets.iter().all(|secret| !text.contains(secret)), "{}", path.display());
    }
}

#[test]
fn a_run_and_its_report_hold_no_cell_that_the_model_does_not_use() {
    let folder = Folder::new();
    let person =
        |i: usize| format!("{i},town{},plan{},secret{},{}", i % 3, i % 3, i / 2, if i == 7 { "hidden" } else { "5" });
    folder.write("db/people.csv", "id,town,plan,tax,income\n".to_owned() + &lines(60, person));
    folder.write("db/diary.csv", "day,entry\nmonday,private\nfriday,private\n");
    for train in [TRAIN, "train --model embdi --dim 4 --epochs 1 --out run --overwrite"] {
        folder.run(&format!(r#"{train} --data db --set data.target=plan --set 'data.ignore=["tax","income"]'"#));
        assert_run_lacks(&folder, &["secret", "hidden\\", "hidden&", "private"]);
    }
    assert!(folder.run("predict run --out -").contains("\n7,town1,plan1,secret3,hidden,"));
}

/// A patient's ward shows only in the rows that refer to them. Those from 80 on have none yet.
fn write_clinic(folder: &Folder) {
    let ward = |i: usize| if i < 80 { format!("w{}", i % 4) } else { String::new() };
    folder.write(
        "db/patients.csv",
        "patient_id,sex,ward\n".to_owned() + &lines(90, |i| format!("secret{i},{},{}", i % 7, ward(i))),
    );
    folder.write(
        "db/visits.csv",
        "patient_id,doctor\n".to_owned() + &lines(200, |i| format!("secret{},dr{}", i % 100, i % 4)),
    );
}

#[test]
fn a_new_row_sees_the_rows_that_refer_to_it_even_by_an_ignored_key() {
    let folder = Folder::new();
    write_clinic(&folder);
    // Two that the table has, one of them twice, and two that only the visits name.
    folder.write("new.csv", "patient_id,sex\nsecret81,4\nsecret82,5\nsecret81,4\nsecret92,1\nsecret95,1\n");
    for flags in ["", "--set data.ignore=patients.patient_id"] {
        folder.run(&format!("{TRAIN} --data db --set data.target=ward {flags}"));
        let new = folder.json("predict run --file new.csv --top 1");
        let best: Vec<&str> = new.as_array().unwrap().iter().flat_map(|row| names(&row["answers"])).collect();
        assert_eq!(best, ["w1", "w2", "w1", "w0", "w3"], "{flags}");
        let as_blank = &folder.json("predict run --top 1")[1]["answers"][0];
        assert!((figure(as_blank, "confidence") - figure(&new[0]["answers"][0], "confidence")).abs() < 1e-5);
    }
    assert_run_lacks(&folder, &["secret"]);
    let of_key =
        "check --model relbert-a --data db --set data.target=visits.patient_id --set data.ignore=patients.patient_id";
    folder.fails(of_key, 2, "are the candidates");
}

#[test]
fn the_test_figure_is_what_predict_gets_when_those_cells_are_blank() {
    let folder = Folder::new();
    // Every fourth held-out row has a code of its own.
    let code =
        |i: usize| if i < 40 && i.is_multiple_of(4) { format!("z{i}") } else { format!("c{}", i % 5 + i / 7 % 2) };
    let table = |is_blank: &dyn Fn(usize) -> bool| {
        "id,a,b,code\n".to_owned()
            + &lines(150, |i| {
                format!("{i},a{},b{},{}", i % 5, i % 3, if is_blank(i) { String::new() } else { code(i) })
            })
    };
    folder.write("test.csv", ids(0..20));
    folder.write("valid.csv", ids(20..40));
    for train in [TRAIN, "train --model table2vec --dim 8 --epochs 2 --out run --overwrite"] {
        let train = format!("{train} --data t.csv --set data.target=code --set data.valid=valid.csv");
        folder.write("t.csv", table(&|_| false));
        let test = folder.json(&format!("{train} --set data.test=test.csv"))["test"].clone();
        folder.write("t.csv", table(&|i| i < 20));
        folder.run(&train);
        let blanks = folder.json("predict run --top 100");
        let place = |i: usize| names(&blanks[i]["answers"]).iter().position(|&name| name == code(i));
        let mrr = (0..20).filter_map(place).map(|place| 1.0 / (place + 1) as f64).sum::<f64>() / 20.0;
        assert!(
            (figure(&test, "mrr") - mrr).abs() < 1e-9 && counts(&test, ["count", "unseen"]) == [20, 5],
            "{mrr} {test}"
        );
        assert_eq!(figure(&test, "hits_at_10"), 0.75);
        let answers = blanks[0]["answers"].as_array().unwrap();
        let all: f64 = answers.iter().map(|answer| figure(answer, "confidence")).sum();
        assert!(answers.len() == 6 && (all - 16.0 / 21.0).abs() < 1e-4, "{all}");
    }
}

#[test]
fn a_filled_table_keeps_the_text_of_every_other_cell() {
    let folder = Folder::new();
    let notes = [" padded ", "N/A", "+44 20 7946 0000", "-3", "\"a, \"\"b\"\"\"", "NULL", "007", "-"];
    let row = |i: usize| {
        format!("{i},{},k{},{}", notes[i % 8], i % 2, if i == 9 { "NaN".into() } else { format!("{}.0", i % 2) })
    };
    let source = "id,note,kind,grade\n".to_owned() + &lines(40, row) + "40,=1+1,k0,0.0\n";
    folder.write("t.csv", &source);
    folder.run(&format!("{TRAIN} --data t.csv --set data.target=grade"));
    folder.run("predict run --top 1 --out filled.csv");
    for (line, (filled, original)) in folder.text("filled.csv").lines().zip(source.lines()).enumerate() {
        match line {
            0 => assert_eq!(filled, format!("{original},grade_confidence")),
            10 => assert!(filled.starts_with("9,N/A,k1,1,0.") || filled == "9,N/A,k1,1,1.0000", "{filled}"),
            41 => assert_eq!(filled, "40,'=1+1,k0,0.0,"),
            _ => assert_eq!(filled, format!("{original},")),
        }
    }
    assert_eq!(folder.run("predict run --top 1 --out -"), folder.text("filled.csv"));
    folder.fails("predict run --out filled.xlsx", 2, "names a format that is not written here");

    folder.write("new.csv", "note,kind\n N/A,k1\n");
    assert!(
        folder
            .run("predict run --file new.csv --top 1 --out -")
            .starts_with("note,kind,grade,grade_confidence\n N/A,k1,1,")
    );
    folder.write("new.csv", ",note,kind\n0,1\" pipe,k1\n");
    assert_eq!(folder.json("predict run --file new.csv --top 1 --out new.tsv")["count"], 1);
    assert!(folder.text("new.tsv").starts_with("\tnote\tkind\tgrade\tgrade_confidence\n0\t1\" pipe\tk1\t1\t"));
    folder.fails("predict run --file new.csv --out new.csv", 2, "is an input");

    // To values that the columns already have, in a training row and in every row that may be held out.
    for changed in
        [source.replace("\n3,-3,k1", "\n3,-3,k0"), source.replace("k1,1.0", "k1,0.0"), source.clone() + "41,x,k0,\n"]
    {
        folder.write("t.csv", changed);
        folder.fails("predict run --out filled.csv", 2, "has changed since training");
    }
    fs::remove_file(folder.path("t.csv")).unwrap();
    folder.fails("predict run --out filled.csv", 2, "is no longer there");
    folder.run("predict run");
}

#[test]
fn a_filled_database_differs_only_in_its_blanks_and_its_source_gains_no_file() {
    let folder = Folder::new();
    let rows = lines(60, |i| {
        format!(
            "INSERT INTO t VALUES ({i}, ' a{} ', {}, 2.0);",
            i % 3,
            if i % 20 == 0 { "NULL".into() } else { format!("'k{}'", i % 3) }
        )
    });
    let sql = format!(
        "PRAGMA foreign_keys = OFF; PRAGMA journal_mode = WAL;
        CREATE TABLE kinds (code TEXT); INSERT INTO kinds VALUES ('k0'), ('k1'), ('k2');
        CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, y TEXT REFERENCES kinds (code), version REAL); {rows}
        CREATE TRIGGER stamp AFTER UPDATE ON t BEGIN UPDATE t SET version = 3 WHERE id = new.id; END;"
    );
    fs::create_dir(folder.path("my data?")).unwrap();
    Connection::open(folder.path("my data?/in.db")).unwrap().execute_batch(&sql).unwrap();
    let before = folder.snapshot("my data?");
    folder.run(&format!("{TRAIN} --data 'my data?/in.db' --set data.target=t.y"));
    folder.run("predict run --out filled.db");
    assert!(folder.run("predict run --top 1 --out -").contains("\n1, a1 ,k1,2.0,\n"));
    folder.fails("predict run --out 'my data?/in.db-wal'", 2, "is an input");
    folder.write("open.db-wal", "");
    folder.fails("predict run --out open.db", 2, "is open in another program");
    assert!(before.len() == 1 && folder.snapshot("my data?") == before);
    let copy = Connection::open(folder.path("filled.db")).unwrap();
    let count =
        |rows: &str| copy.query_row(&format!("SELECT count(*) FROM {rows}"), [], |row| row.get::<_, i64>(0)).unwrap();
    assert_eq!(
        [count("t WHERE y = 'k' || (id % 3) AND version = 2"), count("sqlite_master WHERE type = 'trigger'")],
        [60, 1]
    );
}

#[test]
fn check_knows_blanks_ids_and_look_alikes() {
    let folder = Folder::new();
    let row = |i: usize| {
        format!(
            "{i},{},{},{},{},{}",
            i % 20,
            i % 9,
            i % 4,
            ["1", "2", "nan", "NA"][i % 4],
            ["red", "blue", "Red "][i % 3]
        )
    };
    folder.write("t.csv", "lipid,grid,clubid,user_id,mark,colour\n".to_owned() + &lines(40, row));
    let found = folder.json("check --model relbert-a --data t.csv --set data.target=mark");
    let kinds: Vec<&str> = (0..4).map(|column| found["columns"][column]["kind"].as_str().unwrap()).collect();
    assert_eq!(
        (kinds, counts(&found, ["candidates", "blanks"])),
        (vec!["number", "number", "category", "category"], [2, 20])
    );
    assert!(
        folder
            .run("check --model relbert-a --data t.csv --set data.target=colour")
            .contains("look alike, and are kept apart")
    );
}

#[test]
fn of_a_wide_table_the_encoder_reads_what_tells_most_and_the_picture_is_bounded() {
    let folder = Folder::new();
    let cell = |row: usize, column: usize| {
        if column == 119 { row % 3 } else { plonge::data::Seed(row as u64).at(column).0 as usize % 3 }
    };
    let row = |row: usize| {
        (0..120).map(|column| format!("v{},", cell(row, column))).collect::<String>() + &format!("y{}", row % 3)
    };
    folder.write("t.csv", (0..120).map(|column| format!("c{column},")).collect::<String>() + "y\n" + &lines(90, row));
    let train = format!("{TRAIN} --data t.csv --set data.target=y");
    assert!(folder.with_notes(&train).1.contains("the encoder leaves out 56 of its columns"));
    assert!(
        folder.text("run/attention.svg").contains("the 40 of 66")
            && folder.bytes("run/attention.svg").len() < 1_000_000
    );
    folder.run(&format!("{train} --set context.columns=1"));
    assert!(
        folder.text("run/attention.svg").contains(">t.c119<") && !folder.text("run/attention.svg").contains(">t.c0<")
    );
}
