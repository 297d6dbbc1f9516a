//! Two languages with their shared space: fitting one, and opening it again.

use std::marker::PhantomData;
use std::path::Path;
use std::time::Instant;

use plonge_data::files;
use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::text::Source;
use plonge_engine::Result;
use plonge_engine::device::{Demand, DeviceChoice};
use plonge_engine::family::Merit;
use plonge_engine::family::Wanted;
use plonge_engine::guard;
use plonge_engine::idle::{self, Idle};
use plonge_engine::pipeline::{Pipeline, files_at};
use plonge_engine::report::{Report, Section};
use plonge_engine::run::{INNER_RUNS, Run};
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::Site;
use plonge_engine::vectors::Neighbour;
use plonge_linear::Matrix;
use serde::{Deserialize, Serialize};

use super::config::{self, Config};
use super::fit::Material;
use super::pairs::{self, Coverage, Splits};
use super::translation::Translation;
use super::{Inputs, Language, Method, Projection, SharedSpace};
use crate::WordSpace;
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

impl Comparison {
    pub(super) fn section(&self, model: &str, by_section: bool) -> Section {
        let after = format!("after {model}");
        let columns =
            [("alone", Some(&self.alone)), ("whitened", self.whitened.as_ref()), (&after, Some(&self.shared))];
        let columns: Vec<_> = columns.into_iter().filter_map(|(heading, figures)| Some((heading, figures?))).collect();
        Evaluation::section(&columns, by_section)
    }
}

/// Two languages in one space, by method `M`.
pub struct BilingualRun<M> {
    /// Each language's vectors before the projection.
    pub own: [WordSpace; 2],
    pub shared: SharedSpace,
    pub config: Config,
    whitening: Option<Projection>,
    pub(super) splits: Splits,
    method: PhantomData<M>,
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
        tensor_file::write(&run.path().join(files::SPLITS), self.splits.entries(), None)?;
        Ok(tensor_file::write(&run.weights_path(), entries, None)?)
    }
}

impl<M: Method> Pipeline for BilingualRun<M> {
    const MODEL: &'static str = M::NAME;
    const SAMPLE: &'static str = "sample:bilingual";
    type Data = Inputs;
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

    fn outputs(_: &Config) -> Vec<&'static str> {
        [&[files::SPLITS][..], &INNER_RUNS].concat()
    }

    fn idle(config: &Config, _: Option<&Inputs>) -> Vec<Idle> {
        config.idle()
    }

    fn refuse_idle(settings: &Settings, config: &Config, inputs: &Inputs) -> Result<()> {
        idle::refuse(settings, &config.idle(), |settings| Settings::of(&Self::configure(settings, None)?))?;
        config.refuse_idle_words(settings, inputs.given.iter().any(Option::is_none))
    }

    fn read(config: &Config) -> Result<Inputs> {
        // A fault in these should not wait until the training is over.
        read_sets(&config.evaluation.sets, &config.sets_format())?;
        let inputs = Inputs::read(config)?;
        if let [Some(first), Some(second)] = &inputs.given {
            Splits::new(&inputs.pairs, [first, second], config.data.hold_out, config.seed)?;
        }
        Ok(inputs)
    }

    fn demand(inputs: &Inputs, _: &Config) -> Demand {
        let bytes = |space: &WordSpace| 12 * space.values.values().len() + 160 * space.values.width().pow(2);
        Demand { total_bytes: inputs.given.iter().flatten().map(bytes).sum::<usize>() as u64, ..Demand::default() }
    }

    fn survey(inputs: &Inputs, _: &Demand) -> Survey {
        let mut survey = Survey::new(&inputs.summary, &[], &[]);
        survey.notes.clone_from(&inputs.summary.notes);
        survey.notes.push(format!("the first pairs: {:?}", &inputs.pairs[..inputs.pairs.len().min(3)]));
        if let [Some(first), Some(second)] = &inputs.given {
            survey.notes.push(pairs::known(&inputs.pairs, [first, second]).1.to_string());
        }
        survey
    }

    fn fit(mut inputs: Inputs, config: Config, site: Site<'_>) -> Result<(Self, Metrics)> {
        let Site { run, observer, .. } = site;
        inputs.train(&config, run, observer)?;
        let own = inputs.take_spaces(run)?;
        let (splits, coverage) = Splits::new(&inputs.pairs, own.each_ref(), config.data.hold_out, config.seed)?;
        let (clock, material) = (Instant::now(), Material::new(&own, &splits.train));
        let (projections, whitening, correlations) = match &config.cca {
            Some(components) => {
                let fitted = material.cca(&config, components)?;
                (fitted.projections, Some(fitted.whitening), Some(fitted.correlations))
            }
            None => (material.procrustes(&config)?, None, None),
        };
        let (train_seconds, examples) = (clock.elapsed().as_secs_f64(), splits.train.len());
        let shared = SharedSpace::new(projections, &config.csls);
        let fitted = Self { own, shared, config, whitening, splits, method: PhantomData };
        fitted.write(run)?;

        let (sets, baseline) =
            (read_sets(&fitted.config.evaluation.sets, &fitted.config.sets_format())?, fitted.baseline()?);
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

    fn restore(mut inputs: Inputs, config: Config, run: &Run, _: DeviceChoice) -> Result<Self> {
        let (own, weights) = (inputs.take_spaces(run)?, run.open_weights()?);
        let map =
            |name: &str, rows| weights.read_first_rows(name, rows).map(|(values, width)| Matrix::new(values, width));
        let read = |language: Language| -> Result<_> {
            let (name, values) = (language.name(), &own[language as usize].values);
            let mut centre = vec![0.0; values.width()];
            weights.read_into(&format!("{name}.centre"), &mut centre, values.width())?;

            Ok(Projection { centre, map: map(&format!("{name}.map"), values.width())? })
        };
        let (first, second) = (read(Language::First)?, read(Language::Second)?);
        if first.map.width() != second.map.width() {
            return Err(files::damaged(weights.path(), "its two maps differ in width").into());
        }
        let whitening = M::IS_CCA.then(|| map(WHITENING, first.centre.len())).transpose()?;
        let whitening = whitening.map(|map| Projection { centre: first.centre.clone(), map });
        let splits = Splits::load(&TensorFile::open(&run.path().join(files::SPLITS))?, &own)?;
        let shared = SharedSpace::new([first, second], &config.csls);
        Ok(Self { own, shared, config, whitening, splits, method: PhantomData })
    }

    fn merit(metrics: &Metrics) -> Option<Merit> {
        metrics.valid.as_ref().map(|valid| Merit { name: "validation P@1", figure: valid.csls.precision_at_1 })
    }

    fn report(metrics: &Metrics) -> Report {
        let Metrics { model, examples, components, .. } = metrics;
        let kept = metrics.correlations.as_ref().map(|all| &all[..all.len().min(*components)]);
        let range = kept.map(|kept| format!(", with correlations from {:.3} to {:.3}", kept[0], kept[kept.len() - 1]));
        let whose = if metrics.aligned { "of the aligner's pairs" } else { "pairs" };
        let fitted = format!("{model}: {components} components from {examples} {whose}{}", range.unwrap_or_default());
        let sections = [Section::Text(fitted), Section::Text(metrics.coverage.to_string())]
            .into_iter()
            .chain(Translation::section([("valid", &metrics.valid), ("test", &metrics.test)]))
            .chain(metrics.first_language.iter().map(|comparison| comparison.section(model, false)));
        Report::new(metrics, sections.collect())
    }
}
