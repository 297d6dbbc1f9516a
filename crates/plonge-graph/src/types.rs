//! Which entities can stand at each end of a relation.
//!
//! The types that the data gives decide. Where it gives none, the facts themselves show kinds: two ends of relations
//! are of one kind if some entity stands at both.

use foldhash::HashMap;
use plonge_data::graph::{Graph, Triple, iri};

use crate::index::{Directed, Index, Question};
use crate::model::Side;

/// A kind counts once its entities have this many facts beyond their first, each of which could have left it.
const FACTS_OF_A_KIND: usize = 30;

/// How an entity suits one end of a relation, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fit {
    Fits,
    /// No given type speaks against it, but it is of another kind.
    OtherKind,
    /// None of its types stands there in training.
    WrongType,
}

/// All that is known of an entity's type, or of the types at the end of a directed relation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Class {
    /// Ascending.
    types: Vec<u32>,
    kind: Option<u32>,
}

impl Class {
    fn fit(&self, end: &Self) -> Fit {
        if !self.types.is_empty() && !end.types.is_empty() {
            let is_shared = self.types.iter().any(|own| end.types.binary_search(own).is_ok());
            return if is_shared { Fit::Fits } else { Fit::WrongType };
        }
        if self.kind.zip(end.kind).is_some_and(|(own, wanted)| own != wanted) { Fit::OtherKind } else { Fit::Fits }
    }
}

/// By default every entity fits everywhere.
#[derive(Debug, Default)]
pub(crate) struct Types {
    class_of: Vec<u32>,
    classes: Vec<Class>,
    ends: Vec<Class>,
    /// Whether each relation ever links an entity to itself.
    has_loops: Vec<bool>,
}

impl Types {
    pub fn new(graph: &Graph, index: &Index) -> Self {
        // Entities of every kind have a type, so that end of a relation joins none.
        let typing = graph.summary.prefixes.find(&graph.relations, iri::TYPE);
        let typed = typing.map(|relation| Directed::new(relation, Side::Head));
        let mut ends: Vec<Class> =
            kinds(index, typed).into_iter().map(|kind| Class { types: Vec::new(), kind }).collect();
        let mut classes = HashMap::<Class, u32>::default();
        let mut class_of = Vec::with_capacity(index.entities());
        for entity in 0..index.entities() as u32 {
            let types = graph.nodes.types(graph.entities.name(entity));
            let mut kind = None;
            for fan in index.fans(entity) {
                let end = &mut ends[index.direction(fan).reversed().0 as usize];
                kind = kind.or(end.kind);
                for &own in types {
                    if let Err(place) = end.types.binary_search(&own) {
                        end.types.insert(place, own);
                    }
                }
            }
            let next = classes.len() as u32;
            class_of.push(*classes.entry(Class { types: types.to_vec(), kind }).or_insert(next));
        }
        let mut classes: Vec<(Class, u32)> = classes.into_iter().collect();
        classes.sort_unstable_by_key(|&(_, number)| number);
        let mut has_loops = vec![false; graph.summary.trained_relations];
        graph.train.iter().for_each(|fact| has_loops[fact.relation as usize] |= fact.head == fact.tail);
        Self { has_loops, class_of, classes: classes.into_iter().map(|(class, _)| class).collect(), ends }
    }

    /// As the place that `directed` leads to. A name that training did not see fits.
    pub fn fit(&self, directed: Directed, entity: u32) -> Fit {
        let known = self.class_of.get(entity as usize).zip(self.ends.get(directed.0 as usize));
        known.map_or(Fit::Fits, |(&class, end)| self.classes[class as usize].fit(end))
    }

    /// False if the anchor is of a wrong type, so that the question has no answers.
    pub fn can_ask(&self, question: Question) -> bool {
        self.fit(question.directed.reversed(), question.anchor) != Fit::WrongType
    }

    /// That of the worse end. A loop in a relation that has none is like another kind.
    pub fn fit_of(&self, triple: Triple) -> Fit {
        let [tail, head] = Side::BOTH.map(|side| self.fit(Directed::new(triple.relation, side), side.answer(triple)));
        let is_odd_loop = triple.head == triple.tail && self.has_loops.get(triple.relation as usize) == Some(&false);
        tail.max(head).max(if is_odd_loop { Fit::OtherKind } else { Fit::Fits })
    }

    /// [`Types::fit`] for many entities. None if all fit.
    pub fn fits(&self, directed: Directed) -> Option<impl Fn(u32) -> Fit + use<'_>> {
        let end = self.ends.get(directed.0 as usize)?;
        let fits: Vec<Fit> = self.classes.iter().map(|class| class.fit(end)).collect();
        let matters = fits.iter().any(|&fit| fit != Fit::Fits);
        matters.then_some(move |entity| self.class_of.get(entity as usize).map_or(Fit::Fits, |&own| fits[own as usize]))
    }
}

/// The kind at the end of each directed relation, by union-find.
fn kinds(index: &Index, passed_over: Option<Directed>) -> Vec<Option<u32>> {
    fn root(parents: &mut [u32], mut end: u32) -> u32 {
        while parents[end as usize] != end {
            parents[end as usize] = parents[parents[end as usize] as usize];
            end = parents[end as usize];
        }
        end
    }
    let mut parents: Vec<u32> = (0..index.directions() as u32).collect();
    let ends_of = |entity| {
        index
            .fans(entity)
            .map(|fan| index.direction(fan).reversed())
            .filter(|&end| Some(end) != passed_over)
            .map(|end| end.0)
    };
    for entity in 0..index.entities() as u32 {
        for (end, next) in ends_of(entity).zip(ends_of(entity).skip(1)) {
            let joined = root(&mut parents, next);
            parents[joined as usize] = root(&mut parents, end);
        }
    }
    let mut further_facts = vec![0; parents.len()];
    for entity in 0..index.entities() as u32 {
        if let Some(end) = ends_of(entity).next() {
            further_facts[root(&mut parents, end) as usize] += index.degree(entity) - 1;
        }
    }
    let kind = |end| Some(root(&mut parents, end)).filter(|&kind| further_facts[kind as usize] >= FACTS_OF_A_KIND);
    (0..index.directions() as u32).map(kind).collect()
}
