//! A model of one language together with its vocabulary: training one, and opening it again.

use std::marker::PhantomData;
use std::path::Path;
use std::time::Instant;

use plonge_data::rows::Format;
use plonge_data::tensor_file::{self, Entry};
use plonge_data::text::Source;
use plonge_data::words::{Corpus, CorpusBuilder, CorpusSummary, TextOptions, Tokenised, VectorFile};
use plonge_data::{Names, Store, layout};
use plonge_engine::device::{DeviceChoice, Requirements};
use plonge_engine::grow::{Inheritance, InheritedKeys, kept};
use plonge_engine::idle::Idle;
use plonge_engine::learner::{Learner, RunFiles, SelectionMetric, files_at};
use plonge_engine::run::{Run, WEIGHTS};
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::{Outcome, Trainer, TrainingSummary};
use plonge_engine::{Error, Result, guard};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::evaluation::{Evaluation, read_sets};
use crate::models::word2vec::{Architecture, Recipe};
use crate::models::{self, INPUT_TABLE, Kind, WordModel, lsa, rnn};
use crate::sentences::Text;
use crate::{WordSpace, defaults, sample};

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: tokens, before subsampling.
    #[serde(flatten)]
    pub training: TrainingSummary,
    pub words: usize,
    /// On `evaluation.sets`.
    #[serde(flatten)]
    pub evaluation: Option<Evaluation>,
}

/// The figures of a corpus.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    /// Those that get a vector.
    pub words: usize,
    pub memory_bytes: u64,
    pub text: CorpusSummary,
}

/// A trained model of type `M`. Its `space` answers by name.
pub struct WordRun<M> {
    pub space: WordSpace,
    pub config: Config,
    model: PhantomData<fn() -> M>,
}

impl Config {
    /// None for `lsa`.
    fn recipe(&self) -> Option<Recipe> {
        Some(Recipe {
            architecture: if self.model == Kind::Cbow { Architecture::Cbow } else { Architecture::Skipgram },
            dim: self.dim,
            seed: self.seed,
            context: self.context.clone(),
            sampling: self.sampling.clone()?,
            training: self.training.clone()?,
        })
    }

    pub(crate) fn idle(&self) -> Vec<Idle> {
        let mut idle = self.recipe().map(|recipe| recipe.idle()).unwrap_or_default();
        // The recurrent model also adds the logarithm of each word's chance to its score.
        idle.retain(|idle| self.model != Kind::Rnn || idle.key != "sampling.power");
        idle
    }

    /// How the files of `evaluation.sets` are read.
    pub(crate) fn sets_format(&self) -> Format {
        Format { encoding: self.data.encoding.clone(), ..Format::default() }
    }

    fn read_text(&self) -> Result<Tokenised> {
        let source = sample::source(&self.data.path)?;
        let encoding = self.data.encoding.as_deref();
        if Path::new(&self.data.path).is_file() && VectorFile::recognises(&source, encoding)? {
            let next = "give it to `similar`, `eval` or --model cca as it is";
            return Err(Error::usage(format!("{source} holds vectors, not text; {next}")));
        }
        Ok(CorpusBuilder::read(&source, self.text.tokeniser(), encoding)?.finish()?)
    }

    /// The run that this one grows from, and its words.
    fn earlier(&self) -> Result<Option<(Run, Names)>> {
        let run = self.grow.as_ref().map(|growth| growth.earlier()).transpose()?.flatten();
        run.map(|run| Ok(run.store().read_json::<Names>(layout::NAMES).map(|words| (run, words))?)).transpose()
    }

    fn inheritance(&self, corpus: &Corpus, trainer: Trainer<'_>) -> Result<Option<Inheritance>> {
        let (Some((earlier, words)), Some(growth)) = (self.earlier()?, &self.grow) else { return Ok(None) };
        let counts = [corpus.words.len(), words.len()];
        let kept = kept("words", [&corpus.words, &words], counts, trainer.observer);
        let mut inheritance = models::inheritance(earlier, growth, kept);
        if self.model == Kind::Rnn {
            // The end of a sentence.
            inheritance.rows.entry(INPUT_TABLE.into()).or_default().push(counts.map(|count| count as u32));
        }
        Ok(Some(inheritance))
    }

    /// Leaves the weights in the run.
    fn train(&self, corpus: &Corpus, trainer: Trainer<'_>) -> Result<Outcome> {
        let run = trainer.run;
        let text = Text::new(&corpus.counts, run.store());
        if let Some(recipe) = self.recipe() {
            let inheritance = self.inheritance(corpus, trainer)?;
            let stage = trainer.stage(&recipe.training, inheritance.as_ref());
            return if self.model == Kind::Rnn {
                rnn::train(&recipe, &text, &stage)
            } else {
                Ok(recipe.train(&text, &stage)?.1)
            };
        }
        let clock = Instant::now();
        let vectors = lsa::vectors(text.file()?, &corpus.counts, self, self.lsa.as_ref().expect("the model is lsa"))?;
        let train_seconds = clock.elapsed().as_secs_f64();
        tensor_file::write(run.store(), WEIGHTS, vec![Entry::new(INPUT_TABLE, vectors.values(), self.dim)], None)?;
        Ok(Outcome { train_seconds, examples: corpus.counts.iter().sum(), epochs: 1, best_epoch: 1 })
    }
}

