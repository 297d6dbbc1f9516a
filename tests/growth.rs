//! Training from an earlier run, on data with new names.

use crate::harness::{Folder, exported, figure, names, public_path};

/// Trains on `old`, grows on `new` with and without `--freeze`, and compares the exports.
fn assert_grows(folder: &Folder, flags: &str, newcomer: &str) {
    folder.run(&format!("train {flags} --data old --device ndarray --out before --overwrite"));
    let vectors = |run: &str| exported(&folder.run(&format!("export {run} --out -")));
    folder.run("train --from before --freeze --data new --device ndarray --out frozen --overwrite");
    folder.run("train --from before --data new --device ndarray --out free --overwrite");
    let [before, frozen, free] = ["before", "frozen", "free"].map(vectors);
    assert!(before.iter().all(|(name, vector)| frozen[name] == *vector), "{flags}");
    assert!(before.iter().any(|(name, vector)| free[name] != *vector), "{flags}");
    assert!(!before.contains_key(newcomer) && frozen.contains_key(newcomer), "{flags}");
}

/// Entity `i` is of the group `i % 6`, and the facts of the first `entities` say so in three ways.
fn groups(entities: usize) -> String {
    (0..entities)
        .flat_map(|i| ["is", "likes", "visits"].map(|relation| format!("e{i}\t{relation}\t{relation}{}\n", i % 6)))
        .collect()
}

#[test]
fn a_graph_grows_and_is_never_tested_on_what_it_learnt() {
    let folder = Folder::new();
    folder.write("old", groups(120));
    folder.write("new", groups(150) + "a0\tfears\te1\n");
    for model in [
        "rdf2vec",
        "transh --set embedding.entity_length=one --set evidence.enabled=false",
        "rescal --set evidence.enabled=false",
        "complex",
    ] {
        assert_grows(&folder, &format!("--model {model} --dim 16"), "e140");
    }
    for run in ["frozen", "free"] {
        assert_eq!(
            names(&folder.json(&format!("predict {run} --head e140 --relation is --include-known --top 1"))),
            ["is2"]
        );
    }
    let [before, after] = ["before", "free"]
        .map(|run| plonge::data::graph::Graph::load(&plonge::data::Store::folder(folder.path(run))).unwrap());
    let learnt: Vec<_> = before.train.iter().map(|fact| fact.names(&before.entities, &before.relations)).collect();
    let mut held_out =
        after.valid.facts.iter().chain(&after.test.facts).map(|fact| fact.names(&after.entities, &after.relations));
    assert!(after.test.facts.len() > before.test.facts.len() && held_out.all(|fact| !learnt.contains(&fact)));

    folder.fails("train --from before --data new --dim 8", 2, "dim: is 16 in before");
    folder.fails("train --from before --data new --out before --overwrite", 2, "is the run to be written");
    folder.fails("train --model complex --data new --freeze", 2, "needs an earlier run");
    folder.fails("train --from before --data sample:world", 2, "none of this graph's entities");
}

#[test]
fn what_any_earlier_run_learnt_is_never_held_out() {
    let folder = Folder::new();
    let edges = |nodes: usize| (1..nodes).map(|i| format!("n{i} n{}\n", (i - 1) / 2)).collect::<String>();
    for (model, all, part) in [("complex", groups(120), groups(30)), ("poincare", edges(120), edges(30))] {
        folder.write("all", all);
        folder.write("part", part);
        let small = "--epochs 1 --device ndarray --overwrite";
        folder.run(&format!("train --model {model} --dim 4 --data all --set data.hold_out=0 {small} --out first"));
        folder.run(&format!("train --from first --data part {small} --out second"));
        let third = folder.json(&format!("train --from second --data all --set data.hold_out=0.3 {small} --out third"));
        assert!(third["valid"].is_null() && third["test"].is_null(), "{model}: {third}");
    }
}

#[test]
fn growing_keeps_what_was_excluded_and_what_was_labelled_false() {
    let folder = Folder::new();
    let false_rows: String = (0..120).map(|i| format!("e{i}\tis\tis{}\t0\n", (i + 1) % 6)).collect();
    folder.write("rows", groups(120).replace('\n', "\t1\n") + &false_rows);
    let train = "train --data rows --set data.extra_column=label --epochs 1 --device ndarray";
    folder.run(&format!("{train} --model complex --dim 4 --set 'data.exclude=[\"likes\"]' --out before"));
    folder.run(&format!("{train} --from before --out after"));
    let [before, after] = ["before", "after"]
        .map(|run| plonge::data::graph::Graph::load(&plonge::data::Store::folder(folder.path(run))).unwrap());
    assert!(after.relations.iter().eq(["is", "visits"]) && !after.test.negatives.is_empty());
    assert_eq!([after.valid, after.test], [before.valid, before.test]);

    let hiding = format!("{train} --from before --set 'data.exclude=[\"is\"]' --out after --overwrite");
    folder.fails(&hiding, 2, "cannot hide it");
    folder.run("similar after e1");
}

#[test]
fn a_hierarchy_grows_beside_its_parents() {
    let folder = Folder::new();
    let tree = |nodes: usize| (1..nodes).map(|i| format!("n{i} n{}\n", (i - 1) / 4)).collect::<String>();
    folder.write("old", tree(150));
    folder.write("new", tree(170));
    for model in ["translational", "poincare"] {
        assert_grows(&folder, &format!("--model {model} --dim 5 --epochs 150"), "n160");
    }
    for run in ["frozen", "free"] {
        assert!(figure(&folder.json(&format!("eval {run}")), "reconstruction.map") > 0.9, "{run}");
        assert_eq!(names(&folder.json(&format!("predict {run} --child n160 --top 1"))), ["n39"]);
    }
}

#[test]
fn words_grow_and_none_is_lost() {
    let folder = Folder::new();
    let text = |animal: &str, food: &str| {
        format!("the {animal} runs and barks loudly\nwe bake {food} in ovens daily\n").repeat(300)
    };
    folder.write("old", text("dog", "bread") + &text("wolf", "cake"));
    folder.write("new", text("fox", "bread"));
    for model in ["rnn", "cbow", "skipgram"] {
        assert_grows(&folder, &format!("--model {model} --dim 8"), "fox");
    }
    assert!(["dog", "wolf"].contains(&names(&folder.json("similar frozen fox --top 1"))[0]));
}

#[test]
#[ignore = "needs the public data sets"]
fn long_codex_grows_by_a_tenth_and_its_probabilities_hold() {
    let folder = Folder::new();
    let data = public_path("kg/codex-s");
    let is_late = |name: &str| plonge::data::Seed(0).named(name).0.is_multiple_of(10);
    for split in ["train.txt", "valid.txt", "test.txt"] {
        let all = std::fs::read_to_string(data.join(split)).unwrap();
        let early = all.split_inclusive('\n').filter(|line| !line.trim_end().split('\t').step_by(2).any(is_late));
        folder.write(&format!("old/{split}"), early.collect::<String>());
    }
    folder.run("train --model complex --data old --set evidence.enabled=false --out before");
    let train = |flags: &str| folder.json(&format!("train {flags} --data '{}'", data.display()));
    let whole = train("--model complex --set evidence.enabled=false");
    assert!(figure(&whole, "test.classification.calibration_error") < 0.05, "{}", whole["test"]["classification"]);
    let grown = train("--from before");
    assert!(figure(&grown, "test.mrr") >= 0.95 * figure(&whole, "test.mrr"), "{}", grown["test"]["mrr"]);
    assert!(5.0 * figure(&grown, "examples") <= figure(&whole, "examples"));
}
