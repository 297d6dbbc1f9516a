//! Training and opening any model.

use std::path::Path;

use plonge_classes::{Study, StudyOptions};
use plonge_engine::Result;
use plonge_engine::device::DeviceChoice;
use plonge_engine::guard::{Output, Protected};
use plonge_engine::run::{Destination, Run};
use plonge_engine::settings::Settings;
use plonge_engine::train::Observer;
use plonge_words::WordSpace;

use crate::family::Fitted;
use crate::figures::Metrics;
use crate::input::Data;
use crate::registry::{family, family_of};
use crate::trained::Trained;

/// Trains any model, saves it and evaluates it.
pub fn train<'a>(settings: &Settings, out: impl Into<Destination<'a>>, observer: &dyn Observer) -> Result<Metrics> {
    Ok(family(settings)?.fit(settings, Data::AtPath, Some(out.into()), observer)?.metrics)
}

/// Trains any model on `data` and evaluates it, and writes no file.
pub fn fit(settings: &Settings, data: impl Into<Data>, observer: &dyn Observer) -> Result<Fitted> {
    family(settings)?.fit(settings, data.into(), None, observer)
}

/// Finishes an interrupted run of any model.
pub fn resume(path: impl AsRef<Path>, observer: &dyn Observer) -> Result<Metrics> {
    let run = Run::open(path.as_ref())?;
    family_of(&run)?.resume(run, observer)
}

/// Opens a run of any model, or a file of word vectors.
pub fn open(path: impl AsRef<Path>, device: DeviceChoice) -> Result<Box<dyn Trained>> {
    if path.as_ref().is_file() {
        return Ok(Box::new(WordSpace::open_utf8(path)?.on(device)));
    }
    let run = Run::open(path.as_ref())?;
    family_of(&run)?.open(&run, device)
}

/// Like [`open`], where a file of word vectors is in this `encoding`.
pub fn open_encoded(path: impl AsRef<Path>, device: DeviceChoice, encoding: Option<&str>) -> Result<Box<dyn Trained>> {
    if path.as_ref().is_file() { Ok(Box::new(WordSpace::open(path, encoding)?.on(device))) } else { open(path, device) }
}

/// `path` as the destination of something that is made from `sources`, which are runs and files. It is refused if
/// it is one of those files, if one of those runs has read it, or if it is a file of any run.
pub fn output(path: impl AsRef<Path>, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Output> {
    Output::new(path.as_ref(), protected(sources)?)
}

/// These files, and what these runs have read.
pub(crate) fn protected(sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Protected> {
    let mut protected = Protected::default();
    for source in sources {
        let source = source.as_ref();
        protected = if Run::is_at(source) {
            let run = Run::open(source)?;
            protected.and(family_of(&run)?.protected(&run)?)
        } else {
            protected.with_files([source])
        };
    }
    Ok(protected)
}

/// Opens a run of any model of graphs, to study what it knows about classes.
pub fn study(path: impl AsRef<Path>, options: StudyOptions) -> Result<Study> {
    let run = Run::open(path.as_ref())?;
    family_of(&run)?.open(&run, DeviceChoice::Flex)?.study(options)
}
