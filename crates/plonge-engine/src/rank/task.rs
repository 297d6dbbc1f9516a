//! What is ranked, and the arithmetic of a rank that both devices share.

use std::ops::Range;

use burn::tensor::Tensor;

/// Queries, numbered from 0, that each have one answer to rank.
pub trait Ranked: Sync {
    fn queries(&self) -> usize;

    fn candidates(&self) -> usize;

    fn answer(&self, query: usize) -> u32;

    /// The candidates that are not counted against the answer, ascending. It may be among them.
    fn filtered(&self, query: usize) -> &[u32];

    /// A function from some candidates to their `[queries, candidates]` scores.
    fn scorer(&self, queries: Range<usize>) -> impl Fn(&[u32]) -> Tensor<2>;
}

/// The width of the fewest equal blocks, of at most `widest`, that hold `count`.
pub(super) fn even_width(count: usize, widest: usize) -> usize {
    count.div_ceil(count.div_ceil(widest))
}

/// How far a candidate with `score` pushes the answer down, in half places.
#[inline(always)]
pub(super) fn half_places<T: PartialOrd>(score: T, answer: T) -> u32 {
    u32::from(score > answer) + u32::from(score >= answer)
}

pub(super) fn rank_from_halves(halves: u64) -> f64 {
    1.0 + halves as f64 / 2.0
}
