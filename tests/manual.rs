//! What the manual shows and promises.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crate::harness::{Folder, figure, public_path, repository};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join(name)).unwrap()
}

/// `.ci/run` runs the tests and installs, as the README's other lines do.
#[test]
fn every_command_in_the_readme_runs_and_its_first_answer_is_right() {
    let folder = Folder::new();
    let readme = page("README.md");
    folder.write("configs/quickstart.toml", page("configs/quickstart.toml"));
    folder.write("facts.tsv", "head\trelation\ttail\nAda\tknows\tBen\nBen\tknows\tCy\n");
    let blocks = readme.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let lines: Vec<&str> = blocks.flat_map(str::lines).collect();
    assert_eq!(lines[..2], ["cargo run --release -- train configs/quickstart.toml", "cargo test --release"]);
    folder.run(lines[0].strip_prefix("cargo run --release -- ").unwrap());
    let printed: Vec<String> = lines[2..]
        .iter()
        .map(|line| folder.run(line.split(" #").next().unwrap().strip_prefix("plonge ").unwrap()))
        .collect();
    assert!(printed.len() > 8 && lines[2].ends_with("# Portugal"));
    let best: Vec<&str> = printed[0].lines().nth(1).unwrap().split('\t').collect();
    assert_eq!([best[0], best[2]], ["Portugal", "no"], "it is right, and was not trained on");

    let (_, note) = folder.with_notes("predict runs/world-complex --head Lyon --relation city_in");
    assert!(note.contains("left out without --include-known: France"), "{note}");
}

/// The README, the changelog and the pages of the manual, by their paths in the repository.
fn pages() -> Vec<String> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name());
    let docs = docs.map(|name| format!("docs/{}", name.to_str().unwrap())).filter(|name| name.ends_with(".md"));
    docs.chain(["README.md".into(), "CHANGELOG.md".into()]).collect()
}

