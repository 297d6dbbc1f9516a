//! TransH (Wang et al. 2014): s(h, r, t) = -|h⊥ + r - t⊥|, where x⊥ = x - (w·x) w.
//!
//! Each relation has a unit normal w and a translation r inside its hyperplane. So the query
//! q = h⊥ + r lies in the hyperplane too, and |q - t⊥|² = |q - t|² - (w·t)²: two products.

use burn::module::Module;
use burn::tensor::Tensor;
use plonge_engine::ops::{Pairing, dots, euclidean_closeness, row_dots, squared_norms};
use plonge_engine::table::{Init, Rows, Table, unit_length};
use plonge_engine::tape::Tape;

use crate::model::{NoOptions, Side, Sizes, Style, TripleModel};

#[derive(Module, Debug)]
pub struct TransH {
    entities: Table,
    relations: Table,
    normals: Table,
}

fn project(x: Tensor<2>, w: Tensor<2>) -> Tensor<2> {
    x.clone() - w.clone() * row_dots(x, w)
}

impl TripleModel for TransH {
    const NAME: &'static str = "transh";
    const STYLE: Style = Style::Distance;

    type Options = NoOptions;
    type Entities = Tensor<2>;
    /// r and w.
    type Relations = [Tensor<2>; 2];

    fn new(Sizes { entities, relations, dim, scale }: Sizes, _: &NoOptions, init: &mut Init) -> Self {
        Self {
            entities: init.normal(entities, dim, scale),
            relations: init.normal(relations, dim, scale),
            normals: init.normal(relations, dim, 1.0),
        }
    }

    fn vectors(&self) -> [&Table; 2] {
        [&self.entities, &self.relations]
    }

    fn entities(&self, rows: Rows<'_>, tape: &mut Tape) -> Tensor<2> {
        tape.rows(&self.entities, rows)
    }

    fn relations(&self, rows: &[u32], tape: &mut Tape) -> [Tensor<2>; 2] {
        [tape.rows(&self.relations, rows), tape.rows(&self.normals, rows)]
    }

    fn query(&self, anchors: &Tensor<2>, [r, w]: &[Tensor<2>; 2], side: Side) -> Tensor<2> {
        project(side.translate(anchors.clone(), r.clone()), w.clone())
    }

    fn score(&self, q: Tensor<2>, [_, w]: &[Tensor<2>; 2], t: &Tensor<2>, pairing: Pairing) -> Tensor<2> {
        let height = dots(w.clone(), t.clone(), pairing);
        let cross = dots(q.clone(), t.clone(), pairing) + height.clone() * height * 0.5;
        euclidean_closeness(cross, squared_norms(q), squared_norms(t.clone()), pairing)
    }

    fn constrain(&mut self, moved: impl Fn(&Table) -> Vec<u32>) {
        let rows = moved(&self.normals);
        self.normals.change_rows(&rows, unit_length);
        self.relations.change_rows(&rows, |r| project(r, self.normals.rows(&rows)));
    }
}
