//! A model whose type is known only at run time.

use std::any::TypeId;
use std::marker::PhantomData;

use plonge_data::Store;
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
use crate::input::{Data, DataKind, Input};
use crate::trained::Trained;

/// Any model that was just trained.
pub type Fitted = pipeline::Fitted<Box<dyn Trained>, Metrics>;

/// One model, with its family's way of reading data, training and reopening. The methods are those of [`Pipeline`].
pub trait Family: Sync {
    /// The value of `model` in a config.
    fn name(&self) -> &'static str;

    /// The built-in data that the model can be tried on.
    fn sample(&self) -> &'static str;

    fn data_kind(&self) -> DataKind;

    /// Every key of the model's config.
    fn keys(&self) -> Vec<Key>;

    /// Those that hold paths, other than `data.path` and `grow.from`.
    fn path_keys(&self) -> &'static [&'static str];

    /// Tells two models of one name apart.
    fn model_type(&self) -> TypeId;

    fn check(&self, settings: &Settings, data: Data) -> Result<Survey<Description>>;

    /// With `out`, the run is kept in that folder.
    fn fit(
        &self,
        settings: &Settings,
        data: Data,
        out: Option<Destination<'_>>,
        observer: &dyn Observer,
    ) -> Result<Fitted>;

    fn resume(&self, run: Run, observer: &dyn Observer) -> Result<Metrics>;

    fn open(&self, run: &Run, device: DeviceChoice) -> Result<Box<dyn Trained>>;

    fn validate(&self, settings: &Settings) -> Result<()>;

    /// The keys that have no effect with `settings`, whatever the data.
    fn idle(&self, settings: &Settings) -> Result<Vec<Idle>>;

    fn protected(&self, run: &Run) -> Result<Protected>;

    fn resolve(&self, settings: &Settings, data: Data) -> Result<Settings>;

    fn describe(&self, run: &Run) -> Result<Survey<Description>>;

    /// The metrics of a finished run, and the one of them that a sweep chooses by.
    fn figures(&self, run: &Run) -> Result<(Metrics, Option<SelectionMetric>)>;
}

/// A model that can be a [`Family`].
pub trait AnyLearner:
    Learner<Input: Input, Metrics: Into<Metrics>, Description: Into<Description>> + Trained + 'static
{
}

impl<L> AnyLearner for L where
    L: Learner<Input: Input, Metrics: Into<Metrics>, Description: Into<Description>> + Trained + 'static
{
}

struct FamilyOf<L>(PhantomData<fn() -> L>);

pub(crate) const fn of<L: AnyLearner>() -> &'static dyn Family {
    &FamilyOf::<L>(PhantomData)
}

impl<L: AnyLearner> Family for FamilyOf<L> {
    fn name(&self) -> &'static str {
        L::MODEL
    }

    fn sample(&self) -> &'static str {
        L::SAMPLE
    }

    fn data_kind(&self) -> DataKind {
        L::Input::KIND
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

    fn fit(
        &self,
        settings: &Settings,
        data: Data,
        out: Option<Destination<'_>>,
        observer: &dyn Observer,
    ) -> Result<Fitted> {
        let store = out.map_or_else(Store::memory, |out| Store::folder(out.path));
        let overwrite = out.is_some_and(|out| out.overwrite);
        let fitted = pipeline::train_in::<L>(settings, Input::of(data, L::MODEL)?, store, overwrite, observer)?;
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

    fn resolve(&self, settings: &Settings, data: Data) -> Result<Settings> {
        L::resolve(settings, Input::of(data, L::MODEL)?)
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
