//! The pairs whose two words have vectors, split so that a held-out word is never fitted.

use foldhash::HashSet;
use plonge_data::Seed;
use plonge_data::tensor_file::{Entry, TensorFile};
use plonge_engine::{Error, Result};
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::WordSpace;

/// Unless `data.hold_out` is set, this share of the words is held out, up to a limit for each split.
const HOLD_OUT: f64 = 0.2;
const MOST_HELD_OUT: usize = 1000;

/// How much of a dictionary the two vocabularies hold.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Coverage {
    /// Words of the first language that have a vector and a translation with one, out of `listed`.
    pub known: usize,
    pub listed: usize,
}

impl std::fmt::Display for Coverage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "coverage: {} of the {} listed words have a vector and a translation with one",
            self.known, self.listed
        )
    }
}

/// Each list is ascending.
#[derive(Clone, Debug, Default)]
pub(super) struct Splits {
    pub train: Vec<[u32; 2]>,
    pub valid: Vec<[u32; 2]>,
    pub test: Vec<[u32; 2]>,
}

/// The distinct pairs, ascending, whose words are known.
pub(super) fn known(pairs: &[[String; 2]], spaces: [&WordSpace; 2]) -> (Vec<[u32; 2]>, Coverage) {
    let ids = |[word, other]: &[String; 2]| Some([spaces[0].words.find(word)?, spaces[1].words.find(other)?]);
    let mut known: Vec<[u32; 2]> = pairs.iter().filter_map(ids).collect();
    known.sort_unstable();
    known.dedup();
    let listed: HashSet<_> = pairs.iter().map(|[word, _]| spaces[0].words.find(word).ok_or(word)).collect();
    let coverage = Coverage { known: by_word(&known).count(), listed: listed.len() };
    (known, coverage)
}

/// The pairs of each word of the first language.
pub(super) fn by_word(pairs: &[[u32; 2]]) -> impl Iterator<Item = &[[u32; 2]]> {
    pairs.chunk_by(|a, b| a[0] == b[0])
}

impl Splits {
    pub fn new(
        pairs: &[[String; 2]],
        spaces: [&WordSpace; 2],
        hold_out: Option<f64>,
        seed: u64,
    ) -> Result<(Self, Coverage)> {
        let (known, coverage) = known(pairs, spaces);
        let swapped =
            || self::known(&pairs.iter().map(|[a, b]| [b.clone(), a.clone()]).collect::<Vec<_>>(), spaces).0.len();
        if known.len() < pairs.len() / 2 && swapped() > 2 * known.len() + 2 {
            return Err(Error::usage(
                "far more pairs are known with their two words swapped; the first column must be in the language of data.path, so use --set 'data.columns=[2,1]'",
            ));
        }
        if coverage.known < 2 {
            return Err(Error::usage(format!(
                "only {} of the pairs' {} words have a vector and a translation with one; give pairs of the two vocabularies",
                coverage.known, coverage.listed
            )));
        }
        let mut words: Vec<&[[u32; 2]]> = by_word(&known).collect();
        words.shuffle(&mut Seed(seed).named("split").random());
        let share = |share: f64| (share * words.len() as f64 / 2.0) as usize;
        let each = hold_out.map_or(share(HOLD_OUT).min(MOST_HELD_OUT), share).min((words.len() - 2) / 2);
        let [test, valid, train] = [0..each, each..2 * each, 2 * each..words.len()].map(|range| {
            let mut pairs = words[range].concat();
            pairs.sort_unstable();
            pairs
        });
        Ok((Self { train, valid, test }, coverage))
    }

    pub fn entries(&self) -> Vec<Entry<'_>> {
        let named = [("train", &self.train), ("valid", &self.valid), ("test", &self.test)];
        named.into_iter().map(|(name, pairs)| Entry::new(name, pairs.as_flattened(), 2)).collect()
    }

    pub fn load(file: &TensorFile, spaces: &[WordSpace; 2]) -> Result<Self> {
        let read = |name| {
            let pairs: Vec<[u32; 2]> = file.read::<u32, _>(name)?;
            let fits =
                |pair: &[u32; 2]| pair.iter().zip(spaces).all(|(&id, space)| (id as usize) < space.values.height());
            if pairs.iter().all(fits) {
                Ok(pairs)
            } else {
                Err(plonge_data::files::damaged(file.path(), "it has an unknown word"))
            }
        };
        Ok(Self { train: read("train")?, valid: read("valid")?, test: read("test")? })
    }
}
