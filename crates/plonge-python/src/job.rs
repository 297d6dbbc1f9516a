//! A config, and what can be done with it.

use std::path::PathBuf;

use plonge::data::words::CorpusBuilder;
use plonge::sweep::Sweep;
use plonge::words::tokeniser;
use plonge::{Destination, DeviceChoice, Model, Run, Settings, family, family_of};
use pyo3::prelude::*;
use serde_json::json;

use crate::data::Data;
use crate::failure::Result;
use crate::source::{Given, given};
use crate::task::Task;
use crate::text::Text;
use crate::{json, pool};

#[pyclass(frozen, module = "plonge._native")]
pub struct Job(pub plonge::Job);

#[pymethods]
impl Job {
    /// The `config` file, with `settings` over it.
    #[new]
    fn new(config: Option<PathBuf>, settings: &str) -> Result<Self> {
        let configured = config.as_deref().map(Settings::from_file).transpose()?.unwrap_or_default();
        Ok(Self(plonge::Job::new(json::settings(configured, settings)?)?))
    }

    /// The same, with each of `defaults` that it does not set itself.
    fn with_defaults(&self, defaults: &str) -> Result<Self> {
        let settings = self.0.settings.clone().or(json::settings(Settings::default(), defaults)?);
        Ok(Self(plonge::Job { settings, ..self.0.clone() }))
    }

    fn has(&self, key: &str) -> bool {
        self.0.settings.iter().any(|(own, _)| own == key)
    }

    #[getter]
    fn out(&self) -> Option<PathBuf> {
        self.0.out.clone()
    }

    fn data_kind(&self) -> Result<String> {
        Ok(json::text(&family(&self.0.settings)?.data_kind()))
    }

    fn keys(&self) -> Result<Vec<(String, String)>> {
        Ok(family(&self.0.settings)?.keys().into_iter().map(|key| (key.name, key.meaning)).collect())
    }

    /// A text that is cut into words as this job says. With a `table`, it begins with that table's one column.
    fn text(&self, py: Python<'_>, table: Given<'_>) -> Result<Text> {
        let tokeniser = tokeniser(&self.0.settings)?;
        Ok(Text::new(match given(table) {
            Some(table) => pool::work(py, || Ok(CorpusBuilder::read(&table, tokeniser, None)?))?,
            None => CorpusBuilder::new(tokeniser),
        }))
    }

    fn check(&self, py: Python<'_>, data: &Data) -> Result<String> {
        let settings = &self.0.settings;
        let survey = pool::work(py, || family(settings)?.check(settings, data.0(settings)?))?;
        Ok(json::text(&json!({ "figures": survey.description, "notes": ([survey.notes, survey.details].concat()) })))
    }

    fn commented_config(&self, py: Python<'_>, data: &Data) -> Result<String> {
        let settings = &self.0.settings;
        pool::work(py, || plonge::commented_config(settings, data.0(settings)?, str::to_owned))
    }

    fn write_config(&self, py: Python<'_>, data: &Data, out: PathBuf) -> Result<()> {
        let settings = &self.0.settings;
        pool::work(py, || plonge::write_config(settings, data.0(settings)?, &out))
    }

    fn train(&self, data: &Data, out: Option<PathBuf>, overwrite: bool, waits_for_epochs: bool) -> Result<Task> {
        let settings = self.0.of_one_run()?.clone();
        let data = data.0.clone();
        Ok(Task::start(self.0.threads, waits_for_epochs, move |observer| {
            let out = out.as_deref().map(|path| Destination { path, overwrite });
            Ok((Some(Model::train(&settings, data(&settings)?, out, observer)?), None))
        }))
    }

    /// Without `data`, on what `data.path` names. The best model is held in memory, and so outlives the folder.
    fn sweep(&self, data: Option<PyRef<'_, Data>>, out: PathBuf) -> Result<Task> {
        let settings = self.0.settings.clone();
        let sweep = match data.map(|data| data.0.clone()) {
            Some(data) => Sweep::of_data(&settings, move |settings| data(settings), out)?,
            None => Sweep::new(&settings, out)?,
        };
        Ok(Task::start(self.0.threads, false, move |observer| {
            let results = sweep.run(observer)?;
            let best = results.best.map(|number| Model::of_files(Run::open(&sweep.path(number))?.files()?));
            Ok((best.transpose()?, Some(json::text(&results))))
        }))
    }
}

/// Of `job`, only the threads count.
#[pyfunction]
pub fn resume(job: &Job, path: PathBuf, device: Option<&str>, waits_for_epochs: bool) -> Result<Task> {
    let device = device.map(|device| json::choice("device", device)).transpose()?;
    Ok(Task::start(job.0.threads, waits_for_epochs, move |observer| {
        let run = Run::open(&path)?.on_device(device);
        family_of(&run)?.resume(run, observer)?;
        Ok((Some(Model::open(&path, DeviceChoice::Flex, None)?), None))
    }))
}

#[pyfunction]
pub fn audit(model: Py<crate::model::Model>, relation: Option<String>, top: Option<usize>) -> Task {
    Task::start(None, false, move |observer| {
        let suspects = model.get().0.audit(relation.as_deref(), top.unwrap_or(usize::MAX), observer)?;
        Ok((None, Some(json::text(&suspects))))
    })
}

/// Of `job`, only the threads count.
#[pyfunction]
pub fn bench(job: &Job, devices: Vec<String>, quick: bool) -> Result<Task> {
    let devices = devices.iter().map(|device| json::choice("device", device)).collect::<plonge::Result<_>>()?;
    Ok(Task::start(job.0.threads, false, move |observer| {
        Ok((None, Some(json::text(&plonge::bench(&plonge::BenchOptions { devices, quick }, observer)?))))
    }))
}
