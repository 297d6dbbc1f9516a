//! One pass of an embedding over the candidates of some questions: the best answers, and the weight of all.

use plonge_engine::ops::simd;
use plonge_engine::rank::Leaders;
use plonge_engine::{Result, vectorised};

use crate::index::{Directed, Index, Question};
use crate::model::Side;
use crate::scoring::Embedding;
use crate::types::{Fit, Types};

/// Questions that are scored at once.
pub(crate) const BLOCK_QUESTIONS: usize = 128;

/// In place of the score of what is no answer. It is finite, since any other score is an error.
const LEFT_OUT: f32 = -1e30;
/// An entity of another kind is e to the power of this less likely, which puts it after all that fit.
const OTHER_KIND: f64 = 40.0;
/// Keeps probabilities from summing to more than 1 by rounding.
const ROUNDING: f64 = 2e-6;

/// An entity, and its score or the logarithm of its probability.
pub(crate) type Scored = (u32, f64);

pub(crate) fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let max = values.clone().fold(f64::from(LEFT_OUT), f64::max);
    max + values.map(|value| (value - max).exp()).sum::<f64>().ln().max(0.0)
}

/// What the types do to the scores.
#[derive(Clone, Copy)]
pub(crate) struct Screen<'a> {
    types: &'a Types,
    /// Taken from the score of an entity of another kind.
    other_kind: f32,
}

impl<'a> Screen<'a> {
    /// Only the types that the data gives.
    pub fn of_types(types: &'a Types) -> Self {
        Self { types, other_kind: 0.0 }
    }

    /// A function that changes the scores of some candidates of `directed`.
    pub fn of(self, directed: Directed) -> impl Fn(&[u32], &mut [f32]) + use<'a> {
        let fits = self.types.fits(directed);
        move |ids, scores| {
            let Some(fit) = &fits else { return };
            for (&id, score) in ids.iter().zip(scores) {
                let loss = [0.0, self.other_kind, -LEFT_OUT][fit(id) as usize];
                *score -= loss;
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    pub embedding: &'a dyn Embedding,
    pub index: &'a Index,
    pub screen: Screen<'a>,
    /// The probabilities of a question's answers are the softmax of their scores times this.
    pub sharpness: f64,
    /// The candidates, ascending.
    pub entities: &'a [u32],
}

/// The answers that someone asked for.
#[derive(Clone, Copy, Default)]
pub(crate) struct Listing<'a> {
    pub top: usize,
    /// Ascending. None allows all.
    pub among: Option<&'a [u32]>,
}

impl Listing<'_> {
    pub fn allows(&self, entity: u32) -> bool {
        self.among.is_none_or(|among| among.binary_search(&entity).is_ok())
    }
}

pub(crate) struct Scan {
    pub question: Question,
    /// The best answers that are no training facts, best first.
    pub leaders: Vec<Scored>,
    /// The same among those of the [`Listing`].
    pub listed: Vec<Scored>,
    pub known: Vec<Scored>,
    pub sharpness: f64,
    /// ln Σ e^(sharpness × score) over the answers that are no training facts.
    pub mass: f64,
}

impl Scan {
    /// The logarithm of the probability of a score, among the answers that are no training facts.
    pub fn log_probability(&self, score: f64) -> f64 {
        self.sharpness * score - self.mass
    }

    /// The logarithm of the share that those answers have of all.
    pub fn log_unknown_share(&self) -> f64 {
        -log_sum_exp(self.known.iter().map(|&(_, score)| self.log_probability(score)).chain([0.0]))
    }
}

impl<'a> Scanner<'a> {
    /// With a sharpness of 1, and screened by the types that the data gives.
    pub fn new(embedding: &'a dyn Embedding, index: &'a Index, types: &'a Types, entities: &'a [u32]) -> Self {
        Self { embedding, index, screen: Screen::of_types(types), sharpness: 1.0, entities }
    }

