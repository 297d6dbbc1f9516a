//! A hierarchy inside a run folder.

use super::Hierarchy;
use crate::layout::{FORMER, NAMES, SPLITS, SUMMARY};
use crate::tensor_file::{self, Entry, TensorFile};
use crate::{Lists, Names, Result, Store, files};

impl Hierarchy {
    /// The names that [`Hierarchy::save`] writes.
    pub const FILES: [&str; 4] = [NAMES, FORMER, SPLITS, SUMMARY];

    pub fn save(&self, store: &Store) -> Result<()> {
        store.write_json(NAMES, &self.nodes)?;
        let splits = [("train", &self.train), ("valid", &self.valid), ("test", &self.test)];
        let splits = splits.map(|(name, lists)| (name, lists.pairs().flatten().collect::<Vec<u32>>()));
        tensor_file::write(
            store,
            SPLITS,
            splits.iter().map(|(name, pairs)| Entry::new(*name, pairs, 2)).collect(),
            None,
        )?;
        store.write_json(FORMER, &self.former)?;
        store.write_json(SUMMARY, &self.summary)
    }

    pub fn load(store: &Store) -> Result<Self> {
        let nodes = store.read_json::<Names>(NAMES)?;
        let splits = TensorFile::open(store, SPLITS)?;
        let lists = |name: &str| {
            let pairs = splits.read::<u32, [u32; 2]>(name)?;
            if pairs.iter().flatten().any(|&node| node as usize >= nodes.len()) || (name == "train" && pairs.is_empty())
            {
                return Err(files::damaged(splits.path(), "it does not match the names beside it"));
            }
            Ok(Lists::from_pairs(nodes.len(), pairs))
        };
        let train = lists("train")?;
        let valid = lists("valid")?;
        let test = lists("test")?;
        let former = store.read_json(FORMER)?;
        Ok(Self { nodes, train, valid, test, former, summary: store.read_json(SUMMARY)? })
    }
}
