//! The searchable map of a run's vectors. `map.js` draws it.

use maud::{Markup, PreEscaped, html};
use plonge_data::VectorSet;
use plonge_data::graph::iri;
use plonge_engine::answer::{About, Vocabulary};
use plonge_engine::host::{Host, HostTensor};
use plonge_linear::Matrix;
use serde::Serialize;

use super::layout;
use crate::{Kind, Result, Trained};

/// These keep a page under 5 MB.
const MOST_NAMES: usize = 20_000;
const NAME_BYTES: usize = 2_000_000;
const NEIGHBOURS: usize = 10;
/// The picture shows only what stands before this.
const LABEL_END: &str = " · ";

#[derive(Default, Serialize)]
struct Map {
    /// With the label first where there is one.
    names: Vec<String>,
    /// The name of each set, and where its names end.
    sets: Vec<(&'static str, usize)>,
    /// From -10,000 to 10,000.
    points: Vec<[i16; 2]>,
    neighbours: Vec<Vec<u32>>,
    /// In hundredths.
    cosines: Vec<Vec<i8>>,
}

fn shown(vocabulary: &Vocabulary<'_>, id: u32) -> String {
    let name = vocabulary.names.name(id);
    let About { label, type_name } = vocabulary.about(id);
    let of_type = type_name.as_deref().map(|own| format!(" ({})", iri::local_name(own))).unwrap_or_default();
    label.map_or(format!("{name}{of_type}"), |label| format!("{label}{of_type}{LABEL_END}{name}"))
}

pub(super) fn of(trained: &dyn Trained) -> Result<Markup> {
    // Two languages are in one space.
    let sets: &[_] = match trained.kind() {
        Kind::Languages => &[(VectorSet::Entities, "first language"), (VectorSet::Second, "second language")],
        _ => &[(VectorSet::Entities, "")],
    };
    let mut map = Map::default();
    let mut values = Vec::new();
    let mut width = 1;
    let mut total = 0;
    for &(set, label) in sets {
        let vectors = trained.vectors(set)?;
        let rows = Host::<f32>::of(vectors.values.clone());
        let all = vectors.count;
        let mean_bytes = (0..all as u32).map(|id| shown(&vectors, id).len()).sum::<usize>().div_ceil(all.max(1)).max(1);
        let count = all.min(MOST_NAMES.min(NAME_BYTES / mean_bytes).div_ceil(sets.len()));
        // Words come commonest first, and other names in an order that means nothing.
        for id in (0..count).map(|i| if vectors.kind == "word" { i } else { i * all / count }) {
            map.names.push(shown(&vectors, id as u32));
            values.extend_from_slice(rows.row(id as u32));
        }
        map.sets.push((label, map.names.len()));
        width = rows.width();
        total += all;
    }
    let unit = Matrix::new(values, width).unit_rows();
    for (hits, own) in unit.nearest(&unit, None, NEIGHBOURS + 1).into_iter().zip(0..) {
        let others = hits.into_iter().filter(|hit| hit.id != own).take(NEIGHBOURS);
        let (ids, cosines) = others.map(|hit| (hit.id, (100.0 * hit.score).round() as i8)).unzip();
        map.neighbours.push(ids);
        map.cosines.push(cosines);
    }
    map.points = layout::plane(&map.neighbours).into_iter().map(|point| point.map(|x| (1e4 * x) as i16)).collect();

    // Inside a script only "<" can begin markup.
    let data = serde_json::to_string(&map).expect("a map is plain data").replace('<', "\\u003c");
    Ok(html! {
        p.note {
            (map.names.len()) " of " (total) " names, laid out so that neighbours by cosine lie together. "
            "Long distances mean little. Drag to move, scroll to zoom, and click a point."
        }
        div.map {
            canvas #map width="1480" height="1120" {}
            aside {
                input #search type="search" placeholder="Find a name" aria-label="Find a name" autocomplete="off";
                div #legend {}
                h3 #chosen {}
                ol #found {}
            }
        }
        script #names type="application/json" { (PreEscaped(data)) }
        script { (PreEscaped(include_str!("map.js"))) }
    })
}
