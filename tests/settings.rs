//! A setting does what it says, or is refused.

use crate::harness::{Folder, figure, lines, repository};

const GRAPH: &str = "--model complex --data sample:world";

#[test]
fn a_setting_without_effect_is_refused_unless_it_is_the_default() {
    let folder = Folder::new();
    folder.write("first.vec", "a 1.0 0.5\nb 0.5 1.0\nc 0.1 -1.0\n");
    folder.write("pairs.txt", "a a\nb b\nc c\n");
    let vectors = "--model cca --data first.vec --set data.second=first.vec --set data.pairs=pairs.txt";
    for (flags, key, value, default) in [
        (GRAPH, "objective.margin", "2", Some("0")),
        (GRAPH, "objective.tolerance", "0.1", Some("1e-5")),
        (GRAPH, "training.max_step", "0.1", None),
        (GRAPH, "data.literals", "true", Some("false")),
        ("--model transe --data sample:world", "objective.regulariser_weight", "0.1", Some("0")),
        ("--model complex --data sample:world --set data.hold_out=0", "training.patience", "1", Some("5")),
        ("--model rdf2vec --data sample:world", "training.patience", "1", Some("0")),
        ("--model poincare --data sample:animals", "objective.radius", "2", Some("8")),
        ("--model poincare --data sample:animals", "training.validate_every", "7", None),
        ("--model skipgram --data sample:english", "training.patience", "1", Some("0")),
        ("--model cca --data sample:bilingual", "training.patience", "1", Some("0")),
        ("--model relbert-a --data sample:library", "relbert.shortlist", "9", Some("64")),
        ("--model table2vec --data sample:library", "training.validate_every", "2", Some("1")),
        (vectors, "alignment.rounds", "9", Some("3")),
        (vectors, "training.epochs", "9", None),
    ] {
        folder.fails(&format!("train {flags} --set {key}={value} --out run"), 2, &format!("{key}: has no effect"));
        assert!(!folder.path("run").exists());
        default.iter().for_each(|default| _ = folder.run(&format!("check {flags} --set {key}={default}")));
    }
    folder.run(&format!("check {GRAPH} --set objective.loss=margin --set objective.margin=2"));
}

