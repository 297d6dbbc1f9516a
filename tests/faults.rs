//! Kills, full disks, damaged runs and input past the limits.
#![cfg(target_os = "linux")]

use std::fs;
use std::process::{Command, Stdio};
use std::time::Instant;

use plonge::data::Seed;

use crate::harness::{Folder, WORLD};

/// Saves take much of the time here, so many kills fall into one.
fn survives_kills(flags: &str) {
    let folder = Folder::new();
    let clock = Instant::now();
    let train = format!("train {flags} --device ndarray --set training.checkpoint_seconds=0.01");
    folder.run(&format!("{train} --out whole"));
    let mut longest = clock.elapsed();
    let mut killed = 0;
    let mut tries = 0..200;
    while killed < 20 {
        let attempt = tries.next().expect("the run ends before it can be killed");
        let run = format!("run{attempt}");
        let share = (Seed(7).at(attempt).0 % 1000) as f64 / 1000.0;
        let mut child = folder
            .command(&format!("{train} --out {run}"))
            .stderr(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while !folder.path(&run).join("config.toml").exists() {
            assert!(child.try_wait().unwrap().is_none_or(|status| status.success()));
            std::thread::yield_now();
        }
        std::thread::sleep(longest.mul_f64(share * share));
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            longest = longest.mul_f64(share * share);
            continue;
        }
        killed += 1;
        folder.run(&format!("resume {run}"));
        assert!(
            folder.bytes(&format!("{run}/weights.safetensors")) == folder.bytes("whole/weights.safetensors"),
            "{flags}"
        );
        assert_eq!(losses(&folder, &run), losses(&folder, "whole"));
    }
}

fn losses(folder: &Folder, run: &str) -> Vec<(f64, Option<f64>)> {
    plonge::Run::open(&folder.path(run))
        .unwrap()
        .epochs()
        .unwrap()
        .iter()
        .map(|line| (line.loss, line.validation))
        .collect()
}

#[test]
fn a_graph_survives_kills() {
    survives_kills("--model complex --data sample:world --dim 8 --epochs 4 --set evidence.enabled=false");
    survives_kills("--model rdf2vec --data sample:world --dim 8 --epochs 2 --set walks.per_entity=10");
}

#[test]
fn a_hierarchy_survives_kills() {
    survives_kills("--model poincare --data sample:animals --dim 2 --epochs 10 --set data.hold_out=0.1");
}

#[test]
fn words_survive_kills() {
    survives_kills("--model skipgram --data sample:english --dim 8 --epochs 3");
    survives_kills("--model cca --data sample:bilingual --epochs 2");
}

#[test]
fn a_database_survives_kills() {
    survives_kills(
        "--model relbert-a --data sample:library --dim 8 --epochs 1 --set relbert.pretraining_steps=10 --set relbert.matching_steps=20 --set relbert.word2vec_epochs=2",
    );
}

/// A run on `facts.tsv` whose last checkpoint is that of its first epoch, and whose disk is full.
fn stuck(folder: &Folder) {
    folder.write("facts.tsv", (0..90).map(|i| format!("e{}\tr\te{}\n", i % 17, i % 13)).collect::<String>());
    let train = "train --model distmult --data facts.tsv --dim 4 --epochs 3 --set data.hold_out=0 --device ndarray";
    folder.run(&format!("{train} --out whole"));
    fs::create_dir(folder.path("run")).unwrap();
    std::os::unix::fs::symlink("/dev/full", folder.path("run/weights.safetensors.partial")).unwrap();
    folder.fails(
        &format!("{train} --out run"),
        1,
        "weights.safetensors: No space left on device (os error 28); make room",
    );
}

#[test]
fn a_full_disk_leaves_the_last_checkpoint_whole() {
    let folder = Folder::new();
    stuck(&folder);
    let checkpoint = folder.bytes("run/checkpoint.safetensors");
    std::os::unix::fs::symlink("/dev/full", folder.path("run/checkpoint.safetensors.partial")).unwrap();
    folder.fails("resume run", 1, "checkpoint.safetensors: No space left");
    assert!(checkpoint == folder.bytes("run/checkpoint.safetensors"));
    folder.run("resume run --device ndarray");
    assert!(folder.bytes("run/weights.safetensors") == folder.bytes("whole/weights.safetensors"));
    // Not even root may write here.
    folder.fails(&format!("{WORLD} --out /sys/run"), 1, "choose a folder that you may write to");
}

#[test]
fn changed_data_is_refused_by_name_and_moved_data_is_not_needed() {
    let folder = Folder::new();
    stuck(&folder);
    folder.write("facts.tsv", folder.text("facts.tsv").replace("e3\t", "e4\t"));
    folder.fails("resume run", 2, "facts.tsv: has changed since the run began");
    fs::remove_file(folder.path("facts.tsv")).unwrap();
    folder.run("resume run");
    assert!(folder.bytes("run/weights.safetensors") == folder.bytes("whole/weights.safetensors"));
}

#[test]
fn a_run_killed_while_it_reads_starts_over() {
    let folder = Folder::new();
    let facts = "a\tr\tb\nb\tr\tc\n";
    assert!(Command::new("mkfifo").arg(folder.path("facts")).status().unwrap().success());
    let train = "train --model distmult --data facts --dim 4 --epochs 2 --device ndarray";
    let mut child = folder.command(&format!("{train} --out run")).spawn().unwrap();
    // This waits until the pipe is opened for reading.
    let pipe = fs::File::create(folder.path("facts")).unwrap();
    folder.fails(&format!("{train} --out run --overwrite"), 2, "another process is writing");
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(pipe);
    fs::remove_file(folder.path("facts")).unwrap();
    folder.write("facts", facts);
    folder.run("resume run");
    folder.run(&format!("{train} --out whole"));
    assert!(folder.bytes("run/weights.safetensors") == folder.bytes("whole/weights.safetensors"));
}

