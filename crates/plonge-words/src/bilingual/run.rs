//! Two languages with their shared space: fitting one, and opening it again.

use std::marker::PhantomData;
use std::path::Path;
use std::time::Instant;

use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::text::Source;
use plonge_data::{Store, files, layout};
use plonge_engine::answer::{Neighbour, Wanted};
use plonge_engine::device::{DeviceChoice, Requirements};
use plonge_engine::idle::{self, Idle};
use plonge_engine::learner::{Learner, RunFiles, SelectionMetric, files_at};
use plonge_engine::run::{Run, WEIGHTS};
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::Trainer;
use plonge_engine::{Error, Result, guard};
use plonge_linear::Matrix;
use serde::{Deserialize, Serialize};

use super::config::{self, Config};
use super::fit::Material;
use super::pairs::{self, Coverage, Splits};
use super::translation::Translation;
use super::{Inputs, Language, Method, Projection, SharedSpace};
use crate::WordSpace;
use crate::bilingual::inputs::{Languages, Summary};
use crate::evaluation::{Evaluation, NamedSet, read_sets};

const WHITENING: &str = "first.whitening";

/// The contents of `metrics.json`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metrics {
    pub model: String,
    /// The fit alone. A language that was given as text has its own metrics.
    pub train_seconds: f64,
    /// Fitted pairs.
    pub examples: usize,
    pub examples_per_second: f64,
    pub components: usize,
    /// The canonical correlations of the fitted pairs, whatever the ridge.
    pub correlations: Option<Vec<f64>>,
    pub coverage: Coverage,
    /// Whether the pairs, the held-out ones included, are the aligner's and not a dictionary's.
    pub aligned: bool,
    pub valid: Option<Translation>,
    pub test: Option<Translation>,
    /// On `evaluation.sets`.
    pub first_language: Option<Comparison>,
}

/// What the second language did for the first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    pub alone: Evaluation,
    /// The control of `cca`: centred, whitened and cut to as many components, with no second language.
    pub whitened: Option<Evaluation>,
    pub shared: Evaluation,
}

/// Two languages in one space, by method `M`.
pub struct BilingualRun<M> {
    /// Each language's vectors before the projection.
    pub own: [WordSpace; 2],
    pub shared: SharedSpace,
    pub config: Config,
    whitening: Option<Projection>,
    pub(super) splits: Splits,
    method: PhantomData<fn() -> M>,
}

impl<M: Method> BilingualRun<M> {
    /// One language's words in the shared space.
    pub fn space(&self, language: Language) -> &WordSpace {
        self.shared.space(&self.own, language)
    }

    /// The best words of the other language for each of `words`, by CSLS.
    pub fn translate(&self, from: Language, words: &[&str], wanted: &Wanted) -> Result<Vec<Vec<Neighbour>>> {
        self.shared.translate(&self.own, from, words, wanted)
    }

    /// Other `vectors` of `language`, from the same source as its own, as they come out of the map.
    pub fn project(&self, language: Language, vectors: &WordSpace) -> Result<WordSpace> {
        let projection = &self.shared.projections[language as usize];
        let found = vectors.values.width();
        let expected = projection.centre.len();
        if found != expected {
            return Err(Error::usage(format!(
                "these vectors have {found} numbers for a word and the map takes {expected}; give vectors from the same source as the {} language's, or take the other language's map",
                language.name()
            )));
        }
        Ok(projection.apply(vectors))
    }

    pub fn compare(&self, sets: &[NamedSet]) -> Result<Comparison> {
        let whitened = self.whitening.as_ref().map(|whitening| Evaluation::new(&whitening.apply(&self.own[0]), sets));
        Ok(Comparison {
            alone: Evaluation::new(&self.own[0], sets)?,
            whitened: whitened.transpose()?,
            shared: Evaluation::new(self.space(Language::First), sets)?,
        })
    }

    /// Procrustes on the same pairs, unless that is the method itself.
    pub(super) fn baseline(&self) -> Result<Option<SharedSpace>> {
        let fit = || Material::new(&self.own, &self.splits.train).procrustes(&self.config);
        Ok(M::IS_CCA.then(fit).transpose()?.map(|projections| SharedSpace::new(projections, &self.config.csls)))
    }

    fn write(&self, run: &Run) -> Result<()> {
        let mut entries = Vec::new();
        for (language, Projection { centre, map }) in Language::BOTH.into_iter().zip(&self.shared.projections) {
            entries.extend([
                Entry::new(format!("{}.centre", language.name()), centre, centre.len()),
                Entry::new(format!("{}.map", language.name()), map.values(), map.width()),
            ]);
        }
        entries.extend(
            self.whitening.iter().map(|Projection { map, .. }| Entry::new(WHITENING, map.values(), map.width())),
        );
        tensor_file::write(run.store(), layout::SPLITS, self.splits.entries(), None)?;
        Ok(tensor_file::write(run.store(), WEIGHTS, entries, None)?)
    }
}

