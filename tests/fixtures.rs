//! Run folders that releases have written. Every later release must open them and give their answers.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{Folder, repository};

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for path in entries(from) {
        let target = to.join(path.file_name().unwrap());
        if path.is_dir() { copy(&path, &target) } else { fs::write(target, fs::read(&path).unwrap()).unwrap() }
    }
}

/// Each is a copy, with its `run`, a command on each line of `questions.txt`, and `answers.json`.
fn fixtures() -> impl Iterator<Item = (PathBuf, Folder)> {
    copies("tests/fixtures")
}

fn copies(place: &str) -> impl Iterator<Item = (PathBuf, Folder)> + use<> {
    let all: Vec<PathBuf> = entries(&repository().join(place)).iter().flat_map(|format| entries(format)).collect();
    assert!(!all.is_empty());
    all.into_iter().map(|path| {
        let folder = Folder::new();
        copy(&path, &folder.path(""));
        (path, folder)
    })
}

/// A later release may add keys, and another processor may differ in the last bits.
fn agrees(found: &Value, recorded: &Value) -> bool {
    match (found, recorded) {
        (Value::Object(found), Value::Object(recorded)) => recorded.iter().all(|(key, value)| {
            ["seconds", "protocol"].contains(&key.as_str()) || found.get(key).is_some_and(|found| agrees(found, value))
        }),
        (Value::Array(found), Value::Array(recorded)) => {
            found.len() == recorded.len() && found.iter().zip(recorded).all(|(a, b)| agrees(a, b))
        }
        _ => found
            .as_f64()
            .zip(recorded.as_f64())
            .map_or(found == recorded, |(a, b)| (a - b).abs() <= 2e-3 * (1.0 + b.abs())),
    }
}

fn assert_answers(path: &Path, folder: &Folder) {
    let answers = folder.text("answers.json");
    let mut recorded = serde_json::Deserializer::from_str(&answers).into_iter::<Value>();
    for question in folder.text("questions.txt").lines() {
        let found = folder.json(question);
        let recorded = recorded.next().unwrap().unwrap();
        assert!(agrees(&found, &recorded), "{}, {question}: {found} for {recorded}", path.display());
    }
}

#[test]
fn each_gives_its_answers_and_its_checkpoint_resumes() {
    for (path, folder) in fixtures() {
        assert_answers(&path, &folder);
        folder.run("resume run");
        folder.run("report run");
        fs::remove_file(folder.path("run/metrics.json")).unwrap();
        folder.run("resume run");
        // That fits any evidence anew, which another processor or release need not do to the same numbers.
        if !folder.path("run/evidence.safetensors").exists() {
            assert_answers(&path, &folder);
        }
    }
}

/// These runs were interrupted, and their answers are those that their own release gave after resuming them.
#[test]
fn an_unfinished_run_takes_its_remaining_steps() {
    for (path, folder) in copies("tests/unfinished") {
        let logged = || folder.text("run/log.jsonl").lines().count();
        let before = logged();
        folder.fails("report run", 2, "is not finished");
        let epochs = folder.json("resume run")["epochs"].clone();
        assert!(before > 0 && logged() > before && epochs == logged(), "{}", path.display());
        assert_answers(&path, &folder);
    }
}

#[test]
fn each_is_overwritten_whole_and_alone() {
    for (path, folder) in fixtures() {
        folder.run("report run");
        folder.write("run/notes.tsv", "mine");
        folder.fails("export run --out run/weights.safetensors", 2, "is a file of a run");
        folder.run("train --model lsa --data sample:english --dim 2 --out run --overwrite");
        let left: Vec<PathBuf> =
            entries(&folder.path("run")).iter().map(|file| file.file_name().unwrap().into()).collect();
        let expected = ".lock config.toml data.json entities.json metrics.json notes.tsv run.json splits.safetensors weights.safetensors";
        assert_eq!(left, expected.split(' ').map(PathBuf::from).collect::<Vec<_>>(), "{}", path.display());
    }
}

#[test]
fn any_cut_or_altered_file_is_detected() {
    for (_, folder) in fixtures() {
        let is_read = |path: &PathBuf| {
            path.is_file()
                && !path.ends_with("checkpoint.safetensors")
                && path.extension().is_some_and(|kind| kind != "svg")
        };
        for path in entries(&folder.path("run")).into_iter().filter(is_read) {
            let whole = fs::read(&path).unwrap();
            let name = path.file_name().unwrap().to_str().unwrap();
            let mut altered = whole.clone();
            // A digit stays a digit, so that the file still parses.
            let at = whole.iter().rposition(u8::is_ascii_digit).unwrap_or(whole.len() / 2);
            altered[at] ^= 1;
            for bytes in [&altered, &whole[..whole.len() / 2]] {
                fs::write(&path, bytes).unwrap();
                folder.fails("report run", 2, name);
            }
            fs::write(&path, whole).unwrap();
        }
    }
}
