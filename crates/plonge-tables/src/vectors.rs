//! The vectors of a database's values, and of the rows of its target's table.

use burn::tensor::Device;
use plonge_data::{Names, VectorSet};
use plonge_engine::answer::Vocabulary;
use plonge_engine::host::matrix;
use plonge_engine::vectors::Vectors;
use plonge_engine::{Error, Result};
use plonge_linear::Matrix;
use rayon::prelude::*;

use crate::run::TablesRun;

impl<M> TablesRun<M> {
    /// The main set is that of the values.
    pub fn vectors(&self, set: VectorSet) -> Result<Vectors<'_>> {
        let on_cpu = |(names, values): (Names, Matrix)| {
            let dims = values.dims();
            (names, matrix(values.into_values(), dims, &Device::flex()))
        };
        let (kind, (names, values)) = match set {
            VectorSet::Entities => ("value", self.vectors[0].get(|| on_cpu(self.model.value_vectors(&self.world)))),
            VectorSet::Rows => ("row", self.vectors[1].get(|| on_cpu(self.row_vectors()))),
            VectorSet::Relations | VectorSet::Second => {
                return Err(Error::Unsupported("a database has values and rows".into()));
            }
        };
        Ok(Vectors { vocabulary: Vocabulary::new(kind, names), values: values.clone(), device: self.device })
    }

    /// Rows are named by their primary key, or where that names not all of them, by their number from 1.
    fn row_vectors(&self) -> (Names, Matrix) {
        let Self { world, model, .. } = self;
        let rows: Vec<u32> = (0..world.problem.table().rows()).collect();
        let named = |name: &dyn Fn(u32) -> String| {
            rows.iter().map(|&row| name(row)).collect::<Vec<_>>().iter().map(String::as_str).collect::<Names>()
        };
        let names = Some(named(&|row| world.key(row)))
            .filter(|names| names.len() == rows.len())
            .unwrap_or_else(|| named(&|row| (row + 1).to_string()));
        let values = rows
            .par_chunks(model.rows_at_once().max(256))
            .flat_map_iter(|rows| model.row_vectors(world, rows).into_values())
            .collect();
        (names, Matrix::new(values, self.config.dim))
    }
}
