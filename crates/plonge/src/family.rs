//! A model whose type is known only at run time.

use std::any::TypeId;
use std::marker::PhantomData;

use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::guard::Protected;
use plonge_engine::idle::Idle;
use plonge_engine::keys::{self, Key};
use plonge_engine::learner::{Learner, SelectionMetric};
use plonge_engine::pipeline::{self, Pipeline};
use plonge_engine::run::{Destination, Run};
use plonge_engine::settings::Settings;
use plonge_engine::survey::Survey;
use plonge_engine::train::Observer;

use crate::figures::{Description, Metrics};
use crate::input::{Data, Input};
use crate::trained::Trained;

/// Any model that was trained in memory.
pub type Fitted = pipeline::Fitted<Box<dyn Trained>, Metrics>;

/// One model, with its family's way of reading data, training and reopening. The methods are those of [`Pipeline`].
pub trait Family: Sync {
    /// The value of `model` in a config.
    fn name(&self) -> &'static str;

    /// The built-in data that the model can be tried on.
    fn sample(&self) -> &'static str;

    /// Every key of the model's config.
    fn keys(&self) -> Vec<Key>;

    /// Those that hold paths, other than `data.path` and `grow.from`.
    fn path_keys(&self) -> &'static [&'static str];

    /// Tells two models of one name apart.
    fn model_type(&self) -> TypeId;

    fn check(&self, settings: &Settings, data: Data) -> Result<Survey<Description>>;

    fn train(&self, settings: &Settings, out: Destination<'_>, observer: &dyn Observer) -> Result<Metrics>;

    fn fit(&self, settings: &Settings, data: Data, observer: &dyn Observer) -> Result<Fitted>;

    fn resume(&self, run: Run, observer: &dyn Observer) -> Result<Metrics>;

    fn open(&self, run: &Run, device: DeviceChoice) -> Result<Box<dyn Trained>>;

    fn validate(&self, settings: &Settings) -> Result<()>;

    /// The keys that have no effect with `settings`, whatever the data.
    fn idle(&self, settings: &Settings) -> Result<Vec<Idle>>;

    fn protected(&self, run: &Run) -> Result<Protected>;

    fn resolve(&self, settings: &Settings) -> Result<Settings>;

    fn describe(&self, run: &Run) -> Result<Survey<Description>>;

    /// The metrics of a finished run, and the one of them that a sweep chooses by.
    fn figures(&self, run: &Run) -> Result<(Metrics, Option<SelectionMetric>)>;
}

/// A model that can be a [`Family`].
pub trait Model:
    Learner<Input: Input, Metrics: Into<Metrics>, Description: Into<Description>> + Trained + 'static
{
}

impl<L> Model for L where
    L: Learner<Input: Input, Metrics: Into<Metrics>, Description: Into<Description>> + Trained + 'static
{
}

struct FamilyOf<L>(PhantomData<fn() -> L>);

pub(crate) const fn of<L: Model>() -> &'static dyn Family {
    &FamilyOf::<L>(PhantomData)
}

impl<L: Model> Family for FamilyOf<L> {
    fn name(&self) -> &'static str {
        L::MODEL
    }

    fn sample(&self) -> &'static str {
        L::SAMPLE
    }

    fn keys(&self) -> Vec<Key> {
        keys::of(&L::configure(&Settings::new(L::MODEL, L::SAMPLE), None).expect("the defaults are valid"))
    }

    fn path_keys(&self) -> &'static [&'static str] {
        L::PATH_KEYS
    }

    fn model_type(&self) -> TypeId {
        TypeId::of::<L>()
    }

    fn check(&self, settings: &Settings, data: Data) -> Result<Survey<Description>> {
        Ok(L::check(settings, Input::of(data, L::MODEL)?)?.map(Into::into))
    }

    fn train(&self, settings: &Settings, out: Destination<'_>, observer: &dyn Observer) -> Result<Metrics> {
        Ok(L::train(settings, out, observer)?.1.into())
    }

    fn fit(&self, settings: &Settings, data: Data, observer: &dyn Observer) -> Result<Fitted> {
        let fitted = L::fit(settings, L::Input::of(data, L::MODEL)?, observer)?;
        Ok(fitted.map(|model| Box::new(model) as Box<dyn Trained>, Into::into))
    }

    fn resume(&self, run: Run, observer: &dyn Observer) -> Result<Metrics> {
        Ok(L::resume(run, observer)?.into())
    }

    fn open(&self, run: &Run, device: DeviceChoice) -> Result<Box<dyn Trained>> {
        Ok(Box::new(L::open_on(run, device)?))
    }

    fn validate(&self, settings: &Settings) -> Result<()> {
        L::validate(settings).map(drop)
    }

    fn idle(&self, settings: &Settings) -> Result<Vec<Idle>> {
        Ok(L::idle(&L::validate(settings)?, None))
    }

    fn protected(&self, run: &Run) -> Result<Protected> {
        L::protected(run)
    }

    fn resolve(&self, settings: &Settings) -> Result<Settings> {
        L::resolve(settings)
    }

    fn describe(&self, run: &Run) -> Result<Survey<Description>> {
        Ok(L::describe(run)?.map(Into::into))
    }

    fn figures(&self, run: &Run) -> Result<(Metrics, Option<SelectionMetric>)> {
        let metrics = run.metrics()?;
        let selection = L::selection_metric(&metrics);
        Ok((metrics.into(), selection))
    }
}