#[test]
fn a_cut_or_altered_checkpoint_is_refused() {
    let folder = Folder::new();
    stuck(&folder);
    let mut bytes = folder.bytes("run/checkpoint.safetensors");
    folder.write("run/checkpoint.safetensors", &bytes[..bytes.len() - 4]);
    folder.fails("resume run", 2, "checkpoint.safetensors: is damaged");
    *bytes.last_chunk_mut::<4>().unwrap().first_mut().unwrap() ^= 1;
    folder.write("run/checkpoint.safetensors", bytes);
    folder.fails("resume run", 2, "checkpoint.safetensors: is damaged");
}

#[test]
fn input_past_a_limit_is_refused_within_two_gigabytes() {
    let folder = Folder::new();
    let rdf = "<rdf:RDF xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\">";
    let laughs: String =
        (1..12).map(|i| format!("<!ENTITY a{i} \"{}\">", format!("&a{};", i - 1).repeat(10))).collect();
    folder.write("line.tsv", "x".repeat(65 << 20));
    folder.write("line.nt", format!("<a> <b> <{}> .", "x".repeat(66 << 20)));
    folder.write("fields.csv", "a,".repeat(8 << 20) + "a\n");
    folder.write("chain.tsv", (1..30_000).map(|i| format!("{i}\t{}\n", i - 1)).collect::<String>());
    folder.write("billion.vec", "1000000000 300\nking 1.0\n");
    folder.write("wide.vec", "1 70000\nking 1.0\n");
    folder.write("openke/entity2id.txt", "3000000000\na\t0\n");
    folder.write("openke/train2id.txt", "1\n0 0 0\n");
    folder.write("deep.rdf", rdf.to_owned() + &"<rdf:Description><rdf:value>".repeat(100_000));
    folder.write("laughs.rdf", format!("<!DOCTYPE rdf:RDF [<!ENTITY a0 \"ha\">{laughs}]>{rdf}</rdf:RDF>"));
    folder.write("long.toml", "# more\n".repeat(200_000));
    folder.write("keys.toml", (0..2000).map(|i| format!("k{i} = 1\n")).collect::<String>());
    folder.write("deep.toml", format!("a = {}", "[".repeat(100_000)));
    folder.write("dotted.toml", format!("{}a = 1", "a.".repeat(40)));
    let word = |i: usize| format!("w{}{}", Seed(1).at(i).0 % 40_000, if i.is_multiple_of(500) { '\n' } else { ' ' });
    folder.write("many.txt", (0..1_000_000).map(word).collect::<String>());
    let world = "train --model complex --data sample:world";
    for (line, message) in [
        ("train --model complex --data line.tsv", "limit of 64 MiB"),
        ("train --model complex --data line.nt", "limit of 64 MiB"),
        ("train --model relbert-a --data fields.csv", "limit of 10000 fields"),
        ("train --model poincare --data chain.tsv", "pairs of node and ancestor"),
        ("similar billion.vec king", "promises 1000000000 vectors"),
        ("similar wide.vec king", "from 1 to 65536"),
        ("train --model complex --data openke", "over the limit"),
        ("train --model complex --data deep.rdf", "nested deeper"),
        ("train --model complex --data laughs.rdf", "multiply each other"),
        ("train long.toml", "limit of 1 MiB"),
        ("train keys.toml", "limit of 1000 keys"),
        ("train deep.toml", "deep.toml:1: "),
        ("train dotted.toml", "limit of 16 parts"),
        (&format!("{world} --set {}a=1", "a.".repeat(5000)), "limit of 16 parts"),
        (&format!("{world} --dim 0"), "dim: must be"),
        (&format!("{world} --dim 10000000000"), "dim: must be"),
        (&format!("{world} --set training.learning_rate=-1"), "above 0"),
        (&format!("{world} --set sampling.negatives=100000000"), "of memory"),
        (&format!("{world} --set sampling.relation_negatives=1000000"), "of memory"),
        ("train --model rescal --data sample:world --dim 4096", "of memory"),
        ("train --model rdf2vec --data sample:world --dim 65536", "of memory"),
        ("train --model poincare --data sample:animals --set sampling.negatives=1000000 --dim 1000", "of memory"),
        ("train --model skipgram --data sample:english --set training.batch_size=100000000", "of memory"),
        ("train --model rnn --data sample:english --dim 30000 --set training.batch_size=16", "of memory"),
        ("train --model lsa --data sample:english --dim 65536", "of memory"),
        ("train --model lsa --data many.txt --set context.window=40", "lower text.max_words, context.window"),
        ("train --model relbert-a --data sample:library --dim 8192", "of memory"),
    ] {
        let plain = folder.command(line);
        let clock = Instant::now();
        let mut capped = Command::new("sh");
        capped.args(["-c", "ulimit -v 2000000 && exec \"$@\"", "sh"]).arg(plain.get_program()).args(plain.get_args());
        let output = capped.args(["--threads", "2"]).current_dir(folder.path("")).output().unwrap();
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && error.contains(message),
            "{line:.100}: {} {error:.400}",
            output.status
        );
        println!("{:.2} s: {line:.100}", clock.elapsed().as_secs_f64());
    }
}
