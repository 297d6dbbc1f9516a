//! Words with their vectors, from a run or from another tool's file, and questions by name.

use std::path::Path;
use std::sync::Arc;

use plonge_data::text::Source;
use plonge_data::words::VectorFile;
use plonge_data::{Names, layout};
use plonge_engine::answer::{Neighbour, Wanted};
use plonge_engine::device::DeviceChoice;
use plonge_engine::run::Run;
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Lazy, Result, rank};
use plonge_linear::{Hit, Matrix};

use crate::lexicon::Lexicon;
use crate::models::{INPUT_TABLE, Kind};

/// Room for the question's own words, in their several cases, among the best answers.
const SPARE_HITS: usize = 12;

#[derive(Debug)]
pub struct WordSpace {
    pub words: Arc<Lexicon>,
    pub values: Matrix,
    /// Rows of its file that repeated an earlier word.
    pub repeated: usize,
    /// Where very many questions are answered.
    pub device: DeviceChoice,
    /// None if `values` have length 1 themselves.
    unit: Option<Lazy<Matrix>>,
}

impl WordSpace {
    /// Row `i` of `values` belongs to word `i`.
    pub fn new(words: Names, values: Matrix) -> Self {
        Self {
            words: Arc::new(Lexicon::new(words)),
            values,
            repeated: 0,
            device: DeviceChoice::Flex,
            unit: Some(Lazy::default()),
        }
    }

    /// Opens a file of vectors, or a run of one language.
    pub fn open(path: impl AsRef<Path>, encoding: Option<&str>) -> Result<Self> {
        let path = path.as_ref();
        if !path.is_dir() {
            let VectorFile { words, values, dim, repeated } = VectorFile::read(&Source::from(path), encoding)?;
            return Ok(Self { repeated, ..Self::new(words, Matrix::new(values, dim)) });
        }
        let run = Run::open(path)?;
        if run.settings()?.get::<Kind>("model").is_err() {
            let shown = path.display();
            return Err(Error::usage(format!(
                "{shown} is not a run of one language; export its vectors, and give that file"
            )));
        }
        Self::of_run(run.store().read_json(layout::NAMES)?, &run)
    }

    /// Like [`WordSpace::open`], where the file must be UTF-8 because the encoding that may be named is another file's.
    pub fn open_utf8(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path, None).map_err(|error| match error {
            Error::Data(error) => error.without_encoding_advice().into(),
            other => other,
        })
    }

    #[must_use]
    pub fn on(self, device: DeviceChoice) -> Self {
        Self { device, ..self }
    }

    /// Refuses what a program gave if a file could not hold it.
    pub fn checked(self) -> Result<Self> {
        let words = self.words.names.len();
        if words != self.values.height() {
            return Err(Error::usage(format!(
                "{words} distinct words have {} vectors; give each one",
                self.values.height()
            )));
        }
        match self.values.rows().position(|row| row.iter().any(|value| !value.is_finite())) {
            Some(id) => Err(Error::usage(format!(
                "the vector of {:?} is not finite; leave it out",
                self.words.names.name(id as u32)
            ))),
            None => Ok(self),
        }
    }

    pub(crate) fn of_run(words: Names, run: &Run) -> Result<Self> {
        let (values, dim) = run.open_weights()?.read_first_rows(INPUT_TABLE, words.len())?;
        Ok(Self::new(words, Matrix::new(values, dim)))
    }

    /// The same words under a map, at length 1.
    pub(crate) fn projected(&self, centre: &[f32], map: &Matrix) -> Self {
        Self {
            words: self.words.clone(),
            values: self.values.projected(centre, map),
            repeated: self.repeated,
            device: self.device,
            unit: None,
        }
    }

    /// The vectors at length 1.
    pub fn unit(&self) -> &Matrix {
        self.unit.as_ref().map_or(&self.values, |unit| unit.get(|| self.values.clone().unit_rows()))
    }

    pub fn vectors(&self) -> Vectors<'_> {
        Vectors::of_matrix(self.words.vocabulary(), &self.values, self.device)
    }

    /// The other words with the highest cosine.
    pub fn nearest(&self, word: &str, wanted: &Wanted) -> Result<Vec<Neighbour>> {
        Ok(self.nearest_to_each(&[word], wanted)?.remove(0))
    }

    /// [`WordSpace::nearest`] for each of `words`.
    pub fn nearest_to_each(&self, words: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        let asked = words.iter().map(|word| self.words.require(word)).collect::<Result<Vec<u32>>>()?;
        let hits = self.hits(&self.unit().select(asked.iter().copied()), None, wanted, 1)?;
        let others =
            |(hits, own): (Vec<Hit>, u32)| self.named(hits.into_iter().filter(|hit| hit.id != own).take(wanted.top));
        Ok(hits.into_iter().zip(asked).map(others).collect())
    }

    /// For each `[a, b, c]`: a is to b as c is to what?
    pub fn analogies(&self, questions: &[[&str; 3]], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        let ids = |&[a, b, c]: &[&str; 3]| Ok([self.words.require(a)?, self.words.require(b)?, self.words.require(c)?]);
        let answers = self.solve(&questions.iter().map(ids).collect::<Result<Vec<_>>>()?, wanted)?;
        Ok(answers.into_iter().map(|hits| self.named(hits)).collect())
    }

    /// The words nearest to b - a + c, other than those three.
    pub(crate) fn solve(&self, questions: &[[u32; 3]], wanted: &Wanted) -> Result<Vec<Vec<Hit>>> {
        let unit = self.unit();
        let query = |question: &[u32; 3]| {
            let [a, b, c] = question.map(|id| unit.row(id));
            (0..unit.width()).map(move |i| b[i] - a[i] + c[i])
        };
        let queries = Matrix::new(questions.iter().flat_map(query).collect(), unit.width()).unit_rows();
        let others = |(hits, question): (Vec<Hit>, &[u32; 3])| {
            let is_other = |hit: &Hit| !question.iter().any(|&asked| self.words.same(asked, hit.id));
            hits.into_iter().filter(is_other).take(wanted.top).collect()
        };
        Ok(self.hits(&queries, None, wanted, SPARE_HITS)?.into_iter().zip(questions).map(others).collect())
    }

    /// The best of the wanted words for each query, and `spare` more.
    pub(crate) fn hits(
        &self,
        queries: &Matrix,
        penalties: Option<&[f32]>,
        wanted: &Wanted,
        spare: usize,
    ) -> Result<Vec<Vec<Hit>>> {
        let top = wanted.top.saturating_add(spare);
        if wanted.candidates.is_none() {
            return Ok(rank::nearest(queries, self.unit(), penalties, top, self.device));
        }
        let ids = wanted.candidate_ids(self.words.vocabulary())?;
        let penalties: Option<Vec<f32>> = penalties.map(|all| ids.iter().map(|&id| all[id as usize]).collect());
        let mut hits =
            rank::nearest(queries, &self.unit().select(ids.iter().copied()), penalties.as_deref(), top, self.device);
        hits.iter_mut().flatten().for_each(|hit| hit.id = ids[hit.id as usize]);
        Ok(hits)
    }

    pub(crate) fn named(&self, hits: impl IntoIterator<Item = Hit>) -> Vec<Neighbour> {
        self.words.vocabulary().neighbours(hits.into_iter().map(|hit| (hit.id, hit.score.into())))
    }
}
