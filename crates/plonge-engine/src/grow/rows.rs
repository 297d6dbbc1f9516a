//! The rows of weights that a run takes from an earlier one.

use std::collections::HashMap;

use burn::module::{Module, ParamId};
use burn::tensor::Tensor;
use plonge_data::Names;
use plonge_data::tensor_file::TensorFile;

use crate::grow::config::has_state;
use crate::host::{matrix, with_real};
use crate::run::Run;
use crate::table::put;
use crate::tape::Gradients;
use crate::train::Observer;
use crate::update::Optimiser;
use crate::weights::Piece;
use crate::{Error, Result, weights};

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
    let kept = pairs.len();
    let [added, gone] = counts.map(|count| count - pairs.len());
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
    pub fn drop_gradients(&self, gradients: Gradients) -> Gradients {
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
        if !self.freeze
            && has_state(&self.earlier, optimiser.method())
            && let Some(file) = self.earlier.open_checkpoint()?
        {
            for (name, piece, slot) in optimiser.slots() {
                *slot = copy_rows(slot.extract(), &self.pairs(piece), &name, &file)?;
            }
        }
        let file = self.earlier.open_weights()?;
        let mut pieces = weights::pieces(&model).into_iter();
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
