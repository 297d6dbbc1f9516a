//! From the triples as read to disjoint splits in a canonical order.

use std::collections::BTreeSet;

use rand::seq::SliceRandom;
use rayon::slice::ParallelSliceMut;

use super::{Aside, Graph, GraphOptions, HeldOut, Summary, Triple};
use crate::{Names, Result, Seed};

/// The default size of a held-out split: enough for a figure good to two digits.
const SPLIT_SHARE: f64 = 0.05;
const SPLIT_FACTS: usize = 20_000;
/// A target is one relation among many, and so has fewer facts to draw from.
const TARGET_SPLIT_SHARE: f64 = 0.1;

#[derive(Default)]
pub(super) struct Facts {
    pub triples: Vec<Triple>,
    /// One for each triple, or none.
    pub weights: Vec<f32>,
    pub negatives: Vec<Triple>,
}

impl Facts {
    pub fn append(&mut self, mut later: Self) {
        if self.triples.is_empty() && self.negatives.is_empty() {
            *self = later;
            return;
        }
        if !later.weights.is_empty() {
            self.weights.resize(self.triples.len(), 1.0);
        }
        self.triples.append(&mut later.triples);
        self.weights.append(&mut later.weights);
        self.negatives.append(&mut later.negatives);
    }

    /// Renumbers and sorts, and returns how many repeats were dropped. A repeat keeps its largest weight.
    fn renumber(&mut self, entities: &[u32], relations: &[u32]) -> usize {
        for triple in self.triples.iter_mut().chain(&mut self.negatives) {
            *triple = triple.renumbered(entities, relations);
        }
        self.negatives.sort_unstable();
        self.negatives.dedup();
        let before = self.triples.len();
        if self.weights.is_empty() {
            self.triples.par_sort_unstable();
            self.triples.dedup();
        } else {
            let mut weighted: Vec<_> = self.triples.drain(..).zip(self.weights.drain(..)).collect();
            weighted.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            weighted.dedup_by_key(|(triple, _)| *triple);
            (self.triples, self.weights) = weighted.into_iter().unzip();
        }
        before - self.triples.len()
    }

    /// Drops the triples that are in `sorted`, and counts them.
    pub fn remove(&mut self, sorted: &[Triple]) -> usize {
        let mut others = sorted.iter().peekable();
        let mut kept = 0;
        for i in 0..self.triples.len() {
            let triple = self.triples[i];
            while others.next_if(|&&other| other < triple).is_some() {}
            if others.peek() != Some(&&triple) {
                self.triples[kept] = triple;
                if !self.weights.is_empty() {
                    self.weights[kept] = self.weights[i];
                }
                kept += 1;
            }
        }
        self.weights.truncate(kept);
        self.triples.drain(kept..).count()
    }

    /// How many triples use each entity, and each relation.
    fn uses(&self, entities: usize, relations: usize) -> (Vec<u32>, Vec<u32>) {
        let mut entity_uses = vec![0; entities];
        let mut relation_uses = vec![0; relations];
        for triple in &self.triples {
            entity_uses[triple.head as usize] += 1;
            entity_uses[triple.tail as usize] += u32::from(triple.tail != triple.head);
            relation_uses[triple.relation as usize] += 1;
        }
        (entity_uses, relation_uses)
    }
}

pub(super) struct Draft {
    pub entities: Names,
    pub relations: Names,
    pub aside: Aside,
    pub summary: Summary,
}

impl Draft {
    /// Notes the `targets`, and leaves the facts of other relations out of the `held_out` splits.
    pub fn aim_at(&mut self, targets: &[String], held_out: [&mut Facts; 2]) -> Result<()> {
        let ids = targets.iter().map(|name| self.target(name)).collect::<Result<Vec<u32>>>()?;
        self.summary.targets = ids.iter().map(|&id| self.relations.name(id).to_owned()).collect();
        for split in held_out.into_iter().filter(|_| !ids.is_empty()) {
            self.summary.off_target += split.triples.extract_if(.., |fact| !ids.contains(&fact.relation)).count();
            split.negatives.retain(|triple| ids.contains(&triple.relation));
            split.weights.clear();
        }
        Ok(())
    }

