//! Every reader on every ordinary form of its file, beside the clean one.

use std::io::Write;

use crate::harness::{Folder, exported, figure, lines, names};

/// Names that other tools take for something else.
const AWKWARD: [&str; 10] = ["NA", "null", "nan", "007", "1e5", "New York", "#1 hit", "café", "=1+1", "<b>&"];

struct Reader {
    name: &'static str,
    /// The clean file.
    text: String,
    /// Of a file of tab-separated rows, to which the forms of rows apply.
    header: Option<&'static str>,
    /// They read `input`, and what the last one prints is the result. `ENCODING` stands for that setting.
    commands: &'static [&'static str],
}

fn vectors() -> String {
    lines(10, |i| format!("{} {}.5 {}.25 -1.0", AWKWARD[i], i * i % 7, i % 4))
}

fn triples() -> String {
    lines(30, |i| format!("{}\tr{}\t{}", AWKWARD[i % 10], i % 3, AWKWARD[(i * 3 + 1) % 10]))
}

fn readers() -> Vec<Reader> {
    const EXPORT: &str = "export run --out -";
    const GRAPH: &[&str] = &[
        "train --model distmult --data input --dim 2 --epochs 1 --device ndarray --out run --overwrite --set data.ENCODING",
        EXPORT,
    ];
    let name = |i: usize| AWKWARD[i % 10];
    let reader = |name, text, header, commands| Reader { name, text, header, commands };
    vec![
        reader("triples", triples(), Some("head\trelation\ttail"), GRAPH),
        reader(
            "N-Triples",
            lines(9, |i| format!("<http://x/café{i}> <http://x/p> <http://x/{}> .", i % 3)),
            None,
            GRAPH,
        ),
        reader(
            "Turtle",
            lines(9, |i| if i == 0 { "@prefix : <http://x/> .".into() } else { format!(":café{i} :p :n{} .", i % 3) }),
            None,
            GRAPH,
        ),
        reader(
            "edges",
            lines(9, |i| format!("{}\t{}", name(i + 1), name(i / 2))),
            Some("child\tparent"),
            &[
                "train --model poincare --data input --dim 2 --epochs 2 --device ndarray --out run --overwrite --set data.ENCODING",
                EXPORT,
            ],
        ),
        reader(
            "labels",
            lines(8, |i| format!("{}\tkind{}", name(i), i % 2)),
            Some("entity\tlabel"),
            &["predict graph --labels input --ENCODING"],
        ),
        reader(
            "questions",
            lines(8, |i| format!("{}\tr1\t?", name(i))),
            Some("head\trelation\ttail"),
            &["predict graph --file input --top 2 --ENCODING"],
        ),
        reader(
            "text",
            lines(20, |i| format!("{} and {}, too.", name(i), name(i * 3))),
            None,
            &[
                "train --model cbow --data input --dim 2 --epochs 1 --device ndarray --out run --overwrite --set data.ENCODING",
                EXPORT,
            ],
        ),
        reader(
            "dictionary",
            lines(10, |i| format!("{}\t{}", name(i), name(i + 1))),
            Some("english\tfrench"),
            &[
                "train --model cca --data plain.vec --set data.second=plain.vec --set data.pairs=input --out run --overwrite --set data.ENCODING",
                EXPORT,
            ],
        ),
        reader(
            "vectors",
            vectors(),
            None,
            &[
                "train --model cca --data input --set data.second=plain.vec --set data.pairs=pairs.txt --out run --overwrite --set data.ENCODING",
                EXPORT,
            ],
        ),
        reader(
            "rated pairs",
            lines(9, |i| format!("{}\t{}\t{}.5", name(i), name(i + 1), i * 2 % 9)),
            Some("word1\tword2\tscore"),
            &["eval words.vec --file input --ENCODING"],
        ),
        reader(
            "analogies",
            ": all\nNA null nan café\n007 1e5 café NA\nnull nan 007 1e5\n".into(),
            None,
            &["eval words.vec --file input --ENCODING"],
        ),
        reader(
            "table",
            "id\tname\tkind\n".to_owned() + &lines(30, |i| format!("{i}\t{}\tk{}", name(i), i % 2)),
            Some(""),
            &[
                "train --model table2vec --data input --dim 2 --epochs 1 --device ndarray --out run --overwrite --set data.target=kind --set data.ENCODING",
                EXPORT,
            ],
        ),
        reader(
            "config",
            "model = \"distmult\"\n# café\ndim = 2\n[data]\npath = \"facts.tsv\"\n".into(),
            None,
            &["check input"],
        ),
    ]
}

