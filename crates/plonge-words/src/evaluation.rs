//! How good word vectors are, on rated pairs and on analogies.

use std::path::Path;

use plonge_data::rows::Format;
use plonge_data::text::Source;
use plonge_data::words::{AnalogySection, RatedPair, WordSet};
use plonge_engine::answer::Wanted;
use plonge_engine::statistics::spearman;
use plonge_engine::{Error, Result};
use plonge_linear::cosine;
use serde::{Deserialize, Serialize};

use crate::space::WordSpace;

const PROTOCOL: &str = "Words are lower-cased, and an item with an unknown word is left out and counted. Similarity is \
    Spearman's correlation of the cosine with the rating. An analogy is right if the word nearest to b - a + c in the \
    whole vocabulary, other than those three, is d. Sections whose names begin with \"gram\" are syntactic.";

/// An evaluation set, and the name of its file.
pub struct NamedSet {
    pub name: String,
    pub set: WordSet,
}

impl NamedSet {
    /// The set of a file or a frame, or those of a folder.
    pub fn read(source: &Source, format: &Format) -> Result<Vec<Self>> {
        let read = |source: &Source| {
            let name = Path::new(&source.to_string()).file_name().unwrap_or_default().to_string_lossy().into_owned();
            Ok(Self { name, set: WordSet::read(source, format)? })
        };
        source.files()?.iter().map(read).collect()
    }
}

/// Each path is a file, or a folder of them.
pub fn read_sets(paths: &[impl AsRef<Path>], format: &Format) -> Result<Vec<NamedSet>> {
    let mut sets = Vec::new();
    for path in paths {
        sets.extend(NamedSet::read(&path.as_ref().into(), format)?);
    }
    Ok(sets)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Similarity {
    pub name: String,
    /// None if too few pairs are known.
    pub spearman: Option<f64>,
    /// Pairs whose words are known, out of `total`.
    pub count: usize,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Accuracy {
    pub name: String,
    pub accuracy: Option<f64>,
    pub right: usize,
    /// Questions whose words are known, out of `total`.
    pub count: usize,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Analogies {
    #[serde(flatten)]
    pub all: Accuracy,
    /// Semantic and syntactic, if the file has both.
    pub kinds: Vec<Accuracy>,
    pub sections: Vec<Accuracy>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    pub similarity: Vec<Similarity>,
    pub analogies: Vec<Analogies>,
    pub protocol: String,
}

impl Similarity {
    fn new(space: &WordSpace, name: &str, pairs: &[RatedPair]) -> Self {
        let scored = |pair: &RatedPair| {
            let [a, b] = pair.words.each_ref().map(|word| space.words.find(&word.to_lowercase()));
            Some((cosine(space.values.row(a?), space.values.row(b?)), pair.rating))
        };
        let known: Vec<(f64, f64)> = pairs.iter().filter_map(scored).collect();
        Self { name: name.into(), spearman: spearman(&known), count: known.len(), total: pairs.len() }
    }
}

impl Accuracy {
    fn new(name: &str, [right, count, total]: [usize; 3]) -> Self {
        Self { name: name.into(), accuracy: (count > 0).then(|| right as f64 / count as f64), right, count, total }
    }

    fn sum<'a>(name: &str, parts: impl Iterator<Item = &'a Self>) -> Self {
        Self::new(name, parts.fold([0; 3], |[r, c, t], part| [r + part.right, c + part.count, t + part.total]))
    }
}

impl Analogies {
    fn new(space: &WordSpace, name: &str, sections: &[AnalogySection]) -> Result<Self> {
        let ids = |question: &[String; 4]| {
            let [a, b, c, d] = question.each_ref().map(|word| space.words.find(&word.to_lowercase()));
            Some(([a?, b?, c?], d?))
        };
        let known: Vec<Vec<_>> =
            sections.iter().map(|section| section.questions.iter().filter_map(ids).collect()).collect();
        let asked: Vec<[u32; 3]> = known.iter().flatten().map(|&(asked, _)| asked).collect();
        let mut answers = space.solve(&asked, &Wanted::top(1))?.into_iter();
        let accuracy = |(section, known): (&AnalogySection, &Vec<([u32; 3], u32)>)| {
            let right = known
                .iter()
                .zip(&mut answers)
                .filter(|((_, d), hits)| hits.iter().any(|hit| space.words.same(hit.id, *d)));
            Accuracy::new(&section.name, [right.count(), known.len(), section.questions.len()])
        };
        let sections: Vec<Accuracy> = sections.iter().zip(&known).map(accuracy).collect();
        let kind = |(name, is_syntactic)| {
            Accuracy::sum(name, sections.iter().filter(|s| s.name.starts_with("gram") == is_syntactic))
        };
        let kinds = [("semantic", false), ("syntactic", true)].map(kind);
        let kinds = if kinds.iter().all(|kind| kind.total > 0) { kinds.into() } else { Vec::new() };
        Ok(Self { all: Accuracy::sum(name, sections.iter()), kinds, sections })
    }
}

impl Evaluation {
    pub fn new(space: &WordSpace, sets: &[NamedSet]) -> Result<Self> {
        let mut evaluation = Self { similarity: Vec::new(), analogies: Vec::new(), protocol: PROTOCOL.into() };
        for NamedSet { name, set } in sets {
            match set {
                WordSet::Similarity(pairs) => evaluation.similarity.push(Similarity::new(space, name, pairs)),
                WordSet::Analogies(sections) => evaluation.analogies.push(Analogies::new(space, name, sections)?),
                WordSet::Translations(_) => {
                    return Err(Error::usage(format!(
                        "{name} has two columns, like a dictionary; rated pairs need a third with the rating, and a dictionary is for `plonge eval` on a run of two languages"
                    )));
                }
            }
        }
        Ok(evaluation)
    }

    /// Of the figure of each set that has one.
    pub fn mean(&self) -> Option<f64> {
        let of_analogies = self.analogies.iter().filter_map(|set| set.all.accuracy);
        let figures: Vec<f64> = self.similarity.iter().filter_map(|set| set.spearman).chain(of_analogies).collect();
        (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
    }
}