    /// The relation that has this name, or else the only one that has it as a label.
    fn target(&self, name: &str) -> Result<u32> {
        self.relation("relation in data.target", name).or_else(|unknown| {
            let is_alike =
                |[_, language, label]: &[&str; 3]| language.starts_with('@') && label.eq_ignore_ascii_case(name.trim());
            let ids: BTreeSet<u32> =
                self.aside.iter().filter(is_alike).filter_map(|[own, ..]| self.relations.id(own)).collect();
            ids.first().copied().filter(|_| ids.len() == 1).ok_or(unknown)
        })
    }

    fn relation(&self, kind: &'static str, name: &str) -> Result<u32> {
        self.relations.require(kind, self.summary.prefixes.meant(&self.relations, name))
    }

    /// Sets aside the facts of `relations`, and forgets each name that no other triple has.
    pub fn exclude(&mut self, relations: &[String], mut splits: [&mut Facts; 3]) -> Result<()> {
        let excluded = relations
            .iter()
            .map(|name| self.relation("relation in data.exclude", name))
            .collect::<Result<Vec<u32>>>()?;
        let mut used = [vec![false; self.entities.len()], vec![false; self.relations.len()]];
        for split in &mut splits {
            let mut is_kept = split.triples.iter().map(|triple| !excluded.contains(&triple.relation));
            split.weights.retain(|_| is_kept.next() == Some(true));
            split.negatives.retain(|triple| !excluded.contains(&triple.relation));
            for triple in split.triples.extract_if(.., |triple| excluded.contains(&triple.relation)) {
                self.aside.add(triple.names(&self.entities, &self.relations));
                self.summary.excluded_facts += 1;
            }
            for &Triple { head, relation, tail } in split.triples.iter().chain(&split.negatives) {
                [(0, head), (1, relation), (0, tail)].into_iter().for_each(|(kind, id)| used[kind][id as usize] = true);
            }
        }
        if used.iter().flatten().any(|used| !used) {
            let [entities, relations] =
                [(&mut self.entities, &used[0]), (&mut self.relations, &used[1])].map(|(names, used)| {
                    let all = std::mem::take(names);
                    all.iter()
                        .zip(used)
                        .map(|(name, &used)| if used { names.intern(name) } else { 0 })
                        .collect::<Vec<u32>>()
                });
            let triples = splits.into_iter().flat_map(|split| split.triples.iter_mut().chain(&mut split.negatives));
            triples.for_each(|triple| *triple = triple.renumbered(&entities, &relations));
        }
        Ok(())
    }

