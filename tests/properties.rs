//! Seeded properties that span the crates.

use std::collections::BTreeSet;

use plonge::data::export::{self, Format};
use plonge::data::tables::{read_table, write_sheet};
use plonge::data::tensor_file::TensorFile;
use plonge::data::words::VectorFile;
use plonge::data::{Names, Store, files};
use plonge::{Pipeline, Settings};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::Folder;

/// Anything that a reader can give: no NUL, and no white space at either end.
fn name() -> impl Strategy<Value = String> {
    "(?s)([^\0]|[%029A\"' \t\r\n,;|#=.e-]){1,8}"
        .prop_map(|name| name.trim().to_owned())
        .prop_filter("empty", |name| !name.is_empty())
}

fn rows(folder: &Folder, name: &str, width: usize) -> BTreeSet<Vec<u32>> {
    let file = TensorFile::open(&Store::folder(folder.path("run")), "splits.safetensors").unwrap();
    let mut values = vec![0; file.shape(name).unwrap()[0] * width];
    file.read_into::<u32>(name, &mut values, width).unwrap();
    values.chunks(width).map(<[u32]>::to_vec).collect()
}

fn settings(folder: &Folder, model: &str, assignments: &str) -> Settings {
    let small = Settings::new(model, folder.path("data.csv"))
        .with("device", "ndarray")
        .with("dim", 2)
        .with("training.epochs", 1);
    assignments.split_whitespace().try_fold(small, Settings::with_assignment).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 40, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_format_reads_back_any_names(all in prop::collection::btree_set(name(), 1..8), bits in prop::collection::vec(prop::num::f32::NORMAL, 24)) {
let folder = Folder::new();
let names = all.iter().map(String::as_str).collect::<Names>();
let path = folder.path("file");
let values = &bits[..3 * all.len()];
        let store = Store::folder(folder.path(""));
        for format in [Format::Tsv, Format::Word2Vec, Format::Word2VecBinary] {
            files::write(&path, |out| export::write(out, format, &names, values, 3)).unwrap();
            let read = VectorFile::read(&path.as_path().into(), None).unwrap();
            prop_assert!(read.words.iter().eq(names.iter()) && read.values == values, "{:?}: {:?}", format, read.words.iter().collect::<Vec<_>>());
        }
        files::write(&path, |out| export::write(out, Format::Safetensors, &names, values, 3)).unwrap();
        prop_assert_eq!(TensorFile::open(&store, "file").unwrap().read::<f32, [f32; 3]>("vectors").unwrap().concat(), values);
        files::write(&folder.path("file.names.txt"), |out| export::write_names(out, &names, names.len())).unwrap();
        prop_assert!(folder.text("file.names.txt").split_terminator('\n').map(|line| export::unescape(line, b'\t')).eq(names.iter()));
        store.write_json("file", &names).unwrap();
        prop_assert!(store.read_json::<Names>("file").unwrap().iter().eq(names.iter()));
        let settings = Settings::default().with("data.exclude", Vec::from_iter(all.iter().cloned()));
        files::write_text(&path, &settings.to_lasting_toml()).unwrap();
        prop_assert_eq!(Settings::from_file(&path).unwrap().to_table(), settings.to_table());
    }

    #[test]
    fn a_csv_file_reads_back_and_holds_no_formula(all in prop::collection::vec(name().prop_filter("a line end reads as LF", |name| !name.contains('\r')), 1..8)) {
        let folder = Folder::new();
        let rows = ["name".to_owned()].into_iter().chain(all.clone()).map(|name| vec!["x".into(), name, "y".into()]);
        files::write(&folder.path("t.csv"), |out| write_sheet(out, b',', rows)).unwrap();
        let format = plonge::data::rows::Format { delimiter: Some(plonge::data::rows::Delimiter::Comma), header: Some(true), ..Default::default() };
        let table = read_table(&folder.path("t.csv").as_path().into(), &format).unwrap();
        for (name, row) in all.iter().zip(0..) {
            let cell = table.columns[1].text(row).unwrap();
            prop_assert!(cell == name || cell.strip_prefix('\'') == Some(name));
            let is_signed = cell.starts_with(['+', '-']) && cell.replace(',', "").parse::<f64>().is_err();
            prop_assert!(!cell.starts_with(['=', '@']));
            prop_assert!(!is_signed || !cell[1..].contains(|c: char| c.is_alphabetic() || "=+*&|!".contains(c)));
        }
    }

    #[test]
    fn samplers_end_on_any_tiny_input(edges in prop::collection::vec((0..4usize, 0..4usize), 1..8), negatives in 1..20usize) {
        let folder = Folder::new();
        let train = |model: &str, line: &dyn Fn(usize, usize) -> String, assignments: &str| {
            folder.write("data.csv", edges.iter().map(|&(a, b)| line(a, b)).collect::<String>());
            let out = plonge::Destination { path: &folder.path("run"), overwrite: true };
            plonge::train(&settings(&folder, model, &format!("sampling.negatives={negatives} {assignments}")), out, &()).map(drop)
        };
        for strategy in ["shared", "unif", "bern"] {
            train("transe", &|a, b| format!("{a},r{},{b}\n", a % 2), &format!("data.hold_out=0.5 sampling.relation_negatives=1 sampling.strategy={strategy}")).unwrap();
        }
        train("rdf2vec", &|a, b| format!("{a},r,{b}\n"), "").unwrap();
        train("poincare", &|a, b| format!("{a},{}\n", a + b + 1), "data.hold_out=0.5 data.columns=[1,2] data.undirected=false").unwrap();
        train("poincare", &|a, b| format!("{a},{}\n", a + b + 1), "data.undirected=true").unwrap();
        for model in ["skipgram", "rnn"] {
            train(model, &|a, b| format!("w{a} v{b}\n"), "").unwrap();
        }
    }

    #[test]
    fn splits_of_rows_are_disjoint_and_complete_and_keep_groups_whole(groups in prop::collection::vec(0..12usize, 30..60), share in 0.0..0.4) {
        let folder = Folder::new();
        let lines = groups.iter().enumerate().map(|(i, group)| format!("g{group},{}\n", if i % 7 == 0 { String::new() } else { format!("k{i}") }));
        folder.write("data.csv", "group,kind\n".to_owned() + &lines.collect::<String>());
        let settings = settings(&folder, "table2vec", &format!("data.target=kind data.group_by=group data.hold_out={share:.3}"));
        plonge::tables::TablesRun::<plonge::tables::Table2Vec>::train(&settings, &folder.path("run"), &()).unwrap();
        let splits = ["train", "valid", "test"].map(|name| rows(&folder, name, 1));
        let mut all: Vec<usize> = splits.iter().flatten().map(|row| row[0] as usize).collect();
        all.sort_unstable();
        prop_assert_eq!(all, (0..groups.len()).filter(|i| i % 7 != 0).collect::<Vec<_>>());
        let of_split = splits.map(|split| split.iter().map(|row| groups[row[0] as usize]).collect::<BTreeSet<_>>());
        prop_assert!((0..3).all(|i| of_split[i].is_disjoint(&of_split[(i + 1) % 3])));
    }

    #[test]
    fn splits_of_a_dictionary_are_complete_and_share_no_word(more in prop::collection::btree_set((0..20u32, 0..20u32), 0..40), share in 0.0..0.7) {
let folder = Folder::new();
let pairs = (0..20).map(|i| (i, i)).chain(more).map(|(a, b)| vec![a, b]).collect::<BTreeSet<_>>();
        folder.write("data.csv", (0..20).map(|i| format!("w{i} {}.5 {}.5\n", i % 5 - 2, i % 7 - 3)).collect::<String>());
        folder.write("pairs", pairs.iter().map(|pair| format!("w{}\tw{}\n", pair[0], pair[1])).collect::<String>());
        let [second, listed] = ["data.csv", "pairs"].map(|name| folder.path(name).display().to_string());
        let settings = settings(&folder, "procrustes", "").without(|key| key == "training.epochs").with("data.hold_out", share).with("data.second", second).with("data.pairs", listed);
        plonge::train(&settings, &folder.path("run"), &()).unwrap();
        let splits = ["train", "valid", "test"].map(|name| rows(&folder, name, 2));
        prop_assert_eq!(splits.iter().flatten().cloned().collect::<BTreeSet<_>>(), pairs);
        let words = splits.map(|split| split.iter().map(|pair| pair[0]).collect::<BTreeSet<_>>());
        prop_assert!((0..3).all(|i| words[i].is_disjoint(&words[(i + 1) % 3])));
    }
}
