//! A model of one language together with its vocabulary: training one, and opening it again.

use std::marker::PhantomData;
use std::path::Path;
use std::time::Instant;

use plonge_data::rows::Format;
use plonge_data::tensor_file::{self, Entry};
use plonge_data::text::Source;
use plonge_data::words::{Corpus, TextOptions, VectorFile};
use plonge_data::{Names, files};
use plonge_engine::device::{Demand, DeviceChoice};
use plonge_engine::family::Merit;
use plonge_engine::grow::{Inheritance, kept};
use plonge_engine::guard;
use plonge_engine::idle::Idle;
use plonge_engine::pipeline::{Pipeline, files_at};
use plonge_engine::report::{Report, Section};
use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::{Effort, Outcome, Site};
use plonge_engine::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::config::{self, Config};
use crate::evaluation::{Evaluation, read_sets};
use crate::models::word2vec::{Architecture, Recipe};
use crate::models::{self, INPUT_TABLE, Kind, WordModel, lsa, rnn};
use crate::sentences::Text;
use crate::{WordSpace, sample};

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    /// Its examples: tokens, before subsampling.
    #[serde(flatten)]
    pub training: Effort,
    pub words: usize,
    /// On `evaluation.sets`.
    #[serde(flatten)]
    pub evaluation: Option<Evaluation>,
}

/// A trained model of type `M`. Its `space` answers by name.
pub struct WordRun<M> {
    pub space: WordSpace,
    pub config: Config,
    model: PhantomData<M>,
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

    /// The run that this one grows from, and its words.
    fn earlier(&self) -> Result<Option<(Run, Names)>> {
        let run = self.grow.as_ref().map(|growth| growth.earlier()).transpose()?.flatten();
        run.map(|run| Ok(Names::load(&run.path().join(files::NAMES)).map(|words| (run, words))?)).transpose()
    }

    fn inheritance(&self, corpus: &Corpus, site: Site<'_>) -> Result<Option<Inheritance>> {
        let (Some((earlier, words)), Some(growth)) = (self.earlier()?, &self.grow) else { return Ok(None) };
        let counts = [corpus.words.len(), words.len()];
        let kept = kept("words", [&corpus.words, &words], counts, site.observer);
        let mut inheritance = models::inheritance(earlier, growth, kept);
        if self.model == Kind::Rnn {
            // The end of a sentence.
            inheritance.rows.entry(INPUT_TABLE.into()).or_default().push(counts.map(|count| count as u32));
        }
        Ok(Some(inheritance))
    }

    /// Leaves the weights in the run folder.
    fn train(&self, corpus: &Corpus, site: Site<'_>) -> Result<Outcome> {
        let run = site.run;
        let text = Text::new(&corpus.counts, run.path().join(files::TOKENS));
        if let Some(recipe) = self.recipe() {
            let inheritance = self.inheritance(corpus, site)?;
            let stage = site.stage(&recipe.training, inheritance.as_ref());
            return if self.model == Kind::Rnn {
                rnn::train(&recipe, &text, &stage)
            } else {
                Ok(recipe.train(&text, &stage)?.1)
            };
        }
        let clock = Instant::now();
        let vectors = lsa::vectors(text.file()?, &corpus.counts, self, self.lsa.as_ref().expect("the model is lsa"))?;
        let train_seconds = clock.elapsed().as_secs_f64();
        tensor_file::write(&run.weights_path(), vec![Entry::new(INPUT_TABLE, vectors.values(), self.dim)], None)?;
        Ok(Outcome { train_seconds, examples: corpus.counts.iter().sum(), epochs: 1, best_epoch: 1 })
    }
}

impl<M: WordModel> Pipeline for WordRun<M> {
    const MODEL: &'static str = M::KIND.name();
    const SAMPLE: &'static str = "sample:english";
    type Data = Corpus;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, corpus: Option<&Corpus>) -> Result<Config> {
        config::resolve(M::KIND, settings, corpus)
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

    fn read(config: &Config) -> Result<Corpus> {
        let (source, encoding) = (sample::source(&config.data.path)?, &config.data.encoding);
        // A fault in these should not wait until the training is over.
        read_sets(&config.evaluation.sets, &config.sets_format())?;
        if Path::new(&config.data.path).is_file() && VectorFile::recognises(&source, encoding.as_deref())? {
            let next = "give it to `similar`, `eval` or --model cca as it is";
            return Err(Error::usage(format!("{source} holds vectors, not text; {next}")));
        }
        let kept = config.earlier()?.map(|(_, words)| words).unwrap_or_default();
        Ok(Corpus::read(&source, &TextOptions { kept, ..config.text.options(encoding.clone()) })?)
    }

    fn demand(corpus: &Corpus, config: &Config) -> Demand {
        if let Some(lsa) = &config.lsa {
            return lsa::demand(corpus, config, lsa);
        }
        let demand = config.recipe().map(|recipe| recipe.demand(corpus.words.len())).unwrap_or_default();
        // The recurrence, its state and its gradients.
        let recurrence = if M::KIND == Kind::Rnn { 24 * (config.dim as u64).pow(2) } else { 0 };
        Demand { total_bytes: demand.total_bytes.saturating_add(recurrence), ..demand }
    }

    fn survey(corpus: &Corpus, demand: &Demand) -> Survey {
        let (summary, kept) = (&corpus.summary, corpus.counts.iter().sum::<u64>());
        let description =
            serde_json::json!({ "words": corpus.words.len(), "memory_bytes": demand.total_bytes, "text": summary });
        let mut survey = Survey::new(&description, &[], &[]);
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

    fn fit(corpus: Corpus, config: Config, site: Site<'_>) -> Result<(Self, Metrics)> {
        let training = config.train(&corpus, site)?;
        let trained = Self::restore(corpus, config, site.run, site.compute.choice)?;
        let sets = read_sets(&trained.config.evaluation.sets, &trained.config.sets_format())?;
        let metrics = Metrics {
            training: site.effort(Self::MODEL, training),
            words: trained.space.values.height(),
            evaluation: (!sets.is_empty()).then(|| Evaluation::new(&trained.space, &sets)).transpose()?,
        };
        Ok((trained, metrics))
    }

    fn restore(corpus: Corpus, config: Config, run: &Run, _: DeviceChoice) -> Result<Self> {
        Ok(Self { space: WordSpace::of_run(corpus.words, run)?, config, model: PhantomData })
    }

    fn merit(metrics: &Metrics) -> Option<Merit> {
        metrics.evaluation.as_ref()?.mean().map(|figure| Merit { name: "mean on evaluation.sets", figure })
    }

    fn report(metrics: &Metrics) -> Report {
        let hint = || {
            Section::Text(format!("{} words have a vector; `plonge eval RUN --file SETS` scores them", metrics.words))
        };
        let figures =
            metrics.evaluation.as_ref().map_or_else(hint, |all| Evaluation::section(&[("figure", all)], false));
        Report::new(metrics, vec![metrics.training.section(), figures])
    }
}
