//! The models that a config can name.

use std::sync::{Mutex, MutexGuard};

use plonge_engine::run::Run;
use plonge_engine::settings::Settings;
use plonge_engine::{Error, Result, grow};
use plonge_graph::rdf2vec::Rdf2VecRun;
use plonge_graph::{GraphRun, models as triples};
use plonge_hierarchy::{HierarchyRun, models as nodes};
use plonge_tables::{self as tables, TablesRun};
use plonge_words::bilingual::{self, BilingualRun};
use plonge_words::{WordRun, models as words};

use crate::family::{AnyLearner, Family, of};

const FAMILIES: &[&dyn Family] = &[
    of::<GraphRun<triples::Rescal>>(),
    of::<GraphRun<triples::DistMult>>(),
    of::<GraphRun<triples::ComplEx>>(),
    of::<GraphRun<triples::TransE>>(),
    of::<GraphRun<triples::TransH>>(),
    of::<GraphRun<triples::TransD>>(),
    of::<Rdf2VecRun>(),
    of::<HierarchyRun<nodes::Poincare>>(),
    of::<HierarchyRun<nodes::Euclidean>>(),
    of::<HierarchyRun<nodes::Translational>>(),
    of::<WordRun<words::Skipgram>>(),
    of::<WordRun<words::Cbow>>(),
    of::<WordRun<words::Rnn>>(),
    of::<WordRun<words::Lsa>>(),
    of::<BilingualRun<bilingual::Cca>>(),
    of::<BilingualRun<bilingual::Procrustes>>(),
    of::<TablesRun<tables::RelBertA>>(),
    of::<TablesRun<tables::RelBertJ>>(),
    of::<TablesRun<tables::Table2Vec>>(),
    of::<TablesRun<tables::EmbDi>>(),
];

fn registered() -> MutexGuard<'static, Vec<&'static dyn Family>> {
    static REGISTERED: Mutex<Vec<&dyn Family>> = Mutex::new(Vec::new());
    REGISTERED.lock().expect("nothing panics under this lock")
}

/// Lets this process train, open, sweep and report a model of your own by its name, as in
/// `register::<GraphRun<YourModel>>()`. The name of another model is refused.
pub fn register<L: AnyLearner>() -> Result<()> {
    let new = of::<L>();
    let mut registered = registered();
    match FAMILIES.iter().chain(registered.iter()).find(|family| family.name() == new.name()) {
        None => registered.push(new),
        Some(family) if family.model_type() == new.model_type() => {}
        Some(_) => {
            return Err(Error::usage(format!("another model is called {:?}; give yours its own name", new.name())));
        }
    }
    Ok(())
}

/// Every built-in model, and then those that were registered.
pub fn families() -> impl Iterator<Item = &'static dyn Family> {
    FAMILIES.iter().copied().chain(registered().clone())
}

/// The model that `settings` name, or else that of the run that they grow from.
pub fn family(settings: &Settings) -> Result<&'static dyn Family> {
    if settings.get::<String>("model")?.is_none()
        && let Some(earlier) = grow::earlier(settings)?
    {
        return family_of(&earlier);
    }
    named_family(settings)
}

pub fn family_of(run: &Run) -> Result<&'static dyn Family> {
    named_family(&run.settings()?)
}

fn named_family(settings: &Settings) -> Result<&'static dyn Family> {
    let all = || families().map(Family::name).collect::<Vec<_>>().join(", ");
    let name: String = settings
        .get("model")?
        .ok_or_else(|| Error::usage(format!("no model is named; give --model one of {}", all())))?;
    families().find(|family| family.name() == name).ok_or_else(|| {
        let nearest = plonge_data::nearest(&name, families().map(Family::name));
        let hint = nearest.first().map(|nearest| format!("did you mean {nearest}? ")).unwrap_or_default();
        settings.refuse("model", format!("there is no model {name:?}; {hint}The models are {}", all()))
    })
}

/// `settings` with the paths of every model located, for work that begins before one model is chosen.
pub(crate) fn with_paths_located(settings: &Settings) -> Settings {
    families().fold(settings.clone(), |settings, family| settings.with_path_keys(family.path_keys()))
}
