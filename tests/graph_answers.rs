//! Questions, evaluation and export, checked against the exported vectors.

use crate::harness::{Folder, WORLD, exported, figure, names, repository};

fn trained() -> Folder {
    let folder = Folder::new();
    folder.run(&format!("{WORLD} --set data.hold_out=0.02 --out run"));
    folder
}

#[test]
fn the_quick_start_predicts_held_out_facts() {
    let folder = Folder::new();
    let metrics = folder.json(&format!("train '{}' --out run", repository().join("configs/quickstart.toml").display()));
    assert!(figure(&metrics, "test.mrr") > 0.75 && figure(&metrics, "test.baseline.mrr") < 0.2, "{metrics}");
    assert_eq!(metrics, serde_json::from_str::<serde_json::Value>(&folder.text("run/metrics.json")).unwrap());
    let again = folder.json("eval run --device ndarray");
    for key in ["mrr", "mean_rank", "hits_at_1", "hits_at_3", "hits_at_10", "count", "classification.auc"] {
        assert_eq!(figure(&again["test"], key), figure(&metrics["test"], key), "{key}");
    }
    assert!(folder.run("eval run --split valid --by-relation").contains("city_in"));
}

#[test]
fn each_part_of_a_triple_can_be_asked_for() {
    let folder = trained();
    let known = folder.json("predict run --head Lyon --relation city_in --top 3 --include-known");
    assert_eq!((names(&known)[0], &known[0]["known"], names(&known).len()), ("France", &true.into(), 3));
    assert!(figure(&known[0], "score") > figure(&known[1], "score"));
    assert_eq!(names(&folder.json("predict run --head Lyon --relation city_in --top 2")), names(&known)[1..]);
    assert_eq!(names(&folder.json("predict run --relation capital --tail Tokyo --top 1 --include-known")), ["Japan"]);
    assert_eq!(names(&folder.json("predict run --head Peru --tail Spanish --top 1 --include-known")), ["language"]);

    folder.write("among.txt", "Japan\r\n\r\n France \r\n");
    assert_eq!(
        names(&folder.json("predict run --head Lyon --relation city_in --candidates among.txt --include-known")),
        ["France", "Japan"]
    );
    assert_eq!(folder.json("predict run --head 'New York' --relation city_in --tail Kenya")[0]["plausible"], false);
    folder.fails("predict run --head Frnace --relation capital", 2, "nearest spellings: \"France\"");
    folder.fails("predict run --head France", 2, "give two of");
}

#[test]
fn without_evidence_answers_have_probabilities_and_look_alikes() {
    let folder = trained();
    let answers = folder.json("predict run --head Lyon --relation city_in --include-known --top 700");
    let chances: Vec<f64> = answers.as_array().unwrap().iter().map(|answer| figure(answer, "probability")).collect();
    assert!(chances.is_sorted_by(|a, b| a >= b) && chances[0] > 0.8 && chances[300] < 0.2, "{chances:?}");
    let judge = |tail: &str| {
        folder.json(&format!("predict run --head Lyon --relation city_in --tail {tail} --reasons 2"))[0].clone()
    };
    assert!(figure(&judge("France"), "probability") > 0.8 && figure(&judge("Kenya"), "probability") < 0.2);

    folder.run("export run --out vectors.tsv");
    let entities = exported(&folder.text("vectors.tsv"));
    let reason = &judge("France")["reasons"][0];
    let [head, relation, tail] = ["head", "relation", "tail"].map(|part| reason[part].as_str().unwrap());
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let cosine = |a: &[f64], b: &[f64]| dot(a, b) / (dot(a, a) * dot(b, b)).sqrt();
    assert!(head != "Lyon" && (relation, tail) == ("city_in", "France"), "{reason}");
    assert!((figure(reason, "resemblance") - (2.0 + cosine(&entities[head], &entities["Lyon"])) / 3.0).abs() < 1e-5);
    assert!(
        folder
            .run("predict run --head Lyon --relation city_in --include-known --reasons")
            .contains(&format!("{head} city_in France"))
    );
}

#[test]
fn a_file_of_questions_gets_the_answers_of_each() {
    let folder = trained();
    folder
        .write("ask.csv", "head,relation,tail\nLyon,city_in,\n?,capital,Tokyo\nLyon,city_in,France\nPeru,?,Spanish\n");
    let replies = folder.json("predict run --file ask.csv --top 4");
    assert_eq!(
        names(&replies[0]["answers"]),
        names(&folder.json("predict run --head Lyon --relation city_in --top 4"))
    );
    assert_eq!(
        names(&replies[1]["answers"]),
        names(&folder.json("predict run --relation capital --tail Tokyo --top 4"))
    );
    assert_eq!((&replies[2]["known"], &replies[2]["plausible"]), (&true.into(), &true.into()));
    assert_eq!(folder.run("predict run --file ask.csv --top 4").lines().count(), 1 + 3 * 4 + 1);
    folder.write("ask.csv", "Lyon,city_in,?\nLion,city_in,?\n");
    assert!(folder.with_notes("predict run --file ask.csv").1.starts_with("ask.csv:2: unknown entity \"Lion\""));
}

