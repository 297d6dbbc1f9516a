//! Hierarchies and networks, from a file to answers and the picture.

use plonge::data::Seed;
use plonge::hierarchy::HierarchyRun;
use plonge::hierarchy::models::Poincare;
use plonge::{Pipeline, Wanted};

use crate::harness::{Folder, exported, figure, names, public_data, repository};

const ANIMALS: &str = "train --model poincare --data sample:animals --device ndarray";

fn distance(u: &[f64], v: &[f64]) -> f64 {
    let room = |x: &[f64]| 1.0 - x.iter().map(|x| x * x).sum::<f64>();
    (1.0 + 2.0 * u.iter().zip(v).map(|(u, v)| (u - v).powi(2)).sum::<f64>() / (room(u) * room(v))).acosh()
}

#[test]
fn a_taxonomy_answers_by_name() {
    let folder = Folder::new();
    let metrics = folder.json(&format!("{ANIMALS} --dim 5 --out run"));
    assert!(
        figure(&metrics, "reconstruction.map") > 0.95 && figure(&metrics, "geometry.norm_depth_spearman") > 0.3,
        "{metrics}"
    );
    assert_eq!(figure(&folder.json("eval run"), "reconstruction.map"), figure(&metrics, "reconstruction.map"));

    let ancestors = folder.json("predict run --child beagle --top 5");
    let true_ones = ["animal", "canine", "carnivore", "dog", "mammal", "vertebrate"];
    assert!(names(&ancestors).iter().all(|name| true_ones.contains(name)), "{ancestors}");
    let run = HierarchyRun::<Poincare>::open(folder.path("run")).unwrap();
    let by_library = run.ancestors("beagle", &Wanted::top(5)).unwrap();
    assert!(by_library.iter().map(|answer| &answer.name).eq(names(&ancestors)));
    assert!(
        folder
            .json("predict run --parent bird --top 20")
            .as_array()
            .unwrap()
            .iter()
            .all(|answer| answer["known"] == true)
    );
    assert!(
        folder
            .json("predict run --child beagle --exclude-known")
            .as_array()
            .unwrap()
            .iter()
            .all(|answer| answer["known"] == false)
    );

    folder.write("pairs.csv", "child,parent\nowl,bird\nbird,owl\nowl,insect\n");
    let graded = folder.json("predict run --file pairs.csv");
    assert!(figure(&graded[0], "score") > figure(&graded[1], "score").max(figure(&graded[2], "score")));
    assert_eq!(graded[0], folder.json("predict run --child owl --parent bird")[0]);

    folder.run("export run --out points.tsv");
    let points = exported(&folder.text("points.tsv"));
    assert!((figure(&graded[0], "distance") - distance(&points["owl"], &points["bird"])).abs() < 1e-6);
    let from_centre = |name: &str| distance(&[0.0; 5], &points[name]);
    let shared_way = (from_centre("owl") + from_centre("bird") - distance(&points["owl"], &points["bird"])) / 2.0;
    assert!((figure(&graded[0], "score") - shared_way / from_centre("bird")).abs() < 1e-6);
    assert_eq!(figure(&graded[1], "score"), 0.0);
    let from_owl = |name: &str| distance(&points["owl"], &points[name]);
    let nearest =
        points.keys().filter(|name| *name != "owl").min_by(|a, b| from_owl(a).total_cmp(&from_owl(b))).unwrap();
    assert_eq!(names(&folder.json("similar run owl --top 1")), [nearest]);

    folder.write("senses.tsv", "hooter\towl\nfowl\tbird\nfowl\tduck\nbug\tinsect\n");
    folder.write(
        "rated.txt",
        "WORD1 WORD2 POS AVG_SCORE STD\nhooter fowl N 6 1\nfowl hooter N 1 1\nbug fowl V 3 1\nyeti fowl N 3 1\n",
    );
    let found = folder.json("eval run --file rated.txt --senses senses.tsv");
    assert_eq!(["spearman", "count", "pairs"].map(|key| figure(&found["entailment"], key)), [1.0, 2.0, 3.0]);

    folder.fails("predict run --child beagel", 2, "nearest spellings: \"beagle\"");
    folder.fails("predict run --head owl --relation is", 2, "give --child");
    folder.run("draw run --out disk.svg");
    assert_eq!(folder.text("disk.svg").matches("<title>").count(), points.len());
}

