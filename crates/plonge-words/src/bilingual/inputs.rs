//! What a run on two languages starts from: each one's vectors or text, and pairs of words.

use std::path::Path;

use plonge_data::export::{escape, unescape};
use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::words::{Corpus, CorpusBuilder, Dictionary, TextOptions, Tokenised, VectorFile};
use plonge_data::{Names, Store, layout};
use plonge_engine::pipeline::{Pipeline, train_in};
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::train::Observer;
use plonge_engine::{Error, Result};
use plonge_linear::Matrix;
use serde::{Deserialize, Serialize};

use super::Language;
use super::align::{Aligned, LONGEST_LINE, align};
use super::config::Config;
use crate::models::{Kind, WordModel};
use crate::{WordRun, WordSpace, models, sample};

const NAME_FILES: [&str; 2] = [layout::NAMES, layout::OTHER_NAMES];

/// One language, as a program gives it.
pub enum Given {
    Vectors(WordSpace),
    /// Vectors are trained on it.
    Text(Tokenised),
}

impl Given {
    /// The vectors, the run or the text at `path`, as a run with these `settings` reads them.
    pub fn read(path: &str, settings: &Settings) -> Result<Self> {
        let encoding: Option<String> = settings.get("data.encoding")?;
        if let Some(vectors) = read_vectors(path, encoding.as_deref())? {
            return Ok(Self::Vectors(vectors));
        }
        let text = CorpusBuilder::read(&sample::source(path)?, crate::tokeniser(settings)?, encoding.as_deref())?;
        Ok(Self::Text(text.finish()?))
    }
}

/// Two languages, as a program gives them.
pub struct Languages {
    pub first: Given,
    pub second: Given,
    /// A word and its translation. Without any, they come from `data.pairs` or `data.parallel`, or else from aligning
    /// two texts that match line by line.
    pub pairs: Vec<[String; 2]>,
}

#[derive(Debug)]
pub struct Inputs {
    /// None for a language that is given as text.
    pub(super) given: [Option<WordSpace>; 2],
    /// For a language whose text a program gave.
    texts: [Option<Tokenised>; 2],
    pub(super) pairs: Vec<[String; 2]>,
    pub(super) summary: Summary,
}

/// The figures of two languages.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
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
    pub(super) fn read(config: &Config, languages: Option<Languages>) -> Result<Self> {
        let mut given = [None, None];
        let mut texts = [None, None];
        let mut listed = Vec::new();
        match languages {
            Some(Languages { first, second, pairs }) => {
                listed = pairs;
                for (side, language) in [first, second].into_iter().enumerate() {
                    match language {
                        Given::Vectors(space) => given[side] = Some(space.checked()?),
                        Given::Text(text) => texts[side] = Some(text),
                    }
                }
            }
            None => {
                for language in Language::BOTH {
                    given[language as usize] = read_vectors(config.path(language), config.data.encoding.as_deref())?;
                }
            }
        }
        let mut notes = Vec::new();
        for (space, path) in given.iter().zip(Language::BOTH.map(|language| config.path(language))) {
            let Some(WordSpace { values, repeated, .. }) = space else {
                notes.push(format!("{path} is text, on which vectors will be trained"));
                continue;
            };
            notes.push(format!("read {path}: {} words with {} numbers each", values.height(), values.width()));
            notes.extend((*repeated > 0).then(|| format!("repeated words, of which the first counts: {repeated}")));
        }
        let aligned = listed.is_empty() && config.data.pairs.is_none();
        let pairs = match (&config.data.pairs, &config.data.parallel[..]) {
            _ if !listed.is_empty() => listed,
            (Some(path), _) => {
                let Dictionary { pairs, uncut_phrases } =
                    Dictionary::read(&Path::new(path).into(), &config.data.format())?;
                notes.push(format!("read {path}: {} pairs", pairs.len()));
                notes.extend(
                    (uncut_phrases > 0).then(|| format!("rows of three or more words, left out: {uncut_phrases}")),
                );
                pairs
            }
            (None, [first, second]) => aligned_pairs([first, second], &[None, None], config, &mut notes)?,
            _ if given.iter().all(Option::is_none) => {
                aligned_pairs(Language::BOTH.map(|l| config.path(l)), &texts, config, &mut notes)?
            }
            _ => {
                return Err(Error::usage(
                    "give a dictionary as data.pairs, or two texts that match line by line as data.parallel",
                ));
            }
        };
        let words = given.each_ref().map(|space| Some(space.as_ref()?.values.height()));
        let summary = Summary { words, pairs: pairs.len(), aligned, notes };
        Ok(Self { given, texts, pairs, summary })
    }
}

impl Inputs {
    pub(super) const FILES: [&str; 5] =
        [layout::NAMES, layout::OTHER_NAMES, layout::VECTORS, layout::PAIRS, layout::SUMMARY];

