//! The evidence: its figures, its probabilities and its reasons, checked from the outside.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use plonge::{Error, Observer, Settings};
use serde_json::Value;

use crate::clinic::{Clinic, Fact, TRAIN, fact, fact_in, rows};
use crate::harness::{figure, items, lines, names};

const STORED: [&str; 3] = ["odds.json", "rules.safetensors", "evidence.safetensors"];

/// Each test fact from both sides, with the place of its answer, and the whole list that `predict` gives.
fn test_lists(clinic: &Clinic, flags: &str) -> Vec<(Fact, usize, Value)> {
    let asked: Vec<(Fact, usize)> =
        clinic.test.iter().flat_map(|fact| [(fact.clone(), 0), (fact.clone(), 2)]).collect();
    let blanked =
        |(fact, end): &(Fact, usize)| std::array::from_fn(|i| if i == *end { "?".into() } else { fact[i].clone() });
    clinic.folder.write("ask.tsv", rows(&asked.iter().map(blanked).collect::<Vec<Fact>>()));
    let replies = clinic.folder.json(&format!("predict run --file ask.tsv --top 1000 {flags}"));
    asked.into_iter().zip(items(&replies)).map(|((fact, end), reply)| (fact, end, reply["answers"].clone())).collect()
}

fn with_answer(fact: &Fact, end: usize, answer: &str) -> Fact {
    std::array::from_fn(|i| if i == end { answer.to_owned() } else { fact[i].clone() })
}

#[test]
fn both_rows_of_figures_are_those_of_the_answers_that_predict_gives() {
    // A short list leaves many answers outside it.
    for candidates in [4, 64] {
        let (clinic, metrics) = Clinic::trained(&format!("--set evidence.candidates={candidates}"));
        for (flags, figures) in [("", &metrics["test"]["with_evidence"]), ("--no-evidence", &metrics["test"])] {
            let lists = test_lists(&clinic, flags);
            let rank = |(fact, end, answers): &(Fact, usize, Value)| {
                let before = names(answers).into_iter().take_while(|&name| name != fact[*end]);
                1.0 + before.filter(|name| !clinic.is_held_out(&with_answer(fact, *end, name))).count() as f64
            };
            let mean = |term: fn(f64) -> f64| lists.iter().map(rank).map(term).sum::<f64>() / lists.len() as f64;
            assert!((mean(f64::recip) - figure(figures, "mrr")).abs() < 1e-9, "{candidates} {flags}");
            assert!((mean(|rank| rank) - figure(figures, "mean_rank")).abs() < 1e-9, "{candidates} {flags}");
        }
        assert!(figure(&metrics, "test.with_evidence.mrr") > figure(&metrics, "test.mrr") + 0.1, "{metrics}");
        assert_eq!(
            clinic.folder.json("eval run --device ndarray")["test"]["with_evidence"]["mrr"],
            metrics["test"]["with_evidence"]["mrr"]
        );
    }
}

#[test]
fn a_list_is_sorted_sums_to_at_most_one_and_marks_what_is_true() {
    let (clinic, metrics) = Clinic::trained("--set objective.loss=margin --set evidence.candidates=8");
    for flags in ["", "--no-evidence", "--include-known", "--include-known --no-evidence"] {
        let lists = test_lists(&clinic, flags);
        for (fact, end, answers) in &lists {
            let [chances, scores] = ["probability", "score"]
                .map(|key| items(answers).iter().map(|answer| figure(answer, key)).collect::<Vec<_>>());
            assert!(chances.iter().sum::<f64>() <= 1.0 && chances.iter().sum::<f64>() > 0.5, "{flags} {answers}");
            assert!(chances.is_sorted_by(|a, b| a >= b) && scores.is_sorted_by(|a, b| a >= b), "{flags} {answers}");
            for (answer, name) in items(answers).iter().zip(names(answers)) {
                let whole = with_answer(fact, *end, name);
                assert_eq!(
                    [&answer["known"], &answer["held_out"]],
                    [clinic.train.contains(&whole), clinic.is_held_out(&whole)]
                );
            }
        }
        if flags.is_empty() {
            let mut gaps = [0.0; 10];
            for (fact, end, answers) in &lists {
                let chance = figure(&answers[0], "probability");
                gaps[(10.0 * chance) as usize] += chance - f64::from(answers[0]["name"] == fact[*end]);
            }
            let error = gaps.iter().map(|gap| gap.abs()).sum::<f64>() / lists.len() as f64;
            assert!(
                (error - figure(&metrics, "test.with_evidence.calibration_error")).abs() < 1e-6 && error < 0.15,
                "{error}"
            );
        }
    }
    let relations = clinic.folder.json("predict run --head d1 --tail s1 --include-known");
    assert!(items(&relations).iter().map(|answer| figure(answer, "probability")).sum::<f64>() <= 1.0);
}