#[test]
fn a_run_that_recorded_such_a_setting_is_resumed_repeated_and_grown() {
    let folder = Folder::new();
    folder.write("run/run.json", r#"{"format": 1, "inputs": {}, "files": {}}"#);
    folder.write(
        "run/config.toml",
        "model = \"complex\"\ndim = 2\ndata.path = \"sample:world\"\nobjective.margin = 3.0\ntraining.epochs = 1\n",
    );
    folder.run("train run/config.toml --out again");
    folder.run("resume run");
    folder.run("train --from run --data sample:world --epochs 1 --out grown");

    // The default of an idle key may follow from another, which a copy of the config then changes.
    folder.run("train --model poincare --data sample:animals --epochs 30 --out tree");
    folder.write("copy.toml", folder.text("tree/config.toml"));
    folder.run("check copy.toml --epochs 2");
}

#[test]
fn the_classic_configs_set_nothing_without_effect() {
    for entry in std::fs::read_dir(repository().join("configs/classic")).unwrap() {
        let settings = plonge::Settings::from_file(&entry.unwrap().path()).unwrap();
        if settings.get::<String>("data.path").unwrap().unwrap().starts_with("sample:") {
            plonge::family(&settings).unwrap().check(&settings, plonge::Data::AtPath).unwrap();
        }
    }
}

#[test]
fn growing_keeps_the_objective_and_the_negatives() {
    let folder = Folder::new();
    let recipe = "--set objective.loss=margin --set objective.margin=3 --set objective.regulariser=l2 --set sampling.strategy=bern --set sampling.negatives=3";
    folder.run(&format!("train {GRAPH} --dim 2 --epochs 1 {recipe} --out old"));
    let config = |run: &str| folder.text(&format!("{run}/config.toml")).parse::<toml::Table>().unwrap();
    let grow = "train --from old --data sample:world --epochs 1 --out new --overwrite";
    folder.run(grow);
    assert!(["objective", "sampling"].iter().all(|&section| config("new")[section] == config("old")[section]));
    folder.run(&format!("{grow} --set objective.loss=logistic"));
    assert_eq!(
        [&config("new")["objective"]["margin"], &config("new")["sampling"]["negatives"]],
        [&0.0.into(), &3.into()]
    );

    folder.run("train --model cbow --data sample:english --dim 2 --epochs 1 --set sampling.negatives=2 --set context.window=2 --out words");
    folder.run("train --from words --data sample:english --epochs 1 --out more");
    assert!(["context", "sampling"].iter().all(|&section| config("more")[section] == config("words")[section]));
}

#[test]
fn a_sweep_chooses_no_seed_and_tries_a_key_only_where_it_acts() {
    let folder = Folder::new();
    let sweep = format!("sweep {GRAPH} --dim 2 --epochs 1 --out out");
    folder.fails(&format!("{sweep} --set sweep.space.seed=[1,2]"), 2, "luckiest");
    let margins = "--set sweep.space.objective.margin=[2.0]";
    folder.fails(&format!("{sweep} {margins}"), 2, "has no effect with the softmax loss");
    folder.run(&format!(r#"{sweep} {margins} --set 'sweep.space.objective.loss=["softmax","margin"]'"#));
    assert!(
        !folder.text("out/trial-1/config.toml").contains("margin")
            && folder.text("out/trial-2/config.toml").contains("margin = 2.0")
    );
}

#[test]
fn a_file_is_evaluated_as_the_run_read_its_data() {
    let folder = Folder::new();
    for (split, remainders) in [("train", 2..9), ("valid", 0..1), ("test", 1..2)] {
        let rows = (0..200).filter(|i| remainders.contains(&(i % 9)));
        let row = |i: usize| format!("shop{};person{};{};0.5\n", i % 10, i / 10, if i < 180 { "buys" } else { "owns" });
        folder.write(
            &format!("data/{split}.txt"),
            "where;who;how;much\n".to_owned() + &rows.map(row).collect::<String>(),
        );
    }
    let reading =
        "--set data.header=true --set data.columns=[2,3,1,4] --set data.extra_column=weight --set data.exclude=owns";
    let trained = folder.json(&format!("train --model complex --data data --dim 4 --epochs 3 {reading} --out run"));
    let again = folder.json("eval run --file data/test.txt");
    assert!(["test.mrr", "test.count"].iter().all(|key| figure(&again, key) == figure(&trained, key)));
    folder.write("bare.txt", folder.text("data/test.txt").split_once('\n').unwrap().1);
    assert_eq!(figure(&folder.json("eval run --file bare.txt"), "test.count"), figure(&trained, "test.count"));
}

#[test]
fn test_facts_play_no_part_in_early_stopping() {
    let folder = Folder::new();
    // The second test has other answers to the validation questions, and many names of its own.
    let others = lines(30, |i| format!("e{} r e{}\ne3 r a{i}", i % 6, 10 + i));
    let curves = ["e1 r e9\n", &others].map(|test| {
        folder.write("kg/train.txt", lines(40, |i| format!("e{i} r e{}", i / 2)));
        folder.write("kg/valid.txt", lines(6, |i| format!("e{i} r e{}", i + 4)) + "e2 r z\n");
        folder.write("kg/test.txt", test);
        let metrics = folder.json("train --model complex --data kg --dim 4 --epochs 10 --out run --overwrite");
        let log = plonge::Run::open(&folder.path("run")).unwrap().epochs().unwrap();
        (log.iter().map(|line| line.validation.unwrap()).collect::<Vec<_>>(), figure(&metrics, "valid.mrr"))
    });
    assert_eq!(curves[0].0, curves[1].0);
    assert_ne!(curves[0].1, curves[1].1, "the final figure is filtered by all splits");
}