impl<M: WordModel> Learner for WordRun<M> {
    const MODEL: &'static str = M::KIND.name();
    const SAMPLE: &'static str = "sample:english";
    const PATH_KEYS: &'static [&'static str] = &["evaluation.sets"];
    const INHERITED_KEYS: InheritedKeys = InheritedKeys {
        fixed: &["text.split", "text.lowercase"],
        carried_over: &["context.window", "sampling."],
        dependents: &[],
    };
    type Input = Tokenised;
    type Data = Corpus;
    type Description = Description;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, corpus: Option<&Corpus>) -> Result<Config> {
        defaults::resolve(M::KIND, settings, corpus)
    }

    fn inputs(config: &Config) -> Result<Vec<Source>> {
        files_at([&config.data.path])
    }

    fn would_read(file: &Path) -> bool {
        guard::is_shown(file)
    }

    fn idle(config: &Config, _: Option<&Corpus>) -> Vec<Idle> {
        config.idle()
    }

    fn read(config: &Config, given: Option<Tokenised>) -> Result<Corpus> {
        // A fault in these should not wait until the training is over.
        read_sets(&config.evaluation.sets, &config.sets_format())?;
        let text = given.map_or_else(|| config.read_text(), Ok)?;
        config.text.require_of(&text)?;
        let kept = config.earlier()?.map(|(_, words)| words).unwrap_or_default();
        Ok(text.into_corpus(&TextOptions {
            min_count: config.text.min_count,
            max_words: config.text.max_words,
            kept,
        })?)
    }

    fn files(_: &Config) -> RunFiles {
        RunFiles { data: Corpus::FILES.into(), spent: vec![layout::TOKENS], ..RunFiles::default() }
    }

    fn save_data(data: &Corpus, store: &Store) -> Result<()> {
        Ok(data.save(store)?)
    }

    fn load_data(store: &Store) -> Result<Corpus> {
        Ok(Corpus::load(store)?)
    }

    fn requirements(corpus: &Corpus, config: &Config) -> Requirements {
        if let Some(lsa) = &config.lsa {
            return lsa::requirements(corpus, config, lsa);
        }
        let requirements = config.recipe().map(|recipe| recipe.requirements(corpus.words.len())).unwrap_or_default();
        // The recurrence, its state and its gradients.
        let recurrence = if M::KIND == Kind::Rnn { 24 * (config.dim as u64).pow(2) } else { 0 };
        Requirements { total_bytes: requirements.total_bytes.saturating_add(recurrence), ..requirements }
    }

    fn survey(corpus: &Corpus, requirements: &Requirements) -> Survey<Description> {
        let summary = &corpus.summary;
        let kept = corpus.counts.iter().sum::<u64>();
        let description =
            Description { words: corpus.words.len(), memory_bytes: requirements.total_bytes, text: summary.clone() };
        let mut survey = Survey::new(description, &[], &[]);
        let files = if summary.files > 1 { format!(" of {} files", summary.files) } else { String::new() };
        let seen = corpus.counts.partition_point(|&count| count > 0);
        survey.notes.extend([
            format!("read {}: {} tokens on {} lines{files}", summary.source, summary.tokens, summary.lines),
            format!(
                "{seen} of {} words are kept, each seen at least {} times; they are {:.1}% of the tokens",
                summary.distinct_words,
                corpus.counts[..seen].last().unwrap_or(&0),
                100.0 * kept as f64 / summary.tokens as f64
            ),
        ]);
        if [".csv", ".tsv"].iter().any(|ending| summary.source.trim_end_matches(".gz").ends_with(ending)) {
            survey
                .notes
                .push("every column and the header are read as text; to train on one column, save it alone".into());
        }
        survey.notes.push(format!("the first tokens: {:?}", summary.first_words));
        survey
    }

    fn learn(corpus: Corpus, config: Config, trainer: Trainer<'_>) -> Result<(Self, Metrics)> {
        let training = config.train(&corpus, trainer)?;
        let trained = Self::restore(corpus, config, trainer.run, trainer.compute.choice)?;
        let sets = read_sets(&trained.config.evaluation.sets, &trained.config.sets_format())?;
        let metrics = Metrics {
            training: trainer.summary(Self::MODEL, training),
            words: trained.space.values.height(),
            evaluation: (!sets.is_empty()).then(|| Evaluation::new(&trained.space, &sets)).transpose()?,
        };
        Ok((trained, metrics))
    }

    fn restore(corpus: Corpus, config: Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        Ok(Self { space: WordSpace::of_run(corpus.words, run)?.on(device), config, model: PhantomData })
    }

    fn selection_metric(metrics: &Metrics) -> Option<SelectionMetric> {
        metrics.evaluation.as_ref()?.mean().map(|figure| SelectionMetric { name: "mean on evaluation.sets", figure })
    }
}