#[test]
fn a_reason_is_a_path_of_training_facts_with_its_true_counts() {
    let (clinic, _) = Clinic::trained("--set data.nodes=nodes.csv");
    let of = |relation: &'static str| clinic.train.iter().filter(move |fact| fact[1] == relation);
    let linked = of("binds").flat_map(|bound| {
        of("causes").filter(|cause| cause[0] == bound[2]).map(|cause| fact([&bound[0], "treats", &cause[2]]))
    });
    let cases: BTreeSet<Fact> = linked.filter(|pair| of("treats").any(|known| known[0] == pair[0])).collect();
    let held = cases.intersection(&clinic.train).count();

    let asked: Vec<&Fact> = clinic.test.iter().chain(of("treats").take(20)).collect();
    clinic.folder.write("judge.tsv", rows(asked.iter().copied()));
    let verdicts = clinic.folder.json("predict run --file judge.tsv --reasons 3");
    let firsts = clinic.folder.json("predict run --file judge.tsv --reasons 1");
    assert!(items(&firsts).iter().zip(items(&verdicts)).all(|(one, three)| one["reasons"][0] == three["reasons"][0]));
    let mut planted = 0;
    for (fact, verdict) in asked.iter().zip(items(&verdicts)) {
        let reasons = items(&verdict["reasons"]);
        assert!(reasons.len() <= 3 && reasons.is_sorted_by(|a, b| figure(a, "gain") >= figure(b, "gain")));
        for step in reasons.iter().flat_map(|reason| items(&reason["facts"])).map(fact_in) {
            assert!(clinic.train.contains(&step) && step != **fact, "{verdict}");
        }
        if let [first, second] = items(&reasons[0]["facts"])
            && first["relation"] == "binds"
        {
            assert_eq!(
                [&first["head"], &first["tail"], &second["tail"]],
                [&fact[0].as_str().into(), &second["head"], &fact[2].as_str().into()]
            );
            let [drug, gene, disease] = [&first["head_label"], &first["tail_label"], &second["tail_label"]]
                .map(|label| label.as_str().unwrap());
            let text = format!(
                "{drug} binds to {gene}, and {gene} causes {disease}; this pattern held in {held} of {} cases",
                cases.len()
            );
            assert_eq!(reasons[0]["text"], text);
            planted += 1;
        }
    }
    assert!(planted > 3 * asked.len() / 4, "{planted} of {}", asked.len());
}

#[test]
fn neither_test_facts_nor_threads_change_a_stored_byte() {
    let (clinic, _) = Clinic::trained("--threads 1");
    let folder = &clinic.folder;
    let stored = |run: &str| STORED.map(|name| folder.bytes(&format!("{run}/{name}")));
    let first = stored("run");
    folder.write("clinic/test.tsv", "a new drug\ttreats\ts1\nd1\tresembles\td2\nd3\tbinds\td4\n");
    folder.run(&format!("{TRAIN} --threads 3 --out other"));
    assert!(stored("other") == first);
}

#[test]
fn switched_off_it_leaves_the_embedding_and_its_answers_as_they_are() {
    let (clinic, with) = Clinic::trained("");
    let folder = &clinic.folder;
    let without = folder.json(&format!("{TRAIN} --set evidence.enabled=false --out plain"));
    assert!(without["test"].get("with_evidence").is_none() && without["test"]["mrr"] == with["test"]["mrr"]);
    assert!(folder.bytes("run/weights.safetensors") == folder.bytes("plain/weights.safetensors"));
    let question = "--head d1 --relation treats --reasons 2";
    assert_eq!(
        folder.json(&format!("predict plain {question}")),
        folder.json(&format!("predict run {question} --no-evidence"))
    );
    assert!(folder.run("eval run").contains("with evidence") && !folder.run("eval plain").contains("with evidence"));
    folder.fails(&format!("{TRAIN} --set evidence.enabled=false --set evidence.paths=9"), 2, "has no effect");
}

#[test]
fn on_random_facts_it_keeps_the_order_of_the_embedding() {
    let clinic = Clinic::new();
    let draw = |i: usize, part: usize| plonge::data::Seed(7).at(i).at(part).0;
    clinic
        .folder
        .write("noise.tsv", lines(300, |i| format!("e{}\tr{}\te{}", draw(i, 0) % 60, draw(i, 1) % 3, draw(i, 2) % 60)));
    let metrics = clinic.folder.json("train --model complex --data noise.tsv --device ndarray --dim 16 --epochs 30");
    assert_eq!(figure(&metrics, "evidence.share"), 0.0);
    assert!((figure(&metrics, "test.with_evidence.mrr") - figure(&metrics, "test.mrr")).abs() < 1e-9);
}

#[test]
fn with_nothing_held_out_it_is_fitted_on_training_facts() {
    let clinic = Clinic::new();
    let metrics =
        clinic.folder.json(&format!("{} --set data.hold_out=0 --out run", TRAIN.replace("clinic", "clinic/train.tsv")));
    assert!(
        figure(&metrics, "evidence.validation_facts") == 0.0 && figure(&metrics, "evidence.training_facts") > 200.0
    );
    let found = |flags| {
        test_lists(&clinic, flags).iter().filter(|(fact, end, answers)| answers[0]["name"] == fact[*end]).count()
    };
    assert!(found("") > found("--no-evidence"));
}

#[test]
fn a_run_that_is_stopped_while_it_is_fitted_resumes_to_the_same_bytes() {
    #[derive(Default)]
    struct Impatient(AtomicBool);

    impl Observer for Impatient {
        fn note(&self, message: &str) {
            self.0.store(message == "fitting the evidence", Ordering::Relaxed);
        }

        fn should_stop(&self) -> bool {
            self.0.load(Ordering::Relaxed)
        }
    }

    let (clinic, _) = Clinic::trained("");
    let folder = &clinic.folder;
    let settings = Settings::from_file(&folder.path("run/config.toml")).unwrap();
    let stopped = plonge::train(&settings, &folder.path("stopped"), &Impatient::default());
    assert!(matches!(stopped, Err(Error::Interrupted { run }) if run == folder.path("stopped")));
    folder.run("resume stopped");
    for name in STORED.iter().chain(&["weights.safetensors"]) {
        assert!(folder.bytes(&format!("stopped/{name}")) == folder.bytes(&format!("run/{name}")), "{name}");
    }
}