    pub fn finish(
        mut self,
        mut train: Facts,
        mut valid: Facts,
        mut test: Facts,
        options: &GraphOptions,
        seed: Seed,
    ) -> Graph {
        self.summary.false_training_rows = train.negatives.len();
        self.summary.repeated_facts = self.renumber([&mut train, &mut valid, &mut test]);
        let missing = [valid.triples.is_empty(), test.triples.is_empty()];
        let learnt = options.earlier.as_ref().map_or_else(Vec::new, |earlier| self.learnt(earlier));
        self.summary.learnt_earlier = valid.remove(&learnt) + test.remove(&learnt);
        self.summary.train_overlap = train.remove(&test.triples) + train.remove(&valid.triples);
        self.summary.valid_overlap = valid.remove(&test.triples);

        if let Some(earlier) = options.earlier.as_ref().filter(|_| options.hold_out != Some(0.0)) {
            for ((split, before), _) in [(&mut valid, &earlier.valid), (&mut test, &earlier.test)]
                .into_iter()
                .zip(missing)
                .filter(|&(_, missing)| missing)
            {
                self.hold_out_again(earlier, before, &mut train, split);
            }
        }
        let mut to_fill: Vec<&mut Facts> = [&mut valid, &mut test]
            .into_iter()
            .zip(missing)
            .filter_map(|(split, missing)| missing.then_some(split))
            .collect();
        let are_targets: Vec<bool> = self.relations.iter().map(|name| self.summary.is_target(name)).collect();
        let is_target = |triple: &Triple| are_targets[triple.relation as usize];
        let may_go = |triple: &Triple| is_target(triple) && learnt.binary_search(triple).is_err();
        let available = train.triples.iter().filter(|triple| may_go(triple)).count();
        let share_of = |share: f64| (share * available as f64).round() as usize;
        let usual =
            share_of(if self.summary.targets.is_empty() { SPLIT_SHARE } else { TARGET_SPLIT_SHARE }).min(SPLIT_FACTS);
        let wanted = to_fill.len() * options.hold_out.map_or(usual, |share| share_of(share / 2.0));
        let mut drawn = self.draw(&train, may_go, wanted, seed);
        train.negatives.retain(is_target);
        self.summary.hold_out_shortfall = wanted - drawn.len();
        if !drawn.is_empty() || to_fill.iter().any(|split| !split.triples.is_empty()) {
            train.negatives.shuffle(&mut seed.named("false rows").random());
            let splits = to_fill.len();
            for (i, split) in to_fill.iter_mut().enumerate() {
                split.triples.extend(drawn.iter().skip(i).step_by(splits));
                split.negatives.extend(train.negatives.iter().skip(i).step_by(splits));
            }
            drawn.sort_unstable();
            train.remove(&drawn);
        }
        if !drawn.is_empty() || self.summary.train_overlap > 0 || options.earlier.is_some() {
            self.renumber([&mut train, &mut valid, &mut test]);
        }
        let held_out = |split: Facts| HeldOut { facts: split.triples, negatives: split.negatives };
        let Self { entities, relations, aside, summary } = self;
        Graph {
            entities,
            relations,
            train: train.triples,
            weights: train.weights,
            valid: held_out(valid),
            test: held_out(test),
            aside,
            former: Vec::new(),
            starts: Vec::new(),
            summary,
            nodes: Default::default(),
        }
    }

    /// Numbers the names of the first split first. Returns how many repeated facts were dropped.
    fn renumber(&mut self, splits: [&mut Facts; 3]) -> usize {
        let (entity_uses, relation_uses) = splits[0].uses(self.entities.len(), self.relations.len());
        let trained_first = |names: &mut Names, uses: &[u32]| {
            let (sorted, new_ids) = names.sorted_by(|id| uses[id as usize] == 0);
            *names = sorted;
            (new_ids, uses.iter().filter(|&&uses| uses > 0).count())
        };
        let (entities, relations);
        (entities, self.summary.trained_entities) = trained_first(&mut self.entities, &entity_uses);
        (relations, self.summary.trained_relations) = trained_first(&mut self.relations, &relation_uses);
        splits.into_iter().map(|split| split.renumber(&entities, &relations)).sum()
    }

    /// Up to `wanted` training facts at random, never taking the last use of a name.
    fn draw(&self, train: &Facts, may_go: impl Fn(&Triple) -> bool, wanted: usize, seed: Seed) -> Vec<Triple> {
        if wanted == 0 {
            return Vec::new();
        }
        let (mut entity_uses, mut relation_uses) = train.uses(self.entities.len(), self.relations.len());
        let mut order: Vec<u32> = (0..train.triples.len() as u32).collect();
        order.shuffle(&mut seed.named("split").random());
        let can_spare = |triple: &Triple| {
            let head = triple.head as usize;
            let relation = triple.relation as usize;
            let tail = triple.tail as usize;
            let spare = entity_uses[head] > 1 && entity_uses[tail] > 1 && relation_uses[relation] > 1;
            if spare {
                entity_uses[head] -= 1;
                entity_uses[tail] -= u32::from(tail != head);
                relation_uses[relation] -= 1;
            }
            spare
        };
        order.iter().map(|&i| train.triples[i as usize]).filter(may_go).filter(can_spare).take(wanted).collect()
    }
}
