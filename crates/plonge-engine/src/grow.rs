//! Training that starts from an earlier run, whose vectors are matched by name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use burn::module::{Module, ParamId};
use burn::tensor::Tensor;
use plonge_data::Names;
use plonge_data::tensor_file::TensorFile;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::host::{matrix, with_real};
use crate::run::Run;
use crate::settings::{Settings, is_within};
use crate::table::put;
use crate::tape::Gradients;
use crate::train::Observer;
use crate::update::{Method, Optimiser};
use crate::weights::{self, Piece};
use crate::{Error, Result};

/// The keys and sections that decide what a row of weights means.
const INHERITED: [&str; 10] = [
    "model",
    "architecture",
    "dim",
    "options.",
    "embedding.reciprocal",
    "embedding.entity_length",
    "embedding.precision",
    "ball.boundary",
    "text.split",
    "text.lowercase",
];

/// The keys that the earlier run sets unless they are given.
const CARRIED_OVER: [&str; 14] = [
    "data.exclude",
    "data.literals",
    "data.typed_names",
    "data.undirected",
    "walks.backwards",
    "walks.depth",
    "walks.distinct",
    "context.window",
    "objective.",
    "sampling.",
    "ball.retraction",
    "ball.max_step",
    "training.optimiser",
    "training.max_step",
];

/// A key, and those whose earlier values suit only its earlier value. If it is changed, they take their defaults.
const DEPENDENTS: [(&str, &[&str]); 6] = [
    ("objective.loss", &["objective.margin", "objective.regulariser_weight"]),
    ("objective.regulariser", &["objective.regulariser_weight"]),
    ("objective.relation_weight", &["sampling.relation_negatives"]),
    ("sampling.strategy", &["sampling.negatives"]),
    ("sampling.related_share", &["sampling.frequency_share"]),
    ("data.undirected", &["ball.max_step"]),
];

/// The `[grow]` section of a config.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Growth {
    /// An earlier run to start from. It gives the model and the size of the vectors.
    pub from: Option<String>,
    /// The earlier run's vectors keep their bytes, and only those of new names are trained.
    pub freeze: bool,
}

impl Growth {
    pub fn check(&self, settings: &Settings) -> Result<()> {
        settings.require("grow.freeze", !self.freeze || self.from.is_some(), "needs an earlier run; give it as --from")
    }

    pub fn earlier(&self) -> Result<Option<Run>> {
        self.from.as_ref().map(|path| open_finished(path.as_ref())).transpose()
    }

    /// Whether there is an earlier run that has the state of this optimiser.
    pub fn brings_state(settings: &Settings, method: Method) -> bool {
        earlier(settings).is_ok_and(|run| run.is_some_and(|run| has_state(&run, method)))
    }

    /// The default number of epochs, where training from nothing has `usual`.
    pub fn epochs(settings: &Settings, usual: usize) -> Result<usize> {
        Ok(if settings.get::<String>("grow.from")?.is_some() { (usual / 6).max(2).min(usual) } else { usual })
    }
}

fn has_state(run: &Run, method: Method) -> bool {
    let used = run.settings().and_then(|settings| settings.get("training.optimiser"));
    run.checkpoint_path().exists() && used.is_ok_and(|used| used == Some(method))
}

fn open_finished(path: &Path) -> Result<Run> {
    Run::open(path).and_then(|run| run.require_finished().map(|()| run))
}

pub(crate) fn earlier(settings: &Settings) -> Result<Option<Run>> {
    settings.get::<PathBuf>("grow.from")?.as_deref().map(open_finished).transpose()
}

/// `settings` with those that the earlier run decides, if there is one.
pub fn inherit(settings: &Settings) -> Result<Settings> {
    let Some(earlier) = earlier(settings)? else { return Ok(settings.clone()) };
    let recorded = earlier.settings()?;
    let is_among = |key: &str, patterns: &[&str]| patterns.iter().any(|pattern| is_within(key, pattern));
    let mut stale: Vec<&str> = Vec::new();
    for (key, value) in recorded.iter() {
        if settings.get::<toml::Value>(key)?.is_none_or(|own| own == *value) {
            continue;
        }
        if is_among(key, &INHERITED) {
            return Err(settings.refuse(key, format!("is {value} in {}; leave it out", earlier.path().display())));
        }
        stale.extend(DEPENDENTS.iter().filter(|&&(changed, _)| changed == key).flat_map(|&(_, keys)| keys));
    }
    let is_kept = |key: &str| (is_among(key, &INHERITED) || is_among(key, &CARRIED_OVER)) && !stale.contains(&key);
    Ok(settings.clone().or(recorded.without(|key| !is_kept(key))))
}

