//! Searches over config keys.

use std::process::Stdio;

use crate::harness::{Folder, figure};

const BASE: &str = "model = \"distmult\"\ndevice = \"ndarray\"\ndata.path = \"sample:world\"\ntraining.epochs = 8\nsampling.negatives = 16\nevidence.enabled = false\n";

#[test]
fn twelve_trials_give_one_table_however_they_are_run() {
    let folder = Folder::new();
    folder.write(
        "grid.toml",
        format!("{BASE}[sweep.space]\ndim = [16, 4, 32]\ntraining.learning_rate = [0.3, 0.001, 0.05, 1e30]\n"),
    );
    assert_eq!(folder.run("sweep grid.toml --count"), "12\n");
    let whole = folder.json("sweep grid.toml");
    let trials = whole["trials"].as_array().unwrap();
    for status in ["finished", "stopped", "diverged"] {
        assert!(trials.iter().any(|trial| trial["status"] == status), "no trial {status}: {whole}");
    }
    for trial in trials.iter().filter(|trial| trial["status"] == "stopped") {
        assert!(!folder.path(&format!("runs/grid-sweep/trial-{}/metrics.json", trial["number"])).exists());
    }
    let best = &trials[figure(&whole, "best") as usize - 1];
    assert!(trials.iter().all(|trial| trial["figure"].as_f64() <= best["figure"].as_f64()));
    assert_eq!(folder.json("train runs/grid-sweep/best.toml")["valid"]["mrr"], best["figure"]);

    for awaited in ["trial-2/config.toml", "trial-5/log.jsonl", "trial-9/checkpoint.safetensors"] {
        let mut child = folder.command("sweep grid.toml --out killed").stderr(Stdio::null()).spawn().unwrap();
        while !folder.path("killed").join(awaited).exists() {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    assert_eq!(folder.json("sweep grid.toml --out killed"), whole);

    // Backwards and side by side, so that no trial can be stopped by those before it.
    for numbers in [[12, 11, 10, 9], [8, 7, 6, 5], [4, 3, 2, 1]] {
        let start = |number| {
            folder
                .command(&format!("sweep grid.toml --out apart --trial {number}"))
                .stderr(Stdio::null())
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        };
        assert!(numbers.map(start).iter_mut().all(|child| child.wait().unwrap().success()));
    }
    assert_eq!(folder.run("sweep grid.toml --out apart"), folder.run("sweep grid.toml"));
    assert_eq!(folder.text("apart/trials.json"), folder.text("runs/grid-sweep/trials.json"));
    folder.fails("sweep grid.toml --seed 1", 2, "a sweep with other settings");
    folder.fails("sweep grid.toml --trial 13", 2, "from 1 to 12");
}

#[test]
fn a_random_search_keeps_to_its_ranges_and_wrong_spaces_are_refused() {
    let folder = Folder::new();
    let space = "[sweep.space]\ndim = { min = 4, max = 9 }\n\"training.learning_rate\" = { min = 0.01, max = 1.0, log = true }\n";
    folder.write("random.toml", format!("{BASE}[sweep]\ntrials = 3\n{space}"));
    let found = folder.json("sweep random.toml --epochs 1");
    let values: Vec<_> = found["trials"].as_array().unwrap().iter().map(|trial| &trial["values"]).collect();
    assert!(values.len() == 3 && values[0] != values[1]);
    for values in values {
        assert!(
            (4..=9).contains(&values["dim"].as_i64().unwrap())
                && (0.01..=1.0).contains(&values["training.learning_rate"].as_f64().unwrap())
        );
    }
    for (rest, message) in [
        (space, "sweep.trials: is needed"),
        ("[sweep.space]\ndim = 4\n", "bad.toml:8: sweep.space.dim: must be a list"),
        ("[sweep.space]\ndim = [4, 0]\n", "dim: must be from 1"),
        ("[sweep.space]\ntraining.epoch = [4]\n", "the nearest is training.epochs"),
        ("[sweep.space]\ndata.hold_out = [0.1, 0.2]\n", "each trial on other data"),
        ("", "sweep.space: is missing"),
    ] {
        folder.write("bad.toml", format!("{BASE}{rest}"));
        folder.fails("sweep bad.toml --out bad", 2, message);
        assert!(!folder.path("bad").exists());
    }
    folder.fails("train random.toml", 2, "plonge sweep");
}

#[test]
fn a_sweep_can_be_corrected_until_it_begins_and_then_keeps_to_its_data() {
    let folder = Folder::new();
    let facts = |count: usize| (0..count).map(|i| format!("e{} r e{}\n", i % 20, i / 20)).collect::<String>();
    folder.write("facts", facts(200));
    let sweep = "sweep --model complex --device ndarray --epochs 1 --set sweep.space.dim=[4,6] --out sweep --data";
    folder.fails(&format!("{sweep} fact"), 2, "fact");
    folder.run(&format!("{sweep} facts --trial 1"));
    folder.write("facts", facts(220));
    folder.fails(&format!("{sweep} facts"), 2, "facts: has changed");
}