    /// As the evidence scans: an entity of another kind comes after all that fit.
    pub fn by_kinds(self, sharpness: f64) -> Self {
        Self { screen: Screen { other_kind: (OTHER_KIND / sharpness) as f32, ..self.screen }, sharpness, ..self }
    }

    /// Calls `each` with the place of a question, some candidates and their screened scores, until all are scored.
    pub fn rows(
        &self,
        questions: &[Question],
        mut each: impl FnMut(usize, &[u32], &mut [f32]) -> Result<()>,
    ) -> Result<()> {
        for side in Side::BOTH {
            let places: Vec<usize> = (0..questions.len()).filter(|&i| questions[i].directed.side() == side).collect();
            if places.is_empty() {
                continue;
            }
            let triples: Vec<_> = places.iter().map(|&i| questions[i].answered(0)).collect();
            let screens: Vec<_> = places.iter().map(|&i| self.screen.of(questions[i].directed)).collect();
            self.embedding.score_candidates(&triples, side, self.entities, &mut |ids, mut scores| {
                let width = scores.width();
                for ((row, &place), screen) in scores.chunks_mut(width).zip(&places).zip(&screens) {
                    let row = &mut row[..ids.len()];
                    screen(ids, row);
                    each(place, ids, row)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Takes the scores of the training facts out of a row of [`Scanner::rows`].
    pub fn take_known(&self, question: Question, ids: &[u32], row: &mut [f32], mut taken: impl FnMut(Scored)) {
        let known = self.index.answers(question);
        let here = known[known.partition_point(|&id| id < ids[0])..].iter().take_while(|&&id| id <= ids[ids.len() - 1]);
        for place in here.filter_map(|id| ids.binary_search(id).ok()) {
            taken((ids[place], std::mem::replace(&mut row[place], LEFT_OUT).into()));
        }
    }

    /// With this many `leaders`.
    pub fn scan(&self, questions: &[Question], leaders: usize, listing: Listing<'_>) -> Result<Vec<Scan>> {
        struct Pass {
            leaders: Leaders,
            listed: Leaders,
            known: Vec<Scored>,
            masses: Vec<f64>,
        }
        let begin = |_| Pass {
            leaders: Leaders::new(leaders),
            listed: Leaders::new(listing.top),
            known: Vec::new(),
            masses: Vec::new(),
        };
        let mut passes: Vec<Pass> = questions.iter().map(begin).collect();
        let sharpness = self.sharpness as f32;
        self.rows(questions, |place, ids, row| {
            let pass = &mut passes[place];
            self.take_known(questions[place], ids, row, |scored| pass.known.push(scored));
            if leaders > 0 {
                pass.leaders.offer_all(ids, row, |_| true)?;
            }
            if listing.top > 0 {
                pass.listed.offer_all(ids, row, |id| listing.allows(id))?;
            }
            let (max, sum) = vectorised!({
                let max = simd::max(row);
                for score in row.iter_mut() {
                    *score = simd::exp_of_negative(sharpness * (*score - max));
                }
                (max, simd::sum(row))
            });
            pass.masses.push(self.sharpness * f64::from(max) + f64::from(sum).ln());
            Ok(())
        })?;
        let answers = |leaders: Leaders| -> Result<Vec<Scored>> {
            Ok(leaders.finish()?.into_iter().filter(|&(_, score)| is_answer(score)).collect())
        };
        let finish = |(pass, &question): (Pass, &Question)| {
            Ok(Scan {
                question,
                leaders: answers(pass.leaders)?,
                listed: answers(pass.listed)?,
                known: pass.known,
                sharpness: self.sharpness,
                mass: log_sum_exp(pass.masses.iter().copied()) + ROUNDING,
            })
        };
        passes.into_iter().zip(questions).map(finish).collect()
    }

    pub fn fits(&self, question: Question, entity: u32) -> bool {
        self.screen.types.fit(question.directed, entity) == Fit::Fits
    }
}

/// False for the score of a training fact or of a wrong type.
pub(crate) fn is_answer(score: f64) -> bool {
    score > f64::from(LEFT_OUT) / 2.0
}
