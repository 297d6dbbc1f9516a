//! Every trained model on wgpu, beside `ndarray`.

use std::path::Path;

use plonge::engine::host::{Host, HostTensor};
use plonge::{DeviceChoice, Query, Reply, Settings, VectorSet, Wanted};
use serde_json::Value;

use crate::harness::{Folder, figure, items, lines, public_path};

/// The metrics on wgpu and on `ndarray`.
fn on_both(model: &str, data: impl AsRef<Path>, assignments: &str) -> [Value; 2] {
    ["wgpu", "ndarray"].map(|device| {
        let folder = Folder::new();
        let settings = Settings::new(model, &data).with("device", device);
        let settings = assignments.split_whitespace().try_fold(settings, Settings::with_assignment).unwrap();
        let mut metrics = serde_json::json!(plonge::train(&settings, &folder.path("run"), &()).unwrap());
        assert!(metrics["device"].as_str().unwrap().starts_with(device));
        let losses = folder
            .text("run/log.jsonl")
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap()["loss"].clone())
            .collect();
        metrics["losses"] = losses;
        metrics
    })
}

/// With one shard, both devices draw the same samples, so each epoch has the same loss.
fn assert_same_losses(model: &str, [gpu, cpu]: &[Value; 2]) {
    let [gpu, cpu] = [gpu, cpu].map(|metrics| serde_json::from_value::<Vec<f64>>(metrics["losses"].clone()).unwrap());
    let is_close = gpu.iter().zip(&cpu).all(|(gpu, cpu)| (gpu - cpu).abs() <= 0.01 * cpu.abs());
    assert!(gpu.len() > 1 && gpu.len() == cpu.len() && is_close, "{model}: {gpu:?} and {cpu:?}");
}

#[test]
#[ignore = "needs a graphics adapter and the public data sets"]
fn models_of_triples() {
    for model in ["rescal", "distmult", "complex", "transe", "transh", "transd"] {
        let has_evidence = model == "distmult";
        let assignments = format!("dim=32 training.epochs=4 training.batch_size=1024 evidence.enabled={has_evidence}");
        let [gpu, cpu] = on_both(model, public_path("kg/kinship"), &assignments);
        assert!(
            !has_evidence
                || (figure(&gpu, "test.with_evidence.mrr") - figure(&cpu, "test.with_evidence.mrr")).abs() <= 0.03
        );
        assert!(figure(&gpu, "test.mrr") > figure(&gpu, "test.baseline.mrr"), "{model} learnt nothing");
        assert!(
            (figure(&gpu, "test.mrr") - figure(&cpu, "test.mrr")).abs() <= 0.03,
            "{model}: {} and {}",
            gpu["test"],
            cpu["test"]
        );
    }
}

#[test]
#[ignore = "needs a graphics adapter and the public data sets"]
fn the_mammals() {
    for model in ["poincare", "euclidean", "translational"] {
        let assignments = "dim=5 training.epochs=10 embedding.precision=f32 training.shards=1";
        let both = on_both(model, public_path("hierarchy/wordnet-mammals/direct.tsv"), assignments);
        let [gpu, cpu] = both.map(|metrics| figure(&metrics, "reconstruction.map"));
        assert!((gpu - cpu).abs() < 0.01, "{model}: {gpu} and {cpu}");
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn models_of_words() {
    for model in ["skipgram", "cbow", "rnn"] {
        assert_same_losses(model, &on_both(model, "sample:english", "dim=16 training.epochs=2 training.shards=1"));
    }
    let walks = "dim=8 walks.per_entity=4 training.epochs=2 training.shards=1";
    assert_same_losses("rdf2vec", &on_both("rdf2vec", "sample:world", walks));
}

#[test]
#[ignore = "needs a graphics adapter"]
fn models_of_tables() {
    let common = "dim=16 training.epochs=2 training.shards=1";
    let small = "training.batch_size=128 relbert.layers=1 relbert.word2vec_epochs=1 relbert.pretraining_steps=2 relbert.matching_steps=20";
    for (model, own) in [("table2vec", ""), ("embdi", ""), ("relbert-a", small), ("relbert-j", small)] {
        assert_same_losses(model, &on_both(model, "sample:library", &format!("{common} {own}")));
    }
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_listed_adapter_can_be_chosen_and_checked() {
    let folder = Folder::new();
    let listed = folder.json("devices");
    let adapters: Vec<&Value> = items(&listed["devices"]).iter().filter(|own| own["kind"] != "cpu").collect();
    let [device, name] = ["device", "name"].map(|key| adapters[adapters.len() - 1][key].as_str().unwrap());
    assert_eq!(listed["reason"].is_string(), adapters.iter().all(|adapter| adapter["kind"] == "software"));

    let train = "train --model skipgram --data sample:english --dim 4 --epochs 1 --out run --device";
    folder.fails(&format!("{train} wgpu:{}", adapters.len()), 2, &format!("{device} ({name})"));
    assert!(folder.json(&format!("{train} {device}"))["device"].as_str().unwrap().contains(name));
    assert!(folder.text("run/config.toml").contains(&format!("device = \"{device}\"")));

    let bench = folder.json(&format!("bench --quick --device {device}"));
    let on_adapter = items(&bench["rows"]).iter().filter(|row| row["device"] == device);
    let gaps: Vec<f64> = on_adapter.map(|row| figure(row, "loss_gap")).collect();
    assert!(gaps.len() == 5 && gaps.iter().all(|&gap| gap < 1e-3) && gaps.iter().any(|&gap| gap > 0.0), "{bench}");
}

#[test]
#[ignore = "needs a graphics adapter"]
fn large_batches_of_questions_get_the_answers_of_the_cpu() {
    let folder = Folder::new();
    let draw = |word: usize, i: usize| (plonge::data::Seed(0).at(word).at(i).0 % 2001) as f32 / 1000.0 - 1.0;
    let vector = |word| (0..64).map(|i| format!(" {}", draw(word, i))).collect::<String>();
    folder.write("words.vec", lines(9000, |word| format!("w{word}{}", vector(word))));
    let queries: Vec<Query> =
        (0..9000).map(|word| Query::Similar { name: format!("w{word}"), set: VectorSet::Entities }).collect();
    let similar = |device| {
        let model = plonge::open(folder.path("words.vec"), device).unwrap();
        let replies = model.ask(&queries, &Wanted::top(1)).unwrap().into_iter();
        let first = |reply| match reply {
            Ok(Reply::Neighbours(neighbours)) => neighbours[0].name.clone(),
            other => panic!("{other:?}"),
        };
        replies.map(first).collect::<Vec<_>>()
    };
    let rows = |device| {
        let model = plonge::open(folder.path("run"), device).unwrap();
        Host::<f32>::of(model.vectors(VectorSet::Rows).unwrap().values).to_vec()
    };
    folder.run(
        "train --model relbert-a --data sample:library --dim 16 --epochs 1 --set relbert.pretraining_steps=0 --out run",
    );
    assert!(similar(DeviceChoice::Wgpu) == similar(DeviceChoice::Flex));
    let [gpu, cpu] = [DeviceChoice::Wgpu, DeviceChoice::Flex].map(rows);
    assert!(gpu != cpu && gpu.iter().zip(&cpu).all(|(gpu, cpu)| (gpu - cpu).abs() < 1e-3));
}
