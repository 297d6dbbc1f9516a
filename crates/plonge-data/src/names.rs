//! The two-way map between names and dense ids.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rayon::slice::ParallelSliceMut;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// Distinct names, numbered from 0 in order of insertion. A name is opaque text.
#[derive(Clone, Debug, Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    index: HashTable<u32>,
    hasher: foldhash::fast::RandomState,
}

fn slice<'a>(text: &'a str, ends: &[usize], id: u32) -> &'a str {
    let id = id as usize;
    &text[id.checked_sub(1).map_or(0, |before| ends[before])..ends[id]]
}

impl Names {
    pub fn with_capacity(names: usize) -> Self {
        Self { index: HashTable::with_capacity(names), ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn name(&self, id: u32) -> &str {
        slice(&self.text, &self.ends, id)
    }

    pub fn id(&self, name: &str) -> Option<u32> {
        self.index.find(self.hasher.hash_one(name), |&id| self.name(id) == name).copied()
    }

    /// The id of `name`, or an error with the nearest spellings. `kind` is "entity", "word", ...
    pub fn require(&self, kind: &'static str, name: &str) -> Result<u32> {
        self.id(name.trim()).ok_or_else(|| Error::unknown(kind, name, self.iter()))
    }

    /// The id of `name`, which is added if it is new.
    pub fn intern(&mut self, name: &str) -> u32 {
        let Self { text, ends, index, hasher } = self;
        let hash = hasher.hash_one(name);
        if let Some(&id) = index.find(hash, |&id| slice(text, ends, id) == name) {
            return id;
        }
        let id = ends.len() as u32;
        text.push_str(name);
        ends.push(text.len());
        index.insert_unique(hash, id, |&id| hasher.hash_one(slice(text, ends, id)));
        id
    }

    /// [`Names::intern`] for each of `names`. In a large table each look-up waits for memory three times. Taking all the
    /// names through one of those steps before the next lets the processor wait for many at once.
    pub fn intern_each(&mut self, names: &[&str]) -> Vec<u32> {
        let hashes: Vec<u64> = names.iter().map(|&name| self.hasher.hash_one(name)).collect();
        let likely: Vec<Option<u32>> = hashes.iter().map(|&hash| self.index.find(hash, |_| true).copied()).collect();
        let bytes = |id: u32| id.checked_sub(1).map_or(0, |before| self.ends[before as usize])..self.ends[id as usize];
        let places: Vec<_> = likely.iter().map(|id| id.map_or(0..0, bytes)).collect();
        let text = self.text.as_bytes();
        let are_right: Vec<bool> =
            places.into_iter().zip(names).map(|(at, name)| text[at] == *name.as_bytes()).collect();
        let found = likely.into_iter().zip(are_right).map(|(id, is_right)| id.filter(|_| is_right));
        found.zip(names).map(|(id, name)| id.unwrap_or_else(|| self.intern(name))).collect()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> {
        (0..self.len() as u32).map(|id| self.name(id))
    }

    /// The same names ordered by `key` and then by their bytes, with the new id of each old one.
    pub fn sorted_by<K: Ord>(&self, key: impl Fn(u32) -> K + Sync) -> (Self, Vec<u32>) {
        let mut order: Vec<u32> = (0..self.len() as u32).collect();
        order.par_sort_unstable_by_key(|&id| (key(id), self.name(id)));
        let mut new_ids = vec![0; order.len()];
        for (new, &old) in order.iter().enumerate() {
            new_ids[old as usize] = new as u32;
        }
        (order.iter().map(|&id| self.name(id)).collect(), new_ids)
    }

    /// Two names that differ only in case, white space, a last full stop or the way that a letter is encoded, if there are any among the first 100,000.
    pub fn look_alikes(&self) -> Option<[&str; 2]> {
        let mut seen = foldhash::HashMap::default();
        self.iter().take(100_000).find_map(|name| {
            let plain: String =
                name.trim_end_matches('.').nfkc().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect();
            Some([seen.insert(plain, name)?, name])
        })
    }
}

impl serde::Serialize for Names {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> serde::Deserialize<'de> for Names {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.iter().map(String::as_str).collect())
    }
}

impl<'a> FromIterator<&'a str> for Names {
    fn from_iter<I: IntoIterator<Item = &'a str>>(names: I) -> Self {
        let names = names.into_iter();
        let mut all = Self::with_capacity(names.size_hint().0);
        for name in names {
            all.intern(name);
        }
        all
    }
}

/// Which of a list of names a person means.
pub trait Spelling: Sync {
    fn find(&self, names: &Names, name: &str) -> Option<u32>;
}

/// The name as it is written, apart from the spaces around it.
pub struct Exact;

impl Spelling for Exact {
    fn find(&self, names: &Names, name: &str) -> Option<u32> {
        names.id(name.trim())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nearest;

    #[test]
    fn a_misspelling_gets_the_name_that_was_meant() {
        let names: Names = ["France", "Finland", "Japan", "dbr:New_York"].into_iter().collect();
        assert_eq!(nearest("frnace", names.iter())[0], "France");
        assert_eq!(nearest("york", names.iter())[0], "dbr:New_York");
        assert!(nearest("qqqqqq", names.iter()).is_empty());
    }

    #[test]
    fn interning_many_at_once_gives_the_ids_of_one_by_one() {
        let texts: Vec<String> = (0..20_000u64).map(|i| (i * i % 7001).to_string()).chain([String::new()]).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let [mut together, mut singly] = [Names::default(), Names::default()];
        let ids: Vec<u32> = texts.chunks(100).flat_map(|some| together.intern_each(some)).collect();
        assert_eq!(ids, texts.iter().map(|text| singly.intern(text)).collect::<Vec<_>>());
    }

    #[test]
    fn look_alikes_are_found() {
        assert_eq!(
            ["New York", "York", "new\u{a0}york"].into_iter().collect::<Names>().look_alikes(),
            Some(["New York", "new\u{a0}york"])
        );
        assert_eq!(["New York", "York"].into_iter().collect::<Names>().look_alikes(), None);
    }

    #[test]
    fn sorting_maps_old_ids_to_new_ones() {
        let names: Names = ["c", "a", "b", "a"].into_iter().collect();
        let (sorted, new_ids) = names.sorted_by(|id| id == 1);
        assert_eq!(sorted.iter().collect::<Vec<_>>(), ["b", "c", "a"]);
        assert_eq!(new_ids, [1, 2, 0]);
    }
}
