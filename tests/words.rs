//! Word vectors of one language.

use crate::harness::{Folder, exported, figure, names, public_data};

const ENGLISH: &str = "train --data sample:english --device ndarray";

/// Rated pairs and analogies that the sample's sentences decide.
pub fn write_sets(folder: &Folder) {
    let alike = ["king queen", "car truck", "apple pear", "dog wolf", "cheese butter", "sheep goat"];
    let unlike = ["king carrot", "car sister", "apple wolf", "dog bus", "cheese owl", "sheep prince", "king unicorn"];
    let rows = alike.map(|pair| format!("{pair} 9\n")).concat() + &unlike.map(|pair| format!("{pair} 1\n")).concat();
    folder.write("sets/pairs.txt", rows);
    folder.write("sets/analogies.txt", ": royal\nKing Queen Prince Princess\n: gram-none\nking queen duke duchess\n");
}

/// Six pairs above six others have a correlation of at most .87.
fn assert_learns(folder: &Folder, flags: &str) {
    let metrics = folder.json(&format!("{ENGLISH} --out run --overwrite --set evaluation.sets=sets {flags}"));
    let similarity = &metrics["similarity"][0];
    assert!(figure(similarity, "spearman") > 0.75, "{flags}: {similarity}");
    assert_eq!((figure(similarity, "count"), figure(similarity, "total")), (12.0, 13.0));
}

#[test]
fn every_model_learns_the_sample() {
    let folder = Folder::new();
    write_sets(&folder);
    for model in ["skipgram", "cbow", "rnn", "lsa", "skipgram --set sampling.negatives=all", "cbow --set device=cpu"] {
        assert_learns(&folder, &format!("--model {model}"));
    }
}

#[test]
fn threads_change_no_byte() {
    let folder = Folder::new();
    for model in ["skipgram", "cbow", "rnn", "lsa"] {
        let weights = [1, 3].map(|threads| {
            folder.run(&format!("{ENGLISH} --model {model} --threads {threads} --out run --overwrite"));
            folder.bytes("run/weights.safetensors")
        });
        assert!(weights[0] == weights[1], "{model}");
    }
}

#[test]
fn large_steps_and_a_dominant_word_stay_finite() {
    let folder = Folder::new();
    folder.write("half.txt", (0..30_000u64).map(|i| format!("the w{} ", i * i % 1009)).collect::<String>());
    for (model, rate) in [("skipgram", 0.2), ("cbow", 0.32), ("rnn", 0.8)] {
        for subsample in [0.0, 0.001] {
            let flags = format!(
                "--set training.learning_rate={rate} --set training.batch_size=16384 --set sampling.subsample={subsample}"
            );
            folder.run(&format!(
                "train --model {model} --data half.txt --device ndarray --epochs 5 {flags} --out run --overwrite"
            ));
            folder.run("export run --out run.tsv");
            assert!(exported(&folder.text("run.tsv")).values().flatten().all(|x| x.abs() < 10.0), "{model}");
        }
    }
}

#[test]
fn a_folder_is_its_files_and_exports_serve_as_runs() {
    let folder = Folder::new();
    let lines: Vec<String> = (0..400).map(|i| format!("The W{}, and w{}.", i % 7, i % 11)).collect();
    folder.write("whole.txt", lines.join("\n"));
    folder.write("parts/a.txt", lines[..150].join("\r\n\r\n"));
    folder.write("parts/more/b.txt", lines[150..].join("\r"));
    folder.write("parts/.hidden", [0xff]);
    for data in ["whole.txt", "parts"] {
        folder.run(&format!("train --model skipgram --data {data} --device ndarray --out run-{data}"));
    }
    assert!(folder.bytes("run-whole.txt/weights.safetensors") == folder.bytes("run-parts/weights.safetensors"));
    assert!(!folder.path("run-parts/tokens.bin").exists());
    for format in ["tsv", "word2vec", "word2vec-bin"] {
        folder.run(&format!("export run-parts --format {format} --out vectors"));
        assert_eq!(folder.json("similar vectors W3"), folder.json("similar run-parts w3"));
    }
    folder.fails("similar run-parts annd", 2, "nearest spellings: \"and\"");
    folder.fails("train --model skipgram --data vectors", 2, "holds vectors, not text");
    folder.write("bad.txt", b"one two\nthr\xe9e\n");
    folder.fails("train --model cbow --data bad.txt", 2, "bad.txt:2: this is not UTF-8");
}

#[test]
fn analogies_of_a_worked_example() {
    let folder = Folder::new();
    write_sets(&folder);
    folder.write("toy.vec", "king 1 1 0\nQueen 1 -1 0\nprince 0 1 1\nprincess 0 -1 1\nPrince 0 -1 1.01\nfrog 0 0 -1\n");
    let answers = folder.json("predict toy.vec --analogy king queen prince");
    assert_eq!(names(&answers), ["princess", "frog"]);
    assert!((figure(&answers[0], "score") - 1.0).abs() < 1e-6);
    let analogies = &folder.json("eval toy.vec --file sets/analogies.txt")["analogies"][0];
    assert_eq!(["accuracy", "count", "total"].map(|key| figure(analogies, key)), [1.0, 1.0, 2.0]);
    assert_eq!(
        (names(&analogies["kinds"]), figure(&analogies["kinds"][1], "count")),
        (vec!["semantic", "syntactic"], 0.0)
    );
    folder.write("questions.txt", "king,queen,prince\nqueen,king,princess\n");
    assert_eq!(names(&folder.json("predict toy.vec --file questions.txt --top 1")[1]["answers"]), ["prince"]);
}

#[test]
#[ignore = "needs the public data sets"]
fn skipgram_reaches_word2vec_quality() {
    let corpus = public_data("words/wikipedia-en/corpus.txt.gz");
    let sets = public_data("words/similarity/EN-WS-353-ALL.txt");
    let folder = Folder::new();
    folder.run(&format!("train --model skipgram --data {corpus} --out run"));
    assert!(figure(&folder.json(&format!("eval run --file {sets}"))["similarity"][0], "spearman") > 0.48);
}