fn prepared() -> Folder {
    let folder = Folder::new();
    folder.write("facts.tsv", triples());
    folder.write("words.vec", vectors());
    folder.write("plain.vec", vectors().replace("café", "cafe"));
    folder.write("pairs.txt", lines(5, |i| format!("{0}\t{0}", AWKWARD[i])));
    folder.run("train --model distmult --data facts.tsv --dim 4 --epochs 1 --device ndarray --out graph");
    folder
}

impl Reader {
    fn line(&self, command: usize, encoding: &str) -> String {
        self.commands[command].replace("ENCODING", &format!("encoding={encoding}"))
    }

    /// What it prints, or else the error.
    fn result(&self, folder: &Folder, bytes: &[u8], encoding: &str) -> Result<String, String> {
        folder.write("input", bytes);
        (0..self.commands.len()).try_fold(String::new(), |_, command| {
            let output = folder.command(&self.line(command, encoding)).output().unwrap();
            let [out, error] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
            if output.status.success() { Ok(out) } else { Err(format!("{}: {error}", output.status)) }
        })
    }

    fn forms(&self) -> Vec<(&'static str, Vec<u8>)> {
        let text = &self.text;
        let utf16 = |order: fn(u16) -> [u8; 2]| {
            format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(order).collect()
        };
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(text.as_bytes()).unwrap();
        let mut forms = vec![
            ("UTF-16 LE", utf16(u16::to_le_bytes)),
            ("UTF-16 BE", utf16(u16::to_be_bytes)),
            ("gzip", gzip.finish().unwrap()),
        ];
        let mut texts = vec![
            ("CRLF", text.replace('\n', "\r\n")),
            ("CR", text.replace('\n', "\r")),
            ("byte order mark", format!("\u{feff}{text}")),
            ("blank lines", format!("\n{}", text.replace('\n', "\n\n"))),
            ("no last newline", text.trim_end().into()),
            ("trailing spaces", text.replace('\n', " \n")),
        ];
        if let Some(header) = self.header {
            let headed = format!("{header}\n{text}").trim_start().to_owned();
            let empty = ",".repeat(text.lines().next().unwrap().matches('\t').count());
            let quoted = headed.lines().map(|line| format!("\"{}\"\r\n", line.replace('\t', "\",\""))).collect();
            texts.extend([
                ("commas", text.replace('\t', ",")),
                ("semicolons", text.replace('\t', ";")),
                ("spaces around fields", text.replace('\t', " , ")),
                ("header", headed.clone()),
                ("quoted CSV", quoted),
                ("title above the header", format!("Exported data\n\n{headed}")),
                ("comment above the header", format!("# exported today\n{headed}")),
                ("spreadsheet with a title", format!("Our list{empty}\n{empty}\n{}", headed.replace('\t', ","))),
                ("empty rows of separators", text.replace('\t', ",").replace('\n', &format!("\n{empty}\n"))),
            ]);
        }
        forms.extend(texts.into_iter().map(|(form, text)| (form, text.into_bytes())));
        forms
    }
}

