//! Which rows of two matrices meet in a product.

use burn::tensor::Tensor;

/// Which of the `m` candidates each of `b` queries is scored against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pairing {
    /// All of them: the result is `[b, m]`.
    Shared,
    /// Its own `m / b` consecutive ones: the result is `[b, m / b]`.
    Own,
}

impl Pairing {
    /// The columns of the result, and how far apart two queries' candidates start.
    pub(super) fn layout(self, queries: usize, candidates: usize) -> (usize, usize) {
        match self {
            Self::Shared => (candidates, 0),
            Self::Own => (candidates / queries, candidates / queries),
        }
    }

    /// Lays `[m, 1]`, a number for each candidate, along the result's columns.
    pub fn spread(self, of_candidates: Tensor<2>, queries: usize) -> Tensor<2> {
        let rows = if self == Self::Shared { 1 } else { queries };
        let columns = of_candidates.dims()[0] / rows;
        of_candidates.reshape([rows, columns])
    }

    /// Lays `[m, k]` out as `[1 or b, columns, k]`, to broadcast against `[b, 1, k]`.
    pub fn stack(self, candidates: Tensor<2>, queries: usize) -> Tensor<3> {
        let [count, width] = candidates.dims();
        let rows = if self == Self::Shared { 1 } else { queries };
        candidates.reshape([rows, count / rows, width])
    }
}

/// Pairs of an owner and an item, which are rows of two matrices, in lists that share their owner.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    items: Vec<u32>,
    /// The owner of each list, and where the list ends.
    lists: Vec<(u32, u32)>,
}

impl Pattern {
    pub fn with_capacity(lists: usize, pairs: usize) -> Self {
        Self { items: Vec::with_capacity(pairs), lists: Vec::with_capacity(lists) }
    }

    /// Adds to the list that the next [`Pattern::close`] ends.
    #[inline]
    pub fn extend(&mut self, items: impl IntoIterator<Item = u32>) {
        self.items.extend(items);
    }

    #[inline]
    pub fn close(&mut self, owner: u32) {
        self.lists.push((owner, self.items.len() as u32));
    }

    /// The number of pairs.
    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn items(&self) -> &[u32] {
        &self.items
    }

    /// Each list's owner, and the places of its pairs.
    #[inline(always)]
    pub fn lists(&self) -> impl Iterator<Item = (usize, std::ops::Range<usize>)> {
        self.lists.iter().scan(0, |start, &(owner, end)| {
            Some((owner as usize, std::mem::replace(start, end as usize)..end as usize))
        })
    }

    /// The owner of each pair.
    pub(super) fn owners(&self) -> Vec<u32> {
        self.lists().flat_map(|(owner, pairs)| pairs.map(move |_| owner as u32)).collect()
    }
}