#[test]
fn every_model_scores_a_true_pair_above_false_ones_and_the_same_in_a_list() {
    let folder = Folder::new();
    folder.write("pairs.tsv", "beagle\tdog\ndog\tbeagle\nbeagle\tinvertebrate\nbeagle\tpoodle\n");
    for model in ["poincare", "euclidean", "translational"] {
        folder.run(&format!("train --model {model} --data sample:animals --out {model}"));
        let pairs = folder.json(&format!("predict {model} --file pairs.tsv"));
        assert!((1..4).all(|other| figure(&pairs[0], "score") > figure(&pairs[other], "score")), "{pairs}");
        for (question, name) in [("--child beagle", "dog"), ("--parent dog", "beagle")] {
            let list = folder.json(&format!("predict {model} {question} --top 300"));
            let place = names(&list).iter().position(|&own| own == name).unwrap();
            assert!((figure(&list[place], "score") - figure(&pairs[0], "score")).abs() < 1e-9, "{model}");
        }
    }
}

#[test]
fn three_nodes_train_and_their_names_stay_text_in_the_picture() {
    let folder = Folder::new();
    folder.write("edges.tsv", "<b>\ttop & co\nleaf\t<b>\n");
    for model in ["euclidean", "translational", "poincare"] {
        let metrics =
            folder.json(&format!("train --model {model} --data edges.tsv --dim 2 --device ndarray --out {model}"));
        assert_eq!(
            (figure(&metrics, "reconstruction.count"), figure(&metrics, "reconstruction.map")),
            (3.0, 1.0),
            "{model}"
        );
    }
    folder.run("draw poincare --centre leaf --zoom 0.2 --out leaf.svg");
    for svg in [folder.text("poincare/disk.svg"), folder.text("leaf.svg")] {
        assert!(
            svg.contains(">&lt;b&gt;</text>")
                && svg.contains(">top &amp; co</text>")
                && svg.matches("<path").count() == 2,
            "{svg}"
        );
    }
    assert!(
        folder
            .text("leaf.svg")
            .lines()
            .any(|line| line.starts_with(r#"<circle cx="0.0" cy="0.0""#) && line.contains("leaf"))
    );
}

#[test]
fn a_cycle_and_reversed_edges_are_refused() {
    let folder = Folder::new();
    folder.write("cycle.csv", "egg,hen\nhen,egg\nhen,bird\n");
    folder.fails("train --model poincare --data cycle.csv", 2, r#""egg" -> "hen" -> "egg""#);
    folder.write("staff.csv", "Employee,Manager\nAda,Ben\n");
    assert_eq!(figure(&folder.json("check --model poincare --data staff.csv"), "nodes"), 2.0);
    folder.write("shop.csv", "id,name,parent_id\n2,Tea,1\n");
    folder.fails("check --model poincare --data shop.csv", 2, "data.columns=[1,3]");
    folder.write("down.csv", "bird,hen\nbird,owl\nbird,emu\n");
    folder.fails("check --model poincare --data down.csv", 2, "look reversed");
    assert!(!folder.run("check --model poincare --data down.csv --set data.columns=[2,1]").contains("look reversed"));
}

#[test]
fn threads_and_a_restart_change_no_byte() {
    let folder = Folder::new();
    let train = format!("{ANIMALS} --epochs 20 --set data.hold_out=0.1");
    folder.run(&format!("{train} --threads 1 --out one"));
    folder.run(&format!("{train} --threads 3 --out three"));
    assert!(folder.bytes("one/weights.safetensors") == folder.bytes("three/weights.safetensors"));
    for name in ["metrics.json", "checkpoint.safetensors", "weights.safetensors"] {
        std::fs::remove_file(folder.path("three").join(name)).unwrap();
    }
    folder.run("resume three");
    assert!(folder.bytes("one/weights.safetensors") == folder.bytes("three/weights.safetensors"));
}

#[test]
fn the_papers_recipe_burns_in_and_learns() {
    let folder = Folder::new();
    let config = repository().join("configs/classic/poincare.toml");
    let metrics = folder.json(&format!("train '{}' --device ndarray --epochs 300 --out run", config.display()));
    assert!(
        figure(&metrics, "reconstruction.map") > figure(&metrics, "reconstruction.baseline.map") + 0.1,
        "{metrics}"
    );
    let rate = |line: &str| figure(&serde_json::from_str(line).unwrap(), "learning_rate");
    assert_eq!(folder.text("run/log.jsonl").lines().map(rate).collect::<Vec<_>>()[19..21], [0.0002, 0.02]);
}

#[test]
fn a_network_gives_probabilities_of_edges() {
    let folder = Folder::new();
    // Twelve cliques of eight.
    let pairs = (0..96).flat_map(|a| (0..a).filter(move |b| a / 8 == b / 8).map(move |b| format!("{a} {b}\n")));
    folder.write("network.txt", pairs.collect::<String>());
    for loss in ["softmax", "fermi-dirac"] {
        let settings = format!("--set data.undirected=true --set data.hold_out=0.2 --set objective.loss={loss}");
        let metrics = folder.json(&format!(
            "train --model poincare --data network.txt --device ndarray --epochs 100 {settings} --out {loss}"
        ));
        assert!(
            figure(&metrics, "test.map") > 0.9 && metrics["test"]["baseline"]["name"] == "common neighbours",
            "{metrics}"
        );
        let probability =
            |other: usize| figure(&folder.json(&format!("predict {loss} --child 0 --parent {other}"))[0], "score");
        assert!(probability(1) > 0.5 && probability(50) < 0.5);
    }
}

#[test]
fn the_defaults_serve_shallow_forests_and_deep_trees() {
    let folder = Folder::new();
    folder.write(
        "forest.txt",
        (300..1800)
            .map(|node| format!("{node} {}\n", if node < 900 { node % 300 } else { 300 + node % 600 }))
            .collect::<String>(),
    );
    // A spine of forty, with a twig of four on each joint.
    folder.write(
        "deep.txt",
        (1..200)
            .map(|node| format!("{node} {}\n", if node % 5 == 0 { node - 5 } else { node - 1 }))
            .collect::<String>(),
    );
    for (file, map) in [("forest.txt", 0.9), ("deep.txt", 0.9)] {
        let metrics = folder.json(&format!("train --model poincare --data {file}"));
        assert!(figure(&metrics, "reconstruction.map") > map, "{file}: {}", metrics["reconstruction"]);
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn long_the_nouns_beat_the_paper_and_know_their_parents() {
    let folder = Folder::new();
    let data = |name: &str| public_data(&format!("hierarchy/{name}"));
    let metrics = folder
        .json(&format!("train --model poincare --data {} --dim 10 --out run", data("wordnet-nouns/direct.tsv.gz")));
    assert!(
        figure(&metrics, "reconstruction.map") >= 0.93 && figure(&metrics, "reconstruction.mean_rank") <= 3.5,
        "{metrics}"
    );
    let found = folder.json(&format!(
        "eval run --file {} --senses {}",
        data("hyperlex/hyperlex-all.txt"),
        data("wordnet-nouns/senses.tsv.gz")
    ));
    assert!(figure(&found, "entailment.count") == 2163.0 && figure(&found, "entailment.spearman") >= 0.52, "{found}");
    assert_parents_win(&folder);
}

/// For 99% of the nodes of `run`, the deepest parent scores above a random node that is no ancestor, and above each child of
/// the root that is none.
fn assert_parents_win(folder: &Folder) {
    let run = HierarchyRun::<Poincare>::open(folder.path("run")).unwrap();
    let nodes = &run.data.nodes;
    let above = &run.data.train;
    let tops: Vec<u32> = above.owners().filter(|&node| above.of(node).len() == 1).collect();
    let mut wins = Vec::new();
    for node in above.owners() {
        let Some(&parent) = above.of(node).iter().max_by_key(|&&ancestor| above.of(ancestor).len()) else { continue };
        let is_false = |&other: &u32| other != node && !above.contains(node, other);
        let drawn = (0..).map(|i| (Seed(node.into()).at(i).0 % nodes.len() as u64) as u32).find(is_false);
        let others = tops.iter().copied().filter(is_false).chain(drawn);
        let pairs: Vec<_> =
            [parent].into_iter().chain(others).map(|other| [nodes.name(node), nodes.name(other)]).collect();
        let links = run.is_a(&pairs).unwrap();
        wins.push(links[1..].iter().all(|link| link.score < links[0].score));
    }
    let share = wins.iter().filter(|&&wins| wins).count() as f64 / wins.len() as f64;
    println!("the parent wins for {:.2}% of {} nodes", 100.0 * share, wins.len());
    assert!(share >= 0.99, "{share}");
}

#[test]
#[ignore = "needs the public data sets"]
fn both_cpu_backends_train_the_mammals() {
    let folder = Folder::new();
    let data = public_data("hierarchy/wordnet-mammals/direct.tsv");
    for device in ["ndarray", "cpu"] {
        let metrics = folder
            .json(&format!("train --model poincare --data {data} --dim 5 --device {device} --out run --overwrite"));
        assert_parents_win(&folder);
        assert!(
            figure(&metrics, "reconstruction.map") >= 0.97 && figure(&metrics, "reconstruction.mean_rank") <= 1.2,
            "{metrics}"
        );
    }
}