#[test]
fn a_file_is_evaluated_with_its_labels_and_new_names() {
    let folder = trained();
    folder.write("exam.tsv", "Lyon\tcity_in\tFrance\t1\nAtlantis\tcity_in\tGreece\t1\nLyon\tcity_in\tKenya\t-1\n");
    let found = &folder.json("eval run --file exam.tsv")["test"];
    for (key, expected) in [
        ("count", 4.0),
        ("unseen.facts", 1.0),
        ("unseen.without.mrr", 1.0),
        ("training_facts", 1.0),
        ("classification.count", 3.0),
    ] {
        assert_eq!(figure(found, key), expected, "{key}");
    }
}

#[test]
fn scores_ranks_and_neighbours_follow_from_the_exports() {
    let folder = Folder::new();
    let fact = |i: usize| format!("e{}\tr{}\te{}\n", i % 23, i % 3, (i * i + 1) % 19);
    let train = (0..50).map(fact).collect::<String>();
    let test = (50..60).map(fact).collect::<String>();
    folder.write("kg/train.txt", &train);
    folder.write("kg/test.txt", &test);
    let metrics = folder.json("train --model distmult --data kg --dim 8 --device ndarray --set embedding.reciprocal=false --set data.hold_out=0 --out run");
    folder.run("export run --format tsv --out e.tsv");
    folder.run("export run --format tsv --relations --out r.tsv");
    let entities = exported(&folder.text("e.tsv"));
    let relations = exported(&folder.text("r.tsv"));
    let score = |[h, r, t]: [&str; 3]| (0..8).map(|i| entities[h][i] * relations[r][i] * entities[t][i]).sum::<f64>();

    let mut ranks = Vec::new();
    for (line, end) in test.lines().flat_map(|line| [(line, 0), (line, 2)]) {
        let fact: [&str; 3] = line.split('\t').collect::<Vec<_>>().try_into().unwrap();
        let others =
            entities.keys().map(|name| std::array::from_fn(|i| if i == end { name.as_str() } else { fact[i] }));
        let is_false = |other: &[&str; 3]| !train.lines().chain(test.lines()).any(|line| line == other.join("\t"));
        ranks.push(1.0 + others.filter(is_false).filter(|&other| score(other) > score(fact)).count() as f64);
    }
    assert!((figure(&metrics, "test.mean_rank") - ranks.iter().sum::<f64>() / 20.0).abs() < 1e-9);

    let answers = folder.json("predict run --head e1 --relation r2 --no-evidence");
    assert!((figure(&answers[0], "score") - score(["e1", "r2", names(&answers)[0]])).abs() < 1e-4);
    let dot = |a: &str, b: &str| entities[a].iter().zip(&entities[b]).map(|(a, b)| a * b).sum::<f64>();
    let cosine = |name: &str| dot("e1", name) / (dot("e1", "e1") * dot(name, name)).sqrt();
    let nearest = entities.keys().filter(|name| *name != "e1").max_by(|a, b| cosine(a).total_cmp(&cosine(b))).unwrap();
    assert_eq!(names(&folder.json("similar run e1 --top 1")), [nearest]);
}

#[test]
fn all_five_formats_hold_the_same_numbers() {
    let folder = Folder::new();
    folder.write("facts.csv", "New York,in,007\n");
    folder.run("train --model distmult --data facts.csv --dim 2 --device ndarray --out run");
    for format in ["tsv", "word2vec", "word2vec-bin", "npy", "safetensors"] {
        folder.run(&format!("export run --format {format} --out {format}"));
    }
    let rows = exported(&folder.text("tsv"));
    let [first, second] =
        ["007", "New York"].map(|name| rows[name].iter().flat_map(|&x| (x as f32).to_le_bytes()).collect::<Vec<u8>>());
    let both = [&first[..], &second].concat();
    assert!(
        folder.bytes("run/weights.safetensors").windows(16).any(|stored| stored == both),
        "the export is not at full precision"
    );
    assert_eq!(folder.text("word2vec"), format!("2 2\n{}", folder.text("tsv").replace(' ', "%20").replace('\t', " ")));
    assert_eq!(folder.bytes("word2vec-bin"), [b"2 2\n007 ", &first[..], b"\nNew%20York ", &second, b"\n"].concat());
    assert!(folder.bytes("npy").starts_with(b"\x93NUMPY") && folder.bytes("npy").ends_with(&both));
    let bytes = folder.bytes("safetensors");
    assert_eq!(safetensors::SafeTensors::deserialize(&bytes).unwrap().tensor("vectors").unwrap().data(), both);
    assert_eq!(folder.text("npy.names.txt"), "007\nNew York\n");
}
