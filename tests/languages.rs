//! Two languages in one space.

use crate::harness::{Folder, exported, figure, names, public_path};
use crate::words::write_sets;

/// 300 words whose second-language vectors are a linear image, with more numbers, of the first's.
fn write_spaces(folder: &Folder) {
    let value = |word: usize, i: usize| ((word * word * (i + 3) + 17 * word * i * i + i) % 1013) as f64 / 506.0 - 1.0;
    let first = |word| (0..8).map(|i| format!(" {}", value(word, i))).collect::<String>();
    let second =
        |word| (0..12).map(|i| format!(" {}", value(word, i % 8) + 0.5 * value(word, (i + 3) % 8))).collect::<String>();
    folder.write("en.vec", (0..300).map(|word| format!("e{word}{}\n", first(word))).collect::<String>());
    folder.write("fr.vec", (0..300).rev().map(|word| format!("f{word}{}\n", second(word))).collect::<String>());
    folder
        .write("pairs.txt", (0..200).map(|word| format!("E{word} ||| f{word}\n")).collect::<String>() + "no ||| non\n");
}

const FIT: &str = "train --data en.vec --set data.second=fr.vec --set data.pairs=pairs.txt --out run --overwrite";

#[test]
fn a_linear_image_is_recovered_in_both_directions() {
    let folder = Folder::new();
    write_spaces(&folder);
    for model in ["procrustes", "cca"] {
        let metrics = folder.json(&format!("{FIT} --model {model}"));
        assert!(figure(&metrics, "test.precision_at_1") >= 0.9, "{metrics}");
        assert_eq!(
            ["test.count", "coverage.known", "coverage.listed"].map(|key| figure(&metrics, key)),
            [20.0, 200.0, 201.0]
        );
        assert_eq!(folder.json("eval run")["test"], metrics["test"]);
    }
    assert_eq!(names(&folder.json("predict run --word e250 --top 1")), ["f250"]);
    assert_eq!(names(&folder.json("predict run --word f260 --second --top 1")), ["e260"]);
    folder.write("more.txt", (150..300).map(|word| format!("e{word}\tf{word}\n")).collect::<String>());
    let more = folder.json("eval run --file more.txt");
    assert!(figure(&more, "fitted") > 20.0 && figure(&more, "fitted") + figure(&more, "test.count") == 150.0);

    folder.run("export run --second --out whole.tsv");
    folder.run("export run --second --apply-to fr.vec --out applied.tsv");
    assert_eq!(folder.text("whole.tsv"), folder.text("applied.tsv"));
    folder.fails("export run --apply-to fr.vec --out x", 2, "the map takes 8");
}

#[test]
fn csls_matches_a_plain_formula() {
    let folder = Folder::new();
    write_spaces(&folder);
    folder.run(&format!("{FIT} --model cca --set cca.keep=0.6"));
    let [first, second] = ["", "--second"].map(|side| {
        folder.run(&format!("export run {side} --out side.tsv"));
        exported(&folder.text("side.tsv"))
    });
    assert_eq!(first["e7"].len(), 5);
    let cosine = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let crowding = |vector: &[f64], others: Vec<&Vec<f64>>| {
        let mut cosines: Vec<f64> = others.iter().map(|other| cosine(vector, other)).collect();
        cosines.sort_by(|a, b| b.total_cmp(a));
        cosines[..10].iter().sum::<f64>() / 10.0
    };
    let answers = folder.json("predict run --word e7");
    for (answer, name) in answers.as_array().unwrap().iter().zip(names(&answers)) {
        let x = &first["e7"];
        let y = &second[name];
        let expected =
            2.0 * cosine(x, y) - crowding(x, second.values().collect()) - crowding(y, first.values().collect());
        assert!((figure(answer, "score") - expected).abs() < 1e-5);
    }
}

#[test]
fn few_or_wrong_pairs() {
    let folder = Folder::new();
    write_spaces(&folder);
    folder.write("pairs.txt", "e1 f1\ne2 f2\ne3 f3\n");
    folder.run(&format!("{FIT} --model cca --set cca.ridge=0"));
    assert_eq!(names(&folder.json("predict run --word e2")).len(), 10);
    folder.write("pairs.txt", "f1 e1\nf2 e2\nf3 e3\n");
    folder.fails(&format!("{FIT} --model cca"), 2, "swapped");
    for (name, step) in [("en.txt", 1), ("fr.txt", 7)] {
        folder.write(name, (0..630).map(|i| "a b ".repeat(1 + i / step % 7) + "\n").collect::<String>());
    }
    folder.fails("check --model cca --data en.txt --set data.second=fr.txt", 2, "are unrelated");
    folder.fails("predict run --word f2", 2, "add --second");
    folder.fails("train --model cca --data en.vec --set data.second=fr.vec", 2, "data.pairs");
    folder.fails(&format!("{FIT} --model cca --set words.contxt.window=3"), 2, "context.window");
}

#[test]
fn two_texts_give_a_shared_space_and_the_table() {
    let folder = Folder::new();
    write_sets(&folder);
    let train =
        "train --model cca --data sample:bilingual --device ndarray --out run --overwrite --set evaluation.sets=sets";
    folder.run(&format!("{train} --epochs 1"));
    let metrics = folder.json(train);
    assert!(figure(&metrics, "test.precision_at_10") > 0.7, "{metrics}");
    for column in ["alone", "whitened", "shared"] {
        assert!(figure(&metrics["first_language"][column]["similarity"][0], "spearman") > 0.6, "{column}");
    }
    assert!(folder.text("run/pairs.tsv").contains("\ndog\tchien\n"));
    assert_eq!(names(&folder.json("predict run --word horse --top 1")), ["cheval"]);
    assert!(folder.text("run/second/log.jsonl").lines().count() > 1, "the inner runs were replaced");

    let weights = folder.bytes("run/weights.safetensors");
    std::fs::remove_dir_all(folder.path("run/second")).unwrap();
    std::fs::remove_file(folder.path("run/metrics.json")).unwrap();
    folder.run("resume run");
    assert!(folder.bytes("run/weights.safetensors") == weights);
}

#[test]
#[ignore = "needs the public data sets"]
fn cca_translates_at_least_as_well_as_procrustes() {
    let [english, french, pairs] =
        ["cca-sample/en-sample.txt.gz", "vectors-fr/fr.vec.gz", "vectors-fr/align-en-fr.txt"]
            .map(|name| public_path(&format!("words/{name}")).display().to_string());
    let metrics = Folder::new()
        .json(&format!("train --model cca --data '{english}' --set 'data.second={french}' --set 'data.pairs={pairs}'"));
    assert!(figure(&metrics, "test.precision_at_1") >= figure(&metrics, "test.baseline.precision_at_1"));
}
