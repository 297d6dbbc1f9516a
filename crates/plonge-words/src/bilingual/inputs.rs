//! What a run on two languages starts from: each one's vectors or text, and pairs of words.

use std::io::Write;
use std::path::Path;

use plonge_data::export::{escape, unescape};
use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::words::{Corpus, Dictionary, TextOptions, VectorFile};
use plonge_data::{Names, files};
use plonge_engine::pipeline::Dataset;
use plonge_engine::run::Run;
use plonge_engine::train::Observer;
use plonge_engine::{Error, Result};
use plonge_linear::Matrix;
use serde::{Deserialize, Serialize};

use super::Language;
use super::align::{Aligned, LONGEST_LINE, align};
use super::config::Config;
use crate::models::Kind;
use crate::{FAMILIES, WordSpace, sample};

const NAME_FILES: [&str; 2] = [files::NAMES, files::OTHER_NAMES];

#[derive(Debug)]
pub struct Inputs {
    /// None for a language that is given as text.
    pub(super) given: [Option<WordSpace>; 2],
    pub(super) pairs: Vec<[String; 2]>,
    pub(super) summary: Summary,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    /// The number of words of each language that is given as vectors.
    pub words: [Option<usize>; 2],
    pub pairs: usize,
    /// Whether our aligner found the pairs.
    pub aligned: bool,
    pub notes: Vec<String>,
}

/// None if `path` names text.
fn read_vectors(path: &str, encoding: Option<&str>) -> Result<Option<WordSpace>> {
    let is_vectors = match Path::new(path) {
        folder if folder.is_dir() => Run::is_at(folder),
        _ => VectorFile::recognises(&sample::source(path)?, encoding)?,
    };
    is_vectors.then(|| WordSpace::open(path, encoding)).transpose()
}

impl Inputs {
    pub(super) fn read(config: &Config) -> Result<Self> {
        let read = |language| read_vectors(config.path(language), config.data.encoding.as_deref());
        let (given, mut notes) = ([read(Language::First)?, read(Language::Second)?], Vec::new());
        for (space, path) in given.iter().zip(Language::BOTH.map(|language| config.path(language))) {
            let Some(WordSpace { values, repeated, .. }) = space else {
                notes.push(format!("{path} is text, on which vectors will be trained"));
                continue;
            };
            notes.push(format!("read {path}: {} words with {} numbers each", values.height(), values.width()));
            notes.extend((*repeated > 0).then(|| format!("repeated words, of which the first counts: {repeated}")));
        }
        let pairs = match (&config.data.pairs, &config.data.parallel[..]) {
            (Some(path), _) => {
                let Dictionary { pairs, uncut_phrases } =
                    Dictionary::read(&Path::new(path).into(), &config.data.format())?;
                notes.push(format!("read {path}: {} pairs", pairs.len()));
                notes.extend(
                    (uncut_phrases > 0).then(|| format!("rows of three or more words, left out: {uncut_phrases}")),
                );
                pairs
            }
            (None, [first, second]) => aligned_pairs([first, second], config, &mut notes)?,
            _ if given.iter().all(Option::is_none) => {
                aligned_pairs(Language::BOTH.map(|l| config.path(l)), config, &mut notes)?
            }
            _ => {
                return Err(Error::usage(
                    "give a dictionary as data.pairs, or two texts that match line by line as data.parallel",
                ));
            }
        };
        let words = given.each_ref().map(|space| Some(space.as_ref()?.values.height()));
        let summary = Summary { words, pairs: pairs.len(), aligned: config.data.pairs.is_none(), notes };
        Ok(Self { given, pairs, summary })
    }
}

impl Dataset for Inputs {
    const FILES: &[&str] = &[files::NAMES, files::OTHER_NAMES, files::VECTORS, files::PAIRS, files::SUMMARY];

