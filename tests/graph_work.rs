//! Labels and types, one relation as the goal, new entities, and the audit.

use std::collections::BTreeSet;

use crate::clinic::{Clinic, DRUGS, Fact, TRAIN, fact, fact_in, rows};
use crate::harness::{Folder, counts, figure, items, lines, names};

const QUICK: &str = "--device ndarray --dim 4 --epochs 1 --set evidence.enabled=false";

#[test]
fn answers_have_the_labels_and_only_the_types_of_their_relation() {
    let (clinic, _) = Clinic::trained("--set data.nodes=nodes.csv");
    let folder = &clinic.folder;
    std::fs::remove_file(folder.path("nodes.csv")).unwrap();
    for flags in ["", "--no-evidence"] {
        let answers = folder
            .json(&format!("predict run --head 'Drug, number 7' --relation treats --top 999 --include-known {flags}"));
        assert_eq!(
            answers,
            folder.json(&format!("predict run --head d7 --relation treats --top 999 --include-known {flags}"))
        );
        assert_eq!(items(&answers).len(), 60);
        for (answer, name) in items(&answers).iter().zip(names(&answers)) {
            assert!(
                answer["type"] == "disease" && answer["label"] == format!("disease, number {}", &name[1..]),
                "{answer}"
            );
        }
        folder.write("wrong.tsv", lines(DRUGS, |i| format!("d7\ttreats\td{i}")) + "g1\ttreats\ts1\n");
        let verdicts = folder.json(&format!("predict run --file wrong.tsv {flags}"));
        assert!(items(&verdicts).iter().all(|verdict| verdict["plausible"] == false && verdict["probability"] == 0.0));
    }
    assert_eq!(names(&folder.json("predict run --head d7 --tail g5 --include-known")), ["binds"]);
    assert!(items(&folder.json("predict run --head g5 --relation treats")).is_empty());
    // Neither question of this fact is answered, so each ranks in the middle of all entities.
    let [gene, _, disease] = clinic.train.iter().find(|fact| fact[1] == "causes").unwrap();
    folder.write("wrong.tsv", format!("{gene}\tbinds\t{disease}\n"));
    let ranked = folder.json("eval run --file wrong.tsv");
    let entities = clinic.train.iter().chain(&clinic.valid).chain(&clinic.test).flat_map(|fact| [&fact[0], &fact[2]]);
    let middle = (entities.collect::<BTreeSet<_>>().len() + 1) as f64 / 2.0;
    assert_eq!(figure(&ranked, "test.with_evidence.mean_rank"), middle);
    let near = &folder.json("similar run 'gene, number 5' --top 1")[0];
    assert!(near["label"].is_string() && near["type"].is_string());
    assert!(folder.run("similar run g5").starts_with("name\tcosine\tlabel\ttype\n"));
    folder.fails("predict run --head 'drug number 7' --relation treats", 2, "\"drug, number 7\"");
    folder.run("report run");
    assert!(folder.text("run/report.html").contains("gene, number 5 (gene) · g5"));
}

#[test]
fn without_types_the_facts_show_what_cannot_be_an_answer() {
    let (clinic, _) = Clinic::trained("");
    let answers = clinic.folder.json("predict run --head d7 --relation treats --top 70 --include-known");
    assert!(names(&answers)[..60].iter().all(|name| name.starts_with('s')) && names(&answers).len() == 70);
    assert_eq!(clinic.folder.json("predict run --head d7 --relation treats --tail d8")[0]["plausible"], false);
}

#[test]
fn tables_of_nodes_are_read_as_users_have_them() {
    let folder = Folder::new();
    folder.write("facts.tsv", "1\tin\t2\n3\tin\t2\n");
    let train = format!("train --model distmult --data facts.tsv {QUICK} --set data.nodes=nodes --out run --overwrite");
    for (table, label, kind) in [
        ("1\tLyon\tcity\n2\tFrance\tcountry\n", Some("Lyon"), Some("city")),
        ("1,Lyon\n2,France\n", Some("Lyon"), None),
        ("node_type;node_id\ncity;1\ncountry;2\n", None, Some("city")),
        (",Id,Label,size\n0,1,Lyon,3\n1,2,France,1\n2,9,Spain,2\n", Some("Lyon"), None),
        ("id,name,label\n1,Lyon,city\n3,Nice,city\n4,Metz,city\n5,Pau,city\n", Some("Lyon"), Some("city")),
        ("id:ID,name,:LABEL\n1,Lyon,city\n2,,country\n", Some("Lyon"), Some("city")),
    ] {
        folder.write("nodes", table);
        folder.run(&train);
        let all = folder.json("similar run 3");
        let lyon = items(&all).iter().find(|near| near["name"] == "1").unwrap();
        assert_eq!([lyon["label"].as_str(), lyon["type"].as_str()], [label, kind], "{table}");
    }
    folder.write("nodes", "id,label,type\n1,Paris,city\n3,Paris,person\n");
    folder.run(&train);
    folder.fails("similar run Paris", 2, "ask for one of them: \"1\" (city), \"3\" (person)");
    folder.fails("export run --out nodes", 2, "nodes");
    folder.write("nodes", "1\tin\t2\n1\tnear\t3\n");
    folder.fails(&train, 2, "nodes:2: \"1\" has a second label");
    folder.write("nodes", "id,label\nQ1,Lyon\n");
    folder.fails(&train, 2, "nodes:2: the graph has none of this table's ids");
}

