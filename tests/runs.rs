//! The life of a run: settings, determinism, interruption and failure.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::harness::{Folder, WORLD, figure};

#[test]
fn threads_change_no_byte_and_seeds_do() {
    let folder = Folder::new();
    for (i, recipe) in
        ["", "--device cpu --set training.optimiser=adam --set sampling.strategy=bern"].iter().enumerate()
    {
        let weights = |name: &str, flags: &str| {
            let device = if recipe.is_empty() { "--device ndarray" } else { "" };
            folder.run(&format!("train --model transh --data sample:world --epochs 2 --set training.shards=5 --set evidence.enabled=false {device} {recipe} {flags} --out {name}{i}"));
            folder.bytes(&format!("{name}{i}/weights.safetensors"))
        };
        let one = weights("one", "--threads 1");
        assert!(one == weights("three", "--threads 3"));
        assert!(one != weights("other", "--threads 1 --seed 1"));
    }
}

/// Starts `line` and waits for its first validation.
fn under_way(folder: &Folder, line: &str) -> (Child, impl Iterator<Item = String> + use<>) {
    let mut child = folder.command(line).stderr(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut notes = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|note| note.contains("validation 0.")));
    (child, notes)
}

#[test]
#[cfg(unix)]
fn an_interrupted_or_killed_run_resumes_to_the_same_bytes() {
    let folder = Folder::new();
    let train = format!(
        "{WORLD} --epochs 150 --set training.patience=0 --set training.validate_every=3 --set training.optimiser=adam"
    );
    folder.run(&format!("{train} --out whole"));
    for (signal, code) in [("INT", Some(1)), ("KILL", None)] {
        let (mut child, notes) = under_way(&folder, &format!("{train} --out {signal}"));
        let send = |signal: &str| {
            std::process::Command::new("sh").args(["-c", &format!("kill -{signal} {}", child.id())]).status().unwrap()
        };
        send("STOP");
        folder.fails(&format!("resume {signal}"), 2, "another process is writing");
        send(signal);
        send("CONT");
        let last = notes.last().unwrap_or_default();
        assert_eq!((child.wait().unwrap().code(), last.contains("plonge resume")), (code, code.is_some()));

        std::fs::rename(folder.path(signal), folder.path(&format!("moved-{signal}"))).unwrap();
        folder.run(&format!("resume moved-{signal} --threads 1"));
        assert!(
            folder.bytes(&format!("moved-{signal}/weights.safetensors")) == folder.bytes("whole/weights.safetensors")
        );
        assert_eq!(folder.text(&format!("moved-{signal}/log.jsonl")).lines().count(), 150);
    }
}

#[test]
fn a_finished_run_is_never_changed_unasked() {
    let folder = Folder::new();
    let metrics = folder.json(&format!("{WORLD} --epochs 2 --out run"));
    folder.write("run/notes.txt", "mine");
    let before = folder.snapshot("run");
    assert_eq!(folder.json("resume run"), metrics);
    folder.fails(&format!("{WORLD} --out run"), 2, "already holds a run");
    folder.fails("train --model complex --data missing.tsv --out run --overwrite", 2, "missing.tsv");
    assert!(before == folder.snapshot("run"));

    assert_eq!(figure(&folder.json(&format!("{WORLD} --epochs 1 --out run --overwrite")), "epochs"), 1.0);
    assert_eq!(folder.text("run/notes.txt"), "mine");
    folder.write("mine/config.toml", "mine");
    folder.fails(&format!("{WORLD} --out mine --overwrite"), 2, "would replace your files");
}

#[test]
fn the_saved_config_repeats_the_run() {
    let folder = Folder::new();
    folder.run(&format!("{WORLD} --epochs 2 --seed 5"));
    folder.run("train runs/world-complex/config.toml");
    assert!(
        folder.bytes("runs/world-complex/weights.safetensors")
            == folder.bytes("runs/world-complex-2/weights.safetensors")
    );
}