#[test]
fn every_form_gives_the_result_of_the_clean_file() {
    let folder = prepared();
    let mut failures = Vec::new();
    for reader in readers() {
        let clean = reader.result(&folder, reader.text.as_bytes(), "utf-8").unwrap();
        assert!(clean.lines().count() > 1, "{}: {clean}", reader.name);
        for (form, bytes) in reader.forms() {
            let found = reader.result(&folder, &bytes, "utf-8");
            failures.extend((found.as_ref() != Ok(&clean)).then(|| format!("{}, {form}: {found:?}", reader.name)));
        }
        println!("{}: {} forms", reader.name, reader.forms().len());
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn what_is_no_data_is_refused_as_what_it_is() {
    let folder = prepared();
    let mut failures = Vec::new();
    for reader in readers() {
        let latin: Vec<u8> = reader.text.chars().map(|c| c as u8).collect();
        let place = format!("input:{}: ", 1 + reader.text.lines().position(|line| !line.is_ascii()).unwrap());
        for (bytes, expected) in [
            (&latin[..], [&place, "encoding"]),
            (b"<!DOCTYPE html>\n<html><body>404</body></html>\n", ["input: ", "HTML page"]),
            (b"PK\x03\x04\x14\0\0\0", ["input: ", "zip"]),
            (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n", ["input: ", "Git LFS"]),
        ] {
            let found = reader.result(&folder, bytes, "utf-8");
            let is_clear = found
                .as_ref()
                .is_err_and(|error| error.contains("status: 2") && expected.iter().all(|part| error.contains(part)));
            failures.extend((!is_clear).then(|| format!("{}, {expected:?}: {found:?}", reader.name)));
        }
        // TOML is always UTF-8.
        if reader.name != "config" {
            assert_eq!(
                reader.result(&folder, &latin, "windows-1252"),
                reader.result(&folder, reader.text.as_bytes(), "utf-8"),
                "{}",
                reader.name
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_bad_row_is_refused_with_its_line() {
    let folder = prepared();
    let mut failures = Vec::new();
    for reader in readers().into_iter().filter(|reader| reader.header.is_some()) {
        let with_line = |row: &str| {
            let mut rows: Vec<String> = reader.text.replace('\t', ",").lines().map(str::to_owned).collect();
            rows.insert(4, row.into());
            rows.join("\n")
        };
        for row in ["null", "NA,null,nan,007,1e5", "\"NA,null,1"] {
            let found = reader.result(&folder, with_line(row).as_bytes(), "utf-8");
            failures.extend(
                (!found.as_ref().is_err_and(|error| error.contains("input:5: ")))
                    .then(|| format!("{}, {row}: {found:?}", reader.name)),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn names_are_the_same_in_every_output_and_never_drive_the_terminal() {
    let folder = prepared();
    folder.run("export graph --out vectors.tsv");
    let mut expected = AWKWARD.to_vec();
    expected.sort_unstable();
    assert_eq!(exported(&folder.text("vectors.tsv")).keys().collect::<Vec<_>>(), expected);
    let answers = folder.json("predict graph --head NA --relation r0 --include-known");
    let mut found = names(&answers);
    let printed = folder.run("predict graph --head NA --relation r0 --include-known");
    assert!(printed.lines().skip(1).map(|line| line.split('\t').next().unwrap()).eq(found.iter().copied()));
    found.sort_unstable();
    assert_eq!(found, expected);

    let wild = "\"東京\u{1b}]0;x\u{7}\u{9b}2J\u{7f}";
    folder.write("wild.tsv", format!("{wild}\tin\tJapan\nKyoto\tin\tJapan\n"));
    let train = "train --model distmult --data wild.tsv --dim 2 --epochs 1 --device ndarray --out wild";
    for line in [
        train,
        "check --model distmult --data wild.tsv",
        "similar wild Kyoto",
        "similar wild Kyoto --json",
        "similar wild 東京",
    ] {
        let output = folder.command(line).output().unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("東京") && !text.contains(|c: char| c.is_control() && !"\n\t".contains(c)),
            "{line}: {text:?}"
        );
    }
    assert!(names(&folder.json("similar wild Kyoto")).contains(&wild));
}

#[test]
fn vectors_and_dictionaries_of_other_tools() {
    let folder = prepared();
    let export = |text: &str| {
        folder.write("other.vec", text);
        folder.run("export other.vec --out -")
    };
    let clean = export(&vectors());
    assert_eq!(export(&format!("10 3\n{}", vectors())), clean);
    assert_eq!(export(&format!("{}NA 9.0 9.0 9.0\n", vectors())), clean);
    assert_eq!(export(&vectors().replace("New York", "New\u{a0}York")), clean.replace("New York", "New\u{a0}York"));
    let fit = "--model cca --data other.vec --set data.second=words.vec --set data.pairs=pairs.txt";
    export(&format!("{}NA 9.0 9.0 9.0\n", vectors()));
    folder.write("pairs.txt", "na ||| NULL\nNew York ||| 007\nnowhere ||| nan\n");
    let checked = folder.run(&format!("check {fit}"));
    assert!(checked.contains("first counts: 1") && checked.contains("coverage: 2 of the 3"), "{checked}");
    for (text, message) in
        [(format!("11 3\n{}", vectors()), "promises 11"), (format!("{}cut 1.5\n", vectors()), "other.vec:11: ")]
    {
        folder.write("other.vec", text);
        folder.fails("similar other.vec NA", 2, message);
    }
}

#[test]
fn a_header_sets_the_order_of_the_columns() {
    let folder = prepared();
    for reader in
        readers().into_iter().filter(|reader| ["triples", "edges", "labels", "rated pairs"].contains(&reader.name))
    {
        let rotated = format!("{}\n{}", reader.header.unwrap(), reader.text)
            .lines()
            .map(|line| {
                let (others, last) = line.rsplit_once('\t').unwrap();
                format!("{last}\t{others}\n")
            })
            .collect::<String>();
        let [found, clean] =
            [&rotated, &reader.text].map(|text| reader.result(&folder, text.as_bytes(), "utf-8").unwrap());
        assert_eq!(found, clean, "{}", reader.name);
    }
}

#[test]
fn a_corpus_on_one_line_is_read_whole() {
    let folder = Folder::new();
    folder.write("line.txt", "all work and no play ".repeat(3_300_000) + "end");
    assert_eq!(figure(&folder.json("check --model cbow --data line.txt"), "text.tokens"), 16_500_001.0);
}

#[test]
fn numbers_dates_and_blanks_of_a_table_in_their_usual_spellings() {
    let folder = Folder::new();
    let weights = |row: &dyn Fn(usize, usize, usize) -> [String; 3]| {
        let line = |i: usize| format!("{i};{};k{}", row(1 + i % 9, 13 + i % 15, i).join(";"), i % 2);
        folder.write("sales.csv", "id;amount;day;note;kind\n".to_owned() + &lines(40, line));
        folder.run("train --model table2vec --data sales.csv --dim 2 --epochs 1 --device ndarray --set data.target=kind --out run --overwrite");
        folder.bytes("run/weights.safetensors")
    };
    let note = |i: usize, blank: &str| if i.is_multiple_of(4) { blank } else { "paid" }.to_owned();
    let clean = weights(&|n, day, i| [format!("{n}200.5"), format!("2021-0{n}-{day}"), note(i, "")]);
    assert!(clean == weights(&|n, day, i| [format!("{n}.200,50"), format!("{day}.0{n}.2021"), note(i, "NULL")]));
    let mixed = |n: usize, day: usize, i: usize| {
        if i.is_multiple_of(2) { format!("{n}/{day}/2021") } else { format!("2021-0{n}-{day}") }
    };
    assert!(clean == weights(&|n, day, i| [format!("{n},200.50"), mixed(n, day, i), note(i, "N/A")]));
    let amounts = |total: &str| {
        folder.write("sales.csv", "item,amount\n".to_owned() + &lines(4, |i| format!("i{i},{i}.5")) + total);
        figure(&folder.json("check --model table2vec --data sales.csv")["columns"][1], "rows")
    };
    assert_eq!(["", "Total,8.0", "Total,3.0"].map(amounts), [4.0, 4.0, 5.0]);
    weights(&|n, _, i| [n.to_string(), format!("{n}/{}/2021", 1 + i % 12), note(i, "")]);
    assert!(folder.run("check run/config.toml").contains("sales.day is read as categories, because"));
}
