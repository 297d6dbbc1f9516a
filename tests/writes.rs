//! No command loses a file of the user's, and an ending gets its format.

use std::collections::BTreeSet;
use std::fs;

use crate::harness::{Folder, exported, lines};

const TRAIN: &str = "train --model complex --data facts.tsv --dim 4 --epochs 1 --device ndarray";

fn with_facts() -> Folder {
    let folder = Folder::new();
    folder.write("facts.tsv", lines(12, |i| format!("n{i}\tnext\tn{}", (i + 1) % 12)));
    folder
}

fn trained() -> Folder {
    let folder = with_facts();
    folder.run(&format!("{TRAIN} --out run"));
    folder
}

#[test]
fn another_programs_run_json_makes_no_run() {
    let folder = with_facts();
    for (name, text) in [("run.json", r#"{"format": 1}"#), ("config.toml", "lr = 1\n"), ("metrics.json", "{}")] {
        folder.write(&format!("theirs/{name}"), text);
    }
    let before = folder.snapshot("theirs");
    for flags in ["", "--overwrite", "--set data.path=gone.tsv"] {
        folder.fails(&format!("{TRAIN} --out theirs {flags}"), 2, "would replace your files");
        assert_eq!(folder.snapshot("theirs"), before);
    }
    folder.write("texts/theirs/run.json", "one two\n");
    folder.write("texts/a.txt", "three four\n");
    assert_eq!(folder.json("check --model skipgram --data texts")["words"], 4);
}

#[test]
fn overwriting_removes_only_what_that_run_wrote() {
    let folder = trained();
    folder.run("export run --out run/vectors.safetensors");
    folder.run("report run");
    folder.run(&format!("{TRAIN} --out run/first"));
    for name in ["pairs.tsv", "disk.svg", "comparison.html", "tokens.bin"] {
        folder.write(&format!("run/{name}"), folder.text("facts.tsv"));
    }
    let own =
        ["vectors.safetensors", "pairs.tsv", "disk.svg", "comparison.html", "tokens.bin", "first/weights.safetensors"];
    let contents = || own.map(|name| folder.bytes(&format!("run/{name}")));
    let before = contents();
    folder.run(&format!("{TRAIN} --out run --overwrite --set data.path=run/pairs.tsv"));
    assert!(contents() == before && !folder.path("run/report.html").exists());

    // These would write a name that is taken, and are refused while the old run is still whole.
    folder.fails("train --model cca --data sample:bilingual --out run --overwrite", 2, "would replace your files");
    folder.fails("train --model poincare --data sample:animals --dim 2 --out run --overwrite", 2, "disk.svg");
    folder.fails("report run run/first", 2, "comparison.html");
    assert!(contents() == before);
    folder.run("similar run n1");
}

#[test]
fn a_run_lists_every_file_that_it_writes() {
    let folder = Folder::new();
    for flags in [
        "distmult --data sample:world --dim 2 --epochs 1",
        "rdf2vec --data sample:world --dim 2 --epochs 1 --set walks.per_entity=2",
        "poincare --data sample:animals --dim 2 --epochs 1",
        "cca --data sample:bilingual --epochs 1",
        "relbert-a --data sample:library --dim 4 --epochs 1 --set relbert.matching_steps=0 --set relbert.pretraining_steps=0",
        "table2vec --data sample:library --dim 4 --epochs 1",
        "cbow --data sample:english --dim 2 --epochs 1",
        "lsa --data sample:english --dim 2",
    ] {
        folder.run(&format!("train --model {flags} --out run --overwrite"));
        let marker: serde_json::Value = serde_json::from_str(&folder.text("run/run.json")).unwrap();
        let written = marker["written"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        let listed: BTreeSet<String> = written.chain(["run.json", ".lock"]).map(str::to_owned).collect();
        let found =
            fs::read_dir(folder.path("run")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
        assert_eq!(found.collect::<BTreeSet<_>>(), listed, "{flags}");
    }
}

#[test]
fn out_is_never_an_input_or_a_file_of_a_run() {
    let folder = trained();
    folder.run(&format!("{TRAIN} --out other"));
    folder.write("words.vec", "a 1.0 0.5\nb 0.5 1.0\n");
    folder.write("v.npy.names.txt", "a\tb\tc\n");
    folder.run(&format!("{TRAIN} --out named --set data.path=v.npy.names.txt"));
    fs::hard_link(folder.path("facts.tsv"), folder.path("linked.tsv")).unwrap();
    let before = (folder.bytes("facts.tsv"), folder.snapshot("run"), folder.snapshot("other"));
    for (line, message) in [
        ("export run --out facts.tsv", "is an input"),
        ("export run --out run/../facts.tsv", "is an input"),
        ("export run --out linked.tsv", "is an input"),
        ("export named --out v.npy", "is an input"),
        ("export words.vec --out words.vec", "is an input"),
        ("report run --out facts.tsv", "is an input"),
        ("draw run --out facts.tsv", "is an input"),
        ("taxonomy run --out facts.tsv", "is an input"),
        ("taxonomy run --classes words.vec --out words.vec", "is an input"),
        ("export run --out run/weights.safetensors", "is a file of a run"),
        ("export run --out other/checkpoint.safetensors", "is a file of a run"),
    ] {
        folder.fails(line, 2, message);
    }
    assert!((folder.bytes("facts.tsv"), folder.snapshot("run"), folder.snapshot("other")) == before);
    fs::rename(folder.path("facts.tsv"), folder.path("moved.tsv")).unwrap();
    folder.fails("export run --out moved.tsv", 2, "is an input");

    folder.write("new.npy.names.txt", "mine");
    folder.fails("export run --out new.npy", 2, "would replace your files");
    folder.write("old.tsv", "anything");
    folder.write("old.tsv.partial", "mine");
    folder.run("export run --out old.tsv");
    assert_eq!((exported(&folder.text("old.tsv")).len(), folder.text("old.tsv.partial")), (12, "mine".into()));
}

#[test]
fn nothing_is_written_where_it_would_be_read_as_data() {
    let folder = Folder::new();
    folder.write("texts/a.txt", "one two three two one\n");
    let train = "train --model cbow --data texts --dim 2 --epochs 1 --out";
    folder.fails(&format!("{train} texts"), 2, "is the folder of the data");
    folder.run(&format!("{train} texts/run"));
    folder.fails("export texts/run --out texts/words.vec", 2, "is part of the data");
    folder.run("export texts/run --out texts/run/words.vec");

    folder
        .write("db/t.csv", "id,a,y\n".to_owned() + &lines(30, |i| format!("{i},a{},{}", i % 2, ["", "p", "q"][i % 3])));
    folder.run("train --model table2vec --data db --set data.target=t.y --dim 2 --epochs 1 --out run");
    folder.fails("predict run --out db/filled.csv", 2, "is part of the data");
    folder.run("export run --out db/values.npy");
}

#[test]
fn an_ending_gets_its_format_or_a_refusal() {
    let folder = trained();
    for line in ["v.parquet", "v.CSV", "v.tsv.gz", "v.json", "v.npy --format tsv", "v.vec --format word2vec-bin"] {
        folder.fails(&format!("export run --out {line}"), 2, "names a format that is not written here");
    }
    for line in [
        "report run --out page.pdf",
        "draw run --out disk.png",
        "taxonomy run --out t.csv",
        "init --model complex --out c.yaml",
    ] {
        folder.fails(line, 2, "names a format that is not written here");
    }
    folder.run("export run --out v.VEC");
    folder.run("export run --out v.txt --format word2vec");
    assert!(folder.text("v.VEC").starts_with("12 4\n") && folder.text("v.txt") == folder.text("v.VEC"));
}

#[test]
fn a_dash_is_standard_output() {
    let folder = trained();
    folder.run("export run --out v.tsv");
    assert_eq!(folder.run("export run --out - --json"), folder.text("v.tsv"));
    assert!(folder.run("report run --out -").ends_with("</html>"));
    assert!(folder.run("init --model complex --out -").contains("model = \"complex\""));
    folder.fails("export run --out - --format npy", 2, "second file");
    folder.fails(&format!("{TRAIN} --out -"), 2, "is not a folder");
    assert!(!folder.path("-").exists());
}

#[test]
fn a_sweep_leaves_the_users_config_alone() {
    let folder = with_facts();
    let config = "# mine\nmodel = \"distmult\"\ndata.path = \"sample:world\"\ntraining.epochs = 1\nevidence.enabled = false\n[sweep.space]\ndim = [2, 4]\n";
    folder.write("out/sweep.toml", config);
    folder.write("other.toml", config);
    assert_eq!(folder.run("sweep out/sweep.toml --out out --count"), "2\n");
    assert_eq!(folder.run("sweep other.toml --out new --count"), "2\n");
    folder.fails("sweep out/sweep.toml --out out", 2, "sweep.toml was not written by plonge");
    folder.fails("sweep other.toml --out out --trial 1", 2, "sweep.toml was not written by plonge");
    assert!(folder.snapshot("out").into_values().eq([config.as_bytes()]) && !folder.path("new").exists());

    folder.run("sweep other.toml --out done");
    folder.write("done/best.toml", "# edited\n");
    folder.run("sweep other.toml --out done");
    assert_eq!(folder.text("done/best.toml"), "# edited\n");

    folder.run(&format!("{TRAIN} --out mine/trial-1"));
    folder.fails("sweep other.toml --out mine", 2, "trial-1 was not written by plonge");
}
