//! Evaluating a run on two languages after its training.

use plonge_data::Split;
use plonge_engine::Result;
use serde::Serialize;

use super::method::Method;
use super::pairs::{self, Coverage};
use super::run::{BilingualRun, Comparison};
use super::translation::Translation;
use crate::evaluation::NamedSet;

#[derive(Clone, Debug, Serialize)]
pub struct BilingualEvaluation {
    /// None if the split has no word.
    pub translation: Option<Translation>,
    /// None without sets.
    pub first_language: Option<Comparison>,
}

/// On those of a dictionary's words that the fit never saw.
#[derive(Clone, Debug, Serialize)]
pub struct DictionaryEvaluation {
    pub coverage: Coverage,
    /// Known words that were fitted, and so are left out.
    pub fitted: usize,
    pub test: Option<Translation>,
}

impl<M: Method> BilingualRun<M> {
    fn translation(&self, pairs: &[[u32; 2]]) -> Result<Option<Translation>> {
        Translation::new(&self.shared, self.baseline()?.as_ref(), &self.own, pairs)
    }

    /// Translates the words of `split`, and scores the first language on `sets`.
    pub fn evaluate(&self, split: Option<Split>, sets: &[NamedSet]) -> Result<BilingualEvaluation> {
        let held_out: &[_] = match split {
            Some(Split::Valid) => &self.splits.valid,
            Some(Split::Test) => &self.splits.test,
            None => &[],
        };
        Ok(BilingualEvaluation {
            translation: self.translation(held_out)?,
            first_language: (!sets.is_empty()).then(|| self.compare(sets)).transpose()?,
        })
    }

    pub fn evaluate_dictionary(&self, listed: &[[String; 2]]) -> Result<DictionaryEvaluation> {
        let (mut known, coverage) = pairs::known(listed, self.own.each_ref());
        known.retain(|pair| self.splits.train.binary_search_by_key(&pair[0], |fitted| fitted[0]).is_err());
        let test = self.translation(&known)?;
        let fitted = coverage.known - test.as_ref().map_or(0, |test| test.count);
        Ok(DictionaryEvaluation { coverage, fitted, test })
    }
}
