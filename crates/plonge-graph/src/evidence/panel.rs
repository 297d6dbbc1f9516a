//! Several weighers, each fitted without one fold of the facts.

use burn::module::Module;
use plonge_data::Seed;
use plonge_data::graph::Triple;
use plonge_engine::Result;
use plonge_engine::table::Init;
use plonge_engine::train::Aside;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::blend::{Blend, Trial};
use super::course;
use super::features::{Case, Row};
use super::lessons::{Kept, Lesson, Lessons};
use super::verdict::Verdict;
use super::weigher::{Standard, Weigher};
use crate::index::Directed;

const FOLDS: usize = 3;

#[derive(Module, Debug)]
pub(crate) struct Weighers {
    members: Vec<Weigher>,
}

impl Weighers {
    pub fn blank(directions: usize, init: &mut Init) -> Self {
        Self { members: (0..FOLDS).map(|_| Weigher::new(directions, init)).collect() }
    }
}

/// All of a panel but its weights.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Terms {
    standard: Standard,
    /// For the mean of all weighers.
    pub blend: Blend,
    /// The share of each weigher alone, chosen without its own fold.
    shares: [f64; FOLDS],
}

impl Terms {
    pub fn is_whole(&self) -> bool {
        self.standard.is_whole()
    }
}

pub(crate) struct Panel {
    pub weighers: Weighers,
    pub terms: Terms,
}

/// Each weigher's corrections of some rows.
pub(crate) struct Corrections(Vec<Vec<f32>>);

impl Corrections {
    pub fn mean(&self) -> Vec<f32> {
        (0..self.0[0].len()).map(|row| self.0.iter().map(|own| own[row]).sum::<f32>() / self.0.len() as f32).collect()
    }
}

fn fold_of(fact: Triple) -> usize {
    (Seed(fact.head.into()).at(fact.relation as usize).at(fact.tail as usize).0 % FOLDS as u64) as usize
}

fn corrections(weigher: &Weigher, rows: Vec<Row>, directed: Directed) -> Vec<f32> {
    let directions = vec![directed.0; rows.len()];
    weigher.weigh(rows, &directions)
}

impl Panel {
    /// The blends are chosen on the lessons whose fact `counts`.
    pub fn fit(
        mut lessons: Lessons,
        counts: impl Fn(Triple) -> bool,
        directions: usize,
        seed: Seed,
        aside: Aside<'_>,
    ) -> Result<Self> {
        let standard = Standard::of(lessons.cases.iter().flat_map(Kept::rows));
        lessons.cases.par_iter_mut().for_each(|case| case.standardise(&standard));
        let teach = |fold: usize| {
            let others = lessons.all.iter().copied().filter(|lesson| fold_of(lesson.fact) != fold);
            course::teach(&lessons, others.collect(), directions, seed.at(fold), aside)
        };
        let members = (0..FOLDS).map(teach).collect::<Result<Vec<_>>>()?;

        let counted: Vec<Lesson> = lessons.all.iter().copied().filter(|lesson| counts(lesson.fact)).collect();
        let correct = |lesson: &Lesson| {
            let case = &lessons.cases[lesson.case];
            corrections(&members[fold_of(lesson.fact)], case.rows().collect(), case.directed)
        };
        let corrected: Vec<Vec<f32>> = counted.par_iter().map(correct).collect();
        let mut answers = vec![Vec::new(); lessons.cases.len()];
        for lesson in &counted {
            let own = &mut answers[lesson.case];
            own.extend((!own.contains(&lesson.answer)).then_some(lesson.answer));
        }
        let trials = |left_out: Option<usize>| -> Vec<Trial<'_>> {
            let kept = counted.iter().zip(&corrected).filter(|(lesson, _)| Some(fold_of(lesson.fact)) != left_out);
            let trial = |(&lesson, corrections): (&Lesson, _)| Trial {
                lesson,
                bases: &lessons.cases[lesson.case].bases,
                corrections,
                answers: &answers[lesson.case],
            };
            kept.map(|(lesson, corrections)| trial((lesson, corrections.as_slice()))).collect()
        };
        let blend = Blend::choose(&trials(None));
        let shares = std::array::from_fn(|fold| Blend::choose_share(&trials(Some(fold))));
        let terms = Terms { standard, blend, shares };
        Ok(Self { weighers: Weighers { members }, terms })
    }

    pub fn corrections(&self, rows: &[Row], directed: Directed) -> Corrections {
        let rows: Vec<Row> = rows.iter().map(|&row| self.terms.standard.applied(row)).collect();
        Corrections(self.weighers.members.iter().map(|weigher| corrections(weigher, rows.clone(), directed)).collect())
    }

    /// For a fact that may have been `fitted`, only the weigher that never saw it has a say.
    pub fn verdict(&self, case: &Case, corrections: &Corrections, fitted: Option<Triple>) -> Verdict {
        let Terms { blend, shares, .. } = &self.terms;
        let log_probabilities = match fitted.map(fold_of) {
            Some(fold) => blend.with_share(shares[fold]).log_probabilities(&case.bases, &corrections.0[fold]),
            None => blend.log_probabilities(&case.bases, &corrections.mean()),
        };
        Verdict::new(case, &log_probabilities)
    }
}
