//! What the graph of an earlier run decides of the splits of one that grows from it.

use rayon::slice::ParallelSliceMut;

use super::split::{Draft, Facts};
use super::{Graph, HeldOut, Triple};
use crate::Names;

impl Draft {
    /// `facts` of the `earlier` graph in our own ids, sorted.
    fn renamed(&self, earlier: &Graph, facts: &[Triple]) -> Vec<Triple> {
        let ids = |own: &Names, theirs: &Names| {
            theirs.iter().map(|name| own.id(name).unwrap_or(u32::MAX)).collect::<Vec<_>>()
        };
        let entities = ids(&self.entities, &earlier.entities);
        let relations = ids(&self.relations, &earlier.relations);
        let mut facts: Vec<Triple> = facts.iter().map(|fact| fact.renumbered(&entities, &relations)).collect();
        facts.par_sort_unstable();
        facts
    }

    /// What `earlier` and the runs before it trained on, sorted.
    pub fn learnt(&self, earlier: &Graph) -> Vec<Triple> {
        let mut facts = self.renamed(earlier, &earlier.train);
        let former = earlier.former.iter().map(|names| names.each_ref().map(String::as_str));
        facts.extend(former.filter_map(|names| Triple::named(names, &self.entities, &self.relations)));
        facts.sort();
        facts
    }

    /// Moves what the earlier run held out as `before` from `train` to `split`, so the two runs can be compared.
    pub fn hold_out_again(&self, earlier: &Graph, before: &HeldOut, train: &mut Facts, split: &mut Facts) {
        split.triples = self.renamed(earlier, &before.facts);
        let is_target = |relation| self.summary.is_target(self.relations.name(relation));
        split.triples.retain(|fact| train.triples.binary_search(fact).is_ok() && is_target(fact.relation));
        train.remove(&split.triples);
        let negatives = self.renamed(earlier, &before.negatives);
        split.negatives.extend(train.negatives.extract_if(.., |triple| negatives.binary_search(triple).is_ok()));
    }
}

impl Graph {
    /// Records the facts that `earlier` has learnt and this graph does not train on, or says why it cannot grow from that.
    pub(super) fn follow(&mut self, earlier: &Graph, excluded: &[String]) -> Result<(), String> {
        let is_old =
            |name| earlier.entities.id(name).is_some_and(|id| (id as usize) < earlier.summary.trained_entities);
        if !self.entities.iter().take(self.summary.trained_entities).any(is_old) {
            return Err(
                "the run of grow.from has none of this graph's entities; give the old facts with the new".into()
            );
        }
        let learnt = earlier.train.iter().map(|fact| fact.names(&earlier.entities, &earlier.relations));
        let is_trained_on = |names| {
            Triple::named(names, &self.entities, &self.relations).is_some_and(|fact| self.is_training_fact(fact))
        };
        self.former = learnt
            .chain(earlier.former.iter().map(|names| names.each_ref().map(String::as_str)))
            .filter(|&names| !is_trained_on(names))
            .map(|names| names.map(str::to_owned))
            .collect();
        let mut excluded = excluded.iter().map(|name| self.summary.prefixes.meant(&self.aside.names, name));
        match excluded.find(|&name| self.former.iter().any(|[_, relation, _]| relation == name)) {
            Some(name) => Err(format!(
                "the run of grow.from trained on {name:?}, so data.exclude cannot hide it; train without --from"
            )),
            None => Ok(()),
        }
    }
}
