//! Every model learns, and the defaults reach their figures on public data.

use crate::harness::{Folder, figure, public_data, repository};

const MODELS: [&str; 6] = ["rescal", "distmult", "complex", "transe", "transh", "transd"];

#[test]
fn every_model_beats_the_baseline_by_default_and_with_its_classic_recipe() {
    let folder = Folder::new();
    for model in MODELS {
        let classic = format!("'{}'", repository().join(format!("configs/classic/{model}.toml")).display());
        for recipe in [format!("--model {model} --epochs 20"), classic + " --set evidence.enabled=false"] {
            let metrics = folder.json(&format!("train {recipe} --data sample:world --device ndarray --dim 48"));
            assert!(
                figure(&metrics, "test.mrr") > 2.0 * figure(&metrics, "test.baseline.mrr"),
                "{recipe}: {}",
                metrics["test"]["mrr"]
            );
            if recipe.starts_with("--model") {
                assert!(figure(&metrics, "test.with_evidence.mrr") > figure(&metrics, "test.mrr"), "{recipe}");
            }
        }
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn complex_reaches_published_quality() {
    assert_quality(&[("umls", 0.94, 0.975), ("kinship", 0.86, 0.92), ("codex-s", 0.45, 0.475)]);
}

#[test]
#[ignore = "needs the public data sets"]
fn long_complex_reaches_published_quality() {
    assert_quality(&[("wn18rr", 0.46, 0.545), ("fb15k-237", 0.34, 0.405)]);
}

fn assert_quality(least: &[(&str, f64, f64)]) {
    let folder = Folder::new();
    for &(data, mrr, with_evidence) in least {
        let metrics = folder.json(&format!("train --model complex --data {}", public_data(&format!("kg/{data}"))));
        assert!(figure(&metrics, "test.mrr") >= mrr, "{data}: {}", metrics["test"]["mrr"]);
        let weighed = &metrics["test"]["with_evidence"];
        assert!(
            figure(weighed, "mrr") >= with_evidence && figure(weighed, "calibration_error") < 0.04,
            "{data}: {weighed}"
        );
        if data == "codex-s" {
            assert_eq!(metrics["test"]["classification"]["generated_negatives"], false);
            assert!(figure(&metrics, "test.classification.accuracy") >= 0.84, "{}", metrics["test"]["classification"]);
        }
    }
}