#[test]
fn a_diverging_run_fails_and_keeps_a_finite_checkpoint() {
    let folder = Folder::new();
    let wild = "--set training.optimiser=sgd --set training.learning_rate=1e6 --set training.checkpoint_seconds=0";
    folder.fails(&format!("{WORLD} {wild} --out run"), 1, "The last good checkpoint is");
    let bytes = folder.bytes("run/checkpoint.safetensors");
    for (_, tensor) in safetensors::SafeTensors::deserialize(&bytes).unwrap().tensors() {
        assert!(tensor.data().as_chunks::<4>().0.iter().all(|&bytes| f32::from_le_bytes(bytes).is_finite()));
    }
    assert!(!folder.path("run/metrics.json").exists());
}

#[test]
fn a_config_is_read_relative_to_itself_and_flags_override_it() {
    let folder = Folder::new();
    folder.write("project/facts.tsv", "a\tr\tb\n");
    folder.write("project/run.toml", "model = \"distmult\"\ndim = 4\nout = \"run\"\nthreads = 1\n[data]\npath = \"facts.tsv\"\n[training]\nepochs = 9\n");
    assert_eq!(figure(&folder.json("train project/run.toml --epochs 2"), "epochs"), 2.0);
    assert!(folder.text("project/run/config.toml").contains("dim = 4"));
}

#[test]
fn wrong_settings_are_refused_before_anything_is_written() {
    let folder = Folder::new();
    folder.write("typo.toml", "model = \"complex\"\n\n[training]\nlearning_rte = 0.1\n");
    folder.write("broken.toml", "model = \"complex\"\ndim = \n");
    for (flags, message) in [
        (
            "typo.toml",
            "typo.toml:4: training.learning_rte: is not a setting of this model; the nearest is training.learning_rate",
        ),
        ("broken.toml", "broken.toml:2: "),
        ("--model complx", "did you mean complex"),
        ("--model complex --set batch_size=3", "the nearest is training.batch_size"),
        ("--model complex --dim 0", "dim: must be from 1"),
        ("--model complex --dim 7", "must be even"),
        ("--model complex --dim 10000000000", "dim: must be from 1"),
        ("--model rescal --dim 65536", "of memory"),
        ("--model complex --set training.learning_rate=-1", "must be above 0"),
        ("--model complex --set training.learning_rate=nan", "finite"),
        ("--model complex --set sampling.negatives=some", "must be a count"),
        ("--model complex --set objective.loss=hinge", "margin"),
        ("--model complex --set objective.loss=whole-tensor", "rescal"),
        ("--model complex --set data.hold_out=1", "data.hold_out"),
        ("--model complex --set options.norm=l1", "is not a setting of this model"),
    ] {
        folder.fails(&format!("train {flags} --data sample:world --out run"), 2, message);
        assert!(!folder.path("run").exists());
    }
}

#[test]
fn a_damaged_or_newer_run_is_refused() {
    let folder = Folder::new();
    folder.run(&format!("{WORLD} --epochs 1 --out run"));
    folder.write("run/weights.safetensors", &folder.bytes("run/weights.safetensors")[..5000]);
    folder.fails("similar run France", 2, "weights.safetensors: is damaged");
    folder.write("run/run.json", "{\"format\": 999}");
    folder.fails("eval run", 2, "upgrade plonge");
    folder.fails("eval elsewhere", 2, "is not a run folder");
}

#[test]
fn a_closed_pipe_is_success() {
    let folder = Folder::new();
    folder.run(&format!("{WORLD} --epochs 1 --out run"));
    for line in ["similar run France", "similar run France --top 700 --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert!(folder.command(line).stdout(writer).status().unwrap().success());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn wgpu_without_an_adapter_is_a_clear_error() {
    let folder = Folder::new();
    let mut command =
        folder.command("train --model complex --data sample:world --device wgpu --dim 2 --epochs 1 --out run");
    let output = command
        .envs(
            ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"]
                .map(|drivers| (drivers, "none.json")),
        )
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(2)
            && stderr.contains("no GPU has a Vulkan driver")
            && !stderr.contains("panicked"),
        "{stderr}"
    );
}

#[test]
#[ignore = "needs a graphics adapter"]
fn a_batch_too_large_for_wgpu_is_a_clear_error() {
    Folder::new().fails("train --model rescal --data sample:world --device wgpu --dim 65536", 2, "is too large for");
}
