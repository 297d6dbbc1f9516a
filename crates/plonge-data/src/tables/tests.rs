use super::*;
use crate::Result;
use crate::rows::Format;
use crate::text::Source;

fn database(files: &[(&str, &str)], overrides: &Overrides) -> Result<Database> {
    let sources: Vec<_> =
        files.iter().map(|&(name, text)| Source::Memory { name: name.into(), text: text.into() }).collect();
    Database::of_csv(&sources, &Format::default(), overrides)
}

fn links(database: &Database) -> Vec<String> {
    let name = |table, columns: &[usize]| database.name(ColumnId { table, column: columns[0] });
    database
        .links
        .iter()
        .map(|link| format!("{} {}", name(link.child, &link.columns), name(link.parent, &link.keys)))
        .collect()
}

const SHOP: [(&str, &str); 3] = [
    ("cities.csv", "id,name,zip\n1,Old Town,10115\n2,New Port,10115\n3,East End,75001\n"),
    (
        "Order Lines.csv",
        "Our orders\nrow_id;OrderID;city_id;Price;Day\n1;7;1.0;1.234,5;2020-01-31\n2;7;9;N/A;1 Feb 2020\n3;8;2.0;7,25;13/02/2020\n",
    ),
    ("orders.tsv", "OrderID\tnote\n7\t\n8\tNULL\n"),
];

#[test]
fn keys_and_kinds_are_inferred() {
    let shop = database(&SHOP, &Overrides::default()).unwrap();
    assert_eq!(links(&shop), ["Order Lines.OrderID orders.OrderID", "Order Lines.city_id cities.id"]);
    assert_eq!(shop.parents(&shop.links[1]), [0, BLANK, 1]);
    use Kind::*;
    let kinds: Vec<Kind> = shop.columns().map(|id| shop[id].kind).collect();
    assert_eq!(kinds, [Key, Key, Key, Number, Date, Key, Text, Category, Key, Ignored]);
    let [price, day] = ["price", "day"].map(|name| &shop[shop.find(name).unwrap()]);
    assert_eq!(
        price.values.iter().map(|value| price.notation.number(value)).collect::<Vec<_>>(),
        [Some(1234.5), Some(7.25)]
    );
    let days: Vec<f64> = day.values.iter().filter_map(|value| day.notation.date(value)).collect();
    assert_eq!([days[1] - days[0], days[2] - days[1]], [1.0, 12.0]);
}

#[test]
fn the_config_overrides_what_is_inferred() {
    let overrides = Overrides {
        number: vec!["cities.zip".into()],
        not_links: vec!["Order Lines.OrderID".into()],
        links: vec!["Order Lines.row_id -> cities.id".into()],
        ..Overrides::default()
    };
    let shop = database(&SHOP, &overrides).unwrap();
    assert_eq!(links(&shop), ["Order Lines.row_id cities.id", "Order Lines.city_id cities.id"]);
    assert_eq!(shop[shop.find("zip").unwrap()].kind, Kind::Number);
}

#[test]
fn a_date_with_two_readings_is_named() {
    let file = [("t.csv", "day,n\n3/4/2020,1\n5/6/2020,2\n")];
    let unclear = database(&file, &Overrides::default()).unwrap();
    assert!(unclear.notes[0].contains("t.day") && unclear.notes[0].contains("3/4/2020"));
    let conventions = Conventions { day_first: Some(true), ..Conventions::default() };
    assert_eq!(
        database(&file, &Overrides { conventions, ..Overrides::default() }).unwrap().tables[0].columns[0].kind,
        Kind::Date
    );
}

#[test]
fn a_ragged_row_is_refused_with_its_line() {
    for (rows, line) in [(1, 3), (30, 32)] {
        for bad in ["1,2", "1,2,3,4"] {
            let text = format!("a,b,c\n{}{bad}\n", "1,2,\n".repeat(rows));
            let error = database(&[("t.csv", &text)], &Overrides::default()).unwrap_err().to_string();
            assert!(error.starts_with(&format!("t.csv:{line}: expected 3 fields")), "{error}");
        }
    }
}
