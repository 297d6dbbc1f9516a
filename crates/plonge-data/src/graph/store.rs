//! A graph inside a run folder.

use super::{Aside, Graph, HeldOut, Nodes, Summary, Triple};
use crate::layout::{FORMER, NAMES, OTHER_NAMES, RELATION_NAMES, SPLITS, SUMMARY};
use crate::tensor_file::{self, Entry, TensorFile};
use crate::{Names, Result, Store, files};

impl Graph {
    /// The names that [`Graph::save`] writes.
    pub const FILES: [&str; 6] = [NAMES, RELATION_NAMES, OTHER_NAMES, FORMER, SPLITS, SUMMARY];

    fn lists(&self) -> [(&'static str, &[Triple]); 5] {
        [
            ("train", &self.train),
            ("valid", &self.valid.facts),
            ("valid_negatives", &self.valid.negatives),
            ("test", &self.test.facts),
            ("test_negatives", &self.test.negatives),
        ]
    }

    pub fn save(&self, store: &Store) -> Result<()> {
        store.write_json(NAMES, &self.entities)?;
        store.write_json(RELATION_NAMES, &self.relations)?;
        let mut entries: Vec<_> =
            self.lists().map(|(name, triples)| Entry::new::<u32>(name, bytemuck::cast_slice(triples), 3)).into();
        entries.push(Entry::new("train_weights", &self.weights, 1));
        entries.push(Entry::new::<u32>("aside", bytemuck::cast_slice(&self.aside.triples), 3));
        entries.push(Entry::new("starts", &self.starts, 1));
        store.write_json(OTHER_NAMES, &self.aside.names)?;
        store.write_json(FORMER, &self.former)?;
        tensor_file::write(store, SPLITS, entries, None)?;
        store.write_json(SUMMARY, &self.summary)
    }

    pub fn load(store: &Store) -> Result<Self> {
        let splits = TensorFile::open(store, SPLITS)?;
        let triples = |name: &str| splits.read::<u32, Triple>(name);
        let held_out =
            |name: &str| Ok(HeldOut { facts: triples(name)?, negatives: triples(&format!("{name}_negatives"))? });
        let mut graph = Self {
            entities: store.read_json::<Names>(NAMES)?,
            relations: store.read_json::<Names>(RELATION_NAMES)?,
            train: triples("train")?,
            weights: splits.read::<f32, f32>("train_weights")?,
            valid: held_out("valid")?,
            test: held_out("test")?,
            aside: Aside { names: store.read_json::<Names>(OTHER_NAMES)?, triples: triples("aside")? },
            former: store.read_json(FORMER)?,
            starts: splits.read::<u32, u32>("starts")?,
            summary: store.read_json::<Summary>(SUMMARY)?,
            nodes: Default::default(),
        };
        let entities = graph.entities.len();
        let relations = graph.relations.len();
        let named = |triple: &Triple| {
            (triple.head.max(triple.tail) as usize) < entities && (triple.relation as usize) < relations
        };
        let consistent = graph.summary.trained_entities <= entities
            && graph.summary.trained_relations <= relations
            && [0, graph.train.len()].contains(&graph.weights.len())
            && !graph.train.is_empty()
            && graph.starts.iter().all(|&start| (start as usize) < graph.summary.trained_entities)
            && bytemuck::cast_slice::<_, u32>(&graph.aside.triples)
                .iter()
                .all(|&id| (id as usize) < graph.aside.names.len())
            && graph.train.iter().all(|&triple| graph.is_seen(triple))
            && graph.lists().iter().all(|(_, triples)| triples.iter().all(named));
        if !consistent {
            return Err(files::damaged(splits.path(), "it does not match the names beside it"));
        }
        graph.nodes = Nodes::of(&graph).into();
        Ok(graph)
    }
}
