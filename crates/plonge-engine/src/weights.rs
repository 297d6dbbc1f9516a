//! The parameters of a module by name, and their safetensors file.
//!
//! Every parameter is seen as a matrix: a bias is a table of one row. A table that is in pieces on a GPU is
//! several parameters of one name, and one matrix in the file.

use std::ops::Range;
use std::sync::Mutex;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::{Device, Tensor};
use plonge_data::tensor_file::{self, Entry, TensorFile};
use plonge_data::{Seed, Store};
use rayon::prelude::*;

use crate::Result;
use crate::host::{Host, HostTensor, Real, is_cpu, matrix, with_real};
use crate::table::{change_within, stand_in};

fn as_matrix<const D: usize>(tensor: Tensor<D>) -> Tensor<2> {
    if D == 2 {
        return Tensor::from_dispatch(tensor.into_dispatch());
    }
    let width = tensor.dims()[D - 1];
    let height = tensor.shape().num_elements() / width;
    tensor.reshape([height, width])
}

/// Gives `change` the tensor as a matrix, and its result the tensor's own rank.
fn through_matrix<const D: usize>(tensor: Tensor<D>, change: impl FnOnce(Tensor<2>) -> Tensor<2>) -> Tensor<D> {
    if D == 2 {
        return Tensor::from_dispatch(change(as_matrix(tensor)).into_dispatch());
    }
    let changed = change(as_matrix(tensor.clone()));
    // A stand-in cannot take another rank.
    if changed.dims() == [0, 0] { tensor } else { changed.reshape(tensor.dims()) }
}

/// Calls `each` on the parameters that are not in a [`Table`](crate::table::Table).
struct Dense<F> {
    /// How many of the modules around the parameter are tables.
    tables: usize,
    each: F,
}

/// What Burn calls the container of a table's fields.
const TABLE: &str = "Struct:Table";

impl<F: FnMut(ParamId, Tensor<2>) -> Tensor<2>> ModuleMapper for Dense<F> {
    fn enter_module(&mut self, _: &str, container: &str) {
        self.tables += usize::from(container == TABLE);
    }

    fn exit_module(&mut self, _: &str, container: &str) {
        self.tables -= usize::from(container == TABLE);
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        if self.tables > 0 {
            return param;
        }
        Param::initialized(param.id, through_matrix(param.val(), |values| (self.each)(param.id, values)))
    }
}

/// Replaces each parameter that is not in a table.
pub(crate) fn lend_dense<M: Module>(model: M, each: impl FnMut(ParamId, Tensor<2>) -> Tensor<2>) -> M {
    model.map(&mut Dense { tables: 0, each })
}

/// Whether the model has a parameter that is not in a table.
pub(crate) fn has_dense(model: &impl Module) -> bool {
    let mut found = false;
    lend_dense(model.clone(), |_, values| {
        found = true;
        values
    });
    found
}

/// Gives the `burn::nn` layers of a new model their starting values. They draw them when first read, from a generator
/// that the whole process shares, so one model at a time seeds it and reads them all.
pub fn start_layers<M: Module>(model: M, seed: Seed, device: &Device) -> M {
    static GENERATOR: Mutex<()> = Mutex::new(());
    let _alone = GENERATOR.lock();
    device.seed(seed.named("layers").0);
    lend_dense(model, |_, values| values)
}

/// Calls `each` on every parameter, with its dotted path.
struct Walk<F> {
    path: Vec<String>,
    each: F,
}

impl<F> Walk<F> {
    fn name(&self) -> String {
        match &self.path[..] {
            [table @ .., field, _] if field == "further_pieces" => [table, &["weight".into()]].concat().join("."),
            path => path.join("."),
        }
    }
}

impl<F: FnMut(String, ParamId, Tensor<2>)> ModuleVisitor for Walk<F> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let name = self.name();
        (self.each)(name, param.id, as_matrix(param.val()));
    }
}

impl<F: FnMut(String, ParamId, Tensor<2>) -> Tensor<2>> ModuleMapper for Walk<F> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let name = self.name();
        let id = param.id;
        param.map(|tensor| through_matrix(tensor, |values| (self.each)(name, id, values)))
    }
}

/// Name, id and values of each parameter.
pub fn list(model: &impl Module) -> Vec<(String, ParamId, Tensor<2>)> {
    let mut all = Vec::new();
    model.visit(&mut Walk { path: Vec::new(), each: |name, id, values| all.push((name, id, values)) });
    all
}

/// The place of a parameter in its table. Most tables are one piece.
#[derive(Clone, Debug)]
pub(crate) struct Piece {
    pub name: String,
    /// The id of the first piece, which stands for the table.
    pub table: ParamId,
    pub rows: Range<u32>,
    /// Of the whole table.
    pub height: usize,
}

/// In the order of [`list`] and [`map`].
pub(crate) fn pieces(model: &impl Module) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for parts in list(model).chunk_by(|a, b| a.0 == b.0) {
        let mut end = 0;
        let height = parts.iter().map(|(.., values)| values.dims()[0]).sum();
        pieces.extend(parts.iter().map(|(name, _, values)| {
            let start = end;
            end += values.dims()[0] as u32;
            Piece { name: name.clone(), table: parts[0].1, rows: start..end, height }
        }));
    }
    pieces
}