/// As GitHub makes them.
fn anchors(text: &str) -> Vec<String> {
    let prose = text.split("```").step_by(2).flat_map(str::lines);
    let headings = prose.filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches('#').trim());
    let is_kept = |c: &char| c.is_alphanumeric() || "-_".contains(*c);
    headings.map(|heading| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

/// What is wrong with the links, paths and placeholders of `text`, which is the page `name`.
fn faults(name: &str, text: &str) -> Vec<String> {
    let mut faults = Vec::new();
    let links = text.split("](").skip(1).map(|rest| rest.split(')').next().unwrap());
    let pictures = text.split("src=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
    for link in links.chain(pictures).filter(|link| !link.starts_with("https://")) {
        let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
        let path = repository().join(name).with_file_name(file);
        let target = if file.is_empty() { Ok(text.to_owned()) } else { fs::read_to_string(path) };
        if !target.is_ok_and(|target| anchor.is_empty() || anchors(&target).iter().any(|own| own == anchor)) {
            faults.push(format!("the link {link}"));
        }
    }
    let words = text
        .split(|c: char| c.is_whitespace() || "`()[],;\"'".contains(c))
        .map(|word| word.trim_end_matches(['.', ':']));
    for word in words {
        let is_path = ["configs/", "crates/", "docs/", "fuzz/", "python/", "scripts/", "tests/", ".ci/"]
            .iter()
            .any(|top| word.starts_with(top));
        if is_path && !repository().join(word.split('#').next().unwrap()).exists() {
            faults.push(format!("the path {word}"));
        }
        if word.contains("@@") || ["TODO", "TBD", "FIXME", "XXX"].contains(&word) {
            faults.push(format!("the placeholder {word}"));
        }
    }
    faults
}

#[test]
fn every_link_anchor_and_path_of_the_manual_is_there() {
    for name in pages() {
        assert_eq!(faults(&name, &page(&name)), [""; 0], "in {name}");
    }
    let broken = "[a](gone.md), [b](graphs.md#gone), [c](#gone), `configs/gone/`, @@BEST, [d](graphs.md#models)";
    assert_eq!(faults("docs/new.md", broken).len(), 5);
}

#[test]
fn the_reference_of_keys_is_current_and_whole() {
    assert!(Folder::new().run("keys") == page("docs/keys.md"), "run `plonge keys > docs/keys.md`");
    for key in plonge::families().flat_map(plonge::Family::keys) {
        assert!(key.meaning.starts_with(|c: char| !c.is_whitespace()), "{} has no comment", key.name);
    }
}

#[test]
fn init_writes_a_config_whose_comments_are_the_defaults() {
    let folder = Folder::new();
    for family in plonge::families() {
        let model = family.name();
        let file = format!("{}.toml", family.name());
        folder.run(&format!("init --model {model} --seed 3 --out {file}"));
        let is_default = |line: &str| {
            line.strip_prefix("# ").is_some_and(|rest| rest.parse::<toml::Table>().is_ok_and(|table| table.len() == 1))
        };
        let live: String = folder
            .text(&file)
            .split_inclusive('\n')
            .map(|line| if is_default(line) { &line[2..] } else { line })
            .collect();
        folder.write("live.toml", &live);
        let resolved = |file: &str| {
            family
                .resolve(&plonge::Settings::from_file(&folder.path(file)).unwrap(), plonge::Data::AtPath)
                .unwrap()
                .to_table()
        };
        assert!(resolved(&file) == resolved("live.toml") && resolved(&file)["seed"] == 3.into(), "{model}");
        assert!(live.len() + 20 < folder.text(&file).len(), "{model}");
    }
    folder.fails("init --model complex --out complex.toml", 2, "is there already");
    folder.write("facts.tsv", "a\tr\tb\n");
    fs::create_dir(folder.path("elsewhere")).unwrap();
    folder.run("init --model transe --data facts.tsv --epochs 2 --device ndarray --out elsewhere/run.toml");
    assert_eq!(figure(&folder.json("train elsewhere/run.toml"), "epochs"), 2.0);
}

#[test]
fn every_help_has_an_example_and_output_is_plain() {
    let folder = Folder::new();
    let help = folder.run("--help");
    let commands =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    for command in commands.filter(|&command| command != "help") {
        assert!(folder.run(&format!("{command} --help")).contains(&format!("Example: plonge {command}")), "{command}");
        assert!(folder.run("completions bash").contains(&format!("plonge,{command})")));
    }
    let output = folder
        .command("train --model distmult --data sample:world --dim 4 --epochs 2 --device ndarray")
        .output()
        .unwrap();
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(notes.contains("\nepoch 2: loss") && !notes.contains(['\r', '\u{1b}']), "{notes:?}");
}

#[test]
fn every_config_is_valid_and_finds_its_data_where_the_script_puts_it() {
    let sets = page("scripts/data-sets.txt");
    let folders = fs::read_dir(repository().join("configs")).unwrap().map(|entry| entry.unwrap().path());
    let inside =
        |path: PathBuf| fs::read_dir(&path).map_or(vec![path], |all| all.map(|entry| entry.unwrap().path()).collect());
    for path in folders.flat_map(inside).filter(|path| path.extension().is_some_and(|kind| kind == "toml")) {
        let mut settings = plonge::Settings::from_file(&path).unwrap();
        settings.take_section("sweep");
        plonge::family(&settings).and_then(|family| family.validate(&settings)).unwrap();
        let data: String = settings.get("data.path").unwrap().unwrap();
        let is_fetched = data.split_once("../../data/").is_some_and(|(_, set)| {
            sets.lines().any(|line| set.starts_with(line.split(' ').next().unwrap()) && !line.is_empty())
        });
        assert!(data.starts_with("sample:") || is_fetched, "{}", path.display());
    }
}

/// Runs the download script against a server that answers with the file of `root` that has the name asked for.
fn fetch(folder: &Folder, root: &Path, list: &Path, sets: &[&str]) -> Output {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let root = root.to_owned();
    let origin = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let request: Vec<String> =
                BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let body = fs::read(root.join(request[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap()));
            let (status, body) = body.map_or(("404 Not Found", Vec::new()), |body| ("200 OK", body));
            write!(client, "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len())
                .and_then(|()| client.write_all(&body))
                .unwrap();
        }
    });
    let mut script = Command::new(repository().join("scripts/fetch-data.sh"));
    script
        .args(sets)
        .env("PLONGE_ORIGIN", origin)
        .env("PLONGE_SETS", list)
        .env("PLONGE_DATA", folder.path("data"))
        .env("no_proxy", "127.0.0.1")
        .output()
        .unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn the_download_script_unpacks_what_has_its_checksum() {
    let folder = Folder::new();
    folder.write("served/inner/train.txt", "a\tr\tb\n");
    let packed = Command::new("sh")
        .args(["-c", "tar czf toy.tar.gz inner && sha256sum toy.tar.gz"])
        .current_dir(folder.path("served"))
        .output();
    let sum = String::from_utf8(packed.unwrap().stdout[..64].to_vec()).unwrap();
    let entry = |set: &str, file: &str, sum: &str| format!("{set} o/r/0 Toy licence\n  {sum} x/{file}\n");
    folder.write(
        "sets.txt",
        entry("kg/toy", "toy.tar.gz", &sum)
            + &entry("kg/wrong", "toy.tar.gz", &"0".repeat(64))
            + &entry("kg/gone", "gone.txt", &sum),
    );
    let fetch = |set| fetch(&folder, &folder.path("served"), &folder.path("sets.txt"), &[set]);
    let output = fetch("toy");
    assert!(output.status.success() && String::from_utf8_lossy(&output.stdout).contains("Toy licence"), "{output:?}");
    assert_eq!(folder.text("data/kg/toy/train.txt"), "a\tr\tb\n");
    for (set, message) in [("wrong", "checksum"), ("gone", "404"), ("other", "no set")] {
        let output = fetch(set);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(message), "{output:?}");
        assert!(!folder.path("data/kg").join(set).exists());
    }
}

#[test]
#[ignore = "needs the public data sets"]
fn the_listed_checksums_are_those_of_the_real_files() {
    let folder = Folder::new();
    for set in ["kg/codex-s", "words/similarity"] {
        let output = fetch(&folder, &public_path(set), &repository().join("scripts/data-sets.txt"), &[set]);
        assert!(output.status.success(), "{output:?}");
    }
    assert_eq!(figure(&folder.json("check --model complex --data data/kg/codex-s"), "train"), 32_888.0);
}
