//! Facts that an embedding did not train on, as examples for a weigher.

use burn::tensor::bf16;
use plonge_data::Seed;
use plonge_data::graph::Triple;
use plonge_engine::Result;
use plonge_engine::host::matrix;
use plonge_engine::ops::{Reduction, Total, reduce_rows};
use plonge_engine::tape::Tape;
use plonge_engine::train::Aside;
use rand::RngExt;

use super::course::Syllabus;
use super::features::{Case, Examiner, FEATURES, Row};
use super::weigher::{Standard, Weigher};
use crate::asked::{Asked, Asking};
use crate::index::Directed;
use crate::scan::Listing;

/// The rows in one softmax. More gained nothing on validation data.
const WIDTH: usize = 32;
/// In place of the log-probability of a row that only fills a short list.
const PADDING: f32 = -1e4;

/// A fact, asked in one direction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lesson {
    pub fact: Triple,
    pub case: usize,
    /// The row of its answer.
    pub answer: usize,
    /// Whether the embedding is the one that will answer, and not a stand-in.
    pub is_own: bool,
}

/// What is kept of a case. The rows have half their precision, since they take most of the memory of fitting.
pub(crate) struct Kept {
    pub directed: Directed,
    rows: Vec<[bf16; FEATURES]>,
    pub bases: Vec<f32>,
    priority: Vec<u16>,
}

impl Kept {
    fn of(case: &Case) -> Self {
        let mut priority: Vec<u16> = (0..case.rows.len() as u16).collect();
        // The last row, and then two of the embedding's for each of the rules'.
        priority.sort_by_key(|&row| match usize::from(row) {
            row if row == case.shortlist.len() => 0,
            row if row < case.leaders => row + 1,
            row => 2 * (row - case.leaders) + 1,
        });
        let rows = case.rows.iter().map(|row| row.map(bf16::from_f32)).collect();
        Self { directed: case.scan.question.directed, rows, bases: case.bases.clone(), priority }
    }

    fn row(&self, row: usize) -> Row {
        self.rows[row].map(bf16::to_f32)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row> {
        (0..self.rows.len()).map(|row| self.row(row))
    }

    pub fn standardise(&mut self, standard: &Standard) {
        self.rows = self.rows().map(|row| standard.applied(row).map(bf16::from_f32)).collect();
    }
}

#[derive(Default)]
pub(crate) struct Lessons {
    pub cases: Vec<Kept>,
    pub all: Vec<Lesson>,
}

impl Lessons {
    pub fn add(&mut self, examiner: &Examiner<'_>, facts: &[Triple], is_own: bool, aside: Aside<'_>) -> Result<()> {
        let asked = Asked::both_sides(facts.iter().copied().enumerate());
        let kept = asked.in_blocks(|questions, groups| {
            aside.check_stop()?;
            let keep = |(case, group): (Case, &&[Asking])| {
                let lesson = |asking: &Asking| (facts[asking.place], case.row_of(asking.answer));
                (Kept::of(&case), group.iter().map(lesson).collect::<Vec<_>>())
            };
            Ok(examiner.cases(questions, Listing::default())?.into_iter().zip(groups).map(keep).collect())
        })?;
        for (kept, lessons) in kept {
            let case = self.cases.len();
            self.all.extend(lessons.into_iter().map(|(fact, answer)| Lesson { fact, case, answer, is_own }));
            self.cases.push(kept);
        }
        Ok(())
    }

    /// The rows of one softmax, the answer's first, each with the logarithm of how many it stands for. The rows that
    /// matter most are always there, and the others are sampled.
    fn sample(&self, lesson: &Lesson, offset: f64) -> Vec<(usize, f32)> {
        let case = &self.cases[lesson.case];
        let mut others = case.priority.iter().map(|&row| usize::from(row)).filter(|&row| row != lesson.answer);
        let sure = others.by_ref().take(WIDTH / 2);
        let mut rows: Vec<(usize, f32)> = [lesson.answer].into_iter().chain(sure).map(|row| (row, 0.0)).collect();
        let others: Vec<usize> = others.collect();
        let count = others.len().min(WIDTH - rows.len());
        let step = others.len() as f64 / count as f64;
        rows.extend((0..count).map(|i| (others[((i as f64 + offset) * step) as usize], step.ln() as f32)));
        rows
    }
}

/// The softmax of the corrected log-probabilities, once the rows are standardised.
impl Syllabus for Lessons {
    type Lesson = Lesson;

    fn directed(&self, lesson: &Lesson) -> Directed {
        self.cases[lesson.case].directed
    }

    fn loss(&self, model: &Weigher, lessons: &[Lesson], seed: Seed, tape: &mut Tape) -> Total {
        let mut random = seed.random();
        let mut rows = Vec::with_capacity(lessons.len() * WIDTH);
        let mut bases = Vec::with_capacity(lessons.len() * WIDTH);
        let mut directions = Vec::with_capacity(lessons.len() * WIDTH);
        for (lesson, filled) in lessons.iter().zip(1..) {
            let case = &self.cases[lesson.case];
            for (row, weight) in self.sample(lesson, random.random_range(0.0..0.999)) {
                rows.push(case.row(row));
                bases.push(case.bases[row] + weight);
            }
            rows.resize(filled * WIDTH, [0.0; FEATURES]);
            bases.resize(filled * WIDTH, PADDING);
            directions.resize(filled * WIDTH, self.directed(lesson).0);
        }
        let dims = [lessons.len(), WIDTH];
        let scores = model.corrections(rows, &directions, tape).reshape(dims) + matrix(bases, dims, &model.device());
        Total::of(reduce_rows(scores.clone(), Reduction::LogSumExp) - scores.narrow(1, 0, 1))
    }
}