impl<M: Method> Learner for BilingualRun<M> {
    const MODEL: &'static str = M::NAME;
    const SAMPLE: &'static str = "sample:bilingual";
    const PATH_KEYS: &'static [&'static str] = &["data.second", "data.pairs", "data.parallel", "evaluation.sets"];
    type Input = Languages;
    type Data = Inputs;
    type Description = Summary;
    type Config = Config;
    type Metrics = Metrics;

    fn configure(settings: &Settings, _: Option<&Inputs>) -> Result<Config> {
        config::resolve::<M>(settings)
    }

    fn inputs(Config { data, .. }: &Config) -> Result<Vec<Source>> {
        files_at([&data.path, &data.second].into_iter().chain(&data.pairs).chain(&data.parallel))
    }

    fn would_read(file: &Path) -> bool {
        guard::is_shown(file)
    }

    fn files(_: &Config) -> RunFiles {
        RunFiles {
            data: Inputs::FILES.into(),
            results: vec![layout::SPLITS],
            others: Language::BOTH.map(Language::name).into(),
            ..RunFiles::default()
        }
    }

    fn save_data(inputs: &Inputs, store: &Store) -> Result<()> {
        inputs.save(store)
    }

    fn load_data(store: &Store) -> Result<Inputs> {
        Inputs::load(store)
    }

    fn idle(config: &Config, _: Option<&Inputs>) -> Vec<Idle> {
        config.idle()
    }

    fn refuse_idle(settings: &Settings, config: &Config, inputs: &Inputs) -> Result<()> {
        idle::refuse(settings, &config.idle(), |settings| Settings::of(&Self::configure(settings, None)?))?;
        config.refuse_idle_words(settings, inputs.given.iter().any(Option::is_none))
    }

    fn read(config: &Config, given: Option<Languages>) -> Result<Inputs> {
        // A fault in these should not wait until the training is over.
        read_sets(&config.evaluation.sets, &config.sets_format())?;
        let inputs = Inputs::read(config, given)?;
        if let [Some(first), Some(second)] = &inputs.given {
            Splits::new(&inputs.pairs, [first, second], config.data.hold_out, config.seed)?;
        }
        Ok(inputs)
    }

    fn requirements(inputs: &Inputs, _: &Config) -> Requirements {
        let bytes = |space: &WordSpace| 12 * space.values.values().len() + 160 * space.values.width().pow(2);
        Requirements {
            total_bytes: inputs.given.iter().flatten().map(bytes).sum::<usize>() as u64,
            ..Requirements::default()
        }
    }

    fn survey(inputs: &Inputs, _: &Requirements) -> Survey<Summary> {
        let mut survey = Survey::new(inputs.summary.clone(), &[], &[]);
        survey.notes.clone_from(&inputs.summary.notes);
        survey.notes.push(format!("the first pairs: {:?}", &inputs.pairs[..inputs.pairs.len().min(3)]));
        if let [Some(first), Some(second)] = &inputs.given {
            survey.notes.push(pairs::known(&inputs.pairs, [first, second]).1.to_string());
        }
        survey
    }

    fn learn(mut inputs: Inputs, config: Config, trainer: Trainer<'_>) -> Result<(Self, Metrics)> {
        let Trainer { run, observer, .. } = trainer;
        inputs.train(&config, run, observer)?;
        let own = inputs.take_spaces(run)?;
        let (splits, coverage) = Splits::new(&inputs.pairs, own.each_ref(), config.data.hold_out, config.seed)?;
        let clock = Instant::now();
        let material = Material::new(&own, &splits.train);
        let (projections, whitening, correlations) = match &config.cca {
            Some(components) => {
                let fitted = material.cca(&config, components)?;
                (fitted.projections, Some(fitted.whitening), Some(fitted.correlations))
            }
            None => (material.procrustes(&config)?, None, None),
        };
        let train_seconds = clock.elapsed().as_secs_f64();
        let examples = splits.train.len();
        let shared = SharedSpace::new(projections, &config.csls);
        let fitted = Self { own, shared, config, whitening, splits, method: PhantomData };
        fitted.write(run)?;

        let sets = read_sets(&fitted.config.evaluation.sets, &fitted.config.sets_format())?;
        let baseline = fitted.baseline()?;
        let translation = |pairs| Translation::new(&fitted.shared, baseline.as_ref(), &fitted.own, pairs);
        let metrics = Metrics {
            model: M::NAME.into(),
            train_seconds,
            examples,
            examples_per_second: examples as f64 / train_seconds.max(1e-9),
            components: fitted.shared.projections[0].map.width(),
            correlations,
            coverage,
            aligned: inputs.summary.aligned,
            valid: translation(&fitted.splits.valid)?,
            test: translation(&fitted.splits.test)?,
            first_language: (!sets.is_empty()).then(|| fitted.compare(&sets)).transpose()?,
        };
        Ok((fitted, metrics))
    }

    fn restore(mut inputs: Inputs, config: Config, run: &Run, device: DeviceChoice) -> Result<Self> {
        let own = inputs.take_spaces(run)?.map(|space| space.on(device));
        let weights = run.open_weights()?;
        let map =
            |name: &str, rows| weights.read_first_rows(name, rows).map(|(values, width)| Matrix::new(values, width));
        let read = |language: Language| -> Result<_> {
            let name = language.name();
            let values = &own[language as usize].values;
            let mut centre = vec![0.0; values.width()];
            weights.read_into(&format!("{name}.centre"), &mut centre, values.width())?;

            Ok(Projection { centre, map: map(&format!("{name}.map"), values.width())? })
        };
        let first = read(Language::First)?;
        let second = read(Language::Second)?;
        if first.map.width() != second.map.width() {
            return Err(files::damaged(weights.path(), "its two maps differ in width").into());
        }
        let whitening = M::IS_CCA.then(|| map(WHITENING, first.centre.len())).transpose()?;
        let whitening = whitening.map(|map| Projection { centre: first.centre.clone(), map });
        let splits = Splits::load(&TensorFile::open(run.store(), layout::SPLITS)?, &own)?;
        let shared = SharedSpace::new([first, second], &config.csls);
        Ok(Self { own, shared, config, whitening, splits, method: PhantomData })
    }

    fn selection_metric(metrics: &Metrics) -> Option<SelectionMetric> {
        metrics
            .valid
            .as_ref()
            .map(|valid| SelectionMetric { name: "validation P@1", figure: valid.csls.precision_at_1 })
    }
}