#[test]
fn rdf_and_typed_columns_bring_their_own_labels_and_types() {
    let folder = Folder::new();
    let statements = ":a :in :b . :c :in :b . :a a :City . :c a :City . :b a :Land . :a rdfs:label \"Lyon\"@en .";
    folder.write(
        "g.ttl",
        format!("@prefix : <http://x/> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n{statements}"),
    );
    folder.run(&format!("train --model distmult --data g.ttl {QUICK} --set data.hold_out=0 --out rdf"));
    assert_eq!(folder.json("similar rdf Lyon"), folder.json("similar rdf :a"));
    let heads = folder.json("predict rdf --relation :in --tail :b --include-known");
    let lyon = items(&heads).iter().find(|answer| answer["label"] == "Lyon").unwrap();
    assert!(lyon["type"] == "http://x/City" && !names(&heads).contains(&"http://x/b"), "{heads}");

    folder.write("typed.csv", "head,head_type,relation,tail,tail_type\na,city,in,b,land\nc,city,in,d,land\n");
    folder.run(&format!(
        "train --model distmult --data typed.csv {QUICK} --set 'data.columns=[1,3,4]' --set data.header=true --out rows"
    ));
    let tails = folder.json("predict rows --head a --relation in");
    assert!(names(&tails) == ["d"] && tails[0]["type"] == "land", "{tails}");
}

#[test]
fn negatives_and_evaluation_can_keep_to_types() {
    let clinic = Clinic::new();
    let typed = format!("{TRAIN} --set data.nodes=nodes.csv --set evidence.enabled=false --overwrite --out run");
    let barely = typed.replace("--epochs 24", "--epochs 1 --set training.learning_rate=1e-9");
    // At chance, an answer is in the middle of 60 diseases or of 150 drugs, and not of all 330 entities.
    let chance = |flags: &str| figure(&clinic.folder.json(&format!("{barely} {flags}")), "test.mean_rank");
    assert!((chance("--set evaluation.typed=true") - 52.0).abs() < 12.0 && chance("") > 130.0);
    // All scores are 0 there, so the loss is the logarithm of how many candidates count.
    let loss = |flags: &str| {
        chance(flags);
        figure(&serde_json::from_str(&clinic.folder.text("run/log.jsonl")).unwrap(), "loss")
    };
    assert!(
        (loss("") - 330f64.ln()).abs() < 0.02 && (60f64.ln()..150f64.ln()).contains(&loss("--set sampling.typed=true"))
    );
    for strategy in ["shared", "unif"] {
        let metrics =
            clinic.folder.json(&format!("{typed} --set sampling.typed=true --set sampling.strategy={strategy}"));
        assert!(figure(&metrics, "test.mrr") > 2.0 * figure(&metrics, "test.baseline.mrr"), "{strategy}");
    }
    clinic.folder.fails(&format!("{TRAIN} --set sampling.typed=true"), 2, "has no effect without types");
}

#[test]
fn a_target_is_all_that_is_held_out_and_its_new_facts_are_listed() {
    let clinic = Clinic::new();
    let folder = &clinic.folder;
    let train = TRAIN.replace("clinic", "clinic/train.tsv");
    let treatments = clinic.train.iter().filter(|fact| fact[1] == "treats").count();
    let metrics = folder.json(&format!("{train} --set data.target=treats --set data.nodes=nodes.csv --out run"));
    assert_eq!(counts(&metrics, ["valid.count", "test.count"]), [2 * (treatments as f64 / 10.0).round() as usize; 2]);
    assert_eq!(names(&metrics["test"]["by_relation"]), ["treats"]);

    let found = folder.json("predict run --relation treats --top 100");
    let facts: BTreeSet<Fact> = items(&found).iter().map(fact_in).collect();
    assert!(facts.len() == 100 && items(&found).is_sorted_by(|a, b| figure(a, "score") >= figure(b, "score")));
    for new in items(&found) {
        assert!(
            new["head_type"] == "drug"
                && new["tail_type"] == "disease"
                && new["held_out"] == clinic.train.contains(&fact_in(new)),
            "{new}"
        );
    }
    let true_ones = facts.iter().filter(|fact| clinic.train.contains(*fact) || clinic.is_held_out(fact)).count();
    assert!(true_ones >= 65, "{true_ones}");

    folder.write("clinic/test.tsv", rows(&clinic.test) + "d1\tbinds\tg999\n");
    let checked = folder.json("check --model complex --data clinic --set data.target=treats");
    assert_eq!(counts(&checked, ["test", "off_target", "train"]), [clinic.test.len(), 1, clinic.train.len()]);
    let by_label = folder
        .json("check --model complex --data clinic/train.tsv --set data.nodes=nodes.csv --set 'data.target=binds to'");
    assert_eq!(by_label["targets"][0], "binds");
    folder.fails(&format!("{train} --set data.target=treat"), 2, "nearest spellings: \"treats\"");
}

