//! `sample:world`: model-written facts of geography, for trying plonge out and not for reference.

use std::collections::BTreeSet;

use plonge_data::text::Source;

/// `= region | continent` opens a region. A country is
/// `name | capital and other cities | languages | currency | coasts | organisations | neighbours`,
/// and each border is listed from one side only.
const WORLD: &str = include_str!("../samples/world.txt");

pub(crate) fn world() -> Source {
    let mut facts = BTreeSet::new();
    let mut region = "";
    let mut continent = "";
    for line in WORLD.lines() {
        let mut add = |head: &str, relation: &str, tail: &str| facts.insert(format!("{head}\t{relation}\t{tail}\n"));
        let fields: Vec<Vec<&str>> = line
            .split('|')
            .map(|field| field.split(',').map(str::trim).filter(|name| !name.is_empty()).collect())
            .collect();
        if let Some(name) = fields[0][0].strip_prefix("= ") {
            region = name;
            continent = fields[1][0];
            add(region, "continent", continent);
            continue;
        }
        let country = fields[0][0];
        let cities = &fields[1];
        add(country, "capital", cities[0]);
        for place in cities.iter().chain([&country]) {
            add(place, "region", region);
            add(place, "continent", continent);
        }
        for city in cities {
            add(city, "city_in", country);
        }
        for (relation, tails) in ["language", "currency", "coast", "member_of", "borders"].into_iter().zip(&fields[2..])
        {
            for tail in tails {
                add(country, relation, tail);
            }
        }
        for neighbour in &fields[6] {
            add(neighbour, "borders", country);
        }
    }
    Source::Memory { name: "sample:world".into(), text: facts.into_iter().collect() }
}
