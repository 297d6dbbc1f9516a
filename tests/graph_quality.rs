//! Every model learns, and the defaults reach their figures on public data.

use crate::harness::{Folder, figure, public_data, repository};

const MODELS: [&str; 6] = ["rescal", "distmult", "complex", "transe", "transh", "transd"];

#[test]
fn every_model_beats_the_baseline_by_default_and_with_its_classic_recipe() {
    let folder = Folder::new();
    for model in MODELS {
        let classic = format!("'{}'", repository().join(format!("configs/classic/{model}.toml")).display());
        for recipe in [format!("--model {model} --epochs 20"), classic] {
            let metrics = folder.json(&format!("train {recipe} --data sample:world --device ndarray --dim 48"));
            assert!(
                figure(&metrics, "test.mrr") > 2.0 * figure(&metrics, "test.baseline.mrr"),
                "{recipe}: {}",
                metrics["test"]["mrr"]
            );
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn complex_reaches_published_quality() {
    assert_quality(&[("umls", 0.94), ("kinship", 0.86), ("codex-s", 0.45)]);
}

#[test]
#[ignore = "needs the public data sets"]
fn long_complex_reaches_published_quality() {
    assert_quality(&[("wn18rr", 0.46), ("fb15k-237", 0.34)]);
}

fn assert_quality(least: &[(&str, f64)]) {
    let folder = Folder::new();
    for &(data, mrr) in least {
        let metrics = folder.json(&format!("train --model complex --data {}", public_data(&format!("kg/{data}"))));
        assert!(figure(&metrics, "test.mrr") >= mrr, "{data}: {}", metrics["test"]["mrr"]);
        if data == "codex-s" {
            assert_eq!(metrics["test"]["classification"]["generated_negatives"], false);
            assert!(figure(&metrics, "test.classification.accuracy") >= 0.84, "{}", metrics["test"]["classification"]);
        }
    }
}