    pub(super) fn save(&self, store: &Store) -> Result<()> {
        let mut entries = Vec::new();
        for (language, space) in Language::BOTH.into_iter().zip(&self.given) {
            let Some(WordSpace { words, values, .. }) = space else { continue };
            store.write_json(NAME_FILES[language as usize], &words.names)?;
            entries.push(Entry::new(language.name(), values.values(), values.width()));
        }
        tensor_file::write(store, layout::VECTORS, entries, None)?;
        store.write(layout::PAIRS, |out| {
            self.pairs
                .iter()
                .try_for_each(|[word, other]| writeln!(out, "{}\t{}", escape(word, b'\t'), escape(other, b'\t')))
        })?;
        Ok(store.write_json(layout::SUMMARY, &self.summary)?)
    }

    pub(super) fn load(store: &Store) -> Result<Self> {
        let summary: Summary = store.read_json(layout::SUMMARY)?;
        let load = |language: Language| -> Result<Option<WordSpace>> {
            let Some(_) = summary.words[language as usize] else { return Ok(None) };
            let words = store.read_json::<Names>(NAME_FILES[language as usize])?;
            let (values, dim) =
                TensorFile::open(store, layout::VECTORS)?.read_first_rows(language.name(), words.len())?;
            Ok(Some(WordSpace::new(words, Matrix::new(values, dim))))
        };
        let (first, second) = rayon::join(|| load(Language::First), || load(Language::Second));
        let text = store.read_text(layout::PAIRS)?;
        let pairs = text
            .lines()
            .filter_map(|line| line.split_once('\t'))
            .map(|(a, b)| [a, b].map(|word| unescape(word, b'\t')));
        Ok(Self { given: [first?, second?], texts: [None, None], pairs: pairs.collect(), summary })
    }
}

impl Inputs {
    /// Trains, or goes on training, the vectors of each language that is given as text.
    pub(super) fn train(&self, config: &Config, run: &Run, observer: &dyn Observer) -> Result<()> {
        for language in Language::BOTH.into_iter().filter(|&language| self.given[language as usize].is_none()) {
            let settings = config.word_settings(language)?;
            let train = match settings.get("model")?.unwrap_or(Kind::Skipgram) {
                Kind::Skipgram => train_language::<models::Skipgram>,
                Kind::Cbow => train_language::<models::Cbow>,
                Kind::Rnn => train_language::<models::Rnn>,
                Kind::Lsa => train_language::<models::Lsa>,
            };
            let text = self.texts[language as usize].clone();
            let outcome = train(&settings, text, run.store().inner(language.name()), observer);
            if let Err(Error::Interrupted { .. }) = outcome {
                return Err(Error::Interrupted { run: run.path().to_owned() });
            }
            outcome?;
        }
        Ok(())
    }

    /// Each language's own vectors, once they are trained.
    pub(super) fn take_spaces(&mut self, run: &Run) -> Result<[WordSpace; 2]> {
        let trained = |language: Language| {
            let inner = Run::open_in(run.store().inner(language.name()))?;
            WordSpace::of_run(inner.store().read_json(layout::NAMES)?, &inner)
        };
        let [first, second] =
            Language::BOTH.map(|language| self.given[language as usize].take().map_or_else(|| trained(language), Ok));
        Ok([first?, second?])
    }
}

fn train_language<M: WordModel>(
    settings: &Settings,
    text: Option<Tokenised>,
    store: Store,
    observer: &dyn Observer,
) -> Result<()> {
    if !store.is_in_memory() && Run::is_at(store.path()) {
        WordRun::<M>::resume(Run::open_in(store)?, observer).map(drop)
    } else {
        train_in::<WordRun<M>>(settings, text, store, false, observer).map(drop)
    }
}

/// Of the `texts` that a program gave, or else of those at `paths`.
fn aligned_pairs(
    paths: [&str; 2],
    texts: &[Option<Tokenised>; 2],
    config: &Config,
    notes: &mut Vec<String>,
) -> Result<Vec<[String; 2]>> {
    let settings = config.word_settings(Language::First)?;
    let words = crate::defaults::resolve(settings.get("model")?.unwrap_or(Kind::Skipgram), &settings, None)?;
    let read = |side: usize| -> Result<Corpus> {
        let text = match &texts[side] {
            Some(text) => text.clone(),
            None => CorpusBuilder::read(
                &sample::source(paths[side])?,
                words.text.tokeniser(),
                words.data.encoding.as_deref(),
            )?
            .finish()?,
        };
        Ok(text.into_corpus(&TextOptions { min_count: Some(1), ..TextOptions::default() })?)
    };
    let Aligned { pairs, lines, skipped_lines } = align(&[read(0)?, read(1)?], &config.alignment)?;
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
