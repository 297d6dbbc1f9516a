//! Every trained model on wgpu, beside `ndarray`.

use std::path::Path;

use plonge::Settings;
use serde_json::Value;

use crate::harness::{Folder, figure, public_path};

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
