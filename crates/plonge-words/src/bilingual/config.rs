//! Everything that describes a run on two languages. The comments on the fields are the reference of keys.

use std::path::Path;

use plonge_data::rows::{Column, Delimiter, Format};
use plonge_data::text::Source;
use plonge_engine::device::DeviceChoice;
use plonge_engine::idle::{self, Idle};
use plonge_engine::settings::{IN_MEMORY, Settings};
use plonge_engine::{Result, common};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Language, Method};
use crate::config::Evaluation;
use crate::models::Kind;
use crate::sample;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Config {
    pub model: String,
    /// The components to keep, in place of `cca.keep`.
    pub dim: Option<usize>,
    pub seed: u64,
    pub device: DeviceChoice,
    pub data: Data,
    pub alignment: Alignment,
    /// Only `cca` has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cca: Option<Components>,
    pub csls: Csls,
    pub evaluation: Evaluation,
    /// The settings of the runs that turn text into vectors. Each resolves them for its own corpus.
    #[serde(default, skip_serializing_if = "toml::Table::is_empty")]
    #[schemars(skip)]
    pub words: toml::Table,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Data {
    pub path: String,
    /// The other language: vectors, a run, or text.
    pub second: String,
    /// A dictionary.
    pub pairs: Option<String>,
    /// Two texts that match line by line, to be aligned in place of a dictionary.
    pub parallel: Vec<String>,
    /// The share of the paired words that is held out. Unset, a fifth and at most 2,000 words.
    pub hold_out: Option<f64>,
    pub encoding: Option<String>,
    pub delimiter: Option<Delimiter>,
    pub header: Option<bool>,
    pub columns: Option<Vec<Column>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Alignment {
    /// Rounds of expectation and maximisation.
    pub rounds: usize,
    /// How strongly links keep to the diagonal.
    pub tension: f32,
    /// The prior chance that a word has no counterpart.
    pub unaligned: f32,
    /// A pair must be linked this often.
    pub min_links: u32,
    /// A word's translations compete by their links, times the share of their own links that those
    /// are, to this power.
    pub specificity: f64,
    /// A translation with the word's own spelling counts e to this power times as much.
    pub spelling: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Components {
    /// The components to keep, as a share of the narrower space's width.
    pub keep: f64,
    /// Added to each covariance's diagonal, as a multiple of its mean variance.
    pub ridge: f64,
    /// Each component is weighted by its correlation to this power.
    pub power: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Csls {
    /// A word's score is lowered by its mean cosine to this many neighbours.
    pub neighbours: usize,
    /// How many words of the other language the neighbours are sought among. Unset, all unless that is slow.
    pub sample: Option<usize>,
}

impl Default for Alignment {
    fn default() -> Self {
        Self { rounds: 3, tension: 4.0, unaligned: 0.08, min_links: 2, specificity: 0.5, spelling: 4.0 }
    }
}

/// The settings of the two languages together, and those of the runs that turn text into vectors.
fn split(settings: &Settings) -> Result<[Settings; 2]> {
    let mut settings = settings.clone();
    // These can only be meant for the training of word vectors.
    for section in ["training.", "text.", "context.", "sampling.", "lsa."] {
        settings.rename(section, &format!("words.{section}"));
    }
    settings.require(
        "words.grow.from",
        settings.get::<String>("words.grow.from")?.is_none(),
        "cannot serve both languages; grow each alone, and give the two runs",
    )?;
    if settings.get("device")?.is_some_and(|device: DeviceChoice| device != DeviceChoice::Flex) {
        settings.rename("device", "words.device");
    }
    let words = settings.take_section("words");
    Ok([settings, words])
}

/// Whether the first lines of `path` each have two texts with a tab between them.
fn has_two_columns(path: &str, encoding: Option<&str>) -> bool {
    let source = Source::File(path.into());
    let Some(mut lines) = Path::new(path).is_file().then(|| source.lines(encoding).ok()).flatten() else {
        return false;
    };
    let mut tabs = Vec::new();
    while let Ok(Some((..=20, line))) = lines.next_line() {
        tabs.extend((!line.trim().is_empty()).then(|| line.matches('\t').count()));
    }
    !tabs.is_empty() && tabs.iter().all(|count| (1..=2).contains(count))
}

pub(super) fn resolve<M: Method>(settings: &Settings) -> Result<Config> {
    let [settings, words] = split(settings)?;
    let one = "vectors, a run of word vectors, or text";
    common::check(&settings, M::NAME, &format!("{one}, or {}", sample::BOTH))?;
    let defaults = Config {
        model: M::NAME.into(),
        dim: None,
        seed: 0,
        device: DeviceChoice::Flex,
        data: Data::default(),
        alignment: Alignment::default(),
        cca: M::IS_CCA.then_some(Components { keep: 1.0, ridge: 1.0, power: 0.5 }),
        csls: Csls { neighbours: 10, sample: None },
        evaluation: Evaluation::default(),
        words: toml::Table::new(),
    };
    let mut config = Config { words: words.to_table(), ..settings.resolve(&defaults)? };
    let Config { data, alignment, cca, csls, .. } = &mut config;
    if data.path == sample::BOTH && data.second.is_empty() {
        data.second = sample::FRENCH.into();
    }
    if data.path == IN_MEMORY {
        data.second = IN_MEMORY.into();
    }
    let is_in_one_file = data.second.is_empty() || data.second == data.path;
    if is_in_one_file && has_two_columns(&data.path, data.encoding.as_deref()) {
        let problem = "seems to hold both languages, in two columns; split it at its tabs, as with `cut -f1 FILE > first.txt; cut -f2 FILE > second.txt`, and use --data first.txt --set data.second=second.txt";
        return Err(plonge_data::Error::in_file(&data.path, problem).into());
    }
    settings.require(
        "data.second",
        !data.second.is_empty(),
        &format!("is missing; set it to the other language's {one}"),
    )?;
    settings.require(
        "data.parallel",
        [0, 2].contains(&data.parallel.len()),
        "must list two files, one in each language",
    )?;
    settings.require(
        "data.parallel",
        data.parallel.is_empty() || data.pairs.is_none(),
        "cannot be used with data.pairs",
    )?;

    settings.within("alignment.rounds", alignment.rounds, 1..=1000)?;
    settings.within("alignment.tension", alignment.tension, 0.0..=50.0)?;
    settings.within("alignment.unaligned", alignment.unaligned, 0.001..=0.9)?;
    settings.within("alignment.specificity", alignment.specificity, -1.0..=4.0)?;
    settings.within("alignment.spelling", alignment.spelling, 0.0..=20.0)?;
    settings.within("csls.neighbours", csls.neighbours, 1..=1000)?;
    settings.within("csls.sample", csls.sample.unwrap_or(1), 1..=1_000_000_000)?;
    if let Some(cca) = cca {
        settings.require("cca.keep", cca.keep > 0.0 && cca.keep <= 1.0, "must be a share above 0")?;
        settings.within("cca.ridge", cca.ridge, 0.0..=1e6)?;
        settings.within("cca.power", cca.power, 0.0..=16.0)?;
    }
    // Checked here, where a wrong key still has its line.
    let words = config.with_word_defaults(words, Language::First)?;
    crate::defaults::resolve(words.get("model")?.unwrap_or(Kind::Skipgram), &words, None)?;
    Ok(config)
}

impl Config {
    pub(super) fn idle(&self) -> Vec<Idle> {
        let has_dictionary = self.data.pairs.is_some();
        idle::when(&[
            (has_dictionary, &["alignment."], "with a dictionary in data.pairs"),
            (!has_dictionary, &["data.delimiter", "data.header", "data.columns"], "without a dictionary in data.pairs"),
            (self.dim.is_some(), &["cca.keep"], "where dim is set"),
        ])
    }

    /// Refuses the idle keys of `words.*`. `has_text` says whether a language is given as text.
    pub(super) fn refuse_idle_words(&self, settings: &Settings, has_text: bool) -> Result<()> {
        let [_, words] = split(settings)?;
        let resolve = |words: &Settings| {
            let words = self.with_word_defaults(words.clone(), Language::First)?;
            crate::defaults::resolve(words.get("model")?.unwrap_or(Kind::Skipgram), &words, None)
        };
        let trained = ["dim", "context.", "sampling.", "training.", "lsa.", "text.min_count", "text.max_words"];
        let of_vectors = idle::when(&[
            (!has_text, &trained, "where both languages are given as vectors"),
            (!has_text && self.data.pairs.is_some(), &["text."], "where no text is read"),
        ]);
        idle::refuse(&words, &[of_vectors, resolve(&words)?.idle()].concat(), |words| Settings::of(&resolve(words)?))
    }

    /// How the files of `evaluation.sets` are read.
    pub(super) fn sets_format(&self) -> Format {
        Format { encoding: self.data.encoding.clone(), ..Format::default() }
    }

    pub(super) fn path(&self, language: Language) -> &str {
        [&self.data.path, &self.data.second][language as usize]
    }

    /// The settings of the run that makes one language's vectors from its text.
    pub(super) fn word_settings(&self, language: Language) -> Result<Settings> {
        Ok(self.with_word_defaults(Settings::default().with("", self.words.clone()), language)?.recorded())
    }

    fn with_word_defaults(&self, mut words: Settings, language: Language) -> Result<Settings> {
        let defaults = [
            ("model", Some(Kind::Skipgram.name().into())),
            ("seed", Some((self.seed as i64).into())),
            ("dim", self.dim.map(|dim| (dim.max(100) as i64).into())),
            ("data.encoding", self.data.encoding.clone().map(toml::Value::from)),
        ];
        for (key, value) in defaults {
            if let (None, Some(value)) = (words.get::<toml::Value>(key)?, value) {
                words = words.with(key, value);
            }
        }
        Ok(words.with("data.path", self.path(language)))
    }
}

impl Data {
    /// How a dictionary is read.
    pub fn format(&self) -> Format {
        let Self { encoding, delimiter, header, columns, .. } = self.clone();
        Format { encoding, delimiter, header, columns, ..Format::default() }
    }
}