/// Replaces each parameter. `change` gets the model's only handle to it, and so may write in place.
pub fn map<M: Module>(model: M, change: impl FnMut(String, ParamId, Tensor<2>) -> Tensor<2>) -> M {
    model.map(&mut Walk { path: Vec::new(), each: change })
}

/// Like [`map`], for all parameters at once.
pub(crate) fn map_all<M: Module>(model: M, change: impl FnOnce(Vec<Tensor<2>>) -> Vec<Tensor<2>>) -> M {
    let mut taken = Vec::new();
    let model = map(model, |_, _, values| {
        taken.push(values);
        stand_in()
    });
    let mut changed = change(taken).into_iter();
    map(model, |_, _, _| changed.next().expect("each parameter comes back"))
}

/// Like [`map`], ending at the first error.
pub(crate) fn try_map<M: Module>(model: M, mut change: impl FnMut(&str, Tensor<2>) -> Result<Tensor<2>>) -> Result<M> {
    let mut outcome = Ok(());
    let model = map(model, |name, _, values| match outcome {
        Ok(()) => change(&name, values).unwrap_or_else(|error| {
            outcome = Err(error);
            stand_in()
        }),
        Err(_) => values,
    });
    outcome.map(|()| model)
}

/// [`Table::change_rows`](crate::table::Table::change_rows), for a table known only by its id.
pub fn change_rows<M: Module>(model: M, table: ParamId, ids: &[u32], change: impl Fn(Tensor<2>) -> Tensor<2>) -> M {
    let mut pieces = pieces(&model).into_iter();
    map(model, |_, _, values| match pieces.next().filter(|piece| piece.table == table) {
        Some(piece) => change_within(values, &piece.rows, ids, |rows, _| change(rows)),
        None => values,
    })
}

/// Named tensors, on the host and ready to be written.
#[derive(Default)]
pub(crate) struct Snapshot {
    singles: Vec<(String, Host<f32>)>,
    doubles: Vec<(String, Host<f64>)>,
}

impl Snapshot {
    pub fn of(model: &impl Module) -> Self {
        let mut snapshot = Self::default();
        for (name, _, values) in list(model) {
            snapshot.add(name, values);
        }
        snapshot
    }

    /// The rows of a name that is here already follow its others.
    pub fn add(&mut self, name: String, values: Tensor<2>) {
        fn join<T: Real>(all: &mut Vec<(String, Host<T>)>, name: String, rows: Host<T>) {
            match all.iter_mut().find(|(own, _)| *own == name) {
                Some((_, first)) => {
                    *first =
                        first.sibling([&first[..], &rows].concat(), [first.dims()[0] + rows.dims()[0], rows.width()])
                }
                None => all.push((name, rows)),
            }
        }
        match values.dtype() {
            burn::tensor::DType::F64 => join(&mut self.doubles, name, Host::of(values)),
            _ => join(&mut self.singles, name, Host::of(values)),
        }
    }

    pub fn is_finite(&self) -> bool {
        fn finite<T: Real>((_, values): &(String, Host<T>)) -> bool {
            values
                .par_chunks(1 << 16)
                .all(|chunk| chunk.iter().fold(true, |all, &x| all & Into::<f64>::into(x).is_finite()))
        }
        self.singles.iter().all(finite) && self.doubles.iter().all(finite)
    }

    pub fn write(&self, store: &Store, name: &str, note: Option<String>) -> Result<()> {
        fn entry<T: Real>((name, values): &(String, Host<T>)) -> Entry<'_> {
            Entry::new(name, values, values.width())
        }
        Ok(tensor_file::write(
            store,
            name,
            self.singles.iter().map(entry).chain(self.doubles.iter().map(entry)).collect(),
            note,
        )?)
    }
}

pub fn save(model: &impl Module, store: &Store, name: &str) -> Result<()> {
    Snapshot::of(model).write(store, name, None)
}

/// Overwrites the parameters of `model`, in place, with those of the same names and shapes.
pub fn load<M: Module>(model: M, file: &TensorFile) -> Result<M> {
    let mut pieces = pieces(&model).into_iter();
    try_map(model, |name, values| read_piece(values, name, &pieces.next().expect("each parameter is a piece"), file))
}

pub(crate) fn read_piece(tensor: Tensor<2>, name: &str, piece: &Piece, file: &TensorFile) -> Result<Tensor<2>> {
    with_real!(tensor, T => {
        let mut values = Host::<T>::overwritable(tensor);
        let whole = [piece.height, values.width()];
        file.read_part(name, whole, piece.rows.start as usize, &mut values)?;
        Ok(values.into_tensor())
    })
}

/// `model` itself if it is on a CPU, and else a copy there.
pub fn on_cpu<M: Module>(model: &M) -> M {
    map(model.clone(), |_, _, values| match is_cpu(&values.device()) {
        true => values,
        false => {
            with_real!(values, T => matrix(Host::<T>::of(values.clone()).to_vec(), values.dims(), &Device::flex()))
        }
    })
}
