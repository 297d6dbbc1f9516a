//! Facts grouped by the questions that they answer, so that each question is worked on once.

use plonge_data::graph::Triple;
use plonge_engine::Result;
use rayon::prelude::*;

use crate::index::Question;
use crate::model::Side;
use crate::scan::BLOCK_QUESTIONS;

/// One side of a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Asking {
    pub question: Question,
    pub answer: u32,
    /// The caller's number for the fact.
    pub place: usize,
}

/// Ascending.
pub(crate) struct Asked(Vec<Asking>);

impl Asked {
    pub fn new(facts: impl Iterator<Item = (usize, Triple)>, sides: &[Side]) -> Self {
        let asking = |(place, fact)| {
            sides.iter().map(move |&side| Asking {
                question: Question::of(fact, side),
                answer: side.answer(fact),
                place,
            })
        };
        let mut all: Vec<Asking> = facts.flat_map(asking).collect();
        all.par_sort_unstable();
        Self(all)
    }

    pub fn both_sides(facts: impl Iterator<Item = (usize, Triple)>) -> Self {
        Self::new(facts, &Side::BOTH)
    }

    /// Gives `work` blocks of distinct questions, each with all who ask it, and joins what comes back.
    pub fn in_blocks<T: Send>(
        &self,
        work: impl Fn(&[Question], &[&[Asking]]) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let groups: Vec<&[Asking]> = self.0.chunk_by(|a, b| a.question == b.question).collect();
        in_blocks(&groups, |groups| work(&groups.iter().map(|group| group[0].question).collect::<Vec<_>>(), groups))
    }
}

/// Gives `work` as many of `items` at a time as there are questions in a block, and joins what comes back.
pub(crate) fn in_blocks<I: Sync, T: Send>(items: &[I], work: impl Fn(&[I]) -> Result<Vec<T>> + Sync) -> Result<Vec<T>> {
    Ok(items.par_chunks(BLOCK_QUESTIONS).map(&work).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