    fn save(&self, folder: &Path) -> Result<()> {
        let mut entries = Vec::new();
        for (language, space) in Language::BOTH.into_iter().zip(&self.given) {
            let Some(WordSpace { words, values, .. }) = space else { continue };
            words.names.save(&folder.join(NAME_FILES[language as usize]))?;
            entries.push(Entry::new(language.name(), values.values(), values.width()));
        }
        tensor_file::write(&folder.join(files::VECTORS), entries, None)?;
        files::write(&folder.join(files::PAIRS), |out| {
            self.pairs
                .iter()
                .try_for_each(|[word, other]| writeln!(out, "{}\t{}", escape(word, b'\t'), escape(other, b'\t')))
        })?;
        Ok(files::write_json(&folder.join(files::SUMMARY), &self.summary)?)
    }

    fn load(folder: &Path) -> Result<Self> {
        let (summary, path): (Summary, _) =
            (files::read_json(&folder.join(files::SUMMARY))?, folder.join(files::PAIRS));
        let load = |language: Language| -> Result<Option<WordSpace>> {
            let Some(_) = summary.words[language as usize] else { return Ok(None) };
            let words = Names::load(&folder.join(NAME_FILES[language as usize]))?;
            let (values, dim) =
                TensorFile::open(&folder.join(files::VECTORS))?.read_first_rows(language.name(), words.len())?;
            Ok(Some(WordSpace::new(words, Matrix::new(values, dim))))
        };
        let (first, second) = rayon::join(|| load(Language::First), || load(Language::Second));
        let text = std::fs::read_to_string(&path).map_err(|cause| plonge_data::Error::unreadable(&path, cause))?;
        let pairs = text
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(a, b)| [a, b].map(|word| unescape(word, b'\t')));
        Ok(Self { given: [first?, second?], pairs: pairs.collect(), summary })
    }
}

impl Inputs {
    /// Trains, or goes on training, the vectors of each language that is given as text.
    pub(super) fn train(&self, config: &Config, run: &Run, observer: &dyn Observer) -> Result<()> {
        for language in Language::BOTH.into_iter().filter(|&language| self.given[language as usize].is_none()) {
            let (settings, path) = (config.word_settings(language)?, run.path().join(language.name()));
            let model = settings.get("model")?.map(Kind::name);
            let family =
                FAMILIES.into_iter().find(|family| Some(family.name()) == model).expect("the config was checked");
            let outcome = match Run::is_at(&path) {
                true => family.resume(Run::open(&path)?, observer),
                false => family.train(&settings, (&path).into(), observer),
            };
            if let Err(Error::Interrupted { .. }) = outcome {
                return Err(Error::Interrupted { run: run.path().to_owned() });
            }
            outcome?;
        }
        Ok(())
    }

    /// Each language's own vectors, once they are trained.
    pub(super) fn take_spaces(&mut self, run: &Run) -> Result<[WordSpace; 2]> {
        let [first, second] = Language::BOTH.map(|language| {
            self.given[language as usize]
                .take()
                .map_or_else(|| WordSpace::open(run.path().join(language.name()), None), Ok)
        });
        Ok([first?, second?])
    }
}

fn aligned_pairs(paths: [&str; 2], config: &Config, notes: &mut Vec<String>) -> Result<Vec<[String; 2]>> {
    let settings = config.word_settings(Language::First)?;
    let words = crate::config::resolve(settings.get("model")?.unwrap_or(Kind::Skipgram), &settings, None)?;
    let options = TextOptions { min_count: Some(1), max_words: None, ..words.text.options(words.data.encoding) };
    let read = |path| Ok::<_, Error>(Corpus::read(&sample::source(path)?, &options)?);
    let Aligned { pairs, lines, skipped_lines } = align(&[read(paths[0])?, read(paths[1])?], &config.alignment)?;
    notes.push(format!(
        "aligned {lines} lines of {} and {}: {} words have a translation",
        paths[0],
        paths[1],
        pairs.len()
    ));
    let skipped = format!("lines with an empty side or over {LONGEST_LINE} words, left out: {skipped_lines}");
    notes.extend((skipped_lines > 0).then_some(skipped));
    Ok(pairs)
}
