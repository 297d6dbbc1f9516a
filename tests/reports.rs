//! The HTML page, as text and in a browser.

use std::process::Command;

use crate::harness::{Folder, WORLD, names};

const MARKUP: &str = "</script><img src=x onerror=alert(1)>&amp;";

/// The flags of a small run of each family, what its page must hold, and a name on its map.
const FAMILIES: [(&str, &str, &str); 5] = [
    ("complex --data sample:world --dim 16 --epochs 4", "Results by relation", "France"),
    ("poincare --data sample:animals --epochs 20", "The disk", "beagle"),
    ("cbow --data sample:english --epochs 2", "the first tokens", "king"),
    ("cca --data sample:bilingual --epochs 2", "second language", "cheval"),
    (
        "relbert-a --data sample:library --dim 8 --epochs 2 --set relbert.matching_steps=20",
        "Attention",
        "books.genre=crime",
    ),
];

fn reported(folder: &Folder, flags: &str) -> String {
    folder.run(&format!("train --model {flags} --device ndarray --out run --overwrite"));
    folder.run("report run");
    folder.text("run/report.html")
}

fn write_markup(folder: &Folder) -> &'static str {
    let facts = (0..80).map(|i| {
        format!("e{i}\trdf:type\tkind{}\ne{i}\t{MARKUP}\te{}\ne{i}\t{MARKUP}\t{MARKUP}\n", i % 2, (i + 2) % 80)
    });
    folder.write("markup.tsv", format!("{MARKUP}\t{MARKUP}\te0\n") + &facts.collect::<String>());
    "distmult --data markup.tsv --dim 8 --epochs 3"
}

#[test]
fn each_family_has_its_picture_and_names_stay_text() {
    let folder = Folder::new();
    for (flags, own, name) in FAMILIES {
        let page = reported(&folder, flags);
        for part in [own, name, "Loss", "<canvas", "The data as read"] {
            assert!(page.contains(part), "{flags}: no {part}");
        }
        assert!(!page.replace("xmlns=\"http://", "").contains("://"), "{flags} refers to the network");
    }
    let page = reported(&folder, write_markup(&folder));
    assert!(page.contains("&lt;img src=x") && !page.contains("<img") && page.contains("Separability of classes"));
}

#[test]
fn of_many_classes_a_sample_of_the_pairs_is_told_apart() {
    let folder = Folder::new();
    folder.write("types.tsv", crate::harness::lines(1000, |i| format!("thing{i}\trdf:type\tclass{}", i / 10)));
    folder.run("train --model distmult --data types.tsv --dim 4 --epochs 1 --out run");
    folder.run("report run");
    assert!(folder.text("run/report.html").contains("of 4950 pairs of classes, 2000 were drawn at random"));
    assert_eq!(folder.json("separability run")["separability"]["pairs"], 4950);
}

#[test]
fn several_runs_are_compared_by_what_differs() {
    let folder = Folder::new();
    let mrr = [2, 3].map(|epochs| {
        folder.json(&format!("{WORLD} --epochs {epochs} --out run{epochs}"))["test"]["mrr"].as_f64().unwrap()
    });
    folder.run("report run2 run3");
    let page = folder.text("run2/comparison.html");
    assert!(
        page.contains(
            &format!("<td>test MRR</td><td class=\"number\">{:.3}</td><td class=\"number\">{:.3}</td>", mrr[0], mrr[1])
                .replace("<td>", "<td class=\"\">")
        )
    );
    assert!(page.contains("training.epochs") && !page.contains("training.batch_size"));
}

/// The page after its script has searched for `name`. Any message on the console is a failure.
fn in_browser(folder: &Folder, name: &str) -> String {
    let mut browser = Command::new(std::env::var_os("CHROMIUM").unwrap_or("chromium".into()));
    let quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync";
    browser.args(quiet.split(' ')).args(["--enable-logging=stderr", "--dump-dom"]);
    browser.arg(format!("--user-data-dir={}", folder.path("profile").display()));
    // Chromium refuses to start as root with its sandbox on.
    browser.args((Command::new("id").arg("-u").output().unwrap().stdout == b"0\n").then_some("--no-sandbox"));
    let output =
        browser.arg(format!("file://{}#find={name}", folder.path("run/report.html").display())).output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !log.contains("CONSOLE"), "{log}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn the_map_finds_a_name_and_its_neighbours_in_a_browser() {
    let folder = Folder::new();
    for (flags, _, name) in FAMILIES {
        reported(&folder, flags);
        let page = in_browser(&folder, name);
        assert!(
            page.contains(&format!(">Nearest to {name}</h3>")) && page.matches("</button>").count() == 10,
            "{flags}"
        );
        if name == "France" {
            assert!(page.contains(&format!(">{}</button>", names(&folder.json("similar run France"))[0])));
        }
    }
    reported(&folder, write_markup(&folder));
    let page = in_browser(&folder, "onerror");
    assert!(page.contains("Nearest to &lt;/script&gt;&lt;img") && !page.contains("<img"));
}