pub(crate) fn refuse_own_folder(settings: &Settings, out: &Path) -> Result<()> {
    let from = settings.get::<PathBuf>("grow.from")?.and_then(|from| from.canonicalize().ok());
    settings.require(
        "grow.from",
        from.is_none() || from != out.canonicalize().ok(),
        "is the run to be written; choose another --out",
    )
}

/// A row of the new table, and the earlier run's row that it starts as.
pub type Pair = [u32; 2];

/// The pairs of the first `counts` of the new and of the earlier names, ascending.
pub fn matched(new: &Names, earlier: &Names, counts: [usize; 2]) -> Vec<Pair> {
    let earlier_id = |name| earlier.id(name).filter(|&id| (id as usize) < counts[1]);
    new.iter().take(counts[0]).zip(0..).filter_map(|(name, id)| Some([id, earlier_id(name)?])).collect()
}

/// [`matched`], with a note on what becomes of these `things`.
pub fn kept(things: &str, [new, earlier]: [&Names; 2], counts: [usize; 2], observer: &dyn Observer) -> Vec<Pair> {
    let pairs = matched(new, earlier, counts);
    let (kept, [added, gone]) = (pairs.len(), counts.map(|count| count - pairs.len()));
    observer.note(&format!("growing: {kept} {things} keep their vectors, {added} are new, and {gone} are left out"));
    pairs
}

/// Which of an earlier run's rows a model starts with.
pub struct Inheritance {
    pub earlier: Run,
    pub freeze: bool,
    /// By the table's name. Any other table is taken over whole.
    pub rows: HashMap<String, Vec<Pair>>,
}

/// For each table, whether each row stays as it is.
#[derive(Default)]
pub(crate) struct Frozen(HashMap<ParamId, Vec<bool>>);

impl Frozen {
    pub fn thaw(&self, gradients: Gradients) -> Gradients {
        if self.0.is_empty() { gradients } else { gradients.only(|table, row| !self.0[&table][row as usize]) }
    }
}

impl Inheritance {
    /// With rows counted from the piece's first.
    fn pairs(&self, piece: &Piece) -> Vec<Pair> {
        let all =
            self.rows.get(&piece.name).cloned().unwrap_or_else(|| piece.rows.clone().map(|row| [row; 2]).collect());
        all.into_iter()
            .filter(|[new, _]| piece.rows.contains(new))
            .map(|[new, old]| [new - piece.rows.start, old])
            .collect()
    }

    pub(crate) fn frozen(&self, model: &impl Module) -> Frozen {
        let mut frozen = Frozen::default();
        for piece in weights::pieces(model).iter().filter(|_| self.freeze) {
            let rows = frozen.0.entry(piece.table).or_default();
            rows.resize(piece.rows.end as usize, false);
            self.pairs(piece).iter().for_each(|[new, _]| rows[(piece.rows.start + new) as usize] = true);
        }
        frozen
    }

    /// The optimiser's state comes along, without which its first steps would throw the old rows about.
    pub(crate) fn apply<M: Module>(&self, model: M, optimiser: &mut Optimiser) -> Result<M> {
        if !self.freeze && has_state(&self.earlier, optimiser.method()) {
            let file = TensorFile::open(&self.earlier.checkpoint_path())?;
            for (name, piece, slot) in optimiser.slots() {
                *slot = copy_rows(slot.extract(), &self.pairs(piece), &name, &file)?;
            }
        }
        let (file, mut pieces) = (self.earlier.open_weights()?, weights::pieces(&model).into_iter());
        weights::try_map(model, |name, values| {
            copy_rows(values, &self.pairs(&pieces.next().expect("each parameter is a piece")), name, &file)
        })
    }
}

fn copy_rows(into: Tensor<2>, pairs: &[Pair], name: &str, file: &TensorFile) -> Result<Tensor<2>> {
    let Some(last) = pairs.iter().map(|&[_, old]| old as usize).max() else { return Ok(into) };
    with_real!(into, T => {
        let (earlier, width) = file.read_first_rows::<T>(name, last + 1)?;
        if width != into.dims()[1] {
            return Err(Error::usage(format!("{} has vectors of another size; use its options", file.path().display())));
        }
        let rows = pairs.iter().flat_map(|&[_, old]| &earlier[old as usize * width..][..width]).copied().collect();
        let ids: Vec<u32> = pairs.iter().map(|&[new, _]| new).collect();
        let rows = matrix(rows, [pairs.len(), width], &into.device());
        Ok(put(into, &ids, rows))
    })
}
