//! A list of ids for each id, stored end to end.

/// Each list is ascending and has no repeats.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists {
    starts: Vec<usize>,
    items: Vec<u32>,
}

impl Default for Lists {
    fn default() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }
}

impl Lists {
    /// `count` lists, from `[owner, item]` pairs in any order.
    pub fn from_pairs(count: usize, mut pairs: Vec<[u32; 2]>) -> Self {
        rayon::slice::ParallelSliceMut::par_sort_unstable(&mut pairs[..]);
        pairs.dedup();
        let mut starts = vec![0; count + 1];
        for &[owner, _] in &pairs {
            starts[owner as usize + 1] += 1;
        }
        for owner in 0..count {
            starts[owner + 1] += starts[owner];
        }
        Self { starts, items: pairs.into_iter().map(|[_, item]| item).collect() }
    }

    pub fn of(&self, owner: u32) -> &[u32] {
        &self.items[self.starts[owner as usize]..self.starts[owner as usize + 1]]
    }

    pub fn contains(&self, owner: u32, item: u32) -> bool {
        self.of(owner).binary_search(&item).is_ok()
    }

    /// Every id, whether or not its list is empty.
    pub fn owners(&self) -> std::ops::Range<u32> {
        0..self.starts.len() as u32 - 1
    }

    /// All the lists, one after another.
    pub fn items(&self) -> &[u32] {
        &self.items
    }

    pub fn pairs(&self) -> impl Iterator<Item = [u32; 2]> {
        self.owners().flat_map(|owner| self.of(owner).iter().map(move |&item| [owner, item]))
    }

    /// For each id, the lists that it is in.
    pub fn reversed(&self) -> Self {
        Self::from_pairs(self.owners().len(), self.pairs().map(|[owner, item]| [item, owner]).collect())
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::from_pairs(self.owners().len(), self.pairs().chain(other.pairs()).collect())
    }
}
