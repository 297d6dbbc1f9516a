//! The space that two languages share: the maps into it, and translation within it.

use plonge_engine::answer::{Neighbour, Wanted};
use plonge_engine::{Lazy, Result, rank};
use plonge_linear::{Hit, Matrix};

use super::Language;
use super::config::Csls;
use crate::WordSpace;

/// Above this many multiplications, a word's neighbours are sought in a sample of the other language.
const MOST_PRODUCTS: usize = 500_000_000_000;
const SAMPLE_WORDS: usize = 2048;

/// A vector x goes to (x/|x| - centre) map, scaled to length 1.
#[derive(Clone, Debug)]
pub struct Projection {
    pub centre: Vec<f32>,
    pub map: Matrix,
}

impl Projection {
    pub fn apply(&self, space: &WordSpace) -> WordSpace {
        space.projected(&self.centre, &self.map)
    }
}

/// Each part is computed when it is first needed.
pub struct SharedSpace {
    pub projections: [Projection; 2],
    csls: Csls,
    spaces: [Lazy<WordSpace>; 2],
    /// Half of each word's mean cosine to its nearest words in the other language.
    penalties: [Lazy<Vec<f32>>; 2],
}

impl SharedSpace {
    pub(super) fn new(projections: [Projection; 2], csls: &Csls) -> Self {
        Self { projections, csls: csls.clone(), spaces: Default::default(), penalties: Default::default() }
    }

    pub(super) fn space(&self, own: &[WordSpace; 2], language: Language) -> &WordSpace {
        let side = language as usize;
        self.spaces[side].get(|| self.projections[side].apply(&own[side]))
    }

    /// How many words of `language` stand for it in CSLS.
    pub(super) fn sample(&self, own: &[WordSpace; 2], language: Language) -> usize {
        let words = own.each_ref().map(|space| space.values.height());
        let is_slow = (words[0] * words[1]).saturating_mul(self.projections[0].map.width()) > MOST_PRODUCTS;
        self.csls.sample.or(is_slow.then_some(SAMPLE_WORDS)).unwrap_or(usize::MAX).min(words[language as usize])
    }

    /// The penalties of `vectors`, which are words of `language` in the shared space.
    fn crowding(&self, own: &[WordSpace; 2], language: Language, vectors: &Matrix) -> Vec<f32> {
        let other = language.other();
        let count = self.sample(own, language.other());
        let words = own[other as usize].values.height();
        let sample = self.project(own, other, (0..count).map(|i| (i * words / count) as u32));
        let half_mean = |hits: Vec<Hit>| hits.iter().map(|hit| hit.score).sum::<f32>() / (2 * hits.len()) as f32;
        rank::nearest(vectors, &sample, None, self.csls.neighbours, own[0].device).into_iter().map(half_mean).collect()
    }

    fn penalties(&self, own: &[WordSpace; 2], language: Language) -> &[f32] {
        self.penalties[language as usize].get(|| self.crowding(own, language, self.space(own, language).unit()))
    }

    fn project(&self, own: &[WordSpace; 2], language: Language, words: impl IntoIterator<Item = u32>) -> Matrix {
        let Projection { centre, map } = &self.projections[language as usize];
        own[language as usize].values.select(words).projected(centre, map)
    }

    /// The best words of the other language for each of `words`, in the order of CSLS or else of the cosine.
    pub(super) fn hits(
        &self,
        own: &[WordSpace; 2],
        from: Language,
        words: &[u32],
        by_csls: bool,
        wanted: &Wanted,
    ) -> Result<Vec<Vec<Hit>>> {
        let queries = self.project(own, from, words.iter().copied());
        self.space(own, from.other()).hits(&queries, by_csls.then(|| self.penalties(own, from.other())), wanted, 0)
    }

    /// Scored by CSLS: twice the cosine, less each word's mean cosine to its neighbours in the other language.
    pub(super) fn translate(
        &self,
        own: &[WordSpace; 2],
        from: Language,
        words: &[&str],
        wanted: &Wanted,
    ) -> Result<Vec<Vec<Neighbour>>> {
        let ids = words.iter().map(|word| own[from as usize].words.require(word)).collect::<Result<Vec<_>>>()?;
        let penalties = self.crowding(own, from, &self.project(own, from, ids.iter().copied()));
        let named = |(hits, penalty): (Vec<Hit>, f32)| {
            own[from.other() as usize]
                .named(hits.into_iter().map(|hit| Hit { score: 2.0 * (hit.score - penalty), ..hit }))
        };
        Ok(self.hits(own, from, &ids, true, wanted)?.into_iter().zip(penalties).map(named).collect())
    }
}
