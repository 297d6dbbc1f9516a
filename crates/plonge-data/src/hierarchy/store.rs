//! A hierarchy inside a run folder.

use std::path::Path;

use super::Hierarchy;
use crate::files::{FORMER, NAMES, SPLITS, SUMMARY};
use crate::tensor_file::{self, Entry, TensorFile};
use crate::{Lists, Names, Result, files};

impl Hierarchy {
    /// The names that [`Hierarchy::save`] writes.
    pub const FILES: [&str; 4] = [NAMES, FORMER, SPLITS, SUMMARY];

    pub fn save(&self, folder: &Path) -> Result<()> {
        self.nodes.save(&folder.join(NAMES))?;
        let splits = [("train", &self.train), ("valid", &self.valid), ("test", &self.test)];
        let splits = splits.map(|(name, lists)| (name, lists.pairs().flatten().collect::<Vec<u32>>()));
        tensor_file::write(
            &folder.join(SPLITS),
            splits.iter().map(|(name, pairs)| Entry::new(*name, pairs, 2)).collect(),
            None,
        )?;
        files::write_json(&folder.join(FORMER), &self.former)?;
        files::write_json(&folder.join(SUMMARY), &self.summary)
    }

    pub fn load(folder: &Path) -> Result<Self> {
        let (nodes, splits) = (Names::load(&folder.join(NAMES))?, TensorFile::open(&folder.join(SPLITS))?);
        let lists = |name: &str| {
            let pairs = splits.read::<u32, [u32; 2]>(name)?;
            if pairs.iter().flatten().any(|&node| node as usize >= nodes.len()) || (name == "train" && pairs.is_empty())
            {
                return Err(files::damaged(splits.path(), "it does not match the names beside it"));
            }
            Ok(Lists::from_pairs(nodes.len(), pairs))
        };
        let (train, valid, test) = (lists("train")?, lists("valid")?, lists("test")?);
        let former = files::read_json(&folder.join(FORMER))?;
        Ok(Self { nodes, train, valid, test, former, summary: files::read_json(&folder.join(SUMMARY))? })
    }
}
