//! Facts as ids.

use crate::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Triple {
    pub head: u32,
    pub relation: u32,
    pub tail: u32,
}

impl Triple {
    pub(super) fn renumbered(self, entities: &[u32], relations: &[u32]) -> Self {
        let [head, tail] = [self.head, self.tail].map(|entity| entities[entity as usize]);
        Self { head, relation: relations[self.relation as usize], tail }
    }

    pub(super) fn named([head, relation, tail]: [&str; 3], entities: &Names, relations: &Names) -> Option<Self> {
        Some(Self { head: entities.id(head)?, relation: relations.id(relation)?, tail: entities.id(tail)? })
    }

    pub fn names<'a>(self, entities: &'a Names, relations: &'a Names) -> [&'a str; 3] {
        [entities.name(self.head), relations.name(self.relation), entities.name(self.tail)]
    }
}

/// Statements that are no facts of the graph but say something of its entities: those of relations
/// that were left out, and labels, whose relation is `@` and their language.
#[derive(Clone, Debug, Default)]
pub struct Aside {
    pub(super) names: Names,
    pub(super) triples: Vec<Triple>,
}

impl Aside {
    pub(super) fn add(&mut self, names: [&str; 3]) {
        let [head, relation, tail] = names.map(|name| self.names.intern(name));
        self.triples.push(Triple { head, relation, tail });
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = [&str; 3]> {
        self.triples.iter().map(|triple| triple.names(&self.names, &self.names))
    }
}

/// Facts that training never sees, and triples known to be false.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HeldOut {
    pub facts: Vec<Triple>,
    pub negatives: Vec<Triple>,
}