#[test]
fn a_new_entity_is_placed_by_its_facts_alone() {
    for model in ["complex", "transd"] {
        let clinic = Clinic::new();
        let folder = &clinic.folder;
        folder.run(&format!("{} --set data.nodes=nodes.csv --out run", TRAIN.replace("complex", model)));
        std::fs::remove_dir_all(folder.path("clinic")).unwrap();
        let before = folder.snapshot("run");
        let twin = clinic.train.iter().filter(|fact| fact[0] == "d7" && fact[1] == "binds");
        let genes: Vec<usize> = twin.map(|fact| fact[2][1..].parse().unwrap()).collect();
        folder.write(
            "new.tsv",
            genes.iter().map(|gene| format!("novel\tbinds\tgene, number {gene}\n")).collect::<String>(),
        );
        folder.run(&format!("similar run 'gene, number {}' --facts new.tsv", genes[0]));
        let diseases: BTreeSet<String> = genes.iter().map(|gene| format!("s{}", gene % 60)).collect();

        let answers = folder
            .json(&format!("predict run --facts new.tsv --head novel --relation treats --top {}", diseases.len()));
        assert_eq!(names(&answers).into_iter().map(str::to_owned).collect::<BTreeSet<_>>(), diseases, "{model}");
        let heads = folder.json(&format!(
            "predict run --facts new.tsv --relation treats --tail {} --top 5",
            diseases.first().unwrap()
        ));
        assert!(names(&heads).contains(&"novel"), "{model} {heads}");
        let (near, notes) = folder.with_notes("similar run novel --facts new.tsv --top 3");
        assert!(near.contains("d7\t") && notes.contains("new entities in new.tsv: novel\n"), "{model} {near} {notes}");
        let old = |flags: &str| {
            folder.json(&format!("predict run --head d1 --relation treats --tail s1 {flags}"))[0]["score"]
                .as_f64()
                .unwrap()
        };
        assert!((old("--facts new.tsv") - old("")).abs() < 1e-5 && folder.snapshot("run") == before);

        folder.write("new.tsv", "novel\tbinds\tg1\nnovel\tcures\ts1\n");
        folder.fails("similar run novel --facts new.tsv", 2, "new.tsv:2: unknown relation \"cures\"");
        folder.write("new.tsv", "novel\tbinds\tother\n");
        folder.fails("similar run novel --facts new.tsv", 2, "link each new entity");
    }
}

#[test]
fn an_audit_puts_planted_errors_first() {
    let clinic = Clinic::new();
    let folder = &clinic.folder;
    let errors = (0..12).map(|i| fact([&format!("d{}", 11 * i), "treats", &format!("s{}", 5 * i + 1)]));
    let errors: BTreeSet<Fact> =
        errors.filter(|fact| !clinic.train.contains(fact) && !clinic.is_held_out(fact)).collect();
    folder.write("clinic/train.tsv", rows(clinic.train.iter().chain(&errors)));
    folder.run(&format!("{TRAIN} --set evidence.enabled=false --out run"));
    let all = folder.json("audit run");
    assert_eq!(items(&all).iter().map(fact_in).collect::<BTreeSet<_>>(), &clinic.train | &errors);
    assert!(items(&all).is_sorted_by(|a, b| figure(a, "score") <= figure(b, "score")));
    let treatments: Vec<Fact> = items(&all).iter().map(fact_in).filter(|fact| fact[1] == "treats").collect();
    let places: usize =
        treatments.iter().enumerate().filter(|(_, fact)| errors.contains(*fact)).map(|(place, _)| place).sum();
    assert!(places / errors.len() < treatments.len() / 4, "{places}");
    let worst = folder.json("audit run --relation treats --top 5 --threads 1");
    assert_eq!(items(&worst).iter().map(fact_in).collect::<Vec<_>>(), treatments[..5]);
}
