//! Data, questions and replies as values.

use std::fs;
use std::path::Path;

use plonge::data::graph::GraphBuilder;
use plonge::data::hierarchy::HierarchyBuilder;
use plonge::data::tables::{DatabaseBuilder, Table};
use plonge::data::words::{CorpusBuilder, Tokenised};
use plonge::data::{Names, Seed};
use plonge::words::WordSpace;
use plonge::words::bilingual::{Given, Language, Languages};
use plonge::{Data, DeviceChoice, Error, Matrix, Query, Reply, Settings, Trained, VectorSet, Wanted};
use serde_json::json;

use crate::harness::Folder;

fn rows<const N: usize>(count: usize, row: impl Fn(usize) -> [String; N]) -> Vec<[String; N]> {
    (0..count).map(row).collect()
}

fn lines<const N: usize>(rows: &[[String; N]], delimiter: &str) -> String {
    rows.iter().map(|row| row.join(delimiter) + "\n").collect()
}

fn facts() -> Vec<[String; 3]> {
    rows(240, |i| [format!("e{}", i % 80), format!("r{}", i / 80), format!("e{}", (i % 80 + i / 80 + 1) % 80)])
}

fn edges() -> Vec<[String; 2]> {
    rows(39, |i| [format!("n{}", i + 1), format!("n{}", i / 3)])
}

fn sentences(letter: char) -> Vec<[String; 4]> {
    rows(400, |i| [0, 1, 2, 3].map(|place| format!("{letter}{}", Seed(1).at(i).at(place).0 % 30)))
}

fn text(letter: char) -> Tokenised {
    let mut builder = CorpusBuilder::default();
    for sentence in sentences(letter) {
        builder.add_words(sentence).unwrap();
    }
    builder.finish().unwrap()
}

fn shops() -> Vec<[String; 2]> {
    rows(4, |i| [i.to_string(), format!("town {}", ["a", "b", "c", "d"][i])])
}

fn sales() -> Vec<[String; 3]> {
    rows(90, |i| {
        [
            i.to_string(),
            if i == 5 { String::new() } else { (i % 4).to_string() },
            ["tea", "jam", "ham", "oil"][i % 4].into(),
        ]
    })
}

fn database() -> DatabaseBuilder {
    let mut builder = DatabaseBuilder::default();
    builder.add(Table::of_rows("shop", &["id", "town"], shops()).unwrap());
    builder.add(Table::of_rows("sale", &["id", "shop_id", "ware"], sales()).unwrap());
    builder
}

/// The same data for `model` as values and as files, with the settings for the files.
fn both_ways(model: &str, folder: &Folder) -> (Data, Settings, Settings) {
    let mut settings = Settings::of_model(model).with("dim", 8).with("device", "ndarray");
    if model != "lsa" {
        settings = settings.with("training.epochs", 2);
    }
    let path = |name: &str| folder.path(name).display().to_string();
    let mut from_files = Settings::default().with("data.path", path("data"));
    let data = match plonge::family(&settings).unwrap().sample() {
        "sample:world" => {
            folder.write("data", lines(&facts(), "\t"));
            GraphBuilder::from_iter(facts().into_iter().rev()).into()
        }
        "sample:animals" => {
            folder.write("data", lines(&edges(), "\t"));
            HierarchyBuilder::from_iter(edges().into_iter().rev()).into()
        }
        "sample:english" => {
            folder.write("data", lines(&sentences('a'), " "));
            text('a').into()
        }
        "sample:bilingual" => {
            folder.write("data", lines(&sentences('a'), " "));
            folder.write("second", lines(&sentences('b'), " "));
            from_files = from_files.with("data.second", path("second"));
            Languages { first: Given::Text(text('a')), second: Given::Text(text('b')), pairs: Vec::new() }.into()
        }
        _ => {
            folder.write("data/shop.csv", format!("id,town\n{}", lines(&shops(), ",")));
            folder.write("data/sale.csv", format!("id,shop_id,ware\n{}", lines(&sales(), ",")));
            settings = settings.with("data.target", "sale.shop_id");
            database().into()
        }
    };
    (data, settings.clone(), from_files.or(settings))
}

fn weights(run: &Path) -> Vec<u8> {
    fs::read(run.join("weights.safetensors")).unwrap()
}

#[test]
fn every_model_learns_from_values_what_it_learns_from_files_and_can_be_saved_later() {
    for model in plonge::families().map(plonge::Family::name) {
        let folder = Folder::new();
        let (data, settings, from_files) = both_ways(model, &folder);
        let fitted = plonge::fit(&settings, data, &()).unwrap_or_else(|error| panic!("{model}: {error}"));
        plonge::train(&from_files, &folder.path("trained"), &()).unwrap();
        fitted.save(&folder.path("saved")).unwrap();
        assert!(weights(&folder.path("saved")) == weights(&folder.path("trained")), "{model}");
        assert!(matches!(fitted.save(&folder.path("saved")), Err(Error::Refused { .. })));

        let name = fitted.vocabulary(VectorSet::Entities).unwrap().names.name(0);
        let nearest = |model: &dyn Trained| model.similar(VectorSet::Entities, name, 3).unwrap();
        let reopened = plonge::open(folder.path("saved"), DeviceChoice::Ndarray).unwrap();
        assert_eq!(nearest(&*reopened), nearest(&*fitted.model), "{model}");
        assert_eq!(folder.json("resume saved")["model"], model);
        folder.run("report saved");
    }
}

