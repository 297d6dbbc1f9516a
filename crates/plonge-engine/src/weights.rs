//! The parameters of a module by name, and their safetensors file.
//!
//! Every parameter is a matrix: a bias is a table of one row.

use std::path::Path;

use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::tensor::Tensor;
use plonge_data::tensor_file::{self, Entry, TensorFile};
use rayon::prelude::*;

use crate::Result;
use crate::host::{Host, Real, with_real};
use crate::table::{gather, put};

fn as_rank<const FROM: usize, const TO: usize>(tensor: Tensor<FROM>) -> Tensor<TO> {
    assert_eq!(FROM, TO, "a model's parameters must all be tables");
    Tensor::from_dispatch(tensor.into_dispatch())
}

/// Calls `each` on every parameter, with its dotted path.
struct Walk<F> {
    path: Vec<String>,
    each: F,
}

impl<F: FnMut(String, ParamId, Tensor<2>)> ModuleVisitor for Walk<F> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.to_owned());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        (self.each)(self.path.join("."), param.id, as_rank(param.val()));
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
        let id = param.id;
        param.map(|tensor| as_rank((self.each)(self.path.join("."), id, as_rank(tensor))))
    }
}

/// Name, id and values of each parameter.
pub fn list(model: &impl Module) -> Vec<(String, ParamId, Tensor<2>)> {
    let mut all = Vec::new();
    model.visit(&mut Walk { path: Vec::new(), each: |name, id, values| all.push((name, id, values)) });
    all
}

/// Replaces each parameter. `change` gets the model's only handle to it, and so may write in place.
pub fn map<M: Module>(model: M, change: impl FnMut(String, ParamId, Tensor<2>) -> Tensor<2>) -> M {
    model.map(&mut Walk { path: Vec::new(), each: change })
}

/// [`Table::change_rows`](crate::table::Table::change_rows), for a table known only by its id.
pub fn change_rows<M: Module>(model: M, table: ParamId, ids: &[u32], change: impl Fn(Tensor<2>) -> Tensor<2>) -> M {
    map(model, |_, id, values| {
        if id != table || ids.is_empty() {
            return values;
        }
        let changed = change(gather(values.clone(), ids));
        put(values, ids, changed)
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

    pub fn add(&mut self, name: String, values: Tensor<2>) {
        match values.dtype() {
            burn::tensor::DType::F64 => self.doubles.push((name, Host::of(values))),
            _ => self.singles.push((name, Host::of(values))),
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

    pub fn write(&self, path: &Path, note: Option<String>) -> Result<()> {
        fn entry<T: Real>((name, values): &(String, Host<T>)) -> Entry<'_> {
            Entry::new(name, values, values.width())
        }
        Ok(tensor_file::write(
            path,
            self.singles.iter().map(entry).chain(self.doubles.iter().map(entry)).collect(),
            note,
        )?)
    }
}

pub fn save(model: &impl Module, path: &Path) -> Result<()> {
    Snapshot::of(model).write(path, None)
}

/// Overwrites the parameters of `model`, in place, with those of the same names and shapes.
pub fn load<M: Module>(model: M, file: &TensorFile) -> Result<M> {
    let mut outcome = Ok(());
    let model = map(model, |name, _, mut values| {
        if outcome.is_ok() {
            outcome = read_into(&mut values, &name, file);
        }
        values
    });
    outcome.map(|()| model)
}

pub(crate) fn read_into(tensor: &mut Tensor<2>, name: &str, file: &TensorFile) -> Result<()> {
    with_real!(tensor, T => {
        let mut values = Host::<T>::of(tensor.extract());
        let width = values.width();
        let outcome = file.read_into(name, &mut values, width);
        *tensor = values.into_tensor();
        Ok(outcome?)
    })
}
