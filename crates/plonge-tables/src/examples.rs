//! Small databases for this crate's tests.

use plonge_data::Seed;
use plonge_data::tables::{DatabaseBuilder, Table};
use plonge_engine::settings::Settings;

use crate::config::{self, Config, Kind};
use crate::defaults;
use crate::problem::Problem;
use crate::world::World;

/// One of `values`, which `key` and `row` decide.
pub fn drawn(values: &[&str], key: &str, row: usize) -> String {
    values[Seed(0).named(key).at(row).0 as usize % values.len()].into()
}

/// Colour, shape and kind, with three values each.
pub fn things() -> Vec<[String; 3]> {
    let columns =
        [("colour", ["red", "green", "blue"]), ("shape", ["round", "flat", "long"]), ("kind", ["toy", "tool", "food"])];
    (0..40).map(|row| columns.map(|(name, values)| drawn(&values, name, row))).collect()
}

/// Without dropout or held-out rows.
fn world(model: Kind, target: &str, tables: DatabaseBuilder) -> (World, Config) {
    let settings = Settings::new(model.name(), "memory:")
        .with("dim", 8)
        .with("data.target", target)
        .with("data.hold_out", 0.0)
        .with("relbert.dropout", 0.0)
        .with("relbert.cell_dropout", 0.0);
    let config = config::resolve(&settings, &defaults::config(model, &settings, None).unwrap()).unwrap();
    (World::new(Problem::read(&config, Some(tables)).unwrap(), &config.context), config)
}

/// The kind of each of [`things`] is predicted.
pub fn one_table() -> (World, Config) {
    let mut tables = DatabaseBuilder::default();
    tables.add(Table::of_rows("thing", &["colour", "shape", "kind"], things()).unwrap());
    world(Kind::RelBertA, "thing.kind", tables)
}

/// The key and the town of each shop.
pub const SHOPS: [[&str; 2]; 2] = [["1", "Ayr"], ["2", "Ely"]];

/// The shop of each sale is predicted. A sale is always in its shop's town.
pub fn sales(shops_without_sales: &[[&str; 2]]) -> (World, Config) {
    let sales = SHOPS.repeat(6);
    let shops = SHOPS.iter().chain(shops_without_sales);
    let mut tables = DatabaseBuilder::default();
    tables.add(Table { primary_key: vec![0], ..Table::of_rows("shop", &["id", "town"], shops).unwrap() });
    tables.add(Table::of_rows("sale", &["shop_id", "town"], sales).unwrap());
    tables.link("sale", &["shop_id"], "shop", &[]);
    world(Kind::RelBertJ, "sale.shop_id", tables)
}

#[track_caller]
pub fn assert_near(found: impl Into<f64>, expected: f64, tolerance: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= tolerance * (1.0 + expected.abs()), "{found} for {expected}");
}