#[test]
fn each_bad_question_of_a_batch_has_its_own_error() {
    let settings = Settings::of_model("complex").with("dim", 8).with("training.epochs", 2).with("device", "ndarray");
    let model = plonge::fit(&settings, GraphBuilder::from_iter(facts()), &()).unwrap();
    let written = json!([
        {"tails": {"head": "e1", "relation": "r0"}},
        {"tails": {"head": "e1", "relation": "r9"}},
        {"judge": {"head": "e1", "relation": "r0", "tail": "e7"}},
        {"ancestors": {"child": "e1"}},
        {"similar": {"name": "r0", "set": "relations"}},
        {"tails": {"head": "e2", "relation": "r1"}},
        {"relations": {"head": "e1", "tail": "e9"}},
        "blanks",
    ]);
    let queries: Vec<Query> = serde_json::from_value(written.clone()).unwrap();
    assert_eq!(json!(queries), written);
    let wanted = Wanted { candidates: Some(["e7", "r2"].map(String::from).into()), ..Wanted::top(5) };
    let replies = model.ask(&queries, &wanted).unwrap();

    let first_name = |place: usize| {
        json!(replies[place].as_ref().unwrap()).as_object().unwrap().values().next().unwrap()[0]["name"].clone()
    };
    assert_eq!([0, 4, 5, 6].map(first_name), ["e7", "r2", "e7", "r2"]);
    assert!(matches!(&replies[1], Err(Error::Data(plonge::data::Error::UnknownName { name, .. })) if name == "r9"));
    assert!(matches!((&replies[3], &replies[7]), (Err(Error::Unsupported(_)), Err(Error::Unsupported(_)))));
    assert!(matches!(&replies[2], Ok(Reply::Verdict(verdict)) if !verdict.known));
    for reply in replies.iter().flatten() {
        assert_eq!(&serde_json::from_value::<Reply>(json!(reply)).unwrap(), reply);
    }
    assert!(model.ask(&queries[..1], &wanted).is_err(), "r2 is no entity");
}

#[test]
fn a_question_gets_the_same_answers_alone_in_a_batch_and_from_many_threads() {
    for name in ["rescal", "distmult", "complex", "transe", "transh", "transd"] {
        let settings = Settings::of_model(name).with("dim", 8).with("training.epochs", 3).with("device", "ndarray");
        let model = plonge::fit(&settings, GraphBuilder::from_iter(facts()), &()).unwrap();
        let queries: Vec<Query> =
            (0..40).map(|i| Query::Heads { relation: "r1".into(), tail: format!("e{i}") }).collect();
        let names = |reply| match reply {
            Ok(Reply::Answers(answers)) => answers.into_iter().map(|answer| answer.name).collect::<Vec<_>>(),
            other => panic!("{other:?}"),
        };
        let together: Vec<_> = model.ask(&queries, &Wanted::top(3)).unwrap().into_iter().map(names).collect();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    let alone: Vec<_> =
                        queries.iter().map(|query| names(model.ask_one(query, &Wanted::top(3)))).collect();
                    assert_eq!(alone, together, "{name}");
                });
            }
        });
    }
}

#[test]
fn new_rows_and_given_vectors_are_answered() {
    let settings = Settings::of_model("relbert-a").with("dim", 16).with("data.target", "sale.shop_id");
    let model = plonge::fit(&settings, database(), &()).unwrap();
    let new = |column: &str| Query::Rows { columns: vec![column.into()], rows: vec![vec!["ham".into()]] };
    let replies = model.ask(&[Query::Blanks, new("wear"), new("ware")], &Wanted::top(1)).unwrap();
    let best = |place: usize| json!(replies[place].as_ref().unwrap())["completions"][0]["answers"][0]["name"].clone();
    assert_eq!([best(0), best(2)], ["1", "2"]);
    assert!(replies[1].as_ref().is_err_and(|error| error.to_string().contains("\"ware\"")));

    let space = |letter: char, sign: f32| {
        let words: Vec<String> = (0..60).map(|i| format!("{letter}{i}")).collect();
        let values = (0..60 * 6).map(|i| sign * ((Seed(3).at(i).0 % 200) as f32 - 100.0));
        Given::Vectors(WordSpace::new(
            words.iter().map(String::as_str).collect::<Names>(),
            Matrix::new(values.collect(), 6),
        ))
    };
    let pairs = rows(50, |i| [format!("a{i}"), format!("b{i}")]);
    let languages = Languages { first: space('a', 1.0), second: space('b', -1.0), pairs };
    let model = plonge::fit(&Settings::of_model("procrustes"), languages, &()).unwrap();
    let reply = model.ask_one(&Query::Translate { word: "b55".into(), from: Language::Second }, &Wanted::top(1));
    assert_eq!(json!(reply.unwrap())["neighbours"][0]["name"], "a55");
}

#[test]
fn data_that_cannot_be_used_is_refused() {
    let refusal = |settings: Settings, data: Data| plonge::fit(&settings, data, &()).err().unwrap().to_string();
    let of = Settings::of_model;
    let mut misspelt = database();
    misspelt.link("sale", &["shopid"], "shop", &["id"]);
    for (found, expected) in [
        (refusal(of("poincare"), GraphBuilder::from_iter(facts()).into()), "give it a HierarchyBuilder"),
        (refusal(of("complex"), GraphBuilder::default().into()), "holds no facts"),
        (refusal(of("complex"), GraphBuilder::from_iter([["a", " ", "b"]]).into()), "has an empty name"),
        (refusal(of("table2vec"), misspelt.into()), "cannot be made"),
        (refusal(of("complex"), Data::AtPath), "data.path: is missing"),
        (refusal(of("cbow").with("text.lowercase", false), text('a').into()), "text.lowercase"),
        (refusal(Settings::new("complex", "memory:"), Data::AtPath), "set data.path to a file"),
    ] {
        assert!(found.contains(expected), "{found}");
    }
}
