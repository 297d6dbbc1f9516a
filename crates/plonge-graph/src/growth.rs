//! Which rows of an earlier run a model of triples starts with.

use burn::tensor::Device;
use plonge_data::graph::Graph;
use plonge_engine::grow::{Inheritance, Pair, kept, matched};
use plonge_engine::table::Init;
use plonge_engine::train::Observer;
use plonge_engine::{Result, weights};

use crate::config::Config;
use crate::model::{Side, Sizes, TripleModel};
use crate::scoring::Layout;

/// The entities and the relations that both graphs trained on.
pub(crate) fn shared_names(graph: &Graph, earlier: &Graph, observer: &dyn Observer) -> [Vec<Pair>; 2] {
    let [now, before] = [&graph.summary, &earlier.summary];
    let counts = [now.trained_entities, before.trained_entities];
    [
        kept("entities", [&graph.entities, &earlier.entities], counts, observer),
        matched(&graph.relations, &earlier.relations, [now.trained_relations, before.trained_relations]),
    ]
}

pub(crate) fn inheritance<M: TripleModel>(
    graph: &Graph,
    config: &Config<M::Options>,
    observer: &dyn Observer,
) -> Result<Option<Inheritance>> {
    let Some(earlier) = config.grow.earlier()? else { return Ok(None) };
    let before = Graph::load(earlier.path())?;
    let ([mut entities, mut relations], [new, old]) =
        (shared_names(graph, &before, observer), [graph, &before].map(|graph| Layout::new(graph, config)));
    // The neutral rows.
    entities.push([new.entities, old.entities]);
    relations.push([new.relations, old.relations]);
    let sides = &Side::BOTH[..1 + usize::from(new.reciprocal)];
    let of_side = |&side: &Side| {
        relations.iter().map(move |&[now, was]| [new.relation_row(now, side), old.relation_row(was, side)])
    };
    let relations: Vec<Pair> = sides.iter().flat_map(of_side).collect();

    // In a model of these sizes, a table's height tells what its rows are.
    let probe = M::new(
        Sizes { entities: 2, relations: 3, ..new.sizes(config) },
        &config.options,
        &mut Init::blank(&Device::flex()),
    );
    let rows = weights::list(&probe).into_iter().filter_map(|(name, _, values)| match values.dims()[0] {
        2 => Some((name, entities.clone())),
        3 => Some((name, relations.clone())),
        _ => None,
    });
    Ok(Some(Inheritance { earlier, freeze: config.grow.freeze, rows: rows.collect() }))
}
