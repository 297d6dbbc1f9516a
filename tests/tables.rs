//! Missing cells and joins in a database.

use rusqlite::Connection;

use crate::harness::{Folder, exported, figure, names, public_data};

const MODELS: [&str; 4] = ["relbert-a", "relbert-j", "table2vec", "embdi"];
const LIBRARY: &str = "train --data sample:library --device ndarray --dim 16 --epochs 4 --out run --overwrite";

/// Order `i` is of the customer `customer(i)`, and goes to that customer's town.
fn write_shop(folder: &Folder, name: &str, customer: impl Fn(usize) -> Option<usize>) {
    std::fs::remove_file(folder.path(name)).ok();
    let mut sql = r#"BEGIN;
        CREATE TABLE "the ""best"" customers" (id TEXT PRIMARY KEY, town TEXT, photo BLOB);
        CREATE TABLE empty (id INTEGER PRIMARY KEY, other REFERENCES gone);
        CREATE TABLE orders (id INTEGER PRIMARY KEY, "to" TEXT, weight REAL, customer REFERENCES "the ""best"" customers");"#
        .to_owned();
    (0..24).for_each(|i| {
        sql += &format!(r#"INSERT INTO "the ""best"" customers" VALUES ('=c{i}', 'town{i}', zeroblob(99));"#)
    });
    for i in 0..200 {
        let to = if i < 196 { i % 20 } else { i - 176 };
        let customer = customer(i).map_or("NULL".into(), |customer| format!("'=c{customer}'"));
        sql += &format!("INSERT INTO orders VALUES ({}, 'town{to}', {}.5, {customer});", 1000 + i, i % 7);
    }
    Connection::open(folder.path(name)).unwrap().execute_batch(&(sql + "COMMIT;")).unwrap();
}

fn usual(order: usize) -> Option<usize> {
    (order < 196).then_some(order % 20)
}

const SHOP: &str =
    "train --data shop.db --set data.target=orders.customer --device ndarray --dim 16 --epochs 2 --out run --overwrite";

fn assert_beats_frequency(folder: &Folder, flags: &str) {
    let metrics = folder.json(&format!("{LIBRARY} {flags}"));
    assert!(
        figure(&metrics, "test.mrr") > figure(&metrics, "test.baseline.mrr") + 0.15,
        "{flags}: {}",
        metrics["test"]
    );
    assert_eq!(folder.json("eval run")["test"]["mrr"], metrics["test"]["mrr"]);
}

#[test]
fn every_model_learns_the_sample() {
    let folder = Folder::new();
    for model in MODELS {
        assert_beats_frequency(&folder, &format!("--model {model} --set training.epochs=10"));
    }
    for model in ["relbert-a --set device=cpu", "relbert-j --set dim=64 --set training.epochs=20"] {
        assert_beats_frequency(&folder, &format!("--model {model} --set relbert.matching_steps=0"));
    }
    assert!(folder.text("run/attention.svg").contains("layer 2, head 4"));
}

#[test]
fn held_out_cells_and_threads_change_no_trained_byte() {
    let folder = Folder::new();
    folder.write("valid.csv", "id\n".to_owned() + &(1000..1030).map(|id| format!("{id}\n")).collect::<String>());
    folder.write("test.csv", (1030..1060).map(|id| format!("{id}\n")).collect::<String>());
    let as_category = "relbert-a --set schema.not_links=orders.customer";
    for model in MODELS.into_iter().chain([as_category]) {
        let weights = [0, 1].map(|change| {
            write_shop(&folder, "shop.db", |i| if i < 60 && change == 1 { Some(23 - i % 9) } else { usual(i) });
            let metrics = folder.json(&format!(
                "{SHOP} --model {model} --set data.valid=valid.csv --set data.test=test.csv --threads {}",
                1 + change
            ));
            assert_eq!(figure(&metrics, "test.count"), 30.0);
            folder.bytes("run/weights.safetensors")
        });
        assert!(weights[0] == weights[1], "{model}");
    }
}

#[test]
fn blanks_and_new_rows_get_candidates_that_training_never_saw() {
    let folder = Folder::new();
    write_shop(&folder, "shop.db", |i| if i < 196 { Some(i % 20) } else { None });
    // Most customers have one order, so only their own row can say where they live.
    let shop = Connection::open(folder.path("shop.db")).unwrap();
    (24..124).for_each(|i| shop.execute_batch(&format!(r#"INSERT INTO "the ""best"" customers" VALUES ('=c{i}', 'town{i}', NULL); INSERT INTO orders VALUES (NULL, 'town{i}', 1.5, '=c{i}');"#)).unwrap());
    drop(shop);
    let before = folder.bytes("shop.db");
    for model in ["relbert-j", "relbert-a"] {
        folder.run(&format!("{SHOP} --model {model}"));
        let blanks = folder.json("predict run --top 1");
        for (blank, i) in blanks.as_array().unwrap().iter().zip(20..) {
            assert_eq!(
                (names(&blank["answers"]), figure(blank, "row")),
                (vec![&*format!("=c{i}")], 177.0 + f64::from(i))
            );
        }
    }
    folder.write("new.csv", "to;weight\ntown3;2,5\nnowhere;\n");
    let new = folder.json("predict run --file new.csv --top 200");
    let confidences: Vec<f64> =
        new[0]["answers"].as_array().unwrap().iter().map(|answer| figure(answer, "confidence")).collect();
    assert!(names(&new[0]["answers"])[0] == "=c3" && (confidences.iter().sum::<f64>() - 1.0).abs() < 1e-4);
    assert!(confidences[0] > 0.8 && figure(&new[1]["answers"][0], "confidence") < 0.4);

    folder.run("predict run --top 2 --out filled.csv");
    let filled = folder.text("filled.csv");
    assert!(filled.starts_with(
        "id,to,weight,customer,customer_confidence,customer_2,customer_2_confidence\n1000,town0,0.5,'=c0,,,\n"
    ));
    assert!(filled.contains("\n1199,town23,3.5,'=c23,") && !filled.contains(",,,,"));
    folder.run("predict run --top 2 --out filled.db");
    let copy = Connection::open(folder.path("filled.db")).unwrap();
    let count =
        |query: &str| copy.query_row(&format!("SELECT count(*) FROM {query}"), [], |row| row.get::<_, i64>(0)).unwrap();
    assert_eq!((count("orders WHERE substr(customer, 3) = substr(\"to\", 5)"), count("plonge_candidates")), (300, 8));
    folder.fails("predict run --out shop.db", 2, "never changed");
    assert!(folder.bytes("shop.db") == before);

    folder.run("export run --rows --out rows.tsv");
    assert_eq!((exported(&folder.text("rows.tsv")).len(), exported(&folder.text("rows.tsv"))["1199"].len()), (300, 16));
    assert_eq!(names(&folder.json("similar run orders.to=town3")).len(), 10);
}

#[test]
fn check_shows_the_schema_and_what_gives_the_target_away() {
    let folder = Folder::new();
    write_shop(&folder, "shop.db", usual);
    let check = "check --model relbert-a --data shop.db";
    let kinds: Vec<_> = folder.json(check)["columns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|column| column["kind"].as_str().unwrap().to_owned())
        .collect();
    assert_eq!(kinds, ["key", "ignored", "key", "category", "number", "key", "key", "category", "ignored"]);
    let check = format!("{check} --set data.target=orders.customer");
    assert_eq!(folder.json(&check)["determining"], serde_json::json!(["orders.to"]));
    assert_eq!(folder.json(&format!("{check} --set data.ignore=orders.to"))["determining"], serde_json::json!([]));
    // 28 rows share each weight.
    assert_eq!(figure(&folder.json(&format!("{check} --set data.group_by=orders.weight")), "test"), 28.0);
    folder.fails("train --model relbert-a --data shop.db", 2, "data.target");
    folder.fails(&format!("{SHOP} --model relbert-a --set data.target=orders.custmer"), 2, "\"orders.customer\"");
    folder.fails(&format!("{SHOP} --model relbert-j --set data.target=orders.to"), 2, "no foreign key");
}

#[test]
#[ignore = "needs the public data sets"]
fn northwind_runs_as_it_is() {
    let data = public_data("db/northwind/northwind.sqlite");
    let metrics = Folder::new()
        .json(&format!("train --model relbert-a --data {data} --set 'data.target=Order Details.ProductID' --epochs 2"));
    assert!(figure(&metrics, "test.mrr") > 0.5, "{}", metrics["test"]);
}
