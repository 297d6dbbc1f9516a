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
    let before = Graph::load(earlier.store())?;
    let [mut entities, mut relations] = shared_names(graph, &before, observer);
    let [new, old] = [graph, &before].map(|graph| Layout::new(graph, config));
    // The neutral rows.
    entities.push([new.entities, old.entities]);
    relations.push([new.relations, old.relations]);
    let sides = &Side::BOTH[..1 + usize::from(new.reciprocal)];
    let of_side = |&side: &Side| {
        relations.iter().map(move |&[now, was]| [new.relation_row(now, side), old.relation_row(was, side)])
    };
    let relations: Vec<Pair> = sides.iter().flat_map(of_side).collect();

    let rows_of = |(name, rows)| (name, if rows == RowsOf::Entities { entities.clone() } else { relations.clone() });
    let rows = tables::<M>(config).into_iter().map(rows_of).collect();
    Ok(Some(Inheritance { earlier, freeze: config.grow.freeze, rows }))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RowsOf {
    Entities,
    Relations,
}

/// The names of the tables whose height follows the number of entities, or that of relations.
pub(crate) fn tables<M: TripleModel>(config: &Config<M::Options>) -> Vec<(String, RowsOf)> {
    let heights = |entities, relations| {
        let sizes = Sizes { entities, relations, dim: config.dim, scale: config.embedding.init_scale };
        let model = M::new(sizes, &config.options, &mut Init::blank(&Device::flex()));
        let model = weights::start_layers(model, plonge_data::Seed(0), &Device::flex());
        weights::list(&model).into_iter().map(|(name, _, values)| (name, values.dims()[0]))
    };
    let tables = heights(2, 4).zip(heights(3, 6)).filter_map(|((name, small), (_, large))| match [small, large] {
        [2, 3] => Some((name, RowsOf::Entities)),
        [4, 6] => Some((name, RowsOf::Relations)),
        _ => None,
    });
    tables.collect()
}
